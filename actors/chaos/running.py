"""One chaos run on the real trio tasks.

A fake host sends the steps while messages are delivered in the chosen order. In the calm phase that
follows, delivery is as usual and all that is running finishes. Then the run is judged.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import trio

from tiltyard.combat.hooks import describe_error
from tiltyard.logs import LogError
from tiltyard.logs.invariants import Checker, Invariant, Violation
from tiltyard.logs.journal import Json
from tiltyard.logs.warning import HostFailure
from tiltyard.messages import BadInput, Command, Look, Press, Wait
from tiltyard.messages.commands import Subscribe, Unsubscribe

from ..battle import Battle, open_battle
from ..engine.answers import Promise
from ..engine.listeners import Ending, Listener
from .cases import Case, Input, Listen, Run, Step, Unlisten, aimed
from .courier import Courier, DeliveryOrder, Restless
from .faults import Recorded
from .games import Game
from .properties import check, check_replay
from .scenes import running_out

# The invariants that only a live run can check. The rest are judged from the records.
NO_EXCEPTION = "no_exception"
REACHES_QUIET = "reaches_quiet"
CALLERS_ARE_TOLD = "callers_are_told"
HOST_CODE_WORKS = "host_code_works"


class RaisedOnPurpose(Exception):
    """What a `Listen` that `raises` raises."""


class FakeHost:
    """Sends a run's steps as a game would, and keeps them as they were really sent."""

    battle: Battle

    def __init__(self, courier: Courier, frame: Callable[[Battle], object] | None) -> None:
        self.steps: list[Step] = []
        self.promises: list[Promise] = []
        self.left_over = self.finished = False
        self.stray_callbacks = 0
        self.errors: list[tuple[int, Exception]] = []  # of the game's code, each with its `seq`
        self._courier, self._frame = courier, frame
        self._presses: dict[int, Promise] = {}
        self._listeners: dict[tuple[int, int], Listener] = {}

    async def play(self, battle: Battle, steps: Iterable[Step]) -> None:
        self.battle = battle
        together: list[tuple[str, Command]] = []
        for step in (aimed(each, self._presses) for each in steps):
            self.steps.append(step)
            if isinstance(step.input, Listen | Unlisten):
                await self._enter(together)
                self._act(str(step.number), step.input)
                await self._rest()
                continue
            if self._frame and isinstance(step.input, Wait):
                await self._enter(together)
                await self._play_frames(str(step.number), step.input, self._frame)
                continue
            together.append((str(step.number), step.input))
            if not step.with_next:
                await self._enter(together)
        await self._enter(together)
        # Give the order one more chance to deliver the held messages, at the last tick.
        if battle.statistics().pending_messages:
            await self._enter([("last", Wait(ticks=0))])
        await self._calm()

    def note_failure(self, failure: HostFailure) -> None:
        """Note a callback that failed. Failed hooks and listeners are found in the records."""
        if failure.event == "callback_failed":
            self._note_error(failure.error)

    def _note_error(self, error: Exception) -> None:
        self.errors.append((self.battle.statistics().records - 1, error))

    async def _play_frames(self, label: str, wait: Wait, frame: Callable[[Battle], object]) -> None:
        for _ in range(max(1, wait.ticks)):
            await self._enter([(label, Wait(ticks=min(1, wait.ticks)))])
            if self.battle.outcome:
                return
            try:
                frame(self.battle)
            except Exception as error:
                self._note_error(error)
            await self._rest()

    async def _calm(self) -> None:
        """Deliver all held messages, wait for running instances to end, and look at everybody."""
        battle = self.battle
        self._courier.order = None
        self.left_over = bool(battle.statistics().pending_messages)
        if self.left_over:
            await self._enter([("calm", Wait(ticks=0))])
        for _ in ("what runs", "what was queued behind it", "what those delayed"):
            if wait := running_out(battle.save()):
                await self._enter([("calm", wait)])
        await self._enter([("calm", Look(who=who)) for who in battle.combatants])
        subscribed = sum(battle.view(who).listeners for who in battle.combatants)
        self.stray_callbacks = max(0, battle.statistics().listeners - subscribed)
        self.finished = True

    async def _enter(self, together: list[tuple[str, Command]]) -> None:
        if together:
            self._submit(together)
            together.clear()
            await self._rest()

    async def _rest(self) -> None:
        await self.battle.wait_quiet()
        self._courier.renew_budget()

    def _submit(self, together: list[tuple[str, Command]]) -> None:
        for label, command in together:
            self._courier.expect(label, command)
        promises = self.battle.submit_together(*(command for _, command in together))
        self.promises += promises
        for (label, command), promise in zip(together, promises, strict=True):
            if isinstance(command, Press) and label.isdigit():
                self._presses[int(label)] = promise

    def _act(self, label: str, input: Input) -> None:
        match input:
            case Listen(who=who, action=action):
                self._courier.expect(label, Subscribe)
                callback = partial(self._told, label, input)
                self._listeners[who, action] = self.battle.listen(who, action, callback)
            case Unlisten(who=who, action=action) if (who, action) in self._listeners:
                self._courier.expect(label, Unsubscribe)
                self.battle.unlisten(self._listeners[who, action])
            case Unlisten(who=who, action=action):
                self._submit([(label, Unsubscribe(who=who, action=action, listener="nobody"))])
            case _:
                self._submit([(label, input)])

    def _told(self, label: str, listen: Listen, _: Ending) -> None:
        for reaction in (*listen.then, *([listen] if listen.again else [])):
            self._act(f"{label}+", reaction)
        if listen.raises:
            raise RaisedOnPurpose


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
    """Play and judge a run. `steps` may be a function of the battle and its growing records."""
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
    except (BadInput, LogError):  # These are the caller's mistakes, not violations.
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
