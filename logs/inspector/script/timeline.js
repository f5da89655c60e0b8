// The timeline: a block of lanes for each combatant. Only what is in view is drawn, and what is
// too close together to tell apart is drawn once.

const HEAD_HEIGHT = 34;
const BLOCK_GAP = 6;
const RECORDS_IN_VIEW = 300;
const UNIT = showsTicks ? "tick" : "round";

const tracks = byId("tracks");
const blocks = [];
const isMaximum = (span) => span.name === "max_health";
let drawnView; // stepping within the same view only moves the cursor

function placed(element, left, width) {
  element.style.left = `${left}px`;
  if (width !== undefined) element.style.width = `${width}px`;
  return element;
}

function titled(element, text) {
  element.title = printable(text);
  element.tabIndex = -1;
  return element;
}

/** Each bar of a row that is in view, with its left edge and width. Slivers merge into one. */
function* barsInView(row) {
  for (let x = 0; x < axis.width; ) {
    const span = row[bisect(row, (each) => xOf(each.end) > x)];
    if (!span || xOf(span.start) > axis.width) return;
    const left = Math.max(xOf(span.start), x || -2);
    x = Math.max(Math.min(xOf(span.end), axis.width + 2), left + 3);
    yield [span, left, x - left];
  }
}

function bar([span, left, width]) {
  const label = span.kind === "phase" ? span.value : span.layers ? `${span.name} ${span.value}` : span.name;
  const ending = span.kind === "ability" && span.end && ruleOf(stepAt(span.end)).reason;
  const element = link(span.start, `a.bar.${span.kind}`, width > 24 && span.kind !== "phase" && label);
  if (span.kind === "phase") element.classList.add(span.value);
  if (["preempted", "cancelled", "interrupted", "died"].includes(ending)) element.classList.add("broken");
  if (width < 6) element.classList.add("sliver");
  const lasted = `${UNIT}s ${stepAt(span.start)?.[UNIT] ?? "before this log"} to ${stepAt(span.end)?.[UNIT] ?? "the end"}`;
  return placed(titled(element, [label, lasted, ending].filter(Boolean).join(", ")), left, width);
}

/** Health, or its maximum, against the greatest maximum that the combatant ever has. */
function healthBar([span, left, width], greatest) {
  const element = link(span.start, span.kind === "health" ? "a.level" : "a.ceiling", false);
  element.style.height = `${(100 * span.value) / greatest}%`;
  return placed(titled(element, stepAt(span.start)?.sentence ?? `${span.name} ${span.value}`), left, width);
}

function marks(items) {
  return [...thinned(items, (step) => step.seq, 6)].map((step) =>
    placed(titled(link(step.seq, `a.mark.${toneOf(step)}`, false), step.sentence), xOf(step.seq)),
  );
}

function laneRow({ lane, rows, layers, height }) {
  const bars = rows.map((row) => el("div.row", [...barsInView(row)].map(bar)));
  const element = el(`div.lane.${lane.id}`, el("span.title", lane.title), el("div.plot", bars, layers.map(marks)));
  element.classList.toggle("track", Boolean(lane.track));
  element.style.height = `${height}px`;
  return element;
}

function headOf({ combatant, maxima, greatest, marked }) {
  const { who, side, summoner } = combatant;
  const belongs = summoner ? `${side}, summoned by ${nameOf(summoner)}` : side;
  const title = el("span.title", nameTag(who), el("span.vitals"), el("span.belongs", el("i.side-colour"), belongs), el("span.most"));
  title.style.setProperty("--side", sideColours.get(side));
  title.title = printable(`${nameOf(who)}: ${belongs}`);
  const levels = [maxima, spansOf(who, "health")].map((spans) => [...barsInView(spans)].map((each) => healthBar(each, greatest)));
  return el("div.lane.health", title, el("div.plot", levels, marks(marked)));
}

function blockOf(block) {
  const { combatant, lanes, top } = block;
  const { who } = combatant;
  const element = el("div.block", headOf(block), lanes.map(laneRow));
  element.dataset.who = who;
  element.style.top = `${top}px`;
  return element;
}

const firstsOfUnits = steps
  .filter((step) => !isWait(step))
  .filter((step, place, all) => step[UNIT] !== all[place - 1]?.[UNIT]);
const roundsOverTicks = battle.rounds.filter((round) => showsTicks && round.settled);

