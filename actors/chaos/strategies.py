"""Hypothesis strategies. Only this module needs Hypothesis, which tiltyard does not install."""

from hypothesis import strategies as st

from tiltyard.messages import Command, Rules

from ..opening import FighterList
from .games import fighters_of
from .inputs import EVERYTHING, Generator


def commands(rules: Rules, roster: FighterList | None = None) -> st.SearchStrategy[Command]:
    """Well-formed commands of every kind, most of which name things in these rules and roster."""
    fighters = fighters_of(rules, roster)
    return st.randoms(use_true_random=False).map(
        lambda dice: Generator(rules, fighters, EVERYTHING, dice).command()
    )
