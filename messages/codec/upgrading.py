"""Bringing a saved state of an older format up to today's, so that its readers know only one."""

import re
from collections.abc import Mapping
from typing import Any

from ..state import key_for
from .writing import Json

# Only a division or a decimal can make a number that is not whole.
_MAY_BE_A_FRACTION = re.compile(r"(?<!/)/(?!/)|\.\d|[eE]-\d")


def floored(terms: Mapping[str, Any]) -> Json:
    """A `[damage]` table that means today what this one did when every term was rounded down."""

    def whole(name: str, term: object) -> object:
        if name == "dealt" or not isinstance(term, str) or term.startswith("floor("):
            return term
        return f"floor({term})" if _MAY_BE_A_FRACTION.search(term) else term

    return {name: whole(name, term) for name, term in terms.items()}


def with_floored_terms(holder: Json) -> Json:
    """A header or a state, with `floored` rules. What is damaged is left for its reader to name."""
    match holder:
        case {"rules": {"damage": dict(terms)} as rules} if terms:
            return holder | {"rules": {**rules, "damage": floored(terms)}}
    return holder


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
    return with_floored_terms(state) | {"ids": ids}
