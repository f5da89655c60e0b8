"""A combatant's running abilities, from their start through their markers to their one end.

The performer owns the action id. Animation only proposes; each instance also keeps one timer, for
the next tick at which something must happen whether or not a proposal comes.
"""

from tiltyard.messages import (
    Interrupt,
    MayTarget,
    Phase,
    ProposeMarker,
    Reason,
    Rules,
    effects,
)
from tiltyard.messages.commands import Proposal
from tiltyard.messages.decisions import (
    Activation,
    Cancellation,
    Ended,
    Interruption,
    Judgement,
    Landing,
)
from tiltyard.messages.definitions import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.mail import Deadline, Fire, Halt, Horizon, Origin, Show, Window

from ..addresses import REFEREE, address
from ..outbox import Outbox, Role
from .arbitration import judge_interrupt
from .cooldowns import Cooldowns
from .holds import Holds, ability_source
from .instance import Instance, judge_proposal
from .moves import Move
from .subscriptions import Subscriptions
from .vitals import Vitals

IDLE_CLIP = "idle"
_WINDOW_PHASES = {WINDOW_OPEN: Phase.IN_WINDOW, WINDOW_CLOSE: Phase.POST_WINDOW}


class Performer:
    __slots__ = (
        "_bridge",
        "_grace",
        "_holds",
        "_horizon",
        "_me",
        "_vitals",
        "_who",
        "action",
        "cooldowns",
        "running",
        "subscriptions",
        "window",
    )

    def __init__(self, rules: Rules, vitals: Vitals, holds: Holds) -> None:
        self.action = 0
        self.running: dict[int, Instance] = {}
        self.cooldowns = Cooldowns()
        self.subscriptions = Subscriptions(vitals.who, rules.limits.listeners)
        # Set from a window's opening until the buffer has let go, which is after the instance ends.
        self.window: Window | None = None
        self._who = vitals.who
        self._me = address("combatant", vitals.who)
        self._bridge = address("bridge", vitals.who)
        self._grace = rules.grace
        self._vitals = vitals
        self._holds = holds
        self._horizon = 0

    def start(
        self, move: Move, button: str, target: int | None, out: Outbox, settling: bool = False
    ) -> None:
        """Pay, create the instance and take its holds; only then cancel what it outranks."""
        ability, now = move.ability, out.now
        before, after = self._vitals.pay(ability.cost) if ability.cost else (None, None)
        if move.cools:
            self.cooldowns.start(move, now, out.round)
        self.action += 1
        started = out.answer(
            Activation(
                Reason.STARTED,
                self._who,
                move.name,
                move.priority,
                button=None if button == move.name else button,
                target=target,
                action=self.action,
                before=before or None,
                after=after or None,
            )
        )
        instance = self.running[self.action] = Instance(
            self.action,
            move,
            button,
            target,
            now,
            ability_source(self._who, self.action, move.name),
            started,
            settling=settling and not ability.ticks,
            holding=bool(ability.holds) or move.channels,
        )
        self.subscriptions.open(instance.action)
        for tag in ability.holds:
            self._holds.take(instance.source, tag, started)
        for other in tuple(self.running.values()):
            if other.move.priority < move.priority:
                self.end(other, Reason.PREEMPTED, started, successor=instance.action)
        cues = move.cues if ability.ticks else ()
        started.send(
            self._bridge, Show(instance.action, move.clip, True, now, cues, tuple(self.running))
        )
        if ability.ticks:
            self._arm(instance)
        else:
            self._advance(instance, len(move.cues), Reason.COMPLETED, started)

    def cancel(self, action: int, out: Outbox) -> None:
        instance = self.running.get(action)
        reason = Reason.ACCEPTED if instance else Reason.STALE_ACTION
        judged = out.answer(Cancellation(reason, self._who, action, tuple(self.running)))
        if instance:
            self._break_off(instance, Reason.CANCELLED, judged)

    def interrupt(self, order: Interrupt | effects.Interrupt, by: int | None, out: Outbox) -> None:
        """Judge each running instance alone. The answer is the first that is caught, if any is."""
        asked = self._who, by, order.min, order.max, order.strength
        if not self.running:
            out.answer(Interruption(Reason.NOTHING_RUNNING, *asked, None))
            return
        verdicts = {
            each: judge_interrupt(each.move.priority, order) for each in self.running.values()
        }
        headline = max(verdicts, key=lambda each: verdicts[each] is Reason.INTERRUPTED)
        for each, reason in verdicts.items():
            decision = Interruption(reason, *asked, each.move.name, each.action, each.move.priority)
            judged = out.answer(decision, Role.FINAL if each is headline else Role.NOTE)
            if reason is Reason.INTERRUPTED:
                self._break_off(each, reason, judged)

    def propose(self, proposal: Proposal, out: Outbox) -> None:
        name = proposal.name if isinstance(proposal, ProposeMarker) else None
        instance = self.running.get(proposal.action)
        reason = judge_proposal(instance, proposal.clip, name, out.now)
        asked = reason, self._who, proposal.action, proposal.clip, name
        if instance is None:
            out.answer(Judgement(*asked, running=tuple(self.running)))
        elif reason is Reason.ACCEPTED:
            count = instance.move.index[name] + 1
            self._advance(instance, count, Reason.COMPLETED, out.answer(Judgement(*asked)))
        elif reason is Reason.HELD_EARLY:
            index = instance.move.index[name]
            instance.early += (index,)
            out.answer(Judgement(*asked, due=instance.tick_of(index)))
            self._arm(instance)
        else:
            out.answer(Judgement(*asked, expected=instance.move.clip))

    def deadline(self, action: int, out: Outbox) -> None:
        """Land what was proposed early and is now due, and what was not proposed in time."""
        instance = self.running.get(action)
        if instance is None:
            return
        finish = len(instance.move.cues) - 1
        outstanding = range(instance.landed, finish + 1)
        due = [each for each in outstanding if instance.takes_effect(each, self._grace) <= out.now]
        ending = Reason.COMPLETED if finish in instance.early else Reason.TIMED_OUT
        self._advance(instance, due[-1] + 1 if due else 0, ending, out)

    def stop(self, reason: Reason, out: Outbox) -> None:
        """End everything, for good."""
        for instance in tuple(self.running.values()):
            self.end(instance, reason, out)
        out.send(self._bridge, Halt())

    def end(
        self, instance: Instance, reason: Reason, out: Outbox, successor: int | None = None
    ) -> Outbox:
        """The one way out for an instance."""
        del self.running[instance.action]
        if instance.deadline:
            instance.deadline.cancel()
        ended = out.decide(Ended(reason, self._who, instance.move.name, instance.action, successor))
        self._let_go(instance, ended)
        self.subscriptions.close(instance.action, reason, ended)
        return ended

    def _break_off(self, instance: Instance, reason: Reason, out: Outbox) -> None:
        """End an instance that nothing takes over from, and have the bridge show that."""
        ended = self.end(instance, reason, out)
        self.action += 1
        ended.send(
            self._bridge, Show(self.action, IDLE_CLIP, False, out.now, (), tuple(self.running))
        )

    def _advance(self, instance: Instance, count: int, ending: Reason, out: Outbox) -> None:
        """Land the first `count` cues, of which the finish ends the instance."""
        for cue in instance.move.cues[instance.landed : count]:
            instance.landed += 1
            if cue.name is None:
                self.end(instance, ending, out)
                return
            self._land(instance, cue.name, out)
        if instance.holding and out.now >= instance.tick_of(-1):
            self._let_go(instance, out)
        self._arm(instance)

    def _land(self, instance: Instance, name: str, out: Outbox) -> None:
        move, vitals = instance.move, self._vitals
        landed = out.decide(Landing(Reason.LANDED, self._who, instance.action, move.name, name))
        if phase := _WINDOW_PHASES.get(name):
            self.window = Window(instance.action, move.name, move.priority, phase)
            landed.send(address("buffer", self._who), self.window)
        elif fired := move.effects[name]:
            target = instance.target
            if target is None and move.ability.may_target is MayTarget.ALLY:
                target = self._who
            side, unaimed = vitals.fighter.side, target is None
            origin = Origin(
                self._who,
                side,
                move.name,
                instance.action,
                vitals.output,
                instance.settling,
                unaimed=unaimed,
            )
            landed.send(REFEREE, Fire(fired, origin, target))

    def _let_go(self, instance: Instance, out: Outbox) -> None:
        """Release an instance's holds, on its owner and on others."""
        if not instance.holding:
            return
        instance.holding = False
        self._holds.release(instance.source, Reason.SOURCE_ENDED, out)
        if instance.move.channels:
            self._horizon += 1
            live = frozenset(each.action for each in self.running.values() if each.holding)
            horizon = Horizon(self._who, self._horizon, self.action, live)
            self._holds.learn(horizon, out)
            out.send(REFEREE, horizon)

    def _arm(self, instance: Instance) -> None:
        due = instance.next_deadline(self._grace)
        if instance.deadline:
            if instance.deadline.due == due:
                return
            instance.deadline.cancel()
        instance.deadline = instance.cause.at(due, self._me, Deadline(instance.action))
