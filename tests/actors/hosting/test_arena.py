import errno
import gc
import os
import resource
import sys
import weakref
from pathlib import Path

import pytest
import trio
from actors.hosting.arena_kit import SLASH, assert_sound, events_of, explode
from kit import DUEL, RULES, rules_with
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import BattleClosed, FellBehind, Overloaded
from tiltyard.actors.hosting import ArenaClosed, ArenaStatistics, Departure, IdTaken, open_arena
from tiltyard.actors.hosting.open_files import MOST_OPEN_FILES
from tiltyard.logs import LogError
from tiltyard.messages import Apply, BadInput, Look, Press, Reason, Side, effects

KILL = Apply(who=1, effects=(effects.Damage(amount=100),))


async def test_battles_move_in_real_time_under_one_pacer(tmp_path, mock_clock):
    async with open_arena(tmp_path) as arena:
        battles = [await arena.open(id, RULES, DUEL) for id in ("a", "b")]
        by_hand = await arena.open("c", RULES, DUEL, paced=False)
        for battle in (*battles, by_hand):
            await battle.send(SLASH)
        mock_clock.jump(1)
        await wait_all_tasks_blocked()
        assert [battle.view(2).health for battle in (*battles, by_hand)] == [80, 80, 100]
        assert arena.get("a") is battles[0]
        assert arena.get("z") is None


async def test_a_battle_that_is_won_leaves_by_itself_with_its_footer(tmp_path):
    tell, departures = trio.open_memory_channel(1)
    async with open_arena(tmp_path / "new" / "folder", on_leave=tell.send_nowait) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        assert (await battle.send(KILL)).accepted
        assert await departures.receive() == Departure("duel", battle.outcome, None)
        assert (await battle.wait_over()).winner is Side.HERO
        assert arena.get("duel") is None
        assert arena.statistics() == ArenaStatistics(0, 1, 0, 1, 0, 0, 0, draining=False)
        assert_sound(arena.folder / "duel.jsonl")


async def test_closing_stops_a_battle_and_is_harmless_twice(tmp_path):
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        await arena.close("duel")
        await arena.close("duel")
        assert battle.outcome.reason is Reason.STOPPED
        assert_sound(tmp_path / "duel.jsonl")


@pytest.mark.parametrize(
    "id", ["", ".", "..", "../up", "a/b", "a\\b", "/root", "a\0", "a\n", "-a", "é", "a" * 65, 7]
)
async def test_an_id_that_is_not_a_plain_name_touches_no_file(tmp_path, id):
    async with open_arena(tmp_path / "logs") as arena:
        with pytest.raises(BadInput, match="is no battle id"):
            await arena.open(id, RULES, DUEL)
    found = sorted(name for _, _, names in os.walk(tmp_path) for name in names)
    assert found == ["arena.lock", "arena.sqlite", "opening.lock"]


async def test_an_id_is_refused_while_it_runs_and_once_it_has_a_log(tmp_path):
    async with open_arena(tmp_path) as arena:
        await arena.open("duel", RULES, DUEL)
        with pytest.raises(IdTaken, match="already running"):
            await arena.open("duel", RULES, DUEL)
        await arena.close("duel")
        log = (tmp_path / "duel.jsonl").read_bytes()
        with pytest.raises(IdTaken, match="already exists"):
            await arena.open("duel", RULES, DUEL)
        assert (tmp_path / "duel.jsonl").read_bytes() == log
        assert arena.statistics() == ArenaStatistics(0, 1, 0, 1, 0, 0, 0, draining=False)


async def test_a_refused_opening_leaves_its_id_free(tmp_path):
    async with open_arena(tmp_path) as arena:
        with pytest.raises(BadInput):
            await arena.open("duel", RULES, [{"name": "nobody"}])
        with pytest.raises(TypeError, match="no option 'log'"):
            await arena.open("duel", RULES, DUEL, log="elsewhere.jsonl")
        await arena.open("duel", RULES, DUEL)


