"""A stand-in for a player's game client: it plays the hero's clips, over a poor connection."""

from tiltyard.messages import ProposeFinish, ProposeMarker, Record, Rules, decisions

LAG_TICKS = 2
STALL_TICKS = 25  # longer than the rules' grace


class Client:
    def __init__(self, who: int, rules: Rules, stalls_on: int) -> None:
        """The connection stalls as the clip of action `stalls_on` finishes."""
        self._who = who
        self._rules = rules
        self._stalls_on = stalls_on
        self._outgoing: list[tuple[int, ProposeMarker | ProposeFinish]] = []

    def see(self, records: list[Record]) -> None:
        for record in records:
            if record.who == self._who and isinstance(record.decision, decisions.Presentation):
                self._play(record.decision, record.tick)

    def proposals(self, tick: int) -> list[ProposeMarker | ProposeFinish]:
        """Those that reach the server at this tick."""
        arrived = [proposal for due, proposal in self._outgoing if due <= tick]
        self._outgoing = [(due, proposal) for due, proposal in self._outgoing if due > tick]
        return arrived

    def _play(self, shown: decisions.Presentation, start: int) -> None:
        # An interrupted clip sends no more. What is stuck in the stall is already on its way.
        self._outgoing = [
            (due, proposal)
            for due, proposal in self._outgoing
            if isinstance(proposal, ProposeFinish) and proposal.action == self._stalls_on
        ]
        ability = self._rules.abilities.get(shown.clip)
        if ability is None or not ability.ticks:
            return
        # The id is captured now, as the clip starts, and never read again at its finish.
        who, action, clip = self._who, shown.action, shown.clip
        markers = [(marker.name, marker.at) for marker in ability.markers]
        markers += zip(("window_open", "window_close"), ability.window or (), strict=False)
        for name, at in markers:
            marker = ProposeMarker(who=who, action=action, clip=clip, name=name)
            self._outgoing.append((start + at + LAG_TICKS, marker))
        late = STALL_TICKS if action == self._stalls_on else LAG_TICKS
        finish = ProposeFinish(who=who, action=action, clip=clip)
        self._outgoing.append((start + ability.ticks + late, finish))
