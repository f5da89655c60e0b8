"""Bringing the lines of an older log up to today's format, so that its readers know only one.

A new format adds one step here. A step is given each line, the header and footer too, and returns
it as the next format would have it. It must not change the line that it is given.
"""

from collections.abc import Callable, Mapping

from .journal import FORMAT, Json

# By the format that each leaves behind.
STEPS: Mapping[int, Callable[[Json], Json]] = {1: dict}


def upgraded(line: Json, format: int) -> Json:
    """A line that was written in `format`."""
    for older in range(format, FORMAT):
        line = STEPS[older](line)
    return line
