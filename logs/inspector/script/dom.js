// Building elements. Text only ever enters the page here, as text nodes.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Characters that would hide, or turn the text around them backwards, are spelt out.
const printable = (text) =>
  String(text).replace(/[\p{Cc}\p{Cf}]/gu, (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`);

/** Replace an element's children. Lists are flattened; null, undefined and false are left out. */
function fill(element, ...children) {
  const given = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...given.map((child) => (child instanceof Node ? child : printable(child))));
  return element;
}

/** `el("td.quiet", ...children)` is a new element with those classes. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, children);
}

/** A link to one record. */
function link(seq, selector = "a.seq", ...children) {
  const anchor = el(selector, children.length ? children : `#${seq}`);
  anchor.href = `#${seq}`;
  return anchor;
}

const option = (value, text) => new Option(printable(text), value);
const nothing = (text) => el("p.quiet", text);

function table(headings, rows) {
  const head = el("thead", el("tr", headings.map((heading) => el("th", heading))));
  return el("table", head, el("tbody", rows.map((cells) => el("tr", cells.map((cell) => el("td", cell))))));
}
