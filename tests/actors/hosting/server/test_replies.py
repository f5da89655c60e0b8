"""What goes out: its size, and the schema that describes it."""

import json
import re

from actors.hosting.server.harness import DUMMY, HERO, SECRET, get, hosting, opened, playing
from jsonschema import Draft202012Validator
from kit import ROOT

from tiltyard.actors.hosting.server import protocol_schema, replies
from tiltyard.messages.catalogue import KINDS


def validator(schema, name):
    return Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"})


def test_parts_fit_whatever_characters_they_hold():
    for letter in ('"', "\\", "\x01", "斩", "🗡"):
        error = replies.ErrorFrame(replies.Code.BAD_FRAME, letter * 70_000)
        messages = replies.encode(error)
        parts = list(map(json.loads, messages))
        assert max(map(len, messages)) <= 65_535
        assert [part["last"] for part in parts] == [False] * (len(parts) - 1) + [True]
        assert json.loads("".join(part["text"] for part in parts))["detail"] == error.detail


async def test_256_combatants_with_long_names_reach_a_client_that_takes_65535_bytes(server):
    crowd = [HERO] + [DUMMY | {"name": "斩" * 128}] * 255
    battle = await server.open("b", crowd)
    blast = [{"do": "damage", "amount": 1, "to": "all_enemies"}] * 4
    async with (
        playing(server.port, server.token(battle, 1)) as player,
        hosting(server.port) as host,
    ):
        await host.ask("apply", effects=blast)
        await player.ask("look")
    async with playing(server.port, server.token(battle, 1), since=0) as returned:
        assert len(json.dumps(returned.frames[0])) > 65_535
    assert [each["name"] for each in player.greeting["combatants"]] == [c["name"] for c in crowd]
    assert [event["event"] for event in player.events] == ["damage"] * 4 * 255
    assert returned.events[-4 * 255 :] == player.events


async def test_every_frame_of_a_whole_battle_fits_the_schema_that_is_served(server):
    schema = json.loads((await get(server.port, "/schema.json"))[1])
    assert schema == protocol_schema()
    Draft202012Validator.check_schema(schema)
    tokens = await opened(server.port, combatants=[HERO | {"animation": "client"}, DUMMY])
    effects = [
        {"do": "heal", "amount": 1},
        {"do": "resource", "name": "secret_sauce", "amount": 1, "to": "self"},
        {"do": "damage", "amount": 1, "to": "self", "when": {"all": ["absent"]}},
    ]
    sent = {
        "player": [
            {"do": "press", "ability": "rare", "id": 1},
            {"do": "press", "ability": "rare", "id": "again"},
            {"do": "press", "ability": "poke", "target": 2},
            {"do": "press", "ability": "stance"},
            {"do": "marker", "action": 3, "clip": "stance", "name": "window_open"},
            {"do": "press", "ability": "swing"},
            {"do": "finish", "action": 1, "clip": "rare"},
            {"do": "look"},
            {"do": "time"},
        ],
        "host": [
            {"do": "watch"},
            {"do": "open", "combatants": [HERO]},
            {"do": "hold", "tag": "wet", "source": "rain"},
            {"do": "fact", "status": "rage"},
            {"do": "spawn", "fighter": DUMMY | {"health": 1, "round_attack": 1}},
            {"do": "settle"},
            {"do": "apply", "effects": effects},
            {"do": "apply", "effects": [{"do": "damage", "amount": 5}], "target": 3},
            {"do": "tokens"},
            {"do": "end", "winner": "hero"},
        ],
    }
    async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
        validator(schema, "host").validate(message := {"do": "message", "data": [0.5], "to": [1]})
        await host.send(**message)
        for name, client in (("player", player), ("host", host)):
            for frame in sent[name]:
                validator(schema, name).validate(frame)
                await client.ask(**frame)
        await player.farewell()
    validator(schema, "hello").validate({"do": "hello", "protocol": 1, "token": SECRET})
    frames = player.frames + host.frames
    for frame in frames:
        validator(schema, "server").validate(frame)
    for event in player.events + [each["record"] for each in player.frames if "record" in each]:
        validator(schema, "event").validate(event)
    assert len({frame["type"] for frame in frames}) == len(schema["$defs"]["server"]["anyOf"]) - 1
    assert len({event["event"] for event in player.events}) == 20
    assert not validator(schema, "player").is_valid({"do": "settle"})
    assert not validator(schema, "event").is_valid(player.events[0] | {"meta": 1})


def test_the_docs_list_exactly_what_a_player_is_shown_and_every_error():
    page = (ROOT / "docs" / "protocol.md").read_text("utf-8")
    table = page.partition("| To its own player, refusals too |\n")[2].partition("\n\n")[0]
    documented = {}
    for row in table.splitlines()[1:]:
        [event], public, own = (
            re.findall(r"`(\w+)`", c.split(":")[0]) for c in row.split("|")[1:4]
        )
        has_own = row.split("|")[3].strip()
        documented[event] = tuple(public), tuple(public + own) if has_own else ()
    assert documented == {
        event: (kind.public or (), kind.own or ())
        for event, kind in KINDS.items()
        if (kind.public, kind.own) != (None, None)
    }
    assert [code for code in replies.Code if f"`{code}`" not in page] == []
