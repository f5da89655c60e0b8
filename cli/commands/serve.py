"""`tiltyard serve`: host battles over WebSockets."""

import os
import secrets
import signal
import sys
import threading
import webbrowser
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import structlog
import trio
import typer

from tiltyard.combat import load_rules
from tiltyard.logs.database import is_url
from tiltyard.messages import BadInput, read

from ..console import say
from ..host_code import load_hooks
from ..options import HooksOption

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from tiltyard.actors.hosting.server import Server, ServerLimits
    from tiltyard.examples.bossfight_web import Demo

SECRET = "TILTYARD_SECRET"
STORE = "TILTYARD_STORE"
_DAY_SECONDS = 86_400


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    logs: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Where battles are logged and resumed from.",
            show_default="./battles; temporary for the demo",
        ),
    ] = None,
    store: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar=STORE,
            help="A postgresql:// database that several servers share, in place of --logs.",
        ),
    ] = None,
    keep_days: Annotated[
        int | None,
        typer.Option(
            min=1, help="Remove a log this long after its last record.", show_default="never"
        ),
    ] = None,
    keep_unfinished_days: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="End a battle that has slept for this long, and remove its log.",
            show_default="as --keep-days",
        ),
    ] = None,
    rules: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For new battles.", show_default="the bundled rules"),
    ] = None,
    hooks: HooksOption = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Let in pages from here, such as https://game.example."),
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=N", help="Change a limit, such as connections=100."),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Write every event to standard error, as JSON.")
    ] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Serve the co-op boss fight at /.")] = False,
    browser: Annotated[bool, typer.Option(help="Open the demo in your browser.")] = True,
) -> None:
    """Host battles over WebSockets. The host's secret is read from TILTYARD_SECRET."""
    try:
        from tiltyard.actors.hosting.server import open_server
    except ModuleNotFoundError as error:
        raise BadInput.at("serve", str(error)) from None

    _check_place(logs, store)
    secret, game, all_hooks = os.environ.get(SECRET), None, load_hooks(hooks)
    if demo:
        from tiltyard.examples.bossfight_web import Demo, kept_secret

        game = Demo(all_hooks)
        all_hooks = game.hooks
        # With a store, tokens outlive this server, so a made-up secret would not do.
        if not (secret or store):
            secret = kept_secret(logs) if logs else secrets.token_urlsafe()
        keep_days = keep_days or (None if logs or store else 1)
    if not secret:
        raise BadInput.at(SECRET, f"is not set. Make one: export {SECRET}=$(openssl rand -hex 32)")
    keep_unfinished_days = keep_unfinished_days or keep_days
    if verbose:
        _tell_everything()
    with ExitStack() as stack:
        opening = open_server(
            store or logs or (stack.enter_context(TemporaryDirectory()) if demo else "battles"),
            secret,
            host=host,
            port=port,
            rules=load_rules(rules) if rules else None,
            hooks=all_hooks,
            origins=origin or (),
            limits=_limits(limit or []),
            on_message=game.on_message if game else None,
            on_demand=True,
            keep_finished_seconds=keep_days and keep_days * _DAY_SECONDS,
            keep_unfinished_seconds=keep_unfinished_days and keep_unfinished_days * _DAY_SECONDS,
        )
        trio.run(_run, opening, f"[{host}]" if ":" in host else host, game, browser)


async def _run(
    opening: "AbstractAsyncContextManager[Server]", host: str, demo: "Demo | None", browser: bool
) -> None:
    from tiltyard.actors.hosting import manage_collector

    async with AsyncExitStack() as stack:
        signals = stack.enter_context(trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT))
        await stack.enter_async_context(manage_collector())
        server = await stack.enter_async_context(opening)
        if demo:
            await stack.enter_async_context(demo.serving(server))
        say(f"Logs are in {server.arena.name}.")
        say(
            "Play at " if demo else "Serving at ",
            (f"http://{host}:{server.port}/", "bold"),
            f" (up to {server.limits.connections} connections). Ctrl-C stops it.",
        )
        if demo and browser:
            here = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
            # In a thread, as with some browsers the call returns only when they quit.
            address = f"http://{here}:{server.port}/"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        await anext(signals)


def _check_place(logs: Path | None, store: str | None) -> None:
    """Check `--logs` and `--store`. No error quotes them, as either may hold a password."""
    if store and not store.startswith(("postgresql://", "postgres://")):
        raise BadInput.at("--store", "must start with postgresql://; a folder goes after --logs")
    if store and logs:
        raise BadInput.at(
            "--logs", f"cannot go with --store or {STORE}: the logs are in one or the other"
        )
    if logs and is_url(logs):
        raise BadInput.at("--logs", "takes a folder; a database's URL goes after --store")


def _tell_everything() -> None:
    steps = structlog.processors
    structlog.configure(
        [
            steps.add_log_level,
            steps.TimeStamper("iso"),
            steps.format_exc_info,
            steps.JSONRenderer(),
        ],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )


def _limits(settings: list[str]) -> "ServerLimits":
    from tiltyard.actors.hosting.server import ServerLimits

    pairs = (setting.partition("=") for setting in settings)
    given = {name: int(value) if value.isdecimal() else value for name, _, value in pairs}
    limits: ServerLimits = read(ServerLimits, given, ("--limit",))
    return limits
