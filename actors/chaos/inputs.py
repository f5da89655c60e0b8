"""Making up a run's inputs from the rules.

Purely random inputs are nearly all refused, and end a battle early. So the generator watches the
battle. It aims at running instances, waits until their cues, and heals whoever is low on health.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from random import Random
from typing import Any, TypeAlias

from attrs import evolve

from tiltyard.combat import reload_of
from tiltyard.combat.hooks import describe_error
from tiltyard.combat.loading.checks import effect_problems
from tiltyard.logs.journal import Json
from tiltyard.messages import (
    Ability,
    Animation,
    Attribute,
    BadInput,
    Command,
    Fighter,
    Problem,
    Rules,
    StackPolicy,
    Status,
    To,
    commands,
    effects,
    read,
)
from tiltyard.messages.scalars import MAX_INT, Formula, Number
from tiltyard.messages.statuses import MAX_HEALTH

from ..battle import Battle
from .cases import Input, Listen, Reaction, Step, Unlisten
from .keys import GENERATED_EFFECTS, OF_THE_CASTER, any_entry, any_key, any_value
from .picking import NONSENSE, Picker
from .scenes import SceneInstance, bounded_wait

Maker: TypeAlias = Callable[[Battle, Random], Command | None]
Kind: TypeAlias = str | Maker

_SOURCES = ("trap", "aura")
# Grants and hits fire the most triggers, so they are drawn more often than other effects.
_KINDS_OF_EFFECT = (*GENERATED_EFFECTS, *[effects.Grant] * 3, effects.Remove, effects.Damage)


# ---- Inputs that players and any host may send


def press(pick: Picker, who: int | None = None) -> commands.Press:
    who = who or pick.who()
    button = pick.button(who)
    return commands.Press(
        who=who, ability=button, target=pick.target(button), params=_params(pick, button)
    )


def plan(pick: Picker) -> commands.Plan:
    who = pick.anybody()
    button = pick.button(who)
    return commands.Plan(
        who=who, ability=button, target=pick.target(button), params=_params(pick, button)
    )


def _params(pick: Picker, button: str) -> dict[str, int] | None:
    """Each is left out, at a bound, between them, or rarely just outside."""
    dice, ability = pick.dice, pick.rules.abilities.get(button)
    if not (ability and ability.params):
        return None
    return {
        name: max(-MAX_INT, low - 1)
        if pick.rarely()
        else dice.choice((low, high, dice.randint(low, high)))
        for name, (low, high) in ability.params.items()
        if dice.random() < 0.8
    }


def end_turn(pick: Picker) -> commands.EndTurn:
    who = pick.scene.open_turn
    return commands.EndTurn(who=who if who and not pick.rarely() else pick.anybody())


def wait(pick: Picker) -> commands.Wait:
    dice, scene, rules = pick.dice, pick.scene, pick.rules
    if not scene.running or dice.random() < 0.2:
        lengths = [each.duration_ticks for each in rules.statuses.values() if each.duration_ticks]
        if lengths and dice.random() < 0.25:
            return bounded_wait(rules, dice.choice(lengths))
        return commands.Wait(ticks=dice.randint(0, min(rules.grace + 5, 30)))
    instance = pick.running()
    fighter = scene.fighters.get(instance.who)
    silent = fighter and fighter.animation is Animation.CLIENT and dice.random() < 0.3
    start = instance.tick + (rules.grace if silent else 0) - scene.tick
    ahead = [start + cue.at for cue in instance.cues if start + cue.at > 0]
    return bounded_wait(rules, dice.choice(ahead[:2] or [1]) + dice.choice((0, 0, 0, 1, -1)))


def propose(pick: Picker, instance: SceneInstance | None = None) -> commands.Proposal:
    instance = instance or pick.instance()
    who, action = instance.who, instance.action
    clip = NONSENSE if pick.rarely() else instance.clip
    name = NONSENSE if pick.rarely() else pick.dice.choice(instance.cues).name
    if name is None:
        return commands.ProposeFinish(who=who, action=action, clip=clip)
    return commands.ProposeMarker(who=who, action=action, clip=clip, name=name)


def cancel(pick: Picker) -> commands.Cancel:
    instance = pick.instance()
    return commands.Cancel(who=instance.who, action=instance.action)


def interrupt(pick: Picker) -> commands.Interrupt:
    bounds = (None, None, *(each.priority for each in pick.rules.abilities.values()))
    bound = {pick.dice.choice(("min", "max", "strength")): pick.dice.choice(bounds)}
    return commands.Interrupt(who=pick.who(), **bound)


def hold(pick: Picker) -> commands.Hold | commands.Release:
    dice, who, source = pick.dice, pick.who(), pick.dice.choice(_SOURCES)
    if dice.random() > 0.6:
        return commands.Release(who=who, source=source)
    ticks = dice.randint(1, 20) if dice.random() < 0.7 else None
    return commands.Hold(who=who, tag=pick.tag(), source=source, ticks=ticks)


def fact(pick: Picker) -> commands.Fact:
    status = pick.status()
    return commands.Fact(
        id=f"cell {pick.dice.randint(1, 12)}" if pick.dice.random() < 0.5 else None,
        who=pick.anybody(),
        status=status,
        to=pick.dice.choice(list(To)),
        target=pick.target(),
        source=pick.name(pick.rules.sources),
        duration=pick.duration(status),
    )


def settle(pick: Picker) -> commands.Settle:
    return commands.Settle()


def leave(pick: Picker) -> commands.Leave:
    return commands.Leave(who=pick.who())


def end(pick: Picker) -> commands.End:
    return commands.End(winner=pick.name(pick.rules.sides) if pick.dice.random() < 0.7 else None)


def look(pick: Picker) -> commands.Look:
    return commands.Look(who=pick.who(), ask=(pick.tag(),))


def listen(pick: Picker) -> Listen | Unlisten:
    dice = pick.dice
    if dice.random() < 0.3:
        return Unlisten(who=pick.listened[0], action=pick.listened[1])
    instance = pick.instance()
    who, action = pick.listened = instance.who, instance.action
    reactions: tuple[Reaction, ...] = (
        commands.Cancel(who=who, action=action),
        Unlisten(who=who, action=action),
        press(pick),
        interrupt(pick),
    )
    then = tuple(dice.sample(reactions, dice.randint(0, 2)))
    return Listen(who=who, action=action, then=then, again=pick.rarely(), raises=pick.rarely())


# ---- Inputs that a battle must cope with, though many games never send them


def fix(pick: Picker) -> commands.Fix | commands.Unfix:
    unfix = commands.Unfix(who=pick.who(), tag=pick.tag())
    if pick.dice.random() < 0.25:
        return unfix
    pick.scene.needs.append(("fix", unfix))
    return commands.Fix(who=unfix.who, tag=unfix.tag)


def apply(pick: Picker) -> commands.Apply:
    fired = tuple(_effect(pick) for _ in range(pick.dice.randint(1, 3)))
    return commands.Apply(who=pick.who(), effects=fired, target=pick.target())


def finish_off(pick: Picker) -> commands.Apply:
    """End the battle by effects: with a claim, or with everybody's death."""
    sides = (To.ALL_ENEMIES, To.ALL_ALLIES)
    slaughter = tuple(effects.Damage(amount=MAX_INT, to=to) for to in sides)
    claims = (effects.End(),), (effects.End(), effects.End(to=To.RANDOM_ENEMY))
    return commands.Apply(who=pick.anybody(), effects=pick.dice.choice((slaughter, *claims)))


