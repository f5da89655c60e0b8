"""Whatever a battle writes, a reader takes, and it is what the host gave."""

import json
import math
from dataclasses import dataclass

import pytest
from kit import DUEL, GOBLIN, HERO, RULES, Fight, rules_with

from tiltyard.actors import SyncBattle, replay
from tiltyard.combat import read_rules
from tiltyard.logs import LogReader, audit
from tiltyard.logs.abridging import MAX_LINE_BYTES, MAX_LINE_VALUES
from tiltyard.logs.journal import Journal
from tiltyard.messages import Apply, BadInput, Fact, Hold, Look, Press, Reload, Settle, effects

WIDE = "\x01"  # six bytes as JSON


@dataclass
class Point:
    x: float


UNFIT = [math.nan, [1, {"a": (math.inf,)}], -math.inf, Point(math.nan), 2**100, {"a": -(2**64)}]


@pytest.mark.parametrize("value", UNFIT, ids=repr)
def test_what_json_cannot_carry_is_refused_wherever_any_json_may_go(value):
    smite = {"markers": [{"name": "m", "at": 0, "effects": [{"do": "custom", "hook": "h"}]}]}
    smite["markers"][0]["effects"][0]["args"] = value
    fight = Fight()
    for place, attempt in {
        "meta": lambda: Fight(meta=value),
        r"combatants\[1\].meta": lambda: Fight(roster=[HERO | {"meta": value}]),
        "^meta": lambda: fight.send(Press(ability="slash", meta=value)),
        "^meta:": lambda: SyncBattle(fight.save(), meta=value),
        "args": lambda: read_rules({"abilities": {"smite": smite}}),
        "magnitude": lambda: fight.send(Reload(statuses={"rage": {"magnitude": value}})),
    }.items():
        with pytest.raises(BadInput, match=f"{place}.* cannot be written as JSON"):
            attempt()


def test_what_it_can_comes_back_exactly(path):
    """The last is what an older log has in place of 2**100, and None in place of NaN."""
    meta = [None, "null", 2**64 - 1, -(2**63), 0.1, float(2**100)]
    with SyncBattle(RULES, DUEL, log=path, meta=meta) as battle:
        battle.send(Press(ability="slash", meta=meta))
    kept = [record["meta"] for record in LogReader(path) if "meta" in record]
    assert repr(kept) == repr([meta, meta])
    assert replay(LogReader(path)).difference is None


@pytest.mark.parametrize("sign", ["", "-"])
def test_arithmetic_past_64_bits_is_logged(sign, path):
    huge = f"{sign}2147483647 * 2147483647 * 2147483647"
    rules = rules_with(f"""
        attributes.might.formula = "{huge}"
        attributes.luck.default = 1
        damage = {{ vast = "{huge}", dealt = "min(abs(vast), roll(0, abs({huge})), 1)" }}
        [statuses.giant]
        permanent = true
        modifiers = [{{ attribute = "luck", add = "{huge}" }}]
    """)
    blow = effects.Damage(amount=huge, if_=f"roll(0, abs({huge})) >= 0")
    with SyncBattle(rules, DUEL, log=path, seed=1) as battle:
        battle.send(Apply(effects=(effects.Grant(status="giant", to="self"), blow)))
    assert replay(LogReader(path)).difference is None


def test_a_roster_or_a_state_too_large_for_a_header_is_refused_before_a_file_is_made(path):
    rules = read_rules({"limits": {"combatants": 1000}})
    tags = [f"{n:02}" + WIDE * 126 for n in range(64)]
    crowd = [HERO | {"tags": tags}] * 700
    with pytest.raises(BadInput, match=r"take 32\.\d MiB, and a log's line holds 32 MiB"):
        SyncBattle(rules, crowd, log=path)
    state = SyncBattle(rules, crowd[:360]).save()
    with pytest.raises(BadInput, match="a log's line holds 32 MiB"):
        SyncBattle(state, log=path)
    assert not path.exists()
    assert len(SyncBattle(state).combatants) == 360


def test_a_record_that_holds_a_state_is_refused_rather_than_abridged():
    journal = Journal(keep=True)
    with pytest.raises(BadInput, match="holds 32 MiB"):
        journal.write({"event": "engine", "seq": 0, "state": {"tags": [WIDE * 128] * 50_000}})
    assert (journal.seq, journal.take()) == (0, b"")


