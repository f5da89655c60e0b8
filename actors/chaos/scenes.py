"""What the generator knows of a battle from its log so far, and what that battle lacks.

It keeps only what aims an input, and may be a little wrong. It does not use `logs.state`, which is
one of the things that chaos tests.
"""

from collections.abc import Iterator, Sequence

from attrs import frozen

from tiltyard.logs.entries import Entry, read_entry
from tiltyard.logs.journal import Json
from tiltyard.messages import (
    Ability,
    Apply,
    BattleState,
    Fighter,
    Fix,
    Reason,
    Release,
    Rules,
    Spawn,
    To,
    Wait,
    effects,
)
from tiltyard.messages.abilities import USUAL_PACE, WINDOW_OPEN, Cue
from tiltyard.messages.decisions import Activation, Death, Ended, Hit, MarkerReached, RosterChange
from tiltyard.messages.evidence import Blocker, TagsForbid, Unaffordable
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS

from .cases import Input

_NOTICED = frozenset(
    kind.event for kind in (Activation, Death, Ended, Hit, MarkerReached, RosterChange)
)
_MOST_ROUNDS_A_WAIT = 20
_MOST_PERIODS_A_WAIT = 100


def bounded_wait(rules: Rules, ticks: int) -> Wait:
    """Every round and period that passes is work, so a very long ability is not waited out."""
    bounds = [_MOST_PERIODS_A_WAIT * each.period for each in rules.statuses.values() if each.period]
    bounds.append(_MOST_ROUNDS_A_WAIT * rules.round_ticks or MAX_TICKS)
    return Wait(ticks=max(0, min(ticks, MAX_TICKS, *bounds)))


def running_out(state: BattleState) -> Wait | None:
    """Long enough for the instances to end and the delayed landings to arrive, if there are any."""
    ticks = [each.due for each in state.referee.delayed]
    for member in state.members.values():
        instances = member.combatant.running | member.combatant.finishing
        ticks += (each.ends + state.rules.grace for each in instances.values())
    if state.outcome or not ticks:
        return None
    return bounded_wait(state.rules, max(ticks) - state.tick)


@frozen
class SceneInstance:
    who: int
    action: int
    name: str
    ability: Ability
    tick: int = 0
    pace: int = USUAL_PACE

    @property
    def clip(self) -> str:
        return self.ability.clip or self.name

    @property
    def cues(self) -> tuple[Cue, ...]:
        return self.ability.timeline(self.pace)


class Scene:
    """`fighters` are the living. `needs` would keep the battle going, each under its kind."""

    def __init__(self, rules: Rules, roster: Sequence[Fighter]) -> None:
        self.tick = 0
        self.everybody = dict(enumerate(roster, start=1))
        self.fighters = dict(self.everybody)
        self.running: dict[tuple[int, int], SceneInstance] = {}
        self.ended: list[SceneInstance] = []
        self.needs: list[tuple[str, Input]] = []
        self._rules = rules
        self._windows: set[tuple[int, int]] = set()
        self._seen = 1

    @property
    def fallen(self) -> list[int]:
        return [who for who in self.everybody if who not in self.fighters]

    def catch_up(self, records: list[Json], tick: int) -> None:
        for record in records[self._seen :]:
            if record["event"] in _NOTICED:
                self._notice(read_entry(record))
        self.tick, self._seen = tick, len(records)

    def is_busy(self, who: int) -> bool:
        return any(each.who == who and each.ability.priority for each in self.running.values())

    def in_window(self) -> list[int]:
        """Those whose presses would go to their buffers."""
        return [who for who, action in self.running if (who, action) in self._windows]

    def _notice(self, entry: Entry) -> None:
        match decision := entry.decision:
            case Activation(who=who, blockers=(first, *_)):
                self.needs += self._unblocking(who, first, entry.tick)
            case Activation(Reason.STARTED, who, name, action=int(action)):
                ability, pace = self._rules.abilities.get(name), decision.pace or USUAL_PACE
                started = SceneInstance(who, action, name, ability or Ability(), entry.tick, pace)
                self.running[who, action] = started
            case MarkerReached(who=who, action=action) if decision.name == WINDOW_OPEN:
                self._windows.add((who, action))
            case Ended(who=who, action=action) if (who, action) in self.running:
                self.ended.append(self.running.pop((who, action)))
            case Hit(who=who, health=health, amount=amount) if 0 < health < 2 * amount:
                heal = effects.Heal(amount=min(5 * amount, MAX_INT))
                self.needs.append(("mend", Apply(who=who, effects=(heal,))))
            case RosterChange(Reason.JOINED, int(who), Fighter() as fighter):
                self.everybody[who] = self.fighters[who] = fighter
            case RosterChange(Reason.REVIVED, int(who)) if who in self.everybody:
                self.fighters[who] = self.everybody[who]
            case Death(who=who) | RosterChange(Reason.LEFT, int(who)) if who in self.fighters:
                fighter = self.fighters.pop(who)
                revive = effects.Revive(health=fighter.health, to=To.SELF)
                self.needs.append(("spawn", Spawn(fighter=fighter)))
                self.needs.append(("apply", Apply(who=who, effects=(revive,))))

    def _unblocking(self, who: int, blocker: Blocker, now: int) -> Iterator[tuple[str, Input]]:
        match blocker:
            case Unaffordable():
                for name, needed in blocker.needs.items():
                    amount = min(5 * needed, MAX_INT)
                    refill = effects.Resource(name=name, amount=amount, to=To.SELF)
                    yield "mend", Apply(who=who, effects=(refill,))
            case TagsForbid():
                for tag in (*blocker.missing, *blocker.none_of_any[:1]):
                    yield "fix", Fix(who=who, tag=tag)
                for hold in blocker.forbidden[:1]:
                    if hold.until and hold.until > now:
                        yield "wait", bounded_wait(self._rules, hold.until - now)
                    elif hold.source and not hold.source.startswith("@"):
                        yield "hold", Release(who=who, source=hold.source)
