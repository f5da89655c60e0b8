"""What can happen to a status's owner, which triggers answer it, and whether one fires."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from attrs import define

from tiltyard.messages import On, Reason, Trigger
from tiltyard.messages.decisions import Triggering
from tiltyard.messages.landings import NOBODY, Cause, Chain, Event, Origin, TriggerId
from tiltyard.messages.mail import Interception
from tiltyard.messages.state import StatusInstance, TriggerUse
from tiltyard.messages.statuses import DAMAGED, EXPIRY, Moment

from ..expressions import compiled
from ..outbox import Outbox
from ..situation import NoValue, Seen, Situation, miscalculated

# The effects of these are the caster's, as a payout's are, and `single` is the owner.
CASTERS = frozenset({On.TURN_START, On.TURN_END, On.ROUND_END, On.REMOVED})


@define
class Happening:
    """Something has happened to `who`, who had these `statuses`, as the record `cause` says.

    `other` is whom `single` means. With no `chain`, no effect brought it about; otherwise
    `source` is that effect's. It may be for `only` the trigger in one place, which may have `fired`
    already, before the effect.
    """

    on: Moment
    who: int
    side: str
    other: int | None
    statuses: tuple[StatusInstance, ...]
    event: Event
    cause: Cause
    stem: Cause
    chain: Chain | None = None
    fatal: bool = False
    source: Origin | None = None
    only: int | None = None
    fired: Interception | None = None


@define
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
        return _set_off_by(self.id, self.trigger, self.to.chain)

    @property
    def single(self) -> int | None:
        """For `on_damaged`, periodic damage has no attacker."""
        return NOBODY if self.name == DAMAGED and self.to.event.periodic else self.to.other


@define
class Asked:
    """A trigger that is asked whether it fires, on something that came of the chain `after`.

    Each answer is put on record. `use` is its count, which rises as it fires.
    """

    instance: StatusInstance
    place: int
    use: TriggerUse
    after: Chain | None
    name: str
    trigger: Trigger
    depth: int
    _seen: Seen | None = None

    def is_ready(self, out: Outbox, allowed: bool = True) -> bool:
        """`allowed` is false if its chain would be past a limit."""
        if _set_off_by((self.instance.number, self.place), self.trigger, self.after):
            self.record(Reason.SELF_TRIGGERED, out)
        elif not allowed:
            self.record(Reason.CHAIN_LIMIT, out)
        elif self.use.ready > out.now:
            self.record(Reason.ON_COOLDOWN, out, ready=self.use.ready)
        else:
            return True
        return False

    def refusal(self, situation: Situation, has_target: bool, out: Outbox) -> Outbox | None:
        """The record which says that its `if` does not hold, or None if it does."""
        if not (test := self.trigger.if_):
            return None
        self._seen = {}
        try:
            if (has_target or not reads_target(test)) and situation.holds(test, self._seen):
                return None
        except NoValue as missing:
            miscalculated(self.instance.owner, missing, out)
        return self.record(Reason.CONDITION_UNMET, out, test, self._seen)

    def fire(self, out: Outbox, **told: Any) -> Outbox:
        trigger = self.trigger
        if trigger.cooldown or trigger.uses:
            self.use = TriggerUse(self.use.times + 1, out.now + (trigger.cooldown or 0))
            told |= {"times": self.use.times, "ready": self.use.ready}
        return self.record(Reason.FIRED, out, trigger.if_, self._seen, **told)

    def record(
        self,
        reason: Reason,
        out: Outbox,
        formula: str | None = None,
        reads: Seen | None = None,
        **told: Any,
    ) -> Outbox:
        instance = self.instance
        about = instance.owner, instance.name, instance.number, self.name, self.depth, self.place
        return out.decide(Triggering(reason, *about, formula, reads, **told))


@lru_cache(maxsize=4096)
def reads_target(key: int | str | None) -> bool:
    return isinstance(key, str) and any(name.startswith("target.") for name in compiled(key).reads)


@lru_cache(maxsize=4096)
def reads_combatants(key: str | None) -> bool:
    names = compiled(key).reads if key else ()
    return any(name.startswith(("caster.", "target.", "owner.")) for name in names)


def _set_off_by(id: TriggerId, trigger: Trigger, chain: Chain | None) -> bool:
    return not trigger.chains and chain is not None and id in chain.triggers


def reactions(happenings: Iterable[Happening]) -> list[Reaction]:
    """Those that came before go first. The rest go by `order`, by happening, and oldest first."""
    found = [each for happening in happenings for each in _answering(happening)]
    if len(found) > 1:
        found.sort(key=lambda each: (0, 0) if each.to.fired else (1, each.trigger.order or 0))
    return found


def _answering(happening: Happening) -> Iterator[Reaction]:
    for instance in happening.statuses:
        for place in instance.definition.triggers_on.get(happening.on, ()):
            name, trigger = instance.definition.all_triggers[place]
            if happening.only in (None, place) and _shorthand_allows(name, happening):
                yield Reaction(happening, instance, place, name, trigger)


def _shorthand_allows(name: str, happening: Happening) -> bool:
    if name == DAMAGED:
        return happening.event.lost > 0 and not happening.fatal
    return name != EXPIRY or happening.event.reason is Reason.EXPIRED