def spawn(pick: Picker) -> commands.Spawn:
    dice, fighter = pick.dice, pick.dice.choice(pick.roster)
    if pick.rarely():
        return commands.Spawn(fighter=evolve(fighter, abilities=(NONSENSE,)))
    side, animation = pick.name(pick.rules.sides), dice.choice(list(Animation))
    frail = evolve(fighter, health=1, side=side, animation=animation)
    return commands.Spawn(fighter=frail if dice.random() < 0.5 else fighter)


def reload(pick: Picker) -> commands.Reload:
    dice, rules = pick.dice, pick.rules
    change: dict[str, Any]
    match dice.randint(0, 7):
        case 0 | 1:
            change = dice.choice(
                (
                    {"priority": dice.randint(0, 3)},
                    {"pace": dice.choice((40, 250, *OF_THE_CASTER))},
                    {"cooldown": dice.choice((0, 30, *OF_THE_CASTER))},
                    {"charges": dice.randint(1, 3)},
                    {"holds": [pick.tag()]},
                    {"markers": []},
                    *(any_key(Ability, pick) for _ in range(3)),
                )
            )
            return commands.Reload(abilities={pick.name(rules.abilities): change})
        case 2:
            change = any_key(Attribute, pick)
            return commands.Reload(attributes={pick.name(rules.attributes): change})
        case 3:
            dealt = dice.choice(("usual", "amount * 2", "usual + roll(0, 3)", *OF_THE_CASTER))
            return commands.Reload(damage={"dealt": dealt, "miss": "chance(20)"})
        case 4:
            return reload_of(evolve(rules, grace=rules.grace % 9 + 1) if pick.rarely() else rules)
    status = pick.status()
    clock = rules.statuses[status].clock if status in rules.statuses else "ticks"
    change = dice.choice(
        (
            {"max_stack": dice.randint(0, 4)},
            {f"duration_{clock}": dice.randint(1, 3)},
            {"stack_policy": dice.choice(list(StackPolicy)).value},
            {"holds": [pick.tag()]},
            {
                "modifiers": [
                    {"attribute": MAX_HEALTH, "percent": any_value(Number | Formula, pick)}
                ]
            },
            *(any_key(Status, pick) for _ in range(3)),
        )
    )
    return commands.Reload(statuses={status: change})


