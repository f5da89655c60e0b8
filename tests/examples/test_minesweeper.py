import re
import subprocess
import sys
from random import Random

import pytest
from attrs import evolve
from kit import Fight

from tiltyard.actors import replay
from tiltyard.examples.minesweeper import ROSTER, RULES
from tiltyard.examples.minesweeper.board import CELLS, MINES, Board, Face, around
from tiltyard.examples.minesweeper.bot import choose
from tiltyard.examples.minesweeper.floor import BadMove, Floor
from tiltyard.examples.minesweeper.roster import FLOORS, GOBLIN, GOLEM, HERO, OGRE, SPIDER
from tiltyard.examples.minesweeper.terminal import descend, play_round
from tiltyard.logs import LogReader, Teller, audit

TOP_ROW = frozenset(CELLS[:6])
PACIFIST = evolve(HERO, armour=0, round_attack=0)


def floor_of(*roster, face=Face.SWORD, mines=TOP_ROW):
    """Mines along the top row, and the same face under every cell."""
    faces = dict.fromkeys(CELLS, face)
    return Floor(Fight(RULES, roster or ROSTER), Random(0), lambda _: Board(mines, faces))


def granted(breakdown):
    return [(each.who, each.status, each.source, each.cell) for each in breakdown.grants]


def test_empower_of_duration_two_boosts_exactly_one_attack():
    assert RULES.statuses["empower"].duration_settlements == 2
    floor = floor_of(PACIFIST, OGRE)
    rounds = [floor.end_round() for _ in range(6)]
    assert [each.turns[0].ability for each in rounds] == ["empower", "club", "club"] * 2
    assert [[hit.amount for hit in each.hits] for each in rounds] == [[], [21], [14]] * 2


def test_fortify_costs_its_turn_and_halves_exactly_one_strike():
    floor = floor_of(HERO, evolve(GOLEM, armour=0, health=100))
    rounds = [floor.end_round() for _ in range(3)]
    assert [each.hits[0].amount for each in rounds] == [20, 10, 20]
    assert [len(each.hits) for each in rounds] == [1, 2, 2]


def test_a_web_costs_its_turn_and_outlasts_the_tables_duration():
    breakdown = floor_of(PACIFIST, SPIDER).end_round()
    [web] = breakdown.grants
    assert (web.who, web.status, web.remaining, breakdown.hits) == (1, "off_guard", 3, ())


def test_a_goblin_takes_its_defensive_stance_at_low_health():
    floor = floor_of(evolve(HERO, round_attack=10), evolve(GOBLIN, armour=0))
    rounds = [floor.end_round() for _ in range(5)]
    assert [each.turns[1].ability for each in rounds] == ["claw"] * 3 + ["last_stand", "claw"]
    assert rounds[4].hits[1].terms.output == -40


@pytest.mark.parametrize(
    ("move", "cell", "face", "grants"),
    [
        ("dig", "A2", Face.SWORD, [(1, "attack_up", "safe_cell")]),
        ("dig", "A2", Face.SHIELD, [(1, "ac_up", "safe_cell")]),
        ("dig", "A2", Face.BLAST, []),
        ("dig", "A1", Face.SWORD, [(2, "enrage", "mine_hit"), (3, "enrage", "mine_hit")]),
        ("dig", "A1", Face.CURSE, [(1, "sapped", "mine_hit")]),
        ("seal", "A1", Face.CURSE, [(2, "weaken", "seal_hit"), (3, "weaken", "seal_hit")]),
        ("seal", "A2", Face.SHIELD, [(1, "off_guard", "seal_miss")]),
        ("seal", "A2", Face.BLAST, [(2, "alert", "seal_miss"), (3, "alert", "seal_miss")]),
    ],
)
def test_a_move_becomes_a_status_only_when_the_round_settles(move, cell, face, grants):
    floor = floor_of(PACIFIST, GOBLIN, GOBLIN, face=face)
    getattr(floor, move)(cell)
    assert not floor.battle.log.find("grant")
    assert granted(floor.end_round()) == [(*grant, cell) for grant in grants]


