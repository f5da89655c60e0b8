"""Reading back what a battle wrote, into the classes that it was written from.

Fields that a class does not know are passed over, so a decision can be read straight from its
record. Definitions and commands go through the strict reader, as a stranger's log carries rules.
"""

from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

import attrs
from cattrs import BaseValidationError, Converter, IterableValidationError, transform_error
from cattrs.errors import IterableValidationNote

from .. import evidence
from ..abilities import Ability
from ..catalogue import ANY_COMMAND, CATALOGUE
from ..commands import Command
from ..decisions import BY_EVENT, AnyDecision, Decision, Refusal
from ..definitions import Attribute, Fighter, Rules, Summon
from ..effects import Effects
from ..landings import Cause
from ..problems import BadInput, Problem, quote
from ..reasons import Reason
from ..records import Record
from ..scalars import CommandId, SideName
from ..state import STATE_FORMAT, BattleState, LatestIds, Remembered, id_key
from ..statuses import Status
from .reading import read
from .upgrading import upgraded_state
from .writing import Json, is_by_number

T = TypeVar("T")

_COMMAND_EVENTS = frozenset(kind.event for kind in get_args(Command))
_BLOCKERS = {attrs.fields(kind).reason.default: kind for kind in get_args(evidence.Blocker)}
_FAULTS = (BaseValidationError, LookupError, TypeError, ValueError, AttributeError)
_LONGEST_TEXT = 2**16

_converter = Converter()


def stored(kind: type[T], data: object) -> T:
    """`data` as a `kind`, or `BadInput` with each bad field and the first bad entry of each."""
    value: T = stored_reader(kind)(data)
    return value


def stored_reader(kind: Any) -> Callable[[object], Any]:
    """`stored` for one class or union, for a caller that reads many."""
    hook = _hook_for(kind)

    def read_one(data: object) -> Any:
        try:
            return hook(data, kind)
        except BadInput:
            raise
        except _FAULTS as error:
            causes = transform_error(error, "", _cause)
            places = (cause.rpartition(" @ ") for cause in causes)
            raise BadInput(Problem((at.lstrip("."),), cause) for cause, _, at in places) from None

    return read_one


def stored_state(data: object) -> BattleState:
    """A saved state as types, or `BadInput`. For a battle to go on from, use `read_state`."""
    found = data.get("state_format") if isinstance(data, dict) else None
    if not isinstance(data, dict) or type(found) is not int or found < 1:
        raise BadInput.at(None, "is not a battle's state: it has no `state_format`")
    if found > STATE_FORMAT:
        cause = f"is {found}, and this tiltyard reads up to {STATE_FORMAT}; upgrade it"
        raise BadInput.at("state_format", cause)
    try:
        data = upgraded_state(data)
    except _FAULTS:
        raise BadInput.at("ids", "cannot be read, with the referee's `fact_ids`") from None
    return stored(BattleState, data)


def _cause(error: BaseException, _: object) -> str:
    if isinstance(error, KeyError):
        return "is missing" if isinstance(error.args[0], str) else "is unknown"
    return str(error).replace("\n", "; ")


_hook_for: Callable[[Any], Callable[[Any, Any], Any]] = cache(_converter.get_structure_hook)


def _exactly(value: object, kind: type) -> Any:
    """cattrs would make a number of a text, and the other way round."""
    if type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}, found {quote(value)}")
    return value


def _text(value: object, kind: type) -> Any:
    if len(text := _exactly(value, kind)) > _LONGEST_TEXT:
        raise ValueError(f"is longer than {_LONGEST_TEXT} characters")
    return text


def _entries(kind: Any, entries: Iterable[tuple[int | str, object]]) -> Iterator[Any]:
    """Up to the first that is bad. cattrs would keep an exception for each of a million."""
    hook = _hook_for(kind)
    for key, value in entries:
        try:
            yield hook(value, kind)
        except _FAULTS as error:
            error.add_note(IterableValidationNote("in this entry", key, kind))
            raise IterableValidationError("a bad entry", [error], kind) from None


def _is_list(kind: Any) -> bool:
    return get_origin(kind) in (tuple, list)


