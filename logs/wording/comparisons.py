"""One check that a decision made, in a form that suits both sentences and inspector columns."""

from attrs import frozen

from ..state import Subject

NOT_IN = "\N{NOT AN ELEMENT OF}"
IN = "\N{ELEMENT OF}"
AGAINST = "vs"
FROM = "from"


@frozen
class Contrast:
    """A comparison of what was asked for (`ours`) with what it came up against (`theirs`).

    `prose` says the same in words, and is None if the decision's sentence already does. `rivals`
    are the parts of the state behind `theirs`, by which to look up the records that set them.
    """

    check: str
    ours: str
    sign: str
    theirs: str
    prose: str | None = None
    rivals: tuple[Subject, ...] = ()


def sign(ours: int, theirs: int) -> str:
    return ">" if ours > theirs else "<" if ours < theirs else "="


def priorities(
    ours: tuple[str, int], theirs: tuple[str, int], rival: Subject, prose: str | None = None
) -> Contrast:
    """Compare two abilities, each given as its name and its priority."""
    (name, priority), (other, its) = ours, theirs
    prose = prose or f"{name}, priority {priority}, against {other}, priority {its}"
    columns = f"{name} {priority}", sign(priority, its), f"{other} {its}"
    return Contrast("priority", *columns, prose, (rival,))


def cost(name: str, needs: int, has: int, rival: Subject, prose: str) -> Contrast:
    return Contrast(name, f"needs {needs}", sign(needs, has), f"has {has}", prose, (rival,))
