from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.combat.loading.godot.constants import Constants, Unstated
from tiltyard.combat.loading.godot.lineage import Lineage
from tiltyard.combat.loading.godot.script import GodotScript, ScriptReference
from tiltyard.messages import BadInput

SIDES = "enum Side { HERO, ENEMY }\n"
ENDLESS = "its names form a cycle, or a chain of more than 32"


def script(text):
    """A script whose links lead nowhere."""
    alone = SimpleNamespace(find=lambda *_: None, ancestry=lambda script: [script])
    return Lineage([GodotScript(text, "row.gd")], Constants(alone))


@pytest.mark.parametrize(
    ("text", "default"),
    [
        ("@export var x: int = 3", 3),
        ("@export var x := -1_000  # a comment = 4", -1000),
        ("@export_range(1, 99, 1) var x = 0x10", 16),
        ("@export\nvar x: int = \\\n\t3", 3),
        ("@export var x: int = 3:\n\tset(value):\n\t\tx = value", 3),
        ("@export var x: int = 3: set = set_x", 3),
        ("@export var x: int: set = set_x", 0),
        ("@export var x: int", 0),
        ("@export var x: float", 0),
        ("@export var x: float = 50.0", 50),
        ("@export var x := -2.5e+1", -25),
        ("@export var x = 5.", 5),
        ("class_name Row\n" + SIDES + "var x: Row.Side = Row.Side.ENEMY", 1),
        ("class_name Row extends Resource\n" + SIDES + "var x: Row.Side", 0),
        ("@export var x: StringName", ""),
        ('@export var x: StringName = &"a # \\"b\\""', 'a # "b"'),
        ("@export var x = '增'", "增"),
        ('@export var x = """a\n"b" c"""', 'a\n"b" c'),
        ("export(int, 1, 99) var x = 3 setget set_x", 3),
        ("var y = 1; @export var x = 3", 3),
        (SIDES + "@export var x: Side = Side.ENEMY", 1),
        ("@export var x: Side\n" + SIDES, 0),
        ('"""\nvar x = 1\n"""\nvar x = 3\n# var x = 2', 3),
        ("var x = 3\nclass Inner:\n\tvar x = 1\nfunc f():\n\tvar x = 2", 3),
        ("var x = 3\nfunc _init():\n\tif x == 1:\n\t\tpass\nfunc f():\n\tx = 2", 3),
        ("var x = 3\nfunc _init():\n\tpass\n  \n# done\nvar y = 2", 3),
        ("var x = +3", 3),
        ("var x: String", ""),
        ("var x = 0x" + "f" * 16, 2**64 - 1),
        ("var x = '\\u0041\\n\\q'", "A\nq"),
        ("var x = 'a\\\nb'", "ab"),
        ("var x = " + "'" * 3 + "a" + "'" * 3, "a"),
        (f"var x = '{'a' * 1024}'", "a" * 1024),
        ("var y = {1: 2}\nvar z = [(1)]\nvar x = 3", 3),
        ("var x: int setget set_x, get_x", 0),
        ("func f(): pass; var x = 1\nvar x = 3", 3),
        ("var x = 3\nfunc f():\n\tpass; var x = 1", 3),
        ("var x = 3\nfunc f(): pass; var x = 1", 3),
        ("enum E { A = 4, B, C }\nvar x = E.B", 5),
        ("enum E { A = 4, B = A, C }\nvar x = E.C", 5),
        ("enum { A = 4, B }\nenum { C }\nvar x = B", 5),
        ("const N = 4\nenum E { A = N, B }\nenum F { C = E.B }\nvar x = F.C", 5),
        ("var x = A\nconst A := B\nconst B: int = 3", 3),
        ("const A = 'a'\nconst B = 1 + 1\nvar x = A", "a"),
        ("const A: int = -2.9\nvar x: float = A", -2),
        ("var x: int = 2.9", 2),
        ("var x = 2.9 as int", 2),
        ("var x: int = 1e999", float("inf")),
        ("var x = -0b1_01", -5),
        ("var x = 0XF", 15),
        ("var x = 010", 10),
        ("var x = '\\a\\v'", "\a\v"),
        ("var x = r'a\\n\\'b'", "a\\n\\'b"),
    ],
)
def test_a_literal_default_is_read(text, default):
    assert script(text).default("x") == default


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n@export var x: int = BASE", "row.gd:2: 'BASE' is no literal"),
        ("@export var x = 2 * 3", "row.gd:1: '2 * 3' is no literal"),
        ('@export var x = "a" + "b"', """row.gd:1: '"a" + "b"' is no literal"""),
        ("@export var x = 3 if hard else 1", "row.gd:1: '3 if hard else 1' is no literal"),
        ("@export var x = Enums.Side.HERO", "row.gd:1: 'Enums.Side.HERO' is no literal"),
        (SIDES + "@export var x = Side.HERO + 1", "row.gd:2: 'Side.HERO + 1' is no literal"),
        ("export(int) var x", "row.gd:1: it has no default"),
        ("var x: set = set_x", "row.gd:1: it has no default"),
        ("var x = _1", "row.gd:1: '_1' is no literal"),
        ("var x = ~1", "row.gd:1: '~ 1' is no literal"),
        ("var x = - -1", "row.gd:1: '- - 1' is no literal"),
        ("var x = {1: 2}", "row.gd:1: '{ 1 : 2 }' is no literal"),
        ("\n\nvar x = (\n1)", "row.gd:3: '( 1 )' is no literal"),
        (SIDES + "var x = Side.FOE", "row.gd:2: 'Side.FOE' is no literal"),
        (SIDES + "var x = Side.ALLY", "row.gd:2: 'Side.ALLY' is no literal"),
        ("var x = 3\nfunc _init(given = 5):\n\tself.x = given", "row.gd:3: `_init` sets it"),
        ("var x = 3\nfunc _init():\n\tx += 1", "row.gd:3: `_init` sets it"),
        ("const A = 2 * 3\nvar x = A", "row.gd:1: '2 * 3' is no literal"),
        ("var y = 1\nvar x = y", "row.gd:2: 'y' is no literal"),
        (SIDES + "var x = Side", "row.gd:2: 'Side' is no literal"),
        (SIDES + "var x = Side.HERO.ENEMY", "row.gd:2: 'Side.HERO.ENEMY' is no literal"),
        ("const A = A\nvar x = A", f"row.gd:1: {ENDLESS}"),
        ("enum E { A = E.A }\nvar x = E.A", f"row.gd:1: {ENDLESS}"),
        ("enum { A = B, B }\nvar x = A", f"row.gd:1: {ENDLESS}"),
        ("extends Resource", "row.gd: neither declares nor inherits 'x'"),
    ],
)
def test_any_other_default_is_not_guessed(text, message):
    with pytest.raises(Unstated) as unstated:
        script(text).default("x")
    assert str(unstated.value) == message


