"""Comparing two playings of the same inputs. A `View` selects what must be equal in both."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any, TypeAlias

import orjson
from attrs import evolve

from tiltyard.logs.journal import Json
from tiltyard.messages import BattleState, to_json
from tiltyard.messages.ids import entries_of

from .twins import StepResult

View: TypeAlias = Callable[[StepResult], tuple[list[Json], Json | None]]

# The fields of records and states that hold a `seq`.
_SEQS = frozenset(
    {"seq", "cause", "answers", "resolves", "batch", "first", "input", "seen", "stem", "records"}
    | {"named", "planned", "revived"}
)
# The fields of records and states that depend on how far an animation has got.
_ANIMATION = frozenset({"at_rest", "animation", "bridge", "early", "finishing", "transitions"})
_PROPOSALS = ("marker", "finish")
_MOST_CHARACTERS = 400


def exactly(result: StepResult) -> tuple[list[Json], Json | None]:
    return result.records, _json(result.state)


def in_any_order(result: StepResult) -> tuple[list[Json], Json | None]:
    """Ignore `seq`s, the order of records, and the verdicts on the bridge's own proposals."""
    kept = [
        _without_seqs(each)
        for each in result.records
        if each["event"] != "delivery" and (each["event"] != "animation" or "answers" in each)
    ]
    return sorted(kept, key=_text), _without_seqs(_json(result.state))


def as_an_outcome(result: StepResult) -> tuple[list[Json], Json | None]:
    """Ignore `seq`s, the order of records, and animation.

    The end of an instance that has run its length counts as animation, because the time of that
    record depends on when the clip finishes.
    """
    kept = [_outcome(each) for each in result.records if not _is_animation(each)]
    return sorted(kept, key=_text), _outcome(_json(result.state))


def without_waits(result: StepResult) -> tuple[list[Json], Json | None]:
    """Ignore the records of waits, the `seq`s that they shift, and the tick of an ended battle."""
    kept = [
        each for each in result.records if each.get("do") != "wait" and each["event"] != "clock"
    ]
    state = evolve(result.state, tick=0) if result.state and result.state.outcome else result.state
    return _without_seqs(kept), _without_seqs(_json(state))


def difference(usual: StepResult, other: StepResult, view: View) -> str | None:
    (records, state), (other_records, other_state) = view(usual), view(other)
    if records == other_records:
        return state_difference(state, other_state)
    ours, theirs = Counter(map(_text, records)), Counter(map(_text, other_records))
    if ours == theirs:
        return "the same records come in another order"
    gained, lost = (orjson.loads(next(iter(each), "{}")) for each in (theirs - ours, ours - theirs))
    return in_place_of(gained, lost)


def in_place_of(gained: Json | None, lost: Json | None) -> str:
    texts = (_text(each)[:_MOST_CHARACTERS] if each else "nothing" for each in (gained, lost))
    return "it records {} in place of {}".format(*texts)


def state_difference(usual: Json | None, other: Json | None) -> str | None:
    return next(_differences(usual, other, "state"), None)


def _differences(usual: Any, other: Any, place: str) -> Iterator[str]:
    if usual == other:
        return
    if isinstance(usual, dict) and isinstance(other, dict):
        for key in usual | other:
            yield from _differences(usual.get(key), other.get(key), f"{place}.{key}")
    elif isinstance(usual, list) and isinstance(other, list):
        for index, pair in enumerate(zip_longest(usual, other), start=1):
            yield from _differences(pair[0], pair[1], f"{place}[{index}]")
    else:
        yield f"{place} is {_text(other)[:_MOST_CHARACTERS]}, not {_text(usual)[:_MOST_CHARACTERS]}"


def _json(state: BattleState | None) -> Json | None:
    """The remembered ids are unpacked, so that the `seq`s in them can be left out."""
    if state is None:
        return None
    ids = {
        sender: {str(who): list(map(to_json, entries_of(book))) for who, book in books.items()}
        for sender, books in (
            ("players", state.ids.players),
            ("hosts", state.ids.hosts),
            ("facts", {0: state.ids.facts}),
        )
    }
    return to_json(state) | {"ids": ids}


def _text(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def _without_seqs(value: Any) -> Any:
    """Set every `seq` to 0, but keep its field: `answers`, say, still marks a record as an answer.

    `at_rest` is removed altogether, because the order of the records decides which one has it.
    """
    if isinstance(value, dict):
        kept = (key for key in value if key != "at_rest")
        return {key: 0 if key in _SEQS else _without_seqs(value[key]) for key in kept}
    if isinstance(value, list):
        return [_without_seqs(each) for each in value]
    return value


def _is_animation(record: Json) -> bool:
    return (
        record["event"] in ("animation", "presentation")
        or record.get("do") in _PROPOSALS
        or (record["event"] == "ended" and record["reason"] in ("completed", "timed_out"))
    )


def _outcome(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_outcome, value))
    if not isinstance(value, dict):
        return value
    # A snapshot lists the instances that await a finish among those that run.
    hidden = _ANIMATION | {"running", "actions"} if "transitions" in value else _ANIMATION
    return {
        key: 0 if key in _SEQS else _outcome(each)
        for key, each in value.items()
        if key not in hidden
    }
