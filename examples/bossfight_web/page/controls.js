// Keys, mouse and touch, as steps, presses and choices of a target.

import { $ } from "./dom.js";

export const KEYS = { slash: "J", dodge: "K", bash: "L", guard: "U", mend: "I" };
const WAYS = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};
const CYCLES = { KeyQ: "enemy", KeyE: "hero" };
const DRAG_MS = 50;

export class Controls {
  goal = null;
  #held = new Set();
  #aimedAt = 0;
  #game;

  /** `game()` gives the game that is being played, if any. */
  constructor(game) {
    this.#game = game;
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => this.#held.delete(event.code) && this.repeat());
    addEventListener("blur", () => {
      this.#held.clear();
      this.repeat();
    });
    $("canvas").onpointerdown = (event) => {
      this.#aim(event);
      game()?.targets.choose(game().stage.bodyAt(event));
    };
    for (const bars of [$("#boss"), $("#party"), $("#own")]) {
      bars.onpointerdown = ({ target }) => game()?.targets.toggle(Number(target.closest(".bar")?.dataset.who));
    }
    $("canvas").onpointermove = (event) =>
      event.buttons && event.timeStamp - this.#aimedAt > DRAG_MS && this.#aim(event);
    // A click comes only as the finger lifts, which is too late for a dodge. So it serves the keyboard.
    const press = (event) => game()?.press(event.target.closest("button").id);
    const onButton = (event) => event.target.closest("button");
    $("#buttons").onpointerdown = (event) => onButton(event) && !event.button && press(event);
    $("#buttons").onclick = (event) => onButton(event) && !event.detail && press(event);
  }

  /** Say where the player wants to walk, as a new connection needs to hear. */
  repeat() {
    const along = (axis) => Math.sign([...this.#held].reduce((sum, key) => sum + WAYS[key][axis], 0));
    this.#game()?.walk(this.goal ? ["walk_to", ...this.goal] : ["walk", along(0), along(1)]);
  }

  #aim(event) {
    [this.goal, this.#aimedAt] = [this.#game()?.stage.placeAt(event), event.timeStamp];
    this.repeat();
  }

  #keyDown(event) {
    const forSlider = event.target.id === "lag" && event.code.startsWith("Arrow");
    if (event.ctrlKey || event.metaKey || event.altKey || forSlider || $("#game").hidden) return;
    if (event.code in WAYS) event.preventDefault();
    if (event.repeat) return;
    const button = Object.keys(KEYS).find((each) => event.code === `Key${KEYS[each]}`);
    if (button) this.#game()?.press(button);
    if (event.code in CYCLES) this.#game()?.targets.cycle(CYCLES[event.code]);
    if (event.code in WAYS) {
      this.goal = null;
      this.#held.add(event.code);
      this.repeat();
    }
  }
}
