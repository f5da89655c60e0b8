"""Any message may be overtaken by a later one. Each test holds one back, and the rules hold."""

import pytest
from kit import GOBLIN, HERO, Fight
from seams import Delay, of_kind

from tiltyard.messages import (
    Apply,
    Cancel,
    End,
    Fact,
    Hold,
    Leave,
    Phase,
    Press,
    Release,
    Settle,
    Wait,
    effects,
    mail,
)
from tiltyard.messages.commands import Subscribe


def delaying(kind, **fields):
    seam = Delay(of_kind(kind, **fields))
    return Fight(roster=[HERO, GOBLIN, GOBLIN], seam=seam), seam


@pytest.mark.parametrize(
    ("late", "reasons"),
    [
        (mail.Landing, ["source_ended"]),
        (mail.Deliver, ["held", "released"]),
        (mail.SustainerEnded, ["held", "released"]),
    ],
)
def test_an_end_that_races_its_hold_leaves_nothing_held(late, reasons):
    fight, seam = delaying(late)
    fight.send(Press(ability="grip"))
    fight.advance(1)
    fight.send(Cancel(action=1))
    seam.release(fight)
    assert fight.log.reasons("hold", who=2) == reasons
    assert fight.view(2).holds == ()


def test_a_hold_that_is_on_its_way_as_its_holder_leaves_does_not_stay():
    seam = Delay(of_kind(mail.Deliver))
    fight = Fight(roster=[HERO, HERO, GOBLIN], seam=seam)
    fight.send(Press(ability="grip"))
    fight.advance(1)
    left = fight.submit(Leave(who=1))
    seam.release(fight)
    assert left.answer.reason == "left"
    assert fight.log.reasons("hold", who=3) == ["held", "released"]


def test_an_unsubscribe_that_overtakes_its_subscribe_leaves_no_listener():
    fight, seam = delaying(Subscribe)
    fight.send(Press(ability="kick"))
    fight.unlisten(fight.listen(1, 1, print))
    seam.release(fight)
    assert fight.log.reasons("subscription") == ["not_subscribed", "withdrawn"]
    assert fight.view(1).listeners == 0


def test_the_buffer_is_told_of_an_end_that_came_before_its_subscription():
    fight, seam = delaying(Subscribe)
    fight.send(Press(ability="slash"))
    fight.advance(10)
    queued = fight.send(Press(ability="jab"))
    fight.advance(20)
    later = fight.submit(Press(ability="attack"))
    seam.release(fight)
    assert fight.log.reasons("subscription") == ["already_ended"]
    assert (queued.final.answer.reason, later.answer.reason) == ("started", "priority_blocked")


def test_the_buffers_phase_never_moves_back():
    fight, seam = delaying(mail.Window, phase=Phase.IN_WINDOW)
    fight.send(Press(ability="slash"))
    fight.advance(20)
    seam.release(fight)
    assert fight.view(1).phase == "post_window"


def test_the_buffer_ignores_an_action_that_it_has_passed():
    fight, seam = delaying(mail.Window, phase=Phase.POST_WINDOW)
    fight.send(Press(ability="slash"))
    fight.advance(30)
    seam.release(fight)
    assert fight.view(1).phase == "idle"
    assert fight.log.reasons("subscription") == ["subscribed", "unsubscribed"]


def test_a_press_that_reaches_the_buffer_after_the_end_is_an_ordinary_press():
    fight, seam = delaying(mail.WindowPress)
    fight.send(Press(ability="slash"))
    fight.advance(10)
    press = fight.submit(Press(ability="jab"))
    fight.advance(20)
    seam.release(fight)
    assert (press.answer.reason, press.answer.queued) == ("started", False)


def test_a_late_cancel_from_the_buffer_spares_the_next_instance():
    fight, seam = delaying(mail.CancelForQueued)
    fight.send(Press(ability="slash"))
    fight.advance(20)
    fight.send(Press(ability="jab"))
    assert fight.view(1).phase == "awaiting_release"
    fight.advance(10)
    seam.release(fight)
    assert fight.log.reasons("cancel") == ["stale_action"]
    assert fight.view(1).running == ("jab",)


def test_old_news_of_statuses_does_not_bring_one_back():
    seam = Delay(lambda message: type(message) is mail.Statuses and message.instances)
    fight = Fight(seam=seam)
    fight.send(Apply(effects=(effects.Grant(status="petrified"),)))
    fight.send(Apply(effects=(effects.Remove(status="petrified"),)))
    seam.release(fight)
    assert fight.log.reasons("status_removed") == ["dispelled"]
    assert (fight.view(2).statuses, fight.view(2).holds) == ((), ())


