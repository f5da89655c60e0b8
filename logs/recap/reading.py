"""A recap of logs, or of one battle's records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

from ..entries import Header, Line, read_lines
from ..files import LogError, LogPath
from ..journal import Json
from ..players import senders
from ..reader import LogLocation, LogReader, find_logs
from ..state import standing
from .figures import Recap
from .recapper import Recapper


def recap(
    paths: Iterable[LogLocation],
    *,
    who: str | None = None,
    progress: Callable[[Sequence[LogPath]], Iterable[LogPath]] = iter,
) -> Recap:
    """Add up the damage, healing, statuses and deaths of these logs, or folders of logs.

    `who` keeps only the combatants that it names. It is a name, a spawn number, `name#number`, or a
    value or `key=value` from the `meta` of a fighter or a command.

    A damaged log counts as far as it can be read, and is named in `errors`. For a progress bar,
    pass a `progress` that takes the list of logs and yields each.
    """
    logs, summed = find_logs(paths), Recap()
    for log in progress(logs):
        reader = LogReader(log)
        theirs = () if who is None else senders(who, _readable(log))
        begin = partial(Recapper, summed, log=log, who=who, senders=theirs, by_name=len(logs) > 1)
        try:
            with reader.blaming():
                records = (record for _, record in reader.in_order())
                add_up(read_lines(records), begin, reader.blaming)
        except LogError as error:
            summed.errors.append(str(error))
        else:
            summed.caveats += [f"{log}: {reader.caveat}"] if reader.caveat else []
    return summed


def recap_of(records: Iterable[Json], *, who: str | None = None) -> Recap:
    """The recap of one battle's records, as a tap or a `LogReader` gives them, header first."""
    summed, theirs = Recap(), set[int]()
    if who is not None:
        records = list(records)
        theirs = senders(who, records)
    add_up(read_lines(records), partial(Recapper, summed, who=who, senders=theirs))
    return summed


def _readable(log: LogPath) -> Iterator[Json]:
    with suppress(LogError):  # The reading that follows reports it.
        yield from LogReader(log)


def add_up(
    lines: Iterable[Line],
    begin: Callable[[Header], Recapper],
    blaming: Callable[[int], AbstractContextManager[object]] = nullcontext,
) -> Recapper:
    stream = standing(lines)
    if not isinstance(header := next(stream, None), Header):
        raise ValueError("a battle's records start with its header")
    recapper = begin(header)
    try:
        for line in stream:
            if not isinstance(line, Header):
                with blaming(line.seq):
                    recapper.follow(line)
    finally:
        recapper.finish()
    return recapper
