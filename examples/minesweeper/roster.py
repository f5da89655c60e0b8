"""The rules of the dungeon, and who waits on each floor."""

import tomllib
from pathlib import Path

from tiltyard.combat import bundled_rules, read_rules
from tiltyard.messages import Fighter, Side

_ABILITIES = tomllib.loads(Path(__file__).with_name("abilities.toml").read_text("utf-8"))
RULES = read_rules(_ABILITIES | {"statuses": bundled_rules().statuses})


def _enemy(name: str, health: int, armour: int, *turn: str) -> Fighter:
    """At each turn it uses the first of `turn` that can start."""
    return Fighter(name=name, side=Side.ENEMY, health=health, armour=armour, turn=turn)


HERO = Fighter(
    name="hero", side=Side.HERO, max_health=100, armour=10, round_attack=20, abilities=()
)
GOBLIN = _enemy("goblin", 60, 2, "last_stand", "claw")
SPIDER = _enemy("spider", 40, 2, "web", "claw")
OGRE = _enemy("ogre", 80, 0, "empower", "club")
GOLEM = _enemy("golem", 60, 5, "fortify", "claw")

FLOORS = ((GOBLIN,), (SPIDER, OGRE), (GOBLIN, SPIDER, GOLEM), (SPIDER, GOBLIN, GOLEM, OGRE))
ROSTER = (HERO, *FLOORS[-1])
