import asyncio
import functools
import gc
import inspect
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile

import pytest
import trio
from actors.hosting.arena_kit import SLASH, assert_sound, explode
from kit import DUEL, RULES

from tiltyard import actors
from tiltyard.actors import BattleClosed, FellBehind, SyncBattle, hosting
from tiltyard.actors.hosting import ArenaClosed, IdTaken, aio
from tiltyard.logs import LogError
from tiltyard.messages import BadInput, End, Look, Press, Reason


def on_asyncio(test):
    """Run it, and check that it leaves no trio, task, cancellation or unseen error behind."""

    async def checked(arguments):
        asyncio.get_running_loop().set_exception_handler(lambda _, about: complaints.append(about))
        async with asyncio.timeout(30):
            await test(**arguments)
        assert not trio.lowlevel.in_trio_run()
        assert asyncio.all_tasks() == {asyncio.current_task()}
        assert not asyncio.current_task().cancelling()
        gc.collect()

    def run(**arguments):
        complaints.clear()
        asyncio.run(checked(arguments))
        assert complaints == []

    complaints = []
    run.__signature__ = inspect.signature(test)
    return run


async def turns(many=20):
    for _ in range(many):
        await asyncio.sleep(0)


async def test_the_api_is_that_of_trio(tmp_path):
    def surface(thing):
        members = {name: getattr(thing, name) for name in dir(thing) if name[0] != "_"}
        return {
            name: callable(member)
            and (inspect.iscoroutinefunction(member), [*inspect.signature(member).parameters])
            for name, member in members.items()
        }

    async with hosting.open_arena(tmp_path) as arena, actors.open_battle(RULES, DUEL) as battle:
        assert surface(aio.Battle(battle)) == surface(battle)
        assert surface(aio.Arena(arena)) == surface(arena)


@on_asyncio
async def test_a_battle_writes_the_log_that_it_would_anywhere(tmp_path):
    paths = tmp_path / "aio.jsonl", tmp_path / "sync.jsonl"
    async with aio.open_battle(RULES, DUEL, seed=1, id="duel", log=paths[0]) as battle:
        await battle.send_together(SLASH, Look())
        await battle.advance(12)
        queued = await battle.send(Press(ability="jab"))
        await battle.advance(30)
        assert (await battle.verdict(queued)).reason is Reason.STARTED
        assert (battle.tick, battle.round, battle.combatants) == (42, 1, (1, 2))
    with SyncBattle(RULES, DUEL, seed=1, id="duel", log=paths[1]) as battle:
        battle.send_together(SLASH, Look())
        battle.advance(12)
        battle.send(Press(ability="jab"))
        battle.advance(30)
    ours, theirs = (path.read_bytes().splitlines()[1:] for path in paths)
    assert ours == theirs


@on_asyncio
async def test_a_paced_battle_calls_listeners_on_the_loop():
    async with aio.open_battle(RULES, DUEL, paced=True) as battle:
        ended = asyncio.get_running_loop().create_future()
        started = await battle.send(Press(ability="parry"))
        battle.listen(1, started.action, ended.set_result)
        assert (await ended).reason is Reason.COMPLETED


@on_asyncio
async def test_a_reader_that_is_cancelled_at_any_moment_loses_no_record():
    async def read_one():
        heard.append((await anext(events)).seq)

    heard = []
    async with aio.open_battle(RULES, DUEL) as battle, battle.events() as events:
        for patience in range(25):
            reader = asyncio.create_task(read_one())
            await turns(5)
            promise = battle.submit(Look())
            await turns(patience)
            reader.cancel()
            await asyncio.wait([reader])
            await battle.wait(promise)
            while not heard or heard[-1] < promise.answer.seq:
                await read_one()
        await battle.send(End())
        heard += [record.seq async for record in events]
        assert heard == list(range(heard[0], battle.statistics().records))
        assert await battle.wait_over() == battle.outcome


@on_asyncio
async def test_a_reader_that_falls_behind_is_told():
    async with aio.open_battle(RULES, DUEL) as battle:
        async with battle.events(backlog=2) as events:
            await battle.send(SLASH)
            with pytest.raises(FellBehind):
                [record async for record in events]
        assert battle.statistics().watchers == 0


# ---- Cancellation and errors


@on_asyncio
async def test_a_command_stands_though_its_caller_is_cancelled():
    async with aio.open_battle(RULES, DUEL) as battle:
        sender = asyncio.create_task(battle.send(SLASH))
        await turns(1)
        sender.cancel()
        await battle.wait_quiet()
        assert sender.cancelled()
        assert battle.view(1).running == ("slash",)


@on_asyncio
async def test_a_timeout_cuts_a_wait_and_leaves_the_battle_running():
    async with aio.open_battle(RULES, DUEL) as battle:
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0):
                await battle.wait_over()
        assert (await battle.send(SLASH)).accepted


