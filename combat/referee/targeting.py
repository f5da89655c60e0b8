"""The referee's targeting: who gets which effects, and who must hear when a channel ends."""

from attrs import evolve

from tiltyard.messages import Reason, To, effects
from tiltyard.messages.decisions import Miss
from tiltyard.messages.mail import Deliver, Fire, Horizon, Origin
from tiltyard.messages.scalars import MAX_EXACT_INT

from ..hooks import HookCaller, Selection
from ..outbox import Outbox
from .roster import Roster


def _meant_kindly(effect: effects.Effect, fired: tuple[effects.Effect, ...]) -> bool:
    """With nobody named `single` falls on an enemy, which a heal and what goes with it must not."""
    if isinstance(effect, (effects.Damage, effects.Heal)):
        return isinstance(effect, effects.Heal)
    aimed = {type(each) for each in fired if each.to is To.SINGLE}
    return effects.Heal in aimed and effects.Damage not in aimed


class Targeting:
    __slots__ = ("_channels", "_hooks", "_horizons", "_roster", "over")

    def __init__(self, roster: Roster, hooks: HookCaller) -> None:
        self.over = False
        self._roster = roster
        self._hooks = hooks
        self._horizons: dict[int, Horizon] = {}
        self._channels: dict[int, dict[tuple[int, int], None]] = {}  # owner -> (action, target)

    def fire(self, fire: Fire, out: Outbox) -> None:
        """Choose targets now, and send each its effects together and in order."""
        origin = fire.origin
        bundles: dict[int, list[effects.Effect]] = {}
        selected: dict[str, tuple[int, ...]] = {}
        for effect in fire.effects:
            if self.over:
                targets: tuple[int, ...] = ()
            elif effect.selector is None:
                targets = self._targets(effect, fire)
            else:
                if effect.selector not in selected:
                    selected[effect.selector], out = self._select(effect.selector, fire, out)
                targets = selected[effect.selector]
            if not targets:
                reason = Reason.BATTLE_OVER if self.over else Reason.NO_TARGET
                out.decide(Miss(reason, fire.target or None, origin.by, origin.via, effect.do))
            for who in targets:
                bundles.setdefault(who, []).append(effect)
        if origin.depth and bundles:
            origin = evolve(origin, budget=origin.budget // sum(map(len, bundles.values())))
        for who, bundle in bundles.items():
            horizon = self._track(origin, who) if any(map(effects.channels, bundle)) else None
            out.send(self._roster.seats[who].address, Deliver(tuple(bundle), origin, horizon))

    def lapse(self, horizon: Horizon, out: Outbox) -> None:
        """Pass the end of a channel on to everybody whom it was aimed at."""
        known = self._horizons.get(horizon.who)
        if known and known.version >= horizon.version:
            return
        self._horizons[horizon.who] = horizon
        channels = self._channels.get(horizon.who, {})
        for action, target in [each for each in channels if horizon.has_ended(each[0])]:
            del channels[action, target]
            if seat := self._roster.seats.get(target):
                out.send(seat.address, horizon)

    def forget(self, who: int) -> None:
        self._horizons.pop(who, None)
        self._channels.pop(who, None)

    def _targets(self, effect: effects.Effect, fire: Fire) -> tuple[int, ...]:
        to = effect.to
        if to is To.SINGLE and fire.target is None and _meant_kindly(effect, fire.effects):
            to = To.SELF
        return self._roster.targets(to, fire.origin.by, fire.origin.side, fire.target)

    def _select(self, name: str, fire: Fire, out: Outbox) -> tuple[tuple[int, ...], Outbox]:
        origin, roster = fire.origin, self._roster
        enemies, allies = (
            tuple(roster.living(side)) for side in (origin.side.opponent, origin.side)
        )
        request = Selection(
            origin.by, origin.side, origin.via, fire.target or None, out.now, enemies, allies
        )
        chosen, answered = self._hooks.select(name, request, roster.spawned, out)
        return tuple(filter(roster.is_alive, chosen or ())), answered

    def _track(self, origin: Origin, target: int) -> Horizon | None:
        """Note whom a channel holds; or, if its end came first, the news to send along with it."""
        by, action = origin.by, origin.action or 0
        if by not in self._roster.seats:
            return Horizon(by, MAX_EXACT_INT, MAX_EXACT_INT, frozenset())
        horizon = self._horizons.get(by)
        if horizon and horizon.has_ended(action):
            return horizon
        self._channels.setdefault(by, {})[action, target] = None
        return None
