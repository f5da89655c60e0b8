// What came of the player's presses: the reasons for refusals, and what the lag has cost.

import { $, make, write } from "./dom.js";
import { lag } from "./lag.js";
import { forPlayers, inSeconds } from "./words.js";

const MOST_REASONS = 12;

export class Verdicts {
  #player;
  #remark;

  /** `remark(words)` shows a few words beside the hero. */
  constructor(player, remark) {
    this.#player = player;
    this.#remark = remark;
    player.on("event", (event) => this.#notice(event));
    $("#reasons").replaceChildren();
    this.#startTally();
    $("#lag").onchange = () => this.#startTally();
  }

  async follow({ answer, verdict }) {
    const seenAt = Math.floor(this.#player.tick);
    try {
      const { record } = await answer;
      count($("#presses"));
      if (record.tick <= seenAt) count($("#on-time"));
      const { accepted, why, record: { reason, tick, blockers } } = await verdict;
      const veto = blockers?.find((each) => each.reason === "vetoed");
      if (veto) this.#remark(veto.why);
      if (!accepted) showReason(reason, forPlayers(why, tick, this.#player.state.tick_rate));
    } catch (error) {
      if (!this.#player.ending) showReason(error.code, error.detail);
    }
  }

  #notice({ event, reason, effect, who, by, via, tick }) {
    const { me, combatants, tick_rate } = this.#player.state;
    const dodge = me.running.find((each) => each.ability === "dodge");
    const evaded = event === "effect" && reason === "gated" && effect === "damage" && who === me.who;
    if (!(evaded && dodge && combatants.get(by)?.tags.includes("boss"))) return;
    const spare = inSeconds(tick - dodge.timeline.started, tick_rate, 2);
    write($("#dodged"), `You dodged his ${via} with ${spare} to spare, at ${lag()} ms.`);
  }

  #startTally() {
    for (const tally of [$("#on-time"), $("#presses")]) write(tally, 0);
    write($("#dodged"), "");
  }
}

const count = (tally) => write(tally, Number(tally.textContent) + 1);

/** A run of refusals for one reason shows only its latest. */
function showReason(reason, words) {
  const [reasons, latest] = [$("#reasons"), $("#reasons li")];
  if (latest?.dataset.reason === reason) latest.remove();
  reasons.prepend(make("li", words));
  reasons.firstChild.dataset.reason = reason;
  reasons.children[MOST_REASONS]?.remove();
}
