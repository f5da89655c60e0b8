"""Each bound of a rules file from both sides: what is just within it loads, and no more does."""

import tomllib

import pytest

from tiltyard.combat import Hooks, load_rules, read_rules
from tiltyard.combat.loading import checks
from tiltyard.combat.loading.advice import notes
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.messages import BadInput, Fighter, effects, to_json
from tiltyard.messages.problems import MOST_PROBLEMS

ROW = 'target_side = "any", stack_policy = "stack", unit = "flat", modifies = "nothing"'


def told(load, source):
    try:
        load(source)
    except BadInput as refused:
        return [str(each) for each in refused.problems]
    return []


def faults(toml):
    return told(read_rules, tomllib.loads(toml))


def firing(effect):
    return f'abilities.a.markers = [{{ name = "m", at = 0, effects = [{{ {effect} }}] }}]\n'


def row(keys="duration_settlements = 1"):
    return f"statuses.s = {{ {ROW}, magnitude = 1, {keys} }}\n"


def worth(unit):
    return (
        f'statuses.s = {{ permanent = true, magnitude = N, unit = "{unit}", modifies = "nothing" }}'
    )


# Rules with an N; values of N that load; values that do not; and what is said of those.
EFFECT = "abilities.a.markers[1].effects[1]"
EDGES = [
    (
        'abilities.a = { ticks = 300, markers = [{ name = "m", at = N }] }',
        [0, 299, 300],
        [301, 400],
        "abilities.a.markers[1].at: N is past the ability's end at 300",
    ),
    (
        "abilities.a = { priority = 1, ticks = 400, window = [N, 300] }",
        [0, 300],
        [301, 400],
        "abilities.a.window: runs backward: opens at N, closes at 300",
    ),
    (
        "abilities.a = { priority = 1, ticks = 300, window = [0, N] }",
        [0, 300],
        [301, 400],
        "abilities.a.window: reaches past the ability's end at 300",
    ),
    (
        "abilities.a = { priority = N, window = [0, 0] }",
        [1, 2],
        [0],
        "abilities.a.window: needs a priority above 0",
    ),
    (
        "abilities.a.charges = N",
        [1],
        [2, 99],
        "abilities.a.charges: needs a cooldown, which is how long one takes",
    ),
    (
        "abilities.a = { charges = 2, cooldown_rounds = N }",
        [1],
        [0],
        "abilities.a.charges: needs a cooldown, which is how long one takes",
    ),
    (
        firing('do = "interrupt", min = N, max = 300'),
        [0, 300],
        [301, 400],
        f"{EFFECT}.min: N is above `max`, 300",
    ),
    (
        "attributes.a = { min = N, max = 300 }",
        [-1, 300],
        [301, 400],
        "attributes.a.min: N is above `max`, 300",
    ),
    (
        "fighters.imp = { health = N, max_health = 300 }",
        [1, 300],
        [301, 400],
        "fighters.imp.health: N is above `max_health`, 300",
    ),
    (
        "fighters.imp = { resources.mana = N, max_resources = { mana = 300, rage = 0 } }",
        [0, 300],
        [301, 400],
        "fighters.imp.resources.mana: is above its maximum, 300",
    ),
    (
        'abilities.a = {}\nfighters.imp = { turn = ["a"], round_attack = N }',
        [0],
        [1],
        "fighters.imp.round_attack: cannot go with `turn`: put an attack last in that",
    ),
    (
        row() + firing('do = "grant", status = "s", duration = N'),
        [1, 99],
        [100, 500],
        f"{EFFECT}.duration: must be at most 99, found N",
    ),
    (
        "statuses.s.duration_ticks = 1\n" + firing('do = "grant", status = "s", duration = N'),
        [100],
        [],
        "",
    ),
    (
        "statuses.s.permanent = true\n" + firing('do = "grant", status = "s", duration = N'),
        [],
        [1],
        f"{EFFECT}.duration: is no use: 's' is permanent",
    ),
    (
        row("duration_settlements = N"),
        [1, 99],
        [100, 500],
        "statuses.s.duration_settlements: must be at most 99, found N",
    ),
    (
        row("duration_settlements = 1, max_stack = N"),
        [1, 16],
        [17, 500],
        "statuses.s.max_stack: must be at most 16, found N",
    ),
    (
        worth("percent"),
        [-100, -1, 1, 100],
        [-101, 0, 101],
        "statuses.s.magnitude: in percent it must be -100 to 100, and not 0; found N",
    ),
    (
        worth("ac"),
        [-20, -1, 1, 20],
        [-21, 0, 21],
        "statuses.s.magnitude: in ac it must be -20 to 20, and not 0; found N",
    ),
    (
        worth("flat"),
        [1, 1_000_000, '"caster.health"'],
        [-1, 0, 1_000_001],
        "statuses.s.magnitude: in flat it must be 1 to 1000000; found N",
    ),
    (
        worth("percent"),
        [],
        ['"caster.health"'],
        "statuses.s.magnitude: may be an expression only in flat; in percent, use `modifiers`",
    ),
    (
        "statuses.s = { permanent = true, magnitude = 1, unit = N }",
        ['"ac"'],
        ['"flat"'],
        "statuses.s.modifies: is missing; expected one of output, absorb, nothing",
    ),
    (
        'statuses.s = { permanent = true, magnitude = 1, unit = "flat", modifies = N }',
        ['"output"', '"absorb"'],
        ['"defence"'],
        "statuses.s.modifies: defence cannot be in flat; expected one of output, absorb, nothing",
    ),
    (
        'statuses.s = { N, expires = "layer" }',
        ["duration_ticks = 1"],
        ["permanent = true"],
        "statuses.s.expires: is no use: a permanent status never expires",
    ),
    (
        "statuses.s = { permanent = true, modifiers = [{ attribute = 'armour', N }] }",
        ["add = 0", "set = 0"],
        ["add = 1, set = 1"],
        "statuses.s.modifiers[1]: needs exactly one of add, percent, scale, set",
    ),
    (
        f"statuses.s = {{ {ROW}, magnitude = 1 N }}",
        [", duration_settlements = 1"],
        [""],
        "statuses.s.duration_settlements: is missing",
    ),
    (
        "attributes.N.public = false",
        ["armour", "wit"],
        ["max_health"],
        "attributes.N.public: cannot be false: everybody sees `max_health`",
    ),
    ("attributes.max_health.public = N", ["true"], [], ""),
    (
        "attributes.N.default = 1",
        ["wit"],
        ["armour", "max_health"],
        "attributes.N.default: is no use: each combatant has its own `N`",
    ),
    (
        "attributes.wit = {}\nfighters.imp.attributes.N = 1",
        ["wit"],
        ["armour", "max_health"],
        "fighters.imp.attributes.N: belongs beside `health`, one table up",
    ),
    ("sides = ['red', 'N']", ["ant", "zoo"], ["any"], "sides[2]: 'any' is reserved"),
    (
        "abilities = { a.combo = ['b', 'N'], b = {}, c = {} }",
        ["c"],
        ["a", "b"],
        "abilities.a.combo[2]: 'N' is in the combo twice",
    ),
    (
        'abilities.a.markers = [{ name = "N", at = 0 }]',
        ["window"],
        ["window_open", "window_close"],
        "abilities.a.markers[1].name: 'N' is reserved: use `window`",
    ),
    (
        "statuses.s.permanent = true\n" + firing('do = "remove"N'),
        [', status = "s"', ', kind = "k"'],
        ["", ', status = "s", kind = "k"'],
        f"{EFFECT}: needs exactly one of `status` and `kind`",
    ),
    (
        "N = [{ do = 'hold', tag = 'held' }]",
        [],
        ["fighters.imp.on_spawn"],
        "N[1]: needs `ticks` or a `source`: no ability runs here to end the hold",
    ),
    (
        "damage = { dealt = 1, N = 1 }",
        ["raw"],
        ["amount", "usual", "lost", "via", "if"],
        "damage.N: 'N' already means something else in an expression",
    ),
]


