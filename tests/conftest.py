import sys
from types import SimpleNamespace

import postgres
import pytest
from hypothesis import HealthCheck, settings
from log_kit import brawl

from tiltyard.actors.engine.recorder import Recorder
from tiltyard.logs import journal, warning
from tiltyard.messages import CATALOGUE, explain

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption("--every-reason", action="store_true", help="fail if a reason is not reached")
    parser.addoption("--ordeals", action="store_true", help="run the long tests too")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--ordeals"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("ordeal")])
        items[:] = [item for item in items if not item.get_closest_marker("ordeal")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"would be skipped: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _every_reason(request):
    """Holds the catalogue to the decisions that the tests' battles really make, both ways."""
    if not request.config.getoption("--every-reason"):
        yield
        return
    reached, put = set(), Recorder.put

    def noting(recorder, actor, cause, decision, *rest):
        reached.add((getattr(decision, "under", decision.event), decision.reason))
        put(recorder, actor, cause, decision, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Recorder, "put", noting)
        yield
    explained = {explain(*pair) for pair in reached}
    assert [pair for pair, entry in CATALOGUE.items() if entry not in explained] == []


@pytest.fixture(autouse=True)
def _warnings(request):
    """A watcher that raises is only warned of, which would swallow an `assert` inside one."""
    failures = []

    def noting(failure, *rest):
        failures.append(failure)
        warning.warn(failure, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "warn", noting)
        patch.setattr(warning, "THROTTLE", warning.Throttle())
        yield failures
    if "host_failures" not in request.fixturenames:
        for failure in failures:
            if failure.event == "callback_failed" or isinstance(failure.error, AssertionError):
                raise AssertionError(f"{failure.event} in {failure.battle!r}") from failure.error


@pytest.fixture
def host_failures(_warnings):
    """Each `HostFailure` that no `on_failure` took. A test that asks for them expects some."""
    return _warnings


@pytest.fixture
def tiltyard(monkeypatch, capsys):
    """Runs the command in this process. An exception that it lets out fails the test."""
    from tiltyard.cli.app import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tiltyard", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "battle.jsonl"


@pytest.fixture
def log(path):
    return brawl(path, seed=1, steps=20)


@pytest.fixture(scope="session")
def _postgres():
    with postgres.cluster() as cluster:
        yield cluster


@pytest.fixture
def database(_postgres):
    """An empty database at `url`, on a server that the test may `stop` and `start`."""
    _postgres.renew()
    return _postgres
