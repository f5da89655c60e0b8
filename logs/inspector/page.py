"""Putting the page together: markup, style, script and data in one self-contained file."""

import gzip
import os
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

import orjson

from tiltyard.messages import to_json

from ..outputs import replacing
from ..reader import LogLocation
from .inspection import Inspection, inspect_log

OPENING = "<!doctype html>"

# Joined into one module, so each may use what those before it declare.
SCRIPTS = (
    "dom",
    "battle",
    "lanes",
    "cursor",
    "address",
    "search",
    "totals",
    "records",
    "axis",
    "sides",
    "timeline",
    "decision",
    "tabs",
    "tags",
    "attributes",
    "pool",
    "rounds",
    "recap",
    "controls",
    "main",
)


def render_page(inspection: Inspection) -> str:
    """The page as one self-contained HTML text. No name in the log can inject markup into it."""
    style = _asset("page.css")
    script = "\n".join(_asset(f"script/{name}.js") for name in SCRIPTS)
    data = gzip.compress(orjson.dumps(to_json(inspection)), compresslevel=6, mtime=0)
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=b64encode(data).decode(),
    )


def write_page(log: LogLocation, out: str | os.PathLike[str]) -> Inspection:
    """Write the page of `log` to the file `out`, and return what the page shows.

    An existing `out` is replaced only if it is empty, or is an HTML page.
    """
    with replacing(out, OPENING) as file:
        inspection = inspect_log(log)
        file.write(render_page(inspection))
    return inspection


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
