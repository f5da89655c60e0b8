import json
from pathlib import Path

import pytest
import trio
from attrs import evolve
from kit import DUEL, RULES

from tiltyard.actors import replay
from tiltyard.actors.chaos import Case, Failure, Game, Step, repeat, shrinking
from tiltyard.actors.chaos.running import run_case
from tiltyard.actors.chaos.shrinking import shrink
from tiltyard.combat import read_rules
from tiltyard.logs import LogReader
from tiltyard.messages import Apply, BadInput, Cancel, Fact, Hold, Press, Settle, Wait, effects

FOUND = sorted(Path(__file__).with_name("found").iterdir())


def numbered(*inputs, **rest):
    steps = tuple(Step(number, each) for number, each in enumerate(inputs, start=1))
    return Case(seed=0, steps=steps, **rest)


def never(event, reason, **fields):
    wanted = {"event": event, "reason": reason, **fields}.items()
    return Game(RULES, DUEL, invariants=[lambda log: not any(wanted <= r.items() for r in log)])


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.stem)
def test_a_fault_that_chaos_found_stays_fixed(path):
    assert repeat(path) is None


@pytest.mark.parametrize("path", FOUND[:2], ids=lambda path: path.stem)
def test_a_failure_of_format_1_is_played_to_its_last_step(path):
    saved = json.loads(path.read_text())
    failure = repeat(path, invariants=[lambda records: False])
    assert saved["chaos_format"] == 1
    assert [each.number for each in failure.case.steps] == [
        each["number"] for each in saved["case"]["steps"]
    ]


def test_a_failure_of_format_2_still_holds_back_the_message_that_was_named_fire(tmp_path):
    def the_hit_is_on_time(records):
        return not any(each["event"] == "damage" and each["tick"] for each in records)

    game = Game(RULES, DUEL, invariants=[the_hit_is_on_time])
    steps = numbered(Press(ability="zap"), Wait(ticks=1)).steps
    run = trio.run(run_case, game, Case(seed=0, steps=steps, delays={"1:Press/Landing": 9}))
    path = Failure.of(game, run).save(tmp_path)
    old = json.loads(path.read_text().replace("/Landing", "/Fire")) | {"chaos_format": 2}
    path.write_text(json.dumps(old))
    assert repeat(path, invariants=[the_hit_is_on_time]).case.delays


async def test_what_the_referee_sends_is_named_by_the_input_that_it_acts_for():
    def the_hit_is_on_time(records):
        return not any(r["event"] == "damage" and r["by"] == 1 and r["tick"] for r in records)

    game = Game(RULES, DUEL, invariants=[the_hit_is_on_time])
    steps = numbered(Press(who=2, ability="zap"), Press(ability="zap"), Wait(ticks=1)).steps
    together = (evolve(steps[0], with_next=True), *steps[1:])
    for kept in (steps, together, steps[1:]):
        case = Case(seed=0, steps=kept, delays={"2:marker/Deliver": 9})
        assert (await run_case(game, case)).violations
        assert not (await run_case(game, evolve(case, delays={"1:marker/Landing": 9}))).violations


async def test_shrinking_tells_of_each_try_and_stops_at_its_bounds(monkeypatch):
    game, sizes = never("ended", "cancelled", ability="kick"), []
    zaps = [Press(ability="zap", who=2)] * 5
    run = await run_case(game, numbered(Press(ability="kick"), *zaps, Cancel(action=1)))
    await shrink(game, run, lambda case: sizes.append(len(case.steps)))
    assert (sizes[0], sizes[-1], sorted(sizes, reverse=True)) == (7, 2, sizes)
    # The first try has no steps, yet its battle takes turns to open and to be looked at.
    first = (await run_case(game, numbered())).turns
    bounds = ("MOST_TRIES", 3, 3), ("MOST_TURNS", first, 1), ("MOST_TURNS", first + 1, 2)
    for bound, value, tries in bounds:
        with monkeypatch.context() as patch:
            patch.setattr(shrinking, bound, value)
            told = []
            assert (await shrink(game, run, told.append)).violations
            assert len(told) == tries


async def test_the_calm_phase_waits_for_slow_instances_their_finishes_and_their_projectiles():
    hit = {"name": "hit", "at": 10, "delay": 500, "effects": [{"do": "damage", "amount": 7}]}
    rules = read_rules({"abilities": {"lob": {"ticks": 10, "pace": "5 + 5", "markers": [hit]}}})
    game = Game(rules, [DUEL[0] | {"animation": "client", "abilities": None}, DUEL[1]])
    run = await run_case(game, numbered(Press(ability="lob")))
    ticks = {each.get("reason"): each["tick"] for each in run.records[1:]}
    assert (ticks["landed"], ticks["timed_out"], ticks["dealt"]) == (100, 115, 600)


async def test_deleting_an_input_does_not_rename_the_messages_of_the_others():
    game = never("presentation", "stale_snapshot")
    case = numbered(
        Press(who=2, ability="kick"),
        Press(ability="kick"),
        Press(ability="dodge"),
        delays={"2:Press/Show": 9},
    )
    for steps in (case.steps, case.steps[1:]):
        assert (await run_case(game, evolve(case, steps=steps))).violations