def _effect(pick: Picker) -> effects.Effect:
    """Make up an effect: usually a random one, sometimes one of the rules' own or a heavy hit."""
    dice, roll = pick.dice, pick.dice.random()
    if roll < 0.15 and pick.effects:
        return dice.choice(pick.effects)
    if roll < 0.21:  # Enough to kill, or to bring on what low health does.
        amount = dice.choice(pick.roster).health * dice.randint(5, 10) // 10
        return effects.Damage(amount=amount, to=dice.choice(list(To)))
    kind = dice.choice(_KINDS_OF_EFFECT)
    while True:  # Keys that make no sense together would raise, and never enter the battle.
        effect: effects.Effect = read(kind, any_entry(kind, pick))
        if not any(effect_problems((effect,), ())):
            return effect


# ---- Choosing the next input

# Each kind of input, with how often it comes and what makes it.
_USUAL: dict[str, tuple[float, Callable[[Picker], Input]]] = {
    "press": (40, press),
    "plan": (3, plan),
    "propose": (8, propose),
    "cancel": (3, cancel),
    "wait": (16, wait),
    "settle": (3, settle),
    "end_turn": (5, end_turn),
    "fact": (5, fact),
    "interrupt": (3, interrupt),
    "hold": (5, hold),
    "look": (1, look),
    "listen": (7, listen),
    "leave": (0.5, leave),
    "end": (0, end),  # `Generator.steps` sends it near the end of a few runs.
}
_KINDS = _USUAL | {
    "apply": (7, apply),
    "fix": (1.2, fix),
    "spawn": (0.7, spawn),
    "reload": (1, reload),
}
_MAKER_WEIGHT = 8

# `mend` heals the wounded and refills spent resources. It is sent only when the scene needs it.
USUAL = (*_USUAL, "mend")
"""The kinds of input that chaos generates by default."""
EVERYTHING = (*_KINDS, "mend")
"""Every kind of input that chaos can generate. Pass it as a `Game`'s `commands`."""


class Generator:
    """One run's source of inputs. Every choice comes from `dice`."""

    def __init__(
        self, rules: Rules, roster: Sequence[Fighter], kinds: Sequence[Kind], dice: Random
    ) -> None:
        self._kinds = kinds
        self._pick = Picker(rules, roster, dice)

    def steps(self, battle: Battle, records: list[Json], length: int) -> Iterator[Step]:
        """Steps without end, for a battle that is to last about `length` of them."""
        pick, kinds = self._pick, self._kinds
        dice, scene = pick.dice, pick.scene
        turns_open = any(each.open_turn for each in (*pick.roster, *pick.rules.fighters.values()))
        drawn = [kind for kind in kinds if _weight(kind) and (turns_open or kind != "end_turn")]
        # Each run has its own mix of inputs, which reaches cases that one fixed mix would miss.
        weights = [_weight(kind) * dice.choice((0.2, 1, 1, 3)) for kind in drawn]
        ends_at = length - dice.randint(1, 8) if "end" in kinds and dice.random() < 0.15 else None
        mashing: int | None = None
        for number in count(1):
            scene.catch_up(battle, records)
            needs = scene.needs = [need for need in scene.needs if need[0] in kinds]
            input: Input
            if number == ends_at:
                by_effects = "apply" in kinds and dice.random() < 0.6
                input = finish_off(pick) if by_effects else end(pick)
            elif mashing:
                input = press(pick, mashing)
            elif needs and dice.random() < 0.5:
                _, input = needs.pop()
            else:
                made = self._make(dice.choices(drawn, weights)[0], battle) if drawn else None
                input = made or commands.Wait(ticks=1)
            if isinstance(input, commands.Input) and input.id is None and dice.random() < 0.25:
                input = evolve(input, id=number if dice.random() < 0.85 else dice.randint(1, 3))
            # Mash the button: only presses that enter together can reach a buffer during its
            # cancel.
            presser = input.who if isinstance(input, commands.Press) and "press" in kinds else None
            mashing = presser if presser in scene.in_window() and dice.random() < 0.4 else None
            yield Step(number, input, with_next=bool(mashing) or dice.random() < 0.2)

    def command(self) -> Command:
        """Any one command, for a battle whose state is not known."""
        kinds = [kind for kind in _KINDS if kind in self._kinds and kind != "listen"]
        made = _KINDS[self._pick.dice.choice(kinds)][1](self._pick)
        assert not isinstance(made, Listen | Unlisten)
        return made

    def _make(self, kind: Kind, battle: Battle) -> Input | None:
        pick, scene = self._pick, self._pick.scene
        if not isinstance(kind, str):
            try:
                return kind(battle, pick.dice)
            except Exception as error:  # This is a bug in the test, not a violation.
                raise BadInput([Problem(("commands",), describe_error(error))]) from error
        made = _KINDS[kind][1](pick)
        if isinstance(made, commands.Press) and "wait" in self._kinds and pick.dice.random() < 0.5:
            # Before its window opens, an instance mostly just blocks a press.
            blocked = scene.is_busy(made.who) and made.who not in scene.in_window()
            return wait(pick) if blocked else made
        return made


def _weight(kind: Kind) -> float:
    if isinstance(kind, str):
        return _KINDS[kind][0] if kind in _KINDS else 0
    return _MAKER_WEIGHT
