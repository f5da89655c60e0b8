"""Each combatant judges a target by the latest lineup, in whatever order its mail comes."""

import pytest
from combat.bouts import apply, command, damage, effect, goblin, hero
from kit import Fight

from tiltyard.actors.engine.waves import Seam
from tiltyard.combat import read_rules


class NewestFirst(Seam):
    def pick(self, pending):
        return [len(pending) - 1]


RULES = {
    "victory": "host",
    "abilities": {"point": {}},
    "fighters": {"imp": {}},
}
SLAY = damage(999, to="all_enemies")


@pytest.mark.parametrize(
    ("steps", "may_be_named"),
    [
        ([apply(SLAY)], [1]),
        ([apply(SLAY), apply(effect("revive", health=1, to="all_allies"), by=2)], [1, 2, 3]),
        ([apply(damage(999), effect("revive", health=1), target=2)], [1, 2, 3]),
        ([apply(*[effect("spawn", fighter="imp")] * 2)], [1, 2, 3, 4, 5]),
        ([{"do": "leave", "who": 2}, {"do": "leave", "who": 3}], [1]),
    ],
    ids=["deaths", "revivals", "a death and a revival", "summons", "departures"],
)
def test_an_older_lineup_never_replaces_a_newer_one(steps, may_be_named):
    fight = Fight(read_rules(RULES), [hero(), goblin(), goblin()], seam=NewestFirst())
    fight.send_together(*map(command, steps))
    assert [who for who in range(1, 6) if fight.options(1, who)["point"].starts] == may_be_named
