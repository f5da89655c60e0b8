"""A fight's id, which spells its name: `bossfight-misty-hollow-4f2a9c01` is Misty Hollow."""

import re
import secrets

_MOODS = ("misty", "amber", "silent", "tangled", "mossy", "crooked", "windy", "frosty")
_PLACES = ("hollow", "glade", "thicket", "ford", "barrow", "heath", "dell", "spinney")
_ID = re.compile(r"bossfight-([a-z]{1,16})-([a-z]{1,16})-[0-9a-f]{8}")


def new_id() -> str:
    return f"bossfight-{secrets.choice(_MOODS)}-{secrets.choice(_PLACES)}-{secrets.token_hex(4)}"


def name_of(id: str) -> str | None:
    """None for any other battle of the server's, about which the demo must tell nothing."""
    match = _ID.fullmatch(id)
    return " ".join(match.groups()).title() if match else None
