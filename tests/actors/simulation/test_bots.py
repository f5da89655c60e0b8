import pytest
from attrs import evolve
from duels import ABILITIES, PRACTICE, SUDDEN_DEATH, example

from tiltyard.actors import Scenario, SyncBattle
from tiltyard.actors.simulation import Action, Bot, simulate, vary
from tiltyard.actors.simulation.battle import BotBattle
from tiltyard.combat import bundled_rules
from tiltyard.messages import BadInput, Fighter

CROWD = f"""
combatants = [
  {{ name = "ann", side = "hero", health = 90 }},
  {{ name = "friend", side = "hero", health = 20, abilities = [] }},
  {{ name = "dummy", side = "enemy", health = 50, abilities = [] }},
  {{ name = "dummy", side = "enemy", health = 30, abilities = [] }},
  {{ name = "dummy", side = "enemy", health = 70, abilities = [] }},
]
{ABILITIES}
"""


def starts(records):
    return [(each["tick"], each["ability"]) for each in records if each["reason"] == "started"]


def reached(records):
    return [each["who"] for each in records if each["event"] in ("damage", "heal")]


def test_one_with_no_bot_presses_the_first_button_that_can_start(scenario, records):
    assert starts(records(scenario(PRACTICE))) == [
        (0, "smash"),
        *((tick, "jab") for tick in (10, 20, 30)),
        (40, "smash"),
        *((tick, "jab") for tick in (50, 60)),
    ]


def test_a_bot_takes_the_first_action_whose_if_holds(scenario, records):
    bot = 'actions = [{ ability = "smash", if = "target.health <= 80" }, { ability = "jab" }]'
    used = starts(records(scenario(f"{PRACTICE}[bots.ann]\n{bot}")))
    assert used[:4] == [(0, "jab"), (10, "jab"), (20, "smash"), (30, "jab")]


def test_a_bot_presses_when_its_cooldown_ends_and_its_reaction_time_has_passed(scenario, records):
    bot = 'reaction = 3\nactions = [{ ability = "smash" }]'
    used = starts(records(scenario(f"{PRACTICE}[bots.ann]\n{bot}")))
    assert [tick for tick, _ in used] == [3, 41, 79, 117]


@pytest.mark.parametrize(
    ("action", "targets"),
    [
        ('ability = "jab", target = "frontmost"', {3}),
        ('ability = "jab", target = "weakest_enemy"', {4}),
        ('ability = "jab", target = "strongest_enemy"', {5}),
        ('ability = "jab", target = "weakest_enemy", if = "target.health > 30"', {3}),
        ('ability = "jab", target = "random_enemy"', {3, 4, 5}),
        ('ability = "mend", target = "self"', {1}),
        ('ability = "mend", target = "weakest_ally"', {2}),
        ('ability = "mend", target = "random_ally"', {1, 2}),
    ],
)
def test_a_bot_chooses_its_target(scenario, records, action, targets):
    crowd = scenario(f"{CROWD}[bots.ann]\nactions = [{{ {action} }}]")
    assert {reached(records(crowd, seed, max_ticks=5))[0] for seed in range(12)} == targets


def test_neither_seat_of_a_mirror_match_is_the_better(scenario, records):
    (mirror,) = vary(scenario(PRACTICE), "combatants.dummy.abilities", [["smash", "jab"]])
    assert simulate(mirror, 5).variants[0].draws.value == 1  # Both last blows count.
    assert {reached(records(mirror, seed, max_ticks=5))[0] for seed in range(8)} == {1, 2}


def test_in_turns_a_bot_plans_only_what_can_start(records):
    log = records(example("turn_duel"))
    verdicts = {each["reason"] for each in log if each["event"] == "activation"}
    assert verdicts == {"started"}
    assert {"lunge", "bash", "envenom"} <= {ability for _, ability in starts(log)}


def test_a_round_waits_for_the_blows_of_the_one_before(scenario, records):
    slow = scenario(SUDDEN_DEATH.replace("at = 0", "at = 0, delay = 7"))
    (never_hits,) = vary(slow, "damage.miss", ["1"])
    assert [tick for tick, _ in starts(records(never_hits, max_rounds=3))] == [0, 0, 7, 7, 14, 14]


