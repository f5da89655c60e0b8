// Building elements. Text only ever enters the page here, as text nodes.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Characters that would hide, or turn the text around them backwards, are spelt out. Those that only
// shape an emoji or a word are not, as in wording/text.py.
const HIDDEN = /(?<=\P{ASCII})[\u200c\u200d](?=\P{ASCII})|(?<=\u{1f3f4})[\u{e0030}-\u{e007a}]{3,6}\u{e007f}|([\p{Cc}\p{Cf}])/gu;
const printable = (text) =>
  String(text).replace(HIDDEN, (found, hidden) => (hidden ? `\\u${hidden.codePointAt(0).toString(16).padStart(4, "0")}` : found));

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

const option = (value, text) => new Option(printable(text), value);
const nothing = (text) => el("p.quiet", text);

function table(headings, rows) {
  const head = el("thead", el("tr", headings.map((heading) => el("th", heading))));
  return el("table", head, el("tbody", rows.map((cells) => el("tr", cells.map((cell) => el("td", cell))))));
}
