// The status pool after the chosen record, each instance with the grants that made it.

const MOST_GRANTS = 8;
const UNITS = { percent: "%", flat: "", ac: " armour" };

function grantLine({ seq, origin, issuer, fact, input }) {
  const reported = input !== undefined && [`, reported by ${issuer}`, fact !== undefined && ` as ${fact}`, " in ", link(input)];
  return el("div", link(seq), " ", origin, el("span.quiet", reported));
}

function poolRow(span, seq) {
  const { instance, stacks, remaining, magnitude, unit } = span.layers;
  const value = stacks * magnitude;
  const grants = upTo(grantsOf(instance), seq);
  const earlier = grants.length - MOST_GRANTS;
  const attribution = [earlier > 0 && el("div.quiet", `${earlier} earlier, then`), grants.slice(-MOST_GRANTS).map(grantLine)];
  return [nameOf(span.who), el("b", span.name), stacks, `${value > 0 ? "+" : ""}${value}${UNITS[unit]}`, remaining, attribution];
}

function showPool({ seq }) {
  const statuses = battle.combatants.flatMap(({ who }) => spansAt(who, "status", seq));
  const rows = statuses.sort((a, b) => a.layers.instance - b.layers.instance).map((span) => poolRow(span, seq));
  fill(byId("as-of"), `${counted(rows.length, "instance")} after #${seq}`);
  fill(byId("pool"), rows.length ? table(["Owner", "Status", "Layers", "Value", "To go", "Granted by"], rows) : nothing("The pool is empty."));
}
