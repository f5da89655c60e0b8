import re
import shutil
from pathlib import Path

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kit import Fight

from tiltyard.actors import load_scenario, open_battle, replay
from tiltyard.combat import load_rules, reload_of
from tiltyard.logs import LogReader
from tiltyard.messages import BadInput, Fact, Reload, Settle

SAMPLES = Path(__file__).with_name("samples")
TABLE = "status_effects_enum.tres"
USES = """
[statuses.attack_up]
modifies = "output"
holds = ["buffed"]
[statuses.weaken]
modifies = "output"
"""
ROWS = [
    ("attack_up", "增伤", "hero", 25, "percent", 1, "stack", 1),
    ("weaken", "削弱", "enemy", -60, "percent", 3, "accumulate", 1),
    ("alert", '警觉 "引号" \\ 反斜\n第二行', "enemy", 1, "ac", 2, "independent", 16),
]
ROSTER = 'combatants = [{ name = "hero", side = "hero" }]\n'


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    """The current folder is a copy of the samples."""
    folder = shutil.copytree(SAMPLES, tmp_path / "game")
    monkeypatch.chdir(folder)
    return folder


def write(name, text):
    Path(name).write_text(text, "utf-8")


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    write(name, text.replace(old, new, 1))


def load(table=TABLE, uses=USES):
    write("rules.toml", f'status_table = "{table}"\n{uses}')
    return load_rules("rules.toml")


def rows(rules):
    return [attrs.astuple(status.row(name)) for name, status in rules.statuses.items()]


def problems(*arguments, **options):
    with pytest.raises(BadInput) as refused:
        load(*arguments, **options)
    return [line.replace(f"{Path.cwd()}/", "") for line in refused.value.lines()]


@pytest.mark.parametrize("kind", ["enum", "enum_editor", "string", "string_editor", "untyped"])
def test_each_way_that_godot_4_saves_a_table_gives_the_same_rows(kind):
    rules = load(f"status_effects_{kind}.tres")
    assert rows(rules) == ROWS
    assert (rules.statuses["attack_up"].modifies, rules.statuses["attack_up"].holds) == (
        "output",
        ("buffed",),
    )


def test_a_godot_3_table_may_have_other_properties_and_rows_in_files_of_their_own():
    assert rows(load("godot3_project/statuses.tres")) == [
        ("attack_up", "增伤", "hero", 25, "percent", 2, "accumulate", 1),
        ("weaken", "削弱", "enemy", -60, "percent", 2, "independent", 1),
    ]


def test_a_table_needs_its_script_only_for_a_number_or_a_default():
    table, uses = "status_effects_godot3.tres", '[statuses.attack_up]\nmodifies = "output"'
    assert problems(table, uses) == [
        f"{table}:10: statuses.attack_up.target_side: is a number, so it needs the script's enum: "
        "row.gd: cannot be read: No such file or directory"
    ]
    edit(table, "target_side = 0", 'target_side = "hero"')
    assert rows(load(table, uses)) == ROWS[:1]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_byte_order_mark_and_other_line_ends_change_nothing(newline):
    for name in (TABLE, "row_enum.gd"):
        Path(name).write_text(Path(name).read_text("utf-8"), "utf-8-sig", newline=newline)
    assert rows(load()) == ROWS


def test_defaults_and_the_order_of_an_enum_are_the_scripts_own():
    edit("row_enum.gd", "HERO, ENEMY", "ANY, HERO, ENEMY")
    edit("row_enum.gd", "max_stack: int = 1", "max_stack: int = 5")
    statuses = load().statuses
    assert [(each.target_side, each.max_stack) for each in statuses.values()] == [
        ("hero", 5),
        ("hero", 5),
        ("hero", 16),
    ]


@pytest.mark.parametrize("written", ["25.0", "25.", "2.5e+01"])
def test_a_whole_float_is_a_whole_number(written):
    edit(TABLE, "= 25", f"= {written}")
    edit(TABLE, "= 16", "= 16.0")
    edit("row_enum.gd", "max_stack: int = 1", "max_stack: float = 1.0")
    assert rows(load()) == ROWS
    assert type(load().statuses["attack_up"].magnitude) is int


def test_a_missing_script_is_said_once():
    Path("row_enum.gd").unlink()
    assert problems() == [
        f"{TABLE}:6: statuses.attack_up.target_side: is left out, so it needs the script's "
        "default: row_enum.gd: cannot be read: No such file or directory"
    ]


def test_a_default_that_is_no_literal_is_an_error_only_if_a_row_needs_it():
    edit("row_enum.gd", "magnitude: int = 0", "magnitude: int = BASE")
    assert rows(load()) == ROWS
    edit("row_enum.gd", "max_stack: int = 1", "max_stack: int = MOST")
    assert problems() == [
        f"{TABLE}:6: statuses.attack_up.max_stack: is left out, so it needs the script's default: "
        "row_enum.gd:13: 'MOST' is no literal"
    ]


