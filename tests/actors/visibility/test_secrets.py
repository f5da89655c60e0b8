"""Each way in which a secret could come out, in a tiny battle: 1 and 2 against 3."""

import pytest
from actors.visibility.mirror import Viewers

from tiltyard.actors import SyncBattle
from tiltyard.actors.visibility import visible_answer, visible_state
from tiltyard.combat import read_rules
from tiltyard.messages import Apply, BadInput, Cancel, Hold, Leave, Press, Reload, effects

ROSTER = [{"name": "x", "side": side} for side in ("hero", "hero", "enemy")]


def fires(*fired, **keys):
    return {"markers": [{"name": "hit", "at": 0, "effects": list(fired)}], **keys}


class Fight(Viewers):
    def __init__(self, **rules):
        super().__init__(SyncBattle(read_rules(rules), ROSTER))

    def send(self, command):
        answer = self.battle.send(command)
        self.check()
        return answer

    def press(self, ability, who=1):
        return self.send(Press(who=who, ability=ability))

    def grant(self, status, to):
        self.send(Apply(who=1, target=to, effects=(effects.Grant(status=status),)))

    def wait(self, ticks):
        self.battle.advance(ticks)
        self.check()

    def seen(self, who, event):
        return [each for each in self.events[who] if each["event"] == event]

    def who_saw(self, event):
        return [who for who in self.events if self.seen(who, event)]


@pytest.mark.parametrize(
    ("visible", "viewers"), [("all", [1, 2, 3]), ("side", [1, 2]), ("owner", [1])]
)
def test_an_ability_and_its_idle_clip_are_seen_by_those_that_it_names(visible, viewers):
    fight = Fight(abilities={"lurk": fires(visible=visible, ticks=9, holds=["low"])})
    fight.press("lurk")
    fight.send(Cancel(who=1, action=1))
    assert [who for who, events in fight.events.items() if events] == viewers
    assert [each["clip"] for each in fight.seen(viewers[-1], "presentation")] == ["lurk", "idle"]


def test_a_tag_comes_and_goes_with_its_visible_hold_while_a_hidden_one_stays():
    fight = Fight(statuses={"cloak": {"permanent": True, "visible": "owner", "holds": ["dim"]}})
    fight.grant("cloak", 1)
    assert fight.who_saw("tag") == [1]
    fight.send(Hold(who=1, tag="dim", source="fog", ticks=5))
    fight.wait(5)
    assert [(e["reason"], e["tick"]) for e in fight.seen(3, "tag")] == [("gained", 0), ("lost", 5)]
    assert len(fight.seen(1, "tag")) == 1


def test_a_hidden_shield_makes_a_weaker_hit():
    shield = {"permanent": True, "magnitude": 5, "unit": "flat", "modifies": "absorb"}
    fight = Fight(
        abilities={"hit": fires({"do": "damage", "amount": 12})},
        statuses={"ward": shield | {"visible": "side"}, "wall": shield},
    )
    fight.grant("ward", 1)
    fight.grant("wall", 1)
    fight.press("hit", who=3)
    [ally], [rival] = fight.seen(2, "damage"), fight.seen(3, "damage")
    assert (ally["amount"], ally["absorbed"], ally["health"]) == (12, 10, 98)
    assert (rival["amount"], rival["absorbed"], rival["health"]) == (7, 5, 98)
    assert rival["shields"] == [{"instance": 1, "value": 5}]


def test_a_status_that_a_rival_put_on_you_is_yours_to_see():
    venom = {
        "duration_ticks": 9,
        "period": 2,
        "on_payout": [{"do": "damage", "amount": 1, "to": "self"}],
    }
    fight = Fight(statuses={"venom": venom | {"visible": "owner"}})
    fight.grant("venom", 3)
    fight.wait(2)
    assert fight.who_saw("grant") == fight.who_saw("payout") == [3]
    assert [fight.seen(who, "damage")[0].get("via") for who in (1, 2, 3)] == [None, None, "venom"]


def test_having_the_same_hidden_status_does_not_show_a_rivals():
    thorns = {"permanent": True, "visible": "owner", "on_damaged": [{"do": "heal", "amount": 1}]}
    fight = Fight(
        abilities={"hit": fires({"do": "damage", "amount": 5})}, statuses={"thorns": thorns}
    )
    fight.grant("thorns", 1)
    fight.grant("thorns", 3)
    fight.press("hit")
    assert [fight.seen(who, "heal")[0].get("via") for who in (1, 3)] == [None, "thorns"]


