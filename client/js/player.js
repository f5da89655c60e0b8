// A player's conversation: its place in the stream of events, its clock, and the server's rate.

import { Clock, seconds } from "./clock.js";
import { ClientError } from "./errors.js";
import { Line } from "./line.js";
import { bytesOf, Deferred, Requests } from "./requests.js";
import { State } from "./state.js";

/** @import {BattleEvent, Connection, Notices, Options, Own, Params, Pending} from "./types.js" */

// After any other error that closes the connection, coming back may help.
const FINAL = new Set([
  ...["bad_frame", "battle_failed", "forbidden", "left"],
  ...["replaced", "unauthorized", "unsupported_protocol"],
]);
// What the server counts, in frames, for a hello and for a frame that it has to refuse.
const [HELLO_COST, FAULT_COST] = [20, 4];
// A new connection asks the time often, until the clock knows how much the delay varies.
const [EAGER_PROBES, EAGER_PROBE_SECONDS] = [10, 0.1];
const BYTES_PER_FRAME = 256; // Counting a long message as several keeps within the rate of bytes.
const STRAY_HELLO_SECONDS = 10;
const LOOK = "look";
const TOUCH_EVERYBODY = new Set(["death", "reload", "roster", "settlement"]);

/** All that belongs to one socket. */
class Visit {
  /** @type {number | null} */ helloAt = null;
  /** @type {BattleEvent[]} */ missed = [];
  /** @type {Map<number, number>} When each question about the time was sent. */
  probes = new Map();
  probed = 0;
  probeAt = 0;
  stamp = 0;
  looking = false;
  lookedAt = seconds();
  staleAt = Infinity; // the tick from which the buttons may be out of date
}

export class Player {
  /** @type {Connection} */ connection = "away";
  gaps = 0;
  /** @type {Deferred<void>} */ #ready = new Deferred();
  /** @type {Deferred<ClientError>} */ #ended = new Deferred();
  ready = this.#ready.promise;
  ended = this.#ended.promise;
  /** @type {{state: State, clock: Clock} | null} */ #known = null;
  /** @type {Set<{name: string, listener: (notice: any) => void}>} */ #listeners = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #timer;
  #requests = new Requests();
  #visit = new Visit();
  #lostPlace = false;
  #strayHelloUntil = -Infinity;
  #paidUntil = 0;
  #rate;
  #lookSeconds;
  #line;

