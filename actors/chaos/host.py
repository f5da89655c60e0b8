"""Taking a run's steps, as a game's host would, and then letting the battle calm down."""

from collections.abc import Callable, Iterable
from functools import partial

from tiltyard.logs.warning import HostFailure
from tiltyard.messages import Command, Look, Press, Wait
from tiltyard.messages.commands import Subscribe, Unsubscribe

from ..battle import Battle
from ..engine.answers import Promise
from ..engine.listeners import Ending, Listener
from .aiming import aimed
from .cases import Input, Listen, Step, Unlisten
from .courier import Courier
from .scenes import running_out


class RaisedOnPurpose(Exception):
    """What a `Listen` that `raises` raises."""


class FakeHost:
    """Stands where a game would, and keeps the steps as it really took them."""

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
        if battle.statistics().pending_messages:  # They get one more choice, at the last tick.
            await self._enter([("last", Wait(ticks=0))])
        await self._calm()

    def note_failure(self, failure: HostFailure) -> None:
        """Those of hooks and listeners have records of their own."""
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
        """Deliver everything, let what runs run out, and look at everybody."""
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
