// The tabs beside the records. To add one, call `addTab` from a script of its own, and list that
// script in page.py.

const tabs = new Map();
let openTabId;
let followed = battle.combatants[0]?.who;

/**
 * `show(step, panel)` draws the tab for the chosen record, and returns the words for the header.
 * One that is `personal` is about the `followed` combatant. Its panel is made here, unless
 * page.html has one with this id.
 */
function addTab(id, title, show, { personal = false } = {}) {
  const button = Object.assign(el("button", title), { role: "tab", onclick: () => (openTab(id), rememberSoon()) });
  const panel = byId(id) ?? byId("state").appendChild(Object.assign(el("div"), { id }));
  panel.role = "tabpanel";
  button.setAttribute("aria-controls", id);
  byId("tabs").append(button);
  tabs.set(id, { button, panel, show, personal });
}

function showTab() {
  const { step } = cursor;
  const { show, panel } = tabs.get(openTabId);
  followed = Number(byId("whose").value) || (combatants.has(step.who) ? step.who : followed);
  fill(byId("as-of"), show(step, panel));
}

/** An id that no tab has opens the first. */
function openTab(id) {
  openTabId = tabs.has(id) ? id : tabs.keys().next().value;
  for (const [each, { button, panel }] of tabs) {
    button.ariaSelected = each === openTabId;
    panel.hidden = each !== openTabId;
  }
  byId("whose").hidden = !tabs.get(openTabId).personal;
  showTab();
}

const followedAfter = (seq) => [nameTag(followed), el("span", `after #${seq}`)];

function setUpTabs() {
  byId("whose").append(...combatantOptions());
  openTab();
  addSetting("tab", () => openTabId, openTab);
  addField("whose", showTab);
  cursor.views.push(showTab);
}
