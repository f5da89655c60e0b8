"""The animation bridge: shows what the combatant decided, and only ever proposes in return.

On the server it plays each clip itself, and proposes its finish. A marker waits for no proposal, so
it makes none. For a client it presents, and relays.
"""

from collections.abc import Callable, Collection
from operator import attrgetter
from typing import assert_never

from attrs import evolve

from tiltyard.messages import Animation, ProposeFinish, ProposeMarker, Reason
from tiltyard.messages.decisions import Presentation
from tiltyard.messages.mail import Due, Halt, Looking, Show, ToBridge
from tiltyard.messages.state import BridgeState, Timeline

from ..addresses import address
from ..outbox import Outbox

_ENDS: Callable[[Timeline], int] = attrgetter("ends")


class AnimationBridge:
    __slots__ = ("_combatant", "_halted", "_plays", "_request", "_who", "state")

    def __init__(self, who: int, animation: Animation, state: BridgeState) -> None:
        self.state = state
        self._who = who
        self._combatant = address("combatant", who)
        self._plays = animation is Animation.SERVER
        self._halted = 0
        self._request: Show | None = None

    @property
    def due(self) -> int | None:
        timelines = self.state.timelines
        return min(map(_ENDS, timelines.values())) if timelines else None

    def handle(self, message: ToBridge, out: Outbox) -> None:
        match message:
            case Due():
                self._play(out)
            case Show():
                self._receive(message, out)
            case ProposeMarker() | ProposeFinish():
                out.forward(self._combatant, message)
            case Looking():
                out.forward(self._combatant, evolve(message, transitions=self.state.transitions))
            case Halt():
                self._halted = max(self._halted, message.action)
                self._keep_playing([each for each in self.state.timelines if each > self._halted])
            case _:
                assert_never(message)
        if self._request:
            self._present(self._consume(self._request), out)

    def _receive(self, show: Show, out: Outbox) -> None:
        if show.action <= self.state.shown:
            out.decide(self._presentation(Reason.STALE_SNAPSHOT, show))
        else:
            self._request = show

    def _consume(self, request: Show) -> Show:
        """A request asks for one transition. Left standing, it would ask again at each update."""
        self._request = None
        return request

    def _present(self, show: Show, out: Outbox) -> None:
        """The one presentation point."""
        state, presented = self.state, out.decide(self._presentation(Reason.PRESENTED, show))
        state.shown = show.action
        state.transitions += show.request
        if state.timelines:
            self._keep_playing(show.running)
        if self._plays and show.ends is not None and show.action > self._halted:
            state.timelines[show.action] = Timeline(show.clip, show.ends, presented.cause)

    def _play(self, out: Outbox) -> None:
        timelines = self.state.timelines
        for action, each in tuple(timelines.items()):
            if each.ends <= out.now:
                del timelines[action]
                self._propose(action, each.clip, out.because(each.cause))

    def _propose(self, action: int, clip: str, out: Outbox) -> None:
        """With the id that the clip captured as it started."""
        out.send(self._combatant, ProposeFinish(who=self._who, action=action, clip=clip))

    def _keep_playing(self, actions: Collection[int]) -> None:
        timelines = self.state.timelines
        for action in [action for action in timelines if action not in actions]:
            del timelines[action]

    def _presentation(self, reason: Reason, show: Show) -> Presentation:
        shown = self.state.shown
        return Presentation(reason, self._who, show.action, show.clip, shown, show.request)
