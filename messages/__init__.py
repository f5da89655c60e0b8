"""The vocabulary: definitions, commands, decisions and reasons, and their JSON form.

Commands and definitions are named here. Effects and decisions share words with them, so they keep
their modules' names: `effects.Damage`, `decisions.Hit`.
"""

from . import decisions, effects, evidence
from .catalogue import CATALOGUE, Explanation, explain
from .codec.reading import read
from .codec.stored import read_state
from .codec.writing import to_json
from .commands import (
    Apply,
    Cancel,
    Command,
    End,
    Fact,
    Fix,
    Hold,
    Interrupt,
    Leave,
    Look,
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
from .definitions import (
    Ability,
    Animation,
    Fighter,
    Limits,
    Marker,
    MayTarget,
    Modifies,
    Rules,
    StackPolicy,
    Status,
    StatusRow,
    TargetSide,
    Unit,
    Victory,
)
from .effects import Condition
from .problems import BadInput, Problem
from .reasons import Reason
from .records import Record
from .scalars import Phase, Side, To
from .state import BattleState

__all__ = [
    "CATALOGUE",
    "Ability",
    "Animation",
    "Apply",
    "BadInput",
    "BattleState",
    "Cancel",
    "Command",
    "Condition",
    "End",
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
    "Phase",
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
    "Side",
    "Spawn",
    "StackPolicy",
    "Status",
    "StatusRow",
    "TargetSide",
    "To",
    "Unfix",
    "Unit",
    "Victory",
    "Wait",
    "decisions",
    "effects",
    "evidence",
    "explain",
    "read",
    "read_state",
    "to_json",
]
