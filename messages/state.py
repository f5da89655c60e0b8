"""A battle at rest, as plain data: what each actor owns, and what delivery remembers.

`battle.save()` gives it, a battle can go on from it, and a log's records add up to it. Whatever can
be derived, such as the actors' alarms, is left out. The few methods keep books and decide
nothing, so that the rules and the readers of logs can share them.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TypeAlias

from attrs import Factory, astuple, define, evolve, field, frozen

from .abilities import USUAL_PACE, Ability, Cue
from .commands import About, Command, Fact, Plan, Press
from .decisions import Granting, Outcome
from .definitions import Fighter, Rules
from .evidence import Attribution, Reads, StatusLine
from .landings import Cause, Landing, Origin, Sheet
from .reasons import Reason
from .records import Record
from .scalars import CommandId, Meta, Phase, SideName, Visible
from .statuses import MAX_HEALTH, Status

STATE_FORMAT = 2

BUFFER = "buffer"  # the name under which an input buffer listens, which no host may use

# What would grow for ever keeps only its latest. The log has it all.
ENDINGS_REMEMBERED = 32
GRANTS_KEPT = 64
GRANTS_BETWEEN_ROUNDS = 128


# ---- Secrets

# Added to the count of an owner's hidden statuses, so that each class has numbers of its own.
_FIRST_SIDE_ALIAS, _FIRST_OWNER_ALIAS = 10**9, 2 * 10**9


@frozen
class Unseen:
    """How many of somebody's actions or statuses have been hidden from its allies and its rivals.

    Viewers are shown numbers that leave those out, as a gap would give them away.
    """

    by_allies: int = 0
    by_rivals: int = 0


def _counted(unseen: Unseen | None, visible: Visible | None) -> Unseen | None:
    """With one more thing, if that is hidden."""
    if visible is None or visible is Visible.ALL:
        return unseen
    so_far = unseen or Unseen()
    return Unseen(so_far.by_allies + (visible is Visible.OWNER), so_far.by_rivals + 1)


# ---- A combatant


@define
class Instance:
    """One run of an ability as it was defined then, its `activation` record, and its `stem`.

    `landed` counts the cues that have landed; `early` lists those proposed before their tick.
    `listeners` is False for one whose unsubscribe overtook its subscribe.
    """

    action: int
    name: str
    ability: Ability
    button: str
    target: int | None
    started: int
    cause: Cause
    stem: Cause
    pace: int = USUAL_PACE
    unseen: Unseen | None = None  # of its owner's actions, up to this one
    planned: Cause | None = None  # the `plan` record, if one named its target
    values: Reads | None = None
    landed: int = 0
    early: tuple[int, ...] = ()
    listeners: dict[str, bool] = Factory(dict)

    @property
    def cues(self) -> tuple[Cue, ...]:
        return self.ability.cues if self.pace == USUAL_PACE else self.ability.timeline(self.pace)

    @property
    def ends(self) -> int:
        return self.started + self.cues[-1].at

    @property
    def clip(self) -> str:
        return self.ability.clip or self.name


@frozen
class TagHold:
    """One source's hold on one tag, and its `hold` record."""

    tag: str
    source: str
    until: int | None
    cause: Cause
    visible: Visible | None = None


@frozen
class CooldownState:
    """Charges come back one after another, so it is enough to know when one is, and all are."""

    ready: int = 0
    full: int = 0


