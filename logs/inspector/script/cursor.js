// Which record is chosen, and which records the filters let through.

const cursor = { step: steps[0], shown: steps, views: [] };

function choose(step) {
  if (!step) return;
  cursor.step = step;
  keepingFocus(() => cursor.views.forEach((show) => show(step)));
}

/** Drawing replaces elements. The focus goes to the like of the one that had it, or to the decision. */
function keepingFocus(draw) {
  const had = document.activeElement;
  const card = had.closest(".card");
  draw();
  if (had.isConnected) return;
  const like = [...card.querySelectorAll(had.tagName)].find((each) => Object.is(seqOf(each), seqOf(had)) && each.tabIndex >= 0);
  (like ?? document.querySelector("#decision h2 a")).focus({ preventScroll: true });
}

/** The place among the shown records of the first whose `seq` is this or later. */
const placeOf = (seq) => bisect(cursor.shown, (step) => step.seq >= seq);

/** Step through the shown records, also from a record that the filters hide. */
function stepBy(count) {
  const { step, shown } = cursor;
  const [before, after] = [placeOf(step.seq), placeOf(step.seq + 1)];
  if (count > 0 && after < shown.length) choose(shown[Math.min(after + count, shown.length) - 1]);
  if (count < 0 && before > 0) choose(shown[Math.max(before + count, 0)]);
}

function stepToRefusal(direction) {
  const { step, shown } = cursor;
  let place = direction > 0 ? placeOf(step.seq + 1) : placeOf(step.seq) - 1;
  while (shown[place] && !ruleOf(shown[place]).refuses) place += direction;
  choose(shown[place]);
}
