"""However long ago a command was sent, sending it again changes nothing and gets its answer."""

import json

import pytest
from attrs import evolve
from kit import DUEL, RULES, Fight, rules_with

from tiltyard.actors import SyncBattle, replay
from tiltyard.actors.hosting import open_arena
from tiltyard.combat import read_state, reload_of
from tiltyard.logs import LogReader, audit
from tiltyard.logs.entries import read_lines
from tiltyard.logs.state import ending_of
from tiltyard.messages import BadInput, End, Fact, Fix, Leave, Look, Press, Settle, ids, to_json

STURDY = [DUEL[0], DUEL[1] | {"health": 10**6}]


def zaps(numbers):
    return [Press(ability="zap", id=number) for number in numbers]


def through_json(battle):
    return SyncBattle(read_state(json.loads(json.dumps(to_json(battle.save())))))


async def test_an_arena_applies_1100_presses_once_though_it_sleeps_before_they_come_again(tmp_path):
    commands = [Fact(status="whetted", id="fact"), *zaps(range(1100))]
    async with open_arena(tmp_path, synced=False) as arena:
        battle = await arena.open("duel", RULES, STURDY, paced=False)
        first = [await battle.send(each) for each in commands]
        await arena.sleep("duel")
        battle = await arena.wake("duel")
        assert (await battle.send(Look(id=0))).reason == "id_conflict"
        assert [await battle.send(each) for each in commands] == first
        assert battle.view(2).health == 10**6 - 1100 * 10


@pytest.mark.ordeal
def test_by_default_100_000_ids_are_remembered_and_a_state_with_them_fits_in_a_log(path):
    battle, presses = SyncBattle(RULES, DUEL), [Press(ability="fly", id=n) for n in range(104_000)]
    answers = [battle.send(each) for each in presses]
    with SyncBattle(through_json(battle).save(), log=path) as restored:
        assert restored.send(presses[-100_000]) == answers[-100_000]
        assert not restored.remembers(presses[0])
    assert path.stat().st_size < 2**23


@pytest.mark.parametrize("copy", [through_json, SyncBattle.fork])
def test_a_copy_remembers_what_was_packed_and_shares_nothing_that_comes_later(copy):
    fight = Fight("limits.command_ids = 2", STURDY)
    commands = [*zaps([1, "1", "龙", 4, 5]), *(Fact(status="whetted", id=n) for n in range(5))]
    first = [fight.send(each) for each in commands]
    other = copy(fight)
    assert [other.send(each) for each in commands] == first
    other.send_together(*zaps(range(6, 12)))
    assert not fight.remembers(zaps([6])[0])


def test_a_press_that_is_packed_while_it_is_queued_still_gets_its_verdict():
    fight, press = Fight("limits.command_ids = 4"), Press(ability="jab", id="queued")
    fight.play(Press(ability="slash"), 10)
    queued = fight.send(press)
    fight.play(*(Press(ability="fly", id=n) for n in range(9)))
    assert fight.send(press).final is queued.final
    fight.advance(20)
    fight.play(*(Press(ability="fly", id=n) for n in range(9, 12)))
    assert "1:queued" in fight.save().ids.players[1].pages[-1].lines
    assert fight.send(press).final.answer == queued.final.answer
    assert [(each, final.answer) for each, final in fight.verdicts(1, 0)] == [
        (press, queued.final.answer)
    ]
    assert fight.verdicts(1, queued.final.answer.seq) == []


def test_a_fact_gets_its_first_answer_again_and_the_log_shows_it_dropped():
    fight, fact = Fight(), Fact(status="whetted", id="f")
    refused = fight.send(Fact(status="whetted", id="f", source="nowhere"))
    first, at_once = fight.send_together(fact, fact)
    other = fight.send(Fact(status="enrage", id="f", who=2))
    fight.play(Settle(), End())
    assert (refused.accepted, first.accepted, other.reason) == (False, True, "duplicate")
    assert first == at_once == fight.send(fact)
    assert fight.log.reasons("fact")[1:4] == ["queued", "duplicate", "duplicate"]


def test_more_commands_may_enter_together_than_a_battle_remembers():
    fight = Fight("limits.command_ids = 1")
    answers = fight.send_together(*(Look(id=number) for number in range(150)))
    fight.send(Look(id="next"))
    assert (fight.send(Look(id=50)), fight.remembers(Look(id=49))) == (answers[50], False)


def test_large_commands_fill_a_page_early(monkeypatch):
    monkeypatch.setattr(ids, "_FULL_PAGE_BYTES", 5000)
    fight = Fight("limits.command_ids = 3")
    reloads = [evolve(reload_of(fight.rules), id=number) for number in range(6)]
    first = [fight.send(each) for each in reloads]
    assert max(len(page.lines) for page in fight.save().ids.hosts[0].pages) < 3
    assert [fight.send(each) for each in reloads] == first


def test_a_log_adds_up_to_the_same_pages_and_replays_past_what_is_forgotten(path):
    with SyncBattle(rules_with("limits.command_ids = 2"), [*STURDY, DUEL[1]], log=path) as battle:
        for number in (*range(210), 0, 209):
            battle.send_together(
                *zaps([number]), Fix(who=3, tag="wet", id=number), Fact(status="whetted", id=number)
            )
        battle.send_together(Leave(who=3), Settle(id=1), Settle(id=2), Settle(id=3))
        assert battle.remembers(Fix(who=3, tag="wet", id=100))
        saved = battle.save()
    assert ending_of(read_lines(LogReader(path))).proven.state.ids == saved.ids
    assert (replay(LogReader(path)).difference, audit(path).violations) == (None, ())


@pytest.mark.parametrize(
    "damage", [{"packed": "AAAA"}, {"packed": "not base 64"}, {"lines": {"1#0": 2}}]
)
def test_a_damaged_page_is_refused_by_its_place(damage):
    fight = Fight("limits.command_ids = 2")
    fight.play(*zaps(range(3)))
    state = to_json(fight.save())
    state["ids"]["players"]["1"]["pages"][0] |= damage
    with pytest.raises(BadInput, match=r"ids\.players.*pages"):
        read_state(state)