@define
class CombatantState:
    """`attributes` has every value, and `added` what effects have added to the bases.

    `share` is the exact part of its maximum that its health stands for, from a change of the
    maximum until the next change of health. `holds` and `fixed` are in the order that they came.
    `finishing` are past their length, and count for nothing but await their animation's finish.
    """

    who: int
    fighter: Fighter
    health: int
    attributes: dict[str, int]
    resources: dict[str, int]
    fixed: list[str]
    summoner: int | None = None
    alive: bool = True
    revived: Cause | None = None  # the record of its latest revival
    share: tuple[int, int] | None = None
    added: dict[str, int] = Factory(dict)
    holds: list[TagHold] = Factory(list)
    timed: int = 0  # how many timed holds effects have placed
    absorbed: dict[int, int] = Factory(dict)  # by shield instance
    rolls: int = 0
    action: int = 0
    unseen: Unseen | None = None  # of its actions
    running: dict[int, Instance] = Factory(dict)
    finishing: dict[int, Instance] = Factory(dict)
    cooldowns: dict[str, CooldownState] = Factory(dict)  # by group, in ticks
    round_cooldowns: dict[str, CooldownState] = Factory(dict)
    endings: dict[int, Reason] = Factory(dict)  # of the latest instances
    forgotten: int = 0  # the highest action whose ending is no longer among them

    @property
    def max_health(self) -> int:
        return self.attributes[MAX_HEALTH]

    @property
    def max_resources(self) -> dict[str, int]:
        return {**self.fighter.resources, **self.fighter.max_resources}

    def extend_hold(self, source: str, tag: str, until: int | None) -> None:
        for place, each in enumerate(self.holds):
            if (each.source, each.tag) == (source, tag):
                self.holds[place] = evolve(each, until=until)

    def set_health(self, health: int) -> None:
        if health != self.health:
            self.health, self.share = health, None

    def next_action(self, ability: Ability) -> int:
        """Take the next id: for a start of that ability, or for the idle clip that follows it."""
        self.action += 1
        if ability.visible:
            self.unseen = _counted(self.unseen, ability.visible)
        return self.action

    def start_cooldown(
        self, group: str, ability: Ability, ticks: int, now: int, round: int
    ) -> None:
        for cooldowns, at, length in (
            (self.cooldowns, now, ticks),
            (self.round_cooldowns, round, ability.cooldown_rounds),
        ):
            if length:
                full = max(cooldowns.get(group, CooldownState()).full, at) + length
                cooldowns[group] = CooldownState(full - (ability.charges - 1) * length, full)

    def keep_share(self) -> tuple[int, int]:
        """Call this before the maximum of the living changes."""
        self.share = self.share or Fraction(self.health, self.max_health).as_integer_ratio()
        return self.share

    def remember_ending(self, action: int, ending: Reason) -> None:
        self.endings[action] = ending
        if len(self.endings) > ENDINGS_REMEMBERED:
            oldest = min(self.endings)
            del self.endings[oldest]
            self.forgotten = max(self.forgotten, oldest)


# ---- Its input buffer


@frozen
class Window:
    """The phase that a running instance's window has reached."""

    action: int
    ability: str
    priority: int
    phase: Phase


@frozen
class Queued:
    """A press, the ability that it meant, and the `seq` of its input."""

    press: Press
    ability: str
    priority: int
    input: int | None


@define
class BufferState:
    """`passed` is the last action whose window it has let go of."""

    window: Window | None = None
    queued: Queued | None = None
    passed: int = 0


# ---- Its animation bridge


@frozen
class Timeline:
    """A clip that the server plays, the tick at which it `ends`, and its `presentation` record."""

    clip: str
    ends: int
    cause: Cause


@define
class BridgeState:
    shown: int = 0
    transitions: int = 0
    timelines: dict[int, Timeline] = Factory(dict)  # by action


@define
class Member:
    """The three actors of one combatant."""

    combatant: CombatantState
    buffer: BufferState = Factory(BufferState)
    bridge: BridgeState = Factory(BridgeState)


# ---- The status pool


