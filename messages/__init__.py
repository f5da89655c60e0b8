"""The vocabulary: definitions, commands, decisions and reasons, and their JSON form.

Commands and definitions are named here. Effects and decisions share words with them, so they keep
their modules' names: `effects.Damage`, `decisions.Hit`.
"""

from . import decisions, effects, evidence
from .abilities import Ability, Marker, MayTarget
from .catalogue import CATALOGUE, Explanation, explain
from .codec.reading import read
from .codec.writing import to_json
from .commands import (
    Apply,
    Cancel,
    Command,
    End,
    EndTurn,
    Fact,
    Fix,
    Hold,
    Interrupt,
    Leave,
    Look,
    Plan,
    Press,
    ProposeFinish,
    ProposeMarker,
    Release,
    Reload,
    Settle,
    Spawn,
    Unfix,
    Wait,
)
from .definitions import Animation, Attribute, Fighter, Limits, Rules, Summon, Victory
from .effects import Condition
from .landings import Sheet
from .problems import BadInput, Problem
from .reasons import Reason
from .records import Record
from .scalars import Phase, Side, To, Visible
from .state import BattleState
from .statuses import (
    AttributeModifier,
    Before,
    Expires,
    Modifies,
    On,
    StackPolicy,
    Status,
    StatusRow,
    TargetSide,
    Trigger,
    Unit,
)

__all__ = [
    "CATALOGUE",
    "Ability",
    "Animation",
    "Apply",
    "Attribute",
    "AttributeModifier",
    "BadInput",
    "BattleState",
    "Before",
    "Cancel",
    "Command",
    "Condition",
    "End",
    "EndTurn",
    "Expires",
    "Explanation",
    "Fact",
    "Fighter",
    "Fix",
    "Hold",
    "Interrupt",
    "Leave",
    "Limits",
    "Look",
    "Marker",
    "MayTarget",
    "Modifies",
    "On",
    "Phase",
    "Plan",
    "Press",
    "Problem",
    "ProposeFinish",
    "ProposeMarker",
    "Reason",
    "Record",
    "Release",
    "Reload",
    "Rules",
    "Settle",
    "Sheet",
    "Side",
    "Spawn",
    "StackPolicy",
    "Status",
    "StatusRow",
    "Summon",
    "TargetSide",
    "To",
    "Trigger",
    "Unfix",
    "Unit",
    "Victory",
    "Visible",
    "Wait",
    "decisions",
    "effects",
    "evidence",
    "explain",
    "read",
    "to_json",
]
