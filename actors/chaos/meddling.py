"""The generated inputs that a battle must bear, but that one game's host may never send."""

from typing import Any

from attrs import evolve

from tiltyard.combat import reload_of
from tiltyard.messages import Animation, StackPolicy, To, commands, effects
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH

from .picking import NONSENSE, Picker

_FAILING = ("1 / (caster.health - caster.health)", " * ".join(["2147483647"] * 5))
_OF_THE_CASTER = ("caster.health / 7", "caster.max_health % 9", "12 // (caster.health % 2)")
_ROLLED = ("roll(0, 12)", "9 if chance(50) else -9", "target.health / 3")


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
                    {"pace": dice.choice((40, 250, *_OF_THE_CASTER))},
                    {"cooldown": dice.choice((0, 30, *_OF_THE_CASTER))},
                    {"charges": dice.randint(1, 3)},
                    {"holds": [pick.tag()]},
                    {"markers": []},
                )
            )
            return commands.Reload(abilities={pick.name(rules.abilities): change})
        case 2:
            change = {dice.choice(("default", "min", "max")): dice.randint(0, 30)}
            return commands.Reload(attributes={pick.name(rules.attributes): change})
        case 3:
            dealt = dice.choice(("usual", "amount * 2", "usual + roll(0, 3)", *_OF_THE_CASTER))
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
            {"modifiers": [{"attribute": MAX_HEALTH, "percent": _amount(pick)}]},
        )
    )
    return commands.Reload(statuses={status: change})


def _amount(pick: Picker) -> int | str:
    roll = pick.dice.random()
    if roll < 0.7:
        return pick.dice.randint(1, 20)
    return pick.dice.choice((*_OF_THE_CASTER, *_ROLLED) if roll < 0.93 else _FAILING)


def _effect(pick: Picker) -> effects.Effect:
    effect = _unconditional(pick, pick.dice.choice(list(To)))
    if pick.dice.random() > 0.9:
        return evolve(effect, if_=pick.dice.choice(("chance(50)", *_OF_THE_CASTER)))
    return effect


def _unconditional(pick: Picker, to: To) -> effects.Effect:
    dice, rules, amount = pick.dice, pick.rules, _amount(pick)
    match dice.randint(0, 18):
        case 0 | 1 | 2 if pick.effects:
            return dice.choice(pick.effects)
        case 3 | 4 | 5 | 6:
            status = pick.status()
            return effects.Grant(status=status, duration=pick.duration(status), to=to)
        case 7:
            return effects.Remove(status=pick.status(), layers=dice.choice((None, 1, 2)), to=to)
        case 8 if kinds := [kind for each in rules.statuses.values() for kind in each.kinds]:
            return effects.Remove(kind=dice.choice(kinds), layers=dice.choice((None, 1)), to=to)
        case 9:
            return effects.Heal(amount=amount, to=to)
        case 10 if resources := dice.choice(pick.roster).resources:
            name = pick.name(resources)
            return effects.Resource(name=name, amount=dice.choice((-MAX_INT, amount)), to=to)
        case 11:  # Enough to kill, or to bring on what low health does.
            health = dice.choice(pick.roster).health
            return effects.Damage(amount=health * dice.randint(5, 10) // 10, to=to)
        case 12 | 13:
            name = pick.name((*rules.attributes, MAX_HEALTH, ARMOUR))
            return effects.Attribute(name=name, amount=dice.choice((-30, amount)), to=to)
        case 14:
            groups = (each.cooldown_group or name for name, each in rules.abilities.items())
            return effects.Cooldown(group=pick.name(groups), amount=amount, to=to)
        case 15:
            return effects.Revive(health=amount, to=to)
        case 16 if rules.fighters:
            return effects.Spawn(fighter=pick.name(rules.fighters))
        case 17:
            return effects.Hold(tag=pick.tag(), ticks=amount, to=to)
    return effects.Damage(amount=amount, to=to)
