"""Three servers on one database behind nginx, with clients playing while things are done to them.

Both the ordeal and `benchmarks/failover.py` run it. Every limit and client option is the default.
"""

import signal
from collections import Counter
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial

import trio
from actors.hosting.server.harness import DUMMY, HERO, PATIENCE, SECRET, Process, free_port
from actors.hosting.server.proxy import nginx

from tiltyard.actors import replay
from tiltyard.actors.hosting import open_arena
from tiltyard.client import open_host, open_player
from tiltyard.logs import LogReader, audit

HEROES = 2
PAUSE_SECONDS = 0.1  # between an answer and that client's next command

in_thread = trio.to_thread.run_sync


class Witness:
    """A client that sends one hit after another, and keeps all that it is told."""

    def __init__(self, battle, prefix):
        self.battle, self.prefix = battle, prefix
        self.answers, self.events = {}, []
        self.longest_wait, self.asked_at = 0, 0
        self.answered = trio.Event()
        self.playing = True

    async def play(self, send):
        while self.playing:
            asked_at, pending = trio.current_time(), send()
            answer = await pending
            assert answer.accepted, answer
            self.answers[self.prefix + pending.id] = answer.record
            self.longest_wait = max(self.longest_wait, trio.current_time() - asked_at)
            self.asked_at = asked_at
            self.answered.set()
            self.answered = trio.Event()
            await trio.sleep(PAUSE_SECONDS)


class Cluster:
    def __init__(self, database, folder, stack):
        self.database, self.witnesses = database, []
        self._folder, self._stack = folder, stack
        self.servers = [self._start(free_port()) for _ in range(3)]
        ports = dict(zip((8765, 8766, 8767), (each.port for each in self.servers), strict=True))
        self.port = stack.enter_context(nginx(folder, "nginx-failover.conf", ports))

    def _start(self, port):
        server = Process(None, port=port, store=self.database.url, patient=False)
        return self._stack.enter_context(server)

    async def _restart(self, server):
        self.servers[self.servers.index(server)] = await in_thread(self._start, server.port)

    async def _busiest(self):
        counts = [await each.metric("tiltyard_battles") for each in self.servers]
        assert max(counts)
        return self.servers[counts.index(max(counts))]

    async def play_on(self):
        """Until everybody has had the answer to a command that it sent after now."""
        now = trio.current_time()
        with trio.fail_after(PATIENCE):
            for witness in self.witnesses:
                while witness.asked_at < now:
                    await witness.answered.wait()

    async def suffer(self, trouble):
        """The longest that any client waited for an answer, in seconds."""
        await self.play_on()
        for witness in self.witnesses:
            witness.longest_wait = 0
        await trouble(self)
        await self.play_on()
        return max(witness.longest_wait for witness in self.witnesses)

    async def kill(self):
        server = await self._busiest()
        server.kill()
        await self.play_on()
        await self._restart(server)

    async def freeze(self):
        """It thaws only after its battles have gone on elsewhere, with commands in its sockets."""
        server = await self._busiest()
        server.popen.send_signal(signal.SIGSTOP)
        await self.play_on()
        server.popen.send_signal(signal.SIGCONT)
        with trio.fail_after(PATIENCE):
            while await server.metric("tiltyard_connections"):
                await self.play_on()

    async def roll(self):
        for server in list(self.servers):
            assert (await server.terminate())[0] == 0
            await self._restart(server)
            await self.play_on()

    async def restart_database(self):
        await in_thread(self.database.stop)
        await in_thread(self.database.start)

    async def check(self):
        """Each log is the one history that all its clients were told, and is sound."""
        async with open_arena(self.database.url) as arena:
            for battle in await arena.listing():
                path = self._folder / f"{battle.id}.jsonl"
                path.write_bytes(await arena.read_log(battle.id, lambda log: log.read()))
        for battle in {witness.battle for witness in self.witnesses}:
            path = self._folder / f"{battle}.jsonl"
            _check_told(list(LogReader(path)), [w for w in self.witnesses if w.battle == battle])
            assert not audit(path).violations
            replayed = replay(LogReader(path))
            assert (replayed.difference, replayed.finished) == (None, True)
        for server in self.servers:
            code, errors = await server.terminate()
            assert code == 0
            assert "Traceback" not in errors, errors


TROUBLES = Cluster.kill, Cluster.freeze, Cluster.roll, Cluster.restart_database


def _check_told(log, witnesses):
    inputs = (record for record in log if record["event"] == "input" and "id" in record)
    entered = Counter(r["id"] for r in inputs if r["reason"] == "received" and r["do"] != "end")
    answers = {id: record for witness in witnesses for id, record in witness.answers.items()}
    assert entered == Counter(answers.keys())
    for id, record in answers.items():
        assert log[record["seq"]]["command"] == id
        assert log[record["seq"]]["tick"] == record["tick"]
    hits = [(r["seq"], r["tick"], r["health"]) for r in log if r["event"] == "damage"]
    assert len(hits) == len(answers)
    for player in (witness for witness in witnesses if witness.prefix):
        told = [(e["seq"], e["tick"], e["health"]) for e in player.events if e["event"] == "damage"]
        assert told == hits


@asynccontextmanager
async def open_cluster(database, folder, battles):
    """Leaving the block ends the battles, and checks them."""
    jab = [{"do": "damage", "amount": 1}]
    with ExitStack() as processes:
        cluster = Cluster(database, folder, processes)
        async with AsyncExitStack() as clients:
            hosts, players, senders = [], [], []
            for id in (f"b{number}" for number in range(battles)):
                url = f"ws://127.0.0.1:{cluster.port}/battles/{id}"
                hosts.append(host := await clients.enter_async_context(open_host(url, SECRET)))
                tokens = await host.open([HERO] * HEROES + [DUMMY])
                cluster.witnesses.append(Witness(id, ""))
                senders.append(partial(host.send, "apply", effects=jab))
                for who in range(1, HEROES + 1):
                    cluster.witnesses.append(witness := Witness(id, f"@{who}:"))
                    opening = open_player(url, tokens[who], on_event=witness.events.append)
                    players.append(await clients.enter_async_context(opening))
                    senders.append(partial(players[-1].press, "poke"))
            async with trio.open_nursery() as nursery:
                for witness, send in zip(cluster.witnesses, senders, strict=True):
                    nursery.start_soon(witness.play, send)
                yield cluster
                for witness in cluster.witnesses:
                    witness.playing = False
            for player in players:
                await player.look()  # It is connected, and has been told all.
            for host in hosts:
                host.send("end")
            for client in (*hosts, *players):
                assert (await client.ended()).code == "over"
        await cluster.check()
