import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from math import sqrt

import pytest
from distributed import Client, LocalCluster
from duels import PRACTICE, SUDDEN_DEATH, example

from tiltyard.actors.simulation import Result, Source, Variant, play_fight, simulate, vary
from tiltyard.combat import Hooks
from tiltyard.examples.turn_duel import lookahead
from tiltyard.messages import BadInput, effects


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_the_figures_of_a_duel_are_those_worked_out_on_paper(scenario):
    runs = 1000
    (duel,) = simulate(scenario(SUDDEN_DEATH), runs).variants
    hero = duel.wins["hero"]
    assert covers(hero, 0.3 / 0.58)
    assert hero.high - hero.low == pytest.approx(2 * 1.96 * sqrt(0.25 / runs), rel=0.02)
    assert hero.value + duel.wins["enemy"].value == pytest.approx(1)
    lengths = duel.lengths
    assert duel.unit == "rounds"
    assert lengths.mean == pytest.approx(1 / 0.58, abs=3 * sqrt(0.42) / 0.58 / sqrt(runs))
    assert (lengths.shortest, lengths.median, lengths.p95) == (1, 1, 4)  # 0.42 ** 4 < 0.05
    kills, swings = round(hero.value * runs), round(lengths.mean * runs)
    blows = Source(
        "hero", "ann", "swing", kills, swings - kills, 12 * kills, 10 * kills, 0, 2 * kills
    )
    assert blows in duel.damage


def test_the_difference_of_two_variants_is_that_worked_out_on_paper(scenario):
    variants = vary(scenario(SUDDEN_DEATH), "combatants.ann.attributes.aim", [30, 50, 30])
    result = simulate(variants, 400)
    better, same = result.comparisons
    gain = better.wins["hero"]
    assert covers(gain, 0.5 / 0.7 - 0.3 / 0.58)
    three_errors = (better.length.high - better.length.value) * 3 / 1.96
    assert better.length.value == pytest.approx(1 / 0.7 - 1 / 0.58, abs=three_errors)
    assert better.length.high < 0
    assert gain.differs_from_zero
    # The dice are the same, so a better aim loses no fight that the worse one won.
    assert better.changed == round(gain.value * 400)
    assert gain.high - gain.low < 2 * 1.96 * sqrt((0.25 + 0.2) / 400) * 0.7
    assert (same.changed, same.wins["hero"].value, same.length.value) == (0, 0, 0)


def test_fights_that_reach_the_limit_are_counted_apart(scenario):
    (duel,) = simulate(scenario(SUDDEN_DEATH), 300, max_rounds=1).variants
    assert covers(duel.at_limit, 0.42)
    assert covers(duel.wins["hero"], 0.3)
    assert duel.draws.value == 0


def test_a_fight_in_which_nothing_can_happen_ends_at_the_default_limit(scenario):
    (idle,) = simulate(scenario(PRACTICE + "[bots.ann]\nactions = []"), 2).variants
    assert {(each.result, each.length) for each in idle.fights} == {(Result.AT_LIMIT, 18_000)}
    assert idle.lengths is None


def test_a_seed_is_played_again_with_a_log_that_agrees_with_its_totals(records):
    party = example("action_rpg")
    (summary,) = simulate(party, 1, seed=5).variants
    assert play_fight(party, 5) == summary.fights[0]
    hits = [each for each in records(party, 5) if each["event"] == "damage"]
    lost = sum(each["before"] - each["health"] for each in hits)
    assert lost == sum(each.health for each in summary.damage) > 0
    assert "wolf" in {each.name for each in summary.damage}


def test_progress_is_told_of_every_seed(scenario):
    told = []
    simulate([scenario(SUDDEN_DEATH)] * 2, 60, progress=told.append)
    assert sum(told) == 60
    assert len(told) > 1


def test_hooks_that_keep_state_are_made_anew_for_each_fight(scenario):
    def third_time_lucky():
        amounts = iter([0, 0, 100])
        return Hooks(effects={"luck": lambda *_: [effects.Damage(amount=next(amounts))]})

    lucky = scenario(PRACTICE.replace('do = "damage", amount = 10', 'do = "custom", hook = "luck"'))
    (lucky,) = vary(lucky, "combatants.ann.abilities", [["jab"]])
    (summary,) = simulate(lucky, 3, hooks=third_time_lucky).variants
    assert [each.length for each in summary.fights] == [24] * 3
    with pytest.raises(BadInput, match="luck"):
        simulate(lucky, 3)


@pytest.mark.parametrize(
    "bad", [{"runs": 0}, {"max_ticks": 0}, {"max_rounds": -1}, {"seed": 2**53 - 1}]
)
def test_a_bad_number_is_refused_by_name(scenario, bad):
    with pytest.raises(BadInput, match=next(iter(bad))):
        simulate(scenario(SUDDEN_DEATH), **bad)


def agrees_with_one_core(executor):
    seer = Variant(example("turn_duel", "mirror"), policies={"seer": lookahead.choose})
    for variants, limits in (
        (vary(example("free_for_all"), "bots.hunter.reaction", [5, 9]), {"max_ticks": 40}),
        (seer, {"max_rounds": 1}),
    ):
        alone = simulate(variants, 30, **limits)
        assert simulate(variants, 30, executor=executor, **limits) == alone
        assert alone.variants[0].damage


def test_threads_give_the_same_result_as_one_core():
    with ThreadPoolExecutor(3) as pool:
        agrees_with_one_core(pool)


@pytest.mark.ordeal
def test_processes_give_the_same_result_as_one_core():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        agrees_with_one_core(pool)


@pytest.mark.ordeal
def test_a_dask_cluster_gives_the_same_result_as_one_core():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        agrees_with_one_core(client.get_executor())


@pytest.mark.parametrize(("answer", "hurts"), [(None, True), ("too far", False)])
def test_hooks_that_are_made_anew_keep_their_checks(scenario, answer, hurts):
    ranged = scenario(PRACTICE.replace("[abilities.jab]", '[abilities.jab]\ncheck = "range"'))
    (ranged,) = vary(ranged, "combatants.ann.abilities", [["jab"]])
    made = simulate(
        ranged, 1, max_ticks=60, hooks=lambda: Hooks(checks={"range": lambda _: answer})
    )
    assert bool(made.variants[0].damage) is hurts
