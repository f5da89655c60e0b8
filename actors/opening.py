"""The options that every way of opening a battle takes, and what is made of them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

from tiltyard.combat import Hooks
from tiltyard.logs.files import LogFile, Store
from tiltyard.logs.journal import Journal, Logger, Tap
from tiltyard.logs.warning import OnFailure
from tiltyard.messages import BattleState, Fighter, Rules

from .engine.setup import Setup
from .engine.waves import Engine, Seam, wall_clock

FighterList: TypeAlias = Iterable[Fighter | Mapping[str, Any]]

_NO_HOOKS = Hooks()


class Options(TypedDict, total=False):
    """The keywords of `open_battle` and `SyncBattle`."""

    seed: int | None
    """Decides the dice. By default a fresh one is drawn, and the log's header keeps it."""
    id: str | None
    """The battle's name in every record. By default the log file's name, without its ending."""
    log: str | os.PathLike[str] | Store | None
    """A new or empty file for the log. It is synced to disk when the battle closes."""
    logger: Logger | None
    """A structlog logger or a `logging.Logger`, which gets every record and the warnings."""
    on_failure: OnFailure | None
    """Gets each failure of a hook, a callback or the logger, in place of a warning."""
    taps: Sequence[Tap]
    """Functions that get every record as a dict, which they must not change. If one raises, the
    battle fails.
    """
    hooks: Hooks | None
    """The hooks that the rules name."""
    seam: Seam | None
    """Reorders messages in a test, as chaos's `Gate` does."""
    meta: Any
    """Any JSON, which the log's header keeps."""


def prepare(
    rules: Rules | BattleState,
    roster: FighterList | None,
    paced: bool = False,
    **options: Unpack[Options],
) -> tuple[Engine, Store | None]:
    """Check everything, and only then create the log and begin the battle."""
    if strays := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"a battle has no option {min(strays)!r}")
    log, hooks = options.get("log"), options.get("hooks") or _NO_HOOKS
    named = Path(log).stem if isinstance(log, str | os.PathLike) else None
    seed, id, meta = options.get("seed"), options.get("id") or named, options.get("meta")
    if isinstance(rules, BattleState) != (roster is None):
        raise TypeError("a battle opens from rules and a roster, or from a saved state alone")
    if isinstance(rules, BattleState):
        setup = Setup.resuming(rules, seed, id, meta)
    else:
        setup = Setup.of(rules, roster or (), seed, id or "battle", meta)
    setup.check_hooks(hooks)
    journal = Journal(
        keep=log is not None,
        logger=options.get("logger"),
        taps=options.get("taps", ()),
        on_failure=options.get("on_failure"),
    )
    engine = Engine(setup, journal, hooks, options.get("seam"))
    if journal.listened:
        journal.begin(
            {**setup.header(), **({"paced": True} if paced else {}), "time": wall_clock()}
        )
    else:
        journal.seq += 1
    engine.begin()
    return engine, LogFile(log) if isinstance(log, str | os.PathLike) else log