@pytest.mark.parametrize(("rules", "good", "bad", "fault"), EDGES, ids=range(len(EDGES)))
def test_a_value_loads_up_to_its_bound(rules, good, bad, fault):
    for value in map(str, good):
        assert faults(rules.replace("N", value)) == []
    for value in map(str, bad):
        assert faults(rules.replace("N", value)) == [fault.replace("N", value)]


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ("magnitude = 1", ["unit"]),
        ("unit = 'ac'", ["magnitude"]),
        ("modifies = 'nothing'", ["magnitude", "unit"]),
    ],
)
def test_a_magnitude_a_unit_and_what_it_modifies_come_together(given, missing):
    found = faults(f"statuses.s = {{ permanent = true, {given} }}")
    assert [each.partition(": is missing")[0] for each in found] == [
        f"statuses.s.{key}" for key in missing
    ]


def test_each_clock_but_the_first_is_a_fault():
    assert faults("statuses.s = { duration_ticks = 1, duration_turns = 1, permanent = true }") == [
        f"statuses.s.{key}: cannot go with `duration_ticks`: a status has one clock"
        for key in ("duration_turns", "permanent")
    ]


def test_terms_may_nest_256_deep_counting_two_for_each_step_to_another():
    def line(signs):
        terms = "".join(f"t{n} = '--t{n + 1}'\n" for n in range(49))
        return f"[damage]\ndealt = 't0'\n{terms}t49 = '{'-' * signs}1'"

    assert faults(line(5)) == []
    for signs in (6, 9):
        [fault] = faults(line(signs))
        assert fault.endswith("is nested more than 256 deep, with the terms that it reads")


