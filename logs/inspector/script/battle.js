// The battle, unpacked from the page and indexed. Its shape is `Inspection` in inspection.py.

async function unpack(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(json).json();
}

/** How many items of a list come before the first for which `reached` is true. */
function bisect(items, reached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A function from a key to the items that have it, in their order. */
function grouped(items, keyOf) {
  const groups = Map.groupBy(items, keyOf);
  return (key) => groups.get(key) ?? [];
}

const battle = await unpack(byId("data"));
const { steps } = battle;
const combatants = new Map(battle.combatants.map((each) => [each.who, each]));

const stepAt = (seq) => steps[seq - battle.first];
const ruleOf = (step) => battle.rules[step.rule];
const isWait = (step) => step.command === "wait";
const nameOf = (who) => `${combatants.get(who)?.name ?? ""}#${who}`;
const stepsOf = grouped(steps, (step) => step.who);
const consequencesOf = grouped(steps, (step) => step.cause);
const roundNumbered = new Map(battle.rounds.map((round) => [round.number, round]));
const grantsOf = grouped(battle.grants, (grant) => grant.instance);

const spansByKey = grouped(battle.spans, (span) => `${span.who} ${span.kind}`);
const spansOf = (who, kind) => spansByKey(`${who} ${kind}`);

/** What is true of a combatant once the record `seq` has been written. */
const spansAt = (who, kind, seq) =>
  spansOf(who, kind).filter((span) => span.start <= seq && seq < (span.end ?? Infinity));

/** Those of `items`, which are in order of `seq`, that have happened by then. */
const upTo = (items, seq) => items.slice(0, bisect(items, (item) => item.seq > seq));

// A turn-based battle is told in rounds. If no tick passes in it, ticks are left out altogether.
const inTurns = battle.recap.in_turns;
const showsTicks = !inTurns || battle.recap.ticks > 0;

/** When a record was written, in brief: `t120`, `r3` or both. */
const timeOf = (step) => [inTurns && `r${step.round}`, showsTicks && `t${step.tick}`].filter(Boolean).join(" ");

/** A link to one record. One from before this log leads nowhere. */
function link(seq, selector = "a.seq", ...children) {
  const anchor = el(selector, children.length ? children : `#${seq}`);
  if (stepAt(seq)) anchor.href = `#${seq}`;
  return anchor;
}

// Names repeat, so wherever a long one is cut, its number stays.
const nameTag = (who) => el("b.who", el("span", combatants.get(who)?.name), `#${who}`);
const combatantOptions = () => battle.combatants.map(({ who, name }) => option(who, `#${who} ${name}`));

/** The class that colours a record wherever it shows. One that is `nil` had no effect, but refused nobody. */
function toneOf(step) {
  const rule = ruleOf(step);
  return rule.refuses ? "refused" : !rule.accepted ? "nil" : rule.event === "input" ? "input" : "accepted";
}
