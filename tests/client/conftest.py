import pytest
from client.network import Network
from client.puppets import needs_node, open_godot_player, open_javascript_player
from godot import needs_godot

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
        pytest.param(open_godot_player, id="godot", marks=[needs_godot, pytest.mark.ordeal]),
    ]
)
def play(request):
    """Each client's `open_player` in turn."""
    return request.param
