"""Following a battle's records, to keep the state that `battle.save()` would give.

Most changes are made as their record is followed. Three happen later, with no record of their own:

- A wait moves time on to its last tick.
- An ability that has reached its length stops counting as running, though its `ended` record waits
  for its animation.
- A combatant that has left is removed at the next rest.
"""

from bisect import insort
from collections.abc import Iterator, Sequence
from typing import assert_never

from tiltyard.messages import (
    Ability,
    Command,
    Fact,
    Phase,
    Plan,
    Press,
    Reason,
    Rules,
    Status,
    Wait,
)
from tiltyard.messages import decisions as d
from tiltyard.messages.commands import About
from tiltyard.messages.copying import copied
from tiltyard.messages.evidence import Attribution, Terms
from tiltyard.messages.ids import IdMemory
from tiltyard.messages.landings import Cause
from tiltyard.messages.state import BattleState, Delayed, OpenTurn, WaitingFact
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH

from ..entries import Entry, Header, given
from ..older.entries import upgrader_for
from .members import MemberBooks
from .provenance import Aspect, Provenance
from .statuses import ACCEPTED, StatusBooks


class Reconstruction:
    """Start from a header or a state, and call `follow` with every later entry, in order.

    `state` changes in place, except that a resumption replaces it. `leaving` are the combatants
    that have left, but are still members until the next rest. The latest wait ends at the tick
    `waits_until`. An entry that does not fit those before it raises `LookupError` or `ValueError`.

    With `light`, it remembers no command ids and no provenance, so its memory does not grow.
    """

    def __init__(
        self, start: Header | BattleState, *, light: bool = False, revision: int | None = None
    ) -> None:
        self.provenance = Provenance(remembers=not light)
        self._light = light
        if isinstance(start, Header):
            revision, start = start.revision, start.first_state
        self._start = start
        self._begin(start, revision)

    def _begin(self, saved: BattleState, revision: int | None) -> None:
        known = self.provenance
        state = self.state = copied(saved)
        self.revision = revision
        self.leaving: list[int] = []
        self.waits_until = 0
        self._older = upgrader_for(revision)
        self._members = {who: MemberBooks(who, each, known) for who, each in state.members.items()}
        self._statuses = StatusBooks(state, known)
        self._ids = None if self._light else IdMemory(state)
        self._undecided: dict[int, Command] = {  # by the `seq` of their inputs
            queued.input: queued.press
            for member in state.members.values()
            if (queued := member.buffer.queued) and queued.input
        }
        self._replaced: list[Rules] = []  # by reloads, since the last rest
        self._busy: set[int] = {*state.members}  # all who may have an instance running
        # Of the settlement under way.
        self._facts = 0
        self._plans: dict[int, tuple[Plan, Cause | None]] = {}
        self.at_rest = True

    def follow(self, entry: Entry) -> None:
        self.provenance.begin(entry.seq)
        if self.at_rest:
            self.state.tick = entry.tick if entry.input else self.state.tick
            self._come_to_rest()
        self.state.records, self.state.tick = entry.seq + 1, entry.tick
        self.at_rest = entry.at_rest
        if self._older:
            for each in self._older.upgraded(entry, self.state):
                self._apply(each)
        else:
            self._apply(entry)
        if input := entry.decides:
            self._decide(input, entry)

    def rest(self, *, paused: bool = False) -> BattleState:
        """The state, for a caller who knows that the battle is now waiting for inputs.

        Time moves on to the end of the latest wait. With `paused`, it stays at the latest entry.
        """
        if not paused:
            self.state.tick = max(self.state.tick, self.waits_until)
        if self.at_rest:
            self._come_to_rest()
        return self.state

    def _come_to_rest(self) -> None:
        self._replaced.clear()
        while self.leaving:
            who = self.leaving.pop(0)
            self.state.remove_member(who)
            del self._members[who]
            self._busy.discard(who)
            if self._ids:
                self._ids.disown(who)
        for who in sorted(self._busy):
            if self._members[who].member.combatant.running:
                self._outlast(who)
            else:
                self._busy.remove(who)

    def _outlast(self, who: int, up_to: int | None = None) -> None:
        """Move the abilities that have reached their length from `running` to `finishing`.

        With `up_to`, abilities with a later action id are left alone.
        """
        if self._older and self._older.runs_past_its_length:
            return
        member = self._members[who]
        for each in tuple(member.member.combatant.running.values()):
            if each.ends <= self.state.tick and (up_to is None or each.action <= up_to):
                member.await_finish(each.action)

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
            case d.MarkerReached():
                members[decision.who].land(decision)
            case d.Activation():
                if reason is Reason.STARTED:
                    members[decision.who].start(decision, entry, self._ability(decision))
                    self._busy.add(decision.who)
            case d.Presentation():
                if reason is Reason.PRESENTED:
                    members[decision.who].present(decision, entry.seq)
            case d.Ended():
                if reason in (Reason.COMPLETED, Reason.TIMED_OUT):
                    self._outlast(decision.who, decision.action)
                members[decision.who].end(decision)
            case d.Subscription():
                if decision.ending is Reason.COMPLETED:
                    self._outlast(decision.who, decision.action)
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
                if isinstance(decision.terms, Terms) and decision.terms.die is not None:
                    state.members[decision.who].combatant.rolls += 1
            case d.HookCall():
                called = reason in (Reason.ANSWERED, Reason.FAILED)
                state.hook_calls += called and decision.kind != "check"
            case d.Rolling(who=int(who)):
                state.members[who].combatant.rolls = decision.total
            case d.Rolling():
                state.referee.rolls = decision.total
            case d.Healing():
                members[decision.who].set_health(decision.health)
            case d.ResourceChange():
                if reason is Reason.CHANGED:
                    members[decision.who].set_resource(decision.name, decision.after)
            case d.AttributeChange():
                members[decision.who].change_attribute(decision)
            case d.BaseChange():
                if reason is Reason.CHANGED:
                    members[decision.who].change_base(decision)
            case d.CooldownChange():
                if reason is Reason.SHORTENED:
                    members[decision.who].shorten_cooldown(decision)
            case d.Death():
                members[decision.who].set_alive(False)
            case d.FactTaken():
                if reason is Reason.QUEUED:
                    self._take_fact(entry)
            case d.Planning():
                if reason is Reason.PLANNED:
                    self._plan(entry)
            case d.Redefining():
                self._statuses.redefine(decision)
            case d.Delay():
                self._delay(decision, entry)
            case d.Granting():
                state.referee.note_grant(decision)
                if reason in ACCEPTED:
                    self._grant(decision)
            case d.Triggering():
                if decision.times is not None:
                    self._statuses.use(decision)
            case d.Decay():
                self._statuses.decay()
            case d.Countdown():
                self._statuses.count(decision.who, decision.instances)
            case d.LayerLoss():
                self._statuses.shed(decision)
            case d.Removal():
                if decision.instance is not None:
                    self._statuses.remove(decision.who, decision.instance)
            case d.Reloading():
                if reason is Reason.RELOADED:
                    self._reload(decision)
            case d.Settlement(reason=Reason.BEGAN):
                state.referee.facts, self._facts = [], decision.facts
                self._take_plans([*state.referee.plans])
            case d.Settlement():
                if decision.breakdown or self._older:
                    state.referee.grants, state.referee.earlier_grants = [], 0
                state.round += reason is Reason.SETTLED
            case d.Turn():
                self._turn(decision, entry)
            case d.RosterChange():
                self._change_roster(decision)
            case d.Outcome():
                if reason not in (Reason.BEGAN, Reason.INVALID):
                    self._conclude(decision)
            case d.Resumption():
                self.provenance.forget_from(decision.rest)
                self._begin(entry.state or self._start, decision.revision)
                self.state.records = entry.seq + 1
            case (
                d.Refusal()
                | d.Interruption()
                | d.Cancellation()
                | d.Miss()
                | d.Applied()
                | d.Payout()
                | d.Claim()
                | d.Miscalculation()
                | d.Snapshot()
                | d.Picked()
            ):
                pass  # Whatever these lead to has a record of its own.
            case _:
                assert_never(decision)

    # ---- Inputs

    def _enter(self, command: Command, entry: Entry) -> None:
        state = self.state
        self._undecided[entry.seq] = command
        if isinstance(command, Wait) and entry.answers:  # Once it is over, the referee answers.
            self.waits_until = entry.tick + command.ticks
        if self._ids and command.id is not None:
            if not isinstance(command, Fact):
                self._ids.forget(command)  # The battle had forgotten any earlier use of it.
            who = command.who if isinstance(command, About) else 0
            self._ids.enter(command, entry.seq, who if who in state.members else 0)

    def _decide(self, input: int, entry: Entry) -> None:
        command = self._undecided.get(input) if entry.queues else self._undecided.pop(input, None)
        if not self._ids or command is None or command.id is None:
            return
        self.provenance.set(0, Aspect.ANSWER, input)
        remember = self._ids.answer if entry.answers else self._ids.decide
        remember(command, input, entry.record())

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
        origin = Attribution(fact.source, fact.cell, entry.round, fact.who, fact.id, entry.answers)
        side = self.state.members[fact.who].combatant.fighter.side
        referee.facts.append(WaitingFact(fact, side, origin, Cause(entry.seq)))
        if self._ids and fact.id is not None:
            self._ids.take_fact(fact, given(entry.answers))
            self.provenance.set(0, Aspect.FACT_ID, fact.id)

    def _plan(self, entry: Entry) -> None:
        plan = self._undecided[given(entry.answers)]
        if not isinstance(plan, Plan):
            raise ValueError(f"it takes a {plan.do} for a plan")
        referee = self.state.referee
        referee.plans[plan.who], referee.planned[plan.who] = plan, Cause(entry.seq)
        self.provenance.set(plan.who, Aspect.PLAN)

    def _take_plans(self, of: Sequence[int]) -> None:
        self._plans = self.state.referee.take_plans(of)
        for who in self._plans:
            self.provenance.remove(who, Aspect.PLAN)

    def _turn(self, turn: d.Turn, entry: Entry) -> None:
        referee = self.state.referee
        if turn.reason is Reason.OPENED:
            following, counting = given(turn.next), [*given(turn.counting)]
            referee.open_turn = OpenTurn(
                turn.who, turn.until, following, counting, self._facts, Cause(entry.seq)
            )
            present = self.state.members.keys() - self.leaving
            referee.put_back(self._plans, present & {*following})
            for who in referee.plans.keys() & self._plans.keys() & {*following}:
                self.provenance.set(who, Aspect.PLAN)
            self.provenance.set(0, Aspect.TURN)
        elif turn.reason in (Reason.ENDED, Reason.TIMED_OUT):
            ended, referee.open_turn = given(referee.open_turn), None
            self._facts = ended.facts
            self._take_plans(ended.next)
            self.provenance.remove(0, Aspect.TURN)

    def _drop_plan(self, who: int) -> None:
        if self.state.referee.drop_plan(who):
            self.provenance.remove(who, Aspect.PLAN)

    # ---- The rules. A reload may overtake a message, so the newest entry that fits is meant.

    def _reload(self, reloaded: d.Reloading) -> None:
        self._replaced.append(self.state.rules)
        self.state.reload(reloaded.applied_to(self.state.rules))
        for name, attribute in (reloaded.attributes or {}).items():
            if attribute is None and name not in (MAX_HEALTH, ARMOUR):
                for member in self._members.values():
                    member.drop_attribute(name)

    def _rules_of_late(self) -> Iterator[Rules]:
        yield self.state.rules
        yield from reversed(self._replaced)

    def _ability(self, started: d.Activation) -> Ability:
        for rules in self._rules_of_late():
            if (
                found := rules.abilities.get(started.ability)
            ) and found.priority == started.priority:
                return found
        raise ValueError(f"the rules have no such ability as {started.ability}")

    def _status(self, created: d.Granting) -> Status:
        value = given(created.value) // given(created.stacks)
        for rules in self._rules_of_late():
            found = rules.statuses.get(created.status)
            alike = found and (found.unit, found.max_stack) == (created.unit, created.max_stack)
            if found and alike and (type(found.magnitude) is not int or found.magnitude == value):
                return found
        raise ValueError(f"the rules have no such row for {created.status}")

    # ---- The rest

    def _grant(self, grant: d.Granting) -> None:
        if grant.reason is Reason.CREATED:
            self._statuses.create(grant, self._status(grant))
        elif grant.reason is not Reason.STACKED:
            self._statuses.refill(given(grant.who), given(grant.instance))
        self._statuses.grant(grant)
        turn = self.state.referee.open_turn
        if turn and grant.restarts and grant.instance in turn.counting:
            turn.counting.remove(grant.instance)

    def _delay(self, delay: d.Delay, entry: Entry) -> None:
        waiting = self.state.referee.delayed
        if delay.reason is Reason.POSTPONED:
            postponed = Delayed(delay.due, given(delay.landing), Cause(entry.seq))
            insort(waiting, postponed, key=lambda each: each.due)
            self.provenance.set(delay.who, Aspect.DELAYED, entry.seq)
        elif delay.reason is Reason.ARRIVED:
            waiting[:] = [each for each in waiting if each.cause.seq != entry.cause]
            self.provenance.remove(delay.who, Aspect.DELAYED, entry.cause)

    def _conclude(self, outcome: d.Outcome) -> None:
        self.state.outcome = outcome
        self.provenance.set(0, Aspect.OUTCOME)
        for each in self.state.referee.delayed:
            self.provenance.remove(each.landing.origin.by, Aspect.DELAYED, each.cause.seq)
        self.state.referee.delayed.clear()
        if self.state.referee.open_turn:
            self.state.referee.open_turn = None
            self.provenance.remove(0, Aspect.TURN)

    def _change_roster(self, change: d.RosterChange) -> None:
        referee = self.state.referee
        if change.reason is Reason.JOINED:
            books = MemberBooks.joining(change, self.provenance)
            who = referee.spawned = books.who
            self._members[who], self.state.members[who] = books, books.member
            side = given(change.fighter).side
            if side not in referee.sides:
                referee.sides.append(side)
        elif change.reason is Reason.REVIVED:
            books = self._members[given(change.who)]
            books.set_alive(True)
            books.member.combatant.revived = Cause(self.state.records - 1)
            books.set_health(given(change.health))
        elif change.reason is Reason.LEFT:
            who = self._members[given(change.who)].who
            self.leaving.append(who)
            self._drop_plan(who)
            self.provenance.set(who, Aspect.LIFE)
