// Where the reviewer is. The address holds the view and the filters, and the tab's storage the place in the list.

const tabs = [...document.querySelectorAll("header nav a")];
const viewOf = (address) => address.slice(1).split("?")[0];
const focusedCard = () => document.activeElement.closest("#list > li");
const placeKey = () => `${PREFIX}${shown.address}`;

/** Whether its heading can be read, or it is what fills the middle of the window. */
function isOnScreen(item) {
  const [title, whole] = [item.querySelector("h3"), item].map((part) => part.getBoundingClientRect());
  const bar = byId("bar");
  const bottom = getComputedStyle(bar).position === "fixed" ? bar.getBoundingClientRect().top : innerHeight;
  return (title.top >= 0 && title.bottom <= bottom) || (whole.top < bottom / 2 && bottom / 2 < whole.bottom);
}

const firstOnScreen = () => [...list.children].find(isOnScreen);

function showView() {
  const current = tabs.find((tab) => viewOf(tab.hash) === viewOf(location.hash)) ?? tabs[0];
  const view = viewOf(current.hash);
  for (const tab of tabs) tab.ariaCurrent = tab === current ? "page" : null;
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = !part.dataset.view.split(" ").includes(view);
  const asked = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
  for (const field of form.elements) if (field.name) field.value = asked.get(field.name) ?? "";
  for (const menu of form.querySelectorAll("select")) menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  byId("entity-name").value = asked.get("entity") ? entityLabel(asked.get("entity")) : "";
  byId("entity-unchosen").hidden = true;
  shown.view = view in ROWS ? view : shown.view;
  filter();
  noteAddress(view);
}

/** The filters go along from tab to tab. A random sample has none. */
function noteAddress(view = shown.view) {
  const query = `${new URLSearchParams(chosenFilters())}`.replace(/^./, "?$&");
  for (const tab of tabs) tab.setAttribute("href", `#${viewOf(tab.hash)}${tab.hash === "#sample" ? "" : query}`);
  shown.address = `#${view}${query}`;
  if (shown.address !== (location.hash || "#facts")) history.replaceState(null, "", shown.address);
}

function leavePlace() {
  const item = focusedCard() && isOnScreen(focusedCard()) ? focusedCard() : firstOnScreen();
  const at = item && { fact: tripleOf(item.fact), top: item.getBoundingClientRect().top, hasFocus: item === focusedCard() };
  try {
    sessionStorage[placeKey()] = JSON.stringify({ page: shown.page, scrollY, ...at });
  } catch {} // without storage, a view opens at its start
}

/** By the fact if it is still listed, since a rerun moves them. */
function returnToPlace() {
  let place;
  try {
    place = JSON.parse(sessionStorage[placeKey()]);
  } catch {
    return;
  }
  const index = place.fact ? shown.matches.indexOf(rowOf(place.fact)) : -1;
  draw(index < 0 ? place.page : Math.floor(index / PAGE));
  const item = list.children[index % PAGE];
  scrollTo(0, item ? scrollY + item.getBoundingClientRect().top - place.top : place.scrollY);
  if (place.hasFocus) item?.focus({ preventScroll: true });
}

function followAddress() {
  leavePlace();
  const wasInGraph = byId("entity").contains(document.activeElement);
  showView();
  if (shown.view !== "entities" || !form.elements.entity.value) return returnToPlace();
  byId("entity").scrollIntoView({ block: wasInGraph ? "nearest" : "start" });
  byId("entity-title").focus({ preventScroll: true });
}
