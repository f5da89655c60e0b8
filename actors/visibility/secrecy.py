"""Who may see an ability, a status, a tag or an attribute."""

from collections.abc import Iterable
from functools import lru_cache

from tiltyard.messages import Rules, Visible
from tiltyard.messages.statuses import MAX_HEALTH

# What a record may have as its `via`, besides an ability or a status.
_NO_SECRET = ("apply", "spawn", "round_attack")
_WIDEST_FIRST = tuple(Visible)


def widest(levels: Iterable[Visible]) -> Visible | None:
    return min(levels, key=_WIDEST_FIRST.index, default=None)


def admits(visible: Visible | None, *, owner: bool, ally: bool) -> bool:
    """Whether something is seen by its owner, by an ally of that one, or by neither."""
    return owner or not is_hidden(visible) or (ally and visible is Visible.SIDE)


def is_hidden(visible: Visible | None) -> bool:
    return visible is not None and visible is not Visible.ALL


@lru_cache(maxsize=64)
def hides_abilities(rules: Rules) -> bool:
    return any(each.hidden for each in rules.abilities.values())


@lru_cache(maxsize=64)
def public_names(rules: Rules) -> frozenset[str]:
    """The abilities and statuses that anybody may be told of. The two may share a name."""
    hidden = {name for name, each in rules.abilities.items() if each.hidden}
    hidden |= {name for name, each in rules.statuses.items() if is_hidden(each.visible)}
    return frozenset({*rules.abilities, *rules.statuses, *_NO_SECRET} - hidden)


@lru_cache(maxsize=64)
def public_attributes(rules: Rules) -> tuple[str, ...]:
    """Of those that the rules declare."""
    declared = rules.attributes.items()
    return tuple(name for name, each in declared if each.public or name == MAX_HEALTH)
