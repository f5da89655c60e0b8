"""The last point of a log from which its battle can go on."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from tiltyard.messages import BattleState, Command
from tiltyard.messages.copying import copied
from tiltyard.messages.decisions import Resumption

from ..entries import Entry, Footer, Header, Line
from .reconstruction import Reconstruction, holds_back, opens_batch


@frozen
class Rest:
    """A battle at rest with nothing in flight. A wait may have paused there, short of `until`.

    `state` is None if the battle has yet to begin. `owed` are the commands that a resumption was to
    send again, and the log does not have yet.
    """

    state: BattleState | None
    until: int
    owed: tuple[Command, ...]


@frozen
class LogEnding:
    """How a log ends: with the last rest that it proves, and some `later` entries.

    Records do not say when the last message has been handled, so a log that just stops proves
    nothing of its last inputs or its last tick. If nothing of those is missing, the battle is at
    the rest `if_whole`.
    """

    header: Header
    proven: Rest
    later: tuple[Entry, ...]
    if_whole: Rest


def ending_of(lines: Iterable[Line]) -> LogEnding:
    """A rest is proved by the next inputs, by a later tick, or by a quiet footer."""
    stream = iter(lines)
    header = next(stream, None)
    if not isinstance(header, Header):
        raise ValueError("a log starts with its header")
    rebuilt = Reconstruction(header)
    later: list[Entry] = []
    owed: tuple[Command, ...] = ()

    def take_later() -> None:
        nonlocal owed
        for entry in later:
            rebuilt.follow(entry)
            if isinstance(entry.decision, Resumption):
                owed = entry.decision.again
            elif entry.input:
                owed = owed[1:]
        later.clear()

    def rest() -> Rest:
        state = copied(rebuilt.rest(paused=True))
        return Rest(state if state.referee.spawned else None, rebuilt.waits_until, owed)

    for line in stream:
        if isinstance(line, Entry) and isinstance(line.decision, Resumption):
            later[:] = [line]
            take_later()
            continue
        if later and _rests_before(line, later[-1]):
            take_later()
            if isinstance(line, Footer) or (isinstance(line, Entry) and opens_batch(line)):
                rebuilt.state.tick = line.tick
        if isinstance(line, Entry):
            later.append(line)
    proven, unproven = rest(), tuple(later)
    take_later()
    return LogEnding(header, proven, unproven, rest())


def standing(lines: Iterable[Line]) -> Iterator[Line]:
    """A log less the entries that a resumption sets aside, whose inputs then enter again."""
    later: list[Entry] = []
    for line in lines:
        if isinstance(line, Entry) and isinstance(line.decision, Resumption):
            later = [each for each in later if each.seq < line.decision.rest]
        elif later and (isinstance(line, Footer) or _rests_before(line, later[-1])):
            yield from later
            later = []
        if isinstance(line, Entry):
            later.append(line)
        else:
            yield line
    yield from later


def _rests_before(line: Line, last: Entry) -> bool:
    return not holds_back(last) and _proves_rest(line, last.tick)


def _proves_rest(line: Line, tick: int) -> bool:
    if isinstance(line, Entry):
        return opens_batch(line) or line.tick > tick
    return isinstance(line, Footer) and line.quiet
