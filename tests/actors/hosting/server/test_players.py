"""A player: what it may see, how it is answered, and coming back."""

import json

import pytest
import trio
from actors.hosting.server.harness import (
    DUMMY,
    FULL_HEALTH,
    HERO,
    SECRET,
    UNLISTED,
    hosting,
    opened,
    playing,
    serving,
)

from tiltyard.messages import Leave, Press


def health(snapshot, who):
    return next(each["health"] for each in snapshot["combatants"] if each["who"] == who)


async def test_a_refusal_comes_with_its_blockers_and_in_words(server, tokens):
    async with playing(server.port, tokens[1]) as player:
        started = await player.ask("press", id=1, ability="rare")
        refused = await player.ask("press", id=2, ability="rare")
        you = (await player.ask("look"))["you"]
    ready_at = started["record"]["tick"] + 1_000_000
    assert (started["accepted"], started["why"]) == (True, None)
    assert (refused["id"], refused["accepted"]) == (2, False)
    assert refused["record"]["blockers"][0]["ready_at"] == ready_at
    assert refused["why"].startswith("hero#1 cannot start rare: it is cooling down.")
    assert you["resources"] == {"secret_sauce": 4}
    assert [each["ready_at"] for each in you["buttons"]] == [None, None, None, ready_at]


async def test_a_queued_press_gets_its_verdict_also_on_a_later_connection(server, tokens):
    async with playing(server.port, tokens[1]) as player:
        await player.ask("press", ability="stance")
        assert (await player.ask("press", id="next", ability="poke"))["queued"]
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
        assert player.greeting["you"]["queued"] == ["poke"]
        assert (await player.ask("press", id="next", ability="poke"))["queued"]
        await host.ask("cancel", who=1, action=1)
        verdict = await player.until("verdict")
    assert (verdict["id"], verdict["record"]["reason"]) == ("next", "started")


async def test_the_others_are_not_told_the_seed_or_what_is_a_players_own(server):
    picky = DUMMY | {"turn": ["rare"], "armour": 10, "meta": "private-fighter"}
    tokens = await opened(server.port, "b", [HERO, DUMMY | HERO | {"resources": {}}, picky],
                          seed=987654321987, meta="private-battle")  # fmt: skip
    async with (
        playing(server.port, tokens[1]) as first,
        playing(server.port, tokens[2]) as second,
        hosting(server.port) as host,
    ):
        for ability in ("poke", "rare", "rare", "no_such_thing", "stance", "swing", "poke"):
            await first.ask("press", id=f"private-{len(first.frames)}", ability=ability)
        await first.ask("finish", action=99, clip="private-clip")
        await host.ask("fact", status="rage", id="private-id", cell="private-cell", meta="private")
        await host.ask("hold", tag="wet", source="private-source")
        await host.ask("look", who=2, label="private-label")
        await host.ask("spawn", fighter=HERO | {"meta": "private-newcomer"})
        assert "passed_over" in json.dumps(await host.ask("settle"))
        await second.ask("look")
    async with playing(server.port, tokens[2], since=0) as returned:
        assert returned.events[-len(second.events) :] == second.events
    own, others = json.dumps(first.frames), json.dumps(second.frames + returned.frames)
    for hidden in ("on_cooldown", "no_such_thing", "buffered", "first_input_wins", "stale_action"):
        assert hidden in own
        assert hidden not in others
    for hidden in ("private", "987654321987", "secret_sauce", "passed_over", "salt", '"die"'):
        assert hidden not in others
    assert "swing" not in json.dumps([returned.events, returned.greeting["combatants"]])
    started = [event["ability"] for event in second.events if event["reason"] == "started"]
    assert started == ["poke", "rare", "stance"]


async def test_with_no_list_a_player_has_only_what_is_lent_and_its_host_has_all(server):
    lends = {"permanent": True, "abilities": ["zap"]}
    rules = {"abilities": {"claw": {}, "zap": {}}, "statuses": {"wand": lends}}
    tokens = await opened(server.port, "b", [UNLISTED, DUMMY], rules=rules)
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
        assert player.greeting["you"]["buttons"] == []
        assert not (await player.ask("press", ability="zap"))["accepted"]
        await host.ask("apply", effects=[{"do": "grant", "status": "wand", "to": "self"}])
        for do in ("press", "plan"):
            error = await player.ask(do, id=do, ability="claw")
            assert (error["code"], error["id"]) == ("forbidden", do)
            assert "lists no `abilities`" in error["detail"]
        assert [each["button"] for each in (await player.ask("look"))["you"]["buttons"]] == ["zap"]
        assert (await player.ask("press", ability="zap"))["accepted"]
        assert (await host.ask("press", ability="claw"))["accepted"]