@pytest.mark.parametrize("count", [MOST_PROBLEMS + 1, 2 * MOST_PROBLEMS])
def test_one_more_fault_is_looked_for_than_is_shown(count, tmp_path):
    _, found = checks.examine_rules({"abilities": {f"a{n}": {"charges": 2} for n in range(count)}})
    (tmp_path / "r.toml").write_text("".join(f"key{n} = 1\n" for n in range(count)))
    assert len(found) == len(told(load_rules, tmp_path / "r.toml")) == MOST_PROBLEMS + 1


def test_rules_may_be_as_large_as_their_limit(monkeypatch):
    size = len(checks.orjson.dumps(to_json(read_rules({}))))
    monkeypatch.setattr(checks, "MAX_RULES_BYTES", size)
    assert told(read_rules, {}) == []
    assert told(read_rules, {"tick_rate": 600}) == ["is larger than 0 MiB as JSON"]


@pytest.mark.parametrize(
    ("within", "past", "fault"),
    [
        ("#" + " " * (4 * 2**20 - 1), "#" + " " * 4 * 2**20, "is larger than 4 MiB"),
        ("#" + "a" * 100_000, "\n\n#" + "a" * 100_001 + "\n", "line 3 has a number or word"),
        ("a = " + "[" * 31 + "]" * 31, "a = " + "[" * 32 + "]" * 32, "is nested more than 32"),
        ("a." * 31 + "a = 1", "a." * 32 + "a = 1", "is nested more than 32 deep"),
    ],
    ids=["size", "word", "lists", "keys"],
)
def test_a_file_is_read_up_to_each_of_its_limits(within, past, fault, tmp_path):
    for text in (within, past):
        (tmp_path / "r.toml").write_text(text)
        found = told(load_rules, tmp_path / "r.toml")
        assert any(fault in each for each in found) == (text is past)


