// Keys, buttons, and dragging the timeline.

// What each does, its keys, and the id of its button if it has one.
const ACTIONS = [
  [() => stepBy(1), ["ArrowRight", "ArrowDown", "j"], "forward"],
  [() => stepBy(-1), ["ArrowLeft", "ArrowUp", "k"], "back"],
  [() => stepBy(10), ["PageDown"]],
  [() => stepBy(-10), ["PageUp"]],
  [() => choose(cursor.shown[0]), ["Home"], "first"],
  [() => choose(cursor.shown.at(-1)), ["End"], "last"],
  [() => stepToRefusal(1), ["n"]],
  [() => stepToRefusal(-1), ["p"]],
  [() => jumpTo(stepAt(cursor.step.cause)), ["c"]],
  [() => zoom(1 / 2), ["+", "="], "zoom-in"],
  [() => zoom(2), ["-"], "zoom-out"],
  [() => zoom(Infinity), ["0"], "zoom-fit"],
  [() => byId("search").focus(), ["/"]],
  [() => (openTab("tags"), rememberSoon(), byId("query").focus()), ["q"]],
  [() => byId("keys").togglePopover(), ["?"]],
];

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("select, #search, #query, pre")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input"))) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const [act] = ACTIONS.find(([, keys]) => keys.includes(event.key)) ?? [];
  if (!act) return;
  event.preventDefault();
  act();
}

function onWheel(event) {
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
  if (event.ctrlKey) zoom(2 ** clamp(event.deltaY / 100, -0.5, 0.5), event.clientX - byId("ticks").getBoundingClientRect().left);
  else if (sideways) pan(sideways);
  else return;
  event.preventDefault();
}

/** Pan once the pointer has moved far enough to be no click. Capturing it also stops the click. */
function onPointerDown(down) {
  if (down.button !== 0 || !down.target.closest(".plot")) return;
  let x = down.clientX;
  tracks.onpointermove = (move) => {
    if (!move.buttons) return (tracks.onpointermove = null);
    if (!tracks.hasPointerCapture(move.pointerId) && Math.abs(move.clientX - x) < 4) return;
    tracks.setPointerCapture(move.pointerId);
    pan(x - move.clientX);
    x = move.clientX;
  };
}

function setUpControls() {
  for (const [act, , id] of ACTIONS) if (id) byId(id).onclick = act;
  // A list that was used with the mouse gives the arrow keys back to stepping.
  for (const select of document.querySelectorAll("select")) {
    select.onpointerdown = () => select.addEventListener("change", () => select.blur(), { once: true });
  }
  const scrub = byId("scrub");
  [scrub.min, scrub.max] = [steps[0].seq, steps.at(-1).seq];
  scrub.oninput = () => choose(stepAt(scrub.valueAsNumber));
  byId("timeline").addEventListener("wheel", onWheel, { passive: false });
  tracks.onpointerdown = onPointerDown;
  tracks.ondragstart = () => false;
  addEventListener("keydown", onKey);
  cursor.views.push(showDecision, (step) => (scrub.value = step.seq));
}
