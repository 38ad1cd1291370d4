// What the report and the server's page build with. Users' text only ever becomes a text node or an attribute.

const byId = (id) => document.getElementById(id);
const on = (id, event, action) => byId(id).addEventListener(event, action);
const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun, plural = `${noun}s`) => `${thousands(number)} ${number === 1 ? noun : plural}`;
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/** Make a toggle button of what cannot be one, such as a shape or words that must wrap. */
function pressable(node, isPressed, action) {
  node.addEventListener("click", action);
  node.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), action()));
  return filled(node, { role: "button", "aria-pressed": isPressed }, []);
}

/** The text in pieces, marked by the spans that cover them. Spans count code points, and may overlap. */
function highlighted({ text, head_span, tail_span }) {
  const [points, spans] = [[...text], Object.entries({ head: head_span, tail: tail_span })];
  const cuts = [...new Set([0, points.length, ...head_span, ...tail_span])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((start, index) => {
    const piece = points.slice(start, cuts[index + 1]).join("");
    const roles = spans.filter(([, [low, high]]) => low <= start && start < high).map(([role]) => role);
    return roles.length ? element("mark", { class: roles.join(" ") }, piece) : piece;
  });
}

function download(name, parts, type) {
  element("a", { href: URL.createObjectURL(new Blob(parts, { type })), download: name }).click();
}
