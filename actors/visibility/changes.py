"""What each record changes of the state that each viewer sees.

The `Reconstruction` says what a record has touched, such as one combatant's health. The parts of
the view that depend on that are worked out again, and those that differ from what was last sent are
the changes.
"""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define, has

from tiltyard.logs import Json
from tiltyard.logs.state import Aspect, Reconstruction
from tiltyard.messages import to_json

from .secrecy import Relation
from .views import COMBATANT_PARTS, OWN_PARTS, Part, Sight, TurnView


def _by_aspect(parts: Mapping[str, Part]) -> dict[Aspect, tuple[str, ...]]:
    return {
        aspect: tuple(key for key, part in parts.items() if aspect in part.aspects)
        for aspect in Aspect
    }


_COMBATANT_KEYS, _OWN_KEYS = _by_aspect(COMBATANT_PARTS), _by_aspect(OWN_PARTS)


@define
class StateChange:
    """What one record changed. A combatant's changes are by relation, or None if it has left."""

    battle: Json = Factory(dict)
    combatants: dict[int, dict[Relation, Json] | None] = Factory(dict)
    own: dict[int, Json] = Factory(dict)


class ChangeTracker:
    """Remembers what was sent. Call `latest` after each record that the `fold` has followed."""

    def __init__(self, fold: Reconstruction) -> None:
        self._fold = fold
        self._rules, self._round = fold.state.rules, fold.state.round
        self._sent: dict[int, dict[Relation, dict[str, object]]] = {}
        self._sent_own: dict[int, dict[str, object]] = {}
        for who in fold.state.members:
            self._meet(who, StateChange())

    def latest(self) -> StateChange | None:
        fold, state = self._fold, self._fold.state
        changed = fold.provenance.changed
        if not changed and state.round == self._round and state.rules is self._rules:
            return None
        change = StateChange()
        if state.round != self._round:
            self._round = change.battle["round"] = state.round
        if state.rules is not self._rules:
            self._rules = state.rules
            for who in self._sent:
                self._look(who, tuple(COMBATANT_PARTS), tuple(OWN_PARTS), change)
        for who, aspect, _ in changed:
            if aspect is Aspect.TURN:
                change.battle["turn"] = _as_json(TurnView.of(state))
            elif who in fold.leaving:
                if self._sent.pop(who, None):
                    del self._sent_own[who]
                    change.combatants[who] = None
            elif who in self._sent:
                self._look(who, _COMBATANT_KEYS[aspect], _OWN_KEYS[aspect], change)
            elif who in state.members:
                self._meet(who, change)
        return change if change.battle or change.combatants or change.own else None

    def doubt_tags(self, who: int) -> None:
        """Have `latest` look at a combatant's tags, although none was gained or lost."""
        self._fold.provenance.set(who, Aspect.TAG)

    def for_viewer(self, change: StateChange, viewer: int) -> Json:
        """The `changes` and the `you` of that viewer's event, if there are any."""
        state = self._fold.state
        combatants: Json = {}
        fields: Json = {}
        for who, seen in change.combatants.items():
            if seen is None:
                if who != viewer:
                    combatants[str(who)] = None
                continue
            relation = Relation.between(state, viewer, who) if state.has_secrets else Relation.OWNER
            if relation in seen:
                combatants[str(who)] = seen[relation]
        if combatants:
            fields["changes"] = change.battle | {"combatants": combatants}
        elif change.battle:
            fields["changes"] = change.battle
        if viewer in change.own:
            fields["you"] = change.own[viewer]
        return fields

    def _meet(self, who: int, change: StateChange) -> None:
        self._sent[who], self._sent_own[who] = {Relation.OWNER: {}}, {}
        self._look(who, tuple(COMBATANT_PARTS), tuple(OWN_PARTS), change)

    def _look(
        self, who: int, keys: tuple[str, ...], own_keys: tuple[str, ...], change: StateChange
    ) -> None:
        state, sent = self._fold.state, self._sent[who]
        # While nothing has ever been hidden, everybody sees what the owner does.
        for relation in (Relation if state.has_secrets else (Relation.OWNER,)) if keys else ():
            if relation not in sent:
                sent[relation] = dict(sent[Relation.OWNER])
            sight = Sight(state, state.members[who], relation)
            if found := _differences(sight, COMBATANT_PARTS, keys, sent[relation]):
                seen = change.combatants[who] = change.combatants.get(who) or {}
                seen[relation] = seen.get(relation, {}) | found
        if own_keys:
            sight = Sight(state, state.members[who], Relation.OWNER)
            if found := _differences(sight, OWN_PARTS, own_keys, self._sent_own[who]):
                change.own[who] = change.own.get(who, {}) | found


def _differences(
    sight: Sight, parts: Mapping[str, Part], keys: tuple[str, ...], sent: dict[str, object]
) -> Json:
    """The parts under these keys that differ from those that were `sent`, which it updates."""
    found = {}
    for key in keys:
        value = parts[key].look(sight)
        if key not in sent or value != sent[key]:
            sent[key], found[key] = value, _as_json(value)
    return found


def _as_json(value: Any) -> Any:
    if type(value) is tuple:
        return [_as_json(each) for each in value]
    if type(value) is dict:
        return {key: _as_json(each) for key, each in value.items()}
    return to_json(value) if has(type(value)) else value
