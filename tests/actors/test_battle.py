"""`open_battle`: its tasks, and how it ends when the host cancels or something fails."""

from collections import defaultdict
from itertools import count, pairwise

import pytest
import trio
from kit import DUEL, GOBLIN, RULES, Log, rules_with
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import BattleClosed, Overloaded, open_battle, replay
from tiltyard.actors.engine.directory import Recipient
from tiltyard.combat import read_rules
from tiltyard.combat.statuses.pool import StatusPool
from tiltyard.logs import LogError
from tiltyard.messages import End, Fact, Fighter, Leave, Look, Press, Settle, Spawn, Wait, read


def tasks_under(task):
    return [
        each
        for nursery in task.child_nurseries
        for child in nursery.child_tasks
        for each in (child, *tasks_under(child))
    ]


def every_task():
    return set(tasks_under(trio.lowlevel.current_root_task()))


async def test_each_actor_has_a_task_of_its_own_and_the_referee_may_borrow_them(monkeypatch):
    tasks, deliver = defaultdict(set), Recipient.deliver

    def noting_the_task(post, envelope):
        tasks[post.address].add(trio.lowlevel.current_task())
        deliver(post, envelope)

    monkeypatch.setattr(Recipient, "deliver", noting_the_task)
    before = every_task()
    async with open_battle(RULES, DUEL) as battle:
        await battle.send_together(Look(who=1), Look(who=2), Settle())
        running = every_task() - before
    own = {f"{kind}:{who}" for kind in ("combatant", "buffer", "bridge") for who in (1, 2)}
    assert tasks.keys() == {"referee", "pool", *own}
    assert set.union(*tasks.values()) == running
    del tasks["referee"]
    assert [len(each) for each in tasks.values()] == [1] * 7
    assert len(set.union(*tasks.values())) == 7
    assert len(running) == 8


async def test_a_combatants_tasks_start_when_it_joins_and_stop_when_it_leaves():
    async with open_battle(RULES, DUEL) as battle:
        before = every_task()
        await battle.send(Spawn(fighter=read(Fighter, GOBLIN)))
        assert len(every_task() - before) == 3
        await battle.send(Leave(who=3))
        await wait_all_tasks_blocked()
        assert every_task() == before


class CancelAtStep(trio.abc.Instrument):
    def __init__(self, steps):
        self.steps, self.scope = steps, trio.CancelScope()

    def after_task_step(self, task):
        self.steps -= 1
        if self.steps == 0:
            self.scope.cancel()


async def busy_host(log, outside, opened, promises):
    """Leaves every kind of waiter about, in tasks that the host's cancellation does not reach."""

    async def until_closed(wait, *args):
        try:
            await wait(*args)
        except BattleClosed:
            assert battle.closed

    async def read_events():
        async with battle.events() as events:
            async for _ in events:
                pass

    async with open_battle(RULES, DUEL, taps=[log.append]) as battle:
        opened.append(battle)
        outside.start_soon(read_events)
        outside.start_soon(until_closed, battle.wait_over)
        await battle.send(Press(ability="slash"))
        promises.append(
            battle.listen(1, 1, lambda _: promises.append(battle.submit(Look()))).subscribed
        )
        await battle.advance(10)
        queued = await battle.send(Press(ability="kick"))
        outside.start_soon(until_closed, battle.verdict, queued)
        promises += battle.submit_together(Fact(status="whetted"), Settle())
        outside.start_soon(until_closed, battle.send, Settle())
        await battle.advance(20)


async def test_cancelling_at_any_point_leaves_no_task_subscription_or_waiting_caller():
    before = every_task()
    for steps in count(1):
        log, opened, promises, canceller = Log(), [], [], CancelAtStep(steps)
        async with trio.open_nursery() as outside:
            trio.lowlevel.add_instrument(canceller)
            with canceller.scope:
                await busy_host(log, outside, opened, promises)
            trio.lowlevel.remove_instrument(canceller)
            await wait_all_tasks_blocked()
            left = every_task() - before
            outside.cancel_scope.cancel()
        assert left == set()
        assert all(promise.done for promise in promises)
        for battle in opened:
            statistics = battle.statistics()
            assert (statistics.listeners, statistics.watchers, statistics.waiting_inputs) == (
                0,
                0,
                0,
            )
        replayed = replay(log)
        assert (replayed.difference, replayed.finished) == (None, True)
        if not canceller.scope.cancel_called:
            break
    assert steps > 50


async def test_a_cancelled_host_can_still_end_the_battle_under_a_shield(autojump_clock):
    with trio.CancelScope() as host:
        async with open_battle(RULES, DUEL) as battle:
            host.cancel()
            with trio.fail_after(1, shield=True):
                await trio.sleep(0.5)
                await battle.send(End())
    assert battle.outcome.reason == "stopped"


async def test_a_command_stands_even_if_its_caller_stops_waiting():
    async with open_battle(RULES, DUEL) as battle:
        promise = battle.submit(Press(ability="kick"))
        with trio.CancelScope() as impatient:
            impatient.cancel()
            await battle.wait(promise)
    assert impatient.cancelled_caught
    assert promise.answer.reason == "started"


