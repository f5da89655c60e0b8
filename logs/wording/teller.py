"""The wording, for a host that has records as JSON: from a tap, or a `LogReader`."""

from tiltyard.messages.codec.stored import stored
from tiltyard.messages.decisions import Breakdown, Hit

from ..entries import Entry, read_entry, read_header
from ..journal import Json
from .arithmetic import brief_terms
from .names import Names
from .sentences import round_lines, sentence
from .text import compact


class Teller(Names):
    """Puts one battle's records into words. Pass them in order, so that it learns the names."""

    def learn(self, record: Json) -> None:
        """Learn any names in a record, without putting it into words."""
        if record["event"] == "header" and "state" in record:
            self.meet(read_header(record).state)
        elif record["event"] == "roster":
            self.read(record)

    def read(self, record: Json) -> Entry:
        entry = read_entry(record)
        self.note(entry)
        return entry

    def sentence(self, record: Json) -> str:
        """A record as a sentence. For a refusal, it also lists each check that failed."""
        return sentence(self.read(record), self)

    def step(self, command: Json) -> str:
        """A command in a scenario's own words, such as `hero#1: press ability=slash`."""
        fields = (
            f"{key}={compact(value)}"
            for key, value in command.items()
            if key not in ("do", "who") and value not in ("", [])
        )
        who = [f"{self.name(command['who'])}:"] if "who" in command else []
        return " ".join((*who, command["do"], *fields))

    def breakdown(self, breakdown: Json) -> list[str]:
        """A settlement's `breakdown` as lines of text. Each says where its status came from."""
        return round_lines(stored(Breakdown, breakdown), self)

    @staticmethod
    def terms(hit: Json) -> str:
        """The numbers that made a difference to a `damage` record, on one line."""
        return brief_terms(stored(Hit, hit))
