"""The names that a battle gives to the sources of its own holds, such as `@status:3:burn`."""

import re
from typing import NamedTuple

_SOURCE = re.compile(r"@(ability|status|timed):(\d{1,18})[.\d]*:(.*)", re.DOTALL)


class SourceParts(NamedTuple):
    """`number` is an ability's owner, a status's instance, or which timed hold this is."""

    kind: str
    number: int
    name: str


def parse_source(source: str) -> SourceParts | None:
    """None for a source that the host or the rules named."""
    parts = _SOURCE.fullmatch(source)
    return SourceParts(parts[1], int(parts[2]), parts[3]) if parts else None
