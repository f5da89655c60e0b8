"""Bringing the lines of an older log up to today's format, so that its readers know only one.

A new format adds one step here. A step is given each line, the header and footer too, and returns
it as the next format would have it. It must not change the line that it is given. A log that was
resumed goes on in a later format than its header's, so a step passes such lines as they are.
"""

from collections.abc import Callable, Mapping

from .journal import FORMAT, Json

FIRST_REVISION = 1  # of the engine that wrote format 1


def _to_format_2(line: Json) -> Json:
    """It only adds to records. What a grant now tells, the reconstruction works out."""
    match line.get("event"):
        case "header":
            return line | {"revision": FIRST_REVISION}
        case "snapshot":
            return {"attributes": {}} | line
    return line


# By the format that each leaves behind.
STEPS: Mapping[int, Callable[[Json], Json]] = {1: _to_format_2}


def upgraded(line: Json, format: int) -> Json:
    """A line that was written in `format`."""
    for older in range(format, FORMAT):
        line = STEPS[older](line)
    return line
