"""Writes the manual's reference tables from the code: `uv run python docs/make_tables.py`.

A page asks for one with `<!-- table: NAME -->` and `<!-- end -->`, where NAME is in `TABLES`.
"""

import re
from collections.abc import Mapping
from enum import Enum
from functools import partial
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType, UnionType
from typing import Annotated, Union, get_args, get_origin

import attrs
import trio
from python_reference import python
from typer.main import get_command

from tiltyard.actors.chaos import Property
from tiltyard.actors.hosting import open_arena
from tiltyard.actors.hosting.server import ServerLimits
from tiltyard.actors.hosting.server.link import CLOSE_CODES
from tiltyard.actors.hosting.server.metrics import Metrics
from tiltyard.actors.hosting.server.replies import Code
from tiltyard.actors.scenarios import bots, files
from tiltyard.cli.app import app
from tiltyard.logs.invariants import Invariant
from tiltyard.messages import (
    CATALOGUE,
    abilities,
    commands,
    decisions,
    definitions,
    effects,
    evidence,
    scalars,
    statuses,
)
from tiltyard.messages.catalogue import ANY_COMMAND
from tiltyard.messages.codec.meanings import meanings

PLACE = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)

# The kinds of value that the tables call by a name, with what their bounds leave unsaid.
NAMED = {
    scalars.Amount: ("amount", ""),
    scalars.Positive: ("positive", ""),
    scalars.Number: ("number", ""),
    scalars.Seed: ("integer", "That is 2^53 - 1, which JavaScript and Godot hold exactly"),
    scalars.Ticks: ("ticks", ""),
    scalars.SomeTicks: ("count", "Ticks, unless the key says otherwise"),
    scalars.Name: ("name", "In any script"),
    scalars.Names: ("names", ""),
    scalars.SourceName: ("source", "It does not start with `@`"),
    scalars.Text: ("text", ""),
    scalars.Tag: ("tag", "Segments joined by dots, with no space: `control.stunned`"),
    scalars.Tags: ("tags", ""),
    scalars.Formula: ("expr", "An [expression](expressions.md), clamped to its key's bounds"),
    effects.Effects: ("effects", ""),
    scalars.Meta: ("any", ""),
}
# Those that have a section of their own.
LINKED = {
    abilities.Ability: "[ability](#abilities)",
    abilities.Marker: "[marker](#markers)",
    definitions.Attribute: "[attribute](#attributes)",
    definitions.Fighter: "[combatant](#combatants)",
    definitions.Summon: "[combatant](#combatants)",
    definitions.Limits: "[limits](#limits)",
    statuses.Status: "[status](#statuses)",
    statuses.AttributeModifier: "[modifier](#modifiers)",
    statuses.Trigger: "[trigger](#triggers)",
    effects.Condition: "[condition](#conditions)",
    effects.Effect: "[effect](#effects)",
    files.Step: "[step](#commands)",
    commands.Order: "steps but `wait` and `together`",
    commands.Fields: "keys",
    files.Expectation: "[expectation](#expectations)",
    bots.Bot: "[bot](simulating.md#bots)",
    bots.Action: "action",
}
# What only the articles' game needs is listed on its page, and left out of the other tables.
ARTICLE_KEYS = (definitions.Rules, "sources"), (definitions.Fighter, "armour")
STEPS = [each for each in get_args(files.Step) if each is not commands.Fact]


def table(columns, rows):
    def line(cells):
        return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |\n"

    return line(columns) + "|---" * len(columns) + "|\n" + "".join(map(line, rows))


def one_line(text):
    return " ".join((text or "").split())


def literal(value):
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, tuple | list):
        return ", ".join(map(literal, value)) or "-"
    return f"`{value}`" if value and isinstance(value, str | Path) else "-"


def kind_of(shape):
    match get_args(shape):
        case (_, scalars.Spelling(means=scalars.Means())) if shape not in NAMED:
            shape = scalars.Name
    return NAMED[shape][0] if shape in NAMED else LINKED.get(shape) or allowed(shape)


def allowed(shape):
    shape, bound = get_args(shape) if get_origin(shape) is Annotated else (shape, None)
    origin, args = get_origin(shape), get_args(shape)
    match bound:
        case scalars.Opaque(size, depth):
            return f"JSON of up to {size:,} bytes and {depth} deep"
        case scalars.Spelling(longest, shortest, usual=usual):
            return "side" if usual else f"{shortest} to {longest:,} characters"
        case scalars.Between(low, high):
            span = f"{low:,} to {high:,}" if low < high else f"{low}"
    if origin in (Union, UnionType):
        return " or ".join(kind_of(each) for each in args if each is not NoneType)
    if origin in (tuple, Mapping):
        whole, part = ("list", args[0]) if origin is tuple else ("table", args[1])
        return f"{whole} of {kind_of(part)}" + (f" ({span})" if bound else "")
    if issubclass(shape, Enum):
        return literal(list(shape))
    return "true or false" if shape is bool else span


def values():
    rows = (
        (name, ". ".join(filter(None, (allowed(shape), note))))
        for shape, (name, note) in NAMED.items()
    )
    return table(("Kind", "Allows"), rows)


def key_table(fields):
    def row(kind, field):
        key = scalars.key_of(field.name)
        default = "required" if field.default is attrs.NOTHING else literal(field.default)
        return f"`{key}`", kind_of(field.type), default, meanings(kind)[key]

    return table(("Key", "Value", "Default", "Meaning"), starmap(row, fields))


def keys(kind):
    fields = attrs.fields(kind)
    return key_table((kind, each) for each in fields if (kind, each.name) not in ARTICLE_KEYS)


