import json
import signal
import subprocess
import sys

import pytest
import trio
from actors.hosting.arena_kit import SLASH, assert_sound, events_of, until
from kit import CONFORMANCE, DUEL, RULES
from postgres import PASSWORD, cluster

from tiltyard.actors import BattleClosed
from tiltyard.actors.hosting import (
    BattleFinished,
    IdTaken,
    NoSuchBattle,
    StorageDown,
    TakenOver,
    open_arena,
)
from tiltyard.logs import LogError, LogReader
from tiltyard.logs.database import Database, is_url
from tiltyard.messages import Look, Press, Reason

ZAP = Press(ability="zap", id="zap")


@pytest.fixture
def no_checks(monkeypatch):
    """An arena learns of a takeover only by using the battle."""
    monkeypatch.setattr("tiltyard.actors.hosting.upkeep.CLAIM_CHECK_SECONDS", 3600)


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr("tiltyard.actors.hosting.upkeep.CLAIM_CHECK_SECONDS", 0.01)


async def test_a_battle_outlives_its_arena_and_is_finished_by_another(database):
    async with open_arena(database.url) as arena:
        first = await (await arena.open("duel", RULES, DUEL, meta={"room": "龙"})).send(ZAP)
    async with open_arena(database.url) as arena:
        assert (arena.name, arena.folder) == (database.name, None)
        assert (await arena.header("duel"))["meta"] == {"room": "龙"}
        with pytest.raises(IdTaken):
            await arena.open("duel", RULES, DUEL)
        assert (await arena.resume()).resumed == ("duel",)
        assert await arena.get("duel").send(ZAP) == first
        await arena.close("duel")
        assert (await arena.outcome("duel")).reason is Reason.STOPPED
        assert [(each.id, each.finished) for each in await arena.listing()] == [("duel", True)]
        with pytest.raises(BattleFinished):
            await arena.wake("duel")
        for ask in (arena.wake, arena.header, arena.outcome):
            with pytest.raises(NoSuchBattle):
                await ask("other")
    assert_sound(f"{database.url}#duel")


async def test_of_two_arenas_that_open_one_id_at_once_one_gets_it(database):
    async def try_to_open(arena, id):
        try:
            opened.append((await arena.open(id, RULES, DUEL)).id)
        except IdTaken:
            refused.append(id)

    opened, refused, ids = [], [], list("abcdefgh")
    async with open_arena(database.url) as one, open_arena(database.url) as other:
        async with trio.open_nursery() as nursery:
            for id in ids:
                nursery.start_soon(try_to_open, one, id)
                nursery.start_soon(try_to_open, other, id)
        assert sorted(opened) == sorted(refused) == ids


@pytest.mark.parametrize("command", [ZAP, SLASH, Look()], ids=["resent", "new", "look"])
async def test_the_last_owner_can_neither_write_nor_answer(database, no_checks, command):
    tell, departures = trio.open_memory_channel(1)
    async with (
        open_arena(database.url, on_leave=tell.send_nowait) as old,
        open_arena(database.url) as new,
    ):
        stale, heard = await old.open("duel", RULES, DUEL, paced=False), []
        await stale.send(ZAP)
        stale.watch(heard.append)
        assert (await new.wake("duel")).view(2).health == 90
        with pytest.raises(BattleClosed, match="taken the battle over"):
            await stale.send(command)
        assert isinstance((await departures.receive()).error, TakenOver)
        assert (heard, old.statistics().failed, old.healthy) == ([], 0, True)
        await new.close("duel")
    assert events_of(f"{database.url}#duel").count("input") == 2
    assert_sound(f"{database.url}#duel")


async def test_the_last_owner_shows_no_view_though_that_writes_nothing(database, no_checks):
    async with open_arena(database.url) as old, open_arena(database.url) as new:
        stale, seen = await old.open("duel", RULES, DUEL, paced=False), []
        await new.wake("duel")
        stale.observe(lambda: stale.view(1), seen.append)
        await until(lambda: stale.closed)
        assert seen == []


async def test_an_idle_battle_hears_that_it_was_taken_over(database, quick_checks):
    tell, departures = trio.open_memory_channel(2)
    async with (
        open_arena(database.url, on_leave=tell.send_nowait) as old,
        open_arena(database.url) as new,
    ):
        for id in ("kept", "taken"):
            await old.open(id, RULES, DUEL, paced=False)
        await new.wake("taken")
        assert (await departures.receive()).id == "taken"
        assert (await old.get("kept").send(ZAP)).accepted


