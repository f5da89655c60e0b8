"""The battle that most of these tests play in: a hero, number 1, and an ogre."""

from contextlib import asynccontextmanager
from pathlib import Path

from client.network import SECRET, URL

from tiltyard.client import open_host
from tiltyard.combat import load_rules

RULES = load_rules(Path(__file__).with_name("rules.toml"))
HEALTH = 1_000_000
HERO = {"name": "Ada", "side": "hero", "health": HEALTH, "abilities": list(RULES.buttons)}
OGRE = {"name": "食人魔", "side": "enemy", "health": HEALTH}


async def opened(roster=(HERO, OGRE), rules=RULES, **options):
    """The hero's token."""
    async with open_host(URL, SECRET) as host:
        return (await host.open(roster, rules, **options))[1]


@asynccontextmanager
async def duel(network, play, hero=HERO, **options):
    """The hero's player, and the battle as the server has it."""
    async with network.serving() as server, play(URL, await opened([hero, OGRE]), **options) as it:
        yield it, server.arena.get("b")


def damage_dealt(player):
    return HEALTH - player.state.combatants[2].health
