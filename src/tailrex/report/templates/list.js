// The facts of each view, and the one page of them that is drawn.

const PAGE = 25;
const [SAMPLE, FEWEST_CHECKED] = [50, 10];
const list = byId("list");
const ROWS = {
  facts: once(() => range(0, data.supported)),
  suggested: once(() => range(data.supported, data.size)),
  queue: once(byPriority),
  sample: once(atRandom),
  entities: once(() => range(0, data.size)),
};
const shown = { view: "facts", candidates: [], matches: [], page: 0 };

/** Facts without a priority come last: the rarest relations first, and within one the best facts. */
function byPriority() {
  const all = range(0, data.size);
  const priority = all.map((row) => cell(columns.priority, row) ?? -Infinity);
  const rows = all.map((row) => relations.get(cell(columns.relation, row)).rows ?? 0);
  return all.sort((a, b) => priority[b] - priority[a] || rows[a] - rows[b] || a - b);
}

/** Stated facts, the same ones at every visit. */
function atRandom() {
  const drawn = new Set();
  let seed = 2 ** 30 + data.supported;
  while (drawn.size < Math.min(SAMPLE, data.supported)) drawn.add((seed = (seed * 48271) % (2 ** 31 - 1)) % data.supported);
  return [...drawn];
}

/** Apply the filters, and go to the first page. */
function filter() {
  shown.candidates = passingTyped(ROWS[shown.view]());
  shown.page = 0;
  showBusiest(shown.view === "entities" && !form.elements.entity.value);
  refresh();
}

/** Catch up with the decisions. */
function refresh() {
  const entity = form.elements.entity.value;
  shown.matches = passingMenus(shown.candidates, shown.view === "queue");
  draw(shown.page);
  showEntity(entity, entity && ROWS.entities().filter(hasEnd(columns, entity)));
  showBulk();
  showTally();
  showConflicts();
  showSpotCheck();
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

/** What deciding in bulk applies to. A decision is only replaced where the filter asks for the decided facts. */
function bulkRows() {
  const asksForDecided = form.elements.status.value in VERBS;
  return asksForDecided ? shown.matches : shown.matches.filter((row) => !states[row]);
}

function showBulk() {
  const count = bulkRows().length;
  byId("bulk").hidden = count < 2 || shown.view === "sample";
  byId("bulk-count").textContent = `All ${thousands(count)}${count < shown.matches.length ? " undecided" : ""}:`;
}

function showTally() {
  const disputed = conflicts.size ? `, ${thousands(conflicts.size)} in conflict` : "";
  byId("tally").textContent = `${thousands(tally.accept)} accepted, ${thousands(tally.reject)} rejected${disputed}`;
  byId("unstored").hidden = storageWorks && !unstored.size;
}

/** Only an unbroken run from the sample's start counts: to skip the hard ones would flatter the list. */
function showSpotCheck() {
  const sample = ROWS.sample();
  const checked = sample.some(isUndecided) ? sample.findIndex(isUndecided) : sample.length;
  const right = sample.slice(0, checked).filter((row) => states[row] === "accept").length;
  const isEnough = checked > 0 && checked >= Math.min(FEWEST_CHECKED, sample.length);
  const [low, high] = wilson(right, checked).map((share) => Math.round(100 * share));
  const likely = checked < data.supported ? ` So ${low}% to ${high}% of the list is right, with 95% confidence.` : "";
  byId("checked").textContent = isEnough ? `Your spot check accepted ${right} of ${counted(checked, "fact")}.${likely}` : "";
}

function wilson(right, count, z = 1.96) {
  const spread = z * Math.sqrt((right * (count - right)) / count + z ** 2 / 4);
  return [-1, 1].map((sign) => (right + z ** 2 / 2 + sign * spread) / (count + z ** 2));
}
