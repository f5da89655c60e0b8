"""Generated battles of red against blue, in which only red has secrets.

Every hidden name begins with `secret`. An `inert` secret changes nothing that blue can see.
"""

from tiltyard.combat import read_rules
from tiltyard.messages import Command, read

RED, BLUE = (1, 2), (3, 4)
TAGS = ("wet", "hot", "dim")
OPEN_ABILITIES = [f"move{n}" for n in range(5)]
OPEN_STATUSES = [f"mood{n}" for n in range(4)]
SECRET_ABILITIES = [f"secret_move{n}" for n in range(4)]
SECRET_STATUSES = [f"secret_mood{n}" for n in range(4)]
CLOCKS = ("duration_ticks", "duration_ticks", "duration_turns", "duration_settlements")


def open_effect(dice):
    to = dice.choice(["self", "single", "all_enemies", "all_allies"])
    return dice.choice([
        {"do": "damage", "amount": dice.randint(0, 40), "to": "single"},
        {"do": "damage", "amount": dice.randint(1, 20), "to": "all_enemies"},
        {"do": "heal", "amount": 15, "to": to},
        {"do": "grant", "status": dice.choice(OPEN_STATUSES), "to": to},
        {"do": "grant", "status": dice.choice(OPEN_STATUSES), "to": to},
        {"do": "remove", "status": dice.choice(OPEN_STATUSES), "layers": 1, "to": to},
        {"do": "hold", "tag": dice.choice(TAGS), "ticks": 12, "to": to},
        {"do": "interrupt", "to": "all_enemies"},
        {"do": "resource", "name": "mana", "amount": dice.randint(-9, 9), "to": to},
        {"do": "attribute", "name": dice.choice(["level", "speed"]), "amount": 1, "to": to},
        {"do": "cooldown", "group": dice.choice(OPEN_ABILITIES), "amount": 5, "to": to},
        {"do": "spawn", "fighter": "imp"},
    ])  # fmt: skip


def inert_effect(dice, *, of_ability):
    to, lasting = dice.choice(["self", "all_allies"]), {} if of_ability else {"source": "secret"}
    return dice.choice([
        {"do": "grant", "status": dice.choice(SECRET_STATUSES), "to": to},
        {"do": "grant", "status": dice.choice(SECRET_STATUSES), "to": to},
        {"do": "remove", "status": dice.choice(SECRET_STATUSES), "layers": 1, "to": to},
        {"do": "hold", "tag": dice.choice(TAGS), "ticks": 9, "to": to},
        {"do": "hold", "tag": "secret_tag", "to": to} | lasting,
        {"do": "attribute", "name": "secret_score", "amount": 1, "to": to},
        {"do": "heal", "amount": 0, "to": to},
        {"do": "damage", "amount": 5, "to": "all_enemies", "when": {"all": ["never"]}},
        {"do": "resource", "name": "mana", "amount": 0, "to": "all_enemies"},
        {"do": "cooldown", "group": OPEN_ABILITIES[0], "amount": 0, "to": "all_enemies"},
    ])  # fmt: skip


def ability(dice, effect, *, blocks):
    ticks = dice.choice([0, 8, 20])
    markers = [
        {"name": f"hit{n}", "at": dice.randint(0, ticks), "effects": [effect(), effect()]}
        | dice.choice([{}, {}, {"delay": 4}])
        for n in range(2)
    ]
    for marker in markers:  # A hold that lasts while its ability runs cannot wait.
        if any(each["do"] == "hold" and "ticks" not in each for each in marker["effects"]):
            marker.pop("delay", None)
    made = {"ticks": ticks, "holds": dice.sample(TAGS, dice.randint(0, 2)), "markers": markers}
    made |= dice.choice([{}, {"cooldown": 15, "charges": 2}, {"cooldown_rounds": 1}])
    made |= dice.choice([{}, {"pace": "100 + caster.speed * 30"}])
    if blocks:
        made |= {"priority": dice.randint(1, 3), "cost": {"mana": dice.randint(0, 3)}}
        made |= dice.choice([{}, {"window": [2, 6]}, {"window": [0, ticks]}]) if ticks else {}
    return made


