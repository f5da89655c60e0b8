"""Going on with a battle whose log another revision of the engine wrote.

That engine is gone, so the battle goes on from the state that the records tell. But a crash may
have cut the last inputs or the last tick short, and records do not say so. If they look whole they
stand. Otherwise they are set aside, and happen again under today's rules.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypeAlias

from attrs import evolve

from tiltyard.combat import Hooks
from tiltyard.combat.loading.checks import command_problems
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.combat.loading.saved import state_problems
from tiltyard.logs.entries import Entry
from tiltyard.logs.journal import Journal, Json
from tiltyard.logs.state import LogEnding, Rest
from tiltyard.messages import (
    BadInput,
    BattleState,
    Command,
    Phase,
    Reason,
    Victory,
    Wait,
    to_json,
)
from tiltyard.messages import decisions as d
from tiltyard.messages.state import BUFFER

from ..engine.driving import come_to_rest, send
from ..engine.recorder import HOST
from ..engine.script import NO_ANSWER, Script
from ..engine.setup import REVISION, Setup, library_version
from ..engine.waves import Engine

# Revisions differ over how many of these they write, even where they agree on what happens.
_BOOKKEEPING = frozenset(
    each.event for each in (d.Entered, d.Judgement, d.AttributeChange, d.Rolling, d.HookCall)
)

_Kinds: TypeAlias = Counter[tuple[str, str, int | None]]  # by event, reason and combatant


class Handover:
    """`opening` is what the log's header starts from. Run `examine`, and then `resume`."""

    def __init__(self, opening: Setup, ending: LogEnding) -> None:
        self._opening = opening
        self._ending = ending
        self._later = [to_json(each.record()) for each in ending.later]
        self._whole = _mend(ending.if_whole.state) <= _mend(ending.proven.state)
        received = (each for each in ending.later if each.reason is Reason.RECEIVED)
        self._inputs = {
            each.seq: each.input
            for each in received
            if each.input and not any(command_problems(each.input, ()))
        }

    def examine(self) -> Iterator[None]:
        """The last records were cut short if they lack what today's engine would add to them.

        Where it would do something else, only what they themselves leave undone can show a cut.
        """
        later, after = self._ending.later, self._ending.if_whole.state
        self._whole = self._whole and after is not None and not _leaves_undone(later, after)
        if not (self._whole and later):
            return
        made: list[Json] = []
        engine = Engine(self._setup(self._ending.proven), Journal(keep=False), Hooks())
        script, journal = Script(self._later), engine.journal
        engine.hooks.recorded = lambda kind, name, who: (
            script.hook(kind, name, who, later[-1].tick) or NO_ANSWER
        )
        journal.taps, journal.listened, journal.seq = (made.append,), True, 1
        engine.begin()
        yield from come_to_rest(engine)
        overdue = _kinds(made if engine.setup.saved else ())
        commands = {seq: each for seq, each in self._inputs.items() if not isinstance(each, Wait)}
        entered = range(journal.seq, journal.seq + len(commands))
        rest_of_it = Wait(ticks=later[-1].tick - engine.clock.tick)
        yield from send(engine, [*commands.values(), rest_of_it])
        told, everything = _kinds(self._later), _kinds(made)
        own = everything - overdue
        each_input = zip(
            _kinds_by_input(self._later, commands), _kinds_by_input(made, entered), strict=True
        )
        pairs = [(told, own if told <= own else everything), *each_input]
        self._whole = not any(theirs < ours for theirs, ours in pairs)

    def resume(self, journal: Journal, hooks: Hooks) -> tuple[Engine, tuple[Command, ...]]:
        """Write the resumption. Gives the engine, and what must now be sent to it."""
        rest = self._ending.if_whole if self._whole else self._ending.proven
        set_aside = () if self._whole else self._ending.later
        state, seq = rest.state, journal.seq
        # Those that an earlier resumption sent again are among the inputs, or else still owed.
        again = [*([] if self._whole else self._inputs.values()), *self._ending.if_whole.owed]
        if state and not state.outcome and rest.until > state.tick:
            again.append(Wait(ticks=rest.until - state.tick))
        first = set_aside[0].seq if set_aside else seq
        resumption = d.Resumption(Reason.RESUMED, REVISION, library_version(), first, tuple(again))
        extra = None
        if state:
            state = evolve(state, records=seq + 1)
            extra = {"state": to_json(state)}
            if problems := state_problems(state):
                raise BadInput(problems)
        setup = self._setup(evolve(rest, state=state))
        check_hooks(setup.rules, hooks, setup.combatants)
        engine = Engine(setup, journal, hooks)
        if set_aside:  # What the host's hooks have answered once, they are not asked again.
            engine.hooks.recorded = partial(Script(self._later).hook, by_tick=set_aside[-1].tick)
        engine.recorder.put(HOST, None, resumption, extra)
        engine.begin()
        return engine, resumption.again

    def _setup(self, rest: Rest) -> Setup:
        return Setup.resuming(rest.state) if rest.state else self._opening


