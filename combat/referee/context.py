"""What the parts of the referee share, and how they ask other actors for something.

Each part is a generator. At a `yield` the referee waits until no message is in flight, so what
comes after it sees the whole result of what was sent before it, whatever order that took.
"""

from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from math import inf
from operator import itemgetter
from typing import TypeAlias, TypeVar

from tiltyard.messages import Reason, Rules, Sheet, Victory, mail
from tiltyard.messages.decisions import Granting, Rolling
from tiltyard.messages.ids import IdMemory
from tiltyard.messages.landings import Origin
from tiltyard.messages.state import BattleState, Delayed

from ..addresses import POOL, address
from ..dice import Dice
from ..hooks import HookCaller
from ..outbox import Clock, Outbox
from ..situation import Situation
from ..statuses.known import KnownStatuses
from ..statuses.triggers import Happening
from .roster import Roster
from .sustained import Sustained
from .tally import Tally

Item: TypeAlias = mail.Work | Delayed | Happening

T = TypeVar("T")
Asking: TypeAlias = Generator[None, None, T]
Steps: TypeAlias = Generator[None, None, None]

_REFILLING = (Reason.EXTENDED, Reason.REFRESHED)
_TURN = itemgetter(0)


def _reply_order(each: tuple[mail.Reply, Outbox]) -> tuple[int, bool]:
    """What a target's guards did came before the effect."""
    return getattr(each[0], "who", 0), type(each[0]) is not mail.Intercepted


class Agenda:
    """What waits to be resolved, in the order of the inputs that it stems from.

    Two items that stem from one input go in the order of their records.
    """

    __slots__ = ("_items",)

    def __init__(self) -> None:
        self._items: list[tuple[tuple[int, int], Item, Outbox]] = []

    def __bool__(self) -> bool:
        return bool(self._items)

    def add(self, stem: int, item: Item, out: Outbox) -> None:
        insort(self._items, ((stem, out.cause.seq), item, out), key=_TURN)

    def take(self, after: int = 0, before: float = inf) -> tuple[Item, Outbox] | None:
        """The first whose stem lies between these."""
        items = self._items
        place = bisect_right(items, after, key=lambda each: each[0][0]) if after else 0
        if place < len(items) and items[place][0][0] < before:
            return items.pop(place)[1:]
        return None


class Context:
    """The referee's state, and all that it keeps track of while it works.

    `fall` is a death or a departure that may have decided the battle, and `claims` has each side
    that an `end` effect has claimed it for. `unfinished` is what remains to be done for a landing
    if its last effect, which nobody waits for, gets a reply.
    """

    def __init__(self, battle: BattleState, hooks: HookCaller, clock: Clock) -> None:
        self.state = battle.referee
        self.ids = IdMemory(battle)
        self.hooks = hooks
        self.clock = clock
        self.over = battle.outcome is not None
        self.roster = Roster(each.combatant for each in battle.members.values())
        self.statuses = KnownStatuses(battle.pool, battle.tick)
        self.sustained = Sustained(battle)
        self.delayed_by = Counter(each.landing.origin.by for each in self.state.delayed)
        self.agenda = Agenda()
        self.tally = Tally(self.state)
        self.dice = Dice(battle.seed, "referee", self.state.rolls)
        self.replies: list[tuple[mail.Reply, Outbox]] = []
        self.releases: dict[int, Outbox] = {}
        self.unfinished: Steps | None = None
        self.fall: Outbox | None = None
        self.claims: dict[str, Outbox] = {}
        # The instances that will count the turn under way.
        self.counting = self.state.open_turn.counting if self.state.open_turn else []
        self._battle = battle

    @property
    def rules(self) -> Rules:
        """Those in force."""
        return self._battle.rules

    @rules.setter
    def rules(self, rules: Rules) -> None:
        self._battle.reload(rules)

    def take_replies(self) -> list[tuple[mail.Reply, Outbox]]:
        """In spawn order, whatever order they came in."""
        replies, self.replies = self.replies, []
        if len(replies) > 1:
            replies.sort(key=_reply_order)
        return replies

    def tell_everybody(self, message: mail.Message, out: Outbox) -> None:
        for seat in self.roster.seats.values():
            out.send(seat.address, message)

    def release(self, combatants: Iterable[int]) -> None:
        """Let go those of their queued presses that are ready."""
        for who in sorted(combatants):
            if (ready := self.releases.pop(who, None)) and who in self.roster.seats:
                ready.send(address("buffer", who), mail.ReleaseNow())

    def sheets(
        self, combatants: Iterable[int], out: Outbox, instances: bool = False
    ) -> Asking[dict[int, Sheet]]:
        """Those of them that are in the battle, as they are now."""
        told = yield from self.describe(dict.fromkeys(combatants, mail.Describe(instances)), out)
        return {who: each.sheet for who, each in told.items()}

    def describe(
        self, questions: Mapping[int, mail.Describe], out: Outbox
    ) -> Asking[dict[int, mail.Described]]:
        if not (asked := sorted(self.roster.seats.keys() & questions.keys())):
            return {}
        for who in asked:
            out.send(self.roster.seats[who].address, questions[who])
        yield
        replies = (reply for reply, _ in self.take_replies())
        return {each.who: each for each in replies if isinstance(each, mail.Described)}

    def ask_pool(self, request: mail.ToPool, out: Outbox) -> Asking[mail.PoolReply]:
        """The pool's reply, once the owners have taken in what they now have."""
        out.send(POOL, request)
        yield
        [(reply, replied)] = self.take_replies()
        assert isinstance(reply, mail.PoolReply)
        granted = reply.granted
        if type(request) is mail.Redefine or (granted and granted.redefined):
            self.statuses.catch_up(out.now)
        self.statuses.learn(reply.owners)
        if granted:
            self._note_grant(granted)
        for each in reply.gone:
            self.tally.add(each.removal)
        refilled = granted.instance if granted and granted.reason in _REFILLING else None
        for owner, instances in reply.owners.items():
            if seat := self.roster.seats.get(owner):
                replied.send(seat.address, mail.Statuses(instances, refilled))
        if reply.owners:
            yield
        return reply

    def _note_grant(self, grant: Granting) -> None:
        self.tally.add_grant(grant)
        if grant.renewed and grant.instance:
            self.state.renew_uses(grant.instance)
        if grant.restarts and grant.instance in self.counting:
            self.counting.remove(grant.instance)

    def verdict(self) -> list[str] | None:
        """If judging victory now would end the battle: the sides that claim it, or else stand.

        A claim wins under any rules. The last side standing wins only if there has been another.
        """
        if self.claims:
            return list(self.claims)
        if self.fall and self.rules.victory is Victory.LAST_SIDE:
            standing = self.roster.standing()
            if not standing or len(standing) == 1 < len(self.state.sides):
                return standing
        return None

    def situation(self, origin: Origin) -> Situation:
        """For an expression of the referee's. Call `record_dice` after it."""
        return Situation.of(origin, self.rules, self.dice, self.clock)

    def record_dice(self, out: Outbox) -> None:
        if count := self.dice.rolls - self.state.rolls:
            self.state.rolls = self.dice.rolls
            out.decide(Rolling(Reason.ROLLED, None, count, self.dice.rolls))
