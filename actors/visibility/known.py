"""What a projection remembers of one combatant: as much as later records do not repeat."""

from typing import Self

from attrs import Factory, define

from tiltyard.logs import Json
from tiltyard.messages import Ability, BattleState, Phase, Reason, Record, Visible, to_json
from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.decisions import QUEUEING, Activation, Buffering, MarkerReached
from tiltyard.messages.scalars import SideName
from tiltyard.messages.state import CooldownState

from .secrecy import widest
from .views import recharges


@define
class Known:
    """The methods that follow its buffer and cooldowns give what has changed of its `you`.

    `unshown` are the actions that have yet to be presented, and `idle` is for the clip that follows
    those that were broken off. `edges` are the tags whose own record is about to come.
    """

    side: SideName
    attributes: dict[str, int]
    running: dict[int, Visible] = Factory(dict)
    unshown: dict[int, Visible] = Factory(dict)
    idle: Visible = Visible.OWNER
    statuses: dict[int, tuple[Visible, int]] = Factory(dict)  # and the value of one layer
    holds: dict[str, dict[str | None, Visible]] = Factory(dict)  # by tag, and by source if any
    edges: dict[str, Visible] = Factory(dict)
    cooldowns: dict[str, CooldownState] = Factory(dict)
    round_cooldowns: dict[str, CooldownState] = Factory(dict)
    window: int | None = None  # its action
    phase: Phase = Phase.IDLE
    queued: str | None = None

    @classmethod
    def of(cls, battle: BattleState, who: int) -> Self:
        own, buffer = battle.members[who].combatant, battle.members[who].buffer
        known = cls(own.fighter.side, dict(own.attributes))
        for action, run in (own.finishing | own.running).items():
            known.running[action] = run.ability.visible or Visible.ALL
        for number, each in battle.pool.owned.get(who, {}).items():
            known.statuses[number] = each.definition.visible or Visible.ALL, each.magnitude
        for tag in own.fixed:
            known.hold(tag, None, Visible.ALL)
        for held in own.holds:
            known.hold(held.tag, held.source, held.visible or Visible.ALL)
        known.cooldowns, known.round_cooldowns = dict(own.cooldowns), dict(own.round_cooldowns)
        if buffer.window:
            known.window, known.phase = buffer.window.action, buffer.window.phase
        known.queued = buffer.queued.ability if buffer.queued else None
        return known

    def hold(self, tag: str, source: str | None, visible: Visible) -> None:
        self.holds.setdefault(tag, {})[source] = visible

    def release(self, tag: str, source: str | None) -> None:
        holders = self.holds.get(tag, {})
        holders.pop(source, None)
        if not holders:
            self.holds.pop(tag, None)

    def tag_visible(self, tag: str) -> Visible | None:
        """A tag is seen by whoever may see any one of its holds. None if it has none."""
        return widest(self.holds.get(tag, {}).values())

    def cool_down(self, ability: Ability, started: Activation, at: Record) -> Json | None:
        ticks = started.cooldown if isinstance(ability.cooldown, str) else ability.cooldown
        if not (ticks or ability.cooldown_rounds):
            return None
        group = ability.cooldown_group or started.ability
        for cooldowns, now, length in (
            (self.cooldowns, at.tick, ticks),
            (self.round_cooldowns, at.round, ability.cooldown_rounds),
        ):
            if length:
                before = cooldowns.get(group, CooldownState())
                cooldowns[group] = before.after_use(now, length, ability.charges)
        return self._recharges()

    def shorten(self, group: str, left: CooldownState) -> Json:
        self.cooldowns[group] = left
        return self._recharges()

    def land(self, landing: MarkerReached) -> Json | None:
        if landing.name == WINDOW_OPEN and self.phase in (Phase.IDLE, Phase.IN_WINDOW):
            return self._buffer(landing.action, Phase.IN_WINDOW, self.queued)
        if landing.name == WINDOW_CLOSE and self.phase is Phase.IN_WINDOW:
            return self._buffer(landing.action, Phase.POST_WINDOW, self.queued)
        return None

    def follow_buffer(self, change: Buffering) -> Json | None:
        if change.phase_after is Phase.IDLE:
            return self._buffer(None, Phase.IDLE, None)
        if change.reason in QUEUEING:
            return self._buffer(change.action, change.phase_after, change.ability)
        return None

    def stop_counting(self, action: int) -> Json | None:
        """With a press queued, it is the buffer's own record that closes the window."""
        if action != self.window or self.queued:
            return None
        return self._buffer(None, Phase.IDLE, None)

    def end(self, action: int, reason: Reason) -> Visible:
        visible = self.running.pop(action, Visible.OWNER)
        if reason is Reason.CANCELLED or reason is Reason.INTERRUPTED:
            self.idle = widest((self.idle, visible)) or visible
        return visible

    def present(self, action: int, *, request: bool) -> Visible:
        if request:
            return self.unshown.pop(action, Visible.OWNER)
        visible, self.idle = self.idle, Visible.OWNER
        return visible

    def _buffer(self, window: int | None, phase: Phase, queued: str | None) -> Json:
        self.window, self.phase, self.queued = window, phase, queued
        return {"phase": phase, "queued": [queued] if queued else []}

    def _recharges(self) -> Json:
        groups = recharges(self.cooldowns, self.round_cooldowns)
        return {"cooldowns": {group: to_json(each) for group, each in groups.items()}}
