"""What a script and its parents say of a variable: its default, and the names in its enum.

A question that they do not settle raises `Unstated`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TypeVar, TypeVarTuple

from tiltyard.messages import BadInput
from tiltyard.messages.problems import quote

from .functions import ANY, set_by_init
from .script import GodotScript, ScriptReference, Variable
from .statements import Words, is_text, number_of, text_of

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
# A string from a script may go into thousands of rows, and is checked again in each.
MAX_TEXT = 1024
_ZEROS: dict[str, int | str] = {"int": 0, "float": 0, "String": "", "StringName": ""}


class Unstated(Exception):
    """The script does not settle the question. The message says why."""


def once(work: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Cache a function's results and its refusals, as thousands of rows may ask the same thing."""
    answers: dict[tuple[*Arguments], T | BadInput | Unstated] = {}

    def answer(*arguments: *Arguments) -> T:
        if arguments not in answers:
            try:
                answers[arguments] = work(*arguments)
            except (BadInput, Unstated) as refused:
                answers[arguments] = refused
        found = answers[arguments]
        if isinstance(found, BadInput | Unstated):
            raise found.with_traceback(None)
        return found

    return answer


class Lineage:
    """A script followed by its parents. `find` gives those of another script that one refers to."""

    def __init__(
        self,
        scripts: Sequence[GodotScript],
        find: Callable[[ScriptReference, GodotScript], Iterable[GodotScript]],
    ) -> None:
        self.scripts = scripts
        self._find = find
        self.default = once(self._default)
        self._names = once(self._names_by_number)

    def declares(self, name: str) -> bool:
        return any(name in script.variables for script in self.scripts)

    def member(self, name: str, number: int) -> str:
        """The name that the variable's enum gives to `number`."""
        variable, _ = self._variable(name)
        names = self._names(name).get(number, [])
        if len(names) != 1:
            count = "several names" if names else "no name"
            raise Unstated(f"{variable.at}: its enum has {count} for {number}")
        return _short(names[0], variable)

    def _default(self, name: str) -> int | float | str:
        variable, scope = self._variable(name)
        if how := self._set_by_init.get(name) or self._set_by_init.get(ANY):
            raise Unstated(how)
        if not variable.default:
            if variable.type in _ZEROS or self._enum(variable.type, scope) is not None:
                return _ZEROS.get(variable.type, 0)
            raise Unstated(f"{variable.at}: it has no default")
        if (number := number_of(variable.default)) is not None:
            return number
        if len(variable.default) == 1:
            [written] = variable.default
            if is_text(written):
                return _short(text_of(written), variable)
            enum, _, member = written.rpartition(".")
            for each, value in _numbered(_members(self._enum(enum, scope) or []), variable):
                if each == member:
                    return value
        raise Unstated(f"{variable.at}: {quote(' '.join(variable.default))} is no literal")

    @cached_property
    def _set_by_init(self) -> dict[str, str]:
        return set_by_init([script.functions for script in self.scripts])

    def _variable(self, name: str) -> tuple[Variable, Sequence[GodotScript]]:
        """The nearest declaration, and the scripts whose names it can use."""
        for index, script in enumerate(self.scripts):
            if name in script.variables:
                return script.variables[name], self.scripts[index:]
        raise Unstated(f"{self.scripts[0].file}: neither declares nor inherits {quote(name)}")

    def _names_by_number(self, name: str) -> dict[int, list[str]]:
        variable, scope = self._variable(name)
        names: dict[int, list[str]] = {}
        for member, number in _numbered(self._offered(variable, scope), variable):
            names.setdefault(number, []).append(member)
        return names

    def _offered(
        self, variable: Variable, scope: Sequence[GodotScript]
    ) -> Iterator[tuple[str, Words]]:
        """The choices that Godot's editor offers: the export's own list, or else the named enum."""
        offered = [word for word in variable.hint if word not in ("int", ",")]
        if any(map(is_text, offered)):
            if not all(map(is_text, offered)):
                raise Unstated(f"{variable.at}: its list of names is no literal")
            listed = (text_of(word).partition(":") for word in offered)
            return ((name, value.split()) for name, _, value in listed)
        of_default = [word.rpartition(".")[0] for word in variable.default[:1]]
        for name in (*offered[:1], variable.type, *of_default):
            if (enum := self._enum(name, scope)) is not None:
                return _members(enum)
        raise Unstated(f"{variable.at}: it has no enum that this script defines or names")

    def _enum(self, written: str, scope: Sequence[GodotScript]) -> Words | None:
        """The words of `Side`, or of `Owner.Side`, where the owner is a class or is preloaded."""
        owner, _, name = written.rpartition(".")
        if owner and not owner.isidentifier():
            return None
        scripts = self._scripts_of(owner, scope) if owner else scope
        return next((script.enums[name] for script in scripts if name in script.enums), None)

    def _scripts_of(self, owner: str, scope: Sequence[GodotScript]) -> Iterable[GodotScript]:
        for index, script in enumerate(scope):
            if owner == script.class_name:
                return scope[index:]
            if owner in script.preloads:
                return self._find(script.preloads[owner], script)
        return self._find(ScriptReference(scope[0].file, owner, is_path=False), scope[0])


def _members(enum: Words) -> Iterator[tuple[str, Words]]:
    parts = (list(words) for comma, words in groupby(enum, lambda word: word == ",") if not comma)
    return ((words[0], words[2:]) for words in parts)


def _numbered(
    members: Iterator[tuple[str, Words]], variable: Variable
) -> Iterator[tuple[str, int]]:
    """A member without a value of its own is one more than the last."""
    last = -1
    for name, written in members:
        value = number_of(written) if written else last + 1
        if not isinstance(value, int):
            raise Unstated(f"{variable.at}: in its enum, the value of {quote(name)} is no literal")
        yield name, (last := value)


def _short(text: str, variable: Variable) -> str:
    if len(text) > MAX_TEXT:
        raise Unstated(f"{variable.at}: {quote(text)} is longer than {MAX_TEXT} characters")
    return text
