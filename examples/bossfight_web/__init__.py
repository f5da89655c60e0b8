"""The boss fight in a browser: what `tiltyard serve --demo` adds to the server."""

from .demo import Demo
from .secret import kept_secret

__all__ = ["Demo", "kept_secret"]