@frozen
class StatusInstance:
    """One status on one combatant, with the definition that it copied when it was `created`.

    Its clock is so many settlements or turns `remaining`, or runs `until` a tick. `duration`,
    `magnitude`, the modifiers' `values` and the `origin` of its payouts are its latest grant's.
    """

    number: int
    owner: int
    name: str
    definition: Status
    created: int
    origin: Origin
    stacks: int = 1
    remaining: int | None = None
    until: int | None = None
    duration: int | None = None
    magnitude: int = 0
    values: tuple[int, ...] = ()
    grants: tuple[Attribution, ...] = ()
    earlier_grants: int = 0
    alias: int | None = None  # the number that players are shown, if that is another
    owner_then: Sheet | None = None  # as the grant saw it, if modifiers follow the owner
    taunt: int | None = None  # Of its owner's taunts, the latest granted has the highest.

    @property
    def value(self) -> int:
        return self.stacks * self.magnitude

    def left(self, now: int) -> int | None:
        """In the unit of its clock."""
        return self.remaining if self.until is None else max(0, self.until - now)

    def with_left(self, left: int | None, now: int) -> "StatusInstance":
        if left is not None and self.definition.duration_ticks:
            return evolve(self, until=now + left)
        return self if left == self.remaining else evolve(self, remaining=left)

    def successor(self, definition: Status | None) -> Status | None:
        """What it would take if the rules now had this definition. None if it would keep its own.

        It stays as visible as it began, and never changes its kind of clock.
        """
        own = self.definition
        if definition is own or definition is None or definition.clock is not own.clock:
            return None
        if definition.visible is not own.visible:
            definition = evolve(definition, visible=own.visible)
        return None if definition == own else definition

    def with_grant(self, attribution: Attribution) -> "StatusInstance":
        grants = (*self.grants, attribution)
        earlier = self.earlier_grants + (len(grants) > GRANTS_KEPT)
        return evolve(self, grants=grants[-GRANTS_KEPT:], earlier_grants=earlier)

    def line(self, now: int, absorbed: int | None = None) -> StatusLine:
        left, clock = self.left(now), self.definition.stated_clock
        return StatusLine(self.name, self.number, self.stacks, left, self.value, absorbed, clock)


@define
class PoolState:
    """`owned` has each owner's instances by number, oldest first, and no owner that has none."""

    created: int = 0
    owned: dict[int, dict[int, StatusInstance]] = Factory(dict)
    hidden: int = 0  # of those that were created
    unseen: dict[int, Unseen] = Factory(dict)  # of each owner's

    def create(
        self, owner: int, name: str, definition: Status, now: int, origin: Origin
    ) -> StatusInstance:
        """The next instance. The caller winds its clock, and puts it among the `owned`."""
        self.created += 1
        alias = self.created - self.hidden if self.hidden else None
        if definition.hidden and (unseen := _counted(self.unseen.get(owner), definition.visible)):
            self.hidden, self.unseen[owner] = self.hidden + 1, unseen
            alias = _FIRST_OWNER_ALIAS + unseen.by_allies
            if definition.visible is Visible.SIDE:
                alias = _FIRST_SIDE_ALIAS + unseen.by_rivals - unseen.by_allies
        return StatusInstance(self.created, owner, name, definition, now, origin, alias=alias)

    def as_latest(self, instance: StatusInstance) -> StatusInstance:
        """An instance that has just had a grant. If it taunts, it goes ahead of the others."""
        if not instance.definition.taunts:
            return instance
        others = self.owned.get(instance.owner, {}).values()
        return evolve(instance, taunt=1 + max((each.taunt or 0 for each in others), default=0))


# ---- The referee


@frozen
class WaitingFact:
    """`side` is kept because the issuer may have left by the time that the fact is settled."""

    fact: Fact
    side: SideName
    attribution: Attribution
    cause: Cause


@frozen
class Delayed:
    """A landing that waits until it is `due`, and its `delay` record."""

    due: int
    landing: Landing
    cause: Cause


@frozen
class TriggerUse:
    """A trigger that has a cooldown or counts its uses has fired so many `times`."""

    times: int = 0
    ready: int = 0


@define
class OpenTurn:
    """The turn that a settlement of so many `facts` waits for, and its `turn` record.

    It times out at the tick `until`. The turns of those who are `next` follow. The instances that
    are `counting` will count it.
    """

    who: int
    until: int | None
    next: tuple[int, ...]
    counting: list[int]
    facts: int
    cause: Cause


