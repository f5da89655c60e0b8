"""In generated fights, with broken connections and a restart, a client's state is a snapshot's."""

from itertools import islice
from random import Random

import attrs
import orjson
import pytest
import trio
from actors.visibility.games import rules_of
from client.duel import duel
from client.network import URL
from kit import ROOT, RULES

from tiltyard.actors.chaos import EVERYTHING
from tiltyard.actors.chaos.games import fighters_of
from tiltyard.actors.chaos.inputs import Generator
from tiltyard.actors.visibility import visible_state
from tiltyard.combat import bundled_rules, load_rules
from tiltyard.messages import Command, Leave, Press, Victory, Wait, to_json

GAMES = {
    "conformance": RULES,
    **{f"secrets {n}": rules_of(Random(n), inert=False) for n in range(2)},
    "bundled": bundled_rules(),
    **{
        name: load_rules(ROOT / "examples" / name / "rules.toml")
        for name in ("action_rpg", "turn_duel", "free_for_all")
    },
}
KINDS = [kind for kind in EVERYTHING if kind not in ("end", "listen")]
ME = 2  # the one of the made-up roster whose animation is its client's
STEPS = 120


def plain(value):
    return orjson.loads(orjson.dumps(attrs.asdict(value), option=orjson.OPT_NON_STR_KEYS))


def fresh(battle):
    """A snapshot, in the shape that a client keeps it in."""
    state = plain(visible_state(battle, ME))
    tick = state.pop("tick")
    for each in state["combatants"]:
        del each["action"]
        for status in each["statuses"]:
            if status["clock"] == "ticks":
                assert status["ends"] == tick + status["remaining"]
                status["remaining"] = None
    return state | {"combatants": {str(each["who"]): each for each in state["combatants"]}}


def compare(player, battle):
    kept, wanted = plain(player.state), fresh(battle)
    for state in (kept, wanted):
        del state["seq"]  # which a hidden record moves too
        del state["you"]["buttons"]
    assert kept == wanted


async def compare_buttons(player, battle):
    """They are asked for five times a second at most, so they may be as they were a moment ago."""
    lately = []
    for _ in range(16):
        await trio.sleep(1 / 60)
        await trio.testing.wait_all_tasks_blocked()
        lately.append(fresh(battle)["you"]["buttons"])
    assert plain(player.state)["you"]["buttons"] in lately


async def fight(network, play, rules, seed):
    dice, records, presses = Random(seed), [], []
    rules = attrs.evolve(rules, victory=Victory.HOST)
    roster = [attrs.evolve(each, abilities=rules.buttons) for each in fighters_of(rules, None)]
    generator = Generator(rules, roster, KINDS, dice)

    def follow(battle):
        battle.watch(lambda batch: records.extend(map(to_json, batch)))
        return battle

    async def take(input):
        match input:
            case Wait():
                await trio.sleep(min(input.ticks, 90) / rules.tick_rate)
            case Press(who=who) if who == ME and input.ability in rules.buttons:
                presses.append(player.press(input.ability, input.target))
            case Leave(who=who) if who == ME:
                pass
            case _ if isinstance(input, Command):
                await battle.send(input)

    async with trio.open_nursery() as nursery:
        stop = await nursery.start(network.serve)
        battle = follow(await network.server.open("b", roster, rules, seed=seed))
        async with play(URL, network.server.token(battle, ME)) as player:
            restart_at, compared = dice.randrange(STEPS), 0
            steps = generator.steps(_Latest(lambda: battle), records, STEPS)
            for step in islice(steps, STEPS):
                await take(step.input)
                if step.number == restart_at:
                    network.cut()
                    await stop()
                    stop = await nursery.start(network.serve)
                    battle = follow(await network.server.arena.wake("b"))
                elif dice.random() < 0.04:
                    network.cut()
                await trio.testing.wait_all_tasks_blocked()
                if battle.outcome:
                    break
                if player.connection == "connected":
                    compare(player, battle)
                    compared += 1
            else:
                await player.until(lambda: player.connection == "connected")
                for press in presses:
                    await press
                await trio.sleep(0.5)
                await compare_buttons(player, battle)
                compare(player, battle)
        await stop()
    return compared


class _Latest:
    """The battle, whichever server has it now."""

    def __init__(self, battle):
        self._battle = battle

    def __getattr__(self, name):
        return getattr(self._battle(), name)


@pytest.mark.parametrize(
    ("game", "seeds"),
    [
        *((game, [0]) for game in ("conformance", "secrets 0", "turn_duel")),
        *(pytest.param(game, range(1, 7), marks=pytest.mark.ordeal) for game in GAMES),
    ],
)
async def test_the_state_is_always_what_a_fresh_snapshot_would_say(
    clock, network, play, game, seeds
):
    compared = 0
    for seed in seeds:
        network.folder = network.folder.with_name(str(seed))
        compared += await fight(network, play, GAMES[game], seed)
    assert compared > 20 * len(seeds)


async def test_a_shield_is_used_up_by_hits_and_refilled_by_a_new_grant(clock, network, play):
    async with duel(network, play) as (player, battle):
        absorbed = []
        for who, ability in [(1, "ward"), (2, "poke"), (2, "poke"), (1, "ward")]:
            await battle.send(Press(who=who, ability=ability))
            await trio.sleep(0.1)
            absorbed += [each.absorbed for each in player.state.me.statuses]
        assert absorbed == [None, 1, 2, None]
