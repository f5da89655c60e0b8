from kit import DUEL, RULES, Fight, Log

from tiltyard.actors import open_battle
from tiltyard.actors.chaos import Gate
from tiltyard.messages import Press, ProposeFinish


async def test_a_finish_held_past_a_takeover_is_stale():
    gate, log = Gate(), Log()
    async with open_battle(RULES, DUEL, seam=gate, taps=[log.append]) as battle:
        finish = gate.hold(ProposeFinish)
        await battle.send(Press(ability="attack"))
        await battle.advance(10)
        await battle.send(Press(ability="dodge"))
        assert finish.messages == [ProposeFinish(action=1, clip="attack")]
        finish.release()
        await battle.advance(0)
        assert log.one("animation", "stale_action")["action"] == 1
        assert battle.view(1).running == ("dodge",)


def test_a_stalled_actor_holds_up_no_other():
    gate = Gate()
    with Fight(seam=gate) as battle:
        stalled = gate.hold(to="combatant:2")
        promise = battle.submit(Press(who=2, ability="kick"))
        assert battle.send(Press(who=1, ability="kick")).accepted
        assert not promise.done
        stalled.release()
        battle.advance(0)
        assert promise.answer.accepted
