"""Who may see an ability, a status, a tag or an attribute, and the numbers that they are shown.

If two fights differ only in what was hidden, a rival is sent the same frames in both. A gap in a
count would give a hidden thing away, so in a battle with secrets a viewer gets numbers of its own:

- `action` counts only the actions that this viewer may see. A player's own ids are the log's.
- `instance` counts only the statuses that all may see. A hidden status has a number above 10^9,
  which is unique for its owner.
- The `seq` in an answer's `record` depends only on the tick.
- A number in a blocker's `source` is 0, unless the source is the player's own ability.

If a hidden ability or status holds a tag on its owner or an ally, outsiders do not see the tag,
unless something visible holds it too. A blocker says that such a tag is from "an unseen source".

A reload does not change who sees an ability that is already running, or a status that is already
granted. A hidden ability that the server animates ends with no `animation` record, because that
record could change the order of what rivals see.
"""

from enum import Enum, auto
from functools import lru_cache

from tiltyard.messages import BattleState, Rules, Visible
from tiltyard.messages.state import Unseen
from tiltyard.messages.statuses import MAX_HEALTH

# What a record may have as its `via`, besides an ability or a status.
_NO_SECRET = ("apply", "spawn", "round_attack")

# In a battle with secrets the log's `seq` would count hidden records. So a viewer's events are
# numbered by their tick instead, and within a tick by how many that viewer has been sent.
_FIRST_SEQ, _SEQS_A_TICK = 10**12, 10**6


class Relation(Enum):
    """What a viewer is to a combatant. The first sees the least of it."""

    RIVAL = auto()
    ALLY = auto()
    OWNER = auto()

    @staticmethod
    def between(battle: BattleState, viewer: int, who: int) -> "Relation":
        if viewer == who:
            return Relation.OWNER
        own, other = battle.members.get(viewer), battle.members.get(who)
        allied = own and other and own.combatant.fighter.side == other.combatant.fighter.side
        return Relation.ALLY if allied else Relation.RIVAL

    def sees(self, visible: Visible | None) -> bool:
        if visible is Visible.SIDE:
            return self is not Relation.RIVAL
        return visible is not Visible.OWNER or self is Relation.OWNER

    def action(self, action: int, unseen: Unseen | None) -> int:
        """An action id, less the earlier ones that were hidden from this viewer."""
        if unseen is None or self is Relation.OWNER:
            return action
        return action - (unseen.by_allies if self is Relation.ALLY else unseen.by_rivals)


def seq_before(tick: int) -> int:
    """In a battle with secrets, the `seq` that the events of a tick count on from."""
    return _FIRST_SEQ + tick * _SEQS_A_TICK


def tick_of(seq: int) -> int | None:
    """The tick of a `seq` in a battle with secrets. None if it is an ordinary record's `seq`."""
    return (seq - _FIRST_SEQ) // _SEQS_A_TICK if seq >= _FIRST_SEQ else None


@lru_cache(maxsize=64)
def public_names(rules: Rules) -> frozenset[str]:
    """The abilities and statuses that anybody may be told of. The two may share a name."""
    return frozenset({*rules.abilities, *rules.statuses, *_NO_SECRET} - rules.secrets)


@lru_cache(maxsize=64)
def public_attributes(rules: Rules) -> tuple[str, ...]:
    """The attributes that the rules declare and that every player may see."""
    declared = rules.attributes.items()
    return tuple(name for name, each in declared if each.public or name == MAX_HEALTH)
