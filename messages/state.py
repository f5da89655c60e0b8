"""A battle at rest, as plain data: what each actor owns, and what delivery remembers.

`battle.save()` gives it, a battle can go on from it, and a log's records add up to it. Whatever can
be derived, such as who knows whose statuses, is left out. The few methods keep books and decide
nothing, so that the rules and the readers of logs can share them.
"""

from typing import TypeAlias

from attrs import Factory, define, field, frozen

from .commands import About, Command, Fact, Press, Proposal
from .decisions import Granting, Outcome
from .definitions import Ability, Fighter, Rules, Status, StatusRow
from .evidence import Attribution, StatusLine
from .reasons import Reason
from .records import Record
from .scalars import CommandId, Meta, Phase, Side

STATE_FORMAT = 1

# What would grow for ever keeps only its latest. The log has it all.
ENDINGS_REMEMBERED = 32
GRANTS_KEPT = 64
GRANTS_BETWEEN_ROUNDS = 128


@define(unsafe_hash=True)
class Cause:
    """The `seq` of a record. Delivery fills it in as it merges that wave, and it never changes."""

    seq: int | None


# ---- A combatant


@frozen
class Cue:
    """A marker, or the finish if it has no name, `at` ticks after its ability's start."""

    name: str | None
    at: int


@define
class Instance:
    """One run of an ability, and its `activation` record.

    `landed` counts the cues that have landed; `early` lists those proposed before their tick.
    `listeners` is False for one whose unsubscribe overtook its subscribe.
    """

    action: int
    name: str
    ability: Ability
    button: str
    target: int | None
    started: int
    cause: Cause
    landed: int = 0
    early: tuple[int, ...] = ()
    listeners: dict[str, bool] = Factory(dict)


@frozen
class Held:
    """One source's hold on one tag, and its `hold` record."""

    tag: str
    source: str
    until: int | None
    cause: Cause


@frozen
class Cooldown:
    """Charges come back one after another, so it is enough to know when one is, and all are."""

    ready: int = 0
    full: int = 0

    def after_use(self, now: int, length: int, charges: int) -> "Cooldown":
        full = max(self.full, now) + length
        return Cooldown(full - (charges - 1) * length, full)


@define
class CombatantState:
    """`holds` and `fixed` are in the order that they came. `timed` counts the timed holds that
    effects have placed, `rolls` the dice rolled, and `action` the rises of the action id.
    """

    who: int
    fighter: Fighter
    health: int
    resources: dict[str, int]
    fixed: list[str]
    alive: bool = True
    holds: list[Held] = Factory(list)
    timed: int = 0
    absorbed: dict[int, int] = Factory(dict)  # by shield instance
    rolls: int = 0
    action: int = 0
    running: dict[int, Instance] = Factory(dict)
    cooldowns: dict[str, Cooldown] = Factory(dict)  # by group, in ticks
    round_cooldowns: dict[str, Cooldown] = Factory(dict)
    endings: dict[int, Reason] = Factory(dict)  # of the latest instances
    forgotten: int = 0  # the highest action whose ending is no longer among them

    def remember_ending(self, action: int, ending: Reason) -> None:
        self.endings[action] = ending
        if len(self.endings) > ENDINGS_REMEMBERED:
            oldest = next(iter(self.endings))
            del self.endings[oldest]
            self.forgotten = max(self.forgotten, oldest)


# ---- Its input buffer


@frozen
class Window:
    """The phase that a running instance's window has reached."""

    action: int
    ability: str
    priority: int
    phase: Phase


@frozen
class Queued:
    """A press, the ability that it meant, and the `seq` of its input."""

    press: Press
    ability: str
    priority: int
    input: int | None


@define
class BufferState:
    """`passed` is the last action whose window it has let go of."""

    window: Window | None = None
    queued: Queued | None = None
    passed: int = 0


# ---- Its animation bridge


@frozen
class Timeline:
    """A clip that the server plays, and its `presentation` record. `played` counts its cues."""

    clip: str
    started: int
    cues: tuple[Cue, ...]
    played: int
    cause: Cause


@define
class BridgeState:
    shown: int = 0
    transitions: int = 0
    timelines: dict[int, Timeline] = Factory(dict)  # by action