async def test_a_plain_except_catches_an_error_from_the_block():
    log, mine = Log(), ValueError("mine")
    try:
        async with open_battle(RULES, DUEL, taps=[log.append]):
            raise mine
    except ValueError as error:
        caught = error
    assert caught is mine
    assert log[-1]["event"] == "footer"


class FillsUp:
    """A store that fails when it is given a settlement."""

    closed = False

    def append(self, data, done):
        done(LogError("the disk is full") if b'"settlement"' in data else None)

    def close(self):
        self.closed = True


async def everybody_is_told(failure, **options):
    """A settlement fails, and each kind of waiter, in a task outside the block, is told why."""
    told = []

    async def wait(call, *args):
        with pytest.raises(BattleClosed) as closed:
            await call(*args)
        told.append(closed.value.__cause__)

    async def read_events():
        async with battle.events() as events:
            async for _ in events:
                pass

    async def host():
        nonlocal battle
        async with open_battle(RULES, DUEL, **options) as battle:
            await battle.send(Press(ability="slash"))
            await battle.advance(10)
            outside.start_soon(wait, battle.verdict, await battle.send(Press(ability="kick")))
            outside.start_soon(wait, battle.wait_over)
            outside.start_soon(wait, read_events)
            await wait_all_tasks_blocked()
            outside.start_soon(wait, battle.send_together, Settle(), Settle())
            await trio.sleep_forever()

    battle = None
    with trio.fail_after(1):
        async with trio.open_nursery() as outside:
            with pytest.raises(failure) as failed:
                await host()
    assert told == [failed.value] * 4
    with pytest.raises(BattleClosed, match="failed"):
        await battle.send(Look())


async def test_a_failed_write_stops_the_battle_and_tells_every_waiting_caller(autojump_clock):
    store = FillsUp()
    await everybody_is_told(LogError, log=store)
    assert store.closed


async def test_a_failing_handler_tells_every_waiting_caller(autojump_clock, monkeypatch):
    monkeypatch.setattr(StatusPool, "decay", lambda *_: 1 / 0)
    log = Log()
    await everybody_is_told(ZeroDivisionError, taps=[log.append])
    assert (log[-1]["event"], log[-1]["quiet"]) == ("footer", False)


async def test_a_failing_tap_tells_every_waiting_caller(autojump_clock):
    def tap(record):
        if record["event"] in ("decay", "footer"):
            raise BrokenPipeError

    await everybody_is_told(BrokenPipeError, taps=[tap])


class Stalls(list):
    """A store that finishes no write while it is `stalled`. Empty, it is falsy."""

    stalled = False

    def append(self, data, done):
        super().append(done)
        if not self.stalled:
            self.recover()

    def recover(self):
        self.stalled = False
        while self:
            self.pop(0)(None)

    def close(self):
        pass


async def test_no_answer_comes_before_its_record_is_written():
    store = Stalls()
    async with open_battle(RULES, DUEL, log=store) as battle:
        store.stalled = True
        promise = battle.submit(Press(ability="kick"))
        await wait_all_tasks_blocked()
        assert (battle.view(1).running, promise.done) == (("kick",), False)
        store.recover()
        assert promise.answer.reason == "started"


async def test_behind_a_stalled_store_inputs_wait_up_to_their_limit_and_clean_up_beyond():
    store = Stalls()
    async with open_battle(RULES, DUEL, log=store) as battle:
        store.stalled = True
        battle.submit_together(*[Look(meta="x" * 4000)] * 300)
        await wait_all_tasks_blocked()
        waiting = battle.submit_together(*[Look()] * RULES.limits.waiting_inputs)
        with pytest.raises(Overloaded):
            battle.submit(Look())
        battle.submit(End())
        store.recover()
    assert {promise.answer.reason for promise in waiting} == {"asked"}
    assert battle.outcome.reason == "stopped"


async def test_a_paced_battle_whose_log_never_catches_up_fails(autojump_clock, monkeypatch):
    monkeypatch.setattr("tiltyard.actors.backpressure.HOPELESS_BYTES", 2**16)
    store = Stalls()

    async def host():
        async with open_battle(rules_with("round_ticks = 1"), DUEL, log=store, paced=True):
            store.stalled = True
            await trio.sleep(60)

    with pytest.raises(LogError, match="behind"):
        await host()
    assert len(store) < 200


async def test_a_long_wait_between_one_combatant_and_the_referee_lets_other_tasks_run():
    poison = {"permanent": True, "period": 1, "on_payout": [{"do": "heal", "amount": 1}]}
    wearer = {"name": "a", "side": "hero", "on_spawn": [{"do": "grant", "status": "poison"}]}
    rules = read_rules({"statuses": {"poison": poison}})
    async with open_battle(rules, [wearer, GOBLIN]) as battle:
        ticks, waiting = [], battle.submit(Wait(ticks=500))
        while not waiting.done:
            ticks.append(battle.tick)
            await trio.lowlevel.checkpoint()
    assert max(later - earlier for earlier, later in pairwise([*ticks, 500])) < 40
