import pytest

from tiltyard.actors import load_scenario, play
from tiltyard.messages import BadInput

SCENARIO = """
combatants = [{ name = "hero", side = "hero" }, { name = "goblin", side = "enemy" }]
steps = [
  { do = "press", who = "hero", ability = "%s" },
  { do = "spawn", fighter = { name = "ogre", side = "enemy" } },
  { do = "press", who = "ogre", ability = "rest" },
]
expect = [{ event = "activation", who = 3 }]
fighters.wolf = {}
abilities.call.markers = [{ name = "m", at = 0, effects = [{ do = "spawn", fighter = "wolf" }] }]
abilities.rest = {}
"""


async def test_a_name_never_comes_to_mean_a_summon_that_joined_first(tmp_path):
    path = tmp_path / "names.toml"
    path.write_text(SCENARIO % "rest")
    assert not (await play(load_scenario(path))).unmet
    path.write_text(SCENARIO % "call")
    with pytest.raises(BadInput, match="'ogre' stands for spawn number 3, but 'wolf' has taken"):
        await play(load_scenario(path))
