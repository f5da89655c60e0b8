// Which record is chosen, which records the filters let through, and the link to the chosen one.

const cursor = { step: steps[0], shown: steps, views: [] };

function choose(step) {
  if (!step) return;
  cursor.step = step;
  for (const show of cursor.views) show(step);
  rememberSoon();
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

// Browsers limit how often a page may change its address, and a held key would pass the limit.
let remembering;
function rememberSoon() {
  clearTimeout(remembering);
  remembering = setTimeout(remember, 150);
}

function remember() {
  if (location.hash !== `#${cursor.step.seq}`) history.replaceState(null, "", `#${cursor.step.seq}`);
}

const stepInLink = (hash) => stepAt(Number(hash.slice(1)));

/** Choose a record so that the browser's Back button returns. */
function jumpTo(step) {
  if (!step || step === cursor.step) return;
  remember();
  history.pushState(null, "", `#${step.seq}`);
  choose(step);
}

function setUpLinks() {
  addEventListener("hashchange", () => choose(stepInLink(location.hash)));
  addEventListener("click", (event) => {
    const anchor = event.target.closest("a");
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    jumpTo(stepInLink(anchor.hash));
  });
}
