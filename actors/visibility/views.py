"""What one combatant may see of a battle's state."""

from collections.abc import Mapping
from typing import Self

from attrs import frozen

from tiltyard.messages import Ability, BattleState, Phase, Reason, evidence
from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.scalars import SideName
from tiltyard.messages.state import CombatantState, CooldownState, Instance, StatusInstance
from tiltyard.messages.statuses import StatusClock

from ..base import BaseBattle
from .secrecy import admits, hides_abilities, public_attributes


@frozen
class MarkerTick:
    name: str
    at: int


@frozen
class TimelineView:
    """One run of an ability in the battle's ticks, at its pace."""

    started: int
    markers: tuple[MarkerTick, ...]
    window: tuple[int, ...] | None
    ends: int

    @classmethod
    def of(cls, ability: Ability, pace: int, started: int) -> Self:
        markers, window = [], []
        *cues, finish = ability.timeline(pace)
        for cue in cues:
            if cue.name in (WINDOW_OPEN, WINDOW_CLOSE):
                window.append(started + cue.at)
            elif cue.name:
                markers.append(MarkerTick(cue.name, started + cue.at))
        return cls(started, tuple(markers), tuple(window) or None, started + finish.at)


@frozen
class InstanceView:
    action: int
    ability: str
    target: int | None
    clip: str
    timeline: TimelineView


@frozen
class StatusView:
    """One status instance. `remaining` is in the unit of its `clock`, and null if permanent."""

    status: str
    instance: int
    stacks: int
    remaining: int | None
    value: int
    absorbed: int | None
    clock: StatusClock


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


@frozen
class VisibleState:
    """The battle after record `seq`."""

    seq: int
    tick: int
    round: int
    tick_rate: int
    you: OwnView
    combatants: tuple[CombatantView, ...]


def visible_state(battle: BaseBattle, who: int) -> VisibleState:
    """The battle as that combatant sees it. Call it at rest, as `battle.observe` does."""
    you, state, tick = own_view(battle, who), battle._engine.state, battle.tick
    viewer = state.members[who].combatant
    return VisibleState(
        seq=battle.statistics().records - 1,
        tick=tick,
        round=battle.round,
        tick_rate=battle.rules.tick_rate,
        you=you,
        combatants=tuple(
            _combatant(state, each.combatant, viewer, tick) for each in state.members.values()
        ),
    )


def own_view(battle: BaseBattle, who: int, target: int | None = None) -> OwnView:
    """The `you` of `visible_state`, with the buttons' dry run aimed at `target`."""
    view, buttons = battle.view(who), []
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
    own = battle._engine.state.members[who].combatant
    return OwnView(
        who=who,
        resources=view.resources,
        max_resources=view.max_resources,
        phase=view.phase,
        queued=view.queued,
        buttons=tuple(buttons),
        attributes=view.attributes,
        cooldowns=recharges(own.cooldowns, own.round_cooldowns),
    )


def recharges(
    ticks: Mapping[str, CooldownState], rounds: Mapping[str, CooldownState]
) -> dict[str, Recharge]:
    unused, both = CooldownState(), {}
    for group in {**ticks, **rounds}:
        by_tick, by_round = ticks.get(group, unused), rounds.get(group, unused)
        both[group] = Recharge(by_tick.ready, by_tick.full, by_round.ready, by_round.full)
    return both


def _combatant(
    battle: BattleState, seen: CombatantState, viewer: CombatantState, tick: int
) -> CombatantView:
    owner, ally = seen is viewer, seen.fighter.side == viewer.fighter.side
    running = [
        _running(each)
        for _, each in sorted((seen.finishing | seen.running).items())
        if admits(each.ability.visible, owner=owner, ally=ally)
    ]
    held = (each.tag for each in seen.holds if admits(each.visible, owner=owner, ally=ally))
    # The count of another's actions would tell of each hidden one as soon as it began.
    counted = owner or not hides_abilities(battle.rules)
    return CombatantView(
        who=seen.who,
        name=seen.fighter.name,
        side=seen.fighter.side,
        health=seen.health,
        max_health=seen.max_health,
        action=seen.action if counted else max((each.action for each in running), default=0),
        running=tuple(running),
        tags=tuple(sorted({*seen.fixed, *held})),
        statuses=tuple(
            _status_line(each, seen.absorbed.get(each.number), tick)
            for each in battle.pool.owned.get(seen.who, {}).values()
            if admits(each.definition.visible, owner=owner, ally=ally)
        ),
        attributes={name: seen.attributes[name] for name in public_attributes(battle.rules)},
    )


def _running(run: Instance) -> InstanceView:
    timeline = TimelineView.of(run.ability, run.pace, run.started)
    return InstanceView(run.action, run.name, run.target, run.clip, timeline)


def _status_line(status: StatusInstance, absorbed: int | None, tick: int) -> StatusView:
    return StatusView(
        status=status.name,
        instance=status.number,
        stacks=status.stacks,
        remaining=status.left(tick),
        value=status.value,
        absorbed=absorbed,
        clock=status.definition.clock,
    )
