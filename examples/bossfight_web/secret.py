"""The demo's own secret. Tokens derive from it, so it must outlive the server."""

import secrets
from pathlib import Path

from tiltyard.actors.hosting.server.tokens import SHORTEST_SECRET
from tiltyard.logs import LogError
from tiltyard.logs.files import owner_only


def kept_secret(logs: Path) -> str:
    """The one that is kept beside these logs. If there is none, or only part of one, it is made."""
    path = logs / ".demo-secret"
    try:
        secret = path.read_text("utf-8-sig", "replace").strip() if path.exists() else ""
        if len(secret) < SHORTEST_SECRET:
            secret = secrets.token_urlsafe()
            logs.mkdir(0o700, parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            with open(path, "x", encoding="utf-8", opener=owner_only) as file:
                file.write(f"{secret}\n")
    except OSError as error:
        raise LogError(f"{path}: cannot keep the demo's secret there: {error.strerror}") from None
    return secret
