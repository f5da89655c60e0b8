// The end screen: who won, the recap, and the way to the inspector.

import { $, bars, make, write } from "./dom.js";
import { forPlayers, inSeconds } from "./words.js";

const VERDICTS = { hero: "The King has fallen!", enemy: "The King has won." };
const FATES = { survived: "survived", fell: "fell", replaced: "gave up its seat" };
const AGAIN_MS = 1000;

/** The `signal` says that the player has gone on to another fight. */
export async function showEnd({ fight, token }, winner, signal) {
  write($("#end h2"), VERDICTS[winner] ?? "The fight was stopped.");
  write($("#summary"), "Reading the fight's log…");
  $("#recap").hidden = $("#inspect").hidden = true;
  $("#end").hidden = false;
  $("#end h2").focus();
  while (!signal.aborted) {
    const { recap, trouble } = await fetchReport(fight, signal).catch(() => ({}));
    if (trouble) return write($("#summary"), trouble);
    if (recap) return showRecap(recap, `/inspector/${fight}`, parseInt(token));
    await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
  }
}

async function fetchReport(fight, signal) {
  const response = await fetch(`/recap/${fight}`, { signal });
  return response.status === 404 ? { trouble: "Its log is no longer kept." } : response.json();
}

function showRecap(recap, inspector, who) {
  const you = recap.heroes.find((each) => each.who === who);
  const moments = you?.last_moments ?? [];
  const linkTo = (seq) => ({ href: seq ? `${inspector}#${seq}` : inspector, target: "_blank", hidden: false });

  write($("#summary"), `It took ${inSeconds(recap.ticks, recap.tick_rate, 0)}. This recap comes from its log, which has a reason for every decision.`);
  $("#recap tbody").replaceChildren(...recap.heroes.map((hero) => heroRow(hero, hero === you)));
  showSources($("#dealt"), you?.dealt_by, "hero");
  showSources($("#lost"), you?.lost_to, "enemy");
  $("#fall").hidden = !moments.length;
  $("#fall ol").replaceChildren(
    ...moments.map(({ seq, tick, seconds, sentence }) => {
      const when = make("small", seconds ? `${seconds.toFixed(1)} s before` : "at the end");
      return make("li", when, Object.assign(make("a", forPlayers(sentence, tick, recap.tick_rate)), linkTo(seq)));
    }),
  );
  Object.assign($("#inspect"), linkTo(moments.at(-1)?.seq ?? recap.last_death));
  $("#recap").hidden = false;
}

function heroRow({ name, dealt, lost, absorbed, healed, fate }, mine) {
  const notes = [mine && "you", FATES[fate]].filter(Boolean).join(", ");
  const figures = [dealt, lost, absorbed, healed].map((each) => make("td", each.toLocaleString("en")));
  const row = make("tr", make("th", name, " ", make("small", notes)), ...figures);
  row.className = mine ? "you" : fate;
  return row;
}

function showSources(parent, sources = {}, kind) {
  const ranked = Object.entries(sources).filter(([, health]) => health).sort((a, b) => b[1] - a[1]);
  bars(parent, ranked.map(([name, figure]) => ({ name, figure, part: figure / ranked[0][1], kind })));
}
