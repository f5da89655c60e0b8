"""The generated inputs that a battle must bear, but that one game's host may never send."""

from typing import Any

from attrs import evolve

from tiltyard.combat import reload_of
from tiltyard.combat.loading.checks import effect_problems
from tiltyard.messages import (
    Ability,
    Animation,
    Attribute,
    StackPolicy,
    Status,
    To,
    commands,
    effects,
    read,
)
from tiltyard.messages.scalars import MAX_INT, Formula, Number
from tiltyard.messages.statuses import MAX_HEALTH

from .keys import GENERATED_EFFECTS, OF_THE_CASTER, any_entry, any_key, any_value
from .picking import NONSENSE, Picker

# Grants and hits set the most off, so they come more often than the other kinds of effect.
_KINDS_OF_EFFECT = (*GENERATED_EFFECTS, *[effects.Grant] * 3, effects.Remove, effects.Damage)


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
    """Any effect with any of its keys; or else one that is likely to matter in this game."""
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
