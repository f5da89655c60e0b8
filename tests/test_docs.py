"""Runs the examples of every page, in order, in an empty folder.

A block whose info string has `title="NAME"` is written to that file. The `python` blocks of a page
are one script. In a `console` block each `$ tiltyard` line is run, and must exit 0, or N if it ends
in `# exits N`.
"""

import re
import runpy
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest
from kit import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
TILTYARD = str(Path(sys.executable).with_name("tiltyard"))


def has_examples(page):
    return any(
        kind in ("python", "console") for kind, _, _ in BLOCK.findall(page.read_text("utf-8"))
    )


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    script = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", script)
    for kind, info, body in BLOCK.findall(page.read_text("utf-8")):
        if title := re.search(r'title="([^"]+)"', info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, "utf-8")
        elif kind == "python":
            exec(compile(body, page.name, "exec"), vars(script))
        elif kind == "console":
            for line in re.findall(r"^\$ tiltyard (.*)$", body, re.MULTILINE):
                run(line)


def run(line):
    exits = re.search(r"# exits (\d+)$", line)
    done = subprocess.run(
        f"{shlex.quote(TILTYARD)} {line}",
        shell=True,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == (int(exits[1]) if exits else 0), done.stdout + done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_links_only_to_what_exists(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", BLOCK.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_page_of_reasons_is_the_catalogues():
    made = runpy.run_path(str(ROOT / "docs" / "make_reasons.py"))["page"]()
    assert (ROOT / "docs" / "reasons.md").read_text("utf-8") == made
