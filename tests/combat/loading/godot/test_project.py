import tracemalloc
from pathlib import Path

import pytest

from tiltyard.combat.loading.godot import constants, project, read_table, table
from tiltyard.combat.loading.godot.script import GodotScript

BASE = """@tool
class_name Base extends Resource
enum Side { HERO, ENEMY }
@export var effect_id := "rage"
@export var display_name := ""
@export var target_side: Base.Side = Side.ENEMY
@export var magnitude := 50.0
@export var unit := "flat"
@export var duration_settlements := 2
@export var stack_policy := "stack"
@export var max_stack := 1
"""
FIELDS = ["", "enemy", 50, "flat", 2, "stack", 1]


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    (tmp_path / "game").mkdir()
    monkeypatch.chdir(tmp_path / "game")


def read(files, bodies=("",), listed=(0,)):
    """The rows' fields and the problems, of a table whose script is `rows/row.gd`."""
    text = '[gd_resource]\n[ext_resource path="res://rows/row.gd" id=1]\n'
    for number, body in enumerate(bodies):
        text += f"[sub_resource id={number}]\nscript = ExtResource(1)\n{body}\n"
    text += f"[resource]\nrows = [{', '.join(f'SubResource({each})' for each in listed)}]"
    for name, content in {"lib/base.gd": BASE, "t.tres": text, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, "utf-8")
    problems = []
    rows = read_table(Path("t.tres"), problems)
    causes = [each.cause.replace(str(Path.cwd()), ".") for each in problems]
    return [list(row.fields.values()) for row in rows.values()], causes


@pytest.mark.parametrize(
    "parent", ['"res://lib/base.gd"', "'../lib/base.gd'", "Base", '"uid://b1"', "Middle"]
)
def test_fields_are_inherited_however_the_parent_is_named(parent):
    files = {
        "rows/row.gd": f"extends {parent}",
        "lib/base.gd.uid": "uid://b1\n",
        "lib/中间.gd": '\ufeffclass_name Middle, "res://icon.png"\r\nextends "base.gd"\r\n',
        "manual.gd": '"""\nclass_name Base\n"""',
        ".godot/base.gd": BASE,
        "old/base.gd": BASE,
        "old/.gdignore": "",
    }
    assert read(files) == ([FIELDS], [])


@pytest.mark.parametrize("owner", ["Sides", "Loaded"])
def test_the_nearest_declaration_counts_and_may_use_another_scripts_enum(owner):
    row = f'extends Base\nconst Loaded := preload("../sides.gd")\nvar target_side: {owner}.Side'
    files = {"rows/row.gd": row, "sides.gd": "class_name Sides extends Node\nenum Side { ANY }"}
    assert read(files) == ([["", "any", *FIELDS[2:]]], [])


KINDS = {
    "kinds.gd": "class_name Kinds extends Node\nenum Side { HERO = 3, ANY }",
    "kinds.gd.uid": "uid://k1",
    "more.gd": "class_name More extends Node2D\nconst Again = Kinds.Side",
    "heir.gd": "class_name Heir extends Kinds",
    "project.godot": '[autoload]\n\nOne="*res://kinds.gd"\nTwo="*uid://k1"\n[b]\nThree="*kinds.gd"',
}


@pytest.mark.parametrize(
    "enum",
    [
        *(f"{owner}.Side" for owner in ("Kinds", "Heir", "One", "Two", 'preload("../kinds.gd")')),
        "More.Again",
        'Loaded.Again\nconst Loaded = preload("res://more.gd")',
    ],
)
def test_a_constant_may_stand_for_another_scripts_enum(enum):
    row = f"extends Base\nconst Side = {enum}\nvar target_side := Side.ANY"
    assert read(KINDS | {"rows/row.gd": row}) == ([["", "any", *FIELDS[2:]]], [])


