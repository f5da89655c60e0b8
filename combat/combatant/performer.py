"""A combatant's abilities, from their start through their markers to their one end.

The performer owns the action id, and keeps time itself: each marker lands on its own tick, and at
its length an instance stops counting for anything. Animation only proposes. All that waits for it
is the record of the end, for which an instance is kept among those that are `finishing`.

The action id rises by one when an ability starts, and when a cancel or an interrupt ends one. A
takeover raises it only once. Each rise sends the bridge a snapshot, which the bridge shows only if
its id is above the last one shown. A press that is queued or arrives while an instance is
`finishing` first ends it as `completed`.
"""

from tiltyard.messages import Animation, Interrupt, Phase, ProposeMarker, Reason, effects, mail
from tiltyard.messages.abilities import USUAL_PACE, WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.commands import Proposal
from tiltyard.messages.decisions import (
    Activation,
    Cancellation,
    Ended,
    Interruption,
    Judgement,
    MarkerReached,
)
from tiltyard.messages.landings import Cause, Landing, Origin
from tiltyard.messages.scalars import MAX_TICKS
from tiltyard.messages.state import Instance, Window

from ..addresses import REFEREE, address
from ..outbox import Outbox, Role
from .arbitration import judge_interrupt
from .attempts import Attempt
from .cooldowns import Cooldowns
from .holds import Holds, ability_source
from .proposals import judge_proposal
from .subscriptions import Subscriptions
from .vitals import Vitals

IDLE_CLIP = "idle"
_WINDOW_PHASES = {WINDOW_OPEN: Phase.IN_WINDOW, WINDOW_CLOSE: Phase.POST_WINDOW}


