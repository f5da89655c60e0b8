"""A combatant's numbers: health, resources and attributes, as its statuses make them."""

from collections.abc import Iterable, Mapping

from attrs import evolve

from tiltyard.messages import Modifies, On, Reason, Rules, Sheet
from tiltyard.messages.decisions import AttributeChange, Rolling
from tiltyard.messages.evidence import Modifier, Reads, StatusLine
from tiltyard.messages.freezing import FrozenTable
from tiltyard.messages.landings import Origin, Output, Worn
from tiltyard.messages.scalars import clamp
from tiltyard.messages.state import CombatantState, StatusInstance
from tiltyard.messages.statuses import DEFENCE, FLAT_OUTPUT, MAX_HEALTH, OUTPUT

from ..dice import Dice
from ..loading.formulas import reads_instances
from ..outbox import Clock, Outbox
from ..situation import Seen, Situation, miscalculated
from .attributes import Valued, built_in, contributions, evaluate, health_at
from .ledger import Ledger

_NO_LAYERS: Mapping[str, int] = FrozenTable()


def modifiers(instances: Iterable[StatusInstance], *kinds: Modifies) -> tuple[Modifier, ...]:
    return tuple(
        Modifier(each.owner, each.name, each.number, each.definition.modified, unit, each.value)
        for each in instances
        if (unit := each.definition.unit) and each.definition.modified in kinds
    )


