"""Twins: battles that get the same inputs one at a time, each in a way that should not matter.

Twins use the game's hooks, but none of its other code. A game's watcher sees the order of the
records and may send several commands together, so it could rightly make two twins differ.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

import orjson
from attrs import evolve, frozen

from tiltyard.combat import read_state
from tiltyard.logs.journal import Json
from tiltyard.messages import (
    Animation,
    Apply,
    BattleState,
    Command,
    Fighter,
    Look,
    Press,
    ProposeFinish,
    ProposeMarker,
    Reason,
    Record,
    Spawn,
    Wait,
    effects,
    to_json,
)
from tiltyard.messages.commands import Subscribe, Unsubscribe
from tiltyard.messages.decisions import Hit

from ..engine.answers import Promise
from ..opening import Options
from ..sync import SyncBattle
from .cases import Listen, Step, Unlisten, aimed
from .courier import Courier
from .games import Game
from .scenes import running_out

_SAVED_SHARE = 0.15  # A state costs far more to compare than a step's records do.
_LONGEST_WAIT = 240  # A longer wait is cut to this when it is played a tick at a time.
_MOST_REACTIONS_A_TICK = 4


@frozen
class StepResult:
    """The `records` that a step led to, and at some steps the `state` after them."""

    step: str
    records: list[Json]
    state: BattleState | None


class Plain:
    """The twin that plays as production does. Each subclass changes one thing."""

    battle: SyncBattle

    def __init__(self, game: Game, seed: int, courier: Courier | None = None) -> None:
        self.steps: list[Step] = []
        self.records: list[Json] = []
        self.last_wait: Wait | None = None
        self.results: list[StepResult] = []
        self.courier = courier or Courier()
        self._game, self._seed = game, seed
        # With no seam, delivery takes the shortcuts that it takes in production.
        self._options = Options(
            taps=[self.records.append], hooks=game.make_hooks(), seam=courier, on_failure=_ignore
        )
        self._presses: dict[int, Promise] = {}
        self._records_kept = 1

    def play(
        self,
        steps: Iterable[Step],
        log: str | os.PathLike[str] | None = None,
        like: "Plain | None" = None,
    ) -> None:
        """Play the steps, then wait for what is still running: as long as `like` did, if given."""
        self.battle = SyncBattle(
            self._game.rules,
            map(self._fighter, self._game.fighters),
            **self._options | Options(id="chaos", seed=self._seed, log=log),
        )
        with self.battle:
            self._opened()
            for step in steps:
                step = aimed(evolve(step, with_next=False), self._presses)
                self.steps.append(step)
                # These dice do not depend on the other steps, which shrinking may delete.
                dice = Random(f"{self._seed}/{step.number}")
                saves = dice.random() < _SAVED_SHARE
                self._take(str(step.number), _command(step), dice)
                self._keep_result(f"input {step.number}", saves)
            self._keep_result("the last input", saves=True)
            self.last_wait = like.last_wait if like else running_out(self.battle.save())
            if self.last_wait:
                self._take("calm", self.last_wait, Random(self._seed))
            self._keep_result("the end", saves=True)

    def _opened(self) -> None:
        pass

    def _fighter(self, fighter: Fighter) -> Fighter:
        return fighter

    def _take(self, label: str, command: Command, dice: Random) -> None:
        if isinstance(command, Spawn):
            command = evolve(command, fighter=self._fighter(command.fighter))
        self.courier.renew_budget()
        self.courier.expect(label, command)
        promise = self.battle.submit(command)
        if isinstance(command, Press):
            self._presses[int(label)] = promise

    def _keep_result(self, step: str, saves: bool) -> None:
        state = self.battle.save() if saves else None
        self.results.append(StepResult(step, self.records[self._records_kept :], state))
        self._records_kept = len(self.records)


class OnTheServer(Plain):
    """Everybody is animated by the server, and no client proposes anything."""

    def _fighter(self, fighter: Fighter) -> Fighter:
        return evolve(fighter, animation=Animation.SERVER)

    def _take(self, label: str, command: Command, dice: Random) -> None:
        if not isinstance(command, ProposeMarker | ProposeFinish):
            super()._take(label, command, dice)


class OnClients(Plain):
    """Everybody is animated by a client, which proposes any cue at any time, or none."""

    def _fighter(self, fighter: Fighter) -> Fighter:
        return evolve(fighter, animation=Animation.CLIENT)

    def _take(self, label: str, command: Command, dice: Random) -> None:
        if isinstance(command, ProposeMarker | ProposeFinish):
            command = evolve(command, id=None)  # or it would use up the id of some other command
        super()._take(label, command, dice)
        battle = self.battle
        for who in battle.combatants if dice.random() < 0.4 else ():
            view = battle.view(who)
            for action, name in zip(view.actions, view.running, strict=True):
                if ability := battle.rules.abilities.get(name):
                    clip, cue = ability.clip or name, dice.choice(ability.timeline()).name
                    battle.submit(
                        ProposeMarker(who=who, action=action, clip=clip, name=cue)
                        if cue
                        else ProposeFinish(who=who, action=action, clip=clip)
                    )


class Restored(Plain):
    """Each time the state is saved, play continues in a new battle restored from its JSON."""

    def _keep_result(self, step: str, saves: bool) -> None:
        super()._keep_result(step, saves)
        if state := self.results[-1].state:
            state = read_state(orjson.loads(orjson.dumps(to_json(state))))
            self.battle = SyncBattle(state, **self._options)
            self.records.pop()  # its header


class Foretold(Plain):
    """Predicts each press by `options` and each look by `view`. Wrong ones are `surprises`."""

    def _opened(self) -> None:
        self.surprises: list[tuple[int, str]] = []

    def _take(self, label: str, command: Command, dice: Random) -> None:
        foretold, first = self._foretell(command), len(self.records)
        super()._take(label, command, dice)
        if foretold and self.records[first]["reason"] == "received":
            seq = self.records[first]["seq"]
            answer = next(each for each in self.records[first:] if each.get("answers") == seq)
            if found := [key for key, value in foretold.items() if answer.get(key) != value]:
                message = f"input {label} was to have the {found[0]} {foretold[found[0]]}"
                self.surprises.append((len(self.results), f"{message}, not {answer.get(found[0])}"))

    def _foretell(self, command: Command) -> Json | None:
        battle = self.battle
        if not isinstance(command, Press | Look) or command.who not in battle.combatants:
            return None
        if isinstance(command, Look):
            return to_json(evolve(battle.view(command.who, *command.ask), label=command.label))
        if not (option := battle.options(command.who, command.target).get(command.ability)):
            return None
        if command.params or (battle.rules.abilities[option.ability].check and not option.blockers):
            return None  # The dry run gives no params, and asks no check.
        if option.reason in (Reason.DEAD, Reason.BATTLE_OVER):
            return {"reason": option.reason}
        cooling = any(each.reason is Reason.ON_COOLDOWN for each in option.blockers)
        if cooling == bool(option.charges):
            self.surprises.append((len(self.results), f"{option.button} has the wrong charges"))
        foretold: Json = {"reason": option.reason, "ability": option.ability}
        if option.blockers and option.reason in (option.blockers[0].reason, Reason.CANNOT_START):
            foretold["blockers"] = list(map(to_json, option.blockers))
        return foretold


class Watched(Plain):
    """A watcher heals attackers by half of their damage. Steps after the outcome are skipped."""

    def _opened(self) -> None:
        self._reactions: Counter[int] = Counter()
        self.battle.watch(self._steal_life)

    def _steal_life(self, records: Sequence[Record]) -> None:
        for record in records:
            hit = record.decision
            # A heal may trigger a hit, so without a bound this could go on for ever.
            if isinstance(hit, Hit) and self._reactions[record.tick] < _MOST_REACTIONS_A_TICK:
                self._reactions[record.tick] += 1
                heal = effects.Heal(amount=hit.amount // 2)
                self.battle.submit(Apply(who=hit.by, effects=(heal,)))

    def _take(self, label: str, command: Command, dice: Random) -> None:
        if self.battle.outcome:
            return
        if not isinstance(command, Wait):
            super()._take(label, command, dice)
            return
        for wait in self._waits(min(command.ticks, _LONGEST_WAIT)):
            super()._take(label, wait, dice)

    def _waits(self, ticks: int) -> list[Wait]:
        return [Wait(ticks=ticks)]


class TickByTick(Watched):
    def _waits(self, ticks: int) -> list[Wait]:
        return [Wait(ticks=1)] * ticks or [Wait(ticks=0)]


def _ignore(failure: object) -> None:
    """Twins compare a failed hook's record like any other. Ordinary chaos runs report it."""


def _command(step: Step) -> Command:
    """The step as a command. A listener only subscribes, as its reactions would enter together."""
    match input := step.input:
        case Listen():
            return Subscribe(who=input.who, action=input.action, listener="chaos")
        case Unlisten():
            return Unsubscribe(who=input.who, action=input.action, listener="chaos")
    return input
