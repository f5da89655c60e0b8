"""Which track a press takes, and what a press would come to if it were made now."""

from collections.abc import Mapping

from attrs import frozen

from tiltyard.messages import Phase, Press, Reason
from tiltyard.messages.decisions import QUEUEING, Activation
from tiltyard.messages.evidence import Blocker, Unable
from tiltyard.messages.mail import Detached, PressWaits, WindowPress
from tiltyard.messages.state import BufferState, Instance

from ..addresses import REFEREE, address
from ..input.window import judge
from ..outbox import Clock, Outbox
from .arbitration import Arbiter, buttons_of
from .attempts import Attempt
from .performer import Performer
from .vitals import Vitals

_REFUSED_AT_ONCE = Reason.NOT_YOUR_TURN, Reason.BAD_PARAMS  # even in an input window


@frozen
class Option:
    """What pressing `button` would do now. Inside a combo, `ability` is the one that it means.

    `charges` are the starts that are saved up, and `cooldown` is the ticks that each takes.
    """

    button: str
    ability: str
    reason: Reason
    blockers: tuple[Blocker, ...]
    charges: int
    cooldown: int = 0  # in ticks, for each charge

    @property
    def starts(self) -> bool:
        """Whether it would start at once."""
        return self.reason is Reason.STARTED

    @property
    def accepted(self) -> bool:
        """Whether it would start or be queued."""
        return self.starts or self.reason in QUEUEING


class Presses:
    __slots__ = ("_arbiter", "_behind", "_performer", "_vitals", "over")

    def __init__(self, vitals: Vitals, performer: Performer, arbiter: Arbiter, over: bool) -> None:
        self.over = over
        self._vitals = vitals
        self._performer = performer
        self._arbiter = arbiter
        self._behind: list[tuple[Press, Outbox]] = []

    @property
    def listed(self) -> tuple[str, ...] | None:
        return self._vitals.state.fighter.abilities

    def press(self, press: Press, out: Outbox) -> None:
        """No press is judged while a landing of this combatant's own is unresolved."""
        if self._performer.may_be_unresolved(out):
            out.forward(REFEREE, PressWaits(press))
        else:
            self.judge(press, out)

    def judge(self, press: Press, out: Outbox, meant: str | None = None) -> None:
        """Send a press to direct activation or to the buffer. A released one is `meant` already."""
        state, window, arbiter = self._vitals.state, self._performer.window, self._arbiter
        current = state.running.get(window.action) if window else None
        if state.finishing:
            self._performer.stop_waiting(out)
        if self.over:
            out.refuse(press, Reason.BATTLE_OVER)
        elif not state.alive:
            self.refuse_unable(Reason.DEAD, meant or press.ability, out)
        elif not (attempt := self.attempt(press.ability, meant, press.params, current)):
            reason = Reason.NOT_YOUR_TURN if arbiter.out_of_turn else Reason.UNKNOWN_ABILITY
            self.refuse_unable(reason, press.ability, out)
        elif window is None:
            self._activate(attempt, press, out)
        elif current:
            blockers = arbiter.blockers(attempt, press.target, out.now, out.round, current)
            if blockers and blockers[0].reason in _REFUSED_AT_ONCE:
                self.refuse(attempt, press.ability, press.target, blockers, out)
                return
            if window.phase is not Phase.IN_WINDOW or attempt.ability.priority > window.priority:
                blockers = blockers or arbiter.veto(attempt, press.target, out)
            forwarded = WindowPress(window, press, attempt.name, attempt.ability.priority, blockers)
            out.forward(address("buffer", state.who), forwarded)
        else:  # The instance has ended, and a press that the buffer may hold has first claim.
            self._behind.append((press, out))

    def detached(self, message: Detached, out: Outbox) -> None:
        self._performer.window = None
        if queued := message.queued:
            self.judge(queued.press, out, queued.ability)
        behind, self._behind = self._behind, []
        for press, asked in behind:
            self.press(press, asked)

    def options(
        self, target: int | None, tick: int, round: int, buffer: BufferState
    ) -> dict[str, Option]:
        """The dry run: each button's fate by the same checks and table that a press would meet.

        It gives no params, and asks no check hook. `tick` may be ahead of the battle's clock.
        """
        vitals, clock = self._vitals, self._vitals.clock
        vitals.clock = Clock(tick, round)
        try:
            return self._options(target, tick, round, buffer)
        finally:
            vitals.clock = clock

    def _options(
        self, target: int | None, tick: int, round: int, buffer: BufferState
    ) -> dict[str, Option]:
        state, window = self._vitals.state, buffer.window
        current = state.running.get(window.action) if window else None
        options = {}
        for button in self._buttons():
            attempt = self._arbiter.attempt(self._meaning(button), gone=current)
            blockers = self._arbiter.blockers(attempt, target, tick, round, gone=current)
            if self.over:
                reason, blockers = Reason.BATTLE_OVER, ()
            elif not state.alive:
                reason, blockers = Reason.DEAD, (Unable(Reason.DEAD),)
            elif window and current and not self._arbiter.out_of_turn:
                priority = attempt.ability.priority
                reason = judge(window, buffer.queued, priority, could_start=not blockers)
            else:
                reason = blockers[0].reason if blockers else Reason.STARTED
            charges = self._performer.cooldowns.charges(
                attempt.group, attempt.ability, attempt.cooldown, tick, round
            )
            options[button] = Option(
                button, attempt.name, reason, blockers, charges, attempt.cooldown
            )
        return options

    def attempt(
        self,
        button: str,
        meant: str | None = None,
        params: Mapping[str, int] | None = None,
        gone: Instance | None = None,
    ) -> Attempt | None:
        """What a button means now. None if the combatant has no such button."""
        if button not in self._buttons() or (meant and meant not in self._vitals.rules.abilities):
            return None
        return self._arbiter.attempt(meant or self._meaning(button), params, gone)

    def refuse(
        self,
        attempt: Attempt,
        button: str,
        target: int | None,
        blockers: tuple[Blocker, ...],
        out: Outbox,
    ) -> Outbox:
        refusal = Activation(
            blockers[0].reason,
            self._vitals.who,
            attempt.name,
            attempt.ability.priority,
            Phase.IDLE,
            button=None if button == attempt.name else button,
            target=target,
            blockers=blockers,
        )
        return out.answer(refusal)

    def refuse_unable(self, reason: Reason, ability: str, out: Outbox) -> Outbox:
        return out.answer(Activation(reason, self._vitals.who, ability, blockers=(Unable(reason),)))

    def _buttons(self) -> tuple[str, ...]:
        return buttons_of(self._vitals.state.fighter, self._vitals.active, self._vitals.rules)

    def _meaning(self, button: str) -> str:
        """While one ability of a combo runs, its button means the next."""
        if combo := self._vitals.rules.abilities[button].combo:
            chain = (button, *combo)
            for each in reversed(self._vitals.state.running.values()):
                if each.button == button and each.name in chain[:-1]:
                    return chain[chain.index(each.name) + 1]
        return button

    def _activate(self, attempt: Attempt, press: Press, out: Outbox) -> None:
        blockers = self._arbiter.blockers(attempt, press.target, out.now, out.round)
        if blockers := blockers or self._arbiter.veto(attempt, press.target, out):
            self.refuse(attempt, press.ability, press.target, blockers, out)
        else:
            self._performer.start(attempt, press.ability, press.target, out)