@pytest.mark.parametrize(
    ("enum", "cause"),
    [
        ("Kinds.Gone", "row.gd:2: 'Kinds.Gone' is no literal"),
        ("Three.Side", "row.gd:2: no script in . has the class_name 'Three'"),
        ('preload("../../out.gd").Side', "row.gd:2: '../../out.gd' leads out of ."),
        ('preload("../kinds.gd") Side', "is no literal"),
    ],
)
def test_a_constant_that_leads_nowhere_is_named(enum, cause):
    row = f"extends Base\nconst Side = {enum}\nvar target_side := Side.ANY"
    _, [found] = read(KINDS | {"rows/row.gd": row})
    assert found.endswith(cause)


@pytest.mark.parametrize(
    ("row", "other", "cause"),
    [
        ("extends Gone", "", "row.gd:1: no script in . has the class_name 'Gone'"),
        ('extends "uid://no"', "", "row.gd:1: no script in . has the uid 'uid://no'"),
        ('extends "gone.gd"', "", "row.gd:1: there is no script 'gone.gd'"),
        ('extends "../../out.gd"', "", "row.gd:1: '../../out.gd' leads out of ."),
        ('extends "base.cs"', "", "row.gd:1: 'base.cs' is no .gd file"),
        ('extends "../lib/base.gd".Inner', "", "'../lib/base.gd.Inner' is no .gd file"),
        *(
            (f'extends "a\\u{code}.gd"', "", "is no .gd file")
            for code in ("0000", "d800", "d9ff", "dfff")
        ),
        *((f'extends "a\\u{code}.gd"', "", ".gd'") for code in ("d7ff", "e000")),
        (f'extends "{"a/" * 510}ab.gd"', "", "is no .gd file"),
        (
            'extends "../b.gd"',
            'extends "b.gd"',
            "b.gd:1: the scripts form a cycle: b.gd extends b.gd",
        ),
        ("extends Base.Inner", "", "'Base.Inner' is an inner class, which is not read"),
        ("extends Base", "class_name Base", "'Base' is both ./b.gd and ./lib/base.gd"),
        (
            "extends B",
            'class_name B\nextends "rows/row.gd"',
            "b.gd:2: the scripts form a cycle: rows/row.gd extends b.gd extends rows/row.gd",
        ),
        ("extends Base\nfunc _init(): magnitude = 5", "", "row.gd:2: `_init` sets it"),
        (
            "extends B\nfunc setup(): magnitude = 5",
            "extends Base\nclass_name B\nfunc _init(): setup()\nfunc setup(): pass",
            "row.gd:2: `_init` sets it through 'setup'",
        ),
    ],
)
def test_a_fault_among_the_parents_is_named(row, other, cause):
    _, [found] = read({"rows/row.gd": row, "b.gd": other})
    assert found.endswith(cause)


def test_a_number_that_needs_no_name_does_not_need_its_enum_s_script():
    assert read({"rows/row.gd": "extends Base\nvar max_stack: Gone.Layers = 1"}) == ([FIELDS], [])


def test_the_search_for_a_class_follows_no_link():
    Path("../out.gd").write_text("class_name Out extends Base")
    Path("file.gd").symlink_to("../out.gd")
    Path("folder").symlink_to("..")
    _, [found] = read({"rows/row.gd": "extends Out"})
    assert found.endswith("has the class_name 'Out'")


def test_parents_and_the_search_for_them_have_limits(monkeypatch):
    files = {f"rows/{n}.gd": f'extends "{n + 1}.gd"' for n in range(40)}
    assert "more than 32 scripts deep" in read(files | {"rows/row.gd": 'extends "0.gd"'})[1][0]
    monkeypatch.setattr(project, "MAX_SCRIPT_TEXT", len(BASE))
    assert "come to over" in read({"rows/row.gd": "extends Base"})[1][0]
    monkeypatch.setattr(project, "MAX_ENTRIES", 10)
    assert "more than 10 files" in read({"rows/row.gd": "extends Base"})[1][0]


def test_each_parent_is_found_beside_the_script_that_names_it():
    files = {
        "rows/row.gd": 'extends "../a/one.gd"',
        "a/one.gd": 'extends "b/two.gd"',
        "a/b/two.gd": 'extends "three.gd"',
        "a/b/three.gd": f'extends "{"./" * 503}../../lib//base.gd"',
    }
    assert read(files) == ([FIELDS], [])


