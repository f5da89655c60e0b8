"""Where each actor is reached."""

from functools import lru_cache

REFEREE = "referee"
POOL = "pool"


@lru_cache(maxsize=4096)  # so that all battles share the texts, and their hashes
def address(kind: str, who: int) -> str:
    """Where one of a combatant's three actors is reached: `combatant`, `buffer` or `bridge`."""
    return f"{kind}:{who}"
