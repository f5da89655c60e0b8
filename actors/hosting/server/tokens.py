"""Players' tokens. None is stored, and all outlive a restart.

A token is an HMAC, under the secret, of the battle's id, its salt and the combatant's number.
Each battle has a random salt in its log's header, in `meta` beside what the host gave. The salt is
no secret: it is there so that a later battle under the same id has other tokens.
"""

import hmac
import re
import secrets
from base64 import urlsafe_b64encode
from typing import Any

from attrs import evolve

from tiltyard.combat import Hooks
from tiltyard.messages import BadInput

SHORTEST_SECRET = 32

_TOKEN = re.compile(r"([0-9]{1,10})\..+")


class Keyring:
    def __init__(self, secret: str) -> None:
        if len(secret) < SHORTEST_SECRET:
            cause = f"must have at least {SHORTEST_SECRET} characters, and has {len(secret)}"
            raise BadInput.at("secret", cause)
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


def _new_salt() -> str:
    return secrets.token_urlsafe(16)


def salted(given: object) -> dict[str, object]:
    return {"salt": _new_salt(), "host": given}


def salt_of(meta: object) -> str:
    """A battle's salt. One that no server opened gets a fresh salt, which no token fits."""
    match meta:
        case {"salt": str(salt)}:
            return salt
    return _new_salt()


def with_hosts_meta(hooks: Hooks | None) -> Hooks | None:
    """Wrap the hooks so that they see the host's own `meta`, without the salt around it."""
    if not isinstance(hooks, Hooks):  # Opening the battle says what is wrong with it.
        return hooks
    return _told_the_hosts_meta(hooks)


def _told_the_hosts_meta(hooks: Hooks) -> Hooks:
    def call(kind: str, name: str, request: Any) -> Any:
        match request.meta:
            case {"salt": str(), "host": given}:
                request = evolve(request, meta=given)
        return hooks.of_kind(kind)[name](request)

    return hooks.wrapped(call, hooks.copy and (lambda: _told_the_hosts_meta(hooks.forked())))
