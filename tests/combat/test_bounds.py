"""The battle's own bounds from both sides, where they are not among the rules' `limits`."""

import pytest
from combat.bouts import GOBLIN, HERO, Bout, damage, effect, goblin, hero
from kit import Fight

from tiltyard.combat import Hooks, read_rules
from tiltyard.combat.dice import Dice
from tiltyard.combat.hooks import describe_error
from tiltyard.combat.referee import tally
from tiltyard.messages import Apply, BadInput, effects
from tiltyard.messages.commands import Subscribe, Unsubscribe
from tiltyard.messages.problems import MOST_PROBLEMS


def asking(fired, **hooks):
    fight = Fight(hooks=Hooks(**hooks))
    fight.send(Apply(effects=fired))
    return fight.log.reasons("hook")


@pytest.mark.parametrize(("count", "reason"), [(32, "answered"), (33, "failed")])
def test_an_effect_hook_may_answer_with_32_effects(count, reason, host_failures):
    answer = [effects.Heal(amount=1)] * count
    assert asking([effects.Custom(hook="h")], effects={"h": lambda _: answer}) == [reason]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [([2] * 4096, "answered"), ([2] * 4097, "failed"), ([], "answered"), ([1], "answered")]
    + [([1, number], "failed") for number in (0, 3, 9)],
    ids=lambda each: str(each)[:8],
)
def test_a_selector_may_answer_with_4096_numbers_that_somebody_has_had(
    answer, reason, host_failures
):
    heal = effects.Heal(amount=1, selector="s")
    assert asking([heal], selectors={"s": lambda _: answer}) == [reason]


def test_each_call_of_a_hook_has_dice_that_are_named_by_its_count():
    rolled = []
    hook = {"h": lambda asked: rolled.append(asked.dice.roll(1, 10**9)) or []}
    asking([effects.Custom(hook="h")] * 4, effects=hook)
    assert rolled == [Dice(0, f"hook:{count}").roll(1, 10**9) for count in (1, 2, 3, 4)]


def test_an_error_is_cut_to_a_thousand_characters():
    assert len(describe_error(ValueError("x" * 5000))) == 1000


def test_those_who_have_left_keep_only_so_many_landings_in_all():
    marker = "{ name = 'm', at = 0, delay = 99, effects = [{ do = 'heal', amount = 1 }] }"
    rules = f"limits = {{ delayed = 3, combatants = 2 }}\nabilities.a.markers = [{marker}]"
    fight = Bout(rules, hero())
    for who in range(2, 6):
        fight.do("spawn", fighter=goblin())
        fight.press("a", who)
        fight.press("a", who)
        fight.do("leave", who=who)
    assert fight.log.reasons("delay") == ["postponed"] * 6 + ["too_many"] * 2


def listening():
    fight = Bout("limits.listeners = 3\nabilities.a.ticks = 9")
    fight.press("a")
    return fight


def test_only_so_many_early_unsubscribes_are_remembered():
    fight = listening()
    for name in "abcdefgh":
        fight.send(Unsubscribe(action=1, listener=name))
    told = [fight.send(Subscribe(action=1, listener=name)).reason for name in "hgfedcba"]
    assert told == ["too_many"] * 2 + ["withdrawn"] * 6
    assert fight.view(HERO).listeners == 0


def test_an_ending_that_is_forgotten_is_still_known_to_have_been():
    fight = Bout("abilities.a = {}", hero())
    for _ in range(300):
        fight.press("a")
    told = {n: fight.send(Subscribe(action=n, listener="x")) for n in range(302)}
    assert [n for n, each in told.items() if each.reason == "unknown_action"] == [0, 301]
    assert [told[n].decision.ending for n in (1, 300)] == [None, "completed"]


def test_a_breakdown_counts_the_lines_that_it_has_no_room_for_and_the_next_starts_afresh(
    monkeypatch,
):
    fight = Bout("", *[each(round_attack=1) for each in (hero, goblin, goblin)])
    turn = len(b'{"reason":"struck","who":1}')
    for most, kept in ((turn, 1), (turn - 1, 0), (turn, 1)):
        monkeypatch.setattr(tally, "MOST_BYTES", most)
        fight.settle()
        breakdown = fight.told("settlement", "breakdown")[-1]
        assert (len(breakdown["turns"]), breakdown["omitted"]) == (kept, 6 - kept)


def test_a_roster_may_fill_the_battle_and_no_more():
    rules = read_rules({"limits": {"combatants": 3}})
    assert len(Fight(rules, [hero()] * 3).combatants) == 3
    for size in (4, 5):
        with pytest.raises(BadInput, match=r"has more than `limits.combatants`, 3"):
            Fight(rules, [hero()] * size)
    for size in (0, 4097):
        with pytest.raises(BadInput, match=r"must have 1 to 4,?096 entries"):
            Fight(rules, [hero()] * size)


def test_one_more_fault_of_a_roster_is_looked_for_than_is_shown():
    with pytest.raises(BadInput) as refused:
        Fight(read_rules({}), [hero() | {"side": "nobody"}] * 250)
    assert len(refused.value.problems) == MOST_PROBLEMS + 1


def test_a_revival_that_fails_leaves_the_statuses_of_the_dead_dormant():
    gear = "permanent = true, abilities = ['a'], modifiers = [{ attribute = 'armour', add = 3 }]"
    fight = Bout(f"abilities.a = {{}}\nstatuses.gear = {{ {gear} }}", hero(), goblin("gear"))
    fight.apply(damage(999))
    before = fight.sheet(GOBLIN), fight.options(GOBLIN)
    fight.apply(effect("revive", health="1 / target.health"), target=GOBLIN)
    assert fight.log.reasons("effect") == ["failed"]
    assert (fight.sheet(GOBLIN), fight.options(GOBLIN)) == before


def test_a_marker_is_caused_by_its_start_or_on_the_last_tick_by_the_finish():
    markers = "[{ name = 'early', at = 2 }, { name = 'last', at = 4 }]"
    fight = Bout(f"abilities.a = {{ ticks = 4, markers = {markers} }}")
    fight.press("a")
    fight.wait(2)
    fight.press("a")
    fight.wait(2)
    causes = [(name, fight.log[cause]) for name, cause in fight.told("marker", "name", "cause")]
    assert [(name, each["event"], each["action"]) for name, each in causes] == [
        ("early", "activation", 1),
        ("last", "animation", 1),
        ("early", "activation", 2),
    ]
