"""The status pool as an actor: it records what the pool did, and answers only the referee."""

from collections.abc import Iterable
from typing import assert_never

from attrs import evolve

from tiltyard.messages import Expires, Reason, effects, mail
from tiltyard.messages.decisions import Countdown, Decay, Granting, LayerLoss, Redefining, Removal
from tiltyard.messages.landings import satisfies
from tiltyard.messages.state import BattleState, StatusInstance

from ..addresses import REFEREE
from ..outbox import Outbox
from .pool import StatusPool


class PoolActor:
    __slots__ = ("_pool",)

    due = None

    def __init__(self, battle: BattleState) -> None:
        self._pool = StatusPool(battle.pool, battle.rules.limits.statuses)
        if battle.referee.spawned:  # It goes on from a saved state.
            self._pool.begin()

    def handle(self, message: mail.ToPool, out: Outbox) -> None:
        pool = self._pool
        match message:
            case mail.PoolGrant():
                self._grant(message.grant, out)
            case mail.PoolDecay():
                counting = [each for each in pool.list() if each.definition.duration_settlements]
                run_out = pool.decay(counting)
                going = sum(not _sheds(each) for each in run_out)
                decayed = out.decide(Decay(Reason.DECAYED, len(counting), going))
                self._remove(run_out, Reason.EXPIRED, decayed, changed=counting)
            case mail.PoolCount(owner, numbers):
                counting = [each for each in pool.list(owner) if each.number in numbers]
                counted = out.decide(Countdown(Reason.COUNTED, owner, numbers))
                self._remove(pool.decay(counting), Reason.EXPIRED, counted, changed=counting)
            case mail.PoolRemove():
                self._remove(message.instances, message.reason, out)
            case mail.ChangeStatuses():
                self._change(message.who, message.effect, message.by, out)
            case mail.Redefine(new):
                about = new.owner, new.name, new.number, new.value, new.values or None
                taken = out.decide(Redefining(Reason.RELOADED, *about, new.owner_then))
                taken.send(REFEREE, mail.PoolReply(self._owners([pool.keep(new)])))
            case mail.PoolBegin():
                pool.begin()
            case mail.PoolEnd():
                self._remove(pool.end(), Reason.BATTLE_OVER, out)
            case _:
                assert_never(message)

    def _grant(self, grant: mail.AskGrant, out: Outbox) -> None:
        reason, before, after = self._pool.grant(grant, out.now)
        source, now = grant.attribution, after or before
        decision = Granting(
            reason,
            grant.who,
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
            remaining_before=before.left(out.now) if before else None,
        )
        if after:
            decision = evolve(
                decision,
                stacks=after.stacks,
                remaining=after.left(out.now),
                value=after.value,
                unit=after.definition.unit,
                duration=after.duration,
                values=after.values or None,
                origin=after.origin,
                clock=after.definition.stated_clock,
                owner_then=after.owner_then,
                layers=None if grant.layers == 1 else grant.layers,
            )
        if before and after and reason is Reason.REFRESHED:
            triggers = (*before.definition.triggers, *after.definition.triggers)
            renewed, redefined = (
                any(e.uses for e in triggers),
                after.definition is not before.definition,
            )
            decision = evolve(decision, renewed=renewed or None, redefined=redefined or None)
        elif reason is Reason.OUTDONE:
            decision = evolve(decision, value=grant.magnitude, values=grant.values or None)
        reply = mail.PoolReply(self._owners([after] if after else []), decision)
        out.decide(decision).send(REFEREE, reply)

    def _change(self, who: int, effect: effects.OnStatuses, by: int, out: Outbox) -> None:
        match effect:
            case effects.Remove():
                taken = tuple(each for each in self._pool.list(who) if _takes(effect, each, by))
                if not taken:
                    asked = effect.status or effect.kind or ""
                    out.decide(Removal(Reason.NOTHING_TO_REMOVE, who, asked))
                self._remove(taken, Reason.DISPELLED, out, layers=effect.layers)
            case _:
                assert_never(effect)

    def _remove(
        self,
        instances: tuple[StatusInstance, ...],
        reason: Reason,
        out: Outbox,
        *,
        layers: int | None = None,
        changed: Iterable[StatusInstance] = (),
    ) -> None:
        """Remove these, or so many `layers` of each. The reply also tells of those `changed`."""
        gone, cause = [], out
        for each in instances:
            if reason is Reason.EXPIRED and _sheds(each):
                cause = self._shed(each.with_left(each.duration, out.now), 1, reason, out)
            elif layers and layers < each.stacks:
                cause = self._shed(each, layers, reason, out)
            else:
                self._pool.remove(each)
                removal = Removal(reason, each.owner, each.name, each.number)
                cause = out.decide(removal)
                gone.append(mail.Gone(each, removal, cause.cause))
        reply = mail.PoolReply(self._owners(changed or instances), gone=tuple(gone))
        (cause if len(instances) == 1 else out).send(REFEREE, reply)

    def _shed(self, instance: StatusInstance, layers: int, reason: Reason, out: Outbox) -> Outbox:
        left = self._pool.keep(evolve(instance, stacks=instance.stacks - layers))
        about = left.owner, left.name, left.number
        return out.decide(LayerLoss(reason, *about, layers, left.stacks, left.left(out.now)))

    def _owners(self, changed: Iterable[StatusInstance]) -> dict[int, tuple[StatusInstance, ...]]:
        """By spawn number, so that their order does not depend on hidden instances."""
        return {owner: self._pool.list(owner) for owner in sorted({each.owner for each in changed})}


def _takes(remove: effects.Remove, instance: StatusInstance, by: int) -> bool:
    if remove.mine and instance.origin.by != by:
        return False
    if remove.kind is None:
        return instance.name == remove.status
    return any(satisfies(kind, remove.kind) for kind in instance.definition.kinds)


def _sheds(instance: StatusInstance) -> bool:
    """Whether it loses only a layer when its time has come."""
    return instance.definition.expires is Expires.LAYER and instance.stacks > 1
