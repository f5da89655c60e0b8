"""What version 0.1.0 wrote, and showed on resuming. If a test fails, mend the code: never a file.

Of the finished `logs`, only those named `reordered-*` were played under a seam. In `expected.json`,
`resumed` is a battle as it came back, and `later` is that battle two seconds and a round on.
"""

import copy
import gzip
import io
import json
from pathlib import Path

import pytest
from actors.hosting.server.harness import PATIENT, playing
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import replay
from tiltyard.actors.chaos import repeat
from tiltyard.actors.hosting import Recovery, checkpoints, open_arena
from tiltyard.actors.hosting.server import ServerLimits, open_server
from tiltyard.logs import LogReader, audit, export, why
from tiltyard.logs.inspector import inspect_log
from tiltyard.logs.reader import command_of
from tiltyard.messages import Command, Reason, Settle, explain, read, to_json
from tiltyard.messages.codec.stored import stored
from tiltyard.messages.decisions import Decision

HERE = Path(__file__).parent
FINISHED = sorted((HERE / "logs").glob("*.jsonl.gz"))
EXPECTED = json.loads((HERE / "expected.json").read_bytes())
UNFINISHED = [HERE / f"{name}.jsonl.gz" for name in EXPECTED]
HERO = EXPECTED["arena/drained"]["resumed"]["combatants"]["1"]
VIEW, OPTION = {*HERO["view"]}, {*HERO["options"][0]}

DIFFERS_AT = {
    # A client's markers, window and end now come on their own ticks.
    "cooldowns-charges-rounds-and-combos": 166,
    "cut-mid-line-and-wave": 127,
    "cut-mid-line-and-wave-paced": 127,
    "every-mechanism-20": 98,
    "hooks-9": 107,
    "hooks-20": 237,
    "tight-limits-4": 58,
    "tight-limits-16": 39,
    # An id belongs to one command of one combatant.
    "brawl-with-listeners": 372,
    "reordered-every-mechanism-22": 245,
    "command-ids-repeated-evicted-and-of-leavers": 16,
    # Each effect is whole, with its triggers, before the next goes.
    "every-mechanism-16": 208,
    # A press waits for its own combatant's landings.
    "scenario-death-cleans-up": 42,
    # The seam's picks mean nothing to another revision.
    "reordered-hooks-23": 91,
    "reordered-press-overtakes-the-end": 11,
    "reordered-show-and-subscribe": 18,
    "reordered-tight-limits-22": 52,
}

every_log = pytest.mark.parametrize("log", FINISHED + UNFINISHED, ids=lambda log: log.name)


def test_the_logs_reach_every_reason_of_the_release():
    released = {tuple(line.split()) for line in (HERE / "reasons.txt").read_text().splitlines()}
    records = [record for log in FINISHED for record in list(LogReader(log))[1:-1]]
    entries = {explain(record["event"], record["reason"]) for record in records}
    assert len(released) == 125
    assert {(entry.event, entry.reason) for entry in entries} == released


@every_log
def test_a_log_passes_its_audit(log):
    audited = audit(log)
    assert (audited.sealed, audited.violations) == (log in FINISHED, ())


@every_log
def test_a_log_replays_to_the_same_answers_and_health_but_where_an_outcome_has_changed(log):
    records = list(LogReader(log))
    replayed = replay(records)
    assert (replayed.logged_revision, replayed.exact_from) == (1, None)
    if seq := DIFFERS_AT.get(log.name.removesuffix(".jsonl.gz")):
        assert replayed.difference.seq == seq
    else:
        assert (replayed.difference, replayed.records) == (None, len(records))
        assert replayed.finished == (log in FINISHED)


@every_log
def test_every_reader_opens_a_log(log):
    decisions = [record for record in LogReader(log) if record["event"] not in ("header", "footer")]
    assert len(inspect_log(log).steps) == len(decisions)
    export(LogReader(log), trace := io.StringIO())
    assert len(json.loads(trace.getvalue())["traceEvents"]) >= len(decisions)
    last = next(record for record in reversed(decisions) if record["event"] != "input")
    assert why(log, last["seq"]).decision.record == last


def unpack(name, folder):
    log = folder / f"{Path(name).name}.jsonl"
    log.write_bytes(gzip.decompress((HERE / f"{name}.jsonl.gz").read_bytes()))
    return log


def shown(battle):
    """With the fields that the release showed."""
    combatants = {
        str(who): {
            "view": only(VIEW, battle.view(who)),
            "options": [only(OPTION, option) for option in battle.options(who).values()],
        }
        for who in battle.combatants
    }
    return {"tick": battle.tick, "round": battle.round, "combatants": combatants}


def only(keys, value):
    return {key: each for key, each in to_json(value).items() if key in keys}


