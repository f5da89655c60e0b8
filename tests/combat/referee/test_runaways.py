"""No rules can make a tick run without end. Work is counted in records."""

import pytest
from combat.bouts import HERO, Bout, damage, effect, goblin, hero, remove

from tiltyard.messages import BadInput

DEEP = "abs(" * 29 + "{}" + ")" * 29
SWEEP = "{ do = 'damage', amount = 1, to = 'all_enemies' }"
SUMMON = "{ do = 'spawn', fighter = 'imp' }"
PERISH = "{ do = 'damage', amount = 999, to = 'self' }"
RISE = "{ do = 'revive', health = 1, to = 'self' }"
AGAIN = "{ do = 'grant', status = 'curse', to = 'self' }"


def curse(on, *effects, keys="", row="permanent = true", copies=1):
    trigger = f"{{ on = '{on}', chains = true, {keys} effects = [{', '.join(effects)}] }}"
    return f"[statuses.curse]\n{row}\ntriggers = [{', '.join([trigger] * copies)}]\n"


def crowd(size):
    return [each("curse", health=10**6) for each in (hero, goblin) for _ in range(size // 2)]


def cost(fight, act):
    before = len(fight.log)
    act()
    return len(fight.log) - before


@pytest.mark.parametrize("on_spawn", [[SUMMON], [SUMMON] * 32, [PERISH, SUMMON, SUMMON]], ids=len)
def test_a_fighter_that_summons_itself_comes_to_an_end(on_spawn):
    fight = Bout(
        f"limits = {{ chain_depth = 64 }}\n[fighters.imp]\non_spawn = [{', '.join(on_spawn)}]"
    )
    assert cost(fight, lambda: fight.apply(effect("spawn", fighter="imp"))) < 5_000
    assert fight.log.find("trigger", "chain_limit")


def test_summons_that_split_as_they_die_come_to_an_end_in_a_small_roster():
    imp = f"[fighters.imp]\non_spawn = [{AGAIN}, {PERISH}]\n"
    rules = "limits = { chain_depth = 64, combatants = 4 }\n" + imp
    fight = Bout(rules + curse("death", *[SUMMON] * 8, copies=2))
    assert cost(fight, lambda: fight.apply(effect("spawn", fighter="imp"))) < 5_000
    assert fight.log.find("trigger", "chain_limit")


@pytest.mark.parametrize(("size", "copies"), [(2, 1), (2, 16), (256, 1), (256, 16)])
def test_thorns_that_chain_and_branch_come_to_an_end(size, copies):
    rules = "limits = { chain_depth = 64 }\n" + curse("hurt", SWEEP, copies=copies)
    fight = Bout(rules, *crowd(size))
    assert cost(fight, lambda: fight.apply(damage(1, to="all_enemies"))) < 35_000
    assert fight.log.find("trigger", "chain_limit")


@pytest.mark.parametrize("delay", ["0", "1", "'event.amount - 1'"])
def test_a_delay_gives_a_chain_no_new_depth_or_budget(delay):
    fight = Bout(curse("hurt", SWEEP, SWEEP, keys=f"delay = {delay},"), *crowd(4))
    fight.apply(damage(1))
    fight.wait(8)
    assert 8 <= len(fight.log.find("trigger", "fired")) <= 256
    assert cost(fight, lambda: fight.wait(1_000)) == 1


@pytest.mark.parametrize("delay", [0, 1])
@pytest.mark.parametrize("depth", [3, 8, 20, 64])
def test_a_chain_that_does_not_branch_goes_to_the_depth_that_is_allowed(depth, delay):
    again = curse("hurt", "{ do = 'damage', amount = 1 }", keys=f"delay = {delay},")
    fight = Bout(f"limits = {{ chain_depth = {depth} }}\n{again}", *crowd(2))
    fight.apply(damage(1))
    fight.wait(100)
    assert len(fight.log.find("trigger", "fired")) == depth


@pytest.mark.parametrize(
    ("rules", "start"),
    [
        (curse("removed", AGAIN, "{ do = 'remove', status = 'curse' }"), remove("curse")),
        (curse("death", RISE, PERISH), damage(10**6)),
        (
            curse(
                "hurt",
                AGAIN,
                PERISH.replace("999", "1"),
                row="permanent = true\nstack_policy = 'independent'",
            ),
            damage(1),
        ),
        (curse("hurt", "{ do = 'heal', amount = 1 }", PERISH), damage(1)),
    ],
    ids=["removal", "revival", "copies", "healing"],
)
def test_a_loop_of_one_status_stops_at_the_chains_limit(rules, start):
    fight = Bout("limits = { chain_depth = 64 }\n" + rules, *crowd(2))
    assert cost(fight, lambda: fight.apply(start)) < 20_000
    assert fight.log.find("trigger", "chain_limit")


def test_a_status_that_doubles_each_tick_stops_at_its_owners_limit():
    row = "duration_ticks = 1\nstack_policy = 'independent'"
    fight = Bout(curse("removed", AGAIN, AGAIN, row=row), hero("curse"), goblin())
    fight.wait(10)
    assert len(fight.statuses(HERO)) == 64
    assert cost(fight, lambda: fight.wait(1)) < 300


def test_the_most_layers_of_the_largest_scale_stop_at_the_largest_number():
    modifiers = ", ".join(["{ attribute = 'power', scale = 999999 }"] * 2)
    row = f"permanent = true\nmax_stack = 999\nmodifiers = [{modifiers}]"
    fight = Bout(f"[attributes]\npower = {{ default = 1 }}\n[statuses.giant]\n{row}")
    for _ in range(32):
        fight.give(*["giant"] * 32)
    assert (fight.statuses(HERO), fight.attribute("power")) == ([("giant", 999, None)], 2**31 - 1)


def line_of_terms(shape, length):
    terms = "".join(f"t{n} = '{shape.format(f't{n + 1}')}'\n" for n in range(length))
    stats = "".join(f"a{n} = {{ formula = '{shape.format(f'a{n + 1}')}' }}\n" for n in range(255))
    return (
        f"[damage]\ndealt = 't0'\n{terms}t{length} = 'caster.a0'\n"
        f"[attributes]\n{stats}a255 = {{ default = 1 }}\n"
    )


@pytest.mark.parametrize(
    ("shape", "length"), [(DEEP, 7), ("{0} + {0} - {0}", 62)], ids=["deep", "wide"]
)
def test_a_long_line_of_terms_and_attributes_has_a_value_all_down_a_chain(shape, length):
    rules = "limits = { chain_depth = 64 }\n" + line_of_terms(shape, length) + curse("hurt", SWEEP)
    fight = Bout(rules, hero("curse"), goblin("curse"))
    fight.apply(damage(1))
    assert fight.healths() == [68, 67]


def test_terms_that_are_too_deep_together_are_refused_at_load():
    with pytest.raises(BadInput, match="nested more than 256 deep"):
        Bout(line_of_terms(DEEP, 62))
