// What a player has to send. A request goes on every connection until it has its last reply.
// A message of the game's own goes once.

import { ClientError } from "./errors.js";

const MOST_BYTES = 2048;
const MOST_DEPTH = 16;
const MOST_WAITING = 1024;
const MOST_UNANSWERED = 16; // as many presses as the server holds

/** A promise with its two ends, which nobody need await. @template T */
export class Deferred {
  /** @type {(value: T) => void} */ resolve = () => {};
  /** @type {(error: ClientError) => void} */ reject = () => {};
  /** @type {Promise<T>} */
  promise = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));

  constructor() {
    this.promise.catch(() => {});
  }
}

class Request {
  /** @type {Deferred<any>} */ first = new Deferred();
  /** @type {Deferred<any>} */ last = new Deferred();
  stamped = false;

  /** @param {{do: string, id: string, [field: string]: unknown}} frame */
  constructor(frame) {
    this.frame = frame;
  }

  /** If its `at` only meant "now" by a clock that no longer holds, take that off. */
  unstamp() {
    if (this.stamped) delete this.frame.at;
    this.stamped = false;
  }

  /** @param {ClientError} error */
  fail(error) {
    this.first.reject(error);
    this.last.reject(error);
  }
}

/** @param {object} frame */
export const bytesOf = (frame) => new TextEncoder().encode(JSON.stringify(frame)).length;

/** @param {unknown} value @param {number} room @returns {boolean} */
function isTooDeep(value, room = MOST_DEPTH) {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((each) => isTooDeep(each, room - 1));
}

/** @param {{do: string}} frame @param {number} waiting */
function refusal(frame, waiting) {
  if (Object.values(frame).some((each) => isTooDeep(each))) {
    return new ClientError("bad_frame", `it is nested more than ${MOST_DEPTH} deep`);
  }
  const size = bytesOf(frame);
  if (size > MOST_BYTES) {
    const detail = `a frame may have ${MOST_BYTES} bytes, and this \`${frame.do}\` has ${size}`;
    return new ClientError("bad_frame", detail);
  }
  if (waiting < MOST_WAITING) return null;
  return new ClientError("full", `${MOST_WAITING} requests are waiting already`);
}

export class Requests {
  /** @type {ClientError | null} */ ending = null;
  // Random, so that a page that is reloaded does not spend the ids of its last life.
  #prefix = [...crypto.getRandomValues(new Uint32Array(2))].map((n) => n.toString(36)).join("-");
  #made = 0;
  /** @type {Map<string, Request>} */ #waiting = new Map();
  /** @type {Request[]} */ #unsent = [];
  /** @type {Set<string>} */ #unanswered = new Set();
  /** @type {Map<unknown, object>} */ #messages = new Map();

  /** @param {string} verb @param {object} fields */
  add(verb, fields) {
    const id = `${this.#prefix}-${++this.#made}`;
    const request = new Request({ ...fields, do: verb, id });
    const error = this.ending ?? refusal(request.frame, this.#waiting.size);
    if (error) {
      request.fail(error);
    } else {
      this.#waiting.set(id, request);
      this.#unsent.push(request);
    }
    return request;
  }

  /** Queue a message, in place of any that still waits under the key `replaces`. @param {unknown} data @param {string} [replaces] */
  addMessage(data, replaces) {
    if (this.ending) return;
    // A copy, as the caller may change it while it waits. A text cut within an emoji is mended.
    const text = JSON.stringify(data, (_, it) => (typeof it === "string" ? it.toWellFormed() : it));
    const frame = { do: "message", data: JSON.parse(text ?? "null") };
    const error = refusal(frame, this.#messages.size - Number(this.#messages.has(replaces)));
    if (error) throw error;
    this.#messages.delete(replaces);
    this.#messages.set(replaces || ++this.#made, frame);
  }

  get hasMessage() {
    return this.#messages.size > 0;
  }

  nextMessage() {
    const [[key, frame]] = this.#messages;
    this.#messages.delete(key);
    return frame;
  }

  get hasNext() {
    return this.#unsent.length > 0 && this.#unanswered.size < MOST_UNANSWERED;
  }

  next() {
    const [{ frame }] = this.#unsent.splice(0, 1);
    this.#unanswered.add(frame.id);
    return frame;
  }

  /** @param {any} reply */
  settle(reply) {
    const request = this.#waiting.get(reply.id);
    if (!request) return;
    this.#unanswered.delete(reply.id);
    // A verdict can come with the greeting.
    this.#unsent = this.#unsent.filter((each) => each !== request);
    if (reply.code === "too_early" && request.stamped) {
      request.unstamp(); // The server has lost time.
      this.#unsent.unshift(request);
      return;
    }
    if (reply.type === "error") {
      request.fail(new ClientError(reply.code, reply.detail));
    } else {
      request.first.resolve(reply);
      // It is sent again after a reconnect, which asks for its verdict anew.
      if (reply.type === "answer" && reply.queued) return;
      request.last.resolve(reply);
    }
    this.#waiting.delete(reply.id);
  }

  startOver() {
    this.#unsent = [...this.#waiting.values()];
    this.#unanswered.clear();
    for (const request of this.#unsent) request.unstamp();
  }

  /** @param {ClientError} ending */
  end(ending) {
    this.ending = ending;
    for (const request of this.#waiting.values()) request.fail(ending);
    this.#waiting.clear();
    this.startOver();
  }
}
