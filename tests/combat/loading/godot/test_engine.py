"""Godot itself saves seeded tables and loads them again, and our reader must read the same.

The tests write the scripts, but work out no value: each expected one comes from the engine.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest
from godot import GODOT, needs_godot
from kit import ROOT

from tiltyard.combat.loading.godot import ROW_FIELDS, read_table

pytestmark = [pytest.mark.ordeal, needs_godot]

TABLES = 120
CHOICES = {
    "target_side": ("Team", ["HERO", "ENEMY", "ANY"]),
    "unit": ("Unit", ["PERCENT", "FLAT", "AC"]),
    "stack_policy": ("Policy", ["STACK", "ACCUMULATE", "INDEPENDENT"]),
}
NUMBERS = ["magnitude", "duration_settlements", "max_stack"]
NUMBER_LITERALS = [
    "3",
    "-60",
    "+7",
    "1_000",
    "0x1F",
    "0XA",
    "0b101",
    "50.0",
    "2.75",
    "-2.75",
    "1e2",
]
TEXT_LITERALS = [
    '"增伤"',
    "'a # \"b\"'",
    '&"name"',
    r'"\t\a\v\\ \u589e \U01F525 \ud83d\udd25"',
    r'r"C:\new \"x\""',
    '"""two\nlines"""',
    '"one \\\n  line"',
]
LETTERS = [*"ab 增伤é🔥\"'\\\n\t\a\v;#=[]{}()&?\u2028", "\\n", "\\u0041", "\n[resource]\n"]
EXTRAS = [
    "Color(1, 0.5, 0, 1)",
    "[inf, -inf, nan, 1e-30, null, true]",
    '{Vector2i(1, 2): &"a", "b": NodePath("c/d:e")}',
    'Dictionary[String, int]({"a": 1})',
    "Array[Vector2]([Vector2(1, -2.5)])",
    '[PackedByteArray(1, 2, 255), PackedStringArray("a", "]"), Transform2D(1, 0, 0, 1, 0, 0)]',
]
RELATIVE_PATHS = 1  # a flag of ResourceSaver

# How a row's script reaches an enum: what it declares, and the name that it then has for it.
# `{kinds}` is a class with the enum. `{relay}` is a class with a constant that stands for it.
ROUTES = [
    ("{declaration}", "{enum}"),
    ("", "{kinds}.{enum}"),
    ("", "{kinds}Heir.{enum}"),
    ("", "{kinds}Autoload.{enum}"),
    ("", "{relay}.{enum}"),
    ("const {enum} = {kinds}.{enum}", "{enum}"),
    ("const My{enum} := {relay}.{enum}", "My{enum}"),
    ("const A{enum} = {kinds}.{enum}\nconst B{enum} = A{enum}", "B{enum}"),
    ('const {enum} = preload("../{kinds}.gd").{enum}', "{enum}"),
    ('const Has{enum} = preload("res://{folder}/{kinds}.gd")', "Has{enum}.{enum}"),
    ('const Has{enum} := preload("../{relay}.gd")\nconst {enum} = Has{enum}.{enum}', "{enum}"),
]
# The engine has an enum `Side` of its own, so a script's can give a default but not be the type.
SIDE = "const Side = {name}\n@export var {field} := Side.{member}"
ENUM_FIELDS = [
    "@export var {field}: {name} = {name}.{member}",
    "@export var {field} := {name}.{member}",
    "@export\nvar {field}: {name} = {name}.{member}:\n\tset(value):\n\t\t{field} = value",
    "const USUAL_{field} = {name}.{member}\n@export var {field} := USUAL_{field}",
    "@export var {field} := 0 as {name}",
    "@export var {field}: {name}",
    "@export_enum({names}) var {field}: int",
    "@export_enum({numbered_names}) var {field} := 5",
    '@export_enum({names}) var {field} := "{title}"',
]
PLAIN_FIELDS = [
    "@export var {field}: {kind}",
    "@export var {field}: {kind} = {literal}  # a comment = 1",
    "@export_storage var {field}: {kind} = {literal}",
    "const USUAL_{field}: {kind} = {literal}\n@export var {field} := USUAL_{field}",
    "@export var {field}: {kind} = {kinds}.{shared}",
]


class Game:
    """One table's scripts and plan, in a folder of their own."""

    def __init__(self, seed):
        self.dice, self.folder = Random(seed), f"游戏 {seed}"
        self.kinds, self.relay, self.base = f"Kinds{seed}", f"Relay{seed}", f"Base{seed}"
        self.files = self.shared_scripts() | self.row_scripts()
        self.plan = {
            "path": f"res://{self.folder}/table.tres",
            "script": f"res://{self.folder}/table.gd",
            "flags": self.dice.choice([0, RELATIVE_PATHS]),
            "rows": [self.row(number) for number in range(self.dice.randint(1, 6))],
        }

    def enum(self, name, members):
        """Its members are shuffled, and one of them is 0, as a variable with no default is."""
        first, second, third = self.dice.sample(members, 3)
        one, two, three = self.dice.choice(
            [
                ("", "", ""),
                (" = -1", "", ""),
                (" = 0x10", " = 0", " = 7"),
                ("", " = STEP", ""),
                ("", f" = {self.kinds}.STEP", " = -3"),
            ]
        )
        gap = self.dice.choice([" ", "\n\t", "  ## a comment, too\n\t"])
        return f"enum {name} {{{gap}{first}{one},{gap}{second}{two},{gap}{third}{three},{gap}}}"

    def shared_scripts(self):
        kinds = [
            f"class_name {self.kinds}\nextends Node\nconst STEP = 4",
            f"const TEXT = {self.dice.choice(TEXT_LITERALS)}",
            "enum Counts { FEW = 2, SOME = FEW, MANY }\nenum { NONE = 5, MOST }",
            f"const NUMBER = {self.dice.choice(['Counts.MANY', 'MOST'])}",
            *(self.enum(*each) for each in CHOICES.values()),
        ]
        relayed = (f"const {name} = {self.kinds}.{name}" for name, _ in CHOICES.values())
        rows = self.dice.choice(["Array", "Array[Resource]", f"Array[{self.base}]"])
        return {
            f"{self.kinds}.gd": kinds,
            f"{self.relay}.gd": [f"class_name {self.relay} extends Node2D", *relayed],
            "heir.gd": [f"class_name {self.kinds}Heir extends {self.kinds}"],
            "table.gd": ["extends Resource", f"@export var rows: {rows} = []"],
        }

    def row_scripts(self):
        """A base and two generations under it. A field's enum may be declared above the field."""
        parent = self.dice.choice([self.base, '"base.gd"', f'"res://{self.folder}/rows/base.gd"'])
        scripts = [
            [
                f"class_name {self.base} extends Resource",
                "const STEP = 9",
                "@export var extra: Variant",
            ],
            [f"extends {parent}", "@export var curve: Curve"],
            ['extends "middle.gd"'],
        ]
        for field in ("effect_id", *ROW_FIELDS):
            upper, lower = sorted(self.dice.choices(scripts[:2], k=2), key=scripts.index)
            needs, declaration = self.choice(field) if field in CHOICES else ("", self.plain(field))
            upper.append(needs)
            lower.append(declaration)
        return dict(zip(["rows/base.gd", "rows/middle.gd", "rows/last.gd"], scripts, strict=True))

    def choice(self, field):
        enum, members = CHOICES[field]
        names = vars(self) | {"enum": enum, "declaration": self.enum(enum, members)}
        needs, name = (each.format(**names) for each in self.dice.choice(ROUTES))
        one, two, three = titles = [each.title() for each in self.dice.sample(members, 3)]
        forms = [*ENUM_FIELDS, *([SIDE] * 3 if field == "target_side" else [])]
        return needs, self.dice.choice(forms).format(
            field=field,
            name=name,
            member=self.dice.choice(members),
            title=self.dice.choice(titles),
            names=f'"{one}", "{two}", "{three}"',
            numbered_names=f'"{one}:4", "{two}", "{three}:-2"',
        )

    def plain(self, field):
        number = field in NUMBERS
        return self.dice.choice(PLAIN_FIELDS).format(
            field=field,
            kind=self.dice.choice(["int", "int", "float"] if number else ["String", "StringName"]),
            literal=self.dice.choice(NUMBER_LITERALS if number else TEXT_LITERALS),
            kinds=self.kinds,
            shared="NUMBER" if number else "TEXT",
        )

    def row(self, number):
        dice, folder = self.dice, f"res://{self.folder}"
        values = {
            "display_name": "".join(dice.choices(LETTERS, k=dice.randint(0, 8))),
            **{field: dice.choice([0, 1, 3, -60, 2.5, 10**6, 2**40]) for field in NUMBERS},
            **{field: dice.randrange(3) for field in CHOICES},
        }
        given = {field: value for field, value in values.items() if dice.random() < 0.5}
        return {
            "script": f"{folder}/rows/{dice.choice(['middle', 'last'])}.gd",
            "values": given | {"effect_id": f"{dice.choice(['rage', '狂怒'])}_{number}"},
            "extra": dice.choice(["", dice.choice(EXTRAS)]),
            "path": dice.choice(["", "", f"{folder}/rows/{number}.tres"]),
        }


