"""However much went unanswered, what is sent again is applied once, and answered as before."""

import pytest
from actors.hosting.server.harness import RULES, hosting, opened, playing, serving

from tiltyard.logs import LogReader
from tiltyard.messages import to_json

JAB = {"effects": [{"do": "damage", "amount": 1}]}
FORGETFUL = to_json(RULES) | {"limits": {"command_ids": 8}}


def count(folder, event, reason):
    log = LogReader(folder / "b.jsonl")
    return sum((record["event"], record.get("reason")) == (event, reason) for record in log)


async def pipeline(port, ids, do="apply", **fields):
    async with hosting(port) as host:
        for id in ids:
            await host.send(do, id=id, **fields or JAB)
        return [await host.reply() for _ in ids]


async def test_1100_commands_that_are_sent_again_after_a_restart_are_applied_once(tmp_path):
    async with serving(tmp_path) as server:
        await opened(server.port)
        first = await pipeline(server.port, range(1100))
    async with serving(tmp_path, on_demand=True) as server:
        [other] = await pipeline(server.port, [0], "fix", tag="wet")
        again = await pipeline(server.port, range(1150))
    assert other["record"]["reason"] == "id_conflict"
    assert again[:1100] == first
    assert count(tmp_path, "damage", "dealt") == 1150


@pytest.mark.parametrize("order", [range(60), range(59, -1, -1), [*range(0, 80, 2), *range(60)]])
async def test_the_order_of_the_resends_makes_no_difference(server, tmp_path, order):
    await opened(server.port, rules=FORGETFUL)
    first = await pipeline(server.port, range(60))
    again = await pipeline(server.port, order)
    assert all(answer == first[answer["id"]] for answer in again if answer["id"] < 60)
    assert count(tmp_path, "damage", "dealt") == len({*range(60), *order})


async def test_a_players_press_and_its_verdict_outlast_what_the_host_pressed_meanwhile(
    server, tmp_path
):
    tokens = await opened(server.port, rules=FORGETFUL)
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
        await player.ask("press", ability="stance")
        first = await player.ask("press", id=7, ability="poke"), await host.ask("cancel", action=1)
        verdict = await player.until("verdict")
    await pipeline(server.port, range(20), "press", ability="rare")
    async with playing(server.port, tokens[1]) as player:
        assert await player.ask("press", id=7, ability="poke") == first[0]
        assert await player.until("verdict") == verdict
    assert count(tmp_path, "damage", "dealt") == 1


async def test_an_id_outlasts_the_older_ones_of_a_combatant_who_leaves(server, tmp_path):
    await opened(server.port, rules=FORGETFUL)
    await pipeline(server.port, range(8), "fix", who=2, tag="wet")
    first = await pipeline(server.port, ["round"], "settle", meta=None)
    await pipeline(server.port, [None], "leave", who=2)
    assert await pipeline(server.port, ["round"], "settle", meta=None) == first


async def test_a_fact_that_stands_is_accepted_again_but_another_under_its_id_is_not(tmp_path):
    async with serving(tmp_path) as server:
        await opened(server.port)
        [refused] = await pipeline(server.port, ["f"], "fact", status="rage", source="nowhere")
        first, at_once = await pipeline(server.port, ["f", "f"], "fact", status="rage")
        [other] = await pipeline(server.port, ["f"], "fact", status="rage", who=2)
    async with serving(tmp_path) as server:
        [later] = await pipeline(server.port, ["f"], "fact", status="rage")
    assert (refused["accepted"], first["accepted"], other["accepted"]) == (False, True, False)
    assert first == at_once == later
    assert count(tmp_path, "fact", "queued") == 1
