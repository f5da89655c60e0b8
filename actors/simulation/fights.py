"""One fight between bots, from its opening to its end or its limit.

All the bots choose from the same state, and their presses enter together in a random order, so no
spawn number has an advantage. Then time jumps to the next tick at which a bot might choose
differently. The result is the same as if the bots were asked at every tick.
"""

import os
from collections.abc import Iterator
from enum import StrEnum

from attrs import frozen

from tiltyard.combat import Hooks
from tiltyard.messages import Command, EndTurn, Plan, Press, Settle, Wait

from ..scenarios.bots import Bot
from ..scenarios.files import Scenario
from .battle import BotBattle
from .choosing import Choice, Chooser, bots_dice, shuffled
from .scoreboard import FightTotals, Scoreboard
from .variants import Variant

MAX_TICKS = 18_000
MAX_ROUNDS = 200
MOST_PRESSES_A_TURN = 64

_PLAIN = Bot()
_SETTLE = Settle()


class Result(StrEnum):
    """How a fight ended."""

    WON = "won"
    DRAWN = "drawn"
    AT_LIMIT = "at_limit"


@frozen
class Fight:
    """How one fight ended. Its `length` is in rounds if it was turn-based, or else in ticks."""

    seed: int
    result: Result
    winner: str | None
    length: int


def in_turns(scenario: Scenario) -> bool:
    """Whether the fight is turn-based: somebody takes turns, and no clock ends the rounds."""
    rules = scenario.rules
    return not rules.round_ticks and bool(
        rules.turn_order
        or rules.turn_requires
        or any(each.turn or each.round_attack or each.open_turn for each in scenario.combatants)
        or any(each.plans for each in scenario.bots.values())
    )


def _command(kind: type[Press | Plan], who: int, choice: Choice) -> Command:
    return kind(who=who, ability=choice.ability, target=choice.target, params=choice.params)


