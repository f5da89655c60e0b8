"""The JavaScript client as its users get it: from npm, and from a server into a browser."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trio
from browser import open_page
from client.network import SECRET
from client.puppets import needs_node
from kit import ROOT

from tiltyard.actors.hosting.server import open_server
from tiltyard.client import open_host

pytestmark = pytest.mark.ordeal

PACKAGE = ROOT / "client" / "js"
TYPESCRIPT = re.search(r"typescript@\S+", (PACKAGE / "package.json").read_text())[0]
[EXAMPLE] = re.findall(r"```js\n(.*?)```", (ROOT / "docs/clients.md").read_text("utf-8"), re.DOTALL)
HERO = {"name": "Ada", "side": "hero", "resources": {"stamina": 9}, "abilities": ["slash"]}
SHOWN = ["The line is connected.", "Ada plays slash.", "The slash started."]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


async def against_a_server(folder, play, **options):
    """Call `play` in a thread, with the server's address and a hero's token."""
    async with open_server(folder / "battles", SECRET, **options) as server:
        address = f"127.0.0.1:{server.port}"
        async with open_host(f"ws://{address}/battles/b", SECRET, stall_seconds=120) as host:
            tokens = await host.open([HERO, {"name": "rat", "side": "enemy"}])
        return await trio.to_thread.run_sync(play, address, tokens[1])


@needs_node
def test_the_code_has_the_types_that_it_declares():
    assert run("npm", "run", "--silent", "check", cwd=PACKAGE) == (0, "")


@needs_node
def test_it_installs_with_npm_has_types_there_and_plays_in_node(tmp_path):
    (tmp_path / "package.json").write_text('{"type": "module"}')
    install = "npm", "install", "--install-links", "--no-audit", "--prefer-offline"
    assert run(*install, PACKAGE, "ws@8", cwd=tmp_path)[0] == 0

    (tmp_path / "game.ts").write_text("""import { Player } from "tiltyard-client";
        const health: string = new Player("ws://x", "", { WebSocket }).state.me.health;""")
    tsc = "npm", "exec", "--yes", "--package", TYPESCRIPT, "--", "tsc", "--strict", "--noEmit"
    _, complaints = run(*tsc, "--module", "nodenext", "game.ts", cwd=tmp_path)
    assert re.findall(r"error TS\d+: (.*)", complaints) == [
        "Type 'number' is not assignable to type 'string'."
    ]

    (tmp_path / "bot.js").write_text("""import { Player } from "tiltyard-client";
        import WebSocket from "ws";
        const [url, token] = process.argv.slice(2);
        const lost = new Player(`${url}/nowhere`, token, { WebSocket, giveUpSeconds: 0 });
        console.log((await lost.ended).message);
        const player = new Player(url, token, { WebSocket });
        console.log((await player.press("slash").answer).accepted, player.state.you.resources);
        player.close();""")

    def play(address, token):
        return run("node", "bot.js", f"ws://{address}/battles/b", token, cwd=tmp_path)

    code, said = trio.run(against_a_server, tmp_path, play)
    assert code == 0, said
    assert re.fullmatch(r"unreachable: .*404\ntrue { stamina: 4 }\n", said)


def test_the_manuals_example_plays_in_a_page_of_another_origin(tmp_path):
    def play(address, token):
        (tmp_path / "game.js").write_text(EXAMPLE.replace('"/client', f'"http://{address}/client'))
        with open_page() as page:
            page.goto(origin)
            return page.evaluate(
                f"""async () => {{
                    const [{{ play }}, shown] = [await import("/game.js"), []];
                    await play("ws://{address}/battles/b", "{token}", (it) => shown.push(it));
                    return shown;
                }}"""
            )

    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site, ThreadPoolExecutor() as threads:
        origin = f"http://127.0.0.1:{site.server_port}"
        threads.submit(site.serve_forever)
        try:
            shown = trio.run(partial(against_a_server, tmp_path, play, origins=[origin]))
        finally:
            site.shutdown()
    assert sorted(shown) == sorted(SHOWN)
