// Where each record lies along the timeline, and which stretch of it is in view.
//
// Many records share a tick, and a turn-based battle may never leave tick 0. So by default each
// record takes one unit, and time that passes takes a little more. True to time, each tick takes
// one unit, and its records share it.

const axis = { places: null, length: 0, left: 0, span: 1, width: 1 };

function layOutAxis(scale) {
  const places = new Float64Array(steps.length + 2); // each record's, between those of the two ends
  const sharing = grouped(steps, (step) => step.tick);
  let { tick } = steps[0];
  for (const [before, step] of steps.entries()) {
    const peers = sharing(step.tick); // After a crash ticks may go back, but the axis does not.
    places[before + 1] =
      scale === "ticks"
        ? Math.max(places[before], step.tick - steps[0].tick + Math.min(1, (step.seq - peers[0].seq) / peers.length))
        : places[before] + (isWait(step) ? 0.1 : 1) + Math.sqrt(Math.max(0, step.tick - tick));
    tick = step.tick;
  }
  axis.length = places[steps.length + 1] = places[steps.length] + 1;
  axis.places = places;
}

/** A span that is still open has no end, and one from a saved state starts before the log. */
const alongAxis = (seq = Infinity) => axis.places[clamp(seq - battle.first + 1, 0, steps.length + 1)];

/** Pixels from the left edge of the lanes. */
const xOf = (seq) => ((alongAxis(seq) - axis.left) / axis.span) * axis.width;

function setView(left, span) {
  const margin = axis.length * 0.01;
  axis.span = clamp(span, axis.length / steps.length / 4, axis.length + 2 * margin);
  const edge = Math.min(margin, axis.span * 0.01);
  axis.left = clamp(left, -edge, axis.length + edge - axis.span);
}

/** Zoom, keeping still what lies at pixel `x`. */
function zoomAt(x, factor) {
  const share = x / axis.width;
  const still = axis.left + share * axis.span;
  setView(axis.left, axis.span * factor);
  setView(still - share * axis.span, axis.span);
}

/** Show about this many records around one. */
function viewAround(seq, count) {
  const span = (axis.length * count) / steps.length;
  setView(alongAxis(seq) - span / 2, span);
}

/** Those of `items` that are in view, thinned to one in each `gap` pixels. */
function* thinned(items, seqOf, gap, from = -gap) {
  for (let x = from; ; ) {
    const item = items[bisect(items, (each) => xOf(seqOf(each)) >= x)];
    if (!item || xOf(seqOf(item)) > axis.width) return;
    yield item;
    x = xOf(seqOf(item)) + gap;
  }
}
