"""What the King, his sprouts and the bots want. They see no more than a player's screen shows."""

from collections.abc import Mapping
from random import Random

from attrs import frozen

from tiltyard.messages import Side, decisions

from .arena import REACH, Arena, bearing

# The chance, at each frame, that a bot acts on what it sees. Bots that never erred would be dull.
ALERTNESS = 0.25


@frozen
class Sight:
    """The living, at one tick."""

    tick: int
    arena: Arena
    heroes: list[decisions.Snapshot]
    enemies: list[decisions.Snapshot]

    def nearest(self, me: int, others: list[decisions.Snapshot]) -> decisions.Snapshot:
        return min(others, key=lambda other: self.arena.distance(me, other.who))

    def approach(self, me: int, other: int, gap: float) -> complex:
        """The way to a spot beside `other`. Each takes its own side, so that none pile up."""
        way = self.arena.place(other) + gap * bearing(me) - self.arena.place(me)
        return way if abs(way) > 0.3 else 0


@frozen
class Plan:
    """Where to walk, and buttons with their targets: the first that would work gets pressed."""

    heading: complex
    wishes: Mapping[str, int | None]


def has(view: decisions.Snapshot, tag: str) -> bool:
    return tag in view.has


def most_hurt(heroes: list[decisions.Snapshot]) -> decisions.Snapshot:
    return min(heroes, key=lambda hero: hero.health)


def plan(me: decisions.Snapshot, sight: Sight, dice: Random) -> Plan:
    if me.side is Side.HERO:
        return _bot(me, sight, dice)
    return _king(me, sight, dice) if has(me, "boss") else _sprout(me, sight)


def _king(me: decisions.Snapshot, sight: Sight, dice: Random) -> Plan:
    if me.running:
        return Plan(0, {})
    prey, victim = sight.nearest(me.who, sight.heroes).who, dice.choice(sight.heroes).who
    wishes: dict[str, int | None] = {"bristle": None, "slam": victim}
    if len(sight.heroes) > 1:  # A lone hero has nobody to break the hold.
        wishes["entangle"] = victim
    if sight.arena.distance(me.who, prey) <= REACH["swipe"]:
        return Plan(0, wishes | {"swipe": prey})
    return Plan(sight.arena.place(prey) - sight.arena.place(me.who), wishes)


def _sprout(me: decisions.Snapshot, sight: Sight) -> Plan:
    prey = sight.nearest(me.who, sight.heroes).who
    in_reach = sight.arena.distance(me.who, prey) <= REACH["sting"]
    return Plan(sight.approach(me.who, prey, 0.8), {"sting": prey} if in_reach else {})


def _bot(me: decisions.Snapshot, sight: Sight, dice: Random) -> Plan:
    arena, here = sight.arena, sight.arena.place(me.who)
    alert = dice.random() < ALERTNESS
    circle = arena.telegraph
    if circle and sight.tick <= circle.lands_at and circle.covers(here, margin=0.5):
        ticks_left = circle.lands_at - sight.tick
        last_moment = ticks_left < 20 and circle.covers(here)
        away = (here - circle.centre or bearing(me.who)) if ticks_left < 45 else 0
        return Plan(away * 10, {"dodge": None} if alert and last_moment else {})

    king = next((each for each in sight.enemies if has(each, "boss")), None)
    rescue = king if king and "entangle" in king.running else None
    sprouts = [each for each in sight.enemies if each is not king]
    foe = rescue or sight.nearest(me.who, sprouts or sight.enemies)
    in_reach = arena.distance(me.who, foe.who) <= REACH["slash"]
    wishes: dict[str, int | None] = {}
    if alert and in_reach and rescue and any(has(each, "control") for each in sight.heroes):
        wishes["bash"] = foe.who
    if alert and (patient := most_hurt(sight.heroes)).health <= 65:
        wishes["mend"] = patient.who
    if alert and in_reach and (has(foe, "thorny") or "swipe" in foe.running):
        wishes["guard"] = None
    if alert and in_reach and "swipe" in foe.running and me.health <= 50:
        wishes["dodge"] = None
    rested = me.running or me.resources["stamina"] >= 45
    if in_reach and rested and (has(me, "shielded") or not has(foe, "thorny")):
        wishes["slash"] = None
    return Plan(0 if in_reach else sight.approach(me.who, foe.who, 1.8), wishes)
