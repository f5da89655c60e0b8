"""The games are proof of the public API only while they use nothing else."""

import ast
from importlib import import_module

import pytest
from kit import ROOT

PACKAGES = {f"tiltyard.{name}" for name in ("messages", "combat", "logs", "actors")}
SUBMODULES = {f"tiltyard.messages.{name}" for name in ("effects", "decisions", "evidence")}
SOURCES = sorted(
    path for game in ("bossfight", "minesweeper") for path in ROOT.glob(f"examples/{game}/*.py")
)


def private_uses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):  # It would hide which names are used.
                yield from (each.name for each in names if each.name.startswith("tiltyard"))
            case ast.ImportFrom(level=0, module=module, names=names) if "tiltyard" in module:
                yield from (
                    f"{module}.{each.name}" for each in names if not is_public(module, each.name)
                )
            case ast.ImportFrom(level=level) if level > 1:
                yield ast.unparse(node)
            case ast.Attribute(value=ast.Name(id="self")):
                pass
            case ast.Attribute(attr=name) if name.startswith("_") and not name.endswith("__"):
                yield ast.unparse(node)


def is_public(module, name):
    if module in SUBMODULES:
        return not name.startswith("_")
    return module in PACKAGES and name in import_module(module).__all__


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_game_uses_only_the_public_api(path):
    assert list(private_uses(path.read_text("utf-8"))) == []


@pytest.mark.parametrize(
    "source",
    [
        "from tiltyard.combat.ledger import Ledger",
        "from tiltyard.combat import ledger",
        "import tiltyard.actors.engine",
        "from ...combat import ledger",
        "self.battle._engine",
    ],
)
def test_the_check_notices_a_private_use(source):
    assert list(private_uses(source))
