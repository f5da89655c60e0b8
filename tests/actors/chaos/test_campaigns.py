import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
import trio
from actors.chaos.picky import no_press_comes_second
from attrs import evolve
from distributed import Client, LocalCluster
from kit import DUEL, RULES, rules_with

from tiltyard.actors import load_scenario, replay
from tiltyard.actors.chaos import (
    EVERYTHING,
    Case,
    ChaosFailure,
    Game,
    Listen,
    Step,
    Strategy,
    campaign,
    courier,
    explore,
)
from tiltyard.actors.chaos.running import run_case, run_steps
from tiltyard.combat import Hooks, bundled_rules, read_rules
from tiltyard.combat.combatant.holds import Holds
from tiltyard.examples import bossfight, minesweeper
from tiltyard.messages import BadInput, Cancel, Command, Hold, Press, Reason, Settle, Wait

CRAMPED, VOCABULARY = (
    Game.of(load_scenario(Path(__file__).with_name(f"{name}.toml")), commands=EVERYTHING)
    for name in ("cramped", "vocabulary")
)
BOSS_FIGHT = Game(bossfight.RULES, bossfight.ROSTER, hooks=bossfight.make_hooks)
GAMES = {
    "bundled": Game(bundled_rules()),
    "minesweeper": Game(minesweeper.RULES, minesweeper.ROSTER),
    "boss fight": BOSS_FIGHT,
    "the vocabulary": VOCABULARY,
    "no rules at all": Game(read_rules({})),
    "an endless ability": Game(
        read_rules({"round_ticks": 1, "abilities": {"a": {"ticks": 10**7}}})
    ),
}


@pytest.mark.parametrize("name", GAMES)
def test_a_game_survives_a_short_campaign(name, tmp_path):
    runs = 3 if name == "an endless ability" else 30
    report = campaign(evolve(GAMES[name], commands=EVERYTHING), runs)
    report.check(tmp_path)
    assert (report.runs, report.inputs) == (runs, 50 * runs)


@pytest.mark.ordeal
def test_generated_runs_use_every_command_and_reach_most_reasons(tmp_path):
    used = set()

    def note(records):
        used.update(each["do"] for each in records if each["event"] == "input")

    report, other = (
        campaign(evolve(each, invariants=[note]), 150) for each in (CRAMPED, VOCABULARY)
    )
    report.check(tmp_path)
    other.check(tmp_path)
    assert used == {command.do for command in get_args(Command)}
    assert ("hook", "failed") in report.unreached
    assert len({*report.unreached} & {*other.unreached}) < 12


@pytest.mark.parametrize("game", [CRAMPED, BOSS_FIGHT], ids=["cramped", "boss fight"])
@pytest.mark.parametrize("strategy", Strategy)
def test_a_chaos_log_replays_with_no_host_code(strategy, game):
    def replays(records):
        replayed = replay(records)
        assert (replayed.difference, replayed.finished) == (None, True)

    report = campaign(evolve(game, invariants=[replays]), 6, strategy=strategy)
    assert report.failure is None
    assert report.reached["delivery", "reordered"]


def test_a_scenario_s_inputs_are_dropped_doubled_and_moved_but_its_time_is_kept():
    arrivals, lengths = set(), set()

    def note(records):
        inputs = [each for each in records if each["event"] == "input"]
        arrivals.add("".join(each["source"] for each in inputs if each["do"] == "hold"))
        lengths.add(records[-1]["tick"])

    a, b = (Hold(tag="marked", source=source) for source in "ab")
    campaign(Game(RULES, DUEL, [a, b, Wait(ticks=7)], invariants=[note]), 200)
    assert {"ab", "a", "b", "ba", "abb"} <= arrivals
    assert lengths == {7}


def outcome(report):
    failure = report.failure
    return evolve(report, failure=None), failure and (failure.case, failure.violation)


def agrees_with_one_core(executor):
    small = Game(RULES, DUEL, [Press(ability="kick"), Cancel(action=1)])
    fragile = Game(RULES, invariants=[no_press_comes_second])
    assert campaign(BOSS_FIGHT, 30, executor=executor) == campaign(BOSS_FIGHT, 30)
    assert explore(small, executor=executor) == explore(small)
    spread, alone = campaign(fragile, 30, executor=executor), campaign(fragile, 30)
    assert alone.failure
    assert outcome(spread) == outcome(alone)


@pytest.mark.ordeal
def test_a_process_pool_gives_the_same_result_as_one_core():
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


def test_another_seed_plays_other_runs():
    assert campaign(CRAMPED, 2, seed=1).reached != campaign(CRAMPED, 2, seed=2).reached


def test_a_user_s_invariant_fails_by_name_and_is_told_as_a_story(tmp_path):
    def nobody_is_stunned(records):
        return not any(each["event"] == "tag" and "stunned" in each["tag"] for each in records)

    report = campaign(Game(RULES, invariants=[nobody_is_stunned]))
    assert len(report.failure.case.steps) <= 2
    with pytest.raises(ChaosFailure, match="nobody_is_stunned fails") as raised:
        report.check(tmp_path)
    [saved] = tmp_path.iterdir()
    assert "gains control.stunned" in str(raised.value)
    assert str(saved) in str(raised.value)


