"""What the King, his sprouts and the bots want. They see no more than a player's screen shows."""

from collections.abc import Mapping
from random import Random

from attrs import frozen

from tiltyard.messages import Side, decisions

from .ground import REACH, Ground, bearing

# The chance, at each frame, that a bot acts on what it sees. Bots that never erred would be dull.
ALERTNESS = 0.25


@frozen
class Outlook:
    """The living at one tick, but for the heroes who are sheltered."""

    tick: int
    ground: Ground
    heroes: list[decisions.Snapshot]
    enemies: list[decisions.Snapshot]

    def nearest(self, me: int, others: list[decisions.Snapshot]) -> decisions.Snapshot:
        return min(others, key=lambda other: self.ground.distance(me, other.who))

    def approach(self, me: int, other: int, gap: float) -> complex:
        """The way to a spot beside `other`. Each takes its own side, so that none pile up."""
        way = self.ground.place(other) + gap * bearing(me) - self.ground.place(me)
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


def plan(me: decisions.Snapshot, outlook: Outlook, dice: Random) -> Plan:
    if not outlook.heroes:
        return Plan(0, {})
    if me.side == Side.HERO:
        return _bot(me, outlook, dice)
    return _king(me, outlook, dice) if has(me, "boss") else _sprout(me, outlook)


def _king(me: decisions.Snapshot, outlook: Outlook, dice: Random) -> Plan:
    if me.running:
        return Plan(0, {})
    prey, victim = outlook.nearest(me.who, outlook.heroes).who, dice.choice(outlook.heroes).who
    wishes: dict[str, int | None] = {"bristle": None, "slam": victim}
    if len(outlook.heroes) > 1:  # A lone hero has nobody to break the hold.
        wishes["entangle"] = victim
    if outlook.ground.distance(me.who, prey) <= REACH["swipe"]:
        return Plan(0, wishes | {"swipe": prey})
    return Plan(outlook.ground.place(prey) - outlook.ground.place(me.who), wishes)


def _sprout(me: decisions.Snapshot, outlook: Outlook) -> Plan:
    prey = outlook.nearest(me.who, outlook.heroes).who
    in_reach = outlook.ground.distance(me.who, prey) <= REACH["sting"]
    return Plan(outlook.approach(me.who, prey, 0.8), {"sting": prey} if in_reach else {})


def _bot(me: decisions.Snapshot, outlook: Outlook, dice: Random) -> Plan:
    ground, here = outlook.ground, outlook.ground.place(me.who)
    alert = dice.random() < ALERTNESS
    circle = ground.telegraph
    if circle and outlook.tick <= circle.lands_at and circle.covers(here, margin=0.5):
        ticks_left = circle.lands_at - outlook.tick
        last_moment = ticks_left < 20 and circle.covers(here)
        away = (here - circle.centre or bearing(me.who)) if ticks_left < 45 else 0
        return Plan(away * 10, {"dodge": None} if alert and last_moment else {})

    king = next((each for each in outlook.enemies if has(each, "boss")), None)
    rescue = king if king and "entangle" in king.running else None
    sprouts = [each for each in outlook.enemies if each is not king]
    foe = rescue or outlook.nearest(me.who, sprouts or outlook.enemies)
    in_reach = ground.distance(me.who, foe.who) <= REACH["slash"]
    wishes: dict[str, int | None] = {}
    if alert and in_reach and rescue and any(has(each, "control") for each in outlook.heroes):
        wishes["bash"] = foe.who
    if alert and (patient := most_hurt(outlook.heroes)).health <= 65:
        wishes["mend"] = patient.who
    if alert and in_reach and (has(foe, "thorny") or "swipe" in foe.running):
        wishes["guard"] = None
    if alert and in_reach and "swipe" in foe.running and me.health <= 50:
        wishes["dodge"] = None
    rested = me.running or me.resources["stamina"] >= 45
    if in_reach and rested and (has(me, "shielded") or not has(foe, "thorny")):
        wishes["slash"] = foe.who
    return Plan(0 if in_reach else outlook.approach(me.who, foe.who, 1.8), wishes)
