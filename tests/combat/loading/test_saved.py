"""A saved state with one thing wrong is refused by place, and one at the edge of right is not."""

import json
from functools import cache, reduce

import pytest
from combat.bouts import GOBLIN, HERO, Bout, goblin, hero

from tiltyard.combat import read_state
from tiltyard.messages import BadInput, to_json
from tiltyard.messages.problems import MOST_PROBLEMS
from tiltyard.messages.scalars import MAX_EXACT_INT, MAX_INT

RULES = """
attributes.power = { default = 3 }

[abilities.swing]
priority = 1
ticks = 30
window = [1, 20]
markers = [{ name = "hit", at = 2, delay = 9, effects = [
  { do = "damage", amount = "caster.power + target.layers('burn')" },
  { do = "hold", tag = "held" },
] }]

[abilities.wave]
ticks = 4

[statuses.burn]
duration_ticks = 40
abilities = ["spit"]
modifiers = [{ attribute = "power", add = 1 }, { attribute = "power", scale = 50 }]
triggers = [{ on = "hurt", if = "event.via == 'x'", effects = [{ do = "heal", amount = 1 }] }]

[abilities.spit]

[statuses]
daze = { duration_turns = 2 }
gear = { permanent = true }
"""
GONE = object()
OWN, THEIRS = "members.1.combatant", "members.2.combatant"
SWING, BURN, DELAYED = f"{OWN}.running.1", "pool.owned.2.1", "referee.delayed[1]"


@cache
def saved():
    client = goblin(animation="client")
    fight = Bout(RULES, hero(resources={"mana": 5}, max_resources={"mana": 8}), client)
    fight.give("burn", "daze", "gear", to=GOBLIN, by=HERO)
    fight.press("swing", id="first")
    fight.press("wave", GOBLIN)
    fight.wait(5)
    fight.press("swing")
    fight.do("plan", ability="swing")
    fight.do("fact", status="daze")
    fight.do("hold", tag="marked", source="trap", id="second")
    return json.dumps(to_json(fight.save()))


def find(data, place):
    """What holds the value at a place, which is written as a problem names it; and its key."""
    parts = place.replace("[", ".[").split(".")
    *keys, last = (int(part[1:-1]) - 1 if part[0] == "[" else part for part in parts)
    return reduce(lambda holder, key: holder[key], keys, data), last


def problems(changes):
    data = json.loads(saved())
    for place, value in changes.items():
        holder, key = find(data, place)
        if value is GONE:
            del holder[key]
        else:
            holder[key] = value(data) if callable(value) else value
    try:
        read_state(data)
    except BadInput as refused:
        return [str(each) for each in refused.problems]
    return []


def like(place, **changes):
    def copy(data):
        holder, key = find(data, place)
        return holder[key] | changes

    return copy


RANGES = [
    ("records", 1, MAX_EXACT_INT),
    ("round", 1, MAX_EXACT_INT),
    ("hook_calls", 0, MAX_EXACT_INT),
    ("referee.rolls", 0, MAX_EXACT_INT),
    (f"{OWN}.rolls", 0, MAX_EXACT_INT),
    (f"{OWN}.timed", 0, MAX_EXACT_INT),
    (f"{OWN}.health", 1, 100),
    (f"{OWN}.attributes.power", -MAX_INT, MAX_INT),
    (f"{OWN}.resources.mana", 0, 8),
    (f"{SWING}.pace", 1, MAX_INT),
    (f"{SWING}.started", 0, 5),
    (f"{SWING}.landed", 0, 3),
    (f"{THEIRS}.finishing.1.started", 0, 5),
    (f"{BURN}.created", 0, 5),
    (f"{BURN}.stacks", 1, 999),
    (f"{BURN}.magnitude", -MAX_INT, MAX_INT),
    (f"{BURN}.until", 6, MAX_EXACT_INT),
    (f"{BURN}.duration", 1, MAX_EXACT_INT),
    (f"{BURN}.values[1]", -MAX_INT, MAX_INT),
    (f"{BURN}.values[2]", 0, 1_000_000),
    (f"{BURN}.origin.by", 1, 2),
    (f"{BURN}.origin.layers", 1, 999),
    ("pool.owned.2.2.remaining", 1, MAX_EXACT_INT),
    (f"{DELAYED}.due", 6, MAX_EXACT_INT),
    (f"{DELAYED}.landing.origin.by", 1, 2),
]


