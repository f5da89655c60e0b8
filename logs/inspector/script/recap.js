// What the whole battle came to, and the last seconds of each death. Its shape is in recap.py.

const MOST_OPEN_DEATHS = 3;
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

function momentLine({ seq, seconds, sentence, refused }) {
  const when = el("span.number", `${(-seconds || 0).toFixed(2)}s`);
  return el(refused ? "li.refused" : "li", link(seq, "a", when, el("span.seq", `#${seq}`), el("span", sentence)));
}

/** Its lines are drawn when it is first opened, as a long battle has many deaths. */
function deathStory({ seq, headline, moments, cut }, open) {
  const story = el("details", el("summary", `${headline}, in `, link(seq)));
  const lines = () => el("ol.chain", cut && el("li.quiet", "and more before these"), moments.map(momentLine));
  story.addEventListener("toggle", () => story.append(lines()), { once: true });
  return Object.assign(story, { open });
}

function showRecap(_, panel) {
  const { summary, tables, deaths, earlier_deaths: earlier } = battle.recap;
  const only = byId("recap-of").value;
  if (only === recapDrawnFor) return el("span", summary);
  recapDrawnFor = only;
  const isShown = ({ who }) => !only || who === nameOf(Number(only));
  const told = deaths.filter(isShown);
  fill(
    panel,
    tables.map((table) => recapTable({ ...table, rows: table.rows.filter(isShown) })),
    told.length > 0 && el("h3", "Deaths"),
    earlier > 0 && nothing(`The battle's first ${counted(earlier, "death")} did not fit.`),
    told.map((death) => deathStory(death, told.length <= MOST_OPEN_DEATHS)),
  );
  if (!panel.children.length) fill(panel, nothing("No damage, healing, status or refusal."));
  return el("span", summary);
}

function setUpRecap() {
  byId("recap-of").append(...combatantOptions());
  addField("recap-of", showTab);
}

addTab("recap", "Recap", showRecap);