async def test_waking_takes_a_battle_back_with_all_that_happened_elsewhere(database, no_checks):
    async with open_arena(database.url) as one, open_arena(database.url) as other:
        battle = await one.open("duel", RULES, DUEL, paced=False)
        assert await one.wake("duel") is battle
        for number, arena in enumerate([other, one, other, one], start=1):
            battle = await arena.wake("duel")
            await battle.send(Press(ability="zap"))
            await battle.advance(60)
            assert battle.view(2).health == 100 - 10 * number
        await one.close("duel")
    assert_sound(f"{database.url}#duel")


async def test_a_commit_whose_outcome_is_unknown_is_written_once(database, no_checks, monkeypatch):
    query, sent = Database.query, []

    def every_other_reply_is_lost(self, statement, values=None):
        rows = query(self, statement, values)
        if "tiltyard_chunks SELECT" in statement:
            sent.append(statement)
            if len(sent) % 2:
                raise StorageDown("the connection was lost")
        return rows

    async with open_arena(database.url) as arena:
        monkeypatch.setattr(Database, "query", every_other_reply_is_lost)
        battle = await arena.open("duel", RULES, DUEL, paced=False)
        battle.submit(ZAP)
        await until(lambda: not arena.healthy)
        await battle.send(Look())  # It joins the second try.
        await arena.close("duel")
    assert events_of(f"{database.url}#duel").count("input") == 3
    assert_sound(f"{database.url}#duel")


async def test_answers_are_held_through_a_crash_of_the_database(database, quick_checks, events):
    async with open_arena(database.url) as arena, trio.open_nursery() as nursery:
        battle = await arena.open("duel", RULES, DUEL)
        await battle.send(ZAP)
        database.stop()
        await until(lambda: not arena.healthy)  # though nothing is being written
        promise = battle.submit(SLASH)
        nursery.start_soon(arena.open, "late", RULES, DUEL)
        with pytest.raises(StorageDown) as down:
            await arena.wake("other")
        assert not promise.done
        database.start()
        assert (await battle.wait(promise)).accepted
        await until(lambda: arena.healthy)
        for id in ("duel", "late"):
            await arena.close(id)
            assert_sound(f"{database.url}#{id}")
    assert {"storage_down", "storage_back"} <= {each["event"] for each in events}
    assert PASSWORD not in f"{events} {down.value}"


OWNER = """
import sys, trio
from tiltyard.actors import BattleClosed
from tiltyard.actors.hosting import open_arena
from tiltyard.messages import Press

async def main():
    async with open_arena(sys.argv[1]) as arena:
        battle = await arena.wake("duel")
        print("awake", flush=True)
        while id := sys.stdin.readline().strip():
            try:
                await battle.send(Press(ability="zap", id=id))
                print("answered", flush=True)
            except BattleClosed:
                print("closed", flush=True)

trio.run(main)
"""


