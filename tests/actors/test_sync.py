"""With tasks or without, in order or shuffled: one log, and one answer for every command."""

from collections import Counter

import trio
from hypothesis import given
from hypothesis import strategies as st
from kit import GOBLIN, HERO, RULES, Fight, Log, rules_with
from seams import Shuffle

from tiltyard.actors import open_battle, replay
from tiltyard.messages import Command, End, read

TIMED_ROUNDS = rules_with("round_ticks = 25")
ROSTER = [
    HERO | {"armour": 8, "round_attack": 6},
    HERO | {"animation": "client", "health": 25},
    GOBLIN | {"armour": 5, "health": 25, "resources": {"stamina": 50}},
    GOBLIN | {"round_attack": 4},
]


def step(do, **fields):
    return st.fixed_dictionaries({"do": st.just(do), **fields}, optional={"id": st.integers(0, 50)})


def one_of(*values):
    return st.sampled_from(values)


who, action = st.integers(1, 5), st.integers(1, 4)
tag, source, clip = one_of("control.stunned", "slow"), one_of("a", "b"), one_of("slash", "attack")
presses = step("press", who=who, ability=one_of(*RULES.abilities), target=st.none() | who)
others = st.one_of(
    step("press", who=st.integers(1, 2), ability=one_of("slash", "jab", "dodge")),
    step("cancel", who=who, action=action),
    step("interrupt", who=who),
    step("hold", who=who, tag=tag, source=source, ticks=st.integers(1, 20)),
    step("release", who=who, source=source),
    step("marker", who=who, action=action, clip=clip, name=one_of("hit", "window_open")),
    step("finish", who=who, action=action, clip=clip),
    step("fact", who=who, status=one_of(*RULES.statuses), to=one_of("self", "all_enemies")),
    step("settle"),
    step("spawn", fighter=st.just(GOBLIN)),
    step("leave", who=st.integers(2, 5)),
    step("look", who=who),
)
waves = st.builds(
    lambda *parts: [read(Command, each) for part in parts for each in part],
    st.lists(presses, max_size=3),
    st.lists(others, max_size=2),
    st.lists(step("wait", ticks=st.integers(1, 12)), min_size=1, max_size=1),
)
scripts = st.lists(waves, min_size=4, max_size=12)


def without_tasks(script, seed, seam):
    with Fight(TIMED_ROUNDS, ROSTER, seed=seed, seam=seam) as fight:
        promises = [promise for wave in script for promise in fight.submit_together(*wave)]
        if seam:
            seam.release(fight)
        fight.send(End())
    return fight.log, promises


async def with_tasks(script, seed, seam):
    log = Log()
    async with open_battle(TIMED_ROUNDS, ROSTER, seed=seed, seam=seam, taps=[log.append]) as battle:
        for wave in script:
            battle.submit_together(*wave)
            await battle.wait_quiet()
        if seam:
            await battle.wait(seam.release(battle))
        await battle.send(End())
    return log


@given(scripts, st.integers(0, 2**32), st.booleans())
def test_both_drivers_write_one_log_in_which_all_that_starts_ends_once(script, seed, shuffled):
    log, promises = without_tasks(script, seed, Shuffle(seed) if shuffled else None)
    assert trio.run(with_tasks, script, seed, Shuffle(seed) if shuffled else None)[1:] == log[1:]
    assert replay(log).difference is None

    answered = Counter(record["answers"] for record in log if "answers" in record)
    assert answered == Counter(record["seq"] for record in log.find("input"))
    assert all(
        each.answer and (not each.answer.queued or each.answer.final.answer) for each in promises
    )

    def instances(event, reason=None):
        return Counter((each["who"], each["action"]) for each in log.find(event, reason))

    assert instances("ended") == instances("activation", "started")
    assert instances("subscription", "unsubscribed") == instances("subscription", "subscribed")
