"""The referee actor: the roster, targeting, rounds and victory, and the status pool's only caller.

A settlement, or the host's ending of the battle, is a job that spans many waves. While one runs,
commands wait their turn, and during a settlement so do all effects but its own.
"""

from collections.abc import Iterable, Sequence
from typing import assert_never

from tiltyard.messages import (
    End,
    Fact,
    Fighter,
    Leave,
    Reason,
    Reload,
    Rules,
    Settle,
    Side,
    Spawn,
    Victory,
    effects,
    mail,
)
from tiltyard.messages.commands import Command
from tiltyard.messages.decisions import Outcome, RosterChange, TagEdge
from tiltyard.messages.definitions import SKILL
from tiltyard.messages.evidence import Attribution

from ..addresses import REFEREE
from ..hooks import HookCaller
from ..loading.checks import fighter_problems
from ..outbox import Envelope, Outbox
from ..requests import AwaitQuiet, StartActors, StopActors
from ..statuses.client import PoolClient
from .facts import Facts
from .reloading import reload
from .roster import Roster, Seat
from .settlement import Settling, Steps
from .tally import Tally
from .targeting import Targeting

_EFFECTS = (mail.Fire, mail.ChangeStatus, mail.ShieldSpent)


def _tell_the_living(seats: Iterable[Seat], lineup: mail.Lineup, out: Outbox) -> None:
    for seat in seats:
        if seat.alive:
            out.send(seat.address, lineup)


