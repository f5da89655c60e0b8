"""Real time, on trio's mock clock. The rules run at 60 ticks a second."""

import math

import pytest
import trio
from kit import DUEL, RULES, Log, rules_with
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import Pacer, open_battle, replay
from tiltyard.messages import Cancel, Look, Press


class Steps(trio.abc.Instrument):
    def __init__(self):
        self.tasks = set()

    def before_task_step(self, task):
        self.tasks.add(task)


async def test_timers_come_due_on_the_clock_with_no_input(autojump_clock):
    async with open_battle(RULES, DUEL, paced=True) as battle, battle.events() as events:
        await battle.send(Press(ability="attack"))
        seen = {}
        while "ended" not in seen:
            record = await events.receive()
            seen[record.event] = record.tick, round(trio.current_time() * 60, 3)
    assert (seen["damage"], seen["ended"]) == ((4, 4), (10, 10))


async def test_an_input_enters_at_the_tick_that_the_clock_reads(autojump_clock):
    log = Log()
    async with open_battle(RULES, DUEL, paced=True, taps=[log.append]) as battle:
        await trio.sleep(2.01)
        assert battle.tick == 120
        assert (await battle.send(Press(ability="kick"))).tick == 120
        await trio.sleep(1)
    assert all("time" in record for record in log.find("input"))
    assert log.one("ended")["tick"] == 150
    assert replay(log).difference is None


async def test_a_stalled_process_runs_every_timer_before_the_next_input(mock_clock):
    log = Log()
    async with open_battle(RULES, DUEL, paced=True, taps=[log.append]) as battle:
        await battle.send(Press(ability="attack"))
        mock_clock.jump(1)
        assert (await battle.send(Press(ability="attack"))).reason == "started"
    assert (log.one("damage")["tick"], log.one("ended")["tick"]) == (4, 10)


async def test_an_idle_battle_wakes_nothing_and_writes_nothing(mock_clock):
    async with open_battle(RULES, DUEL, paced=True) as battle:
        await battle.send(Press(ability="hum"))
        await battle.send(Cancel(action=1))
        mock_clock.jump(1)
        await wait_all_tasks_blocked()
        assert trio.lowlevel.current_statistics().seconds_to_next_deadline == math.inf
        steps, records = Steps(), battle.statistics().records
        trio.lowlevel.add_instrument(steps)
        mock_clock.jump(3600)
        await wait_all_tasks_blocked()
        assert steps.tasks == {trio.lowlevel.current_task()}
        assert (battle.statistics().records, battle.tick) == (records, 3601 * 60)


async def test_a_paced_battle_cannot_be_advanced(autojump_clock):
    async with open_battle(RULES, DUEL, paced=True) as battle:
        with pytest.raises(ValueError, match="paced in real time"):
            await battle.advance(1)
        assert (await battle.send(Look())).tick == 0


async def test_one_pacer_moves_battles_at_their_own_rates(autojump_clock, nursery):
    pacer = Pacer()
    nursery.start_soon(pacer.run)
    async with (
        open_battle(rules_with("round_ticks = 10"), DUEL, paced=pacer) as fast,
        open_battle(rules_with("round_ticks = 10\ntick_rate = 20"), DUEL, paced=pacer) as slow,
    ):
        await trio.sleep(1.001)
        assert (fast.round, slow.round) == (1 + 6, 1 + 2)


async def test_a_battle_whose_log_breaks_on_a_timer_spares_the_pacer(autojump_clock, nursery):
    def tap(record):
        if record.get("tick"):
            raise BrokenPipeError

    async def doomed():
        async with open_battle(rules, DUEL, paced=pacer, taps=[tap]):
            await trio.sleep_forever()

    pacer, rules = Pacer(), rules_with("round_ticks = 60")
    nursery.start_soon(pacer.run)
    async with open_battle(rules, DUEL, paced=pacer) as other:
        with pytest.raises(BrokenPipeError):
            await doomed()
        await trio.sleep(2.5)
        assert other.round == 1 + 3


def costing(clock, seconds):
    """A tap under which each round takes so long."""
    return lambda record: clock.jump(seconds) if record.get("reason") == "settled" else None


@pytest.mark.parametrize("seconds_a_tick", [0.02, 0.05, 3])
async def test_a_battle_that_cannot_keep_up_slows_down_and_still_answers(
    autojump_clock, seconds_a_tick
):
    rules, taps = rules_with("round_ticks = 1"), [costing(autojump_clock, seconds_a_tick)]
    async with open_battle(rules, DUEL, paced=True, taps=taps) as battle:
        await trio.sleep(100 * seconds_a_tick)
        for _ in range(5):
            asked_in = battle.round
            assert (await battle.send(Look())).round - asked_in < 20
        await battle.wait_quiet()
        lost = battle.statistics().slipped_ticks
        assert lost > 0
        assert trio.current_time() * 60 - battle.tick - lost < 60 * seconds_a_tick * 20
        left_in = battle.round
    assert battle.round - left_in < 20


async def test_a_crowd_that_cannot_keep_up_takes_turns_and_costs_a_calm_battle_no_time(mock_clock):
    async def toil():
        taps = [lambda _: mock_clock.jump(0.0005)]
        async with open_battle(busy, DUEL, paced=pacer, taps=taps) as battle:
            crowd.append(battle)
            await trio.sleep_forever()

    busy, pacer, crowd = rules_with("round_ticks = 1"), Pacer(), []
    mock_clock.autojump_threshold = 0
    async with trio.open_nursery() as nursery:
        nursery.start_soon(pacer.run)
        for _ in range(150):
            nursery.start_soon(toil)
        await trio.sleep(5)
        rounds = [each.round for each in crowd]
        async with open_battle(rules_with("round_ticks = 15"), DUEL, paced=pacer) as calm:
            await trio.sleep(5)
            assert calm.statistics().slipped_ticks == 0
            assert calm.round > 18
        assert all(each.round > before for each, before in zip(crowd, rounds, strict=True))
        assert pacer.slipped > 0
        nursery.cancel_scope.cancel()


async def test_a_short_stall_is_made_up_and_a_long_one_is_let_go(mock_clock):
    async with open_battle(rules_with("round_ticks = 1"), DUEL, paced=True) as battle:
        mock_clock.jump(1.5)
        assert (await battle.send(Look())).tick == 90
        assert battle.statistics().slipped_ticks == 0
        mock_clock.jump(3600)
        assert (await battle.send(Look())).tick == 91
        assert battle.statistics().slipped_ticks == 3600 * 60 - 1


async def test_a_command_is_held_until_its_tick_and_a_past_tick_means_now(autojump_clock):
    log = Log()
    async with open_battle(RULES, DUEL, paced=True, taps=[log.append]) as battle:
        await trio.sleep(1)
        late, early = (battle.submit_at(tick, Press(ability="hum")) for tick in (90, 75))
        assert (await battle.wait(battle.submit_at(3, Look()))).tick == 60
        assert [(await battle.wait(each)).tick for each in (early, late)] == [75, 90]
        never = battle.submit_at(1000, Look())
    assert (never.done, never.answer) == (True, None)
    assert replay(log).difference is None


async def test_a_held_command_keeps_its_tick_through_a_stall(mock_clock):
    async with open_battle(RULES, DUEL, paced=True) as battle:
        held = battle.submit_at(30, Press(ability="hum"))
        mock_clock.jump(1)
        assert (await battle.wait(held)).tick == 30
