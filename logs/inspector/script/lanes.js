// The lanes of a combatant's timeline: which spans are its bars. Each rule names its own lane.

const LANE_HEIGHT = 18;
const LANES = [
  { id: "activation", title: "Direct activation", track: true, bars: "ability" },
  { id: "window", title: "Input window", track: true, bars: "phase" },
  { id: "interrupt", title: "Forced interrupt", track: true },
  { id: "proposals", title: "Proposals" },
  { id: "tags", title: "Tags", bars: "tag" },
  { id: "statuses", title: "Statuses", bars: "status" },
  { id: "triggers", title: "Triggers" },
  { id: "attributes", title: "Attributes" },
  { id: "delays", title: "Delayed landings", bars: "delayed" },
];
const HEALTH = { id: "health", title: "Health" };

const laneByRule = battle.rules.map((rule) => [...LANES, HEALTH].find((lane) => lane.id === rule.lane));
const laneOf = (step) => laneByRule[step.rule];

/** Bars tell most of what was accepted, so those records need no mark of their own. */
function isMarked(step) {
  const { accepted, marked, event, reason } = ruleOf(step);
  if (event === "marker") return !step.cause || ruleOf(stepAt(step.cause)).event !== "animation";
  return !accepted || marked || reason === "struck";
}

/** Spread spans over as few rows as will hold them. One status instance keeps to one row. */
function packed(spans) {
  const instances = Map.groupBy(spans, (span) => span.layers?.instance ?? span);
  const rows = [];
  for (const run of instances.values()) {
    const row = rows.find((each) => (each.at(-1).end ?? Infinity) <= run[0].start);
    if (row) for (const span of run) row.push(span);
    else rows.push(run);
  }
  return rows;
}

/** What is marked on a combatant's health: the blows that missed it, and its revivals. */
const healthMarks = (who) => stepsOf(who).filter((step) => laneOf(step) === HEALTH && ["missed", "revived"].includes(ruleOf(step).reason));

/** One combatant's lanes. The three tracks always show; the others only if they have something. */
function lanesOf(who) {
  const stepsIn = grouped(stepsOf(who), laneOf);
  return LANES.map((lane) => {
    const spans = spansOf(who, lane.bars).filter((span) => span.kind !== "phase" || span.value !== "idle");
    const rows = packed(spans);
    const marks = grouped(stepsIn(lane).filter(isMarked), toneOf);
    const layers = ["nil", "accepted", "refused"].map(marks); // a later one is drawn on top
    const height = Math.max(1, rows.length) * LANE_HEIGHT;
    return { lane, rows, layers, height };
  }).filter(({ lane, rows, layers }) => lane.track || rows.length || layers.some((marks) => marks.length));
}
