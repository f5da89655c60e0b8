"""What a combatant may see of the answer to its own command."""

from attrs import evolve

from tiltyard.logs import Json
from tiltyard.logs.sources import parse_source
from tiltyard.messages import Record, Rules, to_json
from tiltyard.messages.decisions import Activation, Buffering
from tiltyard.messages.evidence import Blocker, Holder, TagsForbid

from .fields import own_fields
from .secrecy import public_names

UNSEEN = "an unseen source"


def visible_answer(answer: Record, rules: Rules) -> Json:
    """The fields that its combatant may see. Its blockers name no source that is hidden from it."""
    shown = own_fields(answer)
    decision = answer.decision
    if isinstance(decision, Activation | Buffering) and decision.blockers is not None:
        shown["blockers"] = [
            to_json(_blocker(each, decision.who, rules)) for each in decision.blockers
        ]
    return shown


def _blocker(blocker: Blocker, who: int, rules: Rules) -> Blocker:
    if not isinstance(blocker, TagsForbid):
        return blocker
    holders = (
        each if _may_name(each, who, rules) else evolve(each, source=UNSEEN)
        for each in blocker.forbidden
    )
    return evolve(blocker, forbidden=tuple(holders))


def _may_name(holder: Holder, who: int, rules: Rules) -> bool:
    """A source that the host or the rules named may say anything, so it is never passed on."""
    if holder.source is None:
        return True
    if not (source := parse_source(holder.source)):
        return False
    own = source.kind == "status" or (source.kind, source.number) == ("ability", who)
    return own or source.name in public_names(rules)
