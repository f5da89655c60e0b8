"""What chaos is aimed at."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction
from itertools import count
from typing import TypedDict, Unpack

from attrs import field, frozen

from tiltyard.combat import Hooks
from tiltyard.logs.journal import Json
from tiltyard.messages import Animation, Fighter, Rules, Side, Wait, read
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS

from ..battle import Battle
from ..engine.setup import Setup
from ..opening import FighterList
from ..scenarios.files import Scenario
from .cases import Input, Step

UserInvariant = Callable[[list[Json]], object]

_MOST_ROUNDS_A_WAIT = 20


class HostCode(TypedDict, total=False):
    """The parts of a `Game` that no file can hold."""

    hooks: Hooks | Callable[[], Hooks | None] | None
    host: Callable[[Battle], object] | None
    invariants: Sequence[UserInvariant]


@frozen
class Game:
    """
    roster: by default, two heroes and two enemies who have every ability and can afford it.
    steps: the inputs, each alone or in a tuple that enters together. By default, generated.
    hooks: the host's hooks; or, if they keep state, a function that makes them for each run.
    host: called with each run's battle as it opens, to attach watchers and listeners.
    invariants: each is given a finished run's records, and objects by raising or returning False.
    """

    rules: Rules
    roster: FighterList | None = None
    steps: Sequence[Input | tuple[Input, ...]] | None = None
    hooks: Hooks | Callable[[], Hooks | None] | None = field(default=None, kw_only=True)
    host: Callable[[Battle], object] | None = field(default=None, kw_only=True)
    invariants: Sequence[UserInvariant] = field(default=(), kw_only=True)
    fighters: tuple[Fighter, ...] = field(init=False)

    @fighters.default
    def _checked_roster(self) -> tuple[Fighter, ...]:
        return fighters_of(self.rules, self.roster)

    def __attrs_post_init__(self) -> None:
        # What is wrong before any run is the caller's error, and must not pass for a violation.
        Setup.of(self.rules, self.fighters, 0, "chaos").check_hooks(self.make_hooks())
        read(tuple[Input, ...], [step.input for step in self.script()], ("steps",))
        for each in self.invariants:
            if iscoroutinefunction(each) or isgeneratorfunction(each) or isasyncgenfunction(each):
                raise TypeError(f"the invariant {each!r} would never run: make it a plain function")

    @classmethod
    def of(cls, scenario: Scenario, **code: Unpack[HostCode]) -> "Game":
        """A scenario's rules, roster and steps. If it has no steps, inputs are generated."""
        return cls(scenario.rules, scenario.combatants, scenario.steps or None, **code)

    def make_hooks(self) -> Hooks:
        return (self.hooks() if callable(self.hooks) else self.hooks) or Hooks()

    def script(self) -> Iterator[Step]:
        numbers = count(1)
        for entry in self.steps or ():
            together = entry if isinstance(entry, tuple) else (entry,)
            for place, each in enumerate(together, start=1):
                yield Step(next(numbers), each, with_next=place < len(together))


def bounded_wait(rules: Rules, ticks: int) -> Wait:
    """Every round that passes is settled, so a very long ability is not waited out."""
    return Wait(ticks=min(ticks, rules.round_ticks * _MOST_ROUNDS_A_WAIT or MAX_TICKS, MAX_TICKS))


def fighters_of(rules: Rules, roster: FighterList | None) -> tuple[Fighter, ...]:
    roster = _sparring_partners(rules) if roster is None else roster
    return Setup.of(rules, roster, 0, "chaos").combatants


def _sparring_partners(rules: Rules) -> Iterable[Fighter]:
    resources: dict[str, int] = {}
    for ability in rules.abilities.values():
        for name, cost in ability.cost.items():
            resources[name] = max(resources.get(name, 0), min(6 * cost, MAX_INT))
    instant = tuple(name for name, each in rules.abilities.items() if not each.ticks)
    return (
        Fighter(name="hero", side=Side.HERO, resources=resources, round_attack=3),
        Fighter(name="player", side=Side.HERO, resources=resources, animation=Animation.CLIENT),
        Fighter(name="brute", side=Side.ENEMY, resources=resources, armour=10),
        Fighter(name="caster", side=Side.ENEMY, resources=resources, turn=instant[-3:]),
    )[: rules.limits.combatants]
