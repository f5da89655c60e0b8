"""An attack of the action RPG: stats and gear, haste, a crit roll, a resistance and lifesteal."""

import tomllib
from importlib.resources import files

from workload import ATTACK_TICKS

from tiltyard.combat import read_rules

_table = tomllib.loads((files("tiltyard.examples") / "action_rpg/rules.toml").read_text("utf-8"))
# Its `strike`, but of fire and as short as the plain attack. Nobody has turns, so no round passes.
_BLOW = {"do": "damage", "amount": "caster.strength", "types": ["fire"]}
_table["abilities"]["attack"] = _table["abilities"]["strike"] | {
    "ticks": ATTACK_TICKS,
    "markers": [{"name": "hit", "at": 4, "effects": [_BLOW]}],
}
RULES = read_rules(_table | {"round_ticks": 0})
DUEL = (
    {
        "name": "hero",
        "side": "hero",
        "health": 2**31 - 1,
        "attributes": {"level": 5, "crit": 25},
        "on_spawn": [
            {"do": "grant", "status": "vampire_sword", "to": "self"},
            {"do": "damage", "amount": 10**6, "to": "self"},  # so that there is health to steal
        ],
    },
    {"name": "imp", "side": "enemy", "health": 2**31 - 1, "attributes": {"fire_resist": 30}},
)
