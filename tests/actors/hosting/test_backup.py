"""Copying a folder, and reading one whose arena did not stop cleanly."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import trio
from actors.hosting.arena_kit import assert_sound
from kit import DUEL, RULES

from tiltyard.actors.hosting import back_up, open_arena
from tiltyard.logs import LogError, LogReader
from tiltyard.logs.write_ahead import unsynced_ends
from tiltyard.messages import Look

LOOKS = [Look(id=number) for number in range(30)]
SECOND_ARENA = """
import sys, trio
from tiltyard.actors.hosting import open_arena
trio.run(open_arena(sys.argv[1]).__aenter__)
"""


async def test_a_host_that_copies_its_own_folder_keeps_the_lock(tmp_path):
    async with open_arena(tmp_path / "battles") as arena:
        await arena.open("duel", RULES, DUEL)
        shutil.copytree(arena.folder, tmp_path / "copy")
        command = [sys.executable, "-c", SECOND_ARENA, arena.folder]
        second = await trio.run_process(command, capture_stderr=True, check=False)
    assert b"another arena is using it" in second.stderr


@pytest.fixture(params=["nothing", "half", "a hole"])
def after_a_power_cut(tmp_path, request):
    """A folder as `cp battles/*` copies it, what was answered there, and the log as it was."""

    async def play():
        async with open_arena(tmp_path / "battles") as arena:
            battle = await arena.open("duel", RULES, DUEL, paced=False)
            answers = [await battle.send(each) for each in LOOKS]
            hidden = shutil.ignore_patterns(".*")
            return shutil.copytree(arena.folder, tmp_path / "cut", ignore=hidden), answers

    folder, answers = trio.run(play)
    whole = (folder / "duel.jsonl").read_bytes()
    left = {"nothing": b"", "half": whole[:-5000], "a hole": bytes(4096) + whole[4096:]}
    (folder / "duel.jsonl").write_bytes(left[request.param])
    return folder, answers, whole


async def assert_has(folder, answers):
    async with open_arena(folder) as arena:
        battle = await arena.wake("duel")
        assert [await battle.send(each) for each in LOOKS[: len(answers)]] == answers
        await arena.close("duel")
    assert_sound(folder / "duel.jsonl")


def test_the_tools_read_a_short_log_whole_and_say_so(after_a_power_cut, tiltyard):
    folder, answers, whole = after_a_power_cut
    before = {each: each.read_bytes() for each in folder.iterdir()}
    for shown, *arguments in [
        (f"{len(whole.splitlines())} records", "audit", folder, "--live"),
        (f'"size": {len(whole)}', "battles", folder, "--json"),
        (str(answers[-1].seq), "why", folder, "--command", 29),
        (f"{len(whole.splitlines())} records", "replay", folder / "duel.jsonl"),
        ("0 deaths", "recap", folder),
    ]:
        ran = tiltyard(*arguments)
        assert (ran.code or 0, shown in ran.out, "log_short" in ran.err) == (0, True, True), ran
    assert {each: each.read_bytes() for each in folder.iterdir()} == before
    trio.run(assert_has, folder, answers)


def test_a_backup_after_a_power_cut_has_whole_logs_and_nothing_else(after_a_power_cut, tiltyard):
    folder, answers, whole = after_a_power_cut
    copy = folder.with_name("backups") / "备份"
    assert "Copied 1 log " in tiltyard("backup", folder, copy).out
    assert {each.name: each.read_bytes() for each in copy.iterdir()} == {"duel.jsonl": whole}
    trio.run(assert_has, copy, answers)


@pytest.mark.parametrize("after_a_power_cut", ["half"], indirect=True)
def test_no_tool_takes_a_log_for_whole_if_the_rest_cannot_be_read(after_a_power_cut, tiltyard):
    folder = after_a_power_cut[0]
    (folder / "arena.sqlite-wal").unlink()
    (folder / "arena.sqlite").write_bytes(b"damaged" * 100)
    for command in (["audit", "--live"], ["battles"], ["backup", folder.with_name("copy")]):
        ran = tiltyard(command[0], folder, *command[1:])
        assert (ran.code, "arena.sqlite: cannot be read" in ran.err) == (2, True)
    assert not folder.with_name("copy").exists()


async def test_a_backup_of_a_busy_arena_has_all_that_was_answered_before_it(tmp_path):
    async def keep_busy():
        while True:
            await battle.send(Look(label="x" * 1000))

    async with open_arena(tmp_path / "battles") as arena, trio.open_nursery() as nursery:
        battle, answers, backups = await arena.open("duel", RULES, DUEL), [], []
        nursery.start_soon(keep_busy)
        for look in LOOKS[:5]:
            answers.append(await battle.send(look))
            backups.append((tmp_path / f"backup-{look.id}", list(answers)))
            assert await trio.to_thread.run_sync(back_up, arena.folder, backups[-1][0]) == 1
        nursery.cancel_scope.cancel()
    for backup in backups:
        await assert_has(*backup)


def test_a_backup_keeps_ages_and_privacy_and_leaves_out_half_lines(tmp_path, tiltyard):
    (folder := tmp_path / "battles").mkdir()
    (folder / "old.jsonl").write_bytes(b"{}\n" + b"x" * 40_000)
    (folder / "unanswered.jsonl").write_bytes(b"{")
    os.utime(folder / "old.jsonl", (10**9, 10**9))
    assert back_up(folder, tmp_path / "copy") == 1
    [copy] = (tmp_path / "copy").iterdir()
    assert (copy.read_bytes(), copy.stat().st_mtime) == (b"{}\n", 10**9)
    assert (copy.stat().st_mode & 0o777, copy.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    heaviest = json.loads(tiltyard("battles", folder, "--heaviest", 1, "--json").out)
    assert [each["id"] for each in heaviest] == ["old"]


@pytest.mark.parametrize(
    ("folder", "to", "cause"),
    [
        (".", ".", "never overwrites"),
        ("missing", "copy", "No such file"),
        ("postgresql://game:sesame@127.0.0.1/db", "copy", "pg_dump"),
    ],
)
def test_what_cannot_be_backed_up_is_refused(tmp_path, monkeypatch, folder, to, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(LogError, match=cause):
        back_up(folder, to)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("after_a_power_cut", ["half"], indirect=True)
def test_sqlite_files_that_change_while_they_are_copied_are_not_believed(
    after_a_power_cut, monkeypatch
):
    def copy_as_an_arena_writes(source, to):
        to.write_bytes(b"torn" * 100)
        os.utime(source, (0, 0))

    monkeypatch.setattr(shutil, "copyfile", copy_as_an_arena_writes)
    assert unsynced_ends(after_a_power_cut[0]) == {}


@pytest.mark.parametrize("after_a_power_cut", ["half"], indirect=True)
def test_readers_do_not_take_each_other_for_an_arena_and_a_link_is_followed(after_a_power_cut):
    folder, _, whole = after_a_power_cut
    (link := folder.with_name("link.jsonl")).symlink_to(folder / "duel.jsonl")
    with ThreadPoolExecutor(8) as readers:
        counts = set(readers.map(lambda _: len(list(LogReader(link))), range(100)))
    assert counts == {len(whole.splitlines())}


async def test_a_folder_that_is_running_or_was_closed_is_read_without_a_copy(tmp_path, monkeypatch):
    monkeypatch.delattr(shutil, "copyfile")
    async with open_arena(tmp_path / "战斗 #1?") as arena:
        await arena.open("duel", RULES, DUEL)
        assert unsynced_ends(arena.folder) == {}
    assert unsynced_ends(arena.folder) == {}
