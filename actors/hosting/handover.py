"""Resuming a battle whose log was written by another revision of the engine.

Such a log cannot be replayed, because today's engine may decide differently. Instead its records
are added up to a state, as far as the last point at which the battle was at rest. Any later records
belong to work that a crash cut short. They are set aside, and their inputs are sent to today's
engine again.
"""

from collections.abc import Iterator
from functools import partial

from attrs import evolve

from tiltyard.combat import Hooks
from tiltyard.combat.loading.checks import command_problems
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.combat.loading.saved import state_problems
from tiltyard.logs.journal import Journal
from tiltyard.logs.older.lines import marks_rests, upgraded_command
from tiltyard.logs.state import LogEnding
from tiltyard.messages import BadInput, BattleState, Command, Reason, Wait, to_json
from tiltyard.messages.decisions import Resumption

from ..engine.older import Guess
from ..engine.recorder import HOST
from ..engine.script import Script
from ..engine.setup import REVISION, Setup, library_version
from ..engine.waves import Engine


class Handover:
    """Exhaust `examine`, and then call `resume`. `opening` is the setup in the log's header."""

    def __init__(self, opening: Setup, ending: LogEnding) -> None:
        self._opening = opening
        self._ending = ending
        self._rest, self._set_aside = ending.proven, ending.later
        received = (each for each in ending.later if each.reason is Reason.RECEIVED)
        self._inputs = {
            each.seq: upgraded_command(each.input, ending.revision)
            for each in received
            if each.input and not any(command_problems(each.input, ()))
        }

    def examine(self) -> Iterator[None]:
        """Decide whether to keep the last records of a log that does not mark its rests.

        They are kept if nothing seems to be missing after them.
        """
        if not marks_rests(self._ending.header.format):
            guess = Guess(self._ending, self._setup, self._inputs)
            yield from guess.examine()
            if guess.whole:
                self._rest, self._set_aside, self._inputs = self._ending.if_whole, (), {}

    def resume(self, journal: Journal, hooks: Hooks) -> tuple[Engine, tuple[Command, ...]]:
        """Write the record of the resumption. Return the engine, and the commands to send it."""
        rest, set_aside = self._rest, self._set_aside
        state, seq = rest.state, journal.seq
        # Those that an earlier resumption sent again are among the inputs, or else still owed.
        again = [*self._inputs.values(), *self._ending.if_whole.owed]
        if state and not state.outcome and rest.until > state.tick:
            again.append(Wait(ticks=rest.until - state.tick))
        first = set_aside[0].seq if set_aside else seq
        resumption = Resumption(Reason.RESUMED, REVISION, library_version(), first, tuple(again))
        extra = None
        if state:
            state = evolve(state, records=seq + 1)
            extra = {"state": to_json(state)}
            if problems := state_problems(state):
                raise BadInput(problems)
        setup = self._setup(state)
        check_hooks(setup.rules, hooks, setup.combatants)
        engine = Engine(setup, journal, hooks)
        if set_aside:  # What the host's hooks have answered once, they are not asked again.
            script = Script([to_json(each.record()) for each in set_aside])
            engine.hooks.recorded = partial(script.hook, by_tick=set_aside[-1].tick)
        engine.recorder.put(HOST, None, resumption, extra)
        engine.recorder.pass_on(at_rest=True)
        engine.begin()
        return engine, resumption.again

    def _setup(self, state: BattleState | None) -> Setup:
        return Setup.resuming(state) if state else self._opening