@pytest.mark.parametrize(
    ("old", "new", "start"),
    [
        ("= -60", "= -160", ":17: statuses.weaken.magnitude: in percent it must be -100 to 100"),
        ("= -60", "= -60.5", ":17: statuses.weaken.magnitude: expected a whole number"),
        ("magnitude = 25\n", "", ":6: statuses.attack_up.magnitude: in percent it must be"),
        ("target_side = 1", "target_side = true", ":16: statuses.weaken.target_side: expected"),
        ("policy = 1", "policy = 7", ":19: statuses.weaken.stack_policy: is a number, so it"),
        ("policy = 1", 'policy = "stak"', ":19: statuses.weaken.stack_policy: unknown value"),
        ("stack_policy = 1", "stack_polcy = 1", ":12: statuses.weaken.stack_policy: is left out"),
        ('"alert"', '"weaken"', ":23: rows[3].effect_id: another row is named 'weaken'"),
        ('effect_id = "alert"\n', "", ":21: rows[3].effect_id: must not be empty"),
        ('xtqjx")]', 'xtqjx"), null]', ":35: rows[4]: is empty"),
        ('xtqjx")]', 'gone")]', ":35: rows[3]: SubResource('Resource_gone') refers to no"),
        ('id="Resource_oe5i7"', 'id="Resource_6a1ui"', ":12: repeats line 6"),
        ("rows = Array", "; rows = Array", ":33: has no list of rows"),
        ("rows = Array", "a = [Color()]\nb = Array", ":33: has several lists (a, b)"),
        ("[resource]", "[node]", ": has no `[resource]` section"),
        ("[gd_resource", "[gd_scene", ": is no Godot text resource"),
        ("= -60", "= -60,", ":17: expected a name, found ','"),
    ],
)
def test_one_fault_in_a_table_is_one_problem_with_its_line(old, new, start):
    edit(TABLE, old, new)
    [problem] = problems()
    assert problem.startswith(TABLE + start)


def test_the_faults_of_the_table_and_of_the_rules_come_together_each_with_its_file():
    edit(TABLE, "= 16", "= 17")
    found = problems(uses='grace = 0\n[statuses.attack_up]\nmodifies = "outpt"')
    assert sorted(line.split(": ")[:2] for line in found) == [
        ["rules.toml", "grace"],
        ["rules.toml", "statuses.attack_up.modifies"],
        ["rules.toml", "statuses.weaken.modifies"],
        [f"{TABLE}:31", "statuses.alert.max_stack"],
    ]


def test_an_entry_may_not_repeat_a_field_of_its_row():
    assert problems(uses=USES + "magnitude = -70") == [
        "rules.toml: statuses.weaken.magnitude: belongs to the table; "
        f"change it there, at {TABLE}:17"
    ]


def test_an_entry_that_names_no_row_gets_a_suggestion():
    assert problems(uses=USES + '[statuses.alrt]\nholds = ["wary"]') == [
        "rules.toml: statuses.alrt: unknown row 'alrt'; did you mean 'alert'?"
    ]


POISON = """target_side = "any"
magnitude = 2
unit = "flat"
duration_settlements = 3
stack_policy = "stack"
modifies = "nothing"
"""


def test_a_whole_status_may_stand_beside_the_table():
    assert rows(load(uses=f"{USES}[statuses.poison]\n{POISON}")) == [
        *ROWS,
        ("poison", "poison", "any", 2, "flat", 3, "stack", 1),
    ]


def test_res_is_the_folder_with_project_godot():
    Path("data/tables").mkdir(parents=True)
    table = Path(TABLE).rename(f"data/tables/{TABLE}")
    assert "data/tables/row_enum.gd: cannot be read" in problems(table)[0]
    write("project.godot", "")
    assert rows(load(table)) == ROWS


@pytest.mark.parametrize("path", ["res://../{}", "../{}", "{outside}/{}", "res://{outside}/{}"])
def test_a_path_cannot_lead_out_of_the_project(path, game):
    shutil.copy("row_enum.gd", game.parent)
    edit(TABLE, "res://row_enum.gd", path.format("row_enum.gd", outside=game.parent))
    [problem] = problems()
    assert problem.endswith(f"leads out of {game}")


def test_nor_can_a_link(game):
    Path("row_enum.gd").symlink_to(Path("row_enum.gd").rename(game.parent / "row_enum.gd"))
    [problem] = problems()
    assert problem.endswith(f"{TABLE}:3: 'res://row_enum.gd' leads out of {game}")


