"""What a rival's socket is sent does not depend on which hidden ability or status was used."""

import shutil

import pytest
import trio.testing
from actors.hosting.server.harness import hosting, playing, serving

from tiltyard.combat import read_rules
from tiltyard.messages import Press, Reload


def fires(*effects, at=0, **keys):
    return {"markers": [{"name": "hit", "at": at, "effects": list(effects)}], "ticks": at, **keys}


def gains(status):
    return {"do": "grant", "status": status, "to": "self"}


HIDDEN = {"visible": "owner"}
SNARE = {"do": "hold", "tag": "stuck", "to": "single"}
RULES = read_rules({
    "victory": "host",
    "abilities": {
        "feint": HIDDEN,
        "cloak": fires(gains("veil"), at=5, holds=["low"], **HIDDEN),
        "scheme": fires(gains("veil"), gains("plot"), gains("plot"), at=9, visible="side"),
        "guard": fires(gains("stance"), gains("stance")),
        "bind": fires(SNARE, {"do": "damage", "amount": 3}) | {"ticks": 99},
        "hide": fires(gains("veil")),
        "run": {"requires": {"none": ["stuck"]}},
    },
    "statuses": {
        "veil": {"duration_ticks": 7, "holds": ["dim"], **HIDDEN},
        "plot": {"duration_turns": 1, "stack_policy": "independent", "visible": "side"},
        "stance": {"duration_ticks": 500, "stack_policy": "independent"},
    },
})  # fmt: skip
ROSTER = [{"name": s, "side": s, "abilities": list(RULES.abilities)} for s in ("hero", "enemy")]


async def frames_of_a_rival(folder, clock, secret):
    """It comes late, looks about, acts, goes away, and comes back across a restart in mid-tick."""

    async def fight(host):
        if secret:
            assert (await host.ask("press", who=1, ability=secret))["accepted"]
        for _ in range(5):  # In one jump the battle would fall behind, and slow down.
            clock.jump(0.05)
            await host.ask("look", who=1)
        for ability in ("guard", "bind"):
            await host.ask("press", who=1, ability=ability)

    async with serving(folder, rules=RULES, on_demand=True) as server:
        token = server.token(await server.open("b", ROSTER, seed=1), 2)
        async with hosting(server.port) as host:
            await fight(host)
            async with playing(server.port, token) as first:
                await first.ask("look")
                await fight(host)
                await first.ask("press", id=1, ability="hide")
                await first.ask("press", id=2, ability="run")
                await host.ask("settle")
                await host.ask("interrupt", who=1)
                since = (await first.ask("look"))["seq"]
            await fight(host)
    async with serving(folder, rules=RULES, on_demand=True) as server:
        async with playing(server.port, token, since=since) as second:
            await second.ask("press", id=2, ability="run")
            await second.ask("press", id=3, ability="guard")
        async with playing(server.port, token, since=0) as third:
            pass
    return first, second, third


@pytest.mark.parametrize("secret", ["feint", "cloak", "scheme"])
async def test_a_rival_is_sent_the_same_frames_as_if_nothing_hidden_had_been_used(
    tmp_path, mock_clock, secret
):
    with_it, without = [
        [each.frames for each in await frames_of_a_rival(tmp_path / str(used), mock_clock, used)]
        for used in (secret, None)
    ]
    assert with_it == without


async def test_a_rival_gets_each_event_once_and_under_one_number(tmp_path, mock_clock):
    first, second, third = await frames_of_a_rival(tmp_path, mock_clock, "scheme")
    told, whole = first.events + second.events, third.events
    assert told == [each for each in whole if each["seq"] > first.greeting["seq"]]
    assert [each["seq"] for each in whole] == sorted({each["seq"] for each in whole})
    started = [each for each in whole if each["reason"] == "started" and each["who"] == 1]
    assert [each["action"] for each in started] == [1, 2, 3, 4, 7, 8]  # Two were interrupted.
    assert (second.greeting["gap"], third.greeting["gap"]) == (False, False)
    answers = (next(f for f in each.frames if f.get("id") == 2) for each in (first, second))
    assert next(answers) == next(answers)


