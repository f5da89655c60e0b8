from itertools import count

import pytest
from duels import written
from log_kit import records_of

from tiltyard.actors import load_scenario
from tiltyard.actors.simulation import play_fight


@pytest.fixture
def scenario(tmp_path):
    return lambda text: load_scenario(written(tmp_path, text))


@pytest.fixture
def records(tmp_path):
    """Plays one fight, and gives its log between the header and the footer."""
    numbers = count()

    def play(variant, seed=0, **limits):
        log = tmp_path / f"{next(numbers)}.jsonl"
        play_fight(variant, seed, log=log, **limits)
        return records_of(log)[1:-1]

    return play
