from collections import Counter
from itertools import accumulate

import orjson
import pytest
import trio
from actors.hosting.arena_kit import SLASH, assert_sound, events_of, explode
from kit import DUEL, RULES, rules_with
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import SyncBattle
from tiltyard.actors.hosting import ArenaClosed, IdTaken, Recovery, open_arena
from tiltyard.combat import Hooks
from tiltyard.logs import LogReader
from tiltyard.messages import End, Fact, Look, Press, Reason, Settle, Wait, effects

HEXING = rules_with("""
[abilities.hex]
markers = [{ name = "hit", at = 0, effects = [{ do = "custom", hook = "curse" }] }]
""")
HOOKS = Hooks(effects={"curse": lambda victim: [effects.Damage(amount=victim.health // 10)]})
ROSTER = (DUEL[0], DUEL[1] | {"armour": 10, "round_attack": 6})  # so that dice are thrown
SCRIPT = (
    Press(id=1, ability="jab"),
    Wait(id=2, ticks=12),
    Press(id=3, ability="slash"),
    Press(id=4, who=2, ability="hex"),
    Fact(id=5, status="whetted"),
    Settle(id=6),
    Wait(id=7, ticks=40),
    End(id=8),
)


def logged(path, script=SCRIPT):
    """The bytes of a whole log, which has a footer."""
    with SyncBattle(HEXING, ROSTER, seed=3, id="duel", log=path, hooks=HOOKS) as battle:
        for command in script:
            battle.send(command)
    return path.read_bytes()


def cut_short(path, id="duel", script=SCRIPT[:3]):
    """Leave the log of a battle that was not over when its process died."""
    lines = logged(path, script).replace(b'"battle":"duel"', f'"battle":"{id}"'.encode())
    path.write_bytes(b"".join(lines.splitlines(keepends=True)[:-1]))
    return path.read_bytes()


async def finish(arena):
    """Resume, and send whatever part of the script had not been logged."""
    path = arena.folder / "duel.jsonl"
    sent = events_of(path).count("input")
    assert await arena.resume(HOOKS) == Recovery(("duel",), {})
    for command in SCRIPT[sent:]:
        await arena.get("duel").send(command)
    await arena.sleep("duel")
    return path.read_bytes()


async def test_a_log_cut_anywhere_goes_on_to_the_very_same_bytes(tmp_path):
    path = tmp_path / "duel.jsonl"
    whole = logged(path)
    assert_sound(path)
    *ends, size = accumulate(map(len, whole.splitlines(keepends=True)))
    around_each_end = {end + offset for end in ends for offset in (-1, 0, 1)}
    through_a_record = range(ends[9], ends[10], 7)
    async with open_arena(tmp_path, synced=False) as arena:
        for cut in sorted({*around_each_end, *through_a_record, size - 2}):
            path.write_bytes(whole[:cut])
            assert await finish(arena) == whole, f"cut at {cut}"


async def test_a_paced_log_with_batches_and_reactions_resumes_from_every_record(
    tmp_path, mock_clock
):
    path = tmp_path / "duel.jsonl"
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL, seed=0)
        started, _ = await battle.send_together(SLASH, Press(who=2, ability="grip"))
        battle.listen(1, started.action, lambda _: battle.submit(Press(ability="dodge")))
        await battle.wait_quiet()
        mock_clock.jump(1)
        await battle.send(Look())
    lines = path.read_bytes().splitlines(keepends=True)
    assert any(b'"reaction":true' in line for line in lines)
    async with open_arena(tmp_path, synced=False) as arena:
        for kept in range(1, len(lines) + 1):
            path.write_bytes(b"".join(lines[:kept]))
            assert await arena.resume() == Recovery(("duel",), {})
            mock_clock.jump(1)
            await arena.close("duel")
            assert_sound(path)


async def test_the_zeros_that_a_power_cut_may_leave_are_dropped(tmp_path):
    path = tmp_path / "duel.jsonl"
    whole = logged(path)
    path.write_bytes(whole[:-900] + bytes(5000))
    async with open_arena(tmp_path) as arena:
        assert await finish(arena) == whole


async def test_a_resent_command_gets_its_first_answer_and_is_not_applied_twice(tmp_path):
    zap, fact = Press(ability="zap", id="zap"), Fact(status="whetted", id="fact")
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL, meta={"room": 4})
        first = await battle.send(zap)
        taken = await battle.send(fact)
    async with open_arena(tmp_path) as arena:
        await arena.resume()
        battle = arena.get("duel")
        assert await battle.send(zap) == first
        assert await battle.send(fact) == taken
        assert (battle.view(2).health, battle.meta) == (90, {"room": 4})
        await arena.close("duel")
    assert_sound(tmp_path / "duel.jsonl")


async def test_a_paced_battle_goes_on_from_its_last_tick_and_no_other_is_paced(
    tmp_path, mock_clock
):
    async with open_arena(tmp_path) as arena:
        for id in ("paced", "by_hand"):
            await (await arena.open(id, RULES, DUEL, paced=id == "paced")).send(SLASH)
    mock_clock.jump(3600)
    async with open_arena(tmp_path) as arena:
        await arena.resume()
        mock_clock.jump(1)
        await wait_all_tasks_blocked()
        battles = map(arena.get, ("paced", "by_hand"))
        assert [(each.tick, each.view(2).health) for each in battles] == [(60, 80), (0, 100)]
        await arena.close("paced")
    assert_sound(tmp_path / "paced.jsonl")


async def test_the_listeners_of_the_old_process_are_not_mistaken_for_new_ones(tmp_path):
    heard = []
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL, paced=False)
        battle.listen(1, (await battle.send(SLASH)).action, explode)
    async with open_arena(tmp_path) as arena:
        await arena.resume()
        battle = arena.get("duel")
        battle.listen(1, 1, heard.append)
        await battle.advance(30)
        await arena.close("duel")
    assert [ending.reason for ending in heard] == [Reason.COMPLETED]
    assert_sound(tmp_path / "duel.jsonl")


async def test_a_battle_that_was_over_gets_its_footer_and_is_announced(tmp_path):
    cut_short(tmp_path / "duel.jsonl", script=SCRIPT)
    tell, departures = trio.open_memory_channel(1)
    async with open_arena(tmp_path, on_leave=tell.send_nowait) as arena:
        await arena.resume(HOOKS)
        assert (await departures.receive()).outcome.reason is Reason.STOPPED
        assert_sound(tmp_path / "duel.jsonl")


def without_rules(log):
    header, rest = log.split(b"\n", 1)
    return orjson.dumps(orjson.loads(header) | {"rules": 7}) + b"\n" + rest


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda log: log.replace(b'"amount":10', b'"amount":11', 1), "no longer replays from seq"),
        (lambda log: log.replace(b'{"seq":3,', b"{seq"), "bad.jsonl:4: is damaged"),
        (lambda log: log.replace(b'"battle":"bad"', b'"battle":"b"'), "is the log of battle 'b'"),
        (lambda log: log.replace(b'"format":3', b'"format":4'), "upgrade it"),
        (lambda log: log[:50], "no whole header"),
        (without_rules, "bad.jsonl: cannot be resumed"),
    ],
)
async def test_a_log_that_does_not_replay_is_reported_and_left_untouched(tmp_path, spoil, why):
    bad = tmp_path / "bad.jsonl"
    spoilt = spoil(cut_short(bad, "bad") + b'{"seq":')
    bad.write_bytes(spoilt)
    cut_short(tmp_path / "duel.jsonl")
    async with open_arena(tmp_path) as arena:
        report = await arena.resume(HOOKS)
        assert report.resumed == ("duel",)
        assert why in report.failed["bad"]
        with pytest.raises(IdTaken, match="already exists"):
            await arena.open("bad", RULES, DUEL)
    assert bad.read_bytes() == spoilt


