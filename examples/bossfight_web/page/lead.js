// Says whether the page's clock has caught up with the slider.
//
// Each scene has the server's tick. A clock that has caught up is ahead of an arriving scene by one
// round trip, and by the client's margin.

import { $, write } from "./dom.js";
import { lag } from "./lag.js";

const MARGIN_MS = 20;
const CLOSE_ENOUGH_MS = 12; // One step of the slider moves the clock by 25.
const PROBE_MS = 1500; // By then the client has measured a round trip again.
const SCENES = 10;

export class Lead {
  #leads = [];
  #lag = null;
  #movedAt = 0;
  #caughtUp = false;
  #player;

  constructor(player) {
    this.#player = player;
  }

  measure(serversTick) {
    const [{ tick, state, roundTripSeconds }, now] = [this.#player, performance.now()];
    if (lag() !== this.#lag) [this.#lag, this.#movedAt, this.#caughtUp] = [lag(), now, false];
    // The least of several, as some scenes come late.
    this.#leads = [...this.#leads, (1000 * (tick - serversTick)) / state.tick_rate].slice(-SCENES);
    const error = Math.min(...this.#leads) - MARGIN_MS - 1000 * roundTripSeconds;
    this.#caughtUp ||= now - this.#movedAt > PROBE_MS + lag() && Math.abs(error) < CLOSE_ENOUGH_MS;
    $("#lead").classList.toggle("behind", !this.#caughtUp);
    write($("#lead"), `The clock ${this.#caughtUp ? "has caught up" : "is catching up"} with ${lag()} ms.`);
  }
}
