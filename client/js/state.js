// What a player knows of the battle: a snapshot, with each later event applied to it.

/** @import {BattleEvent, Combatant, Own, Running, Status} from "./types.js" */

export class State {
  /** @param {any} snapshot */
  constructor({ seq, tick, round, tick_rate, you, combatants }) {
    /** @type {number} */ this.seq = seq;
    /** @type {number} */ this.round = round;
    /** @type {number} */ this.tick_rate = tick_rate;
    /** @type {Own} */ this.you = you;
    /** @type {Map<number, Combatant>} */ this.combatants = new Map();
    for (const each of combatants) this.combatants.set(each.who, combatant(each, tick));
  }

  get me() {
    return /** @type {Combatant} */ (this.combatants.get(this.you.who));
  }

  /** @param {BattleEvent} event */
  apply(event) {
    const { who = 0, reason } = event;
    const them = this.combatants.get(who);
    this.seq = event.seq;
    Object.assign(this.you, structuredClone(event.you));
    if (event.event === "roster" && reason === "joined") {
      this.combatants.set(who, combatant({ who, ...event.fighter }, event.tick));
    } else if (event.event === "roster" && reason === "left" && who !== this.you.who) {
      this.combatants.delete(who);
    } else if (event.event === "settlement" && reason === "settled") {
      this.round += 1;
    } else if (event.event === "decay") {
      for (const each of this.combatants.values()) countDown(each, (s) => s.clock === "settlements");
    } else if (event.event === "reload") {
      for (const each of this.combatants.values()) {
        each.attributes = { ...(event.attributes?.[each.who] ?? each.attributes) };
      }
    } else if (them) {
      applyToCombatant(them, event);
      applyToStatuses(them, event);
      if (who === this.you.who) applyToOwn(this.you, event);
    }
  }
}

/** @param {any} line @param {number} tick @returns {Combatant} */
function combatant(line, tick) {
  const { who, name, side, health, max_health } = line;
  return {
    ...{ who, name, side, health, max_health },
    attributes: { ...line.attributes },
    running: (line.running ?? []).map(running),
    tags: [...(line.tags ?? [])],
    statuses: (line.statuses ?? []).map((/** @type {any} */ each) => status(each, tick)),
  };
}

/** @param {any} line @returns {Running} */
function running({ action, ability, clip, target = null, timeline }) {
  return { action, ability, clip, target, timeline };
}

/**
 * No event says that a tick has passed, so the end is kept in place of what remains.
 * @param {any} line @param {number} tick @returns {Status}
 */
function status({ status, instance, stacks, clock, value, remaining = null, absorbed = null }, tick) {
  const time = clock === "ticks" ? { remaining: null, ends: tick + remaining } : { remaining, ends: null };
  return { status, instance, stacks, clock, value, absorbed, ...time };
}

/** @param {Combatant} them @param {(status: Status) => boolean} counts */
function countDown(them, counts) {
  for (const each of them.statuses.filter(counts)) each.remaining &&= each.remaining - 1;
}

/** @param {Combatant} them @param {BattleEvent} event */
function applyToCombatant(them, event) {
  them.health = event.health ?? them.health;
  switch (event.event) {
    case "activation":
      if (event.reason === "started") them.running.push(running(event));
      break;
    case "ended":
      them.running = them.running.filter(({ action }) => action !== event.action);
      break;
    case "tag":
      them.tags = them.tags.filter((tag) => tag !== event.tag);
      if (event.reason === "gained") them.tags = [...them.tags, event.tag].sort();
      break;
    case "attribute":
      if (event.name === "max_health") them.max_health = event.after;
      if (Object.hasOwn(them.attributes, event.name)) them.attributes[event.name] = event.after;
  }
}

/** @param {Combatant} them @param {BattleEvent} event */
function applyToStatuses(them, event) {
  const find = (/** @type {number} */ number) => them.statuses.find((s) => s.instance === number);
  const known = find(event.instance);
  const others = them.statuses.filter((each) => each !== known);
  const keep = (/** @type {object} */ line) => {
    them.statuses = [...others, status(line, event.tick)].sort((a, b) => a.instance - b.instance);
  };
  switch (event.event) {
    case "grant":
      if (event.stacks) keep({ ...event, absorbed: event.reason === "stacked" ? known?.absorbed : null });
      break;
    case "layer":
      if (known) keep({ ...event, clock: known.clock, absorbed: known.absorbed });
      break;
    case "status_removed":
      them.statuses = others;
      break;
    case "countdown":
      countDown(them, ({ instance }) => event.instances.includes(instance));
      break;
    case "damage":
      for (const { instance, value } of event.shields ?? []) {
        const used = find(instance);
        if (used) used.absorbed = (used.absorbed ?? 0) + value;
      }
  }
}

/** @param {Own} you @param {BattleEvent} event */
function applyToOwn(you, { event, reason, name, after }) {
  if (event === "activation" && reason === "started") Object.assign(you.resources, after);
  if (event === "resource" && reason === "changed") you.resources[name] = after;
  if (event === "attribute" && Object.hasOwn(you.attributes, name)) you.attributes[name] = after;
}
