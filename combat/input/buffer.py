"""The input buffer: follows one instance's window, keeps one press, and releases it at the end.

The release waits for the referee's word, so that it comes after the whole of what ended the
instance.

A press that is only `buffered` is not checked yet, because its cooldown may run out in time. One
that cancels or replaces must first pass the usual checks, apart from priority and the tags that
only the running instance holds. While a release is awaited, a press is compared with the queued
one, because that is what it would replace. A queued press is dropped if its owner dies or leaves,
or if the battle ends.

Messages among a combatant, its buffer and its bridge can overtake each other:

- An unsubscribe may overtake its subscribe. The instance remembers that until it ends.
- A press may reach the buffer before its window does, or after the end. So the press carries its
  window, the phase only moves forward, and a press for a past action goes back to the combatant.
- A new press may overtake the released one. So the combatant holds presses from the instance's end
  until the buffer detaches.
- A snapshot or a proposal may be overtaken. So the combatant keeps time itself. Its alarm rings
  last in a tick, which usually lets the bridge's finish arrive first.
"""

from typing import assert_never

from attrs import evolve

from tiltyard.messages import Look, Phase, Reason, mail
from tiltyard.messages.commands import Subscribe
from tiltyard.messages.decisions import QUEUEING, Buffering
from tiltyard.messages.evidence import Blocker
from tiltyard.messages.state import BUFFER, BufferState, Queued, Window

from ..addresses import REFEREE, address
from ..outbox import Outbox, Role
from .window import CANCELS, judge, rival

_NO_RELEASE = frozenset({Reason.DIED, Reason.LEFT, Reason.BATTLE_OVER})


class InputBuffer:
    __slots__ = ("_combatant", "_ending", "_who", "state")

    due = None

    def __init__(self, who: int, state: BufferState) -> None:
        self.state = state
        self._who = who
        self._combatant = address("combatant", who)
        self._ending: Reason | None = None  # while its press waits to be released

    def handle(self, message: mail.ToBuffer, out: Outbox) -> None:
        window = self.state.window
        match message:
            case Window():
                self._follow(message, out)
            case mail.WindowPress():
                if window := self._follow(message.window, out):
                    self._take(window, message, out)
                else:  # Its instance ended while it was on the way: it is an ordinary press again.
                    out.forward(self._combatant, message.press)
            case mail.InstanceEnded():
                if window and window.action == message.action:
                    self._ended(window, message.reason, out)
            case mail.ReleaseNow():
                if window and self._ending:
                    self._let_go(window, self._ending, out)
            case Look():
                out.forward(address("bridge", self._who), self.looking(message))
            case _:
                assert_never(message)

    def looking(self, look: Look, transitions: int = 0) -> mail.Looking:
        window, queued = self.state.window, self.state.queued
        phase = window.phase if window else Phase.IDLE
        return mail.Looking(look, phase, (queued.ability,) if queued else (), transitions)

    def _follow(self, window: Window, out: Outbox) -> Window | None:
        """Attach to a window or move its phase forward, never back. None if it is past."""
        state = self.state
        if window.action <= state.passed:
            # Its closing may come just after its end, while a press waits to be released.
            if state.window and state.window == evolve(window, phase=Phase.IN_WINDOW):
                state.window = window
            return None
        if state.window is None:
            out.send(
                self._combatant, Subscribe(who=self._who, action=window.action, listener=BUFFER)
            )
        if state.window is None or state.window.phase is Phase.IN_WINDOW:
            state.window = window
        return state.window

    def _take(self, window: Window, press: mail.WindowPress, out: Outbox) -> None:
        state, new = self.state, Queued(press.press, press.ability, press.priority, out.ticket)
        reason = judge(window, state.queued, press.priority, could_start=not press.blockers)
        after = Phase.AWAITING_RELEASE if reason in CANCELS else window.phase
        blockers = press.blockers if reason is Reason.CANNOT_START else None
        role = Role.INTERIM if reason in QUEUEING else Role.FINAL
        judged = out.answer(self._decision(reason, window, new, after, blockers=blockers), role)
        if reason not in QUEUEING:
            return
        if state.queued:
            self._drop(window, state.queued, after, reason, judged)
        state.queued, state.window = new, evolve(window, phase=after)
        if reason in CANCELS:
            judged.send(self._combatant, mail.CancelForQueued(window.action))

    def _ended(self, window: Window, ending: Reason, out: Outbox) -> None:
        self.state.passed = window.action
        if self.state.queued and ending not in _NO_RELEASE:
            self._ending = ending
            out.send(REFEREE, mail.ReadyToRelease(self._who))
        else:
            self._let_go(window, ending, out)

    def _let_go(self, window: Window, ending: Reason, out: Outbox) -> None:
        """The state is cleared as the press goes, so nothing can release it again."""
        state, queued = self.state, self.state.queued
        if queued and ending not in _NO_RELEASE:
            decision = self._decision(Reason.RELEASED, window, queued, Phase.IDLE, ending)
            released = out.about(queued.input).answer(decision, Role.NOTE)
            released.about(queued.input).forward(self._combatant, mail.Detached(queued))
        else:
            if queued:
                self._drop(window, queued, Phase.IDLE, ending, out)
            out.send(self._combatant, mail.Detached(None))
        state.window = state.queued = self._ending = None

    def _drop(
        self, window: Window, queued: Queued, after: Phase, because: Reason, out: Outbox
    ) -> None:
        dropped = self._decision(Reason.DROPPED, window, queued, after, because)
        out.about(queued.input).answer(dropped)

    def _decision(
        self,
        reason: Reason,
        window: Window,
        press: Queued,
        after: Phase,
        because: Reason | None = None,
        blockers: tuple[Blocker, ...] | None = None,
    ) -> Buffering:
        queued = self.state.queued
        against = window if because else rival(window, queued)
        return Buffering(
            reason,
            self._who,
            press.ability,
            window.action,
            window.phase,
            after,
            press.priority,
            against.ability,
            against.priority,
            queued=queued.ability if queued else None,
            blockers=blockers,
            because=because,
        )
