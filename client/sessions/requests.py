"""What a client has asked for, and what can come of it."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from attrs import define, frozen

Json: TypeAlias = Mapping[str, Any]


class ClientError(Exception):
    """The server refused a frame, or there will be no reply because the client has ended.

    `code` is one of the protocol's, or `over`, `unreachable`, `rejected` or `closed`.
    """

    def __init__(self, code: str, detail: str, winner: str | None = None) -> None:
        super().__init__(code, detail, winner)
        self.code = code
        self.detail = detail
        self.winner = winner

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


@frozen
class Answer:
    """What the battle decided about a command. If it was not `accepted`, `why` says so in words."""

    id: str
    accepted: bool
    queued: bool
    why: str | None
    record: Json

    @property
    def reason(self) -> str:
        return str(self.record["reason"])

    @classmethod
    def of(cls, frame: Json) -> "Answer":
        return cls(frame["id"], frame["accepted"], frame["queued"], frame["why"], frame["record"])


@define(eq=False)
class Request:
    """A frame that is sent on each connection until it has its `last` reply or an `error`.

    The `first` and `last` replies are the same, except for a press that was queued.
    """

    frame: dict[str, Any]
    first: Json | None = None
    last: Json | None = None
    error: ClientError | None = None
    stamped: bool = False

    def unstamp(self) -> None:
        """Remove an `at` that the session added to mean "now", as its clock is no longer valid."""
        if self.stamped:
            self.stamped = False
            del self.frame["at"]
