import math
import operator
import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.combat.expressions import AllowedNames, Failed, compiled, faults

WIDE = "\N{FULLWIDTH LATIN SMALL LETTER A}"
VALUES = {"a": 7, "b": -3, "zero": 0, "big": 2**100, "caster.力量": 12, "target.def": 4, WIDE: 9}
NAMES = AllowedNames(numbers=VALUES, texts={"event.via": None}, queries={"typed": None})


class Table:
    """A scope whose dice give `throws`, and after those their highest."""

    def __init__(self, *throws):
        self.throws, self.asked = list(throws), []

    def read(self, name):
        return "火球" if name == "event.via" else VALUES[name]

    def query(self, name, argument):
        return argument == "fire"

    def roll(self, low, high):
        self.asked.append((low, high))
        return self.throws.pop(0) if self.throws else high


def value(text, scope=None, seen=None):
    assert faults(text, NAMES) == []
    result = compiled(text).value(scope or Table(), seen)
    assert type(result) is int
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1 + 0.2 == 0.3", 1),
        ("1 / 3 * 3", 1),
        ("-a / 2", -4),
        ("1_000 * 1e-3 + .5 + 1.5E+1 + 1.", 17),
        ("True + True", 2),
        ("not zero", 1),
        ("not.5", 0),
        ("zero and 1 / zero", 0),
        ("a or 1 / zero", 7),
        ("1 < a < 5 < 1 / zero", 0),
        ("\r\n  a +\r\n\tb\n", 4),
        (f"caster.力量 * 1.5 - target.def + {WIDE}", 23),
        ("event.via == '火球' != event.via", 0),
        ('"#" != event.via', 1),
        ("+".join("1" * 512), 512),
        ("abs(" * 32 + "b" + ")" * 32, 3),
        (str(2**128), 2**128),
    ],
)
def test_values(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"{left} {sign} 0.0", "by zero") for left in ("a", ".5") for sign in ("/", "//", "%")),
        ("big * big * 0", "past 2"),
        ("1 / big / big", "past 2"),
        (f"-{2**128} - 1", "past 2"),
        ("roll(3, 2)", "rolls from 3 down to 2"),
    ],
)
def test_failures(text, cause):
    with pytest.raises(Failed, match=cause):
        value(text)


def test_a_half_holds_though_it_rounds_to_nothing():
    assert (value("1/2"), compiled("1/2").holds(Table())) == (0, True)


@pytest.mark.parametrize(
    ("text", "throw", "expected", "asked"),
    [
        ("roll(-0.5, 6.9)", 4, 4, [(-1, 6)]),
        ("roll(2.9, 2.1)", None, 2, []),
        ("chance(25)", 25, 1, [(1, 100)]),
        ("chance(25.0)", 26, 0, [(1, 100)]),
        ("chance(12.5)", 25, 1, [(1, 200)]),
        ("chance(12.5)", 26, 0, [(1, 200)]),
        ("chance(0) + chance(-5)", None, 0, []),
        ("chance(100) + chance(101)", None, 2, []),
    ],
)
def test_dice(text, throw, expected, asked):
    scope = Table(throw)
    assert (value(text, scope), scope.asked) == (expected, asked)


def test_only_what_was_reached_is_noted():
    seen = {}
    value("roll(1, a) + roll(1, a) + big if typed('fire') else b", Table(2, 5), seen)
    rolls = {"roll(1, a)": 2, "roll(1, a) #2": 5}
    assert seen == {"typed('fire')": 1, "a": 7, **rolls, "big": str(2**100)}
    assert type(seen["typed('fire')"]) is int


def test_an_expression_says_what_it_needs_and_can_be_pickled():
    found = pickle.loads(pickle.dumps(compiled("max(a, 1) if typed('ice') else chance(b)")))
    assert (found.reads, found.arguments) == ({"a", "b", "typed"}, {("typed", "ice")})
    assert (found.rolls, compiled("a").rolls) == (True, False)


# The oracle is a pair: a text, and a function that works out its value in Fractions.
BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def exact(number):
    number = Fraction(number)
    if max(abs(number.numerator), number.denominator) > 2**128:
        raise OverflowError
    return number


def leaf(text, number):
    return text, lambda: Fraction(number)


def branch(form, *operands):
    (x, f), (y, g), (z, h) = operands
    if form in BINARY:
        return f"({x} {form} {y})", lambda: exact(BINARY[form](f(), g()))
    return f"({form.format(x, y, z)})", lambda: exact(FORMS[form](f, g, h))


FORMS = {
    "-{}": lambda f, g, h: -f(),
    "not {}": lambda f, g, h: not f(),
    "abs({})": lambda f, g, h: abs(f()),
    "min({}, {})": lambda f, g, h: min(f(), g()),
    "max({}, {}, {})": lambda f, g, h: max(f(), g(), h()),
    "{} and {} or {}": lambda f, g, h: (f() and g()) or h(),
    "{} if {} else {}": lambda f, g, h: f() if g() else h(),
    "{} < {} <= {}": lambda f, g, h: f() < g() <= h(),
    "{} - {} * {}": lambda f, g, h: f() - exact(g() * h()),
    "{} / {} * {}": lambda f, g, h: exact(f() / g()) * h(),
}
LEAVES = (
    st.sampled_from([leaf(*each) for each in VALUES.items()])
    | st.integers(0, 2**128).map(lambda n: leaf(str(n), n))
    | st.integers(0, 9999).map(lambda n: leaf(f"{n // 100}.{n % 100:02}", Fraction(n, 100)))
)


