// Takes a seat in the lobby, then plays over the tiltyard protocol.

import { Animator, Battle } from "./battle.js";
import * as hud from "./hud.js";
import { connect } from "./line.js";
import { Stage } from "./stage.js";

const BUTTONS = { KeyJ: "slash", KeyK: "dodge", KeyL: "bash", KeyU: "guard", KeyI: "mend" };
const WAYS = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};
const LOOK_MS = 250;
const { latency } = hud;

class Game {
  constructor() {
    this.stage = new Stage(document.querySelector("canvas"));
    this.lobby = connect("/lobby", {
      latency,
      onFrame: (frame) => this.receive(frame),
      onClose: ({ reason }) => this.line || this.end(reason || "The server has gone."),
    });
  }

  sit({ battle, token, clips }) {
    this.clips = clips;
    this.line = connect(`/battles/${battle}/play`, {
      latency,
      onFrame: (frame) => this.receive(frame),
      onClose: () => this.end("The connection was lost."),
    });
    this.line.send({ do: "hello", protocol: 1, token });
  }

  receive(frame) {
    switch (frame.type) {
      case "seat":
        return this.sit(frame);
      case "scene":
        this.stage.scene = frame;
        return this.battle?.setClock(frame.tick);
      case "snapshot":
        this.battle = new Battle(frame, this.clips);
        this.animator = new Animator(this.clips, frame.tick_rate, this.line.send);
        this.looking = setInterval(this.line.send, LOOK_MS, { do: "look" });
        return;
      case "events":
        return frame.events.forEach((event) => this.apply(event));
      case "view":
        this.battle.you = frame.you;
        return;
      case "answer":
      case "verdict":
        return hud.showAnswer(frame);
      case "over":
        return this.end({ hero: "The King has fallen!", enemy: "Defeat." }[frame.winner] ?? "Stopped.");
      case "error":
        return hud.showReason(frame.code, frame.detail);
    }
  }

  apply(event) {
    this.battle.apply(event);
    this.stage.notice(event);
    if (event.who !== this.battle.you.who) return;
    if (event.event === "presentation") {
      this.animator.present(event);
      this.line.send({ do: "look" });
    } else if (event.event === "death") {
      this.animator.stop();
      hud.showCurtain("You have fallen.");
    }
  }

  press(ability) {
    if (!this.battle) return;
    const living = [...this.battle.combatants.values()].filter((c) => c.side === "hero" && c.health);
    const mostHurt = living.sort((a, b) => a.health - b.health)[0];
    this.line.send({ do: "press", ability, target: ability === "mend" ? mostHurt?.who : null });
  }

  draw() {
    if (!this.battle) return;
    this.stage.draw(this.battle);
    hud.draw(this.battle, BUTTONS);
  }

  end(words) {
    clearInterval(this.looking);
    this.animator?.stop();
    this.line?.close();
    this.lobby.close();
    hud.showCurtain(words);
  }
}

let game = new Game();
const held = new Set();

function steer() {
  const along = (axis) => Math.sign([...held].reduce((sum, key) => sum + WAYS[key][axis], 0));
  game.lobby.send([along(0), along(1)]);
}

addEventListener("keydown", (event) => {
  const forSlider = event.target.id === "latency" && event.code.startsWith("Arrow");
  if (event.ctrlKey || event.metaKey || event.altKey || forSlider) return;
  if (event.code in WAYS) event.preventDefault();
  if (event.repeat) return;
  if (event.code in WAYS) {
    held.add(event.code);
    steer();
  } else if (event.code in BUTTONS) {
    game.press(BUTTONS[event.code]);
  } else if (event.key === "Enter" && hud.curtainIsDown()) {
    game.end(null);
    game = new Game();
  }
});
addEventListener("keyup", (event) => held.delete(event.code) && steer());
addEventListener("blur", () => {
  held.clear();
  steer();
});

requestAnimationFrame(function frame() {
  game.draw();
  requestAnimationFrame(frame);
});
