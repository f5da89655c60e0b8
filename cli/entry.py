"""The console script. It imports nothing at first, so that an early Ctrl-C ends cleanly too."""

INTERRUPTED = 130


def main() -> None:
    try:
        from . import app

        app.main()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
