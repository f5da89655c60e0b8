"""The first answer to a command that is sent again, when the battle itself could not give it.

A battle remembers only its latest ids, and a client may have more than that unanswered: resent in
order, each would push out one that is yet to come. So once a battle begins to forget, its log is
indexed by id, and the index is brought up to date before the battle can have forgotten any id that
it lacks. A fact's id is never forgotten, but only the log has its answer.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import IO, TypeAlias

import orjson
import trio
from attrs import evolve

from tiltyard.logs.entries import read_entry
from tiltyard.messages import Command, Fact, Reason
from tiltyard.messages.scalars import CommandId
from tiltyard.messages.state import id_key

from ...battle import Battle
from ...engine.answers import Answer, Promise
from ..arena import Arena

# More than can be unread, or be sent, before the default limits cut a client off.
HOST_IDS = 100_000
PLAYER_IDS = 4096
STEP_BYTES = 2**22

_Key: TypeAlias = tuple[int | None, CommandId | None]  # a fact's id is nobody's
_Index: TypeAlias = defaultdict[int, OrderedDict[_Key, int]]  # each sender's inputs, by offset
_HOST = 0
_ENTERED = b'"event":"input"'


class Resends:
    def __init__(self, arena: Arena, battle: Battle) -> None:
        self._arena = arena
        self._battle = battle
        self._reading = trio.Lock()
        self._offsets: _Index = defaultdict(OrderedDict)
        self._indexed_bytes = 0
        self._good_until = 0  # a count of ids taken

    async def answered(self, command: Command) -> Promise | None:
        """None if the command is new, or if the battle will answer it as it did before."""
        battle = self._battle
        if command.id is None or battle.would_recognise(command):
            return None
        is_fact = isinstance(command, Fact)
        key = (None, command.id) if is_fact else id_key(command)
        async with self._reading:
            now = battle.statistics()
            if is_fact or now.ids_taken + now.waiting_inputs >= self._good_until:
                await battle.wait_quiet()
                await self._catch_up()
                self._good_until = now.ids_taken + battle.rules.limits.command_ids // 2
            offset = self._offsets[_sender(key)].get(key)
        if offset is None:
            return None
        await battle.wait_quiet()  # so that answers keep their commands' order
        return await self._arena.read_log(battle.id, partial(_answer_at, offset, command))

    async def _catch_up(self) -> None:
        """In steps, so that a caller who gives up on a long log has not read it in vain."""
        more = True
        while more:
            read = partial(_index, self._indexed_bytes)
            found, self._indexed_bytes, more = await self._arena.read_log(self._battle.id, read)
            for offsets in found.values():
                for key, offset in offsets.items():
                    _note(self._offsets, key, offset)
        for gone in self._offsets.keys() - {_HOST, *self._battle.combatants}:
            del self._offsets[gone]


def _index(offset: int, log: IO[bytes]) -> tuple[_Index, int, bool]:
    """The commands that entered from `offset` on, where to go on from, and whether to at once."""
    stop = log.seek(offset) + STEP_BYTES
    found: _Index = defaultdict(OrderedDict)
    facts: dict[int, tuple[_Key, int]] = {}  # until their answers: one that is refused uses no id
    for line in _whole_lines(log):
        if facts or line.find(_ENTERED) >= 0:
            record = orjson.loads(line)
            event, reason, id = record["event"], record.get("reason"), record.get("command")
            if (event, reason) == ("input", Reason.RECEIVED) and id is not None:
                if record["do"] == Fact.do:
                    facts[record["seq"]] = (None, id), offset
                else:
                    _note(found, (record.get("who", 0), id), offset)
            elif fact := facts.pop(record.get("answers"), None):
                if event != Fact.event or reason == Reason.QUEUED:
                    _note(found, *fact)
            elif event == "engine":  # Another revision sets aside what was under way.
                facts.clear()
        offset += len(line)
        if offset > stop and not facts:
            return found, offset, True
    return found, min((at for _, at in facts.values()), default=offset), False


def _note(index: _Index, key: _Key, offset: int) -> None:
    offsets = index[sender := _sender(key)]
    offsets[key] = offset
    if len(offsets) > (HOST_IDS if sender == _HOST else PLAYER_IDS):
        offsets.popitem(last=False)


def _whole_lines(log: IO[bytes]) -> Iterator[bytes]:
    """The last may still be being written."""
    return takewhile(lambda line: line.endswith(b"\n"), log)


def _sender(key: _Key) -> int:
    who, id = key
    return who if who and str(id).startswith("@") else _HOST


def _answer_at(offset: int, command: Command, log: IO[bytes]) -> Promise | None:
    """None for another command under the same id, or a press that is still queued."""
    log.seek(offset)
    entered = read_entry(orjson.loads(log.readline()))
    if entered.input is None or evolve(entered.input, meta=command.meta) != command:
        return None
    mark = b":%d" % entered.seq
    entries = (read_entry(orjson.loads(line)) for line in _whole_lines(log) if mark in line)
    decisions = (each for each in entries if each.decides == entered.seq)
    if (first := next(decisions, None)) and not first.queues:
        return _kept(Answer.of(first))
    if first and (verdict := next(decisions, None)):
        return _kept(Answer.of(first, _kept(Answer.of(verdict))))
    return None


def _kept(answer: Answer) -> Promise:
    promise = Promise()
    promise.keep(answer)
    return promise
