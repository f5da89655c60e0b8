"""The time to play on: three servers on one PostgreSQL behind nginx, and what befalls them.

python benchmarks/failover.py --battles 12 --rounds 3

A figure is the longest that any client waited for one answer. It needs nginx and PostgreSQL, and
makes the same checks as the ordeal in the tests.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import trio

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import postgres
from actors.hosting.server.cluster import TROUBLES, open_cluster


async def measure(battles: int, rounds: int) -> None:
    waits = defaultdict(list)
    with postgres.cluster() as database, TemporaryDirectory() as folder:
        database.start()
        async with open_cluster(database, Path(folder), battles) as cluster:
            for trouble in TROUBLES * rounds:
                waits[trouble.__name__].append(await cluster.suffer(trouble))
    for name, seconds in waits.items():
        print(f"{name:17} median {median(seconds):.2f} s, worst {max(seconds):.2f} s")
    answers = sum(len(witness.answers) for witness in cluster.witnesses)
    print(f"{len(cluster.witnesses)} clients had {answers} answers, none lost or doubled")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--battles", type=int, default=12, help="nginx lets in 32 at most")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    trio.run(measure, given.battles, given.rounds)
