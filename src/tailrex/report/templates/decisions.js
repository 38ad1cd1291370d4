// Decisions, each under a storage key of its own, so that two tabs never overwrite each other's.
// Local files share one storage, so keys start with the page's path: a rerun into the same folder finds them again.

const PREFIX = `tailrex ${location.pathname} `;
const keyOf = ({ head, relation, tail }) => JSON.stringify([head, relation, tail]);

/** A line of the saved file. It keeps the sentences, since a later page may no longer list the fact. */
function recordOf({ head, relation, tail, head_name, tail_name, evidence }, decision) {
  return { head, relation, tail, decision, head_name, tail_name, evidence: evidence ?? [] };
}

const given = new Map(data.decisions.map((row) => [keyOf(row), recordOf(row, row.accepted ? "accept" : "reject")]));
const decisions = new Map();
/** Changes that storage refused, and whether a saved file holds them. Null stands for no decision. */
const unstored = new Map();
let unsaved = false;
let storageWorks = true;

function remember(key, record) {
  if (record) decisions.set(key, record);
  else decisions.delete(key);
}

function readStorage() {
  decisions.clear();
  given.forEach((record, key) => remember(key, record));
  try {
    for (const name of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
      remember(name.slice(PREFIX.length), JSON.parse(localStorage.getItem(name)));
    }
  } catch {
    storageWorks = false;
  }
  unstored.forEach((record, key) => remember(key, record));
}

/** Apply pairs of key and record, and return the pairs that would take them back. */
function change(pairs) {
  const before = pairs.map(([key]) => [key, decisions.get(key) ?? null]);
  for (const [key, record] of pairs) {
    remember(key, record);
    try {
      // A stored null hides a decision that came with the page.
      if (record || given.has(key)) localStorage.setItem(PREFIX + key, JSON.stringify(record));
      else localStorage.removeItem(PREFIX + key);
      unstored.delete(key);
    } catch {
      unstored.set(key, record);
      unsaved = true;
    }
  }
  return before;
}

function decisionsFile() {
  readStorage();
  unsaved = false;
  const lines = [...decisions.keys()].sort().map((key) => `${JSON.stringify(decisions.get(key))}\n`);
  return new Blob(lines, { type: "application/x-ndjson" });
}

/** The pairs of key and record in a saved file. */
function parseDecisions(text) {
  const pairs = text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      const row = JSON.parse(line);
      const named = [row.head, row.relation, row.tail].every((id) => id && typeof id === "string");
      if (named && ["accept", "reject"].includes(row.decision)) return [[keyOf(row), recordOf(row, row.decision)]];
    } catch {}
    throw new Error(`line ${index + 1} is not JSON with head, relation, tail and a decision of accept or reject`);
  });
  return [...new Map(pairs)];
}

/** A test of rows: whether the fact has the decision `wanted`, or any. */
function decided(wanted) {
  const heads = new Set(Array.from(decisions.values(), (record) => record.head));
  const mayBe = anyText(columns.head, (head) => heads.has(head));
  const { head, relation, tail } = columns;
  return (row) => {
    const key = mayBe(row) && keyOf({ head: cell(head, row), relation: cell(relation, row), tail: cell(tail, row) });
    return decisions.has(key) && (!wanted || decisions.get(key).decision === wanted);
  };
}
