"""What one combatant may see of a battle's state."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

from attrs import evolve, frozen

from tiltyard.logs.state import Aspect
from tiltyard.messages import BattleState, Phase, Reason, evidence
from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.scalars import SideName
from tiltyard.messages.state import CooldownState, Instance, Member
from tiltyard.messages.statuses import StatusClock

from ..base import BaseBattle
from .secrecy import Relation, public_attributes, seq_before


@frozen
class MarkerTick:
    name: str
    at: int


@frozen
class TimelineView:
    """One run of an ability in the battle's ticks.

    Its pace is in those ticks already. At a pace of 100 it would take `usual_ticks`.
    """

    started: int
    markers: tuple[MarkerTick, ...]
    window: tuple[int, ...] | None
    ends: int
    usual_ticks: int

    @classmethod
    def of(cls, run: Instance) -> Self:
        started, markers, window = run.started, [], []
        *cues, finish = run.cues
        for cue in cues:
            if cue.name in (WINDOW_OPEN, WINDOW_CLOSE):
                window.append(started + cue.at)
            elif cue.name:
                markers.append(MarkerTick(cue.name, started + cue.at))
        ends, usual = started + finish.at, run.ability.cues[-1].at
        return cls(started, tuple(markers), tuple(window) or None, ends, usual)


@frozen
class InstanceView:
    action: int
    ability: str
    target: int | None
    clip: str
    timeline: TimelineView


@frozen
class StatusView:
    """One status instance. `remaining` is in the unit of its `clock`, and null if permanent.

    One that counts ticks `ends` at a tick. Only a snapshot gives its `remaining` too.
    """

    status: str
    instance: int
    stacks: int
    remaining: int | None
    value: int
    absorbed: int | None
    clock: StatusClock
    ends: int | None


@frozen
class CombatantView:
    """A combatant as the viewer sees it. `attributes` are those that are public."""

    who: int
    name: str
    side: SideName
    health: int
    max_health: int
    action: int
    running: tuple[InstanceView, ...]
    tags: tuple[str, ...]
    statuses: tuple[StatusView, ...]
    attributes: Mapping[str, int]


@frozen
class ButtonView:
    """What a press would come to now. `ready_at` is a tick, and set while it has no charge.

    Each of its `max_charges` takes `cooldown` ticks to come back, under its `group`.
    """

    button: str
    ability: str
    reason: Reason
    charges: int
    ready_at: int | None
    ready_round: int | None
    group: str
    max_charges: int
    cooldown: int


@frozen
class Recharge:
    """When a group has one charge `ready` and when it is `full`, by the tick and by the round."""

    ready: int
    full: int
    ready_round: int
    full_round: int


@frozen
class PlanView:
    ability: str
    target: int | None
    params: Mapping[str, int]


@frozen
class TurnView:
    """The turn that is open. It times out at the tick `until`, if it ever does."""

    who: int
    until: int | None

    @classmethod
    def of(cls, battle: BattleState) -> Self | None:
        turn = battle.referee.open_turn
        return cls(turn.who, turn.until) if turn else None


@frozen
class OwnView:
    """What only a combatant itself may know."""

    who: int
    resources: Mapping[str, int]
    max_resources: Mapping[str, int]
    phase: Phase
    queued: tuple[str, ...]
    buttons: tuple[ButtonView, ...]
    attributes: Mapping[str, int]
    cooldowns: Mapping[str, Recharge]
    plan: PlanView | None


@frozen
class VisibleState:
    """The battle as one player sees it. Events with a higher `seq` come after it."""

    seq: int
    tick: int
    round: int
    tick_rate: int
    turn: TurnView | None
    you: OwnView
    combatants: tuple[CombatantView, ...]


# ---- The parts of those views that records change


class Sight(NamedTuple):
    """One member of a battle, and what the viewer is to it."""

    battle: BattleState
    member: Member
    relation: Relation


class Part:
    """How to `look` at one field of a view, and the `aspects` of the state that it depends on."""

    def __init__(self, look: Callable[[Sight], Any], *aspects: Aspect) -> None:
        self.look, self.aspects = look, aspects


def _running(sight: Sight) -> tuple[InstanceView, ...]:
    own, relation = sight.member.combatant, sight.relation
    return tuple(
        InstanceView(
            relation.action(action, run.unseen),
            run.name,
            run.target,
            run.clip,
            TimelineView.of(run),
        )
        for action, run in sorted((own.finishing | own.running).items())
        if relation.sees(run.ability.visible)
    )


def _tags(sight: Sight) -> tuple[str, ...]:
    own = sight.member.combatant
    held = (each.tag for each in own.holds if sight.relation.sees(each.visible))
    return tuple(sorted({*own.fixed, *held}))


def _statuses(sight: Sight) -> tuple[StatusView, ...]:
    own = sight.member.combatant
    return tuple(
        StatusView(
            status=each.name,
            instance=each.alias or each.number,
            stacks=each.stacks,
            remaining=each.remaining,
            value=each.value,
            absorbed=own.absorbed.get(each.number),
            clock=each.definition.clock,
            ends=each.until,
        )
        for each in sight.battle.pool.owned.get(own.who, {}).values()
        if sight.relation.sees(each.definition.visible)
    )


def _attributes(sight: Sight, names: Iterable[str]) -> dict[str, int]:
    """One that a reload has just added is 0 until its own record."""
    return {name: sight.member.combatant.attributes.get(name, 0) for name in names}


def _phase(sight: Sight) -> Phase:
    window = sight.member.buffer.window
    return window.phase if window else Phase.IDLE


def _queued(sight: Sight) -> tuple[str, ...]:
    queued = sight.member.buffer.queued
    return (queued.ability,) if queued else ()


def _plan(sight: Sight) -> PlanView | None:
    plan = sight.battle.referee.plans.get(sight.member.combatant.who)
    return PlanView(plan.ability, plan.target, dict(plan.params or {})) if plan else None


def _cooldowns(sight: Sight) -> dict[str, Recharge]:
    own, unused, both = sight.member.combatant, CooldownState(), {}
    for group in {**own.cooldowns, **own.round_cooldowns}:
        by_tick, by_round = own.cooldowns.get(group, unused), own.round_cooldowns.get(group, unused)
        both[group] = Recharge(by_tick.ready, by_tick.full, by_round.ready, by_round.full)
    return both


# Snapshots are made from these, and so are the changes that events carry.
COMBATANT_PARTS = {
    "name": Part(lambda sight: sight.member.combatant.fighter.name),
    "side": Part(lambda sight: sight.member.combatant.fighter.side),
    "health": Part(lambda sight: sight.member.combatant.health, Aspect.HEALTH),
    "max_health": Part(lambda sight: sight.member.combatant.max_health, Aspect.ATTRIBUTE),
    "running": Part(_running, Aspect.ABILITY),
    "tags": Part(_tags, Aspect.TAG),
    "statuses": Part(_statuses, Aspect.STATUS, Aspect.ABSORBED),
    "attributes": Part(
        lambda sight: _attributes(sight, public_attributes(sight.battle.rules)), Aspect.ATTRIBUTE
    ),
}
OWN_PARTS = {
    "resources": Part(lambda sight: dict(sight.member.combatant.resources), Aspect.RESOURCE),
    "max_resources": Part(lambda sight: sight.member.combatant.max_resources),
    "phase": Part(_phase, Aspect.PHASE),
    "queued": Part(_queued, Aspect.QUEUED),
    "attributes": Part(
        lambda sight: _attributes(sight, sight.battle.rules.attributes), Aspect.ATTRIBUTE
    ),
    "cooldowns": Part(_cooldowns, Aspect.COOLDOWN),
    "plan": Part(_plan, Aspect.PLAN),
}


# ---- Whole views


def visible_state(battle: BaseBattle, who: int) -> VisibleState:
    """The battle as the combatant `who` sees it.

    Call this only while no message is in flight. In a busy battle, call it through
    `battle.observe`.
    """
    you, state, tick = own_view(battle, who), battle._engine.state, battle.tick
    sights = (
        Sight(state, member, Relation.between(state, who, other))
        for other, member in state.members.items()
    )
    return VisibleState(
        seq=seq_before(tick) if state.has_secrets else battle.statistics().records - 1,
        tick=tick,
        round=battle.round,
        tick_rate=battle.rules.tick_rate,
        turn=TurnView.of(state),
        you=you,
        combatants=tuple(_combatant(sight, tick) for sight in sights),
    )


def _combatant(sight: Sight, tick: int) -> CombatantView:
    own = sight.member.combatant
    parts = {key: each.look(sight) for key, each in COMBATANT_PARTS.items()}
    parts["statuses"] = tuple(
        each if each.ends is None else evolve(each, remaining=max(0, each.ends - tick))
        for each in parts["statuses"]
    )
    return CombatantView(who=own.who, action=sight.relation.action(own.action, own.unseen), **parts)


def own_view(battle: BaseBattle, who: int, target: int | None = None) -> OwnView:
    """What only the combatant `who` may see of itself: the `you` of `visible_state`.

    Its buttons say what a press at `target` would do now.
    """
    buttons = []
    for option in battle.options(who, target).values():
        cooling = next(
            (each for each in option.blockers if isinstance(each, evidence.CoolingDown)), None
        )
        ability = battle.rules.abilities[option.ability]
        buttons.append(
            ButtonView(
                button=option.button,
                ability=option.ability,
                reason=option.reason,
                charges=option.charges,
                ready_at=cooling.ready_at if cooling else None,
                ready_round=cooling.ready_round if cooling else None,
                group=ability.cooldown_group or option.ability,
                max_charges=ability.charges,
                cooldown=option.cooldown,
            )
        )
    state = battle._engine.state
    sight = Sight(state, state.members[who], Relation.OWNER)
    parts = {key: each.look(sight) for key, each in OWN_PARTS.items()}
    return OwnView(who=who, buttons=tuple(buttons), **parts)
