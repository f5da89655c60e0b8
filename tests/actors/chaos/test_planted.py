import pytest
from actors.chaos.planted_bugs import BUGS
from kit import RULES

from tiltyard.actors.chaos import Game, campaign, repeat

CAUGHT_BY = {
    "no_action_id_check": "proposal_keeps_its_id",
    "id_read_at_the_finish": "proposal_keeps_its_id",
    "no_stale_snapshot_check": "shown_once",
    "request_never_cleared": "shown_once",
    "release_by_tag": "hold_follows_source",
    "cancel_before_the_checks": "successor_first",
    "queued_press_released_twice": "released_once",
    "leaked_subscription": "no_subscription_left",
    "overtaking_release_forgotten": "hold_follows_source",
    "decay_before_payout": "payout_before_decay",
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_found_shrunk_and_repeated_until_it_is_fixed(bug, tmp_path):
    with BUGS[bug]():
        failure = campaign(Game(RULES), runs=1000).failure
        saved = failure.save(tmp_path)
        again = repeat(saved)
    assert failure.violation.invariant == CAUGHT_BY[bug]
    assert len(failure.case.steps) <= 8
    assert (again.violation, again.records[1:]) == (failure.violation, failure.records[1:])
    assert repeat(saved) is None
