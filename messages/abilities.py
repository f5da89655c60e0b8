"""Abilities, as a designer writes them, and what follows from each once and for all."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Annotated, TypeAlias

from attrs import field, frozen

from . import effects
from .effects import Condition, Effect, Effects
from .freezing import deeply
from .scalars import (
    Amount,
    Between,
    CheckHook,
    Formula,
    Name,
    Names,
    Number,
    Positive,
    Tags,
    Ticks,
    Visible,
)

WINDOW_OPEN = "window_open"
WINDOW_CLOSE = "window_close"
USUAL_PACE = 100

Bounds: TypeAlias = Annotated[tuple[Number, ...], Between(2, 2)]
ValueFormulas: TypeAlias = Annotated[Mapping[Name, Number | Formula], Between(0, 64)]


class MayTarget(StrEnum):
    """Whom a press may name."""

    ENEMY = "enemy"
    ALLY = "ally"
    ANY = "any"


@frozen(kw_only=True, field_transformer=deeply)
class Marker:
    """A moment of an ability, at which it has effects."""

    name: Name
    """Unique in its ability. `window_open` and `window_close` are reserved."""
    at: Ticks
    """How long after the start. At most the ability's `ticks`."""
    delay: Ticks | Formula | None = None
    """Its effects land so much later, whatever becomes of the caster: a projectile."""
    effects: Effects = ()
    """What it fires, in order."""


@frozen
class Cue:
    """A marker, or the finish if it has no name, `at` ticks after its ability's start."""

    name: str | None
    at: int


@frozen(kw_only=True, slots=False, field_transformer=deeply)
class Ability:
    """Something that a combatant can start. Its name is its key in the rules."""

    priority: Amount = 0
    """While it runs, it blocks this priority and lower ones, unless it is 0. As it starts, it
    cancels lower ones.
    """
    ticks: Ticks = 0
    """How long it runs. With 0 it starts, lands its markers and ends at once."""
    pace: Positive | Formula | None = None
    """Its speed as a percentage, by default 100, read as it starts. Its tick `t` becomes `t * 100 /
    pace`, rounded up.
    """
    clip: Name | None = None
    """The animation that shows it. By default its own name."""
    cost: Annotated[Mapping[Name, Amount | Formula], Between(0, 32)] = field(factory=dict)
    """Resources paid at the start. A combatant without a resource has 0 of it."""
    cooldown: Ticks | Formula = 0
    """Started at tick T, it may start again at T + `cooldown`."""
    cooldown_rounds: Amount = 0
    """The same, in rounds. If both are set, both must have passed."""
    cooldown_group: Name | None = None
    """Abilities of one group share their cooldown. By default its own name."""
    charges: Annotated[int, Between(1, 99)] = 1
    """Starts that can be saved up. One comes back with each cooldown, so more than 1 needs one."""
    holds: Tags = ()
    """Held on its owner while it runs."""
    requires: Condition | None = None
    """What must be true of its owner for it to start."""
    if_: Formula | None = None
    """It starts only if this holds."""
    check: CheckHook | None = None
    """The host's check hook, which is asked last and may veto a press: range, line of sight."""
    params: Annotated[Mapping[Name, Bounds], Between(0, 16)] | None = None
    """Whole numbers that a press may give, such as an aim, each with its lowest and highest. One
    that is left out is the allowed number nearest 0.
    """
    values: ValueFormulas | None = None
    """Numbers that are worked out when a press is judged, and read as `ability.X`."""
    may_target: MayTarget | None = None
    """Whom a press may name; `ally` includes the owner. By default its effects decide."""
    window: Annotated[tuple[Ticks, ...], Between(2, 2)] | None = None
    """When the input window opens and closes, within `ticks`. It needs a priority above 0."""
    combo: Names = ()
    """The abilities that follow it, in order. While it or one of them runs, its button means the
    next.
    """
    visible: Visible | None = None
    """Who sees it. By default all."""
    markers: Annotated[tuple[Marker, ...], Between(0, 64)] = ()
    """The moments at which it has its effects."""

    def timeline(self, pace: int = USUAL_PACE) -> tuple[Cue, ...]:
        """Its cues in order, ending in the finish."""
        return self.cues if pace == USUAL_PACE else _paced(self.cues, pace)

    @cached_property
    def after_its_revival(self) -> frozenset[str]:
        """The markers after one that revives the target, which are aimed at the life it gave."""
        markers = sorted(self.markers, key=lambda each: each.at)
        for place, marker in enumerate(markers):
            if any(isinstance(each, effects.Revive) and each.single for each in marker.effects):
                return frozenset(each.name for each in markers[place + 1 :])
        return frozenset()

    @cached_property
    def hidden(self) -> bool:
        return self.visible in (Visible.SIDE, Visible.OWNER)

    @cached_property
    def targets(self) -> MayTarget:
        """`may_target`, or else the side that its effects on `single` are evidently meant for."""
        if self.may_target:
            return self.may_target
        for kinds, side in (
            ({effects.Damage}, MayTarget.ENEMY),
            ({effects.Heal, effects.Revive}, MayTarget.ALLY),
            ({effects.Interrupt, effects.Hold}, MayTarget.ENEMY),
        ):
            if kinds & self._on_single:
                return side
        return MayTarget.ANY

    @cached_property
    def revives(self) -> bool:
        """Whether a press may name only the dead."""
        return effects.Revive in self._on_single

    @cached_property
    def sustains(self) -> bool:
        """Whether it may hold tags on others while it runs."""
        return any(effects.is_sustained(each) for at in self.markers for each in at.effects)

    @cached_property
    def landings(self) -> Mapping[str, tuple[Marker, tuple[Effect, ...]]]:
        """Each marker by name, with its effects as they are fired if the press named nobody."""
        for_an_ally = self.targets is MayTarget.ALLY
        return {
            each.name: (each, effects.untargeted(each.effects, for_an_ally=for_an_ally))
            for each in self.markers
        }

    @cached_property
    def _on_single(self) -> frozenset[type]:
        return frozenset(type(each) for at in self.markers for each in at.effects if each.single)

    @cached_property
    def cues(self) -> tuple[Cue, ...]:
        """Its timeline at the usual pace."""
        cues = [Cue(marker.name, marker.at) for marker in self.markers]
        cues += map(Cue, (WINDOW_OPEN, WINDOW_CLOSE), self.window or ())
        return *sorted(cues, key=lambda cue: cue.at), Cue(None, self.ticks)


@lru_cache(maxsize=1024)
def _paced(cues: tuple[Cue, ...], pace: int) -> tuple[Cue, ...]:
    """Each tick is rounded up, so nothing that takes time comes to take none."""
    return tuple(Cue(cue.name, -(-cue.at * USUAL_PACE // pace)) for cue in cues)
