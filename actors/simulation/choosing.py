"""How a bot chooses what to do: by its list of actions, or by a policy in Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar, assert_never

from attrs import frozen

from tiltyard.combat import Option
from tiltyard.combat.dice import Dice
from tiltyard.combat.hooks import describe_error
from tiltyard.combat.outbox import Clock
from tiltyard.combat.situation import NoValue, Situation
from tiltyard.messages import Ability, BadInput, Fighter, MayTarget, Problem, Rules, Sheet
from tiltyard.messages.decisions import Snapshot
from tiltyard.messages.evidence import CoolingDown
from tiltyard.messages.problems import quote, unknown
from tiltyard.messages.scalars import MAX_EXACT_INT, MAX_TICKS

from ..scenarios.bots import Action, Aim, Bot
from ..sync import SyncBattle
from .battle import BotBattle
from .scoreboard import Scoreboard

T = TypeVar("T")


@frozen
class Choice:
    """What a policy chooses to press: a button, the spawn number of its target, and its params."""

    ability: str
    target: int | None = None
    params: Mapping[str, int] | None = None


class BotView:
    """The battle as a policy is given it. The policy cannot foresee the battle's dice.

    `who` is the combatant that it chooses for. `enemies` and `allies` are the spawn numbers of the
    living. Use `dice` for the policy's own random choices.
    """

    def __init__(self, battle: BotBattle, who: int, board: Scoreboard, seed: int) -> None:
        self.who = who
        self.side = board.fighters[who].side
        self.tick, self.round = battle.tick, battle.round
        self.rules: Rules = battle.rules
        self.enemies = tuple(battle.against(self.side))
        self.allies = tuple(battle.on_side(self.side))
        self.dice = bots_dice(seed, battle, who)
        self._battle, self._seed = battle, seed

    def options(self, target: int | None = None) -> dict[str, Option]:
        """What pressing each of this combatant's buttons at `target` would do now."""
        return self._battle.options(self.who, target)

    def view(self, who: int, *ask: str) -> Snapshot:
        return self._battle.view(who, *ask)

    def sheet(self, who: int) -> Sheet:
        return self._battle.sheet(who)

    def fork(self, guess: int = 0) -> SyncBattle:
        """A copy of the battle with different dice. Forks with the same `guess` roll alike."""
        dice = bots_dice(self._seed, self._battle, f"{self.who}/guess {guess}")
        return self._battle.fork(seed=dice.roll(0, MAX_EXACT_INT))


Policy: TypeAlias = Callable[[BotView], Choice | str | None]
"""A function of a `BotView`. It returns a `Choice`, an ability's name, or None to do nothing."""


def bots_dice(seed: int, battle: SyncBattle, purpose: int | str) -> Dice:
    """Dice that depend only on the seed, the purpose and the moment, and not on earlier rolls."""
    within_a_turn = f"/{battle.statistics().records}" if battle.open_turn else ""
    return Dice(seed, f"bots/{purpose}/{battle.round}/{battle.tick}{within_a_turn}")


def shuffled(items: Sequence[T], dice: Dice) -> list[T]:
    left = list(items)
    return [left.pop(dice.roll(0, last)) for last in range(len(left) - 1, 0, -1)] + left


def _top_priority(bot: Bot, fighter: Fighter, rules: Rules) -> int:
    """The highest priority of any ability that this bot's presses could start, combos included."""
    if bot.actions is not None:
        buttons = [each.ability for each in bot.actions]
    else:
        buttons = [*(rules.buttons if fighter.abilities is None else fighter.abilities)]
        buttons += (name for status in rules.statuses.values() for name in status.abilities)
    meant = (name for button in buttons for name in (button, *rules.abilities[button].combo))
    return max((rules.abilities[name].priority for name in meant), default=0)


