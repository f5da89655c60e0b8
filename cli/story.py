"""Printing records as a story."""

from collections.abc import Iterable

import orjson

from tiltyard.logs import Teller
from tiltyard.logs.journal import Json
from tiltyard.logs.reading import command_of
from tiltyard.messages import explain

from .console import say


def compact(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value, default=dict).decode()


def tell(teller: Teller, records: Iterable[Json]) -> None:
    """One line for each record: its tick, its `seq`, its reason and its sentence."""
    for record in records:
        if record["event"] in ("header", "footer"):
            continue
        place = f"t{record['tick']:<4} {record['seq']:>4}  ", "dim"
        if record["event"] == "input" and record["reason"] == "received":
            say(place, (_input(teller, record), "bold"))
            continue
        style = "red" if explain(record["event"], record["reason"]).refuses else "cyan"
        say(place, (f"  {record['reason']:<20}", style), teller.sentence(record))
        if record["event"] == "settlement" and "breakdown" in record:
            for line in teller.breakdown(record["breakdown"]):
                say(" " * 36, (line, "dim"))


def _input(teller: Teller, record: Json) -> str:
    fields = (
        f"{key}={compact(value)}"
        for key, value in command_of(record).items()
        if key not in ("do", "who") and value not in ("", [])
    )
    who = [f"{teller.name(record['who'])}:"] if "who" in record else []
    return " ".join((">", *who, record["do"], *fields))
