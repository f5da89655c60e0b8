"""Who may speak. A token is derived from the secret, so none is stored and all outlive a restart.

Each battle has a random salt in its log's header. The salt is no secret: it is there so that a
later battle under the same id has other tokens.
"""

import hmac
import re
import secrets
from base64 import urlsafe_b64encode

from tiltyard.messages import BadInput, Problem

SHORTEST_SECRET = 32

_TOKEN = re.compile(r"([0-9]{1,10})\..+")


def new_salt() -> str:
    return secrets.token_urlsafe(16)


class Keyring:
    def __init__(self, secret: str) -> None:
        if len(secret) < SHORTEST_SECRET:
            cause = f"must have at least {SHORTEST_SECRET} characters, and has {len(secret)}"
            raise BadInput([Problem(("secret",), cause)])
        self._secret = secret.encode()

    def is_host(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(), self._secret)

    def token(self, battle: str, salt: str, who: int) -> str:
        mac = hmac.digest(self._secret, f"player/{battle}/{salt}/{who}".encode(), "sha256")
        return f"{who}.{urlsafe_b64encode(mac).decode().rstrip('=')}"

    def bearer(self, token: str, battle: str, salt: str) -> int | None:
        """The combatant that a token stands for in this battle, if it does."""
        if not (match := _TOKEN.fullmatch(token)):
            return None
        who = int(match[1])
        genuine = hmac.compare_digest(token.encode(), self.token(battle, salt, who).encode())
        return who if genuine else None
