"""Hand-written seams, for tests of what happens when one message overtakes another."""

from random import Random

from tiltyard.actors.engine.waves import Seam
from tiltyard.messages import Wait


class Delay(Seam):
    """Holds back the messages that `late` picks, until `release`."""

    def __init__(self, late):
        self.late = late

    def pick(self, pending):
        return [place for place, each in enumerate(pending) if not self.late(each.message)]

    def release(self, battle):
        self.late = lambda message: False
        return battle.submit(Wait(ticks=0))


class Shuffle(Delay):
    """Delivers a seeded part of what is pending, in a seeded order, until `release`."""

    def __init__(self, seed):
        random = self.random = Random(seed)
        super().__init__(lambda message: random.random() < 0.3)

    def pick(self, pending):
        picks = super().pick(pending)
        self.random.shuffle(picks)
        return picks


class Trickle(Seam):
    """Delivers one message at a time, in a seeded order, and lets nothing cut in."""

    def __init__(self, seed):
        self.random = Random(seed)

    def pick(self, pending):
        return [self.random.randrange(len(pending))]


class Unruly(Seam):
    """Delivers some messages in any order, and so often none: then ticks and inputs cut in."""

    def __init__(self, seed, holding_back):
        self.dice, self.holding_back = Random(seed), holding_back

    def pick(self, pending):
        if self.dice.random() < self.holding_back:
            return []
        return self.dice.sample(range(len(pending)), self.dice.randint(1, len(pending)))


def of_kind(kind, **fields):
    def late(message):
        return type(message) is kind and all(getattr(message, k) == v for k, v in fields.items())

    return late
