import subprocess
import sys

import pytest
import trio
from kit import GOBLIN, HERO, Fight, Log

from tiltyard.actors import open_battle, replay
from tiltyard.examples.bossfight import (
    BUTTONS,
    FRAME_TICKS,
    ROSTER,
    RULES,
    SEATS,
    Director,
    hero,
    make_hooks,
)
from tiltyard.examples.bossfight.director import SHELTERED
from tiltyard.examples.bossfight.ground import Ground
from tiltyard.logs import audit
from tiltyard.messages import Apply, Hold, Leave, Press, Release, Spawn, effects

KING = ROSTER[0]
PLAYERS = (KING, *(hero(f"player {number}") for number in range(SEATS)))


class Show(Fight):
    """A fight with its director."""

    def __init__(self, roster=ROSTER, seed=0):
        self.director = Director(seed)
        super().__init__(RULES, roster, hooks=self.director.hooks)

    def run(self, until=lambda: False, ticks=3 * 60 * RULES.tick_rate):
        for _ in range(ticks // FRAME_TICKS):
            self.director.step(self)
            if self.outcome or until():
                break
            self.advance(FRAME_TICKS)
        return self

    def names(self):
        return [self.view(who).name for who in self.combatants]


@pytest.fixture(scope="module")
def won():
    with Show() as show:
        return show.run()


def test_four_bots_win_within_two_minutes_through_three_waves(won):
    assert won.outcome.winner == "hero"
    assert 45 < won.tick / RULES.tick_rate < 120
    waves = [each["tick"] for each in won.log.find("roster", fighter={"name": "sprout"})]
    assert [waves.count(tick) for tick in dict.fromkeys(waves)] == [2, 3, 4]


@pytest.mark.parametrize(
    ("event", "reason", "fields"),
    [
        ("activation", "started", {"button": "slash", "ability": "cleave"}),
        ("activation", "started", {"ability": "dodge"}),
        ("resource", "changed", {"via": "breath"}),
        ("damage", "dealt", {"via": "poison"}),
        ("damage", "dealt", {"via": "thorns"}),
        ("status_removed", "depleted", {"status": "shield"}),
        ("status_removed", "dispelled", {"status": "poison"}),
        ("interrupt", "interrupted", {"ability": "entangle"}),
        ("hook", "answered", {"hook": "in_range"}),
        ("hook", "answered", {"hook": "in_reach"}),
        ("hook", "answered", {"hook": "in_circle"}),
    ],
)
def test_the_fight_has_each_mechanic_in_it(won, event, reason, fields):
    assert won.log.find(event, reason, **fields)


def test_a_mend_goes_to_allies_and_no_hook_ever_fails(won):
    assert any(each["who"] != each["by"] for each in won.log.find("heal", "healed"))
    assert not won.log.find("hook", "failed")


def test_the_fight_replays_without_its_director(won):
    replayed = replay(won.log)
    assert (replayed.difference, replayed.finished) == (None, True)


def test_players_who_do_nothing_lose():
    assert Show(PLAYERS).run().outcome.winner == "enemy"


@pytest.mark.parametrize(("answer", "health"), [("stand", 68), ("walk", 100), ("dodge", 100)])
def test_a_slam_can_be_walked_out_of_or_dodged(answer, health):
    show = Show(PLAYERS)
    show.run(until=lambda: show.director.scene()["slam"])
    scene, who = show.director.scene(), show.log.one("activation", ability="slam")["target"]
    lands_at = show.director.ground.telegraph.lands_at
    assert scene["slam"] == scene["places"][str(who)]
    if answer == "walk":
        show.director.steer(who, 0, -1)
    show.run(until=lambda: show.tick >= lands_at - 10)
    show.send(Press(who=who, ability="dodge" if answer == "dodge" else "mend"))
    show.run(until=lambda: show.tick >= lands_at)

    view = show.view(who, "control.stunned")
    caught = answer == "stand"
    assert (view.health, bool(view.has), not view.running) == (health, caught, caught)
    gated = [each["effect"] for each in show.log.find("effect", "gated")]
    assert gated == (["damage", "hold", "interrupt"] if answer == "dodge" else [])


def test_a_bash_from_too_far_is_refused_and_costs_nothing():
    show = Show(PLAYERS).run(ticks=FRAME_TICKS)
    ground = show.director.ground
    assert show.send(Press(who=2, ability="bash")).blockers[0].why == "it needs a target"
    ground.places[2] = ground.place(1) + 2.7
    assert show.send(Press(who=2, ability="bash", target=1)).blockers[0].why == "too far"
    ground.places[2] = ground.place(1) + 2.5
    assert show.send(Press(who=2, ability="bash", target=1)).accepted
    show.advance(20)
    assert show.view(1).health == KING.health - 5


@pytest.mark.parametrize(
    ("ability", "hit"), [("slash", [3]), ("bash", [3]), ("swipe", [3]), ("cleave", [2, 3])]
)
def test_a_blow_lands_on_its_target_though_another_is_nearer(ability, hit):
    ground = Ground(places={1: 0, 2: 1, 3: 2, 4: 3.1})
    roster = [HERO | {"abilities": [ability], "resources": {"stamina": 20}}, *[GOBLIN] * 3]
    fight = Fight(RULES, roster, hooks=make_hooks(ground))
    fight.send(Press(ability=ability, target=3))
    fight.advance(60)
    assert sorted(each["who"] for each in fight.log.find("damage")) == hit


def test_a_swipe_misses_a_target_that_steps_away():
    ground = Ground(places={1: 0, 2: 2})
    fight = Fight(RULES, [HERO | {"abilities": ["swipe"]}, GOBLIN], hooks=make_hooks(ground))
    assert fight.send(Press(ability="swipe", target=2)).accepted
    ground.move(2, 1)
    fight.advance(60)
    assert not fight.log.find("damage")


def test_the_enemies_leave_sheltered_heroes_alone():
    show = Show(PLAYERS)
    for who in (2, 3, 4, 5):
        show.send(Hold(who=who, tag=SHELTERED, source="test"))
    assert not show.run(ticks=10 * RULES.tick_rate).log.find("activation")
    show.send(Release(who=4, source="test"))
    show.run(ticks=10 * RULES.tick_rate)
    assert {each["target"] for each in show.log.find("activation", "started")} == {4}


@pytest.mark.parametrize(("lost", "amount"), [(0, 14), (50, 21), (99, 28)])
def test_a_cleave_does_more_to_the_wounded(lost, amount):
    wounded = GOBLIN | {"health": 100 - lost, "max_health": 100}
    ground = Ground(places={1: 0, 2: 1})
    fight = Fight(RULES, [HERO | {"abilities": ["cleave"]}, wounded], hooks=make_hooks(ground))
    fight.send(Press(ability="cleave", target=2))
    fight.advance(18)
    assert fight.log.one("damage")["amount"] == amount


def test_a_player_cannot_outrun_the_others_or_leave_the_arena():
    show = Show(PLAYERS).run(ticks=FRAME_TICKS)
    start = show.director.ground.place(2)
    show.director.steer(2, 0, -1e6)
    show.run(ticks=RULES.tick_rate)
    assert abs(show.director.ground.place(2) - start) == pytest.approx(5)
    show.run(ticks=4 * RULES.tick_rate)
    assert abs(show.director.ground.place(2)) == pytest.approx(show.director.scene()["radius"])


def test_a_bot_gives_its_seat_to_a_player_and_takes_it_back():
    show = Show()
    who = show.send(Spawn(fighter=hero("Rowan"))).who
    assert show.run(ticks=30).names()[1:] == ["Birch", "Cedar", "Damson", "Rowan"]
    show.send(Leave(who=who))
    assert show.run(ticks=30).names()[1:] == ["Birch", "Cedar", "Damson", "Ash"]


def test_the_director_plays_a_hero_whose_player_is_away():
    show = Show(PLAYERS)
    show.director.away.add(2)
    show.run(ticks=5 * RULES.tick_rate)
    assert {each["who"] for each in show.log.find("activation", "started")} == {1, 2}


def test_a_new_director_takes_over_without_sending_a_wave_again():
    show = Show()
    show.send(Apply(who=2, effects=(effects.Damage(amount=KING.health // 3),)))
    assert show.run(ticks=30).names().count("sprout") == 2
    Director().step(show)
    assert show.names().count("sprout") == 2


async def test_steps_that_come_before_the_last_was_answered_ask_for_nothing_twice():
    director = Director(0)
    async with open_battle(RULES, ROSTER[:-1], hooks=director.hooks) as battle:
        for _ in range(3):
            director.step(battle)
        await battle.wait_quiet()
        assert len(battle.combatants) == 1 + SEATS


async def test_the_same_director_runs_a_battle_that_is_paced_in_real_time(autojump_clock):
    director, log = Director(0), Log()
    async with open_battle(
        RULES, ROSTER, paced=True, seed=0, hooks=director.hooks, taps=[log.append]
    ) as battle:
        with trio.fail_after(180):
            while not battle.outcome:
                director.step(battle)
                await trio.sleep(FRAME_TICKS / RULES.tick_rate)
    assert log.one("battle", "won")["winner"] == "hero"
    assert replay(log).difference is None


def test_the_hooks_serve_any_roster_with_no_director():
    sides = [HERO | {"resources": {"stamina": 100}}, GOBLIN] * 3
    fight = Fight(RULES, sides, hooks=make_hooks())
    for who in fight.combatants:
        for button in (*BUTTONS, "swipe", "slam", "sting"):
            fight.send(Press(who=who, ability=button, target=(who + 2) % 6 + 1))
            fight.advance(120)
    assert set(fight.log.reasons("hook")) == {"answered"}
    assert {each["via"] for each in fight.log.find("damage")} >= {"slash", "slam", "swipe"}


def test_the_rules_are_data_but_for_who_is_in_range():
    hooks = make_hooks()
    assert [*hooks.checks, *hooks.selectors] == ["in_range", "in_reach", "in_circle"]
    assert (hooks.effects, hooks.formulas) == ({}, {})


@pytest.mark.ordeal
def test_the_program_tells_a_fight_and_never_overwrites_its_log(tmp_path):
    log = tmp_path / "king.jsonl"
    command = [sys.executable, "-m", "tiltyard.examples.bossfight", "--seed", "1", "--log", log]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for words in ("Get out of the circle!", "Elder#", "leaves the battle", "hero side wins"):
        assert words in told
    again = subprocess.run(command, capture_output=True, text=True, check=False)
    assert again.returncode == 2
    assert "already exists" in again.stderr
    assert (audit(log).violations, audit(log).sealed) == ((), True)
