"""What a fork costs: against unlogged attacks, and late in a battle against early."""

import time
from collections.abc import Callable

from workload import ATTACK_TICKS, DUEL, RULES, Figures, compare

from tiltyard.actors import SyncBattle
from tiltyard.messages import Press, Settle


def _cpu(work: Callable[[], object], times: int) -> float:
    began = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - began) / times


def _attack(battle: SyncBattle, id: int | None = None) -> None:
    battle.send(Press(ability="attack", id=id))
    battle.advance(ATTACK_TICKS)


def _duel_in_round(number: int) -> SyncBattle:
    """Each round has an attack, whose id the battle remembers."""
    battle = SyncBattle(RULES, DUEL)
    _attack(battle, 0)
    while battle.round < number:
        battle.send(Settle())
        _attack(battle, battle.round)
    return battle


def measure(quick: bool) -> Figures:
    times, repeats = (200, 3) if quick else (1000, 7)
    early, late, other = _duel_in_round(1), _duel_in_round(1000), _duel_in_round(1)
    attacks, seconds, _ = compare(
        repeats, lambda: _cpu(early.fork, times), lambda: _cpu(lambda: _attack(other), times)
    )
    growth, _, _ = compare(repeats, lambda: _cpu(late.fork, times), lambda: _cpu(early.fork, times))
    return {"fork_in_attacks": attacks, "fork_1000_vs_1": growth, "fork_us": seconds * 1e6}
