"""Attributes, clocks, sides and plans as a player meets them, and a host's `meta`."""

import json
import tomllib

import pytest
from actors.hosting.server.harness import HERO, calling, hosting, opened, playing, serving
from actors.hosting.server.test_replies import validator

from tiltyard.actors.hosting.server import protocol_schema
from tiltyard.client import open_player
from tiltyard.combat import Hooks, read_rules
from tiltyard.messages import Apply, Settle, effects

RULES = tomllib.loads("""
sides = ["red", "blue", "green"]
victory = "host"
attributes.cunning.default = 4321
attributes.evasion.default = 0
fighters.imp = { health = 500, max_health = 1000 }
attributes.max_health.max = 500

[damage]
miss = "chance(target.evasion)"
dealt = "amount + caster.cunning * 0"

[abilities.jab]
cooldown = 1_000_000
pace = "100 + caster.cunning"
markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = "roll(5, 5)" }] }]

[statuses]
amulet = { permanent = true, modifiers = [{ attribute = "cunning", add = 1111 }] }
vigour = { duration_ticks = 1_000_000, modifiers = [{ attribute = "max_health", add = 100 }] }
venom = { duration_turns = 2, max_stack = 3 }
daze = { duration_settlements = 3 }
""")
SIDES = [{"name": side, "side": side, "abilities": ["jab"]} for side in RULES["sides"]]
SIDES[2] |= {"attributes": {"evasion": 100}}


def on_self(do, **keys):
    return {"do": do, "to": "self", **keys}


GENERAL = ("seq", "tick", "event", "changes", "you")


def without_place(events, *names):
    return [
        {key: value for key, value in event.items() if key not in GENERAL}
        for event in events
        if event["event"] in names
    ]


@pytest.fixture
async def players(server):
    """Red's client and blue's, after a battle in which red has done one of everything."""
    tokens = await opened(server.port, combatants=SIDES, rules=RULES)
    grants = [on_self("grant", status=each) for each in (*RULES["statuses"], "venom")]
    async with (
        playing(server.port, tokens[1]) as red,
        playing(server.port, tokens[2]) as blue,
        hosting(server.port) as host,
    ):
        await host.ask("apply", effects=grants)
        await red.ask("press", ability="jab", target=3)
        for fired in (
            on_self("cooldown", group="jab", amount=1_000_000),
            on_self("remove", status="venom", layers=1),
            {"do": "spawn", "fighter": "imp"},
        ):
            assert (await host.ask("apply", effects=[fired]))["accepted"]
        red.planned = await red.ask("plan", id=1, ability="jab", target=2)
        red.conflict = await red.ask("plan", id=1, ability="jab", target=3)
        await host.ask("settle")
        await host.ask("apply", who=4, effects=[on_self("damage", amount=1000)])
        await host.ask("apply", target=4, effects=[{"do": "revive", "health": 7}])
        red.you = (await red.ask("look"))["you"]
        await blue.ask("look")
        async with playing(server.port, tokens[3], since=0) as green:
            blue.late = green.greeting
        await host.ask("end", winner="green")
        await red.farewell()
        await blue.farewell()
    async with playing(server.port, tokens[1]) as afterwards:
        assert afterwards.greeting == red.frames[-1]
    return red, blue


async def test_everybody_sees_misses_healths_revivals_and_the_winning_side(players):
    _, blue = players
    missed = without_place(blue.events, "damage")[0]
    assert (missed["reason"], missed["who"], missed["health"]) == ("missed", 3, 100)
    assert without_place(blue.events, "attribute") == [
        {"reason": "changed", "who": 1, "name": "max_health"}
        | {"before": before, "after": after, "health": after}
        for before, after in ((100, 200), (200, 100))  # The status goes as the battle ends.
    ]
    joined, revived = without_place(blue.events, "roster")
    assert joined["fighter"] == {
        "name": "imp",
        "side": "red",
        "health": 250,
        "max_health": 500,
        "attributes": {"max_health": 500},
    }
    assert revived == {"reason": "revived", "who": 4, "by": 1, "via": "apply", "health": 7}
    assert [each["side"] for each in blue.late["combatants"]] == ["red", "blue", "green", "red"]
    assert blue.frames[-1] == {"type": "over", "reason": "won", "winner": "green"}


