"""What a hit, a heal or a removal means to the statuses of those concerned."""

from tiltyard.messages import On, mail
from tiltyard.messages.decisions import Healing, Hit
from tiltyard.messages.evidence import Terms
from tiltyard.messages.landings import NEW_CHAIN, NOBODY, Cause, Chain, Event, Origin

from ..statuses.triggers import Happening
from .context import Context


def happening(
    context: Context,
    on: On,
    who: int,
    other: int | None,
    event: Event,
    cause: Cause,
    stem: Cause,
    chain: Chain | None = None,
    fatal: bool = False,
) -> list[Happening]:
    """Nothing, for one who has no trigger for it."""
    if not context.statuses.heeds(who, on):
        return []
    side, statuses = context.roster.side_of(who), context.statuses.of(who)
    return [Happening(on, who, side, other, statuses, event, cause, stem, chain, fatal)]


def of_hit(context: Context, hit: Hit, origin: Origin, cause: Cause) -> list[Happening]:
    """Call it while the victim still has the statuses that it had as the blow arrived."""
    terms = {} if hit.terms is None or isinstance(hit.terms, Terms) else hit.terms
    lost, fatal = hit.before - hit.health, hit.health == 0
    event = Event(hit.via, hit.amount, lost, bool(hit.periodic), hit.types or (), terms)
    about = event, cause, origin.stem, origin.chain or NEW_CHAIN, fatal
    attacker = NOBODY if hit.by == hit.who else hit.by
    found = []
    for suffered, dealt in ((On.HURT, On.HIT), (On.DEATH, On.KILL))[: 1 + fatal]:
        found += happening(context, suffered, hit.who, attacker, *about)
        found += happening(context, dealt, attacker, hit.who, *about)
    return found


def of_heal(context: Context, healing: Healing, origin: Origin, cause: Cause) -> list[Happening]:
    if not healing.amount:
        return []
    event = Event(healing.via, healing.amount, periodic=bool(origin.periodic))
    about = event, cause, origin.stem, origin.chain or NEW_CHAIN
    return happening(context, On.HEALED, healing.who, healing.by, *about)


def removals(
    context: Context, reply: mail.PoolReply, origin: Origin | None = None, side: str | None = None
) -> list[Happening]:
    """`origin` is the effect's that took them, if any. `side` is an owner's who has left."""
    return [
        Happening(
            On.REMOVED,
            gone.instance.owner,
            side or context.roster.side_of(gone.instance.owner),
            gone.instance.owner,
            (gone.instance,),
            Event(origin.via if origin else gone.instance.name, reason=gone.removal.reason),
            gone.cause,
            (origin or gone.instance.origin).stem,
            (origin.chain or NEW_CHAIN) if origin else None,
        )
        for gone in reply.gone
        if On.REMOVED in gone.instance.definition.heeds
    ]
