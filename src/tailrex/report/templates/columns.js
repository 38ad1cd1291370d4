// The facts, by column. A column holds `numbers`, `codes` into `texts`, lists of `items`, or named `fields`.

const data = JSON.parse(byId("data").textContent);
byId("data").remove();
const { columns } = data;
const relations = new Map(data.relations);
const links = new Map(data.links);

function offsets(column) {
  let end = 0;
  return (column.offsets ??= [0, ...column.sizes.map((size) => (end += size))]);
}

/** The value in one row. */
function cell(column, row) {
  if (!column) return null;
  if (column.numbers) return column.numbers[row];
  if (column.codes) return column.texts[column.codes[row]];
  if (column.items !== undefined) {
    const start = offsets(column)[row];
    return Array.from({ length: column.sizes[row] }, (_, index) => cell(column.items, start + index));
  }
  return Object.fromEntries(Object.entries(column.fields).map(([name, field]) => [name, cell(field, row)]));
}

const factAt = (row) => cell({ fields: columns }, row);
const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index);
const isSuggested = (row) => row >= data.supported;
const relationName = (id) => relations.get(id)?.name ?? id;
const endName = (fact, side) => fact[`${side}_name`] || fact[side];
const inWords = (fact) => `${endName(fact, "head")}, ${relationName(fact.relation)}, ${endName(fact, "tail")}`;

/** A function that works its result out at the first call. */
function once(make) {
  let made;
  return () => (made ??= make());
}

const codeOf = (column, text) => (column.codeOf ??= new Map(column.texts.map((text, code) => [text, code]))).get(text);
const numbered = (head, relation, tail) =>
  (head * columns.relation.texts.length + relation) * columns.tail.texts.length + tail;
const rowsByNumber = once(() => {
  const [heads, kinds, tails] = [columns.head.codes, columns.relation.codes, columns.tail.codes];
  return heads.reduce((rows, head, row) => rows.set(numbered(head, kinds[row], tails[row]), row), new Map());
});

/** The row that lists a fact, if any does. */
function rowOf(fact) {
  if (!data.size) return undefined;
  return rowsByNumber().get(numbered(...["head", "relation", "tail"].map((name) => codeOf(columns[name], fact[name]))));
}

/** A test of rows: whether any text within the column passes `test`. Each distinct text is tried once. */
function anyText(column, test, textsOf = (column) => column.texts) {
  if (column?.codes) {
    const passed = textsOf(column).map((text) => text !== null && test(text));
    return (row) => passed[column.codes[row]];
  }
  if (column?.items) {
    const [starts, passes] = [offsets(column), anyText(column.items, test, textsOf)];
    return (row) => {
      for (let item = starts[row]; item < starts[row + 1]; item++) if (passes(item)) return true;
      return false;
    };
  }
  const fields = Object.values(column?.fields ?? {}).filter((field) => field && !field.numbers);
  const tests = fields.map((field) => anyText(field, test, textsOf));
  return (row) => tests.some((passes) => passes(row));
}

/** Without case or accents, so that "zurich" finds Zürich. */
function folded(text) {
  const lower = text.toLowerCase();
  return /[^\0-\x7f]/.test(lower) ? lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "") : lower;
}

function holdsWord(word) {
  const { head, tail, head_name, tail_name, relation, evidence } = columns;
  const holds = (text) => text.includes(word);
  const foldedTexts = (column) => (column.folded ??= column.texts.map((text) => text && folded(text)));
  const inFact = anyText({ fields: { head, tail, head_name, tail_name, relation, evidence } }, holds, foldedTexts);
  const told = (id) => `${relationName(id)} ${relations.get(id).description ?? ""}`;
  const inDescription = anyText(relation, (id) => holds(folded(told(id))));
  return (row) => inFact(row) || inDescription(row);
}

function rarity(relation) {
  const { rows } = relations.get(relation);
  return rows === null ? null : rows < data.tailRows ? "rare" : "common";
}
