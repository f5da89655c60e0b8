"""The host's own code: custom effects, selectors and a damage formula.

A hook is a plain synchronous callable. Its answer is checked and recorded, so a replay needs no
host code, and one that raises or returns nonsense costs only the effect that asked.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from traceback import format_exception_only
from typing import Annotated, Any

import orjson
from attrs import define, evolve, field, frozen

from tiltyard.messages import BadInput, Problem, Reason, Side, read, to_json
from tiltyard.messages.decisions import HookCall
from tiltyard.messages.effects import Custom, Effect, Effects
from tiltyard.messages.evidence import StatusLine, Terms
from tiltyard.messages.scalars import Amount, Between, Positive

from .loading.checks import effect_problems
from .outbox import Outbox

_MOST_SELECTED = 4096
_Selected = Annotated[tuple[Positive, ...], Between(0, _MOST_SELECTED)]


@frozen
class Selection:
    """Asks whom an effect reaches. `target` is whom the press named; the rest are the living."""

    by: int
    side: Side
    via: str
    target: int | None
    tick: int
    enemies: tuple[int, ...]
    allies: tuple[int, ...]


@frozen
class EffectRequest:
    """Asks what a custom effect does to `who`, whose state the other fields are."""

    who: int
    by: int
    via: str
    args: Any
    tick: int
    health: int
    max_health: int
    resources: Mapping[str, int]
    tags: frozenset[str]
    statuses: tuple[StatusLine, ...]


@frozen
class Blow:
    """Asks how much a hit on `who` comes to. `default_damage(blow.terms)` is the usual answer."""

    who: int
    by: int
    via: str
    terms: Terms
    health: int
    max_health: int


@frozen(kw_only=True)
class Hooks:
    """The host's callables, by the names that the rules use."""

    effects: Mapping[str, Callable[[EffectRequest], Iterable[Effect]]] = field(factory=dict)
    selectors: Mapping[str, Callable[[Selection], Iterable[int]]] = field(factory=dict)
    formulas: Mapping[str, Callable[[Blow], int]] = field(factory=dict)


def describe_error(error: BaseException) -> str:
    """A host's exception as one bounded line of valid Unicode, fit for a record."""
    text = "".join(format_exception_only(error)).strip()[:1000]
    return text.encode(errors="replace").decode()


@define
class HookCaller:
    """`recorded` gives the log's next hook record in a replay, and None once the log runs out."""

    hooks: Hooks
    recorded: Callable[[], Mapping[str, Any] | None] | None = None

    def effect(
        self, name: str, request: EffectRequest, out: Outbox
    ) -> tuple[tuple[Effect, ...] | None, Outbox]:
        def check(answer: Any) -> tuple[Effect, ...]:
            fired: tuple[Effect, ...] = read(Effects, tuple(islice(answer, 33)))
            problems = list(effect_problems(fired, ()))
            if any(isinstance(each, Custom) for each in fired):
                problems.append(Problem((), "a custom effect may not answer with another"))
            if problems:
                raise BadInput(problems)
            return fired

        request = evolve(
            request, args=orjson.loads(orjson.dumps(request.args))
        )  # its own, unfrozen
        return self.call("effect", self.hooks.effects, name, request, request.who, check, out)

    def select(
        self, name: str, request: Selection, spawned: int, out: Outbox
    ) -> tuple[tuple[int, ...] | None, Outbox]:
        def check(answer: Any) -> tuple[int, ...]:
            chosen = read(_Selected, tuple(islice(answer, _MOST_SELECTED + 1)))
            if max(chosen, default=0) > spawned:
                raise BadInput([Problem((), f"no combatant has had the number {max(chosen)}")])
            return tuple(sorted(set(chosen)))

        return self.call("selector", self.hooks.selectors, name, request, request.by, check, out)

    def formula(self, name: str, blow: Blow, out: Outbox) -> tuple[int | None, Outbox]:
        def check(answer: Any) -> Any:
            return read(Amount, answer)

        return self.call("formula", self.hooks.formulas, name, blow, blow.who, check, out)

    def call(
        self,
        kind: str,
        table: Mapping[str, Callable[[Any], Any]],
        name: str,
        request: object,
        who: int,
        check: Callable[[Any], Any],
        out: Outbox,
    ) -> tuple[Any, Outbox]:
        """A hook's checked answer, or None if it failed; and the record of either, as a cause."""
        record = self.recorded() if self.recorded else None
        error = record.get("error") if record else None
        if error is None:
            try:
                answer = check(record.get("answer") if record else table[name](request))
            except Exception as raised:
                error = describe_error(raised)
        if error is not None:
            return None, out.decide(HookCall(Reason.FAILED, who, kind, name, error=error))
        plain = [to_json(each) for each in answer] if kind == "effect" else answer
        plain = list(plain) if isinstance(plain, tuple) else plain
        return answer, out.decide(HookCall(Reason.ANSWERED, who, kind, name, plain))
