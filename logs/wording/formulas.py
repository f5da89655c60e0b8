"""An expression as arithmetic: its text, with what a record says that it read put in.

Nothing is worked out again. What was never reached, such as the other branch of an `if`, stays as
it was written.
"""

import re
from collections.abc import Iterator, Mapping

from tiltyard.messages.evidence import Reads

_THROW = re.compile(r"(?P<call>(?P<kind>roll|chance)\s*\(.*\))(?: #\d+)?", re.DOTALL)
_QUOTED = r"'[^']*'|\"[^\"]*\""


def worked(formula: str, reads: Reads | None, result: object = None) -> str:
    """An expression with the values that a record says it read put in.

    For example: `4 + caster.power * roll(1, 6) = 4 + 7 * 2 = 18, where roll(1, 6) gave 2`. Nothing
    is evaluated again. A part that was never reached, such as the other branch of an `if`, stays as
    it was written.
    """
    values, throws = _apart(reads or {})
    # A dice call that appears twice stays as written: the record does not say which gave what.
    single = {call: str(gave[0]) for call, gave in throws.items() if formula.count(call) == 1}
    steps = formula, _put_in(formula, values | single), *([] if result is None else [str(result)])
    told = " = ".join(dict.fromkeys(" ".join(each.split()) for each in steps))
    dice = " and ".join(_dice(throws, values))
    return f"{told}, where {dice}" if dice else told


def names_in(formula: str) -> list[str]:
    """The words of a formula outside quotes: every name that it may read, and keywords too."""
    return list(dict.fromkeys(filter(None, re.findall(rf"{_QUOTED}|([A-Za-z_][\w.]*)", formula))))


def _apart(reads: Reads) -> tuple[dict[str, str], dict[str, list[int | str]]]:
    """Split a record's reads into plain values, as text, and the results of each dice call."""
    values: dict[str, str] = {}
    throws: dict[str, list[int | str]] = {}
    for key, value in reads.items():
        if throw := _THROW.fullmatch(key):
            throws.setdefault(throw["call"], []).append(value)
        elif isinstance(value, str):
            values[key] = repr(value)
        else:
            values[key] = f"({value})" if value < 0 else str(value)
    return values, throws


def _put_in(text: str, values: Mapping[str, str]) -> str:
    if not values:
        return text
    keys = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    found = rf"(?<![\w.])(?:{keys})(?![\w.])|{_QUOTED}"
    return re.sub(found, lambda match: values.get(match[0], match[0]), text)


def _dice(throws: Mapping[str, list[int | str]], values: Mapping[str, str]) -> Iterator[str]:
    for call, gave in throws.items():
        if call.startswith("chance"):
            results = ", then ".join("came up" if each else "failed" for each in gave)
        else:
            results = "gave " + ", then ".join(map(str, gave))
        yield f"{' '.join(_put_in(call, values).split())} {results}"
