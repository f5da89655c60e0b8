"""Commands, their ids and their answers."""

from collections import Counter

import pytest
from kit import Fight

from tiltyard.actors import BattleClosed
from tiltyard.messages import BadInput, End, Interrupt, Look, Press, Settle, Wait


def in_the_window():
    fight = Fight()
    fight.send(Press(ability="slash"))
    fight.advance(10)
    return fight


def test_an_answer_names_its_record_and_that_record_the_command():
    fight = Fight()
    answer = fight.send(Press(ability="meteor", id=7, meta={"player": "李"}))
    record = fight.log[answer.seq]
    assert (answer.accepted, answer.reason) == (False, "cannot_afford")
    assert [blocker.needs for blocker in answer.blockers] == [{"mana": 100}]
    assert (record["reason"], record["command"]) == ("cannot_afford", 7)
    entered = fight.log[record["cause"]]
    assert (entered["do"], entered["meta"], entered["cause"]) == ("press", {"player": "李"}, None)


def test_a_repeated_id_gets_the_first_answer_even_if_the_world_has_changed():
    fight = Fight()
    fight.send(Press(ability="kick"))
    refused = fight.send(Press(ability="jab", id="p"))
    fight.advance(30)
    assert fight.send(Press(ability="jab", id="p")) == refused
    fight.send(End())
    assert fight.send(Press(ability="jab", id="p")) == refused
    assert fight.log.reasons("activation") == ["started", "priority_blocked"]


def test_an_id_belongs_to_its_combatant_and_to_one_command():
    fight = Fight()
    first = fight.send(Press(ability="kick", id="p"))
    assert fight.send(Press(ability="kick", id="p", meta="sent again")) == first
    assert fight.send(Press(who=2, ability="kick", id="p")).who == 2
    assert fight.send(Settle(id="p")).reason == "settled"
    conflict = fight.send(Press(ability="jab", id="p"))
    assert (conflict.event, conflict.reason, conflict.accepted) == ("input", "id_conflict", False)
    assert fight.send(Press(ability="kick", id="p")) == first


def test_a_repeat_in_the_same_wave_waits_for_the_first_answer():
    first, second = Fight().send_together(Settle(id=1), Settle(id=1))
    assert first == second
    assert first.breakdown.round == 1


def test_a_number_and_its_text_are_different_ids():
    fight = Fight()
    assert fight.send(Look(id=1)).seq != fight.send(Look(id="1")).seq


def test_a_queued_press_gets_one_final_verdict_which_its_repeat_shares():
    fight = in_the_window()
    first, again = (fight.send(Press(ability="jab", id="p")) for _ in range(2))
    assert (first.reason, first.final.done) == ("buffered", False)
    fight.advance(20)
    assert first.final.answer.reason == "started"
    assert again.final.answer == first.final.answer


@pytest.mark.parametrize("ousting", [Press(ability="dodge"), End()], ids=["displaced", "over"])
def test_a_queued_press_that_never_starts_is_told_that_it_was_dropped(ousting):
    fight = in_the_window()
    queued = fight.send(Press(ability="jab"))
    fight.send(ousting)
    assert (queued.final.answer.reason, queued.final.answer.accepted) == ("dropped", False)


def test_an_interrupt_of_several_instances_has_one_answer():
    fight = Fight()
    fight.send_together(Press(ability="hum"), Press(ability="whistle"))
    answer = fight.send(Interrupt())
    assert [each["seq"] for each in fight.log.find("interrupt") if "answers" in each] == [
        answer.seq
    ]


def test_the_log_shows_which_inputs_entered_together():
    fight = Fight()
    fight.send_together(Look(), Look(), Wait(ticks=1), Look())
    first, second, wait, last = (each["batch"] for each in fight.log.find("input"))
    assert first == second < wait < last


def test_a_malformed_command_raises_and_nothing_sent_with_it_enters():
    fight = Fight()
    with pytest.raises(BadInput, match="ticks: must be at least 0"):
        fight.send_together(Press(ability="jab"), Wait(ticks=-1))
    fight.send(Look())
    assert [each["do"] for each in fight.log.find("input")] == ["look"]


def test_closing_tells_a_queued_press_and_refuses_later_commands():
    with in_the_window() as fight:
        queued = fight.send(Press(ability="jab"))
    assert (queued.final.done, queued.final.answer) == (True, None)
    assert fight.log[-1]["event"] == "footer"
    with pytest.raises(BattleClosed, match="is closed"):
        fight.send(Look())


@pytest.mark.parametrize(
    ("sent", "batches"),
    [("LW", [1, 1]), ("WL", [1, 1]), ("WW", [1, 1]), ("LLLWWLL", [3, 1, 1, 2])],
)
def test_a_wait_enters_alone_and_all_between_waits_together(sent, batches):
    fight = Fight()
    fight.send_together(*(Wait(ticks=1) if each == "W" else Look() for each in sent))
    assert list(Counter(each["batch"] for each in fight.log.find("input")).values()) == batches


def test_verdicts_are_those_still_to_come_and_those_past_a_record():
    fight, press = in_the_window(), Press(ability="jab", id="p")
    queued = fight.send(press)
    assert (fight.verdicts(1, 0), fight.verdicts(2, 0)) == ([(press, queued.final)], [])
    fight.advance(20)
    verdict = queued.final.answer
    for after, told in ((0, [verdict]), (verdict.seq - 1, [verdict]), (verdict.seq, [])):
        assert [final.answer for _, final in fight.verdicts(1, after)] == told
    assert fight.verdicts(1, verdict.seq + 1) == []


def test_a_repeat_after_the_verdict_gets_both_answers():
    fight, press = in_the_window(), Press(ability="jab", id="p")
    first = fight.send(press)
    fight.advance(20)
    again = fight.send(press)
    assert (again, again.final.answer) == (first, first.final.answer)


@pytest.mark.parametrize("with_a_wait", [False, True])
def test_what_a_watcher_sends_goes_before_the_next_wait_unless_it_waits_itself(with_a_wait):
    fight, sent = Fight(), [Look(label="theirs"), *[Wait(ticks=1)] * with_a_wait]

    def send_once(records):
        fight.unwatch(send_once)
        fight.submit_together(*sent)

    fight.watch(send_once)
    fight.send_together(Wait(ticks=2), Look(label="first"), Wait(ticks=3), Look(label="last"))
    looks = [(each["label"], each["tick"]) for each in fight.log.find("snapshot")]
    theirs = [("last", 5), ("theirs", 5)] if with_a_wait else [("theirs", 2), ("last", 5)]
    assert looks == [("first", 2), *theirs]
