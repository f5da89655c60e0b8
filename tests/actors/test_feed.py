"""`battle.events()`."""

import pytest
from kit import DUEL, RULES, Log

from tiltyard.actors import FellBehind, open_battle
from tiltyard.messages import End, Look, Press


async def test_a_subscriber_gets_every_record_until_the_battle_is_over():
    log = Log()
    async with open_battle(RULES, DUEL, taps=[log.append]) as battle, battle.events() as events:
        start = len(log)
        await battle.send(Press(ability="slash"))
        await battle.advance(12)
        await battle.send(End())
        got = [(record.seq, record.event, record.reason) async for record in events]
        assert got == [(each["seq"], each["event"], each["reason"]) for each in log[start:]]
    assert got[0] == (start, "input", "received")


async def test_leaving_the_block_unsubscribes():
    async with open_battle(RULES, DUEL) as battle:
        async with battle.events() as events:
            assert battle.statistics().watchers == 1
        await battle.send(Look())
        assert battle.statistics().watchers == 0
        assert [record async for record in events] == []


async def test_a_subscriber_that_falls_behind_gets_its_backlog_and_then_an_error():
    async with (
        open_battle(RULES, DUEL) as battle,
        battle.events(backlog=3) as slow,
        battle.events() as other,
    ):
        for _ in range(5):
            await battle.send(Look())
        await battle.send(End())
        everything = [record async for record in other]
        assert [await slow.receive() for _ in range(3)] == everything[:3]
        with pytest.raises(FellBehind, match="more than 3 records"):
            await slow.receive()
    assert everything[-1].reason == "stopped"