def trees(depth):
    if not depth:
        return LEAVES
    below = trees(depth - 1) | LEAVES
    return st.builds(branch, st.sampled_from([*BINARY, *FORMS]), below, below, below)


@settings(max_examples=300)
@given(trees(2))
def test_arithmetic_agrees_with_fractions(tree):
    text, oracle = tree
    try:
        expected = oracle()
    except (ZeroDivisionError, OverflowError):
        with pytest.raises(Failed):
            value(text)
    else:
        assert value(text) == math.floor(expected)
        assert value(f"{text} == {expected.numerator} / {expected.denominator}") == 1
        assert compiled(text).holds(Table()) is (expected != 0)


SOUP = [
    *VALUES,
    *BINARY,
    *"( ( ) ) , . ' \" # \\ ** = [ : if else and or not in lambda await None True".split(),  # noqa: SIM905
    *("min(", "roll(", "chance(", "typed(", "event.via", "'fire'", r"'\d'", "''", " ", "\r\n"),
    *("0", "1", "0.5", "1e38", "1e999999", "1j", "0x", "9" * 700, "\0", "\ud800", "\uff08"),
]
SOUPS = st.builds(str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(SOUP), max_size=7))
NESTS = st.builds(
    lambda pair, times, core: pair[0] * times + core + pair[1] * times,
    st.sampled_from([("(", ")"), ("-", ""), ("not ", ""), ("a if a else ", ""), ("", "()")]),
    st.integers(0, 40) | st.integers(0, 1023),
    st.just("a") | SOUPS,
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=500)
@given(st.text(st.characters()) | SOUPS | NESTS)
def test_any_text_gives_a_value_a_failure_or_faults(text):
    if found := faults(text, NAMES):
        assert all(1 <= each.column <= len(text) + 1 and each.cause.encode() for each in found)
        return
    try:
        outcome = value(text, seen={})
    except Failed:
        return
    assert abs(outcome) <= 2**128


@pytest.mark.parametrize(
    "number", [-(2**63) - 1, -(2**63), -(2**63) + 1, 0, 2**63 - 1, 2**63, 2**63 + 1]
)
def test_a_number_is_noted_as_its_digits_only_past_64_bits(number):
    seen = {}
    value("roll(-1e30, 1e30)", Table(number), seen)
    assert list(seen.values()) == [number if number in range(-(2**63), 2**63) else str(number)]


def test_rolls_that_are_written_alike_are_noted_by_number():
    seen = {}
    value("roll(1, 9) + roll(1, 9) + roll(1, 9) + roll(1, 9)", Table(5, 6, 7, 8), seen)
    assert seen == {"roll(1, 9)": 5, "roll(1, 9) #2": 6, "roll(1, 9) #3": 7, "roll(1, 9) #4": 8}


@pytest.mark.parametrize(
    ("text", "throw", "asked", "expected"),
    [
        ("roll(1.5, 6.5)", 3, [(1, 6)], 3),
        ("roll(300.2, 300.7)", 0, [], 300),
        ("chance(-1)", 1, [], 0),
        ("chance(0)", 1, [], 0),
        ("chance(0.5)", 1, [(1, 200)], 1),
        ("chance(0.5)", 2, [(1, 200)], 0),
        ("chance(99.5)", 198, [(1, 200)], 1),
        ("chance(99.5)", 200, [(1, 200)], 0),
        ("chance(100)", 100, [], 1),
        ("chance(100.5)", 100, [], 1),
    ],
)
def test_dice_are_asked_for_whole_numbers_and_only_if_in_doubt(text, throw, asked, expected):
    scope = Table(throw)
    assert (value(text, scope), scope.asked) == (expected, asked)


@pytest.mark.parametrize(
    ("within", "past"),
    [
        ("-L", "-L - 1"),
        ("L - 1 + 1", "L + 1"),
        ("1 / L", "1 / L / 3"),
        ("L / 3", "L / 3 + 1 / 3"),
        ("-L / 3", "-L / 3 - 1 / 3"),
        ("-L / 3", "-L / 3 * 2"),
    ],
)
def test_a_numerator_or_a_denominator_may_reach_2_to_the_128th(within, past):
    assert abs(value(within.replace("L", str(2**128)))) <= 2**128
    with pytest.raises(Failed, match="past 2"):
        value(past.replace("L", str(2**128)))


@pytest.mark.parametrize(("text", "depth"), [("a", 1), ("-a + b", 3), ("min(-a, b, -a) * b", 4)])
def test_an_expression_knows_how_deep_it_nests(text, depth):
    assert compiled(text).depth == depth
