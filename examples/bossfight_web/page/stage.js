// Draws the arena. Lengths are in metres from its centre.

import { Floats } from "./floats.js";

const COLOURS = { you: "#ffd166", hero: "#5fb4dd", boss: "#d4586a", enemy: "#8fb558" };
const AURAS = { shielded: "#cfe9ff", poisoned: "#a3e05a", thorny: "#ff9d7a", "control.entangled": "#b07a4a" };
const SWINGS = { slash: 1, backslash: -1, cleave: 3, bash: 0.4, sting: 0.3 }; // how wide, and which way
const MISSES = { gated: "dodged", no_target: "missed" };
const FONT = "700 40px system-ui";
const FINGER_PIXELS = 20;
const LEAST_TEXT_PIXELS = 13;
const MARGIN = 0.5;
const TURN = 2 * Math.PI;

export class Stage {
  scene = null;
  #places = new Map(); // Eased towards the scene's, which come only 20 times a second.
  #healths = new Map(); // As they were before the latest event.
  #floats = new Floats();
  #others = [];
  #drawn = performance.now();

  constructor(canvas) {
    this.pen = canvas.getContext("2d");
  }

  meet({ combatants }) {
    this.#healths = new Map([...combatants].map(([who, { health }]) => [who, health]));
  }

  /** It shows what happens to the party, and what the player does. The others' blows would bury that. */
  notice({ event, reason, effect, who, by, absorbed, health }, state) {
    const mine = who === state.you.who || by === state.you.who;
    const shown = mine || state.combatants.get(who)?.side === "hero";
    const float = (text, colour) => shown && this.#float(who ?? by, text, colour, mine);
    const change = health - this.#healths.get(who);
    if (event === "damage" && change) float(`−${-change}`, state.combatants.get(who)?.side === "hero" ? "#ff9d7a" : "#ffffff");
    if (event === "damage" && absorbed) float(`${absorbed} absorbed`, AURAS.shielded);
    if (event === "heal" && change) float(`+${change}`, "#8ff0a4");
    if (event === "effect" && effect === "damage" && MISSES[reason]) float(MISSES[reason], COLOURS.you);
    this.meet(state);
  }

  remark(who, words) {
    this.#float(who, words, COLOURS.you, true);
  }

