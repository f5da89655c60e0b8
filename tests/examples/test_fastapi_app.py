import asyncio
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import orjson
import pytest
from websockets.sync.client import connect

from tiltyard.actors import Overloaded, replay
from tiltyard.examples.fastapi_app import create_app, the_battle
from tiltyard.logs import LogReader

pytestmark = pytest.mark.ordeal

SLASH = {"ability": "slash", "id": "first"}


@contextmanager
def serving(folder):
    """The example under uvicorn. Its socket already listens, so a request waits for its start."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "uvicorn", "--fd", str(listener.fileno())]
        command += ["--factory", "tiltyard.examples.fastapi_app:create_app"]
        process = subprocess.Popen(
            command, cwd=folder, pass_fds=[listener.fileno()], stderr=subprocess.PIPE, text=True
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/battles/"
    with process, httpx.Client(base_url=url, timeout=30, trust_env=False) as client:
        try:
            yield client, process
        finally:
            process.terminate()
            complaints = process.communicate(timeout=30)[1]
    assert "Traceback" not in complaints


def following(client, id):
    return connect(str(client.base_url.join(f"{id}/events").copy_with(scheme="ws")), proxy=None)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as (client, _):
        yield client


def test_a_press_lands_in_real_time_and_followers_hear_of_it_until_the_end(client):
    assert client.put("duel").json() == [1, 2]
    with following(client, "duel") as events:
        with following(client, "duel"):
            assert client.post("duel/presses", json=SLASH).json()["reason"] == "started"
        records = map(orjson.loads, events)
        assert next(each for each in records if each["event"] == "damage")["health"] == 88
        assert [each["health"] for each in client.get("duel").json()] == [100, 88]
        assert client.delete("duel").status_code == 204
        assert "stopped" in [each["reason"] for each in records]
    assert client.get("duel").status_code == 404


def test_a_refusal_is_an_answer_and_a_bad_request_is_an_error(client):
    client.put("strict")
    for not_the_knights in ("fly", "claw"):
        refusal = client.post("strict/presses", json={"ability": not_the_knights}).json()
        assert (refusal["accepted"], refusal["reason"]) == (False, "unknown_ability")
    misspelt = client.post("strict/presses", json={"abilty": "slash"})
    assert misspelt.status_code == 422
    assert "did you mean 'ability'" in misspelt.json()["detail"]
    assert client.post("strict/presses", json={"do": "end"}).status_code == 422
    assert client.put("strict").status_code == 409
    assert client.put("no.dots").status_code == 422


def test_an_overloaded_battle_is_a_reason_to_try_again():
    class Swamped:
        async def send(self, _):
            raise Overloaded("its queue is full")

    async def ask():
        app = create_app()
        app.dependency_overrides[the_battle] = Swamped
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.post("http://app/battles/duel/presses", json=SLASH)

    assert asyncio.run(ask()).status_code == 503


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_duel_outlives_its_server(tmp_path, stop):
    with serving(tmp_path) as (client, process):
        client.put("duel")
        with following(client, "duel"):
            first = client.post("duel/presses", json=SLASH).json()
            process.send_signal(stop)
            process.wait(30)
    with serving(tmp_path) as (client, _):
        assert client.post("duel/presses", json=SLASH).json() == first
        assert client.get("duel").json()[0]["resources"] == {"stamina": 95}
        client.delete("duel")
    replayed = replay(LogReader(tmp_path / "battles" / "duel.jsonl"))
    assert (replayed.finished, replayed.difference) == (True, None)