class Chooser:
    """One combatant's bot."""

    def __init__(
        self,
        battle: BotBattle,
        who: int,
        bot: Bot,
        policy: Policy | None,
        board: Scoreboard,
        seed: int,
    ) -> None:
        self.who = who
        self._again: int | None = None
        self._battle = battle
        self._bot = bot
        self._policy = policy
        self._board = board
        self._seed = seed
        self._fighter = board.fighters[who]
        self._top_priority = _top_priority(bot, self._fighter, battle.rules)

    def choose(self) -> Choice | None:
        if self._policy:
            return self._ask(self._policy)
        self._again = None
        if self._battle.is_outranked(self.who, self._top_priority):
            return None
        options = self._battle.options(self.who)
        for option in options.values():
            for blocker in option.blockers:
                if type(blocker) is CoolingDown and blocker.ready_at is not None:
                    self._look_again(blocker.ready_at)
        if self._bot.actions is not None:
            return self._first_of(self._bot.actions, options)
        for button, option in options.items():
            if option.starts:
                return Choice(button)
        return None

    def next_look(self, changed: bool) -> int | None:
        """The next tick at which this bot might choose something, if nothing happens before then.

        `changed` is true if the battle has changed since the bot last chose. A policy may be
        waiting for anything, so it is asked at every tick.
        """
        if self._policy or (changed and self.choose()):
            return self._battle.tick + 1
        return self._again

    def reaction(self) -> int:
        if isinstance(ticks := self._bot.reaction, int):
            return ticks
        try:
            return self._situation(self._dice("reaction"), self.who).number(ticks, 0, MAX_TICKS)
        except NoValue:
            self._board.failures += 1
            return 0

    def _first_of(self, actions: Sequence[Action], options: dict[str, Option]) -> Choice | None:
        for place, action in enumerate(actions):
            option = options.get(action.ability)
            if option is None or option.blockers:
                continue
            if not (option.accepted if action.queue else option.starts):
                continue
            if not (action.if_ or action.target):
                return Choice(action.ability)
            ability = self._battle.rules.abilities[option.ability]
            if action.target:
                candidates = self._candidates(action.target, ability.revives, place)
            else:
                candidates = self._meant_by_single(ability)
            if (target := self._first_for_whom(action.if_, candidates, place)) is not None:
                return Choice(action.ability, target if action.target else None)
        return None

    def _meant_by_single(self, ability: Ability) -> list[int]:
        """The default target of a press that names none, as a list of at most one."""
        battle, side = self._battle, self._fighter.side
        if ability.revives:
            return battle.on_side(side, alive=False)[:1]
        return [self.who] if ability.targets is MayTarget.ALLY else battle.against(side)[:1]

    def _candidates(self, aim: Aim, dead: bool, place: int) -> list[int]:
        """The possible targets, best first. The dice break ties, so that no side is favoured."""
        battle, side = self._battle, self._fighter.side
        among = battle.on_side(side, alive=not dead) if aim.at_allies else battle.against(side)
        match aim:
            case Aim.SELF:
                return [self.who] if self.who in among else []
            case Aim.FRONTMOST:
                return among
            case Aim.RANDOM_ENEMY | Aim.RANDOM_ALLY:
                return shuffled(among, self._dice(f"aim {place}"))
            case Aim.WEAKEST_ENEMY | Aim.WEAKEST_ALLY | Aim.STRONGEST_ENEMY:
                return sorted(
                    shuffled(among, self._dice(f"aim {place}")),
                    key=lambda who: self._battle.sheet(who).health,
                    reverse=aim is Aim.STRONGEST_ENEMY,
                )
            case _:
                assert_never(aim)

    def _first_for_whom(self, test: str | None, candidates: list[int], place: int) -> int | None:
        if test is None:
            return next(iter(candidates), None)
        dice = self._dice(f"if {place}")
        for target in candidates:
            try:
                if self._situation(dice, target).holds(test):
                    return target
            except NoValue:
                self._board.failures += 1
        if dice.rolls:
            self._look_again(self._battle.tick + 1)
        return None

    def _ask(self, policy: Policy) -> Choice | None:
        view = BotView(self._battle, self.who, self._board, self._seed)
        try:
            answer = policy(view)
        except Exception as error:
            raise self._policy_fault(f"raised {describe_error(error)}") from error
        choice = Choice(answer) if isinstance(answer, str) else answer
        if choice is None:
            return None
        if not isinstance(choice, Choice):
            raise self._policy_fault(f"gave {quote(choice)}, not a Choice, a button or None")
        if not isinstance(choice.ability, str) or choice.ability not in view.rules.abilities:
            cause = unknown("ability", str(choice.ability), view.options())
            raise self._policy_fault(f"chose an {cause}")
        if choice.target is not None and not self._has_joined(choice.target):
            raise self._policy_fault(f"named {quote(choice.target)}, which is no spawn number here")
        return choice

    def _has_joined(self, who: object) -> bool:
        return type(who) is int and who in self._board.fighters

    def _policy_fault(self, cause: str) -> BadInput:
        moment = f"tick {self._battle.tick}, round {self._battle.round} of seed {self._seed}"
        return BadInput([Problem(("policies", self._fighter.name), f"at {moment} it {cause}")])

    def _look_again(self, tick: int) -> None:
        self._again = tick if self._again is None else min(self._again, tick)

    def _dice(self, purpose: str) -> Dice:
        return bots_dice(self._seed, self._battle, f"{self.who}/{purpose}")

    def _situation(self, dice: Dice, target: int) -> Situation:
        battle = self._battle
        sheets = battle.sheet(self.who), battle.sheet(target)
        clock = Clock(battle.tick, battle.round)
        return Situation(battle.rules, dice, *sheets, clock, self.who)
