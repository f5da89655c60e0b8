"""What the websockets library has to say, as events of the server's."""

import logging

from tiltyard.logs.warning import tell


class _Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Anybody who can reach the port can fail a handshake, as often as they like.
        if "handshake" in (what := record.getMessage()):
            tell("info", "handshake_failed")
        # It takes a frame that was read just as its connection broke for a fault of its own.
        elif not (record.exc_info and record.exc_info[0] is EOFError):
            tell("warning", "connection_failed", cause=what, exc_info=record.exc_info)


# At DEBUG, websockets logs every frame, and so the tokens.
WEBSOCKETS_LOGGER = logging.Logger("tiltyard.server", logging.WARNING)
WEBSOCKETS_LOGGER.addHandler(_Forwarder())
