"""A battle's actors, by address."""

from attrs import define, frozen

from tiltyard.combat import saving
from tiltyard.combat.addresses import POOL, REFEREE, address
from tiltyard.combat.animation.bridge import AnimationBridge
from tiltyard.combat.combatant.actor import Combatant
from tiltyard.combat.hooks import HookCaller
from tiltyard.combat.input.buffer import InputBuffer
from tiltyard.combat.outbox import Actor, Clock, Envelope, Outbox, Products
from tiltyard.combat.referee.actor import Referee
from tiltyard.combat.requests import StartActors
from tiltyard.combat.statuses.actor import PoolActor
from tiltyard.messages import Command, Fact, Leave, Look, ProposeFinish, ProposeMarker
from tiltyard.messages.commands import About
from tiltyard.messages.state import BattleState

from .setup import Setup


@define(eq=False)
class Recipient:
    """One actor, and where its products gather."""

    address: str
    actor: Actor
    products: Products

    def deliver(self, envelope: Envelope) -> None:
        """Run the handler. Its products stay with the envelope until the wave is merged."""
        own = self.products
        self.actor.handle(envelope.message, Outbox(own, envelope.cause.record, envelope.ticket))
        envelope.products = own.made.copy()
        own.made.clear()


@frozen
class Member:
    """The three actors of one combatant."""

    combatant: Combatant
    buffer: InputBuffer
    bridge: AnimationBridge


_KINDS = ("combatant", "buffer", "bridge")
_ENTRANCES: dict[type, str] = {Look: "buffer", ProposeMarker: "bridge", ProposeFinish: "bridge"}


class Directory:
    __slots__ = ("_clock", "_hooks", "_pool", "_setup", "members", "recipients", "referee")

    def __init__(self, setup: Setup, clock: Clock, hooks: HookCaller) -> None:
        self.recipients: dict[str, Recipient] = {}
        self.members: dict[int, Member] = {}
        self.referee = Referee(setup.rules, hooks)
        self._setup = setup
        self._clock = clock
        self._hooks = hooks
        self._seat(REFEREE, self.referee)
        self._pool = PoolActor(setup.rules.limits.statuses)
        self._seat(POOL, self._pool)

    def start(self, request: StartActors) -> None:
        who, setup = request.who, self._setup
        member = self.members[who] = Member(
            Combatant(who, request.fighter, request.lineup, setup.rules, setup.seed, self._hooks),
            InputBuffer(who),
            AnimationBridge(who, request.fighter.animation),
        )
        for kind in _KINDS:
            self._seat(address(kind, who), getattr(member, kind))

    def stop(self, who: int) -> None:
        del self.members[who]
        for kind in _KINDS:
            del self.recipients[address(kind, who)]

    def save(self, state: BattleState) -> None:
        state.members = {
            who: saving.save_member(each.combatant, each.buffer, each.bridge)
            for who, each in self.members.items()
        }
        saving.save_shared(state, self.referee, self._pool)

    def restore(self, state: BattleState) -> list[Envelope]:
        """Put every actor in its saved state. Gives the timers that follow from it."""

        def outbox(at: str) -> Outbox:
            return Outbox(self.recipients[at].products)

        lineup = saving.restore_shared(state, self.referee, self._pool, outbox(REFEREE))
        for who, saved in state.members.items():
            self.start(StartActors(who, saved.combatant.fighter, lineup))
            member = self.members[who]
            saving.restore_combatant(
                state, who, member.combatant, outbox(address("combatant", who))
            )
            saving.restore_buffer(saved.buffer, member.buffer)
            saving.restore_bridge(saved.bridge, member.bridge, outbox(address("bridge", who)))
        timers: list[Envelope] = []
        for each in self.recipients.values():
            timers += (made for made in each.products.made if isinstance(made, Envelope))
            each.products.made.clear()
        order = {name: place for place, name in enumerate(state.timer_order)}
        return sorted(timers, key=lambda each: order.get(saving.timer_name(each), 0))

    def subject(self, command: Command) -> int:
        """The combatant in the battle that a command is about, or 0."""
        return command.who if isinstance(command, About) and command.who in self.members else 0

    @staticmethod
    def entrance(command: Command, subject: int) -> str:
        """The actor that a command goes to first."""
        if not subject or type(command) in (Fact, Leave):
            return REFEREE
        return address(_ENTRANCES.get(type(command), "combatant"), subject)

    def _seat(self, at: str, actor: Actor) -> None:
        self.recipients[at] = Recipient(at, actor, Products(self._clock))
