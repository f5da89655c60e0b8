"""A served battle's `meta`, which keeps the salt of its tokens beside what the host gave."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from attrs import evolve

from tiltyard.combat import Hooks

from .tokens import new_salt


def salted(given: object) -> dict[str, object]:
    return {"salt": new_salt(), "host": given}


def salt_of(meta: object) -> str:
    """What no server opened has no salt; with a fresh one, no token ever fits it."""
    match meta:
        case {"salt": str(salt)}:
            return salt
    return new_salt()


def with_hosts_meta(hooks: Hooks | None) -> Hooks | None:
    """The same hooks, but each is told the `meta` that the host gave."""
    if not isinstance(hooks, Hooks):  # Opening the battle says what is wrong with it.
        return hooks
    return _told_the_hosts_meta(hooks)


def _told_the_hosts_meta(hooks: Hooks) -> Hooks:
    return Hooks(
        effects=_unsalted(hooks.effects),
        selectors=_unsalted(hooks.selectors),
        formulas=_unsalted(hooks.formulas),
        copy=hooks.copy and (lambda: _told_the_hosts_meta(hooks.forked())),
    )


def _unsalted(table: Mapping[str, Callable[[Any], Any]]) -> dict[str, Callable[[Any], Any]]:
    return {name: partial(_call, hook) for name, hook in table.items()}


def _call(hook: Callable[[Any], Any], request: Any) -> Any:
    match request.meta:
        case {"salt": str(), "host": given}:
            return hook(evolve(request, meta=given))
    return hook(request)
