"""What it takes to replay or resume the logs of earlier releases, beyond reading them.

`tiltyard.logs.older` lists those releases, and does the reading.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from tiltyard.combat import Hooks
from tiltyard.combat.loading.saved import state_problems
from tiltyard.logs.entries import Entry
from tiltyard.logs.journal import Journal, Json
from tiltyard.logs.older.lines import FIRST_REVISION
from tiltyard.logs.state import LogEnding
from tiltyard.messages import BattleState, Command, Phase, Reason, Victory, Wait, to_json
from tiltyard.messages import decisions as d
from tiltyard.messages.state import BUFFER

from .driving import Driver
from .script import NO_ANSWER, Script
from .setup import Setup
from .waves import Engine

# ---- Revision 1 let a client's proposal decide when a marker landed.

# Today a marker lands on its own tick, so each of these tells a client that the time has come.
_IN_TIME = (Reason.ACCEPTED, Reason.DUPLICATE, Reason.STALE_ACTION)


def comparable(answer: Json) -> Json:
    """An answer, less what revisions are expected to disagree on."""
    in_time = answer["event"] == d.Judgement.event and answer["reason"] in _IN_TIME
    return answer | {"reason": Reason.ACCEPTED} if in_time else answer


def is_behind(state: BattleState) -> bool:
    """Whether a marker or a finish is overdue, as it could be while a proposal was awaited."""
    running = (
        each for member in state.members.values() for each in member.combatant.running.values()
    )
    return any(each.started + each.cues[each.landed].at <= state.tick for each in running)


def unrecorded_answer(revision: int | None, who: int | None) -> Json | None:
    """Revision 1 took a reload's word that the host had a hook, and recorded no search for it."""
    return {"error": None} if who is None and revision == FIRST_REVISION else None


# ---- Formats 1 and 2 do not say whether their last records are all that was to come.

# Revisions differ over how many of these they write, even where they agree on what happens.
_BOOKKEEPING = frozenset(
    each.event for each in (d.Entered, d.Judgement, d.AttributeChange, d.Rolling, d.HookCall)
)

_Kinds: TypeAlias = Counter[tuple[str, str, int | None]]  # by event, reason and combatant


class Guess:
    """Whether the records after the last proven rest are `whole`, or a crash cut them short.

    `setup_from` starts a battle from a state, and `inputs` are the commands among those records.
    """

    def __init__(
        self,
        ending: LogEnding,
        setup_from: Callable[[BattleState | None], Setup],
        inputs: dict[int, Command],
    ) -> None:
        self._ending, self._setup_from, self._inputs = ending, setup_from, inputs
        after = ending.if_whole.state
        sound = _mend(after) <= _mend(ending.proven.state)
        self.whole = sound and after is not None and not _leaves_undone(ending.later, after)

    def examine(self) -> Iterator[None]:
        """The records were cut short if they lack what today's engine would add to them.

        Where it would do something else, only what they themselves leave undone can show a cut.
        """
        if not (self.whole and self._ending.later):
            return
        later = [to_json(each.record()) for each in self._ending.later]
        last_tick, before = later[-1]["tick"], self._setup_from(self._ending.proven.state)
        made: list[Json] = []
        script, journal = Script(later), Journal(keep=False, taps=(made.append,))
        driver = Driver(engine := Engine(before, journal, Hooks()))
        engine.hooks.recorded = lambda kind, name, who: (
            script.hook(kind, name, who, last_tick) or NO_ANSWER
        )
        journal.seq = 1
        yield from driver.begin()
        overdue = _kinds(made if engine.setup.saved else ())
        commands = {seq: each for seq, each in self._inputs.items() if not isinstance(each, Wait)}
        entered = range(journal.seq, journal.seq + len(commands))
        yield from driver.send(commands.values())
        yield from driver.wait_until(last_tick)
        told, everything = _kinds(later), _kinds(made)
        own = everything - overdue
        each_input = zip(
            _kinds_by_input(later, commands), _kinds_by_input(made, entered), strict=True
        )
        pairs = [(told, own if told <= own else everything), *each_input]
        self.whole = not any(theirs < ours for theirs, ours in pairs)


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
