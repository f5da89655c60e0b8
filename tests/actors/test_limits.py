"""At each bound the newcomer is refused with a reason, and room that comes free is used again."""

import attrs
from kit import GOBLIN, Fight

from tiltyard.messages import (
    Apply,
    Cancel,
    End,
    Fact,
    Fighter,
    Fix,
    Hold,
    Leave,
    Limits,
    Look,
    Press,
    Release,
    Settle,
    Spawn,
    effects,
    read,
)


def limited(**limits):
    return Fight("[limits]\n" + "\n".join(f"{key} = {most}" for key, most in limits.items()))


def reasons(fight, *commands):
    return [fight.send(command).reason for command in commands]


def test_every_limit_has_its_test_here():
    for limit in attrs.fields_dict(Limits):
        assert any(name.startswith(f"test_{limit}_") for name in globals()), limit


def test_waiting_inputs_past_the_limit_are_refused_and_may_be_sent_again():
    fight = limited(waiting_inputs=2)
    press = Press(ability="kick", id="p")
    answers = fight.send_together(Look(), Look(), press)
    assert [answer.reason for answer in answers] == ["asked", "asked", "overloaded"]
    assert fight.send(press).reason == "started"


def test_delayed_landings_past_the_limit_are_refused_until_one_has_arrived():
    fight = Fight("""
        limits.delayed = 2
        [abilities.bolt]
        markers = [{ name = "hit", at = 0, delay = 5, effects = [{ do = "damage", amount = 1 }] }]
    """)
    bolt = Press(ability="bolt")
    reasons(fight, bolt, bolt, bolt, Press(who=2, ability="bolt"))
    fight.advance(5)
    fight.send(bolt)
    assert fight.log.reasons("delay", who=1) == [
        *["postponed", "postponed", "too_many"],
        *["arrived", "arrived", "postponed"],
    ]
    assert (fight.view(1).health, fight.view(2).health) == (99, 98)


def test_waiting_inputs_never_cut_a_clean_up():
    fight = limited(waiting_inputs=1)
    fight.send(Hold(tag="slow", source="mud"))
    answers = fight.send_together(Look(), Look(), Release(source="mud"), End())
    assert [answer.reason for answer in answers] == ["asked", "overloaded", "released", "stopped"]


def test_waiting_facts_make_room_at_a_settlement():
    first, second = (Fact(status="whetted", id=id) for id in "ab")
    got = reasons(limited(waiting_facts=1), first, second, Settle(), second)
    assert got == ["queued", "too_many", "settled", "queued"]


def test_fact_ids_are_refused_rather_than_forgotten():
    first, second, nameless = (Fact(status="whetted", id=id) for id in ("a", "b", None))
    fight = limited(fact_ids=1)
    got = reasons(fight, first, Settle(), second, first, nameless)
    assert fight.log.reasons("fact") == ["queued", "too_many", "duplicate", "queued"]
    assert got == ["queued", "settled", "too_many", "queued", "queued"]


def test_command_ids_are_forgotten_oldest_first_and_only_by_their_own_combatant():
    fight = limited(command_ids=2)
    goblins = fight.send(Look(who=2, id="g"))
    first, _, third, *_ = (fight.send(Look(id=id)) for id in range(203))
    assert fight.send(Look(who=2, id="g")) == goblins
    assert fight.send(Look(id=2)) == third
    assert fight.send(Look(id=0)).seq > first.seq


def test_combatants_make_room_by_leaving():
    spawn = Spawn(fighter=read(Fighter, GOBLIN))
    fight = limited(combatants=3)
    got = reasons(fight, spawn, spawn, Leave(who=2), spawn)
    assert got == ["joined", "too_many", "left", "joined"]
    assert fight.combatants == (1, 3, 4)


def test_running_instances_do_not_stop_a_takeover_that_makes_room():
    hum = Press(ability="hum")
    got = reasons(limited(running=2), hum, hum, hum, Press(ability="jab"))
    assert got == ["started", "started", "too_many", "started"]


def test_holds_at_the_limit_still_let_an_ability_take_its_own():
    fight = limited(holds=1)
    mud, frost = (Hold(tag="slow", source=source) for source in ("mud", "frost"))
    got = reasons(fight, mud, frost, mud, Fix(tag="x"), Release(source="mud"), frost)
    assert got == ["held", "too_many", "already_held", "too_many", "released", "held"]
    fight.send(Press(ability="jab"))
    assert fight.view(1, "action").has == ("action",)


def test_statuses_at_the_limit_still_merge():
    fight = limited(statuses=1)
    fight.send(
        Apply(effects=tuple(effects.Grant(status=s) for s in ("enrage", "weaken", "enrage")))
    )
    assert fight.log.reasons("grant") == ["created", "too_many", "stacked"]


def test_listeners_leave_room_for_the_buffer_whichever_comes_first():
    for ticks in (0, 10):
        fight, told = limited(listeners=1), []
        fight.send(Press(ability="slash"))
        fight.advance(ticks)
        first, second = (fight.listen(1, 1, told.append) for _ in range(2))
        assert second.subscribed.answer.reason == "too_many"
        fight.advance(10)
        assert fight.view(1).listeners == 2
        fight.send(Cancel(action=1))
        assert [ending.listener for ending in told] == [first]
        assert fight.statistics().listeners == 0


def test_chain_depth_stops_listeners_that_keep_answering_each_other():
    fight, told = limited(chain_depth=3), []

    def listen_again(ending):
        told.append(ending)
        fight.listen(1, 1, listen_again)

    fight.send(Press(ability="zap"))
    fight.listen(1, 1, listen_again)
    assert len(told) == 1 + 3
    assert fight.log.one("input", "chain_limit")["do"] == "subscribe"
    assert fight.statistics().listeners == 0
    assert fight.send(Press(ability="zap")).accepted


def test_chain_depth_starts_afresh_when_time_moves():
    fight = limited(chain_depth=1)

    def press_again(ending=None):
        fight.submit(Press(ability="whistle"))
        fight.listen(1, (ending.listener.action if ending else 0) + 1, press_again)

    press_again()
    fight.advance(100)
    assert [each["tick"] for each in fight.log.find("activation")] == [0, 20, 40, 60, 80, 100]


def test_a_flood_of_presses_pushes_out_none_of_the_hosts_ids():
    fight = Fight("limits.command_ids = 2")
    first = fight.send(Hold(tag="marked", source="trap", id="host"))
    for number in range(500):
        fight.send(Press(ability="zap", id=number))
    assert fight.send(Hold(tag="marked", source="trap", id="host")) == first
