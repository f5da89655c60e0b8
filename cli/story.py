"""Printing records as a story."""

from collections.abc import Iterable

from tiltyard.logs import Teller
from tiltyard.logs.journal import Json
from tiltyard.logs.reader import command_of
from tiltyard.messages import explain

from .console import say


def tell(teller: Teller, records: Iterable[Json]) -> None:
    """One line for each record: its tick, its `seq`, its reason and its sentence."""
    for record in records:
        if record["event"] in ("header", "footer"):
            continue
        place = f"t{record['tick']:<4} {record['seq']:>4}  ", "dim"
        if record["event"] == "input" and record["reason"] == "received":
            say(place, (f"> {teller.step(command_of(record))}", "bold"))
            continue
        style = "red" if explain(record["event"], record["reason"]).refuses else "cyan"
        say(place, (f"  {record['reason']:<20}", style), teller.sentence(record))
        if record["event"] == "settlement" and "breakdown" in record:
            for line in teller.breakdown(record["breakdown"]):
                say(" " * 36, (line, "dim"))
