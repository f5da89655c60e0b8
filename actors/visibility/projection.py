"""A battle's records, as the events that each combatant may see.

Whatever is hidden is left out together with all that only it explains: its markers, its clip, its
tags, and those of its effects that changed nothing. What it does change is seen, with no `via`.
A record gives a viewer one event at most, and the events keep `visible_state` up to date.

A record does not repeat what earlier ones said, such as whether its instance is hidden, so a
projection starts from a state and must be shown every record after that.
"""

from collections.abc import Callable, Iterable
from copy import copy, deepcopy
from typing import Self, TypeAlias, assert_never, cast

from tiltyard.logs import Json
from tiltyard.logs.entries import given
from tiltyard.messages import BattleState, Reason, Record, Visible, to_json
from tiltyard.messages import decisions as d
from tiltyard.messages.abilities import USUAL_PACE
from tiltyard.messages.state import BUFFER, CooldownState
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH, StatusClock

from .answers import visible_answer
from .fields import own_fields, public_fields
from .known import Known
from .secrecy import public_attributes, public_names
from .views import TimelineView

# The spawn numbers of those who may see something, or None for everybody.
Audience: TypeAlias = frozenset[int] | None
# One event for everybody, or each viewer's own, or none for anybody.
Shown: TypeAlias = Json | Callable[[int], Json | None] | None

_NOBODY: frozenset[int] = frozenset()


