"""The names that each key's expressions may use, and the faults of what declares those names."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from tiltyard.messages import Ability, Problem, Rules, effects
from tiltyard.messages.codec.reading import sound
from tiltyard.messages.problems import Place, quote
from tiltyard.messages.scalars import MAX_EXACT_INT
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH

from ..expressions import AllowedNames, Cycle, Expression, compiled, faults, ordered
from ..expressions.checking import FUNCTIONS
from ..expressions.syntax import is_floored
from ..situation import EVENT_NUMBERS, OF_INSTANCES
from .walking import Formulas, Sees, all_effects, all_formulas, entries, named

DEALT = "dealt"
MISS = "miss"
HEALED = "healed"
_OF_A_HEAL = ("amount", "periodic")
_OF_A_HIT = (*_OF_A_HEAL, "usual")
_ROOTS = ("caster", "target", "owner", "event", "ability", "battle", "place", "typed")
_SMALLEST_ENTRY = 1e-15
_REMOVALS = ("expired", "dispelled", "depleted", "left", "died", "battle_over")
_ADVICE = {
    **dict.fromkeys(
        ("caster", "target", "owner"), "declare it in `[attributes]` or in `resources`"
    ),
    "event": "an event has amount, lost, hits, periodic, via, reason, status, name, typed() and "
    "the `[damage]` terms",
    "ability": "declare it in `[values]`, or in an ability's `values` or `params`",
}
_WORDS = ("and", "or", "not", "if", "else", "in", "is", "True", "False")

# A term is worked out inside the one that reads it, and Python's stack is only so deep.
_DEEPEST_TERMS = 256


def attribute_names(rules: Rules) -> tuple[str, ...]:
    return tuple(dict.fromkeys((MAX_HEALTH, ARMOUR, *rules.attributes)))


def formula_problems(formulas: Formulas, rules: Rules) -> Iterator[Problem]:
    """Nothing, if a table that declares names could not be read: every name would be unknown."""
    if sound(*_declarations(rules)):
        for place, text, sees in formulas:
            for fault in faults(text, _names(rules, sees)):
                yield Problem(place, f"column {fault.column}: {fault.cause}")


def table_problems(rules: Rules) -> Iterator[Problem]:
    """Of the tables that declare names, beside the faults of their expressions."""
    if not sound(*_declarations(rules)):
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
        yield from _name_problems(name, ("damage", name), (*_OF_A_HIT, "lost", "via", "reason"))
    if rules.damage and DEALT not in rules.damage:
        yield Problem(("damage", DEALT), "is missing: it is the term that a hit comes to")
    if rules.damage and rules.damage_formula:
        yield Problem(("damage_formula",), "cannot go with a `[damage]` table")
    formulas = {name: each.formula for name, each in named(rules.attributes)}
    bases = _compiled(formulas, _names(rules, Sees.ATTRIBUTES))
    yield from _cycles(("attributes",), {name: sorted(each.reads) for name, each in bases.items()})
    yield from _term_problems("damage", rules.damage, _names(rules, Sees.EFFECT | Sees.DAMAGE))
    for name in rules.healing:
        yield from _name_problems(name, ("healing", name), _OF_A_HEAL)
    if rules.healing and HEALED not in rules.healing:
        yield Problem(("healing", HEALED), "is missing: it is the term that a heal comes to")
    yield from _term_problems("healing", rules.healing, _names(rules, Sees.EFFECT | Sees.HEALING))
    yield from _value_problems(rules)
    yield from _lookup_problems(rules)


def _declarations(rules: Rules) -> tuple[object, ...]:
    own = rules.healing, rules.values, rules.tables
    return rules.attributes, rules.resources, rules.statuses, rules.damage, *own


@lru_cache(maxsize=64)
def terms_that_triggers_read(rules: Rules) -> tuple[str, ...]:
    read = {name for _, text, _ in all_formulas(rules) for name in compiled(text).reads}
    return tuple(name for name in rules.damage if f"event.{name}" in read)


@lru_cache(maxsize=64)
def reads_instances(rules: Rules) -> bool:
    """Whether sheets must list their instances. What a hook will fire is not known."""
    texts = (text for _, text, _ in all_formulas(rules))
    fired = (effect for _, effect in all_effects(rules))
    return any(word in text for text in texts for word in OF_INSTANCES) or any_custom(fired)


def any_custom(fired: Iterable[effects.Effect]) -> bool:
    return any(isinstance(each, effects.Custom) for each in fired)


def fires_on_instances(fired: tuple[effects.Effect, ...]) -> bool:
    """The same, for effects from outside the rules."""
    return any(effects.mentions(each, *OF_INSTANCES) for each in fired) or any_custom(fired)


def values_of(ability: Ability, rules: Rules) -> dict[str, int | str]:
    """The expressions of its values: the rules' own, less those that it replaces."""
    formulas = dict(named(rules.values)) | dict(named(ability.values or {}))
    params = dict(named(ability.params or {}))
    return {name: each for name, each in formulas.items() if name not in params}


def value_reads(formulas: Mapping[str, Expression]) -> dict[str, list[str]]:
    """By value, the other values that it reads."""
    return {
        name: sorted(r.removeprefix("ability.") for r in each.reads if r.startswith("ability."))
        for name, each in formulas.items()
    }


