"""Hand-written seams, for tests of what happens when one message overtakes another."""

from random import Random

from tiltyard.messages import Wait


class Delay:
    """Holds back the messages that `late` picks, until `release`."""

    def __init__(self, late):
        self.late = late

    def posted(self, envelope, parent):
        pass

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


def of_kind(kind, **fields):
    def late(message):
        return type(message) is kind and all(getattr(message, k) == v for k, v in fields.items())

    return late
