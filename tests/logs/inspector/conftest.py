"""Logs to inspect, and their pages in Chromium."""

import itertools
import random

import pytest
from browser import open_page
from kit import DUEL, RULES, Fight
from seams import Trickle

from tiltyard.logs.inspector import write_page
from tiltyard.messages import (
    Apply,
    Cancel,
    Fact,
    Fix,
    Hold,
    Interrupt,
    Look,
    Press,
    Release,
    Reload,
    Settle,
    Unfix,
    effects,
)

TAGS = ("control.stunned", "control", "action.sing")
BRAWLERS = [
    {
        "name": name,
        "side": side,
        "health": 10**7,
        "resources": {"stamina": 10**7},
        "tags": TAGS[1:2],
    }
    for name, side in (("hero", "hero"), ("squire", "hero"), ("goblin", "enemy"))
]


def any_command(dice):
    who, tag, source = dice.randint(1, 3), dice.choice(TAGS), dice.choice(("trap", "net"))
    press = Press(who=who, ability=dice.choice([*RULES.abilities]))
    others = (
        Cancel(who=who, action=dice.randint(1, 20)),
        Interrupt(who=who, max=dice.randint(0, 4), strength=dice.randint(0, 4)),
        Hold(who=who, tag=tag, source=source, ticks=dice.randint(1, 30)),
        Release(who=who, source=source),
        Fix(who=who, tag=tag),
        Unfix(who=who, tag=TAGS[0]),
        Unfix(who=who, tag=tag),
        Fact(who=who, status=dice.choice([*RULES.statuses]), cell=f"c{dice.randint(1, 9)}"),
        Reload(statuses={"whetted": {"magnitude": dice.randint(1, 9)}}),
        Apply(who=who, effects=(effects.Grant(status="whetted"),)),
        Settle(),
    )
    return press if dice.random() < 0.6 else dice.choice(others)


@pytest.fixture(scope="session")
def brawl():
    """Write a random battle of at least so many records, with snapshots, and return those."""

    def write(path, seed, records, chaos=False):
        dice = random.Random(seed)
        with Fight(roster=BRAWLERS, log=path, seam=Trickle(seed) if chaos else None) as fight:
            while len(fight.log) < records:
                fight.send_together(*(any_command(dice) for _ in range(dice.randint(1, 4))))
                fight.advance(dice.randint(0, 9))
                fight.send(Look(who=dice.randint(1, 3), ask=("action", "control")))
        return fight.log

    return write


@pytest.fixture
def fought(tmp_path):
    """Play commands, of which a number is a wait. Returns the log's path and its records."""
    numbers = itertools.count()

    def play(*commands, rules=RULES, roster=DUEL, **options):
        path = tmp_path / f"battle{next(numbers)}.jsonl"
        with Fight(rules, roster, log=path, **options) as fight:
            fight.play(*commands)
        return path, fight.log

    return play


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, as to start a page takes longer than most of them do."""
    with open_page() as page:
        page.set_default_timeout(15_000)
        yield page


@pytest.fixture
def opened(tab):
    """Write a log's page and open it, at a record if one is given. It may request nothing else."""
    own = set()

    def open_log(log, at=None, width=1440, height=900):
        out = log.with_suffix(".html")
        if not out.exists():
            write_page(log, out)
        own.add(out.as_uri())
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(out.as_uri() + (f"#{at['seq']}" if at else ""))
        tab.wait_for_selector("body[aria-busy=false]")
        return tab

    requested, complaints = [], []
    listeners = {
        "request": lambda request: requested.append(request.url),
        "console": lambda message: complaints.append(message.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_log
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (set(requested), complaints) == (own, [])
