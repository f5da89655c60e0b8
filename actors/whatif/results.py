"""The answer to a what-if."""

from attrs import field, frozen

from tiltyard.logs.files import LogPath

NO_REACTION = "The other players do not react: their logged inputs enter at the same ticks."


@frozen
class Told:
    """One record. `seq` is its number in its own history's log, or None if it is in no log."""

    seq: int | None
    tick: int
    sentence: str


@frozen
class Divergence:
    """The first place at which the histories differ. None stands for no further record.

    `fields` are those that differ, as they were and as they would be, if the sentences do not say.
    """

    was: Told | None
    would_be: Told | None
    fields: dict[str, tuple[object, object]]


@frozen
class Standing:
    health: int
    max_health: int


@frozen
class FinalStandings:
    """`outcome` is `won`, `drawn` or `stopped`, or None if the inputs run out first, at `tick`."""

    outcome: str | None
    winner: str | None
    tick: int
    round: int
    combatants: dict[str, Standing]


@frozen
class WhatIf:
    """How a battle `was`, and how it `would_be` with the changes.

    `added` has the verdict on each command that was added, and `dropped` lists the inputs that were
    dropped. `divergence` is the first difference of any kind, and `health` is the first in
    anybody's health. `unsent` counts the logged inputs that name an action or a combatant that
    never comes about.

    If it had to stop for lack of your hooks, `needs_hooks` says why, and it has no endings.
    """

    log: LogPath
    added: tuple[Told, ...]
    dropped: tuple[Told, ...]
    unsent: int
    divergence: Divergence | None
    health: Divergence | None
    was: FinalStandings | None
    would_be: FinalStandings | None
    needs_hooks: str | None
    caveats: tuple[str, ...]
    note: str = NO_REACTION
    outcome_changed: bool = field(init=False)

    @outcome_changed.default
    def _compare_outcomes(self) -> bool:
        was, other = self.was, self.would_be
        return bool(was and other and (was.outcome, was.winner) != (other.outcome, other.winner))


@frozen
class Survey:
    """What other rules would have made of many `battles`.

    `errors` names the logs that could not be read, or that the rules do not fit.
    """

    battles: tuple[WhatIf, ...]
    errors: tuple[str, ...]
