"""Servers that share a database."""

import pytest
from actors.hosting.server.cluster import TROUBLES, open_cluster
from actors.hosting.server.harness import (
    PARTY,
    Process,
    calling,
    eventually,
    get,
    hosting,
    metric,
    opened,
    playing,
    serving,
)
from actors.hosting.server.proxy import needs_nginx
from postgres import PASSWORD
from trio import to_thread

pytestmark = pytest.mark.ordeal


async def test_a_good_hello_takes_a_battle_over_and_the_last_owners_clients_come_back(database):
    async with serving(database.url) as first, serving(database.url) as second:
        tokens = await opened(first.port)
        async with playing(first.port, tokens[1]) as player:
            async with playing(second.port, tokens[2][:-1]) as stranger:
                assert stranger.greeting["code"] == "unauthorized"
            answer = await player.ask("press", id=1, ability="poke")
            async with playing(second.port, tokens[2]):
                error, closed = await player.farewell()
        assert (error["code"], closed) == ("shutting_down", 1012)
        assert await metric(first.port, "tiltyard_battles_failed_total") == 0
        for server in (second, first):
            async with playing(server.port, tokens[1], since=player.greeting["seq"]) as back:
                assert back.events == player.events
                assert await back.ask("press", id=1, ability="poke") == answer


async def test_a_host_that_waited_at_one_server_reaches_a_battle_opened_at_another(database):
    async with (
        serving(database.url) as first,
        serving(database.url) as second,
        hosting(first.port) as host,
    ):
        await opened(second.port)
        assert (await host.ask("open", combatants=PARTY))["code"] == "exists"
        assert (await host.ask("settle"))["accepted"]


async def test_while_the_database_is_away_health_says_so_and_answers_are_held(database):
    async def health_is(status):
        async def it_is():
            return (await get(server.port, "/health"))[0] == status

        await eventually(it_is)

    with Process(None, "--verbose", store=database.url) as server:
        tokens = await opened(server.port)
        async with (
            playing(server.port, tokens[1]) as player,
            calling(server.port, "/battles/asleep/play") as late,
        ):
            await to_thread.run_sync(database.stop)
            await player.send("press", id=1, ability="poke")
            await health_is(503)
            assert (await player.ask("time"))["type"] == "time"
            assert (await late.hello(tokens[1]))["code"] == "full"
            await to_thread.run_sync(database.start)
            assert (await player.reply())["accepted"]
            await health_is(200)
        code, events = await server.terminate()
    assert code == 0
    assert database.name in server.said
    assert '"event": "server_draining"' in events
    assert PASSWORD not in server.said + events


@needs_nginx
async def test_no_answered_command_is_lost_or_doubled_whatever_befalls_three_servers(
    database, tmp_path
):
    async with open_cluster(database, tmp_path, battles=6) as cluster:
        for trouble in TROUBLES:
            await cluster.suffer(trouble)
