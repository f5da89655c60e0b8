"""The parts that decisions are made of: what was compared, counted or traced."""

from collections.abc import Mapping
from typing import TypeAlias

from attrs import frozen

from .reasons import Reason
from .scalars import CommandId
from .statuses import Before, Modifies, Operation, StatusClock, Unit

# What an expression read and rolled, by the text of each: `caster.crit`, `chance(caster.crit)`.
# Terms and values have the same form. A number that is not whole is a text, such as "3/4".
Reads: TypeAlias = Mapping[str, int | str]


@frozen
class Outranked:
    """A running instance's priority is above 0 and at least the newcomer's."""

    running: str
    action: int
    running_priority: int
    priority: int
    reason: Reason = Reason.PRIORITY_BLOCKED


@frozen
class Holder:
    """One line of a tag ledger. A fixed tag has no source."""

    tag: str
    source: str | None = None
    until: int | None = None


@frozen
class TagsForbid:
    """`missing` from `all`, nothing of `none_of_any`, or `forbidden` tags and who holds them."""

    missing: tuple[str, ...]
    none_of_any: tuple[str, ...]
    forbidden: tuple[Holder, ...]
    reason: Reason = Reason.TAGS_BLOCKED


@frozen
class HealthForbids:
    """`below` and `at_least` are percentages of `max_health`."""

    health: int
    max_health: int
    below: int | None
    at_least: int | None
    reason: Reason = Reason.HEALTH_BLOCKED


@frozen
class Unaffordable:
    """Of each resource that falls short, what the ability needs and what the combatant has."""

    needs: Mapping[str, int]
    has: Mapping[str, int]
    reason: Reason = Reason.CANNOT_AFFORD


@frozen
class CoolingDown:
    """The tick and the round at which the `group` has a charge again."""

    group: str
    ready_at: int | None
    ready_round: int | None
    reason: Reason = Reason.ON_COOLDOWN


@frozen
class BadTarget:
    """`problem` is `unknown`, `dead`, `alive` or `wrong_side`; or with no target, `nobody_dead`."""

    target: int
    problem: str
    may_target: str
    reason: Reason = Reason.BAD_TARGET


@frozen
class Crowded:
    """So many abilities are running already."""

    limit: int
    reason: Reason = Reason.TOO_MANY


@frozen
class Incalculable:
    """The expression under one of the ability's keys has no value."""

    key: str
    error: str
    reason: Reason = Reason.FAILED


@frozen
class BadParam:
    """The press gave a param that the ability lacks, or a `value` outside its `bounds`."""

    name: str
    value: int
    bounds: tuple[int, ...] | None
    reason: Reason = Reason.BAD_PARAMS


@frozen
class IfUnmet:
    """The ability's `if`, and what that `reads`."""

    formula: str
    reads: Reads
    reason: Reason = Reason.CONDITION_UNMET


@frozen
class Vetoed:
    """The host's check hook has said `why` not."""

    hook: str
    why: str
    reason: Reason = Reason.VETOED


@frozen
class Unable:
    """It is `dead`, `not_your_turn` or an `unknown_ability`: there was nothing to compare."""

    reason: Reason


Blocker = (
    Outranked
    | TagsForbid
    | HealthForbids
    | Unaffordable
    | CoolingDown
    | BadTarget
    | Crowded
    | Incalculable
    | BadParam
    | IfUnmet
    | Vetoed
    | Unable
)


@frozen
class Attribution:
    """Where one grant came from. `input` is the `seq` at which its fact entered."""

    source: str
    cell: str | None
    round: int
    issuer: int
    fact: CommandId | None = None
    input: int | None = None
    via: str | None = None


@frozen
class Modifier:
    """One status instance's part in a hit."""

    who: int
    status: str
    instance: int
    modifies: Modifies
    unit: Unit
    value: int


@frozen
class Contribution:
    """One modifier's part in an attribute: its `value` for each of so many `layers`.

    It is `outdone` by a stronger instance of its group, or by a newer `set`.
    """

    status: str
    instance: int
    operation: Operation
    value: int
    layers: int
    group: str | None = None
    outdone: bool | None = None


@frozen
class Change:
    """A trigger that came `before` has changed an amount from what it `was` to another."""

    status: str
    instance: int
    before: Before
    was: int
    to: int


@frozen
class Terms:
    """Each term of the default damage formula.

    `output` and `defence` are percentages, after clamping.
    """

    base: int
    flat: int
    output: int
    defence: int
    armour: int
    die: int | None
    halved: bool
    statuses: tuple[Modifier, ...]


@frozen
class StatusLine:
    """One status instance, as a snapshot lists it. A shield has `absorbed` some of its value.

    `remaining` counts settlements unless it has another `clock`, and is None if it is permanent.
    """

    status: str
    instance: int
    stacks: int
    remaining: int | None
    value: int
    absorbed: int | None = None
    clock: StatusClock | None = None
