"""The eleven acceptance criteria of the article on the status pool, in its order."""

from random import Random

import attrs
import pytest
from kit import GOBLIN, HERO, RULES, Fight

from tiltyard.combat import bundled_rules
from tiltyard.combat.statuses.pool import StatusPool
from tiltyard.messages import Fact, Press, Reload, Settle, Sheet, StatusRow
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.landings import Cause, Origin
from tiltyard.messages.mail import AskGrant
from tiltyard.messages.state import PoolState

STRIKERS = [HERO | {"round_attack": 10}, GOBLIN | {"round_attack": 10}]


def grant_of(status, owner=2):
    origin, row = Origin(1, "hero", status, Sheet(), Cause(), Cause()), RULES.statuses[status]
    attribution = Attribution("mine_hit", "3,4", round=1, issuer=1, fact="the same fact")
    return AskGrant(owner, status, row, None, attribution, origin, magnitude=row.magnitude)


def begun():
    pool = StatusPool(PoolState(), RULES.limits.statuses)
    pool.begin()
    return pool


def settle(fight, *statuses, who=2, **fields):
    for status in statuses:
        fight.send(Fact(who=who, status=status, **fields))
    return fight.send(Settle()).breakdown


def lines(fight, who=2):
    return [(line.stacks, line.remaining) for line in fight.view(who).statuses]


def test_the_pool_lives_for_exactly_one_battle():
    pool = StatusPool(PoolState(), RULES.limits.statuses)
    assert pool.grant(grant_of("enrage"), now=0)[0] == "battle_over"
    assert pool.begin()
    assert pool.list() == ()
    pool.grant(grant_of("enrage"), now=0)
    assert not pool.begin()
    assert len(pool.list()) == 1
    [last] = pool.end()
    pool.remove(last)
    assert not pool.begin()
    assert pool.grant(grant_of("enrage"), now=0)[0] == "battle_over"
    assert pool.list() == ()


@pytest.mark.parametrize("policy", ["stack", "accumulate", "independent"])
def test_boons_and_banes_of_both_sides_share_one_mechanism(policy):
    def history(who, magnitude):
        fight = Fight()
        row = {"unit": "percent", "magnitude": magnitude, "stack_policy": policy, "max_stack": 2}
        fight.send(Reload(statuses={"whetted": row}))
        for count in (3, 1, 0, 0, 0, 0, 0, 0):
            breakdown = settle(fight, *["whetted"] * count, who=who)
            yield [line.reason for line in breakdown.grants], lines(fight, who)

    first, *others = (list(history(who, size)) for who in (1, 2) for size in (25, -25))
    assert others == [first] * 3
    assert (first[0][0][0], first[-1]) == ("created", ([], []))


def test_a_status_pays_in_the_settlement_that_grants_it():
    breakdown = settle(Fight(roster=STRIKERS), "attack_up", who=1)
    assert [(line.status, line.value) for line in breakdown.payouts] == [("attack_up", 50)]
    assert [hit.amount for hit in breakdown.hits] == [15, 10]


def test_the_pool_registers_and_only_the_referee_deduplicates():
    pool = begun()
    assert [pool.grant(grant_of("enrage"), now=0)[0] for _ in range(2)] == ["created", "stacked"]
    fight = Fight()
    settle(fight, "enrage", "enrage", id="the same fact")
    assert [stacks for stacks, _ in lines(fight)] == [1]


def test_stacking_leaves_the_clock_and_accumulating_leaves_the_layers():
    fight = Fight()
    settle(fight, "enrage", "weaken")
    assert lines(fight) == [(1, 2), (1, 1)]
    settle(fight, "enrage", "weaken", duration=7)
    assert lines(fight) == [(2, 1), (1, 7)]


def test_a_grant_at_the_cap_changes_nothing_and_shows_with_its_source():
    pool = begun()
    for _ in range(3):
        pool.grant(grant_of("enrage"), now=0)
    before = pool.list()
    assert pool.grant(grant_of("enrage"), now=0)[0] == "at_max_stack"
    assert pool.list() == before

    fight = Fight()
    settle(fight, *["enrage"] * 3)
    [wasted] = settle(fight, "enrage", source="mine_hit", cell="3,4").grants
    assert (wasted.reason, wasted.source, wasted.cell) == ("at_max_stack", "mine_hit", "3,4")


def test_every_settlement_pays_and_then_decays_once_even_an_idle_one():
    fight = Fight()
    rounds = [settle(fight, "enrage"), settle(fight), settle(fight), settle(fight)]
    assert [[line.remaining for line in each.payouts] for each in rounds] == [[3], [2], [1], []]
    assert [len(each.expired) for each in rounds] == [0, 0, 1, 0]
    assert [each["round"] for each in fight.log.find("decay")] == [1, 2, 3, 4]


def test_a_value_is_layers_times_magnitude_and_only_the_formula_clamps():
    fight = Fight(roster=STRIKERS)
    for _ in range(4):
        fight.send(Fact(who=1, status="sapped"))
    breakdown = settle(fight, *["enrage"] * 3)
    assert [line.value for line in breakdown.payouts] == [-240, 150]
    assert [(hit.terms.output, hit.amount) for hit in breakdown.hits] == [(-100, 0), (100, 20)]


def test_a_reload_changes_later_grants_and_no_living_instance():
    fight = Fight()
    settle(fight, "whetted", who=1, duration=5)
    fight.send(Reload(statuses={"whetted": {"magnitude": 50, "unit": "percent"}}))
    payouts = settle(fight, "whetted", who=1).payouts
    assert [(line.value, line.unit) for line in payouts] == [(3, "flat"), (50, "percent")]
    fight.send(Press(ability="zap"))
    assert fight.log.one("damage")["amount"] == (10 + 3) * 150 // 100


def test_two_pools_given_the_same_grants_list_and_decay_identically():
    random, pools, expired = Random(0), (begun(), begun()), 0
    for _ in range(50):
        for status in random.choices(list(RULES.statuses), k=4):
            grant = grant_of(status, owner=random.randint(1, 3))
            assert pools[0].grant(grant, now=0) == pools[1].grant(grant, now=0)
        assert pools[0].list() == pools[1].list()
        gone = pools[0].decay(pools[0].list())
        assert gone == pools[1].decay(pools[1].list())
        for pool in pools:
            for each in gone:
                pool.remove(each)
        expired += len(gone)
    assert expired > 20


def test_a_row_has_exactly_the_eight_fields_of_the_table():
    table = bundled_rules().statuses
    eight = [field.name for field in attrs.fields(StatusRow)]
    assert eight == [
        *("effect_id", "display_name", "target_side", "magnitude", "unit"),
        *("duration_settlements", "stack_policy", "max_stack"),
    ]
    assert table
    for name, status in table.items():
        copied = {field: getattr(status, field) for field in eight[2:]}
        named = {"effect_id": name, "display_name": status.display_name or name}
        assert attrs.asdict(status.row(name)) == named | copied
