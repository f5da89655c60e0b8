"""Which track a press takes, and what a press would come to if it were made now."""

from attrs import frozen

from tiltyard.messages import Phase, Press, Reason, effects
from tiltyard.messages.decisions import Activation, Turn
from tiltyard.messages.evidence import Blocker, Outranked, Unable
from tiltyard.messages.mail import Detached, Fire, Origin, Report, WindowPress

from ..addresses import REFEREE, address
from ..input.window import QUEUES, WindowState, judge
from ..outbox import Outbox
from .arbitration import Arbiter
from .moves import Move, Moves
from .performer import Performer
from .vitals import Vitals

ROUND_ATTACK = "round_attack"


@frozen
class Option:
    """What pressing `button` would come to: `ability` differs from it inside a combo."""

    button: str
    ability: str
    reason: Reason
    blockers: tuple[Blocker, ...]
    charges: int

    @property
    def starts(self) -> bool:
        """Whether it would start at once, by direct activation."""
        return self.reason is Reason.STARTED

    @property
    def accepted(self) -> bool:
        """Whether it would start or be queued."""
        return self.starts or self.reason in QUEUES


class Presses:
    __slots__ = ("_arbiter", "_behind", "_buttons", "_moves", "_performer", "_vitals", "over")

    def __init__(
        self, moves: Moves, vitals: Vitals, performer: Performer, arbiter: Arbiter
    ) -> None:
        self.over = False
        self._moves = moves.by_name
        listed = vitals.fighter.abilities
        self._buttons = moves.buttons if listed is None else listed
        self._vitals = vitals
        self._performer = performer
        self._arbiter = arbiter
        self._behind: list[tuple[Press, Outbox]] = []

    def press(self, press: Press, out: Outbox, resolved: str | None = None) -> None:
        """Send a press to direct activation or on to the buffer. A released one is `resolved`."""
        who, window = self._vitals.who, self._performer.window
        if self.over:
            out.refuse(press, Reason.BATTLE_OVER)
        elif not self._vitals.alive:
            self._unable(Reason.DEAD, resolved or press.ability, out)
        elif press.ability not in self._buttons:
            self._unable(Reason.UNKNOWN_ABILITY, press.ability, out)
        elif window is None:
            move = self._moves[resolved] if resolved else self._meaning(press.ability)
            self._activate(move, press, out)
        elif current := self._performer.running.get(window.action):
            move = self._meaning(press.ability)
            blockers = self._arbiter.blockers(move, press.target, out.now, out.round, gone=current)
            forwarded = WindowPress(window, press, move.name, move.priority, blockers)
            out.forward(address("buffer", who), forwarded)
        else:  # The instance has ended, and a press that the buffer may hold has first claim.
            self._behind.append((press, out))

    def detached(self, message: Detached, out: Outbox) -> None:
        self._performer.window = None
        if message.press:
            self.press(message.press, out, message.ability)
        behind, self._behind = self._behind, []
        for press, asked in behind:
            self.press(press, asked)

    def take_turn(self, out: Outbox) -> None:
        """Use the first ability on the turn list that can start, or strike if there is no list."""
        vitals, fighter = self._vitals, self._vitals.fighter
        if not vitals.alive:
            return
        passed_over = {}
        for name in fighter.turn:
            if blockers := self._turn_blockers(self._moves[name], out):
                passed_over[name] = blockers
                continue
            used = self._report(Turn(Reason.USED, vitals.who, name, passed_over or None), out)
            self._performer.start(self._moves[name], name, None, used, settling=True)
            return
        if fighter.turn:
            self._report(Turn(Reason.LOST, vitals.who, None, passed_over), out)
            return
        struck = self._report(Turn(Reason.STRUCK, vitals.who), out)
        origin = Origin(vitals.who, fighter.side, ROUND_ATTACK, None, vitals.output, settling=True)
        struck.send(REFEREE, Fire((effects.Damage(amount=fighter.round_attack),), origin, None))

    def options(
        self, target: int | None, tick: int, round: int, buffer: WindowState | None
    ) -> dict[str, Option]:
        """The dry run: each button's fate by the same checks and table that a press would meet."""
        current = self._performer.running.get(buffer.window.action) if buffer else None
        options = {}
        for button in self._buttons:
            move = self._meaning(button)
            blockers = self._arbiter.blockers(move, target, tick, round, gone=current)
            if self.over:
                reason, blockers = Reason.BATTLE_OVER, ()
            elif not self._vitals.alive:
                reason, blockers = Reason.DEAD, (Unable(Reason.DEAD),)
            elif buffer and current:
                reason = judge(buffer, move.priority, could_start=not blockers)
            else:
                reason = blockers[0].reason if blockers else Reason.STARTED
            charges = self._performer.cooldowns.charges(move, tick, round)
            options[button] = Option(button, move.name, reason, blockers, charges)
        return options

    def _meaning(self, button: str) -> Move:
        """While one ability of a combo runs, its button means the next."""
        move = self._moves[button]
        if move.ability.combo:
            chain = (button, *move.ability.combo)
            for each in reversed(self._performer.running.values()):
                if each.button == button and each.move.name in chain[:-1]:
                    return self._moves[chain[chain.index(each.move.name) + 1]]
        return move

    def _unable(self, reason: Reason, ability: str, out: Outbox) -> None:
        out.answer(Activation(reason, self._vitals.who, ability, blockers=(Unable(reason),)))

    def _activate(self, move: Move, press: Press, out: Outbox) -> None:
        blockers = self._arbiter.blockers(move, press.target, out.now, out.round)
        if not blockers:
            self._performer.start(move, press.ability, press.target, out)
            return
        refusal = Activation(
            blockers[0].reason,
            self._vitals.who,
            move.name,
            move.priority,
            Phase.IDLE,
            button=None if press.ability == move.name else press.ability,
            target=press.target,
            blockers=blockers,
        )
        out.answer(refusal)

    def _turn_blockers(self, move: Move, out: Outbox) -> tuple[Blocker, ...]:
        blockers = self._arbiter.blockers(move, None, out.now, out.round)
        # Once a window is open only the buffer may replace its instance, whatever the priorities.
        if not blockers and (window := self._performer.window):
            return (Outranked(window.ability, window.action, window.priority, move.priority),)
        return blockers

    @staticmethod
    def _report(turn: Turn, out: Outbox) -> Outbox:
        taken = out.decide(turn)
        taken.send(REFEREE, Report(turn))
        return taken
