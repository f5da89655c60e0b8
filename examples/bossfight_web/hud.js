// Everything around the arena: bars, buttons, the slider and the reasons.

const $ = (selector) => document.querySelector(selector);

const NOTES = {
  bot: "bot", shielded: "shielded", poisoned: "poisoned", thorny: "thorns",
  "control.stunned": "stunned", "control.entangled": "entangled", "control.waking": "waking",
};
const HINTS = {
  slam: "Leave the circle, or dodge!",
  entangle: "Bash the King to break his roots!",
  bristle: "Thorns! Guard, or hold your blows.",
};
const USES = { slash: "3-hit combo", dodge: "evades", bash: "interrupts", guard: "shields", mend: "heals" };
const MOST_REASONS = 12;

export const latency = () => $("#latency").valueAsNumber;
$("#latency").oninput = () => write($("#delay"), `${latency()} ms`);
$("#latency").onpointerup = (event) => event.target.blur(); // Gives the arrows back to walking.

export const curtainIsDown = () => !$("#curtain").hidden;

export function showCurtain(words) {
  $("#curtain").hidden = !words;
  write($("#curtain h2"), words);
}

export function showAnswer({ accepted, why, record }) {
  if (record.event === "animation") {
    if (record.name) return; // A late marker is followed by a late finish, which says it all.
    const tally = $(accepted ? "#in-time" : "#stale");
    write(tally, Number(tally.textContent) + 1);
  }
  if (!accepted) showReason(record.reason, why);
}

export function showReason(reason, words) {
  const line = document.createElement("li");
  line.append(Object.assign(document.createElement("code"), { textContent: reason }), words);
  $("#reasons").prepend(line);
  $("#reasons").children[MOST_REASONS]?.remove();
}

export function draw(battle, keys) {
  const everybody = [...battle.combatants.values()];
  const bosses = everybody.filter((each) => each.tags.has("boss"));
  const health = (row, { who, name, tags, health, max_health }) => {
    row.classList.toggle("you", who === battle.you.who);
    const notes = who === battle.you.who ? ["you"] : [];
    notes.push(...[...tags].flatMap((tag) => NOTES[tag] ?? []));
    fillBar(row, name, notes.join(", "), health, max_health);
  };
  list($("#boss"), "#bar", bosses, health);
  list($("#party"), "#bar", everybody.filter((each) => each.side === "hero"), health);
  list($("#stamina"), "#bar", [battle.you], (row, you) =>
    fillBar(row, "Your stamina", "", you.resources.stamina, you.max_resources.stamina),
  );
  list($("#buttons"), "#button", Object.entries(keys), (row, [key, name]) =>
    fillButton(row, key.slice(-1), battle.you.buttons.find((b) => b.button === name), battle),
  );
  write($("#hint"), HINTS[battle.playing(bosses[0])?.clip] ?? "");
}

function fillBar(row, name, notes, amount, most) {
  row.style.setProperty("--part", amount / most);
  write(row.querySelector(".name"), name);
  write(row.querySelector(".notes"), notes);
  write(row.querySelector("b"), amount);
}

function fillButton(row, key, { button, charges, ready_at }, battle) {
  const ticksLeft = Math.max(0, (ready_at ?? 0) - battle.tick);
  row.id = button;
  row.classList.toggle("cooling", ticksLeft > 0);
  row.classList.toggle("playing", battle.playing(battle.me)?.clip === button);
  row.style.setProperty("--part", ticksLeft ? 1 - ticksLeft / battle.clips[button].cooldown : 1);
  write(row.querySelector("kbd"), key);
  write(row.querySelector("b"), button);
  const use = charges > 1 ? `${USES[button]} ×${charges}` : USES[button];
  write(row.querySelector("small"), ticksLeft ? `${(ticksLeft / battle.tickRate).toFixed(1)} s` : use);
}

// Keeps one copy of the template in `parent` for each item.
function list(parent, template, items, fill) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  while (parent.children.length < items.length) parent.append($(template).content.cloneNode(true));
  items.forEach((item, index) => fill(parent.children[index], item));
}

function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}
