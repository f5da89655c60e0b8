// Runs the JavaScript client on a clock and on sockets that puppets.py supplies. Each line in is
// the time, a method's name and its arguments. Each line out is the method's value, what the client
// did, and its next timer.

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
Object.assign(globalThis, client);

const outcomes = {};
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const methods = {
  join(url, token, given) {
    const options = Object.entries(given).map(([key, value]) => [camel(key), value]);
    globalThis.player = new Player(url, token, { WebSocket, ...Object.fromEntries(options) });
    for (const name of ["connection", "message", "event", "missed"])
      player.on(name, (it) => acts.push([name === "missed" ? "event" : name, it]));
  },
  wake() {},
  run: (code) => (0, eval)(code),
  hear: (number, ...event) => sockets[number].hear(...event),
  field: (key) => player[camel(key)],
  start(key, verb, fields, isStamped) {
    const hasMethod = isStamped || ["plan", "end_turn"].includes(verb);
    const made = hasMethod ? player[camel(verb)](fields.ability, fields) : player.send(verb, fields);
    for (const part of ["answer", "verdict"])
      made[part].catch((error) => error).then((it) => (outcomes[key + part] = it));
  },
  outcome: (key) => outcomes[key],
  send_message(data, options) {
    try {
      player.sendMessage(data, options);
    } catch (error) {
      return error;
    }
  },
};

const soonest = () => [...timers].sort((a, b) => a.due - b.due)[0];
const plain = (_, value) => (value instanceof Map ? Object.fromEntries(value) : value);

for await (const line of createInterface(process.stdin)) {
  const { time, type, arguments: given } = JSON.parse(line);
  now = time;
  for (let timer; (timer = soonest())?.due <= now + 1e-6; timer.ring()) timers.delete(timer);
  const value = methods[type](...given);
  await new Promise(setImmediate);
  console.log(JSON.stringify({ reply: [value, acts.splice(0), soonest()?.due] }, plain));
}
