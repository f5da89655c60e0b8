"""Every entry of the catalogue is written by some real battle, and fits that record."""

import gzip
import re
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from string import Formatter
from tempfile import TemporaryDirectory

import pytest
import trio
from kit import ROOT, SCENARIO_FILES, Fight
from seams import Delay, of_kind

from tiltyard.actors import load_scenario
from tiltyard.actors.hosting import open_arena
from tiltyard.combat import Hooks
from tiltyard.logs import LogReader
from tiltyard.messages import (
    CATALOGUE,
    Apply,
    Cancel,
    End,
    Press,
    Reason,
    Reload,
    effects,
    explain,
    mail,
)
from tiltyard.messages.catalogue import Lane
from tiltyard.messages.commands import Subscribe

SCENARIOS = [
    *SCENARIO_FILES,
    *(ROOT / "tests" / "combat" / "scenarios").glob("*.toml"),
    *Path(__file__).parent.glob("rare-*.toml"),
]

DRAINED = ROOT / "tests" / "released" / "arena" / "drained.jsonl.gz"

# What a reader of logs may rely on, whatever the reason.
FIELDS = {
    "activation": "who ability",
    "buffer": "who ability phase priority against_priority",
    "interrupt": "who ability",
    "cancel": "who action",
    "ended": "who ability action",
    "subscription": "who action",
    "hold": "who source",
    "tag": "who tag",
    "presentation": "who action clip",
    "animation": "who action clip",
    "marker": "who action name",
    "damage": "who by amount health terms",
    "heal": "who by health",
    "death": "who",
    "fact": "status",
    "grant": "who status source cell",
    "payout": "who status stacks value unit grants",
    "status_removed": "who status",
    "battle": "winner",
    "snapshot": "label who health resources running phase queued listeners transitions fixed "
    "holds has statuses",
}


def played(path):
    scenario = load_scenario(path)
    fight = Fight(scenario.rules, scenario.combatants, seed=scenario.seed)
    for commands in scenario.steps:
        fight.send_together(*commands)
    return fight.log


def listening():
    def again(_):
        fight.listen(1, 1, again)

    fight = Fight("[limits]\nlisteners = 1")
    fight.send(Press(ability="kick"))
    fight.listen(1, 1, lambda _: 1 / 0)
    fight.listen(1, 1, print)
    fight.listen(1, 9, print)
    fight.send(Cancel(action=1))
    again(None)
    return fight.log


def overtaking():
    seam = Delay(
        lambda message: type(message) is Subscribe or of_kind(mail.Show, action=1)(message)
    )
    fight = Fight(seam=seam)
    fight.send_together(Press(ability="hum"), Press(ability="hum"))
    fight.unlisten(fight.listen(1, 1, print))
    seam.release(fight)
    return fight.log


def overtaking_the_end():
    seam = Delay(of_kind(mail.Dismiss))
    fight = Fight(seam=seam)
    fight.send(End())
    fight.send(Press(ability="zap"))
    seam.release(fight)
    return fight.log


def hooking():
    hooks = Hooks(
        effects={"fine": lambda _: [], "broken": lambda _: 1 / 0},
        checks={"far": lambda _: "too far"},
    )
    fight = Fight(hooks=hooks)
    fight.send(Apply(effects=tuple(effects.Custom(hook=name) for name in hooks.effects)))
    fight.send(Reload(abilities={"zap": {"check": "far"}}))
    fight.send(Press(ability="zap"))
    for name in ("fine", "absent"):
        on_expiry = [{"do": "custom", "hook": name}]
        fight.send(Reload(statuses={"whetted": {"on_expiry": on_expiry}}))
    return fight.log


def resuming():
    """A battle that an earlier revision left unfinished."""

    async def resume(folder):
        async with open_arena(folder) as arena:
            await arena.resume()

    with TemporaryDirectory() as folder:
        log = Path(folder, "drained.jsonl")
        log.write_bytes(gzip.decompress(DRAINED.read_bytes()))
        trio.run(resume, folder)
        return [record for record in LogReader(log) if record["event"] == "engine"]


@cache
def records():
    """Records by the entry that explains them."""
    found = {}
    for log in (
        *map(played, SCENARIOS),
        listening(),
        overtaking(),
        overtaking_the_end(),
        hooking(),
        resuming(),
    ):
        for record in (each for each in log if each["event"] != "header"):
            found.setdefault(explain(record["event"], record["reason"]), []).append(record)
    return found


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=lambda e: f"{e.event}-{e.reason}")
def test_an_entry_is_reached_names_a_real_function_and_fits_its_records(entry):
    assert callable(resolve_name(f"tiltyard.{entry.decided_by}"))
    needed = {name for _, name, _, _ in Formatter().parse(entry.sentence) if name}
    needed |= set(FIELDS.get(entry.event, "").split())
    if entry.event == "animation":
        needed.discard("name")  # A finish has none, and is told as "finish".
    assert entry in records(), "no battle here writes it"
    for record in records()[entry]:
        for_good = entry.event == "grant" and "duration" not in record  # which is told otherwise
        assert needed - ({"remaining"} if for_good else set()) <= record.keys()


def test_every_reason_is_explained():
    assert {entry.reason for entry in CATALOGUE.values()} == set(Reason)


def test_a_refused_press_always_has_blockers_and_the_first_is_its_reason():
    refusals = [e for e in CATALOGUE.values() if e.event == "activation" and e.refuses]
    reasons = {(r["reason"], r["blockers"][0]["reason"]) for e in refusals for r in records()[e]}
    assert reasons == {(entry.reason, entry.reason) for entry in refusals}


def test_a_command_is_either_accepted_or_refused_and_a_false_if_refuses_only_a_press():
    answers = {e for e, found in records().items() if any("answers" in each for each in found)}
    assert len(answers) > 50
    assert [each for each in answers if each.accepted == each.refuses] == []
    unmet = {e.event: e.refuses for e in CATALOGUE.values() if e.reason is Reason.CONDITION_UNMET}
    assert unmet == {"activation": True, "effect": False, "trigger": False}


def test_the_inspector_has_every_lane():
    script = (ROOT / "logs" / "inspector" / "script" / "lanes.js").read_text()
    assert re.findall(r'id: "(\w+)"', script) == list(Lane)
