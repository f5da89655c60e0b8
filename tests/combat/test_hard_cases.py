"""Where mechanics meet, on real tasks. Each battle is also audited and replayed."""

import pytest
from combat.rulebook import give, has, healths, hit, instant, on_tasks, status, statuses
from kit import GOBLIN, HERO

from tiltyard.combat import Hooks
from tiltyard.messages import (
    Ability,
    Apply,
    End,
    Hold,
    Leave,
    Limits,
    Marker,
    MayTarget,
    Press,
    Rules,
    Settle,
    To,
)
from tiltyard.messages.effects import Custom, Damage, Grant, Heal
from tiltyard.messages.effects import Hold as HoldTag


@pytest.mark.parametrize(("depth", "left"), [(1, [99, 90]), (5, [97, 88]), (8, [96, 86])])
async def test_thorns_on_both_sides_stop_at_the_limit_and_the_battle_goes_on(depth, left):
    rules = Rules(
        limits=Limits(chain_depth=depth),
        statuses={"thorns": status(on_damaged=(Damage(amount=1),))},
    )
    async with on_tasks(rules) as (battle, log):
        await battle.send_together(give("thorns", 1), give("thorns", 2))
        await battle.send(hit(10))
        assert healths(battle) == left
        assert log.reasons("trigger") == ["fired"] * depth + ["chain_limit"]
        assert log.one("trigger", "chain_limit")["depth"] == depth + 1

        await battle.send(hit(10))
        assert log.reasons("trigger").count("fired") == 2 * depth
        assert (await battle.send(Settle())).reason == "settled"
        assert battle.outcome is None


UNDYING = Rules(
    statuses={
        "curse": status(
            duration_settlements=1, holds=("cursed",), on_expiry=(Grant(status="curse"),)
        ),
        "doom": status(duration_settlements=1, on_expiry=(Damage(amount=100),)),
    }
)


@pytest.mark.parametrize(
    ("ending", "reason"), [(hit(100), "died"), (Leave(who=2), "left"), (End(), "battle_over")]
)
async def test_a_status_that_grants_itself_again_cannot_outlive_its_owner_or_the_battle(
    ending, reason
):
    async with on_tasks(UNDYING, (HERO, GOBLIN, GOBLIN)) as (battle, log):
        await battle.send(give("curse", 2))
        for _ in range(3):
            await battle.send(Settle())
            assert statuses(battle, 2) == ["curse"]
        await battle.send(ending)
        await battle.send(Settle())
    assert log.reasons("status_removed") == ["expired"] * 3 + [reason]
    assert log.reasons("grant") == ["created"] * 4
    assert log.reasons("tag", tag="cursed")[-1] == "lost"


@pytest.mark.parametrize("order", [("doom", "curse"), ("curse", "doom")])
async def test_nor_when_its_owner_dies_of_another_status_that_runs_out_with_it(order):
    async with on_tasks(UNDYING, (HERO, GOBLIN, GOBLIN)) as (battle, log):
        for name in order:
            await battle.send(give(name, 2))
        await battle.send(Settle())
        assert (battle.view(2).health, statuses(battle, 2)) == (0, [])
        assert (await battle.send(Settle())).breakdown.payouts == ()
    assert len(log.find("grant", "created")) == len(log.find("status_removed"))


async def test_poison_kills_once_nothing_more_ticks_on_the_dead_and_the_others_settle():
    rules = Rules(
        statuses={
            "poison": status(on_payout=(Damage(amount=5),)),
            "burn": status(duration_settlements=1, on_payout=(Damage(amount=7),)),
        }
    )
    roster = (HERO | {"round_attack": 10}, GOBLIN | {"health": 5, "round_attack": 50}, GOBLIN)
    async with on_tasks(rules, roster) as (battle, log):
        for name, who in [("poison", 2), ("burn", 2), ("poison", 3), ("burn", 1)]:
            await battle.send(give(name, who))
        paid = (await battle.send(Settle())).breakdown.payouts
        assert [(each.who, each.status) for each in paid] == [
            (2, "poison"),
            (3, "poison"),
            (1, "burn"),
        ]
        assert healths(battle) == [93, 0, 85]
        assert battle.view(3).statuses[0].remaining == 2
    assert log.one("death")["who"] == log.one("damage", who=2)["who"] == 2
    assert log.reasons("status_removed", who=2) == ["died", "died"]


GRIP = Marker(name="grip", at=5, effects=(HoldTag(tag="held"),))
CHANNEL = Rules(abilities={"grip": Ability(priority=1, ticks=100, markers=(GRIP,))})


