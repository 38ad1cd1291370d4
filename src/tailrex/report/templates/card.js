// One fact as elements. Users' text only ever becomes a text node or an attribute.

const SOURCES = { text: "Sentences", types: "Entity types", graph: "Known facts", corpus: "Co-occurrence" };
const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const isWeb = (address) => /^https?:\/\//i.test(address);
const inWords = (fact) => `${fact.head_name || fact.head}, ${fact.relation}, ${fact.tail_name || fact.tail}`;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** The sentence in pieces, marked by the spans that cover them. Spans count code points, and may overlap. */
function highlighted({ text, head_span, tail_span }) {
  const [points, spans] = [[...text], Object.entries({ head: head_span, tail: tail_span })];
  const cuts = [...new Set([0, points.length, ...head_span, ...tail_span])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((start, index) => {
    const piece = points.slice(start, cuts[index + 1]).join("");
    const roles = spans.filter(([, [low, high]]) => low <= start && start < high).map(([role]) => role);
    return roles.length ? element("mark", { class: roles.join(" ") }, piece) : piece;
  });
}

function quotation(sentence) {
  const name = sentence.document;
  const { page, section } = sentence;
  const fields = Object.entries(sentence.fields ?? {}).filter(([, value]) => value !== null && value !== name);
  const address = fields.find(([key, value]) => /(url|uri|link|source)$/i.test(key) && isWeb(value))?.[1];
  const file = links.get(name) && links.get(name) + (page && /\.pdf$/i.test(name) ? `#page=${page}` : "");
  const href = isWeb(name) ? name : (address ?? file);
  const shown = fields.filter(([key]) => /(^|\.)(title|date|year)$/i.test(key)).map(([, value]) => value);
  const about = [...shown, page && `page ${page}`, section].filter(Boolean).map((part) => ` · ${part}`);
  const title = fields.map(([key, value]) => `${key}: ${value}`).join("\n") || null;
  const source = href ? element("a", { href, title: href, target: "_blank", rel: "noreferrer" }, name) : name;
  const text = element("span", { dir: "auto" }, highlighted(sentence));
  return element("blockquote", {}, text, " ", name && element("cite", { title }, source, about));
}

function contradiction(fact, side) {
  const known = fact[`known_${side}`];
  if (known?.name == null) return null;
  return element(
    "p",
    { class: "warning" },
    element("b", {}, "Contradicts the graph, "),
    "which has ",
    element("bdi", {}, known.name),
    known.count > 1 && ` and ${counted(known.count - 1, "other")}`,
    " in place of ",
    element("bdi", {}, fact[`${side}_name`] || fact[side]),
    `. In ${Math.floor(100 * known.share)}% of known cases there is only one.`,
  );
}

/** Rows of a name, a bar that starts in the middle, and a number. */
function signedBars(title, hint, rows, scale) {
  const bars = rows.map(([name, value]) => {
    const style = `width: ${(50 * Math.abs(value)) / scale}%`;
    const bar = element("span", { class: "track" }, element("i", { class: value < 0 ? "against" : "for", style }));
    const figure = `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
    return [element("dt", {}, name), element("dd", {}, bar, figure)];
  });
  const parts = [element("h4", {}, title), element("p", { class: "hint" }, hint), element("dl", {}, ...bars)];
  return rows.length > 0 && element("div", {}, parts);
}

function explanation(fact) {
  const why = fact.explanation ?? {};
  const sources = Object.keys(SOURCES).flatMap((key) => (why[key] == null ? [] : [[SOURCES[key], why[key]]]));
  const largest = Math.max(1, ...sources.map(([, value]) => Math.abs(value)));
  const nearest = (why.prototypes ?? []).map(({ relation, similarity }) => [relation, similarity]);
  const { rows, description } = relations.get(fact.relation);
  const entity = (side) => [fact[side], ...(fact[`${side}_types`] ?? [])].join(" · ");
  const about = {
    Head: entity("head"),
    Relation: [description ?? fact.relation, ...(rows === null ? [] : [counted(rows, "training row")])].join(" · "),
    Tail: entity("tail"),
  };
  return element(
    "div",
    { class: "why" },
    signedBars("What the score rests on", "How far its log-odds fall when a source is hidden.", sources, largest),
    signedBars("Nearest prototypes", "Similarity to each relation's typical pair.", nearest, 1),
    element("dl", {}, ...Object.entries(about).map(([name, text]) => [element("dt", {}, name), element("dd", {}, text)])),
    !sources.length && !nearest.length && element("p", { class: "hint" }, "This model does not break its score down."),
  );
}

function heading(fact, row) {
  const { rows, description } = relations.get(fact.relation);
  const entity = (side) => element("bdi", { title: fact[side] }, fact[`${side}_name`] || fact[side]);
  const opaque = description && /(^|[/#:])\p{L}?\d+$/u.test(fact.relation); // such as P19
  const relation = opaque ? `${fact.relation} ${[...description].slice(0, 40).join("")}` : fact.relation;
  const badge = (kind, title, text) => [" ", element("span", { class: `badge ${kind}`, title }, text)];
  return element(
    "h3",
    { id: `fact-${row}` },
    [entity("head"), " ", element("code", { title: description }, relation), " ", entity("tail")],
    rarity(fact.relation) === "rare" && badge("rare", counted(rows, "training row"), "rare"),
    row >= data.supported && badge("", "No sentence states it", "suggested"),
  );
}

function card(row) {
  const fact = factAt(row);
  const [best, ...more] = fact.evidence ?? [];
  const summary = more.length ? `Why, and ${counted(more.length, "more sentence")}` : "Why";
  const figure = (name, value) => value !== null && element("span", {}, `${name} `, element("b", {}, value.toFixed(2)));
  const button = (value, name) =>
    element("button", { type: "button", value, "aria-describedby": `fact-${row}`, "aria-keyshortcuts": value[0] }, name);
  const item = element(
    "li",
    { tabindex: -1, "data-row": row, "aria-labelledby": `fact-${row}`, class: row < data.supported ? null : "suggested" },
    element(
      "div",
      {},
      heading(fact, row),
      best && quotation(best),
      contradiction(fact, "tail"),
      contradiction(fact, "head"),
      element("details", {}, element("summary", {}, summary), more.map(quotation), explanation(fact)),
    ),
    element(
      "div",
      { class: "verdict" },
      element("p", {}, figure("score", fact.score), figure("text", fact.text_score)),
      button("accept", "Accept"),
      button("reject", "Reject"),
    ),
  );
  return Object.assign(item, { row, fact });
}

function showDecision(item) {
  const decision = decisions.get(keyOf(item.fact))?.decision;
  item.dataset.decision = decision ?? "";
  for (const button of item.querySelectorAll("button")) button.ariaPressed = button.value === decision;
}
