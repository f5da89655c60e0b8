import json
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.combat.loading.godot.resource import Call, parse_resource
from tiltyard.messages import BadInput


def value_of(written):
    [section] = parse_resource(f"[resource]\nx = {written}\n", "t.tres")
    return section.properties["x"]


def _text(value, prefix):
    return value, prefix + '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _array(items, form):
    return [value for value, _ in items], form.format(", ".join(text for _, text in items))


def _call(name, items, gap):
    written = ", ".join(text for _, text in items)
    return Call(name, tuple(value for value, _ in items)), f"{name}({gap}{written}{gap})"


def _dictionary(pairs, form):
    values = tuple(value for pair in pairs for value, _ in pair)
    written = ",\n".join(f"{key}: {value}" for (_, key), (_, value) in pairs)
    return Call("Dictionary", values), form.format(f"{{\n{written}\n}}")


# Each is a value, and one of the ways in which Godot writes it.
SCALARS = st.one_of(
    st.sampled_from([(None, "null"), (True, "true"), (False, "false")]),
    (st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False)).map(lambda n: (n, repr(n))),
    st.builds(_text, st.text() | st.text('\\"\n;[]=u0'), st.sampled_from(["", "&", "^"])),
    st.text().map(lambda text: (text, json.dumps(text))),
)
ARRAYS = st.sampled_from(["[{}]", "[ {} ]", "Array[int]([{}])", 'Array[ExtResource("1")]([{}])'])
DICTIONARIES = st.sampled_from(["{}", 'Dictionary[StringName, ExtResource("1")]({})'])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.one_of(
        st.builds(_array, st.lists(inner), ARRAYS),
        st.builds(_call, st.sampled_from(["Color", "SubResource"]), st.lists(inner), st.text(" ")),
        st.builds(_dictionary, st.lists(st.tuples(inner, inner)), DICTIONARIES),
    ),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=4))
def test_whatever_is_written_is_read_back_with_its_line(properties):
    text, lines = '[sub_resource type="Resource" id=7] ; a comment\n', {}
    for index, (_, written) in enumerate(properties):
        lines[f"p/{index}"] = text.count("\n") + 1
        text += f"p/{index} = {written}\n"
    first, last = parse_resource(text + "[resource]", "t.tres")
    assert first.attributes == {"type": "Resource", "id": 7}
    # By `repr`, as 1, 1.0 and true are equal in Python.
    assert repr(list(first.properties.values())) == repr([value for value, _ in properties])
    assert (first.lines, last.line) == (lines, text.count("\n") + 1)


@given(VALUES, st.data())
def test_a_value_that_is_cut_short_is_refused(value, data):
    whole = f"[{value[1]}]"
    with pytest.raises(BadInput, match=r"^t\.tres:\d+: expected"):
        value_of(whole[: data.draw(st.integers(0, len(whole) - 1))])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"\u589e\U01F600\t"', "增😀\t"),
        ("[inf_neg, -inf.0, 1e-07, 0x1F,]", [-inf, -inf, 1e-07, 31]),
        ('Object(InputEventKey,"echo":false)', Call("Object", ("InputEventKey", "echo", False))),
        ("9" * 5000, inf),
    ],
    ids=["escapes", "numbers", "object", "long number"],
)
def test_the_rarer_spellings_are_read(written, value):
    assert value_of(written) == value


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("percent", "t.tres:2: expected a value, found 'percent'"),
        ('"open\ny = 1', "t.tres:2: expected a value, found a quote that is never closed"),
        ("[1,\n2 3]", "t.tres:3: expected ',' or ']', found '3'"),
        ("1\nx = 2", "t.tres:3: 'x' is set twice"),
        ("1\n<<<<<<< HEAD", "t.tres:3: expected a name, found '<'"),
        (")", "t.tres:2: expected a value, found ')'"),
        (")(1)", "t.tres:2: expected a value, found ')'"),
        ("y = 1", "t.tres:2: expected a value, found 'y'"),
        ("Color[int](1)", "t.tres:2: expected a value, found 'Color'"),
        ("{1 2}", "t.tres:2: expected ':', found '2'"),
        ("{1 ; 2\n<}", "t.tres:3: expected ':', found '<'"),
        ("[1 }", "t.tres:2: expected ',' or ']', found '}'"),
        ("1\n]", "t.tres:3: expected a name, found ']'"),
        ("", "t.tres:2: expected a value, found the end of the file"),
    ],
)
def test_a_fault_is_named_with_its_line(written, message):
    with pytest.raises(BadInput) as refused:
        value_of(written)
    assert str(refused.value) == message


@pytest.mark.parametrize("name", ["0:0/0", "1:2/0/layer_0/points", "a@b/c,d", "x(1)/*", "增伤"])
def test_a_property_may_have_any_name_that_godot_leaves_unquoted(name):
    [section] = parse_resource(f"[resource]\na = {{1:2}}\n{name} = 0\n", "t.tres")
    assert (section.properties[name], section.lines[name]) == (0, 3)


@pytest.mark.parametrize(
    "nest",
    ["[{}]", "{{1: {}}}", "Color({})", "Array[int]({})", "Array[A({})]([])", "Object(A,1:{})"],
)
def test_a_value_may_lie_32_deep_and_no_deeper(nest):
    written = nest.format(1)
    assert value_of("[" * 31 + written + "]" * 31)
    with pytest.raises(BadInput, match="nested more than 32 deep"):
        value_of("[" * 32 + written + "]" * 32)


@pytest.mark.parametrize("name", ["Color", "SubResource", "Vector2"])
def test_a_call_is_shown_as_it_was_written(name):
    assert repr(value_of(f"{name}(1, 2)")) == f"{name}(1, 2)"


@pytest.mark.parametrize("opener", ["[", "{", "Color(", "Array[int](", "Array[A(", "Object(A,"])
def test_nesting_has_a_limit(opener):
    with pytest.raises(BadInput, match="nested more than 32 deep"):
        value_of(opener * 100_000)
