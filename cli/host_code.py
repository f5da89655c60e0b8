"""Importing the hooks and functions that an option names as `MODULE:NAME`."""

import pickle
import pkgutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import describe_error, never_runs
from tiltyard.messages import BadInput


def load_hooks(name: str | None) -> Hooks | None:
    """Import a `Hooks` object. Unlike `make_hooks`, this does not accept a factory function."""
    if name is None:
        return None
    hooks = _imported("--hooks", name)
    if not isinstance(hooks, Hooks):
        raise BadInput.at("--hooks", f"{name} is not a Hooks object; write MODULE:NAME")
    return hooks


def make_hooks(name: str) -> Hooks:
    """Import a `Hooks` object, or call a function that makes one.

    Each worker process calls this for itself, so the hooks need not be picklable.
    """
    found = _imported_once("--hooks", name)
    try:
        hooks = found() if callable(found) else found
    except Exception as error:
        raise BadInput.at("--hooks", f"{name}: {describe_error(error)}") from None
    if not isinstance(hooks, Hooks):
        cause = f"{name} is not a Hooks object, or a function that makes one; write MODULE:NAME"
        raise BadInput.at("--hooks", cause)
    return hooks


def load_function(option: str, name: str, jobs: int) -> Callable[..., Any]:
    function = _imported(option, name)
    if not callable(function) or never_runs(function):
        raise BadInput.at(option, f"{name} is not a plain function")
    try:
        pickle.dumps(function if jobs > 1 else None)
    except (pickle.PicklingError, AttributeError, TypeError):
        cause = f"{name} cannot go to other processes: define it with `def`, or leave out --jobs"
        raise BadInput.at(option, cause) from None
    return function


def _imported(option: str, name: str) -> object:
    """Import `MODULE:NAME`, looking in the current folder too."""
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise BadInput.at(option, f"{name}: {describe_error(error)}") from None


_imported_once = cache(_imported)