def under_todays_rules(name):
    """The ranger's client had yet to propose its hit and window, which now land by themselves."""
    expected = copy.deepcopy(EXPECTED[name])
    now, later = expected["resumed"]["combatants"], expected["later"]["combatants"]
    now["4"]["view"]["health"] -= 11
    now["2"]["view"] |= {"phase": "in_window", "listeners": 1}
    reasons = {"priority_blocked": "buffered", "started": "higher_cancels"}
    if "wave" in name:  # Its press is sent again, and so is queued where it was refused.
        now["2"]["view"]["queued"], reasons["priority_blocked"] = ["thrust"], "first_input_wins"
        later["2"]["view"] |= {"action": 2, "transitions": 2, "resources": {"stamina": 30}}
        later["3"]["view"]["health"] -= 9
        later["2"]["view"]["health"] -= 2  # by the briar's thorns
    for option in now["2"]["options"]:
        option["reason"] = reasons.get(option["reason"], option["reason"])
        option["blockers"] = [each for each in option["blockers"] if "running" not in each]
    return expected


@pytest.mark.parametrize("name", EXPECTED)
async def test_an_unfinished_battle_goes_on_where_it_was(name, tmp_path, mock_clock):
    log, expected = unpack(name, tmp_path), under_todays_rules(name)
    async with open_arena(tmp_path) as arena:
        assert await arena.resume() == Recovery((log.stem,), {})
        battle = arena.get(log.stem)
        await battle.wait_quiet()
        assert shown(battle) == expected["resumed"]
        (resumed,) = (each for each in LogReader(log) if each["event"] == "engine")
        assert bool(resumed["again"]) == ("cut" in name)

        for sent in expected["ids"]:
            answer = await battle.send(read(Command, sent["command"]))
            first = sent["answer"]
            if first["seq"] < resumed["rest"]:
                decision = stored(Decision, first["decision"] | {"event": first["event"]})
                assert (answer.seq, answer.tick) == (first["seq"], first["tick"])
                assert answer.decision == decision
            else:
                assert answer.seq > resumed["seq"]
        resent = list(LogReader(log))[-len(expected["ids"]) :]
        assert {record["reason"] for record in resent} == {Reason.REPEATED}
        for fact in expected["fact_ids"]:
            assert (await battle.send(read(Command, fact))).reason is Reason.QUEUED
            assert list(LogReader(log))[-1]["reason"] == Reason.DUPLICATE

        if next(iter(LogReader(log))).get("paced"):
            for _ in range(40):
                mock_clock.jump(1 / 20)
                await wait_all_tasks_blocked()
                await battle.wait_quiet()
        else:
            await battle.advance(120)
        await battle.send(Settle())
        assert shown(battle) == expected["later"]
        await arena.close(log.stem)
    audited = audit(log)
    assert (audited.sealed, audited.violations) == (True, ())


@pytest.mark.parametrize("name", EXPECTED)
async def test_a_checkpoint_keeps_the_ids_of_the_first_release(
    name, tmp_path, mock_clock, monkeypatch
):
    monkeypatch.setattr(checkpoints, "WORTHWHILE_BYTES", 1)
    id = unpack(name, tmp_path).stem
    async with open_arena(tmp_path, synced=False) as arena:
        battle = await arena.wake(id)
        await arena.sleep(id)
        assert (await arena.wake(id)).save().ids == battle.save().ids
        assert arena.past_states(id)


async def test_stored_tokens_admit_their_players_whose_ids_are_remembered(tmp_path, mock_clock):
    log, expected = unpack("server/players", tmp_path), EXPECTED["server/players"]
    async with open_server(tmp_path, expected["secret"], limits=ServerLimits(**PATIENT)) as server:
        for who, token in expected["tokens"].items():
            async with playing(server.port, token, log.stem) as player:
                assert player.greeting["you"]["who"] == int(who)
        for press in expected["presses"]:
            token = expected["tokens"][str(press["who"])]
            async with playing(server.port, token, log.stem) as player:
                assert (await player.ask(**press["frame"]))["record"] == press["record"]


def inputs(records):
    return [command_of(record) for record in records if record["event"] == "input"]


def test_a_chaos_failure_repeats_with_its_delays():
    def no_snapshot_is_stale(records):
        return not any(record.get("reason") == "stale_snapshot" for record in records)

    saved = HERE / "chaos" / "stale-snapshot.json"
    failure = repeat(saved, invariants=[no_snapshot_is_stale])
    assert failure.violation.invariant == "no_snapshot_is_stale"
    assert failure.case.delays
    assert inputs(failure.records) == inputs(LogReader(saved.with_suffix(".jsonl.gz")))
    assert repeat(saved) is None
