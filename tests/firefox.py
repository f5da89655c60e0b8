"""The Firefox on PATH, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

# WebDriver's codes for the keys that are no character.
KEYS = {"Enter": "\ue007", "Tab": "\ue004", "End": "\ue010", "ArrowDown": "\ue015"}


class Tab:
    """`errors` gathers those of the page's script, and whatever it writes to the console."""

    def __init__(self, socket):
        self.errors = []
        self._socket, self._ids = socket, count(1)
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.create", type="tab")["context"]
        self.do("browsingContext.setViewport", viewport={"width": 1440, "height": 900})

    def _ask(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=60))).get("id") != id:
            self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def do(self, method, **params):
        return self._ask(method, context=self._context, **params)

    def goto(self, url):
        self.do("browsingContext.navigate", url=url, wait="complete")

    def until(self, expression):
        """Its value, once that is true."""
        waiting = f"""new Promise(done => {{
            const look = (value = {expression}) =>
                value ? done(JSON.stringify(value)) : requestAnimationFrame(() => look());
            look();
        }})"""
        target = {"context": self._context}
        reply = self._ask("script.evaluate", expression=waiting, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.until(
            f"{found}.some(each => each.textContent) && {found}.map(each => each.textContent)"
        )

    def click(self, selector):
        box = self.until(f"document.querySelector({json.dumps(selector)})?.getBoundingClientRect()")
        x, y = (int(box[at] + box[size] / 2) for at, size in (("x", "width"), ("y", "height")))
        clicks = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *clicks])

    def press(self, *keys):
        kinds = "keyDown", "keyUp"
        self._act("key", [{"type": way, "value": KEYS.get(k, k)} for k in keys for way in kinds])

    def _act(self, device, actions):
        self.do(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )


@contextmanager
def open_firefox(profile):
    """A tab in a headless Firefox with a new profile. Skips the test where there is none."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("needs firefox on PATH")
    options = "--headless", "--offline", "--no-remote", "--remote-debugging-port=0"
    command = executable, *options, "--profile", profile
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            said = (re.search(r"BiDi listening on (ws://\S+)", line) for line in process.stderr)
            address = next(filter(None, said))[1]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                tab = Tab(socket)
                yield tab
                assert tab.errors == []
        finally:
            process.terminate()
