// Whom each button is aimed at. The player may choose one foe and one friend, until they fall.

const SIDES = { slash: "enemy", bash: "enemy", mend: "hero" };

export class Targets {
  #chosen = { enemy: null, hero: null };
  #player;
  #stage;

  constructor(player, stage) {
    this.#player = player;
    this.#stage = stage;
  }

  /** With no choice: the most hurt friend, the nearest foe, or for a bash the King whose roots it would break. */
  of(button) {
    const living = this.#living(SIDES[button]);
    const least = (measure) => living.toSorted((a, b) => measure(a) - measure(b))[0];
    const entangling = (them) => them.running.some(({ ability }) => ability === "entangle");
    return (
      living.find((them) => this.isChosen(them)) ??
      (button === "bash" ? living.find(entangling) : null) ??
      least((them) => (button === "mend" ? them.health : this.#distance(them)))
    );
  }

  isChosen({ who, side, health }) {
    return health > 0 && this.#chosen[side] === who;
  }

  choose(who) {
    const them = this.#player.state.combatants.get(who);
    if (them?.health) this.#chosen[them.side] = who;
  }

  toggle(who) {
    const them = this.#player.state.combatants.get(who);
    if (them && this.isChosen(them)) this.#chosen[them.side] = null;
    else this.choose(who);
  }

  /** Each of that side in turn, and then nobody. */
  cycle(side) {
    const living = this.#living(side);
    this.#chosen[side] = living[living.findIndex((them) => this.isChosen(them)) + 1]?.who;
  }

  #living(side) {
    return [...this.#player.state.combatants.values()].filter((them) => them.side === side && them.health);
  }

  #distance({ who }) {
    const places = this.#stage.scene?.places ?? {};
    const [here, there] = [places[this.#player.state.you.who], places[who]];
    return here && there ? Math.hypot(here[0] - there[0], here[1] - there[1]) : Infinity;
  }
}
