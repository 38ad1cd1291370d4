// One fact as elements.

const VERBS = { accept: "Accepted", reject: "Rejected" };
const signed = ({ decision, reviewer, decided_at }) =>
  `${VERBS[decision]} by ${reviewer ?? "someone unnamed"}, ` +
  (decided_at ? new Date(decided_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "undated");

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
    element("bdi", {}, endName(fact, side)),
    `. In ${Math.floor(100 * known.share)}% of known cases there is only one.`,
  );
}

/** The head, the relation and the tail. Each end leads to its entity's view. */
function statement(fact) {
  const end = (side) => element("a", { href: entityAddress(fact[side]), title: fact[side] }, element("bdi", {}, endName(fact, side)));
  const title = relations.get(fact.relation)?.description;
  return [end("head"), " ", element("span", { class: "relation", title }, relationName(fact.relation)), " ", end("tail")];
}

function heading(fact, row) {
  const badge = (kind, title, text) => [" ", element("span", { class: `badge ${kind}`, title }, text)];
  return element(
    "h3",
    { id: `fact-${row}` },
    statement(fact),
    rarity(fact.relation) === "rare" && badge("rare", counted(relations.get(fact.relation).rows, "training row"), "rare"),
    isSuggested(row) && badge("", "The text does not state it", "suggested"),
  );
}

function card(row) {
  const fact = factAt(row);
  const [best, ...more] = fact.evidence ?? [];
  const summary = more.length ? `Why, and ${counted(more.length, "more passage")}` : "Why";
  const figure = (name, value) => value !== null && element("span", {}, `${name} `, element("b", {}, value.toFixed(2)));
  const choice = (value, name) =>
    element("button", { type: "button", value, "aria-describedby": `fact-${row}`, "aria-keyshortcuts": value[0] }, name);
  const vouching = element("label", {}, element("input", { type: "checkbox" }), " The text states it");
  const item = element(
    "li",
    { tabindex: -1, "data-row": row, "aria-labelledby": `fact-${row}`, class: isSuggested(row) ? "suggested" : null },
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
      [choice("accept", "Accept"), choice("reject", "Reject"), choice("correct", "Correct")],
    ),
    element("p", { class: "decided" }, element("span", {}), vouching),
  );
  return Object.assign(item, { row, fact });
}

function showDecision(item) {
  const [state, records] = [states[item.row], decisions.get(keyOf(item.fact)) ?? []];
  item.dataset.decision = state;
  for (const value in VERBS) item.querySelector(`button[value=${value}]`).ariaPressed = value === state;
  const corrected = correctionOf(item.fact);
  const told = records.map(signed).join(". ") + (corrected ? `. Corrected to: ${inWords(corrected)}` : "");
  const line = item.querySelector(".decided");
  const [words, vouching] = line.children;
  line.hidden = !state;
  words.textContent = told;
  vouching.hidden = state !== "accept";
  vouching.firstChild.checked = state === "accept" && isVouched(records.at(-1));
}
