// A small graph of facts: one entity in the middle, and the others in a column on each side. A phone has one column.

const MOST_NODES = 13;
const [PILL, LINE, ARROW] = [28, 15, 8];
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "13px system-ui, sans-serif" });
const widthOf = (text) => ruler.measureText(text).width;
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fitted(text, width) {
  let most = Math.min([...text].length, 60);
  while (most > 2 && widthOf(shortened(text, most)) > width) most--;
  return shortened(text, most);
}

/**
 * Draws the first `facts` that have room, and returns how many those are. A fact has `head`, `tail`, `label` and a
 * `kind` for its class. `hub` is the entity for the middle, by default the one with the most facts.
 */
function drawGraph(box, facts, { nameOf, choose, chosen, hub }) {
  const neighbours = new Map();
  const drawn = facts.filter(({ head, tail }) => {
    if (head === tail || new Set([...neighbours.keys(), head, tail]).size > MOST_NODES) return false;
    for (const [one, other] of [[head, tail], [tail, head]]) neighbours.set(one, [...(neighbours.get(one) ?? []), other]);
    return true;
  });
  box.replaceChildren();
  if (!drawn.length) return 0;
  const width = box.clientWidth;
  const order = inReadingOrder(neighbours, hub);
  const meetsHub = ({ head, tail }) => [head, tail].includes(order[0]);
  const nodes = placed(order, nameOf, width, drawn.every(meetsHub) ? 46 : 72); // other links need room between the rows
  const height = Math.max(...Array.from(nodes.values(), ({ y }) => y)) + PILL;
  const taken = [...nodes.values()];
  const pairs = Map.groupBy(drawn.toSorted((a, b) => meetsHub(b) - meetsHub(a)), ({ head, tail }) => JSON.stringify([head, tail].sort()));
  const links = Array.from(pairs.values(), (facts) => link(facts, nodes, taken, width));
  const pills = Array.from(nodes.values(), (node) => pill(node, node.id === chosen, choose));
  const layers = [links.map(([line]) => line), links.map(([, label]) => label), pills];
  box.append(shape("svg", { class: "graph", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Graph" }, layers));
  return drawn.length;
}

/** The hub first. Entities that are linked among themselves follow each other. */
function inReadingOrder(neighbours, hub) {
  const byDegree = [...neighbours.keys()].sort((a, b) => neighbours.get(b).length - neighbours.get(a).length);
  const seen = new Set([hub ?? byDegree[0]]);
  const visit = (id) => seen.has(id) || (seen.add(id), neighbours.get(id).forEach(visit));
  byDegree.toReversed().forEach(visit);
  return [...seen];
}

/** Boxes by their centres. `inward` points from a column to the middle. */
function placed([hub, ...others], nameOf, width, rowHeight) {
  const isWide = width > 600 && others.length > 2;
  const rows = Math.ceil(others.length / (isWide ? 2 : 1));
  const room = Math.min(width * (isWide ? 0.21 : 0.32), 220);
  const box = (id) => {
    const label = fitted(nameOf(id), (id === hub && !isWide ? 0.8 * room : room) - 14);
    return { id, name: nameOf(id), label, width: widthOf(label) + 14, height: PILL };
  };
  const middle = box(hub);
  const columns = others.map(box).map((node, index) => {
    const inward = index < rows ? -1 : 1;
    const edge = inward < 0 ? width - room - 3 : room + 3;
    const row = inward < 0 ? index : others.length - 1 - index;
    return { ...node, inward, x: edge - (inward * node.width) / 2, y: PILL + row * rowHeight };
  });
  Object.assign(middle, { x: isWide ? width / 2 : middle.width / 2 + 3, y: PILL + ((rows - 1) * rowHeight) / 2 });
  return new Map([middle, ...columns].map((node) => [node.id, node]));
}

function pill({ id, name, label, x, y, width }, isChosen, choose) {
  const made = shape(
    "g",
    { class: "pill", tabindex: 0, "aria-label": name, "data-id": id },
    shape("title", {}, name),
    shape("rect", { x: x - width / 2, y: y - PILL / 2, width, height: PILL, rx: PILL / 2 }),
    shape("text", { x, y }, label),
  );
  return pressable(made, isChosen, () => choose(id));
}

/** One curve for all the facts of a pair, and their labels, where those cover the least of what is `taken`. */
function link(facts, nodes, taken, width) {
  const [far, near] = [nodes.get(facts[0].head), nodes.get(facts[0].tail)].sort((a, b) => !a.inward - !b.inward);
  const labels = facts.map(({ label, kind }) => ({ kind, text: fitted(label, Math.min(width * 0.32, 170)) }));
  if (labels.length > 2) labels.splice(1, Infinity, { kind: labels[1].kind, text: `and ${labels.length - 1} more` });
  const size = { width: 0.9 * Math.max(...labels.map(({ text }) => widthOf(text))) + 6, height: labels.length * LINE };
  const { curve, arrows, start } = wire(facts, far, near, size.width + 2 * ARROW);
  const along = (share) => curve.getPointAtLength(share * curve.getTotalLength());
  const beside = { x: start.x + far.inward * (size.width / 2 + ARROW + 4), y: start.y };
  const places = near.inward ? [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8].map(along) : [beside, ...[0.4, 0.6].map(along)];
  const covered = (spot) => taken.reduce((sum, other) => sum + overlap(spot, other), 0);
  const spot = places.map(({ x, y }) => ({ x, y, ...size })).reduce((best, spot) => (covered(spot) < covered(best) ? spot : best));
  taken.push(spot);
  const corner = { x: spot.x - size.width / 2, y: spot.y - size.height / 2 };
  const texts = labels.map(({ text, kind }, line) => shape("text", { class: kind, x: spot.x, y: corner.y + (line + 0.5) * LINE }, text));
  const told = facts.map(({ head, label, tail }) => `${nodes.get(head).name}, ${label}, ${nodes.get(tail).name}`).join("\n");
  const group = (...parts) => shape("g", { class: `link ${facts[0].kind}` }, shape("title", {}, told), parts);
  return [group(curve, ...arrows), group(shape("rect", { ...corner, ...size, rx: 4 }), texts)];
}

/** Towards the hub it first runs straight, for `room`. Arrows that point to the hub stand there too, or they would merge. */
function wire(facts, far, near, room) {
  const ways = [far.inward, near.inward ?? -far.inward];
  const [start, end] = [far, near].map((node, index) => ({ x: node.x + ways[index] * (node.width / 2 + 1), y: node.y }));
  const gap = Math.abs(end.x - start.x);
  const run = near.inward ? 0 : Math.min(Math.max(room, 0.45 * gap), gap - 16);
  const reach = far.inward === near.inward ? 70 + Math.abs(far.y - near.y) / 3 : (gap - run) / 2;
  const bend = start.x + ways[0] * run;
  const d = `M${start.x} ${start.y}H${bend}C${bend + ways[0] * reach} ${start.y} ${end.x + ways[1] * reach} ${end.y} ${end.x} ${end.y}`;
  const arrow = ({ x, y }, way) => shape("path", { class: "arrow", d: `M${x} ${y}l${ARROW * way} -4v8z` });
  const pointsAt = (node) => facts.some(({ tail }) => tail === node.id);
  const atNear = near.inward ? arrow(end, ways[1]) : arrow({ x: bend + ways[0] * ARROW, y: start.y }, -ways[0]);
  return { curve: shape("path", { d }), arrows: [pointsAt(far) && arrow(start, ways[0]), pointsAt(near) && atNear], start };
}

function overlap(one, other) {
  const along = (axis, size) => Math.max(0, (one[size] + other[size]) / 2 - Math.abs(one[axis] - other[axis]));
  return along("x", "width") * along("y", "height");
}
