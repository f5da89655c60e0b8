"""Small scenarios for bots to fight."""

from kit import ROOT

from tiltyard.actors import load_scenario

# The hero goes first, and any blow that lands kills. So a round ends the fight with the chance
# 1 - 0.7 * 0.6 = 0.58, and the hero wins 0.3 / 0.58 of the fights.
SUDDEN_DEATH = """
combatants = [
  { name = "ann", side = "hero", health = 10, turn = ["swing"], attributes = { aim = 30 } },
  { name = "bob", side = "enemy", health = 10, turn = ["swing"], attributes = { aim = 40 } },
]
attributes.aim = {}
damage = { miss = "not chance(caster.aim)", dealt = "amount" }
abilities.swing.markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 12 }] }]
"""

ABILITIES = """
[abilities.jab]
priority = 1
ticks = 10
markers = [{ name = "hit", at = 4, effects = [{ do = "damage", amount = 10 }] }]

[abilities.smash]
priority = 1
ticks = 10
cooldown = 35
markers = [{ name = "hit", at = 4, effects = [{ do = "damage", amount = 25 }] }]

[abilities.mend]
priority = 1
ticks = 10
markers = [{ name = "cast", at = 4, effects = [{ do = "heal", amount = 30, to = "single" }] }]
"""

PRACTICE = f"""
combatants = [
  {{ name = "ann", side = "hero", abilities = ["smash", "jab"] }},
  {{ name = "dummy", side = "enemy", abilities = [] }},
]
{ABILITIES}
"""


def written(folder, text, name="duel.toml"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def example(game, name="bots"):
    return load_scenario(ROOT / "examples" / game / f"{name}.toml")
