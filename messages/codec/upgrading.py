"""Bringing a saved state of an older format up to today's, so that its readers know only one."""

from ..state import key_for
from .writing import Json


def upgraded_state(state: Json) -> Json:
    """It raises `LookupError`, `TypeError` or `AttributeError` for a state that is damaged."""
    if state["state_format"] > 1:
        return state
    # Format 1 had no pages. It kept the ids of facts apart, and not the facts or their answers.
    old, referee = state.get("ids", {}), state.get("referee", {})
    ids: Json = {
        sender: {owner: {"latest": book} for owner, book in old.get(sender, {}).items()}
        for sender in ("players", "hosts")
    }
    facts = dict.fromkeys(map(key_for, referee.get("fact_ids", ())), 0)
    ids["facts"] = {"latest": [], "pages": [{"lines": facts, "last": 0, "packed": ""}]}
    return state | {"ids": ids}
