// The view in the address, as in `#392?search=dodge&tab=pool`, so that Reload, Back and a copied
// link all give it again.

const settings = [];

/** Keep a part of the view in the address. It is left out while it has the value that it has now. */
function addSetting(name, get, set) {
  settings.push({ name, get, set, usual: get() });
}

/** Keep a field in the address, under its id. `apply` draws whatever depends on it. */
function addField(id, apply) {
  const field = byId(id);
  const ticked = field.type === "checkbox";
  const usual = field.value;
  const set = (value) => {
    if (ticked) field.checked = value === "true";
    else field.value = value;
    if (field.selectedIndex === -1) field.value = usual; // an address from another log
    apply();
  };
  addSetting(id, () => String(ticked ? field.checked : field.value), set);
  field.addEventListener("input", () => (apply(), rememberSoon()));
}

function addressOf(step) {
  const changed = settings.filter(({ get, usual }) => get() !== usual);
  const view = String(new URLSearchParams(changed.map(({ name, get }) => [name, get()])));
  return `#${step.seq}${view && `?${view}`}`;
}

// Browsers limit how often a page may change its address, and a held key would pass the limit.
let remembering;
function rememberSoon() {
  clearTimeout(remembering);
  remembering = setTimeout(remember, 150);
}

function remember() {
  if (location.hash !== addressOf(cursor.step)) history.replaceState(null, "", addressOf(cursor.step));
}

/** Choose a record so that the browser's Back button returns. */
function jumpTo(step) {
  if (!step) return;
  if (step !== cursor.step) {
    remember();
    history.pushState(null, "", addressOf(step));
  }
  choose(step);
}

/** The address of a record in the present view, but with these settings. One that is null is as usual. */
function addressWith(step, changes) {
  const view = new URLSearchParams(addressOf(step).split("?")[1]);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) view.delete(name);
    else view.set(name, value);
  }
  return `#${step.seq}${view.size ? `?${view}` : ""}`;
}

/** Change the view so that the browser's Back button returns. */
function goTo(address) {
  remember();
  history.pushState(null, "", address);
  followAddress();
}

/** Show what the address says. With no record in it, that is the first refusal. */
function followAddress() {
  const [, number, view] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const given = new URLSearchParams(view);
  const linked = stepAt(Number(number));
  cursor.step = linked ?? steps.find((step) => ruleOf(step).refuses) ?? steps[0];
  for (const { name, get, set, usual } of settings) {
    const value = given.get(name) ?? usual;
    if (value !== get()) set(value);
  }
  choose(cursor.step);
  if (number && !linked) {
    clearTimeout(remembering);
    showMissing(number);
  }
}

const seqOf = (anchor) => parseInt(anchor.hash?.slice(1));

/**
 * Put the present view into a link that is about to be used, so that a new tab gets it too. The
 * link's own `view`, if it has one, changes some settings.
 */
function completeLink({ target }) {
  const anchor = target.closest("a[href]");
  if (anchor) anchor.href = addressWith(stepAt(seqOf(anchor)), anchor.view ?? {});
  return anchor;
}

function setUpLinks() {
  cursor.views.push(rememberSoon);
  addEventListener("hashchange", followAddress);
  for (const type of ["pointerdown", "keydown", "contextmenu"]) addEventListener(type, completeLink, { capture: true });
  addEventListener("click", (event) => {
    const anchor = completeLink(event);
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (anchor.view) goTo(anchor.hash);
    else jumpTo(stepAt(seqOf(anchor)));
  });
}