def test_a_script_in_another_language_is_not_read():
    edit(TABLE, "row_enum.gd", "Row.cs")
    [problem] = problems()
    assert problem.endswith("'res://Row.cs' is no .gd file")


def test_a_table_has_limits_on_its_rows_and_its_size():
    edit(TABLE, "([Sub", "([" + "null, " * 4094 + "Sub")
    assert problems() == [f"{TABLE}:35: has more than 4096 rows"]
    edit(TABLE, "[resource]", ";" * 4 * 2**20)
    assert problems() == [f"{TABLE}: is larger than 4 MiB"]


def test_a_scenario_may_name_a_table_itself():
    Path("cases").mkdir()
    write("cases/s.toml", f'{ROSTER}status_table = "../{TABLE}"\n{USES}')
    assert rows(load_scenario("cases/s.toml").rules) == ROWS


def test_a_scenarios_entry_replaces_a_row_of_its_rules_and_is_blamed_for_its_own_faults():
    load()
    write("s.toml", f'{ROSTER}rules = "rules.toml"\n[statuses.weaken]\n{POISON}')
    assert load_scenario("s.toml").rules.statuses["weaken"].magnitude == 2
    edit("s.toml", "magnitude = 2", "magnitude = 0")
    edit(TABLE, "= 16", "= 17")
    with pytest.raises(BadInput) as refused:
        load_scenario("s.toml")
    assert {(each.file, each.place[1]) for each in refused.value.problems} == {
        ("s.toml", "weaken"),
        (f"{TABLE}:31", "alert"),
    }


def paid_after_new_grants(battle):
    battle.send(Fact(status="attack_up"))
    battle.send(Fact(status="weaken", to="frontmost"))
    battle.log.clear()
    battle.send(Settle())
    return [(line["status"], line["value"]) for line in battle.log.find("payout")]


def test_a_reload_takes_the_whole_table():
    battle = Fight(load())
    edit(TABLE, "= 25", "= 40")
    edit(TABLE, "= -60", "= -80")
    edit(TABLE, ', SubResource("Resource_xtqjx")', "")
    assert battle.send(reload_of(load())).accepted
    assert paid_after_new_grants(battle) == [("attack_up", 40), ("weaken", -80)]
    battle.send(Fact(status="alert", to="frontmost"))
    battle.send(Settle())
    assert battle.log.one("grant", status="alert")["reason"] == "unknown_status"


def test_one_bad_row_keeps_the_good_ones_from_being_reloaded():
    battle = Fight(load())
    edit(TABLE, "= 25", "= 40")
    edit(TABLE, "= -60", "= -800")
    with pytest.raises(BadInput, match=f"{TABLE}:17"):
        battle.send(reload_of(load()))
    assert paid_after_new_grants(battle) == [("attack_up", 25), ("weaken", -60)]


def test_a_sound_table_that_lacks_a_status_which_the_battle_grants_is_refused_whole():
    shout = 'markers = [{ name = "m", at = 0, effects = [{ do = "grant", status = "alert" }] }]'
    battle = Fight(load(uses=f"{USES}[abilities.shout]\n{shout}"))
    edit(TABLE, "= 25", "= 40")
    edit(TABLE, ', SubResource("Resource_xtqjx")', "")
    assert battle.send(Reload(statuses=reload_of(load()).statuses, whole=True)).reason == "invalid"
    assert paid_after_new_grants(battle) == [("attack_up", 25), ("weaken", -60)]


async def test_a_battle_that_reloaded_replays_without_the_table():
    async with open_battle(load(), [{"name": "hero", "side": "hero"}], log="log.jsonl") as battle:
        edit(TABLE, "= 25", "= 40")
        for command in (reload_of(load()), Fact(status="attack_up"), Settle()):
            assert (await battle.send(command)).accepted
    write(TABLE, "")
    assert [each["value"] for each in LogReader("log.jsonl") if each["event"] == "payout"] == [40]
    assert replay(LogReader("log.jsonl")).difference is None


SCRAPS = ["", "null", "-1", "1.5", "[]", "{}", '""', "\n", "=", "Color()", "\0", '"\\ud800"', "é"]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([TABLE, "row_enum.gd"]), st.sampled_from(SCRAPS), st.data())
def test_a_damaged_table_or_script_loads_or_is_refused_with_a_file(name, scrap, data):
    for each in (TABLE, "row_enum.gd"):
        shutil.copy(SAMPLES / each, each)
    words = re.split(r'("[^"]*"|\w+)', Path(name).read_text("utf-8"))
    words[data.draw(st.integers(0, len(words) - 1))] = scrap
    write(name, "".join(words))
    try:
        assert Fight(load()).send(Settle()).accepted
    except BadInput as refused:
        found = refused.problems
    else:
        return
    assert found
    assert all(each.file and "BROKEN" not in each.cause for each in found)
