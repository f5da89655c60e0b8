"""Properties: changes that must make no difference to a battle, such as saving and restoring it.

Most are checked by playing the same inputs twice. Invariants show that one log is consistent with
itself. Properties also catch a consistent log in which the fight went differently.

Some differences are expected, and are not compared:

- `same_in_any_order`: `seq`s, causes, the order of records, and verdicts on a server's own
  proposals.
- `same_on_a_client`: `seq`s, the order of records, proposals, clips, and the wait for a finish.
- `same_tick_by_tick`: the waits themselves, and so `seq`s; and the clock once the battle is over.
"""

import os
from collections.abc import Iterator, Sequence
from typing import assert_never

from attrs import evolve

from tiltyard.combat.hooks import describe_error
from tiltyard.combat.outbox import Envelope
from tiltyard.logs import LogError
from tiltyard.logs.entries import read_entry, read_header
from tiltyard.logs.invariants import Checker, Violation
from tiltyard.logs.state import Reconstruction
from tiltyard.messages import to_json

from ..engine.replay import replay
from . import comparing
from .cases import Case, Property, Run, Step
from .courier import Courier, DeliveryOrder
from .games import Game
from .twins import Foretold, OnClients, OnTheServer, Plain, Restored, TickByTick, Watched

SAME_TWICE = "same_twice"


class _WithinTheTick:
    """An order that always delivers something, so that no tick or input can cut in."""

    def __init__(self, order: DeliveryOrder) -> None:
        self._order = order

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        return self._order.pick(pending, names) or [len(pending) - 1]


def check(
    property: Property,
    game: Game,
    seed: int,
    steps: Sequence[Step],
    order: DeliveryOrder,
    log: str | os.PathLike[str] | None = None,
) -> Run:
    """Play the steps, and check one property. Only `SAME_IN_ANY_ORDER` uses `order`."""
    usual = Plain(game, seed)
    other: Plain | None = None
    view: comparing.View = comparing.exactly
    match property:
        case Property.SAME_IN_ANY_ORDER:
            other, view = Plain(game, seed, Courier(_WithinTheTick(order))), comparing.in_any_order
        case Property.SAME_ON_A_CLIENT:
            usual, other = OnTheServer(game, seed), OnClients(game, seed)
            view = comparing.as_an_outcome
        case Property.SAME_AFTER_RESTORE:
            other = Restored(game, seed)
        case Property.SAME_TICK_BY_TICK:
            usual, other, view = (
                TickByTick(game, seed),
                Watched(game, seed),
                comparing.without_waits,
            )
        case Property.VIEWS_FORETELL:
            usual = Foretold(game, seed)
        case Property.LOG_TELLS_THE_STATE | Property.LOG_REPLAYS:
            pass
        case _:
            assert_never(property)
    # The failure shows one twin's log. A restored twin's is split over several battles.
    shown = usual if other is None or isinstance(other, Restored) else other
    name: str = property.value
    try:
        usual.play(steps, log if shown is usual else None)
        if isinstance(usual, Foretold):
            found = next(iter(usual.surprises), None)
        elif other is None:
            found = next(_differences_from_log(usual), None)
        else:
            other.play(usual.steps, log if shown is other else None, like=usual)
            found = next(_differences(usual, other, view), None)
        if found and (unsteady := _differs_when_repeated(usual, type(usual)(game, seed))):
            name, found = SAME_TWICE, unsteady
    except LogError:
        raise
    except Exception as error:
        found = len(shown.results), describe_error(error)
    # Audit the usual twin too: no other chaos run takes production's shortcuts in delivery.
    audited, checker = usual.records if shown is usual else (), Checker()
    violations = [each for record in audited for each in checker.feed(record)]
    if found:
        place, message = found
        seq = sum(len(result.records) for result in shown.results[: place + 1])
        violations.append(Violation(name, seq, message))
    played = (*usual.steps, *steps[len(usual.steps) :])
    case = Case(seed=seed, steps=played, delays=dict(shown.courier.delays), property=property)
    # A twin without a seam counts no turns, so estimate them from its records.
    turns = 2 * len(usual.records) + shown.courier.turns
    return Run(case, shown.records, violations, turns)


def check_replay(run: Run) -> Run:
    """Check that replaying a run's log, with none of the host's code, gives the same records."""
    name, last = Property.LOG_REPLAYS.value, len(run.records) - 1
    found = []
    try:
        replayed = replay(run.records)
        if differs := replayed.difference:
            message = comparing.in_place_of(differs.replayed, differs.logged)
            found = [Violation(name, differs.seq, message)]
        elif (replayed.finished, replayed.records) != (True, len(run.records)):
            found = [Violation(name, last, f"the replay stops after {replayed.records} records")]
    except Exception as error:
        found = [Violation(name, last, describe_error(error))]
    case = evolve(run.case, property=Property.LOG_REPLAYS)
    return evolve(run, case=case, violations=run.violations + found)


def _differences(usual: Plain, other: Plain, view: comparing.View) -> Iterator[tuple[int, str]]:
    for place, (ours, theirs) in enumerate(zip(usual.results, other.results, strict=True)):
        if found := comparing.difference(ours, theirs, view):
            yield place, f"after {ours.step}, {found}"


def _differences_from_log(played: Plain) -> Iterator[tuple[int, str]]:
    rebuilt = Reconstruction(read_header(played.records[0]))
    for place, result in enumerate(played.results):
        for record in result.records:
            rebuilt.follow(read_entry(record))
        told = rebuilt.rest()
        if result.state and (
            found := comparing.state_difference(to_json(result.state), to_json(told))
        ):
            yield place, f"after {result.step}, by the log {found}"


def _differs_when_repeated(usual: Plain, again: Plain) -> tuple[int, str] | None:
    """Play the same way again. If even that differs, the property is not what failed."""
    again.play(usual.steps)
    for place, found in _differences(usual, again, comparing.exactly):
        return place, f"{found}. Hooks that keep state need a function that makes them for each run"
    return None
