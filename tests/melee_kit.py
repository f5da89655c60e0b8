"""Rules with every mechanism in them, and random battles under those."""

import random

from kit import Log, rules_with

from tiltyard.actors import SyncBattle
from tiltyard.logs.invariants import Checker
from tiltyard.messages import (
    Apply,
    Cancel,
    End,
    Fact,
    Fighter,
    Interrupt,
    Leave,
    Look,
    Plan,
    Press,
    ProposeFinish,
    ProposeMarker,
    Reload,
    Settle,
    Spawn,
    To,
    Wait,
    effects,
)

TOML = """
sides = ["hero", "enemy", "wild"]
resources = ["stamina"]

[attributes]
might = { default = 10, min = 1, max = 60 }
haste = { default = 100 }
power = { formula = "might * 1.5 + 30 // (might - 12)" }

[fighters.wisp]
health = 9
round_attack = 2
on_spawn = [{ do = "grant", status = "vigour" }]

[abilities.lunge]
priority = 2
ticks = 12
pace = "caster.haste"
window = [4, 9]
cost = { stamina = "caster.might / 5 + caster.layers('fury')" }
cooldown = "caster.might"
charges = 2
holds = ["action.attack"]
markers = [{ name = "hit", at = 6, effects = [
  { do = "damage", amount = "caster.power + roll(1, 4)", types = ["fire.blue"] },
  { do = "grant", status = "scorch" },
] }]

[abilities.arrow]
markers = [{ name = "loose", at = 0, delay = 7, effects = [{ do = "damage", amount = 9 }] }]

[abilities.raise]
markers = [{ name = "cast", at = 0, effects = [{ do = "revive", health = 30 }] }]

[abilities.call]
cooldown_rounds = 2
markers = [{ name = "cast", at = 0, effects = [{ do = "spawn", fighter = "wisp" }] }]

[statuses.scorch]
duration_ticks = 12
period = 4
max_stack = 3
per_caster = true
expires = "layer"
kinds = ["curse"]
on_payout = [{ do = "damage", amount = 2 }]

[statuses.vigour]
permanent = true
period = 9
holds = ["hale"]
modifiers = [{ attribute = "max_health", percent = 33 }, { attribute = "armour", add = 3 }]
on_payout = [{ do = "heal", amount = 1 }]
triggers = [{ on = "death", delay = 5, cooldown = 40, effects = [
  { do = "revive", to = "self", health = "target.max_health / 2" },
] }]

[statuses.fury]
duration_turns = 2
max_stack = 4
modifiers = [
  { attribute = "might", add = 1 },
  { attribute = "haste", scale = 115, group = "pace" },
]
triggers = [
  { on = "hit", cooldown = 6, effects = [{ do = "heal", amount = "event.lost / 2" }] },
  { on = "turn_end", effects = [{ do = "damage", amount = 1 }] },
]

[statuses.chill]
duration_ticks = 25
stack_policy = "independent"
kinds = ["curse"]
modifiers = [{ attribute = "haste", scale = "roll(40, 90)", group = "pace" }]
triggers = [{ on = "removed", effects = [{ do = "damage", amount = 3 }] }]

[statuses.feeble]
duration_ticks = 9
stack_policy = "accumulate"
modifiers = [{ attribute = "might", set = 2 }]
triggers = [{ on = "started", effects = [{ do = "damage", amount = 1, to = "self" }] }]

[statuses.bubble]
duration_ticks = 40
magnitude = 6
unit = "flat"
modifies = "absorb"
max_stack = 2
triggers = [{ on = "healed", effects = [{ do = "grant", status = "fury", to = "self" }] }]

[statuses.barbs]
duration_settlements = 3
triggers = [
  { on = "hurt", uses = 2, effects = [{ do = "damage", amount = 2 }] },
  { on = "kill", effects = [{ do = "attribute", name = "might", amount = 1, to = "self" }] },
]
"""
TABLE = """
[damage]
miss = "chance(target.might)"
raw = "usual * (2 if typed('fire') and not target.has('hale') else 1) + caster.layers('fury')"
dealt = "raw if periodic else max(1, raw - roll(0, 2) * 0.5)"
"""
RULES = rules_with(TOML), rules_with(f"round_ticks = 23\n{TOML}{TABLE}")
STAMINA = {"stamina": 500}
ROSTER = (
    {"name": "knight", "side": "hero", "health": 90, "resources": STAMINA},
    {"name": "orc", "side": "enemy", "resources": STAMINA, "animation": "client"},
    {"name": "monk", "side": "hero", "health": 25, "max_health": 40, "turn": ["call", "zap"]},
    {"name": "bear", "side": "wild", "health": 150, "round_attack": 4},
)
_OWN = ("scorch", "vigour", "fury", "chill", "feeble", "bubble", "barbs")


