"""The small types that definitions and commands are made of, each with the values it allows."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, TypeAlias

from attrs import frozen

MAX_INT = 2**31 - 1
MAX_EXACT_INT = 2**53 - 1  # past this, a JavaScript or Godot client rounds
MAX_TICKS = 10_000_000
MAX_LAYERS = 999
MAX_TIMES = 256
MAX_META_BYTES = 4096
MAX_RULES_BYTES = 12 * 2**20  # as JSON, so that a log's reader takes the line that holds them


@frozen
class Between:
    """Bounds on a whole number, or on how many entries a list or a table has. Both included."""

    low: int
    high: int


class Means(StrEnum):
    """What a text in the rules stands for. The loader checks it by this, and chaos makes one."""

    EXPRESSION = "expression"
    STATUS = "status"
    ATTRIBUTE = "attribute"
    RESOURCE = "resource"
    FIGHTER = "fighter"
    COOLDOWN_GROUP = "cooldown group"
    SELECTOR_HOOK = "selector hook"
    EFFECT_HOOK = "effect hook"
    CHECK_HOOK = "check hook"


@frozen
class Spelling:
    """Bounds on a text: its length, and a pattern that `complaint` explains.

    A text that is the value of one of the `usual` is read as that member.
    """

    longest: int
    shortest: int = 1
    pattern: re.Pattern[str] | None = None
    complaint: str = ""
    usual: type[StrEnum] | None = None
    means: Means | None = None


@frozen
class Opaque:
    """Any JSON value, up to a size and a depth."""

    most_bytes: int
    most_deep: int = 16


Number: TypeAlias = Annotated[int, Between(-MAX_INT, MAX_INT)]
Amount: TypeAlias = Annotated[int, Between(0, MAX_INT)]
Positive: TypeAlias = Annotated[int, Between(1, MAX_INT)]
Percent: TypeAlias = Annotated[int, Between(0, 100)]
Ticks: TypeAlias = Annotated[int, Between(0, MAX_TICKS)]
SomeTicks: TypeAlias = Annotated[int, Between(1, MAX_TICKS)]
Layers: TypeAlias = Annotated[int, Between(1, MAX_LAYERS)]
MessageData: TypeAlias = Annotated[Any, Opaque(65_535)]  # what a game sends over a server
Seed: TypeAlias = Annotated[int, Between(-MAX_EXACT_INT, MAX_EXACT_INT)]

Name: TypeAlias = Annotated[str, Spelling(128)]
Names: TypeAlias = Annotated[tuple[Name, ...], Between(0, 256)]
Text: TypeAlias = Annotated[str, Spelling(1024, shortest=0)]
Tag: TypeAlias = Annotated[
    str,
    Spelling(
        128,
        pattern=re.compile(r"^[^.\s]+(\.[^.\s]+)*$"),
        complaint="has an empty segment or a space; a tag reads like `control.stunned`",
    ),
]
Tags: TypeAlias = Annotated[tuple[Tag, ...], Between(0, 64)]
SourceName: TypeAlias = Annotated[
    str,
    Spelling(
        128,
        pattern=re.compile(r"^[^@][\s\S]*$"),
        complaint="starts with `@`, which marks the sources that the battle names itself",
    ),
]
Formula: TypeAlias = Annotated[str, Spelling(1024, means=Means.EXPRESSION)]  # in place of a number
TermFormula: TypeAlias = Annotated[str, Spelling(1024 + len("floor()"), means=Means.EXPRESSION)]
StatusName: TypeAlias = Annotated[str, Spelling(128, means=Means.STATUS)]
AttributeName: TypeAlias = Annotated[str, Spelling(128, means=Means.ATTRIBUTE)]
ResourceName: TypeAlias = Annotated[str, Spelling(128, means=Means.RESOURCE)]
FighterName: TypeAlias = Annotated[str, Spelling(128, means=Means.FIGHTER)]
CooldownGroup: TypeAlias = Annotated[str, Spelling(128, means=Means.COOLDOWN_GROUP)]
SelectorHook: TypeAlias = Annotated[str, Spelling(128, means=Means.SELECTOR_HOOK)]
EffectHook: TypeAlias = Annotated[str, Spelling(128, means=Means.EFFECT_HOOK)]
CheckHook: TypeAlias = Annotated[str, Spelling(128, means=Means.CHECK_HOOK)]
Params: TypeAlias = Annotated[Mapping[Name, Number], Between(0, 16)]
CommandId: TypeAlias = Name | Seed
Meta: TypeAlias = Annotated[Any, Opaque(MAX_META_BYTES)]


def key_of(field_name: str) -> str:
    """A field's key in a file: `if` can only be `if_` in Python."""
    return field_name.removesuffix("_")


def clamp(value: int, low: int, high: int) -> int:
    return low if value < low else high if value > high else value


class Side(StrEnum):
    """The sides of rules that declare none."""

    HERO = "hero"
    ENEMY = "enemy"


SideName: TypeAlias = Annotated[str, Spelling(128, usual=Side)]


class To(StrEnum):
    """Whom an effect or a fact reaches, relative to the combatant that it comes from."""

    SELF = "self"
    SINGLE = "single"
    FRONTMOST = "frontmost"
    ALL_ENEMIES = "all_enemies"
    ALL_ALLIES = "all_allies"
    RANDOM_ENEMY = "random_enemy"
    CASTER = "caster"
    SUMMONS = "summons"
    SUMMONER = "summoner"


class Visible(StrEnum):
    """Who may see an ability or a status, from the most to the fewest. A status's owner has it."""

    ALL = "all"
    SIDE = "side"
    OWNER = "owner"


class Phase(StrEnum):
    """The input buffer's phases, in the only order that it may pass through them."""

    IDLE = "idle"
    IN_WINDOW = "in_window"
    POST_WINDOW = "post_window"
    AWAITING_RELEASE = "awaiting_release"
