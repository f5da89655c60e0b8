"""A walk through the inspector and a simulation's report, in Firefox."""

import pytest
from firefox import open_firefox
from kit import ROOT, Log
from log_kit import records_of

pytestmark = pytest.mark.ordeal


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with open_firefox(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def test_the_inspector_steps_searches_recaps_and_remembers(tab, tiltyard, path):
    page = path.with_suffix(".html")
    tiltyard("run", ROOT / "examples" / "action_rpg" / "scenario.toml", "--log", path)
    tiltyard("inspect", path, "--out", page)
    records = Log(records_of(path))
    first, second = records.find("damage", who=1)
    tab.goto(f"{page.as_uri()}#{first['seq']}")
    assert tab.texts("#decision h2") == [f"Decision #{first['seq']}"]
    assert "strike" in tab.texts("#timeline .bar")

    tab.press("/", *"imp dies", "Enter")
    assert tab.texts(".record .sentence") == ["imp#5 dies."]
    tab.click("[aria-controls=recap]")
    tab.click("button[title^='Damage taken by knight#1, lost']")
    tab.press("ArrowDown")
    assert tab.texts("#decision h2") == [f"Decision #{second['seq']}"]

    tab.until(f"location.hash.startsWith('#{second['seq']}?')")  # It follows a moment later.
    tab.do("browsingContext.reload", wait="complete")
    assert tab.texts("#count") == [f"2 of {len(records) - 2} records"]
    assert tab.texts("#decision h2") == [f"Decision #{second['seq']}"]
    tab.do("browsingContext.traverseHistory", delta=-1)
    assert tab.until("document.getElementById('search').value") == "imp dies"


def test_a_simulations_report_is_drawn(tab, tiltyard, tmp_path):
    page, duel = tmp_path / "report.html", ROOT / "examples" / "turn_duel" / "scenario.toml"
    assert tiltyard("simulate", duel, "--runs", 10, "--jobs", 1, "--out", page).code == 0
    tab.goto(page.as_uri())
    assert "knight" in " ".join(tab.texts("table"))
    bars = "[...document.querySelectorAll('.bar, .range')]"
    drawn = tab.until(f"{bars}.map(each => each.getBoundingClientRect().width)")
    assert 0 < min(drawn) < max(drawn)
    assert tab.until("[document.body.scrollWidth <= innerWidth]") == [True]
