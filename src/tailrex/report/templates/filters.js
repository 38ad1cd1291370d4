// Which facts pass the filters, and how many each choice of a menu would leave.

const form = byId("filters");
const chosenFilters = () => [...new FormData(form)].filter(([, value]) => value);

/** Menus. Each has its `choices`, and `visit` calls back with the index of each choice that a row belongs to. */
const MENUS = {
  relation: { choices: columns.relation?.texts ?? [], visit: (row, call) => call(columns.relation.codes[row]) },
  rarity: { choices: ["common", "rare"], visit: (row, call) => call(rarities[columns.relation.codes[row]]) },
  head_types: typeMenu(columns.head_types),
  tail_types: typeMenu(columns.tail_types),
  status: {
    choices: ["undecided", "accept", "reject", "contradicts"],
    visit(row, call) {
      call(states[row] === "accept" ? 1 : states[row] === "reject" ? 2 : 0);
      if (rivalCounts.some((counts) => counts[row])) call(3);
    },
  },
};
const rarities = MENUS.relation.choices.map((relation) => MENUS.rarity.choices.indexOf(rarity(relation)));
const rivalCounts = [columns.known_head, columns.known_tail].map((known) => known?.fields.count?.numbers).filter(Boolean);
const isUndecided = (row) => states[row] !== "accept" && states[row] !== "reject";

function typeMenu(column) {
  const starts = column?.items && offsets(column);
  const visit = (row, call) => {
    for (let item = starts[row]; item < starts[row + 1]; item++) call(column.items.codes[item]);
  };
  return { choices: column?.items?.texts ?? [], visit };
}

function fillMenus() {
  for (const name of ["relation", "head_types", "tail_types"]) {
    const options = MENUS[name].choices.map((value) => new Option(name === "relation" ? relationName(value) : value, value));
    form.elements[name].append(...options.sort((a, b) => a.text.localeCompare(b.text)));
  }
  if (!rarities.some((index) => index >= 0)) MENUS.rarity.choices = [];
  for (const [name, menu] of Object.entries(MENUS)) {
    const indices = new Map(menu.choices.map((value, index) => [value, index]));
    for (const option of form.elements[name].options) Object.assign(option, { plain: option.text, choice: indices.get(option.value) });
    form.elements[name].parentElement.hidden = !menu.choices.length;
  }
}

/** The rows that pass the filters which are typed. No decision changes those. */
function passingTyped(rows) {
  const { words, score, entity } = form.elements;
  const lowest = Number(score.value);
  const tests = [
    entity.value && hasEnd(columns, entity.value),
    lowest && ((row) => cell(columns.score, row) >= lowest),
    ...folded(words.value).split(/\s+/).filter(Boolean).map(holdsWord),
  ];
  return tests.filter(Boolean).reduce((rows, test) => rows.filter(test), rows);
}

/** The rows that pass the menus. Each menu then counts among the rows that pass all the others. */
function passingMenus(rows, undecidedFirst) {
  const wanted = (name) => form.elements[name].value;
  const isOpen = undecidedFirst && !["accept", "reject"].includes(wanted("status"));
  const names = Object.keys(MENUS).filter((name) => MENUS[name].choices.length);
  const passing = (but) => {
    const among = isOpen && but !== "status" ? rows.filter(isUndecided) : rows;
    return names.filter((name) => name !== but && wanted(name)).reduce((rows, name) => rows.filter(belongs(name, wanted(name))), among);
  };
  const matches = passing();
  for (const name of names) showCounts(name, wanted(name) || (isOpen && name === "status") ? passing(name) : matches, undecidedFirst);
  return matches;
}

function belongs(name, value) {
  const wanted = MENUS[name].choices.indexOf(value);
  let found;
  const call = (index) => (found ||= index === wanted);
  return (row) => ((found = false), MENUS[name].visit(row, call), found);
}

function showCounts(name, rows, undecidedFirst) {
  const { choices, visit } = MENUS[name];
  const counts = new Int32Array(choices.length);
  const call = (index) => counts[index]++;
  for (const row of rows) visit(row, call);
  if (name === "status" && undecidedFirst && counts[3]) counts[3] = rows.filter(isUndecided).filter(belongs(name, choices[3])).length;
  for (const option of form.elements[name].options) {
    const text = option.value ? `${option.plain} (${thousands(counts[option.choice] ?? 0)})` : option.plain;
    if (option.textContent !== text) option.textContent = text;
  }
}
