"""Does memory stay flat under `manage_collector`, with battles opening and closing?

uv run python benchmarks/soak.py [--minutes N] [--battles N]
"""

import argparse

import trio
from density import MANY, population
from workload import resident_kib

SAMPLES = 10


async def soak(minutes: float, size: int) -> None:
    async with population(paced=True) as battles:
        await battles.grow(size)
        print("minute  closed  resident MiB  p99 ms")
        for sample in range(1, SAMPLES + 1):
            p99 = await battles.p99(minutes * 60 / SAMPLES)
            closed, mib = battles.arena.statistics().finished, resident_kib() / 1024
            print(
                f"{minutes * sample / SAMPLES:6.1f}  {closed:6}  {mib:12.1f}  {p99 * 1000:6.1f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=18)
    parser.add_argument("--battles", type=int, default=MANY)
    arguments = parser.parse_args()
    trio.run(soak, arguments.minutes, arguments.battles)
