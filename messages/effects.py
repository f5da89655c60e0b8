"""The one list of effects, which markers, statuses, newcomers and the host's `apply` all fire.

The annotations say what each key allows and what it means. The loader, the schema, the manual's
tables and chaos all work from them, so an effect's keys are declared only here.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, TypeAlias

from attrs import astuple, evolve, frozen

from .freezing import deeply
from .scalars import (
    MAX_LAYERS,
    MAX_TIMES,
    Amount,
    AttributeName,
    Between,
    CooldownGroup,
    EffectHook,
    FighterName,
    Formula,
    Layers,
    Meta,
    Name,
    Number,
    Percent,
    Positive,
    ResourceName,
    SelectorHook,
    SomeTicks,
    SourceName,
    StatusName,
    Tag,
    Tags,
    Ticks,
    To,
)


@frozen(kw_only=True, field_transformer=deeply)
class Condition:
    """A test of one combatant's tags, and of its health as a percentage of its maximum."""

    all: Tags = ()
    """It has each of these."""
    any: Tags = ()
    """It has at least one of these."""
    none: Tags = ()
    """It has none of these."""
    health_below: Percent | None = None
    """Its health is below this percentage of its maximum."""
    health_at_least: Percent | None = None
    """Its health is at this percentage or above."""


@frozen(kw_only=True)
class Aimed:
    """What every effect has: whom it reaches, and what must be true for it to take place."""

    to: To = To.SINGLE
    """Whom it reaches, among the living; `revive` reaches the dead. `all_allies` includes oneself.
    In a status, `caster` is whoever granted it. `summons` are those that one has spawned, and
    `summoner` is the one who spawned oneself.
    """
    selector: SelectorHook | None = None
    """The host's selector hook, which picks the targets in place of `to`."""
    when: Condition | None = None
    """A target that fails it is passed over."""
    if_: Formula | None = None
    """A target for which it does not hold is passed over."""
    times: Annotated[int, Between(0, MAX_TIMES)] | Formula | None = None
    """The effect is repeated so many times. Neither this nor `limit` can read `target`."""
    best: Number | Formula | None = None
    """Targets with the highest value go first. The `amount` may then read `place`, which counts
    from 0.
    """
    limit: Amount | Formula | None = None
    """It reaches only so many of those who meet `when` and `if`, the `best` first."""

    @property
    def chooses(self) -> bool:
        return self.best is not None or self.limit is not None

    @property
    def single(self) -> bool:
        return self.to is To.SINGLE and self.selector is None


@frozen(kw_only=True, field_transformer=deeply)
class Damage(Aimed):
    """Take health, by the damage formula, which may ask about its `types`."""

    do: ClassVar[str] = "damage"
    amount: Amount | Formula
    types: Tags = ()


@frozen(kw_only=True)
class Heal(Aimed):
    """Give health back, up to `max_health`."""

    do: ClassVar[str] = "heal"
    to: To = To.SELF
    amount: Amount | Formula


@frozen(kw_only=True)
class Hold(Aimed):
    """Hold a tag: for `ticks`, until `source` is released, or else while the ability runs.

    Only a marker may leave out both.
    """

    do: ClassVar[str] = "hold"
    tag: Tag
    ticks: SomeTicks | Formula | None = None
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
    """Grant a status at once, or so many `layers` of it.

    `duration` replaces its own, in the unit of its clock. If either comes to 0, nothing is granted.
    """

    do: ClassVar[str] = "grant"
    status: StatusName
    duration: SomeTicks | Formula | None = None
    layers: Annotated[int, Between(0, MAX_LAYERS)] | Formula | None = None


@frozen(kw_only=True)
class Remove(Aimed):
    """Dispel every instance of a `status` or of a `kind`, or only so many `layers` of each.

    With `mine`, it takes only those whose caster is the one who fires this effect.
    """

    do: ClassVar[str] = "remove"
    status: StatusName | None = None
    kind: Tag | None = None
    layers: Layers | None = None
    mine: bool | None = None