@pytest.mark.parametrize(
    ("text", "number", "name"),
    [
        (SIDES + "@export var x: Side", 1, "ENEMY"),
        (SIDES + "@export var x := Side.HERO", 1, "ENEMY"),
        (SIDES + "export(Side) var x", 1, "ENEMY"),
        (SIDES + "const Team = Side\nvar x: Team", 1, "ENEMY"),
        (SIDES + "const USUAL = Side.HERO\nvar x := USUAL", 1, "ENEMY"),
        (SIDES + "const USUAL: Side = 0\nvar x := USUAL", 1, "ENEMY"),
        (SIDES + "var x := 0 as Side", 1, "ENEMY"),
        ("enum { HERO, ENEMY }\nvar x = HERO", 1, "ENEMY"),
        ("enum Side\n{\n\tENEMY, ## first\n\tHERO,\n}\nvar x: Side", 1, "HERO"),
        ('@export_enum("Hero:4", "Enemy") var x: int', 5, "Enemy"),
        ('@export_enum("Enemy", "Hero")\nvar x: int', 0, "Enemy"),
        ('export(int, "hero", "enemy") var x = 0', 1, "enemy"),
        ('@tool @onready @export_enum("a", "b") var x', 0, "a"),
        ('@export_enum("a")\n@export_enum("b", "c")\nvar x', 0, "b"),
        ('@export_enum("a")\n@a\n@export_enum("b")\n@export_enum("c")\nvar x', 0, "c"),
        ("enum Other { A, B }\n" + SIDES + "export(Side) var x: Other", 1, "ENEMY"),
        ("enum Other { A, B }\n" + SIDES + "var x: Side = Other.A", 1, "ENEMY"),
        (SIDES + '@export_group("Side")\n@export var x: Side', 0, "HERO"),
    ],
)
def test_a_number_gets_the_name_that_the_script_gives_it(text, number, name):
    assert script(text).member("x", number) == name


