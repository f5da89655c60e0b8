"""The host's side of a battle's books: which inputs wait, which were seen, and who is owed what."""

from collections import deque

from attrs import define

from tiltyard.combat.loading.checks import command_problems
from tiltyard.messages import (
    BadInput,
    Command,
    End,
    Fact,
    Leave,
    Limits,
    Problem,
    Reason,
    Release,
    Wait,
)
from tiltyard.messages.codec.reading import reader
from tiltyard.messages.commands import ListenerRaised, Press, Proposal, Unsubscribe
from tiltyard.messages.scalars import CommandId

from .answers import Answer, Promise

_read_command = reader(Command)
_PLAYERS = Press | Proposal


def checked(command: Command) -> Command:
    """A malformed command is the programmer's error, so it raises and never enters the battle."""
    problems: list[Problem] = []
    read: Command = _read_command(command, (), problems)
    problems += command_problems(read, ())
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
    """An input that entered at `seq`, and those who wait for its answer."""

    seq: int
    id: CommandId | None
    promises: list[Promise]
    answer: Answer | None = None


class Intake:
    __slots__ = ("_by_id", "_limits", "_order", "open", "ready", "waiting")

    def __init__(self, limits: Limits) -> None:
        self.waiting: list[Submission] = []
        self.open: dict[int, Ticket] = {}
        self.ready: list[tuple[Promise, Answer]] = []
        self._limits = limits
        self._by_id: dict[CommandId, Ticket] = {}
        self._order: dict[tuple[int, bool], deque[CommandId]] = {}

    def next_batch(self) -> list[Submission]:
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

    def enter(self, submission: Submission, seq: int, who: int) -> tuple[Reason, Ticket]:
        """Give an input its ticket: a new one, or the first of its id.

        Ids are remembered for each combatant apart, and what its player sends apart from what its
        host does, so that one who floods pushes out only its own.
        """
        command = submission.command
        promises = [submission.promise] if submission.promise else []
        id = None if type(command) is Fact else command.id  # the referee keeps those for good
        if id is not None and (first := self._by_id.get(id)):
            if first.answer:
                self.ready += ((promise, first.answer) for promise in promises)
            else:
                first.promises += promises
            return Reason.REPEATED, first
        ticket = self.open[seq] = Ticket(seq, command.id, promises)
        if id is not None and not submission.refusal:
            self._by_id[id] = ticket
            order = self._order.setdefault((who, isinstance(command, _PLAYERS)), deque())
            order.append(id)
            if len(order) > self._limits.command_ids:
                del self._by_id[order.popleft()]
        return submission.refusal or Reason.RECEIVED, ticket

    def settle(self, ticket: Ticket, answer: Answer) -> None:
        """Take a command's answer, or a queued press's final verdict."""
        if ticket.answer is None:
            ticket.answer = answer
            for promise in ticket.promises:
                self.ready.append((promise, answer))
            ticket.promises.clear()
        elif ticket.answer.final:
            self.ready.append((ticket.answer.final, answer))
        if not answer.final:
            del self.open[ticket.seq]

    def forget(self, who: int) -> None:
        """A combatant has left: its ids join those that belong to nobody in particular."""
        for players in (True, False):
            common = self._order.setdefault((0, players), deque())
            common += self._order.pop((who, players), ())
            while len(common) > self._limits.command_ids:
                del self._by_id[common.popleft()]

    def abandon(self) -> list[Promise]:
        """Every promise that is still owed, for a battle that is closing."""
        owed = [each.promise for each in self.waiting if each.promise]
        for promise, answer in self.ready:
            owed += (promise, answer.final) if answer.final else (promise,)
        for ticket in self.open.values():
            owed += ticket.promises
            if ticket.answer and ticket.answer.final:
                owed.append(ticket.answer.final)
        self.waiting, self.open, self.ready, self._by_id, self._order = [], {}, [], {}, {}
        return owed
