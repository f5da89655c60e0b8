"""What statuses fire, and the bounds on chains of reactions."""

import pytest
from combat.rulebook import give, healths, hit, status
from kit import GOBLIN, HERO, Fight

from tiltyard.combat import Hooks
from tiltyard.messages import Apply, Limits, Rules, Settle, To
from tiltyard.messages.effects import Custom, Damage, Remove

RULES = Rules(
    statuses={
        "poison": status(max_stack=3, duration_settlements=2, on_payout=(Damage(amount=4),)),
        "thorns": status(on_damaged=(Damage(amount=3),)),
        "bomb": status(duration_settlements=2, on_expiry=(Damage(amount=20, to=To.ALL_ALLIES),)),
    }
)


def test_a_payout_fires_for_each_layer_in_each_round_that_the_status_lives():
    fight = Fight(RULES)
    fight.send_together(give("poison", 2), give("poison", 2))
    rounds = [fight.send(Settle()).breakdown for _ in range(3)]
    assert [[each.amount for each in round.hits] for round in rounds] == [[8], [8], []]


def test_thorns_answer_the_attacker_and_not_the_frontmost():
    fight = Fight(RULES, (HERO, GOBLIN, HERO))
    fight.send(give("thorns", 2))
    fight.send(hit(10, by=3))
    assert healths(fight) == [100, 90, 97]


def test_thorns_do_not_answer_their_owners_poison():
    fight = Fight(RULES)
    fight.send_together(give("thorns", 2), give("poison", 2))
    fight.send(Settle())
    assert healths(fight) == [100, 96]


def test_an_expiry_fires_when_the_status_runs_out_and_not_when_it_is_dispelled():
    fight = Fight(RULES, (HERO, GOBLIN, GOBLIN))
    fight.send_together(give("bomb", 1), give("bomb", 2))
    fight.send(Settle())
    fight.send(Apply(target=1, effects=(Remove(status="bomb"),)))
    assert healths(fight) == [100, 100, 100]
    fight.send(Settle())
    assert healths(fight) == [100, 80, 80]


def test_thorns_that_kill_the_last_attacker_end_the_battle():
    fight = Fight(RULES, (HERO | {"health": 3, "round_attack": 1}, GOBLIN | {"round_attack": 1}))
    fight.send(give("thorns", 2))
    assert [each.via for each in fight.send(Settle()).breakdown.hits] == ["round_attack", "thorns"]
    assert fight.outcome.winner == "enemy"


NOVA = Damage(amount=1, to=To.ALL_ENEMIES)


@pytest.mark.parametrize(
    ("reaction", "copies"),
    [((NOVA,), 1), ((NOVA,) * 4, 1), ((Damage(amount=1),), 4), ((Custom(hook="fan"),), 2)],
    ids=["many targets", "many effects", "many statuses", "through a hook"],
)
def test_a_chain_that_branches_is_bounded_in_size_as_well_as_depth(reaction, copies):
    rules = Rules(
        limits=Limits(chain_depth=64),
        statuses={"nova": status(stack_policy="independent", on_damaged=reaction)},
    )
    sturdy = {"health": 1_000_000}
    hooks = Hooks(effects={"fan": lambda _: [Damage(amount=1)] * 8})
    fight = Fight(rules, (HERO | sturdy, GOBLIN | sturdy) * 3, hooks=hooks)
    for who in fight.combatants * copies:
        fight.send(give("nova", who))
    fight.send(hit(1))
    assert 3 < len(fight.log.find("trigger", "fired")) <= 256
    assert fight.log.find("trigger", "chain_limit")
    assert fight.send(Settle()).reason == "settled"
