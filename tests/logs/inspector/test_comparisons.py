"""Both sides of each kind of comparison, and the record that put the rival there."""

from kit import GOBLIN, HERO

from tiltyard.logs.inspector import inspect_log
from tiltyard.logs.wording.comparisons import IN, NOT_IN
from tiltyard.messages import (
    Cancel,
    End,
    Fact,
    Interrupt,
    Press,
    ProposeFinish,
    ProposeMarker,
    Settle,
)

SLASH = Press(ability="slash")


def sides(log, record):
    step = inspect_log(log).steps[record["seq"] - 1]
    return [(each.ours, each.sign, each.theirs, each.since) for each in step.sides or ()]


def seq(records, *kind, **fields):
    return records.find(*kind, **fields)[0]["seq"]


def test_a_press_is_compared_with_what_runs(fought):
    log, records = fought(SLASH, Press(ability="jab"), Press(ability="dodge"))
    slash, dodge = (each["seq"] for each in records.find("activation", "started"))
    assert sides(log, records.one("activation", ability="jab")) == [
        ("jab 1", "<", "slash 2", slash)
    ]
    assert sides(log, records.one("activation", ability="dodge")) == [
        ("dodge 3", ">", "slash 2", slash),
        ("needs 20", "<", "has 90", slash),
    ]
    assert sides(log, records.one("ended", "preempted")) == [("slash 2", "<", "dodge 3", dodge)]


def test_a_forbidden_tag_leads_to_the_hold_that_placed_it(fought):
    log, records = fought(Press(who=2, ability="grip"), 3, SLASH)
    assert sides(log, records.one("activation", "tags_blocked")) == [
        ("control.stunned", "from", "goblin#2's grip", seq(records, "hold", "held"))
    ]


def test_a_timed_stun_names_who_applied_it(fought):
    log, records = fought(Press(who=2, ability="bash"), 3, SLASH)
    assert sides(log, records.one("activation", "tags_blocked"))[0][2] == "a timed bash by goblin#2"


def test_every_failed_check_shows(fought):
    rules = """
        [abilities.nova]
        cost = { mana = 5 }
        requires = { all = ["stance.open"], any = ["a", "b"] }
    """
    log, records = fought(Press(ability="nova", target=9), rules=rules)
    assert sides(log, records.one("activation")) == [
        ("stance.open", NOT_IN, "its tags", None),
        ("a, b", NOT_IN, "its tags", None),
        ("needs 5", ">", "has 0", None),
        ("nova", "vs", "#9 is unknown", None),
    ]


def test_a_shared_cooldown_leads_to_the_start_that_set_it_off(fought):
    rules = """
        abilities.fire = { cooldown = 30, cooldown_group = "spell" }
        abilities.ice = { cooldown = 30, cooldown_group = "spell" }
    """
    log, records = fought(Press(ability="fire"), 4, Press(ability="ice"), rules=rules)
    assert sides(log, records.one("activation", "on_cooldown")) == [
        ("tick 4", "<", "ready at 30", seq(records, "activation", "started"))
    ]


def test_a_second_press_in_the_window_meets_the_running_and_the_queued(fought):
    log, records = fought(SLASH, 12, Press(ability="jab"), Press(ability="kick"))
    assert sides(log, records.one("buffer", "first_input_wins")) == [
        ("kick 2", "=", "slash 2", seq(records, "activation", "started")),
        ("kick", "after", "jab", seq(records, "buffer", "buffered")),
    ]


def test_an_interrupt_shows_its_range_and_its_strength(fought):
    log, records = fought(SLASH, Interrupt(min=3, max=5), Interrupt(max=4, strength=1))
    started = seq(records, "activation")
    assert sides(log, records.one("interrupt", "out_of_range")) == [
        ("slash 2", NOT_IN, "3 to 5", started)
    ]
    assert sides(log, records.one("interrupt", "too_weak")) == [
        ("slash 2", IN, "0 to 4", started),
        ("slash 2", ">", "strength 1", None),
    ]


def test_a_proposal_is_compared_by_id_clip_and_tick(fought):
    log, records = fought(
        SLASH,
        Cancel(action=7),
        ProposeFinish(action=1, clip="jab"),
        ProposeMarker(action=1, clip="slash", name="hit"),
        roster=(HERO | {"animation": "client"}, GOBLIN),
    )
    assert sides(log, records.one("cancel")) == [("action 7", NOT_IN, "slash, action 1", None)]
    assert sides(log, records.one("animation", "wrong_clip"))[1][::2] == ("jab", "slash")
    assert sides(log, records.one("animation", "held_early"))[1][::2] == ("now 0", "due at 5")


def test_a_wasted_grant_shows_the_cap_or_the_side(fought):
    log, records = fought(*[Fact(who=2, status="enrage")] * 4, Fact(status="enrage"), Settle())
    assert sides(log, records.one("grant", "at_max_stack")) == [("has 3", "=", "cap of 3", None)]
    assert sides(log, records.one("grant", "wrong_side")) == [
        ("hero#1", NOT_IN, "enemy side", None)
    ]


def test_a_lost_turn_shows_why_each_ability_was_passed_over(fought):
    log, records = fought(Settle(), roster=(HERO | {"turn": ["meteor"]}, GOBLIN))
    [comparison] = inspect_log(log).steps[seq(records, "turn") - 1].sides
    assert (comparison.check, comparison.ours) == ("meteor: mana", "needs 100")


def test_the_dead_lead_to_their_death(fought):
    roster = (HERO, GOBLIN | {"health": 5}, GOBLIN)
    log, records = fought(Press(ability="zap"), Press(who=2, ability="kick"), roster=roster)
    assert sides(log, records.one("activation", "dead")) == [
        ("kick", "vs", "dead", seq(records, "death"))
    ]


def test_a_command_that_nobody_judged_compares_nothing(fought):
    late = (SLASH, Cancel(action=1), Interrupt(), ProposeFinish(action=1, clip="slash"), Settle())
    log, records = fought(Press(who=9, ability="slash"), End(), *late)
    refusals = [each for each in records if "battle_over" in each.values() or each.get("who") == 9]
    assert len(refusals) == len(late) + 2
    assert [sides(log, each) for each in refusals] == [[]] * len(refusals)
