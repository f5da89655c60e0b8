from kit import GOBLIN, HERO, Fight

from tiltyard.messages import Apply, effects

TANKS = [each | {"armour": 8, "health": 10_000} for each in (HERO, GOBLIN)]


def hits(seed, targets):
    fight = Fight(roster=TANKS, seed=seed)
    for who in targets:
        fight.send(Apply(effects=(effects.Damage(amount=7),), target=who))
    return fight.log.find("damage", who=2)


def dice(seed, targets):
    return [hit["terms"]["die"] for hit in hits(seed, targets)]


def test_a_d20_at_or_below_the_armour_halves_rounding_down():
    outcomes = {(hit["terms"]["die"], hit["amount"]) for hit in hits(0, [2] * 200)}
    assert outcomes == {(die, 3 if die <= 8 else 7) for die in range(1, 21)}


def test_dice_follow_the_seed_and_not_the_rolls_of_others():
    assert dice(1, [2] * 10) == dice(1, [1, 2] * 10)
    assert dice(1, [2] * 10) != dice(2, [2] * 10)
