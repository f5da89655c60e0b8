"""Where everybody stands. The battle knows nothing of space: it asks `in_reach`.

A point is a complex number, in metres from the middle of a round ground.
"""

from cmath import rect

from attrs import define, field, frozen

from tiltyard.combat import Hooks, Selection

RADIUS = 10.0
SLAM_RADIUS = 3.0
REACH = {"slash": 2.6, "backslash": 2.6, "cleave": 3.0, "bash": 2.6, "swipe": 2.8, "sting": 1.4}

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
        return abs(point - self.centre) <= SLAM_RADIUS + margin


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

    def in_reach(self, asked: Selection) -> list[int]:
        """The selector. A slam hits its circle, a cleave all in reach, and anything else one."""
        if asked.via == "slam":
            circle = self.telegraph or Telegraph(self.place(asked.by), asked.tick)
            return [who for who in asked.enemies if circle.covers(self.place(who))]
        near = [who for who in asked.enemies if self.distance(asked.by, who) <= REACH[asked.via]]
        near.sort(key=lambda who: (who != asked.target, self.distance(asked.by, who)))
        return near if asked.via == "cleave" else near[:1]


def make_hooks(ground: Ground | None = None) -> Hooks:
    """Without a ground nobody moves, and the hooks serve any roster with no director."""
    return Hooks(selectors={"in_reach": (ground or Ground()).in_reach})
