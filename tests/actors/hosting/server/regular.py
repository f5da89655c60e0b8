"""A player who keeps coming back, and checks all that it is told along the way."""

from contextlib import suppress
from itertools import count, repeat

from actors.hosting.server.harness import FULL_HEALTH, playing
from websockets import WebSocketException

from tiltyard.logs import LogReader

IN_FLIGHT = 3


class Regular:
    """It is the hero `who` of a battle in which the last combatant is a dummy."""

    def __init__(self, battle, who, token):
        self.battle, self.who, self.token = battle, who, token
        self.answered = {}  # the seq of each id's answer
        self.unanswered = {}  # the ability of each id
        self.hits = []  # the seq of each hit that it was told of
        self._ids, self._pressed = count(), {}
        self._since, self._health = 0, FULL_HEALTH

    async def visit(self, port, presses, answers, *, abruptly=False):
        """Send again what went unanswered, then new presses, and go after so many answers."""
        async with playing(port, self.token, self.battle, self._since) as client:
            assert client.greeting["type"] == "snapshot", client.greeting
            try:
                await self._press(client, presses, answers)
            finally:
                self._learn(client.frames)
            if abruptly:
                await client.vanish()

    async def stay(self, port, presses, on_answer):
        """Play until the server dies, and call `on_answer` with itself before each answer."""
        with suppress(WebSocketException, OSError):
            await self.visit(port, presses, map(on_answer, repeat(self)))

    async def _press(self, client, presses, answers):
        # The latest that was answered goes again too, as from a client that lost that answer.
        again = {id: self._pressed[id] for id in list(self.answered)[-1:]} | self.unanswered
        for id, ability in again.items():
            await client.send("press", id=id, ability=ability)
        owed = len(again)
        for _ in answers:
            while owed < IN_FLIGHT and (ability := next(presses, None)):
                id, owed = next(self._ids), owed + 1
                self.unanswered[id] = self._pressed[id] = ability
                await client.send("press", id=id, ability=ability)
            if not owed:
                return
            await client.until("answer")
            owed -= 1

    def _learn(self, frames):
        for frame in frames:
            for event in frame.get("events", ()):
                assert event["seq"] > self._since
                self._since = event["seq"]
                if event["event"] == "damage":
                    self._health -= event["amount"]
                    self.hits.append(event["seq"])
            if frame["type"] == "snapshot":
                assert (frame["combatants"][-1]["health"], frame["gap"]) == (self._health, False)
                self._since = frame["seq"]
            if frame["type"] == "answer":
                id, seq = frame["id"], frame["record"]["seq"]
                self.unanswered.pop(id, None)
                assert self.answered.setdefault(id, seq) == seq

    def check_against(self, folder):
        """Each answered press entered once and was answered as told, and no hit went untold."""
        log = list(LogReader(folder / f"{self.battle}.jsonl"))
        entered = [
            r.get("id") for r in log if (r["event"], r.get("reason")) == ("input", "received")
        ]
        assert self.answered
        assert not self.unanswered
        for id, seq in self.answered.items():
            assert log[seq]["command"] == f"@{self.who}:{id}"
            assert entered.count(log[seq]["command"]) == 1
        assert self.hits == [r["seq"] for r in log[: self._since + 1] if r["event"] == "damage"]
