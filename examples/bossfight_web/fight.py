"""One running fight: its director, its seats, and where its players want to walk.

A seat is its player's until the fight is over, alive or dead. All that says so is in the battle,
so a fight that is resumed from its log has the same seats.
"""

from contextlib import suppress

import trio

from tiltyard.actors import Battle, BattleClosed
from tiltyard.messages import End, Leave, Side, Spawn, decisions

from ..bossfight import FRAME_TICKS, RULES, Director, hero

FRAME_SECONDS = FRAME_TICKS / RULES.tick_rate
AWAY_TICKS = 4 * RULES.tick_rate  # before a bot stands in: long enough for a reload
MOST_TICKS = 300 * RULES.tick_rate
PLAYER_NAMES = ("Rowan", "Hazel", "Willow", "Oak")


class Fight:
    def __init__(self, battle: Battle) -> None:
        self.battle = battle
        self.director = Director()
        self._seen_at = {each.who: battle.tick for each in self.players}
        self._goals: dict[int, complex] = {}
        self._seating = trio.Lock()

    @property
    def players(self) -> list[decisions.Snapshot]:
        return [each for each in self._party() if not each.has]

    @property
    def attended(self) -> bool:
        return any(who not in self.director.away for who in self._seen_at)

    async def seat(self) -> int | None:
        """A new hero, in the place and at the health of the fittest bot, if one is alive.

        So nobody gains the party any health by coming again as somebody else.
        """
        async with self._seating:
            bots = [each for each in self._party() if each.has and each.health]
            if self.battle.outcome or not bots:
                return None
            bot = max(bots, key=lambda each: each.health)
            fighter = hero(PLAYER_NAMES[len(self.players)], health=bot.health)
            joined, _ = await self.battle.send_together(Spawn(fighter=fighter), Leave(who=bot.who))
            if joined.who is not None:
                self.attend(joined.who)
                if (place := self.director.ground.places.get(bot.who)) is not None:
                    self.director.ground.places[joined.who] = place
            return joined.who

    def attend(self, who: int) -> None:
        """Its player is here now."""
        self._seen_at[who] = self.battle.tick
        if who in self.director.away:
            self.director.away.remove(who)
            self.walk(who, 0)

    def walk(self, who: int, heading: complex) -> None:
        self._goals.pop(who, None)
        self.director.steer(who, heading.real, heading.imag)

    def walk_to(self, who: int, goal: complex) -> None:
        self._goals[who] = goal

    async def direct(self) -> None:
        """Until the battle is over, or has left the server."""
        battle = self.battle
        with suppress(BattleClosed):
            while not (battle.outcome or battle.closed):
                async with self._seating:  # The director would fill a seat that is changing hands.
                    self._step()
                if battle.tick > MOST_TICKS:
                    await battle.send(End())
                await trio.sleep(FRAME_SECONDS)

    def _step(self) -> None:
        director, long_ago = self.director, self.battle.tick - AWAY_TICKS
        director.away.update(who for who, tick in self._seen_at.items() if tick < long_ago)
        for who in self._goals.keys() - director.away:
            way = (self._goals[who] - director.ground.place(who)) * 2  # Slow down at the very end.
            director.steer(who, way.real, way.imag)
        director.step(self.battle)

    def _party(self) -> list[decisions.Snapshot]:
        """Of their tags, each `has` only `bot`."""
        views = (self.battle.view(who, "bot") for who in self.battle.combatants)
        return [each for each in views if each.side == Side.HERO]