async def test_nothing_that_only_its_host_wrote_about_a_combatant_reaches_its_player(server):
    free = {"requires": {"none": ["held"]}}
    wait = {"priority": 1, "ticks": 10**6, "window": [0, 10**6]}
    rules = {"abilities": {"poke": free, "stance": wait}, "sources": ["private_source"]}
    rules |= {"turn_requires": free["requires"], "statuses": {"glow": {"permanent": True}}}
    hero = HERO | {"abilities": ["poke", "stance"], "meta": "private"}
    tokens = await opened(server.port, "b", [hero, DUMMY], rules=rules, meta="private")
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:

        async def order(do, **fields):
            answer = await host.ask(do, id=f"private-{len(host.frames)}", meta="private", **fields)
            assert answer["accepted"], answer

        await player.ask("press", ability="stance")
        await player.ask("press", id=1, ability="poke")
        await order("hold", tag="held", source="private-case-4411")
        await order("cancel", action=1)
        assert (await player.until("verdict"))["record"]["reason"] == "tags_blocked"
        assert "has held" in (await player.ask("press", ability="poke"))["why"]
        await player.ask("plan", ability="poke")
        await order("fact", status="glow", source="private_source", cell="private")
        await order("settle")
        await order("press", ability="stance")
        await order("interrupt")
        await player.ask("look")
        await order("release", source="private-case-4411")
    async with playing(server.port, tokens[1], since=0) as back:
        assert "private" not in json.dumps(player.frames + back.frames)


async def test_one_player_cannot_spend_the_ids_of_another_or_of_the_host(server, tokens):
    async with (
        playing(server.port, tokens[1]) as first,
        playing(server.port, tokens[2]) as second,
        hosting(server.port) as host,
    ):
        answers = [await first.ask("press", id=id, ability="poke") for id in ("x", "@2:x")]
        answers.append(await second.ask("press", id="x", ability="poke"))
        answers.append(await host.ask("press", id="x", ability="poke"))
        assert (await host.ask("press", id="@1:y", ability="poke"))["code"] == "forbidden"
    assert len({answer["record"]["seq"] for answer in answers}) == 4


async def test_the_fight_goes_on_and_a_returning_player_is_told_what_it_missed(server, tokens):
    async with playing(server.port, tokens[1]) as away:
        await away.vanish()
    async with playing(server.port, tokens[2]) as other:
        for _ in range(3):
            await other.ask("press", ability="poke")
    async with playing(server.port, tokens[1], since=away.greeting["seq"]) as back:
        assert [frame["type"] for frame in back.frames] == ["events", "snapshot"]
    assert back.events == other.events
    assert (health(back.greeting, 3), back.greeting["gap"]) == (FULL_HEALTH - 3, False)


async def test_snapshot_and_events_agree_in_a_battle_that_is_never_quiet(tmp_path):
    async def keep_busy(battle):
        while True:
            await battle.send(Press(who=2, ability="poke"))

    limits = {"frames_per_second": 1000}
    async with serving(tmp_path, limits) as server, trio.open_nursery() as nursery:
        battle = await server.open("b", [HERO, HERO, DUMMY])
        for _ in range(3):
            nursery.start_soon(keep_busy, battle)
        since, known = 0, FULL_HEALTH
        for _ in range(10):
            async with playing(server.port, server.token(battle, 1), since=since) as player:
                await player.until("events")
            for frame in player.frames:
                for event in frame.get("events", ()):
                    assert event["seq"] > since
                    since = event["seq"]
                    if event["event"] == "damage":
                        known -= 1
                        assert event["health"] == known
                if frame["type"] == "snapshot":
                    assert (health(frame, 3), frame["gap"]) == (known, False)
        nursery.cancel_scope.cancel()


