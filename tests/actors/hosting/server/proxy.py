"""A real nginx, with one of the shipped configurations."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from actors.hosting.server.harness import free_port
from kit import ROOT

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")

needs_nginx = pytest.mark.skipif(not NGINX, reason="needs nginx")


@contextmanager
def nginx(folder, example, ports):
    """Gives its port. It is set up as the docs say, from Debian's limit, but for the `ports`."""
    site, own = (ROOT / "examples" / example).read_text(), free_port()
    for shipped, port in (ports | {8080: own}).items():
        site = site.replace(f"127.0.0.1:{shipped}", f"127.0.0.1:{port}")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid;\nevents {\n\tworker_connections 768;\n}\n"
        f"http {{ access_log access.log; {paths}\n{site} }}"
    )
    [edit] = re.findall(r"sudo sed -i '(.+)'", (ROOT / "docs" / "operations.md").read_text())
    subprocess.run(["sed", "-i", edit, folder / "nginx.conf"], check=True)
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            while not _listens(own):
                assert process.poll() is None, (folder / "error.log").read_text()
                time.sleep(0.01)
            yield own
        finally:
            process.kill()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
