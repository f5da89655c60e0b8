"""The Godot client on its own clock and a real WebSocketPeer, against a real server."""

from functools import partial

import pytest
import trio
from actors.hosting.server.harness import (
    PATIENCE,
    PATIENT_CLIENT,
    Process,
    free_port,
    opened,
    serving,
    url_of,
)
from client.duel import HERO, OGRE, RULES, damage_dealt
from client.puppets import open_godot_player
from godot import needs_godot

from tiltyard.client import ClientError
from tiltyard.combat import read_rules
from tiltyard.messages import End, Leave, Press, to_json

pytestmark = [needs_godot, pytest.mark.ordeal]

play = partial(open_godot_player, mocked=False, **PATIENT_CLIENT)


async def test_a_combo_goes_on_after_the_server_is_killed_in_the_middle_of_it(tmp_path):
    written, port, told = to_json(RULES), free_port(), []
    written["abilities"]["slash"] |= {"ticks": 100_000, "window": [0, 5]}
    with Process(tmp_path, port=port) as first:
        tokens = await opened(port, combatants=[HERO, OGRE], rules=read_rules(written))
        async with play(url_of(port), tokens[1], on_connection=told.append) as player:
            await player.press("slash")
            await player.until(lambda: damage_dealt(player) == 12)
            first.kill()
            follow_up = player.press("slash")
            await player.until(lambda: player.connection == "away")
            with Process(tmp_path, port=port):
                assert (await follow_up.verdict()).record["ability"] == "backslash"
                assert (damage_dealt(player), told) == (12, ["connected", "away", "connected"])


async def test_frames_that_come_in_parts_are_joined(tmp_path):
    roster = [HERO, *(OGRE | {"name": f"{'龍' * 60}{n}"} for n in range(255))]
    async with serving(tmp_path, rules=RULES) as server:
        battle = await server.open("b", roster)
        async with play(url_of(server.port), server.token(battle, 1)) as player:
            names = [each.name for each in player.state.combatants.values()]
    assert names == [each["name"] for each in roster]


@pytest.mark.parametrize(
    ("command", "code"), [(End(winner="hero"), "over"), (Leave(who=1), "left")]
)
async def test_the_frames_just_before_a_close_are_not_lost(tmp_path, command, code):
    async with serving(tmp_path, rules=RULES) as server:
        battle = await server.open("b", [HERO, OGRE])
        async with play(url_of(server.port), server.token(battle, 1)) as player:
            await battle.send_together(Press(who=1, ability="poke"), command)
            with trio.fail_after(PATIENCE / 10):
                assert (await player.ended()).code == code
            assert damage_dealt(player) == 1


async def test_a_wrong_token_or_address_ends_it_at_once(tmp_path):
    async with serving(tmp_path) as server:
        for url, code in (url_of(server.port), "unauthorized"), ("example", "rejected"):
            with trio.fail_after(PATIENCE / 10), pytest.raises(ClientError, match=code):
                async with play(url, "1.wrong"):
                    pass