def test_a_hook_that_raises_is_a_violation():
    rules = rules_with('damage_formula = "mine"')
    hooks = Hooks(formulas={"mine": lambda blow: 10 // (blow.health // blow.max_health)})
    failure = campaign(Game(rules, hooks=hooks)).failure
    assert failure.violation.invariant == "host_code_works"
    assert "ZeroDivisionError" in failure.violation.message


def dodge_with_listener(told):
    """A game whose host calls `told` with the ticks that the dodge ended late, and its ending."""

    def host(battle):
        def ended(due, ending):
            told(battle.tick - due, ending)

        def watch(records):
            for each in records:
                if each.reason is Reason.STARTED:
                    due = each.tick + RULES.abilities["dodge"].ticks
                    battle.listen(each.who, each.action, partial(ended, due))

        battle.watch(watch)

    return Game(RULES, DUEL, [Press(ability="dodge"), Wait(ticks=30)], host=host)


def test_a_listener_that_assumes_an_order_is_caught_with_the_delay_that_breaks_it():
    def on_time(ticks_late, _):
        assert ticks_late == 0

    failure = campaign(dodge_with_listener(on_time)).failure
    assert failure.violation.invariant == "host_code_works"
    assert list(failure.case.delays) == ["host:Subscribe"]


async def test_a_late_snapshot_times_the_record_out_but_the_listener_is_told_completed_on_time():
    heard = []
    game = dodge_with_listener(lambda ticks_late, ending: heard.append((ticks_late, ending.reason)))
    run = await run_case(
        game, Case(seed=0, steps=tuple(game.script()), delays={"1:Press/Show": 99})
    )
    assert [each["reason"] for each in run.records if each["event"] == "ended"] == ["timed_out"]
    assert (heard, run.violations) == ([(0, Reason.COMPLETED)], [])


def test_a_watcher_that_raises_is_a_violation():
    def host(battle):
        battle.watch(
            lambda records: [
                1 / 0 for each in records if (each.event, each.reason) == ("cancel", "stale_action")
            ]
        )

    failure = campaign(Game(RULES, host=host, commands=("press", "wait", "cancel"))).failure
    assert failure.violation.invariant == "host_code_works"
    assert "ZeroDivisionError" in failure.violation.message
    assert [step.input.do for step in failure.case.steps] == ["cancel"]


def test_a_large_settlement_is_within_the_budget_one_message_at_a_time():
    sweep = {"permanent": True, "on_payout": [{"do": "heal", "amount": 1, "to": "all_allies"}]}
    rules = read_rules({"victory": "host", "statuses": {"aura": sweep}})
    aura = {"do": "grant", "status": "aura", "to": "self"}
    roster = [{"name": "monk", "side": "hero", "on_spawn": [aura]}] * 104
    order = SimpleNamespace(pick=lambda pending, names: [0])
    run = trio.run(run_steps, Game(rules, roster), 0, [Step(1, Settle())], order)
    assert (run.violations, run.turns > 2 * courier.TURN_BUDGET) == ([], True)


def test_an_exception_in_a_handler_is_a_violation(monkeypatch):
    monkeypatch.setattr(Holds, "fix", lambda *_: 1 / 0)
    failure = campaign(Game(RULES, commands=EVERYTHING)).failure
    assert failure.violation.invariant == "no_exception"
    assert [step.input.event for step in failure.case.steps] == ["fix"]


def test_a_battle_that_never_goes_quiet_is_a_violation(monkeypatch):
    def host(battle):
        battle.watch(lambda _: battle.closed or battle.submit(Cancel(action=1)))

    monkeypatch.setattr(courier, "TURN_BUDGET", 50)
    failure = campaign(Game(RULES, DUEL, [Wait(ticks=1)], host=host), 1).failure
    assert failure.violation.invariant == "reaches_quiet"


def test_a_caller_left_waiting_by_a_cancel_is_a_violation(monkeypatch):
    monkeypatch.setattr("tiltyard.actors.engine.intake.Intake.abandon", lambda intake: [])
    failure = campaign(Game(RULES, DUEL, [Press(ability="zap")])).failure
    assert failure.violation.invariant == "callers_are_told"
    assert failure.case.cancel_at


def test_a_callback_that_nothing_will_call_is_a_violation(monkeypatch):
    monkeypatch.setattr("tiltyard.actors.engine.listeners.Listeners.discard", lambda *_: None)
    failure = campaign(Game(RULES, DUEL, [Listen(action=9)])).failure
    assert failure.violation.invariant == "no_subscription_left"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((RULES, [{"name": "hero"}]), "side: is missing"),
        ((RULES, DUEL, [Wait(ticks=-1)]), r"steps\[1\].ticks: must be at least 0"),
        ((bossfight.RULES,), "unknown selector hook"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_and_is_no_violation(arguments, complaint):
    with pytest.raises(BadInput, match=complaint):
        Game(*arguments)


def test_an_invariant_that_would_never_run_is_refused():
    async def awaits(records): ...

    def yields(records):
        yield

    for invariant in (awaits, yields):
        with pytest.raises(TypeError, match="would never run"):
            Game(RULES, invariants=[invariant])