@pytest.mark.parametrize(("place", "low", "high"), RANGES, ids=[each[0] for each in RANGES])
def test_a_number_may_reach_each_of_its_bounds_and_not_pass_it(place, low, high):
    assert problems({place: low}) == problems({place: high}) == []
    wanted = f"at least {low}" if high == MAX_EXACT_INT else f"{low} to {high}"
    assert problems({place: low - 1}) == [f"{place}: must be {wanted}, found {low - 1}"]
    assert problems({place: high + 1}) == [f"{place}: must be {low} to {high}, found {high + 1}"]


FRACTION = f"{OWN}.share: must be a fraction above 0 and at most 1"
ANSWER = "ids.{}.1.latest[1].answer"
FAULTS = [
    ({"tick": -1}, "tick: must be at least 0, found -1"),
    ({"rules.abilities.wave.combo": ["no"]}, "rules.abilities.wave.combo[1]: unknown ability"),
    ({"referee.spawned": 1}, f"{THEIRS}.who: must be 1 to 1, found 2"),
    ({"referee.spawned": 0}, f"referee.spawned: must be 1 to {MAX_INT}, found 0"),
    ({"members.0": like("members.2")}, "members.0.combatant.who: must be 1 to 2, found 0"),
    ({f"{OWN}.who": 2}, f"{OWN}.who: is 2, but it is filed under 1"),
    ({f"{THEIRS}.who": 1}, f"{THEIRS}.who: is 1, but it is filed under 2"),
    ({f"{OWN}.fighter.side": "wild"}, f"{OWN}.fighter.side: unknown side"),
    ({f"{OWN}.fighter.turn": ["no"]}, f"{OWN}.fighter.turn[1]: unknown ability"),
    ({f"{OWN}.attributes.power": GONE}, f"{OWN}.attributes.power: is missing"),
    ({f"{OWN}.attributes.max_health": 0}, f"{OWN}.attributes.max_health: must be 1 to"),
    ({f"{OWN}.action": -1}, f"{OWN}.action: must be at least 0, found -1"),
    ({f"{OWN}.action": 0}, f"{SWING}.action: must be 1 to 0, found 1"),
    ({f"{OWN}.alive": False}, f"{OWN}.health: must be 0 to 0, found 100"),
    ({f"{OWN}.alive": False}, f"{OWN}.running: must be empty for the dead"),
    ({f"{OWN}.share": [0, 2]}, FRACTION),
    ({f"{OWN}.share": [-1, 2]}, FRACTION),
    ({f"{OWN}.share": [3, 2]}, FRACTION),
    ({f"{OWN}.resources.rage": 1}, f"{OWN}.resources.rage: unknown resource"),
    ({f"{OWN}.resources.mana": GONE}, f"{OWN}.resources.mana: must be 0 to 8, found None"),
    ({f"{SWING}.action": 2}, f"{SWING}.action: is 2, but it is filed under 1"),
    ({f"{SWING}.early": [4]}, f"{SWING}.early[1]: must be 0 to 3, found 4"),
    ({f"{SWING}.early": [-1]}, f"{SWING}.early[1]: must be 0 to 3, found -1"),
    ({f"{OWN}.finishing.1": like(SWING)}, f"{OWN}.finishing.1: is running too"),
    (
        {f"{SWING}.ability.markers[1].effects[1].amount": "1 +"},
        f"{SWING}.ability.markers[1].effects[1].amount: column 4: ends too soon",
    ),
    (
        {"members.1.bridge.timelines.2": like("members.1.bridge.timelines.1")},
        "members.1.bridge.timelines.2: plays nothing that is running",
    ),
    ({SWING: GONE}, "members.1.buffer.window: belongs to no instance that is running"),
    ({f"{SWING}.listeners": {}}, "members.1.buffer.window: would never hear of its instance's end"),
    ({"members.1.buffer.window": GONE}, "members.1.buffer.queued: needs a `window` to wait in"),
    ({"members.1.buffer.queued.press.who": 2}, "members.1.buffer.queued.press.who: is 2, but"),
    ({"members.2": GONE}, "pool.owned.2: is no combatant in the battle"),
    (
        {"pool.owned.1": {}, "pool.owned.1.1": like(BURN, owner=1)},
        "pool.owned.2.1: has the number of another instance",
    ),
    ({f"{BURN}.owner": 1}, f"{BURN}.owner: is 1, but it is filed under 2"),
    ({f"{BURN}.number": 2}, f"{BURN}.number: is 2, but it is filed under 1"),
    ({"pool.created": 2}, "pool.owned.2.3.number: must be 1 to 2, found 3"),
    ({"pool.owned.2.0": like(BURN, number=0)}, "pool.owned.2.0.number: must be 1 to 3, found 0"),
    ({f"{BURN}.until": GONE}, f"{BURN}.until: must be at least 6, found None"),
    ({f"{BURN}.duration": GONE}, f"{BURN}.duration: must be at least 1, found None"),
    ({f"{BURN}.remaining": 1}, f"{BURN}.remaining: is no use: the status's clock is `ticks`"),
    ({"pool.owned.2.2.until": 9}, "pool.owned.2.2.until: is no use: the status's clock is `turns`"),
    ({"pool.owned.2.3.remaining": 1}, "pool.owned.2.3.remaining: is no use"),
    ({f"{BURN}.values": [1]}, f"{BURN}.values: must have one entry for each of 2 modifiers"),
    ({f"{BURN}.values": [1] * 3}, f"{BURN}.values: must have one entry for each of 2 modifiers"),
    ({f"{BURN}.origin.side": "wild"}, f"{BURN}.origin.side: unknown side"),
    ({f"{BURN}.definition.permanent": True}, f"{BURN}.definition.permanent: cannot go with"),
    (
        {f"{BURN}.definition.on_payout": [{"do": "hold", "tag": "held"}]},
        f"{BURN}.definition.on_payout[1]: needs `ticks` or a `source`",
    ),
    (
        {f"{BURN}.definition.triggers[1].if": "event.via + 1"},
        f"{BURN}.definition.triggers[1].if: column 1: 'event.via' is a text",
    ),
    ({"referee.plans.1.who": 2}, "referee.plans.1.who: is 2, but it is filed under 1"),
    ({"referee.plans.3": like("referee.plans.1", who=3)}, "referee.plans.3: is no combatant"),
    ({"referee.facts[1].side": "wild"}, "referee.facts[1].side: unknown side"),
    (
        {"referee.delayed": lambda data: [like(DELAYED, due=due)(data) for due in (9, 8)]},
        "referee.delayed[2].due: must be at least 9, found 8",
    ),
    ({f"{DELAYED}.landing.delay": 1}, f"{DELAYED}.landing.delay: is no use"),
    ({f"{DELAYED}.landing.origin.action": GONE}, f"{DELAYED}.landing.effects[2]: needs `ticks`"),
    (
        {f"{DELAYED}.landing.effects[1].amount": "caster.has"},
        f"{DELAYED}.landing.effects[1].amount: column 1: 'caster.has' takes one text",
    ),
    *(({ANSWER.format(k): GONE}, f"{ANSWER.format(k)}: is missing") for k in ("players", "hosts")),
]