async def test_an_owner_that_freezes_in_mid_write_holds_up_nobody_and_is_fenced(database):
    async def tell(line):
        await owner.stdin.send_all(line + b"\n")

    async def reply():
        line = b""
        while (byte := await owner.stdout.receive_some(1)) not in b"\n":
            line += byte
        return line

    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    async with open_arena(database.url) as arena:
        await arena.open("duel", RULES, DUEL, paced=False)
        await arena.sleep("duel")
        command = [sys.executable, "-c", OWNER, database.url]
        owner = await trio.lowlevel.open_process(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        try:
            assert await reply() == b"awake"
            with database.connect() as connection, connection.transaction():
                connection.execute("SELECT FROM tiltyard_battles FOR UPDATE")
                await tell(b"before")
                await until(lambda: database.query(waiting))
                owner.send_signal(signal.SIGSTOP)
            await until(lambda: "input" in events_of(f"{database.url}#duel"))
            assert (await arena.wake("duel")).view(2).health == 90
            owner.send_signal(signal.SIGCONT)
            assert await reply() == b"answered"  # That one is in the log, and the new owner has it.
            await tell(b"after")
            assert await reply() == b"closed"
        finally:
            owner.kill()
            await owner.wait()
        await arena.close("duel")
    commands = [each.get("command") for each in LogReader(f"{database.url}#duel")]
    assert "before" in commands
    assert "after" not in commands
    assert_sound(f"{database.url}#duel")


@pytest.mark.parametrize(
    ("setting", "used"),
    [("off", "on"), ("local", "on"), ("remote_write", "on"), ("remote_apply", "remote_apply")],
)
async def test_a_database_that_is_set_not_to_sync_still_syncs_an_answer(database, setting, used):
    async with open_arena(f"{database.url}?options=-csynchronous_commit%3D{setting}") as arena:
        column = "synced text DEFAULT current_setting('synchronous_commit')"
        database.query(f"ALTER TABLE tiltyard_chunks ADD {column}")
        await arena.open("duel", RULES, DUEL)
    assert database.query("SELECT DISTINCT synced FROM tiltyard_chunks") == [(used,)]


async def test_nothing_is_answered_while_a_standby_that_is_required_is_absent(database):
    def require(names):
        database.query(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        database.stop("fast")
        database.start()

    waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    async with open_arena(f"{database.url}?options=-csynchronous_commit%3Dlocal") as arena:
        battle = await arena.open("duel", RULES, DUEL, paced=False)
        try:
            require("absent")
            promise = battle.submit(ZAP)
            await until(lambda: database.query(waiting))
            first = database.query(waiting)
            database.query(f"SELECT pg_cancel_backend(pid) FROM ({waiting}) AS it")
            await until(lambda: promise.done or database.query(waiting) not in ([], first))
            assert not promise.done
        finally:
            require("")
        assert (await battle.wait(promise)).accepted


async def test_of_two_hosts_the_primary_is_used_and_a_standby_alone_is_refused(database):
    with cluster() as standby:
        standby.become_a_standby()
        both = database.url.replace("@", f"@127.0.0.1:{standby.port},")
        async with open_arena(both) as arena:
            assert (await (await arena.open("duel", RULES, DUEL)).send(ZAP)).accepted
        with pytest.raises(LogError, match="read-only"):
            await open_arena(standby.url).__aenter__()


@pytest.mark.parametrize("lacking", ["SELECT", "INSERT", "UPDATE", "DELETE"])
async def test_a_role_that_lacks_a_privilege_is_refused_at_the_start(database, lacking):
    async with open_arena(database.url):
        role = f"no_{lacking.lower()}"
        database.query(f"""
            CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; GRANT USAGE ON SCHEMA public TO {role};
            GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}
        """)
    url = database.url.replace("//arena", f"//{role}")
    async with open_arena(url, keep_finished_seconds=60) as arena:
        await arena.close((await arena.open("duel", RULES, DUEL)).id)
    database.query(f"REVOKE {lacking} ON ALL TABLES IN SCHEMA public FROM {role}")
    with pytest.raises(LogError, match=r"permission denied for table tiltyard_.*role needs"):
        await open_arena(url).__aenter__()


async def test_a_database_with_unusual_settings_works(database, tiltyard):
    database.query("CREATE DATABASE odd ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    for setting in (
        "DateStyle = 'SQL, DMY'",
        "TimeZone = 'Asia/Kathmandu'",
        "bytea_output = escape",
        "default_transaction_isolation = serializable",
    ):
        database.query(f"ALTER DATABASE odd SET {setting}")
    url = database.url.removesuffix("postgres") + "odd"
    async with open_arena(url) as arena:
        first = await (await arena.open("duel", RULES, DUEL, meta="龙")).send(ZAP)
    async with open_arena(url) as arena:
        assert (await arena.resume()).resumed == ("duel",)
        assert (await arena.get("duel").send(ZAP), arena.get("duel").meta) == (first, "龙")
    assert tiltyard("battles", url).out.startswith("duel  unfinished")


async def test_a_long_log_is_read_in_parts_and_its_checkpoint_goes_with_its_end(database):
    checkpoints = "SELECT battle FROM tiltyard_checkpoints"
    async with open_arena(database.url) as arena:
        battle = await arena.open("duel", RULES, DUEL, paced=False)
        for _ in range(20):
            await battle.send_together(*[Look(label="x" * 1000)] * 10)
        await arena.sleep("duel")
        assert database.query(checkpoints) == [("duel",)]
        await arena.wake("duel")
        await arena.close("duel")
    assert database.query(checkpoints) == []
    assert_sound(f"{database.url}#duel")


async def test_only_logs_that_have_been_finished_for_long_enough_are_removed(database):
    async with open_arena(database.url) as arena:
        for id in ("asleep", "old", "recent"):
            await arena.open(id, RULES, DUEL)
        await arena.close("old")
        await arena.close("recent")
    database.query("UPDATE tiltyard_battles SET written = '2000-01-01' WHERE id <> 'recent'")
    async with open_arena(database.url, keep_finished_seconds=3600):
        kept = "SELECT DISTINCT battle FROM tiltyard_chunks ORDER BY 1"
        await until(lambda: database.query(kept) == [("asleep",), ("recent",)])


async def test_retention_ends_an_abandoned_battle_but_none_that_runs_elsewhere(
    database, quick_checks
):
    async with open_arena(database.url) as home:
        for id in ("abandoned", "idle"):
            await home.open(id, RULES, DUEL, paced=False)
        await home.sleep("abandoned")
        age = "UPDATE tiltyard_battles SET written = '2000-01-01' WHERE id = '{}'".format
        database.query(age("idle"))
        unmarked = "SELECT id FROM tiltyard_battles WHERE written < '2001-01-01'"
        await until(lambda: not database.query(unmarked))
        # Only now: a check that began before the sleep would have marked this one too.
        database.query(age("abandoned"))
        async with open_arena(database.url, keep_unfinished_seconds=3600):
            await until(lambda: database.query("SELECT id FROM tiltyard_battles") == [("idle",)])
        assert (await home.get("idle").send(ZAP)).accepted


def test_the_log_commands_take_the_url_and_never_show_its_password(database, tiltyard, tmp_path):
    async def play():
        async with open_arena(database.url) as arena:
            for id in ("duel", "live"):
                await (await arena.open(id, RULES, DUEL)).send(ZAP)
            await arena.close("duel")

    trio.run(play)
    rules = CONFORMANCE / "rules.toml"
    url, one, live = database.url, f"{database.url}#duel", f"{database.url}#live"
    for code, shown, *arguments in [
        (0, "2 logs", "audit", url, "--live"),
        (0, f'"{database.name}#duel"', "audit", one, "--json"),
        (0, f"{database.name}#live", "replay", live),
        (0, f'"{database.name}#duel"', "replay", one, "--json"),
        (0, "joins the battle", "why", one, 2),
        (0, f"{database.name}#live", "why", url, "--command", "zap", "--json"),
        (0, "no footer", "inspect", live, "--out", tmp_path / "page.html"),
        (0, "traceEvents", "export", live),
        (0, "goblin", "recap", url),
        (0, f'"{database.name}#duel"', "whatif", one, "--drop", "1:zap", "--json"),
        (0, f'"{database.name}#live"', "whatif", url, "--rules", rules, "--json"),
        (2, "for one log", "whatif", url, "--at", 1),
        (0, "2 battles, 1 unfinished", "battles", url),
        (2, f"name one battle, as in {database.name}#duel", "replay", url),
        (2, "no such battle", "replay", f"{url}#other"),
        (2, "does not exist", "audit", f"{url}_misspelt"),
        (2, "authentication failed", "audit", url.replace(PASSWORD, PASSWORD * 2)),
    ]:
        ran = tiltyard(*arguments)
        assert (ran.code, shown in ran.out + ran.err) == (code, True), ran
        assert PASSWORD not in ran.out + ran.err
    assert PASSWORD not in (tmp_path / "page.html").read_text()
    assert [each["id"] for each in json.loads(tiltyard("battles", url, "--json").out)] == [
        "duel",
        "live",
    ]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://arena:sesame@sesame@127.0.0.1/db",
        "postgresql://arena:sesame/sesame@127.0.0.1/db",
        "postgresql://arena:sesame#sesame@127.0.0.1/db",
        "postgresql://arena:sesame%zz@127.0.0.1/db",
        "postgresql://arena:sesame%ff@127.0.0.1/db",
        "postgresql://arena:sesame@127.0.0.1/db?sesame",
        "postgresql:/arena:sesame@127.0.0.1/db",
        "postgresql+psycopg://arena:sesame@127.0.0.1/db",
        " postgresql://arena:sesame@127.0.0.1/db",
        "postgresql://arena:sesame@127.0.0.1/db\n",
        '"postgresql://arena:sesame@127.0.0.1/db"',
        "\N{LEFT DOUBLE QUOTATION MARK}postgres://arena:sesame@127.0.0.1/db",
        "jdbc:postgresql://127.0.0.1/db?password=sesame",
        "DATABASE_URL=postgres://arena:sesame@127.0.0.1/db",
        "arena:sesame@127.0.0.1/db",
        "host=127.0.0.1 password=sesame dbname=game",
        "dbname = sesame",
        "connect_timeout=5 user=sesame",
        "sslpassword=sesame",
        "Server=127.0.0.1;Password=sesame",
    ],
)
def test_a_malformed_url_is_refused_without_being_repeated(url, tiltyard, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pytest.importorskip("psycopg")
    with pytest.raises(LogError, match="a database's URL is like") as refused:
        trio.run(open_arena(url).__aenter__)
    for command in (["audit"], ["battles"], ["serve", "--demo", "--logs"], ["serve", "--store"]):
        ran = tiltyard(*command, url)
        assert ran.code == 2
        assert "sesame" not in f"{refused.value} {ran.err}"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["logs/host=a", "./host=a", "12:30", "me@home", "C:/战斗"])
def test_an_unusual_folder_is_no_database(name):
    assert not is_url(name)
