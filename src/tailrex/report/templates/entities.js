// Entities: their names, choosing one by name, and the view of one.

const SUGGESTIONS = 20;
const entityAddress = (id) => `#entities?${new URLSearchParams({ entity: id })}`;

/** By id, its name and the number of its listed facts. */
const entities = once(() => {
  const found = new Map();
  const add = (ids, names, facts) =>
    ids?.codes.forEach((code, row) => {
      const id = ids.texts[code];
      if (!found.has(id)) found.set(id, { id, name: cell(names, row) || id, facts: 0 });
      found.get(id).facts += facts;
    });
  add(columns.head, columns.head_name, 1);
  add(columns.tail, columns.tail_name, 1);
  add(data.entities.id, data.entities.name, 0);
  return found;
});
const byFacts = once(() => [...entities().values()].sort((a, b) => b.facts - a.facts));
const byName = once(() => Map.groupBy(byFacts(), ({ name }) => folded(name)));
const entityName = (id) => entities().get(id)?.name ?? id;

/** Its name, with its id where others have that name too. */
function entityLabel(id) {
  return byName().get(folded(entityName(id)))?.length > 1 ? `${entityName(id)} (${id})` : entityName(id);
}

/** The entities that a label, a name or an id may mean. */
function entitiesCalled(text) {
  const namesakes = byName().get(folded(text.replace(/ \(.*\)$/s, ""))) ?? [];
  const labelled = namesakes.filter(({ id }) => entityLabel(id) === text);
  if (labelled.length) return labelled;
  return byName().get(folded(text)) ?? (entities().has(text) ? [entities().get(text)] : []);
}

/** Fill the list that every field for an entity draws on. */
function suggestEntities(text) {
  const [wanted, options] = [folded(text.trim()), []];
  for (const [name, called] of byName()) {
    if (name.includes(wanted)) options.push(...called.slice(0, SUGGESTIONS).map(({ id }) => new Option(entityLabel(id))));
    if (options.length >= SUGGESTIONS) break;
  }
  byId("entity-names").replaceChildren(...options);
}

function hasEnd({ head, tail }, id) {
  const [asHead, asTail] = [head, tail].map((column) => column && codeOf(column, id));
  return (row) => head.codes[row] === asHead || tail.codes[row] === asTail;
}

function knownFacts(id) {
  const rows = range(0, data.known.head?.codes.length ?? 0).filter(hasEnd(data.known, id));
  return rows.map((row) => cell({ fields: data.known }, row));
}

function showEntity(id, rows) {
  byId("entity").hidden = !id;
  if (!id) return;
  const triple = (row) => cell({ fields: tripleOf(columns) }, row);
  const kindOf = (row) => (states[row] === "accept" ? "accepted" : isSuggested(row) ? "suggested" : "new");
  const found = rows.filter((row) => states[row] !== "reject").map((row) => ({ ...triple(row), kind: kindOf(row) }));
  const corrections = rows.map((row) => states[row] === "reject" && correctionOf(triple(row))).filter(Boolean);
  found.push(...corrections.filter((fact) => [fact.head, fact.tail].includes(id)).map((fact) => ({ ...fact, kind: "accepted" })));
  const known = knownFacts(id).map((fact) => ({ ...fact, kind: "known" }));
  const inTurn = range(0, Math.max(found.length, known.length)).flatMap((index) => [found[index], known[index]]);
  const facts = inTurn.filter(Boolean).map((fact) => ({ ...fact, label: relationName(fact.relation) }));
  const choose = (other) => (location.hash = entityAddress(other));
  byId("entity-title").textContent = entityLabel(id);
  const drawn = drawGraph(byId("entity-graph"), facts, { nameOf: entityName, choose, chosen: id, hub: id });
  byId("entity-drawn").textContent = drawn < facts.length ? `The graph shows ${drawn} of ${counted(facts.length, "fact")}.` : "";
  const named = (fact) => ({ ...fact, head_name: entityName(fact.head), tail_name: entityName(fact.tail) });
  byId("entity-known").replaceChildren(...known.map((fact) => element("li", {}, statement(named(fact)))));
  byId("entity-known").parentElement.hidden = !known.length;
}

function showBusiest(isWanted) {
  const link = ({ id, name, facts }) => element("a", { href: entityAddress(id) }, element("bdi", {}, name), " ", element("small", {}, thousands(facts)));
  byId("busiest").replaceChildren(...(isWanted ? byFacts().slice(0, SUGGESTIONS).filter(({ facts }) => facts).map(link) : []));
}
