"""A battle's actors, by address."""

from attrs import define, frozen

from tiltyard.combat.addresses import POOL, REFEREE, address
from tiltyard.combat.animation.bridge import AnimationBridge
from tiltyard.combat.combatant.actor import Combatant
from tiltyard.combat.hooks import HookCaller
from tiltyard.combat.input.buffer import InputBuffer
from tiltyard.combat.outbox import Actor, Clock, Envelope, Outbox, Products
from tiltyard.combat.referee.actor import Referee
from tiltyard.combat.statuses.actor import PoolActor
from tiltyard.messages import (
    Command,
    EndTurn,
    Fact,
    Leave,
    Look,
    Plan,
    ProposeFinish,
    ProposeMarker,
)
from tiltyard.messages.commands import About
from tiltyard.messages.mail import Lineup
from tiltyard.messages.state import BattleState, Member


@define(eq=False)
class Recipient:
    """One actor, where its products gather, and its alarm.

    Alarms of one tick ring by `rank`. One that is `late` waits until the others have had their
    effect: a combatant's lets its bridge propose first, and then has less to do, or nothing.
    """

    address: str
    actor: Actor
    products: Products
    rank: int
    late: bool = False
    alarm: Envelope | None = None

    def deliver(self, envelope: Envelope) -> None:
        """Run the handler. Its products stay with the envelope until the wave is merged."""
        own = self.products
        self.actor.handle(envelope.message, Outbox(own, envelope.cause.cause, envelope.ticket))
        if own.made:
            envelope.products, own.made = own.made, []


@frozen
class MemberActors:
    """The three actors of one combatant."""

    combatant: Combatant
    buffer: InputBuffer
    bridge: AnimationBridge


_KINDS = ("combatant", "buffer", "bridge")
_ENTRANCES: dict[type, str] = {Look: "buffer", ProposeMarker: "bridge", ProposeFinish: "bridge"}


class Directory:
    """`departed` have left, and are kept until watchers have heard so."""

    __slots__ = ("_hooks", "_products", "_state", "departed", "members", "recipients", "referee")

    def __init__(self, state: BattleState, clock: Clock, hooks: HookCaller) -> None:
        self.recipients: dict[str, Recipient] = {}
        self.members: dict[int, MemberActors] = {}
        self.departed: dict[int, MemberActors] = {}
        self.referee = Referee(state, hooks, clock)
        self._state = state
        self._products = Products(clock)  # Handlers never overlap, so they can share it.
        self._hooks = hooks
        self._seat(REFEREE, self.referee, 0)
        self._seat(POOL, PoolActor(state), 0)
        lineup = self.referee.lineup()
        for member in state.members.values():
            self.start(member, lineup)

    def start(self, member: Member, lineup: Lineup) -> None:
        who = member.combatant.who
        self._state.members[who] = member
        actors = self.members[who] = MemberActors(
            Combatant(member, lineup, self._state, self._hooks, self._products.clock),
            InputBuffer(who, member.buffer),
            AnimationBridge(who, member.combatant.fighter.animation, member.bridge),
        )
        for kind in _KINDS:
            self._seat(address(kind, who), getattr(actors, kind), who, late=kind == "combatant")

    def stop(self, who: int) -> None:
        self.departed[who] = self.members.pop(who)
        self._state.remove_member(who)
        for kind in _KINDS:
            if alarm := self.recipients.pop(address(kind, who)).alarm:
                alarm.cancelled = True

    def subject(self, command: Command) -> int:
        """The combatant in the battle that a command is about, or 0."""
        return command.who if isinstance(command, About) and command.who in self.members else 0

    @staticmethod
    def entrance(command: Command, subject: int) -> str:
        """The actor that a command goes to first."""
        if not subject or type(command) in (Fact, Plan, EndTurn, Leave):
            return REFEREE
        return address(_ENTRANCES.get(type(command), "combatant"), subject)

    def _seat(self, at: str, actor: Actor, rank: int, late: bool = False) -> None:
        self.recipients[at] = Recipient(at, actor, self._products, rank, late)