def test_a_late_expiry_spares_a_newer_hold_of_the_same_source():
    fight, seam = delaying(mail.Due)
    fight.send(Hold(tag="slow", source="mud", ticks=2))
    fight.advance(2)
    fight.send(Release(source="mud"))
    fight.send(Hold(tag="slow", source="mud", ticks=9))
    seam.release(fight)
    assert [hold.until for hold in fight.view(1).holds] == [11]


def test_a_grant_that_overtakes_the_news_of_a_death_does_not_outlive_it():
    fight, seam = delaying(mail.Struck)
    fight.send(Apply(effects=(effects.Damage(amount=100), effects.Grant(status="petrified"))))
    seam.release(fight)
    assert fight.send(Settle()).breakdown.payouts == ()
    assert (fight.view(2).statuses, fight.view(2).holds) == ((), ())


def test_a_settlement_waits_for_each_reply_however_late():
    fight, seam = delaying(mail.PoolGrant)
    fight.send(Fact(status="whetted"))
    settled = fight.submit(Settle())
    fight.send(Wait(ticks=100))
    assert not settled.done
    seam.release(fight)
    assert [line.status for line in settled.answer.breakdown.payouts] == ["whetted"]


def test_victory_waits_for_a_hit_that_is_still_in_flight():
    seam = Delay(lambda message: type(message) is mail.Deliver and message.origin.by == 2)
    fight = Fight(roster=[HERO | {"health": 10}, GOBLIN | {"health": 10}], seam=seam)
    fight.send(Press(who=2, ability="zap"))
    fight.send(Press(who=1, ability="zap"))
    assert fight.outcome is None
    seam.release(fight)
    assert fight.outcome.reason == "drawn"


def test_a_landing_waits_for_an_earlier_one_however_late_that_is_sent_in():
    seam = Delay(lambda message: type(message) is mail.Landing and message.origin.by == 2)
    fight = Fight(seam=seam)
    fight.send(Press(who=2, ability="zap"))
    fight.send(Press(who=1, ability="zap"))
    seam.release(fight)
    assert [hit["by"] for hit in fight.log.find("damage")] == [2, 1]


@pytest.mark.parametrize("late", [mail.Landing, mail.Deliver, mail.PressWaits, mail.JudgeNow])
def test_a_second_press_is_judged_only_after_the_landing_of_the_first(late):
    fight, seam = delaying(late)
    presses = fight.submit_together(Press(ability="zap"), Press(ability="zap"))
    seam.release(fight)
    assert [each.answer.reason for each in presses] == ["started", "started"]
    assert presses[1].answer.seq > fight.log.find("damage")[0]["seq"]


@pytest.mark.parametrize("late", [mail.ReadyToRelease, mail.ReleaseNow, mail.Detached])
def test_a_queued_press_goes_before_one_that_overtakes_its_release(late):
    fight, seam = delaying(late)
    fight.send(Press(ability="slash"))
    fight.advance(10)
    queued = fight.send(Press(ability="jab"))
    fight.advance(20)
    later = fight.submit(Press(ability="attack"))
    seam.release(fight)
    assert (queued.final.answer.reason, later.answer.reason) == ("started", "priority_blocked")


@pytest.mark.parametrize("late", [mail.ReadyToRelease, mail.ReleaseNow, mail.Detached])
@pytest.mark.parametrize(
    "ending", [Leave(who=1), End(), Apply(who=2, effects=(effects.Damage(amount=100),))]
)
def test_a_queued_press_gets_one_verdict_though_its_release_races_its_owners_end(late, ending):
    fight, seam = delaying(late)
    fight.send(Press(ability="slash"))
    fight.advance(10)
    queued = fight.send(Press(ability="jab"))
    fight.advance(20)
    fight.submit(ending)
    seam.release(fight)
    assert queued.final.done
    assert len([each for each in fight.log if each.get("resolves") == queued.cause]) == 1


def test_a_late_alarm_skips_no_payout():
    burn = """
    [statuses.burn]
    duration_ticks = 6
    period = 2
    on_payout = [{ do = "damage", amount = 1 }]
    """
    seam = Delay(of_kind(mail.Due))
    fight = Fight(burn, seam=seam)
    fight.send(Apply(effects=(effects.Grant(status="burn"),)))
    fight.advance(20)
    seam.release(fight)
    assert (fight.view(2).health, fight.view(2).statuses) == (97, ())