def test_under_a_round_clock_a_bot_that_plans_has_a_turn_each_round(scenario, records):
    bot = 'plans = true\nactions = [{ ability = "smash" }, { ability = "jab" }]'
    used = starts(records(scenario(f"round_ticks = 20\n{PRACTICE}[bots.ann]\n{bot}")))
    assert used[:3] == [(20, "smash"), (40, "jab"), (60, "smash")]


def test_an_if_that_fails_is_counted_and_passed_over(scenario):
    bot = 'actions = [{ ability = "smash", if = "1 / (caster.health - 100)" }, { ability = "jab" }]'
    (summary,) = simulate(scenario(f"{PRACTICE}[bots.ann]\n{bot}"), 1).variants
    assert (summary.failures, summary.unused) == (10, ("smash", "mend"))


def with_windows():
    rules = bundled_rules()
    actions = [Action(ability=name, if_="chance(30)", queue=True) for name in rules.buttons]
    roster = Fighter(name="ann", side="hero"), Fighter(name="bob", side="enemy")
    return Scenario(
        id="windows", rules=rules, combatants=roster, bots={"ann": Bot(actions=tuple(actions))}
    )


def with_rounds():
    duel = example("turn_duel")
    return evolve(duel, rules=evolve(duel.rules, round_ticks=25))


@pytest.mark.parametrize(
    "make",
    [lambda: example("action_rpg"), lambda: example("free_for_all"), with_windows, with_rounds],
    ids=["action_rpg", "free_for_all", "windows", "rounds"],
)
def test_jumping_over_idle_ticks_gives_the_fight_that_looking_at_each_would(
    make, records, monkeypatch
):
    def decisions():
        return [
            (each["tick"], each["event"], each["reason"], each.get("who"), each.get("amount"))
            for each in records(make(), 3, max_ticks=400)
            if each["event"] != "input"
        ]

    jumping = decisions()
    monkeypatch.setattr(SyncBattle, "next_due", property(lambda battle: battle.tick + 1))
    monkeypatch.setattr(BotBattle, "is_outranked", lambda *_: False)
    assert decisions() == jumping
    assert len(jumping) > 20


@pytest.mark.parametrize(
    ("bot", "error"),
    [
        ("[bots.anne]", "bots.anne: unknown combatant 'anne'"),
        ('[bots.ann]\nactions = [{ ability = "jabb" }]', "did you mean 'jab'"),
        ('[bots.ann]\nactions = [{ ability = "mend" }]', "not among this combatant's"),
        ('[bots.ann]\nactions = [{ if = "1" }]', "ability"),
        ('[bots.ann]\nactions = [{ ability = "jab", if = "caster.helth" }]', "actions[1].if"),
        ('[bots.ann]\nactions = [{ ability = "jab", if = "open(1)" }]', "actions[1].if"),
        ('[bots.ann]\nactions = [{ ability = "jab", target = "weakest" }]', "actions[1].target"),
        ('[bots.ann]\nactions = [{ ability = "jab", target = "self" }]', "may name only an enemy"),
        ('[bots.ann]\nactions = [{ ability = ["jab"] }]', "actions[1].ability"),
        ('[bots.ann]\nactions = ["jab"]', "bots.ann.actions[1]"),
        ("[bots.ann]\nactions = 3", "bots.ann.actions"),
        ("[bots.ann]\nreaction = -1", "bots.ann.reaction"),
        ('[bots.ann]\nreaction = "target.health"', "bots.ann.reaction"),
        ("[bots.ann]\nreacton = 1", "did you mean 'reaction'"),
        ("[bots]\nann = 1", "bots.ann"),
        ("[[bots]]\nann = 1", "bots"),
    ],
)
def test_a_bad_bot_is_refused_with_its_place_and_cause(scenario, bot, error):
    with pytest.raises(BadInput) as refused:
        scenario(PRACTICE + bot)
    (line,) = refused.value.lines()
    assert "duel.toml" in line
    assert error in line


def test_a_bot_that_was_built_by_hand_is_checked_too(scenario):
    bots = {"ann": Bot(actions=(Action(ability="jab", if_="__import__('os')"),))}
    with pytest.raises(BadInput, match=r"bots\.ann\.actions"):
        simulate(evolve(scenario(PRACTICE), bots=bots), 1)
