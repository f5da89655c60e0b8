"""Finding the last point of a log from which its battle can go on.

That is a *rest*: a moment at which no message was in flight. If a crash cut the log short, it may
have records after its last rest, of work that was never finished.
"""

from collections.abc import Iterable, Iterator

from attrs import evolve, frozen

from tiltyard.messages import BattleState, Command
from tiltyard.messages.copying import copied
from tiltyard.messages.decisions import Resumption

from ..entries import Entry, Footer, Header, Line
from .reconstruction import Reconstruction


@frozen
class Rest:
    """A battle with no message in flight. If a wait was under way, it ends at the tick `until`.

    `state` is None if the battle has yet to begin. `owed` are the commands that a resumption was to
    send again, and that the log does not have yet.
    """

    state: BattleState | None
    until: int
    owed: tuple[Command, ...]


@frozen
class LogEnding:
    """How a log ends. `proven` is its last recorded rest, and `later` has any entries after that.

    `if_whole` is where the battle would be if those entries were all kept, as finished work.
    """

    header: Header
    revision: int | None  # of the engine that wrote its end
    proven: Rest
    later: tuple[Entry, ...]
    if_whole: Rest


def ending_of(lines: Iterable[Line]) -> LogEnding:
    stream = iter(lines)
    header = next(stream, None)
    if not isinstance(header, Header):
        raise ValueError("a log starts with its header")
    rebuilt = Reconstruction(header)
    later: list[Entry] = []
    owed: tuple[Command, ...] = ()

    def take(entries: Iterable[Entry]) -> None:
        nonlocal owed
        for entry in entries:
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
        if isinstance(line, Header):
            raise ValueError("a log has one header")
        if not later and (line.quiet if isinstance(line, Footer) else line.input):
            rebuilt.state.tick = line.tick  # Any wait got as far as this.
        if isinstance(line, Entry) and isinstance(line.decision, Resumption):
            take([line])
        elif isinstance(line, Entry):
            later.append(line)
            if line.at_rest:
                take(later)
    proven, unproven = rest(), tuple(later)
    take([*later[:-1], *(evolve(last, at_rest=True) for last in later[-1:])])
    return LogEnding(header, rebuilt.revision, proven, unproven, rest())


def standing(lines: Iterable[Line]) -> Iterator[Line]:
    """Yield a log's lines, without the entries that a later resumption has set aside."""
    later: list[Entry] = []
    for line in lines:
        if isinstance(line, Entry) and isinstance(line.decision, Resumption):
            later = [each for each in later if each.seq < line.decision.rest]
        if isinstance(line, Entry) and not line.at_rest:
            later.append(line)
        else:
            yield from (*later, line)
            later = []
    yield from later
