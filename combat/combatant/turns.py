"""What a combatant does with its turn: it opens, or has a plan, a list or a round attack.

A plan is refused at once if the combatant lacks the ability, if its params are bad, or if its
target is unknown or on the wrong side. The earlier plan then stands. The other checks wait for the
turn.
"""

from attrs import define

from tiltyard.messages import Plan, Reason, effects
from tiltyard.messages.decisions import Turn
from tiltyard.messages.evidence import Blocker, Outranked, Unable
from tiltyard.messages.landings import Cause
from tiltyard.messages.mail import Landing, TakeTurn, TurnOpens, TurnTaken, TurnWaits

from ..addresses import REFEREE
from ..outbox import Outbox
from .arbitration import Arbiter
from .attempts import Attempt
from .conditions import unmet
from .performer import Performer
from .presses import Presses
from .vitals import Vitals

ROUND_ATTACK = "round_attack"


@define
class Turns:
    vitals: Vitals
    performer: Performer
    arbiter: Arbiter
    presses: Presses

    def take(self, order: TakeTurn, out: Outbox) -> None:
        plan, who, fighter = order.plan, self.vitals.who, self.vitals.state.fighter
        window = self.performer.window
        if (plan or fighter.turn) and window and window.action not in self.vitals.state.running:
            out.send(REFEREE, TurnWaits(who))
        elif blockers := unmet(self.vitals.rules.turn_requires, self.vitals):
            self._report(Turn(Reason.LOST, who, blockers=blockers), out)
        elif fighter.open_turn:
            self.arbiter.out_of_turn = False
            out.send(REFEREE, TurnOpens(who))
        elif plan:
            self._follow(plan, order.planned, out)
        elif fighter.turn:
            self._use_first_of(fighter.turn, out)
        elif fighter.round_attack:
            struck = self._report(Turn(Reason.STRUCK, who), out)
            origin = self.performer.origin(ROUND_ATTACK, struck.cause, struck)
            self.performer.fire(
                Landing((effects.Damage(amount=fighter.round_attack),), origin), struck
            )

    def _follow(self, plan: Plan, planned: Cause | None, out: Outbox) -> None:
        blockers: tuple[Blocker, ...]
        if not (attempt := self.presses.attempt(plan.ability, params=plan.params)):
            blockers = (Unable(Reason.UNKNOWN_ABILITY),)
            refused = self.presses.refuse_unable(Reason.UNKNOWN_ABILITY, plan.ability, out)
        elif blockers := self._blockers(attempt, plan.target, out):
            refused = self.presses.refuse(attempt, plan.ability, plan.target, blockers, out)
        else:
            used = self._report(Turn(Reason.USED, self.vitals.who, attempt.name), out)
            self._start(attempt, plan.ability, plan.target, used, planned)
            return
        self._report(Turn(Reason.LOST, self.vitals.who, None, {plan.ability: blockers}), refused)

    def _use_first_of(self, names: tuple[str, ...], out: Outbox) -> None:
        who, passed_over = self.vitals.who, {}
        for name in names:
            attempt = self.arbiter.attempt(name)
            if blockers := self._blockers(attempt, None, out):
                passed_over[name] = blockers
                continue
            used = self._report(Turn(Reason.USED, who, name, passed_over or None), out)
            self._start(attempt, name, None, used)
            return
        self._report(Turn(Reason.LOST, who, None, passed_over), out)

    def _start(
        self,
        attempt: Attempt,
        button: str,
        target: int | None,
        out: Outbox,
        planned: Cause | None = None,
    ) -> None:
        self.performer.stop_waiting(out)
        self.performer.start(attempt, button, target, out, planned if target else None)

    def _blockers(self, attempt: Attempt, target: int | None, out: Outbox) -> tuple[Blocker, ...]:
        blockers = self.arbiter.blockers(attempt, target, out.now, out.round)
        # Once a window is open only the buffer may replace its instance, whatever the priorities.
        if not blockers and (window := self.performer.window):
            priority = attempt.ability.priority
            return (Outranked(window.ability, window.action, window.priority, priority),)
        return blockers or self.arbiter.veto(attempt, target, out)

    @staticmethod
    def _report(turn: Turn, out: Outbox) -> Outbox:
        taken = out.decide(turn)
        taken.send(REFEREE, TurnTaken(turn.who, turn))
        return taken
