// One combatant's numbers after the chosen record, each with the record that last changed it.

function numberRow(span, seq) {
  const step = stepAt(span.start);
  const name = el("b", span.name);
  name.classList.toggle("fresh", span.start === seq);
  return [name, span.value, step ? link(step.seq) : el("span.quiet", "saved"), [span.base, span.reckoning].map((line) => line && el("div.quiet", line))];
}

function showAttributes({ seq }, panel) {
  const [[life], [health], resources, attributes] = ["life", "health", "resource", "attribute"].map((kind) => spansAt(followed, kind, seq));
  if (!life) {
    fill(panel, nothing("It has not joined yet."));
    return followedAfter(seq);
  }
  attributes.sort((a, b) => a.name.localeCompare(b.name));
  const rows = [life, health, ...resources, ...attributes].map((span) => numberRow(span, seq));
  fill(panel, table(["Name", "Value", "Since", "Worked out then as"], rows));
  return followedAfter(seq);
}

addTab("attributes", "Attributes", showAttributes, { personal: true });