def run_godot(project, *arguments):
    own = {f"XDG_{kind}_HOME": str(project.parent / kind) for kind in ("CONFIG", "DATA", "CACHE")}
    command = [GODOT, "--headless", "--path", project, *arguments]
    done = subprocess.run(
        command, env=os.environ | own, capture_output=True, encoding="utf-8", timeout=240
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each table's path, and its rows as the engine read them."""
    project = tmp_path_factory.mktemp("godot") / "project"
    games = [Game(seed) for seed in range(TABLES)]
    for game in games:
        (project / game.folder / "rows").mkdir(parents=True)
        for name, lines in game.files.items():
            (project / game.folder / name).write_text("\n".join(lines) + "\n", "utf-8")
    autoloads = (f'{each.kinds}Autoload="*res://{each.folder}/heir.gd"\n' for each in games)
    settings = f"config_version=5\n\n[autoload]\n\n{''.join(autoloads)}"
    (project / "project.godot").write_text(settings, "utf-8")
    plan = {"fields": ["effect_id", *ROW_FIELDS], "tables": [game.plan for game in games]}
    (project / "plan.json").write_text(json.dumps(plan))
    shutil.copy(Path(__file__).with_name("save_tables.gd"), project)
    run_godot(project, "--import")  # The engine learns each `class_name` only by an import.
    done = run_godot(project, "--quit", "--script", "save_tables.gd")
    assert "ERROR" not in done.stderr, done.stderr
    # Godot writes a vertical tab as `\v`, which JSON lacks.
    printed = re.sub(r"\\.", lambda m: m[0].replace("\\v", "\v"), done.stdout.partition("READ ")[2])
    tables = json.loads(printed, strict=False)
    return [(project / game.folder / "table.tres", tables[game.plan["path"]]) for game in games]


def test_we_read_each_table_as_the_engine_does(saved):
    for path, expected in saved:
        problems = []
        rows = read_table(path, problems)
        assert problems == []
        assert [{"effect_id": name, **row.fields} for name, row in rows.items()] == expected, path


def test_the_manual_s_script_compiles(tmp_path):
    page = (ROOT / "docs/godot-tables.md").read_text("utf-8")
    [script] = re.findall(r"```gdscript[^\n]*\n(.*?)```", page, re.DOTALL)
    (project := tmp_path / "project").mkdir()
    (project / "project.godot").touch()
    (project / "row.gd").write_text(script, "utf-8")
    assert "ERROR" not in run_godot(project, "--check-only", "--script", "row.gd").stderr


def test_the_engine_left_out_defaults_and_saved_rows_and_lists_in_each_way(saved):
    text = "".join(path.read_text("utf-8") for path, _ in saved)
    inside = text.count("\neffect_id = ")
    assert TABLES < inside < sum(len(rows) for _, rows in saved)
    assert all(0 < text.count(f"\n{field} = ") < inside / 2 for field in CHOICES)
    for form in ("rows = [", "rows = Array[Resource](", "rows = Array[ExtResource(", ' = &"'):
        assert form in text
