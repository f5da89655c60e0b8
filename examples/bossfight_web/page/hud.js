// Everything around the arena that changes with time: bars, buttons and the hint.

import { KEYS } from "./controls.js";
import { $, bars, list, say, write } from "./dom.js";
import { inSeconds } from "./words.js";

// The most urgent come first, as a narrow bar has room for only one.
const NOTES = {
  "control.stunned": "stunned", "control.entangled": "entangled", "control.waking": "waking",
  "invulnerable.sheltered": "safe", poisoned: "poisoned", thorny: "thorns", shielded: "shielded", bot: "bot",
};
const HINTS = {
  slam: "Leave the circle, or dodge!",
  entangle: "Bash the King to break his roots!",
  bristle: "Thorns! Guard, or hold your blows.",
};
const USES = { slash: "combo", dodge: "evades", bash: "interrupts", guard: "shields", mend: "heals" };

export function drawHud({ state, tick, clips, targets }, away) {
  const { me, you } = state;
  const everybody = [...state.combatants.values()];
  const bosses = everybody.filter((each) => each.tags.includes("boss"));
  const seconds = (until) => inSeconds(until - tick, state.tick_rate);
  const health = (them) => {
    const notes = them.health ? Object.keys(NOTES).flatMap((tag) => (them.tags.includes(tag) ? NOTES[tag] : [])) : ["fallen"];
    if (them === me) notes.push("you");
    else if (away.includes(them.who)) notes.unshift("away");
    const { who, name, health, max_health } = them;
    const kind = `${them === me ? "you" : them.side} ${targets.isChosen(them) ? "chosen" : ""}`;
    return { who, name, notes: notes.join(", "), figure: health, part: health / max_health, kind };
  };
  const { stamina } = you.resources;
  bars($("#boss"), bosses.map(health));
  bars($("#party"), everybody.filter((each) => each.side === "hero").map(health));
  bars($("#own"), [
    health(me),
    { name: "Stamina", figure: stamina, part: stamina / you.max_resources.stamina, kind: "stamina" },
  ]);

  const clip = clips.get(bosses[0]?.who);
  const blow = clip?.timeline.markers.find(({ at }) => at > tick);
  const windUp = ({ name, timeline: { started } }) =>
    ({ name, figure: seconds(blow.at), part: (tick - started) / (blow.at - started), kind: "warning" });
  bars($("#wind-up"), blow ? [windUp(clip)] : []);
  say($("#hint"), hint(me, bosses[0], blow && clip.name, targets));

  list($("#buttons"), "#button", Object.keys(KEYS), (row, name) => {
    const { group, cooldown, max_charges } = you.buttons.find((each) => each.button === name);
    const full = you.cooldowns[group]?.full ?? 0;
    const spent = full > tick ? Math.min(max_charges, Math.ceil((full - tick) / cooldown)) : 0;
    const next = full - (spent - 1) * cooldown;
    row.id = name;
    row.disabled = !me.health;
    row.classList.toggle("cooling", spent === max_charges);
    row.classList.toggle("playing", clips.get(me.who)?.name === name);
    row.style.setProperty("--part", spent ? 1 - (next - tick) / cooldown : 1);
    write(row.querySelector("kbd"), KEYS[name]);
    write(row.querySelector("b"), name);
    write(row.querySelector(".use"), max_charges > 1 ? `${max_charges - spent} of ${max_charges}` : USES[name]);
    const target = me.health && targets.of(name);
    write(row.querySelector(".next"), spent ? seconds(next) : target ? `▸ ${target.name.split(" ").at(-1)}` : "");
  });
}

function hint(me, boss, coming, targets) {
  if (!me.health) return "You have fallen. The others fight on, and the recap comes at the end.";
  if (boss?.tags.includes("control.waking")) return "You are gold. Go slash the King!";
  if (coming === "entangle" && targets.of("bash") !== boss) return "Choose the King, and bash him to break his roots!";
  return HINTS[coming];
}
