"""What one effect does to its target: the gate, its own conditions, and then its work."""

from typing import assert_never

from attrs import define, evolve

from tiltyard.messages import Before, Reason, Visible, effects, mail
from tiltyard.messages.decisions import (
    BaseChange,
    Claim,
    CooldownChange,
    Healing,
    Holding,
    Miss,
    ResourceChange,
)
from tiltyard.messages.landings import Event, Origin
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS, clamp

from ..addresses import REFEREE
from ..hooks import HookCaller
from ..outbox import Outbox
from ..situation import NoValue, Seen
from . import grants
from .conditions import unmet
from .guards import Guards, Prevented
from .hits import Hits
from .holds import Holds, ability_source
from .life import Life
from .performer import Performer
from .terms import TermTable
from .vitals import Vitals

# These say for themselves that the target is dead, under their own events.
_OWN_REFUSAL = (effects.Damage, effects.Heal, effects.Hold, effects.Grant, effects.Interrupt)
_REACH_THE_DEAD = (effects.Revive, effects.Leave, effects.End)


@define
class Pipeline:
    hooks: HookCaller
    vitals: Vitals
    holds: Holds
    performer: Performer
    life: Life
    hits: Hits

    def receive(self, delivery: mail.Deliver, out: Outbox) -> None:
        effect, origin = delivery.effect, delivery.origin
        guards = Guards(delivery.guards, origin, self.vitals) if delivery.guards else None
        try:
            if not (miss := self._stopped(effect, origin, guards, out)):
                miss = self._apply(delivery, guards, out)
        except NoValue as missing:
            miss = self._miss(Reason.FAILED, effect, origin)
            miss = evolve(miss, formula=missing.formula, error=missing.error)
        except Prevented as prevented:
            miss = evolve(self._miss(Reason.PREVENTED, effect, origin), status=prevented.status)
        if miss and delivery.fact and isinstance(effect, effects.Grant):
            out.send(REFEREE, grants.wasted(effect, delivery, self.vitals, miss.reason))
        elif miss:
            out.decide(miss)
        if guards:
            guards.report(out)

    def _stopped(
        self, effect: effects.Targeted, origin: Origin, guards: Guards | None, out: Outbox
    ) -> Miss | None:
        """The gate judges all damage and all that an opponent does; `when` and `if`, their own."""
        vitals, state = self.vitals, self.vitals.state
        if not state.alive and not isinstance(effect, _REACH_THE_DEAD):
            own = isinstance(effect, _OWN_REFUSAL)
            return None if own else self._miss(Reason.DEAD, effect, origin)
        hostile = isinstance(effect, effects.Damage) or origin.side != state.fighter.side
        if hostile and (blockers := unmet(vitals.rules.gate, vitals)):
            return evolve(self._miss(Reason.GATED, effect, origin), blockers=blockers)
        if guards:
            guards.ask(Before.LANDING, Event(origin.via, values=origin.values), out)
        if blockers := unmet(effect.when, vitals):
            return evolve(self._miss(Reason.CONDITION_UNMET, effect, origin), blockers=blockers)
        if effect.if_ and not self.vitals.as_target(origin).holds(effect.if_, seen := Seen()):
            miss = self._miss(Reason.CONDITION_UNMET, effect, origin)
            return evolve(miss, formula=effect.if_, reads=seen)
        return None

    def _apply(self, delivery: mail.Deliver, guards: Guards | None, out: Outbox) -> Miss | None:
        """What touches more than this combatant, it leaves to the referee."""
        who, effect, origin = self.vitals.who, delivery.effect, delivery.origin
        match effect:
            case effects.Damage():
                self.hits.take(effect, delivery, guards, out)
            case effects.Heal():
                self._heal(effect, delivery, out)
            case effects.Hold():
                self._hold(effect, delivery, out)
            case effects.Release():
                self.holds.release_named(effect.source, out)
            case effects.Interrupt():
                self.performer.interrupt(effect, origin.by, out)
            case effects.Resource():
                self._resource(effect, origin, out)
            case effects.Attribute():
                self._attribute(effect, origin, guards, out)
            case effects.Cooldown():
                self._cooldown(effect, origin, out)
            case effects.Revive():
                self._revive(effect, origin, out)
            case effects.Grant():
                if not (asked := grants.asked(effect, delivery, self.vitals, guards, out)):
                    return self._miss(Reason.CONDITION_UNMET, effect, origin)
                out.send(REFEREE, asked)
            case effects.Remove():
                out.send(REFEREE, mail.ChangeStatuses(who, effect, origin.by))
            case effects.Leave():
                if self.vitals.state.summoner is None:
                    return self._miss(Reason.NOT_A_SUMMON, effect, origin)
                out.send(REFEREE, mail.Leaves(who))
            case effects.End():
                claim = Claim(Reason.CLAIMED, who, origin.by, origin.via, origin.side)
                out.decide(claim).send(REFEREE, mail.Claimed(who))
            case effects.Custom():
                self._custom(effect, origin, out)
            case _:
                assert_never(effect)
        return None

    def _heal(self, heal: effects.Heal, delivery: mail.Deliver, out: Outbox) -> None:
        state, origin = self.vitals.state, delivery.origin
        before, amount, table = state.health, 0, None
        seen: Seen = {}
        if state.alive:
            amount = self.vitals.amount(heal.amount, 0, MAX_INT, origin, seen)
            if formulas := self.vitals.rules.healing:
                table = TermTable(formulas, amount, (), origin, self.vitals)
                amount = table.healed()
            state.set_health(min(state.max_health, before + amount))
        healing = Healing(
            Reason.HEALED if state.alive else Reason.DEAD,
            state.who,
            origin.by,
            origin.via,
            state.health - before,
            before,
            state.health,
            heal.amount if isinstance(heal.amount, str) else None,
            seen or None,
            before + amount - state.health or None,
            table.recorded() if table else None,
            (table.reads or None) if table else None,
        )
        healed = out.decide(healing)
        if delivery.report and state.alive:
            healed.send(REFEREE, mail.Healed(state.who, healing))

    def _hold(self, hold: effects.Hold, delivery: mail.Deliver, out: Outbox) -> None:
        state, origin, ticks = self.vitals.state, delivery.origin, hold.ticks
        if isinstance(ticks, str):
            ticks = self.vitals.as_target(origin).number(ticks, 1, MAX_TICKS)
        if effects.is_sustained(hold):
            source = ability_source(origin.by, origin.action or 0, origin.via)
        else:
            source = hold.source or self.holds.timed_source(origin.via)
        if delivery.lapsed and state.alive:
            out.decide(Holding(Reason.SOURCE_ENDED, state.who, source, hold.tag, by=origin.by))
        else:
            self.holds.hold(source, hold.tag, out, ticks, origin.by, self._visible(origin))

    def _visible(self, origin: Origin) -> Visible | None:
        """A hold is as hidden as what fired it, unless that is an opponent's."""
        vitals, name = self.vitals, origin.via
        ours = origin.side == vitals.state.fighter.side
        if origin.action is not None:
            ability = vitals.rules.abilities.get(name)
            return ability.visible if ability and ours else None
        own = next((each.definition for each in vitals.statuses if each.name == name), None)
        status = own or (vitals.rules.statuses.get(name) if ours else None)
        return status.visible if status else None

    def _resource(self, change: effects.Resource, origin: Origin, out: Outbox) -> None:
        state, name = self.vitals.state, change.name
        amount = self.vitals.amount(change.amount, -MAX_INT, MAX_INT, origin)
        before = after = state.resources.get(name, 0)
        reason = Reason.NO_SUCH_RESOURCE
        if name in state.resources:
            after = clamp(before + amount, 0, state.max_resources[name])
            state.resources[name], reason = after, Reason.CHANGED
        about = state.who, origin.by, origin.via, name, amount
        out.decide(ResourceChange(reason, *about, before, after))

    def _attribute(
        self, change: effects.Attribute, origin: Origin, guards: Guards | None, out: Outbox
    ) -> None:
        state, name = self.vitals.state, change.name
        amount = self.vitals.amount(change.amount, -MAX_INT, MAX_INT, origin)
        if guards:
            event = Event(
                origin.via, amount, 0, bool(origin.periodic), values=origin.values, name=name
            )
            amount = guards.ask(Before.ATTRIBUTE, event, out, -MAX_INT)
        about = state.who, origin.by, origin.via, name, amount
        if name not in state.attributes:  # A reload has taken it away.
            out.decide(BaseChange(Reason.INVALID, *about, 0))
            return
        added = state.added.get(name, 0) + self.vitals.room_in_base(name, amount)
        added = state.added[name] = clamp(added, -MAX_INT, MAX_INT)
        self.vitals.update_attributes(out.decide(BaseChange(Reason.CHANGED, *about, added)))

    def _cooldown(self, cut: effects.Cooldown, origin: Origin, out: Outbox) -> None:
        vitals, cooldowns = self.vitals, self.performer.cooldowns
        ticks, rounds = (
            None if key is None else vitals.amount(key, 0, MAX_TICKS, origin)
            for key in (cut.amount, cut.rounds)
        )
        by_tick, by_round = cooldowns.shorten(cut.group, ticks, rounds, out.now, out.round)
        reason = Reason.SHORTENED if by_tick or by_round else Reason.UNCHANGED
        change = CooldownChange(
            reason, vitals.who, origin.by, origin.via, cut.group, ticks or 0, rounds=rounds
        )
        if by_tick:
            change = evolve(change, ready=by_tick.ready, full=by_tick.full)
        if by_round:
            change = evolve(change, ready_round=by_round.ready, full_round=by_round.full)
        out.decide(change)

    def _revive(self, revive: effects.Revive, origin: Origin, out: Outbox) -> None:
        if self.vitals.state.alive:
            out.decide(self._miss(Reason.ALIVE, revive, origin))
            return
        awake = self.life.sheet_awake()
        situation = evolve(self.vitals.as_target(origin), target=awake)
        health = min(situation.number(revive.health, 1, MAX_INT), awake.max_health)
        self.life.revive(health, origin, out).send(REFEREE, mail.Revived(self.vitals.who))

    def _custom(self, custom: effects.Custom, origin: Origin, out: Outbox) -> None:
        vitals = self.vitals
        target = vitals.who, vitals.sheet(), vitals.status_lines(out.now)
        fired, answered = self.hooks.effect(custom, origin, *target, vitals.rules, out)
        if fired:
            answered.send(REFEREE, mail.Replaced(vitals.who, fired))

    def _miss(self, reason: Reason, effect: effects.Targeted, origin: Origin) -> Miss:
        return Miss(reason, self.vitals.who, origin.by, origin.via, effect.do)