  /** @param {string | URL} url @param {string} token @param {Options} [options] */
  constructor(url, token, options = {}) {
    // The server saves up two seconds of its rate. Using two thirds of it, and saving up one
    // second, leaves room for what a line holds back and then delivers at once.
    this.#rate = ((options.framesPerSecond ?? 60) * 2) / 3;
    this.#lookSeconds = options.lookSeconds ?? 0.2;
    /** @type {import("./line.js").Owner} */
    const owner = {
      opened: () => this.#greet(token),
      received: (frame) => (this.#take(frame), this.#flush()),
      lost: (silent) => this.#lose(silent),
      failed: (error) => this.#end(error),
      mayDialAt: () => this.#paidUntil - 1 + HELLO_COST / this.#rate,
    };
    this.#line = new Line(`${url}/play`, owner, options);
  }

  get state() {
    return this.#battle.state;
  }

  get tick() {
    return this.#battle.clock.tick(seconds());
  }

  get roundTripSeconds() {
    return this.#battle.clock.roundTrip;
  }

  get ending() {
    return this.#requests.ending;
  }

  get #battle() {
    if (!this.#known) throw new Error("the server has yet to greet this player: await its `ready`");
    return this.#known;
  }

  /** @param {string} ability @param {{target?: number | null, params?: Params, at?: number}} [options] */
  press(ability, { target, params, at } = {}) {
    const stamped = at === undefined && this.connection === "connected";
    // Never less than the last, or it would overtake that one.
    if (stamped) at = this.#visit.stamp = Math.max(this.#visit.stamp, Math.floor(this.tick));
    return this.#ask("press", { ability, target, params, at }, stamped);
  }

  /** @param {string} ability @param {{target?: number | null, params?: Params}} [options] */
  plan(ability, { target, params } = {}) {
    return this.#ask("plan", { ability, target, params });
  }

  endTurn() {
    return this.#ask("end_turn", {});
  }

  /** @param {string} verb @param {Record<string, unknown>} [fields] */
  send(verb, fields = {}) {
    return this.#ask(verb, fields);
  }

  /** @param {unknown} data @param {{replaces?: string}} [options] */
  sendMessage(data, { replaces } = {}) {
    this.#requests.addMessage(data, replaces);
    this.#flush();
  }

  /** @param {number | null} [target] @returns {Promise<Own>} */
  async look(target) {
    return /** @type {any} */ (await this.#ask("look", { target }).answer).you;
  }

  /**
   * @template {keyof Notices} Name
   * @param {Name} name @param {(notice: Notices[Name]) => void} listener
   */
  on(name, listener) {
    const listening = { name, listener };
    this.#listeners.add(listening);
    return () => void this.#listeners.delete(listening);
  }

  close() {
    this.#end(new ClientError("closed", "the client was closed"));
  }

  // ---- Sending

  /** @param {string} verb @param {object} fields @returns {Pending} */
  #ask(verb, fields, stamped = false) {
    const request = Object.assign(this.#requests.add(verb, fields), { stamped });
    this.#flush();
    return { id: request.frame.id, answer: request.first.promise, verdict: request.last.promise };
  }

  /** @param {string} token */
  #greet(token) {
    const since = this.#lostPlace ? undefined : this.#known?.state.seq;
    this.#visit.helloAt = seconds();
    this.#spend(HELLO_COST);
    this.#line.send({ do: "hello", protocol: 1, token, since });
  }

  /** Send all that is due and that the rate allows, and wake when there is more. */
  #flush() {
    clearTimeout(this.#timer);
    while (this.connection === "connected") {
      const [visit, now] = [this.#visit, seconds()];
      const staleAt = now + this.#battle.clock.secondsUntil(visit.staleAt, now);
      const lookAt = visit.looking ? Infinity : Math.max(visit.lookedAt + this.#lookSeconds, staleAt);
      const wantedAt = Math.min(this.#requests.hasNext ? now : visit.probeAt, lookAt);
      const dueAt = Math.max(wantedAt, this.#paidUntil - 1);
      // Messages use only half of what the rate has saved up, so they never delay a press.
      const messageAt = this.#requests.hasMessage ? this.#paidUntil - 0.5 : Infinity;
      const wait = Math.min(dueAt, messageAt) - now;
      if (wait > 0) {
        this.#timer = setTimeout(() => this.#flush(), Math.ceil(wait * 1000));
        return;
      }
      this.#spend(1);
      if (now < dueAt) {
        const message = this.#requests.nextMessage();
        this.#spend(Math.floor(bytesOf(message) / BYTES_PER_FRAME));
        this.#line.send(message);
      } else if (now >= visit.probeAt) {
        this.#probe(now);
      } else if (now >= lookAt) {
        [visit.lookedAt, visit.looking] = [now, true];
        this.#line.send({ do: "look", id: LOOK });
      } else {
        this.#line.send(this.#requests.next());
      }
    }
  }

  /** The server's own loop must tell the time, so this also shows that it is alive. @param {number} now */
  #probe(now) {
    const [visit, id] = [this.#visit, ++this.#visit.probed];
    visit.probes.set(id, now);
    visit.probeAt = now + (id < EAGER_PROBES ? EAGER_PROBE_SECONDS : this.#line.probeSeconds);
    this.#line.send({ do: "time", id });
    this.#line.expectReply();
  }

  /** @param {number} frames */
  #spend(frames) {
    this.#paidUntil = Math.max(this.#paidUntil, seconds()) + frames / this.#rate;
  }

  // ---- Receiving

  /** @param {any} frame */
  #take(frame) {
    const visit = this.#visit;
    const askedAt = visit.probes.get(frame.id);
    if (frame.type === "events") {
      if (this.connection !== "connected") visit.missed = visit.missed.concat(frame.events);
      else for (const event of frame.events) this.#follow(event);
    } else if (frame.type === "snapshot") {
      this.#arrive(frame);
    } else if (frame.type === "message") {
      this.#tell("message", frame.data);
    } else if (frame.type === "over") {
      this.#end(new ClientError("over", `the battle was ${frame.reason}`, frame.winner));
    } else if (frame.type === "view" && frame.id === LOOK) {
      this.state.you.buttons = frame.you.buttons;
      [visit.looking, visit.staleAt] = [false, nextChange(this.state, frame.tick)];
    } else if (askedAt !== undefined) {
      visit.probes.delete(frame.id);
      if (frame.type === "time") this.#battle.clock.read(frame.tick, askedAt, seconds());
    } else if (frame.type === "error" && frame.id === null) {
      this.#dismissed(new ClientError(frame.code, frame.detail));
    } else {
      if (frame.type === "error") this.#spend(FAULT_COST);
      if (frame.code === "too_early") visit.stamp = 0;
      this.#requests.settle(frame);
    }
  }

  /** @param {any} snapshot */
  #arrive(snapshot) {
    const [visit, state, now] = [this.#visit, new State(snapshot), seconds()];
    const clock = new Clock(state.tick_rate, snapshot.tick, visit.helloAt ?? now, now);
    this.#known = { state, clock };
    if (snapshot.gap || this.#lostPlace) this.gaps += 1;
    this.#lostPlace = false;
    visit.staleAt = nextChange(state, snapshot.tick);
    this.#line.greeted();
    for (const event of visit.missed.splice(0)) this.#tell("missed", event);
    this.#tell("snapshot", state);
    this.#become("connected");
    this.#ready.resolve();
  }

  /** @param {BattleEvent} event */
  #follow(event) {
    this.#battle.state.apply(event);
    if (event.who === this.state.you.who || TOUCH_EVERYBODY.has(event.event)) {
      this.#visit.staleAt = -Infinity;
    }
    this.#tell("event", event);
  }

  /** @param {ClientError} error */
  #dismissed(error) {
    if (error.code === "bad_since") this.#lostPlace = true;
    if (error.code === "replaced" && seconds() < this.#strayHelloUntil) {
      this.#strayHelloUntil = -Infinity; // A hello that we gave up on has got there.
    } else if (FINAL.has(error.code)) {
      return this.#end(error);
    }
    this.#line.drop(error.message);
  }

  /** @param {boolean} silent */
  #lose(silent) {
    const [connected, helloSent] = [this.connection === "connected", this.#visit.helloAt !== null];
    if (silent && helloSent && !connected) this.#strayHelloUntil = seconds() + STRAY_HELLO_SECONDS;
    this.#visit = new Visit();
    this.#requests.startOver();
    if (connected || (silent && helloSent)) this.#become(silent ? "stalled" : "away");
  }

  /** @param {ClientError} ending */
  #end(ending) {
    if (this.ending) return;
    clearTimeout(this.#timer);
    this.#line.close();
    this.#requests.end(ending);
    this.#ready.reject(ending);
    this.#ended.resolve(ending);
    this.#become("closed");
    this.#tell("end", ending);
  }

  /** @param {Connection} connection */
  #become(connection) {
    if (connection === this.connection || this.connection === "closed") return;
    this.connection = connection;
    this.#tell("connection", connection);
  }

  /** @template {keyof Notices} Name @param {Name} name @param {Notices[Name]} notice */
  #tell(name, notice) {
    for (const each of [...this.#listeners]) {
      try {
        if (each.name === name) each.listener(notice);
      } catch (error) {
        // It is reported as uncaught, but the rest of the frame must still reach the state.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}

/**
 * The next tick at which a button may change with no event: a charge, or an ability's end.
 * @param {State} state @param {number} tick
 */
function nextChange({ you, me }, tick) {
  const due = me.running.map(({ timeline }) => timeline.ends);
  for (const { group, cooldown, max_charges, ready_at } of you.buttons) {
    const full = you.cooldowns[group]?.full ?? 0;
    due.push(ready_at ?? 0, ...Array.from({ length: max_charges }, (_, n) => full - n * cooldown));
  }
  return Math.min(...due.filter((each) => each > tick));
}
