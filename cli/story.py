"""Printing records as a story."""

from collections.abc import Iterable

from tiltyard.logs import Json, Teller
from tiltyard.logs.wording.rounds import round_lines
from tiltyard.logs.wording.sentences import sentence
from tiltyard.messages import Reason, to_json

from .console import say


def tell(teller: Teller, records: Iterable[Json]) -> None:
    """One line for each record: its tick, its `seq`, its reason and its sentence."""
    for record in records:
        if record["event"] in ("header", "footer"):
            teller.learn(record)
            continue
        entry = teller.read(record)
        place = f"t{entry.tick:<4} {entry.seq:>4}  ", "dim"
        if entry.input and entry.reason is Reason.RECEIVED:
            say(place, (f"> {teller.step(to_json(entry.input))}", "bold"))
            continue
        style = "cyan" if entry.accepted else "red"
        say(place, (f"  {entry.reason:<20}", style), sentence(entry, teller))
        for line in round_lines(entry.breakdown, teller) if entry.breakdown else ():
            say(" " * 36, (line, "dim"))