async def test_numbers_go_on_rising_when_a_reload_brings_secrets_and_takes_them_away(
    tmp_path, mock_clock
):
    plain = {"abilities": {"wave": {}, "feint": {}}}
    async with serving(tmp_path, rules=read_rules(plain)) as server:
        battle = await server.open("b", [each | {"abilities": ["wave"]} for each in ROSTER])
        async with playing(server.port, server.token(battle, 2)) as rival:
            for feint in ({}, HIDDEN, {}):
                await battle.send(Reload(abilities={"feint": feint}))
                await battle.send(Press(who=1, ability="wave"))
            await rival.ask("look")
    seqs = [each["seq"] for each in rival.events]
    assert seqs == sorted(set(seqs))
    assert len(seqs) == 9


async def passes(clock, seconds):
    for _ in range(seconds * 20):
        clock.jump(0.05)
        await trio.testing.wait_all_tasks_blocked(0.002)


async def test_a_battle_wakes_at_a_tick_that_no_hidden_record_chose(tmp_path, mock_clock):
    async with serving(tmp_path, rules=RULES) as server:
        token = server.token(battle := await server.open("b", ROSTER), 2)
        await battle.send(Press(who=1, ability="cloak"))
        await passes(mock_clock, 1)
    async with serving(tmp_path, rules=RULES) as server, playing(server.port, token) as rival:
        assert rival.greeting["tick"] == 60


@pytest.mark.parametrize("reloaded", [False, True], ids=["has secrets", "had secrets"])
async def test_a_first_snapshot_before_a_kill_misses_nothing_later(tmp_path, mock_clock, reloaded):
    folder, killed = tmp_path / "live", tmp_path / "killed"
    async with serving(folder, rules=RULES) as server:
        token = server.token(battle := await server.open("b", ROSTER), 2)
        if reloaded:
            abilities = {name: {"visible": "all"} for name in ("feint", "cloak", "scheme")}
            statuses = {name: {"visible": "all"} for name in ("veil", "plot")}
            await battle.send(Reload(abilities=abilities, statuses=statuses))
            assert not battle.rules.secrets
    async with serving(folder, rules=RULES) as server:
        await passes(mock_clock, 1)
        async with playing(server.port, token) as rival:
            since = rival.greeting["seq"]
        shutil.copytree(folder, killed)  # A clean stop would log the time that has passed.
    async with serving(killed, rules=RULES) as server:
        async with hosting(server.port) as host:
            await host.ask("press", who=1, ability="bind")
        async with playing(server.port, token, since=since) as rival:
            assert [each["health"] for each in rival.events if each["event"] == "damage"] == [97]


async def test_one_who_was_away_as_the_first_secret_came_misses_nothing(tmp_path, mock_clock):
    async with serving(tmp_path, rules=read_rules({"abilities": {"wave": {}}})) as server:
        battle = await server.open("b", [each | {"abilities": ["wave"]} for each in ROSTER])
        async with playing(server.port, token := server.token(battle, 2)) as rival:
            since = rival.greeting["seq"]
        wave = Press(who=1, ability="wave")
        for command in wave, Reload(abilities={"feint": HIDDEN}), wave:
            last = (await battle.send(command)).seq
        async with playing(server.port, token, since=since) as rival:
            starts = [each for each in rival.events if each["reason"] == "started"]
            assert (len(starts), rival.greeting["gap"]) == (2, False)
        async with playing(server.port, token, since=last - 1) as prying:
            assert (prying.events, prying.greeting["gap"]) == ([], True)


async def test_a_reload_that_shows_an_ability_does_not_name_one_that_began_hidden(
    tmp_path, mock_clock
):
    stab = fires({"do": "damage", "amount": 3}, at=9)
    async with serving(tmp_path, rules=read_rules({"abilities": {"a": stab | HIDDEN}})) as server:
        battle = await server.open("b", [each | {"abilities": ["a"]} for each in ROSTER])
        async with playing(server.port, server.token(battle, 2)) as rival:
            await battle.send(Press(who=1, ability="a"))
            await battle.send(Reload(abilities={"a": {"visible": "all"}}))
            await passes(mock_clock, 1)
            await rival.ask("look")
    assert ["via" in each for each in rival.events if each["event"] == "damage"] == [False]