@pytest.mark.parametrize("scripts", [32, 33])
def test_a_lineage_may_have_32_scripts(scripts):
    files = {f"rows/{n}.gd": f'extends "{n - 1}.gd"' for n in range(2, scripts)}
    row = f'extends "{scripts - 1}.gd"'
    _, causes = read(files | {"rows/1.gd": BASE, "rows/row.gd": row})
    assert len(causes) == (scripts > 32)


@pytest.mark.parametrize("spare", [0, -1])
def test_the_scripts_text_and_the_search_may_reach_their_limits(spare, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(project, "MAX_SCRIPT_TEXT", len(BASE) + spare)
        assert len(read({"rows/row.gd": BASE})[1]) == -spare
    monkeypatch.setattr(project, "MAX_ENTRIES", 5 + spare)  # two folders and three files
    assert len(read({"rows/row.gd": "extends Base"})[1]) == -spare


def test_the_scripts_may_come_to_16_mib(monkeypatch):
    def load(path):
        script = GodotScript(BASE, str(path))
        script.size = size
        return script

    monkeypatch.setattr(project, "_load_script", load)
    size = 16 * 2**20
    assert read({}) == ([FIELDS], [])
    size += 1
    assert read({})[1][0].endswith("come to over 16 MiB")


def test_the_search_passes_over_linked_folders_and_other_projects():
    Path("../outside").mkdir()
    Path("../outside/base.gd").write_text(BASE)
    Path("linked").symlink_to("../outside")
    files = {"addon/project.godot": "", "addon/base.gd": BASE, ".hidden.gd": BASE, "a.gd.uid": "x"}
    assert read(files | {"rows/row.gd": "extends Base"}) == ([FIELDS], [])


def test_an_enum_that_is_named_by_its_class_is_that_classs():
    row = "extends Base\nclass_name Row\nenum Side { ANY }\nvar target_side: Base.Side = 1"
    assert read({"rows/row.gd": row}) == ([FIELDS], [])


@pytest.mark.parametrize(
    ("written", "value"), [("2.5", 2.5), (f"{2**53 - 1}.0", 2**53 - 1), (f"-{2**53}.0", -(2.0**53))]
)
def test_a_float_is_taken_for_a_whole_number_only_while_it_is_exact(written, value):
    [fields], _ = read({"rows/row.gd": BASE}, [f"magnitude = {written}"])
    assert repr(fields[2]) == repr(value)


def calls_of(module, name, monkeypatch):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(a) or real(*a, **k))
    return calls


def test_a_row_that_is_listed_again_and_again_is_searched_for_strays_once(monkeypatch):
    calls = calls_of(table, "nearest", monkeypatch)
    strays = "\n".join(f"stray_{n} = 1" for n in range(500))
    rows, causes = read({"rows/row.gd": BASE}, [strays], [0] * 500)
    assert (rows, len(causes), len(calls)) == ([FIELDS], 499, 8)


def test_a_huge_enum_is_numbered_once_for_all_rows_in_little_memory(monkeypatch):
    calls = calls_of(constants, "numbered", monkeypatch)
    script = BASE.replace("ENEMY }", f"ENEMY, {','.join(f'M{n}' for n in range(10_000))} }}")
    bodies = [f'effect_id = "r{n}"' for n in range(100)]
    tracemalloc.start()
    try:
        found = read({"rows/row.gd": script}, bodies, range(100))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found == ([FIELDS] * 100, [])
    assert len(calls) == 1
    assert peak < 100 * len(script)


def test_a_huge_text_is_not_handed_to_every_row():
    _, [found] = read({"rows/row.gd": BASE.replace("flat", "F" * 2000)})
    assert found.endswith("is longer than 1024 characters")


def test_a_script_that_is_built_into_the_table_is_no_script_file():
    Path("t.tres").write_text(
        '[gd_resource]\n[sub_resource type="GDScript" id=9]\n'
        "[sub_resource id=0]\nscript = SubResource(9)\n[resource]\nrows = [SubResource(0)]"
    )
    problems = []
    assert read_table(Path("t.tres"), problems) == {}
    assert ["names no script file for the row" in each.cause for each in problems] == [True]
