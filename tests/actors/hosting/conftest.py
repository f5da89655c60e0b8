import errno
import gc
import os
import threading

import pytest
import structlog


class Disk:
    """Stands between the writer and the real disk, to stall it or to fill it for one battle."""

    def __init__(self):
        self.writes = 0
        self.full_for = None
        self.error = errno.ENOSPC
        self._moving = threading.Event()
        self._moving.set()
        self._write = os.write
        self.stall, self.recover = self._moving.clear, self._moving.set

    def write(self, descriptor, data):
        if threading.current_thread() is threading.main_thread():
            return self._write(descriptor, data)
        assert self._moving.wait(30)
        self.writes += 1
        if self.full_for and f'"battle":"{self.full_for}"'.encode() in data:
            self._write(descriptor, data[:10])
            raise OSError(self.error, os.strerror(self.error))
        return self._write(descriptor, data[:4096])


@pytest.fixture
def disk(monkeypatch):
    disk = Disk()
    monkeypatch.setattr(os, "write", disk.write)
    yield disk
    disk.recover()


@pytest.fixture
def no_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def events():
    """What the arena tells structlog."""
    with structlog.testing.capture_logs() as captured:
        yield captured
    structlog.reset_defaults()
