"""What one GDScript file declares. Nothing is run and no expression is worked out."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from attrs import frozen

from ..files import bad_file
from .functions import INIT, Function
from .statements import Words, before, is_text, outside_brackets, statements, text_of


@frozen
class Variable:
    """The words of `export(hint) var name: type = default`, or of a `const`, and their place."""

    at: str
    hint: Words
    type: str
    default: Words


@frozen(eq=False)
class Enum:
    """The words between an enum's braces. Its `name` may be empty."""

    at: str
    name: str
    words: Words

    def members(self) -> Iterator[tuple[str, Words]]:
        """Each member's name, and the words of its value if it has one."""
        parts = groupby(self.words, lambda word: word == ",")
        members = (list(words) for comma, words in parts if not comma)
        return ((words[0], words[2:]) for words in members)


@frozen
class ScriptReference:
    """Another script, as it is named at `at`: by a path or a uid, or else by its `class_name`."""

    at: str
    name: str
    is_path: bool


class GodotScript:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.size = len(text)
        self.class_name: str | None = None
        self.parent: ScriptReference | None = None
        self.variables: dict[str, Variable] = {}
        # An enum without a name stands here under the name of each of its members.
        self.constants: dict[str, Variable | Enum] = {}
        self.functions: dict[str, Function] = {}
        self._annotations: list[str] = []
        # What the indented lines belong to. An inner class's belong to neither.
        self._variable: str | None = None
        self._function: Function | None = None
        for line, indented, words in statements(text, file):
            if indented:
                self._read_body(words, line)
            else:
                self._variable = self._function = None
                self._read_declaration(words, line)

    def _read_declaration(self, words: list[str], line: int) -> None:
        keywords = ("var", "func", "enum", "const", "class", "class_name", "extends")
        start = len(before(words, *keywords))
        at = f"{self.file}:{line}"
        match words[start:]:
            case ["var", name, *rest]:
                self._declare(name, [*self._annotations, *words[:start]], rest, line)
            case ["func", name, *rest]:
                self._enter(name)
                # The `=` of a parameter's default sets no variable.
                body = next((i for i, word in outside_brackets(rest) if word == ":"), len(rest))
                self._read_body(
                    [*(word for word in rest[:body] if word != "="), *rest[body:]], line
                )
            case ["enum", name, "{", *members, "}"]:
                self.constants[name] = Enum(at, name, members)
            case ["enum", "{", *members, "}"]:
                enum = Enum(at, "", members)
                self.constants |= {name: enum for name, _ in enum.members()}
            case ["enum", _, "{", *_]:
                raise bad_file(at, "something follows the enum's closing brace")
            case ["const", name, *rest]:
                self.constants[name] = _variable(at, (), rest)
            case ["class_name" | "extends", *_]:
                self._read_heading(words[start:], at)
            case [] if words[0].startswith("@"):
                self._annotations += words
                return
        self._annotations = []

    def _read_heading(self, words: list[str], at: str) -> None:
        """`class_name` and `extends` may share a line, in either order."""
        for index, (keyword, name) in enumerate(pairwise(words)):
            if keyword == "class_name":
                self.class_name = name
            elif keyword == "extends" and is_text(name):
                inner = "".join(word for word in words[index + 2 : index + 3] if word[0] == ".")
                self.parent = ScriptReference(at, text_of(name) + inner, is_path=True)
            elif keyword == "extends":
                self.parent = ScriptReference(at, name, is_path=False)

    def _declare(self, name: str, annotations: Words, rest: list[str], line: int) -> None:
        exports = [i for i, word in enumerate(annotations) if word in ("export", "@export_enum")]
        hint = before(annotations[exports[-1] + 2 :], ")") if exports else []
        typed = rest[:1] == [":"] and rest[1:2] not in (["set"], ["get"])
        ends = (i for i, word in outside_brackets(rest) if word in (":", "setget"))
        end = next((i for i in ends if i or not typed), len(rest))
        self.variables[name] = _variable(f"{self.file}:{line}", hint, rest[:end])
        # A default is worked out as the object is made, so its calls count as part of `_init`.
        self._enter(INIT)
        self._read_body(list(self.variables[name].default), line)
        self._variable = name
        if rest[end : end + 1] == ["setget"]:
            setter = before(rest[end + 1 :], ",")
            self._enter(f"set {name}").read(setter, line)
            self._enter(f"get {name}").read(rest[end + 1 + len(setter) :], line)
        else:
            self._read_body(rest[end + 1 :], line)

    def _read_body(self, words: list[str], line: int) -> None:
        if self._variable:
            match words:
                case ["set" | "get", "=", *_]:
                    for kind, function in zip(words[::4], words[2::4], strict=False):
                        self._enter(f"{kind} {self._variable}").read([function], line)
                    return
                case ["set", "(", _, ")" | ":", *_] | ["get", ":", *_] | ["get", "(", ")", *_]:
                    self._enter(f"{words[0]} {self._variable}")
                    words = words[1:]
        if self._function:
            self._function.read(words, line)

    def _enter(self, name: str) -> Function:
        self._function = self.functions.setdefault(name, Function(self.file))
        return self._function


def _variable(at: str, hint: Words, words: Words) -> Variable:
    """`words` are those after the name: `: type = default`, where each part may be missing."""
    head = before(words, "=")
    return Variable(at, hint, "".join(head[1:2]), words[len(head) + 1 :])
