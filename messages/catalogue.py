"""Each kind of decision, declared once: its wording, who may see it, and where it is drawn.

Each reason has a sentence, which is a format string over its record's fields; the function that
decides it, as a dotted name under `tiltyard`; and who acts next. A reason of arbitration also
states its `rule`. The manual's list of reasons is made from this file. `Kind` explains the rest.
"""

from collections.abc import Iterator
from enum import StrEnum, auto

from attrs import fields_dict, frozen

from . import decisions as d
from .reasons import Reason as R

ANY_COMMAND = "*"


@frozen
class Explanation:
    """What one reason of one event means.

    A record that is not `accepted` says that something did not take place. It also `refuses` if
    that was a request: a command, a turn, an interrupt, a hold or a summons. A miss, a wasted
    grant or an effect whose `if` is false refuses nothing.
    """

    event: str
    reason: R
    sentence: str
    decided_by: str
    next: str
    accepted: bool
    refuses: bool
    rule: str | None = None


class Lane(StrEnum):
    """A row of a combatant's timeline in the inspector."""

    ACTIVATION = auto()
    WINDOW = auto()
    INTERRUPT = auto()
    PROPOSALS = auto()
    TAGS = auto()
    STATUSES = auto()
    TRIGGERS = auto()
    ATTRIBUTES = auto()
    DELAYS = auto()
    HEALTH = auto()


@frozen
class Drawn:
    """An accepted record gets a mark in its lane only if `marked`. Any other always gets one."""

    lane: Lane
    marked: bool


@frozen
class Kind:
    """How one kind of decision is shown. In place of fields, None means the record is left out."""

    public: tuple[str, ...] | None
    """The fields that go to every player who may see the event."""
    own: tuple[str, ...] | None
    """The fields that go to the player whom it is about, where that one is sent its own copy."""
    workings: tuple[str, ...] | None
    """The fields that only say how it came about. A what-if compares all the others."""
    drawn: Drawn | None
    """Its place in the inspector's timeline."""


KINDS: dict[str, Kind] = {}  # by event
CATALOGUE: dict[tuple[str, str], Explanation] = {}
"""Every `Explanation`, by event and reason."""

# A player's event may have these beside its record's fields.
_ADDED_FOR_PLAYERS = ("clip", "timeline", "value")

_NOTHING = "Nobody: nothing changed."
_DONE = "Nobody: it is complete."
_BY_SOURCE = "The combatant releases the instance's holds and tells its listeners."
_RELEASE = "The buffer releases the press once, when the instance ends."
_DECAY = "The pool removes the instance when it decays to zero."
_UNHOLD = "The owner releases the tags that the instance held."
_OVER = "Combatants end their instances, and the pool empties."
_GOES_ON = "Its `turn_end` triggers fire, and the settlement goes on."
_STANDS = "Nobody: any earlier plan stands."
_DEPART = "The combatant ends its instances and holds; the pool removes its statuses."

_Line = tuple[R, str, str, bool, bool, str | None]
_DecidedLine = tuple[str, _Line]


def _yes(reason: R, sentence: str, next: str = _DONE, *, rule: str | None = None) -> _Line:
    return reason, sentence, next, True, False, rule


def _no(reason: R, sentence: str, next: str = _NOTHING, *, rule: str | None = None) -> _Line:
    """A refusal."""
    return reason, sentence, next, False, True, rule


def _nil(reason: R, sentence: str, next: str = _NOTHING, *, rule: str | None = None) -> _Line:
    """Something came to nothing, but nobody was refused."""
    return reason, sentence, next, False, False, rule


def _by(decided_by: str, *lines: _Line) -> Iterator[_DecidedLine]:
    return ((decided_by, line) for line in lines)


def _lane(lane: Lane) -> Drawn:
    return Drawn(lane, marked=False)


def _mark(lane: Lane) -> Drawn:
    return Drawn(lane, marked=True)


def _declare(
    decision: type[d.Decision],
    *lines: _DecidedLine,
    public: str | None,
    own: str | None,
    workings: str | None,
    drawn: Drawn | None,
) -> None:
    """The keywords are those of `Kind`, with the names of fields separated by spaces."""

    def named(text: str | None, *added: str) -> tuple[str, ...] | None:
        if strays := {*(text or "").split()} - {*fields_dict(decision), *added}:
            raise TypeError(f"{decision.__name__} has no field {min(strays)}")
        return None if text is None else tuple(text.split())

    shown = named(public, *_ADDED_FOR_PLAYERS), named(own, *_ADDED_FOR_PLAYERS)
    KINDS[decision.event] = Kind(*shown, named(workings), drawn)
    event = ANY_COMMAND if decision is d.Refusal else decision.event
    for decided_by, (reason, sentence, next, accepted, refuses, rule) in lines:
        entry = Explanation(event, reason, sentence, decided_by, next, accepted, refuses, rule)
        CATALOGUE[event, reason.value] = entry


