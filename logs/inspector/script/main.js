// Opening the page: at the record in the link, or else at the first refusal.

function notify(text) {
  byId("notice").hidden = false;
  byId("notice").append(el("span", text));
}

function openBattle() {
  const linked = stepInLink(location.hash);
  if (location.hash && !linked) notify(`This log has no decision ${location.hash}.`);
  cursor.step = linked ?? steps.find((step) => ruleOf(step).refuses) ?? steps[0];
  setUpLinks();
  setUpRecords();
  setUpTimeline();
  setUpTags();
  setUpControls();
  choose(cursor.step);
}

document.title = printable(`${battle.battle} · tiltyard`);
fill(byId("battle"), battle.battle);
const about = [battle.file, counted(steps.at(-1)?.tick ?? 0, "tick"), `seed ${battle.seed}`, `version ${battle.version}`];
fill(byId("about"), about.join(" · "));
if (battle.caveat) notify(`This log ${battle.caveat}.`);
if (steps.length) openBattle();
document.body.ariaBusy = false;
