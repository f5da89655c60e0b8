"""Bots as a designer writes them in a scenario, and the checks on them."""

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
    """Whom a bot targets. The weakest has the least health, and allies include the bot itself."""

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
    """A condition on `caster` and `target`. The bot picks the best target for which it is true."""
    target: Aim | None = None
    """Whom the press targets; by default nobody. The weakest has the least health."""
    queue: bool = False
    """Also press it during an input window, where it is queued."""


@frozen(kw_only=True)
class Bot:
    """How a combatant fights in a simulation."""

    actions: Annotated[tuple[Action, ...], Between(0, 256)] | None = None
    """The bot takes the first action whose ability can start and whose `if` is true."""
    reaction: Ticks | Formula = 0
    """Ticks between choosing and pressing. An expression may read `caster`."""
    plans: bool = False
    """The bot sends a `plan` for each round instead of pressing."""


Bots: TypeAlias = Annotated[Mapping[Name, Bot], Between(0, 4096)]


def bot_problems(bots: Bots, combatants: tuple[Fighter, ...], rules: Rules) -> Iterator[Problem]:
    """Check the bots. Each must be named after a combatant or one of the rules' `fighters`."""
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
    """Every button that combatants of each name could press, including any that a status lends."""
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
        yield (*place, "reaction"), bot.reaction, Sees.CASTER | Sees.BATTLE | Sees.DICE
    for index, action in entries(bot.actions):
        if isinstance(action.if_, str):
            yield (*place, "actions", index, "if"), action.if_, Sees.EFFECT & ~Sees.ABILITY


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
