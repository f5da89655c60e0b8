// The chosen decision: phase, both sides, rule, before and after, code, clean-up and cause.

const MOST_CAUSES = 12;
const MOST_CONSEQUENCES = 8;

const fact = (name, ...children) => [el("dt", name), el("dd", children)];
const told = (step) => el(`li.${toneOf(step)}`, link(step.seq, "a", el("span.seq", `#${step.seq}`), el("span", step.sentence)));

/** A line of arithmetic. Each number that it read links to the record that set it, on the Attributes tab. */
function termLine(line, reads = []) {
  const pieces = [];
  let from = 0;
  for (const { 0: word, index } of line.matchAll(/[\p{L}\p{N}_.]+/gu)) {
    const read = reads.find((each) => each.word === word);
    if (!read) continue;
    const title = printable(`The attributes of ${nameOf(read.who)}`);
    const view = { tab: "attributes", whose: read.who };
    pieces.push(line.slice(from, index), Object.assign(link(Math.max(read.since, battle.first), "a.read", word), { title, view }));
    from = index + word.length;
  }
  return el("div.term", pieces, line.slice(from));
}

function turnOrder(order) {
  const ranks = order?.ranks.map(({ who, text, reads }, place) => termLine(`${place + 1}. ${nameOf(who)}: ${text}`, reads));
  return order && fact("Turn order", ranks, el("p.quiet", order.rule));
}

function sideRow({ check, ours, sign, theirs, since }) {
  const label = el("div.check", check, since && el("span", "since ", link(since)));
  return el("div.comparison", label, el("span.side", ours), el("span.sign", sign), el("span.side", theirs));
}

function changeRow(change, step) {
  const whose = change.who !== step.who && `${nameOf(change.who)}'s `;
  const kind = !["life", "health", "phase", "resource", "attribute"].includes(change.kind) && `${change.kind} `;
  const value = (text) => (text === undefined ? el("span.quiet", "none") : el("b", text));
  return el("div.change", el("span", whose, el("span.quiet", kind), change.name), el("span", value(change.before), " → ", value(change.after)));
}

/** The chain of causes, from the input down. */
function causesOf(step) {
  const chain = [];
  for (let cause = stepAt(step.cause); cause; cause = stepAt(cause.cause)) chain.push(cause);
  const { cause } = chain.at(-1) ?? step;
  const unlogged = cause !== undefined && el("li.quiet", `#${cause}, from before this log`);
  if (!chain.length && !unlogged) return el("span.quiet", ruleOf(step).event === "input" ? "The host sent it." : "No earlier record.");
  const skipped = chain.length - MOST_CAUSES - 1;
  const start = skipped > 0 ? [told(chain.at(-1)), el("li.quiet", `and ${skipped} more`)] : [];
  return el("ol.chain", unlogged, start, chain.slice(0, skipped > 0 ? MOST_CAUSES : undefined).reverse().map(told));
}

/** The earliest of its consequences, and of theirs. */
function ledTo(step) {
  const found = [];
  let waiting = consequencesOf(step.seq);
  while (waiting.length && found.length < MOST_CONSEQUENCES) {
    const [next, ...rest] = waiting;
    found.push(next);
    waiting = rest.concat(consequencesOf(next.seq)).sort((a, b) => a.seq - b.seq);
  }
  const more = waiting.length > 0 && el("li.quiet", "and more");
  return found.length > 0 && fact("Led to", el("ol.chain", found.map(told), more));
}

function copyButton() {
  const button = el("button", "Copy link");
  button.onclick = () => {
    remember();
    const copying = navigator.clipboard.writeText(location.href);
    copying.then(() => fill(button, "Copied"), () => fill(button, "Copy the address"));
  };
  return navigator.clipboard && button;
}

/** In place of a record that the address names and the log lacks. */
function showMissing(number) {
  const held = `Its decisions are ${steps[0].seq} to ${steps.at(-1).seq}.`;
  fill(byId("decision"), el("header", el("h2", "No such decision")), el("div.body", el("p.verdict.refused", `This log has no decision #${number}. ${held}`)));
  document.querySelector(".record[aria-current=true]")?.removeAttribute("aria-current");
}

function showDecision(step) {
  const rule = ruleOf(step);
  const lane = laneOf(step);
  const tone = toneOf(step);
  const track = el("span.quiet", lane?.track ? lane.title : rule.event);
  const raw = el("details", el("summary", "The record as logged"), Object.assign(el("pre", step.raw), { tabIndex: 0 }));
  raw.open = byId("decision").querySelector("details")?.open;
  // A dotted name may break after any dot.
  const code = rule.decided_by.split(/(?<=\.)/).map((part) => [part, el("wbr")]);
  fill(
    byId("decision"),
    el(
      "header",
      el("h2", link(step.seq, "a", `Decision #${step.seq}`)),
      el("span.quiet", showsTicks && `tick ${step.tick} · `, `round ${step.round} · ${step.actor}`),
      copyButton(),
    ),
    el(
      "div.body",
      el(`p.verdict.${tone}`, step.sentence),
      el(
        "dl",
        fact("Rule", el(`code.pill.${tone}`, rule.reason), " ", track, rule.wording && el("p", rule.wording)),
        step.phase && fact("Phase", el(`code.pill.${step.phase}`, step.phase)),
        step.sides && fact("Both sides", step.sides.map(sideRow)),
        step.arithmetic && fact("Terms", step.arithmetic.map((line) => termLine(line, step.reads))),
        rule.event === "turn" && turnOrder(roundNumbered.get(step.round)?.order),
        step.links?.map(({ name, seq }) => fact(name, el("ol.chain", told(stepAt(seq))))),
        fact("Before, after", step.changes?.map((change) => changeRow(change, step)) ?? el("span.quiet", "No change at this record.")),
        fact("Decided by", el("code", code)),
        fact("Cleans up", rule.next),
        fact("Cause", causesOf(step)),
        ledTo(step),
      ),
      raw,
    ),
  );
}
