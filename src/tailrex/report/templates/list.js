// Which facts match, and the one page of them that is drawn.

const PAGE = 25;
const byId = (id) => document.getElementById(id);
const [form, list] = [byId("filters"), byId("list")];
const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index);
let queue;
const ROWS = {
  facts: () => range(0, data.supported),
  suggested: () => range(data.supported, data.size),
  queue: () => (queue ??= byPriority()),
};
const shown = { view: "facts", candidates: [], matches: [], page: 0 };

/** Facts without a priority come last: the rarest relations first, and within one the best facts. */
function byPriority() {
  const all = range(0, data.size);
  const priority = all.map((row) => cell(columns.priority, row) ?? -Infinity);
  const rows = all.map((row) => relations.get(cell(columns.relation, row)).rows ?? 0);
  return all.sort((a, b) => priority[b] - priority[a] || rows[a] - rows[b] || a - b);
}

/** Apply the filters that no decision can change, and go to the first page. */
function filter() {
  const chosen = Object.fromEntries(new FormData(form));
  const lowest = Number(chosen.score);
  const contradicts = (row) => ["head", "tail"].some((side) => cell(columns[`known_${side}`].fields.count, row));
  const equals = (name) => chosen[name] && anyText(columns[name], (text) => text === chosen[name]);
  const tests = [
    ...["relation", "head_types", "tail_types"].map(equals),
    lowest && ((row) => cell(columns.score, row) >= lowest),
    chosen.rarity && anyText(columns.relation, (relation) => rarity(relation) === chosen.rarity),
    chosen.status === "contradicts" && contradicts,
    ...folded(chosen.words).split(/\s+/).filter(Boolean).map(holdsWord),
  ];
  shown.candidates = tests.filter(Boolean).reduce((rows, test) => rows.filter(test), ROWS[shown.view]());
  shown.page = 0;
  refresh();
}

/** Catch up with the decisions. */
function refresh() {
  const status = form.elements.status.value;
  const wanted = ["accept", "reject"].includes(status) && status;
  const [has, undecided] = [decided(wanted), !wanted && (status === "undecided" || shown.view === "queue")];
  shown.matches = wanted || undecided ? shown.candidates.filter((row) => has(row) !== undecided) : shown.candidates;
  draw(shown.page);
  showTally();
}

function draw(wanted) {
  const { matches } = shown;
  const pages = Math.ceil(matches.length / PAGE);
  shown.page = Math.max(0, Math.min(wanted, pages - 1));
  const start = shown.page * PAGE;
  const rows = matches.slice(start, start + PAGE);
  // Cards that stay are left in place, with their focus and their open explanations.
  for (const item of [...list.children]) if (!rows.includes(item.row)) item.remove();
  rows.forEach((row, index) => {
    const item = [...list.children].find((item) => item.row === row) ?? card(row);
    if (list.children[index] !== item) list.insertBefore(item, list.children[index] ?? null);
    showDecision(item);
  });
  const part = pages > 1 ? `${thousands(start + 1)} to ${thousands(start + rows.length)} of ` : "";
  const count = rows.length ? part + counted(matches.length, "fact") : "No fact here matches.";
  if (byId("count").textContent !== count) byId("count").textContent = count;
  byId("pages").hidden = pages < 2;
  Object.assign(byId("page"), { value: shown.page + 1, max: pages });
  byId("last").textContent = `of ${thousands(pages)}`;
  byId("previous").disabled = shown.page === 0;
  byId("next").disabled = shown.page === pages - 1;
}

/** Move the keyboard to a place among the matches, turning the page if need be. */
function focusOn(wanted) {
  const place = Math.max(0, Math.min(wanted, shown.matches.length - 1));
  draw(Math.floor(place / PAGE));
  const target = list.children[place % PAGE] ?? byId("undo");
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

function showTally() {
  const accepted = [...decisions.values()].filter(({ decision }) => decision === "accept").length;
  byId("tally").textContent = `${thousands(accepted)} accepted, ${thousands(decisions.size - accepted)} rejected`;
  byId("unstored").hidden = storageWorks && !unstored.size;
}

function showView() {
  const tabs = [...document.querySelectorAll("header nav a")];
  const current = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  const view = current.hash.slice(1);
  for (const tab of tabs) tab.ariaCurrent = tab === current ? "page" : null;
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = !part.dataset.view.includes(view);
  if (view in ROWS) {
    shown.view = view;
    filter();
  }
}
