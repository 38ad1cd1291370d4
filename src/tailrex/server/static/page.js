// Names and sentences enter the page as text nodes only.
const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const count = (number, what) => `${number.toLocaleString("en")} ${what}${number === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function quote({ text, head_span, tail_span }) {
  const points = [...text]; // spans count code points
  const spans = [["head", ...head_span], ["tail", ...tail_span]].sort((one, other) => one[1] - other[1]);
  const made = Object.assign(element("blockquote", ""), { dir: "auto" });
  let at = 0;
  for (const [side, start, end] of spans) {
    made.append(points.slice(at, start).join(""), element("mark", side, points.slice(start, end).join("")));
    at = end;
  }
  made.append(points.slice(at).join(""));
  return made;
}

function item(fact) {
  const [head, tail] = [fact.head_name, fact.tail_name].map((name) => element("bdi", "", name));
  const title = element("h2", "", head, " ", element("code", "", fact.relation), " ", tail);
  const badge = fact.known ? element("span", "badge known", "known") : element("span", "badge", "new");
  const scores = element("span", "soft", `score ${fact.score.toFixed(2)}, text ${fact.text_score.toFixed(2)}`);
  return element("li", "", element("div", "row", title, badge, scores), ...fact.evidence.map(quote));
}

function summary({ facts, pairs }) {
  if (!pairs) return "No sentence names two entities that the model knows.";
  return `${count(facts.length, "fact")} stated, ${facts.filter((fact) => !fact.known).length} of them new.`;
}

async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options);
  if (response.ok) return response.json();
  throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
}

function show(status, { facts = [], notes = [] } = {}) {
  byId("status").textContent = status;
  byId("facts").replaceChildren(...facts.map(item));
  byId("notes").textContent = notes.join("\n");
}

let latest;
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  latest = event;
  show("Reading…");
  const shown = await ask("extract", { text: byId("text").value, min_score: byId("min-score").valueAsNumber }).then(
    (answer) => [summary(answer), answer],
    (error) => [`No answer: ${error.message}`],
  );
  if (latest === event) show(...shown);
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

const model = await ask("model");
byId("about").textContent = `The model knows ${count(model.relations.length, "relation")} and ${model.entities.toLocaleString("en")} entities.`;
byId("names").textContent = model.names.length ? `Names such as: ${model.names.join(" · ")}` : "";