def test_a_hidden_ability_that_misses_is_not_seen_and_its_summons_has_no_via():
    call = fires({"do": "damage", "amount": 5}, {"do": "spawn", "fighter": "imp"}, visible="side")
    fight = Fight(
        abilities={"call": call}, fighters={"imp": {}}, damage={"miss": 1, "dealt": "amount"}
    )
    fight.press("call")
    assert fight.who_saw("damage") == [1, 2]
    assert [fight.seen(who, "roster")[0].get("via") for who in (2, 3)] == ["call", None]


@pytest.mark.parametrize("keys", [{}, {"ticks": 5}, {"source": "snare_rope"}])
def test_a_blocker_has_the_tag_but_not_the_hidden_ability_that_holds_it(keys):
    snare = fires({"do": "hold", "tag": "stuck", **keys}, visible="owner", ticks=9)
    fight = Fight(abilities={"snare": snare, "run": {"requires": {"none": ["stuck"]}}})
    fight.press("snare")
    [blocker] = visible_answer(fight.press("run", who=3), fight.battle.rules)["blockers"]
    assert [(e["tag"], e["source"]) for e in blocker["forbidden"]] == [
        ("stuck", "an unseen source")
    ]
    assert fight.who_saw("tag") == [1, 2, 3]
    assert "snare" not in str(fight.events[3])


def test_what_has_begun_stays_hidden_after_a_reload_shows_or_removes_it():
    late = {"name": "late", "at": 4}
    fight = Fight(
        abilities={"lurk": {"visible": "owner", "ticks": 9, "markers": [late]}},
        statuses={"cloak": {"duration_ticks": 5, "visible": "owner"}},
    )
    fight.press("lurk")
    fight.grant("cloak", 1)
    assert fight.send(Reload(abilities={"lurk": {"visible": "all"}})).accepted
    assert fight.send(Reload(statuses={}, whole=True)).accepted
    fight.wait(9)
    assert fight.events[3] == []
    fight.press("lurk")
    assert fight.who_saw("activation") == [1, 2, 3]


def test_attributes_are_private_until_declared_public():
    train = fires({"do": "attribute", "name": "level", "amount": 1, "to": "self"})
    fight = Fight(abilities={"train": train}, attributes={"level": {}})
    fight.press("train")
    assert fight.who_saw("attribute") == [1]
    assert visible_state(fight.battle, 3).combatants[0].attributes == {}
    fight.send(Reload(attributes={"level": {"public": True}}))
    assert fight.mirrors[3].combatants[1]["attributes"] == {"level": 1}
    fight.press("train")
    assert fight.who_saw("attribute") == [1, 2, 3]


def test_a_leavers_secrets_go_with_it():
    parting = {"on": "removed", "effects": [{"do": "damage", "amount": 1, "to": "all_enemies"}]}
    fight = Fight(statuses={"bomb": {"permanent": True, "visible": "side", "triggers": [parting]}})
    fight.grant("bomb", 1)
    fight.send(Leave(who=1))
    assert [fight.seen(who, "damage")[0].get("via") for who in (2, 3)] == ["bomb", None]


def test_a_timeline_is_in_the_battles_ticks_at_its_pace():
    hit = {"name": "hit", "at": 10}
    fight = Fight(
        abilities={
            "swing": {"priority": 1, "ticks": 30, "pace": 200, "window": [12, 21], "markers": [hit]}
        }
    )
    fight.wait(100)
    fight.press("swing")
    timeline = {"started": 100, "markers": [hit | {"at": 105}], "window": [106, 111], "ends": 115}
    assert fight.seen(3, "activation")[0]["timeline"] == timeline | {"usual_ticks": 30}
    fight.wait(15)
    assert [each["tick"] for each in fight.seen(3, "marker") + fight.seen(3, "ended")] == [
        105,
        106,
        111,
        115,
    ]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"abilities": {"a": {"visible": "sides"}}}, r"abilities\.a\.visible.*side"),
        ({"attributes": {"max_health": {"public": False}}}, r"max_health\.public.*everybody"),
    ],
)
def test_a_mistake_is_named(rules, words):
    with pytest.raises(BadInput, match=words):
        read_rules(rules)