class Referee:
    def __init__(self, rules: Rules, hooks: HookCaller) -> None:
        self._rules = rules
        self._roster = Roster()
        self._targeting = Targeting(self._roster, hooks)
        self._facts = Facts(rules)
        self._tally = Tally()
        self._pool = PoolClient(rules.statuses, self._roster, self._tally)
        self._round = 1
        self._round_timer: Envelope | None = None
        self._job: Steps | None = None
        self._waiting: list[tuple[mail.RefereeRequest, Outbox]] = []
        self._leaving: list[int] = []
        self._fall: Outbox | None = None  # a death or departure that may have decided the battle

    def begin(self, fighters: Sequence[Fighter], out: Outbox) -> None:
        began = out.decide(Outcome(Reason.BEGAN, None))
        self._pool.ask(mail.PoolBegin(), began)
        self._admit(fighters, began)
        self._arm_round(began)

    def handle(self, message: mail.ToReferee, out: Outbox) -> None:
        match message:
            case mail.Fire() if not self._job:  # by far the commonest
                self._targeting.fire(message, out)
            case mail.Fire(origin=own) | mail.ChangeStatus(origin=own) if own.settling:
                self._serve(message, out)
            case mail.ShieldSpent(settling=True):
                self._serve(message, out)
            case mail.PoolReply():
                self._pool.replied(message, out)
            case mail.Quiet():
                self._on_quiet(out)
            case mail.Report():
                self._tally.add(message.line)
            case mail.Horizon():
                self._targeting.lapse(message, out)
            case mail.Died():
                if message.who in self._roster.seats:
                    self._roster.fall(message.who)
                    self._fallen(message.who, Reason.DIED, out)
            case _ if self._must_wait(message):
                self._waiting.append((message, out))
            case _:
                self._serve(message, out)
        if self._job or self._fall or self._leaving:
            out.ask(AwaitQuiet())

    def _serve(self, request: mail.RefereeRequest, out: Outbox) -> None:
        match request:
            case mail.Fire():
                self._targeting.fire(request, out)
            case mail.ChangeStatus():
                self._change_status(request, out)
            case mail.ShieldSpent(instance=spent):
                self._pool.ask(mail.PoolRemove(spent.owner, Reason.DEPLETED, spent=spent), out)
            case mail.RoundDue():
                if not self._targeting.over:
                    self._run(self._settlement(out))
                    self._arm_round(out)
            case _ if self._targeting.over:
                out.refuse(request, Reason.BATTLE_OVER)
            case _:
                self._obey(request, out)

    def _obey(self, command: Command, out: Outbox) -> None:
        match command:
            case Fact() if seat := self._roster.seats.get(command.who):
                self._facts.take(command, seat.fighter.side, self._round, out)
            case Leave() if command.who in self._roster.seats:
                self._leave(command.who, out)
            case Settle():
                self._run(self._settlement(out))
            case Spawn():
                self._spawn(command.fighter, out)
            case Reload():
                self._pool.table = reload(command, self._pool.table, self._rules, out)
            case End():
                self._run(self._stop(command.winner, out))
            case _:  # Delivery brings the referee whatever is addressed to nobody.
                out.refuse(command, Reason.UNKNOWN_COMBATANT)

    # ---- Jobs

    def _run(self, job: Steps) -> None:
        """Take a job to its next wait, or to its end."""
        self._job = None
        for _ in job:
            self._job = job
            break

    def _must_wait(self, request: mail.RefereeRequest) -> bool:
        return self._tally.settling if isinstance(request, _EFFECTS) else self._job is not None

    def _serve_waiting(self) -> None:
        """After a death only effects go on: commands wait until victory has been judged."""
        undecided = self._fall is not None
        waiting, self._waiting = self._waiting, []
        for request, out in waiting:
            if self._must_wait(request) or (undecided and not isinstance(request, _EFFECTS)):
                self._waiting.append((request, out))
            else:
                self._serve(request, out)

    def _on_quiet(self, out: Outbox) -> None:
        # Nothing in flight can be addressed to those who left, so their actors may stop.
        for who in self._leaving:
            self._targeting.forget(who)
            out.ask(StopActors(who))
        self._leaving.clear()
        if self._job:
            self._run(self._job)
        elif fall := self._fall:
            self._fall = None
            standing = self._roster.standing()
            if not standing:
                self._conclude(Reason.DRAWN, None, fall)
            elif len(standing) == 1:
                self._conclude(Reason.WON, standing[0], fall)
        if not self._job:
            self._serve_waiting()

    def _settlement(self, out: Outbox) -> Steps:
        settling = Settling(self._round, self._roster, self._targeting, self._pool, self._tally)
        yield from settling.steps(self._facts.drain(), out)
        self._round += 1

    def _arm_round(self, out: Outbox) -> None:
        if every := self._rules.round_ticks:
            self._round_timer = out.at((out.now // every + 1) * every, REFEREE, mail.RoundDue())

    def _stop(self, winner: Side | None, out: Outbox) -> Steps:
        yield  # Effects in flight land first, so that nothing changes after the last word.
        self._conclude(Reason.WON if winner else Reason.STOPPED, winner, out)

    def _conclude(self, reason: Reason, winner: Side | None, out: Outbox) -> None:
        self._targeting.over, self._fall = True, None
        if self._round_timer:
            self._round_timer.cancel()
        over = out.answer(Outcome(reason, winner))
        for seat in self._roster.seats.values():
            over.send(seat.address, mail.Dismiss(Reason.BATTLE_OVER))
        self._pool.ask(mail.PoolEnd(), over)

    # ---- The roster

    def _spawn(self, fighter: Fighter, out: Outbox) -> None:
        if problems := tuple(map(str, fighter_problems(fighter, self._rules, ("fighter",)))):
            out.answer(RosterChange(Reason.INVALID, None, fighter, problems))
        elif len(self._roster.seats) >= self._rules.limits.combatants:
            out.answer(RosterChange(Reason.TOO_MANY, None, fighter))
        else:
            self._admit([fighter], out)

    def _admit(self, fighters: Sequence[Fighter], out: Outbox) -> None:
        present = tuple(self._roster.seats.values())
        numbers = [self._roster.add(fighter) for fighter in fighters]
        lineup = self._roster.lineup()
        for who, fighter in zip(numbers, fighters, strict=True):
            out.ask(StartActors(who, fighter, lineup))
        for who, fighter in zip(numbers, fighters, strict=True):
            joined = out.answer(RosterChange(Reason.JOINED, who, fighter))
            for tag in dict.fromkeys(fighter.tags):
                joined.decide(TagEdge(Reason.GAINED, who, tag))
            if fighter.on_spawn:
                origin = mail.Origin(who, fighter.side, "spawn")
                self._targeting.fire(mail.Fire(fighter.on_spawn, origin, who), joined)
        _tell_the_living(present, lineup, out)

    def _leave(self, who: int, out: Outbox) -> None:
        left = out.answer(RosterChange(Reason.LEFT, who))
        left.send(self._roster.remove(who).address, mail.Dismiss(Reason.LEFT))
        self._leaving.append(who)
        self._fallen(who, Reason.LEFT, left)

    def _fallen(self, who: int, reason: Reason, out: Outbox) -> None:
        self._pool.ask(mail.PoolRemove(who, reason), out)
        _tell_the_living(self._roster.seats.values(), self._roster.lineup(), out)
        if self._rules.victory is Victory.LAST_SIDE and not self._targeting.over:
            self._fall = out

    # ---- Statuses that effects grant and remove

    def _change_status(self, change: mail.ChangeStatus, out: Outbox) -> None:
        who, effect, origin = change.who, change.effect, change.origin
        if self._targeting.over:
            self._targeting.fire(mail.Fire((effect, *change.rest), origin, who), out)
            return

        def go_on(reply: mail.PoolReply, replied: Outbox) -> None:
            if change.rest and (seat := self._roster.seats.get(who)):
                news = self._pool.news_for(who, reply)
                replied.send(seat.address, mail.Deliver(change.rest, origin, statuses=news))

        match effect:
            case effects.Grant():
                attribution = Attribution(SKILL, None, self._round, origin.by, via=origin.via)
                self._pool.grant(who, effect.status, effect.duration, attribution, out, go_on)
            case effects.Remove():
                self._pool.ask(mail.PoolRemove(who, Reason.DISPELLED, effect.status), out, go_on)
            case _:
                assert_never(effect)
