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
  slash    2         30     0         1        enemy       slash
      cost: stamina=10
      at 10: window_open
      at 15: hit
        damage to=single amount=20
      at 20: window_close
  治疗     0         0      0         1        any         治疗
      cooldown_rounds: 2
      at 0: cast
        heal to=self amount=5

Statuses  target_side  magnitude  unit  duration       stack_policy  max_stack  modifies
  alert   enemy        1          ac    2 settlements  stack         3          armour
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


VOCABULARY = """
[attributes]
strength = { default = 10, max = 99 }
power = { formula = "strength * 2" }

[damage]
dealt = "usual + caster.power"

[statuses.rage]
permanent = true
modifiers = [{ attribute = "power", percent = 20 }]
triggers = [{ on = "kill", if = "chance(5)", effects = [{ do = "spawn", fighter = "imp" }] }]

[fighters.imp]
health = 5
on_spawn = [{ do = "grant", status = "rage" }]
"""
VOCABULARY_SHOWN = """
Attributes  base          min  max
  strength  10            -    99
  power     strength * 2  -    -

Damage   formula
  dealt  usual + caster.power

Statuses  target_side  magnitude  unit  duration   stack_policy  max_stack  modifies
  rage    any          -          -     permanent  refresh       1          nothing
      display_name: rage
      modifier: attribute=power percent=20
      trigger: on=kill if=chance(5)
        spawn to=self fighter=imp

Fighters  health  armour  round_attack  animation
  imp     5       0       0             server
      on_spawn: grant to=single status=rage

rules.toml is valid."""


def test_check_shows_attributes_terms_triggers_and_fighters(tiltyard):
    assert "\n".join(tiltyard("check rules.toml", rules=VOCABULARY).out).endswith(VOCABULARY_SHOWN)


def test_an_attribute_or_a_term_that_nothing_reads_is_noted(tiltyard):
    rules = VOCABULARY.replace('"usual + caster.power"', '"usual"\nspare = "1"')
    assert notes(tiltyard, rules) == [
        "attributes.power: nothing in the rules reads it; only the host can",
        "damage.spare: nothing reads it, so it is never worked out",
    ]


@pytest.mark.parametrize(
    ("dealt", "noted"),
    [("amount", ["alert", "might"]), ("amount - target.armour", ["might"]), ("usual", [])],
)
def test_a_modifies_that_the_damage_table_ignores_is_noted(tiltyard, dealt, noted):
    might = 'duration_ticks = 9\nmagnitude = 5\nunit = "percent"\nmodifies = "output"'
    found = notes(tiltyard, f'{RULES}[statuses.might]\n{might}\n[damage]\ndealt = "{dealt}"')
    assert [note.split(".")[1] for note in found] == noted
    assert all("the `[damage]` table never reads `usual`" in note for note in found)


def test_a_type_a_kind_or_a_tag_that_nothing_has_is_noted(tiltyard):
    rules = """
    damage.dealt = "0 if typed('fier') or target.has('wet') else amount"
    statuses.hex = { duration_ticks = 9, kinds = ["curse.minor"] }
    abilities.a.markers = [{ name = "m", at = 0, effects = [
      { do = "damage", amount = 1, types = ["fire"] }, { do = "remove", kind = "curs" },
    ] }]
    """
    assert [note.partition(": ")[2] for note in notes(tiltyard, rules)] == [
        "nothing in the rules grants 'wet'; the host or the roster must",
        "unknown type of damage 'fier'; did you mean 'fire'?",
        "unknown kind of status 'curs'; did you mean 'curse'?",
    ]


@pytest.mark.parametrize(
    ("on", "test", "noted"),
    [
        ("hit", "event.via == 'fireball' and event.lost", None),
        ("hurt", "'round_attack' != event.via", None),
        ("removed", "event.reason == 'expired' and event.via == 'knack'", None),
        ("healed", "event.amount", None),
        (
            "hit",
            "event.via == 'firebal'",
            "unknown ability or status 'firebal'; did you mean 'fireball'?",
        ),
        ("hit", "event.reason == 'expired'", "'event.reason' tells nothing on `hit`"),
        ("healed", "event.lost", "'event.lost' tells nothing on `healed`"),
        ("turn_end", "event.amount", "'event.amount' tells nothing on `turn_end`"),
    ],
)
def test_a_trigger_that_asks_its_event_in_vain_is_noted(tiltyard, on, test, noted):
    rules = f"""
    abilities.fireball = {{}}
    statuses.knack = {{ permanent = true, triggers = [{{ on = "{on}", if = "{test}" }}] }}
    """
    assert notes(tiltyard, rules) == ([f"statuses.knack.triggers[1].if: {noted}"] if noted else [])


def test_a_status_whose_clock_never_lets_it_fire_is_noted(tiltyard):
    rules = """
    [statuses]
    once = { duration_ticks = 60, period = 60, on_payout = [{ do = "heal", amount = 1 }] }
    brief = { duration_ticks = 5, period = 60, on_payout = [{ do = "heal", amount = 1 }] }
    gear = { permanent = true, on_expiry = [{ do = "heal", amount = 1 }] }
    """
    assert notes(tiltyard, rules) == [
        "statuses.brief.period: is past `duration_ticks`: one grant never pays",
        "statuses.gear.on_expiry: never fires: the status is permanent",
    ]


def test_a_summons_own_tags_count_as_granted(tiltyard):
    rules = 'fighters.imp.tags = ["demon.lesser"]\nabilities.banish.requires.all = ["demon"]\n'
    spawn = '{ name = "m", at = 0, effects = [{ do = "spawn", fighter = "imp" }] }'
    assert notes(tiltyard, f"{rules}abilities.call.markers = [{spawn}]") == []


@pytest.mark.parametrize(
    ("effects", "noted"),
    [
        ('{ do = "heal", amount = 1, to = "single" }', True),
        ('{ do = "damage", amount = 1 }', True),
        ('{ do = "heal", amount = 1, to = "self" }', False),
        ('{ do = "revive", health = 1 }, { do = "damage", amount = 1 }', False),
    ],
)
def test_an_effect_on_a_kill_that_can_only_reach_the_corpse_is_noted(tiltyard, effects, noted):
    trigger = f'{{ on = "kill", effects = [{effects}] }}'
    found = notes(tiltyard, f"statuses.s = {{ permanent = true, triggers = [{trigger}] }}")
    assert ["only reach the corpse" in each for each in found] == [True] * noted


@pytest.mark.parametrize(
    ("add", "cause"),
    [("target.wit + roll(1, 2)", "rolls dice"), ("target.power", "cycle"), ("target.sum", "cycle")],
)
def test_a_passive_that_cannot_follow_its_owner_is_noted(tiltyard, add, cause):
    rules = f"""
    attributes = {{ wit = {{}}, power = {{}}, sum = {{ formula = "wit + power" }} }}
    statuses.s = {{ permanent = true, modifiers = [{{ attribute = "power", add = "{add}" }}] }}
    """
    [note] = [each for each in notes(tiltyard, rules) if "does not follow" in each]
    assert note.startswith("statuses.s.modifiers[1].add: ")
    assert cause in note
