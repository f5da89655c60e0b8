// One combatant's tags, three ways: the raw ledger, a hierarchical query, and the published events.

const MOST_EDGES = 50;
const QUANTIFIERS = {
  all: (found) => found.every(Boolean),
  any: (found) => found.some(Boolean),
  none: (found) => !found.some(Boolean),
};

const edgesOf = grouped(steps.filter((step) => ruleOf(step).event === "tag"), (step) => step.who);

/** `action.cast` satisfies a query for `action`, but `actionable` does not. */
const satisfies = (tag, query) => tag === query || tag.startsWith(`${query}.`);

/** `a b any: c d none: e` as a list of `{quantifier, tag}`. It starts under `all`. Commas only part words. */
function parseQuery(text) {
  let quantifier = "all";
  const terms = [];
  for (const word of text.split(/[\s,\uff0c\u3001]+/)) {
    const [, named, tag] = word.match(/^(?:(all|any|none):)?(.*)$/);
    quantifier = named ?? quantifier;
    if (tag) terms.push({ quantifier, tag });
  }
  return terms;
}

function ledgerLine(hold, seq) {
  const until = hold.until !== undefined && `, until tick ${hold.until}`;
  const line = link(hold.start, "a.line", el("code", hold.name), el("span.quiet", hold.value, until));
  line.title = printable(hold.source ?? "fixed");
  line.classList.toggle("fresh", hold.start === seq);
  return line;
}

function answer(terms, holds) {
  if (!terms.length) return nothing("Type tags. A parent finds its children. Use all:, any: and none: to combine them.");
  for (const term of terms) term.matches = holds.filter((hold) => satisfies(hold.name, term.tag));
  const passes = [...Map.groupBy(terms, (term) => term.quantifier)].every(([quantifier, asked]) =>
    QUANTIFIERS[quantifier](asked.map((term) => term.matches.length > 0)),
  );
  const lines = terms.map(({ quantifier, tag, matches }) => {
    const found = matches.map((hold) => el("span.quiet", `${hold.name} (${hold.value})`));
    return el("div.line", el("code", `${quantifier}: ${tag}`), found.length ? found : el("span.quiet", "no match"));
  });
  return [el(`output.pill.${passes ? "accepted" : "refused"}`, String(passes)), lines];
}

function edgeLine(step, seq) {
  const { reason } = ruleOf(step);
  const line = link(step.seq, "a.line.edge", el(`span.${reason}`, reason), el("code", step.changes?.[0].name), el("span.number", timeOf(step)));
  line.classList.toggle("fresh", step.seq === seq);
  return line;
}

function showTags(step) {
  const holds = spansAt(followed, "hold", step.seq).sort((a, b) => a.name.localeCompare(b.name));
  const edges = upTo(edgesOf(followed), step.seq);
  const earlier = edges.length - MOST_EDGES;
  fill(byId("ledger"), holds.length ? holds.map((hold) => ledgerLine(hold, step.seq)) : nothing("Nothing is fixed or held."));
  fill(byId("answer"), answer(parseQuery(byId("query").value), holds));
  fill(
    byId("edges"),
    edges.slice(-MOST_EDGES).reverse().map((edge) => edgeLine(edge, step.seq)),
    earlier > 0 && nothing(`and ${earlier} earlier`),
    !edges.length && nothing("None yet."),
  );
  return followedAfter(step.seq);
}

function setUpTags() {
  const tags = new Set(battle.spans.filter((span) => span.kind === "tag").map((span) => span.name));
  const withParents = [...tags].flatMap((tag) => tag.split(".").map((_, last, parts) => parts.slice(0, last + 1).join(".")));
  fill(byId("known-tags"), [...new Set(withParents)].sort().map((tag) => option(tag, tag)));
  addField("query", showTab);
}

addTab("tags", "Tags", showTags, { personal: true });
