"""What a script and its parents say of a variable: its default, and the names in its enum.

A question that they do not settle raises `Unstated`.
"""

from collections.abc import Sequence
from functools import cached_property

from tiltyard.messages.problems import quote

from .constants import ZEROS, Constants, EnumValue, ScriptEnum, Unstated, no_literal, numbered, once
from .functions import ANY, set_by_init
from .script import GodotScript, Variable
from .statements import is_text, number_of, text_of

# A string from a script may go into thousands of rows, and is checked again in each.
MAX_TEXT = 1024


class Lineage:
    """A script followed by its parents."""

    def __init__(self, scripts: Sequence[GodotScript], constants: Constants) -> None:
        self.scripts = scripts
        self._constants = constants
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
        variable, script = self._variable(name)
        if how := self._set_by_init.get(name) or self._set_by_init.get(ANY):
            raise Unstated(how)
        if not variable.default:
            if variable.type in ZEROS or self._enum(variable.type, variable, script):
                return ZEROS.get(variable.type, 0)
            raise Unstated(f"{variable.at}: it has no default")
        match self._constants.value(variable, script):
            case str(text):
                return _short(text, variable)
            case int(number) | float(number) | EnumValue(number=number):
                return number
        raise no_literal(variable)

    @cached_property
    def _set_by_init(self) -> dict[str, str]:
        return set_by_init([script.functions for script in self.scripts])

    def _variable(self, name: str) -> tuple[Variable, GodotScript]:
        """The nearest declaration, and the script that makes it."""
        for script in self.scripts:
            if name in script.variables:
                return script.variables[name], script
        raise Unstated(f"{self.scripts[0].file}: neither declares nor inherits {quote(name)}")

    def _names_by_number(self, name: str) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for member, number in self._offered(*self._variable(name)).items():
            names.setdefault(number, []).append(member)
        return names

    def _offered(self, variable: Variable, script: GodotScript) -> dict[str, int]:
        """The choices that Godot's editor offers: the export's own list, or else an enum's."""
        offered = [word for word in variable.hint if word not in ("int", ",")]
        if any(map(is_text, offered)):
            if not all(map(is_text, offered)):
                raise Unstated(f"{variable.at}: its list of names is no literal")
            listed = (text_of(word).partition(":") for word in offered)
            members = ((name, value.split()) for name, _, value in listed)
            return numbered(members, number_of, variable.at)
        for name in (*offered[:1], variable.type):
            if enum := self._enum(name, variable, script):
                return self._constants.numbers(enum)
        if isinstance(default := self._constants.value(variable, script), EnumValue):
            return self._constants.numbers(default.of)
        raise Unstated(f"{variable.at}: it has no enum that this script defines or names")

    def _enum(self, name: str, variable: Variable, script: GodotScript) -> ScriptEnum | None:
        found = self._constants.meaning([name], script, variable.at) if name else None
        return found if isinstance(found, ScriptEnum) else None


def _short(text: str, variable: Variable) -> str:
    if len(text) > MAX_TEXT:
        raise Unstated(f"{variable.at}: {quote(text)} is longer than {MAX_TEXT} characters")
    return text
