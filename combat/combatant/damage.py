"""The default damage formula, in integers."""

from collections.abc import Callable

from tiltyard.messages import Modifies, Unit
from tiltyard.messages.evidence import Modifier, Terms


def _clamp(percent: int) -> int:
    return max(-100, min(100, percent))


def gather_terms(
    base: int, statuses: tuple[Modifier, ...], armour: int, d20: Callable[[], int]
) -> Terms:
    """Sum the attacker's output and the target's guard, and roll against armour if there is any."""
    flat = output = defence = 0
    for each in statuses:
        if each.modifies is Modifies.ARMOUR:
            armour += each.value
        elif each.modifies is Modifies.DEFENCE:
            defence += each.value
        elif each.unit is Unit.FLAT:
            flat += each.value
        else:
            output += each.value
    die = d20() if armour > 0 else None
    halved = die is not None and die <= armour
    return Terms(base, flat, _clamp(output), _clamp(defence), armour, die, halved, statuses)


def default_damage(terms: Terms) -> int:
    """What the terms come to. A host's own formula may start from this."""
    amount = max(0, terms.base + terms.flat) * (100 + terms.output) * (100 + terms.defence) // 10000
    return amount // 2 if terms.halved else amount
