// Which control and key does what.

/** From the fact that has the keyboard. If that was scrolled away, to the first one on the screen. */
function step(by) {
  const [item, first] = [focusedCard(), firstOnScreen()];
  if (item && isOnScreen(item)) focusOn(shown.matches.indexOf(item.row) + by);
  else focusOn(first || item ? shown.matches.indexOf((first ?? item).row) : shown.page * PAGE);
}

/** A key's action on a fact, which never reaches one that cannot be seen. */
const ifSeen = (action) => (item) => {
  if (item && isOnScreen(item)) return action(item);
  step(0);
  if (focusedCard()) say("Nothing was decided. The keys now act on the outlined fact.");
};

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: ifSeen((item) => decide(item, "accept", true)),
  r: ifSeen((item) => decide(item, "reject", true)),
  c: ifSeen(openCorrection),
  e: ifSeen((item) => item.querySelector("summary").click()),
  p: ifSeen((item) => item.querySelector(".context")?.click()),
  u: undo,
  s: save,
  "/": () => form.elements.words.select(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && target.matches("#filters input")) return focusOn(shown.page * PAGE);
  if (["Enter", " "].includes(key) && target.matches("#list :is(button, input)") && !isOnScreen(focusedCard())) {
    const { top, bottom } = target.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) return event.preventDefault(), step(0);
  }
  const typing = target.matches("input:not([type=checkbox]), select, dialog *") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || !Object.hasOwn(KEYS, key) || !byId("shortcuts").checked || list.closest("[hidden]")) return;
  event.preventDefault();
  if (!(event.repeat && "ars".includes(key))) KEYS[key](focusedCard()); // a held key must not decide unread facts
});

on("list", "click", ({ target, detail }) => {
  const item = target.closest("li");
  if (target.matches(".decided input")) vouch(item, target.checked);
  else if (target.value === "correct") openCorrection(item);
  // The second half of a double click would land on the next fact of the queue.
  else if (target.value in VERBS && detail < 2) decide(item, target.value, false);
});
on("bulk", "click", ({ target, detail }) => target.value && detail < 2 && decideAll(target.value));

document.addEventListener("input", ({ target }) => target.list && suggestEntities(target.value));
on("entity-name", "input", ({ target }) => {
  const meant = entitiesCalled(target.value.trim());
  form.elements.entity.value = meant.length === 1 ? meant[0].id : "";
  byId("entity-unchosen").hidden = !target.value.trim() || meant.length === 1;
});
on("filters", "input", () => (filter(), noteAddress()));
on("filters", "submit", (event) => event.preventDefault());
on("clear", "click", () => (history.replaceState(null, "", `#${shown.view}`), showView()));
on("previous", "click", () => focusOn((shown.page - 1) * PAGE));
on("next", "click", () => focusOn((shown.page + 1) * PAGE));
on("page", "change", ({ target }) => draw(Math.floor(target.value) - 1));
on("undo", "click", undo);
on("save", "click", save);
on("load", "click", () => byId("file").click());
on("file", "change", load);
on("forget", "click", forget);
on("newest", "click", keepNewest);
on("reviewer", "change", ({ target }) => {
  target.value = reviewer.name = target.value.trim() || reviewer.name;
  refresh();
});
on("correction", "input", checkCorrection);
on("correction", "submit", (event) => (event.preventDefault(), saveCorrection()));
on("swap", "click", swapEnds);
on("cancel", "click", () => byId("correction").close());

let catchingUp;
window.addEventListener("storage", () => {
  clearTimeout(catchingUp); // a file loaded in another tab sends an event for each decision
  catchingUp = setTimeout(() => (readStorage(), refresh(), (byId("reviewer").value = reviewer.name)), 20);
});
window.addEventListener("beforeunload", (event) => unsaved && unstored.size && event.preventDefault());
window.addEventListener("pagehide", leavePlace);
window.addEventListener("hashchange", followAddress);

history.scrollRestoration = "manual";
byId("reviewer").value = reviewer.name;
fillMenus();
readStorage();
showView();
returnToPlace();
