"""The rules of the fight, and who is in it."""

from pathlib import Path

from tiltyard.combat import load_rules
from tiltyard.messages import Animation, Fighter, Side, effects

RULES = load_rules(Path(__file__).with_name("rules.toml"))

SEATS = 4
BUTTONS = ("slash", "dodge", "bash", "guard", "mend")
BOT_NAMES = ("Ash", "Birch", "Cedar", "Damson")

KING = Fighter(
    name="Bramble King",
    side=Side.ENEMY,
    health=3800,
    tags=("boss",),
    abilities=("entangle", "bristle", "slam", "swipe"),
    on_spawn=(effects.Hold(tag="control.waking", ticks=180), effects.Grant(status="brood")),
)


def hero(name: str, *, bot: bool = False, health: int = 100) -> Fighter:
    """A bot is played by the director. Any other hero has a client, which animates it."""
    return Fighter(
        name=name,
        side=Side.HERO,
        health=health,
        max_health=100,
        resources={"stamina": 100},
        tags=("bot",) if bot else (),
        animation=Animation.SERVER if bot else Animation.CLIENT,
        abilities=BUTTONS,
        on_spawn=(effects.Grant(status="breath"),),
    )


ROSTER = (KING, *(hero(name, bot=True) for name in BOT_NAMES))
