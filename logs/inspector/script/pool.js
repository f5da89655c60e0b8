// The status pool after the chosen record, each instance with the grants that made it.

const MOST_GRANTS = 8;

function grantLine({ seq, origin, issuer, fact, input }) {
  const reported = input !== undefined && [`, reported by ${issuer}`, fact !== undefined && ` as ${fact}`, " in ", link(input)];
  return el("div", link(seq), " ", origin, el("span.quiet", reported));
}

function timeLeft({ who, until, layers }, { seq, tick }) {
  if (layers.clock === "permanent") return spansAt(who, "life", seq)[0].value === "alive" ? "permanent" : "dormant";
  return counted(until === undefined ? layers.remaining : Math.max(0, until - tick), layers.clock.slice(0, -1));
}

function poolRow(span, step) {
  const { instance, stacks, worth } = span.layers;
  const grants = upTo(grantsOf(instance), step.seq);
  const earlier = grants.length - MOST_GRANTS;
  const attribution = [
    earlier > 0 && el("div.quiet", `${earlier} earlier, then`),
    grants.slice(-MOST_GRANTS).map(grantLine),
    !grants.length && el("div.quiet", "before this log"),
  ];
  return [nameOf(span.who), el("b", span.name), stacks, worth, timeLeft(span, step), attribution];
}

function showPool(step, panel) {
  const statuses = battle.combatants.flatMap(({ who }) => spansAt(who, "status", step.seq));
  const rows = statuses.sort((a, b) => a.layers.instance - b.layers.instance).map((span) => poolRow(span, step));
  fill(panel, rows.length ? table(["Owner", "Status", "Layers", "Value", "To go", "Granted by"], rows) : nothing("The pool is empty."));
  return `${counted(rows.length, "instance")} after #${step.seq}`;
}

addTab("pool", "Status pool", showPool);
