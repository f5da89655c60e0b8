// What the client knows of the battle: a snapshot, with each later event applied to it.

export class Battle {
  constructor(snapshot, clips) {
    this.clips = clips;
    this.tickRate = snapshot.tick_rate;
    this.you = snapshot.you;
    this.combatants = new Map();
    for (const each of snapshot.combatants) this.#add(each);
    this.setClock(snapshot.tick);
  }

  get me() {
    return this.combatants.get(this.you.who);
  }

  // The server's tick, as late as the line is slow.
  get tick() {
    return ((performance.now() - this.began) * this.tickRate) / 1000;
  }

  setClock(tick) {
    this.began = performance.now() - (tick * 1000) / this.tickRate;
  }

  // The clip that a combatant is in the middle of, if any, and the part of it that has played.
  playing(them) {
    if (!them?.shown) return null;
    const { clip, since } = them.shown;
    const part = ((performance.now() - since) * this.tickRate) / 1000 / this.clips[clip].ticks;
    return part < 1 ? { clip, part } : null;
  }

  apply(event) {
    const them = this.combatants.get(event.who);
    if (event.event === "roster") {
      if (event.fighter) this.#add({ who: event.who, ...event.fighter, tags: [] });
      else this.combatants.delete(event.who);
    } else if (!them) {
      return;
    } else if (event.event === "damage" || event.event === "heal") {
      them.health = event.health;
    } else if (event.event === "tag") {
      them.tags[event.reason === "gained" ? "add" : "delete"](event.tag);
    } else if (event.event === "presentation") {
      them.shown = event.request ? { clip: event.clip, since: performance.now() } : null;
    } else if (event.event === "death") {
      them.shown = null;
    }
  }

  #add(combatant) {
    this.combatants.set(combatant.who, { ...combatant, tags: new Set(combatant.tags) });
  }
}

// Plays the player's own clips, and proposes their markers and finishes.
export class Animator {
  #timers = [];

  constructor(clips, tickRate, propose) {
    Object.assign(this, { clips, tickRate, propose });
  }

  // `action` is captured here, at the start. A clip that is cut short proposes nothing more.
  present({ action, clip, request }) {
    this.stop();
    if (!request) return;
    for (const { name, at } of this.clips[clip].cues) {
      const frame = name ? { do: "marker", action, clip, name } : { do: "finish", action, clip };
      this.#timers.push(setTimeout(this.propose, (at * 1000) / this.tickRate, frame));
    }
  }

  stop() {
    this.#timers.splice(0).forEach(clearTimeout);
  }
}