@pytest.mark.parametrize("kind", ["battle", "arena"])
@pytest.mark.parametrize("insistent", [False, True])
@on_asyncio
async def test_a_host_that_is_cancelled_at_any_moment_leaves_a_sound_log(tmp_path, kind, insistent):
    async def host(folder):
        if kind == "battle":
            async with aio.open_battle(RULES, DUEL, log=folder / "duel.jsonl") as battle:
                await battle.send(SLASH)
        else:
            async with aio.open_arena(folder) as arena:
                await (await arena.open("duel", RULES, DUEL)).send(SLASH)

    for patience in (*range(1, 20), *range(20, 60, 4)):
        (folder := tmp_path / str(patience)).mkdir()
        task = asyncio.create_task(host(folder))
        await turns(patience)
        was_running = task.cancel()
        for turn in takewhile(lambda _, task=task: not task.done(), count()):
            # A loop that went on spinning would starve the arena's threads.
            await asyncio.wait([task], timeout=0.001) if turn > 200 else await turns(1)
            if insistent:
                task.cancel()
        assert task.cancelled() if was_running else task.result() is None
        assert not trio.lowlevel.in_trio_run()
        for log in folder.glob("*.jsonl"):
            assert_sound(log, finished=kind == "battle")


@on_asyncio
async def test_an_error_in_the_block_comes_out_plain_and_waiting_callers_are_told(tmp_path):
    async def host():
        async with aio.open_battle(RULES, DUEL, log=tmp_path / "duel.jsonl") as battle:
            waiters.append(asyncio.create_task(battle.wait_over()))
            await turns()
            raise KeyError("mine")

    waiters = []
    with pytest.raises(KeyError, match="mine"):
        await host()
    with pytest.raises(BattleClosed):
        await waiters[0]
    assert_sound(tmp_path / "duel.jsonl")


@pytest.mark.parametrize("meanwhile", ["sends", "sleeps", "leaves"])
@on_asyncio
async def test_a_battle_that_fails_cancels_the_block_and_raises_its_own_error(meanwhile):
    def tap(record):
        if record["event"] == "activation":
            explode(record)

    async def host():
        async with aio.open_battle(RULES, DUEL, taps=[tap]) as battle:
            promise = battle.submit(SLASH)
            if meanwhile == "sends":
                await battle.wait(promise)
            if meanwhile != "leaves":
                await asyncio.Event().wait()

    with pytest.raises(ZeroDivisionError):
        await host()


@on_asyncio
async def test_errors_in_opening_come_out_plain(tmp_path):
    with pytest.raises(BadInput):
        await aio.open_battle(RULES, [{"name": "nobody"}]).__aenter__()
    async with aio.open_arena(tmp_path) as arena:
        with pytest.raises(LogError, match="another arena"):
            await aio.open_arena(tmp_path).__aenter__()
        await arena.open("duel", RULES, DUEL)
        with pytest.raises(IdTaken):
            await arena.open("duel", RULES, DUEL)


@on_asyncio
async def test_what_has_closed_says_so(tmp_path):
    async with aio.open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL)
    assert (battle.closed, battle.error) == (True, None)
    for late in (functools.partial(battle.send, SLASH), battle.wait_over):
        with pytest.raises(BattleClosed):
            await late()
    with pytest.raises(ArenaClosed):
        await arena.open("late", RULES, DUEL)


# ---- Many at once


async def overlap(folder):
    async def one(number):
        await turns(number * 7)  # so that some start while trio is stopping
        async with aio.open_battle(RULES, DUEL) as battle:
            answer = await battle.send(SLASH)
        async with aio.open_arena(folder / str(number)) as arena:
            return await (await arena.open("duel", RULES, DUEL)).send(SLASH), answer

    for answers in await asyncio.gather(*map(one, range(12))):
        assert all(answer.accepted for answer in answers)


@on_asyncio
async def test_battles_and_arenas_come_and_go_on_one_loop(tmp_path):
    await overlap(tmp_path)


@on_asyncio
async def test_a_battle_may_open_at_any_moment_of_the_last_ones_closing():
    async def one(delay):
        await turns(delay)
        async with aio.open_battle(RULES, DUEL) as battle:
            return battle.combatants

    for delay in range(40):
        assert await asyncio.gather(one(0), one(delay)) == [(1, 2), (1, 2)]


def test_each_thread_may_have_its_own_loop(tmp_path):
    with ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(asyncio.run, overlap(tmp_path / name)) for name in "ab"]
    assert [run.exception() for run in runs] == [None, None]


@on_asyncio
async def test_an_arena_drains_resumes_and_tells_of_departures(tmp_path):
    departures = asyncio.Queue()
    async with aio.manage_collector(), aio.open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL, paced=False)
        assert arena.get("duel") is battle
        await battle.send(SLASH)
        await arena.drain()
        assert arena.get("duel") is None
    async with aio.open_arena(tmp_path, on_leave=departures.put_nowait) as arena:
        assert (await arena.resume()).resumed == ("duel",)
        assert arena.get("duel").view(1).running == ("slash",)
        await arena.close("duel")
        assert (await departures.get()).outcome.reason is Reason.STOPPED
    assert_sound(tmp_path / "duel.jsonl")


@on_asyncio
async def test_reference_counts_alone_free_a_finished_battle(tmp_path, no_collector):
    async def fight():
        battle = await arena.open("duel", RULES, DUEL)
        async with battle.events() as events:
            await battle.send(SLASH)
            battle.submit(End())
            assert [record async for record in events]
        await arena.close("duel")
        return weakref.ref(battle.view.__self__)

    async with aio.open_arena(tmp_path) as arena:
        gc.collect()
        battle = await fight()
        await turns()
        assert battle() is None
        assert gc.collect() == 0
