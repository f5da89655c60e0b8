"""Which modifiers follow their owner's attributes, and the order that lets them.

A permanent status's modifier is worked out again whenever an attribute that it reads of its owner
changes. One that rolls dice cannot be, and nor can one that depends on its own result. Those keep
the value of their grant.

A modifier reads its owner as `target`, and also as `caster` if the owner granted the status.
Whatever else it reads, such as health, keeps its value from the grant.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from attrs import evolve, frozen

from tiltyard.messages import Attribute, Rules, Sheet
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.state import StatusInstance
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH, MOST_SCALE, AttributeModifier, Operation

from .dice import Dice
from .expressions import compiled, ordered
from .situation import NoValue, Situation

_PLAIN = Attribute()
_NEVER_ROLLED = Dice(0, 0)


@frozen
class Dependencies:
    """Each of the `attributes` comes after all that it reads. The `following` modifiers are those
    that are worked out again, and the `cyclic` ones would be if they did not depend on themselves.
    """

    attributes: tuple[tuple[str, Attribute], ...]
    following: frozenset[AttributeModifier]
    cyclic: frozenset[AttributeModifier]


def bounds_of(operation: Operation) -> tuple[int, int]:
    return (0, MOST_SCALE) if operation is Operation.SCALE else (-MAX_INT, MAX_INT)


def dependencies(rules: Rules, statuses: Iterable[StatusInstance] = ()) -> Dependencies:
    """An instance may keep a definition that the rules have lost, so that counts too."""
    kept = [
        modifier
        for each in statuses
        if each.definition is not rules.statuses.get(each.name)
        for modifier in each.definition.passive_formulas
    ]
    return _dependencies(rules, frozenset(kept))


@lru_cache(maxsize=256)
def _dependencies(rules: Rules, kept: frozenset[AttributeModifier]) -> Dependencies:
    table = {MAX_HEALTH: _PLAIN, ARMOUR: _PLAIN, **rules.attributes}
    declared = (each for status in rules.statuses.values() for each in status.passive_formulas)
    reads = {
        each: names
        for each in {*declared, *kept}
        if each.attribute in table and (names := _attributes_read(each, table))
    }

    def graph(modifiers: Iterable[AttributeModifier]) -> dict[str, set[str]]:
        edges = {
            name: {*compiled(a.formula).reads} if a.formula else set() for name, a in table.items()
        }
        for each in modifiers:
            edges[each.attribute] |= reads[each]
        return edges

    whole = graph(reads)
    reached = {name: _reached(name, whole) for name in set().union(*reads.values())}
    cyclic = {m for m, names in reads.items() if any(m.attribute in reached[n] for n in names)}
    following = reads.keys() - cyclic
    order = ordered({name: sorted(names) for name, names in graph(following).items()})
    attributes = tuple((name, table[name]) for name in order)
    return Dependencies(attributes, frozenset(following), frozenset(cyclic))


def _attributes_read(modifier: AttributeModifier, table: Mapping[str, object]) -> set[str]:
    """Whether as the caster's or the target's, since the owner may be both. None if it rolls."""
    expression = compiled(str(modifier.amount))
    names = {name.partition(".")[2] for name in expression.reads}
    return set() if expression.rolls else names & table.keys()


def _reached(start: str, edges: Mapping[str, set[str]]) -> set[str]:
    reached, waiting = {start}, [start]
    while waiting:
        new = edges[waiting.pop()] - reached
        reached |= new
        waiting += new
    return reached


def values_now(
    instance: StatusInstance,
    rules: Rules,
    following: frozenset[AttributeModifier],
    attributes: Mapping[str, int],
    only: str | None = None,
) -> Iterator[tuple[int, NoValue | None]]:
    """Each modifier's value when the owner has these `attributes`, or else 0 and what went wrong.

    With `only`, the modifiers of other attributes are left as they were granted.
    """
    own = instance.origin.by == instance.owner
    then = instance.owner_then or (instance.origin.caster if own else None)
    owner = evolve(then or Sheet(), attributes={**(then.attributes if then else {}), **attributes})
    situation = Situation(
        rules, _NEVER_ROLLED, owner if own else instance.origin.caster, owner, by=instance.origin.by
    )
    status = instance.definition
    for modifier, value in zip(status.modifiers, instance.values, strict=True):
        follows = status.permanent and modifier in following and only in (None, modifier.attribute)
        if not (follows and (then or _reads_only(modifier, attributes))):
            yield value, None
            continue
        try:
            yield situation.number(modifier.amount, *bounds_of(modifier.operation)), None
        except NoValue as missing:
            yield 0, missing


def _reads_only(modifier: AttributeModifier, attributes: Mapping[str, int]) -> bool:
    """Whether it needs no more of its owner. A stored battle may not know more of the grant."""
    names = (name.partition(".") for name in compiled(str(modifier.amount)).reads)
    return all(key in attributes for root, _, key in names if root == "target")
