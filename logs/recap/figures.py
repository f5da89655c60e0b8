"""What a recap holds. Each table has a bound, past which the rest share the row `OTHERS`."""

from collections.abc import Callable
from enum import StrEnum
from typing import TypeAlias, TypeVar

from attrs import Factory, define, frozen

from ..auditing import MOST_NAMES, OTHERS
from ..files import LogPath
from .totals import Total

MOST_DEATHS = 1000
ALL = ""  # stands for all sources together, in a `Place`

T = TypeVar("T")

# The path to one figure, such as ("knight#1", "damage_dealt", "strike", "absorbed").
Place: TypeAlias = tuple[str, ...]
Cite: TypeAlias = Callable[[Place, int], object]  # is told that a record counts towards a figure


class Way(StrEnum):
    DAMAGE_TAKEN = "damage_taken"
    DAMAGE_DEALT = "damage_dealt"
    HEALING_TAKEN = "healing_taken"
    HEALING_DEALT = "healing_dealt"


@define
class Term:
    """A term of the damage formula: how many `hits` had it, and in how many it was `nonzero`."""

    hits: int = 0
    nonzero: int = 0
    total: float = 0


@define
class SourceRecap(Total):
    """The damage or healing of one ability or status.

    `amount` is `health` + `absorbed` + `overkill`, or for heals `health` + `overheal`. `others`
    splits the `health` by the other combatant: the target if dealt, and the caster if taken.
    """

    overkill: int = 0
    overheal: int = 0
    kills: int = 0
    others: dict[str, int] = Factory(dict)
    terms: dict[str, Term] = Factory(dict)


@define
class Sum:
    total: SourceRecap = Factory(SourceRecap)
    sources: dict[str, SourceRecap] = Factory(dict)


@define
class TimeHeld:
    """How long something lasted. A round counts if it held at any moment of the settlement."""

    ticks: int = 0
    rounds: int = 0


@define
class Uptime(TimeHeld):
    """How long a living owner had a status. `grants` counts only the accepted ones."""

    grants: int = 0


@define
class CombatantRecap:
    """`refusals` are counted by what was asked for, and then by reason."""

    battles: int = 0
    deaths: int = 0
    alive: TimeHeld = Factory(TimeHeld)
    damage_taken: Sum = Factory(Sum)
    damage_dealt: Sum = Factory(Sum)
    healing_taken: Sum = Factory(Sum)
    healing_dealt: Sum = Factory(Sum)
    statuses: dict[str, Uptime] = Factory(dict)
    refusals: dict[str, dict[str, int]] = Factory(dict)

    def sum(self, way: Way) -> Sum:
        found: Sum = getattr(self, way)
        return found


@frozen
class StepToDeath:
    """One record on the way to a death, so many `seconds` before it."""

    seq: int
    tick: int
    round: int
    seconds: float
    sentence: str
    refused: bool


@frozen
class DeathRecap:
    """How a combatant died. `moments` end with the killing blow, and are `cut` if too many.

    They cover its last seconds, or its last rounds if the battle was `in_turns`.
    """

    log: LogPath | None
    seq: int
    tick: int
    round: int
    who: str
    by: str
    via: str | None
    moments: tuple[StepToDeath, ...]
    cut: bool
    in_turns: bool


@define
class Recap:
    """The totals of one or more battles.

    The keys of `combatants` are `name#number`, or the name alone if several logs were added up.
    `deaths` are the last 1,000 that were read. `caveats` names the unfinished logs, and `errors`
    those that could not be read to their end. If `who` named nobody, `nearest` is a similar name to
    suggest.
    """

    battles: int = 0
    ticks: int = 0
    rounds: int = 0
    combatants: dict[str, CombatantRecap] = Factory(dict)
    deaths: list[DeathRecap] = Factory(list)
    caveats: list[str] = Factory(list)
    errors: list[str] = Factory(list)
    nearest: str | None = None


def row(table: dict[str, T], name: str, blank: Callable[[], T]) -> str:
    """The key under which `table` counts `name`: `OTHERS` if it is full. Adds a missing row."""
    if name not in table:
        name = name if len(table) < MOST_NAMES else OTHERS
        table.setdefault(name, blank())
    return name
