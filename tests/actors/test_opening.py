"""Where a battle's log goes: a file, the host's logger, both or neither."""

import asyncio
import errno
import logging
import os

import pytest
import structlog
import trio
from kit import DUEL, GOBLIN, HERO, RULES
from log_kit import records_of
from structlog.testing import LogCapture

from tiltyard.actors import SyncBattle, open_battle, replay
from tiltyard.logs import LogError, LogReader
from tiltyard.messages import BadInput, Press


async def fight(roster=DUEL, **options):
    async with open_battle(RULES, roster, **options) as battle:
        await battle.send(Press(ability="slash"))
        await battle.advance(30)


def host_logger(level):
    capture = LogCapture()
    wrapper = structlog.make_filtering_bound_logger(level)
    return structlog.wrap_logger(None, [capture], wrapper).bind(shard=3), capture.entries


async def test_the_hosts_logger_gets_each_record_with_its_own_context(tmp_path):
    logger, entries = host_logger(logging.INFO)
    await fight(log=tmp_path / "a.jsonl", logger=logger)
    context = {"shard": 3, "log_level": "info"}
    assert entries == [record | context for record in records_of(tmp_path / "a.jsonl")]


async def test_the_hosts_level_filter_cannot_thin_the_file(tmp_path):
    logger, entries = host_logger(logging.ERROR)
    await fight(log=tmp_path / "a.jsonl", logger=logger)
    replayed = replay(LogReader(tmp_path / "a.jsonl"))
    assert (entries, replayed.difference, replayed.finished) == ([], None, True)


async def test_the_hosts_global_configuration_cannot_thin_the_file(tmp_path):
    def drop(logger, method, record):
        raise structlog.DropEvent

    structlog.configure(processors=[drop])
    try:
        await fight(log=tmp_path / "a.jsonl")
    finally:
        structlog.reset_defaults()
    assert replay(LogReader(tmp_path / "a.jsonl")).finished


async def test_nothing_is_printed_or_configured_unasked(tmp_path, capfd):
    await fight()
    await fight(log=tmp_path / "a.jsonl")
    assert tuple(capfd.readouterr()) == ("", "")
    assert not structlog.is_configured()


async def test_an_existing_log_is_never_overwritten(tmp_path):
    path = tmp_path / "a.jsonl"
    await fight(log=path)
    first = path.read_bytes()
    with pytest.raises(LogError, match="already exists"):
        await fight(log=path)
    with pytest.raises(LogError, match="already exists"):
        SyncBattle(RULES, DUEL, log=path)
    assert path.read_bytes() == first


async def test_of_two_battles_that_open_one_file_at_once_only_one_gets_it(tmp_path):
    refused = []

    async def contend():
        try:
            await fight(log=tmp_path / "a.jsonl")
        except LogError as error:
            refused.append(error)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(contend)
        nursery.start_soon(contend)
    assert len(refused) == 1
    assert replay(LogReader(tmp_path / "a.jsonl")).finished


async def test_a_bad_roster_is_refused_before_any_log_is_created(tmp_path):
    with pytest.raises(BadInput, match=r"combatants\[2\].health"):
        await fight([HERO, GOBLIN | {"health": 0}], log=tmp_path / "a.jsonl")
    assert list(tmp_path.iterdir()) == []


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="no option 'sead'"):
        SyncBattle(RULES, DUEL, sead=1)


async def test_without_a_seed_each_battle_draws_its_own_and_logs_it(tmp_path):
    paths = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    for path in paths:
        await fight([HERO, GOBLIN | {"armour": 10}], log=path)
        assert replay(LogReader(path)).difference is None
    first, second = (records_of(path)[0] for path in paths)
    assert first["seed"] != second["seed"]
    assert (first["battle"], second["battle"]) == ("a", "b")


def test_the_wrong_kind_of_argument_is_named():
    with pytest.raises(TypeError, match="load_rules"):
        SyncBattle("rules.toml", DUEL)
    with pytest.raises(TypeError, match=r"Hooks\(effects"):
        SyncBattle(RULES, DUEL, hooks={"leech": print})


def test_a_callback_that_would_never_be_awaited_is_refused():
    async def callback(_): ...

    with SyncBattle(RULES, DUEL) as battle:
        with pytest.raises(TypeError, match="never awaited"):
            battle.listen(1, 1, callback)
        with pytest.raises(TypeError, match="never awaited"):
            battle.watch(callback)


def test_an_asyncio_host_is_pointed_to_its_own_api_before_a_log_is_made(tmp_path):
    async def host():
        async with open_battle(RULES, DUEL, log=tmp_path / "log.jsonl"):
            pass

    with pytest.raises(RuntimeError, match=r"hosting\.aio"):
        asyncio.run(host())
    assert not (tmp_path / "log.jsonl").exists()


def close_on_trio(path):
    async def run():
        async with open_battle(RULES, DUEL, log=path):
            pass

    trio.run(run)


def close_without_tasks(path):
    SyncBattle(RULES, DUEL, log=path).close()


@pytest.mark.parametrize("close", [close_on_trio, close_without_tasks])
def test_closing_syncs_the_whole_log_and_its_name_or_raises(close, path, monkeypatch):
    def refuse(_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
    close(path)
    assert [each.st_ino for each in synced] == [path.stat().st_ino, path.parent.stat().st_ino]
    assert synced[0].st_size == path.stat().st_size
    monkeypatch.setattr(os, "fsync", refuse)
    close(os.devnull)
    with pytest.raises(LogError, match=r"other\.jsonl: cannot write the log"):
        close(path.with_name("other.jsonl"))
