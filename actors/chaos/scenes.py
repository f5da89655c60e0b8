"""What the generator sees of a battle, and what that battle needs if it is to go on."""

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
    Release,
    Rules,
    Spawn,
    To,
    Wait,
    effects,
)
from tiltyard.messages.abilities import USUAL_PACE, WINDOW_OPEN, Cue
from tiltyard.messages.decisions import Activation, Hit
from tiltyard.messages.evidence import Blocker, TagsForbid, Unaffordable
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS

from ..base import BaseBattle
from .cases import Input

_MOST_ROUNDS_A_WAIT = 20
_MOST_PERIODS_A_WAIT = 100


def bounded_wait(rules: Rules, ticks: int) -> Wait:
    """A wait of `ticks`, cut short if too many rounds or payouts would pass during it."""
    bounds = [_MOST_PERIODS_A_WAIT * each.period for each in rules.statuses.values() if each.period]
    bounds.append(_MOST_ROUNDS_A_WAIT * rules.round_ticks or MAX_TICKS)
    return Wait(ticks=max(0, min(ticks, MAX_TICKS, *bounds)))


def running_out(state: BattleState) -> Wait | None:
    """A wait that lets all instances end and all delayed landings arrive, if there are any."""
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
    landed: int = 0

    @property
    def clip(self) -> str:
        return self.ability.clip or self.name

    @property
    def cues(self) -> tuple[Cue, ...]:
        return self.ability.timeline(self.pace)


class Scene:
    """The generator's picture of a battle. `fighters` has only the living.

    `needs` lists inputs that would keep the battle going, such as a heal, each with its kind.
    """

    def __init__(self, rules: Rules, roster: Sequence[Fighter]) -> None:
        self.tick = 0
        self.open_turn: int | None = None
        self.spawned = len(roster)
        self.fighters = dict(enumerate(roster, start=1))
        self.running: dict[tuple[int, int], SceneInstance] = {}
        self.ended: list[SceneInstance] = []
        self.needs: list[tuple[str, Input]] = []
        self._rules = rules
        self._seen = 1

    @property
    def fallen(self) -> list[int]:
        return [who for who in range(1, self.spawned + 1) if who not in self.fighters]

    def catch_up(self, battle: BaseBattle, records: list[Json]) -> None:
        """Look at the battle's state, and at the refusals and hits among its new records."""
        for record in records[self._seen :]:
            if record["event"] in (Activation.event, Hit.event):
                self._notice(read_entry(record))
        state, self.tick, self._seen = battle._engine.state, battle.tick, len(records)
        self.open_turn = battle.open_turn
        living = [each.combatant for each in state.members.values() if each.combatant.alive]
        fighters = {each.who: each.fighter for each in living}
        for who, fighter in self.fighters.items():
            if who not in fighters:
                revive = effects.Revive(health=fighter.health, to=To.SELF)
                self.needs.append(("spawn", Spawn(fighter=fighter)))
                self.needs.append(("apply", Apply(who=who, effects=(revive,))))
        runs = [(own.who, run) for own in living for run in (own.finishing | own.running).values()]
        running = {
            (who, run.action): SceneInstance(
                who, run.action, run.name, run.ability, run.started, run.pace, run.landed
            )
            for who, run in sorted(runs, key=lambda each: each[1].cause.seq)
        }
        self.ended += (each for key, each in self.running.items() if key not in running)
        self.spawned, self.fighters, self.running = state.referee.spawned, fighters, running

    def is_busy(self, who: int) -> bool:
        return any(each.who == who and each.ability.priority for each in self.running.values())

    def in_window(self) -> list[int]:
        """The combatants with an open input window, whose presses would go to their buffers."""
        return [
            each.who
            for each in self.running.values()
            if any(cue.name == WINDOW_OPEN for cue in each.cues[: each.landed])
        ]

    def _notice(self, entry: Entry) -> None:
        match entry.decision:
            case Activation(who=who, blockers=(first, *_)):
                self.needs += self._unblocking(who, first, entry.tick)
            case Hit(who=who, health=health, amount=amount) if 0 < health < 2 * amount:
                heal = effects.Heal(amount=min(5 * amount, MAX_INT))
                self.needs.append(("mend", Apply(who=who, effects=(heal,))))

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
