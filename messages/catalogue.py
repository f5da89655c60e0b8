"""What each reason means: its sentence, the function that decides it, and who cleans up next.

A sentence is a format string over its record's fields. `decided_by` is a dotted name under
`tiltyard`. A reason of arbitration also states its `rule`. The docs' list of reasons is made from
this table.
"""

from collections.abc import Iterator

from attrs import frozen

from .reasons import Reason as R

ANY_COMMAND = "*"


@frozen
class Explanation:
    event: str
    reason: R
    sentence: str
    decided_by: str
    next: str
    refuses: bool
    rule: str | None = None


_NOTHING = "Nobody: nothing changed."
_DONE = "Nobody: it is complete."
_BY_SOURCE = "The combatant releases the instance's holds and tells its listeners."
_RELEASE = "The buffer releases the press once, when the instance ends."
_DECAY = "The pool removes the instance when it decays to zero."
_UNHOLD = "The owner releases the tags that the instance held."
_OVER = "Combatants end their instances, and the pool empties."
_DEPART = "The combatant ends its instances and holds; the pool removes its statuses."

_Line = tuple[R, str, str, bool, str | None]


def _yes(reason: R, sentence: str, next: str = _DONE, *, rule: str | None = None) -> _Line:
    return reason, sentence, next, False, rule


def _no(reason: R, sentence: str, next: str = _NOTHING, *, rule: str | None = None) -> _Line:
    return reason, sentence, next, True, rule


def _under(event: str, decided_by: str, *lines: _Line) -> Iterator[Explanation]:
    for reason, sentence, next, refuses, rule in lines:
        yield Explanation(event, reason, sentence, decided_by, next, refuses, rule)


