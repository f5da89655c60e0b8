"""What the tests of logs share: battles that leave rich logs, and ways to tamper with them."""

import random
from hashlib import sha256

import orjson
from kit import ROOT, rules_with

from tiltyard.actors import SyncBattle
from tiltyard.combat import Hooks
from tiltyard.logs.journal import digested_footer, digested_header
from tiltyard.messages import (
    Apply,
    Cancel,
    End,
    Fact,
    Fighter,
    Fix,
    Hold,
    Interrupt,
    Leave,
    Look,
    Press,
    ProposeFinish,
    Release,
    Reload,
    Settle,
    Side,
    Spawn,
    To,
    Unfix,
    Wait,
    effects,
)

FORMAT_1 = ROOT / "tests" / "logs" / "format-1.jsonl"
HOSTILE = "</script><img onerror=x>[bold]\x1b[2J\x9b31m\u202e"

RULES = rules_with(
    """
    [abilities.drain]
    markers = [{ name = "cast", at = 0, effects = [{ do = "custom", hook = "drain" }] }]

    [abilities.gaze]
    markers = [{ name = "cast", at = 0, effects = [
      { do = "grant", status = "petrified", selector = "last" },
    ] }]

    [abilities.finisher]
    requires = { all = ["stance"], health_below = 99 }

    [statuses.ward]
    target_side = "any"
    magnitude = 4
    unit = "flat"
    duration_settlements = 3
    stack_policy = "independent"
    modifies = "absorb"
    on_damaged = [{ do = "heal", amount = 1 }]
    on_expiry = [{ do = "resource", name = "stamina", amount = 30, to = "self" }]
    """
)
ROSTER = (
    {
        "name": "勇者",
        "side": "hero",
        "health": 400,
        "armour": 6,
        "resources": {"stamina": 300},
        "meta": {"player": "p1"},
    },
    {"name": "goblin", "side": "enemy", "health": 300, "turn": ["meteor", "zap"]},
    {"name": "goblin", "side": "enemy", "health": 40, "round_attack": 3, "animation": "client"},
)
HOOKS = Hooks(
    effects={"drain": lambda asked: [effects.Damage(amount=6 // (asked.tick % 3))]},
    selectors={"last": lambda asked: asked.enemies[-1:]},
)


def brawl(path, seed, steps=60, **options):
    """Log a battle of random commands of every kind, with hooks and listeners. Returns `path`."""
    dice = random.Random(seed)
    with SyncBattle(RULES, ROSTER, seed=seed, log=path, hooks=HOOKS, **options) as battle:

        def react(ending):
            battle.submit(Press(who=ending.listener.who, ability="jab"))
            if ending.cut_short:
                raise ValueError("cut short")

        for command in (Press(ability="slash"), Wait(ticks=10), Press(ability="jab")):
            battle.submit(command)
        for _ in range(steps):
            battle.submit_together(*(_command(dice) for _ in range(dice.choice((1, 1, 2)))))
            if dice.random() < 0.1:
                battle.listen(1, battle.view(1).action if 1 in battle.combatants else 1, react)
            if dice.random() < 0.5:
                battle.submit(Wait(ticks=dice.randint(1, 12)))
        battle.submit(End())
        battle.submit(Press(ability="jab"))
        battle.submit(Wait(ticks=1))
    return path


def _command(dice):
    who, action = dice.choice((1, 1, 1, 2, 2, 3, 4)), dice.randint(1, 6)
    id = dice.choice((None, None, dice.randint(1, 30)))
    if dice.random() < 0.6:
        ability = dice.choice([*RULES.abilities, "slash", "slash", "jab", "dodge", "nothing"])
        return Press(who=who, ability=ability, target=dice.choice((None,) * 5 + (3, 9)), id=id)
    status = dice.choice(list(RULES.statuses))
    fact = Fact(who=who, status=status, to=dice.choice(list(To)), cell=f"C{action}", id=id)
    return dice.choice(
        (
            *(fact, Settle()) * 3,
            Apply(who=who, effects=(effects.Grant(status="ward", to=To.SELF),)),
            Cancel(who=who, action=action),
            Fix(who=who, tag="stance.low"),
            Hold(who=who, tag="control.stunned", source="trap", ticks=9),
            Interrupt(who=who, strength=action - 1),
            Leave(who=4),
            Look(who=who),
            ProposeFinish(who=who, action=action, clip="slash"),
            Release(who=who, source="trap"),
            Reload(statuses={"enrage": {"magnitude": action}}),
            Spawn(fighter=Fighter(name="wolf", side=Side.ENEMY, health=20)),
            Unfix(who=who, tag="stance.low"),
        )
    )


def records_of(path):
    return [orjson.loads(line) for line in path.read_bytes().splitlines()]


def write(path, records):
    path.write_bytes(b"".join(orjson.dumps(record) + b"\n" for record in records))
    return path


def forge(path, records):
    """Write edited records under a digest that fits them."""
    header, *middle, footer = records
    lines = b"".join(orjson.dumps(record) + b"\n" for record in middle)
    digest = sha256(digested_header(header) + lines + digested_footer(footer)).hexdigest()
    return write(path, [header, *middle, footer | {"digest": f"sha256:{digest}"}])
