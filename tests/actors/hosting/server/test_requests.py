"""What the server makes of a frame, well formed or not."""

import json

import pytest
from actors.hosting.server.harness import calling, playing
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.actors.hosting.server import Refused, requests


async def test_a_godot_client_may_send_floats_in_binary_frames(server, tokens):
    async with calling(server.port, "/battles/b/play") as player:
        hello = {"do": "hello", "protocol": 1.0, "token": tokens[1], "since": 0.0}
        await player.websocket.send(json.dumps(hello).encode())
        await player.until("snapshot")
        await player.websocket.send(b'{"do": "press", "id": 7.0, "ability": "poke", "target": 3.0}')
        answer = await player.reply()
        again = await player.ask("press", id=7, ability="poke", target=3)
    assert (answer["accepted"], answer["record"]["target"]) == (True, 3)
    assert type(answer["id"]) is int
    assert again == answer


MALFORMED = {
    '{"do": "press", "ability": "poke", "target": 1.5}': "target: expected a whole number",
    '{"do": "press", "ability": "poke", "target": true}': "target: expected a whole number",
    '{"do": "press", "ability": "poke", "id": 9007199254740992}': "id: must be at most",
    '{"do": "press", "ability": "poke", "id": 9007199254740993.0}': "id: expected a text",
    '{"do": "press", "ability": "poke", "target": NaN}': "not JSON",
    '{"do": "press", "ability": "\\ud800"}': "not JSON",
    '{"do": "press", "abilty": "poke"}': "did you mean 'ability'?",
    '{"do": "press", "ability": "poke", "meta": 1}': "unknown key 'meta'",
    '{"do": "dance"}': "unknown value 'dance'",
    '{"do": ["press"]}': "do: unknown value",
    "{}": "do: is missing",
    "[1]": "not a JSON object",
    "": "not JSON",
    b"\xff\xfe": "not JSON",
    '{"do": ' + "[" * 40 + "]" * 40 + "}": "nested more than 32 deep",
    '{"do": "press", "ability": "' + "x" * 3000 + '"}': "may have 2048 bytes",
}


async def test_a_malformed_frame_gets_its_cause_and_changes_nothing(server, tokens):
    async with playing(server.port, tokens[1]) as player:
        for data, cause in MALFORMED.items():
            await player.websocket.send(data)
            error = await player.reply()
            assert error["code"] == "bad_frame"
            assert cause in error["detail"]
        assert (await player.ask("look"))["seq"] == player.greeting["seq"]


async def test_an_error_carries_the_id_of_its_frame(server, tokens):
    async with playing(server.port, tokens[1]) as player:
        assert (await player.ask("press", id="mine"))["id"] == "mine"


@pytest.mark.ordeal
async def test_a_frame_past_the_limit_closes_the_connection(server):
    async with calling(server.port, "/battles/b/play") as client:
        await client.websocket.send("x" * 65_536)
        await client.websocket.wait_closed()
    assert client.websocket.close_code == 1009
    assert "65535" in client.websocket.close_reason


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        ({"do": "press", "ability": "poke"}, "no_hello"),
        ({"do": "hello", "protocol": 2, "ticket": "of a later design"}, "unsupported_protocol"),
        ({"do": "hello", "protocol": 1}, "bad_frame"),
    ],
)
async def test_the_first_frame_must_be_a_hello_of_this_protocol(server, frame, code):
    async with calling(server.port, "/battles/b/play") as client:
        await client.send(**frame)
        error, closed = await client.farewell()
    assert (error["code"], closed) == (code, 1008)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
KEYS = ["id", "ability", "target", "action", "protocol", "token", "combatants", "rules", "effects"]


@given(
    st.sampled_from(["hello", "press", "finish", "look", "open", "apply", "spawn"]),
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3),
)
def test_any_frame_is_either_read_or_refused(verb, fields):
    for read in (requests.read_hello, requests.read_player, requests.read_host):
        try:
            outcome = read(json.dumps({"do": verb, **fields}).encode()).do
        except Refused as refused:
            outcome = refused.error.detail and verb
        assert outcome == verb
