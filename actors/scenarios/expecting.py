"""Judging a battle's records against what a scenario expects.

A JSON value is broken into traits, such as "`amount` is 5". A record matches an expectation if it
has all of that expectation's traits. For speed, the records are read once, and indexed by the
traits that some expectation wants.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from attrs import frozen

from tiltyard.logs.journal import Json

MOST_EXPLAINED = 20


@frozen
class Unmet:
    """The expectation at `index` failed.

    For the first twenty that fail, `nearest` is the record most like what it wanted.
    """

    index: int
    wanted: Mapping[str, Any]
    cause: str
    nearest: Json | None


def _traits(value: object, place: tuple[str | int, ...]) -> Iterator[Hashable]:
    """A value's traits. A table may match in part, but a list needs the same length and order."""
    if isinstance(value, dict):
        yield place, dict
        for key, each in value.items():
            yield from _traits(each, (*place, key))
    elif isinstance(value, list):
        yield place, list, len(value)
        for index, each in enumerate(value):
            yield from _traits(each, (*place, index))
    else:
        yield place, type(value), value


def _fields(expectation: Mapping[str, Any]) -> Json:
    return {key: value for key, value in expectation.items() if key != "count"}


def differing(fields: Mapping[str, Any], record: Json) -> list[str]:
    """The wanted fields that the record lacks, or in which it has another value."""
    return [
        key
        for key, wanted in fields.items()
        if key not in record or not {*_traits(wanted, ())} <= {*_traits(record[key], ())}
    ]


def unmet(expectations: Sequence[Mapping[str, Any]], records: list[Json]) -> list[Unmet]:
    wants = [frozenset(_traits(_fields(each), ())) for each in expectations]
    having: dict[Hashable, set[int]] = {trait: set() for traits in wants for trait in traits}
    keys = {key for each in expectations for key in each}
    for place, record in enumerate(records):
        for trait in _traits({key: record[key] for key in keys & record.keys()}, ()):
            if trait in having:
                having[trait].add(place)

    @lru_cache(64)
    def matching(traits: frozenset[Hashable]) -> list[int]:
        return sorted(set.intersection(*sorted((having[trait] for trait in traits), key=len)))

    failures: list[Unmet] = []
    position = 0
    for index, (expectation, traits) in enumerate(zip(expectations, wants, strict=True)):
        found = matching(traits)
        if "count" in expectation:
            if len(found) == expectation["count"]:
                continue
            cause = f"{len(found)} records match, not {expectation['count']}"
        elif (later := bisect_left(found, position)) < len(found):
            position = found[later] + 1
            continue
        else:
            cause = "it matches only before the last expectation" if found else "no record matches"
        nearest = (
            _nearest(expectation, records, position) if len(failures) < MOST_EXPLAINED else None
        )
        failures.append(Unmet(index, expectation, cause, nearest))
    return failures


def _nearest(expectation: Mapping[str, Any], records: list[Json], position: int) -> Json | None:
    fields = _fields(expectation)

    def distance(place: int) -> tuple[bool, int, bool]:
        wrong = differing(fields, records[place])
        return "event" in wrong, len(wrong), place < position

    place = min(range(1, len(records) - 1), key=distance, default=None)
    return None if place is None else records[place]
