// The game's own socket, which lobby.py describes. It dials until it is closed.

import { LaggedSocket } from "./lag.js";

const REDIAL_MS = 500;

export const SERVER = location.origin.replace(/^http/, "ws");

export class Lobby {
  #socket = null;
  #greeted = false;
  #timer;
  #owner;

  /** The owner gives the `hello()`, and is told of each `frame(frame)` and of a line that is `lost()`. */
  constructor(owner) {
    this.#owner = owner;
  }

  dial() {
    this.close();
    const socket = (this.#socket = new LaggedSocket(`${SERVER}/lobby`));
    const on = (type, listener) =>
      socket.addEventListener(type, (event) => socket === this.#socket && listener(event));
    on("open", () => {
      this.#greeted = true;
      this.send(this.#owner.hello());
    });
    on("message", ({ data }) => this.#owner.frame(JSON.parse(data)));
    on("close", () => {
      this.close();
      this.#timer = setTimeout(() => this.dial(), REDIAL_MS);
      this.#owner.lost();
    });
  }

  send(frame) {
    if (this.#greeted) this.#socket.send(JSON.stringify(frame));
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket?.close();
    [this.#socket, this.#greeted] = [null, false];
  }
}
