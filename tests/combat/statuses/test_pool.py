"""The status pool of a real battle, against a model that is one list."""

from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from kit import GOBLIN, HERO, Fight

from tiltyard.combat import read_rules
from tiltyard.messages import Apply, Fact, Reload, Settle, To, effects

SIDES = {1: "hero", 2: "enemy", 3: "enemy"}
ROW = {"unit": "percent", "modifies": "nothing", "duration_settlements": 3, "max_stack": 2}
TABLE = {
    "rage": ROW | {"target_side": "enemy", "magnitude": 70, "stack_policy": "stack"},
    "calm": ROW | {"target_side": "any", "magnitude": -30, "stack_policy": "accumulate"},
    "edge": ROW | {"target_side": "any", "magnitude": 5, "stack_policy": "independent"},
}
RULES = read_rules({"statuses": TABLE, "victory": "host"})

owners = st.sampled_from([2, 1, 3])
known = st.sampled_from(list(TABLE))
statuses = st.sampled_from([*TABLE, "nonsense"])
durations = st.none() | st.integers(1, 4)
rows = st.fixed_dictionaries(
    {
        "magnitude": st.integers(1, 100),
        "max_stack": st.integers(1, 4),
        "duration_settlements": st.integers(1, 5),
        "stack_policy": st.sampled_from(["stack", "accumulate", "independent"]),
    }
)


class PoolMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.fight = Fight(RULES, [HERO, GOBLIN, GOBLIN])
        self.table, self.pool, self.dead = dict(TABLE), [], set()
        self.facts, self.reasons = [], []

    def grant(self, who, status, duration, cell):
        row = self.table.get(status)
        if row is None:
            return "unknown_status"
        if who in self.dead:
            return "dead"
        if row["target_side"] not in ("any", SIDES[who]):
            return "wrong_side"
        duration = duration or row["duration_settlements"]
        same = [each for each in self.pool if (each.who, each.status) == (who, status)]
        if not same or row["stack_policy"] == "independent":
            new = SimpleNamespace(who=who, status=status, stacks=1, left=duration, cells=[cell])
            new.magnitude = row["magnitude"]
            self.pool.append(new)
            return "created"
        if row["stack_policy"] == "stack" and same[0].stacks >= row["max_stack"]:
            return "at_max_stack"
        same[0].cells.append(cell)
        if row["stack_policy"] == "stack":
            same[0].stacks += 1
            return "stacked"
        same[0].left += duration
        return "extended"

    @initialize()
    def give_later_grants_something_to_merge_into(self):
        for status in [*TABLE] * 2:
            self.grant_at_once(2, status, 9)

    @rule(who=owners, status=statuses, duration=durations, times=st.integers(1, 3))
    def report_facts(self, who, status, duration, times):
        for _ in range(times):
            cell = str(len(self.fight.log))
            self.fight.send(
                Fact(status=status, to=To.SINGLE, target=who, duration=duration, cell=cell)
            )
            self.facts.append((who, status, duration, cell))

    @rule(who=owners, status=known, duration=durations)
    def grant_at_once(self, who, status, duration):
        self.fire(effects.Grant(status=status, duration=duration), who)
        self.reasons.append(self.grant(who, status, duration, None))

    @rule()
    def settle(self):
        breakdown = self.fight.send(Settle()).breakdown
        self.reasons += [self.grant(*fact) for fact in self.facts]
        assert [line.reason for line in breakdown.grants] == self.reasons
        assert [
            (line.who, line.status, line.value, [grant.cell for grant in line.grants])
            for line in breakdown.payouts
        ] == [(e.who, e.status, e.stacks * e.magnitude, e.cells) for e in self.pool]
        for each in self.pool:
            each.left -= 1
        expired = [(each.who, each.status) for each in self.pool if not each.left]
        assert [(line.who, line.status) for line in breakdown.expired] == expired
        self.pool = [each for each in self.pool if each.left]
        self.facts, self.reasons = [], []

    @rule(status=known, fields=rows)
    def reload(self, status, fields):
        assert self.fight.send(Reload(statuses={status: fields})).accepted
        self.table[status] = self.table[status] | fields

    @rule(who=owners, status=known)
    def dispel(self, who, status):
        self.fire(effects.Remove(status=status), who)
        self.pool = [each for each in self.pool if (each.who, each.status) != (who, status)]

    @rule()
    def kill_the_last_goblin(self):
        self.fire(effects.Damage(amount=100), 3)
        self.dead.add(3)
        self.pool = [each for each in self.pool if each.who != 3]

    def fire(self, effect, who):
        self.fight.send(Apply(effects=(effect,), target=who))

    @invariant()
    def each_owner_has_the_models_instances_in_grant_order(self):
        for who in SIDES:
            lines = self.fight.view(who).statuses
            assert [(line.status, line.stacks, line.remaining, line.value) for line in lines] == [
                (e.status, e.stacks, e.left, e.stacks * e.magnitude)
                for e in self.pool
                if e.who == who
            ]


TestPool = PoolMachine.TestCase
TestPool.settings = settings(max_examples=80, stateful_step_count=30)
