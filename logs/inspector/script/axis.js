// Where each record lies along the timeline, and which stretch of it is in view.
//
// Many records share a tick, and a turn-based battle may never leave tick 0. So by default each
// record takes one unit, and time that passes takes a little more. True to time, each tick takes
// one unit, and its records share it.

const axis = { places: null, length: 0, left: 0, span: 1, width: 1 };

function layOutAxis(scale) {
  const places = new Float64Array(steps.length + 2); // by seq; the last is where open bars end
  const sharing = grouped(steps, (step) => step.tick);
  let { tick } = steps[0];
  for (const step of steps) {
    const peers = sharing(step.tick);
    places[step.seq] =
      scale === "ticks"
        ? step.tick + (step.seq - peers[0].seq) / peers.length
        : places[step.seq - 1] + (isWait(step) ? 0.1 : 1) + Math.sqrt(Math.max(0, step.tick - tick));
    tick = step.tick;
  }
  axis.length = places[steps.length + 1] = places[steps.length] + 1;
  axis.places = places;
}

/** Pixels from the left edge of the lanes. An open span's end is undefined. */
const xOf = (seq = steps.length + 1) => ((axis.places[seq] - axis.left) / axis.span) * axis.width;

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
  setView(axis.places[seq] - span / 2, span);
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
