"""What is legal in the rules, and yet may be a slip.

`tiltyard check` prints these as notes:

- A tag, a type of damage, a kind of status or an `event.via` that nothing in the rules has.
- A part of `event` that its trigger is not told.
- An attribute or a damage term that nothing reads.
- A `modifies` that the `[damage]` table ignores.
- A key that its neighbours undo, such as a `period` that is longer than its status.
- A permanent status's modifier that cannot follow its owner's attributes.
"""

from collections.abc import Iterator, Mapping
from itertools import accumulate, chain, islice

from tiltyard.messages import Condition, MayTarget, On, Problem, Rules, StackPolicy, To, effects
from tiltyard.messages.problems import MOST_PROBLEMS, Place, nearest, quote, unknown
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH, Before, Moment

from ..expressions import compiled
from ..passives import dependencies
from .formulas import DEALT, HEALED, MISS
from .walking import all_effects, all_formulas

_COMBATANTS = ("caster.", "target.", "owner.")
# What an event has, where it is no hit.
_HAS: Mapping[Moment, tuple[str, ...]] = {
    On.HEALED: ("amount", "periodic", "via"),
    On.STARTED: ("via",),
    On.LANDED: ("hits", "lost", "via"),
    On.REMOVED: ("reason", "via"),
    On.TURN_START: (),
    On.TURN_END: (),
    On.ROUND_END: (),
    Before.LANDING: ("amount", "via"),
    Before.GRANT: ("amount", "periodic", "status", "typed", "via"),
    Before.ATTRIBUTE: ("amount", "name", "periodic", "via"),
}
_OTHER_VIAS = ("apply", "spawn", "round_attack")


def notes(rules: Rules) -> list[Problem]:
    read = {name for _, text, _ in all_formulas(rules) for name in compiled(text).reads}
    idle = chain(
        _unread(rules, read),
        _ignored_by_the_table(rules, read),
        _idle_keys(rules),
        _unmet_queries(rules),
        _not_in_the_event(rules),
        _passives_that_cannot_follow(rules),
        _only_for_the_corpse(rules),
    )
    return [*_ungranted_tags(rules), *islice(idle, MOST_PROBLEMS)]


def _unread(rules: Rules, read: set[str]) -> Iterator[Problem]:
    """An attribute may be for the host alone, such as a speed of walking."""
    of_a_combatant = {name.partition(".")[2] for name in read if name.startswith(_COMBATANTS)}
    formulas = (each.formula for each in rules.attributes.values() if each.formula)
    by_formulas = {name for formula in formulas for name in compiled(formula).reads}
    for name in rules.attributes:
        if name not in (*of_a_combatant, *by_formulas, MAX_HEALTH, ARMOUR):
            yield Problem(("attributes", name), "nothing in the rules reads it; only the host can")
    for key, table, results in (
        ("damage", rules.damage, (DEALT, MISS)),
        ("healing", rules.healing, (HEALED,)),
    ):
        by_terms = {name for term in table.values() for name in compiled(str(term)).reads}
        for name in table:
            if name not in (*by_terms, *results) and f"event.{name}" not in read:
                yield Problem((key, name), "nothing reads it, so it is never worked out")


def _ignored_by_the_table(rules: Rules, read: set[str]) -> Iterator[Problem]:
    """Only the default formula knows of output and defence, and rolls against armour."""
    if not rules.damage or "usual" in read:
        return
    reads_armour = any(f"{root}{ARMOUR}" in read for root in ("", *_COMBATANTS))
    for name, status in rules.statuses.items():
        attribute = status.magnitude_attribute
        if attribute and not (attribute == ARMOUR and reads_armour):
            cause = f"{status.modified} changes no hit: the `[damage]` table never reads `usual`"
            yield Problem(("statuses", name, "modifies"), cause)


def _idle_keys(rules: Rules) -> Iterator[Problem]:
    """Keys that promise what the defaults beside them undo."""
    for name, ability in rules.abilities.items():
        fired = [effect for marker in ability.markers for effect in marker.effects]
        aimed = any(each.to is To.SINGLE or each.selector for each in fired)
        if ability.may_target is MayTarget.ALLY and fired and not aimed:
            cause = 'no effect reaches the ally that is named; give one `to = "single"`'
            yield Problem(("abilities", name, "may_target"), cause)
    for name, status in rules.statuses.items():
        if status.on_payout and status.duration_ticks and not (status.period or rules.round_ticks):
            yield Problem(
                ("statuses", name, "on_payout"), "needs a `period`, or pays only on `settle`"
            )
        if status.period and status.duration_ticks and status.period > status.duration_ticks:
            yield Problem(
                ("statuses", name, "period"), "is past `duration_ticks`: one grant never pays"
            )
        if status.on_expiry and status.permanent:
            yield Problem(("statuses", name, "on_expiry"), "never fires: the status is permanent")
        if status.stack_policy is StackPolicy.STACK and status.max_stack == 1:
            yield Problem(("statuses", name, "max_stack"), "is 1, so a second grant is wasted")


