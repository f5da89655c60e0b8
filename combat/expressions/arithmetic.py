"""Exact, bounded numbers. A whole one is a plain int, because a Fraction is far slower."""

import re
from fractions import Fraction
from typing import TypeAlias

Number: TypeAlias = int | Fraction

LARGEST = 2**128
_SMALLEST = -LARGEST
_PAST_THE_BOUND = "has a numerator or denominator past 2^128"

_DIGITS = "[0-9]+(?:_[0-9]+)*"
_DECIMAL = re.compile(
    rf"(?:{_DIGITS}\.?|(?:{_DIGITS})?\.{_DIGITS})(?:[eE][-+]?(?P<exponent>{_DIGITS}))?"
)
# An expression has no room for the digits that would bring such a power of ten within bounds.
_LARGEST_EXPONENT = 2000


class Failed(Exception):
    """An expression has no value this time. Its text is a short cause: "divides by zero"."""


def literal(text: str) -> Number:
    """The number that `text` spells, so that "0.1" is a tenth."""
    if not (match := _DECIMAL.fullmatch(text)):
        raise Failed("is not a number; write one such as 12 or 0.5, and '*' to multiply")
    if int(match["exponent"] or 0) > _LARGEST_EXPONENT:
        raise Failed(_PAST_THE_BOUND)
    return bounded(Fraction(text))


def bounded(number: Number) -> Number:
    if isinstance(number, int):
        if _SMALLEST <= number <= LARGEST:
            return number
    else:
        numerator, denominator = number.as_integer_ratio()
        if _SMALLEST <= numerator <= LARGEST and denominator <= LARGEST:
            return numerator if denominator == 1 else number
    raise Failed(_PAST_THE_BOUND)


def divide(left: Number, right: Number) -> Number:
    return Fraction(left, right) if left % right else left // right
