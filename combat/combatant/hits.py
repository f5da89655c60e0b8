"""Damage at its target: the formula, shields, health and death, with triggers in between.

A term of `[damage]` is worked out when it is first needed. One that some trigger reads is worked
out for every hit. A table that never reads `usual` ignores `output`, `defence` and the d20.
"""

from attrs import define, evolve

from tiltyard.messages import Before, Reason, effects
from tiltyard.messages.decisions import Hit
from tiltyard.messages.evidence import Terms
from tiltyard.messages.landings import Event
from tiltyard.messages.mail import Deliver, Struck
from tiltyard.messages.scalars import MAX_INT

from ..addresses import REFEREE
from ..hooks import HookCaller
from ..outbox import Outbox
from ..situation import Seen
from .guards import Guards
from .life import Life
from .terms import TermTable, default_damage, usual_terms
from .vitals import Vitals


@define
class Hits:
    hooks: HookCaller
    vitals: Vitals
    life: Life

    def take(
        self, damage: effects.Damage, delivery: Deliver, guards: Guards | None, out: Outbox
    ) -> None:
        """Raises `NoValue` or `Prevented`."""
        vitals, origin, state = self.vitals, delivery.origin, self.vitals.state
        about, before = (vitals.who, origin.by, origin.via), state.health
        if not state.alive:
            out.decide(Hit(Reason.DEAD, *about, 0, before, before, None))
            return
        seen: Seen = {}
        base = vitals.amount(damage.amount, 0, MAX_INT, origin, seen)
        table = None
        terms: Terms | Seen | None
        amount: int | None
        if origin.other:  # It is passed on, and has been through the formula once.
            amount, terms = base, None
        elif vitals.rules.damage:
            table = TermTable(vitals.rules.damage, base, damage.types, origin, vitals)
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
        if guards and amount is not None:
            told = terms if isinstance(terms, dict) else {}
            kind = bool(origin.periodic), damage.types, told
            event = Event(origin.via, amount, 0, *kind, values=origin.values)
            amount = guards.ask(Before.DAMAGE, event, out)
        if isinstance(terms, Terms):
            state.rolls += terms.die is not None  # which this hit's record counts
        shields, spent = (
            vitals.absorb(amount) if vitals.shields and amount is not None else ((), ())
        )
        absorbed = sum(shield.value for shield in shields) if shields else 0
        loss = (amount or 0) - absorbed
        if guards and loss:
            loss = guards.ask(Before.LOSS, evolve(event, amount=loss), out)
        state.set_health(max(0, before - loss))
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
            (guards.changes or None) if guards else None,
        )
        dealt = out.decide(hit)
        if state.health == 0:
            dealt = self.life.die(origin.by, dealt)
        if delivery.report or spent or amount is None or not state.alive:
            dealt.send(REFEREE, Struck(vitals.who, hit, spent))
