"""Holding the unchanged history against the log, and giving both histories the hooks' answers.

Once the unchanged history's health is no longer the log's, no logged answer of a hook is used. So a
log of another revision may need the host's hooks even with no change.
"""

from collections import deque

from attrs import evolve, frozen

from tiltyard.combat import Dice, Hooks
from tiltyard.combat.hooks import HookRequest, RequestWithDice
from tiltyard.combat.loading.checks import applied_problems
from tiltyard.logs.journal import Json
from tiltyard.messages import read
from tiltyard.messages.decisions import HookCall
from tiltyard.messages.effects import Effects

from ..engine.script import Script
from .comparing import health
from .history import History
from .original import Original

_ANY_DICE = Dice(0, 0)


class NeedsHooks(BaseException):
    """Not an `Exception`, so that nothing on the way mistakes it for a hook's failure."""


@frozen
class _Question:
    """Its `number` among the battle's calls decides the hook's dice."""

    number: int
    kind: str
    name: str
    request: HookRequest


class Witness:
    """`departs` is the tick from which the unchanged history's healths are not the log's.

    Up to there, that history takes the log's answers. The other takes an answer of the first if it
    has the very same question. Any other question is for `hooks`, or raises `NeedsHooks`.

    Hooks that have a `copy` keep state, so each history asks its own copy every question.
    """

    def __init__(self, log: Original, was: History, would_be: History, hooks: Hooks | None) -> None:
        self.departs: int | None = None
        self._finished = False
        self._log, self._was, self._would_be = log, was, would_be
        self._hooks = hooks or Hooks()
        self._healths = filter(health, log.records())
        self._script = Script(log.records([HookCall.event]))
        self._request: HookRequest | None = None
        self._asked: deque[_Question] = deque()
        self._answered: deque[tuple[_Question, Json]] = deque()
        was.taps.append(self._note)
        was.engine.hooks.recorded, would_be.engine.hooks.recorded = self._logged, self._repeated
        was.engine.hooks.on_call = would_be.engine.hooks.on_call = self._hear

    def finish(self) -> None:
        """At the log's end, past which there is nothing to hold a history against."""
        if self.departs is None and (unmet := next(self._healths, None)):
            self.departs = unmet["tick"]
        self._finished = True

    def _hear(self, request: HookRequest) -> None:
        self._request = (
            evolve(request, dice=_ANY_DICE) if isinstance(request, RequestWithDice) else request
        )

    def _question(self, history: History, kind: str, name: str) -> _Question:
        assert self._request
        return _Question(history.engine.state.hook_calls, kind, name, self._request)

    def _note(self, record: Json) -> None:
        if record["event"] == HookCall.event and record["who"] is not None:
            answered, now = self._answered, self._would_be.engine.clock.tick
            while answered and (answered[0][1]["tick"] < now or self._would_be.over):
                answered.popleft()
            answered.append((self._asked.popleft(), record))
        elif self.departs is None and not self._finished and (ours := health(record)):
            logged = next(self._healths, None)
            if logged and health(logged) != ours:
                self.departs = min(logged["tick"], record["tick"])
            elif not logged and not self._log.caveat:  # An unfinished log may stop in mid-tick.
                self.departs = record["tick"]

    def _logged(self, kind: str, name: str, who: int | None) -> Json | None:
        if who is None:
            return self._is_there(kind, name)
        self._asked.append(self._question(self._was, kind, name))
        script, now = self._script, self._was.engine.clock.tick
        if self._hooks.copy:
            return self._ask_the_host(kind, name, who, now)
        while (first := script.peek()) and first["tick"] < now:
            script.pop()
        answer = script.hook(kind, name, who, now) if self.departs is None else None
        why = "" if self._finished else " even with no change,"
        return answer or self._ask_the_host(kind, name, who, now, why)

    def _repeated(self, kind: str, name: str, who: int | None) -> Json | None:
        if who is None:
            return self._is_there(kind, name)
        was, answered = self._was, self._answered
        question, now = self._question(self._would_be, kind, name), self._would_be.engine.clock.tick
        if self._hooks.copy:
            return self._ask_the_host(kind, name, who, now)
        if kind == "check":  # These have no number, so any of this tick may be the same.
            while not was.over and was.engine.clock.tick <= now:
                was.advance()
            same = (
                call
                for asked, call in answered
                if asked.request == question.request and asked.name == name
            )
            return next(same, None) or self._ask_the_host(kind, name, who, now)
        while not was.over and was.engine.clock.tick <= now:
            on_record = not self._asked or self._asked[0].number > question.number
            if on_record and was.engine.state.hook_calls >= question.number:
                break
            was.advance()
        for asked, call in answered:
            if asked == question and self._is_allowed(call):
                return call
        return self._ask_the_host(kind, name, who, now)

    def _is_allowed(self, call: Json) -> bool:
        """Other rules may lack a status that the answer grants."""
        effects = (
            read(Effects, call["answer"]) if call["kind"] == "effect" and "answer" in call else ()
        )
        return not any(applied_problems(effects, self._would_be.engine.state.rules, ()))

    def _is_there(self, kind: str, name: str) -> Json:
        """Whether a reload finds a hook. One that the log never looked for is needed once asked."""
        return self._log.hooks_found.get((kind, name), {"error": None})

    def _ask_the_host(self, kind: str, name: str, who: int, now: int, why: str = "") -> Json | None:
        if name not in self._hooks.of_kind(kind):
            about = self._log.names.name(who)
            raise NeedsHooks(
                f"at tick {now} the {kind} hook {name} is asked about {about},{why}"
                " and the log has no answer to that very question"
            )
        return None
