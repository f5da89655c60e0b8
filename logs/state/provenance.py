"""Which record made each part of a battle's state what it is."""

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple, TypeAlias

from tiltyard.messages.state import CombatantState


class Aspect(StrEnum):
    """A kind of thing that records change. The comment says what tells two of a kind apart."""

    LIFE = auto()
    HEALTH = auto()
    RESOURCE = auto()  # its name
    ATTRIBUTE = auto()  # its name
    BASE = auto()  # the name of an attribute to whose base effects have added
    ABILITY = auto()  # the action id
    COOLDOWN = auto()  # the group
    PHASE = auto()
    QUEUED = auto()
    HOLD = auto()  # the tag and the source, which is None for a fixed tag
    TAG = auto()  # the tag
    STATUS = auto()  # the instance
    ABSORBED = auto()  # the instance of a shield
    TRIGGER = auto()  # the instance and its place, for one that counts its uses or cools down
    PLAN = auto()
    DELAYED = auto()  # the `seq` of the record that postponed a landing of its own
    # These belong to the battle, whose number is 0.
    FACT_ID = auto()  # the id
    ANSWER = auto()  # the `seq` of an input that has an id
    TURN = auto()
    OUTCOME = auto()


Key: TypeAlias = int | str | tuple[str, str | None] | tuple[int, int] | None


class Subject(NamedTuple):
    who: int
    aspect: Aspect
    key: Key = None


def hold_keys(own: CombatantState) -> list[tuple[str, str | None]]:
    """The tag and source of each of a combatant's holds. A fixed tag has the source None."""
    return [*((tag, None) for tag in own.fixed), *((each.tag, each.source) for each in own.holds)]


class Provenance:
    """Remembers which record set or removed each `Subject`.

    `changed` has the subjects of the latest record, in the order that it changed them. What was
    already in the log's saved state has no record. With `remembers=False`, only `changed` is kept.
    """

    __slots__ = ("_grants", "_remembers", "_removed", "_seq", "_set", "changed")

    def __init__(self, *, remembers: bool = True) -> None:
        self._remembers = remembers
        self.changed: list[Subject] = []
        self._seq = 0
        self._set: dict[Subject, int] = {}
        self._removed: dict[Subject, int] = {}
        self._grants: dict[int, list[int]] = {}

    def set_by(self, subject: Subject) -> int | None:
        """The `seq` that last gave it a value, even if it has gone since."""
        return self._set.get(subject)

    def removed_by(self, subject: Subject) -> int | None:
        """The `seq` that took it away, unless it has come back since."""
        return self._removed.get(subject)

    def since(self, subject: Subject) -> int | None:
        """The `seq` that gave it the value that it has. None if it is not there."""
        return None if subject in self._removed else self._set.get(subject)

    def subjects(self, who: int, aspect: Aspect) -> Iterator[Subject]:
        """All that a combatant has ever had of one kind."""
        return (each for each in self._set if each.aspect is aspect and each.who == who)

    def grants(self, instance: int) -> list[int]:
        """The `seq` of each accepted grant that went into a status instance."""
        return self._grants.get(instance, [])

    # ---- For the reconstruction

    def begin(self, seq: int) -> None:
        self._seq, self.changed = seq, []

    def forget_from(self, seq: int) -> None:
        """The records from this one on have been set aside."""
        self._set = {subject: at for subject, at in self._set.items() if at < seq}
        self._removed = {subject: at for subject, at in self._removed.items() if at < seq}
        for grants in self._grants.values():
            grants[:] = [at for at in grants if at < seq]

    def set(self, who: int, aspect: Aspect, key: Key = None) -> None:
        subject = Subject(who, aspect, key)
        if self._remembers:
            self._set[subject] = self._seq
            self._removed.pop(subject, None)
        self.changed.append(subject)

    def remove(self, who: int, aspect: Aspect, key: Key = None) -> None:
        subject = Subject(who, aspect, key)
        if self._remembers:
            self._removed[subject] = self._seq
        self.changed.append(subject)

    def grant(self, who: int, instance: int) -> None:
        if self._remembers:
            self._grants.setdefault(instance, []).append(self._seq)
        self.set(who, Aspect.STATUS, instance)
