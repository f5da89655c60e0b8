"""The time, presses that wait for their tick, and verdicts that wait for their player."""

from contextlib import asynccontextmanager

import pytest
import trio
from actors.hosting.server.harness import (
    PARTY,
    RULES,
    hosting,
    opened,
    playing,
    serving,
)

from tiltyard.actors import open_battle
from tiltyard.actors.hosting.server import Refused
from tiltyard.actors.hosting.server.held import HeldPresses
from tiltyard.actors.hosting.server.limits import MAX_HELD_PRESSES
from tiltyard.messages import Press


class Seat:
    """A player with no connection, so that the clock can be a mock."""

    def __init__(self, battle):
        self.battle, self.held = battle, HeldPresses(battle)
        self.answers, self.records = [], []
        battle.watch(self.records.extend)

    def press(self, id, at=0, ability="poke"):
        promise = self.held.submit(Press(id=id, ability=ability), id, at)
        promise.then(lambda answer: self.answers.append((id, answer.tick)))


@asynccontextmanager
async def seated():
    async with open_battle(RULES, PARTY, paced=True) as battle:
        yield Seat(battle)


async def test_held_presses_enter_by_tick_and_then_as_sent_and_a_past_tick_is_now(autojump_clock):
    async with seated() as seat:
        await trio.sleep(10.5 / 60)
        assert seat.battle.time == pytest.approx(10.5)
        for id, at in (("c", 30), ("d", 30), ("b", 20), ("a", 3)):
            seat.press(id, at)
        await trio.sleep(1)
    assert seat.answers == [("a", 10), ("b", 20), ("c", 30), ("d", 30)]


async def test_a_held_press_enters_after_its_ticks_blows_and_before_later_presses(mock_clock):
    mock_clock.autojump_threshold = 0
    async with seated() as seat:
        seat.press("swing", ability="swing")
        seat.press("held", 1, "rare")
        await seat.battle.wait_quiet()
        mock_clock.jump(1.5 / 60)  # The pacer has yet to wake.
        seat.press("later", ability="rare")
        await trio.sleep(1)
    assert seat.answers == [("swing", 0), ("held", 1), ("later", 1)]
    at_one = [each.event for each in seat.records if each.tick == 1]
    assert at_one.index("damage") < at_one.index("activation")


async def test_a_held_press_that_is_sent_again_keeps_its_place_and_is_applied_once(autojump_clock):
    async with seated() as seat:
        for at in (20, 0, 40, *[20] * MAX_HELD_PRESSES):
            seat.press("x", at)
        await trio.sleep(1)
    assert set(seat.answers) == {("x", 20)}
    assert [each.event for each in seat.records].count("damage") == 1


async def test_only_so_many_presses_are_held(autojump_clock):
    async with seated() as seat:
        for id in range(MAX_HELD_PRESSES):
            seat.press(id, 20)
        with pytest.raises(Refused, match="only 16 presses"):
            seat.press("one more", 20)
        seat.press("now")
        await trio.sleep(1)
        seat.press("room again", 70)
        await trio.sleep(1)
    assert len(seat.answers) == MAX_HELD_PRESSES + 2


async def test_the_time_leaves_no_record_and_a_press_may_not_be_far_ahead_of_it(server, tokens):
    async with playing(server.port, tokens[1]) as player, hosting(server.port, "no") as host:
        assert await host.ask("time", id=1) == {"type": "time", "id": 1, "tick": None}
        now = (await player.ask("time"))["tick"]
        assert isinstance(now, float)
        assert now >= player.greeting["tick"] - 0.001
        refused = await player.ask("press", id=7, ability="poke", at=10**9)
        assert (refused["code"], refused["id"]) == ("too_early", 7)
        assert (await player.ask("look"))["seq"] == player.greeting["seq"]
        answer = await player.ask("press", id=7, ability="poke", at=int(now) + 10)
        assert answer["record"]["tick"] >= int(now) + 10


@pytest.mark.parametrize("decided_while_away", [True, False])
async def test_a_verdict_outlives_its_connection_and_its_server(tmp_path, decided_while_away):
    async with serving(tmp_path) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player:
            await player.ask("press", ability="stance")
            since = (await player.ask("press", id=17, ability="poke"))["record"]["seq"]
    async with serving(tmp_path) as server, hosting(server.port) as host:
        if decided_while_away:
            await host.ask("cancel", who=1, action=1)
        async with playing(server.port, tokens[1], since=since) as player:
            if not decided_while_away:
                await host.ask("cancel", who=1, action=1)
            verdict = await player.until("verdict")
            assert (verdict["id"], verdict["record"]["reason"]) == (17, "started")
        async with playing(server.port, tokens[1], since=player.events[-1]["seq"]) as player:
            await player.ask("look")
            assert [frame["type"] for frame in player.frames] == ["snapshot", "view"]


async def test_why_names_neither_a_hidden_ability_nor_a_hosts_source(server):
    snare = {"name": "hit", "at": 0, "effects": [{"do": "hold", "tag": "stuck", "ticks": 10**6}]}
    abilities = {
        "snare": {"visible": "owner", "markers": [snare]},
        "run": {"requires": {"none": ["stuck"]}},
    }
    pair = [{"name": "a", "side": side, "abilities": [*abilities]} for side in ("hero", "enemy")]
    tokens = await opened(server.port, combatants=pair, rules={"abilities": abilities})
    async with hosting(server.port) as host:
        await host.ask("press", who=2, ability="snare")
        await host.ask("hold", who=1, tag="stuck", source="case-4411")
    async with playing(server.port, tokens[1], since=0) as player:
        answer = await player.ask("press", ability="run")
    assert "has stuck from an unseen source" in answer["why"]
    assert "case-4411" not in str(player.frames)
    assert "snare" not in str([player.events, player.greeting["combatants"], answer])
