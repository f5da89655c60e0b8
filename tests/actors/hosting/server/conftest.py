import pytest
from actors.hosting.server.harness import opened, serving


@pytest.fixture
async def server(tmp_path):
    async with serving(tmp_path) as server:
        yield server


@pytest.fixture
async def tokens(server):
    """Those of the battle `b`: heroes 1 and 2, and the dummy 3."""
    return await opened(server.port)
