// What a player knows of the battle: a snapshot, with the changes of each later event.

/** @import {BattleEvent, Combatant, Own, Turn} from "./types.js" */

export class State {
  /** @param {any} snapshot */
  constructor({ type, gap, tick, combatants, seq, round, tick_rate, turn, you, ...others }) {
    /** @type {number} */ this.seq = seq;
    /** @type {number} */ this.round = round;
    /** @type {number} */ this.tick_rate = tick_rate;
    /** @type {Turn | null} */ this.turn = turn;
    /** @type {Own} */ this.you = you;
    /** @type {Map<number, Combatant>} */ this.combatants = new Map();
    Object.assign(this, others);
    for (const { action, ...them } of combatants) {
      // No event says that a tick has passed.
      for (const status of them.statuses) if (status.ends !== null) status.remaining = null;
      this.combatants.set(them.who, them);
    }
  }

  get me() {
    return /** @type {Combatant} */ (this.combatants.get(this.you.who));
  }

  /** @param {BattleEvent} event */
  apply({ seq, changes = {}, you }) {
    const { combatants = {}, ...others } = structuredClone(changes);
    Object.assign(this, others, { seq });
    Object.assign(this.you, structuredClone(you));
    for (const [key, changed] of Object.entries(combatants)) {
      const who = Number(key);
      const them = this.combatants.get(who) ?? /** @type {Combatant} */ ({ who });
      if (changed) this.combatants.set(who, Object.assign(them, changed));
      else this.combatants.delete(who);
    }
  }
}
