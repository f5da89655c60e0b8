"""The actors' state as plain data, and back."""

from attrs import evolve

from tiltyard.messages import Reason, Rules
from tiltyard.messages import state as data
from tiltyard.messages.decisions import Granting
from tiltyard.messages.mail import CueDue, HoldExpires, Lineup, Show, WindowPress
from tiltyard.messages.state import BattleState, Cause

from .animation.bridge import AnimationBridge, Timeline
from .combatant.actor import Combatant
from .combatant.holds import ability_source
from .combatant.instance import Instance
from .input.buffer import InputBuffer
from .input.window import WindowState
from .outbox import Envelope, Outbox
from .referee.actor import Referee
from .referee.facts import WaitingFact
from .statuses.actor import PoolActor


def timer_name(timer: Envelope) -> str:
    return f"{timer.to} {timer.message!r}"


def _because(cause: Cause, out: Outbox) -> Outbox:
    return Outbox(out.products, cause.seq)


def _owner(source: str) -> tuple[int, int]:
    who, action = source.split(":")[1].split(".")
    return int(who), int(action)


def save_member(combatant: Combatant, buffer: InputBuffer, bridge: AnimationBridge) -> data.Member:
    vitals, holds, performer = combatant._vitals, combatant._holds, combatant._performer
    listeners, cooldowns = performer.subscriptions, performer.cooldowns
    own = data.CombatantState(
        vitals.who,
        vitals.fighter,
        vitals.health,
        vitals.resources,
        list(holds.ledger._fixed),
        vitals.alive,
        [
            data.Held(tag, source, until, Cause(held.record))
            for (source, tag), (until, held) in holds.taken.items()
        ],
        holds._timed,
        vitals.absorbed,
        vitals._rolls,
        performer.action,
        {
            action: data.Instance(
                action,
                each.move.name,
                each.move.ability,
                each.button,
                each.target,
                each.started,
                Cause(each.cause.record),
                each.landed,
                each.early,
                listeners._listeners[action],
            )
            for action, each in performer.running.items()
        },
        {group: data.Cooldown(*each) for group, each in cooldowns._ticks.items()},
        {group: data.Cooldown(*each) for group, each in cooldowns._rounds.items()},
        listeners._endings,
        listeners._forgotten,
    )
    queue = data.BufferState(passed=buffer._passed)
    if window := buffer.state:
        queue.window = evolve(window.window, phase=window.phase)
        if press := window.queued:
            queue.queued = data.Queued(press.press, press.ability, press.priority, window.ticket)
    timelines = {
        action: data.Timeline(
            each.show.clip, each.show.started, each.show.cues, each.played, Cause(each.cause.record)
        )
        for action, each in bridge._timelines.items()
    }
    return data.Member(own, queue, data.BridgeState(bridge._shown, bridge.transitions, timelines))


def save_shared(state: BattleState, referee: Referee, pool: PoolActor) -> None:
    if referee._pool.table is not state.rules.statuses:
        rules: Rules = evolve(state.rules, statuses=referee._pool.table)
        state.rules, referee._pool.table = rules, rules.statuses
    state.pool = data.PoolState(pool._pool._created, pool._pool._owners)
    state.referee = data.RefereeState(
        referee._roster.spawned,
        [
            data.WaitingFact(each.fact, each.side, each.attribution, Cause(each.cause.record))
            for each in referee._facts._waiting
        ],
        set(referee._facts._seen),
        [each for each in referee._tally._lines if isinstance(each, Granting)],
        referee._tally._earlier_grants,
    )
    if timer := referee._round_timer:
        state.round_cause = Cause(timer.cause.record)


