"""The boss fight in a browser: what `tiltyard serve --demo` adds to the server."""

from .lobby import open_demo

__all__ = ["open_demo"]
