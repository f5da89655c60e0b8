"""The one list of effects, which markers, status triggers and the host's `apply` all fire.

To add one: a class here, a member of `Effect`, and a case in `combat/combatant/pipeline.py`.
"""

from typing import Annotated, ClassVar, TypeAlias

from attrs import frozen

from .freezing import deeply
from .scalars import (
    Amount,
    Between,
    Duration,
    Meta,
    Name,
    Number,
    Percent,
    SomeTicks,
    SourceName,
    Tag,
    Tags,
    To,
)


@frozen(kw_only=True, field_transformer=deeply)
class Condition:
    """A test of one combatant's tags, and of its health as a percentage of its maximum."""

    all: Tags = ()
    any: Tags = ()
    none: Tags = ()
    health_below: Percent | None = None
    health_at_least: Percent | None = None


@frozen(kw_only=True)
class Aimed:
    """What every effect has: whom it reaches, and what must be true of them."""

    to: To = To.SINGLE
    selector: Name | None = None
    when: Condition | None = None


@frozen(kw_only=True)
class Damage(Aimed):
    """Take health, by the damage formula."""

    do: ClassVar[str] = "damage"
    amount: Amount


@frozen(kw_only=True)
class Heal(Aimed):
    """Give health back, up to `max_health`."""

    do: ClassVar[str] = "heal"
    to: To = To.SELF
    amount: Amount


@frozen(kw_only=True)
class Hold(Aimed):
    """Hold a tag: for `ticks`, until `source` is released, or else while the ability runs."""

    do: ClassVar[str] = "hold"
    tag: Tag
    ticks: SomeTicks | None = None
    source: SourceName | None = None


@frozen(kw_only=True)
class Release(Aimed):
    """Release every hold of one named source."""

    do: ClassVar[str] = "release"
    source: SourceName


@frozen(kw_only=True)
class Interrupt(Aimed):
    """End each running ability whose priority is in `min`..`max` and at most `strength`."""

    do: ClassVar[str] = "interrupt"
    min: Amount | None = None
    max: Amount | None = None
    strength: Amount | None = None


@frozen(kw_only=True)
class Grant(Aimed):
    """Grant a status at once, without waiting for a settlement."""

    do: ClassVar[str] = "grant"
    status: Name
    duration: Duration | None = None


@frozen(kw_only=True)
class Remove(Aimed):
    """Dispel every instance of a status."""

    do: ClassVar[str] = "remove"
    status: Name


@frozen(kw_only=True)
class Resource(Aimed):
    """Add to a resource or take from it, between 0 and its maximum."""

    do: ClassVar[str] = "resource"
    name: Name
    amount: Number


@frozen(kw_only=True, field_transformer=deeply)
class Custom(Aimed):
    """Ask the host's hook which other effects to fire."""

    do: ClassVar[str] = "custom"
    hook: Name
    args: Meta = None


Effect: TypeAlias = Damage | Heal | Hold | Release | Interrupt | Grant | Remove | Resource | Custom
Effects: TypeAlias = Annotated[tuple[Effect, ...], Between(0, 32)]


def channels(effect: Effect) -> bool:
    """Whether it is a hold that lasts while the ability that fired it runs."""
    return isinstance(effect, Hold) and effect.ticks is None and effect.source is None