async def test_a_battle_opens_even_if_its_caller_is_cancelled(tmp_path, disk):
    async with open_arena(tmp_path) as arena:
        disk.stall()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(arena.open, "duel", RULES, DUEL)
            await wait_all_tasks_blocked()
            nursery.cancel_scope.cancel()
        disk.recover()
        await arena.close("duel")
    assert_sound(tmp_path / "duel.jsonl")


async def test_a_folder_has_one_arena_at_a_time(tmp_path):
    rival = "import sys, pathlib; from tiltyard.actors.hosting.folder import Folder\n"
    rival += "Folder(pathlib.Path(sys.argv[1]), synced=True, reserve_bytes=0)"
    async with open_arena(tmp_path):
        with pytest.raises(LogError, match="another arena"):
            await open_arena(tmp_path / ".." / tmp_path.name).__aenter__()
        other = await trio.run_process(
            [sys.executable, "-c", rival, tmp_path], check=False, capture_stderr=True
        )
        assert b"another arena" in other.stderr
    async with open_arena(tmp_path) as arena:
        await arena.open("duel", RULES, DUEL)


async def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "logs").touch()
    with pytest.raises(LogError, match="logs: cannot keep logs there"):
        await open_arena(tmp_path / "logs").__aenter__()


async def test_a_drain_answers_what_waits_and_takes_nothing_new(tmp_path, disk):
    departures = []
    async with open_arena(tmp_path, on_leave=departures.append) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        disk.stall()
        promises = [battle.submit(Look()) for _ in range(5)]
        async with trio.open_nursery() as nursery:
            nursery.start_soon(arena.drain)
            await wait_all_tasks_blocked()
            with pytest.raises(ArenaClosed):
                await arena.open("late", RULES, DUEL)
            with pytest.raises(BattleClosed):
                battle.submit(SLASH)
            disk.recover()
        assert all(promise.answer for promise in promises)
        assert departures == [Departure("duel", None, None)]
        assert arena.statistics() == ArenaStatistics(0, 1, 0, 0, 0, 0, 0, draining=True)
    assert_sound(tmp_path / "duel.jsonl", finished=False)


async def test_a_sender_that_never_rests_holds_up_neither_a_close_nor_a_drain(tmp_path):
    async def flood(battle):
        while not battle.closed:
            try:
                battle.submit(Look())
            except Overloaded:  # The writer's thread may be kept waiting on a busy machine.
                pass
            except BattleClosed:
                return
            await trio.lowlevel.checkpoint()

    async with trio.open_nursery() as nursery, open_arena(tmp_path) as arena:
        for id in ("closed", "drained"):
            nursery.start_soon(flood, await arena.open(id, RULES, DUEL))
        await arena.close("closed")
    assert_sound(tmp_path / "closed.jsonl")
    assert_sound(tmp_path / "drained.jsonl", finished=False)


async def test_an_error_in_the_block_comes_out_plain_and_leaves_battles_resumable(tmp_path):
    async def host():
        async with open_arena(tmp_path) as arena:
            battle = await arena.open("duel", RULES, DUEL)
            promises.append(battle.submit(SLASH))
            raise KeyError("mine")

    promises = []
    with pytest.raises(KeyError, match="mine"):
        await host()
    assert promises[0].done
    async with open_arena(tmp_path) as arena:
        assert (await arena.resume()).resumed == ("duel",)
        assert arena.get("duel").view(1).running == ("slash",)


async def test_an_error_in_on_leave_is_not_swallowed(tmp_path):
    with pytest.raises(ZeroDivisionError):
        async with open_arena(tmp_path, on_leave=explode) as arena:
            await arena.close((await arena.open("duel", RULES, DUEL)).id)


# ---- One battle's trouble is its own