def _kinds(records: Iterable[Json]) -> _Kinds:
    return Counter(
        (each["event"], each["reason"], each.get("who"))
        for each in records
        if each["event"] not in _BOOKKEEPING
    )


def _kinds_by_input(records: Iterable[Json], inputs: Iterable[int]) -> Iterator[_Kinds]:
    """What came of each of these inputs."""
    stems = {seq: seq for seq in inputs}
    outcomes: dict[int, list[Json]] = {seq: [] for seq in stems}
    for each in records:
        if stem := stems.get(each["cause"]):
            stems[each["seq"]] = stem
            outcomes[stem].append(each)
    return map(_kinds, outcomes.values())


def _leaves_undone(later: tuple[Entry, ...], after: BattleState) -> bool:
    """Whether one of these entries must lead to something, in any revision, and has not."""
    causes, answered = {each.cause for each in later}, {each.answers for each in later}
    for entry in later:
        match entry.decision:
            case d.Entered():
                undone = entry.seq not in answered
            case d.Settlement(reason=Reason.BEGAN):
                undone = after.round == entry.round
            case d.MarkerReached(ability=name, name=marker):
                ability = after.rules.abilities.get(name)
                fires = ability and any(at.name == marker and at.effects for at in ability.markers)
                undone = bool(fires) and entry.seq not in causes
            case (
                d.Triggering(reason=Reason.FIRED)
                | d.Turn(reason=Reason.STRUCK | Reason.USED)
                | d.Cancellation(reason=Reason.ACCEPTED)
                | d.Buffering(reason=Reason.RELEASED)
            ):
                undone = entry.seq not in causes
            case d.Buffering(who=who, phase_after=Phase.AWAITING_RELEASE) if who in after.members:
                window = after.members[who].buffer.window
                undone = bool(window and window.phase is Phase.AWAITING_RELEASE)
            case d.Death(who=who) if who in after.pool.owned:
                undone = True
            case d.Death():
                standing = {
                    each.combatant.fighter.side
                    for each in after.members.values()
                    if each.combatant.alive
                }
                decided = after.rules.victory is Victory.LAST_SIDE and len(standing) < 2
                undone = decided and len(after.referee.sides) > 1 and not after.outcome
            case _:
                undone = False
        if undone:
            return True
    return False


def _mend(state: BattleState | None) -> set[str]:
    """Undo what a host could do to the first revision, by unsubscribing an input buffer.

    Gives all that was wrong with the state before.
    """
    if state is None:
        return set()
    faults = set(map(str, state_problems(state)))
    for member in state.members.values():
        buffer, running = member.buffer, member.combatant.running
        if buffer.window and buffer.window.action in running:
            running[buffer.window.action].listeners[BUFFER] = True
        elif buffer.window:
            buffer.passed, buffer.window, buffer.queued = buffer.window.action, None, None
    for book in (*state.ids.players.values(), *state.ids.hosts.values()):
        for key in [key for key, each in book.latest.items() if each.answer is None]:
            del book.latest[key]  # It was never answered, so it may be sent again.
    return faults
