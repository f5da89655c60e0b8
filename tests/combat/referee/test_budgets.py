"""How a chain's 256 reactions are shared out. A delayed landing's record shows its share."""

import pytest
from combat.bouts import GOBLIN, Bout, damage, effect, goblin, hero

from tiltyard.combat.referee import landings

STING = "{ do = 'damage', amount = 1, to = 'self' }"
MEND = "{ do = 'heal', amount = 1 }"
LATER = "{ on = 'ON', delay = 50, effects = [{ do = 'resource', name = 'x', amount = 1 }] }"
IF_HURT, IF_HEALED = (LATER.replace("ON", on) for on in ("hurt", "healed"))


def cursed(*triggers, more="", depth=8):
    curse = f"[statuses.curse]\npermanent = true\ntriggers = [{', '.join(triggers)}]\n"
    rules = f"limits = {{ chain_depth = {depth} }}\n{curse}{more}"
    return Bout(rules, hero(), goblin("curse", health=10**6))


def shares(fight):
    landings = fight.told("delay", "landing", reason="postponed")
    return [each["origin"]["chain"]["budget"] for each in landings]


@pytest.mark.parametrize(("count", "halves"), [(1, [127]), (2, [63, 95]), (3, [42, 52, 79])])
def test_each_trigger_gets_an_even_share_of_what_is_left_and_a_delay_takes_half(count, halves):
    fight = cursed(*[IF_HURT] * count)
    fight.apply(damage(1), damage(1))
    assert shares(fight) == halves * 2  # Each hit has a budget of its own.


def test_a_delay_takes_more_than_half_if_it_needs_that_to_reach_the_depth():
    fight = cursed(*[IF_HURT] * 5, depth=46)
    fight.apply(damage(1))
    assert shares(fight) == [45] * 5
    fight = cursed(*[IF_HURT] * 8, depth=46)
    fight.apply(damage(1))
    assert shares(fight) == [31] * 8


def test_a_trigger_that_set_itself_off_takes_no_share():
    fight = cursed(f"{{ on = 'hurt', effects = [{STING}] }}", IF_HURT)
    fight.apply(damage(1))
    assert shares(fight) == [(127 - 1) // 2, (256 - 2 - 63 - 1) // 2]


def test_each_effect_of_a_trigger_goes_on_with_what_the_ones_before_have_left():
    fight = cursed(IF_HEALED, f"{{ on = 'hurt', effects = [{MEND}, {MEND}, {MEND}] }}")
    fight.apply(damage(9))
    assert shares(fight) == [127, 63, 31]


def test_what_no_effect_brought_about_starts_a_chain_at_depth_0():
    fight = cursed(LATER.replace("ON", "turn_start"), LATER.replace("ON", "turn_start"))
    fight.settle()
    assert fight.told("trigger", "depth") == [0, 0]
    assert shares(fight) == [256, 256]


def test_a_summons_is_one_link_and_costs_one_reaction():
    imp = "[fighters.imp]\non_spawn = [{ do = 'damage', amount = 1, to = 'all_allies' }]"
    fight = cursed(IF_HURT, more=imp)
    fight.apply(effect("spawn", fighter="imp"), by=GOBLIN)
    assert (fight.told("trigger", "depth"), shares(fight)) == ([2], [127])


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_summons_that_summon_stop_at_the_chains_depth(depth):
    fight = cursed(
        more="[fighters.imp]\non_spawn = [{ do = 'spawn', fighter = 'imp' }]", depth=depth
    )
    fight.apply(effect("spawn", fighter="imp"))
    assert len(fight.combatants) == 2 + depth + 1
    assert fight.told("trigger", "reason", "depth") == [("chain_limit", depth + 1)]


@pytest.mark.parametrize(("copies", "effects"), [(1, 2), (2, 1), (3, 3)])
def test_a_chain_that_branches_fires_exactly_its_budget(copies, effects):
    trigger = f"{{ on = 'hurt', chains = true, effects = [{', '.join([STING] * effects)}] }}"
    fight = cursed(*[trigger] * copies, depth=64)
    fight.apply(damage(1))
    assert len(fight.log.find("trigger", "fired")) == 256


@pytest.mark.parametrize(("most", "fired"), [(9, 5), (10, 5), (11, 6)])
def test_once_a_landing_is_out_of_steps_one_trigger_is_refused(most, fired, monkeypatch):
    monkeypatch.setattr(landings, "MOST_STEPS", most)
    fight = cursed(f"{{ on = 'hurt', chains = true, effects = [{STING}] }}")
    fight.apply(damage(1), damage(1))
    assert fight.log.reasons("trigger") == ["fired"] * fired + ["chain_limit"]
