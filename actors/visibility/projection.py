"""A battle's records, as the events that each combatant may see.

The catalogue says which fields of a record are public, and which go only to the player that it is
about. Who gets the event depends on the record:

- A record about a running ability or a status goes to those who may see that ability or status.
- If a hidden ability or status caused the record, the others get it without its `via`, and only if
  it changes something that they see.
- A refusal goes only to the player who was refused.

Each event also carries what its record changed of the viewer's state. A record gives a viewer one
event at most. If the viewer may see the change but not the record, it gets a `state` event.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias, cast

from attrs import evolve

from tiltyard.logs import Json
from tiltyard.logs.entries import Entry, given
from tiltyard.logs.state import Reconstruction
from tiltyard.messages import BattleState, Reason, Record, Visible, to_json
from tiltyard.messages import decisions as d
from tiltyard.messages.catalogue import KINDS
from tiltyard.messages.copying import copied
from tiltyard.messages.state import BUFFER, Instance, RememberedIds, StatusInstance
from tiltyard.messages.statuses import MAX_HEALTH

from .changes import ChangeTracker, StateChange
from .fields import own_fields, public_fields, visible_answer
from .secrecy import Relation, public_attributes, public_names, seq_before
from .views import TimelineView

STATE_EVENT = "state"
_OUTSIDER = -1  # the number of no combatant

# A command that found nobody to judge it is told to its combatant, if it is one that players send.
_REFUSALS_SHOWN = frozenset({"activation", "animation", "plan", "turn"})
# These give no event, change nothing that is seen, and are too common to be asked.
_SILENT = frozenset({d.Entered, d.Rolling, d.Picked})


class IfChanged(NamedTuple):
    """An event that is sent only if its record changes the viewer's state."""

    event: Json


# One event for everybody, or a function that gives each viewer's, or none for anybody.
Shown: TypeAlias = Json | IfChanged | Callable[[int], Json | IfChanged | None] | None


class _Secret(NamedTuple):
    """An ability or a status by its name, whose it is, and who may see it."""

    name: str
    owner: int
    visible: Visible | None


