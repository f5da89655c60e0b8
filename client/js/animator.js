// The animation boundary. A clip shows what the server decided, and only ever proposes in return.

/** @import {BattleEvent, Clip, Player, Renderer, Running, State} from "./types.js" */

export class Animator {
  /** @type {Map<number, Clip>} */ #playing = new Map();
  /** @type {Map<number, number>} The highest action shown of each combatant. */
  #shown = new Map();
  #player;
  #renderer;
  #stops;

  /** @param {Player} player @param {Renderer} renderer */
  constructor(player, renderer) {
    this.#player = player;
    this.#renderer = renderer;
    this.#stops = [
      player.on("event", (event) => this.#see(event)),
      player.on("snapshot", (state) => this.#catchUp(state)),
    ];
    if (player.connection === "connected") this.#catchUp(player.state);
  }

  close() {
    for (const stop of this.#stops) stop();
    for (const who of this.#playing.keys()) this.#stop(who);
  }

  /** @param {BattleEvent} event */
  #see({ event, reason, who = 0, action, request }) {
    if (event === "presentation" && action > (this.#shown.get(who) ?? 0)) {
      const running = this.#player.state.combatants.get(who)?.running ?? [];
      const started = request && running.find((each) => each.action === action);
      this.#shown.set(who, action);
      if (started) this.#play(who, started);
      else this.#stop(who);
    } else if (event === "death" || (event === "roster" && reason === "left")) {
      this.#shown.delete(who);
      this.#stop(who);
    }
  }

  /** A clip that outlasted the absence plays on. @param {State} state */
  #catchUp({ combatants }) {
    this.#shown.clear();
    for (const who of new Set([...this.#playing.keys(), ...combatants.keys()])) {
      const [latest, clip] = [combatants.get(who)?.running.at(-1), this.#playing.get(who)];
      if (!latest) this.#stop(who);
      else if (latest.action !== clip?.action) this.#play(who, latest);
      if (latest) this.#shown.set(who, latest.action);
    }
  }

  /** The action is captured here. Read at the finish, it might be the next attack's. @param {number} who @param {Running} running */
  #play(who, { action, clip: name, timeline }) {
    const player = this.#player;
    /** @type {Clip} */
    const clip = {
      ...{ who, name, action, timeline },
      get progress() {
        const { started, ends } = timeline;
        return Math.max(0, Math.min(1, (player.tick - started) / Math.max(1, ends - started)));
      },
      finish: () => {
        if (this.#playing.get(who) !== clip) return;
        this.#playing.delete(who);
        if (who === player.state.you.who) player.send("finish", { action, clip: name });
      },
    };
    this.#playing.set(who, clip);
    this.#renderer.play(clip);
  }

  /** @param {number} who */
  #stop(who) {
    if (this.#playing.delete(who)) this.#renderer.stop(who);
  }
}
