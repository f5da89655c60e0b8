"""The three tracks of a real battle, against a model with no actors, messages or table."""

import re
from collections import namedtuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from kit import GOBLIN, HERO, ROOT, Fight

from tiltyard.combat import read_rules
from tiltyard.combat.input.window import TABLE
from tiltyard.messages import Cancel, Fix, Interrupt, Press, Unfix

Move = namedtuple("Move", "priority ticks cost cooldown window")
MOVES = {
    "hum": Move(0, 8, 0, 3, None),
    "jab": Move(1, 9, 1, 0, (1, 5)),
    "slash": Move(2, 9, 2, 0, (1, 5)),
    "kick": Move(2, 6, 0, 8, (2, 2)),
    "dodge": Move(3, 6, 6, 0, (1, 6)),
    "parry": Move(4, 2, 0, 12, None),
    "bluff": Move(1, 1, 999, 0, None),
    "meteor": Move(5, 1, 999, 0, None),
}
STAMINA = 40
RULES = read_rules(
    {
        "abilities": {
            name: {
                "priority": move.priority,
                "ticks": move.ticks,
                "cost": {"stamina": move.cost},
                "cooldown": move.cooldown,
                "window": move.window,
                "requires": {"none": ["stunned"] if move.cost else []},
            }
            for name, move in MOVES.items()
        }
    }
)


class Model:
    def __init__(self):
        self.now, self.stamina, self.stunned, self.ready = 0, STAMINA, False, {}
        self.running, self.queued, self.cancelling = [], None, False
        self.started = []

    def phase(self):
        for name, since in self.running:
            window, age = MOVES[name].window, self.now - since
            if window and age >= window[0]:
                return "in_window" if age < window[1] else "post_window"
        return "idle"

    def hindrance(self, name):
        if self.stunned and MOVES[name].cost:
            return "tags_blocked"
        if self.stamina < MOVES[name].cost:
            return "cannot_afford"
        return "on_cooldown" if self.now < self.ready.get(name, 0) else None

    def activate(self, name):
        move = MOVES[name]
        if any(MOVES[each].priority >= max(1, move.priority) for each, _ in self.running):
            return "priority_blocked"
        if reason := self.hindrance(name):
            return reason
        self.stamina -= move.cost
        self.ready[name] = self.now + move.cooldown
        self.running = [*([] if move.priority else self.running), (name, self.now)]
        self.started.append((name, self.now))
        return "started"

    def press(self, name):
        if self.phase() == "idle":
            return self.activate(name)
        priority = MOVES[name].priority
        if self.cancelling:
            if priority <= MOVES[self.queued].priority:
                return "replacement_refused"
            reason = "replaced_queued"
        elif self.phase() == "post_window":
            reason = "post_window_cancels"
        elif priority > MOVES[self.running[0][0]].priority:
            reason = "higher_cancels"
        elif self.queued:
            return "first_input_wins"
        else:
            self.queued = name
            return "buffered"
        if self.hindrance(name):
            return "cannot_start"
        self.queued, self.cancelling = name, True
        return reason

    def end(self, ends):
        self.running = [each for each in self.running if not ends(*each)]
        if self.queued and not self.running:
            queued, self.queued, self.cancelling = self.queued, None, False
            self.activate(queued)


class WindowMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.fight = Fight(RULES, [HERO | {"resources": {"stamina": STAMINA}}, GOBLIN])
        self.model, self.answers = Model(), []

    @initialize(name=st.sampled_from(["jab", "slash"]))
    def open_a_window(self, name):
        self.press([name], then=1)

    @rule(
        names=st.lists(st.sampled_from(list(MOVES)), min_size=1, max_size=4), then=st.integers(0, 2)
    )
    def press(self, names, then):
        answers = self.fight.send_together(*(Press(ability=name) for name in names))
        assert [answer.reason for answer in answers] == [self.model.press(name) for name in names]
        self.answers += answers
        self.model.end(lambda name, since: self.model.cancelling)
        self.wait(then)

    @rule(ticks=st.integers(1, 5))
    def wait(self, ticks):
        self.fight.advance(ticks)
        for _ in range(ticks):
            self.model.now += 1
            self.model.end(lambda name, since: self.model.now == since + MOVES[name].ticks)

    @precondition(lambda self: self.model.running)
    @rule()
    def cancel_the_oldest(self):
        oldest = self.model.running[0]
        assert self.fight.send(Cancel(action=self.fight.view(1).actions[0])).accepted
        self.model.end(lambda *each: each == oldest)

    @rule(low=st.integers(0, 2), strength=st.integers(0, 4))
    def interrupt(self, low, strength):
        self.fight.send(Interrupt(min=low, max=3, strength=strength))
        self.model.end(lambda name, since: low <= MOVES[name].priority <= min(3, strength))

    @rule()
    def toggle_the_stun(self):
        self.model.stunned = not self.model.stunned
        self.fight.send((Fix if self.model.stunned else Unfix)(tag="stunned"))

    @invariant()
    def the_state_is_the_models(self):
        view, model = self.fight.view(1), self.model
        assert list(view.running) == [name for name, _ in model.running]
        assert (view.phase, view.resources) == (model.phase(), {"stamina": model.stamina})
        assert view.queued == ((model.queued,) if model.queued else ())
        assert view.listeners == (model.phase() != "idle")

    @invariant()
    def only_the_queued_press_lacks_its_verdict(self):
        waiting = [each for each in self.answers if each.queued and not each.final.done]
        assert len(waiting) == bool(self.model.queued)

    def teardown(self):
        started = self.fight.log.find("activation", "started")
        assert [(each["ability"], each["tick"]) for each in started] == self.model.started


TestWindow = WindowMachine.TestCase
TestWindow.settings = settings(max_examples=100, stateful_step_count=30)


def test_the_docs_show_the_table_that_decides():
    page = (ROOT / "docs" / "rules.md").read_text("utf-8")
    header, _, *rows = re.search(r"^\| Phase .*?\n\n", page, re.M | re.S)[0].strip().splitlines()
    ranks = re.findall(r"\w+", header.lower())[1:]
    cells = [re.findall(r"`(\w+)`", row) for row in rows]
    assert {phase: dict(zip(ranks, row, strict=True)) for phase, *row in cells} == TABLE