@define
class Member:
    """The three actors of one combatant."""

    combatant: CombatantState
    buffer: BufferState = Factory(BufferState)
    bridge: BridgeState = Factory(BridgeState)


# ---- The status pool


@frozen
class StatusInstance:
    """One status on one combatant, with the row and the use that it copied when it was created."""

    number: int
    owner: int
    row: StatusRow
    use: Status
    stacks: int
    remaining: int
    grants: tuple[Attribution, ...]
    earlier_grants: int = 0

    @property
    def value(self) -> int:
        return self.stacks * self.row.magnitude

    def line(self, absorbed: int | None = None) -> StatusLine:
        name = self.row.effect_id
        return StatusLine(name, self.number, self.stacks, self.remaining, self.value, absorbed)


@define
class PoolState:
    """`owned` has each owner's instances by number, oldest first, and no owner that has none."""

    created: int = 0
    owned: dict[int, dict[int, StatusInstance]] = Factory(dict)


# ---- The referee


@frozen
class WaitingFact:
    """`side` is kept because the issuer may have left by the time that the fact is settled."""

    fact: Fact
    side: Side
    attribution: Attribution
    cause: Cause


@define
class RefereeState:
    """`grants` are those since the last settlement, for the next one's breakdown."""

    spawned: int = 0
    facts: list[WaitingFact] = Factory(list)
    fact_ids: set[CommandId] = Factory(set)
    grants: list[Granting] = Factory(list)
    earlier_grants: int = 0

    def note_grant(self, grant: Granting) -> None:
        self.grants.append(grant)
        if len(self.grants) > GRANTS_BETWEEN_ROUNDS:
            del self.grants[0]
            self.earlier_grants += 1


# ---- Delivery

IdKey: TypeAlias = tuple[int, CommandId | None]


def id_key(command: Command) -> IdKey:
    return command.who if isinstance(command, About) else 0, command.id


@frozen
class Remembered:
    """A command with an id, the `seq` of its input, its answer, and a queued press's verdict."""

    command: Command
    input: int
    answer: Record | None = None
    verdict: Record | None = None


IdBook: TypeAlias = dict[IdKey, Remembered]


@define
class RememberedIds:
    """Ids are remembered for each combatant apart, and what its player sends apart from what its
    host does, so that one who floods pushes out only its own. Under 0 are those that belong to
    nobody who is in the battle. Each book has its oldest first.
    """

    players: dict[int, IdBook] = Factory(dict)
    hosts: dict[int, IdBook] = Factory(dict)

    def find(self, key: IdKey) -> IdBook | None:
        """The book that has this id, if any has."""
        for books in (self.players, self.hosts):
            for owner in (key[0], 0):
                if key in books.get(owner, ()):
                    return books[owner]
        return None

    def add(self, entry: Remembered, owner: int, most: int) -> None:
        books = self.players if isinstance(entry.command, Press | Proposal) else self.hosts
        _extend(books, owner, {id_key(entry.command): entry}, most)

    def disown(self, who: int, most: int) -> None:
        """A combatant has left."""
        for books in (self.players, self.hosts):
            if who in books:
                _extend(books, 0, books.pop(who), most)


def _extend(books: dict[int, IdBook], owner: int, entries: IdBook, most: int) -> None:
    book = books.setdefault(owner, {})
    book.update(entries)
    while len(book) > most:
        del book[next(iter(book))]


@define(kw_only=True)
class BattleState:
    """`rules` are those in force, after any reload. `records` is the next record's `seq`.

    Timers follow from the rest. `timer_order` only says which goes first of those due together.
    """

    id: str
    seed: int
    meta: Meta = None
    rules: Rules
    records: int = 1
    tick: int = 0
    round: int = 1
    outcome: Outcome | None = None
    members: dict[int, Member] = Factory(dict)
    pool: PoolState = Factory(PoolState)
    referee: RefereeState = Factory(RefereeState)
    ids: RememberedIds = Factory(RememberedIds)
    round_cause: Cause = Factory(lambda: Cause(1))  # the `battle began` record
    timer_order: list[str] = field(factory=list, eq=False)
