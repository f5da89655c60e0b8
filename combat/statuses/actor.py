"""The status pool as an actor: it records what the pool did, and answers only the referee."""

from collections.abc import Iterable
from typing import assert_never

from tiltyard.messages import Reason, mail
from tiltyard.messages.decisions import Decay, Granting, Removal

from ..addresses import REFEREE
from ..outbox import Outbox
from .pool import StatusPool


class PoolActor:
    __slots__ = ("_pool",)

    def __init__(self, most_per_owner: int) -> None:
        self._pool = StatusPool(most_per_owner)

    def handle(self, message: mail.ToPool, out: Outbox) -> None:
        pool = self._pool
        match message:
            case mail.PoolGrant():
                self._grant(message, out)
            case mail.PoolList():
                out.send(REFEREE, mail.PoolReply(instances=pool.list()))
            case mail.PoolDecay():
                before = pool.list()
                gone = pool.decay()
                decayed = out.decide(Decay(Reason.DECAYED, len(before), len(gone)))
                self._removed(gone, Reason.EXPIRED, before, decayed)
            case mail.PoolRemove():
                gone = pool.remove(
                    *(each for each in pool.list(message.owner) if _is(each, message))
                )
                if message.status and not gone:
                    out.decide(Removal(Reason.NOTHING_TO_REMOVE, message.owner, message.status))
                self._removed(gone, message.reason, gone, out)
            case mail.PoolBegin():
                pool.begin()
                out.send(REFEREE, mail.PoolReply())
            case mail.PoolEnd():
                gone = pool.end()
                self._removed(gone, Reason.BATTLE_OVER, gone, out)
            case _:
                assert_never(message)

    def _grant(self, grant: mail.PoolGrant, out: Outbox) -> None:
        reason, before, after = self._pool.grant(grant)
        source, now = grant.attribution, after or before
        decision = Granting(
            reason,
            grant.owner,
            grant.status,
            source.source,
            source.cell,
            source.round,
            source.issuer,
            source.fact,
            source.input,
            source.via,
            instance=now.number if now else None,
            max_stack=grant.definition.max_stack if now and grant.definition else None,
            stacks_before=before.stacks if before else None,
            remaining_before=before.remaining if before else None,
            stacks=after.stacks if after else None,
            remaining=after.remaining if after else None,
            value=after.value if after else None,
            unit=after.row.unit if after else None,
        )
        reply = mail.PoolReply((decision,), self._owners([after] if after else []))
        out.decide(decision).send(REFEREE, reply)

    def _removed(
        self,
        gone: tuple[mail.StatusInstance, ...],
        reason: Reason,
        changed: Iterable[mail.StatusInstance],
        out: Outbox,
    ) -> None:
        lines = tuple(Removal(reason, each.owner, each.row.effect_id, each.number) for each in gone)
        records = [out.decide(line) for line in lines]
        cause = records[0] if len(records) == 1 else out
        cause.send(REFEREE, mail.PoolReply(lines, self._owners(changed), gone))

    def _owners(
        self, changed: Iterable[mail.StatusInstance]
    ) -> dict[int, tuple[mail.StatusInstance, ...]]:
        return {
            owner: self._pool.list(owner) for owner in dict.fromkeys(each.owner for each in changed)
        }


def _is(instance: mail.StatusInstance, wanted: mail.PoolRemove) -> bool:
    if spent := wanted.spent:  # A layer granted since the shield broke keeps it up.
        return (instance.number, instance.stacks) == (spent.number, spent.stacks)
    return wanted.status in (None, instance.row.effect_id)
