import pytest

from tiltyard.combat.expressions import Cycle, ordered


def test_what_is_read_comes_first_and_ties_keep_their_order():
    reads = {"dealt": {"raw", "miss"}, "raw": {"amount"}, "miss": ()}
    assert ordered(reads) == ["raw", "miss", "dealt"]


def test_a_long_chain_needs_no_stack():
    reads = {str(n): [str(n + 1)] for n in range(5000)}
    assert ordered(reads) == list(reads)[::-1]


@pytest.mark.parametrize(
    ("reads", "names"),
    [({"a": ["a"]}, "aa"), ({"x": ["a"], "a": ["b"], "b": ["c"], "c": ["a"]}, "abca")],
)
def test_a_cycle_is_named_in_the_order_of_reading(reads, names):
    with pytest.raises(Cycle, match=" -> ".join(names)) as caught:
        ordered(reads)
    assert caught.value.names == list(names)
