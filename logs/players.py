"""What a person may call a combatant: its name, its spawn number, or something in its `meta`."""

from collections.abc import Iterable, Iterator

from tiltyard.messages import Fighter
from tiltyard.messages.decisions import Entered
from tiltyard.messages.problems import nearest, quote

from .journal import Json
from .wording.text import compact


def labels_of(who: int, fighter: Fighter) -> tuple[str, ...]:
    return fighter.name, str(who), f"#{who}", f"{fighter.name}#{who}", *labels_in(fighter.meta)


def labels_in(meta: object, key: str | None = None) -> Iterator[str]:
    """Each value in a `meta`, alone and as `key=value`."""
    if isinstance(meta, dict):
        for inner, value in meta.items():
            yield from labels_in(value, inner)
    elif isinstance(meta, list):
        for value in meta:
            yield from labels_in(value, key)
    elif meta is not None:
        text = compact(meta)
        yield from (text,) if key is None else (text, f"{key}={text}")


def is_among(asked: str, labels: Iterable[str]) -> bool:
    return asked.casefold() in map(str.casefold, labels)


def senders(asked: str, records: Iterable[Json]) -> set[int]:
    """The spawn numbers of the combatants that had a command with `asked` in its `meta`."""
    inputs = (each for each in records if "meta" in each and each["event"] == Entered.event)
    named = (each.get("who") for each in inputs if is_among(asked, labels_in(each["meta"])))
    return {who for who in named if type(who) is int}


def nobody(asked: str, where: str, labels: Iterable[str] = ()) -> str:
    """The message for when `asked` fits no combatant, with the closest of `labels` as a hint."""
    close = nearest(asked, list(labels))
    hint = f" Did you mean {quote(close)}?" if close else ""
    return f"Nobody {where} has {quote(asked)} as a name, a spawn number or in `meta`.{hint}"
