"""The three races that the design is known for, each as small as it can be told."""

from math import factorial

import pytest
from actors.chaos.planted_bugs import BUGS

from tiltyard.actors.chaos import Game, Listen, Unlisten, explore, exploring
from tiltyard.combat import read_rules
from tiltyard.messages import Cancel, Hold, Press, Settle, Wait

RULES = read_rules(
    {
        "grace": 1,
        "abilities": {
            "swing": {"priority": 1, "ticks": 1, "clip": "attack"},
            "lunge": {"priority": 2, "ticks": 9, "clip": "attack"},
        },
    }
)
ALONE = [{"name": "hero", "side": "hero"}]

# The swing's finish may arrive after the lunge, which plays the same clip, has taken over.
LATE_FINISH = Game(RULES, ALONE, [Press(ability="swing"), Wait(ticks=1), Press(ability="lunge")])

# Told of a cancel, the listener cancels again.
REENTRANT_CANCEL = Game(
    RULES,
    ALONE,
    [Press(ability="lunge"), Listen(action=1, then=(Cancel(action=1),)), Cancel(action=1)],
)

# The unsubscribe may overtake its subscribe, or the end overtake either.
UNSUBSCRIBE = Game(
    RULES, ALONE, [Press(ability="lunge"), Listen(action=1), Unlisten(action=1), Cancel(action=1)]
)

PAIR = [*ALONE, {"name": "goblin", "side": "enemy"}]


def holds(who, count):
    return tuple(Hold(who=who, tag="marked", source=f"trap {n}") for n in range(count))


@pytest.mark.parametrize(("first", "second"), [(1, 0), (4, 0), (3, 2)])
def test_messages_to_two_actors_have_the_product_of_two_factorials_of_orders(first, second):
    seen = set()

    def note(records):
        held = [(each["who"], each["source"]) for each in records if each["event"] == "hold"]
        seen.add(tuple(sorted(held, key=lambda hold: hold[0])))

    report = explore(Game(RULES, PAIR, [holds(1, first) + holds(2, second)], invariants=[note]))
    assert report.complete
    assert report.runs == len(seen) == factorial(first) * factorial(second)


@pytest.mark.parametrize(
    ("race", "orders", "reasons"),
    [
        (LATE_FINISH, 20, [("animation", "stale_action"), ("presentation", "stale_snapshot")]),
        (REENTRANT_CANCEL, 9, [("cancel", "stale_action"), ("subscription", "already_ended")]),
        (UNSUBSCRIBE, 36, [("subscription", "withdrawn"), ("subscription", "not_subscribed")]),
    ],
    ids=["late finish", "reentrant cancel", "unsubscribe"],
)
def test_a_race_is_safe_in_every_order(race, orders, reasons):
    report = explore(race)
    assert (report.failure, report.complete, report.runs) == (None, True, orders)
    assert not set(reasons) & set(report.unreached)


def test_the_late_finish_race_shows_a_missing_id_check_with_one_delay():
    with BUGS["no_action_id_check"]():
        report = explore(LATE_FINISH)
    assert not report.complete
    assert report.failure.violation.invariant == "proposal_keeps_its_id"
    assert len(report.failure.case.delays) == 1


@pytest.mark.parametrize(
    "steps",
    [
        [(Press(ability="lunge"), Cancel(action=1))],
        [Hold(tag="marked", source="trap", ticks=1), Wait(ticks=1)],
    ],
    ids=["a cancel", "a timer"],
)
def test_skipping_equal_orders_loses_nothing_that_any_actor_could_see(steps, monkeypatch):
    def histories():
        seen = set()

        def note(records):
            decided = [each for each in records[1:-1] if each["actor"] not in ("host", "delivery")]
            decided.sort(key=lambda each: each["actor"])
            seen.add(tuple((each["event"], each["reason"], each["tick"]) for each in decided))

        report = explore(Game(RULES, ALONE, steps, invariants=[note]))
        assert report.complete
        return seen, report.runs

    def pick_with_nobody_asleep(branch, pending, names, pick=exploring._Branch.pick):
        branch._asleep.clear()
        return pick(branch, pending, names)

    reduced, fewer = histories()
    monkeypatch.setattr(exploring._Branch, "pick", pick_with_nobody_asleep)
    everything, more = histories()
    assert reduced == everything
    assert fewer < more


def test_an_input_may_cut_into_a_settlement_between_any_two_of_its_steps():
    follows = set()

    def note(records):
        events = [each["event"] for each in records if each["event"] in watched]
        follows.add(events.index("hold"))

    watched = ("settlement", "decay", "hold")
    explore(Game(RULES, ALONE, [Settle(), *holds(1, 1)], invariants=[note]))
    assert follows == {0, 1, 2, 3}


def test_orders_nearer_to_the_usual_one_come_first():
    firsts = []

    def note(records):
        firsts.append([each["source"] for each in records if each["event"] == "hold"])

    explore(Game(RULES, ALONE, [holds(1, 3)], invariants=[note]))
    assert firsts[0] == ["trap 0", "trap 1", "trap 2"]
    assert firsts.index(["trap 2", "trap 0", "trap 1"]) < firsts.index(
        ["trap 2", "trap 1", "trap 0"]
    )


def test_a_search_that_is_cut_short_says_so():
    tried = []
    report = explore(UNSUBSCRIBE, 60, progress=tried.append)
    assert (report.complete, sum(tried)) == (False, 60)
    assert 0 < report.runs < 36


def test_a_game_without_steps_cannot_be_explored():
    with pytest.raises(ValueError, match="needs a game with steps"):
        explore(Game(RULES))