@given(st.lists(st.integers(-50, 50), min_size=1, unique=True))
def test_members_count_on_from_the_last_value_that_was_written(values):
    members = [
        f"M{index}" if value == before + 1 else f"M{index} = {value}"
        for index, (before, value) in enumerate(zip([-1, *values], values, strict=False))
    ]
    read = script(f"enum E {{ {', '.join(members)} }}\n@export var x: E = E.M0")
    assert [read.member("x", value) for value in values] == [f"M{n}" for n in range(len(values))]
    assert read.default("x") == values[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SIDES + "@export var x: int", "row.gd:2: it has no enum that this script defines"),
        ("@export var x: Enums.Side", "row.gd:1: it has no enum that this script defines"),
        ('@export_enum("a", "b") var y\nvar x', "row.gd:2: it has no enum that this script"),
        ("enum E { A }\nvar x: E", "row.gd:2: its enum has no name for 1"),
        ("enum E { A = 1, B = 1 }\nvar x: E", "row.gd:2: its enum has several names for 1"),
        ("enum E { A = 1 << 0 }\nvar x: E", "row.gd:1: in its enum, the value of 'A' is no"),
        ('@export_enum(FIRST, "b", "c") var x', "row.gd:1: its list of names is no literal"),
    ],
)
def test_a_number_that_the_script_does_not_name_is_not_guessed(text, message):
    with pytest.raises(Unstated) as unstated:
        script(text).member("x", 1)
    assert str(unstated.value).startswith(message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('var y\nvar x = "a', "row.gd:2: a quote is never closed"),
        ("var y\nenum E { A\nvar x = 1", "row.gd:2: the brackets do not match"),
        ("var y\nenum E { A } B", "row.gd:2: something follows the enum's closing brace"),
    ],
)
def test_a_broken_script_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        script(text)


SETUP = "\nfunc setup(v = 1):\n\tx = v"


@pytest.mark.parametrize(
    ("text", "how"),
    [
        ("func _init():\n\tsetup()" + SETUP, "5: `_init` sets it through 'setup'"),
        ("func _init(): a()\nfunc a(): a(); self.setup()" + SETUP, "sets it through 'setup'"),
        ("func _init(): setup.call_deferred()" + SETUP, "sets it through 'setup'"),
        ('func _init(): call("setup")' + SETUP, "sets it through 'setup'"),
        ("var y = setup()" + SETUP, "sets it through 'setup'"),
        ("var y: set = setup\nfunc _init(): y = 1" + SETUP, "sets it through 'setup'"),
        ("var y:\n\tget = g, set = setup\nfunc _init(): y = 1" + SETUP, "through 'setup'"),
        ("var y setget setup\nfunc _init(): self.y = 1" + SETUP, "sets it through 'setup'"),
        ("var y := 1:\n\tset(v):\n\t\tx = v\nfunc _init(): y = 2", "sets it through 'set y'"),
        ("var y:\n\tget:\n\t\tx = 1\nfunc _init(): print(y)", "sets it through 'get y'"),
        ('func _init(): set(&"x", 5)', "2: `_init` sets it"),
        ("func _init(): x <<= 1", "2: `_init` sets it"),
        ("func _init(d = {}):\n\tfor k in d: set(k, d[k])", "may set it"),
        ('func _init(): self["x"] = 1', "may set it"),
        ("func _init(): Defaults.fill(self)", "may set it"),
        ('func _init(): Defaults.fill(self, "x")', "may set it"),
        ('func _init(): connect("changed", self)', "may set it"),
        ('func _init(): connect(self + "a")', "may set it"),
        ('func _init(): connect("changed", self, name)', "may set it"),
        ('func _init(): set("y" + z, 1)', "may set it"),
        ("func _init(): call(name)", "may set it"),
        ('func _init(): call("set", name, 1)', "may set it"),
        ('func _init(): set("x:y", 1)', "2: `_init` sets it$"),
        ('func _init(): print("a"); x = 1', "2: `_init` sets it$"),
        ('func _init(): y = "a" + setup()' + SETUP, "through 'setup'"),
        ("func _init(): super.setup()" + SETUP, "through 'setup'"),
        ("func _init(a = setup()): pass" + SETUP, "through 'setup'"),
        ("func _init(a: int = 1) -> void: x = a", "2: `_init` sets it$"),
        ('func _init(): set("y", 1)\nfunc _set(a, b): x = b', "through '_set'"),
        ("func _init(): x.y = 1", "2: `_init` sets it$"),
        *(
            (f"var y{written}\nfunc _init(): {use}" + SETUP, "through 'setup'")
            for typed in ("", " = 1", ": int", ": int = 1", " = -1")
            for written, use in (
                (f"{typed} setget setup, other", "y = 1"),
                (f"{typed} setget other, setup", "print(y)"),
                (f"{typed} setget , setup", "print(y)"),
                (f"{typed}: set = setup", "y = 1"),
                (f"{typed}: get = setup, set = other", "print(y)"),
                (f"{typed}: set = other, get = setup", "print(y)"),
                (f"{typed}: set(v): setup()", "y = 1"),
                (f"{typed}:\n\tset(v: int): setup()", "y = 1"),
                (f"{typed}:\n\tget(): return setup()", "print(y)"),
            )
        ),
    ],
)
def test_a_variable_that_init_sets_in_a_roundabout_way_has_no_default(text, how):
    with pytest.raises(Unstated, match=how):
        script("var x = 3\n" + text).default("x")