def test_the_hooks_that_a_roster_names_are_needed_too():
    fired = effects.Heal(amount=1), effects.Custom(hook="howl", selector="pack")
    roster = [Fighter(name="cub", side="hero"), Fighter(name="wolf", side="hero", on_spawn=fired)]

    def missing(**hooks):
        return told(lambda given: check_hooks(read_rules({}), given, roster), Hooks(**hooks))

    assert [each.partition(": ")[0] for each in missing()] == [
        f"combatants[2].on_spawn[2].{key}" for key in ("selector", "hook")
    ]
    assert all("no hooks were given" in each for each in missing())
    for kind in ("effects", "selectors", "formulas"):
        assert not any("no hooks were given" in each for each in missing(**{kind: {"other": len}}))
    assert missing(effects={"howl": len}, selectors={"pack": len}) == []


HEALS = 'abilities.a.may_target = "ally"\n' + firing('do = "heal", amount = 1 N')
PAYS = 'on_payout = [{ do = "heal", amount = 1 }]'
ASKS = "gate.none = ['N']\nabilities.a.holds = ['control.stunned']"
NOTES = [
    (HEALS, [', to = "single"', ', selector = "near"'], ["", ', to = "all_allies"'], "may_target"),
    (
        "abilities.a.may_target = 'N'\nabilities.a.markers = [{ name = 'm', at = 0 }]",
        ["ally"],
        [],
        "",
    ),
    (HEALS.replace("1 N", "1").replace("ally", "N"), ["any", "enemy"], ["ally"], "may_target"),
    (f"statuses.s = {{ {PAYS}, N }}", ["permanent = true"], ["duration_ticks = 9"], "on_payout"),
    (f"statuses.s = {{ {PAYS}, duration_ticks = 9 N }}", [", period = 3"], [""], "on_payout"),
    (f"round_ticks = N\nstatuses.s = {{ {PAYS}, duration_ticks = 9 }}", ["5"], ["0"], "on_payout"),
    (
        "statuses.s = { permanent = true, stack_policy = 'N' }",
        ["refresh", "accumulate", "independent"],
        ["stack"],
        "max_stack",
    ),
    (
        "statuses.s = { permanent = true, stack_policy = 'stack', max_stack = N }",
        ["2"],
        ["1"],
        "max_stack",
    ),
    (
        "damage.dealt = 'N'\nstatuses.s = { permanent = true, magnitude = 1, unit = 'ac' }",
        ["usual", "target.armour"],
        ["amount"],
        "modifies",
    ),
    (
        "damage.dealt = 'N'\n" + worth("flat").replace("N", "1").replace("nothing", "output"),
        ["usual"],
        ["target.armour"],
        "modifies",
    ),
    ("attributes = { wit = {}, armour.formula = 'N' }", ["wit"], ["1"], "wit"),
    ("damage = { dealt = 'N', miss = 0, raw = 1 }", ["raw"], ["1"], "raw"),
    (ASKS, ["control", "control.stunned"], ["control.stun"], 0),
]


@pytest.mark.parametrize(("rules", "quiet", "noted", "key"), NOTES, ids=range(len(NOTES)))
def test_a_slip_is_noted_and_its_near_neighbours_are_not(rules, quiet, noted, key):
    for value in (*quiet, *noted):
        found = notes(read_rules(tomllib.loads(rules.replace("N", value))))
        assert [each.place[-1] for each in found] == [key] * (value in noted)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        (["control.stuned"], "'control.stuned'; did you mean 'control.stunned'?"),
        (["control.rooted"], "'control.rooted'; the host or the roster must"),
        (["boss", "boss"], "'boss' (asked for in 2 places); the host or the roster must"),
    ],
)
def test_a_tag_that_nothing_grants_is_noted_where_it_is_first_asked_for(asked, said):
    rules = {"gate": {"none": asked}, "abilities": {"a": {"holds": ["control.stunned"]}}}
    [note] = notes(read_rules(rules))
    assert str(note) == f"gate.none[1]: nothing in the rules grants {said}"