class Vitals:
    """`statuses` is what the referee last told it. Those of the dead are not `active`.

    `output` is what they add to its hits by the default formula, and `defence` to those on it;
    `guard` lists those that change its defence or armour.
    """

    __slots__ = (
        "_layers",
        "_valued",
        "_valued_from",
        "active",
        "clock",
        "defence",
        "dice",
        "guard",
        "ledger",
        "lists_instances",
        "output",
        "rules",
        "shields",
        "state",
        "statuses",
        "triggers_on_starts",
        "who",
    )

    def __init__(
        self,
        state: CombatantState,
        statuses: tuple[StatusInstance, ...],
        ledger: Ledger,
        rules: Rules,
        seed: int,
        clock: Clock,
    ) -> None:
        self.who = state.who
        self.state = state
        self.ledger = ledger
        self.clock = clock
        self.follow(rules)
        self.dice = Dice(seed, state.who, state.rolls)
        self.set_statuses(statuses, awake=state.alive)

    def follow(self, rules: Rules) -> None:
        self.rules, self.lists_instances = rules, reads_instances(rules)
        self._valued_from: object = None

    def set_statuses(self, statuses: tuple[StatusInstance, ...], *, awake: bool) -> None:
        self.statuses = statuses
        self.active = active = statuses if awake else ()
        self._layers = _layers(active) if active else _NO_LAYERS
        self.triggers_on_starts = any(On.STARTED in each.definition.triggers_on for each in active)
        self.output: Output | None = None
        self.guard: tuple[Modifier, ...] = ()
        self.shields: tuple[Modifier, ...] = ()
        self.defence = 0
        if measured := [each for each in active if each.definition.unit]:
            parts = contributions(active)
            if adding := modifiers(measured, Modifies.OUTPUT):
                self.output = Output(built_in(FLAT_OUTPUT, parts), built_in(OUTPUT, parts), adding)
            self.guard = modifiers(measured, Modifies.DEFENCE, Modifies.ARMOUR)
            self.shields = modifiers(measured, Modifies.ABSORB)
            self.defence = built_in(DEFENCE, parts)
        if self.state.absorbed:
            numbers = {each.number for each in statuses}
            absorbed = self.state.absorbed.items()
            self.state.absorbed = {number: used for number, used in absorbed if number in numbers}

    def update_attributes(self, out: Outbox) -> None:
        """Work the attributes out afresh, and record each that has changed."""
        state, valued = self.state, self._evaluate(self.active)
        for name in [name for name in state.attributes if name not in valued]:  # after a reload
            del state.attributes[name]
            state.added.pop(name, None)
        for name, now in valued.items():
            if now.failed:
                miscalculated(self.who, now.failed, out)
            if now.value == (before := state.attributes.get(name)):
                continue
            health = None
            if name == MAX_HEALTH and state.alive:
                health = state.health = health_at(state.keep_share(), now.value)
            state.attributes[name] = now.value
            about = self.who, name, before or 0, now.value, now.base, now.modifiers, health
            out.decide(AttributeChange(Reason.CHANGED, *about))

    def room_in_base(self, name: str, amount: int) -> int:
        """As much of a change as keeps a base within its bounds. One past them goes no further."""
        declared = self.rules.attributes.get(name)
        low, high = (declared.min, declared.max) if declared else (None, None)
        if name == MAX_HEALTH:
            low = max(1, low or 1)
        if (bound := high if amount > 0 else low) is None:
            return amount
        room = bound - self._evaluate(self.active)[name].base
        return clamp(room, 0, amount) if amount > 0 else clamp(room, amount, 0)

    def sheet(self, instances: bool = False) -> Sheet:
        """It lists its `instances` if asked to, or if the rules ask about them."""
        state, worn = self.state, None
        attributes, resources = state.attributes.copy(), state.resources.copy()
        if instances or self.lists_instances:
            now = self.clock.tick
            worn = tuple(Worn(e.name, e.origin.by, e.stacks, e.left(now) or 0) for e in self.active)
        return Sheet(state.health, attributes, resources, self.ledger.tags(), self._layers, worn)

    def sheet_with(self, statuses: tuple[StatusInstance, ...]) -> Sheet:
        """As it would be with the modifiers of these statuses, in place of the active ones'."""
        attributes = {name: each.value for name, each in self._evaluate(statuses).items()}
        return evolve(self.sheet(), attributes=attributes)

    def as_caster(self, values: Reads | None = None) -> Situation:
        return Situation(
            self.rules, self.dice, self.sheet(), clock=self.clock, by=self.who, values=values
        )

    def as_target(self, origin: Origin) -> Situation:
        situation = Situation.of(origin, self.rules, self.dice, self.clock)
        situation.target = self.sheet(origin.caster.instances is not None)
        return situation

    def amount(
        self, key: int | str, low: int, high: int, origin: Origin, seen: Seen | None = None
    ) -> int:
        """What an effect's `amount` comes to here. A status's is for each of its layers."""
        layers = origin.layers or 1
        if isinstance(key, int):
            return clamp(key * layers, low, high)
        if "target" in key:
            situation = self.as_target(origin)
        else:
            situation = Situation.of(origin, self.rules, self.dice, self.clock)
        return situation.number(key, low, high, seen, layers)

    def pay(self, cost: Mapping[str, int]) -> tuple[dict[str, int], dict[str, int]]:
        """The resources that it takes, before and after."""
        resources = self.state.resources
        before = {name: resources[name] for name, amount in cost.items() if amount}
        after = {name: had - cost[name] for name, had in before.items()}
        resources.update(after)
        return before, after

    def absorb(self, amount: int) -> tuple[tuple[Modifier, ...], tuple[int, ...]]:
        """Spend shields, oldest first: each with the `value` that it took, and those now spent."""
        absorbed, took, spent = self.state.absorbed, [], []
        for shield in self.shields:
            used = absorbed.get(shield.instance, 0)
            if (taken := min(amount, shield.value - used)) > 0:
                used = absorbed[shield.instance] = used + taken
                amount -= taken
                took.append(evolve(shield, value=taken))
            if used >= shield.value:
                spent.append(shield.instance)
        return tuple(took), tuple(spent)

    def status_lines(self, now: int) -> tuple[StatusLine, ...]:
        return tuple(each.line(now, self.state.absorbed.get(each.number)) for each in self.statuses)

    def record_dice(self, out: Outbox) -> None:
        """Put on record the rolls that no other record counts."""
        total = self.dice.rolls
        out.decide(Rolling(Reason.ROLLED, self.who, total - self.state.rolls, total))
        self.state.rolls = total

    def _evaluate(self, statuses: tuple[StatusInstance, ...]) -> dict[str, Valued]:
        """Most statuses change no attribute, so the last result often still holds."""
        changing, added = [e for e in statuses if e.definition.changes_attributes], self.state.added
        if (changing, added) != self._valued_from:
            self._valued = evaluate(self.rules, self.state.fighter, added, changing)
            self._valued_from = changing, added.copy()
        return self._valued


def _layers(statuses: Iterable[StatusInstance]) -> Mapping[str, int]:
    layers: dict[str, int] = {}
    for each in statuses:
        layers[each.name] = layers.get(each.name, 0) + each.stacks
    return FrozenTable(layers)
