// A passage of evidence, with its source and the text around it.

const blocks = new Map(data.surroundings);
const isWeb = (address) => /^https?:\/\//i.test(address);

function citation(sentence) {
  const name = sentence.document;
  const { page, section } = sentence;
  const fields = Object.entries(sentence.fields ?? {}).filter(([, value]) => value !== null && value !== name);
  const address = fields.find(([key, value]) => /(url|uri|link|source)$/i.test(key) && isWeb(value))?.[1];
  const file = links.get(name) && links.get(name) + (page && /\.pdf$/i.test(name) ? `#page=${page}` : "");
  const href = isWeb(name) ? name : (address ?? file);
  const shown = fields.filter(([key]) => /(^|\.)(title|date|year)$/i.test(key)).map(([, value]) => value);
  const about = [...shown, page && `page ${page}`, section].filter(Boolean).map((part) => ` · ${part}`);
  const title = fields.map(([key, value]) => `${key}: ${value}`).join("\n") || null;
  const source = href ? element("a", { href, title: href, target: "_blank", rel: "noreferrer" }, name) : name;
  return name && element("cite", { title }, source, about);
}

/** What comes before and after it, from whole word to whole word, as far as the page holds its document. */
function around({ document, text, start }) {
  const held = blocks.get(document);
  if (!held || start == null) return null;
  const size = [...text].length;
  const [first, last] = [Math.max(0, Math.floor(start / data.block) - 1), Math.floor((start + size) / data.block) + 1];
  const points = [...range(first, last + 1).map((number) => held[number] ?? "").join("")];
  const at = start - first * data.block;
  if (points.slice(at, at + size).join("") !== text) return null;
  const [before, after] = [points.slice(0, at).join(""), points.slice(at + size).join("")];
  const goesOn = points.length === (last + 1 - first) * data.block;
  const parts = [first ? before.replace(/^\S{0,30}\s*/, "… ") : before, goesOn ? after.replace(/\s*\S{0,30}$/, " …") : after];
  return parts.join("").trim() ? parts : null;
}

function quotation(sentence) {
  const sides = around(sentence)?.map((text) => element("span", { class: "around", hidden: "" }, text));
  const toggle = ({ target }) => {
    for (const side of sides) side.hidden = !side.hidden;
    target.ariaExpanded = !sides[0].hidden;
  };
  const text = element("span", { dir: "auto" }, sides?.[0], highlighted(sentence), sides?.[1]);
  const opener = sides && button("In context", toggle, { class: "plain context", "aria-expanded": false });
  return element("blockquote", {}, text, " ", citation(sentence), " ", opener);
}
