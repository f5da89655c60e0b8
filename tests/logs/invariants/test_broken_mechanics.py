"""One change to the log of a battle that uses every mechanism is caught, by the check meant."""

from copy import deepcopy
from functools import cache, reduce
from operator import getitem

import pytest
from kit import CONFORMANCE, Fight, Log, rules_with
from log_kit import records_of
from melee_kit import ROSTER, TABLE, TOML, violations

from tiltyard.logs.invariants import Invariant
from tiltyard.messages import (
    Apply,
    Cancel,
    Fact,
    Hold,
    Interrupt,
    Leave,
    Look,
    Plan,
    Press,
    Settle,
    Wait,
    effects,
)

MORE = "[statuses.goaded]\nduration_ticks = 3\ntaunts = true\n[gate]\nnone = ['invulnerable']\n"


def granting(*statuses, who=1, to="self"):
    return Apply(who=who, effects=tuple(effects.Grant(status=each, to=to) for each in statuses))


def applying(*fired, who=1, target=None):
    return Apply(who=who, effects=fired, target=target)


STEPS = (
    granting("vigour", "fury", "fury", "bubble", "barbs", "attack_up"),
    granting("chill", "feeble", "feeble", "fortify", who=2),
    granting("scorch", "scorch", "scorch", "scorch", to="all_enemies"),
    applying(effects.Remove(status="scorch", layers=1), target=4),
    Press(ability="lunge"),
    Press(ability="hum"),
    Interrupt(strength=0),
    Cancel(action=9),
    Wait(ticks=5),
    Press(ability="lunge"),
    Look(),
    Wait(ticks=20),
    applying(effects.Cooldown(group="lunge", amount=1, to="self")),
    Press(ability="arrow", target=4),
    Press(ability="arrow", target=3),
    Press(ability="parry"),
    Press(ability="parry"),
    Wait(ticks=8),
    *[applying(effects.Damage(amount=5), who=2)] * 3,
    applying(
        effects.Heal(amount="caster.might / 5"), effects.Heal(amount=1, if_="target.might < 0")
    ),
    applying(effects.Heal(amount=1, when=effects.Condition(all=("nothing",)))),
    applying(effects.Attribute(name="might", amount=2, to="self")),
    applying(effects.Resource(name="stamina", amount=-3, to="self")),
    applying(effects.Hold(tag="marked", ticks=4, to="all_enemies")),
    granting("goaded", who=4, to="frontmost"),
    applying(effects.Damage(amount=3)),
    Hold(who=2, tag="invulnerable", source="charm", ticks=1),
    applying(effects.Damage(amount=1), effects.Grant(status="chill"), who=3, target=2),
    Wait(ticks=3),
    Fact(status="whetted"),
    Plan(ability="zap"),
    Settle(),
    Settle(),
    applying(effects.Damage(amount=999), effects.Heal(amount=1, to="single"), who=2, target=1),
    Wait(ticks=30),
    Press(ability="slash"),
    Press(ability="dodge"),
    Leave(who=3),
    applying(effects.End()),
)


@cache
def played(toml):
    with Fight(rules_with(toml + MORE), ROSTER) as battle:
        battle.send_together(Press(who=2, ability="zap"), Press(who=4, ability="zap"))
        for command in STEPS:
            battle.submit(command)
    return battle.log


# Each change is given a log, and the place in it of the record to change.


def drop(log, at):
    del log[at]


def double(log, at):
    log.insert(at, log[at])


def edit(**fields):
    def change(log, at):
        log[at] = log[at] | fields

    return change


def bump(key):
    return lambda log, at: edit(**{key: log[at][key] + 1})(log, at)


def bump_term(name):
    def change(log, at):
        terms = log[at]["terms"]
        edit(terms=terms | {name: terms[name] + 1})(log, at)

    return change


def aimed_at(who):
    return lambda log, at: edit(landing=log[at]["landing"] | {"aims": {"single": who}})(log, at)


def decays_after(log, at):
    """The round's statuses decay just before it is settled."""
    end = log.index(log.find("settlement", "settled")[-1])
    log.insert(end, log[at] | {"event": "decay", "reason": "decayed", "instances": 0, "removed": 0})


def blocker(**fields):
    return lambda log, at: edit(blockers=[log[at]["blockers"][0] | fields])(log, at)


def again(**fields):
    def change(log, at):
        log[at : at + 1] = log[at] | {"at_rest": False}, log[at] | fields

    return change


