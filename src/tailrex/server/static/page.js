// Asking the server, and saying what came of it.

let model;
let latest;

async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options);
  if (response.ok) return response.json();
  throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
}

/** If there is no fact, why not. */
function summary({ facts, entities, pairs, nearest_miss: miss }, relation) {
  const known = facts.filter((fact) => fact.known).length;
  if (facts.length) return `${counted(facts.length, "fact")} stated${known ? `, ${facts.length - known} of them new` : ""}.`;
  if (!pairs && !model.finds_new) return "No sentence names two entities that the model knows.";
  if (!entities.length) return "No names were found in this text. A fact needs two names, or a name and a date or number.";
  if (!pairs) return `No pair: only ${entities.map(({ name }) => name).join(", ")} was found, and a fact needs two entities close together.`;
  const looked = `No fact${relation ? ` of "${relation.name}"` : ""} among ${counted(entities.length, "entity", "entities")}.`;
  if (!miss) return `${looked} No pair scored even 0.05, where 0.5 is needed.`;
  const nearest = `${miss.head_name}, ${nameOfRelation(miss)}, ${miss.tail_name}`;
  const lacking = miss.text_score < 0.5 ? `scored ${miss.text_score.toFixed(2)} where 0.5 is needed` : `has an overall score of only ${miss.score.toFixed(2)}`;
  return `${looked} The nearest miss, ${nearest}, ${lacking}.`;
}

async function findFacts() {
  const [text, name] = [byId("text").value, byId("relation").value.trim()];
  const relation = byId("own").open && name ? { name, description: byId("description").value } : null;
  const asked = (latest = ask("inspect", { text, relation }).catch((error) => ({ error })));
  byId("status").textContent = "Reading…";
  byId("results").ariaBusy = true;
  const answer = await asked;
  if (latest !== asked) return;
  byId("results").ariaBusy = false;
  byId("taking").hidden = !answer.facts?.length;
  byId("taken").textContent = "";
  byId("status").textContent = answer.error ? `No answer: ${answer.error.message}` : summary(answer, relation);
  byId("results").hidden = true;
  if (answer.error) return;
  Object.assign(shown, { text, answer, chosen: null });
  showResults();
}

async function copy() {
  try {
    await navigator.clipboard.writeText(tableOfFacts("\t"));
    byId("taken").textContent = "Copied as a table.";
  } catch {
    byId("taken").textContent = "This browser does not let the page copy. Download the facts instead.";
  }
}

async function start() {
  model = await ask("model");
  shown.names = new Map(Object.entries(model.relation_names));
  const entities = model.finds_new ? "finds names by itself" : `knows ${counted(model.entities, "entity", "entities")}`;
  byId("about").textContent = `The model lists the facts that a text states. It has ${counted(model.relations.length, "relation")}, and ${entities}.`;
  byId("names").textContent = model.names.length ? `Names such as: ${model.names.join(" · ")}` : "";
  if ((byId("text").value ||= model.example)) findFacts();
}

on("form", "submit", (event) => (event.preventDefault(), model && findFacts()));
on("form", "keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && byId("form").requestSubmit());
on("show-all", "click", () => choose(shown.chosen, "marked"));
on("copy", "click", copy);
on("save-csv", "click", () => download("facts.csv", ["\ufeff", tableOfFacts(",")], "text/csv")); // Excel needs the mark
on("save-json", "click", () => download("facts.jsonl", linesOfFacts(), "application/x-ndjson"));
start().catch((error) => (byId("status").textContent = `The server did not answer: ${error.message}`));