class Performer:
    """`window` is set from its opening until the buffer has let go, which is after the end."""

    __slots__ = (
        "_bridge",
        "_fired_in",
        "_holds",
        "_state",
        "_vitals",
        "_who",
        "cooldowns",
        "subscriptions",
        "window",
    )

    def __init__(self, vitals: Vitals, holds: Holds, window: Window | None) -> None:
        self.cooldowns = Cooldowns(vitals.state)
        self.subscriptions = Subscriptions(vitals.state, vitals.rules.limits.listeners)
        self.window = window
        self._who = vitals.who
        self._state = vitals.state
        self._bridge = address("bridge", vitals.who)
        self._vitals = vitals
        self._holds = holds
        self._fired_in = -1

    def fire(self, work: Landing | mail.Started, out: Outbox) -> None:
        """Hand the referee something of this combatant's to resolve."""
        if not (isinstance(work, Landing) and work.delay):  # That holds up nothing until it is due.
            self._fired_in = out.idle_count
        out.send(REFEREE, work)

    def origin(self, via: str, stem: Cause, out: Outbox, of: Instance | None = None) -> Origin:
        """This combatant as it is now, as the source of some effects, perhaps `of` an instance."""
        vitals, side = self._vitals, self._state.fighter.side
        source = self._who, side, via, vitals.sheet(), out.cause, stem
        action, values = (of.action, of.values) if of else (None, None)
        return Origin(*source, action, vitals.output, values=values)

    def may_be_unresolved(self, out: Outbox) -> bool:
        """Whether it has fired anything since the battle last had nothing to resolve."""
        return self._fired_in == out.idle_count

    def start(
        self,
        attempt: Attempt,
        button: str,
        target: int | None,
        out: Outbox,
        planned: Cause | None = None,
    ) -> None:
        """Pay, create the instance and take its holds; only then cancel what it outranks."""
        state, name, ability, now = self._state, attempt.name, attempt.ability, out.now
        before, after = self._vitals.pay(attempt.cost) if attempt.cost else (None, None)
        if attempt.cooldown or ability.cooldown_rounds:
            state.start_cooldown(attempt.group, ability, attempt.cooldown, now, out.round)
        action = state.next_action(ability)
        started = out.answer(
            Activation(
                Reason.STARTED,
                self._who,
                name,
                ability.priority,
                button=None if button == name else button,
                target=target,
                action=action,
                before=before or None,
                after=after or None,
                pace=None if attempt.pace == USUAL_PACE else attempt.pace,
                cooldown=attempt.cooldown if isinstance(ability.cooldown, str) else None,
                planned=planned.seq if planned else None,
                values=attempt.values,
                reads=attempt.reads,
            )
        )
        instance = state.running[action] = Instance(
            action,
            name,
            ability,
            button,
            target,
            now,
            started.cause,
            out.stem,
            attempt.pace,
            state.unseen,
            planned,
            attempt.values,
        )
        for tag in ability.holds:
            self._holds.take(
                ability_source(self._who, action, name), tag, started, visible=ability.visible
            )
        for other in tuple(state.running.values()):
            if other.ability.priority < ability.priority:
                self.end(other, Reason.PREEMPTED, started, successor=action)
        if self._vitals.triggers_on_starts:
            self.fire(mail.Started(self._who, name, target, instance.stem, attempt.values), started)
        self._land_due(instance, started)
        ends = instance.ends if ability.ticks and not ability.hidden else None
        show = mail.Show(action, instance.clip, True, ends, tuple(state.running))
        started.send(self._bridge, show)
        if not ability.ticks:
            self.end(instance, Reason.COMPLETED, started)

    def cancel(self, action: int, out: Outbox) -> None:
        running = self._state.running
        reason = Reason.ACCEPTED if action in running else Reason.STALE_ACTION
        judged = out.answer(Cancellation(reason, self._who, action, tuple(running)))
        if action in running:
            self._show_idle(self._break_off(running[action], Reason.CANCELLED, judged))

    def interrupt(self, order: Interrupt | effects.Interrupt, by: int | None, out: Outbox) -> None:
        """Judge each running instance alone. The answer is the first that is caught, if any is."""
        asked = self._who, by, order.min, order.max, order.strength
        running = tuple(self._state.running.values())
        if not running:
            out.answer(Interruption(Reason.NOTHING_RUNNING, *asked, None))
            return
        verdicts = [(each, judge_interrupt(each.ability.priority, order)) for each in running]
        headline, _ = max(verdicts, key=lambda verdict: verdict[1] is Reason.INTERRUPTED)
        ended = None
        for each, reason in verdicts:
            decision = Interruption(reason, *asked, each.name, each.action, each.ability.priority)
            judged = out.answer(decision, Role.FINAL if each is headline else Role.NOTE)
            if reason is Reason.INTERRUPTED:
                ended = self._break_off(each, reason, judged)
        if ended:  # One snapshot for them all, as two could overtake each other.
            self._show_idle(ended)

    def propose(self, proposal: Proposal, out: Outbox) -> None:
        state, action = self._state, proposal.action
        name = proposal.name if isinstance(proposal, ProposeMarker) else None
        instance = state.running.get(action) or state.finishing.get(action)
        reason, place = judge_proposal(instance, proposal.clip, name, out.now)
        asked = reason, self._who, action, proposal.clip, name
        if instance is None:
            out.answer(Judgement(*asked, running=self.actions()))
        elif reason is Reason.HELD_EARLY:
            instance.early += (place,)
            out.answer(Judgement(*asked, due=instance.started + instance.cues[place].at))
        elif reason is not Reason.ACCEPTED:
            out.answer(Judgement(*asked, expected=instance.clip))
        elif action in state.finishing:
            self._finish(instance, Reason.COMPLETED, out.answer(Judgement(*asked)))
        else:
            self.keep_time(out.answer(Judgement(*asked)), instance if name is None else None)

    def keep_time(self, out: Outbox, finished: Instance | None = None) -> None:
        """Land every marker that is due, and only then end what is. `out` is why one `finished`."""
        state, now = self._state, out.now
        running = tuple(state.running.values())
        for each in running:
            if each.cues[each.landed].name:
                self._land_due(each, out if each is finished else out.because(each.cause))
        for each in running:
            if each is finished:
                self.end(each, Reason.COMPLETED, out)
            elif each.ends > now:
                continue
            elif each.landed in each.early or self._needs_no_finish(each):
                self.end(each, Reason.COMPLETED, out.because(each.cause))
            else:
                state.finishing[each.action] = each
                self._stop_counting(each, Reason.COMPLETED, out.because(each.cause))
        for each in tuple(state.finishing.values()) if state.finishing else ():
            if each.ends + self._vitals.rules.grace <= now:
                self._finish(each, Reason.TIMED_OUT, out.because(each.cause))

    def _needs_no_finish(self, instance: Instance) -> bool:
        """The bridge's finish of a hidden one would reorder the records that rivals do see."""
        return instance.ability.hidden and self._state.fighter.animation is Animation.SERVER

    def due(self) -> int | None:
        """The next tick at which `keep_time` has something to do."""
        state, due = self._state, None
        for each in state.running.values():
            tick = each.started + each.cues[each.landed].at
            due = tick if due is None or tick < due else due
        for each in state.finishing.values():
            tick = each.ends + self._vitals.rules.grace
            due = tick if due is None or tick < due else due
        return due

    def actions(self) -> tuple[int, ...]:
        """Of the instances whose end is not on record yet."""
        return tuple(sorted((*self._state.finishing, *self._state.running)))

    def stop_waiting(self, out: Outbox) -> None:
        """Await no more finishes: something else is happening."""
        for instance in tuple(self._state.finishing.values()):
            self._finish(instance, Reason.COMPLETED, out)

    def stop(self, reason: Reason, out: Outbox) -> None:
        """End everything, and drop any press that is queued."""
        self.stop_waiting(out)
        if self.window and self.window.action not in self._state.running:
            out.send(address("buffer", self._who), mail.InstanceEnded(self.window.action, reason))
        for instance in tuple(self._state.running.values()):
            self.end(instance, reason, out)
        out.send(self._bridge, mail.Halt(self._state.action))

    def end(
        self, instance: Instance, reason: Reason, out: Outbox, successor: int | None = None
    ) -> Outbox:
        ended = out.decide(Ended(reason, self._who, instance.name, instance.action, successor))
        self._stop_counting(instance, reason, ended)
        return ended

    def _stop_counting(self, instance: Instance, reason: Reason, out: Outbox) -> None:
        """The one way out of `running`: holds go, here and on others, and listeners are told."""
        del self._state.running[instance.action]
        if self._state.holds or instance.ability.sustains:
            source = ability_source(self._who, instance.action, instance.name)
            self._holds.release(source, Reason.SOURCE_ENDED, out)
            if instance.ability.sustains:
                out.send(REFEREE, mail.SustainerEnded(source))
        self.subscriptions.close(instance, reason, out)

    def _finish(self, instance: Instance, reason: Reason, out: Outbox) -> None:
        del self._state.finishing[instance.action]
        out.decide(Ended(reason, self._who, instance.name, instance.action))

    def _break_off(self, instance: Instance, reason: Reason, out: Outbox) -> Outbox:
        """End an instance that nothing takes over from. The action id moves on all the same."""
        ended = self.end(instance, reason, out)
        self._state.next_action(instance.ability)
        return ended

    def _show_idle(self, out: Outbox) -> None:
        state = self._state
        out.send(
            self._bridge, mail.Show(state.action, IDLE_CLIP, False, None, tuple(state.running))
        )

    def _land_due(self, instance: Instance, out: Outbox) -> None:
        for cue in instance.cues[instance.landed :]:
            if cue.name is None or instance.started + cue.at > out.now:
                return
            instance.landed += 1
            self._land(instance, cue.name, out)

    def _land(self, instance: Instance, name: str, out: Outbox) -> None:
        ability = instance.ability
        landed = out.decide(
            MarkerReached(Reason.LANDED, self._who, instance.action, instance.name, name)
        )
        if phase := _WINDOW_PHASES.get(name):
            self.window = Window(instance.action, instance.name, ability.priority, phase)
            landed.send(address("buffer", self._who), self.window)
            return
        marker, untargeted = ability.landings[name]
        if marker.effects:
            origin = self.origin(instance.name, instance.stem, landed, instance)
            fired = untargeted if instance.target is None else marker.effects
            delay = marker.delay
            if isinstance(delay, str):
                delay = self._vitals.as_caster(instance.values).number_or_zero(
                    delay, 0, MAX_TICKS, self._who, landed
                )
            named = None
            if instance.target is not None and name not in ability.after_its_revival:
                named = instance.planned or instance.stem
            self.fire(Landing(fired, origin, instance.target, None, delay or None, named), landed)
