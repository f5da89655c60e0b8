from tiltyard.logs.invariants.checker import OPENINGS, UNCHECKED
from tiltyard.logs.invariants.model import CHECKS, REVISION
from tiltyard.messages import CATALOGUE
from tiltyard.messages.catalogue import ANY_COMMAND


def test_each_event_has_a_check_or_is_passed_over_by_name():
    events = {event for event, _ in CATALOGUE} - {ANY_COMMAND}
    assert events - {event for event, _ in CHECKS[REVISION]} - OPENINGS == UNCHECKED
