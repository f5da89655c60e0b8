// Opening the page.

function openBattle() {
  setUpLinks();
  setUpRecords();
  setUpTimeline();
  setUpTabs();
  setUpTags();
  setUpRecap();
  setUpControls();
  followAddress();
}

document.title = printable(`${battle.battle} · tiltyard`);
fill(byId("battle"), battle.battle);
const length = [inTurns && counted(battle.recap.rounds, "round"), showsTicks && counted(battle.recap.ticks, "tick")];
fill(byId("about"), [battle.file, ...length.filter(Boolean), `seed ${battle.seed}`, `version ${battle.version}`].join(" · "));
const notices = [
  battle.caveat && `This log ${battle.caveat}.`,
  battle.first > 1 && `This log goes on from a saved state, so it has no record before #${battle.first}.`,
].filter(Boolean);
fill(byId("notice"), notices.map((text) => el("span", text))).hidden = !notices.length;
if (steps.length) openBattle();
document.body.ariaBusy = false;
