"""The clients of one running battle, and what goes out to them."""

from collections.abc import Callable
from functools import partial

from tiltyard.logs import Json, Teller
from tiltyard.messages import Command, Reason, Record, to_json
from tiltyard.messages.scalars import CommandId

from ...battle import Battle
from ...engine.answers import Overloaded, Promise
from .limits import Allowance
from .link import Link
from .replies import Answer, Code, Error, Events, Over, Refused, Verdict
from .visibility import in_words, seen_by

LEFT = Error(Code.LEFT, "your combatant has left the battle")


class Room:
    """All `links` are told when the battle leaves. `players` and `watchers` get its records."""

    def __init__(self, battle: Battle) -> None:
        self.battle = battle
        self.links: set[Link] = set()
        self.players: dict[int, Link] = {}
        self.watchers: set[Link] = set()
        # By combatant, not by connection: coming back does not refill it.
        self.allowances: dict[int, Allowance] = {}
        self._teller = Teller()
        battle.watch(self._relay)

    def seat(self, who: int, link: Link) -> None:
        if earlier := self.players.get(who):
            earlier.end(Error(Code.REPLACED, "this combatant has connected again"))
        self.players[who] = link

    def forget(self, link: Link, who: int | None = None) -> None:
        self.links.discard(link)
        self.watchers.discard(link)
        if who is not None and self.players.get(who) is link:
            del self.players[who]

    def end(self, farewell: Error | Over) -> None:
        for link in self.links:
            link.end(farewell)

    def submit(
        self, link: Link, command: Command, id: CommandId | None, shown: Callable[[Json], Json]
    ) -> None:
        """Hand in a command. Its answer and verdict go to `link`, as much of them as is `shown`."""

        def tell(kind: type[Answer], promise: Promise) -> None:
            if answer := promise.answer:  # Otherwise the battle has closed, and that will be said.
                record = shown(to_json(answer))
                why = None if answer.accepted else self._why(to_json(answer), command)
                link.post(kind(id, answer.accepted, answer.queued, why, record))
                if answer.final:
                    answer.final.when_done(partial(tell, Verdict, answer.final))

        try:
            promise = self.battle.submit(command)
        except Overloaded:
            raise Refused(Code.FULL, "the battle is waiting for its disk", id) from None
        link.owe(promise, partial(tell, Answer, promise))

    def _why(self, record: Json, command: Command) -> str:
        names = self._teller.names
        for who in self.battle.combatants:
            if who not in names:
                names[who] = self.battle.view(who).name
        return in_words(record, command, self._teller)

    def _relay(self, batch: list[Record]) -> None:
        if self.players or self.watchers:
            self._send(batch)
        for record in batch:
            if record.reason is Reason.LEFT and record.event == "roster" and (who := record.who):
                self.allowances.pop(who, None)
                self._teller.names.pop(who, None)
                if leaver := self.players.get(who):
                    leaver.end(LEFT)

    def _send(self, batch: list[Record]) -> None:
        records = tuple(map(to_json, batch))
        for link in self.watchers:
            link.post(Events(records))
        for who, link in self.players.items():
            if events := seen_by(who, records):
                link.post(Events(events))