async def test_a_player_who_leaves_in_mid_channel_frees_the_target():
    async with on_tasks(CHANNEL, (HERO, GOBLIN, HERO)) as (battle, log):
        await battle.send(Press(who=1, ability="grip"))
        await battle.advance(10)
        assert has(battle, 2, "held")
        await battle.send(Leave(who=1))
        assert not has(battle, 2, "held")
    assert log.reasons("ended") == ["left"]


@pytest.mark.parametrize(
    "other", [Press(who=3, ability="grip"), Hold(who=2, tag="held", source="trap", ticks=100)]
)
async def test_unless_another_source_also_holds_it(other):
    async with on_tasks(CHANNEL, (HERO, GOBLIN, HERO)) as (battle, log):
        await battle.send_together(Press(who=1, ability="grip"), other)
        await battle.advance(10)
        assert len(battle.view(2).holds) == 2
        await battle.send(Leave(who=1))
        assert len(battle.view(2).holds) == 1
        await battle.advance(90)
    assert [(edge["reason"], edge["tick"]) for edge in log.find("tag")][1:] == [("lost", 100)]


def raises(_):
    raise ZeroDivisionError("the host's own fault")


def raises_late(_):
    yield from ()
    raise KeyError("half way")


NONSENSE = [raises, raises_late, lambda _: None, lambda _: "junk", lambda _: -1, lambda _: [None]]
WRONG = {
    "effect": [
        lambda _: [Damage(amount=50), Damage(amount=-1)],
        lambda _: [Custom(hook="bad")],
        lambda _: [HoldTag(tag="for.ever")],
        lambda _: iter(lambda: Damage(amount=1), None),
    ],
    "selector": [lambda _: [2, 99], lambda _: [2.0], lambda _: [True], lambda _: iter(int, 1)],
    "formula": [lambda _: 1.5, lambda _: True, lambda _: 2**80],
}


@pytest.mark.parametrize(
    ("kind", "hook"), [(kind, hook) for kind in WRONG for hook in NONSENSE + WRONG[kind]]
)
async def test_a_hook_that_raises_or_returns_nonsense_costs_that_one_effect(kind, hook):
    doomed = {
        "effect": Custom(hook="bad"),
        "selector": Damage(amount=50, selector="bad"),
        "formula": Damage(amount=50),
    }[kind]
    rules = Rules(
        damage_formula="bad" if kind == "formula" else None,
        abilities={"volley": instant(Damage(amount=1), doomed, Damage(amount=2))},
    )

    def formula(blow):
        return hook(blow) if blow.terms.base == 50 else blow.terms.base

    hooks = Hooks(effects={"bad": hook}, selectors={"bad": hook}, formulas={"bad": formula})
    async with on_tasks(rules, hooks=hooks) as (battle, log):
        for left in (97, 94):
            assert (await battle.send(Press(ability="volley"))).reason == "started"
            assert healths(battle) == [100, left]
            assert (battle.view(1).running, battle.view(2).holds) == ((), ())
    failures = log.find("hook", "failed", kind=kind, hook="bad")
    assert len(failures) == 2
    assert failures[0]["error"]


HURT = {"health": 50, "max_health": 100}
MEND = Heal(amount=10, to=To.SINGLE)
HEALING = Rules(
    abilities={
        "plain": instant(Heal(amount=10)),
        "aimable": instant(MEND),
        "for_anybody": instant(MEND, may_target=MayTarget.ANY),
        "with_regeneration": instant(Heal(amount=7, to=To.SINGLE), Grant(status="regeneration")),
        "custom": instant(Custom(hook="pray"), may_target=MayTarget.ALLY),
    },
    statuses={"regeneration": status(on_payout=(Heal(amount=3),))},
)


@pytest.mark.parametrize(
    "command", [*(Press(ability=name) for name in HEALING.abilities), Apply(effects=(MEND,))]
)
async def test_an_untargeted_heal_never_reaches_an_enemy(command):
    hooks = Hooks(effects={"pray": lambda _: [MEND]})
    async with on_tasks(HEALING, (HERO | HURT, GOBLIN | HURT), hooks) as (battle, _):
        await battle.send(command)
        await battle.send(Settle())
        assert healths(battle) == [60, 50]


@pytest.mark.parametrize("fate", [Leave(who=3), hit(50, who=3, by=2)])
async def test_nor_does_one_whose_target_has_gone_by_the_time_that_it_lands(fate):
    slow = Ability(ticks=10, markers=(Marker(name="cast", at=5, effects=(MEND,)),))
    roster = (HERO | HURT, GOBLIN | HURT, HERO | HURT)
    async with on_tasks(Rules(abilities={"mend": slow}), roster) as (battle, log):
        await battle.send(Press(ability="mend", target=3))
        await battle.send(fate)
        await battle.advance(10)
        assert healths(battle)[:2] == [50, 50]
    assert log.one("marker")["name"] == "cast"
    assert not log.find("heal", "healed")
