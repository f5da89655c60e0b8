// Runs the JavaScript client on a clock and on sockets that javascript.py supplies. Each line in is
// the time and some code. Each line out is its value, what the client did, and its next timer.

import { createInterface } from "node:readline";

let now = 0;
let seed = 1;
const timers = new Set();
const acts = [];
const sockets = [];

performance.now = () => now;
Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
globalThis.clearTimeout = (timer) => timers.delete(timer);
globalThis.setTimeout = (ring, wait) => {
  const timer = { ring, due: now + Math.max(1, wait) };
  timers.add(timer);
  return timer;
};

class WebSocket extends EventTarget {
  constructor(url) {
    super();
    this.number = sockets.push(this) - 1;
    acts.push(["dial", this.number, url]);
  }
  send = (text) => acts.push(["send", this.number, text]);
  close = () => acts.push(["close", this.number]);
  hear = (type, data) => void this.dispatchEvent(new MessageEvent(type, { data }));
}

const client = await import("../../client/js/index.js");
Object.assign(globalThis, client, { acts, sockets, FakeSocket: WebSocket });

const soonest = () => [...timers].sort((a, b) => a.due - b.due)[0];
const plain = (_, value) => (value instanceof Map ? Object.fromEntries(value) : value);

for await (const line of createInterface(process.stdin)) {
  const [time, code] = JSON.parse(line);
  now = time;
  for (let timer; (timer = soonest())?.due <= now + 1e-6; timer.ring()) timers.delete(timer);
  const value = (0, eval)(code);
  await new Promise(setImmediate);
  console.log(JSON.stringify([value, acts.splice(0), soonest()?.due], plain));
}
