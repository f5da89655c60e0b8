"""A stored log must roll the same for ever, so the way of rolling is spelt out again here."""

from hashlib import blake2b

import pytest

from tiltyard.combat.dice import Dice


def hashed(text, size):
    return int.from_bytes(blake2b(text.encode(), digest_size=size).digest())


@pytest.mark.parametrize(
    ("low", "faces", "size"),
    [(1, 20, 8), (-7, 3, 8), (300, 1, 8), (5, 2**32 - 1, 8), (5, 2**32, 32), (-9, 2**100, 32)],
)
def test_a_roll_is_a_hash_of_the_seed_the_roller_and_a_count(low, faces, size):
    dice = Dice(7, "referee")
    rolled = [dice.roll(low, low + faces - 1) for _ in range(3)]
    assert rolled == [low + hashed(f"7/referee/{count}", size) % faces for count in (1, 2, 3)]
    assert Dice(7, "referee", rolls=2).roll(low, low + faces - 1) == rolled[2]


@pytest.mark.parametrize("high", [4, -1])
def test_a_range_that_runs_backward_is_refused_and_rolls_nothing(high):
    dice = Dice(0, 1)
    with pytest.raises(ValueError, match=f"cannot roll from 5 to {high}"):
        dice.roll(5, high)
    assert dice.rolls == 0


@pytest.mark.parametrize("percent", [0, 1, 30, 99, 100])
def test_a_chance_is_a_d100_at_or_below_it(percent):
    dice, same = Dice(0, 1), Dice(0, 1)
    assert all(dice.chance(percent) == (same.roll(1, 100) <= percent) for _ in range(600))


@pytest.mark.parametrize("among", ["a", "ab", "abc", "abcdef"])
def test_a_choice_is_a_roll_among_the_places(among):
    dice, same = Dice(0, 1), Dice(0, 1)
    assert all(dice.choice(among) == among[same.roll(0, len(among) - 1)] for _ in range(40))
