"""What is wrong with some input, and where."""

from collections.abc import Iterable
from difflib import get_close_matches
from heapq import nlargest

from attrs import frozen

Place = tuple[str | int, ...]

# Past this many nobody reads on, and suggesting names for them all would be slow.
MOST_PROBLEMS = 200


@frozen
class Problem:
    """One fault. In `place`, a text is a key and a number an index from 0."""

    place: Place
    cause: str
    file: str | None = None

    def __str__(self) -> str:
        # People count a list's entries from 1, as spawn numbers do.
        steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in self.place)
        where = "".join(steps).removeprefix(".")
        return ": ".join(part for part in (self.file, where, self.cause) if part)


class BadInput(ValueError):
    """Rules, a scenario, a roster or a command that cannot be used, with all that is wrong."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    @classmethod
    def at(cls, key: str | None, cause: str) -> "BadInput":
        """One fault: of an argument or an option, or with no `key` of the input as a whole."""
        return cls([Problem((key,) if key else (), cause)])

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        more = ["... and more"] if len(self.problems) > MOST_PROBLEMS else []
        return [*map(str, self.problems[:MOST_PROBLEMS]), *more]


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that is most like `name`, if any is like it at all."""
    name = name[:128]
    # difflib is slow over thousands of names, so it gets those that share most pairs of letters.
    pairs = {name[at : at + 2] for at in range(len(name))}
    likely = nlargest(32, known, key=lambda each: sum(map(each.__contains__, pairs)))
    return next(iter(get_close_matches(name, likely, n=1, cutoff=cutoff)), None)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The cause of a problem with a name, and the name that was probably meant."""
    names = list(known)
    if close := nearest(name, names):
        return f"unknown {kind} {quote(name)}; did you mean {quote(close)}?"
    choices = f"; expected one of {', '.join(names)}" if 0 < len(names) <= 24 else ""
    return f"unknown {kind} {quote(name)}{choices}"


def quote(value: object) -> str:
    """A value as its author would recognise it, cut short if it is long."""
    try:
        text = str(value).lower() if isinstance(value, bool) else repr(value)
    except ValueError:  # Python will not write out a number of thousands of digits.
        return "a number too long to show"
    except RecursionError:
        return "a value nested too deep to show"
    return text if len(text) <= 60 else f"{text[:57]}..."
