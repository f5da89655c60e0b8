import pytest

from tiltyard.combat.expressions import AllowedNames, ExpressionFault, faults

NAMES = AllowedNames(
    numbers={"raw", "caster.strength", "caster.力量", "event.lost"},
    texts={"event.reason": {"expired", "removed"}},
    queries={"caster.has": None, "caster.layers": {"burn"}},
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        (" \n", 1, "is empty"),
        ("1" * 1025, 1025, "longer than 1,024"),
        ("(" * 33 + "1" + ")" * 33, 33, "more than 32 deep"),
        ("-" * 33 + "1", 34, "more than 32 deep"),
        ("raw # half", 5, "is a comment"),
        ("raw \uff0b 1", 5, "write the plain '+'"),
        ("\uff11\uff12", 1, "write the plain '12'"),
        ("raw ** 2", 5, "multiply instead"),
        ("raw ^ 2", 5, "multiply instead"),
        ("raw = 2", 5, "write '=='"),
        ("raw && 2", 5, "write 'and'"),
        ("true", 1, "write 'True'"),
        ("raw,", 1, "remove it"),
        ("raw\0", 4, "is not allowed"),
        ("1e999999", 1, "past 2^128"),
        ("1e-39", 1, "past 2^128"),
        ("2raw", 1, "is not a number"),
        ("2 raw", 3, "an operator or a comma is missing"),
        ("2(raw)", 1, "'*' is missing"),
        ("raw(2)", 1, "is not a function"),
        ("raw +", 6, "ends too soon"),
        ("raw + / 2", 7, "unexpected '/ 2'"),
        ("  (raw", 3, "never closed"),
        ("1 if raw", 1, "'else'"),
        ("'", 1, "never closed"),
        ("()", 1, "is not a value"),
        ("min(1)", 1, "two or more"),
        ("abs(*raw)", 5, "is not a value"),
        ("ceil(raw)", 1, "floor(x)"),
        ("chanse(5)", 1, "did you mean 'chance'"),
        ("\r\n caster.力量 + rae", 16, "did you mean 'raw'"),
        ("strength", 1, "did you mean 'caster.strength'"),
        ("caster.strenght", 1, "did you mean 'caster.strength'"),
        ("castr.strength", 1, "did you mean 'caster.strength'"),
        ("target.strength", 1, "'target' cannot be read here, only 'caster' and 'event'"),
        ("target.has('a')", 1, "'target' cannot be read here"),
        ("target.raw", 1, "did you mean 'raw'"),
        ("caster", 1, "write a dot and a name"),
        ("caster.has", 1, "takes one text"),
        ("caster.has(burn)", 1, "takes one text"),
        ("caster.has('a..b')", 12, "is not a tag"),
        (f"caster.has('{'a' * 129}')", 12, "is not a tag"),
        ("caster.layers('brun')", 15, "did you mean 'burn'"),
        ("'expierd' == event.reason", 1, "did you mean 'expired'"),
        ("event.reson == 'expired'", 1, "did you mean 'event.reason'"),
        ("event.reason == expired", 17, "one in quotes"),
        ("event.reason < 'expired'", 1, "no order"),
        ("event.reason or 1", 1, "is a text"),
        ("'a' * 9", 1, "is a text"),
        ("raw == 'a'", 1, "a name that holds a text"),
        ("'a' == 'a'", 1, "a name that holds a text"),
        ("event.reason == 'expired' < event.reason", 17, "no order"),
        ("caster.has()", 1, "takes one text"),
        ("caster.has('a', 'b')", 1, "takes one text"),
        ("abs", 1, "'abs' takes one number"),
        ("abs(1, 2)", 1, "'abs' takes one number"),
        ("max(1)", 1, "two or more"),
        ("roll(1)", 1, "'roll' takes two numbers"),
        ("roll(1, 2, 3)", 1, "'roll' takes two numbers"),
        ("chance()", 1, "takes one percentage"),
        ("event.reason()", 1, "is not a function"),
        ("AND", 1, "write 'and'"),
        ("1 + raw ? 2", 9, "write 'a if condition else b'"),
        ("10 + $", 6, "'$' is not allowed"),
        ("100 + 'a", 7, "never closed"),
        ("   raw + * 2", 10, "unexpected '* 2'"),
        ("   raw +  ", 9, "ends too soon"),
        (" " + "(" * 33 + "1" + ")" * 33, 34, "more than 32 deep"),
        ("(1) + " * 3 + "(" * 33 + "1" + ")" * 33, 51, "more than 32 deep"),
        ("  " + "-" * 1000 + "1", 36, "more than 32 deep"),
        ("1 if rae else 2", 6, "did you mean 'raw'"),
        ("1 and rae", 7, "did you mean 'raw'"),
        ("1 < rae", 5, "did you mean 'raw'"),
        ("min(1, rae)", 8, "did you mean 'raw'"),
        ("caster.has('abc') + rae", 21, "did you mean 'raw'"),
        ("1e2001", 1, "past 2^128"),
        (str(2**128 + 1), 1, "past 2^128"),
    ],
)
def test_a_mistake_is_told_with_its_column(text, column, cause):
    (fault,) = faults(text, NAMES)
    assert cause in fault.cause
    assert fault.column == column


@pytest.mark.parametrize(
    "text",
    [
        "1" + " " * 1023,
        "-" * 32 + "1",
        "(" * 32 + "1" + ")" * 32,
        "+".join(["(1)"] * 40),
        f"caster.has('{'a' * 128}')",
        "max(1, 2) + min(1, 2, 3, 4)",
        "'expired' == event.reason != event.reason",
        "0e2000",
    ],
    ids=lambda text: text[:12],
)
def test_what_only_reaches_a_limit_is_sound(text):
    assert faults(text, NAMES) == []


def test_faults_come_from_left_to_right_and_a_bad_call_still_has_its_arguments_checked():
    found = faults("nope(rae, 'a') if rwa else 1, ra", NAMES)
    assert [each.column for each in found] == [1, 1, 6, 19, 31]


@pytest.mark.parametrize("sign", ["$", "\N{FULLWIDTH DOLLAR SIGN}"])
def test_a_character_that_is_like_no_sign_gets_no_advice(sign):
    assert faults(sign, NAMES) == [ExpressionFault(1, f"'{sign}' is not allowed")]


@pytest.mark.parametrize(("text", "root"), [("target.helth", "target"), ("helth", "caster")])
def test_a_misspelt_name_is_offered_under_its_own_root(text, root):
    [fault] = faults(text, AllowedNames(numbers={"caster.health", "target.health"}))
    assert fault.cause.endswith(f"did you mean '{root}.health'?")


def test_a_key_may_forbid_dice():
    expected = [ExpressionFault(5, "'roll' rolls dice, which this key may not")]
    assert faults("1 + roll(1, 6)", AllowedNames(dice=False)) == expected


def test_a_shared_root_does_not_make_names_alike():
    assert faults("caster.hp", NAMES) == [ExpressionFault(1, "unknown name 'caster.hp'")]


def test_every_fault_is_found_but_only_the_first_few_get_a_suggestion():
    names = AllowedNames(numbers={f"stat{n}" for n in range(3000)})
    found = faults("+".join(["stat"] * 200), names)
    assert [each.column for each in found] == list(range(1, 1000, 5))
    assert sum("did you mean" in each.cause for each in found) == 10
