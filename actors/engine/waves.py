"""Delivery in waves: the part of a battle that the task driver and the task-free one share.

A driver takes a wave from `next_wave`, has each envelope delivered to its `Recipient` in any order
or all at once, and gives the wave to `merge`. Products are merged in the order that their
messages were sent, so the log does not depend on how the handlers were scheduled.

When no message is left to deliver, the next of these happens: alarms that are due ring; the referee
is told that the battle is quiet, if it has had mail or has asked; listeners are called, and their
reactions enter; time moves on to the next alarm, if a `Wait` is under way; and failing all those
the battle is at rest, and the driver may `admit` inputs. A wait also comes to rest after each tick
that somebody has yet to hear of, and `admit` takes it on.

Because tasks only produce messages and never send them, no cycle of channels can deadlock. There
are no timers to save: an actor has one alarm, for the tick that its state says is `due`.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from attrs import define

from tiltyard.combat.addresses import REFEREE
from tiltyard.combat.hooks import HookCaller, Hooks
from tiltyard.combat.outbox import Clock, Decided, Envelope, Outbox, Product, Products
from tiltyard.combat.requests import AwaitQuiet, StartActors
from tiltyard.logs.journal import Journal, Json
from tiltyard.logs.warning import HostFailure
from tiltyard.messages import BattleState, Reason, Wait
from tiltyard.messages.copying import copied
from tiltyard.messages.decisions import (
    Decision,
    Entered,
    HookCall,
    Outcome,
    Picked,
    Settlement,
    Subscription,
)
from tiltyard.messages.landings import Cause
from tiltyard.messages.mail import Quiet

from .alarms import Alarms
from .answers import Answer
from .directory import Directory
from .intake import Intake, Submission, Ticket
from .listeners import Listeners
from .recorder import HOST, Recorder
from .setup import Setup

_QUIET = Quiet()
_NOTABLE = frozenset({Settlement, Subscription, Outcome})
_ENDINGS = (Reason.WON, Reason.DRAWN, Reason.STOPPED)


class Seam:
    """Chooses what joins the next wave. Without one, everything does, in the order sent."""

    def decided(self, decision: Decision, seq: int, cause: int | None, round: int) -> None:
        """A record was made."""

    def posted(self, envelope: Envelope, parent: Envelope | None) -> None:
        """A message or an alarm was made: by the handling of `parent`, or else by an input."""

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        """Places in `pending`, in the order to deliver. With no place, ticks and inputs cut in."""
        return range(len(pending))


def wall_clock() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _warn_of_hook(journal: Journal, battle: str, call: HookCall, error: Exception) -> None:
    journal.report(HostFailure("hook_failed", battle, error, call.hook))


@define
class _Waiting:
    """A `Wait` that is under way. The records before the `seq` `heard` need no pause."""

    until: int
    ticket: Ticket
    answer: Answer
    heard: int


class Engine:
    """The actors work on `state` itself, each on its own part.

    A wait comes to rest between its ticks only if the driver asks: with `pauses` when there are
    watchers to tell, or with `held_up` when the log cannot take more for now.
    """

    def __init__(
        self,
        setup: Setup,
        journal: Journal,
        hooks: Hooks,
        seam: Seam | None = None,
        listeners: Listeners | None = None,
    ) -> None:
        state = self.state = setup.first_state()
        self.setup = setup
        self.journal = journal
        self.seam = seam
        self.hooks = HookCaller(hooks, state, partial(_warn_of_hook, journal, state.id))
        self.listeners = Listeners(state.records - 1) if listeners is None else listeners
        self.clock = Clock(state.tick, state.round)
        self.directory = Directory(state, self.clock, self.hooks)
        self.intake = Intake(state)
        self.recorder = Recorder(state.id, self.clock, journal, self.intake)
        self.recorder.hear = seam.decided if seam else None
        self.pending: list[Envelope] = []
        self.at_rest = self.actors_changed = self.pauses = self.held_up = False
        self.stamp: Callable[[], str] | None = None  # gives inputs their wall-clock time
        self._no_cause = Outbox(Products(self.clock), Cause())
        self.alarms = Alarms(self.directory.recipients, self._no_cause)
        self._wants_quiet = self._resuming = False
        self._wait: _Waiting | None = None
        self._picks = 0
        self._reactions = 0

    @property
    def outcome(self) -> Outcome | None:
        return self.state.outcome

    @property
    def waits(self) -> bool:
        """Whether a `Wait` is under way. If the battle is at rest too, that wait has paused."""
        return self._wait is not None

    def begin(self) -> None:
        """Seat the first combatants, or go on from a saved state. No seam comes before that."""
        if self.setup.saved:
            self.journal.seq = self.state.records
        else:
            own = self.directory.recipients[REFEREE].products
            self.directory.referee.begin(self.setup.combatants, Outbox(own, Cause()))
            products, own.made = own.made, []
            self._merge(REFEREE, products, None)
        for recipient in self.directory.recipients.values():
            if (alarm := self.alarms.follow(recipient, None)) and self.seam:
                self.seam.posted(alarm, None)

    def save(self) -> BattleState:
        """A copy of all that the battle is, which only a battle at rest can give."""
        state = self.state
        if not self.at_rest or self.pending:
            raise RuntimeError(
                f"battle {state.id!r} has messages in flight, so it cannot be saved or forked"
                " now: use `observe(battle.save, then)`, or first `await battle.wait_quiet()`"
            )
        state.records, state.tick, state.round = self.journal.seq, self.clock.tick, self.clock.round
        return copied(state)

    def end(self) -> None:
        """Write the footer. It says whether everything that was begun had come to its end."""
        quiet = self.at_rest and not (self.pending or self._wait)
        self.recorder.pass_on()
        self.journal.end({"battle": self.setup.id, "tick": self.clock.tick, "quiet": quiet})

    def next_wave(self) -> list[Envelope]:
        """The envelopes to deliver next: none if the battle is at rest."""
        clock, resuming, self._resuming = self.clock, self._resuming, False
        # A pause gives the seam no choice of its own, or a replay would have to know of pauses.
        if resuming and self._wait and not self._pass_time(self._wait, self.alarms.next_due()):
            self.at_rest = True
            return []
        while True:
            if self.pending:
                if self.seam is None:
                    wave, self.pending = self.pending, []
                    # The referee sends nothing until it is told of quiet, so that can go along.
                    if wave[0].to == REFEREE and len(wave) == 1 and not self._alarm_is_due():
                        wave.append(Envelope(REFEREE, _QUIET, self._no_cause))
                    return wave
                if wave := self._pick(self.seam):
                    return wave
            due = self.alarms.next_due()
            if due is not None and due <= clock.tick:
                self.pending += self.alarms.ring()
                continue
            if not self.pending:
                if self._wants_quiet:
                    # This passes by the seam: held up, it would be untrue by the time it arrived.
                    return [Envelope(REFEREE, _QUIET, self._no_cause)]
                clock.idle_count += 1
            self.recorder.pass_on(at_rest=not self.pending)
            if reactions := self.listeners.take(clock.tick):
                self._react(reactions)
                continue
            wait = self._wait
            if not wait or self._must_pause(wait) or not self._pass_time(wait, due):
                self.at_rest = True
                return []

    def merge(self, wave: list[Envelope]) -> None:
        recipients = self.directory.recipients
        for envelope in wave:
            products, envelope.products, to = envelope.products, None, envelope.to
            if to == REFEREE:
                self._wants_quiet = envelope.message is not _QUIET
            if products:
                self._merge(to, products, envelope)
            if (alarm := self.alarms.follow(recipients[to], envelope)) and self.seam:
                self.seam.posted(alarm, envelope)

    def run_wave(self) -> bool:
        """Deliver one wave here and now, with no tasks. False if the battle is at rest."""
        wave, recipients = self.next_wave(), self.directory.recipients
        for envelope in wave:
            recipients[envelope.to].deliver(envelope)
        self.merge(wave)
        return bool(wave)

    def admit(self) -> bool:
        """Let the waiting inputs enter a battle that is at rest. False if there are none.

        In the pause of a wait, those are only what the host's callbacks have sent since it began.
        """
        if self._wait:
            if self.intake.interjected:
                self.enter(self.intake.take_interjected())
            else:
                self.go_on_waiting()
        elif self.intake.waiting:
            self.enter(self.intake.next_batch())
        else:
            return False
        return True

    def go_on_waiting(self) -> None:
        if wait := self._wait:
            wait.heard, self.at_rest, self._resuming = self.journal.seq, False, True

    def enter(self, batch: Sequence[Submission], *, reaction: bool = False) -> None:
        """Record inputs, and post them as one wave."""
        self.at_rest = False
        self._reactions = self._reactions + 1 if reaction else 0
        first = self.journal.seq
        for submission in batch:
            command, seq = submission.command, self.journal.seq
            subject = self.directory.subject(command)
            reason, earlier = self.intake.enter(submission, seq, subject)
            entered = Entered(reason, first, earlier, reaction or None)
            waits = type(command) is Wait and self.state.outcome is None
            goes_on = reason is Reason.RECEIVED and not waits
            self._record_input(submission, entered, None if goes_on else seq)
            if goes_on:
                to = self.directory.entrance(command, subject)
                self._post(Envelope(to, command, self._no_cause.because(Cause(seq)), seq), None)
            elif reason is not Reason.REPEATED:
                ticket = self.intake.open[seq]
                answer = Answer(seq, self.clock.tick, self.clock.round, HOST, None, entered)
                if isinstance(command, Wait) and reason is Reason.RECEIVED:
                    self._wait = _Waiting(self.clock.tick + command.ticks, ticket, answer, seq + 1)
                    if command.id is not None:  # It may be saved while it pauses.
                        self.intake.ids.answer(command, seq, answer.record())
                else:
                    self.intake.settle(ticket, answer)

    def _record_input(self, submission: Submission, entered: Entered, answers: int | None) -> None:
        command = submission.command
        extra: Json = {} if command.id is None else {"command": command.id}
        if answers is not None:
            extra["answers"] = answers
        if self.journal.listened and (time := submission.time or (self.stamp and self.stamp())):
            extra["time"] = time
        self.recorder.put(HOST, None, entered, extra, command)

    def _react(self, reactions: list[Submission]) -> None:
        while errors := self.listeners.errors:
            self.journal.report(HostFailure("listener_failed", self.setup.id, errors.pop(0)))
        reactions += self.intake.shed(reactions)
        if self._reactions >= self.setup.rules.limits.chain_depth:
            for submission in reactions:
                if not submission.cleans_up:
                    submission.refusal = Reason.CHAIN_LIMIT
        self.enter(reactions, reaction=True)

    def _must_pause(self, wait: _Waiting) -> bool:
        asked = self.pauses or self.held_up or bool(self.intake.ready)
        return asked and self.journal.seq > wait.heard and self.clock.tick < wait.until

    def _alarm_is_due(self) -> bool:
        due = self.alarms.next_due()
        return due is not None and due <= self.clock.tick

    def _pass_time(self, wait: _Waiting, due: int | None) -> bool:
        """Move on to the next alarms, which are `due` then. False once the wait is over."""
        if due is None or due > wait.until:
            self.clock.tick, self._wait = wait.until, None
            self.intake.settle(wait.ticket, wait.answer)
            if self.intake.interjected:
                self.intake.wait_is_over()
            return False
        self.clock.tick, self._reactions = due, 0
        self.pending += self.alarms.ring()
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
            if isinstance(product, Decided):
                self.recorder.write(actor, product)
                if type(product.decision) in _NOTABLE:
                    self._notice(product.decision)
            elif isinstance(product, Envelope):
                self._post(product, parent)
            elif isinstance(product, AwaitQuiet):
                self._wants_quiet = True
            elif isinstance(product, StartActors):
                self.directory.start(product.member, product.lineup)
                self.actors_changed = True
            else:
                self.directory.stop(product.who)
                self.intake.ids.disown(product.who)
                self.actors_changed = True

    def _post(self, envelope: Envelope, parent: Envelope | None) -> None:
        if self.seam:
            self.seam.posted(envelope, parent)
        self.pending.append(envelope)

    def _notice(self, decision: Decision) -> None:
        match decision:
            case Settlement(reason=Reason.SETTLED):
                self.clock.round += 1
            case Subscription(reason=Reason.ALREADY_ENDED) | Subscription(ending=Reason()):
                self.listeners.note(decision)
            case Outcome() if decision.reason in _ENDINGS:
                self.state.outcome = decision
