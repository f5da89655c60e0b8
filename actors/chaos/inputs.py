"""Making up a run's inputs from the rules.

Blind inputs are nearly all refused, and end a battle early. So the generator watches the battle.
It aims at instances that run, waits until their cues, and patches up whoever is low.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from random import Random
from typing import TypeAlias

from attrs import evolve

from tiltyard.combat.hooks import describe_error
from tiltyard.logs.journal import Json
from tiltyard.messages import BadInput, Command, Fighter, Press, Problem, Rules, Wait, commands

from ..battle import Battle
from . import playing, unusual_inputs
from .cases import Input, Listen, Step, Unlisten
from .picking import Picker

Maker: TypeAlias = Callable[[Battle, Random], Command | None]
Kind: TypeAlias = str | Maker

# Each kind of input, with how often it comes and what makes it.
_USUAL: dict[str, tuple[float, Callable[[Picker], Input]]] = {
    "press": (40, playing.press),
    "plan": (3, playing.plan),
    "propose": (8, playing.propose),
    "cancel": (3, playing.cancel),
    "wait": (16, playing.wait),
    "settle": (3, playing.settle),
    "fact": (5, playing.fact),
    "interrupt": (3, playing.interrupt),
    "hold": (5, playing.hold),
    "look": (1, playing.look),
    "listen": (7, playing.listen),
    "leave": (0.5, playing.leave),
    "end": (0, playing.end),  # It has its own time, near the end of a few runs.
}
_KINDS = _USUAL | {
    "apply": (7, unusual_inputs.apply),
    "fix": (1.2, unusual_inputs.fix),
    "spawn": (0.7, unusual_inputs.spawn),
    "reload": (1, unusual_inputs.reload),
}
_MAKER_WEIGHT = 8

# `mend` heals who is low and refills what has run out. It comes only when the scene needs it.
USUAL = (*_USUAL, "mend")
EVERYTHING = (*_KINDS, "mend")


class Generator:
    """One run's source of inputs. Every choice comes from `dice`."""

    def __init__(
        self, rules: Rules, roster: Sequence[Fighter], kinds: Sequence[Kind], dice: Random
    ) -> None:
        self._kinds = kinds
        self._pick = Picker(rules, roster, dice)

    def steps(self, battle: Battle, records: list[Json], length: int) -> Iterator[Step]:
        """Steps without end, for a battle that is to last about `length` of them."""
        pick, kinds = self._pick, self._kinds
        dice, scene = pick.dice, pick.scene
        drawn = [kind for kind in kinds if _weight(kind)]
        # Each run leans its own way, which reaches corners that one fixed mix would not.
        weights = [_weight(kind) * dice.choice((0.2, 1, 1, 3)) for kind in drawn]
        ends_at = length - dice.randint(1, 8) if "end" in kinds and dice.random() < 0.15 else None
        mashing: int | None = None
        for number in count(1):
            scene.catch_up(battle, records)
            needs = scene.needs = [need for need in scene.needs if need[0] in kinds]
            input: Input
            if number == ends_at:
                by_effects = "apply" in kinds and dice.random() < 0.6
                input = unusual_inputs.finish_off(pick) if by_effects else playing.end(pick)
            elif mashing:
                input = playing.press(pick, mashing)
            elif needs and dice.random() < 0.5:
                _, input = needs.pop()
            else:
                made = self._make(dice.choices(drawn, weights)[0], battle) if drawn else None
                input = made or Wait(ticks=1)
            if isinstance(input, commands.Input) and input.id is None and dice.random() < 0.25:
                input = evolve(input, id=number if dice.random() < 0.85 else dice.randint(1, 3))
            # Only presses that enter together meet a buffer whose cancel is under way.
            presser = input.who if isinstance(input, Press) and "press" in kinds else None
            mashing = presser if presser in scene.in_window() and dice.random() < 0.4 else None
            yield Step(number, input, with_next=bool(mashing) or dice.random() < 0.2)

    def command(self) -> Command:
        """Any one command, for a battle whose state is not known."""
        kinds = [kind for kind in _KINDS if kind in self._kinds and kind != "listen"]
        made = _KINDS[self._pick.dice.choice(kinds)][1](self._pick)
        assert not isinstance(made, Listen | Unlisten)
        return made

    def _make(self, kind: Kind, battle: Battle) -> Input | None:
        pick, scene = self._pick, self._pick.scene
        if not isinstance(kind, str):
            try:
                return kind(battle, pick.dice)
            except Exception as error:  # It is the test's own fault, and no case could repeat it.
                raise BadInput([Problem(("commands",), describe_error(error))]) from error
        made = _KINDS[kind][1](pick)
        if isinstance(made, Press) and "wait" in self._kinds and pick.dice.random() < 0.5:
            # Before its window opens, an instance mostly just blocks a press.
            blocked = scene.is_busy(made.who) and made.who not in scene.in_window()
            return playing.wait(pick) if blocked else made
        return made


def _weight(kind: Kind) -> float:
    if isinstance(kind, str):
        return _KINDS[kind][0] if kind in _KINDS else 0
    return _MAKER_WEIGHT