@pytest.mark.parametrize(("changes", "told"), FAULTS, ids=[told for _, told in FAULTS])
def test_a_fault_is_named_with_its_place(changes, told):
    found = problems(changes)
    assert any(each.startswith(told) for each in found), found


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {f"{OWN}.share": [1, 2]},
        {f"{OWN}.share": [2, 2]},
        {f"{OWN}.attributes.max_health": 1, f"{OWN}.health": 1},
        {f"{THEIRS}.alive": False, f"{THEIRS}.health": 0},
        {f"{SWING}.early": [0, 3]},
        {"referee.spawned": MAX_INT},
        {"referee.delayed": lambda data: [like(DELAYED, due=9)(data)] * 2},
        {"rules.statuses.burn": GONE, "rules.attributes": {}, "rules.abilities": {}},
    ],
    ids=lambda changes: " ".join(changes),
)
def test_what_a_battle_could_have_had_is_taken(changes):
    assert problems(changes) == []


def test_only_so_many_faults_are_looked_for():
    assert len(problems({f"{SWING}.early": [9] * 2 * MOST_PROBLEMS})) == MOST_PROBLEMS + 1


@pytest.mark.parametrize("place", [f"{SWING}.values", f"{DELAYED}.landing.origin.values"])
def test_a_value_is_a_number_or_a_fraction(place):
    assert problems({place: {"x": "3/4", "y": 2}}) == []
    [problem] = problems({place: {"x": "1/0"}})
    assert problem.startswith(f"{place}.x: must be a whole number")