def status(dice, effect, *, modifies, shields):
    clock = dice.choice(CLOCKS)
    made = {
        clock: dice.randint(1, 30 if clock == "duration_ticks" else 3),
        "stack_policy": dice.choice(["refresh", "stack", "independent"]),
        "max_stack": 3,
        "expires": dice.choice(["whole", "layer"]),
        "holds": dice.sample(TAGS, dice.randint(0, 2)),
        "modifiers": [{"attribute": dice.choice(modifies), "add": 2}],
    }
    if made["stack_policy"] == "independent":
        del made["max_stack"], made["expires"]
        return made  # With effects of its own, it could multiply without end.
    if shields and dice.random() < 0.5:
        made |= {"magnitude": 12, "unit": "flat", "modifies": "absorb", "target_side": "any"}
    on = dice.choice(["hurt", "turn_start", "removed"])
    return made | dice.choice([
        {},
        {"period": 7, "on_payout": [effect()]},
        {"triggers": [{"on": on, "effects": [effect()]} | dice.choice([{}, {"delay": 3}])]},
    ])  # fmt: skip


def rules_of(dice, *, inert):
    def secret_effect(of_ability):
        harmless = inert or dice.random() < 0.5
        return inert_effect(dice, of_ability=of_ability) if harmless else open_effect(dice)

    def hidden():
        return {"visible": dice.choice(["side", "owner"])}

    shown = ["level", "speed", "max_health"]
    abilities, statuses = {}, {}
    for name in OPEN_ABILITIES:
        abilities[name] = ability(dice, lambda: open_effect(dice), blocks=dice.random() < 0.7)
    for name in SECRET_ABILITIES:
        blocks = not inert and dice.random() < 0.5
        abilities[name] = ability(dice, lambda: secret_effect(True), blocks=blocks) | hidden()
    abilities["picky"] = {"requires": {"none": list(TAGS)}}
    for name in OPEN_STATUSES:
        statuses[name] = status(dice, lambda: open_effect(dice), modifies=shown, shields=True)
    for name in SECRET_STATUSES:
        modifies = ["secret_score"] if inert else shown
        made = status(dice, lambda: secret_effect(False), modifies=modifies, shields=not inert)
        statuses[name] = made | hidden()
    attributes = {"level": {"public": True}, "speed": {}, "secret_score": {}}
    return read_rules({
        "sides": ["red", "blue"], "victory": "host", "resources": ["mana"],
        "limits": {"combatants": 6, "chain_depth": 2, "statuses": 1000, "running": 1000},
        "attributes": attributes, "abilities": abilities, "statuses": statuses,
        "fighters": {"imp": {"health": 10, "tags": ["wet"]}},
    })  # fmt: skip


ROSTER = [
    {"name": "a", "side": "red", "health": 300},
    {"name": "b", "side": "red", "health": 300, "tags": ["dim"]},
    {"name": "c", "side": "blue", "health": 300, "animation": "client"},
    {"name": "d", "side": "blue", "health": 300, "round_attack": 4},
]
ROSTER = [each | {"resources": {"mana": 40}} for each in ROSTER]


def open_command(dice):
    who, tag = dice.choice(RED + BLUE), dice.choice(TAGS)
    level = {
        "level": {"public": dice.random() < 0.5},
        dice.choice(["speed", "luck"]): {"default": 2},
    }
    return read(Command, dice.choice([
        *[{"do": "press", "who": who, "ability": dice.choice(OPEN_ABILITIES)}] * 8,
        *[{"do": "wait", "ticks": dice.randint(1, 9)}] * 6,
        {"do": "press", "who": dice.choice(BLUE), "ability": "picky"},
        {"do": "plan", "who": dice.choice(BLUE), "ability": dice.choice(OPEN_ABILITIES)},
        {"do": "settle"},
        {"do": "interrupt", "who": who},
        {"do": dice.choice(["fix", "unfix"]), "who": who, "tag": tag},
        {"do": "reload", "attributes": level},
    ]))  # fmt: skip


def secret_command(dice):
    do = dice.choice(["press", "press", "press", "plan"])
    return read(
        Command, {"do": do, "who": dice.choice(RED), "ability": dice.choice(SECRET_ABILITIES)}
    )
