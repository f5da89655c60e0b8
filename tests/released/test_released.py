"""What version 0.1.0 wrote, and showed on resuming. If a test fails, mend the code: never a file.

Of the finished `logs`, only those named `reordered-*` were played under a seam. In `expected.json`,
`resumed` is a battle as it came back, and `later` is that battle two seconds and a round on.
"""

import gzip
import io
import json
from pathlib import Path

import pytest
from actors.hosting.server.harness import PATIENT, playing
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import replay
from tiltyard.actors.chaos import repeat
from tiltyard.actors.hosting import Recovery, open_arena
from tiltyard.actors.hosting.server import ServerLimits, open_server
from tiltyard.logs import LogReader, audit, export, why
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import Command, Reason, Settle, explain, read, to_json

HERE = Path(__file__).parent
FINISHED = sorted((HERE / "logs").glob("*.jsonl.gz"))
EXPECTED = json.loads((HERE / "expected.json").read_bytes())
UNFINISHED = [HERE / f"{name}.jsonl.gz" for name in EXPECTED]

every_log = pytest.mark.parametrize("log", FINISHED + UNFINISHED, ids=lambda log: log.name)


def test_the_logs_reach_every_reason_of_the_release():
    released = {tuple(line.split()) for line in (HERE / "reasons.txt").read_text().splitlines()}
    records = [record for log in FINISHED for record in list(LogReader(log))[1:-1]]
    entries = {explain(record["event"], record["reason"]) for record in records}
    assert len(released) == 125
    assert {(entry.event, entry.reason) for entry in entries} == released


@every_log
def test_a_log_replays_record_for_record_and_passes_its_audit(log):
    records, finished = list(LogReader(log)), log in FINISHED
    replayed, audited = replay(records), audit(log)
    assert (replayed.difference, replayed.records) == (None, len(records))
    assert (replayed.finished, audited.sealed, audited.violations) == (finished, finished, ())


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
    combatants = {
        str(who): {
            "view": to_json(battle.view(who)),
            "options": [to_json(option) for option in battle.options(who).values()],
        }
        for who in battle.combatants
    }
    return {"tick": battle.tick, "round": battle.round, "combatants": combatants}


@pytest.mark.parametrize("name", EXPECTED)
async def test_an_unfinished_battle_goes_on_where_it_was(name, tmp_path, mock_clock):
    log, expected = unpack(name, tmp_path), EXPECTED[name]
    async with open_arena(tmp_path) as arena:
        assert await arena.resume() == Recovery((log.stem,), {})
        battle = arena.get(log.stem)
        await battle.wait_quiet()
        assert shown(battle) == expected["resumed"]

        for sent in expected["ids"]:
            answer = await battle.send(read(Command, sent["command"]))
            place = {"seq": answer.seq, "tick": answer.tick, "event": answer.event}
            assert place | {"decision": to_json(answer.decision)} == sent["answer"]
        resent = list(LogReader(log))[-len(expected["ids"]) :]
        assert {record["reason"] for record in resent} == {Reason.REPEATED}
        for fact in expected["fact_ids"]:
            assert (await battle.send(read(Command, fact))).reason is Reason.DUPLICATE

        for _ in range(2):
            if next(iter(LogReader(log))).get("paced"):
                mock_clock.jump(1)
                await wait_all_tasks_blocked()
            else:
                await battle.advance(60)
        await battle.send(Settle())
        assert shown(battle) == expected["later"]
        await arena.close(log.stem)
    audited = audit(log)
    assert (audited.sealed, audited.violations) == (True, ())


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


def test_a_chaos_failure_repeats_with_its_delays():
    def no_snapshot_is_stale(records):
        return not any(record.get("reason") == "stale_snapshot" for record in records)

    saved = HERE / "chaos" / "stale-snapshot.json"
    failure = repeat(saved, invariants=[no_snapshot_is_stale])
    assert failure.violation.invariant == "no_snapshot_is_stale"
    assert failure.case.delays
    assert failure.records[1:-1] == list(LogReader(saved.with_suffix(".jsonl.gz")))[1:-1]
    assert repeat(saved) is None
