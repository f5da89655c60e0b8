"""Campaigns of many seeded runs. The result is the same on one core as on any executor."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import islice
from math import ceil
from random import Random

import trio
from attrs import evolve, field, frozen

from tiltyard.logs.journal import Json
from tiltyard.messages import CATALOGUE
from tiltyard.messages.catalogue import ANY_COMMAND

from ..battle import Battle
from ..spreading import Progress, spread
from .cases import Case, Property, Run, Step
from .courier import DeliveryOrder
from .failures import ChaosFailure, Failure
from .faults import Fault, Prioritised, Shuffled, Strategy, draw_faults, garbled
from .games import Game
from .inputs import Generator
from .properties import check, check_replay
from .running import run_case, run_steps
from .shrinking import Shrinking, shrink

RUNS = 1000
PROPERTY_SHARE = 0.25


@frozen
class Report:
    """What a search covered, and its first `failure`, at which it stopped.

    `reached` counts records by event and reason, and `checked` counts the checks of each property.
    `complete` is true if an exhaustive search tried every order.
    """

    runs: int = 0
    inputs: int = 0
    reached: Counter[tuple[str, str]] = field(factory=Counter)
    failure: Failure | None = None
    complete: bool = False
    checked: Counter[Property] = field(factory=Counter)

    @property
    def unreached(self) -> list[tuple[str, str]]:
        """The events and reasons in the catalogue that no run produced, and so did not test."""
        seen = {key if key in CATALOGUE else (ANY_COMMAND, key[1]) for key in self.reached}
        return [key for key in CATALOGUE if key not in seen]

    def check(self, save_in: str | os.PathLike[str] = ".") -> None:
        """For a test: if there is a failure, save it and raise its story."""
        if self.failure:
            story = self.failure.story()
            raise ChaosFailure("\n".join((*story, f"Saved as {self.failure.save(save_in)}")))

    def __add__(self, other: "Report") -> "Report":
        totals = self.runs + other.runs, self.inputs + other.inputs, self.reached + other.reached
        return Report(*totals, self.failure or other.failure, checked=self.checked + other.checked)


def report_of(runs: Sequence[Run]) -> Report:
    reached = Counter(
        (record["event"], record["reason"]) for run in runs for record in run.records[1:-1]
    )
    return Report(len(runs), sum(len(run.case.steps) for run in runs), reached)


def shrunk(game: Game, run: Run, shrinking: Shrinking | None) -> Failure:
    return Failure.of(game, trio.run(shrink, game, run, shrinking))


def campaign(
    game: Game,
    runs: int = RUNS,
    *,
    seed: int = 0,
    inputs: int = 50,
    strategy: Strategy | None = None,
    properties: float = PROPERTY_SHARE,
    executor: Executor | None = None,
    progress: Progress | None = None,
    shrinking: Shrinking | None = None,
) -> Report:
    """Play a game many times under faults, and shrink the first violation.

    `inputs` is the length of a generated run. With no `strategy`, each run's seed picks one.
    `properties` is the share of runs that also check a property; the properties take turns.
    `progress` is told how many more runs are done, and `shrinking` is given the smallest case so
    far after each try. For an `executor` of processes, the game's code must pickle.

    Shrinking stops after 2,000 tries or 150,000 choices of what to deliver.
    """
    if runs < 1 or inputs < 1:
        raise ValueError("a campaign needs at least one run and one input")
    if not 0 <= properties <= 1:
        raise ValueError("`properties` is a share of the runs, from 0 to 1")
    work = partial(_batch, game, seed, inputs, strategy and Strategy(strategy), properties)
    total = Report()
    for report, failed in spread(partial(trio.run, work), range(runs), executor):
        total += report
        if progress:
            progress(report.runs)
        if failed:
            break  # Leaving the loop cancels the batches that have not begun.
    return evolve(total, failure=shrunk(game, failed, shrinking)) if failed else total


async def _batch(
    game: Game,
    seed: int,
    inputs: int,
    strategy: Strategy | None,
    share: float,
    numbers: Sequence[int],
) -> tuple[Report, Run | None]:
    total = Report()
    for number in numbers:
        dice = Random(f"{seed}/{number}")
        faults = draw_faults(dice)
        run = await _one(game, inputs, strategy, faults, dice)
        total, case = total + report_of([run]), run.case
        # The turn to cancel at is drawn after a full run, which tells how many turns there are.
        if Fault.CANCEL in faults and not run.violations:
            run = await run_case(game, evolve(case, cancel_at=dice.randint(1, run.turns)))
        checks = ceil(number * share)
        if ceil((number + 1) * share) > checks and not run.violations:
            property = list(Property)[checks % len(Property)]
            total.checked[property] += 1
            replays = property is Property.LOG_REPLAYS
            run = check_replay(run) if replays else _check(property, game, case, dice)
        if run.violations:
            return total, run
    return total, None


def _check(property: Property, game: Game, case: Case, dice: Random) -> Run:
    order: DeliveryOrder = Shuffled(frozenset({Fault.OVERTAKE, Fault.STALL}), dice)
    if dice.random() < 0.3:
        order = Prioritised(len(case.steps) + 1, dice)
    return check(property, game, case.seed, case.steps, order)


async def _one(
    game: Game, inputs: int, strategy: Strategy | None, faults: frozenset[Fault], dice: Random
) -> Run:
    def generated(battle: Battle, records: list[Json]) -> Iterable[Step]:
        generator = Generator(game.rules, game.fighters, game.commands, dice)
        return islice(garbled(generator.steps(battle, records, inputs), faults, dice), inputs)

    written = None if game.steps is None else list(garbled(game.script(), faults, dice))
    length = inputs if written is None else max(1, len(written))
    if strategy is None:
        strategy = Strategy.PCT if dice.random() < 0.2 else Strategy.RANDOM
    order: DeliveryOrder = (
        Prioritised(length, dice) if strategy is Strategy.PCT else Shuffled(faults, dice)
    )
    steps = generated if written is None else written
    return await run_steps(game, dice.getrandbits(32), steps, order)
