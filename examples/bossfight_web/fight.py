"""The running fights. Each has a director, four seats, and messages to and from its players.

A page sends `["walk", x, y]` for a heading or `["walk_to", x, y]` for a place, and gets each
frame's scene.

A seat is its player's until the fight is over, alive or dead. All that says so is in the battle,
so a fight that is resumed from its log has the same seats.

A hero is sheltered while its player is not connected, and for a moment after the player is back.
If the player stays away, a bot stands in. With no player connected nobody moves or attacks, and
if they all stay away the fight sleeps until one returns.
"""

from contextlib import suppress

import trio

from tiltyard.actors import Battle, BattleClosed, Overloaded
from tiltyard.actors.hosting.server import Server
from tiltyard.combat import reload_of
from tiltyard.messages import End, Hold, Leave, Release, Side, Spawn, decisions, to_json

from ..bossfight import FRAME_TICKS, RULES, Director, hero
from ..bossfight.director import SHELTERED

FRAME_SECONDS = FRAME_TICKS / RULES.tick_rate
# A client pauses for up to 5 seconds between dials, and Chromium may hold a dial back for 5 more.
AWAY_TICKS = 12 * RULES.tick_rate
READY_TICKS = 90  # longer than the warning of a slam, which a player who was away has missed
MOST_TICKS = 300 * RULES.tick_rate
PLAYER_NAMES = ("Rowan", "Hazel", "Willow", "Oak")

_FURTHEST = 100
_SHELTER = "shelter"  # the source of the hold


class Fight:
    def __init__(self, server: Server, battle: Battle) -> None:
        self.battle = battle
        self.director = Director()
        self._server = server
        self._seen_at = {each.who: battle.tick for each in self._party() if not each.has}
        self._missed_at = dict(self._seen_at)
        self._goals: dict[int, complex] = {}
        self._seating = trio.Lock()
        # A log keeps its rules, and the director plays by today's.
        if battle.rules is not RULES and to_json(battle.rules) != to_json(RULES):
            battle.submit(reload_of(RULES))

    async def seat(self) -> int | None:
        """A new hero, in the place and at the health of the fittest bot, if one is alive.

        So nobody gains the party any health by coming again as somebody else.
        """
        async with self._seating:
            bots = [each for each in self._party() if each.has and each.health]
            if self.battle.outcome or not bots:
                return None
            bot = max(bots, key=lambda each: each.health)
            fighter = hero(PLAYER_NAMES[len(self._seen_at)], health=bot.health)
            joined, _ = await self.battle.send_together(Spawn(fighter=fighter), Leave(who=bot.who))
            if joined.who is not None:
                self._seen_at[joined.who] = self._missed_at[joined.who] = self.battle.tick
                if (place := self.director.ground.places.get(bot.who)) is not None:
                    self.director.ground.places[joined.who] = place
            return joined.who

    def hear(self, who: int, data: object) -> None:
        """Take a player's step. Any other message is ignored."""
        match data:
            case ["walk" | "walk_to" as verb, int(x) | float(x), int(y) | float(y)] if (
                max(abs(x), abs(y)) <= _FURTHEST
            ):
                if verb == "walk":
                    self._walk(who, x, y)
                else:
                    self._goals[who] = complex(x, y)

    async def direct(self) -> None:
        """Until the battle is over, or has left the server."""
        battle, began = self.battle, self.battle.tick
        with suppress(BattleClosed):
            while not (battle.outcome or battle.closed):
                async with self._seating:  # The director would fill a seat that is changing hands.
                    with suppress(Overloaded):  # The disk is behind, so skip a frame.
                        self._step()
                if battle.tick > MOST_TICKS:
                    await battle.send(End())
                elif battle.tick - max(self._seen_at.values(), default=began) > AWAY_TICKS:
                    await self._server.arena.sleep(battle.id)
                await trio.sleep(FRAME_SECONDS)

    async def shelter_everybody(self) -> None:
        """Before a restart. The first hello after it wakes the battle, ahead of any director."""
        with suppress(BattleClosed, Overloaded):
            for who in self._seen_at:
                self._mind(who, connected=False)
            await self.battle.wait_quiet()

    def _step(self) -> None:
        battle, director = self.battle, self.director
        connected = self._server.connected(battle)
        for who in self._seen_at:
            self._mind(who, who in connected)
        if connected:
            for who, goal in self._goals.items():
                way = (goal - director.ground.place(who)) * 2  # Slow down at the very end.
                director.steer(who, way.real, way.imag)
            director.step(battle)
            self._server.send_message(battle, director.scene() | {"tick": battle.time})

    def _mind(self, who: int, connected: bool) -> None:
        """Shelter a player's hero, hand it to a bot, or give it back."""
        battle, away = self.battle, self.director.away
        if connected:
            self._seen_at[who] = battle.tick
            away.discard(who)
        else:
            self._missed_at[who] = battle.tick
            if who not in away:
                self._walk(who, 0, 0)
            if battle.tick - self._seen_at[who] > AWAY_TICKS:
                away.add(who)
        safe = who not in away and battle.tick - self._missed_at[who] < READY_TICKS
        if who not in battle.combatants:  # A host has taken it out.
            return
        view = battle.view(who, SHELTERED)
        if view.health and safe and not view.has:
            battle.submit(Hold(who=who, tag=SHELTERED, source=_SHELTER))
        elif view.has and not safe:
            battle.submit(Release(who=who, source=_SHELTER))

    def _walk(self, who: int, x: float, y: float) -> None:
        self._goals.pop(who, None)
        self.director.steer(who, x, y)

    def _party(self) -> list[decisions.Snapshot]:
        """Of their tags, each `has` only `bot`."""
        views = (self.battle.view(who, "bot") for who in self.battle.combatants)
        return [each for each in views if each.side == Side.HERO]


class Fights:
    def __init__(self, server: Server, nursery: trio.Nursery) -> None:
        self.running: dict[str, Fight] = {}
        self._server = server
        self._nursery = nursery

    def take_up(self, battle: Battle) -> Fight:
        """The fight of this battle, which gets a director now if it has none."""
        fight = self.running.get(battle.id)
        if fight is None or fight.battle is not battle:  # It may have slept, and been woken.
            fight = self.running[battle.id] = Fight(self._server, battle)
            self._nursery.start_soon(self._direct, fight)
        return fight

    async def _direct(self, fight: Fight) -> None:
        await fight.direct()
        if self.running.get(fight.battle.id) is fight:
            del self.running[fight.battle.id]
