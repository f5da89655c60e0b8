"""What can happen to a status's owner, and which triggers answer it."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from tiltyard.messages import On, Reason, Trigger
from tiltyard.messages.landings import NOBODY, Cause, Chain, Event, TriggerId
from tiltyard.messages.state import StatusInstance
from tiltyard.messages.statuses import DAMAGED, EXPIRY

# The effects of these are the caster's, as a payout's are, and `single` is the owner.
CASTERS = frozenset({On.TURN_START, On.TURN_END, On.REMOVED})


@frozen
class Happening:
    """Something has happened to `who`, who had these `statuses`, as the record `cause` says.

    `other` is whom `single` means. With no `chain`, no effect brought it about.
    """

    on: On
    who: int
    side: str
    other: int | None
    statuses: tuple[StatusInstance, ...]
    event: Event
    cause: Cause
    stem: Cause
    chain: Chain | None = None
    fatal: bool = False


@frozen
class Reaction:
    """One trigger of one instance, at its `place` there, that answers a happening."""

    to: Happening
    instance: StatusInstance
    place: int
    name: str
    trigger: Trigger

    @property
    def id(self) -> TriggerId:
        return self.instance.number, self.place

    @property
    def set_itself_off(self) -> bool:
        chain = self.to.chain
        return not self.trigger.chains and chain is not None and self.id in chain.triggers

    @property
    def single(self) -> int | None:
        """For `on_damaged`, periodic damage has no attacker."""
        return NOBODY if self.name == DAMAGED and self.to.event.periodic else self.to.other


def reactions(happenings: Iterable[Happening]) -> Iterator[Reaction]:
    """In the order of the happenings, and for each the oldest status first."""
    for happening in happenings:
        for instance in happening.statuses:
            if happening.on not in instance.definition.triggers_on:
                continue
            for place, (name, trigger) in enumerate(instance.definition.all_triggers):
                if trigger.on is happening.on and _shorthand_allows(name, happening):
                    yield Reaction(happening, instance, place, name, trigger)


def _shorthand_allows(name: str, happening: Happening) -> bool:
    if name == DAMAGED:
        return happening.event.lost > 0 and not happening.fatal
    return name != EXPIRY or happening.event.reason is Reason.EXPIRED
