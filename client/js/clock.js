// A clock that runs ahead of the server's by the time that a frame takes to get there.
//
// Each reading says at which tick a frame arrived that left at a known time. So the clock needs no
// guess at how a round trip divides: it shows the tick that a press made now is sure to be in time
// for. All but the slowest tenth of the latest readings are covered, with a margin.

const READINGS = 20;
const MARGIN_SECONDS = 0.02;
const SLEW = 0.1; // It corrects itself by running this much faster or slower, which nobody sees.
const JUMP_SECONDS = 0.25;

export const seconds = () => performance.now() / 1000;

export class Clock {
  /** @type {{least: number, most: number}[]} The server's tick at our time 0 lies between these. */
  #readings = [];
  #rate;
  #offset;
  #goal;
  #setAt;

  /**
   * It starts from a greeting, which may have taken long to make, until there is a reading.
   * @param {number} rate @param {number} tick @param {number} askedAt @param {number} now
   */
  constructor(rate, tick, askedAt, now) {
    this.#rate = rate;
    this.#offset = this.#goal = tick + 1 - askedAt * rate;
    this.#setAt = now;
    this.roundTrip = now - askedAt;
  }

  /** @param {number} now */
  tick(now) {
    const reach = (now - this.#setAt) * this.#rate * SLEW;
    const corrected = Math.max(-reach, Math.min(reach, this.#goal - this.#offset));
    return now * this.#rate + this.#offset + corrected;
  }

  /** @param {number} tick @param {number} now */
  secondsUntil(tick, now) {
    return (tick - this.tick(now)) / this.#rate;
  }

  /**
   * The server was at `tick` when it got what we sent at `askedAt`.
   * @param {number} tick @param {number} askedAt @param {number} now
   */
  read(tick, askedAt, now) {
    const [rate, first] = [this.#rate, !this.#readings.length];
    const latest = { least: tick - now * rate, most: tick - askedAt * rate };
    // A server that falls behind lets time go, and what was read before that is no longer so.
    const kept = this.#readings.filter(({ least }) => least <= latest.most + 1);
    this.#readings = [...kept, latest].slice(-READINGS);
    const slowest = this.#readings.map(({ most }) => most).sort((a, b) => b - a);
    this.#offset = this.tick(now) - now * rate;
    this.#goal = slowest[Math.floor(slowest.length / 10)] + MARGIN_SECONDS * rate;
    this.#setAt = now;
    this.roundTrip = now - askedAt;
    if (first || Math.abs(this.#goal - this.#offset) > JUMP_SECONDS * rate) this.#offset = this.#goal;
  }
}
