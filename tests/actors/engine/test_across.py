"""A log is made another revision's by its header, and then changed in one place."""

import pytest
from kit import Fight, Log

from tiltyard.actors import replay
from tiltyard.combat import Hooks
from tiltyard.messages import Apply, Leave, Look, Press, Wait, effects

PLAIN = (Press(ability="slash"), Wait(ticks=12), Press(ability="jab"), Wait(ticks=40), Look())


def played(*commands, rules="", **options):
    with Fight(rules, **options) as fight:
        for each in commands:
            fight.send_together(*(each if isinstance(each, tuple) else [each]))
    return Log([fight.log[0] | {"revision": 99}, *fight.log[1:]])


def hooked(*commands):
    answers = iter(range(3, 99, 4))
    hooks = Hooks(formulas={"own": lambda blow: next(answers)})
    return played(*commands, rules='damage_formula = "own"', hooks=hooks)


def test_a_log_that_is_unchanged_agrees_to_its_footer():
    log = played(*PLAIN, (Leave(who=2), Look()), Wait(ticks=0), Wait(ticks=3))
    replayed = replay(log)
    assert (replayed.difference, replayed.finished, replayed.records) == (None, True, len(log))


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (("activation", "started"), {"after": {"stamina": 1}}),
        (("activation", "started"), {"ability": "zap"}),
        (("buffer", "buffered"), {"reason": "higher_cancels"}),
        (("snapshot",), {"health": 1}),
        (("snapshot",), {"health": 101}),
    ],
    ids=str,
)
def test_another_answer_is_shown_beside_the_replays(kind, change):
    log = played(*PLAIN)
    record = log.find(*kind)[-1]
    original = dict(record)
    record |= change
    difference = replay(log).difference
    assert (difference.seq, difference.logged) == (record["seq"], record)
    assert all(difference.replayed.get(key) == original.get(key) for key in change)


def test_a_verdict_that_only_the_log_has_is_a_difference():
    log = played(Press(ability="zap"), Look(), Look(), Wait(ticks=1))
    extra = log.one("marker") | {"resolves": log.one("activation")["answers"]}
    log[extra["seq"]] = extra
    difference = replay(log).difference
    assert (difference.seq, difference.logged, difference.replayed) == (extra["seq"], extra, None)


def test_an_answer_that_only_the_replay_has_is_shown_at_its_input():
    log = played(Look(), Wait(ticks=1))
    asked = log.one("snapshot").pop("answers")
    difference = replay(log).difference
    assert (difference.seq, difference.logged) == (asked, None)
    assert difference.replayed["event"] == "snapshot"


@pytest.mark.parametrize("health", [1, 99])
@pytest.mark.parametrize("after", [(), (Look(),), (Wait(ticks=1),)], ids=["end", "input", "wait"])
def test_another_health_is_found_at_the_next_rest(health, after):
    log = played(Wait(ticks=2), Apply(effects=[effects.Damage(amount=10)]), *after)
    hit = log.one("damage")
    hit["health"] = health
    difference = replay(log).difference
    assert difference.seq == hit["seq"] + len(after)
    assert difference.logged == {"tick": 2, "who": 2, "health": health, "since_seq": hit["seq"]}
    assert difference.replayed == {"tick": 2, "who": 2, "health": 90}


def test_a_log_with_no_footer_is_compared_where_it_stops_at_rest():
    log = played(Apply(effects=[effects.Damage(amount=10)]))[:-1]
    log[-1]["health"] = 5
    assert replay(log).difference.logged["health"] == 5


def test_time_passes_only_as_far_as_a_wait_says():
    log = played(Wait(ticks=3), Look())
    log.find("input")[0]["ticks"] = 2
    with pytest.raises(ValueError, match="no wait goes on to tick 3"):
        replay(log)


def test_an_input_that_no_battle_takes_is_the_difference():
    log = played((Look(), Look(ask=("a",))))
    second = log.find("input")[1]
    second |= {"do": "interrupt", "min": 2, "max": 1}
    del second["ask"], second["label"]
    difference = replay(log).difference
    assert (difference.seq, difference.logged, difference.replayed) == (second["seq"], second, None)


@pytest.mark.parametrize("revision", [{}, {"revision": 2}], ids=["across", "exactly"])
@pytest.mark.parametrize("lead", range(4))
def test_each_answer_of_a_hook_is_used_once_and_in_order(revision, lead):
    blows = Apply(effects=[effects.Damage(amount=1)] * 3)
    header, *rest = hooked(*[Look()] * lead, blows, Wait(ticks=2), (blows, blows))
    replayed = replay([header | revision, *rest])
    assert (replayed.difference, replayed.finished) == (None, True)


def late_hook(by):
    """Its one call is in the log so many ticks after the replay makes it."""
    log = hooked(Apply(effects=[effects.Damage(amount=1)]), Wait(ticks=by), Look())
    call, look = log.one("hook"), log.one("snapshot")
    call["hook"] = "other"
    log.insert(-1, call | {"hook": "own", "seq": look["seq"] + 1, "tick": look["tick"]})
    return log


def test_a_hook_may_have_been_asked_as_late_as_the_grace_and_no_later():
    grace = played()[0]["rules"]["grace"]
    assert replay(late_hook(grace)).difference is None
    for by in (grace + 1, grace + 9):
        difference = replay(log := late_hook(by)).difference
        assert (difference.seq, difference.logged) == (log.find("input")[0]["seq"], None)
        assert difference.replayed == {
            "tick": 0,
            "event": "hook",
            "who": 2,
            "kind": "formula",
            "hook": "own",
            "error": "the log has no answer to this call",
        }


@pytest.mark.parametrize("ending", ["cut", "closed", "finished"])
def test_a_call_with_no_answer_is_a_difference_only_if_the_log_goes_on(ending):
    log = hooked(Apply(effects=[effects.Damage(amount=1)]))
    call, footer = log.one("hook"), log[-1]
    last = [] if ending == "cut" else [footer | {"seq": call["seq"], "quiet": ending == "finished"}]
    difference = replay([*log[: call["seq"]], *last]).difference
    assert (difference and difference.replayed["event"]) == (
        "hook" if ending == "finished" else None
    )
