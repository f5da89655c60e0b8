"""The host's side of a battle's books: which inputs wait, which were seen, and who is owed what."""

from attrs import define, evolve

from tiltyard.combat.loading.checks import command_problems, too_large
from tiltyard.messages import (
    BadInput,
    Command,
    End,
    Fact,
    Leave,
    Press,
    Problem,
    Reason,
    Record,
    Release,
    Reload,
    Wait,
)
from tiltyard.messages.codec.reading import reader
from tiltyard.messages.commands import ListenerRaised, Unsubscribe
from tiltyard.messages.ids import IdMemory
from tiltyard.messages.state import BattleState, Remembered

from .answers import Answer, Promise

_read_command = reader(Command)


def checked(command: Command) -> Command:
    """A malformed command is the programmer's error, so it raises and never enters the battle."""
    problems: list[Problem] = []
    read: Command = _read_command(command, (), problems)
    problems += command_problems(read, ())
    if isinstance(read, Reload) and not problems:
        problems += too_large(read)
    if problems:
        raise BadInput(problems)
    return read


@define
class Submission:
    """`refusal` and `time` are set when it enters, or by a replay from the record.

    A replay also says if the record took the command's id as `new`: a battle that remembered fewer
    ids than this one may have forgotten it.
    """

    command: Command
    promise: Promise | None = None
    refusal: Reason | None = None
    time: str | None = None
    new: bool = False

    @property
    def cleans_up(self) -> bool:
        """Such a command is refused at no bound: that would leave something behind."""
        return isinstance(self.command, Unsubscribe | ListenerRaised | Release | Leave | End)


@define
class Ticket:
    """An input that entered at `seq`, and those who wait for its answer.

    A queued press keeps its ticket once it is answered, with the promise of its `final` verdict.
    """

    seq: int
    command: Command
    promises: list[Promise]
    final: Promise | None = None


class Intake:
    __slots__ = (
        "_limits",
        "entered",
        "ids",
        "interjected",
        "open",
        "ready",
        "waiting",
    )

    def __init__(self, state: BattleState) -> None:
        self.waiting: list[Submission] = []
        self.entered = 0  # of those that have waited
        self.ids = IdMemory(state)
        self.interjected: list[Submission] = []
        self.ready: list[tuple[Promise, Answer]] = []
        self.open = {
            queued.input: Ticket(queued.input, queued.press, [], Promise())
            for member in state.members.values()
            if (queued := member.buffer.queued) and queued.input
        }
        self._limits = state.rules.limits

    def put_before_waits(self, submissions: list[Submission], paused: bool) -> None:
        """What a callback sends on hearing of a tick enters before any more time passes."""
        waiting = self.waiting
        if any(type(each.command) is Wait for each in submissions):
            waiting += submissions
        elif paused:
            self.interjected += submissions
        else:
            waits = (place for place, each in enumerate(waiting) if type(each.command) is Wait)
            place = next(waits, len(waiting))
            waiting[place:place] = submissions

    def wait_is_over(self) -> None:
        """What was sent in its last tick has had no pause to enter in, so it joins the queue."""
        left, self.interjected = self.interjected, []
        self.put_before_waits(left, paused=False)

    def take_interjected(self) -> list[Submission]:
        batch, self.interjected = self.interjected, []
        excess = self.shed(batch)
        return batch + excess

    def next_batch(self) -> list[Submission]:
        batch = self._next_batch()
        self.entered += len(batch)
        return batch

    def _next_batch(self) -> list[Submission]:
        """All that wait, up to a `Wait`, which enters alone; and the refused, past the limit."""
        waiting = self.waiting
        if len(waiting) == 1:
            self.waiting = []
            return waiting
        excess = self.shed(waiting)
        count = 1
        if type(waiting[0].command) is not Wait:
            while count < len(waiting) and type(waiting[count].command) is not Wait:
                count += 1
        self.waiting = waiting[count:]
        return waiting[:count] + excess

    def shed(self, waiting: list[Submission]) -> list[Submission]:
        most = self._limits.waiting_inputs
        beyond = waiting[most:]
        waiting[most:] = [each for each in beyond if each.cleans_up]
        excess = [each for each in beyond if not each.cleans_up]
        for submission in excess:
            submission.refusal = Reason.OVERLOADED
        return excess

    def enter(self, submission: Submission, seq: int, owner: int) -> tuple[Reason, int | None]:
        """Give an input a ticket, unless it is a repeat. Also gives its id's earlier `seq`."""
        command = submission.command
        promises = [submission.promise] if submission.promise else []
        has_id = command.id is not None
        # A fact goes to the referee even if its id is known, and is dropped there on record.
        if has_id and type(command) is not Fact and (first := self.ids.find(command)):
            if submission.new:
                self.ids.forget(command)
            elif _is_repeat(command, first):
                self._repeat(first, promises)
                return Reason.REPEATED, first.input
            else:
                self.open[seq] = Ticket(seq, command, promises)
                return Reason.ID_CONFLICT, first.input
        self.open[seq] = Ticket(seq, command, promises)
        if has_id and not submission.refusal:
            self.ids.enter(command, seq, owner)
        return submission.refusal or Reason.RECEIVED, None

    def settle(self, ticket: Ticket, answer: Answer) -> None:
        """Take a command's answer, or a queued press's final verdict."""
        if (command := ticket.command).id is not None:
            remember = self.ids.decide if ticket.final else self.ids.answer
            remember(command, ticket.seq, answer.record())
            if type(command) is Fact and not answer.accepted:
                first = self.ids.find(command)
                if first and first.answer and _is_repeat(command, first):
                    answer = Answer.of(first.answer)
        for promise in (ticket.final,) if ticket.final else ticket.promises:
            self.ready.append((promise, answer))
        ticket.promises, ticket.final = [], answer.final
        if not answer.final:
            del self.open[ticket.seq]

    def verdicts(self, who: int, after: int) -> list[tuple[Command, Promise]]:
        found = [(press, _kept(verdict)) for press, verdict in self.ids.verdicts(who, after)]
        for ticket in self.open.values():
            if ticket.final and isinstance(ticket.command, Press) and ticket.command.who == who:
                found.append((ticket.command, ticket.final))
        return found

    def _repeat(self, first: Remembered, promises: list[Promise]) -> None:
        ticket = self.open.get(first.input)
        if first.answer is None:
            self.open[first.input].promises += promises
            return
        final = _kept(first.verdict) if first.verdict else ticket.final if ticket else None
        self.ready += ((promise, Answer.of(first.answer, final)) for promise in promises)

    def abandon(self) -> list[Promise]:
        """Every promise that is still owed, for a battle that is closing."""
        owed = [each.promise for each in (*self.interjected, *self.waiting) if each.promise]
        for promise, answer in self.ready:
            owed += (promise, answer.final) if answer.final else (promise,)
        for ticket in self.open.values():
            owed += ticket.promises
            if ticket.final:
                owed.append(ticket.final)
        self.waiting, self.interjected, self.open, self.ready = [], [], {}, []
        return owed


def _is_repeat(command: Command, first: Remembered) -> bool:
    return evolve(command, meta=first.command.meta) == first.command


def _kept(verdict: Record) -> Promise:
    promise = Promise()
    promise.keep(Answer.of(verdict))
    return promise
