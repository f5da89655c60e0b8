"""Combatants joining the battle and leaving it."""

from collections.abc import Sequence

from attrs import evolve

from tiltyard.messages import Fighter, Reason, Sheet, mail
from tiltyard.messages.decisions import RosterChange, TagEdge
from tiltyard.messages.landings import Landing, Origin
from tiltyard.messages.state import CombatantState, Member
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH

from ..combatant.attributes import evaluate, health_at
from ..loading.formulas import fires_on_instances, reads_instances
from ..outbox import Outbox
from ..requests import StartActors, StopActors
from ..situation import miscalculated
from ..statuses.triggers import Happening
from .context import Asking, Context
from .triggers import removals


def admit(
    context: Context, fighters: Sequence[Fighter], out: Outbox, summons: Origin | None = None
) -> list[tuple[Landing, Outbox]]:
    """Seat newcomers. Gives the landings of their `on_spawn`, which are for after a `yield`."""
    present = tuple(context.roster.seats.values())
    newcomers = [_seat(context, fighter, summons, out) for fighter in fighters]
    lineup, landings = context.roster.lineup(), []
    for state, joined in newcomers:
        out.ask(StartActors(Member(state), lineup))
        if fired := state.fighter.on_spawn:
            tags = tuple(sorted(state.fixed))
            sheet = Sheet(state.health, dict(state.attributes), dict(state.resources), tags)
            if reads_instances(context.rules) or fires_on_instances(fired):
                sheet = evolve(sheet, instances=())
            stem = summons.stem if summons else joined.about(out.ticket).stem
            origin = Origin(state.who, state.fighter.side, "spawn", sheet, joined.cause, stem)
            landings.append((Landing(fired, origin, state.who), joined))
    for seat in present:
        out.send(seat.address, lineup)
    return landings


def make_room(context: Context, out: Outbox) -> Asking[bool]:
    """Whether there is room for one more. At the limit, the oldest dead summon leaves."""
    seats = context.roster.seats
    if len(seats) < context.rules.limits.combatants:
        return True
    for who, seat in seats.items():
        if seat.summoner and not seat.alive:
            yield from leave(context, who, out.about(None))
            return True
    return False


def leave(
    context: Context, who: int, out: Outbox, origin: Origin | None = None
) -> Asking[list[Happening]]:
    """Take a combatant out. Returns the removals of its statuses, which triggers may answer."""
    seat = context.roster.seats.pop(who)
    by, via = (origin.by, origin.via) if origin else (None, None)
    left = context.fall = out.answer(RosterChange(Reason.LEFT, who, by=by, via=via))
    left.send(seat.address, mail.Dismiss(Reason.LEFT))
    context.tell_everybody(context.roster.lineup(), left)
    context.state.drop_plan(who)
    yield
    left.ask(StopActors(who))  # Nothing is in flight, so nothing is addressed to them.
    if not (owned := context.statuses.of(who)):
        return []
    reply = yield from context.ask_pool(mail.PoolRemove(owned, Reason.LEFT), left)
    return removals(context, reply, origin, seat.fighter.side) if seat.alive else []


def _seat(
    context: Context, fighter: Fighter, summons: Origin | None, out: Outbox
) -> tuple[CombatantState, Outbox]:
    """Give a newcomer its number. If a formula changes its maximum, its health scales along."""
    who = context.state.spawned = context.state.spawned + 1
    valued = evaluate(context.rules, fighter, {}, ())
    attributes = {name: each.value for name, each in valued.items()}
    most = fighter.max_health or fighter.health
    health = health_at((fighter.health, most), attributes[MAX_HEALTH])
    resources = {
        **fighter.resources,
        **dict.fromkeys(fighter.max_resources, 0),
        **fighter.resources,
    }
    tags = list(dict.fromkeys(fighter.tags))
    by, via = (summons.by, summons.via) if summons else (None, None)
    state = CombatantState(who, fighter, health, attributes, resources, tags, by)
    context.roster.add(state)
    if fighter.side not in context.state.sides:
        context.state.sides.append(fighter.side)
    as_written = attributes == {MAX_HEALTH: most, ARMOUR: fighter.armour}
    starts_with = (None, None) if as_written else (health, dict(attributes))
    joined = out.answer(RosterChange(Reason.JOINED, who, fighter, None, by, via, *starts_with))
    for tag in tags:
        joined.decide(TagEdge(Reason.GAINED, who, tag))
    for each in valued.values():
        if each.failed:
            miscalculated(who, each.failed, joined)
    return state, joined
