from collections import Counter

from kit import DUEL, RULES, Fight, Log

from tiltyard.actors.engine.driving import Driver
from tiltyard.actors.engine.setup import Setup
from tiltyard.actors.engine.waves import Engine, Seam
from tiltyard.combat import Hooks
from tiltyard.logs.journal import Journal
from tiltyard.messages import Apply, Look, Wait, effects


def test_commands_enter_together_and_each_wait_alone():
    log = Log()
    engine = Engine(Setup.of(RULES, DUEL, 0, "b"), Journal(keep=False, taps=(log.append,)), Hooks())
    engine.begin()
    list(Driver(engine).send([Look(), Look(), Wait(ticks=1), Wait(ticks=2), Look()]))
    assert list(Counter(each["batch"] for each in log.find("input")).values()) == [2, 1, 1, 1]
    assert engine.clock.tick == 3


class Everything(Seam):
    def __init__(self):
        self.kinds = []

    def pick(self, pending):
        self.kinds += (type(each.message).__name__ for each in pending)
        return range(len(pending))


def test_a_seam_may_pick_hundreds_of_messages_at_once():
    assert len(Fight(seam=Everything()).send_together(*[Look()] * 300)) == 300


def test_no_alarm_rings_for_a_status_before_its_first_period():
    fight = Fight("statuses.ember = { permanent = true, period = 5 }", seam=(seam := Everything()))
    fight.advance(3)
    fight.send(Apply(effects=[effects.Grant(status="ember"), effects.Heal(amount=1)]))
    fight.advance(4)
    assert "Due" not in seam.kinds
