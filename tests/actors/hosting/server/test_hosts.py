"""A host: opening a battle, steering it and watching it."""

import gc
import weakref

from actors.hosting.server.harness import (
    DUMMY,
    HERO,
    PARTY,
    calling,
    hosting,
    metric,
    opened,
    playing,
    serving,
)

from tiltyard.logs import LogReader


async def test_only_the_secret_opens_the_hosts_channel(server, tokens):
    for token in (tokens[1], "", "guess"):
        async with calling(server.port, "/battles/b/host") as client:
            assert (await client.hello(token))["code"] == "unauthorized"
            assert (await client.farewell())[1] == 1008


async def test_a_battle_is_opened_once_and_its_tokens_can_be_had_again(server):
    async with hosting(server.port) as host:
        assert host.welcome == {"type": "welcome", "running": False}
        assert (await host.ask("settle", id=1))["code"] == "no_battle"
        first = await host.ask("open", combatants=PARTY)
        again = await host.ask("open", combatants=PARTY, id=2)
    async with hosting(server.port) as host:
        assert host.welcome["running"]
        assert await host.ask("tokens") == first
    assert (again["code"], again["id"]) == ("exists", 2)


async def test_a_bad_battle_or_command_is_refused_with_its_place(server, tmp_path):
    async with hosting(server.port) as host:
        error = await host.ask("open", id=4, combatants=[HERO | {"abilities": ["pok"]}])
        assert (error["code"], error["id"]) == ("bad_frame", 4)
        assert error["detail"].startswith("combatants[1].abilities[1]: unknown ability 'pok'")
        assert not (tmp_path / "b.jsonl").exists()
        await host.ask("open", combatants=PARTY)
        for verb in ("wait", "subscribe", "listener_raised"):
            assert (await host.ask(verb))["code"] == "forbidden"
        assert (await host.ask("hold", tag="a b", source="x"))["detail"].startswith("tag:")


async def test_a_battle_may_bring_its_own_rules(server):
    rules = {"tick_rate": 20.0, "abilities": {"斩": {}}}
    tokens = await opened(server.port, "b", [HERO | {"abilities": ["斩"]}, DUMMY], rules=rules)
    async with playing(server.port, tokens[1]) as player:
        assert player.greeting["tick_rate"] == 20
        assert (await player.ask("press", ability="斩"))["accepted"]


async def test_a_newcomer_gets_a_token(server, tokens):
    async with hosting(server.port) as host:
        who = (await host.ask("spawn", fighter=HERO))["record"]["who"]
        newest = (await host.ask("tokens"))["tokens"][-1]
    async with playing(server.port, newest["token"]) as player:
        assert player.greeting["you"]["who"] == who == 4


async def test_a_watching_host_gets_every_record_of_the_log(server, tokens, tmp_path):
    async with hosting(server.port) as host, playing(server.port, tokens[1]) as player:
        seq = (await host.ask("watch"))["seq"]
        await player.ask("press", ability="poke")
        await host.ask("end")
        await host.farewell()
    logged = list(LogReader(tmp_path / "b.jsonl"))[seq + 1 : -1]
    for sent, record in zip(host.events, logged, strict=True):
        assert sent.items() <= record.items()
    assert any("terms" in event for event in host.events)


async def test_a_host_may_send_without_waiting_and_is_never_overloaded(server, tokens):
    async with hosting(server.port) as host:
        for id in range(1500):
            await host.send("fix", id=id, tag="a" if id % 2 else "b")
        answers = [await host.reply() for _ in range(1500)]
    assert [answer["id"] for answer in answers] == list(range(1500))
    assert {answer["record"]["event"] for answer in answers} == {"fix"}


async def test_a_battle_that_fails_tells_its_clients_and_harms_no_other(tmp_path):
    def break_on_a_hit(record):
        if record["event"] == "damage":
            raise RuntimeError("not for players' eyes")

    departures = []
    async with serving(tmp_path, on_leave=departures.append) as server:
        battle = await server.open("frail", [HERO, DUMMY], taps=[break_on_a_hit])
        tokens = await opened(server.port)
        async with playing(server.port, server.token(battle, 1), "frail") as player:
            await player.send("press", ability="poke")
            error, closed = await player.farewell()
        async with playing(server.port, tokens[1]) as other:
            assert (await other.ask("press", ability="poke"))["accepted"]
        assert await metric(server.port, "tiltyard_battles_failed_total") == 1
    assert (error["code"], closed) == ("battle_failed", 1011)
    assert "eyes" not in error["detail"]
    assert "eyes" in str(departures[0].error)


async def test_the_server_keeps_nothing_of_a_finished_battle(server, tokens):
    battle = weakref.ref(server.arena.get("b"))
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
        await host.ask("watch")
        await player.ask("press", ability="swing")
        await host.ask("end")
        await player.farewell()
        await host.farewell()
    assert await metric(server.port, "tiltyard_battles") == 0
    gc.collect()
    assert battle() is None
