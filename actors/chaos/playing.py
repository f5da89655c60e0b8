"""The generated inputs that players and any host may send."""

from tiltyard.messages import Animation, To, commands

from .cases import Listen, Reaction, Unlisten
from .picking import NONSENSE, Picker
from .scenes import SceneInstance, bounded_wait

_SOURCES = ("trap", "aura")


def press(pick: Picker, who: int | None = None) -> commands.Press:
    who = who or pick.who()
    button = pick.button(who)
    return commands.Press(who=who, ability=button, target=pick.target(button))


def plan(pick: Picker) -> commands.Plan:
    who = pick.anybody()
    button = pick.button(who)
    return commands.Plan(who=who, ability=button, target=pick.target(button))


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
