"""Charges, cooldowns, combos, targets and turns, and the dry run that foretells a press."""

import pytest
from combat.rulebook import give, hit, instant, status
from hypothesis import given
from hypothesis import strategies as st
from kit import GOBLIN, HERO, Fight

from tiltyard.messages import Ability, Condition, Hold, Marker, Press, Rules, Settle, To, Wait
from tiltyard.messages.effects import Damage, Grant, Heal

FREE = Condition(none=("stunned",))


def swing(amount, **keys):
    lands = Marker(name="hit", at=2, effects=(Damage(amount=amount),))
    return Ability(priority=2, ticks=10, requires=FREE, markers=(lands,), **keys)


RULES = Rules(
    abilities={
        "one": swing(1, window=(3, 7), combo=("two", "three")),
        "two": swing(2, window=(3, 7), cost={"stamina": 40}),
        "three": swing(4, window=(3, 7)),
        "dodge": Ability(priority=3, ticks=4, charges=2, cooldown=20),
        "red": Ability(cooldown=30, cooldown_group="potion"),
        "blue": Ability(cooldown=10, cooldown_group="potion"),
        "mend": instant(Heal(amount=5, to=To.SINGLE), may_target="ally"),
        "roar": instant(Grant(status="rage", to=To.SELF), cooldown_rounds=3, requires=FREE),
        "bite": instant(Damage(amount=10), requires=FREE),
        "rally": Ability(cooldown_rounds=2, charges=2),
    },
    statuses={
        "rage": status(magnitude=50, unit="percent", modifies="output", duration_settlements=2),
        "daze": status(duration_settlements=1, holds=("stunned",)),
    },
)


def started(fight):
    return [(each["ability"], each["tick"]) for each in fight.log.find("activation", "started")]


def mash(fight, button, ticks):
    for _ in range(ticks):
        fight.send(Press(ability=button))
        fight.advance(1)


def test_charges_can_be_spent_at_once_and_come_back_one_after_another():
    fight = Fight(RULES)
    mash(fight, "dodge", 45)
    assert [tick for _, tick in started(fight)] == [0, 4, 20, 40]


def test_charges_refill_to_their_number_and_no_further():
    fight = Fight(RULES)
    mash(fight, "dodge", 5)
    counts = []
    for ticks in (14, 1, 19, 1, 1000):
        fight.advance(ticks)
        counts.append(fight.options(1)["dodge"].charges)
    assert counts == [0, 1, 1, 2, 2]


def test_a_shared_cooldown_lasts_as_long_as_the_ability_that_started_it_says():
    fight = Fight(RULES)
    fight.send(Press(ability="red"))
    [blocker] = fight.send(Press(ability="blue")).blockers
    assert (blocker.group, blocker.ready_at) == ("potion", 30)
    assert fight.send(Press(who=2, ability="blue")).accepted
    fight.advance(30)
    assert fight.send(Press(ability="blue")).accepted
    assert fight.send(Press(ability="red")).blockers[0].ready_at == 40


def test_a_cooldown_in_rounds_takes_no_notice_of_time():
    fight = Fight(RULES)
    uses = []
    for _ in range(5):
        uses.append(sum(fight.send(Press(ability="rally")).accepted for _ in range(3)))
        fight.advance(1000)
        fight.send(Settle())
    assert uses == [2, 0, 1, 0, 1]


def test_one_button_walks_through_a_combo_and_then_starts_over():
    fight = Fight(RULES)
    for _ in range(4):
        fight.send(Press(ability="one"))
        fight.advance(5 if fight.tick == 0 else 10)
    assert started(fight) == [("one", 0), ("two", 10), ("three", 20), ("one", 30)]
    assert fight.log.one("activation", ability="three")["button"] == "one"


def test_a_pause_starts_a_combo_over():
    fight = Fight(RULES)
    fight.send(Press(ability="one"))
    fight.advance(10)
    fight.send(Press(ability="one"))
    assert started(fight) == [("one", 0), ("one", 10)]


def test_a_follow_up_has_no_button_and_pays_its_own_cost():
    fight = Fight(RULES, (HERO | {"resources": {"stamina": 39}}, GOBLIN))
    assert fight.send(Press(ability="three")).reason == "unknown_ability"
    mash(fight, "one", 5)
    fight.advance(5)
    assert fight.log.one("activation", ability="two", tick=10)["reason"] == "cannot_afford"


@pytest.mark.parametrize(
    ("side", "may_name"), [("enemy", [2]), ("ally", [1, 3]), ("any", [1, 2, 3])]
)
def test_an_ability_says_which_side_it_may_name(side, may_name):
    fight = Fight(Rules(abilities={"point": Ability(may_target=side)}), (HERO, GOBLIN, HERO))
    answers = {who: fight.send(Press(ability="point", target=who)) for who in (1, 2, 3)}
    assert [who for who, answer in answers.items() if answer.accepted] == may_name
    assert all(b.problem == "wrong_side" for answer in answers.values() for b in answer.blockers)


def test_a_turn_goes_to_the_first_ability_that_can_start():
    fight = Fight(RULES, (HERO, GOBLIN | {"turn": ["roar", "bite"]}))
    rounds = [fight.send(Settle()).breakdown for _ in range(5)]
    assert [each.turns[0].ability for each in rounds] == ["roar", "bite", "bite", "roar", "bite"]
    assert [[hit.amount for hit in each.hits] for each in rounds] == [[], [15], [10], [], [15]]
    assert rounds[1].turns[0].passed_over["roar"][0].ready_round == 4


def test_a_stunned_enemy_loses_its_turn_and_keeps_its_cooldowns():
    fight = Fight(RULES, (HERO, GOBLIN | {"turn": ["roar", "bite"]}))
    fight.send(give("daze", 2))
    [lost], [used] = (fight.send(Settle()).breakdown.turns for _ in range(2))
    assert (lost.reason, list(lost.passed_over), used.ability) == ("lost", ["roar", "bite"], "roar")


MOVES = st.one_of(
    st.builds(Press, ability=st.sampled_from(["one", "one", "dodge", "red", "roar"])),
    st.builds(
        Press, ability=st.sampled_from(["one", "blue", "mend", "rally"]), target=st.integers(1, 4)
    ),
    st.builds(Wait, ticks=st.integers(1, 5)),
    st.sampled_from(
        [Settle(), Hold(tag="stunned", source="trap", ticks=3), hit(60, 1, 2), hit(60)]
    ),
)


@given(st.lists(MOVES, min_size=25, max_size=60))
def test_the_dry_run_foretells_every_press_and_leaves_no_record(moves):
    fight = Fight(RULES, (HERO, GOBLIN, HERO, GOBLIN))
    for move in moves:
        if not isinstance(move, Press):
            fight.send(move)
            continue
        records = len(fight.log)
        option = fight.options(1, move.target)[move.ability]
        assert len(fight.log) == records
        answer = fight.send(move)
        assert (answer.reason, answer.accepted) == (option.reason, option.accepted)
        assert answer.decision.ability == option.ability
        if answer.event == "activation":
            assert answer.blockers == option.blockers