def article_keys():
    return key_table((kind, attrs.fields_dict(kind)[name]) for kind, name in ARTICLE_KEYS)


def actions(kinds, common):
    """Effects or commands, each with the keys that it adds to those of `common`, or changes."""

    def key(field):
        default = "" if (given := literal(field.default)) == "-" else f", by default {given}"
        written = f"`{field.name}`: {kind_of(field.type)}{default}"
        if field.name in (each.name for each in attrs.fields(common)):
            written = f"`{field.name}`{default}"
        return written if field.default is attrs.NOTHING else f"({written})"

    def row(kind):
        own = (key(each) for each in attrs.fields(kind) if not each.inherited)
        who = ["(`who`)"] if issubclass(kind, commands.About) else []
        return f"`{kind.do}`", "; ".join([*who, *own]), one_line(kind.__doc__)

    return table(("`do`", "Keys", "Does"), map(row, kinds))


def records(first, named):
    """A field that holds other tables names them."""

    def field(each):
        inner = re.findall(r"evidence\.(\w+)|(Breakdown)", str(each.type))
        inner = ["Blocker"] if len(inner) > 2 else ["".join(pair) for pair in inner]
        return " ".join([f"`{each.name}`", *(f"({name})" for name in inner)])

    def row(name, kind):
        own = (each for each in attrs.fields(kind) if each.name not in ("reason", "under"))
        return name, ", ".join(map(field, own)), one_line(kind.__doc__)

    return table((first, "Fields", "Notes"), (row(*each) for each in named))


def events():
    kinds = sorted(decisions.BY_EVENT.items())
    return records("Event", ((f"`{n}`", kind) for n, kind in kinds if n != "refusal"))


def blockers():
    def reason(kind):
        default = attrs.fields(kind).reason.default
        return "Any other" if default is attrs.NOTHING else literal(default)

    return records("`reason`", ((reason(kind), kind) for kind in get_args(evidence.Blocker)))


def parts():
    others = (each for each in vars(evidence).values() if each not in get_args(evidence.Blocker))
    kinds = *filter(attrs.has, others), decisions.Breakdown
    return records("Table", ((kind.__name__, kind) for kind in kinds))


def reasons():
    def row(entry):
        reason = f"**`{entry.reason}`**" if entry.refuses else f"`{entry.reason}`"
        meaning = f"{entry.sentence} *{entry.rule}*" if entry.rule else entry.sentence
        return reason, meaning, f"`{entry.decided_by}`", entry.next

    def section(event):
        heading = "Under any command's event" if event == ANY_COMMAND else f"`{event}`"
        rows = (row(entry) for entry in CATALOGUE.values() if entry.event == event)
        return f"## {heading}\n\n" + table(("Reason", "Meaning", "Decided by", "Cleans up"), rows)

    return "\n".join(map(section, dict.fromkeys(event for event, _ in CATALOGUE)))


def invariants():
    rows = ((f"`{each}`", meanings(Invariant)[each.name]) for each in Invariant)
    return table(("Name", "What holds"), rows)


def properties():
    rows = ((f"`{each}`", meanings(Property)[each.name]) for each in Property)
    return table(("Name", "What makes no difference"), rows)


def errors():
    rows = ((f"`{c}`", meanings(Code)[c.name], f"{CLOSE_CODES.get(c, 1008):d}") for c in Code)
    return table(("`code`", "Cause", "Close code"), rows)


def metrics():
    async def collect():
        with TemporaryDirectory() as folder:
            async with open_arena(folder) as arena:
                return [*Metrics(arena).registry.collect()]

    def row(metric):
        total = "_total" if metric.type == "counter" else ""
        return f"`{metric.name}{total}`", metric.type, metric.documentation

    own = (each for each in trio.run(collect) if each.name.startswith("tiltyard_"))
    return table(("Metric", "Type", "Meaning"), sorted(map(row, own)))


def command_line():
    def row(given):
        names = " / ".join([*given.opts, *given.secondary_opts])
        option = names.startswith("-")
        name = f"{names} {given.metavar or ''}" if option else given.metavar or names.upper()
        shown = given.show_default if isinstance(given.show_default, str) else None
        default = shown or ("-" if given.default is False else literal(given.default))
        variable = f" Also read from `{given.envvar}`." if given.envvar else ""
        return f"`{name.strip()}`", "required" if given.required else default, given.help + variable

    return "\n".join(
        f"## {name}\n\n{command.help}\n\n"
        + table(("Takes", "Default", "Meaning"), map(row, command.params))
        for name, command in get_command(app).commands.items()
    )


def scenarios():
    rows = ((f"`{name}`", files.load_scenario(name).title) for name in files.bundled_scenarios())
    return table(("Name", "Shows"), rows)


KEYED = (
    *(each for each in LINKED if isinstance(each, type) and each is not definitions.Summon),
    *(definitions.Rules, effects.Aimed, commands.About, files.ScenarioFile, ServerLimits),
)
PLAIN = values, events, blockers, parts, reasons, invariants, errors, metrics, command_line
TABLES = {
    **{kind.__name__: partial(keys, kind) for kind in KEYED},
    **{make.__name__: make for make in (*PLAIN, scenarios, properties, article_keys, python)},
    "effects": partial(actions, get_args(effects.Effect), effects.Aimed),
    "steps": partial(actions, STEPS, commands.About),
    "facts": partial(actions, [commands.Fact], commands.About),
    "listening": partial(actions, get_args(commands.Listening), commands.About),
}


def refreshed(page):
    return PLACE.sub(lambda place: f"{place[1]}\n{TABLES[place[2]]()}\n{place[3]}", page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
