import pytest
from hypothesis import HealthCheck, settings

from tiltyard.actors.scribe import Scribe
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
    reached, put = set(), Scribe.put

    def noting(scribe, actor, cause, decision, extra):
        reached.add((getattr(decision, "under", decision.event), decision.reason))
        put(scribe, actor, cause, decision, extra)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Scribe, "put", noting)
        yield
    explained = {explain(*pair) for pair in reached}
    assert [pair for pair, entry in CATALOGUE.items() if entry not in explained] == []
