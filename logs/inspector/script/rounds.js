// The breakdown of the round that the chosen record belongs to.

function roundPart([name, lines], seq) {
  const rows = lines.map((line) => {
    if (!line.seq) return el("div.line", line.text); // from before this log
    const row = link(line.seq, `a.line.${toneOf(stepAt(line.seq))}`, line.text);
    row.classList.toggle("fresh", line.seq === seq);
    row.classList.toggle("later", line.seq > seq);
    return row;
  });
  return rows.length > 0 && fact(name, rows);
}

function breakdown(round, seq) {
  const parts = Object.entries(round.parts).map((part) => roundPart(part, seq)).filter(Boolean);
  if (round.order) parts.unshift(turnOrder(round.order));
  return [
    round.earlier_grants && nothing(`${counted(round.earlier_grants, "earlier grant")} did not fit in the breakdown.`),
    parts.length ? el("dl", parts) : nothing("Nothing happened in its settlement."),
    round.omitted && nothing(`${counted(round.omitted, "later line")} did not fit in the breakdown.`),
  ];
}

function showRounds(step, panel) {
  const [previous, round, next] = [-1, 0, 1].map((offset) => roundNumbered.get(step.round + offset));
  const settled = round?.settled ? ["settled ", showsTicks && `at tick ${stepAt(round.seq).tick}, `, "in ", link(round.seq)] : round && "not settled in this log";
  fill(
    panel,
    el(
      "nav",
      el("b", `Round ${step.round}`),
      el("span.quiet", settled),
      previous && link(previous.seq, "a", `← round ${previous.number}`),
      next && link(next.seq, "a", `round ${next.number} →`),
    ),
    round ? breakdown(round, step.seq) : nothing("This round is not settled in this log, so it has no breakdown."),
  );
  panel.querySelector(".fresh")?.scrollIntoView({ block: "nearest" });
  return `${counted(battle.rounds.filter((each) => each.settled).length, "round")} settled`;
}

addTab("rounds", "Rounds", showRounds);
