import pytest
import trio
from client.duel import HEALTH, HERO, OGRE, RULES, opened
from client.network import SECRET, URL

from tiltyard.client import ClientError, open_host
from tiltyard.messages import Fighter, read


async def test_a_host_opens_a_battle_and_commands_in_it(clock, network):
    async with network.serving(), open_host(URL, SECRET) as host:
        await trio.sleep(10)
        assert (host.running, host.connection) == (False, "connected")
        with pytest.raises(ClientError, match="no_battle"):
            await host.send("settle")
        tokens = await host.open([read(Fighter, HERO), OGRE], RULES, seed=1)
        assert (host.running, list(tokens)) == (True, [1, 2])
        assert (await host.send("spawn", fighter=OGRE)).record["who"] == 3
        assert (await host.tokens()).items() > tokens.items()
        await host.send("end", winner="enemy")
        assert (await host.ended()).winner == "enemy"


@pytest.mark.parametrize("cut_after", [0.05, 0.15], ids=["request lost", "reply lost"])
@pytest.mark.parametrize("taken", [False, True])
async def test_an_open_outlasts_its_connection_but_takes_no_other_battle(
    clock, network, cut_after, taken
):
    async def cut():
        await trio.sleep(cut_after)
        network.cut()

    async with network.serving(), trio.open_nursery() as nursery:
        if taken:
            await opened()
        network.round_trip = 0.2
        async with open_host(URL, SECRET) as host:
            nursery.start_soon(cut)
            if taken:
                with pytest.raises(ClientError, match="exists"):
                    await host.open([HERO], RULES)
            else:
                assert await host.open([HERO], RULES) == await host.tokens()


async def test_it_watches_again_after_a_reconnect_and_counts_the_gap(clock, network):
    records = []
    async with network.serving(), open_host(URL, SECRET, on_event=records.append) as host:
        await host.open([HERO, OGRE], RULES)
        await host.watch()
        network.cut()
        await [host.send("press", who=1, ability="poke") for _ in range(200)][-1]
    healths = [each["health"] for each in records if each["event"] == "damage"]
    assert (healths, host.gaps) == (list(range(HEALTH - 1, HEALTH - 201, -1)), 1)
