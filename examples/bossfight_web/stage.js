// Draws the arena. Lengths are in metres from its centre.

const COLOURS = { you: "#ffd166", hero: "#5fb4dd", boss: "#d4586a", enemy: "#8fb558" };
const AURAS = { shielded: "#cfe9ff", poisoned: "#a3e05a", thorny: "#ff9d7a", "control.entangled": "#b07a4a" };
const SWINGS = { slash: 1, backslash: -1, cleave: 3, bash: 0.4, swipe: 1, sting: 0.3 }; // how wide, and which way
const FLOAT_MS = 900;
const TURN = 2 * Math.PI;

export class Stage {
  scene = null;
  #places = new Map(); // Eased towards the scene's, which come only 20 times a second.
  #floats = [];
  #drawn = performance.now();

  constructor(canvas) {
    this.pen = canvas.getContext("2d");
  }

  notice({ event, reason, who, by, amount }) {
    const float = (text, colour) =>
      this.#floats.push({ who: who ?? by, by, text, colour, since: performance.now() });
    if (event === "damage") float(amount, "#ffffff");
    if (event === "heal") float(`+${amount}`, "#8ff0a4");
    if (event === "effect" && reason === "gated") float("dodged", COLOURS.you);
    if (event === "effect" && reason === "no_target") float("too far", COLOURS.you);
  }

  draw(battle) {
    if (!this.scene) return;
    const { pen, scene } = this;
    const size = Math.round(pen.canvas.clientWidth * devicePixelRatio);
    if (pen.canvas.width !== size) pen.canvas.width = pen.canvas.height = size;
    const scale = size / 2 / (scene.radius + 0.5);
    pen.reset();
    pen.setTransform(scale, 0, 0, scale, size / 2, size / 2);
    this.#disc([0, 0], scene.radius + 0.4, "#1c2823");
    for (const part of [1 / 3, 2 / 3, 1.04]) this.#ring([0, 0], scene.radius * part, "#2a3b33", 0.05);
    if (scene.slam) this.#slam(scene.slam, battle.tick);
    this.#ease();
    const present = [...battle.combatants.values()].filter((each) => this.#places.has(each.who));
    for (const each of present) this.#clip(each, present, battle);
    for (const each of present) this.#body(each, each === battle.me);
    this.#numbers(battle.you.who);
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

  #slam({ centre, radius, began_at, lands_at }, tick) {
    const part = Math.max(0, (tick - began_at) / (lands_at - began_at));
    this.pen.globalAlpha = part < 1 ? 0.3 : Math.max(0, 0.9 - 2.5 * (part - 1));
    this.#disc(centre, radius * Math.min(1, part), COLOURS.boss);
    this.pen.globalAlpha = 1;
    if (part < 1) this.#ring(centre, radius, COLOURS.boss, 0.07);
  }

  // A swing sweeps towards the nearest foe. Any other clip is a ring that fills.
  #clip(them, present, battle) {
    const { clip, part } = battle.playing(them) ?? {};
    if (!clip) return;
    const place = this.#places.get(them.who);
    const colour = colourOf(them, them === battle.me);
    const sweep = SWINGS[clip] * Math.PI * 0.7;
    if (!sweep) return this.#ring(place, radiusOf(them) + 0.35, colour, 0.12, -TURN / 4, TURN * part);
    const [way] = present
      .filter((each) => each.side !== them.side && each.health)
      .map((each) => this.#places.get(each.who).map((at, axis) => at - place[axis]))
      .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
    const facing = way ? Math.atan2(way[1], way[0]) : 0;
    this.pen.globalAlpha = 0.75 * (1 - part ** 2);
    this.#ring(place, radiusOf(them) + 0.8, colour, 0.5, facing - sweep / 2, sweep * Math.min(1, 2 * part));
    this.pen.globalAlpha = 1;
  }

  #body(them, mine) {
    const [x, y] = this.#places.get(them.who);
    const radius = radiusOf(them);
    this.pen.globalAlpha = !them.health ? 0.2 : them.tags.has("invulnerable") ? 0.45 : 1;
    this.#disc([x, y], radius, colourOf(them, mine));
    this.#ring([x, y], radius, "#12161a", 0.06);
    const mark = them.tags.has("boss") ? "♛" : them.side === "hero" ? them.name[0] : "";
    this.#text(them.tags.has("control.stunned") ? "✶" : mark, x, y, radius * 1.2, "#12161a");
    if (them.side === "enemy" && !them.tags.has("boss")) {
      this.#ring([x, y], radius + 0.1, COLOURS.enemy, 0.08, -TURN / 4, (TURN * them.health) / them.max_health);
    }
    this.pen.globalAlpha = 1;
    const auras = [...them.tags].flatMap((tag) => AURAS[tag] ?? []);
    auras.forEach((colour, index) => this.#ring([x, y], radius + 0.12 * (index + 1), colour, 0.08));
  }

  // Those that the player had a part in are the larger.
  #numbers(you) {
    const now = performance.now();
    this.#floats = this.#floats.filter((each) => now - each.since < FLOAT_MS && this.#places.has(each.who));
    for (const { who, by, text, colour, since } of this.#floats) {
      const [x, y] = this.#places.get(who);
      const part = (now - since) / FLOAT_MS;
      const size = who === you || by === you ? 0.8 : 0.45;
      this.pen.globalAlpha = 1 - part ** 2;
      this.#text(text, x + (by === who ? 0 : 1.1 * Math.sin(by * 2.4)), y - 1.2 - 1.4 * part, size, colour);
    }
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

  #text(text, x, y, size, colour) {
    const { pen } = this;
    pen.save();
    pen.transform(size / 40, 0, 0, size / 40, x, y); // Browsers will not draw a font of under a pixel.
    Object.assign(pen, { font: "700 40px system-ui", fillStyle: colour, textAlign: "center" });
    pen.fillText(text, 0, 14);
    pen.restore();
  }
}

const radiusOf = (them) => (them.tags.has("boss") ? 1.2 : them.side === "hero" ? 0.5 : 0.35);
const colourOf = (them, mine) => COLOURS[mine ? "you" : them.tags.has("boss") ? "boss" : them.side];