def then(*kind, **fields):
    """Another record of the log comes again, right after this one."""
    return lambda log, at: log.insert(
        at + 1, log.find(*kind, **fields)[0] | {"tick": log[at]["tick"]}
    )


def after(event):
    """It is moved to after the next record of this event."""

    def change(log, at):
        record = log.pop(at)
        other = next(n for n in range(at, len(log)) if log[n]["event"] == event)
        mark = {"at_rest": log[other].get("at_rest", False)}
        log[other : other + 1] = log[other] | {"at_rest": False}, record | mark

    return change


def rule(*path, to):
    """The records stay as they are, and the header has other rules."""

    def change(log, at):
        log[at] = deepcopy(log[at])
        reduce(getitem, path[:-1], log[at]["rules"])[path[-1]] = to

    return change


COOLING = {"reason": "on_cooldown", "blockers": [{"reason": "on_cooldown", "group": "hum"}]}
HEALED = {"event": "heal", "reason": "healed"}
NEVER = {"all": ["nothing"], "any": [], "none": []}
NOTHING = {"event": "status_removed", "reason": "nothing_to_remove"}
ON_DEATH = "statuses", "vigour", "triggers", 0, "on"
BARBS = "statuses", "barbs", "triggers", 0
ON_TURNS = [{"on": "turn_start", "effects": []}]
# Words of the complaint, a kind of record, its number among those or a key that it has, a change.
BREAKS = {
    "attributes_add_up": [
        ("its added is", "base changed", 0, bump("added")),
        ("its before is", "attribute changed", 0, bump("before")),
        ("its modifiers is", "attribute changed", 0, edit(modifiers=[])),
        ("its after is", "attribute changed", 0, bump("after")),
        ("its base is", "attribute changed", 0, bump("base")),
        ("its health is", "attribute changed", 0, bump("health")),
        ("leaves the max_health of", "attribute changed", 0, drop),
        ("its health is", "roster joined", 0, bump("health")),
        ("its value is", "grant created", 0, bump("value")),
        ("against its row", "grant created", 0, edit(values=[34, 3])),
    ],
    "breakdown_agrees": [
        ("its round is", "settlement settled", 0, bump("round")),
        ("its payouts differ", "settlement began", 0, then("payout", "paid")),
        ("its turns differ", "turn used", 0, edit(ability="other")),
    ],
    "clock_is_kept": [
        ("its remaining is", "grant created", 1, bump("remaining")),
        ("out, and was never removed", "layer expired", 0, drop),
        ("before it has paid for tick", "payout paid", 6, drop),
        ("has missed its next payout", "payout paid", 0, drop),
        ("scorch pays at tick", "payout paid", 0, double),
        ("its duration is", "grant created", 1, bump("duration")),
        ("its remaining is", "payout paid", 0, bump("remaining")),
        ("its remaining_before is", "grant refreshed", 0, bump("remaining_before")),
        ("its remaining is", "grant extended", 0, edit(reason="stacked")),
        ("its remaining is", "layer dispelled", 0, bump("remaining")),
        ("only a permanent status", "grant created", 0, edit(duration=3, remaining=3)),
    ],
    "cooldown_is_kept": [
        ("yet this is the verdict", "activation priority_blocked", 1, bump("who")),
        ("its ready is", "cooldown shortened", 0, bump("ready")),
        ("its full is", "cooldown shortened", 0, bump("full")),
    ],
    "credit_is_due": [
        ("should be by 2", "damage dealt", 0, bump("by")),
        ("via zap", "damage dealt", 0, edit(via="other")),
        ("its by is", "death no_health", 0, bump("by")),
        ("its who is", "payout paid", 0, bump("who")),
        ("its by is", "payout paid", 0, bump("by")),
        ("its issuer is", "grant created", 0, bump("issuer")),
        ("its who is", "trigger fired", 0, bump("who")),
    ],
    "damage_adds_up": [
        ("its amount is", "damage dealt", 0, bump("amount")),
        ("its terms are", "damage dealt", 0, bump_term("base")),
        ("its terms are", "damage dealt", 0, bump_term("output")),
        ("its terms are", "damage dealt", "formula", bump_term("base")),
    ],
    "dead_hold_nothing": [
        ("and no revival follows", "roster revived", 0, drop),
        ("owner or the battle is gone", "ended battle_over", 0, drop),
        ("a status of the dead pays", "roster revived", 0, drop),
        ("dead take a hold of hale", "roster revived", 0, drop),
        ("the dead start", "death no_health", -1, then("activation", "started", who=1)),
        ("the dead are granted", "death no_health", -1, then("grant", "created")),
        ("a trigger of the dead", "header", 0, rule(*ON_DEATH, to="hit")),
    ],
    "dice_add_up": [
        ("more rolls do not take", "dice rolled", 0, bump("total")),
        ("0 more rolls", "dice rolled", 0, again(count=0)),
    ],
    "dies_once": [
        ("health of the dead changes", "heal dead", 0, edit(reason="healed")),
        ("no death followed", "heal dead", 0, edit(reason="healed")),
        ("it dies again", "death no_health", 0, double),
    ],
    "effect_is_as_written": [
        ("next in its landing is", "damage dealt", 0, edit(who=3)),
        ("its status is vigour", "grant created", 0, double),
        ("its amount is", "heal healed", 0, bump("amount")),
        ("its amount is", "cooldown shortened", 0, bump("amount")),
        ("go against its source", "damage dealt", 4, edit(types=[])),
        ("its damage was left out", "damage dealt", 1, drop),
        ("its values is", "grant created", 0, edit(values=[34, 3])),
        ("no remove of its landing", "layer dispelled", 0, bump("lost")),
        ("no remove of its landing", "layer dispelled", 0, again(**NOTHING)),
        ("no revive of its landing", "roster revived", 0, bump("health")),
        ("its until is", "hold held", "until", bump("until")),
        ("next in its landing is", "header", 0, rule("statuses", "goaded", "taunts", to=False)),
    ],
    "ends_once": [
        ("was used before", "activation started", 0, double),
        ("is skipped", "activation started", 0, bump("action")),
        ("server's animation never", "ended completed", 2, edit(reason="timed_out", tick=999)),
        ("its instance never ended", "ended completed", 0, drop),
        ("stopped, but is not running", "cancel stale_action", 0, edit(reason="accepted")),
        ("it never ended", "interrupt too_weak", 0, edit(reason="interrupted")),
        ("ends, but is not running", "ended completed", 0, bump("action")),
        ("times out within its grace", "ended completed", 0, edit(reason="timed_out")),
    ],
    "fact_granted_once": [
        ("before, or was never taken", "fact queued", 0, edit(reason="duplicate")),
        ("its facts is", "settlement began", 0, bump("facts")),
        ("came to no grant", "settlement began", 0, edit(reason="settled")),
    ],
    "health_adds_up": [
        ("or passes the maximum", "attribute changed", 0, drop),
        ("and comes to", "damage dealt", 0, bump("health")),
    ],
    "hold_follows_source": [
        ("never took its hold", "hold held", 0, drop),
        ("it is not already_held", "hold released", 0, again(reason="already_held")),
        ("has not ended", "hold held", "until", edit(reason="source_ended")),
        ("which is not so", "hold released", 0, edit(because="died")),
        ("has ended, but still holds", "hold released", 0, drop),
        ("past its time", "hold held", "until", edit(until=1)),
    ],
    "lands_when_due": [
        ("postponed to no later tick", "delay arrived", 0, edit(reason="postponed")),
        ("a landing never arrived", "delay arrived", 0, drop),
        ("no such landing is waiting", "delay arrived", 0, double),
        ("its due is", "delay postponed", 0, bump("due")),
        ("have been postponed", "header", 0, rule("abilities", "zap", "markers", 0, "delay", to=2)),
    ],
    "limits_are_kept": [
        *(
            (f"{limit}, of 1", "header", 0, rule("limits", limit, to=1))
            for limit in ("holds", "statuses", "combatants")
        ),
        ("too_many at 0 delayed", "delay postponed", 0, edit(reason="too_many")),
        ("too_many at 0 waiting_facts", "fact queued", 0, edit(reason="too_many")),
    ],
    "markers_in_order": [
        ("of its instance is overdue", "marker landed", 2, drop),
        ("hit lands, but action", "activation started", 0, bump("action")),
        ("reaches its finish at tick", "marker landed", 0, drop),
    ],
    "no_subscription_left": [
        ("still listens", "subscription unsubscribed", 0, drop),
        ("which is not running", "subscription subscribed", 0, bump("action")),
        ("was not listening", "subscription unsubscribed", 0, double),
    ],
    "one_answer": [
        ("is not awaiting an answer", "activation priority_blocked", 0, double),
        ("no time passes", "input received", 0, edit(do="wait")),
        ("apply was never answered", "apply fired", 0, drop),
    ],
    "one_verdict": [
        ("is not awaiting a verdict", "buffer buffered", 0, drop),
        ("never got its verdict", "buffer released", 0, drop),
    ],
    "only_the_dead_revive": [
        ("the living are revived", "roster revived", 0, double),
    ],
    "order_of_a_tick": [
        ("time goes back", "roster revived", 0, edit(tick=1)),
        ("belongs before record", "damage dealt", 0, after("damage")),
        ("a marker lands after", "marker landed", 2, after("payout")),
    ],
    "payout_before_decay": [
        ("attack_up expires with", "decay decayed", 0, drop),
        ("begins inside another", "settlement began", 0, double),
        ("the round was never settled", "settlement settled", 0, drop),
        ("or outside a settlement", "settlement began", 0, drop),
        ("or outside a settlement", "decay decayed", 0, double),
        ("decays before it has paid", "status_removed depleted", 1, drop),
        ("its instances is", "decay decayed", 0, bump("instances")),
        ("is settled with no decay", "settlement settled", 0, double),
        ("out of its turn", "turn used", 0, then("payout", "paid", status="whetted")),
    ],
    "proposal_keeps_its_id": [
        ("is judged as one for", "animation accepted", 0, bump("action")),
    ],
    "refusal_is_free": [
        ("its after is", "resource changed", 0, bump("after")),
        ("but the records left", "resource changed", 0, bump("before")),
        ("it should cost", "activation started", "after", edit(after={"stamina": 1})),
        ("but never started", "activation priority_blocked", 0, edit(**COOLING)),
    ],
    "released_once": [
        ("released, but is not queued", "buffer released", 0, double),
        ("still runs", "buffer buffered", 0, again(reason="released")),
        ("but is not queued", "buffer buffered", 0, edit(reason="dropped", resolves=1)),
    ],
    "shields_add_up": [
        ("its shields is", "damage dealt", "shields", edit(shields=[])),
        ("its absorbed is", "damage dealt", "shields", bump("absorbed")),
        ("but was never removed", "status_removed depleted", 0, drop),
        ("that it goes as depleted", "status_removed depleted", 0, bump("instance")),
    ],
    "shown_once": [
        ("its shown is", "presentation presented", 0, bump("shown")),
        ("it is not stale", "presentation presented", 0, edit(reason="stale_snapshot")),
        ("is shown after", "presentation presented", 0, double),
    ],
    "sides_are_kept": [
        ("rules declare no side other", "battle won", 0, edit(winner="other")),
        ("is not for the side enemy", "grant created", 4, bump("who")),
        ("declare no side wild", "header", 0, rule("sides", to=["hero", "enemy"])),
        ("its summoner is on", "roster joined", "by", edit(by=2)),
        ("its side is", "claim claimed", 0, edit(side="wild")),
    ],
    "snapshot_agrees": [
        ("says action is", "snapshot asked", 0, bump("action")),
        ("says has is", "snapshot asked", 0, edit(has=["hale"])),
        ("says health is", "snapshot asked", 0, bump("health")),
    ],
    "stacks_within_cap": [
        ("its stacks is", "payout paid", 0, bump("stacks")),
        ("its value is", "payout paid", 0, bump("value")),
        ("its instance is", "grant refreshed", 0, bump("instance")),
        ("its reason is created", "grant created", 1, double),
        ("begins with several layers", "grant created", 0, bump("stacks")),
        ("scorch goes from", "grant refreshed", 1, drop),
        ("its stacks_before is", "grant refreshed", 0, bump("stacks_before")),
        ("scorch cannot lose", "layer expired", 0, double),
        ("its stacks is", "layer dispelled", 0, bump("stacks")),
        ("should go one at a time", "status_removed died", 1, edit(reason="expired")),
    ],
    "stale_changes_nothing": [
        ("but is accepted", "animation accepted", 0, edit(reason="duplicate")),
        ("moves action", "animation accepted", 0, edit(reason="duplicate")),
    ],
    "successor_first": [
        ("but was never preempted", "ended preempted", 0, drop),
        ("outranks it has started", "ended preempted", 0, bump("action")),
        ("nothing brought that about", "battle won", 0, drop),
    ],
    "tag_follows_sources": [
        ("holds action.cast twice", "hold held", 0, double),
        ("a source that it lacks", "hold released", 0, double),
        ("that was never published", "hold held", 2, bump("who")),
        ("is gained while it has", "hold held", 0, drop),
    ],
    "triggers_fire": [
        ("its depth is", "trigger fired", 12, bump("depth")),
        ("what set it off", "trigger fired", 12, edit(reason="self_triggered")),
        ("its `if` comes to False", "header", 0, rule(*BARBS, "if", to="event.lost > 99")),
        ("its on is other", "trigger fired", 0, edit(on="other")),
        ("but is ready at tick", "trigger fired", 0, drop),
        ("its times is", "trigger fired", 0, bump("times")),
        ("its ready is", "trigger fired", 0, bump("ready")),
        ("this, but was never judged", "trigger fired", 1, drop),
        ("deeper than a chain", "trigger fired", 0, edit(depth=999)),
        ("past its uses", "header", 0, rule("statuses", "barbs", "triggers", 0, "uses", to=1)),
        ("never judged", "header", 0, rule("statuses", "vigour", "triggers", to=ON_TURNS)),
    ],
    "turns_count_once": [
        ("a settlement's turns", "turn used", 0, double),
        ("its turn was before", "turn used", 0, bump("who")),
        ("or on another kind of clock", "countdown counted", 0, double),
        ("counted its owner's turn", "countdown counted", 0, drop),
        ("its turn was before", "header", 0, rule("turn_order", to="-caster.max_health")),
        ("against `turn_requires`", "header", 0, rule("turn_requires", to=NEVER)),
        ("its ability is", "turn struck", 0, edit(ability="zap")),
        ("has had no turn", "turn used", 0, drop),
    ],
    "verdict_follows": [
        ("blocker's running is", "activation priority_blocked", 0, blocker(running="other")),
        ("its phase_after is", "buffer buffered", 0, edit(phase_after="idle")),
        ("its against_priority is", "buffer buffered", 0, bump("against_priority")),
        ("its ability is", "buffer buffered", 0, edit(ability="hum")),
        ("its pace should come to", "activation started", 2, bump("pace")),
        ("its priority should be", "activation started", 0, bump("priority")),
        ("in the window of lunge", "ended completed", 2, drop),
        ("arrow is bad_target by", "activation bad_target", 0, bump("target")),
        ("its reason is interrupted", "interrupt too_weak", 0, edit(reason="interrupted")),
        ("lunge is running", "interrupt too_weak", 0, edit(reason="nothing_running")),
        ("its reason is buffered", "buffer buffered", 0, double),
        ("its phase is in_window", "marker landed", 2, drop),
        ("cancelled for the press", "buffer buffered", 0, bump("priority")),
        ("gated, but the gate is open", "grant created", 0, edit(reason="gated")),
        ("it goes against the gate", "effect condition_unmet", 0, edit(reason="gated")),
        ("it goes against its `when`", "effect condition_unmet", 1, edit(**HEALED)),
        ("its `if` does not hold", "effect condition_unmet", 0, edit(**HEALED)),
        ("it is not dead", "activation started", 0, edit(reason="dead")),
        ("a gate that is shut", "header", 0, rule("gate", "none", to=["hale"])),
        ("its `if` holds", "effect condition_unmet", 0, edit(formula="target.might > 0")),
    ],
    "victory_is_earned": [
        ("the records say it goes on", "claim claimed", 0, drop),
        ("the battle, yet it goes on", "battle won", 0, drop),
        ("after the battle's end", "battle began", 0, edit(reason="drawn")),
    ],
    "well_formed": [
        ("no earlier record made", "roster joined", 1, drop),
        ("the number", "roster joined", 0, double),
    ],
}
# These are of the conformance scenario that each names.
BREAKS_OF_SCENARIOS = [
    ("cheat-death-after-shields", "before_comes_first", "was not asked", "trigger fired", 0, drop),
    (
        "cheat-death-after-shields",
        "before_comes_first",
        "its amount is",
        "trigger fired",
        0,
        bump("amount"),
    ),
    ("a-contrary-nature", "before_comes_first", "its was is", "trigger fired", 0, bump("was")),
    (
        "spell-shield",
        "before_comes_first",
        "no trigger has cancelled",
        "effect prevented",
        0,
        edit(who=1),
    ),
    (
        "a-bodyguard-shares-the-blow",
        "damage_adds_up",
        "its amount is",
        "damage dealt",
        1,
        bump("amount"),
    ),
    ("x-cost", "values_add_up", "its values is", "activation started", 0, edit(values={"x": 2})),
    ("a-press-has-params", "values_add_up", "params", "input received", 0, edit(params={})),
    (
        "hold-to-charge",
        "verdict_follows",
        "condition_unmet",
        "activation started",
        0,
        edit(ability="loose"),
    ),
    (
        "healing-has-a-formula",
        "damage_adds_up",
        "its term share",
        "heal healed",
        0,
        edit(terms={"share": 1, "healed": 27}),
    ),
    ("drain-before-thorns", "triggers_fire", "higher order", "trigger fired", 0, after("damage")),
    ("chain-lightning", "effect_is_as_written", "types", "damage dealt", 0, edit(types=["fire"])),
    ("my-own-stacks", "stacks_within_cap", "too few", "grant created", 0, edit(stacks=1)),
    ("an-open-turn", "turn_is_open", "the turn that is open", "turn opened", 0, drop),
    ("a-turn-has-a-clock", "turn_is_open", "never timed out", "turn timed_out", 0, drop),
    ("a-turn-has-a-clock", "turn_is_open", "its until is", "turn opened", 0, bump("until")),
    (
        "a-weak-grant-spoils-nothing",
        "stronger_grant_stays",
        "it offers",
        "grant outdone",
        1,
        edit(value=60),
    ),
    (
        "an-aim-is-at-one-life",
        "aim_is_kept",
        "has been revived",
        "effect new_life",
        0,
        edit(reason="missed"),
    ),
    ("an-aim-is-at-one-life", "aim_is_kept", "should be aimed", "delay postponed", 0, aimed_at(1)),
    ("a-reload-reaches-passives", "reload_reaches", "never took", "redefine reloaded", 0, drop),
    ("a-reload-reaches-passives", "reload_reaches", "no reload", "redefine reloaded", 0, double),
    ("a-passive-follows-its-owner", "attributes_add_up", "power", "attribute changed", 2, drop),
    ("a-won-round-stops", "victory_is_earned", "goes on", "turn", 0, decays_after),
    (
        "a-bad-plan-is-refused-at-once",
        "verdict_follows",
        "its reason",
        "plan unknown_ability",
        0,
        edit(reason="planned"),
    ),
    (
        "a-second-stun-counts",
        "hold_follows_source",
        "sooner",
        "hold already_held",
        0,
        edit(until=1),
    ),
    ("a-refresh-renews-uses", "triggers_fire", "renewed", "grant refreshed", 0, edit(renewed=None)),
]
BREAKS_OF_A_TABLE = [
    ("its amount is", "damage dealt", 0, bump("amount")),
    ("against its term `miss`", "damage dealt", 0, bump_term("miss")),
    ("its term raw comes to", "damage dealt", 0, bump_term("raw")),
]
CASES = [(TOML, name, *each) for name, rows in BREAKS.items() for each in rows]
CASES += [(TOML + TABLE, "damage_adds_up", *each) for each in BREAKS_OF_A_TABLE]


