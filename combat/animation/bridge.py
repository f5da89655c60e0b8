"""The animation bridge: shows what the combatant decided, and only ever proposes in return.

On the server it plays each clip's timeline itself. For a client it presents, and relays.
"""

from typing import assert_never

from attrs import define, evolve

from tiltyard.messages import Animation, ProposeFinish, ProposeMarker, Reason
from tiltyard.messages.decisions import Presentation
from tiltyard.messages.mail import CueDue, Halt, Looking, Show, ToBridge

from ..addresses import address
from ..outbox import Envelope, Outbox


@define
class Timeline:
    """A clip that is playing, with the snapshot that it captured when it started."""

    show: Show
    cause: Outbox
    played: int = 0
    timer: Envelope | None = None


class AnimationBridge:
    __slots__ = (
        "_combatant",
        "_me",
        "_plays",
        "_request",
        "_shown",
        "_timelines",
        "_who",
        "transitions",
    )

    def __init__(self, who: int, animation: Animation) -> None:
        self.transitions = 0
        self._who = who
        self._me = address("bridge", who)
        self._combatant = address("combatant", who)
        self._plays = animation is Animation.SERVER
        self._shown = 0
        self._request: Show | None = None
        self._timelines: dict[int, Timeline] = {}

    def handle(self, message: ToBridge, out: Outbox) -> None:
        match message:
            case CueDue():
                if timeline := self._timelines.get(message.action):
                    self._play(timeline, out)
            case Show():
                self._receive(message, out)
            case ProposeMarker() | ProposeFinish():
                out.forward(self._combatant, message)
            case Looking():
                out.forward(self._combatant, evolve(message, transitions=self.transitions))
            case Halt():
                self._plays = False
                self._stop_all_but(())
            case _:
                assert_never(message)
        if self._request:
            self._present(self._consume(self._request), out)

    def _receive(self, show: Show, out: Outbox) -> None:
        if show.action <= self._shown:
            out.decide(self._presentation(Reason.STALE_SNAPSHOT, show))
        else:
            self._request = show

    def _consume(self, request: Show) -> Show:
        """A request asks for one transition. Left standing, it would ask again at each update."""
        self._request = None
        return request

    def _present(self, show: Show, out: Outbox) -> None:
        """The one presentation point."""
        presented = out.decide(self._presentation(Reason.PRESENTED, show))
        self._shown = show.action
        self.transitions += show.request
        self._stop_all_but(show.running)
        if self._plays and show.cues:
            timeline = self._timelines[show.action] = Timeline(show, presented)
            self._play(timeline, presented)

    def _play(self, timeline: Timeline, out: Outbox) -> None:
        """Propose each cue whose tick has come, then wait for the next."""
        show = timeline.show
        for cue in show.cues[timeline.played :]:
            if show.started + cue.at > out.now:
                timeline.timer = out.at(show.started + cue.at, self._me, CueDue(show.action))
                return
            timeline.played += 1
            self._propose(show.action, show.clip, cue.name, out)
        del self._timelines[show.action]

    def _propose(self, action: int, clip: str, name: str | None, out: Outbox) -> None:
        if name is None:
            out.send(self._combatant, ProposeFinish(who=self._who, action=action, clip=clip))
        else:
            out.send(
                self._combatant, ProposeMarker(who=self._who, action=action, clip=clip, name=name)
            )

    def _stop_all_but(self, running: tuple[int, ...]) -> None:
        for action in tuple(self._timelines):
            if action not in running and (timer := self._timelines.pop(action).timer):
                timer.cancel()

    def _presentation(self, reason: Reason, show: Show) -> Presentation:
        return Presentation(reason, self._who, show.action, show.clip, self._shown, show.request)
