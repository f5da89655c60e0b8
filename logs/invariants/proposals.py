"""What an animation is shown, and the verdicts on what it proposes."""

from ..journal import Json
from .books import InstanceBook
from .model import Invariant, Model, on

TAKEN = ("accepted", "held_early")
REFUSED = ("stale_action", "wrong_clip", "unknown_marker", "duplicate")

# A stopped clip leaves no record, so presentations are forgotten by age.
_PRESENTATIONS_KEPT = 32


@on("presentation", "presented")
def _presented(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if record["action"] <= who.shown:
        message = f"action {record['action']} is shown after action {who.shown}"
        model.fail(Invariant.SHOWN_ONCE, record, message)
    model.expect(Invariant.SHOWN_ONCE, record, "shown", who.shown)
    who.shown = record["action"]
    who.transitions += record["request"]
    who.presented[record["seq"]] = record["action"]
    if len(who.presented) > _PRESENTATIONS_KEPT:
        del who.presented[next(iter(who.presented))]


@on("presentation", "stale_snapshot", since=2)
def _not_presented(model: Model, record: Json) -> None:
    if record["action"] > (shown := model.combatants[record["who"]].shown):
        model.fail(Invariant.SHOWN_ONCE, record, f"it is not stale after action {shown}")


def verdict_on(model: Model, record: Json) -> str | None:
    """What a proposal should come to. None if its ability is in doubt."""
    instance = model.combatants[record["who"]].running.get(record["action"])
    if not instance:
        return "stale_action"
    return _verdict(instance, record) if instance.sure else None


@on("animation", *TAKEN, *REFUSED, since=2)
def check_verdict(model: Model, record: Json) -> None:
    action, reason, verdict = record["action"], record["reason"], verdict_on(model, record)
    if verdict and verdict != reason:
        message = f"a proposal for action {action} is judged {reason}, but is {verdict}"
        model.fail(Invariant.STALE_CHANGES_NOTHING, record, message)


@on("animation", *TAKEN, *REFUSED)
def _judged(model: Model, record: Json) -> None:
    who, action, reason = model.combatants[record["who"]], record["action"], record["reason"]
    model.proposal = record
    # A client's proposal is caused by its input, and the bridge's own by the clip's presentation.
    asked = model.unanswered.get(record["cause"])
    began_as = asked["action"] if asked else who.presented.get(record["cause"], action)
    if began_as != action:
        message = f"a proposal made for action {began_as} is judged as one for action {action}"
        model.fail(Invariant.PROPOSAL_KEEPS_ITS_ID, record, message)
    instance = who.running.get(action)
    if instance and instance.sure and reason == "held_early":
        instance.early.add(record.get("name"))
        due = instance.started + dict(instance.cues)[record.get("name")]
        model.expect(Invariant.MARKERS_IN_ORDER, record, "due", due)


def _verdict(instance: InstanceBook, proposal: Json) -> str:
    if proposal["clip"] != instance.ability.clip:
        return "wrong_clip"
    name, cues = proposal.get("name"), instance.cues
    for outstanding, at in cues[instance.landed :]:
        if outstanding == name:
            if name in instance.early:
                return "duplicate"
            return "held_early" if proposal["tick"] < instance.started + at else "accepted"
    return "duplicate" if any(each == name for each, _ in cues) else "unknown_marker"


def check_cause(model: Model, record: Json) -> None:
    """What a proposal causes follows it at once, so only the last need be kept."""
    proposal = model.proposal
    if not proposal or proposal["seq"] != record["cause"]:
        return
    if proposal["reason"] != "accepted" or proposal["action"] != record["action"]:
        message = f"a proposal for action {proposal['action']} moves action {record['action']} on"
        model.fail(Invariant.STALE_CHANGES_NOTHING, record, message)
