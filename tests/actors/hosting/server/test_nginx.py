"""The shipped configuration, with two servers behind a real nginx."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from itertools import count, repeat

import pytest
from actors.hosting.server.harness import Process, eventually, free_port, get, hosting, opened
from actors.hosting.server.regular import Regular
from kit import ROOT
from websockets import InvalidStatus

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, ports):
    """It runs the example as shipped, but for the `ports`, and keeps its files in `folder`."""
    site = (ROOT / "examples" / "nginx.conf").read_text()
    for shipped, port in ports.items():
        site = site.replace(f"127.0.0.1:{shipped}", f"127.0.0.1:{port}")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log access.log; {paths}\n{site} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.mark.skipif(not NGINX, reason="needs nginx")
async def test_each_battle_keeps_to_its_server_when_one_of_two_is_killed_and_restarted(tmp_path):
    async def listening():
        with suppress(OSError):
            return await get(port, "/metrics")

    async def play(regular):
        await regular.visit(port, repeat("poke", 3), count())

    def home(regular):
        [log] = tmp_path.glob(f"*/{regular.battle}.jsonl")
        return log.parent

    one, two = tmp_path / "one", tmp_path / "two"
    with (
        Process(one, port=free_port()) as doomed,
        Process(two) as steady,
        nginx(tmp_path, {8080: (port := free_port()), 8765: doomed.port, 8766: steady.port}),
    ):
        await eventually(listening)
        assert (await get(port, "/metrics"))[0] == 404
        everybody = [Regular(f"b{n}", 1, (await opened(port, f"b{n}"))[1]) for n in range(32)]
        assert {home(regular) for regular in everybody} == {one, two}
        for regular in everybody:
            await play(regular)

        doomed.kill()
        for regular in everybody:
            if home(regular) == two:
                await play(regular)
                continue
            with pytest.raises(InvalidStatus, match="502"):
                async with hosting(port, regular.battle):
                    pass

        with Process(one, port=doomed.port):
            for regular in everybody:
                await play(regular)
    accesses = (tmp_path / "access.log").read_text()
    for regular in everybody:
        regular.check_against(home(regular))
        assert len(regular.answered) == (6 if home(regular) == one else 9)
        assert regular.battle in accesses
        assert regular.token not in accesses