def _unmet_queries(rules: Rules) -> Iterator[Problem]:
    """Types of damage, kinds of status and causes of events that are asked for in vain."""
    vias = dict.fromkeys((*rules.abilities, *rules.statuses, *_OTHER_VIAS))
    fired = list(all_effects(rules))
    types = {tag for _, each in fired if isinstance(each, effects.Damage) for tag in each.types}
    kinds = {tag for each in rules.statuses.values() for tag in each.kinds}
    typed, of_kind = (
        sorted({q for tag in tags for q in _queries_met_by(tag)}) for tags in (types, kinds)
    )
    for place, text, _ in all_formulas(rules):
        for query, tag in sorted(compiled(text).arguments):
            if query == "event.typed" and _is_before_a_grant(rules, place):
                if tag not in of_kind:
                    yield Problem(place, unknown("kind of status", tag, of_kind))
            elif query.endswith("typed") and tag not in typed:
                yield Problem(place, unknown("type of damage", tag, typed))
            elif query == "event.via" and tag not in vias:
                yield Problem(place, unknown("ability or status", tag, vias))
    for place, each in fired:
        if isinstance(each, effects.Remove) and each.kind and each.kind not in of_kind:
            yield Problem((*place, "kind"), unknown("kind of status", each.kind, of_kind))


def _is_before_a_grant(rules: Rules, place: Place) -> bool:
    match place:
        case ("statuses", str(status), "triggers", int(at), *_):
            return rules.statuses[status].triggers[at].before is Before.GRANT
    return False


def _not_in_the_event(rules: Rules) -> Iterator[Problem]:
    for place, text, _ in all_formulas(rules):
        match place:
            case ("statuses", str(status), "triggers", int(at), *_):
                trigger = rules.statuses[status].triggers[at]
                of_a_hit = "amount", "periodic", "via", "typed", *rules.damage
                has = _HAS.get(trigger.moment, of_a_hit if trigger.before else (*of_a_hit, "lost"))
                when = f"before `{trigger.before}`" if trigger.before else f"on `{trigger.on}`"
                for name in sorted(compiled(text).reads):
                    if name.startswith("event.") and name.removeprefix("event.") not in has:
                        yield Problem(place, f"{quote(name)} tells nothing {when}")


def _passives_that_cannot_follow(rules: Rules) -> Iterator[Problem]:
    cyclic = dependencies(rules).cyclic
    for name, status in rules.statuses.items():
        for index, modifier in enumerate(status.modifiers):
            if modifier in status.passive_formulas:
                place = "statuses", name, "modifiers", index, modifier.operation.value
                keeps = "so it keeps its grant's value, and does not follow its owner"
                if compiled(str(modifier.amount)).rolls:
                    yield Problem(place, f"rolls dice, {keeps}")
                elif modifier in cyclic:
                    yield Problem(place, f"is in a cycle with {quote(modifier.attribute)}, {keeps}")


def _only_for_the_corpse(rules: Rules) -> Iterator[Problem]:
    """On a `kill`, `single` is the victim, and most effects do not reach the dead."""
    for name, status in rules.statuses.items():
        for at, trigger in enumerate(status.triggers):
            for index, effect in enumerate(trigger.effects if trigger.on is On.KILL else ()):
                if effect.single and isinstance(effect, effects.Revive):
                    break
                if effect.single and not isinstance(effect, effects.End | effects.Leave):
                    cause = 'can only reach the corpse; for the killer, write `to = "self"`'
                    yield Problem(("statuses", name, "triggers", at, "effects", index), cause)


def _ungranted_tags(rules: Rules) -> list[Problem]:
    """Each tag that a condition asks about and nothing in the rules holds, where it is first asked.

    These are no errors, as the host and the roster may grant any tag.
    """
    answered = sorted({query for tag in _held(rules) for query in _queries_met_by(tag)})
    asked: dict[str, list[Place]] = {}
    for place, condition in _conditions(rules):
        for key in ("all", "any", "none") if condition else ():
            for index, tag in enumerate(getattr(condition, key)):
                asked.setdefault(tag, []).append((*place, key, index))
    for place, text, _ in all_formulas(rules):
        for query, tag in sorted(compiled(text).arguments):
            if query.endswith(".has"):
                asked.setdefault(tag, []).append(place)
    for tag in answered:
        asked.pop(tag, None)
    return [_note(tag, places, answered) for tag, places in islice(asked.items(), MOST_PROBLEMS)]


def _note(tag: str, places: list[Place], answered: list[str]) -> Problem:
    cause = f"nothing in the rules grants {quote(tag)}"
    if len(places) > 1:
        cause += f" (asked for in {len(places)} places)"
    # Tags of one family look alike, so only a very near one is offered.
    close = nearest(tag, answered, cutoff=0.85)
    advice = f"did you mean {quote(close)}?" if close else "the host or the roster must"
    return Problem(places[0], f"{cause}; {advice}")


def _queries_met_by(tag: str) -> Iterator[str]:
    return accumulate(tag.split("."), "{}.{}".format)


def _held(rules: Rules) -> Iterator[str]:
    for ability in rules.abilities.values():
        yield from ability.holds
    for status in rules.statuses.values():
        yield from status.holds
    for summon in rules.fighters.values():
        yield from summon.tags
    yield from (each.tag for _, each in all_effects(rules) if isinstance(each, effects.Hold))


def _conditions(rules: Rules) -> Iterator[tuple[Place, Condition | None]]:
    yield ("gate",), rules.gate
    yield ("turn_requires",), rules.turn_requires
    for name, ability in rules.abilities.items():
        yield ("abilities", name, "requires"), ability.requires
    for place, effect in all_effects(rules):
        yield (*place, "when"), effect.when
