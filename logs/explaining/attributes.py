"""Explaining an attribute's value by its base, its modifiers, and the grants behind those."""

from collections.abc import Container, Iterable, Iterator

from attrs import evolve

from tiltyard.messages import Reason
from tiltyard.messages.decisions import AttributeChange, BaseChange
from tiltyard.messages.evidence import Contribution
from tiltyard.messages.statuses import MAX_HEALTH

from ..state import Aspect, Subject
from ..wording.arithmetic import (
    base_formula,
    contribution,
    equation,
    modifiers_of,
    names_in,
    own_base,
    worked,
)
from .explainer import Explainer, Statement


class Attributes:
    """Explains one combatant's attributes at one moment, each of them only once."""

    def __init__(self, explainer: Explainer, who: int) -> None:
        self._explainer = explainer
        self._who = who
        self._name = explainer.names.name(who)
        self._own = explainer.state.members[who].combatant
        self._told: set[str] = set()

    def trace(self, name: str, when: str = "") -> Iterator[Statement]:
        """Explain an attribute, and then the attributes that its formula reads.

        `when` is added to each value's sentence, as in "speed was 12 at record 40".
        """
        waiting = [name]
        while waiting:
            if (name := waiting.pop(0)) not in self._told and name in self._own.attributes:
                self._told.add(name)
                yield from self._value(name, when)
                waiting += self._inputs(name)

    def behind(self, change: AttributeChange) -> Iterator[Statement]:
        """Explain what a change was worked out from, using the state just before its record."""
        self._told.add(change.name)
        yield Statement(f"The base of {self._name}'s {change.name}", terms=self._base(change.name))
        yield from self._parts(change.name, change.modifiers)
        for name in self._inputs(change.name):
            yield from self.trace(name)

    def _value(self, name: str, when: str) -> Iterator[Statement]:
        explainer, value = self._explainer, self._own.attributes[name]
        seq = explainer.known.set_by(Subject(self._who, Aspect.ATTRIBUTE, name))
        last = next((each.decision for each in explainer.entries(seq)), None)
        terms, judged = self._base(name), {}
        present = list(self._modifiers(name, last))
        if isinstance(last, AttributeChange):
            judged = {evolve(each, outdone=None): each for each in last.modifiers}
            told = f"{equation(last)} (record {seq})"
            # A record is written only when the value changes, so its terms may be out of date.
            if [*judged] != [*dict.fromkeys(present)] or self._base_changed(name) > (seq or 0):
                told += "; what has changed since has left it so"
            terms += (told,)
        yield Statement(f"{self._name}'s {name} was {value}{when}", terms=terms)
        idle = {each for each in present if each not in judged} if seq else set()
        yield from self._parts(name, [judged.get(each, each) for each in present], idle)

    def _parts(
        self, name: str, parts: Iterable[Contribution], idle: Container[Contribution] = ()
    ) -> Iterator[Statement]:
        """A claim for what effects added to the base, and one for each modifier.

        `idle` are the modifiers that arrived after the value last changed.
        """
        explainer = self._explainer
        if added := self._own.added.get(name):
            changes = explainer.log.filed_under(
                BaseChange, explainer.log.earlier(explainer.state.records)
            )
            seqs = [
                each.seq
                for each in changes
                if isinstance(change := each.decision, BaseChange)
                and (change.reason, change.who, change.name) == (Reason.CHANGED, self._who, name)
            ]
            text = f"Effects had added {added} to the base of {self._name}'s {name}"
            yield explainer.listed(text, seqs[::-1], "changes")
        passives = self._passives(name)
        for part in parts:
            text = f"{self._name}'s {name} had {contribution(part)}"
            if formula := passives.get(part.instance):
                text += f", which is {formula}"
            text += ", which had not changed it" if part in idle else ""
            yield explainer.granted(text, part.instance)

    def _base(self, name: str) -> tuple[str, ...]:
        own, declared = self._own, self._explainer.state.rules.attributes.get(name)
        if formula := self._formula(name):
            told = f"by its formula, {worked(formula, own.attributes)}"
        elif (written := own_base(own.fighter, name)) is not None:
            told = f"its own, {written}"
        elif name == MAX_HEALTH:
            told = f"its own, {own.fighter.health}"
        else:
            told = f"the default, {declared.default if declared else 0}"
        added = f"; and {own.added[name]:+} from effects" if own.added.get(name) else ""
        return (f"base: {told}{added}",)

    def _formula(self, name: str) -> str | None:
        return base_formula(self._own, name, self._explainer.state.rules)

    def _inputs(self, name: str) -> list[str]:
        """The attributes that this one's formula reads, or that its permanent modifiers read."""
        read = (word for each in self._passives(name).values() for word in names_in(each))
        own = [word.removeprefix("target.") for word in read]
        return [*names_in(self._formula(name) or ""), *own]

    def _passives(self, name: str) -> dict[int, str]:
        """By instance, the expressions with which permanent statuses modify the attribute."""
        return {
            each.number: text.replace("caster.", "target.") if each.origin.by == self._who else text
            for each in self._explainer.statuses(self._who)
            if (
                text := ", ".join(
                    str(m.amount) for m in each.definition.passive_formulas if m.attribute == name
                )
            )
        }

    def _base_changed(self, name: str) -> int:
        inputs = (Subject(self._who, Aspect.ATTRIBUTE, each) for each in self._inputs(name))
        subjects = Subject(self._who, Aspect.BASE, name), *inputs
        return max(self._explainer.known.set_by(each) or 0 for each in subjects)

    def _modifiers(self, name: str, last: object) -> Iterator[Contribution]:
        """The attribute's current modifiers.

        A permanent status may have changed its value since its grant, because its expression reads
        its owner. Its value is then taken from `last`, the attribute's latest change.
        """
        recorded = last.modifiers if isinstance(last, AttributeChange) else ()
        passives = self._passives(name)
        for each in self._explainer.statuses(self._who) if self._own.alive else ():
            granted = [part for attribute, part in modifiers_of(each) if attribute == name]
            told = [evolve(p, outdone=None) for p in recorded if p.instance == each.number]
            yield from told if told and each.number in passives else granted
