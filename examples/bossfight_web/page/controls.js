// Keys, mouse and touch, as steps and presses.

import { $ } from "./dom.js";

export const KEYS = { slash: "J", dodge: "K", bash: "L", guard: "U", mend: "I" };
const WAYS = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};
const DRAG_MS = 50;

export class Controls {
  goal = null;
  #held = new Set();
  #aimedAt = 0;
  #owner;

  /** The owner can `walk(step)` and `press(button)`, and knows the `placeAt(event)` of a pointer. */
  constructor(owner) {
    this.#owner = owner;
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => this.#held.delete(event.code) && this.repeat());
    addEventListener("blur", () => {
      this.#held.clear();
      this.repeat();
    });
    $("canvas").onpointerdown = (event) => this.#aim(event);
    $("canvas").onpointermove = (event) =>
      event.buttons && event.timeStamp - this.#aimedAt > DRAG_MS && this.#aim(event);
    // A click comes only as the finger lifts, which is too late for a dodge. So it serves the keyboard.
    const press = (event) => owner.press(event.target.closest("button").id);
    const onButton = (event) => event.target.closest("button");
    $("#buttons").onpointerdown = (event) => onButton(event) && !event.button && press(event);
    $("#buttons").onclick = (event) => onButton(event) && !event.detail && press(event);
  }

  /** Say where the player wants to walk, as a new connection needs to hear. */
  repeat() {
    const along = (axis) => Math.sign([...this.#held].reduce((sum, key) => sum + WAYS[key][axis], 0));
    this.#owner.walk(this.goal ? ["walk_to", ...this.goal] : ["walk", along(0), along(1)]);
  }

  #aim(event) {
    [this.goal, this.#aimedAt] = [this.#owner.placeAt(event), event.timeStamp];
    this.repeat();
  }

  #keyDown(event) {
    const forSlider = event.target.id === "lag" && event.code.startsWith("Arrow");
    if (event.ctrlKey || event.metaKey || event.altKey || forSlider || $("#game").hidden) return;
    if (event.code in WAYS) event.preventDefault();
    if (event.repeat) return;
    const button = Object.keys(KEYS).find((each) => event.code === `Key${KEYS[each]}`);
    if (button) this.#owner.press(button);
    if (event.code in WAYS) {
      this.goal = null;
      this.#held.add(event.code);
      this.repeat();
    }
  }
}
