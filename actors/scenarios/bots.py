"""Bots, as a designer writes them in a scenario, and their faults."""

from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from typing import Annotated, TypeAlias

from attrs import frozen

from tiltyard.combat.loading.formulas import formula_problems
from tiltyard.combat.loading.walking import Formulas, Sees, dangling, entries, named
from tiltyard.messages import Ability, Fighter, MayTarget, Problem, Rules
from tiltyard.messages.codec.reading import sound
from tiltyard.messages.problems import Place, quote
from tiltyard.messages.scalars import Between, Formula, Name, Ticks


class Aim(StrEnum):
    """Whom a bot names. The weakest has the least health, and allies include the bot itself."""

    SELF = "self"
    FRONTMOST = "frontmost"
    WEAKEST_ENEMY = "weakest_enemy"
    STRONGEST_ENEMY = "strongest_enemy"
    RANDOM_ENEMY = "random_enemy"
    WEAKEST_ALLY = "weakest_ally"
    RANDOM_ALLY = "random_ally"

    @property
    def at_allies(self) -> bool:
        return self in (Aim.SELF, Aim.WEAKEST_ALLY, Aim.RANDOM_ALLY)


@frozen(kw_only=True)
class Action:
    """Something that a bot may press."""

    ability: Name
    """A button."""
    if_: Formula | None = None
    """Over `caster` and `target`. The best target for whom it holds is named."""
    target: Aim | None = None
    """Whom it names; by default nobody. The weakest has the least health."""
    queue: bool = False
    """It is pressed in an input window too."""


@frozen(kw_only=True)
class Bot:
    """How a combatant fights in a simulation."""

    actions: Annotated[tuple[Action, ...], Between(0, 256)] | None = None
    """It takes the first whose ability can start and whose `if` holds."""
    reaction: Ticks | Formula = 0
    """From choosing to pressing. An expression reads `caster`."""
    plans: bool = False
    """It sends a `plan` for each round, and no presses."""


Bots: TypeAlias = Annotated[Mapping[Name, Bot], Between(0, 4096)]


def bot_problems(bots: Bots, combatants: tuple[Fighter, ...], rules: Rules) -> Iterator[Problem]:
    """A bot goes by the name of some combatants, or of one of the rules' `fighters`."""
    if not bots or not sound(combatants, rules.fighters, rules.abilities):
        return
    buttons = _buttons_by_name(combatants, rules)
    for name, bot in named(bots):
        yield from dangling("combatant", name, buttons, ("bots", name))
        yield from formula_problems(_formulas(bot, ("bots", name)), rules)
        for index, action in entries(bot.actions):
            place = "bots", name, "actions", index
            yield from dangling("ability", action.ability, rules.abilities, (*place, "ability"))
            if (ability := rules.abilities.get(action.ability)) and sound(ability):
                yield from _action_problems(action, ability, buttons.get(name), place)


def _buttons_by_name(combatants: tuple[Fighter, ...], rules: Rules) -> dict[str, set[str]]:
    """All that those of each name might come to press, with what any status lends."""
    lent = {name for _, each in named(rules.statuses) for _, name in entries(each.abilities)}
    buttons: dict[str, set[str]] = {}
    for name, each in (
        *((one.name, one) for _, one in entries(combatants)),
        *named(rules.fighters),
    ):
        own = each.abilities if each.abilities is not None and sound(each.abilities) else None
        buttons.setdefault(name, set(lent)).update(rules.abilities if own is None else own)
    return buttons


def _formulas(bot: Bot, place: Place) -> Formulas:
    if isinstance(bot.reaction, str):
        yield (*place, "reaction"), bot.reaction, Sees.CASTER
    for index, action in entries(bot.actions):
        if isinstance(action.if_, str):
            yield (*place, "actions", index, "if"), action.if_, Sees.TARGET


def _action_problems(
    action: Action, ability: Ability, buttons: Collection[str] | None, place: Place
) -> Iterator[Problem]:
    name = quote(action.ability)
    if buttons is not None and action.ability not in buttons:
        yield Problem((*place, "ability"), f"{name} is not among this combatant's `abilities`")
    if action.target and sound(action.target) and _is_whole(ability):
        forbidden = MayTarget.ENEMY if action.target.at_allies else MayTarget.ALLY
        if ability.targets is forbidden:
            yield Problem((*place, "target"), f"{name} may name only an {forbidden}")


def _is_whole(ability: Ability) -> bool:
    markers = ability.markers
    return sound(markers) and all(
        sound(each) and sound(each.effects) and sound(*each.effects) for each in markers
    )
