"""A battle's actors, by address."""

from attrs import define, frozen

from tiltyard.combat.bridge import AnimationBridge
from tiltyard.combat.buffer import InputBuffer
from tiltyard.combat.combatant import Combatant
from tiltyard.combat.hooks import HookCaller
from tiltyard.combat.outbox import (
    POOL,
    REFEREE,
    Actor,
    Clock,
    Desk,
    Envelope,
    Hire,
    Outbox,
    address,
)
from tiltyard.combat.pool_actor import PoolActor
from tiltyard.combat.referee import Referee
from tiltyard.messages import Command, Fact, Leave, Look, ProposeFinish, ProposeMarker
from tiltyard.messages.commands import About

from .setup import Setup


@define(eq=False)
class Post:
    """One actor at its desk."""

    address: str
    actor: Actor
    desk: Desk

    def deliver(self, envelope: Envelope) -> None:
        """Run the handler. Its products stay with the envelope until the wave is merged."""
        desk = self.desk
        self.actor.handle(envelope.message, Outbox(desk, envelope.cause.record, envelope.ticket))
        envelope.products = desk.products.copy()
        desk.products.clear()


@frozen
class Member:
    """The three actors of one combatant."""

    combatant: Combatant
    buffer: InputBuffer
    bridge: AnimationBridge


_KINDS = ("combatant", "buffer", "bridge")
_ENTRANCES: dict[type, str] = {Look: "buffer", ProposeMarker: "bridge", ProposeFinish: "bridge"}


class Cast:
    __slots__ = ("_clock", "_hooks", "_setup", "members", "posts", "referee")

    def __init__(self, setup: Setup, clock: Clock, hooks: HookCaller) -> None:
        self.posts: dict[str, Post] = {}
        self.members: dict[int, Member] = {}
        self.referee = Referee(setup.rules, hooks)
        self._setup = setup
        self._clock = clock
        self._hooks = hooks
        self._seat(REFEREE, self.referee)
        self._seat(POOL, PoolActor(setup.rules.limits.statuses))

    def hire(self, hire: Hire) -> None:
        who, setup = hire.who, self._setup
        member = self.members[who] = Member(
            Combatant(who, hire.fighter, hire.lineup, setup.rules, setup.seed, self._hooks),
            InputBuffer(who),
            AnimationBridge(who, hire.fighter.animation),
        )
        for kind in _KINDS:
            self._seat(address(kind, who), getattr(member, kind))

    def retire(self, who: int) -> None:
        del self.members[who]
        for kind in _KINDS:
            del self.posts[address(kind, who)]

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
        self.posts[at] = Post(at, actor, Desk(self._clock))
