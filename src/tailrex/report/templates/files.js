// Decisions as files: JSON lines out, and JSON lines or a table in, read as `--feedback` reads them.

const { headers, isAccepted } = data.files;
const REQUIRED = ["head", "relation", "tail", "decision"];
const HEADER_ROWS = 30;
const AT_RISK = new RegExp(`^(?:${data.files.atRisk})`);

/** Both sides of a conflict are kept. What was decided in bulk gets its evidence only now, to spare the storage. */
function decisionLines() {
  readStorage();
  unsaved = false;
  const records = [...decisions.keys()].sort().flatMap((key) => decisions.get(key));
  return records.map((record) => {
    const row = record.evidence ? undefined : rowOf(record);
    const evidence = record.evidence ?? (row === undefined ? null : cell(columns.evidence, row)) ?? [];
    return `${JSON.stringify({ ...record, evidence }, (_, value) => value ?? undefined)}\n`;
  });
}

/** The records of a file, and how many of its rows have no decision. */
function parseDecisions(bytes) {
  const text = decoded(bytes);
  const rows = /^\s*[[{]/.test(text) ? jsonRows(text) : tableRows(text);
  const records = rows.map(([where, row]) => asRecord(row, where)).filter(Boolean);
  return { records, blank: rows.length - records.length };
}

function decoded(bytes) {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {}
  throw new Error("it is not UTF-8 text. Save it as CSV UTF-8, or give it to --feedback");
}

/** For each wanted column, its name among `titles`. */
function columnsAmong(titles) {
  const plain = new Map(titles.map((title) => [title.toLowerCase().replace(/\(.*?\)|[^\p{L}\p{N}]/gu, ""), title]));
  const found = Object.entries(headers).map(([name, spellings]) => [name, plain.get(spellings.find((each) => plain.has(each)))]);
  return found.filter(([, title]) => title !== undefined);
}

const fits = (found) => REQUIRED.every((name) => found.some(([column]) => column === name));

function jsonRows(text) {
  const isList = text.trimStart().startsWith("[");
  const lines = isList ? JSON.parse(text).map((row) => JSON.stringify(row)) : text.split("\n");
  const layouts = new Map();
  return lines.flatMap((line, index) => {
    const where = `${isList ? "record" : "line"} ${index + 1}`;
    if (!line.trim()) return [];
    try {
      const row = JSON.parse(line);
      const titles = Object.keys(row);
      const found = layouts.get(`${titles}`) ?? layouts.set(`${titles}`, columnsAmong(titles)).get(`${titles}`);
      if (fits(found)) return [[where, Object.fromEntries(found.map(([name, title]) => [name, row[title]]))]];
    } catch {}
    throw new Error(`${where} is not JSON with head, relation, tail and decision`);
  });
}

function tableRows(text) {
  for (const separator of ",\t;") {
    const rows = splitTable(text, separator);
    const at = rows.slice(0, HEADER_ROWS).findIndex((cells) => fits(columnsAmong(cells)));
    if (at < 0) continue;
    const found = columnsAmong(rows[at]).map(([name, title]) => [name, rows[at].indexOf(title)]);
    const unescaped = (text) => (AT_RISK.test(text) ? text.replace(/^'/, "") : text).replaceAll("\xa0", " ");
    const named = (cells) => Object.fromEntries(found.map(([name, index]) => [name, unescaped(cells[index]?.trim() ?? "")]));
    return rows.flatMap((cells, index) => (index > at && cells.join("").trim() ? [[`row ${index + 1}`, named(cells)]] : []));
  }
  throw new Error("it has no header with head, relation, tail and decision");
}

function splitTable(text, separator) {
  const rows = [[]];
  const cells = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "gy");
  for (const [, quoted, bare, end] of text.matchAll(cells)) {
    rows.at(-1).push(bare ?? quoted.replaceAll('""', '"'));
    if (end !== separator) rows.push([]);
  }
  return rows;
}

/** Null for a blank decision. */
function asRecord(row, where) {
  const text = (name) => (typeof row[name] === "object" ? "" : `${row[name] ?? ""}`.trim());
  const truth = (name, remedy) => {
    if (Object.hasOwn(isAccepted, text(name).toLowerCase())) return isAccepted[text(name).toLowerCase()];
    throw new Error(`${where} has "${shortened(text(name), 40)}" for ${name}. Write ${remedy}, or leave it blank`);
  };
  if (!text("decision")) return null;
  const empty = REQUIRED.find((name) => !text(name));
  if (empty) throw new Error(`${where} has no ${empty}`);
  const texts = [...REQUIRED, "head_name", "tail_name", "reviewer"].map((name) => [name, text(name) || undefined]);
  const listOf = (name, isWhole) => (Array.isArray(row[name]) ? row[name].filter((each) => each && isWhole(each)) : undefined);
  const score = parseFloat(text("text_score").replace(",", "."));
  return {
    ...Object.fromEntries(texts),
    decision: truth("decision", "accept or reject") ? "accept" : "reject",
    decided_at: inUtc(text("decided_at")),
    stated: text("stated") ? truth("stated", "yes or no") : Number.isNaN(score) ? undefined : score >= 0.5,
    evidence: listOf("evidence", (each) => typeof each.text === "string" && [each.head_span, each.tail_span].every(Array.isArray)),
    overrules: listOf("overrules", (each) => each.decision),
    corrected_to: row.corrected_to?.head ? row.corrected_to : undefined,
  };
}

function inUtc(time) {
  const date = new Date(/:\d\d(\.\d+)?$/.test(time) && !/[+-]\d\d:\d\d$/.test(time) ? `${time}Z` : time);
  return /^\d{4}-\d\d-\d\d/.test(time) && !Number.isNaN(+date) ? date.toISOString() : undefined;
}

/** The pairs for `change` that add these records. Loading is deliberate, so it ends a reopening. */
function merging(records) {
  return Array.from(Map.groupBy(records, keyOf), ([key, loaded]) => {
    return [key, distinct([...loaded, ...(own.get(key) ?? []).filter(({ decision }) => decision)])];
  });
}