@define
class RefereeState:
    """`sides` have been in the battle. `delayed` is in the order that they are due and were made.

    `grants` are those since the last settlement, for the next one's breakdown.
    """

    spawned: int = 0
    sides: list[SideName] = Factory(list)
    rolls: int = 0
    delayed: list[Delayed] = Factory(list)
    triggers: dict[int, dict[int, TriggerUse]] = Factory(dict)  # by instance, and by place
    plans: dict[int, Plan] = Factory(dict)
    planned: dict[int, Cause] = Factory(dict)  # the record of each of those
    facts: list[WaitingFact] = Factory(list)
    grants: list[Granting] = Factory(list)
    earlier_grants: int = 0
    open_turn: OpenTurn | None = None

    def renew_uses(self, instance: int) -> None:
        """Its triggers' cooldowns run on."""
        if uses := self.triggers.get(instance):
            self.triggers[instance] = {at: TriggerUse(0, use.ready) for at, use in uses.items()}

    def drop_plan(self, who: int) -> Plan | None:
        self.planned.pop(who, None)
        return self.plans.pop(who, None)

    def take_plans(self, of: Iterable[int]) -> dict[int, tuple[Plan, Cause | None]]:
        """Take out the plans of these combatants, each with its record, for their turns."""
        whose = [who for who in of if who in self.plans]
        return {who: (self.plans.pop(who), self.planned.pop(who, None)) for who in whose}

    def put_back(self, plans: Mapping[int, tuple[Plan, Cause | None]], of: Iterable[int]) -> None:
        """While a settlement waits, those whose turns are yet to come may plan again."""
        for who in sorted(plans.keys() & set(of)):
            self.plans[who], cause = plans[who]
            self.planned |= {who: cause} if cause else {}

    def note_grant(self, grant: Granting) -> None:
        self.grants.append(grant.as_line())
        if len(self.grants) > GRANTS_BETWEEN_ROUNDS:
            del self.grants[0]
            self.earlier_grants += 1


# ---- The ids of commands. `ids.py` says how they are kept.


def id_key(command: Command) -> str:
    """A command's id with the number of its combatant. A fact's id belongs to no combatant."""
    who = command.who if isinstance(command, About) and type(command) is not Fact else 0
    return key_for(command.id, who)


def key_for(id: CommandId | None, who: int = 0) -> str:
    """The number 7 and the text "7" are different ids, so they get different keys."""
    return f"{who}:{id}" if isinstance(id, str) else f"{who}#{id}"


@frozen
class Remembered:
    """A command with an id, the `seq` of its input, its answer, and a queued press's verdict."""

    command: Command
    input: int
    answer: Record | None = None
    verdict: Record | None = None


LatestIds: TypeAlias = dict[str, Remembered]


@frozen
class IdPage:
    """Remembered commands, compressed. `lines` has the number of each one's line, by `id_key`.

    `last` is the `seq` of the latest input or verdict among them. If nothing is `packed`, it is
    known only that the ids were used.
    """

    lines: Mapping[str, int]
    last: int
    packed: bytes


@define
class IdBook:
    """Both `latest` and `pages` have their oldest first."""

    latest: LatestIds = Factory(dict)
    pages: list[IdPage] = Factory(list)

    def count(self) -> int:
        return len(self.latest) + sum(len(page.lines) for page in self.pages)


@define
class RememberedIds:
    """The books of `players` and `hosts` go by the number of the combatant that they are about."""

    players: dict[int, IdBook] = Factory(dict)
    hosts: dict[int, IdBook] = Factory(dict)
    facts: IdBook = Factory(IdBook)


def _by_value(rules: Rules) -> tuple[object, ...]:
    """`Rules` compare by identity, and two states that hold equal rules should be equal."""
    return astuple(rules, recurse=False)


@define(kw_only=True)
class BattleState:
    """A battle's whole state, as `save` gives it. `records` is the next record's `seq`.

    Its `rules` are those in force, after any reload. `to_json` turns it into JSON with a
    `state_format`, and `read_state` reads that back.
    """

    id: str
    seed: int
    meta: Meta = None
    rules: Rules = field(eq=_by_value)
    records: int = 1
    tick: int = 0
    round: int = 1
    outcome: Outcome | None = None
    members: dict[int, Member] = Factory(dict)
    pool: PoolState = Factory(PoolState)
    referee: RefereeState = Factory(RefereeState)
    ids: RememberedIds = Factory(RememberedIds)
    hook_calls: int = 0
    had_secrets: bool = False  # in rules that a reload has replaced

    @property
    def has_secrets(self) -> bool:
        """Whether its rules hide an ability or a status, or ever have."""
        return self.had_secrets or bool(self.rules.secrets)

    def reload(self, rules: Rules) -> None:
        self.rules, self.had_secrets = rules, self.has_secrets

    def remove_member(self, who: int) -> None:
        del self.members[who]
        self.pool.unseen.pop(who, None)
