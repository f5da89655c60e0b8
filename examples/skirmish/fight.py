"""The bots, and the loop that moves the battle on a tick at a time."""

from collections.abc import Iterator
from random import Random

from tiltyard.actors import Battle
from tiltyard.messages import Animation, Command, Fact, Fighter, Phase, Press, Side, To

from .client import Client

HERO = 1
ROSTER = (
    Fighter(
        name="hero",
        side=Side.HERO,
        health=140,
        armour=10,
        resources={"stamina": 60},
        animation=Animation.CLIENT,
        abilities=("slash", "bash", "dodge", "breathe"),
    ),
    Fighter(name="goblin", side=Side.ENEMY, health=45, abilities=("stab",)),
    Fighter(
        name="brute", side=Side.ENEMY, health=60, abilities=("grapple",), turn=("fortify", "claw")
    ),
    Fighter(
        name="shaman",
        side=Side.ENEMY,
        health=70,
        abilities=("stab",),
        turn=("empower", "web", "claw"),
    ),
)

# What the hero may step on in the goblins' cave: the fact's source, its status, and for whom.
_GROUND = (
    ("safe_cell", "attack_up", To.SELF),
    ("safe_cell", "ac_up", To.SELF),
    ("seal_hit", "weaken", To.FRONTMOST),
    ("mine_hit", "alert", To.FRONTMOST),
    ("seal_miss", "sapped", To.SELF),
)
_THINK_TICKS = 10


async def fight(battle: Battle, seed: int) -> None:
    """Fight a battle of `ROSTER` to its end."""
    dice = Random(seed)
    client = Client(HERO, battle.rules, stalls_on=2)
    battle.watch(client.see)
    while not battle.outcome:
        await battle.send_together(*client.proposals(battle.tick))
        if battle.tick % _THINK_TICKS == 0:
            for bot in (_ground, _goblins, _hero):
                await battle.send_together(*bot(battle, dice))
        if not battle.outcome:
            await battle.advance(1)


def _ground(battle: Battle, dice: Random) -> Iterator[Command]:
    def cell() -> str:
        return f"{dice.choice('abcdef')}{dice.randint(1, 6)}"

    if battle.tick == 0:  # The way in is mined, once more often than rage can stack.
        for _ in range(3):
            yield Fact(status="enrage", to=To.SINGLE, target=3, source="mine_hit", cell=cell())
    elif battle.tick % battle.rules.round_ticks == 60:
        source, status, to = dice.choice(_GROUND)
        yield Fact(status=status, to=to, source=source, cell=cell())


def _goblins(battle: Battle, dice: Random) -> Iterator[Command]:
    for who in battle.combatants[1:]:
        eager = who == 2 if battle.tick < 100 else dice.random() < 0.25
        for option in battle.options(who).values():
            if eager and option.starts:
                yield Press(who=who, ability=option.button)


def _hero(battle: Battle, dice: Random) -> Iterator[Command]:
    me, options = battle.view(HERO), battle.options(HERO)
    threats = [who for who in battle.combatants[1:] if battle.view(who).running]
    chains = me.phase is Phase.IN_WINDOW and not me.queued
    mashes = dice.random() < 0.1  # as any player sometimes does
    if threats and me.running and options["bash"].accepted:
        yield Press(ability="bash", target=threats[0])
    elif threats and battle.tick > 100 and options["dodge"].accepted:
        yield Press(ability="dodge")
    elif me.resources["stamina"] < 20 and options["breathe"].starts:
        yield Press(ability="breathe")
    elif options["slash"].starts or chains or mashes:
        yield Press(ability="slash")
