"""All three clients, against the real server under its default limits."""

import shutil
from itertools import pairwise

import pytest
import trio
from client.duel import HEALTH, HERO, OGRE, damage_dealt, duel, opened
from client.network import URL

from tiltyard.actors.hosting.server import ServerLimits
from tiltyard.client import ClientError
from tiltyard.messages import End, Leave, Press, Settle


def hits(events):
    return [each["seq"] for each in events if each["event"] == "damage"]


async def back(player):
    await player.until(lambda: player.connection != "connected")
    await player.until(lambda: player.connection == "connected")


async def test_a_refusal_is_an_answer_and_a_bad_frame_is_an_error(clock, network, play):
    async with duel(network, play) as (player, _):
        assert (await player.press("stance")).reason == "started"
        assert (await player.press("poke")).queued
        refused = await player.press("poke").verdict()
        assert (refused.accepted, refused.reason) == (False, "first_input_wins")
        assert "Ada" in refused.why
        for do, fields, complaint in [
            ("settle", {}, "forbidden: a player may not send `settle`"),
            ("press", {"ability": 7}, "bad_frame: ability"),
            ("press", {"ability": "龍" * 700}, "bad_frame: a frame may have 2048 bytes"),
        ]:
            with pytest.raises(ClientError, match=complaint):
                await player.send(do, **fields)
        assert player.connection == "connected"


async def test_a_press_carries_its_target_and_its_params(clock, network, play):
    async with network.serving(), play(URL, await opened([HERO, OGRE, OGRE])) as player:
        assert (await player.press("throw", 3, params={"power": 7})).accepted
        assert not (await player.press("throw", 3, params={"power": 10})).accepted
        assert [HEALTH - each.health for each in player.state.combatants.values()] == [0, 0, 7]


async def test_a_plan_is_kept_in_the_state_until_its_round_settles(clock, network, play):
    async with duel(network, play) as (player, battle):
        assert (await player.plan("throw", 2, params={"power": 7})).accepted
        plan = player.state.you.plan
        assert (plan.ability, plan.target, plan.params) == ("throw", 2, {"power": 7})
        assert damage_dealt(player) == 0
        await battle.send(Settle())
        await trio.sleep(0.1)
        assert (damage_dealt(player), player.state.you.plan) == (7, None)


async def test_an_open_turn_takes_presses_until_the_player_ends_it(clock, network, play):
    async with duel(network, play, HERO | {"open_turn": True}) as (player, battle):
        assert (await player.press("poke")).reason == "not_your_turn"
        first = player.state.round
        await battle.send(Settle())
        await player.until(lambda: player.state.turn)
        assert player.state.turn.who == 1
        assert (await player.press("poke")).accepted
        assert (await player.end_turn()).accepted
        await player.until(lambda: player.state.round == first + 1)
        assert (damage_dealt(player), player.state.turn) == (1, None)
        assert not (await player.end_turn()).accepted


async def test_a_client_that_restarts_does_not_spend_its_old_ids(clock, network, play):
    async with network.serving():
        token = await opened()
        for life in (1, 2):
            async with play(URL, token) as player:
                await player.press("poke")
                assert damage_dealt(player) == life


@pytest.mark.parametrize("cut_after", [0.05, 0.15], ids=["presses lost", "answers lost"])
async def test_what_is_unanswered_is_sent_again_in_order_and_enters_once(
    clock, network, play, cut_after
):
    network.round_trip, events = 0.2, []
    async with duel(network, play, on_event=events.append) as (player, _):
        await trio.sleep(2)
        presses = [player.press("poke") for _ in range(5)]
        await trio.sleep(cut_after)
        network.cut()
        await player.until(lambda: player.connection == "away")
        presses.append(player.press("poke"))
        seqs = [(await each).record["seq"] for each in presses]
        assert seqs == sorted(set(seqs))
        assert damage_dealt(player) == len(hits(events)) == 6


@pytest.mark.parametrize("away_seconds", [0, 6], ids=["still queued", "released meanwhile"])
@pytest.mark.parametrize("restarts", [False, True], ids=["reconnect", "restart"])
async def test_a_queued_press_keeps_its_verdict(clock, network, play, away_seconds, restarts):
    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        async with play(URL, await opened()) as player:
            await player.press("stance")
            queued = player.press("poke")
            assert (await queued).queued
            network.cut()
            network.freeze()
            await trio.sleep(away_seconds)
            if restarts:
                await stop()
                stop = await nursery.start(network.serve)
            network.freeze(False)
            assert (await queued.verdict()).reason == "started"
            await player.until(lambda: damage_dealt(player) == 1)
        await stop()


