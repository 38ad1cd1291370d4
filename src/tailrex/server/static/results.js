// An answer as elements and as files. `shown` is the text that was sent, the answer, and the entity that is chosen.

const shown = { text: "", answer: null, chosen: null, names: new Map() };
const nameOfRelation = ({ relation }) => shown.names.get(relation) ?? relation;

function showResults() {
  const { answer, chosen } = shown;
  const names = new Map(answer.facts.flatMap((fact) => [[fact.head, fact.head_name], [fact.tail, fact.tail_name]]));
  const facts = answer.facts.filter(({ head, tail }) => !chosen || [head, tail].includes(chosen));
  const misses = answer.facts.length || !answer.nearest_miss ? [] : [item(answer.nearest_miss, "nearest miss")];
  const name = answer.entities.find(({ id }) => id === chosen)?.name;
  byId("results").hidden = false;
  byId("marked").replaceChildren(...markedText());
  byId("notes").textContent = answer.notes.join("\n");
  byId("facts").replaceChildren(...facts.map((fact) => item(fact, fact.known ? "known" : null)), ...misses);
  byId("chosen").hidden = !chosen;
  byId("chosen").firstChild.textContent = `${counted(facts.length, "fact")} of ${name}.`;
  byId("drawing").hidden = !facts.length;
  const links = facts.map((fact) => ({ ...fact, label: nameOfRelation(fact), kind: fact.known ? "known" : "new" }));
  const drawn = drawGraph(byId("graph"), links, { nameOf: (id) => names.get(id), choose, chosen, hub: chosen });
  byId("drawn").textContent = drawn < facts.length ? `It shows ${drawn} of ${counted(facts.length, "fact")}. Choose an entity to see its own.` : "";
}

/** Choosing the chosen entity shows all again. The keyboard stays with the entity. */
function choose(id, within = "graph") {
  shown.chosen = id === shown.chosen ? null : id;
  showResults();
  [...byId(within).querySelectorAll("[data-id]")].find(({ dataset }) => dataset.id === id)?.focus({ preventScroll: true });
}

function markedText() {
  const points = [...shown.text];
  const mentions = shown.answer.entities.flatMap((entity) => entity.spans.map((span, index) => ({ entity, span, isFirst: !index })));
  let at = 0;
  const pieces = mentions.sort((a, b) => a.span[0] - b.span[0]).flatMap(({ entity, span: [start, end], isFirst }) => {
    if (start < at) return []; // a name within another
    const before = points.slice(at, start).join("");
    at = end;
    return [before, mention(points.slice(start, end).join(""), entity, isFirst)];
  });
  return [...pieces, points.slice(at).join("")];
}

function mention(text, { id, name, type }, isFirst) {
  const kind = ["time", "number"].includes(type) ? "value" : null;
  const attributes = { class: kind, title: name, "data-id": id, "data-type": isFirst ? type : null, tabindex: isFirst ? 0 : -1 };
  return pressable(element("mark", attributes, text), id === shown.chosen, () => choose(id, "marked"));
}

function item(fact, badge) {
  const [head, tail] = [fact.head_name, fact.tail_name].map((name) => element("bdi", {}, name));
  const title = element("h3", {}, head, " ", element("span", { class: "relation", title: fact.relation }, nameOfRelation(fact)), " ", tail);
  const score = element("small", { title: "From 0.5, the text states the fact" }, fact.text_score.toFixed(2));
  const quotes = fact.evidence.map((evidence) => element("blockquote", { dir: "auto" }, highlighted(evidence)));
  const top = element("div", { class: "row" }, title, badge && element("span", { class: "badge" }, badge), score);
  return element("li", { class: badge === "nearest miss" ? "miss" : badge }, top, quotes);
}

/** The facts as delimited text. An apostrophe keeps a spreadsheet from running a cell as a formula. */
function tableOfFacts(separator) {
  const header = ["head", "relation", "tail", "head_name", "relation_name", "tail_name", "score", "text_score", "evidence"];
  const cell = (value) => {
    const text = typeof value === "string" ? value.replace(/^(?='*\s*[=+\-@＝＋－＠])/, "'") : `${value}`;
    return /["\r\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const flat = (fact) => ({ ...fact, relation_name: nameOfRelation(fact), evidence: fact.evidence[0].text });
  const rows = shown.answer.facts.map(flat).map((fact) => header.map((name) => cell(fact[name])));
  return [header, ...rows].map((cells) => `${cells.join(separator)}\r\n`).join("");
}

function linesOfFacts() {
  return shown.answer.facts.map((fact) => `${JSON.stringify(fact)}\n`);
}
