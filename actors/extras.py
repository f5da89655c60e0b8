"""Telling a user which optional extra to install."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Put this around imports that fail unless `extra` is installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        hint = f"this needs tiltyard's extra `{extra}`: in a clone, pip install '.[{extra}]'"
        raise ModuleNotFoundError(f"{error}; {hint}", name=error.name) from None
