"""Where the warnings about the host's code go, and how many there are."""

import pytest
import structlog
from kit import HERO, Fight
from structlog.testing import LogCapture

from tiltyard.combat import Hooks
from tiltyard.logs import warning
from tiltyard.logs.warning import MOST_KINDS, MOST_PER_PERIOD, PERIOD_SECONDS, Throttle
from tiltyard.messages import Apply, Press, effects

SMITE = Apply(effects=(effects.Custom(hook="smite", to="self"),))
CURSE = Apply(effects=(effects.Custom(hook="curse", to="self"),))


def broken(_):
    raise LookupError("no such spell: \x1b[2J")


def failing(**options):
    return Fight(roster=[HERO], hooks=Hooks(effects={"smite": broken, "curse": broken}), **options)


@pytest.fixture
def now(monkeypatch):
    """The time, as a list of one number."""
    now = [1000]
    monkeypatch.setattr(warning, "THROTTLE", Throttle(lambda: now[0]))
    return now


@pytest.fixture
def told():
    """What the host's global set-up of structlog is given."""
    capture = LogCapture()
    structlog.configure(processors=[capture])
    yield capture.entries
    structlog.reset_defaults()


def fail(battle, times=1):
    for _ in range(times):
        battle.send(SMITE)


def test_with_no_set_up_a_warning_goes_to_standard_error_with_its_traceback_as_text(capfd):
    fail(failing(id="cave\x1b"))
    out, err = capfd.readouterr()
    assert out == ""
    for part in ("hook_failed", "smite", "Traceback", "in broken", r"no such spell: \x1b[2J"):
        assert part in err
    assert "\x1b" not in err
    assert not structlog.is_configured()


def test_a_battle_speaks_of_a_kind_ever_more_rarely_and_says_how_many_it_left_out(now, told):
    battle = failing()
    fail(battle, 150)
    assert [each.get("left_out") for each in told] == [None, 8, 89]
    now[0] += PERIOD_SECONDS
    fail(battle, 2)
    assert [each.get("left_out") for each in told] == [None, 8, 89, 50]


def test_a_noisy_battle_silences_neither_another_battle_nor_another_kind(now, told):
    noisy = failing(id="noisy")
    fail(noisy, 200)
    fail(failing(id="quiet"))
    noisy.send(CURSE)
    heard = [(each["battle"], each["hook"]) for each in told]
    assert heard == [("noisy", "smite")] * 3 + [("quiet", "smite"), ("noisy", "curse")]


def test_many_battles_share_one_bound_and_those_left_out_are_heard_later(now, told):
    first = failing()
    forks = [first.fork() for _ in range(MOST_PER_PERIOD + 5)]
    for fork in forks:
        fail(fork)
    assert len(told) == MOST_PER_PERIOD
    now[0] += PERIOD_SECONDS
    fail(forks[-1])
    assert (len(told), told[-1]["left_out"]) == (MOST_PER_PERIOD + 1, 5)


def test_ever_new_kinds_are_bounded_too_and_make_room_as_they_age():
    now, counts = [0], {}
    throttle = Throttle(lambda: now[0])
    admitted = [throttle.admit(kind, counts) for kind in range(MOST_KINDS + 500)]
    assert len(admitted) - admitted.count(None) == MOST_KINDS + 3
    assert len(counts) == MOST_KINDS + 1
    now[0] += PERIOD_SECONDS
    assert all(throttle.admit(-kind, {}) == 0 for kind in range(1, MOST_KINDS))


def test_a_listener_that_raises_is_warned_of(told):
    fight = Fight()
    fight.listen(1, fight.send(Press(ability="slash")).action, broken)
    fight.advance(60)
    [warned] = told
    assert (warned["event"], type(warned["exc_info"])) == ("listener_failed", LookupError)
    assert fight.log.one("subscription", "raised")


def test_on_failure_gets_every_failure_in_place_of_the_warnings(told):
    failures = []
    battle = failing(id="cave", on_failure=failures.append)
    fail(battle, 3)
    battle.watch(broken)
    battle.send(Press(ability="fly"))
    assert [(each.event, each.battle, each.hook) for each in failures] == [
        *[("hook_failed", "cave", "smite")] * 3,
        ("callback_failed", "cave", None),
    ]
    assert told == []


def test_if_on_failure_raises_too_the_warning_is_given_after_all(told):
    fail(failing(on_failure=broken))
    assert [each["event"] for each in told] == ["hook_failed"]


def test_a_commands_standard_output_has_no_warning_in_it(tiltyard, tmp_path, monkeypatch):
    (tmp_path / "failing_hooks.py").write_text(
        "from tiltyard.combat import Hooks\nHOOKS = Hooks(effects={'smite': lambda _: 1 / 0})\n"
    )
    (tmp_path / "smite.toml").write_text("""
        combatants = [{ name = "hero", side = "hero" }]
        steps = [{ do = "apply", effects = [{ do = "custom", hook = "smite", to = "self" }] }]
    """)
    monkeypatch.syspath_prepend(tmp_path)
    ran = tiltyard("run", tmp_path / "smite.toml", "--hooks", "failing_hooks:HOOKS")
    assert ran.code == 0, ran.err
    for part in ("hook_failed", "Traceback"):
        assert part in ran.err
        assert part not in ran.out
