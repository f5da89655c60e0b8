import os

import pytest
from kit import CONFORMANCE

RULES = """
[abilities.slash]
priority = 2
ticks = 30
cost = { stamina = 10 }
window = [10, 20]
markers = [{ name = "hit", at = 15, effects = [{ do = "damage", amount = 20 }] }]

[abilities."治疗"]
cooldown_rounds = 2
markers = [{ name = "cast", at = 0, effects = [{ do = "heal", amount = 5 }] }]

[statuses.alert]
target_side = "enemy"
magnitude = 1
unit = "ac"
duration_settlements = 2
stack_policy = "stack"
max_stack = 3
on_expiry = [{ do = "heal", amount = 1, when = { health_below = 50 } }]
"""
SHOWN = """
Abilities  priority  ticks  cooldown  charges  may_target  clip
  slash    2         30     0         1        any         slash
      cost: stamina=10
      at 10: window_open
      at 15: hit
        damage to=single amount=20
      at 20: window_close
  治疗     0         0      0         1        any         治疗
      cooldown_rounds: 2
      at 0: cast
        heal to=self amount=5

Statuses  target_side  magnitude  unit  duration  stack_policy  max_stack  modifies
  alert   enemy        1          ac    2         stack         3          armour
      display_name: alert
      on_expiry: heal to=self amount=1 when=(health_below=50)

rules.toml is valid."""


def notes(tiltyard, rules):
    done = tiltyard("check rules.toml", rules=rules)
    assert done.status == 0
    return [line.removeprefix("note: ") for line in done.out if line.startswith("note: ")]


def test_check_shows_the_rules_with_their_defaults_filled_in(tiltyard):
    done = tiltyard("check rules.toml", rules=RULES)
    assert (done.status, done.err) == (0, [])
    assert done.out[:4] == ["Settings", "  tick_rate: 60", "  round_ticks: 0", "  grace: 15"]
    assert "\n".join(done.out).endswith(SHOWN)


def test_a_file_as_windows_saves_it_reads_the_same(tiltyard):
    saved = RULES.replace("\n", "\r\n").encode("utf-8-sig")
    assert tiltyard("check rules.toml", rules=saved) == tiltyard("check rules.toml", rules=RULES)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_rules_from_a_pipe_are_not_taken_for_an_empty_file(tiltyard):
    reading, writing = os.pipe()
    os.write(writing, b"grace = 0")
    os.close(writing)
    done = tiltyard(f"check /dev/fd/{reading}")
    os.close(reading)
    assert done.err == [f"error: /dev/fd/{reading}: grace: must be at least 1, found 0"]


def test_a_scenario_is_checked_with_its_rules(tiltyard):
    done = tiltyard(f"check {CONFORMANCE / 'cases' / 'activation-takeover.toml'}")
    assert done.status == 0
    assert any(line.startswith("  slash ") for line in done.out)


def test_names_stay_text(tiltyard):
    done = tiltyard("check rules.toml", rules='[abilities."[red]\\u001b[2J\\n"]')
    assert any(line.startswith("  [red]\\x1b[2J\\n  0") for line in done.out)


def test_the_hooks_that_the_rules_need_are_listed_once_each(tiltyard):
    effect = '{ do = "custom", hook = "drain", selector = "near" }'
    marker = f'{{ name = "m", at = 0, effects = [{effect}, {effect}] }}'
    rules = f'damage_formula = "crit"\nabilities.a.markers = [{marker}]'
    out = tiltyard("check rules.toml", rules=rules).out
    listed = out[out.index("Hooks that the host must give") + 1 : -2]
    assert listed == ["  effect drain", "  formula crit", "  selector near"]


@pytest.mark.parametrize(
    ("held", "asked", "noted"),
    [
        ("action.cast", "action.cast", False),
        ("action.cast", "action", False),
        ("action", "action.cast", True),
        ("actionable", "action", True),
    ],
)
def test_a_tag_is_granted_by_itself_or_by_one_below_it(tiltyard, held, asked, noted):
    rules = f'abilities.a = {{ holds = ["{held}"], requires.all = ["{asked}"] }}'
    assert len(notes(tiltyard, rules)) == noted


def test_abilities_statuses_and_effects_all_grant_tags(tiltyard):
    rules = f"""{RULES}holds = ["by_status"]
    [abilities.a]
    holds = ["by_ability"]
    markers = [{{ name = "m", at = 0, effects = [{{ do = "hold", tag = "by_effect" }}] }}]
    requires.any = ["by_status", "by_ability", "by_effect", "flying"]
    """
    assert notes(tiltyard, rules) == [
        "abilities.a.requires.any[4]: nothing in the rules grants 'flying'; "
        "the host or the roster must"
    ]


def test_a_misspelt_tag_is_noted_once_wherever_it_is_asked_for(tiltyard):
    rules = """
    gate.none = ["control.stuned"]
    [abilities.a]
    holds = ["control.stunned"]
    requires.none = ["control.stuned"]
    [[abilities.a.markers]]
    name = "m"
    at = 0
    effects = [{ do = "heal", amount = 1, when.all = ["control.stuned"] }]
    """
    assert notes(tiltyard, rules) == [
        "gate.none[1]: nothing in the rules grants 'control.stuned' (asked for in 3 places); "
        "did you mean 'control.stunned'?"
    ]


def test_a_key_that_its_neighbours_defaults_undo_is_noted(tiltyard):
    rules = RULES.replace("max_stack = 3", "").replace("cooldown_rounds = 2", 'may_target = "ally"')
    assert notes(tiltyard, rules) == [
        "abilities.治疗.may_target: no effect reaches the ally that is named; "
        'give one `to = "single"`',
        "statuses.alert.max_stack: is 1, so a second grant is wasted",
    ]
