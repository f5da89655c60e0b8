"""Trying every order of a small scenario, those nearest to the usual order first.

At each turn the choices are to deliver one pending message, or to let the next tick or input cut
in. The first choice is the usual one, and any other is a deviation. A run makes the deviations that
it is given, and then keeps to the usual order. Each choice that it passes up after its last
deviation becomes a run of the next level.

Actors share nothing, so two orders that differ only in which of two actors went first are the same
order. To count it once, a message that was passed over sleeps, and cannot be chosen until something
happens that could matter to it: its own actor gets another message, or time moves.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeAlias

import trio
from attrs import evolve

from tiltyard.combat.addresses import REFEREE
from tiltyard.combat.outbox import Envelope

from ..spreading import Progress, spread
from .campaigns import Report, report_of, shrunk
from .cases import Run
from .games import Game
from .running import run_steps
from .shrinking import Shrinking

Deviations: TypeAlias = Mapping[int, int]  # turn -> which choice

TRIES = 20_000


class _Branch:
    def __init__(self, deviations: Deviations) -> None:
        self.further: list[Deviations] = []
        self._deviations = deviations
        self._last = max(deviations, default=0)
        self._turn = self._tick = 0
        self._asleep: set[Envelope] = set()
        self._referee_has_work = False

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        self._turn += 1
        self._referee_has_work |= any(envelope.to == REFEREE for envelope in pending)
        if (now := pending[0].cause.now) != self._tick:
            self._tick, self._asleep = now, set()
        awake = [envelope for envelope in pending if envelope not in self._asleep]
        if self._turn > self._last:
            self.further += ({**self._deviations, self._turn: n + 1} for n in range(len(awake)))
        choice = self._deviations.get(self._turn, 0)
        self._asleep.update(awake[:choice])
        if choice < len(awake):
            chosen = awake[choice]
            self._asleep = {envelope for envelope in self._asleep if envelope.to != chosen.to}
            return [pending.index(chosen)]
        # Delivering the last message first might have told the referee that the battle is quiet.
        if self._referee_has_work and len(pending) == 1:
            self._asleep.clear()
        return []


def explore(
    game: Game,
    tries: int = TRIES,
    *,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    shrinking: Shrinking | None = None,
) -> Report:
    """Play a game's steps in every order of delivery, or give up after so many `tries`.

    Most tries turn out to repeat an order. The report's `runs` counts the different ones.

    Two orders count as one if they differ only in which of two actors went first. So use a campaign
    to test hooks that share state.
    """
    if game.steps is None:
        raise ValueError("an exhaustive search needs a game with steps")
    work = partial(_batch, game, seed)
    total, complete = Report(), True
    level: list[Deviations] = [{}]
    while level:
        tries -= len(level)
        further: list[Deviations] = []
        for tried, report, failed, found in spread(partial(trio.run, work), level, executor):
            total += report
            if progress:
                progress(tried)
            if failed:
                return evolve(total, failure=shrunk(game, failed, shrinking))
            further += found
            if len(further) > tries:
                complete, further = False, further[: max(0, tries)]
        level = further
    return evolve(total, complete=complete)


async def _batch(
    game: Game, seed: int, level: Sequence[Deviations]
) -> tuple[int, Report, Run | None, list[Deviations]]:
    counted: list[Run] = []
    further: list[Deviations] = []
    for deviations in level:
        branch = _Branch(deviations)
        run = await run_steps(game, seed, game.script(), branch)
        further += branch.further
        # If messages were still asleep at the end, another run has already tried this order.
        if run.violations or not run.left_over:
            counted.append(run)
        if run.violations:
            return len(level), report_of(counted), run, []
    return len(level), report_of(counted), None, further
