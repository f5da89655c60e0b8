"""Each mistake in attributes, expressions, clocks and triggers is one line that says where."""

import pytest

STRENGTH = "attributes.strength = {}\n"


def firing(effect):
    return f'abilities.a.markers = [{{ name = "m", at = 0, effects = [{{ {effect} }}] }}]'


def chain_of_terms(length):
    terms = "".join(f't{n} = "1 + min(1, t{n + 1})"\n' for n in range(length))
    return f'[damage]\ndealt = "t0"\n{terms}t{length} = 1'


EFFECT = "abilities.a.markers[1].effects[1]"
MISTAKES = {
    STRENGTH + firing('do = "damage", amount = "2 * caster.strenght"'): (
        f"{EFFECT}.amount: column 5: unknown name 'caster.strenght'; "
        "did you mean 'caster.strength'?"
    ),
    firing('do = "heal", amount = 1, if = "caster.mana > 1"'): (
        f"{EFFECT}.if: column 1: unknown name 'caster.mana'; declare it in `[attributes]` or"
    ),
    firing('do = "damage", amount = "event.lost"'): f"{EFFECT}.amount: column 1: 'event' cannot",
    firing(f'do = "damage", amount = "{"1+" * 512}1"'): f"{EFFECT}.amount: is longer than 1024",
    firing(f'do = "damage", amount = "{"(" * 33}1{")" * 33}"'): "is nested more than 32 deep",
    firing('do = "summon"'): f"{EFFECT}.do: unknown value 'summon'; expected one of damage, heal",
    firing("""do = "heal", amount = "target.layers('rage')" """): "unknown status 'rage'",
    firing('do = "remove"'): f"{EFFECT}: needs exactly one of `status` and `kind`",
    firing('do = "cooldown", group = "b", amount = 1'): f"{EFFECT}.group: unknown cooldown group",
    firing('do = "attribute", name = "armor", amount = 1'): "did you mean 'armour'?",
    firing('do = "spawn", fighter = "imp"'): f"{EFFECT}.fighter: unknown fighter 'imp'",
    "fighters.imp = {}\n" + firing('do = "spawn", fighter = "imp", to = "single"'): (
        f"{EFFECT}.to: is no use: `spawn` has no target"
    ),
    'abilities.a.cooldown = "roll(1, 6)"': "abilities.a.cooldown: column 1: 'roll' rolls dice",
    'abilities.a.cost.mana = "target.health"': "abilities.a.cost.mana: column 1: 'target' cannot",
    'attributes.a.formula = "b"\nattributes.b.formula = "a + 1"': (
        "attributes.a: depends on itself: a -> b -> a"
    ),
    '[damage]\ndealt = "raw"\nraw = "dealt"': "depends on itself: dealt -> raw -> dealt",
    chain_of_terms(62): "is nested more than 256 deep, with the terms that it reads",
    '[damage]\nraw = "amount"': "damage.dealt: is missing",
    'damage_formula = "f"\ndamage.dealt = 1': "damage_formula: cannot go with a `[damage]` table",
    'attributes."fire resist" = {}': "attributes.fire resist: 'fire resist' cannot stand in an",
    "attributes.wit = 10": "attributes.wit: expected a table such as { default = ... }, found 10",
    "attributes.health = {}": "attributes.health: 'health' already means something else",
    f'resources = ["strength"]\n{STRENGTH}': "resources[1]: 'strength' already means",
    "attributes.a = { min = 2, max = 1 }": "attributes.a.min: 2 is above `max`, 1",
    'attributes.a = { default = 2, formula = "1" }': "attributes.a.default: cannot go with",
    "statuses.s = {}": "statuses.s: needs a clock: one of duration_settlements, duration_ticks",
    "statuses.s = { duration_ticks = 1, permanent = true }": "a status has one clock",
    'statuses.s = { duration_ticks = 1, unit = "flat" }': "statuses.s.magnitude: is missing",
    'statuses.s = { permanent = true, target_side = "red" }': "unknown value 'red'",
    'statuses.s = { permanent = true, abilities = ["x"] }': "abilities[1]: unknown ability 'x'",
    'statuses.s = { permanent = true, modifiers = [{ attribute = "armour" }] }': (
        "statuses.s.modifiers[1]: needs exactly one of add, percent, scale, set"
    ),
    'statuses.s = { permanent = true, triggers = [{ on = "hits" }] }': "did you mean 'hit'?",
    'sides = ["red", "red"]': "sides[2]: 'red' is declared twice",
    "fighters.imp.attributes.wit = 1": "fighters.imp.attributes.wit: unknown attribute 'wit'",
}


@pytest.mark.parametrize(("rules", "fault"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_is_one_line_that_names_file_entry_and_field(tiltyard, rules, fault):
    done = tiltyard("check rules.toml", rules=rules)
    [line] = done.err
    assert done.status == 2
    assert line.startswith("error: rules.toml: ")
    assert fault in line


def test_the_deepest_terms_that_load_can_be_worked_out(tiltyard):
    scenario = f"""
    combatants = [{{ name = "a", side = "hero" }}, {{ name = "b", side = "enemy" }}]
    steps = [{{ do = "apply", effects = [{{ do = "damage", amount = 1 }}] }}]
    expect = [{{ event = "damage", amount = 2 }}]
    {chain_of_terms(50)}
    """
    assert tiltyard("run deep.toml", deep=scenario).status == 0


def test_a_scenarios_expressions_are_checked_before_it_starts(tiltyard):
    scenario = """
    combatants = [{ name = "a", side = "hero" }]
    steps = [{ do = "apply", effects = [{ do = "heal", amount = "caster.helth" }] }]
    """
    [line] = tiltyard("run s.toml", s=scenario).err
    assert line.startswith("error: s.toml: steps[1].effects[1].amount: column 1: unknown name")
