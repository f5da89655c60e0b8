"""Making up inputs from the rules.

Blind inputs are nearly all refused, and end a battle early. So the generator reads the log as it
grows: it aims at instances that run, waits until their cues, and patches up whoever is low.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, count
from random import Random
from typing import cast

from attrs import evolve

from tiltyard.combat.combatant.moves import Move, moves_of
from tiltyard.combat.loading.checks import all_effects
from tiltyard.logs.journal import Json
from tiltyard.messages import (
    Animation,
    Command,
    Fighter,
    Rules,
    Side,
    StackPolicy,
    To,
    commands,
    effects,
)
from tiltyard.messages.scalars import MAX_INT

from .cases import Input, Listen, Reaction, Step, Unlisten
from .games import bounded_wait
from .scenes import Scene

_NONSENSE = "nonsense"
_SOURCES = ("trap", "aura")


class Generator:
    """One run's source of inputs. Every choice comes from `dice`."""

    def __init__(self, rules: Rules, roster: Sequence[Fighter], dice: Random) -> None:
        self._rules, self._roster, self._dice = rules, roster, dice
        self._moves = moves_of(rules)
        self._scene = Scene(rules, roster)
        self._effects, self._tags = _vocabulary(rules)
        self._statuses = tuple(rules.statuses) or (_NONSENSE,)
        self._focus = dice.randint(1, len(roster))
        self._listened = 1, 1
        self._pressed: dict[int, str] = {}
        self._favourite = dice.choice(self._statuses)

    def steps(self, records: list[Json], length: int) -> Iterator[Step]:
        """Steps without end, for a battle that is to last about `length` of them."""
        dice, scene = self._dice, self._scene
        # Each run leans its own way, which reaches corners that one fixed mix would not.
        kinds = list(_WEIGHTS)
        weights = list(accumulate(_WEIGHTS[kind] * dice.choice((0.2, 1, 1, 3)) for kind in kinds))
        ends_at = length - dice.randint(1, 8) if dice.random() < 0.15 else None
        for number in count(1):
            scene.catch_up(records)
            input: Input
            if number == ends_at:
                input = self._end()
            elif scene.needs and dice.random() < 0.5:
                input = scene.needs.pop()
            else:
                input = dice.choices(kinds, cum_weights=weights)[0](self)
            if isinstance(input, commands.Input) and dice.random() < 0.25:
                input = evolve(input, id=number if dice.random() < 0.9 else dice.randint(1, number))
            yield Step(number, input, with_next=dice.random() < 0.2)

    def command(self) -> Command:
        """Any one command, for a battle whose state is not known."""
        kinds = [kind for kind in _WEIGHTS if kind not in (Generator._listen, Generator._unlisten)]
        return cast(Command, self._dice.choice(kinds)(self))

    # ---- Whom and what an input is about

    def _rarely(self) -> bool:
        return self._dice.random() > 0.95

    def _anybody(self) -> int:
        scene = self._scene
        if not scene.fighters or self._rarely():
            return self._dice.choice((*scene.fallen, scene.spawned + 1))
        return self._dice.choice(list(scene.fighters))

    def _who(self) -> int:
        """Conflicts need several inputs about one combatant, so most go to one that is busy."""
        roll, scene = self._dice.random(), self._scene
        if roll < 0.5 and (open := scene.in_window()):
            return self._dice.choice(open)
        if roll < 0.35 and scene.running:
            return self._dice.choice(scene.running).who
        return self._focus if roll < 0.65 and self._focus in scene.fighters else self._anybody()

    def _target(self) -> int | None:
        return self._anybody() if self._dice.random() > 0.8 else None

    def _instance(self) -> tuple[int, int, Move | None]:
        dice, scene = self._dice, self._scene
        known = scene.running if scene.running and dice.random() < 0.8 else scene.ended[-3:]
        if known and not self._rarely():
            instance = dice.choice(known)
            return instance.who, instance.action, instance.move
        return self._who(), dice.randint(1, 4), dice.choice((*self._moves.by_name.values(), None))

    def _status(self) -> str:
        if self._rarely():
            return _NONSENSE
        return self._favourite if self._dice.random() < 0.5 else self._dice.choice(self._statuses)

    # ---- The inputs

    def _press(self) -> commands.Press:
        dice, scene = self._dice, self._scene
        who = self._who()
        fighter = scene.fighters.get(who)
        buttons = fighter and fighter.abilities
        buttons = (self._moves.buttons if buttons is None else buttons) or (_NONSENSE,)
        ability = _NONSENSE if self._rarely() else dice.choice(buttons)
        windowed = [name for name in buttons if _has_window(self._rules, name)]
        if windowed and not scene.is_busy(who) and dice.random() > 0.6:
            ability = dice.choice(windowed)
        elif dice.random() > 0.6:  # Again: for combos, cooldowns and instances that overlap.
            ability = self._pressed.get(who, ability)
        self._pressed[who] = ability
        return commands.Press(who=who, ability=ability, target=self._target())

    def _press_or_wait(self) -> commands.Press | commands.Wait:
        """Before its window opens, an instance mostly just blocks a press."""
        press = self._press()
        blocked = self._scene.is_busy(press.who) and press.who not in self._scene.in_window()
        return self._wait() if blocked and self._dice.random() > 0.5 else press

    def _wait(self) -> commands.Wait:
        dice, scene = self._dice, self._scene
        if not scene.running or dice.random() < 0.2:
            return commands.Wait(ticks=dice.randint(0, min(self._rules.grace + 5, 30)))
        instance = dice.choice(scene.running)
        fighter = scene.fighters.get(instance.who)
        silent = fighter and fighter.animation is Animation.CLIENT and dice.random() < 0.5
        start = instance.tick + (self._rules.grace if silent else 0) - scene.tick
        ahead = [start + cue.at for cue in instance.move.cues if start + cue.at > 0]
        ticks = dice.choice(ahead[:2] or [1]) + dice.choice((0, 0, 0, 1, -1))
        return bounded_wait(self._rules, ticks)

    def _propose(self) -> commands.Proposal:
        who, action, move = self._instance()
        clip = move.clip if move and not self._rarely() else _NONSENSE
        name = self._dice.choice(move.cues).name if move and not self._rarely() else _NONSENSE
        if name is None:
            return commands.ProposeFinish(who=who, action=action, clip=clip)
        return commands.ProposeMarker(who=who, action=action, clip=clip, name=name)

    def _cancel(self) -> commands.Cancel:
        who, action, _ = self._instance()
        return commands.Cancel(who=who, action=action)

    def _interrupt(self) -> commands.Interrupt:
        bounds = (None, None, *(move.priority for move in self._moves.by_name.values()))
        bound = {self._dice.choice(("min", "max", "strength")): self._dice.choice(bounds)}
        return commands.Interrupt(who=self._who(), **bound)

    def _tagging(self) -> commands.Tagging:
        dice, who = self._dice, self._who()
        tag, source = dice.choice(self._tags), dice.choice(_SOURCES)
        roll = dice.random()
        if roll < 0.5:
            ticks = dice.randint(1, 20) if dice.random() < 0.7 else None
            return commands.Hold(who=who, tag=tag, source=source, ticks=ticks)
        if roll < 0.8:
            return commands.Release(who=who, source=source)
        if roll < 0.95:
            self._scene.needs.append(commands.Unfix(who=who, tag=tag))
        return (commands.Fix if roll < 0.95 else commands.Unfix)(who=who, tag=tag)

    def _fact(self) -> commands.Fact:
        dice, sources = self._dice, self._rules.sources
        return commands.Fact(
            id=f"cell {dice.randint(1, 12)}" if dice.random() < 0.5 else None,
            who=self._anybody(),
            status=self._status(),
            to=dice.choice(list(To)),
            target=self._target(),
            source=dice.choice(sources) if sources and not self._rarely() else _NONSENSE,
            duration=dice.choice((None, None, 1, 3)),
        )

    def _settle(self) -> commands.Settle:
        return commands.Settle()

    def _apply(self) -> commands.Apply:
        fired = tuple(self._effect() for _ in range(self._dice.randint(1, 3)))
        return commands.Apply(who=self._who(), effects=fired, target=self._target())

    def _effect(self) -> effects.Effect:
        dice = self._dice
        to = dice.choice(list(To))
        match dice.randint(0, 10):
            case 0 | 1 | 2 if self._effects:
                return dice.choice(self._effects)
            case 3 | 4 | 5:
                return effects.Grant(status=self._status(), to=to)
            case 6:
                return effects.Remove(status=self._status(), to=to)
            case 7:
                return effects.Heal(amount=20, to=to)
            case 9 if resources := list(dice.choice(self._roster).resources):
                return effects.Resource(name=dice.choice(resources), amount=-MAX_INT, to=to)
            case 8:  # Enough to kill, or to bring on what low health does.
                health = dice.choice(self._roster).health
                return effects.Damage(amount=health * dice.randint(5, 10) // 10, to=to)
        return effects.Damage(amount=dice.randint(0, 20), to=to)

    def _spawn(self) -> commands.Spawn:
        fighter = self._dice.choice(self._roster)
        if self._rarely():
            return commands.Spawn(fighter=evolve(fighter, abilities=(_NONSENSE,)))
        frail = evolve(fighter, health=1, animation=self._dice.choice(list(Animation)))
        return commands.Spawn(fighter=frail if self._dice.random() < 0.5 else fighter)

    def _leave(self) -> commands.Leave:
        return commands.Leave(who=self._who())

    def _reload(self) -> commands.Reload:
        dice = self._dice
        change = dice.choice(
            (
                {"max_stack": dice.randint(0, 4)},
                {"duration_settlements": dice.randint(1, 3)},
                {"stack_policy": dice.choice(list(StackPolicy)).value},
                {"holds": [dice.choice(self._tags)]},
            )
        )
        return commands.Reload(statuses={self._status(): change})

    def _end(self) -> commands.End | commands.Apply:
        if self._dice.random() > 0.7:
            sides = (To.ALL_ENEMIES, To.ALL_ALLIES)
            fired = tuple(effects.Damage(amount=MAX_INT, to=to) for to in sides)
            return commands.Apply(who=self._anybody(), effects=fired)
        return commands.End(winner=self._dice.choice((None, *Side)))

    def _look(self) -> commands.Look:
        return commands.Look(who=self._who(), ask=(self._dice.choice(self._tags),))

    def _listen(self) -> Listen:
        dice, (who, action, _) = self._dice, self._instance()
        reactions: tuple[Reaction, ...] = (
            commands.Cancel(who=who, action=action),
            Unlisten(who=who, action=action),
            self._press(),
            self._interrupt(),
        )
        self._listened = who, action
        then = tuple(dice.sample(reactions, dice.randint(0, 2)))
        return Listen(
            who=who, action=action, then=then, again=self._rarely(), raises=self._rarely()
        )

    def _unlisten(self) -> Unlisten:
        who, action = self._listened
        return Unlisten(who=who, action=action)


_WEIGHTS: dict[Callable[[Generator], Input], float] = {
    Generator._press_or_wait: 40,
    Generator._wait: 16,
    Generator._propose: 8,
    Generator._cancel: 3,
    Generator._interrupt: 3,
    Generator._tagging: 6,
    Generator._fact: 5,
    Generator._settle: 2,
    Generator._apply: 4,
    Generator._spawn: 0.7,
    Generator._leave: 0.5,
    Generator._reload: 0.3,
    Generator._look: 1,
    Generator._listen: 5,
    Generator._unlisten: 2,
    Generator._end: 0,  # It has its own time, near the end of a few runs.
}


def _has_window(rules: Rules, name: str) -> bool:
    return name in rules.abilities and rules.abilities[name].window is not None


@lru_cache(maxsize=64)
def _vocabulary(rules: Rules) -> tuple[tuple[effects.Effect, ...], tuple[str, ...]]:
    """The rules' effects that the host may fire too, and the tags that matter to the rules."""
    fired = [effect for _, effect in all_effects(rules)]
    tags = {"chaos.marked"} | {each.tag for each in fired if isinstance(each, effects.Hold)}
    tags.update(*(each.holds for each in rules.abilities.values()))
    tags.update(*(each.holds for each in rules.statuses.values()))
    asked = (rules.gate, *(each.requires for each in rules.abilities.values()))
    for condition in filter(None, (*asked, *(each.when for each in fired))):
        tags.update(condition.all, condition.any, condition.none)
    # A hook may rely on being asked only for the abilities that name it.
    usable = (
        evolve(each, selector=None)
        for each in fired
        if not isinstance(each, effects.Custom) and not effects.channels(each)
    )
    return tuple(usable), tuple(sorted(tags))