def _listed(kind: Any) -> Callable[[Any, Any], Any]:
    """cattrs would take a text's letters, or a table's keys, for a list."""
    make, (item, *more) = get_origin(kind), get_args(kind)
    length = None if more in ([], [...]) else 1 + len(more)  # Such a tuple is all of one kind.

    def listed(items: object, _: object) -> Any:
        read = make() if items == [] else make(_entries(item, enumerate(_exactly(items, list))))
        if length and len(read) != length:
            raise ValueError(f"expected {length} entries, found {len(read)}")
        return read

    return listed


def _is_table(kind: Any) -> bool:
    return get_origin(kind) in (dict, Mapping) and kind != LatestIds


def _table(kind: Any) -> Callable[[Any, Any], Any]:
    key, item = get_args(kind)
    by_number = is_by_number(kind)
    read_key = (lambda text, _: int(text)) if by_number else _hook_for(key)

    def table(entries: Any, _: object) -> Any:
        keys = [read_key(each, key) for each in _exactly(entries, dict)]
        read = dict(zip(keys, _entries(item, entries.items()), strict=True))
        # Lower numbers go first in a battle, and a store of JSON need not keep the order of keys.
        return {number: read[number] for number in sorted(read)} if by_number else read

    return table


def _decision(record: Json, _: object) -> Decision:
    for key in ("event", "reason"):
        if key not in record:
            raise BadInput.at(key, "is missing")
    event, reason = record["event"], record["reason"]
    kind: type[Decision]
    if (event, reason) in CATALOGUE:
        kind = BY_EVENT[event]
    elif (ANY_COMMAND, reason) in CATALOGUE and event in _COMMAND_EVENTS:
        kind, record = Refusal, {**record, "under": event}
    else:
        raise ValueError(f"no record has the event {quote(event)} and the reason {quote(reason)}")
    decision: Decision = _hook_for(kind)(record, kind)
    return decision


@attrs.frozen
class _Place:
    seq: int
    tick: int
    round: int
    actor: str
    cause: int | None


def _record(record: Json, _: object) -> Record:
    at = _hook_for(_Place)(record, _Place)
    return Record(at.seq, at.tick, at.round, at.actor, at.cause, _decision(record, None))


def _blocker(blocker: Mapping[str, Any], _: object) -> Any:
    kind = _BLOCKERS.get(Reason(blocker["reason"]), evidence.Unable)
    return _hook_for(kind)(blocker, kind)


def _number_or_text(value: object, _: object) -> Any:
    return value if value is None or type(value) is str else _exactly(value, int)


def _terms(terms: Any, _: object) -> Any:
    """A `[damage]` table's always have one of its two fixed names, and the default ones neither."""
    own = terms is not None and ("dealt" in terms or "miss" in terms)
    kind: Any = evidence.Reads if own else evidence.Terms | None
    return _hook_for(kind)(terms, kind)


def _latest_ids(entries: object, _: object) -> LatestIds:
    listed = _entries(Remembered, enumerate(_exactly(entries, list)))
    return {id_key(each.command): each for each in listed}


def _for(shape: object, hook: Callable[[Any, Any], Any]) -> None:
    _converter.register_structure_hook_func(lambda kind: kind == shape, hook)


for _plain in (int, bool):
    _converter.register_structure_hook(_plain, _exactly)
_converter.register_structure_hook(str, _text)
_converter.register_structure_hook(bytes, lambda text, _: b64decode(text, validate=True))
_converter.register_structure_hook(StrEnum, lambda value, kind: kind(value))
for _strict in (
    Ability,
    Attribute,
    Effects,
    Fighter,
    Rules,
    SideName,
    Status,
    Summon,
    Command,
    *get_args(Command),
):
    _for(_strict, lambda value, kind: read(kind, value))
for _either in (int | str, int | str | None):
    _for(_either, _number_or_text)
_for(evidence.Terms | evidence.Reads | None, _terms)
_for(CommandId, lambda value, kind: read(kind, value))
_for(CommandId | None, lambda value, kind: None if value is None else read(kind, value))
_for(Decision, _decision)
_for(AnyDecision, _decision)
_for(Record, _record)
_for(evidence.Blocker, _blocker)
_for(Cause, lambda seq, _: Cause(_exactly(seq, int)))
_for(LatestIds, _latest_ids)
_converter.register_structure_hook_factory(_is_table, _table)
_converter.register_structure_hook_factory(_is_list, _listed)
