import json
import tracemalloc

import pytest
from kit import DUEL, Fight
from log_kit import FORMAT_1, RULES, records_of, write

from tiltyard.combat import Hooks, default_damage
from tiltyard.logs import LogError, why
from tiltyard.messages import (
    CATALOGUE,
    Apply,
    Cancel,
    End,
    Fact,
    Fix,
    Hold,
    Interrupt,
    Press,
    Settle,
    To,
    Unfix,
    effects,
)


def press(ability, who=1, **more):
    return Press(who=who, ability=ability, **more)


@pytest.fixture
def story_of(path):
    """Plays commands, and tells the story of the one with the id `?`, or the last."""

    def play(*commands, rules=None, roster=DUEL, event=None, **options):
        rules = rules or (RULES if "hooks" in options else "")
        with Fight(rules, roster, log=path, **options) as fight:
            fight.play(*commands)
        asked = fight.log.find("input", id="?") or fight.log.find(event or "input")[-1:]
        return why(path, asked[0]["seq"])

    return play


def told(steps):
    return [step.sentence for step in steps]


def test_a_stunned_press_names_who_applied_the_stun(story_of):
    story = story_of(press("bash", 2), 3, press("slash"))
    assert (story.track, story.phase) == ("direct activation", "idle")
    assert story.decision.record["reason"] == "tags_blocked"
    assert told(story.chain) == ["hero#1 presses slash.", story.decision.sentence]
    [ground] = story.grounds
    assert ground.claim == "hero#1 had control.stunned until tick 22, put there by goblin#2's bash"
    assert ground.steps[0].sentence == "goblin#2 presses bash."
    assert ground.steps[-1].record["reason"] == "held"


def test_a_stun_from_a_status_leads_back_to_its_fact(story_of):
    petrify = Fact(who=2, status="petrified", to=To.FRONTMOST, source="mine_hit", cell="B3")
    [ground] = story_of(petrify, Settle(), press("slash")).grounds
    assert ground.claim.endswith("put there by the status petrified, from goblin#2")
    assert ground.steps[0].record["cell"] == "B3"


def test_a_refusal_by_priority_has_both_sides_and_the_rule(story_of):
    story = story_of(press("slash"), 2, press("jab"))
    assert story.sides == ("priority 1 against 2 of the running slash",)
    assert "at least the newcomer's" in story.rule
    assert story.decided_by == "tiltyard.combat.combatant.arbitration.Arbiter.blockers"
    assert told(story.grounds[0].steps)[0] == "hero#1 presses slash."


KILL = Apply(who=2, effects=(effects.Damage(amount=100),))
STUN = "control.stunned"


@pytest.mark.parametrize(
    ("commands", "claim", "last"),
    [
        ([press("parry"), 6, press("parry")], "started the cooldown of parry", "starts parry"),
        ([press("dodge"), 10] * 5 + [press("dodge")], "had 0 stamina after", "dodge as action 5"),
        ([Fix(tag=STUN), press("jab")], "fixed by the host", "is fixed on"),
        ([Hold(tag=STUN, source="trap"), press("jab")], "the host, as trap", "trap holds"),
        ([press("grip", 2), 1, press("jab")], "by goblin#2's grip", "grip holds"),
        ([KILL, press("jab")], "hero#1 had died", "hero#1 dies."),
        ([KILL, press("attack", 2, target=1)], "hero#1 had died", "hero#1 dies."),
        ([End(), press("jab")], "The battle had ended", "The host stops"),
        ([press("jab"), 30, Cancel(action=1)], "action 1 had already ended", "completes jab"),
        ([press("kick"), Interrupt(strength=1)], "The interrupt met hero#1's kick", "starts kick"),
        ([press("slash"), 10, press("jab"), press("kick")], "jab was already queued", "queues jab"),
        ([press("jab", id=1), press("jab", id=1)], "this id was answered", "starts jab"),
        ([Fact(status="x", id=1)] * 2, "The id 1 was taken", "reports a skill"),
        (
            [Fix(tag="stance.low"), Unfix(tag="stance.low"), press("guard")],
            "hero#1 had lost stance",
            "loses stance.low",
        ),
    ],
)
def test_each_blocker_leads_to_the_decision_that_put_it_there(story_of, commands, claim, last):
    rules = 'victory = "host"\nabilities.guard.requires.all = ["stance"]'
    ground = story_of(*commands, rules=rules).grounds[-1]
    assert claim in ground.claim
    assert last in ground.steps[-1].sentence


def test_a_queued_press_is_followed_to_its_refusal(story_of):
    story = story_of(press("slash"), 10, press("jab", id="?"), press("bash", 2), 2)
    assert story.decision.record["reason"] == "tags_blocked"
    chain = told(story.chain)
    assert chain[:3] == [
        "hero#1 presses jab.",
        "hero#1 queues jab inside the window of slash.",
        "goblin#2 presses bash.",
    ]
    assert "hero#1's buffer releases jab." in chain


