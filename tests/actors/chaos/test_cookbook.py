"""The cookbook's hooks, as that page has them, under a campaign with every default."""

import re

import pytest
from kit import ROOT
from test_docs import BLOCK

from tiltyard.actors import SyncBattle
from tiltyard.actors.chaos import Game, campaign


@pytest.mark.parametrize("runs", [28, pytest.param(400, marks=pytest.mark.ordeal)])
def test_every_hook_of_the_cookbook_survives_a_campaign(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    games, page = [], {}

    def noting(rules, roster, **options):
        if "hooks" in options:
            games.append(Game(rules, roster, hooks=options["hooks"]))
        return SyncBattle(rules, roster, **options)

    text = (ROOT / "docs" / "cookbook.md").read_text("utf-8")
    for kind, info, body in BLOCK.findall(text):
        if title := re.search(r'title="([^"]+)"', info):
            (tmp_path / title[1]).write_text(body, "utf-8")
        elif kind == "python":
            exec(body, page)
            page["SyncBattle"] = noting
    assert len(games) == text.count("hooks=Hooks(") > 0
    for game in games:
        report = campaign(game, runs)
        report.check(tmp_path)
        assert report.reached["hook", "answered"]