def test_a_record_with_too_many_values_for_a_reader_is_abridged():
    journal = Journal(keep=True)
    journal.write({"event": "snapshot", "seq": 0, "actions": [0] * (MAX_LINE_VALUES + 1)})
    assert len(json.loads(journal.take())["actions"]) == 4096


def test_rules_or_a_reload_too_large_for_a_line_are_refused():
    statuses = {f"s{n}": {"display_name": WIDE * 1024, "duration_ticks": 1} for n in range(2100)}
    with pytest.raises(BadInput, match="larger than 12 MiB"):
        read_rules({"statuses": statuses})
    fight, entries = Fight(), list(statuses.items())
    with pytest.raises(BadInput, match="larger than 12 MiB"):
        fight.send(Reload(statuses=statuses))
    assert fight.send(Reload(statuses=dict(entries[:1000]))).reason == "reloaded"
    answer = fight.send(Reload(statuses=dict(entries[1000:])))
    assert answer.decision.problems == ("is larger than 12 MiB as JSON",)


def test_a_settlement_of_a_full_roster_and_long_cells_keeps_its_breakdown_to_a_line(path):
    rules = rules_with("""
        [statuses.mark]
        duration_settlements = 2
        stack_policy = "independent"
    """)
    facts = [Fact(status="mark", to="all_enemies", cell=WIDE * 1024, id=n) for n in range(13)]
    with SyncBattle(rules, [HERO] + [GOBLIN] * 255, log=path) as battle:
        battle.send_together(*facts)
        breakdown = battle.send(Settle()).breakdown
    sizes = {"grant": [], "payout": [], "settlement": []}
    for _, line, record in LogReader(path).lines():
        assert "abridged" not in record
        sizes.get(record["event"], []).append(len(line))
    assert sum(sizes["grant"] + sizes["payout"]) > 38 * 2**20
    assert max(sizes["settlement"]) < 9 * 2**20
    assert len(breakdown.grants) + len(breakdown.payouts) + breakdown.omitted == 2 * 13 * 255


@pytest.mark.ordeal
def test_a_turn_that_lists_every_hold_against_every_ability_is_abridged(path):
    """Within the default limits."""
    names = [f"move{n}" for n in range(128)]
    barred = {name: {"requires": {"none": ["wet"]}} for name in names}
    holds = [Hold(tag=f"wet.{n:03}{WIDE * 121}", source=WIDE * 128) for n in range(200)]
    rules = read_rules({"abilities": barred})
    with SyncBattle(rules, [HERO | {"turn": names}, GOBLIN], log=path) as battle:
        battle.send_together(*holds)
        battle.send(Settle())
        assert battle.send(Look()).accepted
    [(line, turn)] = [each[1:] for each in LogReader(path).lines() if "abridged" in each[2]]
    assert (turn["event"], turn["abridged"], len(turn["passed_over"])) == ("turn", 128, 128)
    assert len(line) < MAX_LINE_BYTES
    assert replay(LogReader(path)).difference is None
    assert audit(path).violations == ()


def test_raised_limits_make_no_line_too_long(path, monkeypatch):
    """With a shorter line, as it takes some 20,000 holds to fill the real one."""
    most = 40_000
    monkeypatch.setattr("tiltyard.logs.abridging.MOST_WRITTEN_BYTES", most)
    rules = read_rules({
        "limits": {"holds": 10**6, "statuses": 10**6},
        "attributes": {"might": {}},
        "statuses": {"s": {
            "permanent": True,
            "stack_policy": "independent",
            "modifiers": [{"attribute": "might", "add": 1, "group": WIDE * 128}] * 31
            + [{"attribute": "might", "add": 1}],
        }},
        "abilities": {"bolt": {"markers": [
            {"name": "m", "at": 0, "delay": 1, "effects": [{"do": "damage", "amount": 1}]},
        ]}},
    })  # fmt: skip
    grant = Apply(effects=(effects.Grant(status="s", to="self"),) * 2)
    with SyncBattle(rules, DUEL, log=path) as battle:
        battle.send_together(*(Hold(tag=f"{n:03}{WIDE * 125}", source="x") for n in range(60)))
        battle.send_together(grant, Press(ability="bolt"))
        battle.send(Look())
        battle.advance(1)
        assert battle.view(2).health == 99
    lines = list(LogReader(path).lines())
    assert max(len(line) for _, line, _ in lines) < most
    cut = {record["event"] for _, _, record in lines if "abridged" in record}
    assert cut == {"grant", "attribute", "delay", "snapshot"}
    assert audit(path).violations == ()
    assert replay(LogReader(path)).difference is None
