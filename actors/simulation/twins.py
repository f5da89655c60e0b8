"""Hooks that keep state, and twins of them for forks.

State in a closure cannot be copied. So a twin is made anew, and asked all that the original was.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import HookRequest

_Call: TypeAlias = tuple[str, str, HookRequest]  # a hook's kind and name, and what it was asked

_LONGEST_ANSWER = 4096


def with_twins(make: Callable[[], Hooks], past: Sequence[_Call] = ()) -> Hooks:
    """New hooks that have been through the `past`, and that give each fork a twin."""
    hooks, calls = make(), list(past)
    for kind, name, request in past:
        with suppress(Exception):  # The original failed there too, which has been counted.
            answer = hooks.of_kind(kind)[name](deepcopy(request))
            if isinstance(answer, Iterator):  # A generator does its work only as it is read.
                list(islice(answer, _LONGEST_ANSWER))

    def call(kind: str, name: str, request: HookRequest) -> Any:
        calls.append((kind, name, deepcopy(request)))
        return hooks.of_kind(kind)[name](request)

    def noting(kind: str) -> dict[str, Callable[[Any], Any]]:
        return {name: partial(call, kind, name) for name in hooks.of_kind(kind)}

    return Hooks(
        effects=noting("effect"),
        selectors=noting("selector"),
        formulas=noting("formula"),
        copy=partial(with_twins, make, calls),
    )
