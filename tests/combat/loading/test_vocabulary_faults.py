"""Rules in several files, and the faults of values, tables and triggers that come before."""

import pytest

from tiltyard.combat import load_rules, read_rules
from tiltyard.messages import BadInput


@pytest.fixture
def load(tmp_path):
    def load(main, **parts):
        for name, text in ({"game/rules": main} | parts).items():
            (path := tmp_path / f"{name}.toml").parent.mkdir(exist_ok=True, parents=True)
            path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return load_rules(tmp_path / "game" / "rules.toml")

    return load


def refusal(load, main, **parts):
    with pytest.raises(BadInput) as refused:
        load(main, **parts)
    return "\n".join(refused.value.lines())


def test_parts_join_entry_by_entry_and_a_glob_passes_over_its_own_file(load):
    parts = {"game/技能/b": "abilities.b = {\n  ticks = 2,\n}", "game/c": "grace = 3"}
    rules = load('include = ["**/*.toml", "c.toml"]\nabilities.a.combo = ["b"]', **parts)
    assert (list(rules.abilities), rules.abilities["b"].ticks, rules.grace) == (["a", "b"], 2, 3)


@pytest.mark.parametrize(
    ("pattern", "part", "words"),
    [
        ("p.toml", "abilities.a = {}", ["p.toml: abilities.a: is also given in", "rules.toml"]),
        ("p.toml", "grace = 2", ["p.toml: grace: is also given in"]),
        ("p.toml", "abilities.b.ticks = -1", ["p.toml: abilities.b.ticks: must be at least 0"]),
        ("p.toml", "include = []", ["p.toml: include: is not allowed"]),
        ("p.toml", "= 1", ["p.toml: is not valid TOML"]),
        ("q*.toml", "", ["include[1]", "matches no other file"]),
        ("", "", ["include[1]"]),
        ("../game/p.toml", "", ["leads out of this file's folder"]),
        ("/game/p.toml", "", ["leads out of this file's folder"]),
    ],
)
def test_a_bad_part_is_named(load, pattern, part, words):
    told = refusal(
        load, f'include = ["{pattern}"]\ngrace = 1\nabilities.a = {{}}', **{"game/p": part}
    )
    assert [each for each in words if each not in told] == []


def test_a_link_does_not_lead_out_of_the_folder(load, tmp_path):
    load("", outside="grace = 1")
    (tmp_path / "game" / "link.toml").symlink_to(tmp_path / "outside.toml")
    assert "leads out" in refusal(load, 'include = ["*.toml"]')


def test_rules_that_arrive_as_data_cannot_include():
    with pytest.raises(BadInput, match="include"):
        read_rules({"include": ["rules.toml"]})


def trigger(keys):
    return f"statuses.s = {{ permanent = true, triggers = [{{ {keys} }}] }}"


def fires(keys):
    return f'abilities.a.markers = [{{ name = "m", at = 0, effects = [{{ {keys} }}] }}]'


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ('abilities.a.if = "ability.x"', "unknown name 'ability.x'"),
        ('values.x = "roll(1, 2)"', "rolls dice"),
        ('values.x = "ability.y"\nabilities.a.values.y = "ability.x"', "depends on itself"),
        ("abilities.a = { values.x = 1, params.x = [0, 1] }", "params.x: 'x' already means"),
        ("abilities.a.params.x = [2, 1]", "runs backward"),
        ("tables.t = [1, [2]]", "tables.t: must be a list of numbers"),
        ("tables.t = [true]", "tables.t: must be a list of numbers"),
        ("tables.t = [nan]", "tables.t: cannot be written"),
        ("tables.min = [1]", "already means something else"),
        ('tables.t = [[1]]\nvalues.x = "t[0]"', "is read as t[0][0]"),
        ('tables.t = [1]\nvalues.x = "t"', "is a table"),
        ("tables.t = { fire = 1 }\nvalues.x = \"t['fier']\"", "did you mean 'fire'"),
        ('values.x = "t[0]"', "unknown table 't'"),
        ('healing.share = "amount"', "healing.healed: is missing"),
        (trigger("uses = 1"), "needs `on` or `before`"),
        (trigger('on = "hurt", before = "loss"'), "cannot go with `on`"),
        (trigger('on = "hurt", amount = 1'), "amount: needs `before`"),
        (trigger('before = "loss", cancel = true'), "cancel: needs `before`"),
        (trigger("before = 'grant', if = \"event.status == 'z'\""), "unknown value 'z'"),
        (fires('do = "damage", amount = 1, times = "target.health"'), "'target' cannot be read"),
        (fires('do = "damage", amount = 1, times = 257'), "at most 256"),
        (fires('do = "damage", amount = "place"'), "unknown name 'place'"),
        (fires('do = "damage", amount = "owner.health"'), "owner"),
        ("fighters.f = {}\n" + fires('do = "spawn", fighter = "f", attributes.z = 1'), "attribute"),
        (
            'statuses.s = { permanent = true, stack_policy = "independent" }\n'
            + fires('do = "grant", status = "s", layers = 2'),
            "have no layers",
        ),
        (
            "statuses.s.permanent = true\n"
            'statuses.s.modifiers = [{ attribute = "armour", add = "battle.tick" }]',
            "'battle' cannot be read",
        ),
        ("fighters.f = { open_turn = true, round_attack = 1 }", "cannot go with `open_turn`"),
    ],
)
def test_a_fault_is_named(load, rules, words):
    assert words in refusal(load, rules)


def test_a_term_may_still_have_the_name_of_one_of_an_events_fields(load):
    rules = 'damage = { dealt = "amount", name = 1, hits = 2 }\n'
    assert load(rules + trigger('on = "hurt", if = "event.name + event.hits"')).damage["hits"] == 2