@pytest.mark.parametrize(
    "text",
    [
        "func _init(x = 5): other()\nfunc other():\n\tvar x = 1" + SETUP,
        'func _init(): set("y", x); icon.x = 1',
        'func _init(): connect("changed", self, "other")',
        "var y = 1:\n\tset(v):\n\t\tx = v\nfunc _init(): print(y)",
        "class Inner:\n\tfunc _init():\n\t\tx = 1",
        'func _init(): a.b.connect("changed", self, "other")',
        'func _init(): call("other"); callv("other", [])',
        "func _init(): print(set, call); set.y = 1; call = 2; call % 2",
        "func _init(a: int = 1, x = 2): pass",
        "func _init(): pass\nclass Inner:\n\tvar y = setup()" + SETUP,
        "var y:\n\tset(v): pass\nfunc _init(): y = 1" + SETUP,
        *(
            f"var y{typed}{written}\nfunc _init(): print(y)" + SETUP
            for typed in ("", " = 1", ": int", ": int = 1", " = -1")
            for written in (
                " setget setup",
                " setget setup, other",
                ": set = setup",
                ": get = other, set = setup",
                ": set(v): setup()",
            )
        ),
    ],
)
def test_an_init_that_leaves_a_variable_alone_leaves_its_default(text):
    assert script("var x = 3\n" + text).default("x") == 3


@pytest.mark.parametrize(
    ("heading", "class_name", "parent"),
    [
        ("extends Base", None, ("Base", False)),
        ("extends 'a.gd'", None, ("a.gd", True)),
        ("extends 'a.gd'.Inner", None, ("a.gd.Inner", True)),
        ("extends 'a.gd' class_name Row", "Row", ("a.gd", True)),
        ("extends 'a.gd'.Inner class_name Row", "Row", ("a.gd.Inner", True)),
        ("class_name Row extends 'a.gd'.Inner", "Row", ("a.gd.Inner", True)),
        ("class_name Row, 'icon.png' extends 'a.gd'.Inner", "Row", ("a.gd.Inner", True)),
        ("@tool class_name Row extends Base", "Row", ("Base", False)),
        ("class_name Row, 'icon.png'", "Row", None),
    ],
)
def test_a_heading_names_the_class_and_its_parent_in_either_order(heading, class_name, parent):
    read = GodotScript(heading, "row.gd")
    assert read.class_name == class_name
    assert read.parent == (parent and ScriptReference("row.gd:1", *parent))


def test_a_text_past_its_limit_is_no_default():
    with pytest.raises(Unstated, match="is longer than 1024 characters"):
        script(f"var x = '{'a' * 1025}'").default("x")


def test_a_chain_of_32_constants_is_followed_and_no_longer_one():
    chain = "const C1 = 7\n" + "".join(f"const C{n + 1} = C{n}\n" for n in range(1, 33))
    assert script(chain + "var x = C32").default("x") == 7
    with pytest.raises(Unstated, match=ENDLESS):
        script(chain + "var x = C33").default("x")


WORDS = ["var x", "enum E", "export", "@export_enum", "E", "E.A", "A", "1", '"a:"', "func _init"]
WORDS += ["const A", "enum", "as", "preload"]


@given(st.lists(st.sampled_from([*WORDS, *"(){}=:,-;\n\t"]), max_size=12), st.booleans())
def test_no_jumble_of_words_gets_past_the_two_kinds_of_refusal(words, default):
    with suppress(BadInput, Unstated):
        read = script("enum E { A }\nvar x " + " ".join(words))
        assert isinstance(read.default("x") if default else read.member("x", 0), int | float | str)