def violations(records):
    checker = Checker()
    return [found for record in records for found in checker.feed(record)]


def melee(seed, steps=90, saves=0, **options):
    """The log of a random battle, and one more for each time that it is opened from a save."""
    dice, logs = random.Random(seed), [Log()]
    battle = SyncBattle(RULES[seed % 2], ROSTER, seed=seed, taps=[logs[0].append], **options)
    for part in range(saves + 1):
        with battle:
            for _ in range(steps // (saves + 1)):
                battle.submit_together(*(_command(dice) for _ in range(dice.choice((1, 1, 3)))))
                if dice.random() < 0.5:
                    battle.submit(Wait(ticks=dice.randint(1, 9)))
            if part == saves:
                battle.submit(dice.choice((End(), Apply(effects=(effects.End(),)), Look())))
                break
            state = battle.save()
        logs.append(Log())
        battle = SyncBattle(state, taps=[logs[-1].append])
    return logs


def _command(dice):
    who, target = dice.choice((1, 1, 1, 2, 2, 3, 4, 5)), dice.choice((None, None, 1, 2, 3, 5))
    ability = dice.choice([*RULES[0].abilities, *("lunge", "slash", "arrow", "raise") * 4])
    if dice.random() < 0.4:
        return Press(who=who, ability=ability, target=target, id=dice.choice((None, None, 1, 2)))
    status, some = dice.choice([*RULES[0].statuses, *_OWN * 4]), dice.randint(1, 6)
    grant = effects.Grant(status=status, to=dice.choice(list(To)))
    effect = dice.choice(
        (
            effects.Damage(amount=some**2, to=dice.choice(list(To))),
            effects.Heal(amount=some),
            effects.Remove(kind="curse", layers=1),
            effects.Attribute(name=dice.choice(("might", "max_health")), amount=some - 3),
            effects.Cooldown(group="lunge", amount=some, to=To.SELF),
            effects.Resource(name="stamina", amount=some, to=To.SELF),
        )
    )
    reload = dice.choice(
        (
            Reload(abilities={"lunge": {"ticks": 9 + some, "priority": some}}),
            Reload(attributes={"might": {"default": some + 8}, f"luck{some}": {}}),
            Reload(statuses={"scorch": {"max_stack": some, "period": some}}),
        )
    )
    return dice.choice(
        (
            *(Apply(who=who, effects=(grant,), target=target),) * 6,
            *(Apply(who=who, effects=(effect,), target=target), Settle(), Look(who=who)) * 3,
            reload,
            Fact(who=who, status=status, to=dice.choice(list(To))),
            Plan(who=who, ability=ability, target=target),
            Cancel(who=who, action=some),
            Interrupt(who=who, strength=some - 1),
            ProposeFinish(who=who, action=some, clip="lunge"),
            ProposeMarker(who=who, action=some, clip="lunge", name="hit"),
            dice.choice((Leave(who=5), Spawn(fighter=Fighter(name="rat", side="wild", health=5)))),
        )
    )
