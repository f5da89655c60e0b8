"""A round line by line, each status with the cell and round that it came from."""

from typing import TypeAlias, assert_never

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Breakdown, Granting, Healing, Hit, Payout, Removal, Turn
from tiltyard.messages.evidence import Attribution

from .hits import brief_terms
from .names import Names
from .sentences import statement
from .text import printable

RoundLine: TypeAlias = Granting | Payout | Turn | Hit | Healing | Removal


def origin(grant: Granting | Attribution, names: Names) -> str:
    """Where a grant came from: an ability, or a fact's source and cell."""
    round = grant.reported if isinstance(grant, Granting) else grant.round
    if grant.via:
        return f"{names.name(grant.issuer)}'s {grant.via}, round {round}"
    cell = "" if grant.cell is None else f" at {grant.cell}"
    return f"{grant.source}{cell}, round {round}"


def is_told(line: RoundLine) -> bool:
    """Whether a breakdown shows this line. A round attack is left out, as its hit has a line."""
    return line.reason is not Reason.STRUCK


def round_line(line: RoundLine, names: Names) -> str:
    return _noted(statement(line, names), _note(line, names))


def round_lines(round: Breakdown, names: Names) -> list[str]:
    # What is cast in a turn comes after the payouts.
    """A round line by line, each status with the cell and round that it came from."""
    used = {(turn.who, turn.ability) for turn in round.turns}
    casts = [each for each in round.grants if (each.issuer, each.via or "") in used]
    grants = [each for each in round.grants if each not in casts]
    lines: list[RoundLine] = [*grants, *round.payouts, *round.turns, *casts]
    lines += (*round.hits, *round.heals)
    traced: tuple[Granting | Payout, ...] = (*round.grants, *round.payouts)
    origins = {each.instance: _note(each, names) for each in traced}
    return [
        *(round_line(each, names) for each in lines if is_told(each)),
        *(_noted(statement(each, names), origins.get(each.instance)) for each in round.expired),
        *([f"... and {round.omitted} more, which have their own records"] if round.omitted else []),
    ]


def _note(line: RoundLine, names: Names) -> str | None:
    match line:
        case Granting():
            return origin(line, names)
        case Payout():
            cut = [f"{line.earlier_grants} earlier, not listed"] if line.earlier_grants else []
            return "; ".join((*cut, *(origin(each, names) for each in line.grants)))
        case Hit():
            return brief_terms(line)
        case Turn() | Healing() | Removal():
            return None
        case _:
            assert_never(line)


def _noted(told: str, note: str | None) -> str:
    return f"{told} [{printable(note)}]" if note else told
