"""What `mutants.py` runs against one copy of the code, each in a process of its own.

Nothing of `tiltyard` is imported until the copy is first on the path.
"""

import json
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import coverage
import pytest

MUTATED = ("combat", "actors/engine")
PASSED = "passed"
MOST_BYTES = 4 * 2**30
# Tests that need a browser, a socket or a database, or that run the code in another process.
LEFT_OUT = (
    "tests/actors/hosting/server/",
    "tests/client/",
    "tests/logs/inspector/",
    "tests/examples/bossfight_web/",
    "tests/examples/test_fastapi_app.py",
    "tests/examples/test_godot_duel.py",
    "tests/actors/hosting/test_postgres.py",
    "tests/actors/simulation/test_page.py",
    "tests/cli/test_demo.py",
    "tests/test_docs.py",
    "tests/test_firefox.py",
    "tests/test_install.py",
)
NEEDS_MORE = {"database", "browser", "page"}
OTHER_PROCESSES = "-k=not dask and not process"
CHAOS_RUNS = {
    "tests/actors/chaos/cramped.toml": 40,
    "tests/actors/chaos/vocabulary.toml": 28,
    "tests/conformance/rules.toml": 16,
    "examples/action_rpg/scenario.toml": 8,
    "examples/turn_duel/scenario.toml": 8,
    "examples/free_for_all/scenario.toml": 8,
}


def enter(tree: Path, code: Path, trial: Callable[..., object], *arguments: object) -> None:
    """`code/doing` always names what runs, so it is left naming what failed, crashed or hung."""
    os.chdir(tree)
    sys.dont_write_bytecode = False  # or pytest rewrites every test module for each mutant
    sys.path.insert(0, str(code))
    os.environ["PYTHONPATH"] = os.pathsep.join((str(code), os.environ["PYTHONPATH"]))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    with (code / "output").open("w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    trial(code, *arguments)
    (code / "doing").write_text(PASSED)


def begin(code: Path, doing: str, usual_seconds: float) -> None:
    """The timers' signals end the process: one if it spins, the other if it waits for ever."""
    (code / "doing").write_text(doing)
    signal.setitimer(signal.ITIMER_PROF, 4 + 3 * usual_seconds)
    signal.setitimer(signal.ITIMER_REAL, 90 + 30 * usual_seconds)


@contextmanager
def measuring(code: Path, into: Path) -> Iterator[coverage.Coverage]:
    folders = [f"{code}/tiltyard/{folder}/*" for folder in MUTATED]
    measure = coverage.Coverage(data_file=into, include=folders, config_file=False)
    with measure.collect():
        yield measure
    measure.save()


def run_pytest(code: Path, arguments: list[str], plugin: object) -> int:
    quiet = ["-q", "-n0", "--tb=line", "-p", "no:cacheprovider", f"--basetemp={code / 'tmp'}"]
    return pytest.main([*quiet, *arguments], plugins=[plugin])


def survey_tests(code: Path, lines: Path, costs: Path, files: list[str]) -> None:
    """Note which test runs which line, and the CPU seconds of each test that passes."""
    seconds, failed = {}, set()

    class Survey:
        def pytest_collection_modifyitems(self, items):
            items[:] = [item for item in items if NEEDS_MORE.isdisjoint(item.fixturenames)]

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_protocol(self, item):
            measure.switch_context(item.nodeid)
            began = time.process_time()
            result = yield
            seconds[item.nodeid] = time.process_time() - began
            return result

        def pytest_runtest_logreport(self, report):
            if not report.passed:
                failed.add(report.nodeid)

    with measuring(code, lines) as measure:
        run_pytest(code, [OTHER_PROCESSES, *files], Survey())
    costs.write_text(json.dumps({test: seconds[test] for test in seconds if test not in failed}))


def survey_chaos(code: Path, lines: Path) -> None:
    with measuring(code, lines):
        chaos(code)


def tests(code: Path, costs: dict[str, float]) -> None:
    """Run these in order until one fails. Collecting is slow, so it is done in growing batches."""

    class Batch:
        def __init__(self, names: list[str]) -> None:
            self.names = names

        def pytest_collection_modifyitems(self, items):
            found = {item.nodeid: item for item in items}
            items[:] = [found[name] for name in self.names if name in found]

        def pytest_runtest_logstart(self, nodeid):
            begin(code, nodeid, costs[nodeid])

    names, size = list(costs), 12
    while names:
        batch, names, size = names[:size], names[size:], 12 * size
        begin(code, "collecting", 10)
        files = sorted({name.partition("::")[0] for name in batch})
        if run_pytest(code, ["-x", *files], Batch(batch)):
            sys.exit(1)


def chaos(code: Path) -> None:
    begin(code, "loading", 5)
    from tiltyard.actors import load_scenario
    from tiltyard.actors.chaos import EVERYTHING, Game, campaign
    from tiltyard.combat import load_rules

    def game(path: str) -> Game:
        if path.endswith("rules.toml"):
            return Game(load_rules(path), commands=EVERYTHING)
        scenario = load_scenario(path)
        return Game(scenario.rules, scenario.combatants, commands=EVERYTHING)

    def found(_: object) -> None:
        (code / "doing").write_text("a violation")
        os._exit(1)  # Shrinking would take far longer than finding.

    for each, runs in [(game(path), runs) for path, runs in CHAOS_RUNS.items()]:
        begin(code, "a crash or a hang", 0.2 * runs)
        if campaign(each, runs, shrinking=found).failure:
            found(None)


def apply(code: Path, path: str, operator: str, occurrence: int) -> None:
    from cosmic_ray.cli import main

    main(["apply", str(code / "tiltyard" / path), operator, str(occurrence)])
