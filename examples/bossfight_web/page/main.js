// Takes a seat in the lobby, plays it, and shows the end. The tab remembers its seat, for a reload.

import { Controls } from "./controls.js";
import { $, say, write } from "./dom.js";
import { showOver, showReport } from "./ending.js";
import { Game } from "./game.js";
import { Lobby } from "./lobby.js";

const TROUBLES = {
  away: "The server is away. Reconnecting…",
  stalled: "The server has stalled. Waiting for it…",
};
const ENDINGS = {
  replaced: "Your hero is now played in another tab. Reload to take it back.",
  battle_failed: "This fight has failed on the server. Reload for another.",
};

const invited = new URLSearchParams(location.search).get("fight");
let seat = JSON.parse(sessionStorage.getItem("seat"));
if (!seat || (invited && invited !== seat.fight)) seat = { fight: invited ?? "", token: "" };
let game = null;
let refusal = null;

const lobby = new Lobby({
  hello: () => seat,
  lost: () => showTrouble(refusal ?? TROUBLES.away),
  frame(frame) {
    if (frame.type === "scene") return game?.see(frame);
    refusal = frame.code === "full" ? `No seat yet: ${frame.detail}. Trying again…` : null;
    if (frame.type === "seat") sit(frame);
    if (frame.type === "over") finish(frame);
    if (frame.type === "report") {
      lobby.close();
      showReport(frame, parseInt(seat.token));
    }
  },
});
const controls = new Controls({
  walk: (step) => lobby.send(step),
  press: (button) => game?.press(button),
  placeAt: (event) => game?.stage.placeAt(event),
});

function sit({ fight, name, token, note }) {
  if (!game || token !== seat.token) {
    remember({ fight, token });
    say($("#note"), note && `${note}, so you are in another fight: ${name}.`);
    showName(name, fight);
    game?.close();
    game = new Game(fight, token);
    game.player.on("connection", followConnection);
    controls.goal = null;
  }
  showTrouble(null);
  controls.repeat();
}

function followConnection(connection) {
  const ending = ENDINGS[game.player.ending?.code];
  if (ending) lobby.close();
  if (connection === "stalled") lobby.dial(); // Its socket has no heartbeat to find that out by.
  showTrouble(ending);
}

/** A stall is the more exact news, and the lobby may be back before the battle is. */
function showTrouble(words) {
  const connection = game?.greeted && game.player.connection;
  say($("#trouble"), TROUBLES[connection] ?? words);
}

function finish(over) {
  game?.close();
  game = null;
  showName(over.name, null);
  say($("#note"), null);
  showTrouble(null);
  showOver(over);
}

function showName(name, fight) {
  write($("#fight"), name ? `The fight at ${name}` : "");
  Object.assign($("#invite"), { hidden: !fight, href: `/?fight=${fight}` });
  $("#end").hidden = true;
}

function remember(taken) {
  seat = taken;
  sessionStorage.setItem("seat", JSON.stringify(seat));
  history.replaceState(null, "", seat.fight ? `/?fight=${seat.fight}` : "/");
}

$("#again").onclick = () => {
  if (seat.token) remember({ fight: "", token: "" });
  lobby.dial();
};

lobby.dial();
requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  game?.draw(controls.goal);
});
