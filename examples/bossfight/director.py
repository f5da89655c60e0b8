"""The host's half of the fight: movement, enemies and bots, seats and victory.

All that must last is in the battle: who is a bot is a tag. So a new director can take over a
battle that was resumed from its log, and only the positions start afresh.
"""

from collections.abc import Iterator
from random import Random

from tiltyard.actors import BaseBattle, Promise
from tiltyard.logs import Json
from tiltyard.messages import Command, End, Leave, Press, Side, Spawn, decisions

from .ground import RADIUS, REACH, Ground, Telegraph, aim, bearing, capped, make_hooks
from .roster import BOT_NAMES, RULES, SEATS, hero
from .tactics import Outlook, has, most_hurt, plan

FRAME_TICKS = 3
# Nothing reaches a hero with this tag, and nobody goes for it.
SHELTERED = "invulnerable.sheltered"

_TAGS = ("boss", "bot", "control", SHELTERED, "shielded", "thorny")
_LONGEST_STRIDE_TICKS = 15  # so that nobody leaps across the ground after a pause
_SLAM_TICKS = RULES.abilities["slam"].markers[0].at


def speed(view: decisions.Snapshot) -> float:
    """In metres a second."""
    if has(view, "control"):
        return 0
    if view.side == Side.ENEMY:
        return 0 if view.running else 2.5 if has(view, "boss") else 3.5
    return 9 if "dodge" in view.running else 3 if view.running else 5


class Director:
    """Runs one fight. Open the battle with its `hooks`, and call `step` every `FRAME_TICKS`."""

    def __init__(self, seed: int | None = None) -> None:
        self.ground = Ground()
        self.hooks = make_hooks(self.ground)
        self.away: set[int] = set()  # players' heroes, which it plays as it does the bots
        self._dice = Random(seed)
        self._headings: dict[int, complex] = {}
        self._asked: list[Promise] = []
        self._tick: int | None = None

    def steer(self, who: int, x: float, y: float) -> None:
        """Walk a player that way until told otherwise. A length of 1 or more is full speed."""
        self._headings[who] = capped(complex(x, y), 1)

    def step(self, battle: BaseBattle) -> None:
        """Move everybody, then hand in this frame's commands. It never waits."""
        if battle.outcome:
            return
        views = [battle.view(who, *_TAGS) for who in battle.combatants]
        self._move(views, battle.tick)
        # Until the last commands are answered the views do not show them: a bot would join twice.
        if all(promise.done for promise in self._asked):
            commands = list(self._direct(battle, views))
            self._asked = battle.submit_together(*commands) if commands else []

    def scene(self) -> Json:
        """What a client needs to draw the ground, as JSON."""
        circle = self.ground.telegraph
        return {
            "radius": RADIUS,
            "reach": REACH,
            "places": {str(who): _pair(place) for who, place in self.ground.places.items()},
            "away": sorted(self.away),
            "slam": circle and _pair(circle.centre),
        }

    def _move(self, views: list[decisions.Snapshot], tick: int) -> None:
        ticks = 0 if self._tick is None else min(tick - self._tick, _LONGEST_STRIDE_TICKS)
        seconds = ticks / RULES.tick_rate
        self._tick, ground = tick, self.ground
        ground.places = {each.who: ground.places.get(each.who, _entrance(each)) for each in views}
        self._headings = {each.who: self._headings.get(each.who, 0) for each in views}
        for each in views:
            if each.health:
                ground.move(each.who, self._headings[each.who] * speed(each) * seconds)

    def _direct(self, battle: BaseBattle, views: list[decisions.Snapshot]) -> Iterator[Command]:
        heroes = [each for each in views if each.health and each.side == Side.HERO]
        enemies = [each for each in views if each.health and each.side == Side.ENEMY]
        exposed = [each for each in heroes if not has(each, SHELTERED)]
        outlook = Outlook(battle.tick, self.ground, exposed, enemies)
        king = next((each for each in enemies if has(each, "boss")), None)
        if king is None:
            yield End(winner=Side.HERO)
        elif seating := _seating([each for each in views if each.side == Side.HERO]):
            yield seating
        elif not heroes:
            yield End(winner=Side.ENEMY)
        else:
            if "slam" not in king.running:
                self.ground.telegraph = None
            for each in views:
                unattended = has(each, "bot") or each.who in self.away
                if each.health and (each.side == Side.ENEMY or unattended):
                    yield from self._play(battle, each, outlook)
                elif each.side == Side.ENEMY:
                    yield Leave(who=each.who)

    def _play(
        self, battle: BaseBattle, me: decisions.Snapshot, outlook: Outlook
    ) -> Iterator[Press]:
        wanted = plan(me, outlook, self._dice)
        self._headings[me.who] = capped(wanted.heading, 1)
        options = battle.options(me.who) if wanted.wishes else {}
        for button, target in wanted.wishes.items():
            if options[button].accepted and not options[button].blockers:
                params = None
                if button == "slam" and target:
                    centre = self.ground.place(target)
                    self.ground.telegraph = Telegraph(centre, outlook.tick + _SLAM_TICKS)
                    params = aim(centre)
                yield Press(who=me.who, ability=button, target=target, params=params)
                return


def _entrance(view: decisions.Snapshot) -> complex:
    if view.side == Side.HERO:
        return 6j + 2 * bearing(view.who)
    return -3j if has(view, "boss") else RADIUS * bearing(view.who)


def _seating(party: list[decisions.Snapshot]) -> Command | None:
    """A bot takes a seat that is empty, and gives its own up to a newcomer."""
    bots = [each for each in party if has(each, "bot")]
    if len(party) > SEATS and bots:
        return Leave(who=most_hurt(bots).who)
    if len(party) < SEATS:
        taken = {each.name for each in party}
        return Spawn(fighter=hero(next(n for n in BOT_NAMES if n not in taken), bot=True))
    return None


def _pair(point: complex) -> list[float]:
    return [round(point.real, 2), round(point.imag, 2)]
