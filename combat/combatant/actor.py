"""The combatant actor: hands each message to the part of its state that it concerns."""

from typing import assert_never

from tiltyard.messages import (
    Apply,
    Cancel,
    Fighter,
    Fix,
    Hold,
    Interrupt,
    Press,
    ProposeFinish,
    ProposeMarker,
    Reason,
    Release,
    Rules,
    Unfix,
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

from ..addresses import REFEREE
from ..hooks import HookCaller
from ..outbox import Outbox
from .arbitration import Arbiter
from .holds import Holds, status_source
from .moves import moves_of
from .performer import Performer
from .pipeline import Pipeline
from .presses import Presses
from .vitals import Vitals


class Combatant:
    __slots__ = ("_arbiter", "_holds", "_performer", "_pipeline", "_version", "_vitals", "presses")

    def __init__(
        self,
        who: int,
        fighter: Fighter,
        lineup: mail.Lineup,
        rules: Rules,
        seed: int,
        hooks: HookCaller,
    ) -> None:
        vitals = self._vitals = Vitals(who, fighter, seed)
        holds = self._holds = Holds(who, fighter.tags, rules.limits.holds)
        performer = self._performer = Performer(rules, vitals, holds)
        self._arbiter = Arbiter(
            performer.running,
            holds.ledger,
            vitals,
            performer.cooldowns,
            lineup,
            rules.limits.running,
        )
        self.presses = Presses(moves_of(rules), vitals, performer, self._arbiter)
        self._pipeline = Pipeline(rules, hooks, vitals, holds, performer)
        self._version = 0

    def handle(self, message: mail.ToCombatant, out: Outbox) -> None:
        match message:
            case ProposeMarker() | ProposeFinish() | Press():
                self._obey(message, out)
            case mail.Deliver():
                if message.horizon:
                    self._holds.learn(message.horizon, out)
                if message.statuses:
                    self._take_statuses(message.statuses, out)
                self._pipeline.receive(message.effects, message.origin, out)
            case mail.Deadline():
                self._performer.deadline(message.action, out)
            case mail.Statuses():
                self._take_statuses(message, out)
            case mail.Detached():
                self.presses.detached(message, out)
            case mail.CancelForQueued():
                self._performer.cancel(message.action, out)
            case mail.HoldExpires():
                self._holds.expire(message, out)
            case mail.Horizon():
                self._holds.learn(message, out)
            case mail.Lineup():
                if message.version > self._arbiter.lineup.version:
                    self._arbiter.lineup = message
                    self._holds.forget_absent(message)
            case mail.TakeTurn():
                self.presses.take_turn(out)
            case mail.Looking():
                out.answer(self.snapshot(message))
            case mail.Dismiss(Reason.BATTLE_OVER):
                self.presses.over = True
                self._performer.stop(Reason.BATTLE_OVER, out)
            case mail.Dismiss():
                self._pipeline.depart(message.reason, out)
            case _:
                self._obey(message, out)

    def _obey(self, command: CombatantCommand | Proposal, out: Outbox) -> None:
        vitals, performer = self._vitals, self._performer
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
                out.answer(Subscription(Reason.RAISED, vitals.who, action, listener, error=error))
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
                side, unaimed = vitals.fighter.side, command.target is None
                origin = mail.Origin(
                    vitals.who, side, "apply", None, vitals.output, unaimed=unaimed
                )
                applied = out.answer(Applied(Reason.FIRED, vitals.who))
                applied.send(REFEREE, mail.Fire(command.effects, origin, command.target))
            case _:
                assert_never(command)

    def _take_statuses(self, news: mail.Statuses, out: Outbox) -> None:
        """Follow the referee's newest word, holding and releasing the statuses' tags."""
        vitals = self._vitals
        if news.version <= self._version or not vitals.alive:
            return
        self._version = news.version
        before = {each.number: each for each in vitals.statuses}
        vitals.set_statuses(news.instances)
        for each in news.instances:
            if not before.pop(each.number, None):
                for tag in each.use.holds:
                    self._holds.take(status_source(each), tag, out)
        for gone in before.values():
            self._holds.release(status_source(gone), Reason.SOURCE_ENDED, out)

    def snapshot(self, looking: mail.Looking) -> Snapshot:
        vitals, performer, ledger = self._vitals, self._performer, self._holds.ledger
        return Snapshot(
            Reason.ASKED,
            who=vitals.who,
            label=looking.look.label,
            name=vitals.fighter.name,
            side=vitals.fighter.side,
            health=vitals.health,
            max_health=vitals.max_health,
            resources=dict(vitals.resources),
            max_resources=dict(vitals.max_resources),
            action=performer.action,
            running=tuple(each.move.name for each in performer.running.values()),
            actions=tuple(performer.running),
            phase=looking.phase,
            queued=looking.queued,
            listeners=performer.subscriptions.count(),
            transitions=looking.transitions,
            fixed=ledger.fixed(),
            holds=ledger.held(),
            has=tuple(tag for tag in looking.look.ask if ledger.matching(tag)),
            statuses=vitals.status_lines(),
        )
