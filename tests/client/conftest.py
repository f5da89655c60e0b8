import pytest
from client.javascript import needs_node, open_javascript_player
from client.network import Network

from tiltyard.client import open_player


@pytest.fixture
def clock(autojump_clock):
    """It takes effect only if the test itself asks for it, which each on the `network` must."""
    return autojump_clock


@pytest.fixture
def network(monkeypatch, tmp_path):
    return Network(monkeypatch, tmp_path / "battles")


@pytest.fixture(
    params=[
        pytest.param(open_player, id="python"),
        pytest.param(open_javascript_player, id="javascript", marks=needs_node),
    ]
)
def play(request):
    """Each client's `open_player` in turn."""
    return request.param
