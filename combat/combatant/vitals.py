"""A combatant's numbers: health, resources, its dice, and what it was told of its statuses."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

from attrs import evolve

from tiltyard.messages import Fighter, Modifies
from tiltyard.messages.evidence import Modifier, StatusLine
from tiltyard.messages.mail import StatusInstance


def modifiers(instances: Iterable[StatusInstance], *kinds: Modifies) -> tuple[Modifier, ...]:
    found = []
    for each in instances:
        if (kind := each.use.modified) in kinds:
            row = each.row
            found.append(
                Modifier(each.owner, row.effect_id, each.number, kind, row.unit, each.value)
            )
    return tuple(found)


class Vitals:
    __slots__ = (
        "_rolls",
        "_seed",
        "absorbed",
        "alive",
        "fighter",
        "guard",
        "health",
        "max_health",
        "max_resources",
        "output",
        "resources",
        "statuses",
        "who",
    )

    def __init__(self, who: int, fighter: Fighter, seed: int) -> None:
        self.who = who
        self.fighter = fighter
        self.alive = True
        self.health = fighter.health
        self.max_health = fighter.max_health or fighter.health
        self.max_resources = {**fighter.resources, **fighter.max_resources}
        self.resources = {name: fighter.resources.get(name, 0) for name in self.max_resources}
        self.statuses: tuple[StatusInstance, ...] = ()
        self.output: tuple[Modifier, ...] = ()
        self.guard: tuple[Modifier, ...] = ()
        self.absorbed: dict[int, int] = {}  # by shield instance
        self._seed = seed
        self._rolls = 0

    def set_statuses(self, statuses: tuple[StatusInstance, ...]) -> None:
        self.statuses = statuses
        self.output = modifiers(statuses, Modifies.OUTPUT)
        self.guard = modifiers(statuses, Modifies.DEFENCE, Modifies.ARMOUR)
        numbers = {each.number for each in statuses}
        self.absorbed = {key: used for key, used in self.absorbed.items() if key in numbers}

    def pay(self, cost: Mapping[str, int]) -> tuple[dict[str, int], dict[str, int]]:
        """The resources that it takes, before and after."""
        before = {name: self.resources[name] for name, amount in cost.items() if amount}
        after = {name: had - cost[name] for name, had in before.items()}
        self.resources.update(after)
        return before, after

    def absorb(self, amount: int) -> tuple[Modifier, ...]:
        """Spend shields, oldest first. Each result's `value` is what that shield took."""
        spent = []
        for shield in modifiers(self.statuses, Modifies.ABSORB):
            used = self.absorbed.get(shield.instance, 0)
            if taken := min(amount, shield.value - used):
                self.absorbed[shield.instance] = used + taken
                amount -= taken
                spent.append(evolve(shield, value=taken))
        return tuple(spent)

    def status_lines(self) -> tuple[StatusLine, ...]:
        return tuple(each.line(self.absorbed.get(each.number)) for each in self.statuses)

    def d20(self) -> int:
        # A hash rather than a generator: a stored log must roll the same on every later Python,
        # and one combatant's rolls must not depend on the order of anybody else's.
        self._rolls += 1
        digest = blake2b(f"{self._seed}/{self.who}/{self._rolls}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % 20 + 1
