"""Abilities with their defaults resolved and their timelines laid out, once for all battles."""

from collections.abc import Mapping
from functools import lru_cache

from attrs import frozen

from tiltyard.messages import Ability, Rules, effects
from tiltyard.messages.definitions import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.mail import Cue


@frozen
class Move:
    """`cues` is the timeline, ending in the finish; `index` and `effects` go by marker name."""

    name: str
    ability: Ability
    priority: int
    clip: str
    group: str
    cues: tuple[Cue, ...]
    index: Mapping[str | None, int]
    effects: Mapping[str, tuple[effects.Effect, ...]]
    channels: bool
    cools: bool


@frozen
class Moves:
    """`buttons` is what a combatant may press by default: all but the follow-ups of combos."""

    by_name: Mapping[str, Move]
    buttons: tuple[str, ...]


def _move(name: str, ability: Ability) -> Move:
    marks = [Cue(marker.name, marker.at) for marker in ability.markers]
    if ability.window:
        marks += (Cue(WINDOW_OPEN, ability.window[0]), Cue(WINDOW_CLOSE, ability.window[1]))
    cues = (*sorted(marks, key=lambda cue: cue.at), Cue(None, ability.ticks))
    fired = [effect for marker in ability.markers for effect in marker.effects]
    return Move(
        name=name,
        ability=ability,
        priority=ability.priority,
        clip=ability.clip or name,
        group=ability.cooldown_group or name,
        cues=cues,
        index={cue.name: index for index, cue in enumerate(cues)},
        effects={marker.name: marker.effects for marker in ability.markers},
        channels=any(map(effects.channels, fired)),
        cools=bool(ability.cooldown or ability.cooldown_rounds),
    )


@lru_cache(maxsize=64)
def moves_of(rules: Rules) -> Moves:
    follow_ups = {name for ability in rules.abilities.values() for name in ability.combo}
    return Moves(
        {name: _move(name, ability) for name, ability in rules.abilities.items()},
        tuple(
            name for name, each in rules.abilities.items() if each.combo or name not in follow_ups
        ),
    )
