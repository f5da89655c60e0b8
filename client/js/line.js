// One socket after another: dialing with backoff, joining parts, and noticing silence.

import { seconds } from "./clock.js";
import { ClientError } from "./errors.js";

/** @import {Options, Socket} from "./types.js" */

const LONGEST_PATIENCE_SECONDS = 10;
const [LEAST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS] = [0.25, 5];
// Chromium holds a dial back once a dozen or so have failed, and for twice as long with each
// further failure. So the pauses allow for few dials, and each gets this much more patience.
const LONGEST_THROTTLE_SECONDS = 5;
const SUSPENDED_SECONDS = 2; // A page that wakes this much later than it meant to was suspended.

/**
 * @typedef {object} Owner
 * @property {() => void} opened
 * @property {(frame: any) => void} received
 * @property {(silent: boolean) => void} lost
 * @property {(error: ClientError) => void} failed
 * @property {() => number} mayDialAt
 */

export class Line {
  /** @type {Socket | null} */ #socket = null;
  /** @type {string[]} */ #parts = [];
  /** @type {number | null} Null while the server has greeted us on this socket. */
  #awaySince = seconds();
  #heardAt = 0;
  #dialedAt = 0;
  #timerAt = Infinity;
  #expecting = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #timer;
  #url;
  #owner;
  #WebSocket;
  #stallSeconds;
  #giveUpSeconds;

  /** @param {string} url @param {Owner} owner @param {Options} options */
  constructor(url, owner, { WebSocket = globalThis.WebSocket, stallSeconds = 2, giveUpSeconds = 60 }) {
    if (!WebSocket) throw new TypeError("there is no global WebSocket: pass one in the options");
    this.#url = url;
    this.#owner = owner;
    this.#WebSocket = WebSocket;
    this.#stallSeconds = stallSeconds;
    this.#giveUpSeconds = giveUpSeconds;
    this.probeSeconds = Math.min(1, stallSeconds / 2);
    this.#dial();
  }

  /** @param {object} frame */
  send(frame) {
    this.#socket?.send(JSON.stringify(frame));
  }

  greeted() {
    this.#awaySince = null;
    this.#heard();
  }

  /** What was just sent is answered at once by a server that is alive. */
  expectReply() {
    if (this.#expecting) return;
    const half = this.#stallSeconds / 2;
    this.#expecting = true;
    this.#watch(Math.max(this.#heardAt + half - seconds(), 0) + half);
  }

  /** Hang up, and dial again. @param {string} trouble */
  drop(trouble, silent = false) {
    this.#allowForSuspension();
    const now = seconds();
    const awaySince = (this.#awaySince ??= now);
    const away = now - awaySince;
    this.close();
    if (away >= this.#giveUpSeconds) {
      const detail = `no server for ${Math.round(away)} seconds: ${trouble}`;
      return this.#owner.failed(new ClientError("unreachable", detail));
    }
    // Eager while a failover may be under way, and never in step with the other clients.
    const pause = Math.max(LEAST_PAUSE_SECONDS, Math.min(away / 3, LONGEST_PAUSE_SECONDS));
    const due = Math.max(this.#dialedAt, awaySince) + (pause * (1 + Math.random())) / 2;
    this.#after(Math.max(now, due, this.#owner.mayDialAt()) - now, () => this.#dial());
    this.#owner.lost(silent);
  }

  close() {
    const socket = this.#socket;
    [this.#socket, this.#parts] = [null, []];
    this.#stopTimer();
    socket?.close();
  }

  #dial() {
    const socket = (this.#socket = new this.#WebSocket(this.#url));
    /** @type {Socket["addEventListener"]} */
    const on = (type, listener) =>
      socket.addEventListener(type, (event) => socket === this.#socket && listener(event));
    on("open", () => {
      this.#heard();
      this.#owner.opened();
    });
    on("message", ({ data }) => this.#receive(data));
    // A browser does not say why: a proxy's 502 looks like anything else.
    on("error", ({ message }) => this.drop(message || "the connection failed"));
    on("close", () => this.drop("the connection was lost"));
    this.#dialedAt = seconds();
    this.#heard(LONGEST_THROTTLE_SECONDS);
  }

  /** @param {string} text */
  #receive(text) {
    this.#heard();
    let frame;
    try {
      frame = JSON.parse(text);
      if (frame.type === "part") {
        this.#parts.push(frame.text);
        if (!frame.last) return;
        frame = JSON.parse(this.#parts.splice(0).join(""));
      }
    } catch {
      const detail = "the server does not speak tiltyard's protocol";
      return this.#owner.failed(new ClientError("rejected", detail));
    }
    this.#owner.received(frame);
  }

  #heard(morePatience = 0) {
    this.#allowForSuspension();
    [this.#heardAt, this.#expecting] = [seconds(), false];
    this.#stopTimer();
    if (this.#awaySince === null) return;
    // Patience for a socket or a greeting grows, or a slow line would never do.
    const grown = Math.min((this.#heardAt - this.#awaySince) / 3, LONGEST_PATIENCE_SECONDS);
    this.#watch(Math.max(this.#stallSeconds, grown) + morePatience);
  }

  /** @param {number} patience */
  #watch(patience) {
    const stall = () => this.drop("it has gone silent", true);
    // In two steps: if this page was itself held up, what came meanwhile is read in between.
    this.#after(patience * 0.9, () => this.#after(patience * 0.1, stall));
  }

  /** @param {number} wait @param {() => void} act */
  #after(wait, act) {
    this.#stopTimer();
    this.#timerAt = seconds() + wait;
    this.#timer = setTimeout(() => (this.#allowForSuspension(), act()), wait * 1000);
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timerAt = Infinity;
  }

  /** Time for which this page was suspended is not the server's absence. */
  #allowForSuspension() {
    const late = seconds() - this.#timerAt;
    if (this.#awaySince !== null && late > SUSPENDED_SECONDS) this.#awaySince = seconds();
  }
}
