"""A program: from a fight's id and its log, it writes the recap on a line, then the inspector."""

import sys
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from tiltyard.logs import Json, LogReader
from tiltyard.logs.inspector import inspect_log, render_page
from tiltyard.logs.recap import Recap, recap
from tiltyard.logs.recap.figures import CombatantRecap, DeathRecap
from tiltyard.messages import to_json

from ..bossfight.roster import BOT_NAMES, RULES
from .fight import PLAYER_NAMES

_LAST_MOMENTS = 4


def for_the_party(whole: Recap, left: set[int]) -> Json:
    """As much as an end screen has room for. A bot that left before it did anything is left out."""
    deaths = {each.who: each for each in whole.deaths}
    party = (
        _hero(label, each, deaths.get(label), left)
        for label, each in whole.combatants.items()
        if label.partition("#")[0] in (*PLAYER_NAMES, *BOT_NAMES)
    )
    heroes = [each for each in party if each["dealt"] or each["fate"] != "replaced"]
    return {
        "ticks": whole.ticks,
        "tick_rate": RULES.tick_rate,
        "heroes": sorted(heroes, key=lambda each: -each["dealt"]),
        "last_death": whole.deaths[-1].seq if whole.deaths else None,
    }


def _hero(label: str, own: CombatantRecap, death: DeathRecap | None, left: set[int]) -> Json:
    name, _, who = label.partition("#")
    # A button that was mashed in vain counts once.
    runs = groupby(death.moments if death else (), lambda each: each.sentence)
    return {
        "who": int(who),
        "name": name,
        "fate": "fell" if death else "replaced" if int(who) in left else "survived",
        "dealt": own.damage_dealt.total.health,
        "lost": own.damage_taken.total.health,
        "absorbed": own.damage_taken.total.absorbed,
        "healed": own.healing_dealt.total.health,
        "dealt_by": {via: each.health for via, each in own.damage_dealt.sources.items()},
        "lost_to": {via: each.health for via, each in own.damage_taken.sources.items()},
        "last_moments": [next(run) for _, run in runs][-_LAST_MOMENTS:],
    }


def main(id: str) -> None:
    with TemporaryDirectory() as folder:
        log = Path(folder, f"{id}.jsonl")
        log.write_bytes(sys.stdin.buffer.read())
        rosters = (each for each in LogReader(log) if each["event"] == "roster")
        left = {each["who"] for each in rosters if each["reason"] == "left"}
        summed = orjson.dumps(to_json(for_the_party(recap([log]), left)))
        sys.stdout.buffer.write(summed + b"\n" + render_page(inspect_log(log)).encode())


if __name__ == "__main__":
    main(sys.argv[1])
