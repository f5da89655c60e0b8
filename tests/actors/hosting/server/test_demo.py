"""The demo: its lobby, and its page in real Chromium."""

import json
import re
from contextlib import AsyncExitStack, suppress

from actors.hosting.server.harness import PATIENCE, Process, calling, playing, serving
from browser import open_browser, open_page
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tiltyard.actors import replay
from tiltyard.examples.bossfight_web import open_demo
from tiltyard.logs import LogReader, audit


async def test_four_share_a_fight_the_fifth_gets_another_and_all_end_with_the_demo(tmp_path):
    async with serving(tmp_path) as server:
        async with open_demo(server), AsyncExitStack() as stack:
            seats = []
            for _ in range(5):
                lobby = await stack.enter_async_context(calling(server.port, "/lobby"))
                seats.append(await lobby.until("seat"))
            battles = [seat["battle"] for seat in seats]
            assert battles == [battles[0]] * 4 + [battles[4]] != [battles[0]] * 5
            async with playing(server.port, seats[4]["token"], battles[4]) as player:
                await lobby.websocket.send("[NaN,0]")
                assert (await player.farewell())[0]["code"] == "left"
        assert server.arena.statistics().battles == 0
    for log in tmp_path.iterdir():
        assert not audit(log).violations
        assert replay(LogReader(log)).finished


def press_until(page, keys, selector):
    """The King fights back in real time, so a press may be refused and the hero may even die."""
    for _ in range(PATIENCE * 2):
        for key in ("Enter", *keys):  # Enter does nothing for the living.
            page.keyboard.press(key)
        with suppress(PlaywrightTimeout):
            return page.locator(selector).first.text_content(timeout=500)
    raise AssertionError(f"{selector} never appeared")


def test_the_fight_is_played_by_keyboard_with_no_set_up():
    sent, received = [], []

    def overhear(websocket):
        assert re.fullmatch(r".*/(lobby|battles/[\w-]+/play)", websocket.url)
        websocket.on("framesent", lambda text: sent.append(json.loads(text)))
        websocket.on("framereceived", lambda text: received.append(json.loads(text)))

    with (
        Process(None, "--demo", secret=None) as server,
        open_browser() as browser,
        open_page(browser, width=900, height=600) as page,
    ):
        page.set_default_timeout(PATIENCE * 1000)
        page.on("websocket", overhear)
        page.goto(f"http://127.0.0.1:{server.port}/")
        assert page.locator("#party .you .name").text_content() == "Rowan"
        assert page.locator("#boss .name").text_content() == "Bramble King"

        page.keyboard.press("a")
        assert re.fullmatch(r"\d+\.\d s", press_until(page, "u", "#guard.cooling small"))
        reason = press_until(page, "u", "#reasons li:has-text('on_cooldown')")
        assert "cannot start guard: it is cooling down" in reason
        assert [-1, 0] in sent
        press_until(page, "j", "#in-time:not(:text-is('0'))")

        page.locator("#latency").fill("600")
        assert page.locator("#delay").text_content() == "600 ms"
        page.locator("#reasons").evaluate("list => list.replaceChildren()")
        assert "finish of action" in press_until(page, "j", "#reasons li:has-text('stale_action')")
        assert int(page.locator("#stale").text_content()) > 0

        events = [event for frame in received for event in frame.get("events", ())]
        shown = {(e["action"], e["clip"]) for e in events if e["event"] == "presentation"}
        finishes = {(f["action"], f["clip"]) for f in sent if "clip" in f and "name" not in f}
        assert finishes
        assert finishes <= shown

        press_until(page, "", "#boss .bar:not([style*='--part: 1;'])")
        server.popen.terminate()
        assert server.popen.communicate(timeout=PATIENCE) == ("", "")
        assert server.popen.returncode == 0
        page.locator("#curtain").wait_for()