async def test_each_battle_may_have_its_own_hooks_and_none_resumes_without(tmp_path):
    logs = {id: cut_short(tmp_path / f"{id}.jsonl", id) for id in ("a", "b", "c")}
    async with open_arena(tmp_path) as arena:
        report = await arena.resume({"a": HOOKS, "b": Hooks()}.__getitem__)
        assert report.resumed == ("a",)
        assert "unknown effect hook 'curse'" in report.failed["b"]
        assert "KeyError" in report.failed["c"]
        assert (tmp_path / "b.jsonl").read_bytes() == logs["b"]
        assert await arena.resume(HOOKS) == Recovery(("b", "c"), {})
        await arena.get("b").send(Press(who=2, ability="hex"))
        assert arena.get("b").view(1).health == 90
        assert arena.statistics().resumed == 3


async def test_what_has_nothing_to_resume_is_passed_over(tmp_path):
    whole = logged(tmp_path / "duel.jsonl")
    (tmp_path / "never_answered.jsonl").touch()
    for stray in ("notes.txt", "._duel.jsonl"):
        (tmp_path / stray).write_text("not a log")
    async with open_arena(tmp_path) as arena:
        for finished in (whole, whole[:-1], whole.replace(b"\n", b"\r\n")):
            (tmp_path / "duel.jsonl").write_bytes(finished)
            assert await arena.resume() == Recovery((), {})
            assert (tmp_path / "duel.jsonl").read_bytes() == finished
        await arena.open("never_answered", RULES, DUEL)
        assert await arena.resume() == Recovery((), {})


async def test_strange_entries_in_the_folder_are_reported(tmp_path):
    (tmp_path / "folder.jsonl").mkdir()
    cut_short(tmp_path / "duel (copy).jsonl")
    async with open_arena(tmp_path) as arena:
        assert set((await arena.resume(HOOKS)).failed) == {"folder", "duel (copy)"}


async def test_other_tasks_have_their_turns_while_a_long_log_replays(tmp_path, monkeypatch):
    cut_short(tmp_path / "duel.jsonl", script=[Look()] * 300)
    turns, turn_of_each_record = 0, []

    def records(reader):
        for _, _, record in reader.lines():
            turn_of_each_record.append(turns)
            yield record

    async def bystander():
        nonlocal turns
        while True:
            turns += 1
            await trio.lowlevel.checkpoint()

    monkeypatch.setattr(LogReader, "__iter__", records)
    async with open_arena(tmp_path) as arena, trio.open_nursery() as nursery:
        nursery.start_soon(bystander)
        await arena.resume(HOOKS)
        nursery.cancel_scope.cancel()
    assert len(turn_of_each_record) > 600
    assert max(Counter(turn_of_each_record).values()) < 50


@pytest.mark.parametrize("how", ["cancelled", "drained"])
async def test_a_resume_that_is_cut_off_starts_nothing_and_loses_nothing(tmp_path, how):
    logs = {id: cut_short(tmp_path / f"{id}.jsonl", id) for id in ("a", "b")}

    def hooks(id):
        if id == "b" and how == "cancelled":
            nursery.cancel_scope.cancel()
        elif id == "b":
            nursery.start_soon(arena.drain)
        return HOOKS

    async with open_arena(tmp_path) as arena:
        async with trio.open_nursery() as nursery:
            with pytest.raises(ArenaClosed):
                await arena.resume(hooks)
        assert arena.statistics().resumed == 0
    assert {id: (tmp_path / f"{id}.jsonl").read_bytes() for id in logs} == logs