def restore_shared(state: BattleState, referee: Referee, pool: PoolActor, out: Outbox) -> Lineup:
    pool._pool.begin()
    if state.outcome:
        pool._pool.end()
    pool._pool._created, pool._pool._owners = state.pool.created, state.pool.owned
    roster, own = referee._roster, state.referee
    for who, member in state.members.items():
        roster.spawned = who - 1
        roster.add(member.combatant.fighter)
        if not member.combatant.alive:
            roster.fall(who)
    roster.spawned = own.spawned
    referee._round, referee._targeting.over = state.round, bool(state.outcome)
    referee._facts._seen = dict.fromkeys(own.fact_ids)
    referee._facts._waiting = [
        WaitingFact(each.fact, each.side, each.attribution, _because(each.cause, out))
        for each in own.facts
    ]
    referee._tally._lines, referee._tally._earlier_grants = [*own.grants], own.earlier_grants
    held = [(each, who) for who, member in state.members.items() for each in member.combatant.holds]
    for hold, who in sorted(held, key=lambda pair: pair[0].cause.seq or 0):
        if hold.source.startswith("@ability:"):
            owner, action = _owner(hold.source)
            referee._targeting._channels.setdefault(owner, {})[action, who] = None
    if not state.outcome:
        referee._arm_round(_because(state.round_cause, out))
    return roster.lineup()


def restore_combatant(state: BattleState, who: int, combatant: Combatant, out: Outbox) -> None:
    own = state.members[who].combatant
    vitals, holds, performer = combatant._vitals, combatant._holds, combatant._performer
    vitals.alive, vitals.health, vitals.resources = own.alive, own.health, own.resources
    vitals.absorbed, vitals._rolls = own.absorbed, own.rolls
    vitals.set_statuses(tuple(state.pool.owned.get(who, {}).values()))
    holds.ledger._fixed = dict.fromkeys(own.fixed)
    holds._closed, holds._timed = not own.alive, own.timed
    for each in own.holds:
        held = _because(each.cause, out)
        holds.ledger.hold(each.source, each.tag, each.until)
        holds.taken[each.source, each.tag] = each.until, held
        if each.until is not None:
            expiry = HoldExpires(each.source, each.tag, each.until)
            holds._timers[each.source, each.tag] = held.at(each.until, performer._me, expiry)
        if each.source.startswith("@ability:"):
            holds._channels[each.source] = _owner(each.source)
    performer.action, performer.window = own.action, state.members[who].buffer.window
    performer.cooldowns._ticks = {k: (v.ready, v.full) for k, v in own.cooldowns.items()}
    performer.cooldowns._rounds = {k: (v.ready, v.full) for k, v in own.round_cooldowns.items()}
    performer.subscriptions._endings = own.endings
    performer.subscriptions._forgotten = own.forgotten
    for action, run in own.running.items():
        move = combatant.presses._moves[run.name]
        holding = bool(move.ability.holds) or move.channels
        instance = performer.running[action] = Instance(
            action,
            move,
            run.button,
            run.target,
            run.started,
            ability_source(who, action, run.name),
            _because(run.cause, out),
            False,
            holding and state.tick < run.started + move.ability.ticks,
            run.landed,
            run.early,
        )
        performer.subscriptions._listeners[action] = run.listeners
        performer._arm(instance)
    combatant.presses.over = state.outcome is not None and state.outcome.reason is not Reason.BEGAN


def restore_buffer(own: data.BufferState, buffer: InputBuffer) -> None:
    buffer._passed = own.passed
    if window := own.window:
        buffer.state = WindowState(window, window.phase)
        if each := own.queued:
            buffer.state.queued = WindowPress(window, each.press, each.ability, each.priority, ())
            buffer.state.ticket = each.input


def restore_bridge(own: data.BridgeState, bridge: AnimationBridge, out: Outbox) -> None:
    bridge._shown, bridge.transitions = own.shown, own.transitions
    for action, each in own.timelines.items():
        show, cause = Show(action, each.clip, True, each.started, each.cues, ()), each.cause
        timeline = bridge._timelines[action] = Timeline(show, _because(cause, out), each.played)
        due = each.started + each.cues[each.played].at
        timeline.timer = timeline.cause.at(due, bridge._me, CueDue(action))