@pytest.mark.parametrize("gateway", [None, 502, 503])
async def test_it_is_back_within_a_second_of_a_server_that_was_away_for_three(
    clock, network, play, gateway
):
    network.gateway, told = gateway, []
    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        async with play(URL, await opened(), on_connection=told.append) as player:
            await stop()
            press = player.press("poke")
            await trio.sleep(3)
            async with network.serving():
                with trio.fail_after(1):
                    assert (await press).accepted
                assert told == ["connected", "away", "connected"]


async def test_a_frozen_server_is_noticed_within_two_seconds(clock, network, play):
    network.round_trip, told = 0.05, []
    async with duel(network, play, on_connection=told.append) as (player, _):
        for seconds in (3, 3.3, 3.7):
            await trio.sleep(seconds)
            network.freeze()
            press = player.press("poke")
            with trio.fail_after(2.05):
                await player.until(lambda: player.connection == "stalled")
            await trio.sleep(seconds)
            network.freeze(False)
            with trio.fail_after(1.5):
                await press
        assert damage_dealt(player) == 3
        assert told == ["connected", *["stalled", "connected"] * 3]


async def test_neither_a_quiet_battle_nor_a_very_slow_line_is_a_stall(clock, network, play):
    told = []
    async with network.serving():
        token = await opened()
        network.round_trip = 1.5
        async with play(URL, token, on_connection=told.append) as player:
            await trio.sleep(30)
            assert (await player.press("poke")).accepted
            assert told == ["connected"]


async def test_a_hello_that_was_given_up_on_does_not_replace_its_own_client(clock, network, play):
    network.round_trip = 0.2
    async with duel(network, play) as (player, _):
        await trio.sleep(2)
        earlier = len(network.pipes)
        network.cut()
        while len(network.pipes) == earlier:  # noqa: ASYNC110
            await trio.sleep(0.01)
        await trio.sleep(0.15)  # The server has had the handshake, and the hello has yet to leave.
        held, _ = network.pipes[-1]
        held.freeze(True)
        await player.until(lambda: player.connection == "connected")
        held.freeze(False)
        await back(player)
        assert (await player.press("poke")).accepted


async def test_it_dials_ever_less_often_and_gives_up_after_a_minute(clock, network, play):
    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        async with play(URL, await opened()) as player:
            await stop()
            network.dials.clear()
            began = trio.current_time()
            with pytest.raises(ClientError, match=r"unreachable: no server for 6\d seconds"):
                await player.press("poke")
    pauses = [later - earlier for earlier, later in pairwise(network.dials)]
    assert max(pauses[:3]) <= 0.251
    assert 2.5 <= min(pauses[-5:]) <= max(pauses) <= 5
    assert len({round(each, 3) for each in pauses[-5:]}) == 5
    assert trio.current_time() - began < 66


async def test_an_outage_of_six_seconds_takes_too_few_dials_for_chromium_to_throttle(
    clock, network, play
):
    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        async with play(URL, await opened()):
            await trio.sleep(2)
            await stop()
            network.dials.clear()
            await trio.sleep(6)
    # After n failures Chromium holds a dial back for up to 5 * 2 ** (n - 16) seconds.
    assert 8 <= len(network.dials) <= 14


@pytest.mark.parametrize("while_dialing", [False, True])
async def test_time_that_it_was_suspended_for_is_not_the_servers_absence(
    clock, network, play, while_dialing
):
    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        async with play(URL, await opened()) as player:
            await stop()
            network.round_trip = 1.5 if while_dialing else 0
            await trio.sleep(1)
            clock.jump(90)
            await trio.sleep(3)  # Its own network is not up at once either.
            network.round_trip = 0
            async with network.serving():
                assert (await player.press("poke")).accepted


async def test_a_flood_of_presses_and_faults_stays_within_the_servers_rate(clock, network, play):
    network.round_trip, told = 0.02, []
    async with duel(network, play, on_connection=told.append) as (player, _):
        presses = [player.press("poke") for _ in range(130)]
        faults = [player.send("settle") for _ in range(40)]
        assert all([(await each).accepted for each in presses])
        with pytest.raises(ClientError, match="forbidden"):
            await faults[-1]
        assert told == ["connected"]