async def test_a_client_can_keep_every_statuss_clock_from_events_alone(players):
    _, blue = players
    statuses, granted_at = {}, {}
    for event in blue.events:
        if event["seq"] > blue.late["seq"]:
            break
        if event["event"] in ("grant", "layer"):
            kept = {key: event[key] for key in ("stacks", "remaining", "clock") if key in event}
            statuses.setdefault(event["instance"], {}).update(kept)
            granted_at[event["instance"]] = event["tick"]
        for number, status in statuses.items():
            decays = event["event"] == "decay" and status["clock"] == "settlements"
            if decays or number in event.get("instances", ()):
                status["remaining"] -= 1
    statuses[2]["remaining"] -= blue.late["tick"] - granted_at[2]
    assert statuses == {
        each["instance"]: {key: each[key] for key in ("stacks", "remaining", "clock")}
        for each in blue.late["combatants"][0]["statuses"]
    }
    assert statuses[1] == {"stacks": 1, "remaining": None, "clock": "permanent"}
    assert statuses[2]["clock"] == "ticks"
    assert statuses[3] == {"stacks": 1, "remaining": 1, "clock": "turns"}
    assert statuses[4] == {"stacks": 1, "remaining": 2, "clock": "settlements"}


async def test_attributes_cooldowns_and_plans_are_their_own_players_alone(players):
    red, blue = players
    assert red.you["attributes"]["cunning"] == 5432
    assert without_place(red.events, "attribute")[0]["after"] == 5432
    assert [each["group"] for each in without_place(red.events, "cooldown")] == ["jab"]
    assert without_place(red.events, "plan") == [
        {"reason": "planned", "who": 1, "ability": "jab", "target": 2}
    ]
    assert without_place(blue.events, "plan", "cooldown") == []
    own, others = json.dumps(red.frames), json.dumps([blue.frames, blue.late])
    for hidden in ("5432", "5532", "1111", '"pace"'):
        assert hidden not in others
    for hidden in ("origin", "reads", "terms", "modifiers", "roll", "dice", "formula", "values"):
        assert hidden not in own + others


async def test_a_plan_is_the_players_turn_and_its_id_fits_no_other_command(players):
    red, blue = players
    assert red.planned["accepted"]
    assert (red.conflict["accepted"], red.conflict["record"]["reason"]) == (False, "id_conflict")
    assert "given to another command" in red.conflict["why"]
    assert without_place(blue.events, "turn") == [{"reason": "used", "who": 1, "ability": "jab"}]
    assert blue.late["combatants"][1]["health"] == 95


async def test_all_of_it_fits_the_schema(players):
    red, blue = players
    schema = protocol_schema()
    for frame in (*red.frames, *blue.frames, blue.late):
        validator(schema, "server").validate(frame)
    for event in (*red.events, *blue.events, red.planned["record"], red.conflict["record"]):
        validator(schema, "event").validate(event)
    validator(schema, "player").validate({"do": "plan", "ability": "jab"})


async def test_a_late_marker_is_a_duplicate_and_costs_its_sender_nothing(server):
    slow = {"ticks": 1_000_000, "markers": [{"name": "hit", "at": 0}]}
    rules, client = (
        {"abilities": {"slow": slow}},
        HERO | {"animation": "client", "abilities": ["slow"]},
    )
    tokens = await opened(server.port, combatants=[client], rules=rules)
    async with playing(server.port, tokens[1]) as player:
        await player.ask("press", ability="slow")
        answer = await player.ask("marker", action=1, clip="slow", name="hit")
    assert (answer["type"], answer["record"]["reason"]) == ("answer", "duplicate")


async def test_hooks_get_the_meta_that_the_host_gave_also_after_a_restart(tmp_path):
    told = []
    hooks = Hooks(effects={"note": lambda asked: told.append((asked.battle, asked.meta)) or ()})
    note = Apply(effects=(effects.Custom(hook="note"),))
    async with serving(tmp_path, hooks=hooks) as server:
        await opened(server.port, "a", meta={"floor": 3})
        await opened(server.port, "b")
        await server.arena.get("b").send(note)
    async with serving(tmp_path, hooks=hooks) as server:
        await server.arena.get("a").send(note)
    assert told == [("b", None), ("a", {"floor": 3})]


