"""What the websockets library has to say, as events of the server's."""

import logging

from tiltyard.logs.warning import tell


class _Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Anybody who can reach the port can fail a handshake, as often as they like.
        if "handshake" in (what := record.getMessage()):
            tell("info", "handshake_failed")
        else:
            tell("warning", "connection_failed", cause=what, exc_info=record.exc_info)


# At DEBUG, websockets logs every frame, and so the tokens.
WEBSOCKETS_LOGGER = logging.Logger("tiltyard.server", logging.WARNING)
WEBSOCKETS_LOGGER.addHandler(_Forwarder())