async def test_a_watcher_or_a_callback_that_raises_costs_not_even_its_own_battle(tmp_path):
    failures = []
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL, paced=False, on_failure=failures.append)
        battle.watch(explode)
        first, second = battle.submit_together(SLASH, Look())
        first.then(explode)
        assert (await battle.wait(second)).accepted
        assert [type(each.error) for each in failures] == [ZeroDivisionError] * 2
        assert (arena.statistics().failed, arena.statistics().battles) == (0, 1)


async def test_a_crashing_battle_harms_no_other(tmp_path):
    def tap(record):
        if record["event"] == "activation":
            explode(record)

    tell, departures = trio.open_memory_channel(2)
    async with open_arena(tmp_path, on_leave=tell.send_nowait) as arena:
        healthy = await arena.open("healthy", RULES, DUEL)
        doomed = await arena.open("doomed", RULES, DUEL, taps=[tap])
        _, second = doomed.submit_together(SLASH, Look())
        departure = await departures.receive()
        assert (departure.id, type(departure.error)) == ("doomed", ZeroDivisionError)
        assert second.done
        assert (await healthy.send(SLASH)).accepted
        assert (arena.statistics().failed, arena.statistics().battles) == (1, 1)


async def test_a_flood_and_a_stuck_subscriber_harm_no_other_battle(tmp_path):
    rules = rules_with("limits = { waiting_inputs = 20 }")
    async with open_arena(tmp_path) as arena:
        healthy = await arena.open("healthy", rules, DUEL)
        flooded = await arena.open("flooded", rules, DUEL)
        async with flooded.events(backlog=10) as stuck:
            promises = [flooded.submit(Look()) for _ in range(500)]
            assert (await healthy.send(SLASH)).accepted
            answers = [await flooded.wait(promise) for promise in promises]
            assert sum(answer.reason is Reason.OVERLOADED for answer in answers) == 500 - 21
            with pytest.raises(FellBehind):
                [record async for record in stuck]
        assert (await flooded.send(SLASH)).accepted


async def test_a_failed_write_stops_one_battle_which_can_then_resume(tmp_path, disk):
    disk.error = errno.EACCES
    tell, departures = trio.open_memory_channel(3)
    async with open_arena(tmp_path, on_leave=tell.send_nowait) as arena:
        healthy, doomed = [await arena.open(id, RULES, DUEL) for id in ("healthy", "doomed")]
        disk.full_for = "doomed"
        lost, kept = doomed.submit(SLASH), healthy.submit(SLASH)
        with pytest.raises(BattleClosed, match="Permission denied"):
            await doomed.wait(lost)
        assert (await healthy.wait(kept)).accepted
        assert isinstance((await departures.receive()).error, LogError)
        disk.full_for = None
        assert (await arena.resume()).resumed == ("doomed",)
        assert (await arena.get("doomed").send(SLASH)).accepted
        await arena.close("doomed")
    assert_sound(tmp_path / "doomed.jsonl")


# ---- The disk


async def test_a_stalled_disk_holds_back_answers_but_not_the_tick(tmp_path, disk, mock_clock):
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        disk.stall()
        promise = battle.submit(SLASH)
        await wait_all_tasks_blocked()
        mock_clock.jump(1)
        await wait_all_tasks_blocked()
        assert battle.view(2).health == 80
        assert not promise.done
        assert arena.statistics().unwritten_bytes == battle.statistics().unwritten_bytes > 0
        disk.recover()
        await battle.wait(promise)
        assert "activation" in events_of(tmp_path / "duel.jsonl")


async def test_a_stalled_disk_pushes_back_on_a_sender_but_not_on_a_close(tmp_path, disk):
    async def flood():
        for _ in range(2000):
            battle.submit(Look(label="x" * 1000))
            await wait_all_tasks_blocked()

    async with open_arena(tmp_path) as arena, trio.open_nursery() as nursery:
        battle = await arena.open("duel", rules_with("limits = { waiting_inputs = 4 }"), DUEL)
        disk.stall()
        with pytest.raises(Overloaded):
            await flood()
        assert arena.statistics().unwritten_bytes < 1.1 * 2**20
        nursery.start_soon(arena.close, "duel")
        await wait_all_tasks_blocked()
        disk.recover()
    assert_sound(tmp_path / "duel.jsonl")


