"""The combatant actor: hands each message to the part of its state that it concerns."""

from typing import assert_never

from attrs import evolve

from tiltyard.messages import (
    Apply,
    Cancel,
    Fix,
    Hold,
    Interrupt,
    Press,
    ProposeFinish,
    ProposeMarker,
    Reason,
    Release,
    Sheet,
    Unfix,
    effects,
    mail,
)
from tiltyard.messages.commands import (
    CombatantCommand,
    ListenerRaised,
    Listening,
    Proposal,
    Subscribe,
    Unsubscribe,
)
from tiltyard.messages.decisions import Applied, Snapshot, Subscription
from tiltyard.messages.state import BattleState, Member

from ..addresses import REFEREE
from ..hooks import HookCaller
from ..loading.checks import applied_problems
from ..loading.formulas import fires_on_instances
from ..outbox import Clock, Outbox
from . import grants
from .arbitration import Arbiter
from .hits import Hits
from .holds import Holds
from .life import Life
from .performer import Performer
from .pipeline import Pipeline
from .presses import Presses
from .turns import Turns
from .vitals import Vitals


class Combatant:
    __slots__ = ("_arbiter", "_holds", "_life", "_performer", "_pipeline", "_vitals", "presses")

    def __init__(
        self,
        member: Member,
        lineup: mail.Lineup,
        battle: BattleState,
        hooks: HookCaller,
        clock: Clock,
    ) -> None:
        state, rules = member.combatant, battle.rules
        statuses = tuple(battle.pool.owned.get(state.who, {}).values())
        holds = self._holds = Holds(state, rules.limits.holds)
        vitals = self._vitals = Vitals(state, statuses, holds.ledger, rules, battle.seed, clock)
        performer = self._performer = Performer(vitals, holds, member.buffer.window)
        life = self._life = Life(vitals, holds, performer)
        turn = battle.referee.open_turn
        out_of_turn = bool(state.fighter.open_turn) and not (turn and turn.who == state.who)
        self._arbiter = Arbiter(vitals, performer.cooldowns, lineup, hooks, out_of_turn)
        self.presses = Presses(vitals, performer, self._arbiter, battle.outcome is not None)
        self._pipeline = Pipeline(hooks, vitals, holds, performer, life, Hits(hooks, vitals, life))

    @property
    def due(self) -> int | None:
        state = self._vitals.state
        due = self._performer.due() if state.running or state.finishing else None
        for held in () if self.presses.over else state.holds:
            if held.until is not None and (due is None or held.until < due):
                due = held.until
        return due

    def handle(self, message: mail.ToCombatant, out: Outbox) -> None:
        vitals, performer = self._vitals, self._performer
        match message:
            case Press() | ProposeFinish():  # as below, but these are the commonest
                self._obey(message, out)
            case mail.Deliver():
                self._pipeline.receive(message, out)
            case mail.Due():
                performer.keep_time(out)
                if vitals.state.holds:
                    self._holds.expire(out)
            case mail.Statuses():
                self._life.take_statuses(message, out)
            case mail.Describe():
                out.send(REFEREE, self._described(message))
            case mail.Detached():
                self.presses.detached(message, out)
            case mail.JudgeNow():
                self.presses.judge(message.press, out)
            case mail.CancelForQueued():
                performer.cancel(message.action, out)
            case mail.SourceEnded():
                self._holds.release(message.source, Reason.SOURCE_ENDED, out)
            case mail.Lineup():
                self._arbiter.lineup = message
            case mail.TakeTurn():
                Turns(vitals, performer, self._arbiter, self.presses).take(message, out)
            case mail.TurnOver():
                self._arbiter.out_of_turn = True
            case mail.NewRules():
                vitals.follow(message.rules)
                vitals.update_attributes(out)
            case mail.Redefine():
                out.send(REFEREE, grants.redefined(message, vitals, out))
            case mail.Looking():
                out.answer(self.snapshot(message, out.now))
            case mail.Dismiss(Reason.BATTLE_OVER):
                self.presses.over = True
                performer.stop(Reason.BATTLE_OVER, out)
            case mail.Dismiss():
                self._life.depart(message.reason, out)
            case _:
                self._obey(message, out)
        if vitals.dice.rolls != vitals.state.rolls:
            vitals.record_dice(out)

    def _obey(self, command: CombatantCommand | Proposal, out: Outbox) -> None:
        who, performer = self._vitals.who, self._performer
        # After the end, a subscription is still answered with how its instance ended.
        if self.presses.over and out.ticket is not None and not isinstance(command, Listening):
            out.refuse(command, Reason.BATTLE_OVER)
            return
        match command:
            case ProposeMarker() | ProposeFinish():
                performer.propose(command, out)
            case Press():
                self.presses.press(command, out)
            case Subscribe():
                performer.subscriptions.subscribe(command.action, command.listener, out)
            case Unsubscribe():
                performer.subscriptions.unsubscribe(command.action, command.listener, out)
            case ListenerRaised(action=action, listener=listener, error=error):
                out.answer(Subscription(Reason.RAISED, who, action, listener, error=error))
            case Cancel():
                performer.cancel(command.action, out)
            case Interrupt():
                performer.interrupt(command, None, out)
            case Hold():
                self._holds.hold(command.source, command.tag, out, command.ticks)
            case Release():
                self._holds.release_named(command.source, out)
            case Fix() | Unfix():
                self._holds.fix(command.tag, isinstance(command, Fix), out)
            case Apply():
                self._apply(command, out)
            case _:
                assert_never(command)

    def _apply(self, apply: Apply, out: Outbox) -> None:
        who, fired = self._vitals.who, apply.effects
        if problems := tuple(map(str, applied_problems(fired, self._vitals.rules, ("effects",)))):
            out.answer(Applied(Reason.INVALID, who, problems))
            return
        applied = out.answer(Applied(Reason.FIRED, who))
        origin = self._performer.origin("apply", out.stem, applied)
        if fires_on_instances(fired):
            origin = evolve(origin, caster=self.sheet())
        fired = effects.untargeted(fired) if apply.target is None else fired
        self._performer.fire(mail.Landing(fired, origin, apply.target), applied)

    def _described(self, asked: mail.Describe) -> mail.Described:
        vitals, plan = self._vitals, asked.plan
        planned = self.presses.attempt(plan.ability, params=plan.params) if plan else None
        values = planned.values if planned else None
        return mail.Described(vitals.who, vitals.sheet(asked.instances), values)

    def sheet(self) -> Sheet:
        return self._vitals.sheet(instances=True)

    def snapshot(self, looking: mail.Looking, now: int) -> Snapshot:
        vitals, state, ledger = self._vitals, self._vitals.state, self._holds.ledger
        actions, instances = self._performer.actions(), state.finishing | state.running
        return Snapshot(
            Reason.ASKED,
            who=state.who,
            label=looking.look.label,
            name=state.fighter.name,
            side=state.fighter.side,
            health=state.health,
            max_health=state.max_health,
            resources=dict(state.resources),
            max_resources=state.max_resources,
            action=state.action,
            running=tuple(instances[action].name for action in actions),
            actions=actions,
            phase=looking.phase,
            queued=looking.queued,
            listeners=self._performer.subscriptions.count(),
            transitions=looking.transitions,
            fixed=tuple(sorted(state.fixed)),
            holds=ledger.lines(),
            has=tuple(tag for tag in looking.look.ask if ledger.matching(tag)),
            statuses=vitals.status_lines(now),
            attributes={name: state.attributes[name] for name in vitals.rules.attributes},
        )
