"""A player who keeps all that it is told, to be held against the log afterwards."""

from collections import Counter

import trio
from actors.hosting.server.harness import FULL_HEALTH, PATIENT_CLIENT, url_of

from tiltyard.client import open_player
from tiltyard.logs import LogReader

IN_FLIGHT = 3


class Regular:
    """It is the hero `who` of a battle in which the last combatant is a dummy."""

    def __init__(self, battle, who, token):
        self.battle, self.who, self.token = battle, who, token
        self.answered = {}  # the seq of each id's answer
        self.unanswered = 0
        self._events = []

    async def join(self, stack, port):
        url, told = url_of(port, self.battle), self._events.append
        joining = open_player(url, self.token, on_event=told, **PATIENT_CLIENT)
        self.player = await stack.enter_async_context(joining)
        return self

    async def play(self, abilities, on_answer=lambda: None):
        async def press_in_turn():
            for ability in abilities:
                self.unanswered += 1
                answer = await self.player.press(ability)
                self.unanswered -= 1
                self.answered[answer.id] = answer.record["seq"]
                on_answer()

        async with trio.open_nursery() as nursery:
            for _ in range(IN_FLIGHT):
                nursery.start_soon(press_in_turn)

    def check_against(self, folder):
        """Each answered press entered once and was answered as told, and no hit went untold."""
        log, state = list(LogReader(folder / f"{self.battle}.jsonl")), self.player.state
        entered = Counter(
            r.get("id") for r in log if (r["event"], r.get("reason")) == ("input", "received")
        )
        assert self.answered
        for id, seq in self.answered.items():
            assert log[seq]["command"] == f"@{self.who}:{id}"
            assert entered[log[seq]["command"]] == 1
        hits = [r for r in log[: state.seq + 1] if r["event"] == "damage"]
        assert [e["seq"] for e in self._events if e["event"] == "damage"] == [
            r["seq"] for r in hits
        ]
        dummy = state.combatants[max(state.combatants)]
        assert dummy.health == FULL_HEALTH - sum(hit["amount"] for hit in hits)
