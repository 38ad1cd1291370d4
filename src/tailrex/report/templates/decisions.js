// Decisions, each fact's under a storage key of its own, so that two tabs never overwrite each other's.
// Local files share one storage, so keys start with the page's path: a rerun into the same folder finds them again.
// A record, which is a line of the saved file, stands until another names it in `overrules`. If two stand and
// disagree, the fact is in conflict. A record without a decision only takes others back.

const PREFIX = `tailrex ${location.pathname} `;
const keyOf = ({ head, relation, tail }) => JSON.stringify([head, relation, tail]);
const tripleOf = ({ head, relation, tail }) => ({ head, relation, tail });
const signatureOf = ({ decision, reviewer, decided_at }) => ({ decision, reviewer, decided_at });
const stampOf = ({ decision, reviewer, decided_at }) => `${decision} ${decided_at ?? reviewer ?? ""}`;
const distinct = (records) => [...new Map(records.map((record) => [stampOf(record), record])).values()];
const stateOf = (records) => (new Set(records.map(({ decision }) => decision)).size > 1 ? "conflict" : (records[0]?.decision ?? ""));
const isVouched = ({ stated, evidence }) => stated ?? !(evidence?.[0]?.score < 0.5);

/** By key, the records that came with the page, those of this browser, and those of both that stand, oldest first. */
const given = new Map(data.decisions.map((row) => [keyOf(row), recordsOf(row)]));
const own = new Map();
const decisions = new Map();
/** By row, what `stateOf` gives. */
const states = new Array(data.size).fill("");
const tally = { accept: 0, reject: 0 };
const conflicts = new Set();
/** Changes that storage refused, and whether a saved file holds them. */
const unstored = new Map();
let unsaved = false;
let storageWorks = true;

function recordsOf({ accepted, rivals, ...row }) {
  const others = (rivals ?? []).map((rival) => ({ ...row, corrected_to: null, ...rival }));
  return [...others, { ...row, decision: accepted ? "accept" : "reject" }];
}

const recordsOn = (key) => [...(given.get(key) ?? []), ...(own.get(key) ?? [])];

function standing(records) {
  if (records.length < 2) return records.filter(({ decision }) => decision);
  const overruled = new Set(records.flatMap((record) => record.overrules ?? []).map(stampOf));
  const left = distinct(records).filter((record) => record.decision && !overruled.has(stampOf(record)));
  return left.sort((a, b) => (a.decided_at ?? "").localeCompare(b.decided_at ?? ""));
}

/** Null stands for no record of this browser's. */
function remember(key, records) {
  const count = (state, by) => {
    if (state in tally) tally[state] += by;
    if (state === "conflict") conflicts[by > 0 ? "add" : "delete"](key);
  };
  count(stateOf(decisions.get(key) ?? []), -1);
  if (records) own.set(key, records);
  else own.delete(key);
  const left = standing(recordsOn(key));
  if (left.length) decisions.set(key, left);
  else decisions.delete(key);
  count(stateOf(left), 1);
  const [head, relation, tail] = JSON.parse(key);
  const row = rowOf({ head, relation, tail });
  if (row !== undefined) states[row] = stateOf(left);
}

/** Release 0.4.0 stored one record, or null to take back an undated one that came with the page. */
function fromStorage(text) {
  const stored = JSON.parse(text) ?? { overrules: [{ decision: "accept" }, { decision: "reject" }] };
  return [stored].flat();
}

function readStorage() {
  for (const key of new Set([...given.keys(), ...own.keys()])) remember(key, null);
  try {
    for (const name of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
      remember(name.slice(PREFIX.length), fromStorage(localStorage.getItem(name)));
    }
  } catch {
    storageWorks = false;
  }
  unstored.forEach((records, key) => remember(key, records));
}

/** Apply pairs of a key and this browser's records, and return the pairs that would take them back. */
function change(pairs) {
  const before = pairs.map(([key]) => [key, own.get(key) ?? null]);
  let hasRoom = true; // each refusal is slow
  for (const [key, records] of pairs) {
    remember(key, records);
    unstored.set(key, records);
    try {
      if (!records) localStorage.removeItem(PREFIX + key);
      else if (hasRoom) localStorage.setItem(PREFIX + key, JSON.stringify(records));
      if (hasRoom || !records) unstored.delete(key);
    } catch {
      hasRoom = false;
    }
  }
  unsaved = unstored.size > 0;
  return before;
}

let latest = 0;
/** Never the same twice, since its time tells a record from the others on its fact. */
const now = () => new Date((latest = Math.max(Date.now(), latest + 1))).toISOString();

/**
 * The pair for `change` that decides a fact, or for no `decision` reopens it. The record keeps the evidence, since a
 * later page may no longer list the fact.
 */
function deciding(fact, decision, details = {}) {
  const key = keyOf(fact);
  const seen = recordsOn(key).flatMap((record) => [record, ...(record.overrules ?? [])]);
  const overrules = distinct(seen.filter((record) => record.decision)).map(signatureOf);
  if (!decision) return [key, given.has(key) ? [{ overrules }] : null];
  const { head_name, tail_name, evidence } = fact;
  const signature = { decision, reviewer: reviewer.name, decided_at: details.decided_at ?? now() };
  const record = { ...tripleOf(fact), ...signature, head_name, tail_name, evidence, ...details };
  return [key, [overrules.length ? { ...record, overrules } : record]];
}

/** The accepted record that a rejected fact was corrected to. */
function correctionOf(fact) {
  const corrected = decisions.get(keyOf(fact))?.at(-1).corrected_to;
  const records = (corrected && decisions.get(keyOf(corrected))) || [];
  return stateOf(records) === "accept" ? records.at(-1) : null;
}

/** Until they give a name, a reviewer goes by a number that tells this browser from a colleague's. */
const reviewer = {
  unnamed: `Reviewer ${Math.floor(1000 + 9000 * Math.random())}`,
  get name() {
    try {
      return (localStorage["tailrex reviewer"] ??= this.unnamed);
    } catch {
      return this.unnamed;
    }
  },
  /** What was decided under the number is theirs too. */
  set name(name) {
    const before = this.name;
    this.unnamed = name;
    try {
      localStorage["tailrex reviewer"] = name;
    } catch {}
    if (!/^Reviewer \d+$/.test(before)) return;
    const renamed = (record) => (record.reviewer === before ? { ...record, reviewer: name } : record);
    change(Array.from(own, ([key, records]) => [key, records.map(renamed)]));
  },
};