# fmt: off
_declare(
    d.Refusal,
    *_by(
        "combat.outbox.Outbox.refuse",
        _no(R.BATTLE_OVER, "The battle is over, so the command is refused."),
        _no(R.UNKNOWN_COMBATANT, "No combatant in the battle has the number in the command."),
    ),
    public=None, own=None, workings="", drawn=None,
)
_declare(
    d.Entered,
    *_by(
        "actors.engine.intake.Intake.enter",
        _yes(R.RECEIVED, "The input {do} enters.", "Its actor owes it exactly one answer."),
        _yes(R.REPEATED, "The id {id} was seen before, so it gets the first answer.", _NOTHING),
        _no(R.ID_CONFLICT, "The id {id} was given to another command, so this {do} is refused."),
        _no(R.OVERLOADED, "Too many inputs are waiting, so this {do} is refused."),
        _no(R.CHAIN_LIMIT, "Listeners kept answering each other, so this {do} is refused."),
    ),
    public=None, own=None, workings=None, drawn=None,
)
_declare(
    d.Activation,
    *_by(
        "combat.combatant.performer.Performer.start",
        _yes(R.STARTED, "{who} starts {ability} as action {action}.",
             "The combatant cancels lower instances, and ends this one exactly once.",
             rule="A press starts if it passes every check: priority, tags, health, cost, "
                  "cooldown, target."),
    ),
    *_by(
        "combat.combatant.arbitration.Arbiter.blockers",
        _no(R.PRIORITY_BLOCKED, "{who} cannot start {ability}: it does not outrank what runs.",
            rule="A running ability blocks a press if its priority is above 0 and at "
                 "least the newcomer's."),
        _no(R.TAGS_BLOCKED, "{who} cannot start {ability}: its tags forbid it.",
            rule="An ability starts only while its owner's tags meet its `requires`."),
        _no(R.HEALTH_BLOCKED, "{who} cannot start {ability} at this health.",
            rule="An ability starts only while its owner's health meets its `requires`."),
        _no(R.CANNOT_AFFORD, "{who} cannot afford {ability}.",
            rule="An ability starts only if its whole cost can be paid."),
        _no(R.ON_COOLDOWN, "{who} cannot start {ability}: it is cooling down.",
            rule="An ability starts only if a charge of it is ready."),
        _no(R.BAD_TARGET, "{who} cannot aim {ability} at {target}.",
            rule="A named target must be in the battle, alive, and on a side that the "
                 "ability may name."),
        _no(R.NOT_YOUR_TURN, "{who} cannot start {ability}: its turn is not open.",
            rule="A combatant with `open_turn` may press only while its turn is open."),
        _no(R.BAD_PARAMS, "{who} cannot start {ability} with those params.",
            rule="A press may give only the ability's params, each within its bounds."),
        _no(R.CONDITION_UNMET, "{who} cannot start {ability}: its `if` does not hold.",
            rule="An ability starts only if its `if` holds."),
        _no(R.VETOED, "{who} cannot start {ability}: the host's check vetoes it.",
            rule="Once every other check has passed, the ability's `check` hook is asked."),
        _no(R.FAILED, "{who} cannot start {ability}: one of its expressions has no value."),
        _no(R.TOO_MANY, "{who} cannot start {ability}: too many instances are running."),
    ),
    *_by(
        "combat.combatant.presses.Presses.judge",
        _no(R.UNKNOWN_ABILITY, "{who} has no ability {ability}."),
        _no(R.DEAD, "{who} is dead and cannot start {ability}."),
    ),
    public="who ability action target clip timeline",
    own="who ability action target clip timeline button blockers after pace cooldown values",
    workings="priority phase button blockers before planned reads",
    drawn=_lane(Lane.ACTIVATION),
)
_declare(
    d.Buffering,
    *_by(
        "combat.input.window.judge",
        _yes(R.BUFFERED, "{who} queues {ability} inside the window of {against}.", _RELEASE,
             rule="In the window, an equal or lower press is queued if no other is."),
        _no(R.FIRST_INPUT_WINS, "{who} cannot queue {ability}: {queued} came first.",
            rule="In the window, an equal or lower press does not displace one that is queued."),
        _yes(R.HIGHER_CANCELS, "{who} queues {ability}, which outranks and cancels {against}.",
             _RELEASE,
             rule="In the window, a higher press cancels the current ability and is queued."),
        _yes(R.POST_WINDOW_CANCELS,
             "{who} queues {ability} and cancels {against}, whose window has closed.", _RELEASE,
             rule="After the window, any press cancels the current ability and is queued."),
        _yes(R.REPLACED_QUEUED, "{who} queues {ability} in place of the lower {against}.",
             _RELEASE,
             rule="While a cancel is under way, a press that outranks the queued one takes "
                  "its place."),
        _no(R.REPLACEMENT_REFUSED, "{who} keeps {against} queued: {ability} does not outrank it.",
            rule="While a cancel is under way, only a press that outranks the queued one "
                 "is taken."),
        _no(R.CANNOT_START, "{who} could not start {ability}, so it displaces nothing.",
            rule="Nothing is cancelled or displaced for a press that could not start when "
                 "it was made."),
    ),
    *_by(
        "combat.input.buffer.InputBuffer._let_go",
        _yes(R.RELEASED, "{who}'s buffer releases {ability}.",
             "The combatant checks it afresh, ahead of later presses.",
             rule="When the current ability ends, the queued press goes to direct "
                  "activation, once."),
    ),
    *_by(
        "combat.input.buffer.InputBuffer._drop",
        _no(R.DROPPED, "{who}'s queued {ability} is dropped ({because}).", _DONE,
            rule="A queued press is dropped if another displaces it, or its owner or the "
                 "battle is gone."),
    ),
    public=None,
    own="who ability phase_after against queued blockers because",
    workings="phase priority against against_priority queued blockers because",
    drawn=_mark(Lane.WINDOW),
)
_declare(
    d.Interruption,
    *_by(
        "combat.combatant.arbitration.judge_interrupt",
        _yes(R.INTERRUPTED, "An interrupt catches {who}'s {ability}.", _BY_SOURCE,
             rule="An interrupt ends an ability whose priority is in its range and at most "
                  "its strength."),
        _no(R.OUT_OF_RANGE, "{who}'s {ability}, priority {priority}, is outside the range.",
            rule="An interrupt spares a priority outside its range."),
        _no(R.TOO_WEAK, "{who}'s {ability}, priority {priority}, resists strength {strength}.",
            rule="An interrupt spares a priority above its strength."),
    ),
    *_by(
        "combat.combatant.performer.Performer.interrupt",
        _no(R.NOTHING_RUNNING, "{who} is doing nothing that could be interrupted."),
    ),
    public=None, own=None, workings="min max strength priority", drawn=_mark(Lane.INTERRUPT),
)
_declare(
    d.Cancellation,
    *_by(
        "combat.combatant.performer.Performer.cancel",
        _yes(R.ACCEPTED, "{who} cancels action {action}.", _BY_SOURCE),
        _no(R.STALE_ACTION, "{who} cannot cancel action {action}: it is not running."),
    ),
    public=None, own=None, workings="running", drawn=_lane(Lane.ACTIVATION),
)
_declare(
    d.Ended,
    *_by(
        "combat.combatant.performer.Performer.end",
        _yes(R.COMPLETED, "{who} completes {ability}.", _BY_SOURCE),
        _yes(R.TIMED_OUT, "{who}'s {ability} ends without a finish from its animation.",
             _BY_SOURCE),
        _yes(R.PREEMPTED, "{who}'s {ability} is taken over by action {successor}.", _BY_SOURCE),
        _yes(R.CANCELLED, "{who}'s {ability} ends, cancelled.", _BY_SOURCE),
        _yes(R.INTERRUPTED, "{who}'s {ability} ends, interrupted.", _BY_SOURCE),
        _yes(R.DIED, "{who}'s {ability} ends with its owner's death.", _BY_SOURCE),
        _yes(R.LEFT, "{who}'s {ability} ends as its owner leaves.", _BY_SOURCE),
        _yes(R.BATTLE_OVER, "{who}'s {ability} ends with the battle.", _BY_SOURCE),
    ),
    public="who ability action",
    own=None,
    workings="",
    drawn=_lane(Lane.ACTIVATION),
)
_declare(
    d.Subscription,
    *_by(
        "combat.combatant.subscriptions.Subscriptions.subscribe",
        _yes(R.SUBSCRIBED, "{listener} listens to {who}'s action {action}.",
             "The combatant unsubscribes it when the instance ends."),
        _yes(R.ALREADY_ENDED, "{listener} is told that {who}'s action {action} has ended."),
        _no(R.UNKNOWN_ACTION, "{who} has started no action {action} to listen to."),
        _no(R.WITHDRAWN, "{listener} unsubscribed before its subscription arrived."),
        _no(R.TOO_MANY, "{who}'s action {action} has too many listeners."),
    ),
    *_by(
        "combat.combatant.subscriptions.Subscriptions.unsubscribe",
        _yes(R.UNSUBSCRIBED, "{listener} stops listening to {who}'s action {action}."),
        _no(R.NOT_SUBSCRIBED, "{listener} is not listening to {who}'s action {action}."),
    ),
    *_by(
        "actors.engine.listeners.Listeners.take",
        _yes(R.RAISED, "{listener} raised {error}, and is not called again."),
    ),
    public=None, own="who action", workings=None, drawn=None,
)
_declare(
    d.Holding,
    *_by(
        "combat.combatant.holds.Holds.hold",
        _yes(R.HELD, "{source} holds {tag} on {who}.", "That source releases it, and no other."),
        _no(R.ALREADY_HELD, "{source} already holds {tag} on {who}, and keeps the later expiry.",
            _DONE),
        _no(R.TOO_MANY, "{who} has too many holds to take {tag}."),
        _no(R.DEAD, "{who} is dead and takes no hold of {tag}."),
    ),
    *_by(
        "combat.combatant.pipeline.Pipeline._hold",
        _nil(R.SOURCE_ENDED, "{source} ended before its hold of {tag} reached {who}."),
    ),
    *_by(
        "combat.combatant.holds.Holds.release",
        _yes(R.RELEASED, "{source} lets go of {tag} on {who} ({because})."),
        _no(R.NOTHING_HELD, "{source} holds nothing on {who}."),
    ),
    public=None, own=None, workings="", drawn=_lane(Lane.TAGS),
)
_declare(
    d.Fixing,
    *_by(
        "combat.combatant.holds.Holds.fix",
        _yes(R.FIXED, "{tag} is fixed on {who}.", "Only an unfix removes it."),
        _yes(R.UNFIXED, "{tag} is no longer fixed on {who}."),
        _no(R.UNCHANGED, "{tag} was already so on {who}."),
        _no(R.TOO_MANY, "{who} has too many tags to fix {tag}."),
    ),
    public=None, own=None, workings="", drawn=_lane(Lane.TAGS),
)
_declare(
    d.TagEdge,
    *_by(
        "combat.combatant.holds.Holds._publish",
        _yes(R.GAINED, "{who} gains {tag}.", "It is lost when its last source lets go."),
        _yes(R.LOST, "{who} loses {tag}."),
    ),
    public="who tag", own=None, workings="", drawn=_lane(Lane.TAGS),
)
_declare(
    d.Presentation,
    *_by(
        "combat.animation.bridge.AnimationBridge._present",
        _yes(R.PRESENTED, "{who} shows the clip {clip} for action {action}.",
             "The bridge clears the request; the clip's proposals carry this id."),
    ),
    *_by(
        "combat.animation.bridge.AnimationBridge._receive",
        _nil(R.STALE_SNAPSHOT, "{who} has shown action {shown}, so {action} is not shown."),
    ),
    public="who action clip request", own=None, workings=None, drawn=None,
)
_declare(
    d.Judgement,
    *_by(
        "combat.combatant.proposals.judge_proposal",
        _yes(R.ACCEPTED, "{who}'s clip {clip} reaches its {name}.",
             "The combatant lands it, after any earlier marker."),
        _no(R.STALE_ACTION, "{who}'s {name} of action {action} is stale: that is not running."),
        _no(R.WRONG_CLIP, "{who}'s action {action} plays {expected}, not {clip}."),
        _no(R.UNKNOWN_MARKER, "{who}'s clip {clip} has no marker {name}."),
        _no(R.DUPLICATE, "{who}'s {name} of action {action} was already proposed or has landed."),
        _yes(R.HELD_EARLY, "{who}'s {name} of action {action} is early, and held until {due}.",
             "The combatant lands it at its own tick."),
    ),
    public=None,
    own="who action clip name due expected",
    workings=None,
    drawn=_mark(Lane.PROPOSALS),
)
_declare(
    d.MarkerReached,
    *_by(
        "combat.combatant.performer.Performer._land",
        _yes(R.LANDED, "{who}'s {ability} lands its {name}.", "The referee aims its effects."),
    ),
    public="who action ability name",
    own=None,
    workings="",
    drawn=_mark(Lane.PROPOSALS),
)
_declare(
    d.Hit,
    *_by(
        "combat.combatant.hits.Hits.take",
        _yes(R.DEALT, "{by}'s {via} deals {amount} to {who}: health {before} to {health}."),
        _nil(R.MISSED, "{by}'s {via} misses {who}.",
             "The referee spares it the rest of the landing.",
             rule="A hit misses if the term `miss` of the rules' `[damage]` is true."),
        _nil(R.DEAD, "{by}'s {via} finds {who} dead."),
    ),
    public="who by via amount absorbed shields health types periodic",
    own=None,
    workings="terms layers usual formula reads seen changes",
    drawn=_lane(Lane.HEALTH),
)
_declare(
    d.Healing,
    *_by(
        "combat.combatant.pipeline.Pipeline._heal",
        _yes(R.HEALED, "{by}'s {via} heals {who}: health {before} to {health}."),
        _nil(R.DEAD, "{by}'s {via} cannot heal {who}, who is dead."),
    ),
    public="who by via amount health",
    own=None,
    workings="formula reads overheal terms term_reads",
    drawn=_lane(Lane.HEALTH),
)
_declare(
    d.ResourceChange,
    *_by(
        "combat.combatant.pipeline.Pipeline._resource",
        _yes(R.CHANGED, "{via} takes {who}'s {name} from {before} to {after}."),
        _nil(R.NO_SUCH_RESOURCE, "{who} has no {name} for {via} to change."),
    ),
    public=None, own="who name after", workings="", drawn=None,
)
_declare(
    d.Miss,
    *_by(
        "combat.combatant.pipeline.Pipeline._stopped",
        _nil(R.GATED, "{who} is shielded by the gate from the {effect} of {by}'s {via}."),
        _nil(R.CONDITION_UNMET, "{who} does not meet the condition of {via}'s {effect}.",
             rule="An effect takes place only if its target meets its `when`, and its `if` holds."),
        _nil(R.FAILED, "The {effect} of {by}'s {via} cannot be worked out: {formula} {error}."),
        _nil(R.ALIVE, "The {effect} of {by}'s {via} finds {who} alive."),
        _nil(R.DEAD, "The {effect} of {by}'s {via} finds {who} dead."),
        _nil(R.NOT_A_SUMMON, "{by}'s {via} cannot send {who} away: it is no summon."),
    ),
    *_by(
        "combat.combatant.guards.Guards.ask",
        _nil(R.PREVENTED, "{who}'s {status} prevents the {effect} of {by}'s {via}.",
             rule="A trigger that comes `before` an effect may cancel it, or a whole landing."),
    ),
    *_by(
        "combat.referee.landings.Resolution.land",
        _nil(R.NO_TARGET, "The {effect} of {by}'s {via} finds no target."),
        _nil(R.NEW_LIFE, "The {effect} of {by}'s {via} was aimed at an earlier life of {who}.",
             rule="A press, a plan or a delayed landing does not reach a target that has been "
                  "revived since it was named or chosen."),
        _nil(R.MISSED, "{who} is spared the {effect} of {by}'s {via}, which has missed."),
        _nil(R.CHAIN_LIMIT, "The other repeats of the {effect} of {by}'s {via} are dropped.",
             rule="Each repeat at each target is one of a landing's 16,384 steps."),
        _nil(R.BATTLE_OVER, "The {effect} of {by}'s {via} comes after the battle's end."),
    ),
    public=None, own="who by via effect status", workings="blockers formula reads error",
    drawn=None,
)
_declare(
    d.Triggering,
    *_by(
        "combat.referee.triggers.judge",
        _yes(R.FIRED, "{who}'s {status} reacts on {on}.", "The referee aims its effects."),
        _nil(R.CHAIN_LIMIT, "The chain of reactions stops at {who}'s {status}, {depth} deep.",
             rule="A chain of reactions is at most `limits.chain_depth` deep, and its branches "
                  "share one budget."),
        _nil(R.CONDITION_UNMET, "{who}'s {status} does not react on {on}: {formula} does not hold.",
             rule="A trigger fires only if its `if` holds. One that reads `target` needs one."),
        _nil(R.ON_COOLDOWN, "{who}'s {status} cannot react on {on} again until tick {ready}.",
             rule="A trigger with a `cooldown` rests for so many ticks after it fires."),
        _nil(R.SELF_TRIGGERED, "{who}'s {status} does not react on what it set off itself.",
             rule="A trigger does not fire on anything that it set off, however indirectly, "
                  "unless it `chains`."),
    ),
    public=None, own=None, workings="depth trigger formula reads ready", drawn=_mark(Lane.TRIGGERS),
)
_declare(
    d.Applied,
    *_by(
        "combat.combatant.actor.Combatant._apply",
        _yes(R.FIRED, "The host fires effects as {who}.", "The referee aims them."),
        _no(R.INVALID, "The effects to fire as {who} do not fit the rules."),
    ),
    public=None, own=None, workings="problems", drawn=None,
)
_declare(
    d.HookCall,
    *_by(
        "combat.hooks.HookCaller.call",
        _yes(R.ANSWERED, "The {kind} hook {hook} answers."),
        _nil(R.FAILED, "The {kind} hook {hook} fails, which costs its effect: {error}."),
    ),
    *_by(
        "combat.hooks.HookCaller.lacks",
        _yes(R.FOUND, "The host has given the {kind} hook {hook}, which a reload names."),
        _nil(R.MISSING, "The host has not given the {kind} hook {hook}, which a reload names."),
    ),
    public=None, own=None, workings=None, drawn=None,
)
_declare(
    d.BaseChange,
    *_by(
        "combat.combatant.pipeline.Pipeline._attribute",
        _yes(R.CHANGED, "{by}'s {via} adds {amount} to the base of {who}'s {name}.",
             "The combatant works its attributes out afresh."),
        _nil(R.INVALID, "The rules no longer have the attribute {name} for {via} to change."),
    ),
    public=None, own=None, workings="", drawn=_lane(Lane.ATTRIBUTES),
)
_declare(
    d.AttributeChange,
    *_by(
        "combat.combatant.vitals.Vitals.update_attributes",
        _yes(R.CHANGED, "{who}'s {name} goes from {before} to {after}.",
             rule="An attribute is (base + each `add`) x (100 + each `percent`)% x each `scale`%, "
                  "or else the newest `set`; rounded down, then held to its bounds."),
    ),
    public="who name before after health",
    own="who name before after health",
    workings="base modifiers",
    drawn=_mark(Lane.ATTRIBUTES),
)
_declare(
    d.CooldownChange,
    *_by(
        "combat.combatant.cooldowns.Cooldowns.shorten",
        _yes(R.SHORTENED, "{by}'s {via} takes {amount} ticks off {who}'s cooldown of {group}."),
        _nil(R.UNCHANGED, "{who}'s {group} is not cooling down, so {via} takes nothing off."),
    ),
    public=None, own="who group amount ready full rounds", workings="",
    drawn=_lane(Lane.ACTIVATION),
)
_declare(
    d.Claim,
    *_by(
        "combat.combatant.pipeline.Pipeline._apply",
        _yes(R.CLAIMED, "{by}'s {via} claims the battle for the {side} side.",
             "The referee ends the battle when it next judges victory."),
    ),
    public=None, own=None, workings="", drawn=None,
)
_declare(
    d.Delay,
    *_by(
        "combat.referee.landings.postpone",
        _yes(R.POSTPONED, "{who}'s {via} will land at tick {due}.",
             "The referee lands it then, whatever becomes of its caster."),
        _nil(R.TOO_MANY, "{who} has too many landings waiting for {via} to join them."),
    ),
    *_by(
        "combat.referee.landings.arrive",
        _yes(R.ARRIVED, "{who}'s delayed {via} lands.", "The referee aims its effects."),
    ),
    public=None, own=None, workings="landing", drawn=_lane(Lane.DELAYS),
)
_declare(
    d.Rolling,
    *_by(
        "combat.dice.Dice.roll",
        _yes(R.ROLLED, "Dice are rolled: {count} now, and {total} by this roller in all."),
    ),
    public=None, own=None, workings=None, drawn=None,
)
_declare(
    d.Miscalculation,
    *_by(
        "combat.situation.miscalculated",
        _nil(R.FAILED, "For {who}, {formula} {error}, and so counts as 0."),
    ),
    public=None, own=None, workings="formula error", drawn=None,
)
_declare(
    d.Death,
    *_by(
        "combat.combatant.life.Life.die",
        _yes(R.NO_HEALTH, "{who} dies.", _DEPART),
    ),
    public="who by", own=None, workings="", drawn=_lane(Lane.HEALTH),
)
_declare(
    d.FactTaken,
    *_by(
        "combat.referee.settlement.take_fact",
        _yes(R.QUEUED, "{who} reports a {source}, worth {status}.",
             "The next settlement turns it into grants."),
        _no(R.DUPLICATE, "The fact {command} was reported before."),
        _no(R.UNKNOWN_SOURCE, "The rules declare no source {source}."),
        _no(R.TOO_MANY, "Too many facts are waiting or remembered to take this {source}."),
    ),
    public=None, own=None, workings="", drawn=None,
)
_declare(
    d.Granting,
    *_by(
        "combat.statuses.pool.StatusPool.grant",
        _yes(R.CREATED, "{who} gets {status}, with {remaining} to go.", _DECAY),
        _yes(R.STACKED, "{who}'s {status} rises to {stacks}.", _DECAY),
        _yes(R.EXTENDED, "{who}'s {status} is extended, with {remaining} to go.", _DECAY),
        _yes(R.REFRESHED, "{who}'s {status} is refreshed at {stacks}, with {remaining} to go.",
             _DECAY),
        _nil(R.GATED, "A grant of {status} is wasted: {who} is shielded by the gate."),
        _nil(R.FAILED, "A grant of {status} to {who} is wasted: its numbers cannot be worked out."),
        _nil(R.INVALID, "A grant of {status} to {who} is longer than its row allows."),
        _nil(R.AT_MAX_STACK, "A grant of {status} is wasted: {who} is at the cap of {max_stack}."),
        _nil(R.OUTDONE, "A grant of {status} is wasted: {who} has a stronger one.",
             rule="A refresh of a status with one layer is wasted if it is weaker: by its shield "
                  "or magnitude, and then by each modifier."),
        _nil(R.PREVENTED, "A grant of {status} is wasted: a trigger of {who}'s prevents it."),
        _nil(R.UNKNOWN_STATUS, "The table has no status {status}."),
        _nil(R.WRONG_SIDE, "{status} is not for {who}'s side."),
        _nil(R.DEAD, "{who} is dead and cannot be granted {status}."),
        _nil(R.NO_TARGET, "Nobody is there to be granted {status}."),
        _nil(R.TOO_MANY, "{who} has too many statuses to take {status}."),
    ),
    public="who status instance stacks value remaining clock",
    own=None,
    workings="input max_stack values origin owner_then",
    drawn=_lane(Lane.STATUSES),
)
_declare(
    d.Redefining,
    *_by(
        "combat.referee.reloading.reload",
        _yes(R.RELOADED, "{who}'s {status} takes its new definition.",
             "The owner follows it in tags and attributes.",
             rule="A reload reaches a permanent status at once, and any other at its next "
                  "refresh."),
    ),
    public=None, own=None, workings="owner_then", drawn=_mark(Lane.STATUSES),
)
_declare(
    d.Payout,
    *_by(
        "combat.referee.payouts.pay",
        _yes(R.PAID, "{who}'s {status} pays {value} {unit}.",
             "The referee fires its payout effects; the pool decays it after the turns."),
    ),
    public="who status instance value unit",
    own=None,
    workings="grants earlier_grants",
    drawn=_lane(Lane.STATUSES),
)
_declare(
    d.Decay,
    *_by(
        "combat.statuses.pool.StatusPool.decay",
        _yes(R.DECAYED, "Statuses count the settlement: {removed} of {instances} run out.",
             _UNHOLD),
    ),
    public="", own=None, workings="", drawn=None,
)
_declare(
    d.Removal,
    *_by(
        "combat.statuses.actor.PoolActor._remove",
        _yes(R.EXPIRED, "{who}'s {status} runs out.", _UNHOLD),
        _yes(R.DISPELLED, "{who}'s {status} is dispelled.", _UNHOLD),
        _yes(R.DEPLETED, "{who}'s {status} is used up.", _UNHOLD),
        _yes(R.DIED, "{who}'s {status} goes with its owner's death."),
        _yes(R.LEFT, "{who}'s {status} goes as its owner leaves."),
        _yes(R.BATTLE_OVER, "{who}'s {status} goes with the battle.", _UNHOLD),
        _nil(R.NOTHING_TO_REMOVE, "{who} has no {status} to remove."),
    ),
    public="who status instance", own=None, workings="", drawn=_lane(Lane.STATUSES),
)
_declare(
    d.LayerLoss,
    *_by(
        "combat.statuses.actor.PoolActor._shed",
        _yes(R.EXPIRED, "A layer of {who}'s {status} runs out, which leaves {stacks}.", _DECAY),
        _yes(R.DISPELLED, "{who}'s {status} loses {lost} of its layers, which leaves {stacks}.",
             _DECAY),
    ),
    public="who status instance lost stacks value remaining",
    own=None,
    workings="",
    drawn=_lane(Lane.STATUSES),
)
_declare(
    d.Countdown,
    *_by(
        "combat.referee.settlement.Settling._turn",
        _yes(R.COUNTED, "{who}'s statuses count the turn.", "The pool removes those that run out."),
    ),
    public="who instances", own=None, workings="", drawn=_lane(Lane.STATUSES),
)
_declare(
    d.Planning,
    *_by(
        "combat.referee.settlement.take_plan",
        _yes(R.PLANNED, "{who} plans {ability}.", "Its next turn judges that as a press."),
        _no(R.UNKNOWN_ABILITY, "{who} has no ability {ability} to plan.", _STANDS),
        _no(R.NOT_YOUR_TURN, "{who} has open turns, and so cannot plan {ability}.", _STANDS),
        _no(R.BAD_PARAMS, "{who} cannot plan {ability} with those params.", _STANDS),
        _no(R.BAD_TARGET, "{who} cannot plan to aim {ability} at {target}.", _STANDS,
            rule="A plan's target must be in the battle, and on a side that the ability may name."),
    ),
    public=None,
    own="who ability target blockers",
    workings="blockers",
    drawn=_mark(Lane.ACTIVATION),
)
_declare(
    d.Turn,
    *_by(
        "combat.combatant.turns.Turns.take",
        _yes(R.STRUCK, "{who} strikes with its round attack.", "The referee aims it."),
        _yes(R.USED, "{who} spends its turn on {ability}.", "The combatant starts it."),
        _no(R.LOST, "{who} loses its turn: nothing that it planned or lists can start.",
            rule="A turn is lost if the rules' `turn_requires` is not met, or what it was meant "
                 "for cannot start. It still counts, and fires its triggers."),
    ),
    *_by(
        "combat.referee.settlement.Settling._open",
        _yes(R.OPENED, "{who}'s turn opens.", "The settlement waits until it ends."),
    ),
    *_by(
        "combat.referee.settlement.end_turn",
        _yes(R.ENDED, "{who}'s turn ends.", _GOES_ON,
             rule="An open turn ends on `end_turn`, or when its owner dies or leaves."),
        _yes(R.TIMED_OUT, "{who}'s turn times out.", _GOES_ON,
             rule="An open turn lasts at most the rules' `turn_ticks`."),
        _no(R.NOT_YOUR_TURN, "{who} has no open turn to end."),
    ),
    public="who ability until",
    own="who ability until",
    workings="passed_over blockers counting next",
    drawn=_mark(Lane.ACTIVATION),
)
_declare(
    d.Settlement,
    *_by(
        "combat.referee.settlement.Settling.steps",
        _yes(R.BEGAN, "Round {round} begins to settle.",
             "The referee grants, pays, runs the turns and decays; other requests wait."),
        _yes(R.SETTLED, "Round {round} is settled.",
             rule="Once the battle is decided, the rest of the round is skipped."),
        _yes(R.WAITING, "Round {round} waits for an open turn.", "Its owner ends the turn."),
        _no(R.TURN_OPEN, "Round {round} is still waiting for an open turn."),
    ),
    public="", own=None, workings="breakdown", drawn=None,
)
_declare(
    d.Reloading,
    *_by(
        "combat.referee.reloading.reload",
        _yes(R.RELOADED, "The rules are reloaded.",
             "Permanent statuses take their new definitions. What runs keeps its own."),
        _no(R.INVALID, "The new rules are refused whole."),
    ),
    public="attributes", own=None, workings=None, drawn=None,
)
_declare(
    d.RosterChange,
    *_by(
        "combat.referee.arrivals.admit",
        _yes(R.JOINED, "{who} joins the battle.", "Its actors run until it leaves."),
        _no(R.INVALID, "The newcomer does not fit the rules."),
        _no(R.TOO_MANY, "The battle has too many combatants to take another."),
    ),
    *_by(
        "combat.referee.arrivals.leave",
        _yes(R.LEFT, "{who} leaves the battle.", _DEPART),
    ),
    *_by(
        "combat.combatant.life.Life.revive",
        _yes(R.REVIVED, "{by}'s {via} revives {who}, at health {health}."),
    ),
    public="who fighter by via health", own=None, workings="problems", drawn=_lane(Lane.HEALTH),
)
_declare(
    d.Outcome,
    *_by(
        "combat.referee.actor.Referee.begin",
        _yes(R.BEGAN, "The battle begins.", "The referee ends it."),
    ),
    *_by(
        "combat.referee.order.judge_victory",
        _yes(R.WON, "The {winner} side wins.", _OVER),
        _yes(R.DRAWN, "The battle is a draw: no side stands, or two claim it.", _OVER),
        _yes(R.STOPPED, "The host stops the battle.", _OVER),
        _no(R.INVALID, "The rules have no side {winner} to win."),
    ),
    public="winner", own=None, workings="", drawn=None,
)
_declare(
    d.Snapshot,
    *_by(
        "combat.combatant.actor.Combatant.snapshot",
        _yes(R.ASKED, "{who} is at health {health}, in the phase {phase}.", _NOTHING),
    ),
    public=None, own=None, workings=None, drawn=None,
)
_declare(
    d.Resumption,
    *_by(
        "actors.hosting.recovery.recover",
        _yes(R.RESUMED, "The battle goes on under revision {revision} of the engine."),
    ),
    public=None, own=None, workings=None, drawn=None,
)
_declare(
    d.Picked,
    *_by(
        "actors.engine.waves.Engine.next_wave",
        _yes(R.REORDERED, "Of {pending} pending messages, delivery picks {picks}.",
             "The others stay pending."),
    ),
    public=None, own=None, workings=None, drawn=None,
)
# fmt: on

if _undeclared := {each.event for each in d.Decision.__subclasses__()} - KINDS.keys():
    raise TypeError(f"the catalogue lacks the decision {min(_undeclared)}")


def explain(event: str, reason: str) -> Explanation:
    """The catalogue's entry for a record. Raises `KeyError` for a pair that no battle writes."""
    return CATALOGUE.get((event, reason)) or CATALOGUE[ANY_COMMAND, reason]
