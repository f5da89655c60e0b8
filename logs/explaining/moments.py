"""Wall-clock time: when an input entered, and the time that somebody asks about."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from attrs import frozen

from tiltyard.messages import BadInput
from tiltyard.messages.problems import quote

from ..entries import Entry, Header

_DAY = timedelta(days=1)
_MOMENT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)?[T ]*"
    r"(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" *(?P<half>AM|PM)? *(?P<offset>Z|[+-]\d\d(?::?\d\d)?)?)?"
)


@frozen
class Stamp:
    """When a record was made.

    An unpaced battle has a time only in its header, so the others are `estimated` from the tick.
    """

    at: datetime
    estimated: bool

    def __str__(self) -> str:
        text = self.at.isoformat(" ", "seconds" if self.estimated else "milliseconds")
        return f"about {text}" if self.estimated else text


@frozen
class Timing:
    """When a battle began and how fast it ticks, from its log's header."""

    began: datetime | None
    tick_rate: int

    @classmethod
    def of(cls, header: Header) -> "Timing":
        began = datetime.fromisoformat(header.time) if header.time else None
        return cls(began, header.rules.tick_rate)

    def stamp(self, entry: Entry, zone: tzinfo | None) -> Stamp | None:
        """When a record was made, in the time zone `zone`, or else in this machine's."""
        if entry.time:
            return Stamp(datetime.fromisoformat(entry.time).astimezone(zone), estimated=False)
        if self.began is None:
            return None
        at = self.began + timedelta(seconds=entry.tick) / self.tick_rate
        return Stamp(at.astimezone(zone), estimated=True)


def read_zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        cause = f"unknown time zone {quote(name)}; a zone reads like Asia/Shanghai or UTC"
        raise BadInput.at("zone", cause) from None


@frozen
class Moment:
    """A time as a person gives it: `21:04` is that whole minute, on any day unless one is named."""

    day: date | None
    start: time
    length: timedelta
    zone: tzinfo | None

    @classmethod
    def read(cls, text: str, zone: tzinfo | None = None) -> "Moment":
        """Parse a time. An offset in the text, such as `+08:00`, overrides `zone`."""
        try:
            parts = _MOMENT.fullmatch(text.strip().upper())
            if not parts or not (parts["day"] or parts["hour"]):
                raise ValueError(text)
            day = date.fromisoformat(parts["day"]) if parts["day"] else None
            if not parts["hour"]:
                return cls(day, time(), _DAY, zone)
            hour = int(parts["hour"])
            if parts["half"]:
                hour = datetime.strptime(f"{hour}{parts['half']}", "%I%p").hour
            clock = f"{hour:02}:{parts['minute']}:{parts['second'] or '00'}{parts['offset'] or ''}"
            start = time.fromisoformat(clock)
        except ValueError:
            forms = "21:04, 21:04:30, 21:04+08:00, 2026-03-01 21:04 or 2026-03-01"
            raise BadInput.at("at", f"{quote(text)} is no time like {forms}") from None
        length = timedelta(seconds=1 if parts["second"] else 60)
        return cls(day, start.replace(tzinfo=None), length, start.tzinfo or zone)

    def gap(self, at: datetime) -> timedelta | None:
        """How far outside this moment `at` lies, by the clock on the wall. None if it is inside."""
        wall = at.astimezone(self.zone).replace(tzinfo=None)
        late = wall - datetime.combine(self.day or wall.date(), self.start)
        if self.day is None:
            late = (late + _DAY / 2) % _DAY - _DAY / 2
        if late < timedelta(0):
            return -late
        return None if late < self.length else late - self.length

    def __str__(self) -> str:
        clock = self.start.isoformat("seconds" if self.length.seconds == 1 else "minutes")
        when = f"on {self.day or 'any day'}"
        zone = self.zone or f"this machine's time, {datetime.now().astimezone().tzname()}"
        return f"{when if self.length == _DAY else f'at {clock} {when}'} ({zone})"