def test_a_cascade_pays_for_each_cell_and_a_cleared_board_is_replaced():
    floor = floor_of(PACIFIST, GOBLIN)
    floor.dig("C5")
    assert floor.round_over
    *cells, first, second = granted(floor.end_round())
    assert sorted(cell for *_, cell in cells) == sorted(CELLS[6:])
    assert [first, second] == [(1, name, "board_clear", "C5") for name in ("attack_up", "ac_up")]
    assert len(floor.hidden) == len(CELLS)
    assert [each.status for each in floor.battle.view(1).statuses] == ["attack_up", "ac_up"]


def test_a_sealed_cell_that_a_cascade_opens_is_still_a_wrong_seal():
    floor = floor_of(PACIFIST, GOBLIN)
    floor.seal("A6")
    floor.dig("C5")
    assert [each[2] for each in granted(floor.end_round()) if each[3] == "A6"] == ["seal_miss"]


def test_a_move_that_the_board_forbids_costs_nothing():
    floor = floor_of()
    floor.dig("A2")
    floor.seal("B2")
    for cell, complaint in [("A2", "already open"), ("B2", "already sealed"), ("Z9", "no cell")]:
        with pytest.raises(BadMove, match=complaint):
            floor.dig(cell)
    floor.dig("C2")
    with pytest.raises(BadMove, match="no more moves"):
        floor.dig("D2")


def test_every_line_about_a_status_names_its_cell_and_round_wasted_grants_included(capsys):
    floor, teller = floor_of(PACIFIST, GOBLIN), Teller()
    moves = iter(["a1", "dig b1", "D C1", "end"])
    for _ in range(2):
        play_round(floor, lambda _: next(moves), teller)
    lines = [each for each in capsys.readouterr().out.splitlines() if "[" in each]
    lines = [each for each in lines if "deals" not in each]
    origins = [re.findall(r"mine_hit at (\w+), round 1", each) for each in lines]
    assert origins == [["A1"], ["B1"], ["C1"], *[["A1", "B1"]] * 3]
    assert "wasted" in lines[2]
    assert "runs out" in lines[-1]


@pytest.mark.parametrize("seed", range(10))
def test_a_new_board_has_a_clearing_and_true_numbers(seed):
    board = Board.deal(Random(seed))
    assert (len(board.mines), board.cleared) == (MINES, False)
    assert 0 in board.shown.values()
    for cell, number in board.shown.items():
        assert number == sum(each in board.mines for each in around(cell))


def test_the_bot_often_wins_and_its_runs_have_every_status_and_kind_of_fact(tmp_path):
    wins, grants = 0, []
    for seed in range(10):
        (logs := tmp_path / str(seed)).mkdir()
        wins += descend(choose, seed, logs)
        for path in logs.iterdir():
            assert audit(path).violations == ()
            grants += [each for each in LogReader(path) if each["event"] == "grant"]
    assert wins >= 5
    assert {each["status"] for each in grants} == set(RULES.statuses)
    assert len(RULES.statuses) == 10
    assert {each["source"] for each in grants} >= set(RULES.sources) - {"seal_miss"}
    assert [len(enemies) for enemies in FLOORS] == [1, 2, 3, 4]
    assert replay(LogReader(logs / "floor-4.jsonl")).finished


def test_a_player_who_never_digs_loses():
    assert not descend(lambda _: "end", seed=0)


def play(*args, typed=""):
    command = [sys.executable, "-m", "tiltyard.examples.minesweeper", "--seed", "1", *args]
    return subprocess.run(command, input=typed, capture_output=True, text=True, check=True).stdout


def test_a_human_can_mistype_play_and_walk_away():
    shown = play(typed="\nwhat\ndig z9\nc4\nseal c1\nend\n")
    assert shown.count("You have 3 moves") == 3
    for words in ("no cell 'Z9'", "safe_cell at C4, round 1", "Round 2", "You leave the dungeon."):
        assert words in shown


@pytest.mark.ordeal
def test_the_same_seed_gives_the_bot_the_same_run_in_another_process():
    run = play("--bot")
    assert run.endswith("You have cleared the dungeon.\n")
    assert play("--bot") == run
