"""Following a battle's records, to keep the state that `battle.save()` would give.

Most changes have a record, and are made as it is followed. Two have none: a wait reaches its last
tick, and a leaver's actors stop. They are made when the log shows that the battle had come to
rest, which is when more inputs enter; or when the caller, who may know sooner, says `rest`.
"""

from typing import assert_never

from tiltyard.messages import Command, Fact, Phase, Press, Reason, Wait
from tiltyard.messages import decisions as d
from tiltyard.messages.commands import About
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.landings import Cause
from tiltyard.messages.state import BattleState, Remembered, WaitingFact, id_key

from ..entries import Entry, Header, given
from .members import MemberBooks
from .provenance import Aspect, Provenance
from .statuses import StatusBooks


class Reconstruction:
    """Show it every entry of one log, in order. `state` changes in place.

    `leaving` are those who have left, but are still members until the battle is next quiet.
    An entry that does not fit those before it raises a `LookupError` or a `ValueError`.
    """

    def __init__(self, header: Header) -> None:
        self.state = BattleState(
            id=header.battle, seed=header.seed, meta=header.meta, rules=header.rules
        )
        self.provenance = Provenance()
        self.leaving: list[int] = []
        self._members: dict[int, MemberBooks] = {}
        self._statuses = StatusBooks(self.state, self.provenance)
        self._undecided: dict[int, Command] = {}  # by the `seq` of their inputs
        self._waits_until = 0
        self._held_back = False

    def follow(self, entry: Entry) -> None:
        if opens_batch(entry):
            self._quiet()
        state = self.state
        state.records, state.tick = entry.seq + 1, entry.tick
        self.provenance.begin(entry.seq)
        self._held_back = holds_back(entry)
        self._apply(entry)
        if input := entry.decides:
            self._decide(input, entry)

    def rest(self) -> BattleState:
        """The state, for a caller who knows that the battle is now waiting for inputs."""
        self.state.tick = max(self.state.tick, self._waits_until)
        self._quiet()
        return self.state

    def _quiet(self) -> None:
        if self._held_back:
            return
        self._statuses.replaced.clear()
        for who in self.leaving:
            del self.state.members[who], self._members[who]
            self.state.ids.disown(who, self.state.rules.limits.command_ids)
        self.leaving.clear()

    def _apply(self, entry: Entry) -> None:
        state, members, decision = self.state, self._members, entry.decision
        reason = decision.reason
        match decision:
            case d.Entered():
                if reason is Reason.RECEIVED:
                    self._enter(given(entry.input), entry)
            case d.Judgement():
                if reason is Reason.HELD_EARLY:
                    members[decision.who].hold_early(decision)
            case d.Landing():
                members[decision.who].land(decision)
            case d.Activation():
                if reason is Reason.STARTED:
                    members[decision.who].start(decision, entry, state.rules)
            case d.Presentation():
                if reason is Reason.PRESENTED:
                    members[decision.who].present(decision, entry.seq)
            case d.Ended():
                members[decision.who].end(decision)
            case d.Subscription():
                members[decision.who].listen(decision, state.rules.limits.listeners)
            case d.Holding():
                members[decision.who].hold(decision, entry.seq)
            case d.Fixing():
                members[decision.who].fix(decision)
            case d.TagEdge():
                edge = self.provenance.set if reason is Reason.GAINED else self.provenance.remove
                edge(decision.who, Aspect.TAG, decision.tag)
            case d.Buffering():
                self._buffer(decision, entry)
            case d.Hit():
                members[decision.who].set_health(decision.health)
                self._statuses.absorb(decision)
                if decision.terms and decision.terms.die is not None:
                    state.members[decision.who].combatant.rolls += 1
            case d.HookCall():
                # The die is rolled before the formula is asked, and its failure leaves no hit.
                failed = decision.kind == "formula" and reason is Reason.FAILED
                if failed and self._statuses.armour(decision.who) > 0:
                    state.members[decision.who].combatant.rolls += 1
            case d.Healing():
                members[decision.who].set_health(decision.health)
            case d.ResourceChange():
                if reason is Reason.CHANGED:
                    members[decision.who].set_resource(decision.name, decision.after)
            case d.Death():
                members[decision.who].die()
            case d.FactTaken():
                if reason is Reason.QUEUED:
                    self._take_fact(entry)
            case d.Granting():
                self._statuses.grant(decision)
            case d.Decay():
                self._statuses.decay()
            case d.Removal():
                if decision.instance is not None:
                    self._statuses.remove(decision.who, decision.instance)
            case d.Reloading():
                if reason is Reason.RELOADED:
                    self._statuses.reload(decision)
            case d.Settlement(reason=Reason.BEGAN):
                state.referee.facts = []
            case d.Settlement():
                state.referee.grants, state.referee.earlier_grants = [], 0
                state.round += 1
            case d.RosterChange():
                self._change_roster(decision)
            case d.Outcome():
                if reason is not Reason.BEGAN:
                    state.outcome = decision
                    self.provenance.set(0, Aspect.OUTCOME)
            case (
                d.Refusal()
                | d.Interruption()
                | d.Cancellation()
                | d.Miss()
                | d.Trigger()
                | d.Applied()
                | d.Payout()
                | d.Turn()
                | d.Snapshot()
                | d.Picked()
            ):
                pass  # Whatever these lead to has a record of its own.
            case _:
                assert_never(decision)

    def _enter(self, command: Command, entry: Entry) -> None:
        state = self.state
        self._undecided[entry.seq] = command
        if isinstance(command, Wait) and entry.answers:  # Once it is over, the referee answers.
            self._waits_until = entry.tick + command.ticks
        if command.id is not None and not isinstance(command, Fact):
            who = command.who if isinstance(command, About) else 0
            owner = who if who in state.members else 0
            state.ids.add(Remembered(command, entry.seq), owner, state.rules.limits.command_ids)

    def _decide(self, input: int, entry: Entry) -> None:
        command = self._undecided.get(input) if entry.queues else self._undecided.pop(input, None)
        if command is None or command.id is None:
            return
        self.provenance.set(0, Aspect.ANSWER, input)
        key, record = id_key(command), entry.record()
        if (book := self.state.ids.find(key)) and (first := book[key]).input == input:
            answers = (record, None) if entry.answers else (first.answer, record)
            book[key] = Remembered(command, input, *answers)

    def _buffer(self, decision: d.Buffering, entry: Entry) -> None:
        member = self._members[decision.who]
        if decision.phase_after is Phase.IDLE:
            member.unqueue(decision.action)
        elif entry.queues:
            press = self._undecided[given(entry.decides)]
            if not isinstance(press, Press):
                raise ValueError(f"it queues a {press.do}")
            member.queue(decision, press, entry.decides)

    def _take_fact(self, entry: Entry) -> None:
        referee, fact = self.state.referee, self._undecided[given(entry.answers)]
        if not isinstance(fact, Fact):
            raise ValueError(f"it takes a {fact.do} for a fact")
        side = self.state.members[fact.who].combatant.fighter.side
        origin = Attribution(fact.source, fact.cell, entry.round, fact.who, fact.id, entry.answers)
        referee.facts.append(WaitingFact(fact, side, origin, Cause(entry.seq)))
        if fact.id is not None:
            referee.fact_ids.add(fact.id)
            self.provenance.set(0, Aspect.FACT_ID, fact.id)

    def _change_roster(self, change: d.RosterChange) -> None:
        if change.reason is Reason.JOINED:
            who = self.state.referee.spawned = given(change.who)
            self._members[who] = MemberBooks.joining(who, given(change.fighter), self.provenance)
            self.state.members[who] = self._members[who].member
        elif change.reason is Reason.LEFT:
            self.leaving.append(self._members[given(change.who)].who)
            self.provenance.set(given(change.who), Aspect.LIFE)


def opens_batch(entry: Entry) -> bool:
    """Whether it is the first of the inputs that entered together."""
    return isinstance(entry.decision, d.Entered) and entry.decision.batch == entry.seq


def holds_back(entry: Entry) -> bool:
    """Whether delivery held every message back here, so that ticks or inputs could cut in."""
    return isinstance(entry.decision, d.Picked) and not entry.decision.picks
