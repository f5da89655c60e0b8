"""A PostgreSQL server of the tests' own, in a temporary folder and on the loopback address."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "open-sesame-4711"
_USER = "postgres" if os.name == "posix" and os.geteuid() == 0 else None  # It refuses root.


class Cluster:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._running = programs, folder, False
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.name = f"postgresql://arena@127.0.0.1:{self.port}/postgres"
        self.url = self.name.replace("@", f":{PASSWORD}@")
        (folder / "password").write_text(PASSWORD)
        if _USER:
            shutil.chown(folder, _USER)
            shutil.chown(folder / "password", _USER)
        self._run("initdb", "-U", "arena", "-A", "password", "--pwfile=password", "--no-sync")

    def start(self):
        if not self._running:
            options = f"-h 127.0.0.1 -p {self.port} -k '' -c shared_buffers=16MB"
            self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)
            self._running = True

    def stop(self, mode="immediate"):
        """By default as a crash would."""
        if self._running:
            self._run("pg_ctl", "stop", "--wait", "-m", mode)
            self._running = False

    def become_a_standby(self):
        """It follows no primary, but takes only reads as any standby does."""
        self.stop("fast")
        (self._folder / "data" / "standby.signal").touch()
        self.start()

    def connect(self):
        import psycopg

        return psycopg.connect(self.url, autocommit=True)

    def query(self, statement):
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def renew(self):
        self.start()
        self.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", "data"]
        done = subprocess.run(command, cwd=self._folder, user=_USER, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def cluster():
    pytest.importorskip("psycopg")
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=""
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Cluster(Path(found).resolve().parent, Path(folder))
        try:
            yield server
        finally:
            server.stop()