class Projection:
    """Follows a battle from a state, such as `battle.save()`. `seq` is its latest record's."""

    def __init__(self, state: BattleState) -> None:
        self.seq = state.records - 1
        self._rules = state.rules
        self._members = {who: Known.of(state, who) for who in state.members}
        self._leaving: list[int] = []
        # By `seq`: the markers, payouts and triggers of this moment that have a name to hide.
        self._sources: dict[int, tuple[str, Audience]] = {}
        self._tick = state.tick

    def events(self, records: Iterable[Record], viewers: Iterable[int]) -> dict[int, list[Json]]:
        """Follow the next records, and give each viewer's events, which viewers may share."""
        seen: dict[int, list[Json]] = {who: [] for who in viewers}
        for record in records:
            if record.tick != self._tick:
                self._move_on(record)
            self.seq = record.seq
            if (shown := self._follow(record)) is None:
                continue
            for who, events in seen.items():
                if event := shown if isinstance(shown, dict) else shown(who):
                    events.append(event)
        return seen

    def copy(self) -> Self:
        """One that goes on from here by itself."""
        other = copy(self)
        other._members, other._leaving = deepcopy(self._members), self._leaving.copy()
        other._sources = self._sources.copy()
        return other

    def _move_on(self, record: Record) -> None:
        """All that the last tick or the last inputs set off has resolved."""
        self._tick = record.tick
        self._sources.clear()
        while self._leaving:
            del self._members[self._leaving.pop()]

    def _follow(self, record: Record) -> Shown:
        match decision := cast(d.AnyDecision, record.decision):
            case d.Entered():
                self._move_on(record)
            case d.Activation():
                return self._start(record, decision)
            case d.MarkerReached():
                return self._land(record, decision)
            case d.Presentation():
                known = self._members[decision.who]
                visible = known.present(decision.action, request=decision.request)
                if decision.reason is Reason.PRESENTED:
                    return self._about(record, decision.who, visible)
            case d.Hit():
                return self._hit(record, decision) if decision.reason is not Reason.DEAD else None
            case d.Ended():
                known = self._members[decision.who]
                visible = known.end(decision.action, decision.reason)
                return self._about(
                    record, decision.who, visible, known.stop_counting(decision.action)
                )
            case d.Judgement() | d.Planning():
                return _only(decision.who, record)
            case d.Holding():
                if decision.reason in (Reason.HELD, Reason.RELEASED):
                    visible = decision.visible or Visible.ALL
                    held = visible if decision.reason is Reason.HELD else None
                    return self._hold(
                        record, decision.who, given(decision.tag), decision.source, held
                    )
            case d.Fixing():
                if record.accepted:
                    held = Visible.ALL if decision.reason is Reason.FIXED else None
                    return self._hold(record, decision.who, decision.tag, None, held)
            case d.TagEdge():
                visible = self._members[decision.who].edges.pop(decision.tag, Visible.ALL)
                return self._about(record, decision.who, visible)
            case d.Buffering():
                you = self._members[decision.who].follow_buffer(decision)
                return self._answer(record, decision.who, you)
            case d.Subscription():
                # No other record says that an instance awaits its finish, and has no window.
                over = decision.listener == BUFFER and decision.ending
                if over and (you := self._members[decision.who].stop_counting(decision.action)):
                    return _only(decision.who, record, you)
            case d.Healing():
                if record.accepted:
                    return self._effect(record, decision, changes=decision.amount > 0)
            case d.Granting():
                return self._grant(record, decision) if record.accepted else None
            case d.Payout():
                visible = self._status(decision.who, decision.instance)
                self._fires(record, decision.status, decision.who, visible)
                return self._about(record, decision.who, visible)
            case d.Triggering():
                if decision.reason is Reason.FIRED:
                    self._trigger(record, decision)
            case d.HookCall():
                if source := self._sources.get(record.cause or 0):
                    self._sources[record.seq] = source
            case d.Removal():
                if decision.instance is not None:
                    visible, _ = self._members[decision.who].statuses.pop(decision.instance)
                    return self._about(record, decision.who, visible)
            case d.LayerLoss():
                visible, layer = self._members[decision.who].statuses[decision.instance]
                return self._about(record, decision.who, visible, value=layer * decision.stacks)
            case d.Countdown():
                return lambda viewer: self._countdown(record, decision, viewer)
            case d.AttributeChange():
                self._members[decision.who].attributes[decision.name] = decision.after
                public = decision.name in (MAX_HEALTH, *public_attributes(self._rules))
                return public_fields(record) if public else _only(decision.who, record)
            case d.ResourceChange():
                if decision.before != decision.after or self._names(record, decision, decision.who):
                    return _only(decision.who, record)
            case d.CooldownChange():
                return self._shorten(record, decision)
            case d.Miss():
                who = decision.who or decision.by
                return _only(who, record) if self._names(record, decision, who) else None
            case d.Turn():
                if record.accepted:
                    ability = self._rules.abilities.get(decision.ability or "")
                    visible = (ability and ability.visible) or Visible.ALL
                    return self._about(record, decision.who, visible)
            case d.Death() | d.Decay() | d.Settlement() | d.Outcome():
                return public_fields(record) if record.accepted else None
            case d.RosterChange():
                return self._change_roster(record, decision) if record.accepted else None
            case d.Reloading():
                return self._reload(record, decision) if record.accepted else None
            case d.Refusal():
                if decision.who and decision.under in _REFUSALS_SHOWN:
                    return _only(decision.who, record)
            case (
                d.Interruption()
                | d.Cancellation()
                | d.Applied()
                | d.FactTaken()
                | d.BaseChange()
                | d.Claim()
                | d.Delay()
                | d.Rolling()
                | d.Miscalculation()
                | d.Snapshot()
                | d.Picked()
                | d.Resumption()
            ):
                pass  # Whatever a combatant may see of these has a record of its own.
            case _:
                assert_never(decision)
        return None

    # ---- Who sees

    def _audience(self, owner: int, visible: Visible | None) -> Audience:
        if visible is Visible.ALL:
            return None
        if visible is None or owner not in self._members:
            return _NOBODY
        if visible is Visible.OWNER:
            return frozenset((owner,))
        side = self._members[owner].side
        return frozenset(who for who, each in self._members.items() if each.side == side)

    def _about(
        self, record: Record, owner: int, visible: Visible, you: Json | None = None, **more: object
    ) -> Shown:
        """The record's event, for those who may see that thing of its owner's."""
        event = public_fields(record)
        event.update(more)
        if visible is Visible.ALL and not you:
            return event
        return _for(self._audience(owner, visible), event, owner, _with(event, you))

    def _answer(self, record: Record, who: int, you: Json | None = None) -> Shown:
        rules = self._rules
        return lambda viewer: _with(visible_answer(record, rules), you) if viewer == who else None

    def _fires(self, record: Record, name: str, owner: int, visible: Visible) -> None:
        if name not in public_names(self._rules):
            self._sources[record.seq] = name, self._audience(owner, visible)

    def _knows_via(self, record: Record, by: int, via: str) -> Audience:
        if via in public_names(self._rules):
            return None
        name, audience = self._sources.get(record.cause or 0, (None, _NOBODY))
        if name == via:
            return audience
        # It was delayed. An ability is its caster's, but nothing says whose a status was.
        if via in self._rules.statuses or not (ability := self._rules.abilities.get(via)):
            return _NOBODY
        return self._audience(by, ability.visible)

    def _names(
        self, record: Record, effect: d.ResourceChange | d.CooldownChange | d.Miss, viewer: int
    ) -> bool:
        return _among(self._knows_via(record, effect.by, effect.via), viewer)

    # ---- Abilities

    def _start(self, record: Record, started: d.Activation) -> Shown:
        who, action = started.who, started.action
        if action is None or not (ability := self._rules.abilities.get(started.ability)):
            return self._answer(record, who)
        known = self._members[who]
        visible = known.running[action] = known.unshown[action] = ability.visible or Visible.ALL
        timeline = TimelineView.of(ability, started.pace or USUAL_PACE, record.tick)
        more = {"clip": ability.clip or started.ability, "timeline": to_json(timeline)}
        own = _with(own_fields(record) | more, known.cool_down(ability, started, record))
        return _for(self._audience(who, visible), public_fields(record) | more, who, own)

    def _land(self, record: Record, landing: d.MarkerReached) -> Shown:
        known = self._members[landing.who]
        visible = known.running.get(landing.action, Visible.OWNER)
        self._fires(record, landing.ability, landing.who, visible)
        return self._about(record, landing.who, visible, known.land(landing))

    def _shorten(self, record: Record, cut: d.CooldownChange) -> Shown:
        if cut.ready is None or cut.full is None:
            return _only(cut.who, record) if self._names(record, cut, cut.who) else None
        you = self._members[cut.who].shorten(cut.group, CooldownState(cut.ready, cut.full))
        return (
            _only(cut.who, record, you) if cut.amount or self._names(record, cut, cut.who) else None
        )

    # ---- Tags and statuses

    def _hold(
        self, record: Record, who: int, tag: str, source: str | None, held: Visible | None
    ) -> Shown:
        """A tag that stays effective may still come into the sight of some, or go out of it."""
        known = self._members[who]
        before = known.tag_visible(tag)
        if held:
            known.hold(tag, source, held)
        else:
            known.release(tag, source)
        after = known.tag_visible(tag)
        if before is None or after is None:
            known.edges[tag] = before or after or Visible.OWNER
        if before is None or after is None or before is after:
            return None
        saw, see = self._audience(who, before), self._audience(who, after)
        reason = Reason.GAINED if held else Reason.LOST
        edge = Record(record.seq, record.tick, record.round, "", None, d.TagEdge(reason, who, tag))
        event = public_fields(edge)
        return lambda viewer: event if _among(saw, viewer) != _among(see, viewer) else None

    def _status(self, who: int, instance: int | None) -> Visible:
        return self._members[who].statuses.get(instance or 0, (Visible.OWNER, 0))[0]

    def _defined(self, status: str) -> Visible:
        definition = self._rules.statuses.get(status)
        return (definition.visible or Visible.ALL) if definition else Visible.OWNER

    def _grant(self, record: Record, grant: d.Granting) -> Shown:
        who, instance = given(grant.who), given(grant.instance)
        created = grant.reason is Reason.CREATED
        visible = self._defined(grant.status) if created else self._status(who, instance)
        self._members[who].statuses[instance] = visible, given(grant.value) // given(grant.stacks)
        implied = StatusClock.PERMANENT if grant.remaining is None else StatusClock.SETTLEMENTS
        clock = grant.clock or implied
        return self._about(record, who, visible, remaining=grant.remaining, clock=clock)

    def _trigger(self, record: Record, fired: d.Triggering) -> None:
        """Its instance may be gone: that is what some triggers answer."""
        known = self._members.get(fired.who)
        status = known.statuses.get(fired.instance or 0) if known else None
        visible = status[0] if status else self._defined(fired.status)
        self._fires(record, fired.status, fired.who, visible)

    def _sees_status(self, who: int, instance: int, viewer: int) -> bool:
        return _among(self._audience(who, self._status(who, instance)), viewer)

    def _countdown(self, record: Record, counted: d.Countdown, viewer: int) -> Json | None:
        seen = [each for each in counted.instances if self._sees_status(counted.who, each, viewer)]
        return public_fields(record) | {"instances": seen} if seen else None

    # ---- Effects

    def _effect(self, record: Record, effect: d.Hit | d.Healing, *, changes: bool) -> Shown:
        event = public_fields(record)
        if (audience := self._knows_via(record, effect.by, effect.via)) is None:
            return event
        nameless = _nameless(event) if changes else None
        return lambda viewer: event if viewer in audience else nameless

    def _hit(self, record: Record, hit: d.Hit) -> Shown:
        if not (shields := hit.shields):
            return self._effect(record, hit, changes=hit.amount > 0)
        audience = self._knows_via(record, hit.by, hit.via)

        def shown(viewer: int) -> Json | None:
            """What a hidden shield took was never dealt, as far as the viewer can tell."""
            seen = [each for each in shields if self._sees_status(hit.who, each.instance, viewer)]
            event = public_fields(record)
            absorbed = sum(each.value for each in seen)
            event["amount"] += absorbed - event.pop("absorbed")
            if seen:
                event["absorbed"] = absorbed
                event["shields"] = [{"instance": s.instance, "value": s.value} for s in seen]
            if _among(audience, viewer):
                return event
            return _nameless(event) if event["amount"] else None

        return shown

    # ---- The roster and the rules

    def _change_roster(self, record: Record, change: d.RosterChange) -> Shown:
        who, event = given(change.who), public_fields(record)
        if change.reason is Reason.LEFT:
            self._leaving.append(who)
        elif fighter := change.fighter:
            # The definition has the healths as written, before any formula or bound.
            written = {MAX_HEALTH: fighter.max_health or fighter.health, ARMOUR: fighter.armour}
            known = self._members[who] = Known(fighter.side, dict(change.attributes or written))
            for tag in fighter.tags:
                known.hold(tag, None, Visible.ALL)
            event["fighter"] = {
                "name": fighter.name,
                "side": fighter.side,
                "health": change.health or fighter.health,
                "max_health": known.attributes[MAX_HEALTH],
                "attributes": _values(known, public_attributes(self._rules)),
            }
        if change.by is None or change.via is None:
            return event
        audience, nameless = self._knows_via(record, change.by, change.via), _nameless(event)
        return lambda viewer: event if _among(audience, viewer) else nameless

    def _reload(self, record: Record, reloaded: d.Reloading) -> Shown:
        """It is seen only if it changes which attributes there are, or which are public."""
        old = self._rules
        new = self._rules = reloaded.applied_to(old)
        public = public_attributes(new)
        if (public_attributes(old), old.attributes.keys()) == (public, new.attributes.keys()):
            return None
        for known in self._members.values():
            known.attributes = _values(known, (MAX_HEALTH, ARMOUR, *new.attributes))
        present = {who: each for who, each in self._members.items() if who not in self._leaving}
        event = public_fields(record)
        event["attributes"] = {str(who): _values(each, public) for who, each in present.items()}
        return lambda viewer: (
            _with(event, {"attributes": _values(present[viewer], new.attributes)})
            if viewer in present
            else None
        )


# A command that found nobody to judge it is told to its combatant, if it is one that players send.
_REFUSALS_SHOWN = frozenset({"activation", "animation", "plan"})


def _among(audience: Audience, viewer: int) -> bool:
    return audience is None or viewer in audience


def _for(audience: Audience, event: Json, owner: int, own: Json) -> Shown:
    return lambda viewer: own if viewer == owner else event if _among(audience, viewer) else None


def _only(who: int, record: Record, you: Json | None = None) -> Shown:
    return lambda viewer: _with(own_fields(record), you) if viewer == who else None


def _with(event: Json, you: Json | None) -> Json:
    return event | {"you": you} if you else event


def _nameless(event: Json) -> Json:
    return {key: value for key, value in event.items() if key != "via"}


def _values(known: Known, names: Iterable[str]) -> dict[str, int]:
    """One that a reload has just added is 0 until its own record."""
    return {name: known.attributes.get(name, 0) for name in names}
