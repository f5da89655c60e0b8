"""Handing records to the host's own logger."""

import logging
from inspect import iscoroutinefunction
from typing import Any, Protocol, TypeAlias

import orjson
import structlog

from tiltyard.messages.codec.writing import Json


class StructLogger(Protocol):
    """The methods that a host's structlog logger must have."""

    def info(self, *event: Any, **fields: Any) -> Any: ...

    def warning(self, *event: Any, **fields: Any) -> Any: ...


Logger: TypeAlias = StructLogger | logging.Logger


def checked_logger(logger: Logger) -> StructLogger:
    """Check the host's logger. A standard library one is wrapped to get the fields as `extra`."""
    if isinstance(logger, logging.Logger | logging.LoggerAdapter):
        return structlog.stdlib.BoundLogger(logger, [structlog.stdlib.render_to_log_kwargs], {})
    info = getattr(logger, "info", None)
    if not callable(info) or iscoroutinefunction(info):
        raise TypeError("logger must be a structlog logger that is not async, or a logging.Logger")
    return logger


class Forwarder:
    """Gives the logger each record as an `info` event, in a copy that its processors may change.

    `logging` refuses an `extra` field called `name`, and we cannot tell beforehand whether the
    host's processors end in `logging`. So after the first refusal, `name` is sent as `name_`. The
    host's processors see that one record twice, once under each key.
    """

    __slots__ = ("_renames", "logger")

    def __init__(self, logger: Logger) -> None:
        self.logger = checked_logger(logger)
        self._renames = False

    def send(self, record: Json) -> None:
        fields = orjson.loads(orjson.dumps(record))
        if self._renames and "name" in fields:
            fields["name_"] = fields.pop("name")
        try:
            self.logger.info(fields.pop("event"), **fields)
        except KeyError as error:
            if "name" not in fields or "'name' in LogRecord" not in str(error):
                raise
            self._renames = True
            self.send(record)
