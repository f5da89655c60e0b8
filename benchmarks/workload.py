"""The attack that every figure counts, and how two things are compared."""

import multiprocessing
import statistics
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import trio

from tiltyard.actors import Battle
from tiltyard.combat import read_rules
from tiltyard.messages import Fighter, Press, Side

Figures = dict[str, float | None]

ATTACK_TICKS = 10
HIT = {"name": "hit", "at": 4, "effects": [{"do": "damage", "amount": 7}]}
RULES = read_rules(
    {"abilities": {"attack": {"priority": 1, "ticks": ATTACK_TICKS, "markers": [HIT]}}}
)
HERO = Fighter(name="hero", side=Side.HERO, health=2**31 - 1)
GOBLIN = Fighter(name="goblin", side=Side.ENEMY, health=2**31 - 1)
DUEL = (HERO, GOBLIN)


async def attack(battle: Battle, **press: Any) -> None:
    """A press that starts an ability, which lands one hit and ends."""
    if not (await battle.send(Press(ability="attack", **press))).accepted:
        raise AssertionError("the attack did not start")
    await battle.advance(ATTACK_TICKS)


def compare(
    repeats: int, top: Callable[[], float], bottom: Callable[[], float]
) -> tuple[float, ...]:
    """The median of the ratios of interleaved repeats, then the median of each side."""
    pairs = [(top(), bottom()) for _ in range(repeats)]
    ratios = [above / below for above, below in pairs]
    return tuple(map(statistics.median, (ratios, *zip(*pairs, strict=True))))


def resident_kib() -> int:
    """This process's resident memory. Linux only."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0])


@contextmanager
def apart(
    serve: Callable[..., Awaitable[None]], *arguments: object
) -> Iterator[Callable[..., Any]]:
    """Run `serve(pipe, *arguments)` in a process of its own, so that heaps do not mix.

    It answers each request that it reads from the pipe, until one is None.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(serve, theirs, *arguments), daemon=True)
    process.start()
    theirs.close()

    def ask(*request: object) -> Any:
        ours.send(request)
        return ours.recv()

    try:
        yield ask
    finally:
        ours.send(None)
        process.join()


def _run(serve: Callable[..., Awaitable[None]], pipe: Connection, *arguments: object) -> None:
    trio.run(serve, pipe, *arguments)
