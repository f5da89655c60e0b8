"""The host's side of a battle's books: which inputs wait, which were seen, and who is owed what."""

from itertools import chain

from attrs import define, evolve

from tiltyard.combat.loading.checks import command_problems, too_large
from tiltyard.messages import (
    BadInput,
    Command,
    End,
    Fact,
    Leave,
    Problem,
    Reason,
    Release,
    Reload,
    Wait,
)
from tiltyard.messages.codec.reading import reader
from tiltyard.messages.commands import ListenerRaised, Unsubscribe
from tiltyard.messages.state import BattleState, Remembered, id_key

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
    """`refusal` and `time` are set when it enters, or by a replay from the record."""

    command: Command
    promise: Promise | None = None
    refusal: Reason | None = None
    time: str | None = None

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
        "_fact_ids",
        "_ids",
        "_limits",
        "entered",
        "ids_taken",
        "interjected",
        "open",
        "ready",
        "waiting",
    )

    def __init__(self, state: BattleState) -> None:
        self.waiting: list[Submission] = []
        self.entered = 0  # of those that have waited
        self.ids_taken = 0
        self.interjected: list[Submission] = []
        self.ready: list[tuple[Promise, Answer]] = []
        self.open = {
            queued.input: Ticket(queued.input, queued.press, [], Promise())
            for member in state.members.values()
            if (queued := member.buffer.queued) and queued.input
        }
        self._limits = state.rules.limits
        self._ids = state.ids
        self._fact_ids = state.referee.fact_ids

    def remembers(self, command: Command) -> bool:
        return self._ids.find(id_key(command)) is not None

    def would_recognise(self, command: Command) -> bool:
        if type(command) is Fact:
            ahead = (each.command.id for each in self.waiting)
            under_way = (each.command.id for each in self.open.values())
            return command.id not in self._fact_ids and command.id not in chain(ahead, under_way)
        return self._ids.longest(id_key(command)[0]) + len(self.waiting) < self._limits.command_ids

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
        # The referee keeps a fact's id, for good.
        has_id = command.id is not None and type(command) is not Fact
        if has_id and (book := self._ids.find(key := id_key(command))):
            first = book[key]
            if evolve(command, meta=first.command.meta) == first.command:
                self._repeat(first, promises)
                return Reason.REPEATED, first.input
            self.open[seq] = Ticket(seq, command, promises)
            return Reason.ID_CONFLICT, first.input
        self.open[seq] = Ticket(seq, command, promises)
        if has_id and not submission.refusal:
            self._ids.add(Remembered(command, seq), owner, self._limits.command_ids)
            self.ids_taken += 1
        return submission.refusal or Reason.RECEIVED, None

    def settle(self, ticket: Ticket, answer: Answer) -> None:
        """Take a command's answer, or a queued press's final verdict."""
        if ticket.command.id is not None:
            self.remember(ticket, answer)
        for promise in (ticket.final,) if ticket.final else ticket.promises:
            self.ready.append((promise, answer))
        ticket.promises, ticket.final = [], answer.final
        if not answer.final:
            del self.open[ticket.seq]

    def verdicts(self, who: int, after: int) -> list[tuple[Command, Promise]]:
        found = []
        for first in self._ids.players.get(who, {}).values():
            if first.verdict and first.verdict.seq > after:
                found.append((first.command, final := Promise()))
                final.keep(Answer.of(first.verdict))
        for ticket in self.open.values():
            if ticket.final and id_key(ticket.command)[0] == who:
                found.append((ticket.command, ticket.final))
        return found

    def forget(self, who: int) -> None:
        self._ids.disown(who, self._limits.command_ids)

    def _repeat(self, first: Remembered, promises: list[Promise]) -> None:
        ticket = self.open.get(first.input)
        if first.answer is None:
            self.open[first.input].promises += promises
            return
        final = ticket.final if ticket else None
        if first.verdict:
            final = Promise()
            final.keep(Answer.of(first.verdict))
        self.ready += ((promise, Answer.of(first.answer, final)) for promise in promises)

    def remember(self, ticket: Ticket, answer: Answer) -> None:
        key = id_key(ticket.command)
        if (book := self._ids.find(key)) and (first := book[key]).input == ticket.seq:
            record = answer.record()
            answers = (first.answer, record) if ticket.final else (record, None)
            book[key] = Remembered(first.command, first.input, *answers)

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