async def test_a_step_follows_its_instance_when_shrinking_changes_the_id():
    game = never("ended", "cancelled", ability="kick")
    zaps = [Press(ability="zap")] * 3
    run = await run_case(game, numbered(*zaps, Press(ability="kick"), Cancel(action=4)))
    small = (await shrink(game, run)).case
    assert [step.input for step in small.steps] == [Press(ability="kick"), Cancel(action=1)]


async def test_shrinking_joins_waits_and_drops_the_delays_that_do_not_matter():
    game = never("buffer", "buffered")
    waits = [Wait(ticks=1)] * 10
    case = numbered(Press(ability="slash"), *waits, Press(ability="jab"), delays={"12:Press": 2})
    small = (await shrink(game, await run_case(game, case))).case
    assert ([step.input.do for step in small.steps], small.delays) == (
        ["press", "wait", "press"],
        {},
    )


async def test_shrinking_does_not_slip_to_another_invariant():
    def has_two_holds(records):
        return sum(each["event"] == "hold" for each in records) != 2

    def has_one_hold(records):
        return sum(each["event"] == "hold" for each in records) != 1

    game = Game(RULES, DUEL, invariants=[has_one_hold, has_two_holds])
    run = await run_case(game, numbered(*[Hold(tag="marked", source="trap")] * 2))
    assert len((await shrink(game, run)).case.steps) == 2


def test_a_battle_may_be_cancelled_at_every_turn_and_its_log_still_replays(tmp_path):
    game = Game(RULES, DUEL)
    case = numbered(Press(ability="slash"), Wait(ticks=10), Press(ability="jab"), Wait(ticks=25))
    whole, lengths = trio.run(run_case, game, case), set()
    for turn in range(1, whole.turns + 1):
        path = tmp_path / f"{turn}.jsonl"
        assert trio.run(run_case, game, evolve(case, cancel_at=turn), path).violations == []
        replayed = replay(LogReader(path))
        assert (replayed.difference, replayed.finished) == (None, True)
        again = trio.run(run_case, game, evolve(case, cancel_at=turn))
        assert again.records[1:-1] == list(LogReader(path))[1:-1]
        lengths.add(replayed.records)
    assert len(lengths) > whole.turns / 2


def test_names_stay_text_in_a_story():
    game = never("hold", "held")
    case = numbered(Hold(tag="晕", source="\x1b[2J"))
    story = "".join(Failure.of(game, trio.run(run_case, game, case)).story())
    assert "\x1b" not in story
    assert r"晕 source=\x1b[2J" in story


def test_a_saved_case_may_have_been_through_an_editor(tmp_path):
    text = FOUND[0].read_text().replace("\n", "\r\n")
    (tmp_path / "case.json").write_text(text, encoding="utf-8-sig", newline="")
    assert repeat(tmp_path / "case.json") is None


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda saved: "{", "is not valid JSON"),
        (lambda saved: f'{{"chaos_format":1,"rules":{"[" * 1000}{"]" * 1000}}}', "too deep"),
        (lambda saved: [], "is not a saved chaos failure"),
        (
            lambda saved: saved | {"chaos_format": 4},
            "has format 4, and this tiltyard reads up to 3",
        ),
        (lambda saved: saved | {"case": {"seed": 0}}, "case.steps: is missing"),
        (lambda saved: saved | {"rules": {}}, "unknown ability 'curse'"),
    ],
)
def test_a_file_that_is_no_saved_case_is_refused_by_name(change, complaint, tmp_path):
    changed, path = change(json.loads(FOUND[0].read_text())), tmp_path / "case.json"
    path.write_text(changed if isinstance(changed, str) else json.dumps(changed))
    with pytest.raises(BadInput, match=f"case.json: .*{complaint}"):
        repeat(path)


async def test_one_whom_a_miss_has_spared_is_not_held_to_the_later_effects_conditions():
    blow = effects.Damage(amount=1), effects.Damage(amount=1, if_="0")
    game = Game(read_rules({"damage": {"miss": 1, "dealt": 1}}), DUEL)
    run = await run_case(game, numbered(Apply(effects=blow)))
    assert [each["reason"] for each in run.records if each["event"] == "effect"] == ["missed"]
    assert run.violations == []


async def test_a_gate_may_have_opened_again_by_the_time_that_the_pool_records_a_gated_fact():
    rules = {
        "gate": {"none": ["safe"]},
        "abilities": {"roll": {"ticks": 3, "holds": ["safe"]}},
        "statuses": {"frost": {"permanent": True}},
    }
    fact = Fact(who=2, status="frost", to="frontmost")
    inputs = fact, Press(ability="roll"), Settle(), Wait(ticks=3)
    case = numbered(*inputs, delays={"1:fact/Deliver/AskGrant": 9})
    run = await run_case(Game(read_rules(rules), DUEL), case)
    assert [each["tick"] for each in run.records if each.get("reason") == "gated"] == [3]
    assert run.violations == []
