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
const about = [battle.file, counted(battle.recap.ticks, "tick"), `seed ${battle.seed}`, `version ${battle.version}`];
fill(byId("about"), about.join(" · "));
const notices = [
  battle.caveat && `This log ${battle.caveat}.`,
  battle.first > 1 && `This log goes on from a saved state, so it has no record before #${battle.first}.`,
].filter(Boolean);
fill(byId("notice"), notices.map((text) => el("span", text))).hidden = !notices.length;
if (steps.length) openBattle();
document.body.ariaBusy = false;
