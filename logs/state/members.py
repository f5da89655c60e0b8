"""What records do to one combatant, its input buffer and its animation bridge."""

from attrs import define, evolve

from tiltyard.messages import Ability, Animation, Phase, Press, Reason
from tiltyard.messages.abilities import USUAL_PACE, WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.decisions import (
    Activation,
    AttributeChange,
    BaseChange,
    Buffering,
    CooldownChange,
    Ended,
    Fixing,
    Holding,
    Judgement,
    MarkerReached,
    Presentation,
    RosterChange,
    Subscription,
)
from tiltyard.messages.landings import Cause
from tiltyard.messages.state import (
    CombatantState,
    CooldownState,
    Instance,
    Member,
    Queued,
    TagHold,
    Timeline,
    Window,
)
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH

from ..entries import Entry, given
from ..sources import parse_source
from .provenance import Aspect, Provenance


@define
class MemberBooks:
    who: int
    member: Member
    provenance: Provenance

    @classmethod
    def joining(cls, joined: RosterChange, provenance: Provenance) -> "MemberBooks":
        who, fighter = given(joined.who), given(joined.fighter)
        as_written = {MAX_HEALTH: fighter.max_health or fighter.health, ARMOUR: fighter.armour}
        health, attributes = joined.health or fighter.health, dict(joined.attributes or as_written)
        names = {**fighter.resources, **fighter.max_resources}
        resources = {name: fighter.resources.get(name, 0) for name in names}
        fixed = list(dict.fromkeys(fighter.tags))
        own = CombatantState(who, fighter, health, attributes, resources, fixed, joined.by)
        for aspect in (Aspect.LIFE, Aspect.HEALTH, Aspect.PHASE):
            provenance.set(who, aspect)
        for name in resources:
            provenance.set(who, Aspect.RESOURCE, name)
        for name in attributes:
            provenance.set(who, Aspect.ATTRIBUTE, name)
        for tag in own.fixed:
            provenance.set(who, Aspect.HOLD, (tag, None))
        return cls(who, Member(own), provenance)

    # ---- Its numbers

    def set_health(self, health: int) -> None:
        if health != self.member.combatant.health:
            self.member.combatant.set_health(health)
            self.provenance.set(self.who, Aspect.HEALTH)

    def set_resource(self, name: str, amount: int) -> None:
        resources = self.member.combatant.resources
        if amount != resources[name]:
            resources[name] = amount
            self.provenance.set(self.who, Aspect.RESOURCE, name)

    def set_attribute(self, name: str, value: int) -> None:
        if value != self.member.combatant.attributes.get(name):
            self.member.combatant.attributes[name] = value
            self.provenance.set(self.who, Aspect.ATTRIBUTE, name)

    def change_attribute(self, change: AttributeChange) -> None:
        own = self.member.combatant
        if change.health is not None:
            share = own.keep_share()
            self.set_health(change.health)
            own.share = share
        self.set_attribute(change.name, change.after)

    def change_base(self, change: BaseChange) -> None:
        self.member.combatant.added[change.name] = change.added
        self.provenance.set(self.who, Aspect.BASE, change.name)

    def drop_attribute(self, name: str) -> None:
        own = self.member.combatant
        for table, aspect in ((own.attributes, Aspect.ATTRIBUTE), (own.added, Aspect.BASE)):
            if table.pop(name, None) is not None:
                self.provenance.remove(self.who, aspect, name)

    def set_alive(self, alive: bool) -> None:
        self.member.combatant.alive = alive
        self.provenance.set(self.who, Aspect.LIFE)

    # ---- Its abilities

    def start(self, started: Activation, entry: Entry, ability: Ability) -> None:
        own, name = self.member.combatant, started.ability
        action, button = given(started.action), started.button or name
        cause, stem = Cause(entry.seq), Cause(entry.decides or entry.cause or 0)
        pace = started.pace or USUAL_PACE
        own.next_action(ability)
        own.action = action
        planned = Cause(started.planned) if started.planned else None
        own.running[action] = Instance(
            action,
            name,
            ability,
            button,
            started.target,
            entry.tick,
            cause,
            stem,
            pace,
            own.unseen,
            planned,
            started.values,
        )
        self.provenance.set(self.who, Aspect.ABILITY, action)
        for resource, left in (started.after or {}).items():
            self.set_resource(resource, left)
        group = ability.cooldown_group or name
        ticks = given(started.cooldown) if isinstance(ability.cooldown, str) else ability.cooldown
        if ticks or ability.cooldown_rounds:
            own.start_cooldown(group, ability, ticks, entry.tick, entry.round)
            self.provenance.set(self.who, Aspect.COOLDOWN, group)

    def shorten_cooldown(self, cut: CooldownChange) -> None:
        own = self.member.combatant
        if cut.ready is not None:
            own.cooldowns[cut.group] = CooldownState(cut.ready, given(cut.full))
        if cut.ready_round is not None:
            own.round_cooldowns[cut.group] = CooldownState(cut.ready_round, given(cut.full_round))
        self.provenance.set(self.who, Aspect.COOLDOWN, cut.group)

    def hold_early(self, proposal: Judgement) -> None:
        instance = self.member.combatant.running[proposal.action]
        instance.early += ([cue.name for cue in instance.cues].index(proposal.name),)

    def land(self, landing: MarkerReached) -> None:
        action, window = landing.action, self.member.buffer.window
        instance = self.member.combatant.running[action]
        instance.landed += 1
        if landing.name == WINDOW_OPEN:
            priority = instance.ability.priority
            self._set_window(Window(action, instance.name, priority, Phase.IN_WINDOW))
        elif landing.name == WINDOW_CLOSE and window and window.phase is Phase.IN_WINDOW:
            self._set_window(evolve(window, phase=Phase.POST_WINDOW))

    def end(self, ended: Ended) -> None:
        own, action = self.member.combatant, ended.action
        ability = (own.finishing.get(action) or own.running[action]).ability
        if not own.finishing.pop(action, None):
            self._stop_counting(action, ended.reason)
        if ended.reason in (Reason.CANCELLED, Reason.INTERRUPTED):
            own.next_action(ability)  # the id under which the bridge shows that nothing took over
        self.provenance.remove(self.who, Aspect.ABILITY, action)

    def await_finish(self, action: int) -> None:
        """An instance is past its length, and its animation has yet to say so."""
        own = self.member.combatant
        own.finishing[action] = own.running[action]
        self._stop_counting(action, Reason.COMPLETED)

    def _stop_counting(self, action: int, ending: Reason) -> None:
        own, buffer = self.member.combatant, self.member.buffer
        own.running.pop(action).listeners.clear()
        own.remember_ending(action, ending)
        self.member.bridge.timelines.pop(action, None)
        # With a press queued, the buffer's own record of letting it go closes the window.
        if buffer.window and buffer.window.action == action and not buffer.queued:
            self._let_go(action)

    def listen(self, change: Subscription, most: int) -> None:
        if not (instance := self.member.combatant.running.get(change.action)):
            return
        listeners, name = instance.listeners, change.listener
        if change.reason is Reason.SUBSCRIBED:
            listeners[name] = True
        elif change.reason in (Reason.UNSUBSCRIBED, Reason.WITHDRAWN, Reason.NOT_SUBSCRIBED):
            listeners.pop(name, None)
            if change.reason is Reason.NOT_SUBSCRIBED and len(listeners) < 2 * most:
                listeners[name] = False

    # ---- Its tags

    def hold(self, change: Holding, seq: int) -> None:
        own, key = self.member.combatant, (change.tag or "", change.source)
        if (source := parse_source(change.source)) and source.kind == "timed":
            own.timed = max(own.timed, source.number)  # One that is refused has its number too.
        if change.reason is Reason.HELD:
            held = TagHold(
                given(change.tag), change.source, change.until, Cause(seq), change.visible
            )
            own.holds.append(held)
            self.provenance.set(self.who, Aspect.HOLD, key)
        elif change.reason is Reason.ALREADY_HELD:
            own.extend_hold(change.source, given(change.tag), change.until)
        elif change.reason is Reason.RELEASED:
            own.holds = [each for each in own.holds if (each.tag, each.source) != key]
            self.provenance.remove(self.who, Aspect.HOLD, key)

    def fix(self, change: Fixing) -> None:
        if change.reason is Reason.FIXED:
            self.member.combatant.fixed.append(change.tag)
            self.provenance.set(self.who, Aspect.HOLD, (change.tag, None))
        elif change.reason is Reason.UNFIXED:
            self.member.combatant.fixed.remove(change.tag)
            self.provenance.remove(self.who, Aspect.HOLD, (change.tag, None))

    # ---- Its buffer

    def queue(self, queued: Buffering, press: Press, input: int | None) -> None:
        buffer = self.member.buffer
        if buffer.window and queued.phase_after is Phase.AWAITING_RELEASE:
            self._set_window(evolve(buffer.window, phase=queued.phase_after))
        buffer.queued = Queued(press, queued.ability, queued.priority, input)
        self.provenance.set(self.who, Aspect.QUEUED)

    def unqueue(self, action: int) -> None:
        self._let_go(action)
        self.member.buffer.queued = None
        self.provenance.remove(self.who, Aspect.QUEUED)

    def _let_go(self, action: int) -> None:
        self.member.buffer.passed = action
        self._set_window(None)

    def _set_window(self, window: Window | None) -> None:
        if window != self.member.buffer.window:
            self.member.buffer.window = window
            self.provenance.set(self.who, Aspect.PHASE)

    # ---- Its bridge

    def present(self, shown: Presentation, seq: int) -> None:
        own, bridge = self.member.combatant, self.member.bridge
        bridge.shown = shown.action
        bridge.transitions += shown.request
        run = own.running.get(shown.action)
        if own.fighter.animation is Animation.SERVER and run and not run.ability.hidden:
            bridge.timelines[shown.action] = Timeline(shown.clip, run.ends, Cause(seq))
