"""The names that each key's expressions may use, and the faults of attributes and damage terms."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from tiltyard.messages import Problem, Reason, Rules
from tiltyard.messages.codec.reading import sound
from tiltyard.messages.problems import Place, quote
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH

from ..expressions import AllowedNames, Cycle, Expression, compiled, faults, ordered
from ..expressions.syntax import is_floored
from ..situation import EVENT_NUMBERS, EVENT_TEXTS
from .walking import Formulas, Sees, all_formulas, entries, named

DEALT = "dealt"
MISS = "miss"
_OF_A_HIT = ("amount", "periodic", "usual")
_REMOVALS = (
    Reason.EXPIRED,
    Reason.DISPELLED,
    Reason.DEPLETED,
    Reason.LEFT,
    Reason.DIED,
    Reason.BATTLE_OVER,
)
_ADVICE = {
    **dict.fromkeys(("caster", "target"), "declare it in `[attributes]` or in `resources`"),
    "event": "an event has amount, lost, periodic, via, reason, typed() and the `[damage]` terms",
}
_WORDS = ("and", "or", "not", "if", "else", "in", "is", "True", "False")

# A term is worked out inside the one that reads it, and Python's stack is only so deep.
_DEEPEST_TERMS = 256


def attribute_names(rules: Rules) -> tuple[str, ...]:
    return tuple(dict.fromkeys((MAX_HEALTH, ARMOUR, *rules.attributes)))


def formula_problems(formulas: Formulas, rules: Rules) -> Iterator[Problem]:
    """Nothing, if a table that declares names could not be read: every name would be unknown."""
    if sound(rules.attributes, rules.resources, rules.statuses, rules.damage):
        for place, text, sees in formulas:
            for fault in faults(text, _names(rules)[sees]):
                yield Problem(place, f"column {fault.column}: {fault.cause}")


def table_problems(rules: Rules) -> Iterator[Problem]:
    """Of `attributes`, `resources` and `damage`, beside the faults of their expressions."""
    if not sound(rules.attributes, rules.resources, rules.statuses, rules.damage):
        return
    for name, attribute in named(rules.attributes):
        place: Place = "attributes", name
        yield from _name_problems(name, place, ("health", "has", "layers"))
        low, high = attribute.min, attribute.max
        if low is not None and high is not None and sound(low, high) and low > high:
            yield Problem((*place, "min"), f"{low} is above `max`, {high}")
        if attribute.public is False and name == MAX_HEALTH:
            yield Problem((*place, "public"), "cannot be false: everybody sees `max_health`")
        if attribute.default and name in (MAX_HEALTH, ARMOUR):
            yield Problem((*place, "default"), f"is no use: each combatant has its own `{name}`")
        elif attribute.default and attribute.formula:
            yield Problem((*place, "default"), "cannot go with `formula`, which gives the base")
    for index, name in entries(rules.resources):
        taken = ("health", "has", "layers", *attribute_names(rules))
        yield from _name_problems(name, ("resources", index), taken)
    for name in rules.damage:
        yield from _name_problems(
            name, ("damage", name), (*_OF_A_HIT, *EVENT_NUMBERS, *EVENT_TEXTS)
        )
    if rules.damage and DEALT not in rules.damage:
        yield Problem(("damage", DEALT), "is missing: it is the term that a hit comes to")
    if rules.damage and rules.damage_formula:
        yield Problem(("damage_formula",), "cannot go with a `[damage]` table")
    formulas = {name: each.formula for name, each in named(rules.attributes)}
    yield from _cycles("attributes", _compiled(formulas, _names(rules)[Sees.ATTRIBUTES]))
    terms = _compiled(rules.damage, _names(rules)[Sees.TERMS])
    yield from list(_cycles("damage", terms)) or _too_deep(terms)


@lru_cache(maxsize=64)
def terms_that_triggers_read(rules: Rules) -> tuple[str, ...]:
    read = {name for _, text, _ in all_formulas(rules) for name in compiled(text).reads}
    return tuple(name for name in rules.damage if f"event.{name}" in read)


@lru_cache(maxsize=64)
def _names(rules: Rules) -> Mapping[Sees, AllowedNames]:
    own = ("health", *attribute_names(rules), *(name for _, name in entries(rules.resources)))

    def of(
        *roots: str, bare: Iterable[str] = (), event: bool = False, dice: bool = True
    ) -> AllowedNames:
        numbers = {*bare, *(f"{root}.{name}" for root in roots for name in own)}
        queries: dict[str, Mapping[str, object] | None] = {"typed": None} if bare else {}
        for root in roots:
            queries |= {f"{root}.has": None, f"{root}.layers": rules.statuses}
        if not event:
            return AllowedNames(numbers=numbers, queries=queries, dice=dice, advice=_ADVICE)
        return AllowedNames(
            numbers=numbers | {f"event.{name}" for name in (*EVENT_NUMBERS, *rules.damage)},
            texts={"event.via": None, "event.reason": [each.value for each in _REMOVALS]},
            queries=queries | {"event.typed": None},
            advice=_ADVICE,
        )

    return {
        Sees.ATTRIBUTES: AllowedNames(numbers=attribute_names(rules), dice=False),
        Sees.OWN_KEYS: of("caster", dice=False),
        Sees.CASTER: of("caster"),
        Sees.CASTER_AND_EVENT: of("caster", event=True),
        Sees.TARGET: of("caster", "target"),
        Sees.TARGET_AND_EVENT: of("caster", "target", event=True),
        Sees.TERMS: of("caster", "target", bare=(*_OF_A_HIT, *rules.damage)),
    }


def _name_problems(name: str, place: Place, taken: tuple[str, ...]) -> Iterator[Problem]:
    if not name.isidentifier():
        cause = "cannot stand in an expression: use letters, digits and `_`, and no digit first"
        yield Problem(place, f"{quote(name)} {cause}")
    elif name in taken or name in _WORDS:
        yield Problem(place, f"{quote(name)} already means something else in an expression")


def _compiled(table: Mapping[str, object], names: AllowedNames) -> dict[str, Expression]:
    texts = {name: each for name, each in table.items() if isinstance(each, str)}
    return {name: compiled(text) for name, text in texts.items() if not faults(text, names)}


def _cycles(key: str, formulas: Mapping[str, Expression]) -> Iterator[Problem]:
    try:
        ordered({name: sorted(each.reads) for name, each in formulas.items()})
    except Cycle as cycle:
        yield Problem((key, cycle.names[0]), f"depends on itself: {cycle}")


def _too_deep(terms: Mapping[str, Expression]) -> Iterator[Problem]:
    depths: dict[str, int] = {}
    for name in ordered({name: sorted(each.reads) for name, each in terms.items()}):
        inner = max((depths.get(each, 0) for each in terms[name].reads), default=0)
        depths[name] = inner + terms[name].depth + 2 - is_floored(terms[name].text)
        if depths[name] > _DEEPEST_TERMS:
            cause = f"is nested more than {_DEEPEST_TERMS} deep, with the terms that it reads"
            yield Problem(("damage", name), cause)
            return
