// Facts that one reviewer accepted and another rejected. The page may no longer list them, so they have a panel.

const CONFLICTS_SHOWN = 5;

/** The pairs that make `record` the reviewer's own decision. */
function agreeing(record) {
  const { decision, corrected_to } = record;
  return redeciding(record, decision, { stated: isVouched(record), corrected_to });
}

function conflict(key) {
  const records = decisions.get(key);
  const fact = rowOf(records[0]) === undefined ? (records.find(({ evidence }) => evidence?.length) ?? records[0]) : factAt(rowOf(records[0]));
  const side = (record) => {
    const settle = ({ detail }) => detail < 2 && settling(agreeing(record), `${VERBS[record.decision]} ${inWords(fact)}`);
    return element("p", {}, button(record.decision === "accept" ? "Accept" : "Reject", settle, { value: record.decision }), signed(record));
  };
  return element("li", {}, element("h3", {}, statement(fact)), fact.evidence?.slice(0, 1).map(quotation), records.map(side));
}

function settling(pairs, news) {
  apply(pairs, news);
  (byId("conflicts").querySelector("li button[value]") ?? byId("undo")).focus();
}

function keepNewest() {
  const pairs = [...conflicts].flatMap((key) => agreeing(decisions.get(key).at(-1)));
  settling(pairs, `Kept the newest decision on ${counted(conflicts.size, "fact")}`);
}

function showConflicts() {
  byId("conflicts").hidden = !conflicts.size;
  byId("conflict-count").textContent = counted(conflicts.size, "fact is", "facts are");
  byId("conflicts").querySelector("ol").replaceChildren(...[...conflicts].slice(0, CONFLICTS_SHOWN).map(conflict));
}
