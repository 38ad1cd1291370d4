// The facts, by column. A column holds `numbers`, `codes` into `texts`, lists of `items`, or named `fields`.

const data = JSON.parse(document.getElementById("data").textContent);
document.getElementById("data").remove();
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
  const inDescription = anyText(relation, (name) => holds(folded(relations.get(name).description ?? "")));
  return (row) => inFact(row) || inDescription(row);
}

function rarity(relation) {
  const { rows } = relations.get(relation);
  return rows === null ? null : rows < data.tailRows ? "rare" : "common";
}
