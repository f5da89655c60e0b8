"""The game under test: its rules, its roster, its inputs and the host's code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, cycle
from typing import TypedDict, Unpack

from attrs import evolve, field, frozen

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import never_runs
from tiltyard.logs.journal import Json
from tiltyard.messages import Animation, BadInput, Fighter, Problem, Rules, To, effects, read
from tiltyard.messages.problems import unknown
from tiltyard.messages.scalars import MAX_INT

from ..battle import Battle
from ..engine.setup import Setup
from ..opening import FighterList
from ..scenarios.files import Scenario
from ..spreading import HookSource, fresh_hooks
from .cases import Input, Step
from .inputs import EVERYTHING, USUAL, Kind

UserInvariant = Callable[[list[Json]], object]

_MOST_PARTNERS = 8
_USES_AFFORDED = 6
_GUESSED_COST = 30  # of an expression, or of a resource that is only read


class HostCode(TypedDict, total=False):
    """The parts of a `Game` that no file can hold."""

    hooks: HookSource
    host: Callable[[Battle], object] | None
    frame: Callable[[Battle], object] | None
    invariants: Sequence[UserInvariant]
    commands: Sequence[Kind]


@frozen
class Game:
    """What chaos plays: your rules, and any of your own code."""

    rules: Rules
    roster: FighterList | None = None
    """By default a few on each side, who have every ability and share out the permanent statuses.
    """
    steps: Sequence[Input | tuple[Input, ...]] | None = None
    """Commands, `Listen` and `Unlisten`. A tuple of them enters together. By default they are
    generated.
    """
    hooks: HookSource = field(default=None, kw_only=True)
    """Your `Hooks`. If they keep state and have no `copy`, a function that makes them for each run.
    """
    host: Callable[[Battle], object] | None = field(default=None, kw_only=True)
    """Called with each run's battle as it opens, to attach watchers and listeners."""
    frame: Callable[[Battle], object] | None = field(default=None, kw_only=True)
    """Called with the battle after each tick that the steps wait. It may look, and `submit`."""
    commands: Sequence[Kind] = field(default=USUAL, kw_only=True)
    """The kinds of input to generate, by name, and functions that make your own."""
    invariants: Sequence[UserInvariant] = field(default=(), kw_only=True)
    """Each is given a finished run's records, which end with a `snapshot` of everybody and the
    footer. It objects by raising or by returning False.
    """
    fighters: tuple[Fighter, ...] = field(init=False)

    @fighters.default
    def _checked_roster(self) -> tuple[Fighter, ...]:
        return fighters_of(self.rules, self.roster)

    def __attrs_post_init__(self) -> None:
        # Check the arguments now, so that a caller's mistake is not reported as a violation.
        Setup.of(self.rules, self.fighters, 0, "chaos").check_hooks(self.make_hooks())
        read(tuple[Input, ...], [step.input for step in self.script()], ("steps",))
        for kind in self.commands:
            if isinstance(kind, str) and kind not in EVERYTHING:
                raise BadInput([Problem(("commands",), unknown("kind", kind, EVERYTHING))])
        for each in (*self.invariants, *self.commands, self.host, self.frame):
            if never_runs(each):
                raise TypeError(f"{each!r} would never run: make it a plain function")

    @classmethod
    def of(cls, scenario: Scenario, **code: Unpack[HostCode]) -> "Game":
        """A scenario's rules, roster and steps. If it has no steps, inputs are generated."""
        return cls(scenario.rules, scenario.combatants, scenario.steps or None, **code)

    def make_hooks(self) -> Hooks:
        return fresh_hooks(self.hooks)

    def script(self) -> Iterator[Step]:
        numbers = count(1)
        for entry in self.steps or ():
            together = entry if isinstance(entry, tuple) else (entry,)
            for place, each in enumerate(together, start=1):
                yield Step(next(numbers), each, with_next=place < len(together))


def fighters_of(rules: Rules, roster: FighterList | None) -> tuple[Fighter, ...]:
    roster = _sparring_partners(rules) if roster is None else roster
    return Setup.of(rules, roster, 0, "chaos").combatants


def _sparring_partners(rules: Rules) -> Iterable[Fighter]:
    costs = dict.fromkeys(rules.resources, _GUESSED_COST)
    for ability in rules.abilities.values():
        for name, cost in ability.cost.items():
            costs[name] = max(costs.get(name, 0), cost if isinstance(cost, int) else _GUESSED_COST)
    resources = {name: min(_USES_AFFORDED * cost, MAX_INT) for name, cost in costs.items()}
    instant = tuple(name for name in rules.buttons if not rules.abilities[name].ticks)
    gear = [name for name, each in rules.statuses.items() if each.permanent][:32]
    worn = tuple(effects.Grant(status=name, to=To.SELF) for name in gear)
    sides = cycle(rules.sides)
    first, second = next(sides), next(sides)
    partners = [
        Fighter(name="hero", side=first, round_attack=3, on_spawn=worn[::2]),
        Fighter(name="player", side=first, animation=Animation.CLIENT),
        Fighter(name="brute", side=second, armour=10, on_spawn=worn[1::2]),
        Fighter(name="caster", side=second, turn=instant[-3:]),
        *(Fighter(name="rival", side=side) for side in rules.sides[2:]),
    ][: min(_MOST_PARTNERS, rules.limits.combatants)]
    return [evolve(each, resources=resources) for each in partners]
