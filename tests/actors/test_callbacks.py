"""Watchers and a promise's callbacks: what they may do, and that they cannot break a battle."""

import asyncio
from functools import partial

import pytest
import trio
from kit import DUEL, GOBLIN, HERO, RULES, Fight, rules_with

from tiltyard.actors import SyncBattle, open_battle, replay
from tiltyard.actors.hosting import aio, open_arena
from tiltyard.logs import LogReader
from tiltyard.messages import Apply, BadInput, Leave, Press, effects
from tiltyard.messages.commands import Subscribe, Unsubscribe

SLASH = Press(ability="slash")


def explode(*_):
    raise ZeroDivisionError("the host's bug")


async def test_then_gives_the_answer_to_a_callback_that_takes_one():
    heard = []
    async with open_battle(RULES, DUEL) as battle:
        promise = battle.submit(SLASH)
        promise.then(lambda answer: heard.append(answer.reason))
        promise.then(lambda: heard.append("bare"))
        promise.then(heard.append)
        promise.then(lambda answer=None: heard.append(answer))
        promise.then(lambda *answers: heard.extend(answers))
        promise.then(lambda *, bound="keyword": heard.append(bound))
        answer = await battle.wait(promise)
        promise.then(lambda answer: heard.append("late"))
        with pytest.raises(TypeError):
            promise.then(lambda one, two: None)
    assert heard == ["started", "bare", answer, answer, answer, "keyword", "late"]


async def test_callbacks_that_raise_are_warned_of_and_the_others_are_still_called(host_failures):
    heard = []
    async with open_battle(RULES, DUEL) as battle:
        battle.watch(explode)
        battle.watch(heard.extend)
        promise = battle.submit(SLASH)
        promise.then(explode)
        battle.observe(explode, heard.append)
        battle.observe(lambda: None, explode)
        assert (await battle.wait(promise)).accepted
        assert [each.event for each in host_failures] == ["callback_failed"] * 4
        await battle.advance(30)
    assert battle.error is None
    assert "damage" in [record.event for record in heard]


@pytest.mark.parametrize("in_arena", [False, True])
async def test_a_watcher_may_view_one_who_has_just_left(in_arena, tmp_path):
    seen = []

    def name_everybody(records):
        for record in records:
            if record.event == "roster":
                seen.append((battle.view(record.who).name, bool(battle.options(record.who))))

    roster = (HERO, GOBLIN, GOBLIN | {"name": "runner"})
    async with open_arena(tmp_path) as arena, open_battle(RULES, roster) as battle:
        if in_arena:
            battle = await arena.open("b", RULES, roster)
        battle.watch(name_everybody)
        await battle.send(Leave(who=3))
        await battle.wait_quiet()
        assert seen == [("runner", True)]
        with pytest.raises(LookupError, match="no combatant 3"):
            battle.view(3)


@pytest.mark.parametrize("kind", [Subscribe, Unsubscribe])
def test_the_buffers_own_subscription_is_out_of_the_hosts_reach(kind):
    fight = Fight()
    action = fight.send(SLASH).action
    with pytest.raises(BadInput, match="listener"):
        fight.send(kind(action=action, listener="buffer"))
    fight.advance(60)
    assert fight.send(SLASH).reason == "started"


# ---- `advance(n)` is n times `advance(1)`

FLURRY = rules_with("""
[abilities.flurry]
ticks = 30
markers = [
    { name = "one", at = 5, effects = [{ do = "damage", amount = 8 }] },
    { name = "two", at = 6, effects = [{ do = "damage", amount = 8 }] },
    { name = "three", at = 20, effects = [{ do = "damage", amount = 8 }] },
    { name = "last", at = 30, effects = [{ do = "damage", amount = 8 }] },
]
""")
FRAIL = (HERO | {"health": 12, "max_health": 100}, GOBLIN)
PRESSES = Press(who=1, ability="flurry"), Press(who=2, ability="flurry")


def steal_life(battle):
    """The hero lives only if each heal enters before the goblin's next blow."""
    told = []

    def watcher(records):
        for record in records:
            if record.event in ("damage", "heal"):
                told.append((record.tick, record.event, record.who, record.decision.health))
            if record.event == "damage" and record.decision.by == 1:
                battle.submit(Apply(effects=(effects.Heal(amount=8),)))

    battle.watch(watcher)
    return told


async def play(battle, steps):
    told = steal_life(battle)
    await battle.send_together(*PRESSES)
    for ticks in steps:
        await battle.advance(ticks)
    await battle.wait_quiet()
    return told


def without_tasks(path, steps):
    with SyncBattle(FLURRY, FRAIL, log=path) as battle:
        told = steal_life(battle)
        battle.send_together(*PRESSES)
        for ticks in steps:
            battle.advance(ticks)
    return told


def on_tasks(path, steps):
    async def main():
        async with open_battle(FLURRY, FRAIL, log=path) as battle:
            return await play(battle, steps)

    return trio.run(main)


async def hosted(opening, path, steps):
    async with opening(path.parent) as arena:
        return await play(await arena.open(path.stem, FLURRY, FRAIL, paced=False), steps)


def in_an_arena(path, steps):
    return trio.run(hosted, open_arena, path, steps)


def on_asyncio(path, steps):
    return asyncio.run(hosted(aio.open_arena, path, steps))


@pytest.mark.parametrize("steps", [[40], [1] * 40, [5, 1, 24, 10]], ids=["once", "singly", "mixed"])
@pytest.mark.parametrize("driver", [without_tasks, on_tasks, in_an_arena, on_asyncio])
def test_lifesteal_by_a_watcher_is_the_same_however_time_is_cut_up(driver, steps, path):
    assert driver(path, steps) == [
        line
        for blow, tick in enumerate((5, 6, 20, 30), start=1)
        for line in (
            (tick, "damage", 2, 100 - 8 * blow),
            (tick, "damage", 1, 4),
            (tick, "heal", 1, 12),
        )
    ]
    assert replay(LogReader(path)).difference is None


@pytest.mark.parametrize("ticks", [5, 6], ids=["on its last tick", "before its last tick"])
async def test_what_a_watcher_sends_in_a_busy_tick_of_a_wait_enters_in_that_tick(ticks):
    """A tick with many records is told in parts, so the watcher hears of it in mid-wait."""
    rules = rules_with("""
        [abilities.barrage]
        ticks = 5
        markers = [{ name = "m", at = 5, effects = [{ do = "damage", amount = 0, times = 256 }] }]
    """)
    sent = []

    def answer_the_first_hit(battle, records):
        if not sent and any(each.decision.event == "damage" for each in records):
            sent.append(battle.submit(Apply(who=2, effects=(effects.Heal(amount=1),))))

    with SyncBattle(rules, DUEL) as battle:
        battle.watch(partial(answer_the_first_hit, battle))
        battle.send(Press(ability="barrage"))
        battle.advance(ticks)
        assert sent.pop().answer.tick == 5
    async with open_battle(rules, DUEL) as battle:
        battle.watch(partial(answer_the_first_hit, battle))
        await battle.send(Press(ability="barrage"))
        await battle.advance(ticks)
        await battle.wait_quiet()
        assert sent.pop().answer.tick == 5
