// The slider, and a WebSocket that adds half of its lag in each direction.

import { $, write } from "./dom.js";

const slider = $("#lag");
export const lag = () => slider.valueAsNumber;

slider.oninput = () => write($("#delay"), `${lag()} ms`);
slider.onpointerup = () => slider.blur(); // Gives the arrows back to walking.

export class LaggedSocket {
  #socket;
  #inward = delayLine();
  #outward = delayLine();

  constructor(url) {
    this.#socket = new WebSocket(url);
  }

  addEventListener(type, listener) {
    this.#socket.addEventListener(type, (event) => this.#inward(() => listener(event)));
  }

  send(text) {
    this.#outward(() => this.#socket.readyState === WebSocket.OPEN && this.#socket.send(text));
  }

  close() {
    this.#socket.close();
  }
}

// Like TCP, it keeps the order, also while the slider moves.
function delayLine() {
  let last;
  return (action) => {
    const due = lag() && new Promise((resolve) => setTimeout(resolve, lag() / 2));
    last = Promise.all([last, due]).then(action).catch(reportError);
  };
}
