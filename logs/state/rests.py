"""The last point of a log from which its battle can go on."""

from collections.abc import Iterable

from attrs import frozen

from tiltyard.messages import BattleState
from tiltyard.messages.decisions import Entered

from ..entries import Entry, Footer, Header, Line
from .reconstruction import Reconstruction, holds_back, opens_batch


@frozen
class Rest:
    """A battle at rest with nothing in flight, and the entries that the log has after that.

    `state` is None if the log shows no such point: the battle must then begin from its header.
    """

    header: Header
    state: BattleState | None
    later: tuple[Entry, ...]


def last_rest(lines: Iterable[Line]) -> Rest:
    """The last rest that the log itself proves: by a quiet footer, or by the host's next inputs.

    Records do not say when the last message has been handled, so a log that just stops proves
    nothing of its last inputs. They are in `later`, to be sent again.
    """
    stream = iter(lines)
    header = next(stream, None)
    if not isinstance(header, Header):
        raise ValueError("a log starts with its header")
    rebuilt, state = Reconstruction(header), None
    later: list[Entry] = []
    for line in stream:
        if _proves_rest(line) and later and not holds_back(later[-1]):
            for entry in later:
                rebuilt.follow(entry)
            state, later = rebuilt.rest(), []
        if isinstance(line, Entry):
            later.append(line)
    return Rest(header, state, tuple(later))


def _proves_rest(line: Line) -> bool:
    match line:
        case Entry(decision=Entered(reaction=reaction)):
            return opens_batch(line) and not reaction  # A reaction may enter in mid-wait.
        case Footer():
            return line.quiet
    return False