@frozen(kw_only=True)
class Resource(Aimed):
    """Add to a resource or take from it, between 0 and its maximum."""

    do: ClassVar[str] = "resource"
    name: ResourceName
    amount: Number | Formula


@frozen(kw_only=True)
class Attribute(Aimed):
    """Add to the base of an attribute, or take from it, as far as its bounds: a level, a score."""

    do: ClassVar[str] = "attribute"
    name: AttributeName
    amount: Number | Formula


@frozen(kw_only=True)
class Cooldown(Aimed):
    """Take an `amount` of ticks off a running cooldown, or so many `rounds`, or both."""

    do: ClassVar[str] = "cooldown"
    group: CooldownGroup
    amount: Ticks | Formula | None = None
    rounds: Ticks | Formula | None = None


@frozen(kw_only=True)
class Revive(Aimed):
    """Bring the dead back under the same number, with cooldowns and resources as they stand."""

    do: ClassVar[str] = "revive"
    health: Positive | Formula


@frozen(kw_only=True, field_transformer=deeply)
class Spawn(Aimed):
    """Add one of the rules' `fighters` on the caster's side, with these `attributes` as bases.

    It has no target.
    """

    do: ClassVar[str] = "spawn"
    to: To = To.SELF
    fighter: FighterName
    attributes: Annotated[Mapping[Name, Number | Formula], Between(0, 256)] | None = None


@frozen(kw_only=True)
class Leave(Aimed):
    """Take a summon, living or dead, out of the battle. That is no death."""

    do: ClassVar[str] = "leave"
    to: To = To.SELF


@frozen(kw_only=True)
class End(Aimed):
    """Claim the battle for the caster's side, when victory is next judged.

    Two sides' claims draw.
    """

    do: ClassVar[str] = "end"
    to: To = To.SELF


@frozen(kw_only=True, field_transformer=deeply)
class Custom(Aimed):
    """Ask the host's hook which other effects to fire."""

    do: ClassVar[str] = "custom"
    hook: EffectHook
    args: Meta = None


OnStatuses: TypeAlias = Remove  # those that work on instances which are there
Targeted: TypeAlias = (
    Damage
    | Heal
    | Hold
    | Release
    | Interrupt
    | Grant
    | OnStatuses
    | Resource
    | Attribute
    | Cooldown
    | Revive
    | Leave
    | End
    | Custom
)
Effect: TypeAlias = Targeted | Spawn
Effects: TypeAlias = Annotated[tuple[Effect, ...], Between(0, 32)]


def is_sustained(effect: Effect) -> bool:
    """Whether it is a hold that lasts while the ability that fired it runs."""
    return isinstance(effect, Hold) and effect.ticks is None and effect.source is None


def sees_caster(effect: Effect) -> bool:
    """Hooks, triggers and what lasts are given their caster; the rest read it only by name."""
    given = isinstance(effect, Damage | Grant | Attribute | Spawn | Custom)
    return bool(given or effect.selector) or mentions(effect, "caster")


def mentions(effect: Effect, *words: str) -> bool:
    """False if none of its expressions can have any of these words."""
    return any(word in text for text in _texts(effect) for word in words)


def _texts(effect: Effect) -> Iterator[str]:
    keys = astuple(effect, recurse=False)
    bases = effect.attributes.values() if isinstance(effect, Spawn) and effect.attributes else ()
    return (each for each in (*keys, *bases) if isinstance(each, str))


def untargeted(fired: tuple[Effect, ...], *, for_an_ally: bool = False) -> tuple[Effect, ...]:
    """These effects as they are fired when nobody is named, and `single` would be an enemy.

    A heal goes to its caster instead. So does what goes with it, unless that includes damage.
    With a revival, `single` is a dead ally.
    """
    kinds = {type(each) for each in fired if each.single}
    if Revive in kinds:
        return fired
    kindly = for_an_ally or (Heal in kinds and Damage not in kinds)
    return tuple(
        evolve(each, to=To.SELF) if each.single and (kindly or type(each) is Heal) else each
        for each in fired
    )
