"""The animation bridge: shows what the combatant decided, and only ever proposes in return.

On the server it plays each clip's timeline itself. For a client it presents, and relays.
"""

from collections.abc import Collection
from typing import assert_never

from attrs import evolve

from tiltyard.messages import Animation, ProposeFinish, ProposeMarker, Reason
from tiltyard.messages.decisions import Presentation
from tiltyard.messages.mail import Due, Halt, Looking, Show, ToBridge
from tiltyard.messages.state import BridgeState, Timeline

from ..addresses import address
from ..outbox import Outbox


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
        timelines = self.state.timelines.values()
        return min([each.started + each.cues[0].at for each in timelines]) if timelines else None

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
        if self._plays and show.cues and show.action > self._halted:
            timeline = Timeline(show.clip, show.started, show.cues, presented.cause)
            state.timelines[show.action] = timeline

    def _play(self, out: Outbox) -> None:
        """Propose each marker whose tick has come, and then each finish."""
        timelines, finished = self.state.timelines, []
        for action, each in tuple(timelines.items()):
            due = [cue for cue in each.cues if each.started + cue.at <= out.now]
            if not due:
                continue
            if left := each.cues[len(due) :]:
                timelines[action] = Timeline(each.clip, each.started, left, each.cause)
            else:
                finished.append((action, timelines.pop(action)))
            for cue in due:
                if cue.name is not None:
                    self._propose(action, each.clip, cue.name, out.because(each.cause))
        for action, each in finished:
            self._propose(action, each.clip, None, out.because(each.cause))

    def _propose(self, action: int, clip: str, name: str | None, out: Outbox) -> None:
        if name is None:
            out.send(self._combatant, ProposeFinish(who=self._who, action=action, clip=clip))
        else:
            out.send(
                self._combatant, ProposeMarker(who=self._who, action=action, clip=clip, name=name)
            )

    def _keep_playing(self, actions: Collection[int]) -> None:
        timelines = self.state.timelines
        for action in [action for action in timelines if action not in actions]:
            del timelines[action]

    def _presentation(self, reason: Reason, show: Show) -> Presentation:
        shown = self.state.shown
        return Presentation(reason, self._who, show.action, show.clip, shown, show.request)