async def test_a_long_absence_gets_the_latest_events_and_is_told_of_the_gap(tmp_path):
    async with serving(tmp_path, {"history_bytes": 4000}) as server:
        battle = await server.open("b", [HERO, DUMMY])
        for _ in range(20):
            await battle.send(Press(ability="poke"))
        async with playing(server.port, server.token(battle, 1), since=0) as player:
            hits = [event["health"] for event in player.events if event["event"] == "damage"]
    assert player.greeting["gap"]
    assert 0 < len(hits) < 20
    assert hits[-1] == health(player.greeting, 2) == FULL_HEALTH - 20


async def test_a_good_reconnect_replaces_the_connection(server, tokens):
    async with playing(server.port, tokens[1]) as old, playing(server.port, tokens[1]) as new:
        assert (await old.farewell())[0]["code"] == "replaced"
        await new.ask("press", ability="poke")
        assert new.events


async def test_a_bad_reconnect_changes_nothing(server, tokens, tmp_path):
    elsewhere, log = await opened(server.port, "other"), tmp_path / "b.jsonl"
    attempts = [
        *[(tokens[1], 10**9, "bad_since")] * 10,  # more than its rate would let it join
        (tokens[1], -1, "bad_frame"),
        (tokens[1][:-1], None, "unauthorized"),
        ("1" + tokens[2][1:], None, "unauthorized"),
        ("0" + tokens[1], None, "unauthorized"),
        (elsewhere[1], None, "unauthorized"),
        (SECRET, None, "unauthorized"),
        ("1.斩", None, "unauthorized"),
        ("", None, "unauthorized"),
    ]
    async with playing(server.port, tokens[1]) as player:
        before = log.read_bytes()
        for token, since, code in attempts:
            async with playing(server.port, token, since=since) as bad:
                assert [(frame["type"], frame["code"]) for frame in bad.frames] == [("error", code)]
                assert (await bad.farewell())[1] == 1008
        assert log.read_bytes() == before
        await player.ask("press", ability="poke")
        assert player.events


async def test_a_battle_that_never_was_looks_like_a_wrong_token(server, tokens):
    async with playing(server.port, "1.x") as wrong, playing(server.port, "1.x", "none") as absent:
        assert wrong.greeting == absent.greeting


async def test_tokens_outlive_a_restart_but_do_not_open_a_later_battle_of_that_id(tmp_path):
    async with serving(tmp_path) as server:
        tokens = await opened(server.port, seed=1)
    async with serving(tmp_path) as server, playing(server.port, tokens[2]) as player:
        assert player.greeting["you"]["who"] == 2
    log = (tmp_path / "b.jsonl").read_text()
    assert not any(secret in log for secret in (SECRET, *(t[2:] for t in tokens.values())))
    (tmp_path / "b.jsonl").unlink()
    async with serving(tmp_path) as server:
        await opened(server.port, seed=1)
        async with playing(server.port, tokens[2]) as player:
            assert player.greeting["code"] == "unauthorized"


async def test_no_token_reaches_pythons_logging_at_any_level(caplog, tmp_path):
    caplog.set_level("DEBUG")
    async with serving(tmp_path) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]):
            pass
    assert {record.name for record in caplog.records} == {"filelock", "websockets.client"}


async def test_one_who_leaves_is_told_and_cannot_return(server, tokens):
    async with playing(server.port, tokens[2]) as player, hosting(server.port) as host:
        await host.ask("leave", who=2)
        assert (await player.farewell())[0]["code"] == "left"
        async with playing(server.port, tokens[2]) as again:
            assert again.greeting["code"] == "left"
        assert (await host.ask("press", ability="poke"))["accepted"]


@pytest.mark.parametrize(("winner", "reason"), [("hero", "won"), (None, "stopped")])
async def test_the_outcome_reaches_those_present_and_those_who_come_late(
    server, tokens, winner, reason
):
    over = {"type": "over", "reason": reason, "winner": winner}
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
        assert (await host.ask("end", winner=winner))["accepted"]
        assert await player.farewell() == await host.farewell() == (over, 1000)
    async with playing(server.port, tokens[2]) as late, hosting(server.port) as host:
        assert late.greeting == host.welcome == over


async def test_nothing_is_kept_of_one_who_leaves_while_nobody_is_connected(server, tokens):
    async with playing(server.port, tokens[2]) as player:
        await player.ask("press", ability="nonsense")
    room = server._registry.room("b")
    while room.players:
        await trio.lowlevel.checkpoint()
    await room.battle.send(Leave(who=2))
    assert 2 not in room._budgets
    assert 2 not in room._teller.names
