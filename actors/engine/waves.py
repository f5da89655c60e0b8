"""Delivery in waves: the part of a battle that the task driver and the task-free one share.

A driver takes a wave from `next_wave`, has each envelope delivered to its `Recipient` in any order
or all at once, and gives the wave to `merge`. Products are merged in the order that their
messages were sent, so the log does not depend on how the handlers were scheduled.

When no message is left to deliver, the next of these happens: the referee is told that the battle
is quiet, if it asked; listeners' reactions enter; time moves on to the next timer, if a `Wait` is
under way; and failing all those the battle is at rest, and the driver may `admit` inputs.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Protocol

from tiltyard.combat import saving
from tiltyard.combat.addresses import REFEREE
from tiltyard.combat.hooks import HookCaller
from tiltyard.combat.outbox import Clock, Envelope, Outbox, Product, Products
from tiltyard.combat.requests import AwaitQuiet, StartActors
from tiltyard.logs.journal import Journal
from tiltyard.messages import Reason, Wait, to_json
from tiltyard.messages.copying import copied
from tiltyard.messages.decisions import Decision, Entered, Outcome, Picked, Settlement, Subscription
from tiltyard.messages.mail import Quiet
from tiltyard.messages.state import BattleState

from .answers import Answer
from .directory import Directory
from .intake import Intake, Submission, Ticket
from .listeners import Listeners
from .recorder import HOST, Recorder
from .setup import Setup
from .timers import TimerQueue

_QUIET = Quiet()
_NOTABLE = frozenset({Settlement, Subscription, Outcome})


class Seam(Protocol):
    """Chooses what joins the next wave. Without one, everything does, in the order sent."""

    def posted(self, envelope: Envelope, parent: Envelope | None) -> None:
        """A message or timer was made: by the handling of `parent`, or else by an input."""

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        """Places in `pending`, in the order to deliver. With no place, ticks and inputs cut in."""


def wall_clock() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Engine:
    def __init__(
        self,
        setup: Setup,
        journal: Journal,
        hooks: HookCaller,
        seam: Seam | None = None,
        listeners: Listeners | None = None,
    ) -> None:
        self.setup = setup
        self.journal = journal
        self.hooks = hooks
        self.seam = seam
        self.listeners = Listeners() if listeners is None else listeners
        self.state = setup.first_state()
        self.clock = Clock(self.state.tick, self.state.round)
        self.directory = Directory(setup, self.clock, hooks)
        self.intake = Intake(self.state)
        self.recorder = Recorder(setup.id, self.clock, journal, self.intake)
        self.timers: TimerQueue[int, Envelope] = TimerQueue()
        self.pending: list[Envelope] = []
        self.outcome = self.state.outcome
        self.at_rest = False
        self.actors_changed = False
        self.stamp: Callable[[], str] | None = None  # gives inputs their wall-clock time
        self._products = Products(self.clock)
        self._wants_quiet = False
        self._wait: tuple[int, Ticket, Answer] | None = None
        self._picks = 0
        self._reactions = 0

    def begin(self) -> None:
        """Seat the first combatants. That comes before any message, under any seam."""
        if self.setup.saved:
            self.journal.seq = self.state.records
            for timer in self.directory.restore(self.state):
                self._post(timer, None)
            return
        own = self.directory.recipients[REFEREE].products
        self.directory.referee.begin(self.setup.combatants, Outbox(own))
        products, own.made = own.made, []
        self._merge(REFEREE, products, None)

    def save(self) -> BattleState:
        """A copy of all that the battle is, which only a battle at rest can give."""
        if not self.at_rest or self.pending:
            raise RuntimeError(
                f"battle {self.state.id!r} has messages in flight, so it cannot be saved or forked"
                " now: use `observe(battle.save, then)`, or first `await battle.wait_quiet()`"
            )
        state = self.state
        state.records, state.tick, state.round = self.journal.seq, self.clock.tick, self.clock.round
        state.outcome = self.outcome
        self.directory.save(state)
        state.timer_order = [saving.timer_name(each) for each in self.timers]
        return copied(state)

    def end(self) -> None:
        """Write the footer. It says whether everything that was begun had come to its end."""
        quiet = self.at_rest and not self.pending
        self.journal.end({"battle": self.setup.id, "tick": self.clock.tick, "quiet": quiet})

    def next_wave(self) -> list[Envelope]:
        """The envelopes to deliver next: none if the battle is at rest."""
        while True:
            if self.pending:
                if self.seam is None:
                    wave, self.pending = self.pending, []
                    return wave
                if wave := self._pick(self.seam):
                    return wave
            elif self._wants_quiet:
                # This passes by the seam: held up, it would be untrue by the time that it arrived.
                self._wants_quiet = False
                return [Envelope(REFEREE, _QUIET, Outbox(self._products))]
            if reactions := self.listeners.take(self.clock.tick):
                self._react(reactions)
            elif not (self._wait and self._pass_time(*self._wait)):
                self.at_rest = True
                return []

    def merge(self, wave: list[Envelope]) -> None:
        for envelope in wave:
            products, envelope.products = envelope.products, None
            if products:
                self._merge(envelope.to, products, envelope)

    def run_wave(self) -> bool:
        """Deliver one wave here and now, with no tasks. False if the battle is at rest."""
        wave, recipients = self.next_wave(), self.directory.recipients
        for envelope in wave:
            recipients[envelope.to].deliver(envelope)
        self.merge(wave)
        return bool(wave)

    def admit(self) -> bool:
        """Let the waiting inputs enter a battle that is at rest. False if there are none."""
        if not self.intake.waiting:
            return False
        self.enter(self.intake.next_batch())
        return True

    def enter(self, batch: Sequence[Submission], *, reaction: bool = False) -> None:
        """Record inputs, and recipient them as one wave."""
        self.at_rest = False
        self._reactions = self._reactions + 1 if reaction else 0
        first = self.journal.seq
        for submission in batch:
            command, seq = submission.command, self.journal.seq
            subject = self.directory.subject(command)
            reason, original = self.intake.enter(submission, seq, subject)
            repeats = original if reason is Reason.REPEATED else None
            entered = Entered(reason, first, repeats, reaction or None)
            waits = type(command) is Wait and self.outcome is None
            goes_on = reason is Reason.RECEIVED and not waits
            self._record_input(submission, entered, None if goes_on else seq)
            if goes_on:
                to = self.directory.entrance(command, subject)
                self._post(Envelope(to, command, Outbox(self._products, seq), seq), None)
            elif repeats is None:
                ticket = self.intake.open[seq]
                answer = Answer(seq, self.clock.tick, self.clock.round, HOST, None, entered)
                if isinstance(command, Wait) and reason is Reason.RECEIVED:
                    self._wait = self.clock.tick + command.ticks, ticket, answer
                else:
                    self.intake.settle(ticket, answer)

    def _record_input(self, submission: Submission, entered: Entered, answers: int | None) -> None:
        extra = None
        if self.journal.listened:
            extra = to_json(submission.command)
            if "id" in extra:
                extra["command"] = extra["id"]
            if answers is not None:
                extra["answers"] = answers
            if time := submission.time or (self.stamp and self.stamp()):
                extra["time"] = time
        self.recorder.put(HOST, None, entered, extra)

    def _react(self, reactions: list[Submission]) -> None:
        reactions += self.intake.shed(reactions)
        if self._reactions >= self.setup.rules.limits.chain_depth:
            for submission in reactions:
                if not submission.cleans_up:
                    submission.refusal = Reason.CHAIN_LIMIT
        self.enter(reactions, reaction=True)

    def _pass_time(self, until: int, ticket: Ticket, answer: Answer) -> bool:
        """Move on to the next timers and recipient them. False once the wait is over."""
        due = self.timers.next_due()
        if due is None or due > until:
            self.clock.tick, self._wait = until, None
            self.intake.settle(ticket, answer)
            return False
        self.clock.tick, self._reactions = due, 0
        self.pending += self.timers.pop_due(due)
        return True

    def _pick(self, seam: Seam) -> list[Envelope]:
        pending = self.pending
        picks = tuple(seam.pick(pending))
        chosen, everything = set(picks), range(len(pending))
        if len(chosen) < len(picks) or not chosen.issubset(everything):
            raise ValueError(f"the seam picked {picks} of {len(pending)} pending messages")
        self._picks += 1
        if picks != tuple(everything):
            picked = Picked(Reason.REORDERED, self._picks, len(pending), picks)
            self.recorder.put("delivery", None, picked, None)
        self.pending = [each for place, each in enumerate(pending) if place not in chosen]
        return [pending[place] for place in picks]

    def _merge(self, actor: str, products: list[Product], parent: Envelope | None) -> None:
        for product in products:
            if isinstance(product, Envelope):
                self._post(product, parent)
            elif isinstance(product, Outbox):
                decision, cause = product.decision, product.parent
                assert decision is not None
                assert cause is not None
                seq = self.recorder.write(
                    actor, cause.record, decision, product.decides, product.role
                )
                product.seq, product.parent = seq, None
                if type(decision) in _NOTABLE:
                    self._notice(decision)
            elif isinstance(product, AwaitQuiet):
                self._wants_quiet = True
            elif isinstance(product, StartActors):
                self.directory.start(product)
                self.actors_changed = True
            else:
                self.directory.stop(product.who)
                self.intake.forget(product.who)
                self.actors_changed = True

    def _post(self, envelope: Envelope, parent: Envelope | None) -> None:
        if self.seam:
            self.seam.posted(envelope, parent)
        if envelope.due is None or envelope.due <= self.clock.tick:
            self.pending.append(envelope)
        else:
            self.timers.add(envelope.due, envelope)

    def _notice(self, decision: Decision) -> None:
        match decision:
            case Settlement(reason=Reason.SETTLED):
                self.clock.round += 1
            case Subscription(reason=Reason.ALREADY_ENDED) | Subscription(ending=Reason()):
                self.listeners.tell(decision)
            case Outcome() if decision.reason is not Reason.BEGAN:
                self.outcome = decision
