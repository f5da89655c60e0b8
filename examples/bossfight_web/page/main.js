// Takes a seat, plays it, and shows the end.

import { Controls } from "./controls.js";
import { $, say, write } from "./dom.js";
import { showEnd } from "./ending.js";
import { Game } from "./game.js";
import { findSeat, forget, ownSeat } from "./lobby.js";

const TROUBLES = {
  away: "The server is away. Reconnecting…",
  stalled: "The server has stalled. Waiting for it…",
};
const REPLACED = "Your hero is now played in another tab. Reload to take it back.";
const FAILED = "This fight has failed on the server. Reload for another.";
const PATIENCE_MS = 3000;

let game = null;
const controls = new Controls(() => game);

async function join(fight) {
  const { seat, note } = await findSeat(fight, (error) =>
    say($("#trouble"), error ? `No seat yet: ${error.detail}. Trying again…` : TROUBLES.away),
  );
  play(seat, note);
}

function play(seat, note) {
  history.replaceState(null, "", `/?fight=${seat.fight}`);
  write($("#fight"), `The fight at ${nameOf(seat.fight)}`);
  Object.assign($("#invite"), { hidden: false, href: location.href });
  say($("#note"), note && `${note}, so you are in another fight: ${nameOf(seat.fight)}.`);
  controls.goal = null;
  const { player } = (game = new Game(seat));
  const showTrouble = () => player.ending || say($("#trouble"), TROUBLES[player.connection]);
  setTimeout(showTrouble, PATIENCE_MS); // in case it never connects
  player.on("connection", (connection) => {
    showTrouble();
    if (connection === "connected") controls.repeat();
  });
  player.on("end", (ending) => leave(seat, ending));
}

function leave(seat, { code, winner }) {
  if (code === "replaced") return say($("#trouble"), REPLACED);
  $("#game").hidden = $("#invite").hidden = $("#note").hidden = $("#trouble").hidden = true;
  game = null;
  if (code === "over") return finish(seat, winner);
  forget(seat);
  if (code === "unauthorized" || code === "left") return join(seat.fight);
  history.replaceState(null, "", "/");
  say($("#trouble"), FAILED);
}

function finish(seat, winner) {
  const leaving = new AbortController();
  showEnd(seat, winner, leaving.signal);
  $("#again").onclick = () => {
    leaving.abort();
    $("#end").hidden = true;
    forget(seat);
    join("");
  };
}

/** As names.py has it: `bossfight-misty-hollow-4f2a9c01` is Misty Hollow. */
const nameOf = (fight) => fight.split("-").slice(1, 3).map((word) => word[0].toUpperCase() + word.slice(1)).join(" ");

const [invited, seat] = [new URLSearchParams(location.search).get("fight"), ownSeat()];
if (seat?.token && (!invited || invited === seat.fight)) play(seat);
else join(invited ?? "");

requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  game?.draw(controls.goal);
});
