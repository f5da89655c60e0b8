"""The wording of what each decision compared. Blockers are worded in `blockers`."""

from collections.abc import Iterator

from attrs import evolve

from tiltyard.messages import BattleState, Phase, Reason
from tiltyard.messages import decisions as d
from tiltyard.messages.state import Instance

from ..entries import Entry, given
from ..state import Aspect, Subject
from .blockers import blocked_in, compare_blocker
from .comparisons import AGAINST, IN, NOT_IN, Contrast, cost, priorities, sign
from .names import Names

TRACKS = {
    d.Activation.event: "direct activation",
    d.Buffering.event: "input window",
    d.Interruption.event: "forced interrupt",
}


def compare(entry: Entry, before: BattleState, names: Names) -> Iterator[Contrast]:
    """Each comparison that a decision made. `before` is the state just before it."""
    yield from _own(entry, before, names)
    for blocked in blocked_in(entry):
        for each in compare_blocker(blocked, names):
            if isinstance(entry.decision, d.Turn):  # It has several abilities to tell apart.
                prose = f"{blocked.what}: {each.prose or each.theirs}"
                yield evolve(each, check=f"{blocked.what}: {each.check}", prose=prose)
            else:
                yield each


def _own(entry: Entry, before: BattleState, names: Names) -> Iterator[Contrast]:
    """The comparisons that are not blockers. Most decisions have none."""

    def running(who: int) -> dict[int, Instance]:
        return before.members[who].combatant.running

    def awaited(who: int) -> dict[int, Instance]:
        return running(who) | before.members[who].combatant.finishing

    match decision := entry.decision:
        case d.Activation():
            if decision.reason is Reason.STARTED:
                yield from _started(decision, running(decision.who))
        case d.Buffering():
            yield from _buffered(decision)
        case d.Interruption():
            if decision.priority is not None:
                yield from _interrupted(decision, decision.priority)
        case d.Ended(who=who, successor=successor):
            if successor is not None:
                old, new = awaited(who)[decision.action], awaited(who)[successor]
                yield priorities(
                    _ranked(old), _ranked(new), Subject(who, Aspect.ABILITY, successor)
                )
        case d.Cancellation():
            yield _among(decision, running(decision.who))
        case d.Judgement():
            yield _among(decision, awaited(decision.who))
            if decision.reason is Reason.WRONG_CLIP:
                yield Contrast("clip", decision.clip, "\N{NOT EQUAL TO}", given(decision.expected))
            if decision.due is not None:
                yield Contrast("tick", f"now {entry.tick}", "<", f"due at {decision.due}")
        case d.Presentation(action=action, shown=shown):
            yield Contrast("action id", str(action), sign(action, shown), f"{shown} shown")
        case d.Granting():
            yield from _granted(decision, before, names)
        case d.Holding(who=who, source=source):
            if decision.reason is Reason.ALREADY_HELD:
                tag = given(decision.tag)
                rivals = (Subject(who, Aspect.HOLD, (tag, source)),)
                yield Contrast(
                    "source", names.source(source), IN, f"holders of {tag}", None, rivals
                )
        case d.Triggering():
            yield from _triggered(decision, entry.tick, before)


def _ranked(instance: Instance) -> tuple[str, int]:
    return instance.name, instance.ability.priority


def _started(started: d.Activation, running: dict[int, Instance]) -> Iterator[Contrast]:
    who, ability, priority = started.who, started.ability, given(started.priority)
    for action, each in running.items():
        yield priorities((ability, priority), _ranked(each), Subject(who, Aspect.ABILITY, action))
    if not running:
        prose = f"{ability}, priority {priority}, against no blocker"
        yield Contrast("priority", f"{ability} {priority}", AGAINST, "nothing running", prose)
    for name, had in (started.before or {}).items():
        left, rival = given(started.after)[name], Subject(who, Aspect.RESOURCE, name)
        yield cost(name, had - left, had, rival, f"{name} {had} before, {left} after")


def _buffered(press: d.Buffering) -> Iterator[Contrast]:
    queued = Subject(press.who, Aspect.QUEUED)
    meets_queued = press.phase is Phase.AWAITING_RELEASE and not press.because
    rival = queued if meets_queued else Subject(press.who, Aspect.ABILITY, press.action)
    yield priorities(
        (press.ability, press.priority), (press.against, press.against_priority), rival
    )
    if press.reason is Reason.FIRST_INPUT_WINS:
        yield Contrast("queue", press.ability, "after", given(press.queued), rivals=(queued,))


def _interrupted(order: d.Interruption, priority: int) -> Iterator[Contrast]:
    low, high, strength = order.min or 0, order.max, order.strength
    reach = f"range {low} to {'any' if high is None else high}"
    force = f"strength {'unlimited' if strength is None else strength}"
    prose = f"{order.ability}, priority {priority}, against {reach}, {force}"
    ours, rival = f"{order.ability} {priority}", Subject(order.who, Aspect.ABILITY, order.action)
    within = NOT_IN if order.reason is Reason.OUT_OF_RANGE else IN
    top = "\N{INFINITY}" if high is None else high
    yield Contrast("range", ours, within, f"{low} to {top}", prose, (rival,))
    if strength is not None:
        yield Contrast("strength", ours, sign(priority, strength), f"strength {strength}")


def _among(asked: d.Cancellation | d.Judgement, running: dict[int, Instance]) -> Contrast:
    action, prose = asked.action, None
    if asked.reason is Reason.STALE_ACTION:
        prose = f"action {action} against the running {', '.join(map(str, running)) or 'none'}"
    listed = "; ".join(f"{each.name}, action {each.action}" for each in running.values())
    columns = f"action {action}", IN if action in running else NOT_IN, listed or "nothing running"
    rival = Subject(asked.who, Aspect.ABILITY, action)
    return Contrast("running instances", *columns, prose, (rival,))


def _granted(grant: d.Granting, before: BattleState, names: Names) -> Iterator[Contrast]:
    if grant.reason in (Reason.STACKED, Reason.AT_MAX_STACK):
        has, cap = given(grant.stacks_before), given(grant.max_stack)
        prose = f"{has} layers against a cap of {cap}"
        yield Contrast("layers", f"has {has}", sign(has, cap), f"cap of {cap}", prose)
    elif grant.reason is Reason.WRONG_SIDE:
        wanted = before.rules.statuses[grant.status].target_side
        yield Contrast("side", names.name(grant.who), NOT_IN, f"{wanted} side")


def _triggered(trigger: d.Triggering, now: int, before: BattleState) -> Iterator[Contrast]:
    if trigger.reason is Reason.ON_COOLDOWN:
        prose = f"tick {now}, against ready at {trigger.ready}"
        yield Contrast("cooldown", f"tick {now}", "<", f"ready at {trigger.ready}", prose)
    elif trigger.reason is Reason.CHAIN_LIMIT:
        depth, limit = trigger.depth, before.rules.limits.chain_depth
        prose = f"{depth} deep, against a limit of {limit}"
        if depth <= limit:
            prose += ", but the chain has used up its share of reactions"
        yield Contrast("chain", f"{depth} deep", sign(depth, limit), f"limit of {limit}", prose)
