"""The shipped configuration, with two servers behind a real nginx."""

from contextlib import AsyncExitStack
from itertools import repeat

import pytest
from actors.hosting.server.harness import Process, free_port, get, hosting, opened, serving
from actors.hosting.server.proxy import needs_nginx, nginx
from actors.hosting.server.regular import Regular
from websockets import InvalidStatus

pytestmark = needs_nginx


@pytest.mark.ordeal
@pytest.mark.parametrize("example", ["nginx.conf", "nginx-failover.conf"])
async def test_more_connections_get_through_than_debians_limit_lets(tmp_path, example):
    async with serving(tmp_path / "logs") as server, AsyncExitStack() as stack:
        ports = dict.fromkeys((8765, 8766, 8767), server.port)
        port = stack.enter_context(nginx(tmp_path, example, ports))
        for _ in range(400):
            host = await stack.enter_async_context(hosting(port))
        assert host.welcome["type"] == "welcome"
        assert (await get(port, "/client/index.js"))[0] == 200


async def test_with_every_server_away_a_client_is_told_to_try_again(tmp_path):
    ports = {shipped: free_port() for shipped in (8765, 8766, 8767)}
    with nginx(tmp_path, "nginx-failover.conf", ports) as port:
        assert (await get(port, "/battles/b/play"))[0] == 503
        assert (await get(port, "/choose"))[0] == 404


@pytest.mark.ordeal
async def test_each_battle_keeps_to_its_server_when_one_of_two_is_killed_and_restarted(tmp_path):
    async def play(regular):
        await regular.play(repeat("poke", 3))

    def home(regular):
        [log] = tmp_path.glob(f"*/{regular.battle}.jsonl")
        return log.parent

    one, two = tmp_path / "one", tmp_path / "two"
    with (
        Process(one, port=free_port(), patient=False) as doomed,
        Process(two, patient=False) as steady,
        nginx(tmp_path, "nginx.conf", {8765: doomed.port, 8766: steady.port}) as port,
    ):
        assert (await get(port, "/metrics"))[0] == 404
        everybody = [Regular(f"b{n}", 1, (await opened(port, f"b{n}"))[1]) for n in range(32)]
        async with AsyncExitStack() as stack:
            assert {home(regular) for regular in everybody} == {one, two}
            for regular in everybody:
                await play(await regular.join(stack, port))

            doomed.kill()
            for regular in everybody:
                if home(regular) == two:
                    await play(regular)
                    continue
                with pytest.raises(InvalidStatus, match="502"):
                    async with hosting(port, regular.battle):
                        pass

            with Process(one, port=doomed.port, patient=False):
                for regular in everybody:
                    await play(regular)
    accesses = (tmp_path / "access.log").read_text()
    for regular in everybody:
        regular.check_against(home(regular))
        assert len(regular.answered) == (6 if home(regular) == one else 9)
        assert regular.battle in accesses
        assert regular.token not in accesses


@pytest.mark.parametrize("example", ["nginx.conf", "nginx-failover.conf"])
async def test_the_clients_files_are_served_while_any_server_is_up(tmp_path, example):
    async with serving(tmp_path / "logs") as server:
        ports = {8765: free_port(), 8766: server.port, 8767: free_port()}
        with nginx(tmp_path, example, ports) as port:
            assert [(await get(port, "/client/index.js"))[0] for _ in range(6)] == [200] * 6
