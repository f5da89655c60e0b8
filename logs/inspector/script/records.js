// The list of records and its filters. Only the rows in view exist as elements.

const RECORD_HEIGHT = 24;
const TALLEST_LIST = 8e6; // browsers cap an element's height; a longer list scrolls faster instead

const FILTERS = ["search", "only-who", "only-kind", "only-refusals"];

const list = byId("list");

/** How many pixels of rows go by for each pixel of scrolling. */
function listGearing() {
  const height = cursor.shown.length * RECORD_HEIGHT;
  return height > TALLEST_LIST ? (height - list.clientHeight) / (TALLEST_LIST - list.clientHeight) : 1;
}

/** A sentence ends with its result, as in `: health 40 to 0.` So one that is too long is cut before that. */
function sentenceOf({ sentence }) {
  const at = sentence.search(/: [^:]{1,40}$|( [^ ]{1,12}){1,3}$|$/);
  return el("span.sentence", el("span", sentence.slice(0, at)), el("span.result", sentence.slice(at)));
}

function drawRecords() {
  const top = list.scrollTop * listGearing();
  const first = Math.floor(top / RECORD_HEIGHT);
  const inView = cursor.shown.slice(first, Math.ceil((top + list.clientHeight) / RECORD_HEIGHT));
  const rows = inView.map((step, place) => {
    const row = link(
      step.seq,
      `a.record.${toneOf(step)}`,
      el("span.number", step.seq),
      el("span.number", timeOf(step)),
      el("span.told", sentenceOf(step), el("span.reason", ruleOf(step).reason)),
    );
    row.title = step.sentence;
    row.tabIndex = -1;
    row.ariaCurrent = step === cursor.step;
    row.style.top = `${list.scrollTop - top + (first + place) * RECORD_HEIGHT}px`;
    return row;
  });
  fill(byId("rows"), rows);
}

function showRecord(step) {
  const gearing = listGearing();
  const top = placeOf(step.seq) * RECORD_HEIGHT;
  const [least, most] = [top + 3 * RECORD_HEIGHT - list.clientHeight, top - 2 * RECORD_HEIGHT];
  const now = list.scrollTop * gearing;
  const far = now < least - RECORD_HEIGHT || now > most + RECORD_HEIGHT;
  const wanted = far ? (least + most) / 2 : clamp(now, least, most);
  list.scrollTop = (Math.ceil(wanted / RECORD_HEIGHT) * RECORD_HEIGHT) / gearing;
  drawRecords();
}

function isOfKind(step, kind) {
  if (kind === "busy") return !isWait(step);
  return !kind || kind === `event ${ruleOf(step).event}` || kind === `lane ${laneOf(step)?.id}`;
}

function filterRecords() {
  const who = Number(byId("only-who").value);
  const kind = byId("only-kind").value;
  const refusals = byId("only-refusals").checked;
  const search = byId("search").value.trim();
  const isFound = searchFor(search);
  const passes = (step) =>
    (!who || step.who === who || step.by === who) && isOfKind(step, kind) && (!refusals || ruleOf(step).refuses) && isFound(step);
  const summed = totals[chosenTotal] && new Set(totals[chosenTotal].records);
  cursor.shown = steps.filter((step) => search === `#${step.seq}` || ((!summed || summed.has(step.seq)) && passes(step)));
  const { length } = cursor.shown;
  byId("rows").style.height = `${Math.min(length * RECORD_HEIGHT, TALLEST_LIST)}px`;
  fill(byId("count"), length < steps.length && `${length.toLocaleString("en")} of `, counted(steps.length, "record"));
  showRecord(cursor.step);
}

function setUpRecords() {
  const group = (label, options) => Object.assign(el("optgroup", options), { label });
  const events = [...new Set(battle.rules.map((rule) => rule.event))].sort();
  byId("only-who").append(...combatantOptions());
  byId("only-kind").append(
    group("Track", [...LANES, HEALTH].map((lane) => option(`lane ${lane.id}`, lane.title))),
    group("Event", events.map((event) => option(`event ${event}`, event))),
  );
  for (const id of FILTERS) addField(id, filterRecords);
  addSetting("total", () => chosenTotal, (number) => (showTotal(number), filterRecords()));
  list.addEventListener("scroll", drawRecords);
  new ResizeObserver(drawRecords).observe(list);
  cursor.views.push(showRecord);
  filterRecords();
}
