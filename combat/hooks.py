"""The host's own code: custom effects, selectors, a damage formula and checks of a press.

A hook is a plain synchronous callable. Its answer is checked and recorded, so a replay needs no
host code, and one that raises or returns nonsense costs only the effect that asked.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import partial
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction
from itertools import islice
from traceback import format_exception_only
from typing import Annotated, Any, TypeAlias

import orjson
from attrs import asdict, define, evolve, field, frozen

from tiltyard.messages import BadInput, BattleState, Problem, Reason, Rules, Sheet, read, to_json
from tiltyard.messages.decisions import HookCall
from tiltyard.messages.effects import Custom, Effect, Effects
from tiltyard.messages.evidence import Reads, StatusLine, Terms
from tiltyard.messages.landings import Origin
from tiltyard.messages.problems import unknown
from tiltyard.messages.scalars import Amount, Between, Positive, Spelling

from .dice import Dice
from .loading.checks import applied_problems, effect_problems
from .outbox import Outbox
from .situation import as_number

_MOST_SELECTED = 4096
_Selected = Annotated[tuple[Positive, ...], Between(0, _MOST_SELECTED)]
_Why = Annotated[str, Spelling(256)] | None


@frozen(kw_only=True)
class HookRequest:
    """What every hook is told."""

    battle: str
    """The battle's id."""
    meta: Any
    tick: int
    by: int
    """The spawn number of the combatant that fired the effect, or pressed."""
    via: str
    """The ability or status that it used."""
    caster: Sheet
    """That combatant, as it was then."""
    values: Mapping[str, int | Fraction]
    """The values and params of that use of the ability."""


@frozen(kw_only=True)
class Check(HookRequest):
    """Asks whether a press of `ability` may go ahead.

    A check is asked only after every other check has passed, and never by `options`. Presses that
    enter together are checked in no promised order.
    """

    ability: str
    target: int | None


@frozen(kw_only=True)
class RequestWithDice(HookRequest):
    """The `dice` derive from the battle's seed."""

    dice: Dice
    """Dice that derive from the battle's seed."""


@frozen(kw_only=True)
class Selection(RequestWithDice):
    """Asks whom an effect reaches. It is asked once for all the effects of a marker.

    `target` is whom the press named. `enemies` and `allies` are the living.
    """

    side: str
    target: int | None
    enemies: tuple[int, ...]
    allies: tuple[int, ...]


@frozen(kw_only=True)
class EffectRequest(RequestWithDice):
    """Asks what a custom effect does to `who`. `health` and the rest describe that target."""

    who: int
    args: Any
    health: int
    max_health: int
    attributes: Mapping[str, int]
    resources: Mapping[str, int]
    tags: frozenset[str]
    statuses: tuple[StatusLine, ...]


@frozen(kw_only=True)
class Blow(RequestWithDice):
    """Asks how much a hit on `who` comes to. `default_damage(blow.terms)` is the usual answer."""

    who: int
    terms: Terms
    health: int
    max_health: int
    attributes: Mapping[str, int]


@frozen(kw_only=True)
class Hooks:
    """Your own functions, by the names that the rules use. They must not be async.

    Their answers are logged, so a replay needs none of them.
    """

    effects: Mapping[str, Callable[[EffectRequest], Iterable[Effect]]] = field(factory=dict)
    """Each is given an `EffectRequest`, and returns the effects to fire in its place. In those,
    `single` is the same target.
    """
    selectors: Mapping[str, Callable[[Selection], Iterable[int]]] = field(factory=dict)
    """Each is given a `Selection`, and returns spawn numbers."""
    formulas: Mapping[str, Callable[[Blow], int]] = field(factory=dict)
    """Each is given a `Blow`, and returns the damage as an `int`."""
    checks: Mapping[str, Callable[[Check], str | None]] = field(factory=dict)
    """Each is given a `Check`. It returns None to allow the press, or up to 256 characters that say
    why not.
    """
    copy: "_Copy | None" = None
    """If your hooks keep state, a function that copies them for a fork."""

    def forked(self) -> "Hooks":
        return self.copy() if self.copy else self

    def of_kind(self, kind: str) -> Mapping[str, Callable[[Any], Any]]:
        """`kind` is `effect`, `selector`, `formula` or `check`."""
        table: Mapping[str, Callable[[Any], Any]] = getattr(self, f"{kind}s")
        return table

    def wrapped(self, call: Callable[[str, str, Any], Any], copy: "_Copy | None") -> "Hooks":
        """Hooks with the same names, which all go to `call` with their kind, name and request."""
        tables: dict[str, Any] = {
            key: {name: partial(call, key.removesuffix("s"), name) for name in table}
            for key, table in asdict(self, recurse=False).items()
            if key != "copy"
        }
        return Hooks(**tables, copy=copy)


_Copy: TypeAlias = Callable[[], Hooks]


def describe_error(error: BaseException) -> str:
    """A host's exception as one bounded line of valid Unicode, fit for a record."""
    text = "".join(format_exception_only(error)).strip()[:1000]
    return text.encode(errors="replace").decode()


def never_runs(code: object) -> bool:
    """Whether calling it only makes something to await or to iterate."""
    return iscoroutinefunction(code) or isgeneratorfunction(code) or isasyncgenfunction(code)


# Given a hook's kind and name, and whom it is asked about: the record of its answer, if any.
Recorded: TypeAlias = Callable[[str, str, int | None], Mapping[str, Any] | None]


def _own_copy(value: Any) -> Any:
    return orjson.loads(orjson.dumps(value))