@lru_cache(maxsize=1024)
def _names(rules: Rules, sees: Sees) -> AllowedNames:
    tables = {name: _shape(each) for name, each in named(rules.tables)}
    if Sees.ATTRIBUTES in sees:
        return AllowedNames(numbers=attribute_names(rules), tables=tables, dice=False)
    own = ("health", *attribute_names(rules), *(name for _, name in entries(rules.resources)))
    numbers: set[str] = set()
    texts: dict[str, Collection[str] | None] = {}
    queries: dict[str, Collection[str] | None] = {}
    for root, flag in ("caster", Sees.CASTER), ("target", Sees.TARGET), ("owner", Sees.EVENT):
        if flag in sees:
            numbers |= {f"{root}.{name}" for name in own}
            queries |= {f"{root}.{name}": rules.statuses for name in ("layers", *OF_INSTANCES)}
            queries[f"{root}.has"] = None
    for flag, names in (
        (Sees.BATTLE, ("battle.round", "battle.tick")),
        (Sees.ABILITY, (f"ability.{name}" for name in _value_names(rules))),
        (Sees.EVENT, (f"event.{name}" for name in (*EVENT_NUMBERS, *rules.damage))),
        (Sees.PLACE, ("place",)),
        (Sees.DAMAGE, (*_OF_A_HIT, *rules.damage)),
        (Sees.HEALING, (*_OF_A_HEAL, *rules.healing)),
    ):
        numbers.update(names if flag in sees else ())
    if Sees.DAMAGE in sees:
        queries["typed"] = None
    if Sees.EVENT in sees:
        queries["event.typed"] = None
        told = {
            "via": None,
            "reason": _REMOVALS,
            "status": rules.statuses,
            "name": attribute_names(rules),
        }
        texts = {f"event.{key}": each for key, each in told.items() if key not in rules.damage}
    dice, empty = Sees.DICE in sees, ("ability",) * (Sees.ABILITY in sees)
    return AllowedNames(
        numbers=numbers,
        texts=texts,
        queries=queries,
        tables=tables,
        dice=dice,
        empty=empty,
        advice=_ADVICE,
    )


def _value_names(rules: Rules) -> Iterator[str]:
    yield from rules.values
    for _, ability in named(rules.abilities):
        for table in filter(sound, (ability.values, ability.params)):
            yield from table or ()


def _value_problems(rules: Rules) -> Iterator[Problem]:
    names = _names(rules, Sees.OWN_KEYS)
    for name in rules.values:
        yield from _name_problems(name, ("values", name), ())
    usual = _compiled(rules.values, names)
    if in_defaults := list(_cycles(("values",), value_reads(usual))):
        yield from in_defaults
    for key, ability in named(rules.abilities):
        place: Place = "abilities", key
        own = dict(named(ability.values or {}))
        for name in own:
            yield from _name_problems(name, (*place, "values", name), ())
        for name, bounds in named(ability.params or {}):
            yield from _name_problems(name, (*place, "params", name), tuple(own))
            if sound(*bounds) and bounds[0] > bounds[1]:
                yield Problem((*place, "params", name), "runs backward: write [lowest, highest]")
        if own and not in_defaults:
            kept = {
                name: usual[name]
                for name in values_of(ability, rules)
                if name in usual and name not in own
            }
            yield from _cycles((*place, "values"), value_reads(kept | _compiled(own, names)))


def _shape(table: object) -> Collection[str] | int | None:
    """Its keys, or how many indices it takes. None if it is no table of numbers."""
    if isinstance(table, Mapping):
        return table if table and all(map(_is_number, table.values())) else None
    if not (table and isinstance(table, tuple)):
        return None
    if all(map(_is_number, table)):
        return 1
    return 2 if all(_shape(row) == 1 for row in table) else None


def _is_number(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return not value or _SMALLEST_ENTRY <= abs(value) <= MAX_EXACT_INT


def _lookup_problems(rules: Rules) -> Iterator[Problem]:
    taken = (
        *_ROOTS,
        *FUNCTIONS,
        *_OF_A_HIT,
        *attribute_names(rules),
        *rules.damage,
        *rules.healing,
    )
    for name, table in named(rules.tables):
        yield from _name_problems(name, ("tables", name), taken)
        if _shape(table) is None:
            cause = "must be a list of numbers, a list of such lists, or a table of named numbers"
            yield Problem(("tables", name), f"{cause}, each 0 or of a size from 1e-15 to 2^53")


def _term_problems(key: str, terms: Mapping[str, object], names: AllowedNames) -> Iterator[Problem]:
    formulas = _compiled(terms, names)
    reads = {name: sorted(each.reads) for name, each in formulas.items()}
    yield from list(_cycles((key,), reads)) or _too_deep(key, formulas)


def _name_problems(name: str, place: Place, taken: tuple[str, ...]) -> Iterator[Problem]:
    if not name.isidentifier():
        cause = "cannot stand in an expression: use letters, digits and `_`, and no digit first"
        yield Problem(place, f"{quote(name)} {cause}")
    elif name in taken or name in _WORDS:
        yield Problem(place, f"{quote(name)} already means something else in an expression")


def _compiled(table: Mapping[str, object], names: AllowedNames) -> dict[str, Expression]:
    texts = {name: each for name, each in table.items() if isinstance(each, str)}
    return {name: compiled(text) for name, text in texts.items() if not faults(text, names)}


def _cycles(place: Place, reads: Mapping[str, Collection[str]]) -> Iterator[Problem]:
    try:
        ordered(reads)
    except Cycle as cycle:
        yield Problem((*place, cycle.names[0]), f"depends on itself: {cycle}")


def _too_deep(key: str, terms: Mapping[str, Expression]) -> Iterator[Problem]:
    depths: dict[str, int] = {}
    for name in ordered({name: sorted(each.reads) for name, each in terms.items()}):
        inner = max((depths.get(each, 0) for each in terms[name].reads), default=0)
        depths[name] = inner + terms[name].depth + 2 - is_floored(terms[name].text)
        if depths[name] > _DEEPEST_TERMS:
            cause = f"is nested more than {_DEEPEST_TERMS} deep, with the terms that it reads"
            yield Problem((key, name), cause)
            return
