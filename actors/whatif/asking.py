"""Asking what if: of one log, or of many."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from tiltyard.combat import Hooks
from tiltyard.logs import LogError, Store, find_logs
from tiltyard.logs.files import LogFile, LogPath
from tiltyard.logs.reader import LogLocation
from tiltyard.messages import BadInput, Rules

from ..engine.setup import REVISION
from .changes import Changes, read_changes
from .comparing import DivergenceFinder, any_outcome, health
from .history import History
from .original import Original
from .results import Survey, WhatIf
from .witness import NeedsHooks, Witness

PLAY_OUT_SECONDS = 60


def whatif(
    log: LogLocation,
    *,
    at: int | None = None,
    press: Iterable[str] = (),
    plan: Iterable[str] = (),
    drop: Iterable[str] = (),
    rules: Rules | None = None,
    hooks: Hooks | None = None,
    out: str | os.PathLike[str] | None = None,
) -> WhatIf:
    """Play a log's inputs again with changes, and compare. Raises `BadInput` or `LogError`.

    - `at` is the tick at which the changes begin. Without it, `rules` hold from the start.
    - Each `press` or `plan` is `WHO:ABILITY[:TARGET][@TICK]`. It enters before the logged inputs of
      its tick, or with `@#SEQ`, just before that input.
    - Each `drop` is the `SEQ` of an input, or `WHO:ABILITY[@TICK]`. The ability `*` means any.
    - `out` is a new file for the other history's log. It is kept only if that is played to its end.
    - `hooks` answer what the log cannot. If they keep state, they need a `copy`.

    If the histories differ at the log's last tick, whatever is under way then plays out in both,
    for up to 60 seconds.
    """
    original = Original(log)
    changes = read_changes(original, at, press, plan, drop, rules)
    if out is None:
        return _play(original, changes, hooks, None, rules is not None)
    store = LogFile(out)
    with ExitStack() as unless_whole:
        unless_whole.callback(Path(out).unlink)
        with closing(store):
            answer = _play(original, changes, hooks, store, rules is not None)
        if not answer.needs_hooks:
            unless_whole.pop_all()
    return answer


def survey(
    paths: Iterable[LogLocation],
    rules: Rules | None,
    *,
    hooks: Hooks | None = None,
    progress: Callable[[Sequence[LogPath]], Iterable[LogPath]] = iter,
) -> Survey:
    """Play each log in these folders under `rules`. `progress` may wrap the list of them."""
    battles, errors = [], []
    for log in progress(find_logs(paths)):
        try:
            battles.append(whatif(log, rules=rules, hooks=hooks))
        except LogError as error:
            errors.append(str(error))
        except BadInput as misfit:
            errors.append(f"{log}: does not fit these rules: {misfit.problems[0]}")
    return Survey(tuple(battles), tuple(errors))


def _play(
    log: Original, changes: Changes, hooks: Hooks | None, store: Store | None, patched: bool
) -> WhatIf:
    was, would_be = History(log, Changes(log.setup), hooks), History(log, changes, hooks, store)
    witness = Witness(log, was, would_be, hooks)
    comparisons = [DivergenceFinder(was, would_be, view) for view in (any_outcome, health)]
    needs_hooks = None
    try:
        _side_by_side(was, would_be)
        witness.finish()
        if comparisons[0].differs:
            _play_out(was, would_be, log.ends + PLAY_OUT_SECONDS * log.setup.rules.tick_rate)
        would_be.close()
    except NeedsHooks as stopped:
        needs_hooks = str(stopped)
    first, first_in_health = (each.divergence(log) for each in comparisons)
    unmade = 0 if needs_hooks else len(changes.added) - len(would_be.verdicts)
    return WhatIf(
        log=log.path,
        added=tuple(would_be.verdicts.values()),
        dropped=tuple(changes.dropped.values()),
        unsent=would_be.unsent,
        divergence=first,
        health=first_in_health,
        was=None if needs_hooks else was.ending(),
        would_be=None if needs_hooks else would_be.ending(),
        needs_hooks=needs_hooks,
        caveats=(
            *_caveats(log, changes, witness.departs, patched, unmade),
            *(() if needs_hooks else _past_the_end(log, was, would_be)),
        ),
    )


def _side_by_side(was: History, would_be: History) -> None:
    while not (was.over and would_be.over):
        (was if was.progress <= would_be.progress else would_be).advance()


def _play_out(was: History, would_be: History, limit: int) -> None:
    """Both go on to the same tick, so that their endings can be compared."""
    while True:
        dues = (each.engine.alarms.next_due() for each in (was, would_be) if each.under_way)
        if (tick := min(filter(None, dues), default=limit + 1)) > limit:
            return
        was.go_on(tick)
        would_be.go_on(tick)
        _side_by_side(was, would_be)


def _past_the_end(log: Original, was: History, would_be: History) -> Iterator[str]:
    """With no tick in them, so that a folder's can be counted."""
    if max(each.engine.clock.tick for each in (was, would_be)) > log.ends:
        yield "What was under way at the log's last tick is played out, with no more inputs."
    if was.engine.outcome and not would_be.engine.outcome:
        yield "The fight would have gone on, and the log cannot tell what anybody would press next."
    if (was.under_way or would_be.under_way) and was.ending() != would_be.ending():
        yield f"What takes over {PLAY_OUT_SECONDS} seconds past the log's last tick is left out."


def _caveats(
    log: Original, changes: Changes, departs: int | None, patched: bool, unmade: int
) -> Iterator[str]:
    if log.caveat:
        yield f"The log {log.caveat}."
    if revision := log.other_revision:
        yield f"Revision {revision} of the engine wrote the log; {REVISION} plays both histories."
    if log.reordered:
        yield "The log's messages were reordered, and both histories deliver theirs in order."
    if departs is not None:
        yield (
            f"From tick {departs} on, health is not the log's even with no change,"
            " so what was is shown as it comes out today."
        )
    if patched and log.reloaded_at and log.reloaded_at not in changes.dropped:
        yield f"The log reloads its rules, last at input {log.reloaded_at}, which may undo yours."
    if unmade:
        yield f"Of the changes, {unmade} came after the battle's end, or without their combatant."
