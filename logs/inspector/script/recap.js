// What the whole battle came to, and how each death came about. Its shape is `CitedRecap` in inspection.py.

const LATEST_DEATHS = 5;
const whoIsCalled = new Map(battle.combatants.map(({ who }) => [nameOf(who), who]));
let recapDrawnFor;

function recapTable({ title, headings, numbers, rows }) {
  const cell = (tag, place, children) => el(place < numbers ? `${tag}.figure` : tag, children);
  const line = ({ who, part, cells }) =>
    el(
      part === null ? "tr.whole" : "tr.part",
      el("td", part ?? (whoIsCalled.has(who) ? nameTag(whoIsCalled.get(who)) : who)),
      headings.map((_, place) => cell("td", place, cells[place]?.map((figure, at) => [at > 0 && ", ", totalButton(figure)]))),
    );
  const head = el("tr", el("th", title), headings.map((heading, place) => cell("th", place, heading)));
  return rows.length > 0 && el("table", el("thead", head), el("tbody", rows.map(line)));
}

function momentLine({ seq, when, sentence }) {
  return el(`li.${toneOf(stepAt(seq))}`, link(seq, "a", el("span.number", when), el("span.seq", `#${seq}`), el("span", sentence)));
}

/** Its lines are drawn when it is first opened, as a long battle has many deaths. */
function deathStory({ seq, headline, moments, cut }, open) {
  const story = el("details", el("summary", `${headline} `, link(seq)));
  const lines = () => el("ol.chain", cut && el("li.quiet", "and more before these"), moments.map(momentLine));
  story.addEventListener("toggle", () => story.append(lines()), { once: true });
  return Object.assign(story, { open });
}

/** They come before the tables, so all but the latest are folded away. */
function deathList(deaths) {
  const stories = deaths.map((death) => deathStory(death, deaths.length === 1));
  const folded = stories.splice(0, Math.max(0, stories.length - LATEST_DEATHS));
  const { earlier_deaths: unlisted } = battle.recap;
  return el(
    "section.deaths",
    el("h3", "Deaths"),
    unlisted > 0 && nothing(`The battle's first ${counted(unlisted, "death")} did not fit.`),
    folded.length > 0 && el("details.earlier", el("summary", counted(folded.length, "earlier death")), folded),
    stories,
  );
}

function showRecap(_, panel) {
  const { summary, tables, deaths } = battle.recap;
  const only = byId("recap-of").value;
  if (only === recapDrawnFor) return el("span", summary);
  recapDrawnFor = only;
  const isShown = ({ who }) => !only || who === nameOf(Number(only));
  const told = deaths.filter(isShown);
  fill(
    panel,
    told.length > 0 && deathList(told),
    tables.map((table) => recapTable({ ...table, rows: table.rows.filter(isShown) })),
  );
  if (!panel.children.length) fill(panel, nothing("No damage, healing, status or refusal."));
  return el("span", summary);
}

function setUpRecap() {
  byId("recap-of").append(...combatantOptions());
  addField("recap-of", showTab);
}

addTab("recap", "Recap", showRecap);
