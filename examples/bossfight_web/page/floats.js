// The numbers and words that rise from a body. Lengths are in metres.
//
// Each starts in a place that is free, and all rise at one speed, so none ever covers another.

const LIFE_MS = 1100;
const RISE = 1.4;
const SPOTS = [[0, 0], [1, 0], [-1, 0], [0, -1], [1, -1], [-1, -1]]; // in its own widths and heights

export class Floats {
  #floats = [];

  /** Where there is no room, the player's own displaces others, and any other is left out. */
  add(float, [x, y], edge) {
    const { width } = float;
    const spots = SPOTS.map(([across, up]) => ({
      ...float,
      x: Math.max(width / 2 - edge, Math.min(edge - width / 2, x + across * width)),
      y: Math.max(y - 1.4, 2 * float.size + RISE - edge) + up * float.size * 1.05,
      since: performance.now(),
    }));
    const others = this.now();
    const spot = spots.find((each) => !others.some((other) => overlap(each, other))) ?? (float.mine && spots[0]);
    if (spot) this.#floats = [...this.#floats.filter((_, index) => !overlap(spot, others[index])), spot];
  }

  /** Each as it is to be drawn now. */
  now() {
    const now = performance.now();
    this.#floats = this.#floats.filter(({ since }) => now - since < LIFE_MS);
    return this.#floats.map((each) => {
      const part = (now - each.since) / LIFE_MS;
      return { ...each, y: each.y - RISE * part, alpha: 1 - part ** 2 };
    });
  }
}

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 - 1e-6 && Math.abs(a.y - b.y) < (a.size + b.size) / 2;