async def test_a_line_that_keeps_breaking_does_not_spend_the_rate_on_hellos(clock, network, play):
    async with duel(network, play) as (player, _):
        for _ in range(20):
            dialed = len(network.dials)
            network.cut()
            await back(player)
            assert len(network.dials) == dialed + 1


async def test_what_waits_for_a_server_is_bounded(clock, network, play):
    async with duel(network, play) as (player, _):
        network.freeze()
        for _ in range(1024):
            player.press("poke")
        with pytest.raises(ClientError, match="full: 1024 requests"):
            await player.press("poke")
        network.freeze(False)


async def test_one_that_was_too_slow_comes_back_and_misses_nothing(clock, network, play):
    events, told = [], []
    listeners = {"on_event": events.append, "on_connection": told.append}
    async with (
        network.serving(limits=ServerLimits(backlog_bytes=1)) as server,
        play(URL, await opened(), **listeners) as player,
    ):
        network.clog()
        for _ in range(50):
            await server.arena.get("b").send(Press(who=1, ability="poke"))
        network.clog(False)
        await player.until(lambda: len(hits(events)) == 50)
        assert hits(events) == sorted(set(hits(events)))
        assert (damage_dealt(player), player.gaps, told[:2]) == (50, 0, ["connected", "away"])


@pytest.mark.parametrize(("history_bytes", "gaps"), [(2**22, 0), (1000, 1)], ids=["parts", "gap"])
async def test_a_long_absence_is_told_whole_or_counted_as_a_gap(
    clock, network, play, history_bytes, gaps
):
    events = []
    async with (
        network.serving(limits=ServerLimits(history_bytes=history_bytes)) as server,
        play(URL, await opened(), on_event=events.append) as player,
    ):
        network.cut()
        for _ in range(300):
            await server.arena.get("b").send(Press(who=1, ability="poke"))
        await back(player)
        assert (damage_dealt(player), player.gaps) == (300, gaps)
        assert (len(hits(events)) == 300) is not bool(gaps)


async def test_it_starts_afresh_when_the_server_has_lost_what_it_told(
    clock, network, play, tmp_path
):
    async with network.serving():
        token = await opened()
    shutil.copytree(network.folder, tmp_path / "backup")
    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        async with play(URL, token) as player:
            await player.press("poke")
            await stop()
            network.folder = tmp_path / "backup"
            async with network.serving():
                await back(player)
                assert (damage_dealt(player), player.gaps) == (0, 1)
                assert (await player.press("poke")).accepted


@pytest.mark.parametrize("code", ["over", "left", "replaced"])
async def test_some_endings_are_final(clock, network, play, code):
    async with network.serving() as server, play(URL, token := await opened()) as player:
        if code == "replaced":
            async with play(URL, token):
                pass
        else:
            await server.arena.get("b").send(End(winner="hero") if code == "over" else Leave(who=1))
        ending, dialed = await player.ended(), len(network.dials)
        assert (ending.code, ending.winner) == (code, "hero" if code == "over" else None)
        with pytest.raises(ClientError, match=code):
            await player.press("poke")
        await trio.sleep(10)
        assert (player.connection, len(network.dials)) == ("closed", dialed)


async def test_a_wrong_token_is_not_tried_twice(clock, network, play):
    async with network.serving():
        await opened()
        network.dials.clear()
        with pytest.raises(ClientError, match="unauthorized"):
            async with play(URL, "1.wrong"):
                pass
    assert len(network.dials) == 1


async def test_the_buttons_follow_charges_that_come_back_with_no_event(clock, network, play):
    async with duel(network, play) as (player, _):
        await player.press("blink")
        await player.press("blink")
        charges = []
        for _ in range(3):
            await trio.sleep(0.4)
            charges += [it.charges for it in player.state.you.buttons if it.button == "blink"]
            await trio.sleep(1.1)
        assert charges == [0, 1, 2]


async def test_a_stamp_that_the_server_finds_too_early_is_taken_off(clock, network, play):
    network.round_trip = 0.2
    async with duel(network, play) as (player, _):
        await trio.sleep(3)
        await player.press("slash")
        clock.jump(5)  # The battle lets this time go, and the clock has yet to hear of that.
        await trio.testing.wait_all_tasks_blocked()
        assert (await player.press("dodge")).accepted
