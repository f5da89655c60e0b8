"""A combatant's statuses taking hold, and its death, departure and revival."""

from attrs import define, evolve

from tiltyard.messages import Reason, Sheet
from tiltyard.messages.decisions import Death, RosterChange
from tiltyard.messages.landings import Origin
from tiltyard.messages.mail import Statuses
from tiltyard.messages.state import StatusInstance

from ..outbox import Outbox
from .holds import Holds, status_source
from .performer import Performer
from .vitals import Vitals


@define
class Life:
    vitals: Vitals
    holds: Holds
    performer: Performer

    def take_statuses(self, news: Statuses, out: Outbox) -> None:
        """Follow the referee's word, in tags and in attributes."""
        vitals = self.vitals
        before = {each.number: each for each in vitals.active}
        vitals.set_statuses(news.instances, awake=vitals.state.alive)
        if news.refilled:
            vitals.state.absorbed.pop(news.refilled, None)
        for each in vitals.active:
            if not (earlier := before.pop(each.number, None)):
                self._hold_for(each, out)
            elif earlier.definition is not each.definition:
                self._hold_for(each, out, earlier.definition.holds)
                self.holds.keep_only(status_source(each), each.definition.holds, out)
        for gone in before.values():
            self.holds.release(status_source(gone), Reason.SOURCE_ENDED, out)
        vitals.update_attributes(out)

    def die(self, by: int, out: Outbox) -> Outbox:
        death = out.decide(Death(Reason.NO_HEALTH, self.vitals.who, by))
        self.depart(Reason.DIED, death)
        self.vitals.update_attributes(death)
        return death

    def depart(self, reason: Reason, out: Outbox) -> None:
        """It dies or leaves: its instances end, its holds go, and its statuses count no more."""
        self.vitals.state.alive = False
        self.performer.stop(reason, out)
        self.holds.release_all(reason, out)
        self.vitals.set_statuses(self.vitals.statuses, awake=False)

    def sheet_awake(self) -> Sheet:
        """The dead as they would be with their permanent statuses awake."""
        vitals = self.vitals
        tags = {tag for each in vitals.statuses for tag in each.definition.holds}
        vitals.set_statuses(vitals.statuses, awake=True)
        sheet = vitals.sheet_with(vitals.statuses)
        vitals.set_statuses(vitals.statuses, awake=False)
        return evolve(sheet, tags=tuple(sorted({*sheet.tags, *tags})))

    def revive(self, health: int, origin: Origin, out: Outbox) -> Outbox:
        vitals = self.vitals
        vitals.set_statuses(vitals.statuses, awake=True)
        vitals.update_attributes(out)
        vitals.state.alive = True
        vitals.state.set_health(health)
        change = RosterChange(
            Reason.REVIVED, vitals.who, by=origin.by, via=origin.via, health=health
        )
        revived = out.decide(change)
        vitals.state.revived = revived.cause
        for each in vitals.active:
            self._hold_for(each, revived)
        return revived

    def _hold_for(self, instance: StatusInstance, out: Outbox, held: tuple[str, ...] = ()) -> None:
        status = instance.definition
        for tag in status.holds:
            if tag not in held:
                self.holds.take(status_source(instance), tag, out, visible=status.visible)
