"""What an effect does to its target. Damage passes gate, formula, absorb, health and triggers."""

from typing import assert_never

from attrs import define, evolve

from tiltyard.messages import Reason, Rules, To, effects
from tiltyard.messages.decisions import Death, Healing, Hit, Miss, ResourceChange
from tiltyard.messages.mail import ChangeStatus, Died, Fire, Origin, Report, ShieldSpent

from ..addresses import REFEREE
from ..hooks import Blow, EffectRequest, HookCaller
from ..outbox import Outbox
from ..statuses.triggers import react
from .conditions import unmet
from .damage import default_damage, gather_terms
from .holds import Holds
from .performer import Performer
from .vitals import Vitals

# These say for themselves that the target is dead, under their own events.
_OWN_REFUSAL = (effects.Damage, effects.Heal, effects.Hold, effects.Grant, effects.Interrupt)


def _kept_from_an_enemy(effect: effects.Effect) -> effects.Effect:
    """An untargeted heal goes to its caster, even when it is a hook that answers with it."""
    heals_single = isinstance(effect, effects.Heal) and effect.to is To.SINGLE
    return evolve(effect, to=To.SELF) if heals_single else effect


@define
class Pipeline:
    rules: Rules
    hooks: HookCaller
    vitals: Vitals
    holds: Holds
    performer: Performer

    def receive(self, fired: tuple[effects.Effect, ...], origin: Origin, out: Outbox) -> None:
        """Apply effects in order. A change of status is the pool's, so the rest wait for it."""
        for done, effect in enumerate(fired, start=1):
            if self._stopped(effect, origin, out):
                continue
            match effect:
                case effects.Damage():
                    self._damage(effect.amount, origin, out)
                case effects.Heal():
                    self._heal(effect.amount, origin, out)
                case effects.Hold():
                    self._hold(effect, origin, out)
                case effects.Release():
                    self.holds.release_named(effect.source, out)
                case effects.Interrupt():
                    self.performer.interrupt(effect, origin.by, out)
                case effects.Resource():
                    self._resource(effect, origin, out)
                case effects.Grant() | effects.Remove():
                    out.send(REFEREE, ChangeStatus(self.vitals.who, effect, origin, fired[done:]))
                    return
                case effects.Custom():
                    if self._custom(effect, fired[done:], origin, out):
                        return
                case _:
                    assert_never(effect)

    def depart(self, reason: Reason, out: Outbox) -> None:
        """The combatant dies or leaves: its instances end, and its statuses and holds go."""
        self.vitals.alive = False
        self.performer.stop(reason, out)
        self.holds.close(reason, out)
        self.vitals.set_statuses(())

    def _stopped(self, effect: effects.Effect, origin: Origin, out: Outbox) -> bool:
        """The gate judges all damage and all that an opponent does; `when`, its own effect."""
        vitals, ledger = self.vitals, self.holds.ledger
        hostile = isinstance(effect, effects.Damage) or origin.side is not vitals.fighter.side
        if not vitals.alive:
            if isinstance(effect, _OWN_REFUSAL):
                return False
            reason, blockers = Reason.DEAD, None
        elif hostile and (blockers := unmet(self.rules.gate, ledger, vitals)):
            reason = Reason.GATED
        elif blockers := unmet(effect.when, ledger, vitals):
            reason = Reason.CONDITION_UNMET
        else:
            return False
        out.decide(Miss(reason, vitals.who, origin.by, origin.via, effect.do, blockers))
        return True

    def _damage(self, base: int, origin: Origin, out: Outbox) -> None:
        vitals = self.vitals
        who, before = vitals.who, vitals.health
        if not vitals.alive:
            out.decide(Hit(Reason.DEAD, who, origin.by, origin.via, 0, before, before, None))
            return
        terms = gather_terms(base, origin.output + vitals.guard, vitals.fighter.armour, vitals.d20)
        amount: int | None = default_damage(terms)
        if formula := self.rules.damage_formula:
            blow = Blow(who, origin.by, origin.via, terms, before, vitals.max_health)
            amount, out = self.hooks.formula(formula, blow, out)
        if amount is None:
            return
        shields = vitals.absorb(amount) if vitals.statuses else ()
        absorbed = sum(shield.value for shield in shields) if shields else 0
        vitals.health = max(0, before - amount + absorbed)
        hit = Hit(
            Reason.DEALT,
            who,
            origin.by,
            origin.via,
            amount,
            before,
            vitals.health,
            terms,
            absorbed or None,
            shields or None,
        )
        dealt = self._report(hit, origin, out)
        if vitals.health == 0:
            death = dealt.decide(Death(Reason.NO_HEALTH, who, origin.by))
            self.depart(Reason.DIED, death)
            death.send(REFEREE, Died(who))
        elif vitals.statuses:
            self._react(hit, origin, dealt)

    def _react(self, hit: Hit, origin: Origin, out: Outbox) -> None:
        """What a hit does to the statuses of one who survives it."""
        vitals, used = self.vitals, {shield.instance for shield in hit.shields or ()}
        for each in vitals.statuses:
            if each.number in used and vitals.absorbed[each.number] >= each.value:
                out.send(REFEREE, ShieldSpent(each, origin.settling))
        if hit.health < hit.before:
            react(vitals.statuses, vitals.fighter.side, origin, self.rules.limits.chain_depth, out)

    def _heal(self, amount: int, origin: Origin, out: Outbox) -> None:
        vitals, before = self.vitals, self.vitals.health
        if vitals.alive:
            vitals.health = min(vitals.max_health, before + amount)
        reason = Reason.HEALED if vitals.alive else Reason.DEAD
        healed = vitals.health - before
        healing = Healing(reason, vitals.who, origin.by, origin.via, healed, before, vitals.health)
        self._report(healing, origin, out)

    def _hold(self, hold: effects.Hold, origin: Origin, out: Outbox) -> None:
        if effects.channels(hold) and origin.action is not None:
            self.holds.channel(origin, origin.action, hold.tag, out)
        else:
            source = hold.source or self.holds.timed_source(origin.via)
            self.holds.hold(source, hold.tag, out, hold.ticks, origin.by)

    def _resource(self, change: effects.Resource, origin: Origin, out: Outbox) -> None:
        vitals, name = self.vitals, change.name
        before = after = vitals.resources.get(name, 0)
        reason = Reason.NO_SUCH_RESOURCE
        if name in vitals.resources:
            after = max(0, min(vitals.max_resources[name], before + change.amount))
            vitals.resources[name], reason = after, Reason.CHANGED
        about = vitals.who, origin.by, origin.via, name, change.amount
        out.decide(ResourceChange(reason, *about, before, after))

    def _custom(
        self, custom: effects.Custom, rest: tuple[effects.Effect, ...], origin: Origin, out: Outbox
    ) -> bool:
        """Put the hook's effects in this one's place, and go on with `rest`. False if it failed."""
        vitals, ledger = self.vitals, self.holds.ledger
        request = EffectRequest(
            who=vitals.who,
            by=origin.by,
            via=origin.via,
            args=custom.args,
            tick=out.now,
            health=vitals.health,
            max_health=vitals.max_health,
            resources=dict(vitals.resources),
            tags=frozenset((*ledger.fixed(), *(line.tag for line in ledger.held()))),
            statuses=vitals.status_lines(),
        )
        fired, answered = self.hooks.effect(custom.hook, request, out)
        if fired is None:
            return False
        origin = evolve(origin, budget=origin.budget // max(1, len(fired)))
        if origin.unaimed and custom.to is To.SINGLE and not custom.selector:
            fired = tuple(map(_kept_from_an_enemy, fired))
        here = tuple(each for each in fired if each.to is To.SINGLE and not each.selector)
        if elsewhere := tuple(each for each in fired if each not in here):
            answered.send(REFEREE, Fire(elsewhere, origin, vitals.who))
        self.receive(here + rest, origin, answered)
        return True

    @staticmethod
    def _report(line: Hit | Healing, origin: Origin, out: Outbox) -> Outbox:
        recorded = out.decide(line)
        if origin.settling:
            recorded.send(REFEREE, Report(line))
        return recorded
