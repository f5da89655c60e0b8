"""The three races that the design is known for, each as small as it can be told."""

from tiltyard.actors.chaos import Game, Listen, Unlisten
from tiltyard.combat import read_rules
from tiltyard.messages import Cancel, Press, Wait

RULES = read_rules(
    {
        "grace": 1,
        "abilities": {
            "swing": {"priority": 1, "ticks": 1, "clip": "attack"},
            "lunge": {"priority": 2, "ticks": 9, "clip": "attack"},
        },
    }
)
ALONE = [{"name": "hero", "side": "hero"}]

# The swing's finish may arrive after the lunge, which plays the same clip, has taken over.
LATE_FINISH = Game(RULES, ALONE, [Press(ability="swing"), Wait(ticks=1), Press(ability="lunge")])

# Told of a cancel, the listener cancels again.
REENTRANT_CANCEL = Game(
    RULES,
    ALONE,
    [Press(ability="lunge"), Listen(action=1, then=(Cancel(action=1),)), Cancel(action=1)],
)

# The unsubscribe may overtake its subscribe, or the end overtake either.
UNSUBSCRIBE = Game(
    RULES, ALONE, [Press(ability="lunge"), Listen(action=1), Unlisten(action=1), Cancel(action=1)]
)
