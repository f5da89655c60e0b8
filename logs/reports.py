"""The JSON form of what is made from logs."""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import attrs

from .database import DatabaseLog


def dumps(report: object) -> str:
    """A report as JSON. It is all ASCII, so that users' names cannot steer a terminal."""
    return json.dumps(_plain(report), indent=2)


def _plain(value: object) -> object:
    if attrs.has(kind := type(value)):
        value = {field.name: getattr(value, field.name) for field in attrs.fields(kind)}
    match value:
        case Mapping():
            return {
                ".".join(key) if isinstance(key, tuple) else key: _plain(each)
                for key, each in value.items()
            }
        case list() | tuple():
            return list(map(_plain, value))
        case datetime():
            return value.isoformat(timespec="milliseconds")
        case Path() | DatabaseLog():
            return str(value)
    return value
