// The breakdown of the round that the chosen record belongs to, or else of the last one settled.

function roundPart([name, lines], seq) {
  const rows = lines.map((line) => {
    const row = link(line.seq, `a.line.${toneOf(stepAt(line.seq))}`, line.text);
    row.classList.toggle("fresh", line.seq === seq);
    row.classList.toggle("later", line.seq > seq);
    return row;
  });
  return rows.length > 0 && fact(name, rows);
}

function showRounds({ seq }) {
  const { rounds } = battle;
  fill(byId("as-of"), `${counted(rounds.length, "round")} settled`);
  if (!rounds.length) return fill(byId("rounds"), nothing("No round was settled in this battle."));
  const place = Math.min(bisect(rounds, (round) => round.seq >= seq), rounds.length - 1);
  const [previous, round, next] = [rounds[place - 1], rounds[place], rounds[place + 1]];
  const parts = Object.entries(round.parts).map((part) => roundPart(part, seq)).filter(Boolean);
  fill(
    byId("rounds"),
    el(
      "nav",
      el("b", `Round ${round.number}`),
      el("span.quiet", `settled at tick ${stepAt(round.seq).tick}, in `, link(round.seq)),
      previous && link(previous.seq, "a", `← round ${previous.number}`),
      next && link(next.seq, "a", `round ${next.number} →`),
    ),
    round.earlier_grants && nothing(`${counted(round.earlier_grants, "earlier grant")} did not fit in the breakdown.`),
    parts.length ? el("dl", parts) : nothing("Nothing happened in its settlement."),
  );
  byId("rounds").querySelector(".fresh")?.scrollIntoView({ block: "nearest" });
}
