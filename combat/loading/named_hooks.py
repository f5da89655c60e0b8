"""Which hooks the rules name, and whether the host has given them."""

from collections.abc import Iterable
from functools import lru_cache

from tiltyard.messages import BadInput, Fighter, Problem, Rules, effects
from tiltyard.messages.problems import Place, unknown
from tiltyard.messages.scalars import Means

from ..hooks import Hooks
from .walking import all_effects, search

_KINDS: dict[Means | None, str] = {Means.SELECTOR_HOOK: "selector", Means.EFFECT_HOOK: "effect"}


def check_hooks(rules: Rules, hooks: Hooks, fighters: Iterable[Fighter] = ()) -> None:
    """Refuse to start without a hook that the rules or the roster name."""
    if not isinstance(hooks, Hooks):
        raise TypeError(
            "hooks must be a Hooks(effects=..., selectors=..., formulas=..., checks=...)"
        )
    wanted = list(hooks_named(rules))
    for index, fighter in enumerate(fighters):
        for at, effect in enumerate(fighter.on_spawn):
            wanted += _hooks_of(effect, ("combatants", index, "on_spawn", at))
    given = hooks.effects or hooks.selectors or hooks.formulas or hooks.checks
    hint = "" if given else "; no hooks were given (`hooks=`, or --hooks MODULE:NAME)"
    if problems := [
        Problem(place, unknown(f"{kind} hook", name, hooks.of_kind(kind)) + hint)
        for kind, name, place in wanted
        if name not in hooks.of_kind(kind)
    ]:
        raise BadInput(problems)


def _hooks_of(effect: effects.Effect, place: Place) -> list[tuple[str, str, Place]]:
    found = (each for each in search(effect, place) if each.means in _KINDS)
    return [(_KINDS[each.means], each.value, each.place) for each in found]


@lru_cache(maxsize=64)
def hooks_named(rules: Rules) -> tuple[tuple[str, str, Place], ...]:
    named = [hook for place, effect in all_effects(rules) for hook in _hooks_of(effect, place)]
    checks = (each for each in search(rules) if each.means is Means.CHECK_HOOK)
    named += (("check", each.value, each.place) for each in checks)
    if rules.damage_formula:
        named.append(("formula", rules.damage_formula, ("damage_formula",)))
    return tuple(named)
