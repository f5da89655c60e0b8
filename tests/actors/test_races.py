"""The races that the articles warn of, on real tasks."""

import pytest
from kit import DUEL, GOBLIN, HERO, RULES, Log
from seams import Delay, of_kind

from tiltyard.actors import open_battle
from tiltyard.messages import Press, ProposeFinish, mail

CLIENT = [HERO | {"animation": "client"}, GOBLIN]


@pytest.mark.parametrize("order", [1, -1], ids=["finish first", "press first"])
async def test_a_finish_in_the_same_wave_as_the_next_attack_cannot_end_it(order):
    log = Log()
    async with open_battle(RULES, CLIENT, taps=[log.append]) as battle:
        await battle.send(Press(ability="attack"))
        await battle.advance(10 + RULES.grace)
        wave = [ProposeFinish(action=1, clip="attack"), Press(ability="attack")]
        finish, press = (await battle.send_together(*wave[::order]))[::order]
        assert (finish.reason, press.reason) == ("stale_action", "started")
        assert battle.view(1).actions == (2,)
        assert battle.view(1).transitions == 2
    assert log.reasons("ended") == ["timed_out"]


@pytest.mark.parametrize("order", [1, -1], ids=["finish first", "press first"])
async def test_a_finish_in_the_same_wave_as_a_press_at_the_nominal_end_ends_it_once(order):
    log = Log()
    async with open_battle(RULES, CLIENT, taps=[log.append]) as battle:
        await battle.send(Press(ability="slash"))
        await battle.advance(30)
        wave = [ProposeFinish(action=1, clip="slash"), Press(ability="slash")]
        _, press = (await battle.send_together(*wave[::order]))[::order]
        assert (press.reason, press.queued) == ("started", False)
        assert battle.view(1).actions == (press.action,)
        assert battle.view(1).resources == {"stamina": 80}
    assert (log.reasons("ended"), log.find("buffer")) == (["completed"], [])


async def test_a_stale_snapshot_is_not_shown_and_its_instance_still_runs_its_course():
    log, seam = Log(), Delay(of_kind(mail.Show, action=1))
    async with open_battle(RULES, DUEL, seam=seam, taps=[log.append]) as battle:
        await battle.send(Press(ability="hum"))
        await battle.send(Press(ability="whistle"))
        await battle.wait(seam.release(battle))
        await battle.advance(100)
        assert battle.view(1).transitions == 1
    stale = log.one("presentation", "stale_snapshot")
    assert (stale["action"], stale["shown"]) == (1, 2)
    assert log.one("tag", "lost")["tick"] == 50
    assert log.one("ended", "timed_out", action=1)["tick"] == 50 + RULES.grace
