// What a reviewer can do, each with one undo.

const undoable = [];
const say = (text) => (byId("news").textContent = text);

function apply(pairs, news, row) {
  undoable.push({ pairs: change(pairs), news, row });
  say(`${news}.`);
  refresh();
}

/** A button is a toggle. A key sets the decision and moves on. */
function decide(item, decision, byKey) {
  const { fact, row } = item;
  const [place, isSame] = [shown.matches.indexOf(row), states[row] === decision];
  if (!isSame) apply(redeciding(fact, decision, { stated: !isSuggested(row) }), `${VERBS[decision]} ${inWords(fact)}`, row);
  else if (!byKey) apply(redeciding(fact, null), `Reopened ${inWords(fact)}`, row);
  if (!item.isConnected) focusOn(place);
  else if (byKey) focusOn(place + 1);
}

function vouch({ fact, row }, stated) {
  apply([deciding(fact, "accept", { stated })], `The text ${stated ? "states" : "does not state"} ${inWords(fact)}`, row);
}

function decideAll(decision) {
  const { head_name, tail_name } = columns;
  const [named, decided_at] = [{ fields: { ...tripleOf(columns), head_name, tail_name } }, now()];
  const rows = bulkRows().filter((row) => states[row] !== decision);
  const pairs = rows.flatMap((row) => redeciding(cell(named, row), decision, { stated: !isSuggested(row), decided_at }));
  apply(pairs, `${VERBS[decision]} ${counted(rows.length, "fact")}`);
  byId("undo").focus({ preventScroll: true });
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
  download("decisions.jsonl", decisionLines(), "application/x-ndjson");
  const disputed = conflicts.size ? `, with both sides of ${counted(conflicts.size, "conflict")}` : "";
  say(`Saving ${counted(decisions.size, "decision")} as decisions.jsonl${disputed}.`);
}

async function load({ target }) {
  const [file] = target.files;
  if (!file) return;
  try {
    const { records, blank } = parseDecisions(await file.arrayBuffer());
    const before = records.map((record) => stateOf(decisions.get(keyOf(record)) ?? []));
    apply(merging(records), `Loaded ${counted(records.length, "decision")}`);
    say(`Loaded ${counted(records.length, "decision")}${whatBecameOf(records, before, blank)}.`);
    if (conflicts.size) byId("conflicts").scrollIntoView({ block: "nearest" });
  } catch (error) {
    say(`Nothing was loaded from ${file.name}: ${error.message}.`);
  }
  target.value = "";
}

/** `before` has the state of each record's fact before it was loaded. */
function whatBecameOf(records, before, blank) {
  const after = records.map((record) => stateOf(decisions.get(keyOf(record)) ?? []));
  const count = (test) => records.filter((record, index) => test(record, before[index], after[index])).length;
  const counts = {
    "in conflict": count((_, before, after) => after === "conflict"),
    "overruling an earlier one": count(({ decision }, before, after) => before in VERBS && before !== after && after === decision),
    "already overruled": count(({ decision }, before, after) => after !== "conflict" && after !== decision),
    "on facts not listed here": count((record) => rowOf(record) === undefined),
    "more left blank": blank,
  };
  return Object.entries(counts).map(([what, count]) => (count ? `, ${thousands(count)} ${what}` : "")).join("");
}

function forget() {
  const all = counted(decisions.size, "decision");
  if (confirm(`Forget ${all}?`)) apply(Array.from(decisions.values(), ([record]) => deciding(record, null)), `Forgot ${all}`);
}
