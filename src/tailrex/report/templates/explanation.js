// Why a fact has its score.

const SOURCES = { text: "Sentences", types: "Entity types", graph: "Known facts", corpus: "Co-occurrence" };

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
  const nearest = (why.prototypes ?? []).map(({ relation, similarity }) => [relationName(relation), similarity]);
  const { rows, description } = relations.get(fact.relation);
  const entity = (side) => [fact[side], ...(fact[`${side}_types`] ?? [])].join(" · ");
  const about = {
    Head: entity("head"),
    Relation: [fact.relation, description, rows !== null && counted(rows, "training row")].filter(Boolean).join(" · "),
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
