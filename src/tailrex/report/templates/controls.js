// What each control and key does.

const undoable = [];
const say = (text) => (byId("news").textContent = text);
const on = (id, event, action) => byId(id).addEventListener(event, action);
const focusedCard = () => document.activeElement.closest("#list > li");

function apply(pairs, news, row) {
  undoable.push({ pairs: change(pairs), news, row });
  say(`${news}.`);
  refresh();
}

/** A button is a toggle. A key sets the decision and moves on. */
function decide(item, decision, byKey) {
  const [key, place] = [keyOf(item.fact), shown.matches.indexOf(item.row)];
  const clears = !byKey && decisions.get(key)?.decision === decision;
  const verb = clears ? "Reopened" : { accept: "Accepted", reject: "Rejected" }[decision];
  apply([[key, clears ? null : recordOf(item.fact, decision)]], `${verb} ${inWords(item.fact)}`, item.row);
  if (!item.isConnected) focusOn(place);
  else if (byKey) focusOn(place + 1);
}

function undo() {
  const last = undoable.pop();
  if (!last) return say("Nothing to undo.");
  change(last.pairs);
  say(`Undone: ${last.news}.`);
  refresh();
  if (shown.matches.includes(last.row)) focusOn(shown.matches.indexOf(last.row));
}

function save() {
  const link = element("a", { href: URL.createObjectURL(decisionsFile()), download: "decisions.jsonl" });
  link.click();
  say(`Saving ${counted(decisions.size, "decision")} as decisions.jsonl.`);
}

async function load({ target }) {
  const [file] = target.files;
  if (!file) return;
  try {
    const pairs = parseDecisions(await file.text());
    const changed = pairs.filter(([key, { decision }]) => decisions.has(key) && decisions.get(key).decision !== decision);
    apply(pairs, `Loaded ${counted(pairs.length, "decision")}, reversing ${thousands(changed.length)} made before`);
  } catch (error) {
    say(`Nothing was loaded from ${file.name}: ${error.message}.`);
  }
  target.value = "";
}

function forget() {
  const all = counted(decisions.size, "decision");
  if (confirm(`Forget ${all}?`)) apply(Array.from(decisions.keys(), (key) => [key, null]), `Forgot ${all}`);
}

function step(by) {
  const item = focusedCard();
  focusOn(item ? shown.matches.indexOf(item.row) + by : shown.page * PAGE);
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: (item) => item && decide(item, "accept", true),
  r: (item) => item && decide(item, "reject", true),
  e: (item) => item?.querySelector("summary").click(),
  u: undo,
  s: save,
  "/": () => form.elements.words.select(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && target.matches("#filters input")) return step(0);
  const typing = target.matches("input:not([type=checkbox]), select") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || !Object.hasOwn(KEYS, key) || !byId("shortcuts").checked || list.closest("[hidden]")) return;
  event.preventDefault();
  if (!(event.repeat && "ars".includes(key))) KEYS[key](focusedCard()); // a held key must not decide unread facts
});

on("list", "click", ({ target, detail }) => {
  // The second half of a double click would land on the next fact of the queue.
  if (target.matches("button") && detail < 2) decide(target.closest("li"), target.value, false);
});
on("filters", "input", filter);
on("filters", "submit", (event) => event.preventDefault());
on("clear", "click", () => (form.reset(), filter()));
on("previous", "click", () => focusOn((shown.page - 1) * PAGE));
on("next", "click", () => focusOn((shown.page + 1) * PAGE));
on("page", "change", ({ target }) => draw(Math.floor(target.value) - 1));
on("undo", "click", undo);
on("save", "click", save);
on("load", "click", () => byId("file").click());
on("file", "change", load);
on("forget", "click", forget);

for (const button of document.querySelectorAll("button[data-relation]")) {
  button.addEventListener("click", () => {
    form.reset();
    form.elements.relation.value = button.dataset.relation;
    history.pushState(null, "", "#queue"); // the one view with both lists
    showView();
    focusOn(0);
  });
}

for (const name of ["head_types", "tail_types"]) {
  const types = columns[name]?.items?.texts ?? [];
  for (const type of types.toSorted()) form.elements[name].append(new Option(type, type));
  form.elements[name].parentElement.hidden = !types.length;
}
form.elements.rarity.parentElement.hidden = ![...relations.keys()].some(rarity);

let catchingUp;
window.addEventListener("storage", () => {
  clearTimeout(catchingUp); // a file loaded in another tab sends an event for each decision
  catchingUp = setTimeout(() => (readStorage(), refresh()), 20);
});
window.addEventListener("beforeunload", (event) => unsaved && unstored.size && event.preventDefault());
window.addEventListener("hashchange", showView);
readStorage();
showView();
