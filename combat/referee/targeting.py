"""Whom each effect of a landing reaches. That is chosen once, when the landing's turn comes.

A projectile is aimed sooner: each `to` that means one combatant is chosen as its delay begins.
Summons, and the `best` of an effect's targets, are chosen later: when that effect's turn comes.

An effect with `best` or `limit` considers only the living targets that meet its `when` and `if`.
Ties go by spawn number, and those who are passed over leave no record.

The taunt that counts is the one granted or refreshed last, among those whose caster lives. Taunts
redirect only what a combatant aims, so they leave a trigger's answer to `single` alone.

An aim is at one life, and does not reach a target that has been revived since. But an ability that
revives its own target goes on reaching it.
"""

from itertools import islice
from typing import TypeAlias, assert_never

from tiltyard.messages import Reason, To, effects
from tiltyard.messages.decisions import Miss
from tiltyard.messages.landings import NOBODY, Cause, Landing, Origin
from tiltyard.messages.scalars import MAX_INT

from ..combatant.conditions import is_met
from ..outbox import Outbox
from ..situation import NoValue, exact
from .context import Asking, Context

Targets: TypeAlias = tuple[int, ...]


def choose_targets(context: Context, landing: Landing, out: Outbox) -> tuple[list[Targets], Outbox]:
    """Each effect's targets; and the last answer of a selector, as the cause of what follows.

    Effects that are aimed alike reach the same ones, even if the dice or a hook chose them.
    """
    chosen: dict[tuple[To, bool] | str, Targets] = {}
    aims = []
    for effect in landing.effects:
        revives = type(effect) is effects.Revive
        aim = effect.selector or (effect.to, revives and effect.to is To.ALL_ALLIES)
        if aim not in chosen:
            if isinstance(aim, str):
                chosen[aim], out = _selected(context, aim, landing, out)
            elif landing.aims and effect.to in landing.aims:
                who = landing.aims[effect.to]
                chosen[aim] = (who,) if who in context.roster.seats else ()
            else:
                meant = meant_by(context, *aim, landing, out)
                chosen[aim] = _taunted(context, effect.to, landing, meant)
        aims.append(chosen[aim] if not effect.selector else _able(context, chosen[aim], revives))
    return aims, out


def the_best(
    context: Context, effect: effects.Targeted, among: Targets, origin: Origin, out: Outbox
) -> Asking[Targets]:
    """Up to its `limit` of those who meet its `when` and its `if`, by its `best`."""
    able = _able(context, among, type(effect) is effects.Revive)
    sheets = yield from context.sheets(able, out, origin.caster.instances is not None)
    situation, ranks = context.situation(origin), {}
    for who, situation.target in sheets.items():
        try:
            if is_met(effect.when, situation.target) and situation.holds(effect.if_ or "1"):
                ranks[who] = exact(effect.best or 0, situation, {})
        except NoValue as missing:
            failed(missing, who, effect, origin, out)
    limit = (
        len(ranks)
        if effect.limit is None
        else counted(effect.limit, MAX_INT, effect, origin, context, out)
    )
    context.record_dice(out)
    return tuple(sorted(ranks, key=lambda who: (-ranks[who], who))[:limit])


def counted(
    key: int | str, most: int, effect: effects.Effect, origin: Origin, context: Context, out: Outbox
) -> int:
    """What an effect's `times` or `limit` comes to. With no value, the effect fails."""
    try:
        count = context.situation(origin).number(key, 0, most)
    except NoValue as missing:
        count = 0
        failed(missing, None, effect, origin, out)
    context.record_dice(out)
    return count


def failed(
    missing: NoValue, who: int | None, effect: effects.Effect, origin: Origin, out: Outbox
) -> None:
    about = who, origin.by, origin.via, effect.do
    out.decide(Miss(Reason.FAILED, *about, formula=missing.formula, error=missing.error))


def take_aim(context: Context, landing: Landing, out: Outbox) -> dict[str, int]:
    """The `aims` of a landing whose delay begins. One that finds no target is `NOBODY`."""
    aims: dict[str, int] = {}
    for effect in landing.effects:
        if _is_aimed_at_one(effect) and effect.to not in aims:
            meant = meant_by(context, effect.to, False, landing, out)
            aims[effect.to.value] = next(iter(_taunted(context, effect.to, landing, meant)), NOBODY)
    return aims