class Projection:
    """Turns a battle's records into the events that each player may see."""

    def __init__(self, state: BattleState, revision: int | None = None) -> None:
        """Start from a state, such as `battle.save()`, and then give `events` every later record.

        In a busy battle, get that state with `battle.observe(battle.save, then)`. To follow the log
        of an earlier release, also pass the `revision` of the engine that wrote it.
        """
        self._fold = Reconstruction(
            evolve(state, ids=RememberedIds()), light=True, revision=revision
        )
        self._changes = ChangeTracker(self._fold)
        self._first_tick = state.tick
        self._last_seqs: dict[int, int] = {}  # by viewer, in a battle with secrets
        # These are kept until the next rest, as later records may still be about them.
        self._sources: dict[int, _Secret] = {}  # hidden markers, payouts and triggers, by `seq`
        self._ended: dict[tuple[int, int], Instance] = {}  # by combatant and action
        self._broken_off: dict[tuple[int, int], Instance] = {}  # under the idle clip's action
        self._removed: dict[int, StatusInstance] = {}

    @property
    def seq(self) -> int:
        """The `seq` in the log of the latest record."""
        return self._fold.state.records - 1

    @property
    def has_secrets(self) -> bool:
        """Whether the battle's rules hide an ability or a status, or ever have."""
        return self._fold.state.has_secrets

    def seq_for(self, viewer: int) -> int:
        """The `seq` to put in a snapshot for this viewer. Its later events have higher ones."""
        if not self.has_secrets:
            return self.seq
        return self._last_seqs.get(viewer) or seq_before(self._first_tick)

    def count_from(self, earlier: "Projection") -> None:
        """Continue the numbering of `earlier`, a projection that has reached our first state.

        That matters in a battle with secrets, if there were events earlier in that state's tick.
        """
        first, after = seq_before(self._first_tick), seq_before(self._first_tick + 1)
        for viewer, last in earlier._last_seqs.items():
            if last > first and (ours := self._last_seqs.get(viewer, first)) < after:
                self._last_seqs[viewer] = ours + last - first

    def bookmark(self) -> tuple[BattleState, int | None] | None:
        """The arguments for another projection that starts here. None unless it is at rest."""
        fold = self._fold
        return (copied(fold.rest(paused=True)), fold.revision) if fold.at_rest else None

    def events(self, records: Iterable[Record], viewers: Iterable[int]) -> dict[int, list[Json]]:
        """Take the next records, and return each viewer's events by its spawn number.

        Several viewers may be given the same dict, so do not change an event.
        """
        seen: dict[int, list[Json]] = {who: [] for who in viewers}
        for entry in cast(Iterable[Entry], records):
            self._follow(entry)
            if type(entry.decision) not in _SILENT:
                self._tell(entry, seen)
            if entry.at_rest and (self._sources or self._ended or self._removed):
                self._sources, self._ended, self._broken_off, self._removed = {}, {}, {}, {}
        return seen

    def _follow(self, entry: Entry) -> None:
        decision = entry.decision
        if type(decision) is d.Ended:
            run = self._ended[decision.who, decision.action] = self._run(
                decision.who, decision.action
            )
            self._fold.follow(entry)
            if decision.reason in (Reason.CANCELLED, Reason.INTERRUPTED):
                own = self._fold.state.members[decision.who].combatant
                self._broken_off[own.who, own.action] = evolve(run, unseen=own.unseen)
            return
        if type(decision) is d.Removal and decision.instance is not None:
            self._removed[decision.instance] = self._status(decision.who, decision.instance)
        self._fold.follow(entry)
        if type(decision) is d.Resumption:
            self._changes, self._last_seqs = ChangeTracker(self._fold), {}

    def _tell(self, entry: Entry, seen: dict[int, list[Json]]) -> None:
        shown, change = self._show(entry), self._changes.latest()
        if not (shown or change):
            return
        state = self._fold.state
        if state.has_secrets:
            for viewer in state.members:  # Those who are away are counted too.
                if event := self._event(entry, shown, change, viewer):
                    last = max(self._last_seqs.get(viewer, 0), seq_before(entry.tick))
                    self._last_seqs[viewer] = last + 1
                    if viewer in seen:
                        seen[viewer].append(event | {"seq": last + 1})
            return
        # With no secrets, all whom the record is not about get the same event.
        common = self._event(entry, shown, change, _OUTSIDER)
        subjects = (entry.who, getattr(entry.decision, "by", 0))
        for viewer, events in seen.items():
            is_own = viewer in subjects or (change and viewer in change.own)
            if event := self._event(entry, shown, change, viewer) if is_own else common:
                events.append(event)

    def _event(
        self, entry: Entry, shown: Shown, change: StateChange | None, viewer: int
    ) -> Json | None:
        event = shown(viewer) if callable(shown) else shown
        if change and (fields := self._changes.for_viewer(change, viewer)):
            return (event.event if isinstance(event, IfChanged) else event or _bare(entry)) | fields
        return None if isinstance(event, IfChanged) else event

    # ---- What a record shows, apart from its changes

    def _show(self, entry: Entry) -> Shown:
        """Only a decision whose event is more than its declared fields needs a case here."""
        match decision := entry.decision:
            case d.Activation(Reason.STARTED):
                return self._start(entry, decision)
            case d.MarkerReached():
                run = self._run(decision.who, decision.action)
                self._fires(entry, _Secret(run.name, decision.who, run.ability.visible))
            case d.Presentation(Reason.PRESENTED, request=False):
                return self._idle(entry, decision)
            case d.Hit() if decision.reason is not Reason.DEAD:
                return self._hit(entry, decision)
            case d.Miss(Reason.PREVENTED):
                return self._prevented(entry, decision)
            case d.Holding() | d.Fixing():
                return self._hold(entry, decision)
            case d.TagEdge():
                own = self._fold.state.members[decision.who].combatant
                if self.has_secrets and decision.tag not in own.fixed:
                    return IfChanged(public_fields(entry))
            case d.Subscription():  # No other record says that a window has gone with its instance.
                return IfChanged(own_fields(entry)) if decision.listener == BUFFER else None
            case d.Granting() | d.LayerLoss() if entry.accepted:
                status = self._status(given(decision.who), given(decision.instance))
                more = {"value": status.value, "remaining": decision.remaining}
                if isinstance(decision, d.Granting):
                    more["clock"] = status.definition.clock  # type: ignore[assignment]
                return self._of_status(public_fields(entry) | more, status)
            case d.Payout() | d.Triggering(Reason.FIRED):
                self._fires(entry, self._status_secret(decision))
            case d.HookCall() if entry.cause in self._sources:
                self._sources[entry.seq] = self._sources[entry.cause]
            case d.Countdown():
                return lambda viewer: self._countdown(entry, decision, viewer)
            case d.AttributeChange(name=name):
                if name != MAX_HEALTH and name not in public_attributes(self._fold.state.rules):
                    return self._own(entry, decision.who)
            case d.Turn() if entry.accepted:
                ability = self._fold.state.rules.abilities.get(decision.ability or "")
                return self._to_seers(
                    public_fields(entry), decision.who, ability.visible if ability else None
                )
            case d.RosterChange(Reason.JOINED):
                event = public_fields(entry) | {"fighter": self._newcomer(given(decision.who))}
                return self._effect(entry, event)
            case d.Reloading(Reason.RELOADED):
                return self._reload(entry)
            case d.Refusal():
                shown = decision.who and decision.under in _REFUSALS_SHOWN
                return self._own(entry, given(decision.who)) if shown else None
        return self._as_declared(entry)

    def _as_declared(self, entry: Entry) -> Shown:
        decision, kind = entry.decision, KINDS[entry.decision.event]
        if kind.public is None or not entry.accepted:
            if kind.own is None:
                return None
            return self._own(entry, entry.who or getattr(decision, "by", 0))
        event = public_fields(entry)
        if "action" in event:
            return self._of_run(event, event, self._run(event["who"], event["action"]))
        if "instance" in event:
            return self._of_status(event, self._status(event["who"], event["instance"]))
        return self._effect(entry, event)

    def _own(self, entry: Entry, who: int) -> Shown:
        state = self._fold.state

        def shown(viewer: int) -> Json | IfChanged | None:
            if viewer != who:
                return None
            event = visible_answer(entry, state.rules, has_secrets=state.has_secrets)
            return event if self._knows_via(entry, viewer) else _nameless(event)

        return shown

    # ---- Who sees

    def _relation(self, viewer: int, who: int) -> Relation:
        return Relation.between(self._fold.state, viewer, who)

    def _to_seers(self, event: Json, owner: int, visible: Visible | None) -> Shown:
        if visible in (None, Visible.ALL):
            return event
        return lambda viewer: event if self._relation(viewer, owner).sees(visible) else None

    def _fires(self, entry: Entry, source: _Secret) -> None:
        """Remember a hidden source of effects. It stays hidden even if a reload makes it public."""
        hidden = source.visible not in (None, Visible.ALL)
        if hidden or source.name not in public_names(self._fold.state.rules):
            self._sources[entry.seq] = source

    def _knows_via(self, entry: Entry, viewer: int) -> bool:
        """Whether the viewer may be told which ability or status caused this record."""
        via, rules = getattr(entry.decision, "via", None), self._fold.state.rules
        source = self._sources.get(entry.cause or 0)
        if not source or source.name != via:
            if via is None or via in public_names(rules):
                return True
            # It was delayed. An ability is its caster's, but nothing says whose a status was.
            if via in rules.statuses or via not in rules.abilities:
                return False
            source = _Secret(via, getattr(entry.decision, "by", 0), rules.abilities[via].visible)
        return self._relation(viewer, source.owner).sees(source.visible)

    def _effect(self, entry: Entry, event: Json) -> Shown:
        public = "via" not in event or event["via"] in public_names(self._fold.state.rules)
        if public and entry.cause not in self._sources:
            return event
        return lambda viewer: event if self._knows_via(entry, viewer) else _nameless(event)

    # ---- Abilities

    def _run(self, who: int, action: int) -> Instance:
        own = self._fold.state.members[who].combatant
        return own.running.get(action) or own.finishing.get(action) or self._ended[who, action]

    def _of_run(self, event: Json, own: Json, run: Instance) -> Shown:
        who = event["who"]
        if run.unseen is None and not run.ability.hidden:
            return event if own is event else lambda viewer: own if viewer == who else event

        def shown(viewer: int) -> Json | None:
            relation = self._relation(viewer, who)
            if not relation.sees(run.ability.visible):
                return None
            action = relation.action(event["action"], run.unseen)
            return own if viewer == who else event | {"action": action}

        return shown

    def _start(self, entry: Entry, started: d.Activation) -> Shown:
        run = self._run(started.who, given(started.action))
        more = {"clip": run.clip, "timeline": to_json(TimelineView.of(run))}
        return self._of_run(public_fields(entry) | more, own_fields(entry) | more, run)

    def _idle(self, entry: Entry, idle: d.Presentation) -> Shown:
        """One idle clip follows all the instances that were broken off together."""
        event, actions = public_fields(entry), range(idle.shown + 1, idle.action + 1)
        runs = [
            self._broken_off[key]
            for key in self._broken_off
            if key[0] == idle.who and key[1] in actions
        ]

        def shown(viewer: int) -> Json | None:
            relation = self._relation(viewer, idle.who)
            if not any(relation.sees(run.ability.visible) for run in runs):
                return None
            return event | {"action": relation.action(idle.action, runs[-1].unseen)}

        return shown

    # ---- Tags and statuses

    def _hold(self, entry: Entry, hold: d.Holding | d.Fixing) -> Shown:
        """Show a tag as gained or lost to a viewer who sees only some of the holds on it."""
        if not (entry.accepted and hold.tag and self.has_secrets):
            return None
        own = self._fold.state.members[hold.who].combatant
        sources = (hold.tag in own.fixed) + sum(each.tag == hold.tag for each in own.holds)
        gained = hold.reason in (Reason.HELD, Reason.FIXED)
        if sources == gained:  # It was the first or the last, so the tag's own record comes next.
            return None
        self._changes.doubt_tags(hold.who)
        edge = d.TagEdge(Reason.GAINED if gained else Reason.LOST, hold.who, hold.tag)
        return IfChanged(public_fields(evolve(entry, decision=edge)))

    def _status(self, who: int, instance: int) -> StatusInstance:
        return self._fold.state.pool.owned.get(who, {}).get(instance) or self._removed[instance]

    def _status_secret(self, fired: d.Payout | d.Triggering) -> _Secret:
        """A trigger on a spawn has no instance, and is as visible as the rules now say."""
        if fired.instance is not None:
            visible = self._status(fired.who, fired.instance).definition.visible
        else:
            definition = self._fold.state.rules.statuses.get(fired.status)
            visible = definition.visible if definition else Visible.OWNER
        return _Secret(fired.status, fired.who, visible)

    def _of_status(self, event: Json, status: StatusInstance) -> Shown:
        event["instance"] = status.alias or status.number
        return self._to_seers(event, status.owner, status.definition.visible)

    def _alias(self, who: int, instance: int, viewer: int) -> int | None:
        """The number under which the viewer knows a status. None if it does not."""
        status = self._status(who, instance)
        seen = self._relation(viewer, who).sees(status.definition.visible)
        return (status.alias or status.number) if seen else None

    def _countdown(self, entry: Entry, counted: d.Countdown, viewer: int) -> Json | None:
        aliases = (self._alias(counted.who, each, viewer) for each in counted.instances)
        seen = list(filter(None, aliases))
        return public_fields(entry) | {"instances": seen} if seen else None

    def _hit(self, entry: Entry, hit: d.Hit) -> Shown:
        if not (shields := hit.shields):
            return self._effect(entry, public_fields(entry))

        def shown(viewer: int) -> Json | IfChanged:
            """What a hidden shield took was never dealt, as far as the viewer can tell."""
            seen = [
                {"instance": alias, "value": each.value}
                for each in shields
                if (alias := self._alias(hit.who, each.instance, viewer))
            ]
            event, absorbed = public_fields(entry), sum(each["value"] for each in seen)
            event["amount"] += absorbed - event.pop("absorbed")
            if seen:
                event |= {"absorbed": absorbed, "shields": seen}
            return event if self._knows_via(entry, viewer) else _nameless(event)

        return shown

    def _prevented(self, entry: Entry, miss: d.Miss) -> Shown:
        """Everybody is told, but only those who may see the status are told its name."""
        event, who = own_fields(entry), given(miss.who)
        owned = (*self._fold.state.pool.owned.get(who, {}).values(), *self._removed.values())
        alike = [each for each in owned if (each.owner, each.name) == (who, miss.status)]

        def shown(viewer: int) -> Json | IfChanged:
            seen = all(self._relation(viewer, who).sees(each.definition.visible) for each in alike)
            told = event if seen else {key: event[key] for key in event if key != "status"}
            return told if self._knows_via(entry, viewer) else _nameless(told)

        return shown

    # ---- The roster and the rules

    def _public_attributes(self, who: int) -> dict[str, int]:
        state = self._fold.state
        values = state.members[who].combatant.attributes
        return {name: values.get(name, 0) for name in public_attributes(state.rules)}

    def _newcomer(self, who: int) -> Json:
        own = self._fold.state.members[who].combatant
        names = {"name": own.fighter.name, "side": own.fighter.side}
        healths = {"health": own.health, "max_health": own.max_health}
        return names | healths | {"attributes": self._public_attributes(who)}

    def _reload(self, entry: Entry) -> Shown:
        present = (who for who in self._fold.state.members if who not in self._fold.leaving)
        tables = {str(who): self._public_attributes(who) for who in present}
        return IfChanged(public_fields(entry) | {"attributes": tables})


def _bare(entry: Entry) -> Json:
    return {"seq": entry.seq, "tick": entry.tick, "event": STATE_EVENT, "reason": Reason.CHANGED}


def _nameless(event: Json) -> IfChanged:
    return IfChanged({key: value for key, value in event.items() if key != "via"})
