"""One change to the log of a sound battle under the articles' own rules breaks an invariant."""

import pickle
from copy import deepcopy

import pytest
from kit import GOBLIN, Fight
from melee_kit import violations

from tiltyard.logs.invariants import Checker
from tiltyard.messages import (
    Apply,
    Cancel,
    Fact,
    Hold,
    Leave,
    Look,
    Press,
    ProposeFinish,
    Settle,
    Spawn,
    To,
    Wait,
    effects,
    read,
)
from tiltyard.messages.definitions import Fighter


@pytest.fixture(scope="module")
def sound():
    with Fight('victory = "host"') as battle:
        for command in (
            Press(ability="slash"),
            Wait(ticks=10),
            Press(ability="jab"),
            Wait(ticks=20),
            ProposeFinish(action=1, clip="slash"),
            Press(ability="parry"),
            Press(ability="parry"),
            Cancel(action=3),
            Press(ability="parry"),
            Fact(id="a", status="enrage", to=To.FRONTMOST),
            Fact(id="b", status="enrage", to=To.FRONTMOST),
            Fact(status="attack_up"),
            Fact(status="whetted", duration=9),
            Settle(),
            Hold(who=2, tag="marked", source="trap"),
            Apply(effects=(effects.Damage(amount=999),)),
            Hold(tag="dazed", source="bell", ticks=2),
            Press(ability="kick"),
            Wait(ticks=40),
            Look(),
        ):
            battle.send(command)
    return battle.log


def drop(log, record):
    log.remove(record)


def double(log, record):
    log.insert(log.index(record), record)


def edit(**fields):
    return lambda log, record: record.update(fields)


def drop_from_here(log, record):
    del log[log.index(record) : -1]


BREAKS = [
    ("well_formed", "marker", "landed", {}, edit(who=9)),
    ("ends_once", "ended", "completed", {}, double),
    ("ends_once", "ended", "completed", {"ability": "kick"}, drop_from_here),
    ("ends_once", "activation", "started", {"ability": "jab"}, edit(action=1)),
    ("markers_in_order", "marker", "landed", {}, double),
    ("markers_in_order", "marker", "landed", {"name": "window_close"}, drop),
    ("markers_in_order", "marker", "landed", {}, edit(tick=0)),
    ("stale_changes_nothing", "animation", "stale_action", {}, edit(reason="accepted")),
    ("stale_changes_nothing", "animation", "accepted", {}, edit(reason="wrong_clip")),
    ("proposal_keeps_its_id", "animation", "stale_action", {}, edit(action=2)),
    ("one_answer", "input", "received", {"do": "press"}, edit(at_rest=True)),
    ("shown_once", "presentation", "presented", {}, double),
    ("tag_follows_sources", "tag", "gained", {}, double),
    ("tag_follows_sources", "tag", "lost", {"tag": "dazed"}, drop),
    ("tag_follows_sources", "hold", "held", {"tag": "marked"}, drop),
    ("hold_follows_source", "hold", "released", {"tag": "action.attack"}, drop),
    ("hold_follows_source", "hold", "released", {"tag": "dazed"}, edit(tick=0)),
    ("hold_follows_source", "hold", "released", {"tag": "dazed"}, drop_from_here),
    ("successor_first", "ended", "preempted", {}, edit(successor=9)),
    ("successor_first", "cancel", "accepted", {}, edit(reason="stale_action")),
    ("refusal_is_free", "activation", "started", {"ability": "jab"}, edit(before={"stamina": 80})),
    ("refusal_is_free", "activation", "on_cooldown", {}, edit(blockers=[{"group": "dodge"}])),
    ("refusal_is_free", "snapshot", "asked", {}, edit(resources={"stamina": 1})),
    ("one_answer", "activation", "priority_blocked", {}, drop),
    ("one_answer", "activation", "priority_blocked", {}, double),
    ("one_verdict", "activation", "started", {"ability": "jab"}, lambda _, r: r.pop("resolves")),
    ("one_verdict", "activation", "started", {"ability": "jab"}, double),
    ("released_once", "buffer", "released", {}, double),
    ("no_subscription_left", "subscription", "unsubscribed", {}, drop),
    ("no_subscription_left", "snapshot", "asked", {}, edit(listeners=1)),
    ("fact_granted_once", "fact", "queued", {"command": "b"}, edit(command="a")),
    ("fact_granted_once", "grant", "stacked", {}, double),
    ("stacks_within_cap", "grant", "stacked", {}, edit(max_stack=1)),
    ("payout_before_decay", "payout", "paid", {}, drop),
    ("payout_before_decay", "payout", "paid", {}, double),
    ("payout_before_decay", "decay", "decayed", {}, drop),
    ("payout_before_decay", "decay", "decayed", {}, double),
    ("payout_before_decay", "status_removed", "expired", {}, drop),
    ("health_adds_up", "damage", "dealt", {}, edit(amount=1)),
    ("dies_once", "death", "no_health", {}, double),
    ("dies_once", "death", "no_health", {}, drop),
    ("dead_hold_nothing", "hold", "released", {"because": "died"}, drop),
    ("dead_hold_nothing", "status_removed", "died", {}, drop),
    ("snapshot_agrees", "snapshot", "asked", {}, edit(holds=[{"tag": "a", "source": "b"}])),
    ("snapshot_agrees", "snapshot", "asked", {}, edit(statuses=[])),
    ("snapshot_agrees", "snapshot", "asked", {}, edit(transitions=0)),
]


def test_the_sound_log_is_sound(sound):
    assert violations(sound) == []


@pytest.mark.parametrize(("invariant", "event", "reason", "fields", "change"), BREAKS)
def test_one_change_breaks_an_invariant(sound, invariant, event, reason, fields, change):
    log = deepcopy(sound)
    change(log, log.find(event, reason, **fields)[0])
    assert invariant in {each.invariant for each in violations(log)}


def test_what_is_unfinished_counts_only_if_the_footer_says_quiet(sound):
    log = deepcopy(sound)
    look = log.one("input", do="look")
    drop_from_here(log, log.one("snapshot"))
    assert [(each.invariant, each.seq) for each in violations(log)] == [("one_answer", look["seq"])]
    log[-1]["quiet"] = False
    assert violations(log) == []


def test_a_checker_keeps_no_more_after_a_long_battle_than_after_a_short_one():
    checker, found, sizes = Checker(), [], []
    battle = Fight('victory = "host"', taps=[lambda record: found.extend(checker.feed(record))])
    for _ in range(120):
        who = battle.send(Spawn(fighter=read(Fighter, GOBLIN))).who
        battle.send(Press(who=who, ability="grip"))
        battle.send(Fact(who=who, status="petrified"))
        battle.send(Press(ability="hum"))
        battle.advance(50)
        battle.send(Settle())
        battle.send(Leave(who=who))
        sizes.append(len(pickle.dumps(checker)))
    assert found == []
    assert sizes[-1] < sizes[59] + 60  # Only the numbers get longer.