@define
class HookCaller:
    """The referee sees to it that hooks are called in the order of the tick, but for checks.

    `on_failure` is given the record of a hook that has failed, and its exception. In a replay the
    answers are `recorded`, until the log runs out. `on_call` sees each request before that.
    """

    hooks: Hooks
    battle: BattleState
    on_failure: Callable[[HookCall, Exception], object]
    recorded: Recorded | None = None
    on_call: Callable[[HookRequest], object] | None = None

    def effect(
        self,
        custom: Custom,
        origin: Origin,
        who: int,
        target: Sheet,
        statuses: tuple[StatusLine, ...],
        rules: Rules,
        out: Outbox,
    ) -> tuple[tuple[Effect, ...] | None, Outbox]:
        def check(answer: Any) -> tuple[Effect, ...]:
            fired: tuple[Effect, ...] = read(Effects, tuple(islice(answer, 33)))
            problems = [*effect_problems(fired, ()), *applied_problems(fired, rules, ())]
            if any(isinstance(each, Custom) for each in fired):
                problems.append(Problem((), "a custom effect may not answer with another"))
            if problems:
                raise BadInput(problems)
            return fired

        request = EffectRequest(
            who=who,
            args=_own_copy(custom.args),
            health=target.health,
            max_health=target.max_health,
            attributes=target.attributes,
            resources=target.resources,
            tags=frozenset(target.tags),
            statuses=statuses,
            **self._common(origin, out),
        )
        return self.call("effect", custom.hook, request, who, check, out)

    def select(
        self,
        name: str,
        origin: Origin,
        target: int | None,
        living: tuple[tuple[int, ...], tuple[int, ...]],
        out: Outbox,
    ) -> tuple[tuple[int, ...] | None, Outbox]:
        """`living` are the caster's enemies, and its allies."""

        def check(answer: Any) -> tuple[int, ...]:
            chosen = read(_Selected, tuple(islice(answer, _MOST_SELECTED + 1)))
            if max(chosen, default=0) > self.battle.referee.spawned:
                raise BadInput.at(None, f"no combatant has had the number {max(chosen)}")
            return tuple(sorted(set(chosen)))

        enemies, allies = living
        request = Selection(
            side=origin.side,
            target=target,
            enemies=enemies,
            allies=allies,
            **self._common(origin, out),
        )
        return self.call("selector", name, request, origin.by, check, out)

    def formula(
        self, name: str, origin: Origin, who: int, target: Sheet, terms: Terms, out: Outbox
    ) -> tuple[int | None, Outbox]:
        blow = Blow(
            who=who,
            terms=terms,
            health=target.health,
            max_health=target.max_health,
            attributes=target.attributes,
            **self._common(origin, out),
        )
        return self.call("formula", name, blow, who, lambda answer: read(Amount, answer), out)

    def check(
        self,
        name: str,
        by: int,
        caster: Sheet,
        ability: str,
        target: int | None,
        values: Reads | None,
        out: Outbox,
    ) -> str | None:
        """Why not, or an empty text if the press may go ahead. None if the hook has failed."""
        request = Check(
            ability=ability, target=target, **self._about(by, ability, caster, values, out)
        )
        why, _ = self.call("check", name, request, by, lambda said: read(_Why, said) or "", out)
        return None if why is None else str(why)

    def lacks(self, kind: str, name: str, out: Outbox) -> str | None:
        """Why a hook that new rules name cannot be called. It is recorded, for a replay."""
        if record := self.recorded and self.recorded(kind, name, None):
            error: str | None = record.get("error")
        else:
            table = self.hooks.of_kind(kind)
            error = None if name in table else unknown(f"{kind} hook", name, table)
        out.decide(
            HookCall(Reason.MISSING if error else Reason.FOUND, None, kind, name, error=error)
        )
        return error

    def call(
        self,
        kind: str,
        name: str,
        request: HookRequest,
        who: int,
        check: Callable[[Any], Any],
        out: Outbox,
    ) -> tuple[Any, Outbox]:
        """A hook's checked answer, or None if it failed; and the record of either, as a cause."""
        self.battle.hook_calls += kind != "check"  # The count seeds dice, and checks have no order.
        if self.on_call:
            self.on_call(request)
        record = self.recorded(kind, name, who) if self.recorded else None
        if record and (error := record.get("error")):
            return None, out.decide(HookCall(Reason.FAILED, who, kind, name, error=error))
        try:
            answer = check(record.get("answer") if record else self._find(kind, name)(request))
        except Exception as raised:
            failure = HookCall(Reason.FAILED, who, kind, name, error=describe_error(raised))
            self.on_failure(failure, raised)
            return None, out.decide(failure)
        plain = [to_json(each) for each in answer] if kind == "effect" else answer
        plain = list(plain) if isinstance(plain, tuple) else plain
        plain = None if plain == "" else plain
        return answer, out.decide(HookCall(Reason.ANSWERED, who, kind, name, plain))

    def _find(self, kind: str, name: str) -> Callable[[Any], Any]:
        if name not in (table := self.hooks.of_kind(kind)):
            raise LookupError(unknown(f"{kind} hook", name, table))
        return table[name]

    def _common(self, origin: Origin, out: Outbox) -> dict[str, Any]:
        """Each call has dice of its own, so that what one rolls changes no other roll."""
        dice = Dice(self.battle.seed, f"hook:{self.battle.hook_calls + 1}")
        return self._about(origin.by, origin.via, origin.doer, origin.served, out) | {"dice": dice}

    def _about(
        self, by: int, via: str, caster: Sheet, values: Reads | None, out: Outbox
    ) -> dict[str, Any]:
        return {
            "battle": self.battle.id,
            "meta": _own_copy(self.battle.meta),
            "tick": out.now,
            "by": by,
            "via": via,
            "caster": evolve(
                caster,
                attributes=dict(caster.attributes),
                resources=dict(caster.resources),
                layers=dict(caster.layers),
            ),
            "values": {name: as_number(each) for name, each in (values or {}).items()},
        }
