"""What a literal or a name in a script stands for.

A name is followed through constants, enums, parents and other scripts, as in
`const Side = Kinds.Side`. No expression is worked out.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import isfinite
from typing import Protocol, TypeAlias, TypeVar, TypeVarTuple

from attrs import frozen

from tiltyard.messages import BadInput
from tiltyard.messages.problems import quote

from .script import Enum, GodotScript, ScriptReference, Variable
from .statements import Words, is_text, number_of, text_of

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
MAX_CHAIN = 32
ZEROS: dict[str, int | str] = {"int": 0, "float": 0, "String": "", "StringName": ""}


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


class Scripts(Protocol):
    """The scripts of a project."""

    def find(self, link: ScriptReference, script: GodotScript) -> GodotScript | None: ...

    def ancestry(self, script: GodotScript) -> Iterable[GodotScript]: ...


@frozen
class ScriptEnum:
    """An enum, and the script whose names its values can use."""

    enum: Enum
    script: GodotScript


@frozen
class EnumValue:
    """A number that is known to belong to an enum."""

    of: ScriptEnum
    number: int


Meaning: TypeAlias = int | float | str | EnumValue | ScriptEnum | GodotScript | None
"""`None` is for an expression, and for a name that no script declares."""


class Constants:
    def __init__(self, scripts: Scripts) -> None:
        self._scripts = scripts
        self._depth = 0
        self._named = once(self._look_up)
        self.numbers = once(self._number_members)

    def value(self, declared: Variable, script: GodotScript) -> Meaning:
        """What a variable's default or a constant comes to, once it has its declared type."""
        found = self.meaning(declared.default, script, declared.at)
        return self._converted(found, declared.type, script, declared.at)

    def meaning(self, words: Words, script: GodotScript, at: str) -> Meaning:
        match words:
            case [*value, "as", kind] if "as" not in value:
                return self._converted(self.meaning(value, script, at), kind, script, at)
            case ["preload", "(", path, ")", *rest] if is_text(path) and len(rest) < 2:
                start, *names = "".join(rest).split(".")
                link = ScriptReference(at, text_of(path), is_path=True)
                return None if start else self._inside(self._scripts.find(link, script), names)
            case [word] if is_text(word):
                return text_of(word)
            case [word] if word.partition(".")[0].isidentifier():
                first, *names = word.split(".")
                owner = self._named(script, first)
                if owner is None and names:
                    owner = self._scripts.find(ScriptReference(at, first, is_path=False), script)
                return self._inside(owner, names)
        return number_of(words) if words else None

    def _converted(self, found: Meaning, kind: str, script: GodotScript, at: str) -> Meaning:
        if kind == "int" and isinstance(found, float) and isfinite(found):
            return int(found)
        if kind and kind not in ZEROS and isinstance(found, int):
            with suppress(BadInput, Unstated):  # The number holds even if its enum is not found.
                if isinstance(enum := self.meaning([kind], script, at), ScriptEnum):
                    return EnumValue(enum, found)
        return found

    def _inside(self, owner: Meaning, names: Words) -> Meaning:
        """What `owner.first.second` stands for."""
        for name in names:
            if isinstance(owner, GodotScript):
                owner = self._named(owner, name)
            elif isinstance(owner, ScriptEnum) and name in self.numbers(owner):
                owner = EnumValue(owner, self.numbers(owner)[name])
            else:
                return None
        return owner

    def _look_up(self, start: GodotScript, name: str) -> Meaning:
        """The nearest declaration of `name`, in a script or its parents."""
        for script in self._scripts.ancestry(start):
            if name == script.class_name:
                return script
            match script.constants.get(name):
                case Enum() as enum:
                    whole = ScriptEnum(enum, script)
                    return whole if enum.name else self._inside(whole, [name])
                case Variable() as constant:
                    if (found := self._follow(constant, script)) is None:
                        raise no_literal(constant)
                    return found
        return None

    def _follow(self, declared: Variable, script: GodotScript) -> Meaning:
        """Like `value`, within a limit on how many names lead one to the next."""
        if self._depth == MAX_CHAIN:
            cause = f"its names form a cycle, or a chain of more than {MAX_CHAIN}"
            raise Unstated(f"{declared.at}: {cause}")
        self._depth += 1
        try:
            return self.value(declared, script)
        finally:
            self._depth -= 1

    def _number_members(self, whole: ScriptEnum) -> dict[str, int]:
        def number(written: Words) -> Meaning:
            return self._follow(Variable(whole.enum.at, (), "", written), whole.script)

        return numbered(whole.enum.members(), number, whole.enum.at)


def numbered(
    members: Iterator[tuple[str, Words]], meaning: Callable[[Words], Meaning], at: str
) -> dict[str, int]:
    """A member without a value is one more than the last. A value may name an earlier member."""
    numbers: dict[str, int] = {}
    last = -1
    for name, written in members:
        value: Meaning = numbers.get(" ".join(written)) if written else last + 1
        value = meaning(written) if value is None else value
        value = value.number if isinstance(value, EnumValue) else value
        if not isinstance(value, int):
            raise Unstated(f"{at}: in its enum, the value of {quote(name)} is no literal")
        numbers[name] = last = value
    return numbers


def no_literal(declared: Variable) -> Unstated:
    return Unstated(f"{declared.at}: {quote(' '.join(declared.default))} is no literal")