async def test_appends_that_wait_together_are_one_write(tmp_path, disk):
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        disk.stall()
        before = disk.writes
        for _ in range(5):
            battle.submit(Look())
            await wait_all_tasks_blocked()
        disk.recover()
        await battle.wait_quiet()
        assert disk.writes - before == 2


async def test_a_process_that_may_start_no_thread_still_writes_its_logs(tmp_path, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(trio.lowlevel, "start_thread_soon", refuse)
    async with open_arena(tmp_path) as arena:
        await arena.close((await arena.open("duel", RULES, DUEL)).id)
    assert_sound(tmp_path / "duel.jsonl")


@pytest.fixture
def descriptors():
    """Lets the process open only so many more."""
    before = resource.getrlimit(resource.RLIMIT_NOFILE)

    def allow(more):
        resource.setrlimit(resource.RLIMIT_NOFILE, (len(open_now()) + more, before[1]))

    yield allow
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def open_now():
    return list(Path("/dev/fd").iterdir())


@pytest.mark.parametrize(("battles", "spare"), [(1100, 256), (40, 8)])
@pytest.mark.ordeal
async def test_descriptors_do_not_limit_the_number_of_battles(
    tmp_path, descriptors, battles, spare
):
    descriptors(spare)
    before = len(open_now())
    async with open_arena(tmp_path, synced=False) as arena:
        running = [await arena.open(f"b{n}", RULES, DUEL) for n in range(battles)]
        promises = [battle.submit(SLASH) for battle in running]
        for battle, promise in zip(running, promises, strict=True):
            assert (await battle.wait(promise)).accepted
        assert arena.statistics().battles == battles
        assert arena.statistics().open_files <= MOST_OPEN_FILES
    assert len(open_now()) == before
    assert "activation" in events_of(tmp_path / "b0.jsonl")


async def test_a_log_that_was_removed_is_not_begun_again_in_the_middle(tmp_path, monkeypatch):
    monkeypatch.setattr("tiltyard.actors.hosting.open_files.MOST_OPEN_FILES", 1)
    async with open_arena(tmp_path) as arena:
        battle, _ = [await arena.open(id, RULES, DUEL) for id in ("a", "b")]
        (tmp_path / "a.jsonl").unlink()
        with pytest.raises(BattleClosed, match="No such file"):
            await battle.send(SLASH)
    assert not (tmp_path / "a.jsonl").exists()


# ---- Memory


async def eventful(battle):
    """Leave something of every kind in flight: timers, a queued press, listeners, a subscriber."""
    async with battle.events() as events:
        started = await battle.send(Press(who=1, ability="slash", id="remembered"))
        battle.listen(1, started.action, lambda _: battle.submit(Look()))
        battle.unlisten(battle.listen(1, started.action, explode))
        await battle.send(Press(who=2, ability="grip"))
        await battle.send(Apply(effects=(effects.Grant(status="enrage"),)))
        await battle.send(Press(who=2, ability="hum"))
        battle.submit(KILL)
        assert [record async for record in events]


@pytest.mark.parametrize("resumed", [False, True])
async def test_reference_counts_alone_free_a_finished_battle(tmp_path, no_collector, resumed):
    async with open_arena(tmp_path) as arena:
        await arena.open("old", RULES, DUEL)
    async with open_arena(tmp_path) as arena:
        await arena.open("bystander", RULES, DUEL)
        await eventful(await arena.open("first", RULES, DUEL))  # Making the codecs leaves cycles.
        await arena.close("first")
        gc.collect()
        if resumed:
            await arena.resume()
        battle = arena.get("old") or await arena.open("new", RULES, DUEL)
        await eventful(battle)
        await arena.close(battle.id)
        await wait_all_tasks_blocked()
        battle = weakref.ref(battle)
        assert battle() is None
        assert gc.collect() == 0
