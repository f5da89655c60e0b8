"""Fighting every variant at the same seeds, on one core or on any executor."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from attrs import frozen

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import HookRequest
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.messages import read
from tiltyard.messages.scalars import Positive, Seed, SomeTicks

from ..scenarios.files import Scenario
from ..spreading import HookSource, Progress, fresh_hooks, spread
from .fights import MAX_ROUNDS, MAX_TICKS, Fight, Fighting
from .scoreboard import FightTotals
from .summaries import Simulation, compare, summarise
from .variants import Variant, checked

RUNS = 1000
_LONGEST_ANSWER = 4096

_Call: TypeAlias = tuple[str, str, HookRequest]  # a hook's kind and name, and what it was asked


@frozen
class _Terms:
    """What all the fights of a simulation share."""

    max_ticks: int
    max_rounds: int
    hooks: HookSource

    def check(self, variants: Sequence[Variant]) -> None:
        read(SomeTicks, self.max_ticks, ("max_ticks",))
        read(Positive, self.max_rounds, ("max_rounds",))
        for each in variants:
            check_hooks(each.scenario.rules, fresh_hooks(self.hooks), each.scenario.combatants)

    def fight(
        self, variant: Variant, seed: int, log: str | os.PathLike[str] | None = None
    ) -> tuple[Fight, FightTotals]:
        hooks = fresh_hooks(self.hooks)
        # Forks need copies of the hooks only if a policy may fork and the hooks keep state. They
        # are taken to keep state if each call of their function makes different ones.
        if variant.policies and not hooks.copy and hooks != fresh_hooks(self.hooks):
            hooks = _forkable(partial(fresh_hooks, self.hooks))
        return Fighting(variant, seed, hooks, log).play(self.max_ticks, self.max_rounds)


def simulate(
    variants: Scenario | Variant | Sequence[Scenario | Variant],
    runs: int = RUNS,
    *,
    seed: int | None = None,
    max_ticks: int = MAX_TICKS,
    max_rounds: int = MAX_ROUNDS,
    hooks: HookSource = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Fight each variant `runs` times, and compare the other variants with the first.

    Every variant gets the same seeds. They count up from `seed`, which is by default the first
    scenario's. `progress` is called with the number of seeds that were done since its last call.

    If your hooks keep state, pass a function that makes them, so that each fight and each fork gets
    its own. If the `executor` uses processes, hooks and policies must be picklable.
    """
    listed = [*map(checked, [variants] if isinstance(variants, Scenario | Variant) else variants)]
    if not listed:
        raise ValueError("a simulation needs at least one scenario")
    first, terms = listed[0].scenario, _Terms(max_ticks, max_rounds, hooks)
    terms.check(listed)
    seed = read(Seed, first.seed if seed is None else seed, ("seed",))
    seeds = range(seed, seed + read(Positive, runs, ("runs",)))
    read(Seed, seeds[-1], ("seed + runs",))
    totals: list[tuple[list[Fight], FightTotals]] = [([], FightTotals()) for _ in listed]
    for batch in spread(partial(_batch, listed, terms), seeds, executor):
        for (fights, tally), (more, their_tally) in zip(totals, batch, strict=True):
            fights += more
            tally.add(their_tally)
        if progress:
            progress(len(more))
    summaries = [summarise(each, *total) for each, total in zip(listed, totals, strict=True)]
    comparisons = tuple(compare(summaries[0], each) for each in summaries[1:])
    title = first.title or first.id
    return Simulation(title, seed, runs, max_ticks, max_rounds, tuple(summaries), comparisons)


def play_fight(
    variant: Scenario | Variant,
    seed: int,
    *,
    log: str | os.PathLike[str] | None = None,
    max_ticks: int = MAX_TICKS,
    max_rounds: int = MAX_ROUNDS,
    hooks: HookSource = None,
) -> Fight:
    """Play the one fight that `simulate` plays at this seed. `log` names a new file for its log."""
    variant, terms = checked(variant), _Terms(max_ticks, max_rounds, hooks)
    terms.check([variant])
    return terms.fight(variant, seed, log)[0]


def _batch(
    variants: Sequence[Variant], terms: _Terms, seeds: Sequence[int]
) -> list[tuple[list[Fight], FightTotals]]:
    totals = []
    for variant in variants:
        fights, total = [], FightTotals()
        for seed in seeds:
            fight, tally = terms.fight(variant, seed)
            fights.append(fight)
            total.add(tally)
        totals.append((fights, total))
    return totals


def _forkable(make: Callable[[], Hooks], past: Sequence[_Call] = ()) -> Hooks:
    """Make hooks that a fork can copy, and bring them up to date with the `past` calls.

    State in a closure cannot be copied. So a copy is a new set of hooks, on which every call that
    the original received is repeated.
    """
    hooks, calls = make(), list(past)
    for kind, name, request in past:
        with suppress(Exception):  # The original failed there too, which has been counted.
            answer = hooks.of_kind(kind)[name](deepcopy(request))
            if isinstance(answer, Iterator):  # A generator does its work only as it is read.
                list(islice(answer, _LONGEST_ANSWER))

    def call(kind: str, name: str, request: HookRequest) -> Any:
        calls.append((kind, name, deepcopy(request)))
        return hooks.of_kind(kind)[name](request)

    return hooks.wrapped(call, partial(_forkable, make, calls))
