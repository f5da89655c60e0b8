"""Choosing the combatants, abilities, statuses and tags that a generated input names."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from random import Random

from attrs import evolve

from tiltyard.combat.loading.walking import all_effects
from tiltyard.messages import Ability, Fighter, Rules, effects
from tiltyard.messages.statuses import MOST_SETTLEMENTS

from .scenes import Scene, SceneInstance

NONSENSE = "nonsense"


class Picker:
    """Every choice comes from `dice`. Now and then it names something that does not exist."""

    def __init__(self, rules: Rules, roster: Sequence[Fighter], dice: Random) -> None:
        self.rules, self.roster, self.dice = rules, roster, dice
        self.scene = Scene(rules, roster)
        self.effects, self.tags = _vocabulary(rules)
        self.listened = 1, 1
        self._focus = dice.randint(1, len(roster))
        self._favourite = self.name(rules.statuses)
        self._pressed: dict[int, str] = {}

    def rarely(self) -> bool:
        return self.dice.random() > 0.95

    def name(self, known: Iterable[str]) -> str:
        names = tuple(known)
        return self.dice.choice(names) if names and not self.rarely() else NONSENSE

    def anybody(self) -> int:
        scene = self.scene
        if not scene.fighters or self.rarely():
            return self.dice.choice((*scene.fallen, scene.spawned + 1))
        return self.dice.choice(list(scene.fighters))

    def who(self) -> int:
        """Conflicts need several inputs about one combatant, so most go to one that is busy."""
        roll, scene = self.dice.random(), self.scene
        if roll < 0.5 and (open := scene.in_window()):
            return self.dice.choice(open)
        if roll < 0.35 and scene.running:
            return self.running().who
        return self._focus if roll < 0.65 and self._focus in scene.fighters else self.anybody()

    def target(self, button: str | None = None) -> int | None:
        ability = self.rules.abilities.get(button or "")
        if ability and ability.revives and self.scene.fallen:
            return self.dice.choice(self.scene.fallen)
        return self.anybody() if self.dice.random() > 0.8 else None

    def button(self, who: int) -> str:
        dice, abilities, fighter = self.dice, self.rules.abilities, self.scene.fighters.get(who)
        own = fighter.abilities if fighter else None
        buttons = self.rules.buttons if own is None else own
        button = self.name(abilities if dice.random() > 0.9 else buttons)  # A status may lend any.
        windowed = [name for name in buttons if name in abilities and abilities[name].window]
        if windowed and not self.scene.is_busy(who) and dice.random() > 0.6:
            button = dice.choice(windowed)
        elif dice.random() > 0.6:  # Again: for combos, cooldowns and instances that overlap.
            button = self._pressed.get(who, button)
        self._pressed[who] = button
        return button

    def running(self) -> SceneInstance:
        return self.dice.choice(list(self.scene.running.values()))

    def instance(self) -> SceneInstance:
        dice, scene = self.dice, self.scene
        if scene.running and dice.random() < 0.75:
            return self.running()
        if scene.ended and not self.rarely():
            return dice.choice(scene.ended[-3:])
        name = self.name(self.rules.abilities)
        ability = self.rules.abilities.get(name) or Ability()
        return SceneInstance(self.who(), dice.randint(1, 4), name, ability)

    def status(self) -> str:
        return self._favourite if self.dice.random() < 0.5 else self.name(self.rules.statuses)

    def tag(self) -> str:
        return self.dice.choice(self.tags)

    def duration(self, status: str) -> int | None:
        """A duration in the unit of the status's clock, or None for its default."""
        known = self.rules.statuses.get(status)
        if self.rarely():
            return MOST_SETTLEMENTS + self.dice.randint(0, 1)
        return self.dice.choice((None, None, 1, 20 if known and known.duration_ticks else 3))


@lru_cache(maxsize=64)
def _vocabulary(rules: Rules) -> tuple[tuple[effects.Effect, ...], tuple[str, ...]]:
    """The rules' effects that the host may fire too, and the tags that matter to the rules."""
    fired = [effect for _, effect in all_effects(rules)]
    tags = {"chaos.marked"} | {each.tag for each in fired if isinstance(each, effects.Hold)}
    tags.update(*(each.holds for each in rules.abilities.values()))
    tags.update(*(each.holds + each.kinds for each in rules.statuses.values()))
    tags.update(*(each.types for each in fired if isinstance(each, effects.Damage)))
    asked = (rules.gate, rules.turn_requires, *(each.requires for each in rules.abilities.values()))
    for condition in filter(None, (*asked, *(each.when for each in fired))):
        tags.update(condition.all, condition.any, condition.none)
    # Leave hooks out: one may assume that it is called only by the abilities that name it.
    usable = (
        evolve(each, selector=None)
        for each in fired
        if not isinstance(each, effects.Custom) and not effects.is_sustained(each)
    )
    return tuple(usable), tuple(sorted(tags))
