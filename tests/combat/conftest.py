import pytest
from combat.bouts import Bout


@pytest.fixture
def bout():
    """Opens bouts. After the test, each is audited, and must come out alike in other ways."""
    opened = []

    def open_bout(*arguments):
        opened.append(Bout(*arguments))
        return opened[-1]

    yield open_bout
    for each in opened:
        each.check_invariants()
        each.check_saved_at_every_step()
        each.check_in_other_orders()
