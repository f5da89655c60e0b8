from itertools import count

import pytest
from duels import PRACTICE, example

from tiltyard.actors.simulation import Choice, Variant, play_fight, simulate
from tiltyard.combat import Hooks
from tiltyard.examples.turn_duel import lookahead
from tiltyard.messages import BadInput, Press, effects

LOTTERY = PRACTICE.replace("amount = 10", 'amount = "roll(1, 1000000)"').replace(
    "abilities = []", "abilities = [], health = 10000000"
)


def test_a_policy_can_wait_for_a_tick_at_which_nothing_else_happens(scenario, records):
    def late(me):
        return Choice("jab", me.enemies[0]) if me.tick == 17 else None

    log = records(Variant(scenario(PRACTICE), policies={"ann": late}), max_ticks=40)
    assert [each["tick"] for each in log if each["event"] == "damage"] == [21]


def test_a_fork_does_not_know_the_real_dice_and_does_not_change_them(scenario, records):
    lottery, foreseen = scenario(LOTTERY), []

    def peek(me):
        for guess in (0, 0, 1, 2) if me.tick == 0 else ():
            with me.fork(guess) as future:
                future.send(Press(ability="jab"))
                future.advance(10)
                foreseen.append(10_000_000 - future.sheet(2).health)
        return "jab"

    def rolled(policy, seed):
        log = records(Variant(lottery, policies={"ann": policy}), seed, max_ticks=5)
        return next(each["amount"] for each in log if each["event"] == "damage")

    for seed in range(5):
        foreseen.clear()
        real = rolled(peek, seed)
        assert real == rolled(lambda me: "jab", seed)
        assert foreseen[0] == foreseen[1]
        assert len({real, *foreseen}) == 4


def rising():
    """Each blow is one harder than the last."""
    blows = count(1)

    def blow(_):
        yield effects.Damage(amount=next(blows))

    return Hooks(effects={"rising": blow})


def rising_with_a_copy(blows=0):
    dealt = [blows]

    def blow(_):
        dealt[0] += 1
        return [effects.Damage(amount=dealt[0])]

    return Hooks(effects={"rising": blow}, copy=lambda: rising_with_a_copy(dealt[0]))


@pytest.mark.parametrize("hooks", [rising, rising_with_a_copy()])
def test_each_fork_has_hooks_of_its_own_in_the_state_of_the_real_ones(hooks, scenario, records):
    rules = PRACTICE.replace('do = "damage", amount = 10', 'do = "custom", hook = "rising"')
    foreseen = []

    def next_blow(future):
        before = future.sheet(2).health
        future.send(Press(ability="jab"))
        future.advance(10)
        return before - future.sheet(2).health

    def peek(me):
        if not me.options()["jab"].starts:
            return None
        future = me.fork()
        foreseen.append((next_blow(future), next_blow(future.fork()), next_blow(future)))
        return "jab"

    log = records(Variant(scenario(rules), policies={"ann": peek}), max_ticks=30, hooks=hooks)
    assert [each["amount"] for each in log if each["event"] == "damage"] == [1, 2, 3]
    assert foreseen == [(1, 2, 2), (2, 3, 3), (3, 4, 4)]


def test_the_bot_that_looks_ahead_beats_the_plain_one():
    mirror = example("turn_duel", "mirror")
    result = simulate([mirror, Variant(mirror, policies={"seer": lookahead.choose})], 15)
    assert result.variants[1].wins["enemy"].value > 0.5
    assert result.comparisons[0].wins["enemy"].value > 0


@pytest.mark.ordeal
def test_the_lead_of_the_bot_that_looks_ahead_is_beyond_chance():
    seer = Variant(example("turn_duel", "mirror"), policies={"seer": lookahead.choose})
    assert simulate(seer, 100, seed=1000).variants[0].wins["enemy"].low > 0.5


@pytest.mark.parametrize(
    ("policy", "error"),
    [
        (lambda me: 1 / 0, "at tick 0, round 1 of seed 9 it raised ZeroDivisionError"),
        (lambda me: 3, "gave 3, not a Choice"),
        (lambda me: "jabb", "did you mean 'jab'"),
        (lambda me: Choice(["jab"]), "unknown ability"),
        (lambda me: Choice("jab", "dummy"), "no spawn number"),
        (lambda me: Choice("jab", 3), "no spawn number"),
        ("jab", "expected a function"),
    ],
)
def test_a_policy_s_fault_is_told_with_its_combatant(scenario, policy, error):
    with pytest.raises(BadInput, match=rf"policies\.ann: .*{error}"):
        play_fight(Variant(scenario(PRACTICE), policies={"ann": policy}), 9)


def test_a_policy_for_nobody_is_refused(scenario):
    with pytest.raises(BadInput, match="did you mean 'ann'"):
        simulate(Variant(scenario(PRACTICE), policies={"anne": print}))
