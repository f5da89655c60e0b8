"""A battle's memory of command ids, which is how a command that is sent twice applies once.

The ids are kept in books. Each combatant has one book for what its player sends, and another for
what the host sends about it, so that a flood of presses pushes out only that player's own ids.
The books under the number 0 have the ids that belong to nobody in the battle. Facts have a book
of their own, which forgets nothing.

A long battle has far more ids than would fit in memory as objects. So a book keeps only its latest
entries that way, and compresses the older ones into pages, with one line of JSON for each entry.
The engine and the readers of logs both use this module, so they arrive at the same pages.
"""

import zlib
from collections.abc import Callable, Iterator
from itertools import islice

import orjson
from attrs import evolve

from .codec.stored import stored_reader
from .codec.writing import to_json
from .commands import About, Command, Fact, Plan, Press, Proposal
from .records import Record
from .state import BattleState, IdBook, IdPage, LatestIds, Remembered, id_key

_MOST_IN_A_PAGE = 128
_FULL_PAGE_BYTES = 2**20  # Large commands fill a page early.
_MOST_PAGE_BYTES = 2**27  # more than a full page with the largest command and answer on top

_read_entry: Callable[[object], Remembered] = stored_reader(Remembered)


class IdMemory:
    """It works directly on the `ids` of a battle's state."""

    __slots__ = ("_ids", "_limits", "_page_size")

    def __init__(self, state: BattleState) -> None:
        self._ids = state.ids
        self._limits = state.rules.limits
        self._page_size = min(self._limits.command_ids, _MOST_IN_A_PAGE)

    @property
    def facts_are_full(self) -> bool:
        return self._ids.facts.count() >= self._limits.fact_ids

    def has(self, command: Command) -> bool:
        """Whether this command, or another one, has used its id."""
        return self._book_with(command) is not None

    def find(self, command: Command) -> Remembered | None:
        """The command that first used this one's id, and its answers."""
        key = id_key(command)
        for book in self._books(command):
            if entry := book.latest.get(key):
                return entry
            for page in book.pages:
                if key in page.lines:
                    lines = _lines(page)
                    return _read_entry(orjson.loads(lines[page.lines[key]])) if lines else None
        return None

    def enter(self, command: Command, input: int, owner: int) -> None:
        """Note a command with a new id, whose input has the `seq` `input`.

        `owner` is the combatant in the battle that it is about, or 0. A fact is not noted yet,
        because one that is refused leaves its id free.
        """
        for book in self._books(command):
            self._pack(book)
        if type(command) is not Fact:
            book = self._table(command).setdefault(owner, IdBook())
            book.latest[id_key(command)] = Remembered(command, input)

    def take_fact(self, fact: Fact, input: int) -> None:
        """Note a fact that the referee has accepted."""
        self._ids.facts.latest[id_key(fact)] = Remembered(fact, input)

    def answer(self, command: Command, input: int, record: Record) -> None:
        """Note a command's answer."""
        key = id_key(command)
        for book in self._books(command):
            if (entry := book.latest.get(key)) and entry.input == input:
                book.latest[key] = Remembered(command, input, record)

    def decide(self, press: Command, input: int, verdict: Record) -> None:
        """Note the verdict on a queued press, which may have been packed while it waited."""
        if (entry := self.find(press)) and entry.input == input and (book := self.forget(press)):
            book.latest[id_key(press)] = evolve(entry, verdict=verdict)

    def forget(self, command: Command) -> IdBook | None:
        """Drop a command's id. Returns the book that had it."""
        key = id_key(command)
        if (book := self._book_with(command)) and not book.latest.pop(key, None):
            book.pages[:] = [_without(key, page) for page in book.pages]
        return book

    def disown(self, who: int) -> None:
        """Move the ids of a combatant that has left to the books that belong to nobody."""
        for table in (self._ids.players, self._ids.hosts):
            if own := table.pop(who, None):
                book = table.setdefault(0, IdBook())
                latest = sorted((book.latest | own.latest).items(), key=lambda each: each[1].input)
                book.latest = dict(latest)
                book.pages = sorted(book.pages + own.pages, key=lambda page: page.last)

    def verdicts(self, who: int, after: int) -> list[tuple[Command, Record]]:
        """Those of a combatant's last `command_ids` presses whose verdict is past that `seq`."""
        book = self._ids.players.get(who, IdBook())
        pages = book.pages[-(self._limits.command_ids // self._page_size) :]
        entries = entries_of(evolve(book, pages=[page for page in pages if page.last > after]))
        return [(it.command, it.verdict) for it in entries if it.verdict and it.verdict.seq > after]

    def _table(self, command: Command) -> dict[int, IdBook]:
        by_a_player = isinstance(command, Press | Plan | Proposal)
        return self._ids.players if by_a_player else self._ids.hosts

    def _books(self, command: Command) -> list[IdBook]:
        """Every book that a command with this one's id could be in."""
        ids = self._ids
        if type(command) is Fact:
            return [ids.facts]
        owners = (command.who, 0) if isinstance(command, About) and command.who else (0,)
        return [each[who] for each in (ids.players, ids.hosts) for who in owners if who in each]

    def _book_with(self, command: Command) -> IdBook | None:
        key = id_key(command)
        for book in self._books(command):
            if key in book.latest or any(key in page.lines for page in book.pages):
                return book
        return None

    def _pack(self, book: IdBook) -> None:
        """Make pages of the oldest entries once they are answered. Drop pages past the limit."""
        latest, size, forgets = book.latest, self._page_size, book is not self._ids.facts
        while len(latest) >= size and all(each.answer for each in islice(latest.values(), size)):
            book.pages.append(_take_page(latest, size))
            spare = book.count() - 100 * self._limits.command_ids if forgets else -1
            while book.pages and spare >= len(book.pages[0].lines):
                spare -= len(book.pages.pop(0).lines)


def entries_of(book: IdBook) -> Iterator[Remembered]:
    """All that a book has, oldest first."""
    for page in book.pages:
        if lines := _lines(page):
            yield from (_read_entry(orjson.loads(lines[at])) for at in page.lines.values())
    yield from book.latest.values()


def _take_page(latest: LatestIds, most: int) -> IdPage:
    """Remove the oldest entries from `latest`, and return them as a page."""
    text, lines, last = bytearray(), dict[str, int](), 0
    for line, key in enumerate(list(islice(latest, most))):
        entry, lines[key] = latest.pop(key), line
        last = max(last, entry.verdict.seq if entry.verdict else entry.input)
        text += orjson.dumps(to_json(entry), option=orjson.OPT_APPEND_NEWLINE)
        if len(text) >= _FULL_PAGE_BYTES:
            break
    return IdPage(lines, last, zlib.compress(text, 3))


def _without(key: str, page: IdPage) -> IdPage:
    if key not in page.lines:
        return page
    return evolve(page, lines={other: line for other, line in page.lines.items() if other != key})


def _lines(page: IdPage) -> list[bytes]:
    return zlib.decompressobj().decompress(page.packed, _MOST_PAGE_BYTES).splitlines()


def is_damaged(page: IdPage) -> bool:
    """For a page from a file: whether it fails its checksum, or lacks one of its lines."""
    try:
        count = len(_lines(page))
    except zlib.error:
        return True
    return bool(page.packed) and not all(0 <= line < count for line in page.lines.values())
