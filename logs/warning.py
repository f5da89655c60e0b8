"""Telling the operator that some of the host's code has failed, without ever failing the battle."""

from contextlib import suppress
from typing import Any

import structlog

from .journal import Logger


def warn(logger: Logger | None, event: str, error: Exception, **fields: object) -> None:
    """A warning with its traceback: through the battle's `logger`, or else structlog's own."""
    target: Any = logger or structlog.get_logger("tiltyard")
    with suppress(Exception):
        target.warning(event, exc_info=error, **fields)
