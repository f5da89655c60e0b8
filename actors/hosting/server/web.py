"""The HTTP around the WebSockets: plain responses, and which web pages may connect."""

import re
from collections.abc import Collection
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from ipaddress import ip_address
from typing import Annotated, TypeAlias
from urllib.parse import urlsplit

from attrs import frozen
from websockets import Headers, Request, Response

from tiltyard.messages.scalars import Spelling

PLAIN = "text/plain; charset=utf-8"
OWN_FILES_ONLY = "default-src 'self'; img-src 'self' data:"

Origin: TypeAlias = Annotated[
    str,
    Spelling(
        256,
        pattern=re.compile(r"[a-z][a-z0-9+.-]*://[^/A-Z\s]+"),
        complaint="is no origin; one reads like https://game.example, with no path or capitals",
    ),
]


@frozen
class Page:
    """A file that a server sends. `policy` is its Content-Security-Policy."""

    body: bytes
    content_type: str
    policy: str = OWN_FILES_ONLY


def respond(
    status: HTTPStatus, body: str | bytes, content_type: str = PLAIN, policy: str = OWN_FILES_ONLY
) -> Response:
    data = f"{body}\n".encode() if isinstance(body, str) else body
    headers = {
        "Connection": "close",
        "Content-Length": str(len(data)),
        "Content-Type": content_type,
        "Cache-Control": "no-store",
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status.value, status.phrase, Headers(headers), data)


def client_script(path: str) -> Response | None:
    """A file of the JavaScript client. It holds no secret, so any page may import it."""
    if not (script := path.startswith("/client/") and _client_scripts().get(path)):
        return None
    response = respond(HTTPStatus.OK, script, "text/javascript; charset=utf-8")
    response.headers["Access-Control-Allow-Origin"] = "*"
    return response


@cache
def _client_scripts() -> dict[str, bytes]:
    # By way of the namespace, as importing `tiltyard.client` needs another extra.
    scripts = (files("tiltyard") / "client" / "js").iterdir()
    return {f"/client/{it.name}": it.read_bytes() for it in scripts if it.name.endswith(".js")}


def origin_allowed(request: Request, origins: Collection[str]) -> bool:
    """Whether the request has no `Origin`, or comes from one of `origins` or this server's page."""
    return all(
        origin in origins or _is_own(origin, request.headers.get_all("Host"))
        for origin in request.headers.get_all("Origin")
    )


def _is_own(origin: str, hosts: list[str]) -> bool:
    """Trust only an IP address or localhost, as anybody can point a domain name at this machine."""
    if [origin] != [f"http://{host}" for host in hosts]:
        return False
    try:
        name = urlsplit(origin).hostname or ""
        return name == "localhost" or bool(ip_address(name))
    except ValueError:
        return False
