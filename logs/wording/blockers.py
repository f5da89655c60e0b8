"""The wording of each blocker: what the failed check compared, and what stood in the way."""

from collections.abc import Iterator
from typing import assert_never

from attrs import frozen

from tiltyard.messages import Reason, Record
from tiltyard.messages import evidence as e
from tiltyard.messages.decisions import Activation, Buffering, Miss, Planning, Turn

from ..state import Aspect, Subject
from .arithmetic import worked
from .comparisons import AGAINST, FROM, NOT_IN, Contrast, cost, priorities
from .names import Names


@frozen
class Blocked:
    """A blocker, with the ability or effect (`what`) that it stopped."""

    who: int
    what: str
    blocker: e.Blocker
    tick: int
    round: int


def blocked_in(record: Record) -> Iterator[Blocked]:
    """Each blocker in a record. For a turn, that includes those of the abilities it passed over."""
    who, now = record.who or 0, (record.tick, record.round)
    match record.decision:
        case (
            Activation(ability=what)
            | Buffering(ability=what)
            | Planning(ability=what)
            | Miss(effect=what)
        ):
            yield from (Blocked(who, what, each, *now) for each in record.blockers)
        case Turn(passed_over=passed_over):
            yield from (Blocked(who, "its turn", each, *now) for each in record.blockers)
            for what, blockers in (passed_over or {}).items():
                yield from (Blocked(who, what, each, *now) for each in blockers)


def blocker_prose(blocked: Blocked, names: Names) -> str:
    """A blocker's failed checks in words. The text is empty if it compared nothing."""
    return ", ".join(each.prose for each in compare_blocker(blocked, names) if each.prose)


def compare_blocker(blocked: Blocked, names: Names) -> Iterator[Contrast]:
    who, what = blocked.who, blocked.what
    match blocker := blocked.blocker:
        case e.Outranked(running, action, theirs, ours):
            prose = f"priority {ours} against {theirs} of the running {running}"
            rival = Subject(who, Aspect.ABILITY, action)
            yield priorities((what, ours), (running, theirs), rival, prose)
        case e.TagsForbid():
            yield from _tags(who, blocker, names)
        case e.HealthForbids(health, most, below, at_least):
            bounds = {"at least": at_least, "below": below}
            wanted = " and ".join(f"{k} {v}%" for k, v in bounds.items() if v is not None)
            prose = f"health {health} of {most} must be {wanted}"
            yield Contrast("health", what, AGAINST, prose, prose, (Subject(who, Aspect.HEALTH),))
        case e.Unaffordable():
            for name, needs in blocker.needs.items():
                has, rival = blocker.has.get(name, 0), Subject(who, Aspect.RESOURCE, name)
                yield cost(name, needs, has, rival, f"needs {needs} {name}, has {has}")
        case e.CoolingDown(group, ready_at, ready_round):
            rival = Subject(who, Aspect.COOLDOWN, group)
            clocks = ("tick", blocked.tick, ready_at), ("round", blocked.round, ready_round)
            for clock, now, ready in clocks:
                if ready is not None:
                    columns = f"{clock} {now}", "<", f"ready at {ready}"
                    prose = f"{group} is ready at {clock} {ready}"
                    yield Contrast("cooldown", *columns, prose, (rival,))
        case e.BadTarget(problem="nobody_dead"):
            yield Contrast("target", what, AGAINST, "no dead ally", "no ally is dead")
        case e.BadTarget(target, problem, side):
            wrong_side = problem == "wrong_side"
            prose = f"{names.name(target)} is {f'not an {side}' if wrong_side else problem}"
            yield Contrast("target", what, AGAINST, prose, prose, (Subject(target, Aspect.LIFE),))
        case e.Crowded(limit):
            prose = f"the limit is {limit}"
            yield Contrast("instances", "one more", ">", f"limit of {limit}", prose)
        case e.Incalculable(key, error):
            yield Contrast(key, what, AGAINST, error, f"its {key} {error}")
        case e.BadParam(name, value, bounds):
            allowed = "{} to {}".format(*bounds) if bounds else "its params"
            prose = (
                f"{name} must be {allowed}, not {value}" if bounds else f"it has no param {name}"
            )
            yield Contrast("params", f"{name} {value}", NOT_IN, allowed, prose)
        case e.IfUnmet(formula, reads):
            prose = worked(formula, reads)
            yield Contrast("if", what, AGAINST, prose, f"{prose} does not hold")
        case e.Vetoed(hook, why):
            yield Contrast("check", what, AGAINST, f"{hook}: {why}", why)
        case e.Unable(Reason.NOT_YOUR_TURN):
            yield Contrast("turn", what, AGAINST, "not its turn", rivals=(Subject(0, Aspect.TURN),))
        case e.Unable(Reason.DEAD):
            yield Contrast("life", what, AGAINST, "dead", rivals=(Subject(who, Aspect.LIFE),))
        case e.Unable():
            yield Contrast("ability", what, NOT_IN, "its abilities")
        case _:
            assert_never(blocker)


def _tags(who: int, blocker: e.TagsForbid, names: Names) -> Iterator[Contrast]:
    for tag in blocker.missing:
        rival = Subject(who, Aspect.TAG, tag)
        yield Contrast("required tag", tag, NOT_IN, "its tags", f"lacks {tag}", (rival,))
    if wanted := ", ".join(blocker.none_of_any):
        rivals = tuple(Subject(who, Aspect.TAG, tag) for tag in blocker.none_of_any)
        prose = f"has none of {wanted}"
        yield Contrast("one of these tags", wanted, NOT_IN, "its tags", prose, rivals)
    for holder in blocker.forbidden:
        tag, source = holder.tag, names.source(holder.source)
        rival = Subject(who, Aspect.HOLD, (tag, holder.source))
        yield Contrast("forbidden tag", tag, FROM, source, f"has {tag} from {source}", (rival,))