def test_the_logs_are_sound():
    assert violations(played(TOML)) == violations(played(TOML + TABLE)) == []


def test_every_invariant_is_broken_here():
    assert {*BREAKS, *(each[1] for each in BREAKS_OF_SCENARIOS)} == set(Invariant)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[1]}: {case[2]}")
def test_one_change_is_caught(case):
    assert_caught(Log(played(case[0])), *case[1:])


@pytest.mark.parametrize("case", BREAKS_OF_SCENARIOS, ids=lambda case: f"{case[0]}: {case[2]}")
def test_a_change_to_a_scenarios_log_is_caught(case, tiltyard, path):
    assert tiltyard("run", next(CONFORMANCE.glob(f"*/{case[0]}.toml")), "--log", path).code == 0
    assert_caught(Log(records_of(path)), *case[1:])


def assert_caught(log, invariant, words, kind, which, change):
    found = log.find(*kind.split())
    record = found[which] if isinstance(which, int) else next(r for r in found if which in r)
    change(log, log.index(record))
    complaints = [each.message for each in violations(log) if each.invariant == invariant]
    assert any(words in each for each in complaints), complaints


def test_a_modifier_with_no_operation_is_a_violation_and_no_error():
    log = Log(played(TOML))
    rule("statuses", "vigour", "modifiers", 0, to={"attribute": "max_health"})(log, 0)
    assert "attributes_add_up" in {each.invariant for each in violations(log)}
