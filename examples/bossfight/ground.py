"""Where everybody stands. The battle knows nothing of space: it asks the hooks here.

A point is a complex number, in metres from the middle of a round ground.
"""

from cmath import rect
from collections.abc import Mapping
from fractions import Fraction

from attrs import define, field, frozen

from tiltyard.combat import Check, Hooks, Selection

from .roster import RULES

_CENTIMETRES = 100  # in a metre

RADIUS = 10.0
REACH = {
    name: int(ability.values["reach"]) / _CENTIMETRES
    for name, ability in RULES.abilities.items()
    if ability.values
}

_GOLDEN_ANGLE = 2.4


def bearing(who: int) -> complex:
    """A direction for each spawn number, which keeps neighbouring numbers apart."""
    return rect(1, who * _GOLDEN_ANGLE)


def capped(vector: complex, most: float) -> complex:
    return vector if abs(vector) <= most else vector * most / abs(vector)


@frozen
class Telegraph:
    """The circle on which a slam will come down."""

    centre: complex
    lands_at: int

    def covers(self, point: complex, margin: float = 0) -> bool:
        return abs(point - self.centre) <= REACH["slam"] + margin


@define
class Ground:
    places: dict[int, complex] = field(factory=dict)
    telegraph: Telegraph | None = None

    def place(self, who: int) -> complex:
        """Those whom nobody has placed stand in a huddle, some within reach of each other."""
        return self.places.get(who, 1.6 * bearing(who))

    def distance(self, one: int, other: int) -> float:
        return abs(self.place(one) - self.place(other))

    def move(self, who: int, by: complex) -> None:
        self.places[who] = capped(self.place(who) + by, RADIUS)

    def in_range(self, asked: Check) -> str | None:
        """The check of a press."""
        if asked.target is None:
            return "it needs a target"
        return None if self.distance(asked.by, asked.target) <= _reach(asked) else "too far"

    def in_reach(self, asked: Selection) -> list[int]:
        """The target that the press named, unless it has stepped away."""
        return [who for who in self.in_circle(asked) if who == asked.target]

    def in_circle(self, asked: Selection) -> list[int]:
        """The enemies around the place that the press aimed at, or else around the caster."""
        centre = _aimed_at(asked.values) if "x" in asked.values else self.place(asked.by)
        return [who for who in asked.enemies if abs(self.place(who) - centre) <= _reach(asked)]


def aim(point: complex) -> dict[str, int]:
    """The params of a press at that point."""
    return {"x": round(point.real * _CENTIMETRES), "y": round(point.imag * _CENTIMETRES)}


def _aimed_at(values: Mapping[str, int | Fraction]) -> complex:
    return complex(values["x"], values["y"]) / _CENTIMETRES


def _reach(asked: Check | Selection) -> float:
    return float(asked.values.get("reach", 0)) / _CENTIMETRES


def make_hooks(ground: Ground | None = None) -> Hooks:
    """Without a ground nobody moves, and the hooks serve any roster with no director."""
    ground = ground or Ground()
    return Hooks(
        checks={"in_range": ground.in_range},
        selectors={"in_reach": ground.in_reach, "in_circle": ground.in_circle},
    )
