"""An arena that players and hosts reach over WebSockets. It needs the extra `server`."""

from ...extras import needing_extra
from .limits import ServerLimits
from .replies import Code, Refused
from .requests import PROTOCOL
from .schema import protocol_schema

with needing_extra("server"):
    from .serving import Server, open_server
    from .web import Page

__all__ = [
    "PROTOCOL",
    "Code",
    "Page",
    "Refused",
    "Server",
    "ServerLimits",
    "open_server",
    "protocol_schema",
]