def outlived(
    context: Context, landing: Landing, aims: list[Targets], postponed: Cause | None
) -> set[int]:
    """The places of the effects whose target has been revived since it was named or chosen."""
    places = set()
    for place, (effect, targets) in enumerate(zip(landing.effects, aims, strict=True)):
        if targets and _is_aimed_at_one(effect):
            is_named = effect.to is To.SINGLE and targets[0] == landing.target
            since = (is_named and landing.named) or (landing.aims and postponed)
            if since and context.roster.revived_since(targets[0], since):
                places.add(place)
    return places


def _is_aimed_at_one(effect: effects.Effect) -> bool:
    area = effect.to in (To.ALL_ALLIES, To.ALL_ENEMIES, To.SUMMONS)
    return not (area or effect.selector or isinstance(effect, effects.Spawn))


def meant_by(context: Context, to: To, dead: bool, landing: Landing, out: Outbox) -> Targets:
    """Whom `to` stands for. A target that was named is returned even if it is dead."""
    roster, owner, origin = context.roster, landing.owner, landing.origin
    side = owner.side if owner else origin.side
    match to:
        case To.SINGLE if landing.target is not None:
            named = landing.target
        case To.SINGLE if _revives_single(landing):
            return tuple(islice(roster.allies(side, alive=False), 1))
        case To.SINGLE | To.FRONTMOST:
            named = roster.frontmost(side) or NOBODY
        case To.SELF:
            named = owner.who if owner else origin.by
        case To.CASTER:
            named = owner.caster if owner else origin.by
        case To.SUMMONER:
            seat = roster.seats.get(owner.who if owner else origin.by)
            named = (
                seat.summoner
                if seat and seat.summoner and roster.is_alive(seat.summoner)
                else NOBODY
            )
        case To.SUMMONS:
            return tuple(roster.summons(owner.who if owner else origin.by, alive=not dead))
        case To.ALL_ALLIES:
            return tuple(roster.allies(side, alive=not dead))
        case To.ALL_ENEMIES:
            return tuple(roster.enemies(side))
        case To.RANDOM_ENEMY:
            enemies = tuple(roster.enemies(side))
            picked = (context.dice.choice(enemies),) if enemies else ()
            context.record_dice(out)
            return picked
        case _:
            assert_never(to)
    return (named,) if named in roster.seats else ()


def _revives_single(landing: Landing) -> bool:
    return effects.Revive in map(type, landing.effects) and any(
        type(each) is effects.Revive and each.single for each in landing.effects
    )


def _taunted(context: Context, to: To, landing: Landing, targets: Targets) -> Targets:
    """Redirect what a combatant aims at one opponent to whoever taunted it last, of the living.

    Taunts redirect only what a combatant aims. They leave thorns and a poison's payouts alone.
    """
    origin, roster = landing.origin, context.roster
    statuses = context.statuses.of(origin.by)
    aims = statuses and targets and not (origin.periodic or origin.other)
    if not aims or roster.side_of(targets[0]) == origin.side:
        return targets
    if to in (To.FRONTMOST, To.RANDOM_ENEMY) or (to is To.SINGLE and not landing.owner):
        for each in sorted(statuses, key=lambda e: (e.taunt or 0, e.number), reverse=True):
            taunter = each.origin
            if (
                each.definition.taunts
                and taunter.side != origin.side
                and roster.is_alive(taunter.by)
            ):
                return (taunter.by,)
    return targets


def _selected(context: Context, name: str, landing: Landing, out: Outbox) -> tuple[Targets, Outbox]:
    roster, side = context.roster, landing.owner.side if landing.owner else landing.origin.side
    living = tuple(roster.enemies(side)), tuple(roster.allies(side))
    chosen, answered = context.hooks.select(
        name, landing.origin, landing.target or None, living, out
    )
    return chosen or (), answered


def _able(context: Context, chosen: Targets, dead: bool) -> Targets:
    """Of a selector's choice, the living; or for a revival, the dead."""
    seats = context.roster.seats
    return tuple(who for who in chosen if who in seats and seats[who].alive is not dead)
