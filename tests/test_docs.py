"""Runs the examples of every page, in order, in an empty folder.

A block whose info string has `title="NAME"` is written to that file. The `python` blocks of a page
are one script. In a `console` block each `$` line is run, and must exit 0, or N if it ends in
`# exits N`. Lines under it are all that it prints, where `...` stands for anything.
"""

import io
import re
import runpy
import shlex
import sys
import types
from importlib import import_module
from pathlib import Path

import pytest
from kit import ROOT
from test_public_api import PUBLIC

README = ROOT / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(
    r"^\$ (?:uv run )?(.+?)(?: > (\S+))?(?: +# exits (\d+))?\n((?:(?!\$ ).*\n)*)", re.M
)


def named(pages):
    return pytest.mark.parametrize("page", [*pages], ids=lambda page: page.name)


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


@named(page for page in PAGES if {"python", "console"} & {kind for kind, _, _ in blocks(page)})
def test_a_page_runs(page, tiltyard, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    script = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", script)
    for kind, info, body in blocks(page):
        if title := re.search(r'title="([^"]+)"', info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, "utf-8")
        elif kind == "python":
            exec(compile(body, page.name, "exec"), vars(script))
            capsys.readouterr()
        elif kind == "console":
            for command in COMMAND.findall(body):
                run(tiltyard, *command)


def run(tiltyard, line, into, exits, shown):
    program, *arguments = shlex.split(line)
    if program == "mkdir":
        Path(*arguments).mkdir()
        return
    assert program == "tiltyard"
    done = tiltyard(*arguments)
    printed = re.sub(r" +\n", "\n", done.out + done.err)
    assert (done.code or 0) == int(exits or 0), printed
    if into:
        Path(into).write_text(done.out, "utf-8")
    if shown:
        pattern = ".*".join(map(re.escape, re.split(r" *\.\.\.\n?", shown)))
        assert re.fullmatch(pattern, printed, re.DOTALL), printed


def test_the_file_that_the_readme_shows_is_in_a_clone():
    [(info, body)] = ((info, body) for _, info, body in blocks(README) if info)
    assert (ROOT / info.split('"')[1]).read_text("utf-8") == body


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@named(PAGES)
def test_a_page_links_only_to_what_exists(page):
    assert not [
        (target.name, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {target for target, _ in links(README)} == {README}


def test_the_reference_tables_are_what_the_code_makes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    maker = runpy.run_path(str(ROOT / "docs" / "make_tables.py"))
    texts = {page.name: page.read_text("utf-8") for page in PAGES}
    stale = [name for name, text in texts.items() if maker["refreshed"](text) != text]
    assert not stale, "run docs/make_tables.py"
    shown = [place[2] for text in texts.values() for place in maker["PLACE"].finditer(text)]
    assert sorted(shown) == sorted(maker["TABLES"])


def reference_of(package):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    return page.split(f"\n## tiltyard.{package}\n")[1].split("\n## ")[0]


@pytest.mark.parametrize("package", PUBLIC)
def test_the_python_reference_has_every_public_name(package):
    entry = r"`(\w+)`" if package.endswith(".aio") else r"^(?:### |- `)(\w+)(?:$|`)"
    shown = re.findall(entry, reference_of(package), re.MULTILINE)
    assert set(import_module(f"tiltyard.{package}").__all__) <= set(shown)


@pytest.mark.parametrize(
    ("package", "name"),
    [
        ("actors", "Battle"),
        ("actors", "SyncBattle"),
        ("actors.hosting", "Arena"),
        ("actors.hosting.server", "Server"),
        ("client", "Host"),
        ("client", "Player"),
    ],
)
def test_the_python_reference_has_every_call_of_what_a_host_or_a_player_opens(package, name):
    entries = dict(each.split("\n", 1) for each in reference_of(package).split("\n### "))
    text = entries[name] + entries.get("BaseBattle", "")
    shown = re.findall(r"^- `(?:await |async with )?(\w+)", text, re.MULTILINE)
    kind = getattr(import_module(f"tiltyard.{package}"), name)
    assert {each for each in dir(kind) if not each.startswith("_")} <= set(shown)