async def test_a_fork_of_a_served_battle_has_its_own_hooks_and_the_hosts_meta(tmp_path):
    told = []

    def noting(name):
        effects = {"note": lambda asked: told.append((name, asked.meta)) or ()}
        return Hooks(effects=effects, copy=lambda: noting("copy"))

    async with serving(tmp_path, hooks=noting("original")) as server:
        await opened(server.port, "a", meta={"floor": 3})
        battle = server.arena.get("a")
        await battle.wait_quiet()
        battle.fork().send(Apply(effects=(effects.Custom(hook="note"),)))
    assert told == [("copy", {"floor": 3})]


async def test_a_meta_that_would_be_logged_as_something_else_is_refused(server, tokens):
    async with hosting(server.port) as host, hosting(server.port, "new") as opener:
        for meta in (2**100, [{"a": -(2**64)}], float("nan"), float("inf")):
            for error in (
                await host.ask("look", meta=meta),
                await host.ask("spawn", fighter=HERO | {"meta": meta}),
                await opener.ask("open", combatants=[HERO], meta=meta),
            ):
                assert error["code"] == "bad_frame"
        assert (await host.ask("look", id=1, meta=2**100))["detail"].startswith("meta: cannot be")
        exact = [2**64 - 1, 1e300, "1" * 30]
        assert (await host.ask("look", meta=exact))["accepted"]
    assert (
        json.loads(server.arena.folder.joinpath("b.jsonl").read_text().splitlines()[-2])["meta"]
        == exact
    )


async def test_a_deep_frame_with_a_long_number_is_refused_like_any_other(server):
    async with calling(server.port, "/battles/b/host") as host:
        await host.websocket.send(f'{{"a": {"[" * 1000}{2**100}{"]" * 1000}, "a": 1}}')
        assert (await host.read())["detail"] == "the frame is nested more than 32 deep"


async def test_a_player_gives_params_sees_whose_turn_is_open_and_ends_its_own(tmp_path):
    hit = {"name": "hit", "at": 0, "effects": [{"do": "damage", "amount": "ability.force"}]}
    veil = {
        "permanent": True,
        "visible": "owner",
        "triggers": [{"before": "landing", "cancel": True, "uses": 1}],
    }
    rules = read_rules({
        "turn_ticks": 6000,
        "abilities": {"throw": {"params": {"force": [1, 9]}, "markers": [hit]}},
        "statuses": {"veil": veil},
    })  # fmt: skip
    wears = [{"do": "grant", "status": "veil"}]
    roster = [
        {"name": "a", "side": "hero", "abilities": ["throw"], "open_turn": True},
        {"name": "b", "side": "enemy", "abilities": ["throw"], "on_spawn": wears},
    ]
    async with serving(tmp_path, rules=rules) as server:
        battle = await server.open("b", roster)
        url = f"ws://127.0.0.1:{server.port}/battles/b"
        async with (
            open_player(url, server.token(battle, 1)) as one,
            open_player(url, server.token(battle, 2)) as two,
        ):
            await two.plan("throw", params={"force": 2})
            opened = (await battle.send(Settle())).tick
            await one.look(), await two.look()
            assert (two.state.turn.who, two.state.turn.until) == (1, opened + 6000)
            assert (one.state.you.plan, two.state.you.plan.params) == (None, {"force": 2})
            assert (await two.end_turn()).reason == "not_your_turn"
            for _ in range(2):
                assert (await one.press("throw", params={"force": 7})).record["values"] == {
                    "force": 7
                }
            assert (await one.end_turn()).accepted
            await one.look(), await two.look()
            assert (two.state.turn, two.state.you.plan, one.state.me.health) == (None, None, 98)
        told = []
        for who in 1, 2:
            async with playing(server.port, server.token(battle, who), since=0) as player:
                told += [
                    each.get("status") for each in player.events if each["reason"] == "prevented"
                ]
                assert {each["who"] for each in player.events if "values" in each} == {who}
        assert told == [None, "veil"]


async def test_the_hosts_check_can_veto_a_players_press(tmp_path):
    rules = read_rules({"abilities": {"shoot": {"check": "sight"}}})
    hooks = Hooks(checks={"sight": lambda asked: f"a wall on floor {asked.meta}"})
    roster = [{"name": "a", "side": "hero", "abilities": ["shoot"]}, {"name": "b", "side": "enemy"}]
    async with serving(tmp_path, rules=rules, hooks=hooks) as server:
        battle = await server.open("b", roster, meta=3)
        async with playing(server.port, server.token(battle, 1)) as player:
            answer = await player.ask("press", ability="shoot")
    assert answer["record"]["reason"] == "vetoed"
    assert "a wall on floor 3" in answer["why"]