  /** Whom a pointer is on. Never the player's own hero, from which a drag often starts. */
  bodyAt(event) {
    const at = this.placeAt(event);
    const gap = (who) => Math.hypot(...this.#places.get(who).map((each, axis) => each - at[axis]));
    const near = (them) => them.health && gap(them.who) <= Math.max(radiusOf(them), this.#slack(them));
    return this.#others.filter(near).sort((a, b) => gap(a.who) - gap(b.who))[0]?.who;
  }

  /** The place on the ground that is nearest to a pointer. */
  placeAt({ offsetX, offsetY }) {
    if (!this.scene) return null;
    const { radius } = this.scene;
    const place = [offsetX, offsetY].map((at) => ((2 * at) / this.pen.canvas.clientWidth - 1) * (radius + MARGIN));
    return place.map((at) => at * Math.min(1, radius / Math.hypot(...place)));
  }

  draw({ state, tick, clips, targets }, goal) {
    const { pen, scene } = this;
    const size = Math.round(pen.canvas.clientWidth * devicePixelRatio);
    if (pen.canvas.width !== size) pen.canvas.width = pen.canvas.height = size;
    const scale = size / 2 / (scene.radius + MARGIN);
    pen.reset();
    pen.setTransform(scale, 0, 0, scale, size / 2, size / 2);
    this.#disc([0, 0], scene.radius + 0.4, "#1c2823");
    for (const part of [1 / 3, 2 / 3, 1.04]) this.#ring([0, 0], scene.radius * part, "#2a3b33", 0.05);
    if (goal) this.#ring(goal, 0.25, COLOURS.you, 0.06);
    this.#ease();
    const present = [...state.combatants.values()].filter((each) => this.#places.has(each.who));
    this.#others = present.filter((each) => each !== state.me);
    for (const each of present) {
      const clip = clips.get(each.who);
      if (clip) this.#clip(clip, each, tick, colourOf(each, each === state.me));
    }
    for (const each of this.#others) this.#body(each, false);
    if (present.includes(state.me)) this.#body(state.me, true);
    for (const them of state.me.health ? [targets.of("slash"), targets.of("mend")] : []) {
      const marked = present.includes(them) && (them.side === "enemy" || targets.isChosen(them));
      if (marked) this.#sights(them, targets.isChosen(them));
    }
    for (const { text, x, y, size, colour, alpha } of this.#floats.now()) {
      pen.globalAlpha = alpha;
      this.#text(text, x, y, size, colour, "#12161a");
    }
  }

  #metres(pixels) {
    return (pixels * 2 * (this.scene.radius + MARGIN)) / this.pen.canvas.clientWidth;
  }

  // A step beside a friend should not change whom the player mends.
  #slack(them) {
    return them.side === "enemy" ? this.#metres(FINGER_PIXELS) : 0;
  }

  #float(who, text, colour, mine) {
    if (!this.#places.has(who)) return;
    const size = Math.max(mine ? 0.8 : 0.5, this.#metres(LEAST_TEXT_PIXELS));
    this.pen.font = FONT;
    const width = (this.pen.measureText(`${text} `).width * size) / 40;
    this.#floats.add({ text, colour, size, width, mine }, this.#places.get(who), this.scene.radius + MARGIN);
  }

  // Four corners around a target: bold if the player chose it.
  #sights(them, chosen) {
    const colour = them.side === "enemy" ? "#ffffff" : "#8ff0a4";
    for (const corner of [0, 1, 2, 3]) {
      const from = (TURN * (corner + 0.25)) / 4;
      this.#ring(this.#places.get(them.who), radiusOf(them) + 0.45, colour, chosen ? 0.18 : 0.06, from, TURN / 8);
    }
  }

  #ease() {
    const now = performance.now();
    const part = 1 - Math.exp((this.#drawn - now) / 50);
    this.#drawn = now;
    const eased = Object.entries(this.scene.places).map(([who, goal]) => {
      const from = this.#places.get(Number(who)) ?? goal;
      return [Number(who), from.map((at, axis) => at + (goal[axis] - at) * part)];
    });
    this.#places = new Map(eased);
  }

  // It is full on the tick of the blow, by the clock that the player's presses go by.
  #danger(centre, radius, { started, markers: [blow] }, tick) {
    const part = Math.max(0, (tick - started) / (blow.at - started));
    this.pen.globalAlpha = part < 1 ? 0.3 : Math.max(0, 0.7 - (tick - blow.at) / 20);
    this.#disc(centre, radius * Math.min(1, part), COLOURS.boss);
    this.pen.globalAlpha = 1;
    if (part < 1) this.#ring(centre, radius, COLOURS.boss, 0.07);
  }

  // A swing sweeps towards its target. Any other clip is a ring that fills.
  #clip({ name, timeline }, them, tick, colour) {
    const { slam, reach } = this.scene;
    const place = this.#places.get(them.who);
    if (name === "slam") return slam && this.#danger(slam, reach.slam, timeline, tick);
    if (name === "swipe") return this.#danger(place, reach.swipe, timeline, tick);
    const part = Math.max(0, (tick - timeline.started) / (timeline.ends - timeline.started));
    const sweep = SWINGS[name] * Math.PI * 0.7;
    if (!sweep) return this.#ring(place, radiusOf(them) + 0.35, colour, 0.12, -TURN / 4, TURN * part);
    const target = them.running.find((each) => each.clip === name)?.target;
    const way = this.#places.get(target)?.map((at, axis) => at - place[axis]);
    const facing = way ? Math.atan2(way[1], way[0]) : 0;
    this.pen.globalAlpha = 0.75 * (1 - part ** 2);
    this.#ring(place, radiusOf(them) + 0.8, colour, 0.5, facing - sweep / 2, sweep * Math.min(1, 2 * part));
    this.pen.globalAlpha = 1;
  }

  #body(them, mine) {
    const [x, y] = this.#places.get(them.who);
    const radius = radiusOf(them);
    this.pen.globalAlpha = !them.health ? 0.2 : them.tags.some((tag) => tag.startsWith("invulnerable")) ? 0.45 : 1;
    this.#disc([x, y], radius, colourOf(them, mine));
    this.#ring([x, y], radius, "#12161a", 0.06);
    const mark = them.tags.includes("boss") ? "♛" : them.side === "hero" ? them.name[0] : "";
    this.#text(them.tags.includes("control.stunned") ? "✶" : mark, x, y, radius * 1.2, "#12161a");
    if (them.side === "enemy" && !them.tags.includes("boss")) {
      this.#ring([x, y], radius + 0.1, COLOURS.enemy, 0.08, -TURN / 4, (TURN * them.health) / them.max_health);
    }
    this.pen.globalAlpha = 1;
    const auras = them.tags.flatMap((tag) => AURAS[tag] ?? []);
    auras.forEach((colour, index) => this.#ring([x, y], radius + 0.12 * (index + 1), colour, 0.08));
  }

  #disc([x, y], radius, colour) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, TURN);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  #ring([x, y], radius, colour, width, from = 0, sweep = TURN) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, from, from + sweep, sweep < 0);
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
    this.pen.stroke();
  }

  #text(text, x, y, size, colour, outline = "transparent") {
    const { pen } = this;
    pen.save();
    pen.transform(size / 40, 0, 0, size / 40, x, y); // Browsers will not draw a font of under a pixel.
    Object.assign(pen, { font: FONT, fillStyle: colour, textAlign: "center" });
    Object.assign(pen, { strokeStyle: outline, lineWidth: 7, lineJoin: "round" });
    pen.strokeText(text, 0, 14);
    pen.fillText(text, 0, 14);
    pen.restore();
  }
}

const radiusOf = (them) => (them.tags.includes("boss") ? 1.2 : them.side === "hero" ? 0.5 : 0.35);
const colourOf = (them, mine) => COLOURS[mine ? "you" : them.tags.includes("boss") ? "boss" : them.side];
