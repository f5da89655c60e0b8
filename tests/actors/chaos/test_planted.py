import pytest
from actors.chaos.planted_bugs import BUGS
from kit import RULES

from tiltyard.actors.chaos import EVERYTHING, Game, Property, campaign, repeat
from tiltyard.logs.invariants import Checker

CAUGHT_BY = {
    "no_action_id_check": "proposal_keeps_its_id",
    "id_read_at_the_finish": "proposal_keeps_its_id",
    "no_stale_snapshot_check": "shown_once",
    "request_never_cleared": "shown_once",
    "release_by_tag": "hold_follows_source",
    "cancel_before_the_checks": "successor_first",
    "queued_press_released_twice": "released_once",
    "leaked_subscription": "no_subscription_left",
    "hold_lands_after_its_ability": "hold_follows_source",
    "decay_before_payout": "payout_before_decay",
    "landings_in_order_of_arrival": "same_in_any_order",
    "awaited_finish_blocks_a_press": "same_on_a_client",
    "window_not_restored": "same_after_restore",
    "wait_never_pauses": "same_tick_by_tick",
    "reactions_not_replayed": "log_replays",
    "options_ignore_the_target": "views_foretell",
    "plans_not_rebuilt": "log_tells_the_state",
}


QUICK = ("cancel_before_the_checks",)


@pytest.mark.parametrize(
    "bug", [pytest.param(bug, marks=() if bug in QUICK else pytest.mark.ordeal) for bug in BUGS]
)
def test_a_planted_bug_is_found_shrunk_and_repeated_until_it_is_fixed(bug, tmp_path, monkeypatch):
    # Some bugs break both an invariant and a property, so only the kind under test is checked.
    by_a_property = CAUGHT_BY[bug] in list(Property)
    options = {} if by_a_property else {"properties": 0}
    if by_a_property:
        monkeypatch.setattr(Checker, "feed", lambda checker, record: ())
    with BUGS[bug]():
        failure = campaign(Game(RULES, commands=EVERYTHING), runs=1000, **options).failure
        saved = failure.save(tmp_path)
        again = repeat(saved)
    assert failure.violation.invariant == CAUGHT_BY[bug]
    assert len(failure.case.steps) <= 8
    assert (again.violation, again.records[1:]) == (failure.violation, failure.records[1:])
    assert repeat(saved) is None
