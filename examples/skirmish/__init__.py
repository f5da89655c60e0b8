"""One hero against three goblins, all bots, on the bundled rules: what `tiltyard demo` plays."""

from .fight import ROSTER, fight

__all__ = ["ROSTER", "fight"]
