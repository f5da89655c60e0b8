// One hero in one fight, played through tiltyard's client.

import { Animator, Player } from "/client/index.js";
import { $ } from "./dom.js";
import { drawHud } from "./hud.js";
import { LaggedSocket } from "./lag.js";
import { Lead } from "./lead.js";
import { SERVER } from "./lobby.js";
import { Stage } from "./stage.js";
import { Targets } from "./targets.js";
import { Verdicts } from "./verdicts.js";

export class Game {
  stage = new Stage($("canvas"));
  #clips = new Map();
  #tick = 0;
  #verdicts;

  constructor({ fight, token }) {
    const options = { WebSocket: LaggedSocket, giveUpSeconds: Infinity };
    const player = (this.player = new Player(`${SERVER}/battles/${fight}`, token, options));
    this.#verdicts = new Verdicts(player, (words) => this.stage.remark(player.state.you.who, words));
    this.targets = new Targets(player, this.stage);
    const lead = new Lead(player);
    new Animator(player, {
      play: (clip) => this.#clips.set(clip.who, clip),
      stop: (who) => this.#clips.delete(who),
    });
    player.on("snapshot", (state) => this.stage.meet(state));
    player.on("message", (scene) => {
      this.stage.scene = scene;
      lead.measure(scene.tick);
      $("#game").hidden = false;
    });
    player.on("event", (event) => this.stage.notice(event, player.state));
  }

  walk(step) {
    this.player.sendMessage(step, { replaces: "walk" });
  }

  press(button) {
    // The client would keep a press until the server is back, and by then it is not wanted.
    if (this.player.connection !== "connected") return;
    const target = this.targets.of(button)?.who;
    this.#verdicts.follow(this.player.press(button, { target }));
  }

  draw(goal) {
    const { player, stage } = this;
    if (!stage.scene) return;
    if (player.connection === "connected") this.#tick = player.tick; // Or else time stands still.
    for (const [who, clip] of this.#clips) {
      if (this.#tick < clip.timeline.ends) continue;
      this.#clips.delete(who);
      clip.finish();
    }
    const moment = { state: player.state, tick: this.#tick, clips: this.#clips, targets: this.targets };
    stage.draw(moment, goal);
    drawHud(moment, stage.scene.away);
  }
}
