"""Which variables may be set while an object is made, by `_init` and all that it calls.

The answer may name too many, but never too few. Any function that is mentioned counts as called, in
every script of the lineage that defines it, and conditions are ignored.
"""

from collections import deque
from collections.abc import Mapping, Sequence

from attrs import Factory, define

from tiltyard.messages.problems import quote

from .statements import Words, is_text, text_of

INIT = "_init"
ANY = "*"
"""Stands for every variable, where code does not spell out which it sets."""

_ASSIGNMENTS = {f"{sign}=" for sign in ("", "**", "<<", ">>", *"+-*/%&|^")}
_SETS_BY_NAME = {"set", "set_deferred", "set_indexed"}
_CALLS_BY_NAME = {"call", "callv", "call_deferred"}
_BINDS_BY_NAME = {"connect", "Callable", "funcref"}


@define
class Function:
    """A function of a script: the line where it first sets each variable, and what it may call.

    The accessors of a variable `x` are the functions `set x` and `get x`.
    """

    file: str
    sets: dict[str, int] = Factory(dict)
    runs: dict[str, None] = Factory(dict)  # ordered, so that a message is the same on each run

    def read(self, words: Words, line: int) -> None:
        binds = any(word.rpartition(".")[2] in _BINDS_BY_NAME for word in words)
        padded = ["", *words, "", "", ""]
        for index, word in enumerate(words):
            last, _, sign, argument, after = padded[index : index + 5]
            if is_text(word):
                self.runs[text_of(word)] = None
                continue
            name = word.removeprefix("self.").removeprefix("super.").lstrip(".").partition(".")[0]
            named = text_of(argument) if is_text(argument) and after in (",", ")") else ANY
            self.runs[name] = None
            if name in _SETS_BY_NAME and sign == "(":
                self._set(named.partition(":")[0], line)
                self.runs["_set"] = None
            elif name in _CALLS_BY_NAME and sign == "(":
                if named == ANY or named in _SETS_BY_NAME:
                    self._set(ANY, line)
            elif word == "self":
                if not (binds and sign == "," and is_text(argument)):
                    self._set(ANY, line)
            elif sign in _ASSIGNMENTS and last != "var":
                self._set(name, line)

    def _set(self, name: str, line: int) -> None:
        self.sets.setdefault(name, line)
        self.runs[f"set {name}"] = None


def set_by_init(scripts: Sequence[Mapping[str, Function]]) -> dict[str, str]:
    """Each variable that `_init` may set, or `ANY`, with a message that says where and how."""
    found: dict[str, str] = {}
    waiting, seen = deque([INIT]), {INIT}
    while waiting:
        name = waiting.popleft()
        for function in (each[name] for each in scripts if name in each):
            through = "" if name == INIT else f" through {quote(name)}"
            for variable, line in function.sets.items():
                how = f"sets it{through}"
                if variable == ANY:
                    how = f"may set it{through}, by handing on `self` or by a computed name"
                found.setdefault(variable, f"{function.file}:{line}: `_init` {how}")
            named = (each for run in function.runs for each in (run, f"get {run}"))
            new = [each for each in named if each not in seen]
            seen.update(new)
            waiting += new
    return found
