"""Faults of a saved state that is well typed, but that no battle at rest could have had.

States come from files and from strangers' logs. The definitions that instances keep may be older
than a reload, so their names are not held to the rules in force: only their form is.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from tiltyard.messages import Attribute, BadInput, BattleState, Problem, Rules
from tiltyard.messages.codec.stored import stored_state
from tiltyard.messages.ids import is_damaged
from tiltyard.messages.landings import Origin
from tiltyard.messages.problems import MOST_PROBLEMS, Place
from tiltyard.messages.scalars import MAX_EXACT_INT, MAX_INT
from tiltyard.messages.state import (
    BUFFER,
    CombatantState,
    Delayed,
    IdBook,
    Instance,
    Member,
    StatusInstance,
)
from tiltyard.messages.statuses import MAX_HEALTH, MOST_SCALE, Operation, StatusClock

from ..expressions import AllowedNames, faults
from ..situation import OF_INSTANCES
from .checks import Problems, effect_problems, examine_rules, lacking
from .formulas import attribute_names
from .status_checks import status_problems
from .walking import Formulas, Sees, all_formulas, dangling, effect_lists, formulas_of_effects

# A term of `[damage]` may have the name of one of the last two.
_TEXTS = "event.via", "event.reason", "event.status", "event.name"
_QUERIES = dict.fromkeys(
    f"{root}.{name}"
    for root in ("caster", "target", "owner")
    for name in ("has", "layers", *OF_INSTANCES)
) | {"event.typed": None}
_ONLY_QUERIES = [name for name in _QUERIES if not name.endswith(OF_INSTANCES)]  # no attribute's
_DOTTED = re.compile(
    r"\b(caster|target|owner|event|ability|battle)\b[\s\\)]*\.\s*([^\s.,()\[\]+\-*/%<>=!'\"]+)"
)
_FRACTION = re.compile(r"-?[0-9]{1,40}/[1-9][0-9]{0,39}")
_TABLE = re.compile(r"(\w+)\s*\[")


def read_state(data: object) -> BattleState:
    """A saved state from its JSON form, or `BadInput` with all that is wrong."""
    state = stored_state(data)
    if problems := state_problems(state):
        raise BadInput(problems)
    return state


def state_problems(state: BattleState) -> list[Problem]:
    if problems := examine_rules(state.rules)[1]:
        return [Problem(("rules", *each.place), each.cause) for each in problems]
    return list(islice(_battle_problems(state), MOST_PROBLEMS + 1))


def _within(place: Place, value: int | None, low: int, high: int = MAX_EXACT_INT) -> Problems:
    if value is None or not low <= value <= high:
        wanted = f"at least {low}" if high == MAX_EXACT_INT and (value or 0) < low else None
        yield Problem(place, f"must be {wanted or f'{low} to {high}'}, found {value}")


def _filed_as(place: Place, found: int, key: int) -> Problems:
    if found != key:
        yield Problem(place, f"is {found}, but it is filed under {key}")


def _battle_problems(state: BattleState) -> Problems:
    for key, low in (("records", 1), ("tick", 0), ("round", 1), ("hook_calls", 0)):
        yield from _within((key,), getattr(state, key), low)
    for who, member in state.members.items():
        place: Place = "members", str(who)
        yield from _filed_as((*place, "combatant", "who"), member.combatant.who, who)
        yield from _within((*place, "combatant", "who"), who, 1, state.referee.spawned)
        yield from _combatant_problems(member.combatant, state, (*place, "combatant"))
        yield from _buffer_problems(member, (*place, "buffer"))
        for action in member.bridge.timelines:
            if action not in member.combatant.running:
                cause = "plays nothing that is running"
                yield Problem((*place, "bridge", "timelines", str(action)), cause)
    yield from _pool_problems(state)
    yield from _referee_problems(state)
    for kind in ("players", "hosts"):
        for owner, book in getattr(state.ids, kind).items():
            yield from _book_problems(book, ("ids", kind, str(owner)))
    yield from _book_problems(state.ids.facts, ("ids", "facts"))


def _book_problems(book: IdBook, place: Place) -> Problems:
    for index, each in enumerate(book.latest.values()):
        if each.answer is None:
            yield Problem((*place, "latest", index, "answer"), "is missing")
    for index, page in enumerate(book.pages):
        if is_damaged(page):
            yield Problem((*place, "pages", index), "is damaged")


def _combatant_problems(own: CombatantState, state: BattleState, place: Place) -> Problems:
    rules, here = state.rules, (*place, "fighter")
    yield from dangling("side", own.fighter.side, rules.sides, (*here, "side"))
    yield from lacking(own.fighter, rules, here)
    for name in attribute_names(rules):
        if name in own.attributes:
            low = 1 if name == MAX_HEALTH else -MAX_INT
            yield from _within((*place, "attributes", name), own.attributes[name], low, MAX_INT)
        else:
            yield Problem((*place, "attributes", name), "is missing")
    most = own.attributes.get(MAX_HEALTH, MAX_INT)
    yield from _within((*place, "health"), own.health, *((1, most) if own.alive else (0, 0)))
    if own.share and not 0 < own.share[0] <= own.share[1]:
        yield Problem((*place, "share"), "must be a fraction above 0 and at most 1")
    for name in {**own.max_resources, **own.resources}:
        yield from dangling("resource", name, own.max_resources, (*place, "resources", name))
        most = own.max_resources.get(name, MAX_INT)
        yield from _within((*place, "resources", name), own.resources.get(name), 0, most)
    for key in ("action", "rolls", "timed"):
        yield from _within((*place, key), getattr(own, key), 0)
    if own.running and not own.alive:
        yield Problem((*place, "running"), "must be empty for the dead")
    for key, instances in (("running", own.running), ("finishing", own.finishing)):
        for action, each in instances.items():
            at = *place, key, str(action)
            yield from _filed_as((*at, "action"), each.action, action)
            yield from _within((*at, "action"), action, 1, own.action)
            yield from _instance_problems(each, state.tick, at)
    for action in own.running.keys() & own.finishing.keys():
        yield Problem((*place, "finishing", str(action)), "is running too")


def _instance_problems(instance: Instance, now: int, place: Place) -> Problems:
    ability, last = instance.ability, len(instance.ability.timeline()) - 1
    yield from _within((*place, "pace"), instance.pace, 1, MAX_INT)
    yield from _within((*place, "started"), instance.started, 0, now)
    yield from _number_problems((*place, "values"), instance.values)
    yield from _within((*place, "landed"), instance.landed, 0, last)
    for index, cue in enumerate(instance.early):
        yield from _within((*place, "early", index), cue, 0, last)
    yield from _kept_problems(Rules(abilities={instance.name: ability}), (*place, "ability"))


def _buffer_problems(member: Member, place: Place) -> Problems:
    window, queued, own = member.buffer.window, member.buffer.queued, member.combatant
    if window and window.action not in own.running:
        yield Problem((*place, "window"), "belongs to no instance that is running")
    elif window and not own.running[window.action].listeners.get(BUFFER):
        yield Problem((*place, "window"), "would never hear of its instance's end")
    if queued and not window:
        yield Problem((*place, "queued"), "needs a `window` to wait in")
    elif queued:
        yield from _filed_as((*place, "queued", "press", "who"), queued.press.who, own.who)


def _pool_problems(state: BattleState) -> Problems:
    numbers: set[int] = set()
    for owner, owned in state.pool.owned.items():
        place: Place = "pool", "owned", str(owner)
        if owner not in state.members:
            yield Problem(place, "is no combatant in the battle")
        for number, each in owned.items():
            here = *place, str(number)
            if number in numbers:
                yield Problem(here, "has the number of another instance")
            numbers.add(number)
            yield from _filed_as((*here, "owner"), each.owner, owner)
            yield from _filed_as((*here, "number"), each.number, number)
            yield from _within((*here, "number"), number, 1, state.pool.created)
            yield from _status_problems(each, state, here)


def _status_problems(instance: StatusInstance, state: BattleState, place: Place) -> Problems:
    status, now = instance.definition, state.tick
    its_rules = Rules(
        sides=state.rules.sides,
        attributes={each.attribute: Attribute() for each in status.modifiers},
        abilities=dict.fromkeys(status.abilities),  # type: ignore[arg-type]
        statuses={instance.name: status},
    )
    yield from status_problems(status, its_rules, (*place, "definition"))
    only_it = Rules(statuses=its_rules.statuses)
    yield from _kept_problems(only_it, (*place, "definition"))
    yield from _within((*place, "created"), instance.created, 0, now)
    yield from _within((*place, "stacks"), instance.stacks, 1, 999)
    yield from _within((*place, "magnitude"), instance.magnitude, -MAX_INT, MAX_INT)
    counts = {StatusClock.TICKS: "until", StatusClock.PERMANENT: None}.get(
        status.clock, "remaining"
    )
    for key, low in (("until", now + 1), ("remaining", 1)):
        if key == counts:
            yield from _within((*place, key), getattr(instance, key), low)
            yield from _within((*place, "duration"), instance.duration, 1)
        elif getattr(instance, key) is not None:
            yield Problem((*place, key), f"is no use: the status's clock is `{status.clock}`")
    if len(instance.values) != len(status.modifiers):
        cause = f"must have one entry for each of {len(status.modifiers)} modifiers"
        yield Problem((*place, "values"), f"{cause}, found {len(instance.values)}")
    for index, (modifier, value) in enumerate(zip(status.modifiers, instance.values, strict=False)):
        scales = Operation.SCALE in dict(modifier.operations)
        bounds = (0, MOST_SCALE) if scales else (-MAX_INT, MAX_INT)
        yield from _within((*place, "values", index), value, *bounds)
    yield from _origin_problems(instance.origin, state, (*place, "origin"))


def _referee_problems(state: BattleState) -> Problems:
    referee = state.referee
    yield from _within(("referee", "spawned"), referee.spawned, 1, MAX_INT)
    yield from _within(("referee", "rolls"), referee.rolls, 0)
    for who, plan in referee.plans.items():
        place: Place = "referee", "plans", str(who)
        yield from _filed_as((*place, "who"), plan.who, who)
        if who not in state.members:
            yield Problem(place, "is no combatant in the battle")
    for index, fact in enumerate(referee.facts):
        yield from dangling(
            "side", fact.side, state.rules.sides, ("referee", "facts", index, "side")
        )
    if turn := referee.open_turn:
        place = "referee", "open_turn"
        member = state.members.get(turn.who)
        if state.outcome or not (member and member.combatant.alive):
            yield Problem((*place, "who"), "must be alive, in a battle that is not over")
        if turn.until is not None:
            yield from _within((*place, "until"), turn.until, state.tick + 1)
    earliest = state.tick + 1
    for index, each in enumerate(referee.delayed):
        place = "referee", "delayed", index
        yield from _within((*place, "due"), each.due, earliest)
        yield from _delayed_problems(each, state, (*place, "landing"))
        earliest = max(earliest, each.due)


def _delayed_problems(delayed: Delayed, state: BattleState, place: Place) -> Problems:
    landing, here = delayed.landing, (*place, "effects")
    if landing.delay is not None:
        yield Problem((*place, "delay"), "is no use: the landing has been postponed already")
    yield from effect_problems(landing.effects, here, running=landing.origin.action is not None)
    yield from _form_problems(formulas_of_effects(landing.effects, here, Sees.TRIGGER))
    yield from _origin_problems(landing.origin, state, (*place, "origin"))


def _origin_problems(origin: Origin, state: BattleState, place: Place) -> Problems:
    yield from _within((*place, "by"), origin.by, 1, state.referee.spawned)
    yield from dangling("side", origin.side, state.rules.sides, (*place, "side"))
    yield from _number_problems((*place, "values"), origin.values)
    for key in ("values", "terms") if origin.event else ():
        yield from _number_problems((*place, "event", key), getattr(origin.event, key))
    if origin.layers is not None:
        yield from _within((*place, "layers"), origin.layers, 1, 999)


def _number_problems(place: Place, numbers: Mapping[str, int | str] | None) -> Problems:
    for name, each in (numbers or {}).items():
        if isinstance(each, str) and not _FRACTION.fullmatch(each):
            yield Problem((*place, name), 'must be a whole number, or a fraction such as "3/4"')


def _kept_problems(only_it: Rules, place: Place) -> Problems:
    """Of the one definition that these rules have, which an instance keeps at `place`."""
    for at, fired, _ in effect_lists(only_it):
        yield from effect_problems(fired, (*place, *at[2:]), running=at[0] == "abilities")
    yield from _form_problems(
        ((*place, *at[2:]), text, sees) for at, text, sees in all_formulas(only_it)
    )


def _form_problems(formulas: Formulas) -> Iterator[Problem]:
    """Any attribute, term or table may be read: a battle copes with one that is gone."""
    for place, text, _ in formulas:
        read = {f"{root}.{name}" for root, name in _DOTTED.findall(text)}
        tables = dict.fromkeys(_TABLE.findall(text))
        readings = (
            AllowedNames(
                numbers=read - {*texts, *_ONLY_QUERIES} | {"place"},
                texts=dict.fromkeys(texts),
                queries=_QUERIES,
                tables=tables,
            )
            for texts in (_TEXTS, _TEXTS[:2])
        )
        for fault in min((faults(text, names) for names in readings), key=len):
            yield Problem(place, f"column {fault.column}: {fault.cause}")
