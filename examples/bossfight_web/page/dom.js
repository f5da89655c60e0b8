// The little that the page needs of a framework. Whatever it writes stays text.

export const $ = (selector) => document.querySelector(selector);

export function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

/** Shows the element with these words, or hides it if there are none. */
export function say(element, words) {
  element.hidden = !words;
  write(element, words || "");
}

/** Keeps one copy of the template in `parent` for each item. */
export function list(parent, template, items, fill) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  while (parent.children.length < items.length) {
    parent.append($(template).content.firstElementChild.cloneNode(true));
  }
  items.forEach((item, index) => fill(parent.children[index], item));
}

/** Each has a `name`, `notes`, a `figure`, the `part` that is full, and a `kind` for its look. A combatant's has `who`. */
export function bars(parent, items) {
  list(parent, "#bar", items, (row, { name, notes = "", figure, part, kind, who = "" }) => {
    row.className = `bar ${kind}`;
    row.dataset.who = who;
    row.style.setProperty("--part", part);
    write(row.querySelector(".name"), name);
    write(row.querySelector(".notes"), notes);
    write(row.querySelector("b"), figure);
  });
}