# fmt: off
_EXPLANATIONS = (
    *_under(
        ANY_COMMAND, "combat.outbox.Outbox.refuse",
        _no(R.BATTLE_OVER, "The battle is over, so the command is refused."),
        _no(R.UNKNOWN_COMBATANT, "No combatant in the battle has the number in the command."),
    ),
    *_under(
        "input", "actors.engine.intake.Intake.enter",
        _yes(R.RECEIVED, "The input {do} enters.", "Its actor owes it exactly one answer."),
        _yes(R.REPEATED, "The id {id} was seen before, so it gets the first answer.", _NOTHING),
        _no(R.ID_CONFLICT, "The id {id} was given to another command, so this {do} is refused."),
        _no(R.OVERLOADED, "Too many inputs are waiting, so this {do} is refused."),
        _no(R.CHAIN_LIMIT, "Listeners kept answering each other, so this {do} is refused."),
    ),
    *_under(
        "activation", "combat.combatant.performer.Performer.start",
        _yes(R.STARTED, "{who} starts {ability} as action {action}.",
             "The combatant cancels lower instances, and ends this one exactly once.",
             rule="A press starts if it passes every check: priority, tags, health, cost, "
                  "cooldown, target."),
    ),
    *_under(
        "activation", "combat.combatant.arbitration.Arbiter.blockers",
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
        _no(R.FAILED, "{who} cannot start {ability}: one of its expressions has no value."),
        _no(R.TOO_MANY, "{who} cannot start {ability}: too many instances are running."),
    ),
    *_under(
        "activation", "combat.combatant.presses.Presses.judge",
        _no(R.UNKNOWN_ABILITY, "{who} has no ability {ability}."),
        _no(R.DEAD, "{who} is dead and cannot start {ability}."),
    ),
    *_under(
        "buffer", "combat.input.window.judge",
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
    *_under(
        "buffer", "combat.input.buffer.InputBuffer._let_go",
        _yes(R.RELEASED, "{who}'s buffer releases {ability}.",
             "The combatant checks it afresh, ahead of later presses.",
             rule="When the current ability ends, the queued press goes to direct "
                  "activation, once."),
    ),
    *_under(
        "buffer", "combat.input.buffer.InputBuffer._drop",
        _no(R.DROPPED, "{who}'s queued {ability} is dropped ({because}).", _DONE,
            rule="A queued press is dropped if another displaces it, or its owner or the "
                 "battle is gone."),
    ),
    *_under(
        "interrupt", "combat.combatant.arbitration.judge_interrupt",
        _yes(R.INTERRUPTED, "An interrupt catches {who}'s {ability}.", _BY_SOURCE,
             rule="An interrupt ends an ability whose priority is in its range and at most "
                  "its strength."),
        _no(R.OUT_OF_RANGE, "{who}'s {ability}, priority {priority}, is outside the range.",
            rule="An interrupt spares a priority outside its range."),
        _no(R.TOO_WEAK, "{who}'s {ability}, priority {priority}, resists strength {strength}.",
            rule="An interrupt spares a priority above its strength."),
    ),
    *_under(
        "interrupt", "combat.combatant.performer.Performer.interrupt",
        _no(R.NOTHING_RUNNING, "{who} is doing nothing that could be interrupted."),
    ),
    *_under(
        "cancel", "combat.combatant.performer.Performer.cancel",
        _yes(R.ACCEPTED, "{who} cancels action {action}.", _BY_SOURCE),
        _no(R.STALE_ACTION, "{who} cannot cancel action {action}: it is not running."),
    ),
    *_under(
        "ended", "combat.combatant.performer.Performer.end",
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
    *_under(
        "subscription", "combat.combatant.subscriptions.Subscriptions.subscribe",
        _yes(R.SUBSCRIBED, "{listener} listens to {who}'s action {action}.",
             "The combatant unsubscribes it when the instance ends."),
        _yes(R.ALREADY_ENDED, "{listener} is told that {who}'s action {action} has ended."),
        _no(R.UNKNOWN_ACTION, "{who} has started no action {action} to listen to."),
        _no(R.WITHDRAWN, "{listener} unsubscribed before its subscription arrived."),
        _no(R.TOO_MANY, "{who}'s action {action} has too many listeners."),
    ),
    *_under(
        "subscription", "combat.combatant.subscriptions.Subscriptions.unsubscribe",
        _yes(R.UNSUBSCRIBED, "{listener} stops listening to {who}'s action {action}."),
        _no(R.NOT_SUBSCRIBED, "{listener} is not listening to {who}'s action {action}."),
    ),
    *_under(
        "subscription", "actors.engine.listeners.Listeners.take",
        _yes(R.RAISED, "{listener} raised {error}, and is not called again."),
    ),
    *_under(
        "hold", "combat.combatant.holds.Holds.hold",
        _yes(R.HELD, "{source} holds {tag} on {who}.", "That source releases it, and no other."),
        _no(R.ALREADY_HELD, "{source} already holds {tag} on {who}, and keeps its first expiry."),
        _no(R.TOO_MANY, "{who} has too many holds to take {tag}."),
        _no(R.DEAD, "{who} is dead and takes no hold of {tag}."),
    ),
    *_under(
        "hold", "combat.combatant.pipeline.Pipeline._hold",
        _no(R.SOURCE_ENDED, "{source} ended before its hold of {tag} reached {who}."),
    ),
    *_under(
        "hold", "combat.combatant.holds.Holds.release",
        _yes(R.RELEASED, "{source} lets go of {tag} on {who} ({because})."),
        _no(R.NOTHING_HELD, "{source} holds nothing on {who}."),
    ),
    *_under(
        "fix", "combat.combatant.holds.Holds.fix",
        _yes(R.FIXED, "{tag} is fixed on {who}.", "Only an unfix removes it."),
        _yes(R.UNFIXED, "{tag} is no longer fixed on {who}."),
        _no(R.UNCHANGED, "{tag} was already so on {who}."),
        _no(R.TOO_MANY, "{who} has too many tags to fix {tag}."),
    ),
    *_under(
        "tag", "combat.combatant.holds.Holds._publish",
        _yes(R.GAINED, "{who} gains {tag}.", "It is lost when its last source lets go."),
        _yes(R.LOST, "{who} loses {tag}."),
    ),
    *_under(
        "presentation", "combat.animation.bridge.AnimationBridge._present",
        _yes(R.PRESENTED, "{who} shows the clip {clip} for action {action}.",
             "The bridge clears the request; the clip's proposals carry this id."),
    ),
    *_under(
        "presentation", "combat.animation.bridge.AnimationBridge._receive",
        _no(R.STALE_SNAPSHOT, "{who} has shown action {shown}, so {action} is not shown."),
    ),
    *_under(
        "animation", "combat.combatant.proposals.judge_proposal",
        _yes(R.ACCEPTED, "{who}'s clip {clip} reaches its {name}.",
             "The combatant lands it, after any earlier marker."),
        _no(R.STALE_ACTION, "{who}'s {name} of action {action} is stale: that is not running."),
        _no(R.WRONG_CLIP, "{who}'s action {action} plays {expected}, not {clip}."),
        _no(R.UNKNOWN_MARKER, "{who}'s clip {clip} has no marker {name}."),
        _no(R.DUPLICATE, "{who}'s {name} of action {action} was already proposed or has landed."),
        _yes(R.HELD_EARLY, "{who}'s {name} of action {action} is early, and held until {due}.",
             "The combatant lands it at its own tick."),
    ),
    *_under(
        "marker", "combat.combatant.performer.Performer._land",
        _yes(R.LANDED, "{who}'s {ability} lands its {name}.", "The referee aims its effects."),
    ),
    *_under(
        "damage", "combat.combatant.hits.Hits.take",
        _yes(R.DEALT, "{by}'s {via} deals {amount} to {who}: health {before} to {health}."),
        _no(R.MISSED, "{by}'s {via} misses {who}.",
            "The referee spares it the rest of the landing.",
            rule="A hit misses if the term `miss` of the rules' `[damage]` is true."),
        _no(R.DEAD, "{by}'s {via} finds {who} dead."),
    ),
    *_under(
        "heal", "combat.combatant.pipeline.Pipeline._heal",
        _yes(R.HEALED, "{by}'s {via} heals {who}: health {before} to {health}."),
        _no(R.DEAD, "{by}'s {via} cannot heal {who}, who is dead."),
    ),
    *_under(
        "resource", "combat.combatant.pipeline.Pipeline._resource",
        _yes(R.CHANGED, "{via} takes {who}'s {name} from {before} to {after}."),
        _no(R.NO_SUCH_RESOURCE, "{who} has no {name} for {via} to change."),
    ),
    *_under(
        "effect", "combat.combatant.pipeline.Pipeline._stopped",
        _no(R.GATED, "{who} is shielded by the gate from the {effect} of {by}'s {via}."),
        _no(R.CONDITION_UNMET, "{who} does not meet the condition of {via}'s {effect}.",
            rule="An effect takes place only if its target meets its `when`, and its `if` holds."),
        _no(R.FAILED, "The {effect} of {by}'s {via} cannot be worked out: {formula} {error}."),
        _no(R.ALIVE, "The {effect} of {by}'s {via} finds {who} alive."),
        _no(R.DEAD, "The {effect} of {by}'s {via} finds {who} dead."),
    ),
    *_under(
        "effect", "combat.referee.landings.Resolution.land",
        _no(R.NO_TARGET, "The {effect} of {by}'s {via} finds no target."),
        _no(R.MISSED, "{who} is spared the {effect} of {by}'s {via}, which has missed."),
        _no(R.BATTLE_OVER, "The {effect} of {by}'s {via} comes after the battle's end."),
    ),
    *_under(
        "trigger", "combat.referee.reactions.judge",
        _yes(R.FIRED, "{who}'s {status} reacts on {on}.", "The referee aims its effects."),
        _no(R.CHAIN_LIMIT, "The chain of reactions stops at {who}'s {status}, {depth} deep.",
            rule="A chain of reactions is at most `limits.chain_depth` deep, and its branches "
                 "share one budget."),
        _no(R.CONDITION_UNMET, "{who}'s {status} does not react on {on}: {formula} does not hold.",
            rule="A trigger fires only if its `if` holds. One that reads `target` needs one."),
        _no(R.ON_COOLDOWN, "{who}'s {status} cannot react on {on} again until tick {ready}.",
            rule="A trigger with a `cooldown` rests for so many ticks after it fires."),
        _no(R.SELF_TRIGGERED, "{who}'s {status} does not react on what it set off itself.",
            rule="A trigger does not fire on anything that it set off, however indirectly, "
                 "unless it `chains`."),
    ),
    *_under(
        "apply", "combat.combatant.actor.Combatant._apply",
        _yes(R.FIRED, "The host fires effects as {who}.", "The referee aims them."),
        _no(R.INVALID, "The effects to fire as {who} do not fit the rules."),
    ),
    *_under(
        "hook", "combat.hooks.HookCaller.call",
        _yes(R.ANSWERED, "The {kind} hook {hook} answers."),
        _no(R.FAILED, "The {kind} hook {hook} fails, which costs its effect: {error}."),
    ),
    *_under(
        "hook", "combat.hooks.HookCaller.lacks",
        _yes(R.FOUND, "The host has given the {kind} hook {hook}, which a reload names."),
        _no(R.MISSING, "The host has not given the {kind} hook {hook}, which a reload names."),
    ),
    *_under(
        "base", "combat.combatant.pipeline.Pipeline._attribute",
        _yes(R.CHANGED, "{by}'s {via} adds {amount} to the base of {who}'s {name}.",
             "The combatant works its attributes out afresh."),
        _no(R.INVALID, "The rules no longer have the attribute {name} for {via} to change."),
    ),
    *_under(
        "attribute", "combat.combatant.vitals.Vitals.reckon",
        _yes(R.CHANGED, "{who}'s {name} goes from {before} to {after}.",
             rule="An attribute is (base + each `add`) x (100 + each `percent`)% x each `scale`%, "
                  "or else the newest `set`; rounded down, then held to its bounds."),
    ),
    *_under(
        "cooldown", "combat.combatant.cooldowns.Cooldowns.shorten",
        _yes(R.SHORTENED, "{by}'s {via} takes {amount} ticks off {who}'s cooldown of {group}."),
        _no(R.UNCHANGED, "{who}'s {group} is not cooling down, so {via} takes nothing off."),
    ),
    *_under(
        "claim", "combat.combatant.pipeline.Pipeline._apply",
        _yes(R.CLAIMED, "{by}'s {via} claims the battle for the {side} side.",
             "The referee ends the battle when it next judges victory."),
    ),
    *_under(
        "delay", "combat.referee.delays.postpone",
        _yes(R.POSTPONED, "{who}'s {via} will land at tick {due}.",
             "The referee lands it then, whatever becomes of its caster."),
        _no(R.TOO_MANY, "{who} has too many landings waiting for {via} to join them."),
    ),
    *_under(
        "delay", "combat.referee.delays.arrive",
        _yes(R.ARRIVED, "{who}'s delayed {via} lands.", "The referee aims its effects."),
    ),
    *_under(
        "dice", "combat.dice.Dice.roll",
        _yes(R.ROLLED, "Dice are rolled: {count} now, and {total} by this roller in all."),
    ),
    *_under(
        "expression", "combat.situation.miscalculated",
        _no(R.FAILED, "For {who}, {formula} {error}, and so counts as 0."),
    ),
    *_under(
        "death", "combat.combatant.life.Life.die",
        _yes(R.NO_HEALTH, "{who} dies.", _DEPART),
    ),
    *_under(
        "fact", "combat.referee.facts.take_fact",
        _yes(R.QUEUED, "{who} reports a {source}, worth {status}.",
             "The next settlement turns it into grants."),
        _no(R.DUPLICATE, "The fact {command} was reported before."),
        _no(R.UNKNOWN_SOURCE, "The rules declare no source {source}."),
        _no(R.TOO_MANY, "Too many facts are waiting or remembered to take this {source}."),
    ),
    *_under(
        "grant", "combat.statuses.pool.StatusPool.grant",
        _yes(R.CREATED, "{who} gets {status}, with {remaining} to go.", _DECAY),
        _yes(R.STACKED, "{who}'s {status} rises to {stacks}.", _DECAY),
        _yes(R.EXTENDED, "{who}'s {status} is extended, with {remaining} to go.", _DECAY),
        _yes(R.REFRESHED, "{who}'s {status} is refreshed at {stacks}, with {remaining} to go.",
             _DECAY),
        _no(R.GATED, "A grant of {status} is wasted: {who} is shielded by the gate."),
        _no(R.FAILED, "A grant of {status} to {who} is wasted: its numbers cannot be worked out."),
        _no(R.INVALID, "A grant of {status} to {who} is longer than its row allows."),
        _no(R.AT_MAX_STACK, "A grant of {status} is wasted: {who} is at the cap of {max_stack}."),
        _no(R.UNKNOWN_STATUS, "The table has no status {status}."),
        _no(R.WRONG_SIDE, "{status} is not for {who}'s side."),
        _no(R.DEAD, "{who} is dead and cannot be granted {status}."),
        _no(R.NO_TARGET, "Nobody is there to be granted {status}."),
        _no(R.TOO_MANY, "{who} has too many statuses to take {status}."),
    ),
    *_under(
        "payout", "combat.referee.payouts.pay",
        _yes(R.PAID, "{who}'s {status} pays {value} {unit}.",
             "The referee fires its payout effects; the pool decays it after the turns."),
    ),
    *_under(
        "decay", "combat.statuses.pool.StatusPool.decay",
        _yes(R.DECAYED, "Statuses count the settlement: {removed} of {instances} run out.",
             _UNHOLD),
    ),
    *_under(
        "status_removed", "combat.statuses.actor.PoolActor._remove",
        _yes(R.EXPIRED, "{who}'s {status} runs out.", _UNHOLD),
        _yes(R.DISPELLED, "{who}'s {status} is dispelled.", _UNHOLD),
        _yes(R.DEPLETED, "{who}'s {status} is used up.", _UNHOLD),
        _yes(R.DIED, "{who}'s {status} goes with its owner's death."),
        _yes(R.LEFT, "{who}'s {status} goes as its owner leaves."),
        _yes(R.BATTLE_OVER, "{who}'s {status} goes with the battle.", _UNHOLD),
        _no(R.NOTHING_TO_REMOVE, "{who} has no {status} to remove."),
    ),
    *_under(
        "layer", "combat.statuses.actor.PoolActor._shed",
        _yes(R.EXPIRED, "A layer of {who}'s {status} runs out, which leaves {stacks}.", _DECAY),
        _yes(R.DISPELLED, "{who}'s {status} loses {lost} of its layers, which leaves {stacks}.",
             _DECAY),
    ),
    *_under(
        "countdown", "combat.referee.settlement.Settling._turn",
        _yes(R.COUNTED, "{who}'s statuses count the turn.", "The pool removes those that run out."),
    ),
    *_under(
        "plan", "combat.referee.commands.obey",
        _yes(R.PLANNED, "{who} plans {ability}.", "Its next turn judges that as a press."),
    ),
    *_under(
        "turn", "combat.combatant.turns.Turns.take",
        _yes(R.STRUCK, "{who} strikes with its round attack.", "The referee aims it."),
        _yes(R.USED, "{who} spends its turn on {ability}.", "The combatant starts it."),
        _no(R.LOST, "{who} loses its turn: nothing that it planned or lists can start.",
            rule="A turn is lost if the rules' `turn_requires` is not met, or what it was meant "
                 "for cannot start. It still counts, and fires its triggers."),
    ),
    *_under(
        "settlement", "combat.referee.settlement.Settling.steps",
        _yes(R.BEGAN, "Round {round} begins to settle.",
             "The referee grants, pays, runs the turns and decays; other requests wait."),
        _yes(R.SETTLED, "Round {round} is settled."),
    ),
    *_under(
        "reload", "combat.referee.reloading.reload",
        _yes(R.RELOADED, "The rules are reloaded. What has begun keeps what it began with."),
        _no(R.INVALID, "The new rules are refused whole."),
    ),
    *_under(
        "roster", "combat.referee.arrivals.admit",
        _yes(R.JOINED, "{who} joins the battle.", "Its actors run until it leaves."),
        _no(R.INVALID, "The newcomer does not fit the rules."),
        _no(R.TOO_MANY, "The battle has too many combatants to take another."),
    ),
    *_under(
        "roster", "combat.referee.arrivals.leave",
        _yes(R.LEFT, "{who} leaves the battle.", _DEPART),
    ),
    *_under(
        "roster", "combat.combatant.life.Life.revive",
        _yes(R.REVIVED, "{by}'s {via} revives {who}, at health {health}."),
    ),
    *_under(
        "battle", "combat.referee.actor.Referee.begin",
        _yes(R.BEGAN, "The battle begins.", "The referee ends it."),
    ),
    *_under(
        "battle", "combat.referee.victory.judge_victory",
        _yes(R.WON, "The {winner} side wins.", _OVER),
        _yes(R.DRAWN, "The battle is a draw: no side stands, or two claim it.", _OVER),
        _yes(R.STOPPED, "The host stops the battle.", _OVER),
        _no(R.INVALID, "The rules have no side {winner} to win."),
    ),
    *_under(
        "snapshot", "combat.combatant.actor.Combatant.snapshot",
        _yes(R.ASKED, "{who} is at health {health}, in the phase {phase}.", _NOTHING),
    ),
    *_under(
        "engine", "actors.hosting.recovery.recover",
        _yes(R.RESUMED, "The battle goes on under revision {revision} of the engine."),
    ),
    *_under(
        "delivery", "actors.engine.waves.Engine.next_wave",
        _yes(R.REORDERED, "Of {pending} pending messages, delivery picks {picks}.",
             "The others stay pending."),
    ),
)
# fmt: on

CATALOGUE = {(line.event, line.reason.value): line for line in _EXPLANATIONS}


def explain(event: str, reason: str) -> Explanation:
    """The catalogue's entry for a record. Raises `KeyError` for a pair that no battle writes."""
    return CATALOGUE.get((event, reason)) or CATALOGUE[ANY_COMMAND, reason]