function drawRuler() {
  const ticks = [...thinned(firstsOfUnits, (step) => step.seq, showsTicks ? 56 : 32, 0)];
  const rounds = [...thinned(roundsOverTicks, (round) => round.seq, 80, 48)];
  fill(
    byId("ticks"),
    ticks.map((step) => placed(el("span.tick", step[UNIT]), xOf(step.seq))),
    rounds.map((round) => placed(link(round.seq, "a.round", `round ${round.number}`), xOf(round.seq))),
  );
}

/** Stack the blocks of those who take part in the stretch in view: a long battle has many adds. */
function stackBlocks() {
  axis.width = Math.max(1, byId("ticks").clientWidth);
  const present = blocks.filter(({ first, last }) => xOf(first) <= axis.width && xOf(last) >= 0);
  let top = 0;
  for (const block of present) {
    block.top = top;
    top += block.height;
  }
  byId("blocks").style.height = `${top}px`;
  return present;
}

function drawTimeline() {
  const present = stackBlocks();
  const [top, bottom] = [tracks.scrollTop, tracks.scrollTop + tracks.clientHeight];
  const inView = present.filter((block) => block.top + block.height > top && block.top < bottom);
  const view = [axis.left, axis.span, axis.length, axis.width, inView[0]?.top, inView.length].join();
  if (view !== drawnView) {
    drawnView = view;
    drawRuler();
    tracks.classList.toggle("dense", (axis.span / axis.length) * steps.length > 2 * axis.width);
    fill(byId("blocks"), inView.map(blockOf), el("div.now"));
  }
  drawCursor(cursor.step);
}

function drawCursor(step) {
  const x = xOf(step.seq);
  placed(tracks.querySelector(".now"), x).hidden = x < 0 || x > axis.width;
  tracks.querySelector(".chosen")?.remove();
  const lane = laneOf(step) && tracks.querySelector(`[data-who="${step.who}"] .${laneOf(step).id} > .plot`);
  lane?.append(placed(el(`i.chosen.${toneOf(step)}`), x));
  for (const block of tracks.querySelectorAll(".block")) {
    const [[life], [health], attributes] = ["life", "health", "attribute"].map((kind) => spansAt(Number(block.dataset.who), kind, step.seq));
    const alive = life?.value === "alive";
    fill(block.querySelector(".vitals"), (alive ? health : life)?.value);
    fill(block.querySelector(".most"), alive && `of ${attributes.find(isMaximum).value}`);
  }
}

function showOnTimeline(step) {
  const share = xOf(step.seq) / axis.width;
  if (share < 0.02 || share > 0.98) setView(alongAxis(step.seq) - axis.span / 2, axis.span);
  const block = stackBlocks().find(({ combatant }) => combatant.who === step.who);
  if (block) tracks.scrollTop = Math.min(block.top, Math.max(tracks.scrollTop, block.top + block.height - tracks.clientHeight));
  drawTimeline();
}

function zoom(factor, x = clamp(xOf(cursor.step.seq), 0, axis.width)) {
  zoomAt(x, factor);
  drawTimeline();
}

function pan(pixels) {
  setView(axis.left + (pixels / axis.width) * axis.span, axis.span);
  drawTimeline();
}

function rescale() {
  layOutAxis(byId("scale").value);
  viewAround(cursor.step.seq, RECORDS_IN_VIEW);
  drawTimeline();
}

function setUpTimeline() {
  for (const combatant of battle.combatants) {
    const { who } = combatant;
    const lanes = lanesOf(who);
    const height = lanes.reduce((sum, lane) => sum + lane.height, HEAD_HEIGHT + BLOCK_GAP);
    const lives = spansOf(who, "life");
    const last = lives.at(-1).value === "alive" ? undefined : (stepsOf(who).at(-1)?.seq ?? battle.first);
    const maxima = spansOf(who, "attribute").filter(isMaximum);
    const greatest = maxima.reduce((most, span) => Math.max(most, span.value), 1);
    blocks.push({ combatant, lanes, height, maxima, greatest, marked: healthMarks(who), first: lives[0].start, last });
  }
  fill(byId("unit"), UNIT);
  byId("scale").hidden = !showsTicks;
  tracks.addEventListener("scroll", drawTimeline);
  new ResizeObserver(drawTimeline).observe(tracks);
  cursor.views.push(showOnTimeline);
  addField("scale", rescale);
  rescale();
}