class Fighting:
    """A fight in progress. `_reacting` has the presses that are chosen, and when each is due."""

    def __init__(
        self, variant: Variant, seed: int, hooks: Hooks, log: str | os.PathLike[str] | None
    ) -> None:
        scenario = variant.scenario
        self._seed = seed
        self._variant = variant
        self._in_turns = in_turns(scenario)
        self._board = Scoreboard(scenario.combatants)
        self._choosers: dict[int, Chooser | None] = {}
        # Those with open turns are in neither list.
        self._pressers: list[Chooser] = []
        self._planners: list[Chooser] = []
        self._reacting: dict[int, tuple[int, Choice]] = {}
        self._battle = BotBattle(
            scenario.rules,
            scenario.combatants,
            self._board.hear,
            seed=seed,
            id=scenario.id,
            hooks=hooks,
            log=log,
        )

    def play(self, max_ticks: int, max_rounds: int) -> tuple[Fight, FightTotals]:
        with self._battle as battle:
            self._catch_up()
            if self._in_turns:
                length = self._play_turns(max_ticks, max_rounds)
            else:
                length = self._play_in_real_time(max_ticks)
        winner = str(battle.outcome.winner) if battle.outcome and battle.outcome.winner else None
        result = Result.WON if winner else Result.DRAWN if battle.outcome else Result.AT_LIMIT
        return Fight(self._seed, result, winner, length), self._board.tally()

    def _play_turns(self, max_ticks: int, max_rounds: int) -> int:
        battle, rounds = self._battle, 0
        while not battle.outcome and rounds < max_rounds and battle.tick < max_ticks:
            self._send(list(self._plans()))
            self._send([_SETTLE])
            self._play_open_turns()
            rounds += 1
            while not battle.outcome and battle.tick < max_ticks and battle.is_playing_out():
                self._advance_to(max_ticks)
        return rounds

    def _play_in_real_time(self, max_ticks: int) -> int:
        battle = self._battle
        while not battle.outcome and battle.tick < max_ticks:
            bots = self._living(self._pressers)
            commands = self._presses(bots)
            if self._planners and (battle.tick + 1) % battle.rules.round_ticks == 0:
                commands += self._plans()
            if commands:
                self._send(commands)
                bots = self._living(self._pressers)
            if not battle.outcome:
                self._advance_to(min([max_ticks, *self._next_looks(bots, bool(commands))]))
                self._play_open_turns()
        return battle.tick

    def _play_open_turns(self) -> None:
        """In each open turn, press until the bot chooses nothing, and then end the turn."""
        battle = self._battle
        while who := battle.open_turn:
            for _ in range(MOST_PRESSES_A_TURN):
                chooser = self._choosers[who]
                if battle.open_turn != who or not (chooser and (choice := chooser.choose())):
                    break
                self._send([_command(Press, who, choice)])
            if battle.open_turn == who:
                self._send([EndTurn(who=who)])

    def _presses(self, bots: list[Chooser]) -> list[Command]:
        now, reacting = self._battle.tick, self._reacting
        presses: list[Command] = []
        for chooser in bots:
            who = chooser.who
            if who not in reacting and (choice := chooser.choose()):
                reacting[who] = now + chooser.reaction(), choice
            if who in reacting and reacting[who][0] <= now:
                _, choice = reacting.pop(who)
                presses.append(_command(Press, who, choice))
        return presses

    def _plans(self) -> Iterator[Command]:
        for chooser in self._living(self._planners):
            if choice := chooser.choose():
                yield _command(Plan, chooser.who, choice)

    def _next_looks(self, bots: list[Chooser], changed: bool) -> Iterator[int]:
        """The future ticks at which a bot may act, even if nothing happens in the meantime."""
        now = self._battle.tick
        if self._planners:
            every = self._battle.rules.round_ticks
            yield now + every - (now + 1) % every
        for chooser in bots:
            if chooser.who in self._reacting:
                yield self._reacting[chooser.who][0]
            elif (tick := chooser.next_look(changed)) is not None:
                yield tick

    def _living(self, bots: list[Chooser]) -> list[Chooser]:
        return [each for each in bots if self._battle.is_alive(each.who)]

    def _send(self, commands: list[Command]) -> None:
        if len(commands) > 1:
            commands = shuffled(commands, bots_dice(self._seed, self._battle, "order"))
        # More at once would be refused as `overloaded`.
        most = self._battle.rules.limits.waiting_inputs
        for start in range(0, len(commands), most):
            self._battle.play(commands[start : start + most])
            self._catch_up()

    def _advance_to(self, latest: int) -> None:
        """Advance to the tick `latest`, or to the next alarm if that comes first."""
        battle, due = self._battle, self._battle.next_due
        battle.play([Wait(ticks=(latest if due is None else min(due, latest)) - battle.tick)])
        self._catch_up()

    def _catch_up(self) -> None:
        board = self._board
        for who in range(len(self._choosers) + 1, len(board.fighters) + 1):
            self._choosers[who] = self._seat(who)
        if self._reacting:
            self._reacting = {
                who: each for who, each in self._reacting.items() if self._battle.is_alive(who)
            }

    def _seat(self, who: int) -> Chooser | None:
        """Make a combatant's bot. One with its own turn, and no actions or policy, needs none."""
        fighter = self._board.fighters[who]
        bot = self._variant.scenario.bots.get(fighter.name, _PLAIN)
        policy = self._variant.policies.get(fighter.name)
        plans = self._in_turns or (bot.plans and self._battle.rules.round_ticks > 0)
        own_turn = fighter.turn or (plans and fighter.round_attack)
        if own_turn and bot.actions is None and policy is None:
            return None
        chooser = Chooser(self._battle, who, bot, policy, self._board, self._seed)
        if not fighter.open_turn:
            (self._planners if plans else self._pressers).append(chooser)
        return chooser
