"""One run on the real tasks: the steps under some order, then a calm phase, then the judging."""

import os
from collections.abc import Callable, Iterable, Iterator

import trio

from tiltyard.combat.hooks import describe_error
from tiltyard.logs import LogError
from tiltyard.logs.invariants import Checker, Invariant, Violation
from tiltyard.logs.journal import Json
from tiltyard.messages import BadInput

from ..battle import Battle, open_battle
from .cases import Case, Run, Step
from .courier import Courier, DeliveryOrder, Restless
from .games import Game
from .host import FakeHost, RaisedOnPurpose
from .orders import Recorded
from .properties import check, check_replay

# The promises that only a live run can check. The rest are judged from the records.
NO_EXCEPTION = "no_exception"
REACHES_QUIET = "reaches_quiet"
CALLERS_ARE_TOLD = "callers_are_told"
HOST_CODE_WORKS = "host_code_works"


async def run_case(game: Game, case: Case, log: str | os.PathLike[str] | None = None) -> Run:
    order = Recorded(case.delays)
    if case.property and case.goes_one_at_a_time():
        return check(case.property, game, case.seed, case.steps, order, log)
    run = await run_steps(game, case.seed, case.steps, order, case.cancel_at, log)
    return check_replay(run) if case.property else run


async def run_steps(
    game: Game,
    seed: int,
    steps: Iterable[Step] | Callable[[Battle, list[Json]], Iterable[Step]],
    order: DeliveryOrder,
    cancel_at: int | None = None,
    log: str | os.PathLike[str] | None = None,
) -> Run:
    """`steps` may be made up along the way, from the battle and its records as they grow."""
    records: list[Json] = []
    scope, error = trio.CancelScope(), None
    courier = Courier(None, cancel_at, scope.cancel)
    host = FakeHost(courier, game.frame)
    try:
        with scope:
            async with open_battle(
                game.rules,
                game.fighters,
                id="chaos",
                seed=seed,
                log=log,
                taps=[records.append],
                hooks=game.make_hooks(),
                seam=courier,
                on_failure=host.note_failure,
            ) as battle:
                courier.order = order  # No host can act before its battle has opened.
                if game.host:
                    game.host(battle)
                await host.play(battle, steps(battle, records) if callable(steps) else steps)
    except (BadInput, LogError):  # These are the caller's to mend, and say nothing of the battle.
        raise
    except Exception as raised:
        error = raised
    violations = list(_judge(game, host, records, error))
    case = Case(
        seed=seed, steps=tuple(host.steps), delays=dict(courier.delays), cancel_at=cancel_at
    )
    return Run(case, records, violations, courier.turns, host.left_over)


def _judge(
    game: Game, host: FakeHost, records: list[Json], error: Exception | None
) -> Iterator[Violation]:
    checker, last = Checker(), max(0, len(records) - 1)
    for record in records:
        yield from checker.feed(record)
        raised = record["event"] in ("hook", "subscription") and record.get("error")
        if raised and RaisedOnPurpose.__name__ not in raised:
            yield Violation(HOST_CODE_WORKS, record["seq"], record["error"])
    for seq, failed in host.errors:
        yield Violation(HOST_CODE_WORKS, seq, describe_error(failed))
    if error:
        name = REACHES_QUIET if isinstance(error, Restless) else NO_EXCEPTION
        yield Violation(name, last, describe_error(error))
    finals = [each.answer.final for each in host.promises if each.answer and each.answer.final]
    if not all(each.done for each in (*host.promises, *finals)):
        yield Violation(CALLERS_ARE_TOLD, last, "the battle closed, and a caller is still waiting")
    if not host.finished:
        return
    if not all(each.answer for each in host.promises):
        yield Violation(CALLERS_ARE_TOLD, last, "a caller was never given its answer")
    if host.stray_callbacks:
        message = f"{host.stray_callbacks} callbacks are kept that nothing will call"
        yield Violation(Invariant.NO_SUBSCRIPTION_LEFT.value, last, message)
    for invariant in game.invariants:
        name = getattr(invariant, "__name__", type(invariant).__name__)
        try:
            if invariant(records) is False:
                yield Violation(name, last, "it returned False")
        except Exception as objection:
            yield Violation(name, last, describe_error(objection))
