"""Thousands of battles in one arena: CPU for each attack, time to an answer, and idle cost.

Each population lives in a process of its own, under `manage_collector` as `serve` is.
"""

import statistics
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from multiprocessing.connection import Connection

import trio
from workload import DUEL, RULES, Figures, apart, attack, compare, resident_kib

from tiltyard.actors import Battle
from tiltyard.actors.hosting import Arena, manage_collector, open_arena
from tiltyard.combat import bundled_rules
from tiltyard.messages import Press

FEW, MANY, WITH_ROUNDS = 100, 5000, 600
AT_ONCE = 100  # attacks under way, whatever the population
ARRIVALS_PER_SECOND = 400  # a quarter of a second apart in each of 100 battles, so none is refused
ARRIVALS_PER_TURNOVER = 21  # divides neither population, so that every battle is closed in time


class Population:
    """Battles that are used in turn, and of which the oldest is replaced now and then."""

    def __init__(self, arena: Arena, paced: bool) -> None:
        self.arena = arena
        self._paced = paced
        self._battles: deque[Battle] = deque()
        self._ids = map(str, count())

    async def grow(self, size: int) -> None:
        while missing := size - len(self._battles):
            async with trio.open_nursery() as nursery:
                for _ in range(min(missing, AT_ONCE)):
                    nursery.start_soon(self._open)

    async def cpu_per_attack(self, attacks: int, at_once: int = AT_ONCE) -> float:
        async def keep_attacking() -> None:
            for _ in range(attacks // at_once):
                battle = self._battles.popleft()
                await attack(battle)
                self._battles.append(battle)

        began = time.process_time()
        async with trio.open_nursery() as nursery:
            for _ in range(at_once):
                nursery.start_soon(keep_attacking)
        return (time.process_time() - began) / attacks

    async def p99(self, seconds: float) -> float:
        """Timed from each scheduled arrival, so that a stall counts against all that it delays."""
        waits: list[float] = []

        async def press(battle: Battle, scheduled: float, last: bool) -> None:
            await battle.send(Press(ability="attack"))
            waits.append(trio.current_time() - scheduled)
            if last:
                await self.arena.close(battle.id)
                (self.arena.folder / f"{battle.id}.jsonl").unlink()

        async with trio.open_nursery() as nursery:
            began = trio.current_time()
            for arrival in range(int(seconds * ARRIVALS_PER_SECOND)):
                scheduled = began + arrival / ARRIVALS_PER_SECOND
                if scheduled > trio.current_time():
                    await trio.sleep_until(scheduled)
                battle, last = self._battles.popleft(), arrival % ARRIVALS_PER_TURNOVER == 0
                nursery.start_soon(press, battle, scheduled, last)
                if last:
                    nursery.start_soon(self._open)
                else:
                    self._battles.append(battle)
        return statistics.quantiles(waits, n=100)[98]

    async def idle_cpu(self, seconds: float) -> float:
        began = time.process_time()
        await trio.sleep(seconds)
        return (time.process_time() - began) / seconds

    async def _open(self) -> None:
        self._battles.append(await self.arena.open(next(self._ids), RULES, DUEL, paced=self._paced))


@asynccontextmanager
async def population(
    paced: bool, managed: bool = True, synced: bool = True
) -> AsyncIterator[Population]:
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        if managed:
            await stack.enter_async_context(manage_collector())
        yield Population(await stack.enter_async_context(open_arena(folder, synced=synced)), paced)


async def _serve(pipe: Connection, size: int, paced: bool, managed: bool = True) -> None:
    async with population(paced, managed) as battles:
        await battles.grow(1)
        before = resident_kib()
        await battles.grow(size)
        idle_kib = (resident_kib() - before) / (size - 1)
        await trio.sleep(1.2)  # Growing this fast earns a full collection, within the second.
        while request := await trio.to_thread.run_sync(pipe.recv):
            name, *arguments = request
            pipe.send(idle_kib if name == "idle_kib" else await getattr(battles, name)(*arguments))


def cost_5000_vs_100(quick: bool) -> Figures:
    repeats = 2 if quick else 7
    with apart(_serve, MANY, False) as many, apart(_serve, FEW, False) as few:
        few("idle_kib")  # Both have started before either is timed.
        ratio, cost, _ = compare(
            repeats, lambda: many("cpu_per_attack", MANY), lambda: few("cpu_per_attack", MANY)
        )
    return {"cost_5000_vs_100": ratio, "cpu_us_per_attack_at_5000": cost * 1e6}


def p99_5000_vs_100(quick: bool) -> Figures:
    seconds, repeats = (1, 2) if quick else (15, 3)
    with apart(_serve, MANY, True) as many, apart(_serve, FEW, True) as few:
        few("idle_kib")
        idle = many("idle_cpu", 0.5 if quick else 5)
        ratio, at_many, at_few = compare(
            repeats, lambda: many("p99", seconds), lambda: few("p99", seconds)
        )
        figures: Figures = {
            "p99_5000_vs_100": ratio,
            "p99_ms_at_5000": at_many * 1000,
            "p99_ms_at_100": at_few * 1000,
            "idle_kib": many("idle_kib"),
            "idle_cpu_percent_at_5000": idle * 100,
        }
    if not quick:
        with apart(_serve, MANY, True, False) as unmanaged:
            figures["p99_ms_at_5000_default_collector"] = unmanaged("p99", seconds * repeats) * 1000
    return figures


async def _idle_with_rounds(pipe: Connection, seconds: float) -> None:
    async with population(paced=True) as battles:
        for id in range(WITH_ROUNDS):
            await battles.arena.open(str(id), bundled_rules(), DUEL)
        while await trio.to_thread.run_sync(pipe.recv):
            pipe.send(await battles.idle_cpu(seconds))


def idle_with_rounds(quick: bool) -> Figures:
    """Nobody presses anything, but the bundled rules settle a round every two seconds."""
    with apart(_idle_with_rounds, 2 if quick else 20) as battles:
        return {"idle_cpu_percent_at_600_with_rounds": battles("measure") * 100}
