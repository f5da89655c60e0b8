"""Damage at its target: the formula, then shields, then health, then death."""

from attrs import define

from tiltyard.messages import Reason, effects
from tiltyard.messages.decisions import Hit
from tiltyard.messages.evidence import Terms
from tiltyard.messages.mail import Deliver, Struck
from tiltyard.messages.scalars import MAX_INT

from ..addresses import REFEREE
from ..hooks import HookCaller
from ..outbox import Outbox
from ..situation import Seen
from .damage import DamageTable, default_damage, usual_terms
from .life import Life
from .vitals import Vitals


@define
class Hits:
    hooks: HookCaller
    vitals: Vitals
    life: Life

    def take(self, damage: effects.Damage, delivery: Deliver, out: Outbox) -> None:
        """Raises `NoValue`."""
        vitals, origin, state = self.vitals, delivery.origin, self.vitals.state
        about, before = (vitals.who, origin.by, origin.via), state.health
        if not state.alive:
            out.decide(Hit(Reason.DEAD, *about, 0, before, before, None))
            return
        seen: Seen = {}
        base = vitals.amount(damage.amount, 0, MAX_INT, origin, seen)
        table = None
        terms: Terms | Seen
        if vitals.rules.damage:
            situation = vitals.as_target(origin.caster, origin.event)
            table = DamageTable(base, damage.types, origin, vitals, situation)
            amount, terms = table.dealt(), table.recorded()
        else:
            terms = usual_terms(base, origin, vitals)
            amount = default_damage(terms)
            if formula := vitals.rules.damage_formula:
                amount, out = self.hooks.formula(
                    formula, origin, vitals.who, vitals.sheet(), terms, out
                )
                if amount is None:
                    return
            state.rolls += terms.die is not None  # which this hit's record counts
        shields, spent = (
            vitals.absorb(amount) if vitals.shields and amount is not None else ((), ())
        )
        absorbed = sum(shield.value for shield in shields) if shields else 0
        state.set_health(max(0, before - (amount or 0) + absorbed))
        formula = damage.amount if isinstance(damage.amount, str) else None
        reads = ({"amount": seen} if seen else {}) | (table.reads if table else {})
        hit = Hit(
            Reason.MISSED if amount is None else Reason.DEALT,
            *about,
            amount or 0,
            before,
            state.health,
            terms,
            absorbed or None,
            shields or None,
            damage.types or None,
            origin.periodic,
            origin.layers,
            table.usual if table else None,
            formula,
            reads or None,
            origin.seen.seq if table or formula else None,
        )
        dealt = out.decide(hit)
        if state.health == 0:
            dealt = self.life.die(origin.by, dealt)
        if delivery.report or spent or amount is None or not state.alive:
            dealt.send(REFEREE, Struck(vitals.who, hit, spent))