def test_a_dropped_press_names_what_displaced_it(story_of):
    story = story_of(press("slash"), 10, press("jab", id="?"), press("dodge"))
    assert (story.track, story.phase) == ("input window", "in_window")
    assert told(story.chain)[-3:] == [
        "hero#1 presses dodge.",
        "hero#1 queues dodge, which outranks and cancels slash.",
        "hero#1's queued jab is dropped (higher_cancels).",
    ]


def test_what_follows_a_queueing_includes_its_verdict(path):
    with Fight(log=path) as fight:
        fight.send(press("slash"))
        fight.advance(10)
        queued = fight.send(press("jab"))
        fight.advance(30)
    followed = told(why(path, queued.seq).consequences)
    assert followed[0] == "hero#1 starts jab as action 2."
    assert "hero#1's jab deals 10 to goblin#2: health 80 to 70." in followed


def test_a_press_that_started_says_what_cut_it_short(story_of):
    story = story_of(press("dodge", id="?"), press("bash", 2), 5)
    assert story.ending.claim == "dodge ended at tick 2 of its run: interrupted"
    assert story.ending.steps[0].sentence == "goblin#2 presses bash."


def test_a_run_of_queued_presses_is_not_told_from_its_start(story_of):
    story = story_of(press("jab"), 10, *[press("jab"), 30] * 6, press("jab", id="?"), 30)
    assert told(story.chain).count("hero#1 presses jab.") == 2


def test_damage_shows_each_term_back_to_its_cell(story_of):
    roster = [DUEL[0] | {"armour": 20}, DUEL[1] | {"round_attack": 10}]
    facts = [Fact(status="enrage", to=To.FRONTMOST, source="mine_hit", cell=c) for c in "ABC"]
    story = story_of(*facts, Fact(who=2, status="whetted"), Settle(), roster=roster, event="damage")
    die = story.decision.record["terms"]["die"]
    assert story.terms == (
        "base 10, of goblin#2's round_attack",
        "flat output +3 (whetted +3)",
        "output +100% (enrage +150%, clamped)",
        "defence +0%",
        f"armour 20: the d20 shows {die}, so halved",
        "13 x 200% x 100% / 2 = 13, rounded down",
    )
    enrage, _ = story.grounds
    assert enrage.claim == "goblin#2 had enrage +150% (output)"
    assert [step.record["cell"] for step in enrage.steps if "do" in step.record] == [*"ABC"]
    assert enrage.steps[-1].sentence.endswith("3 layers. [mine_hit at C, round 1]")


def test_a_hosts_formula_is_not_told_as_the_default(story_of):
    hooks = Hooks(formulas={"twice": lambda blow: 2 * default_damage(blow.terms)})
    story = story_of(press("zap"), rules='damage_formula = "twice"', hooks=hooks, event="damage")
    assert story.terms[-1] == "the host's formula twice makes that 20"


def test_every_kind_of_record_has_a_story_that_starts_at_an_input():
    kinds = {(each["event"], each["reason"]): each for each in records_of(FORMAT_1)[1:-1]}
    for record in kinds.values():
        story = why(FORMAT_1, record["seq"])
        assert story.chain[0].record["cause"] is None
        assert story.chain[-1] == story.decision


def test_each_verdict_of_the_input_window_states_its_rule():
    assert all(entry.rule for entry in CATALOGUE.values() if entry.event == "buffer")


def test_a_seq_that_is_no_decision_is_refused(log):
    last = len(records_of(log)) - 2
    for seq in (-1, 0, last + 1):
        with pytest.raises(LogError, match=f"has no decision {seq}: its decisions are 1 to {last}"):
            why(log, seq)


def test_a_log_with_a_line_gone_is_not_misread(log):
    records = records_of(log)
    write(log, records[:9] + records[10:])
    with pytest.raises(LogError, match=":10: has seq 10 where 9 belongs"):
        why(log, 20)


def test_a_big_log_is_told_in_a_fraction_of_its_size(path):
    with Fight(log=path, taps=[]) as fight:
        fight.send(Hold(tag=STUN, source="trap"))
        for _ in range(60):
            *_, last = fight.send_together(*[press("jab")] * 100)
    tracemalloc.start()
    [ground] = why(path, last.seq).grounds
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ground.steps[0].record["seq"] == 4
    assert peak < path.stat().st_size / 2


def test_the_command_tells_it_in_sentences_or_in_json(story_of, path, tiltyard):
    seq = story_of(press("bash", 2), 3, press("slash")).decision.record["seq"]
    done = tiltyard("why", path, seq)
    assert done.code == 0
    for part in ("Track  direct activation", "Rule   tags_blocked", "goblin#2 presses bash."):
        assert part in done.out
    story = json.loads(tiltyard("why", path, seq, "--json").out)
    assert story["grounds"][0]["steps"][-1]["record"]["by"] == 2


@pytest.mark.parametrize("arguments", [(), (5, "--who", "hero")])
def test_the_command_wants_a_seq_or_a_search(log, tiltyard, arguments):
    done = tiltyard("why", log, *arguments)
    assert done.code == 2
    assert "either a SEQ" in done.err
