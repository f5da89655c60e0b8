"""Makes the reference in `api.md` from each package's `__all__`, signatures and docstrings.

Signatures are read from the source, so that their types have the names that the code gives them.
"""

import ast
import re
import sys
from enum import Enum
from importlib import import_module
from inspect import getsource, isclass, isfunction, ismodule
from typing import is_typeddict

import attrs

from tiltyard.messages.codec.meanings import meanings, texts_in
from tiltyard.messages.scalars import key_of

PACKAGES = """
    actors combat messages actors.hosting actors.hosting.aio actors.hosting.server client
    actors.visibility actors.chaos actors.simulation actors.whatif
    logs logs.recap logs.inspector logs.invariants
"""
# Its names are listed alone, as each is described under its namesake on trio.
ASYNCIO = "tiltyard.actors.hosting.aio"
# Members of public classes that only the library uses. Any other member is shown.
INTERNAL = """
    Answer.of Promise.keep Promise.when_done HostFailure.kind
    Pacer.now Pacer.call_at Pacer.call_in_turn Hooks.forked Hooks.of_kind Hooks.wrapped
    BattleState.reload BattleState.remove_member BadInput.at State.of State.apply
    Case.goes_one_at_a_time Failure.of Game.make_hooks Game.script Game.fighters Held.catches
    Gate.pick Gate.decided Gate.posted Teller.names Teller.meet Teller.note Teller.read
    Aim.at_allies Counts.update LogReader.error LogReader.blaming LogReader.in_order
    Projection.count_from Projection.bookmark
"""
# Their methods are the engine's, and their keys are explained in `formats.md`.
DEFINITIONS = [f"tiltyard.messages.{name}" for name in ("abilities", "definitions", "statuses")]
MOST_VALUES = 30  # A longer enum, such as `Reason`, has a table on another page.
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
WIDTH = 100


def definition(thing):
    return ast.parse(getsource(thing)).body[0]


def home(thing):
    return vars(sys.modules[thing.__module__])


def text(node):
    return ast.get_docstring(node) or ""


def unquoted(node):
    """An annotation, without the quotes of a forward reference."""
    return re.sub(r"^(\w+: )?'(.+)'$", r"\1\2", ast.unparse(node))


def decorated(node, name):
    return any(ast.unparse(each) == name for each in node.decorator_list)


def bullet(head, body=""):
    lines = f"- {head}: {body}".splitlines() if body else [f"- {head}"]
    return "\n".join([lines[0], *(line and f"  {line}" for line in lines[1:])])


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def parameters(node, scope):
    """A default that the source gives as a constant's name is shown as its value."""

    def shown(argument, default=None):
        written = unquoted(argument)
        if default is None:
            return written
        if isinstance(default, ast.Name):
            value = scope.get(default.id)
            if isinstance(value, int | float):
                return f"{written} = {value}"
            if attrs.has(type(value)) and value == type(value)():
                return f"{written} = {type(value).__name__}()"
        return f"{written} = {ast.unparse(default)}"

    takes = node.args
    positional = [*takes.posonlyargs, *takes.args]
    defaults = [None] * (len(positional) - len(takes.defaults)) + takes.defaults
    found = [each for each in map(shown, positional, defaults) if each not in ("self", "cls")]
    if takes.vararg or takes.kwonlyargs:
        found.append(f"*{shown(takes.vararg) if takes.vararg else ''}")
    found += map(shown, takes.kwonlyargs, takes.kw_defaults)
    return [*found, f"**{shown(takes.kwarg)}"] if takes.kwarg else found


def signature(name, node, scope, width=None):
    """As a caller writes it. One that is longer than `width` gets a line for each parameter."""
    returns = unquoted(node.returns)
    start, end = name, "" if returns == "None" else f" -> {returns}"
    if decorated(node, "asynccontextmanager"):
        given = re.fullmatch(r"AsyncIterator\[(.+)\]", returns)[1]
        start, end = f"async with {name}", "" if given == "None" else f" as {given}"
    elif isinstance(node, ast.AsyncFunctionDef):
        start = f"await {name}"
    takes = parameters(node, scope)
    line = f"{start}({', '.join(takes)}){end}"
    if width is None or len(line) <= width:
        return line
    return f"{start}(\n" + "".join(f"    {each},\n" for each in takes) + f"){end}"


def call(name, node, scope):
    return f"```py\n{signature(name, node, scope, WIDTH)}\n```"


def parents(kind):
    """Those that the source names, because a `TypedDict` forgets its own."""
    named = (home(kind).get(ast.unparse(each)) for each in definition(kind).bases)
    return [each for each in named if isclass(each) and each.__module__.startswith("tiltyard.")]


def lineage(kind, public=()):
    """A class, after those of its ancestors that have no entry of their own."""
    hidden = (each for each in parents(kind) if each not in public)
    return [*(ancestor for each in hidden for ancestor in lineage(each, public)), kind]


def extended(kind, public):
    """Its nearest ancestors that have an entry of their own."""
    return [each for own in lineage(kind, public) for each in parents(own) if each in public]


def keys(kind):
    """The keys of a `TypedDict`, each with its type and the text under it."""
    return [
        bullet(f"`{node.target.id}: {ast.unparse(node.annotation)}`", meaning(each, node.target.id))
        for each in lineage(kind)
        for node in definition(each).body
        if isinstance(node, ast.AnnAssign)
    ]


def meaning(kind, name):
    """The text under a field. The keys of the files have theirs in `formats.md`."""
    is_key = kind.__module__.startswith("tiltyard.messages.")
    return "" if is_key else meanings(kind).get(key_of(name), "")


def function(name, thing, public):
    node, scope = definition(thing), home(thing)
    parts = [f"### {name}", call(name, node, scope), text(node)]
    match node.args.kwarg:
        case ast.arg(arg=options, annotation=ast.Subscript(slice=ast.Name(id=kind))):
            if scope[kind] not in public:
                parts += [f"The keywords of `{options}` are:", "\n".join(keys(scope[kind]))]
    return parts


def is_shown(kind, name):
    return not name.startswith("_") and f"{kind.__name__}.{name}" not in INTERNAL.split()


def fields(kind, public):
    """The names of an instance's data: its attrs fields, or what its `__init__` sets."""
    if attrs.has(kind):
        above = {name for each in extended(kind, public) for name in attrs.fields_dict(each)}
        names = [name for name in attrs.fields_dict(kind) if name not in above]
    else:
        names = [
            node.attr
            for each in lineage(kind, public)
            for method in definition(each).body
            if isinstance(method, FUNCTIONS) and method.name == "__init__"
            for node in ast.walk(method)
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if ast.unparse(node.value) == "self"
        ]
    return [name for name in dict.fromkeys(names) if is_shown(kind, name)]


def methods(kind, public):
    found = {}
    for each in lineage(kind, public):
        for node in definition(each).body:
            if isinstance(node, FUNCTIONS) and is_shown(kind, node.name):
                name = (
                    f"{kind.__name__}.{node.name}" if decorated(node, "classmethod") else node.name
                )
                if decorated(node, "property") or decorated(node, "cached_property"):
                    head = f"{name}: {unquoted(node.returns)}"
                else:
                    head = signature(name, node, home(each))
                found[name] = bullet(f"`{head}`", text(node))
    return list(found.values())


def explained(kind, public):
    """A line for each field, if any of them has a text."""
    meant = {name: meaning(kind, name) for name in fields(kind, public)}
    return [bullet(f"`{name}`", said) for name, said in meant.items() if any(meant.values())]


def summary(kind, public):
    """A class's docstring, what it extends, and the names of its values or fields."""
    said = [text(definition(kind))]
    if above := extended(kind, public):
        said.append(f"It extends {listed(each.__name__ for each in above)}.")
    if issubclass(kind, Enum):
        if len(kind) <= MOST_VALUES:
            said.append(f"Values: {listed(each.value for each in kind)}.")
    elif not explained(kind, public) and (names := fields(kind, public)):
        said.append(f"Fields: {listed(names)}.")
    return [each for each in said if each]


def members(kind, public):
    if is_typeddict(kind):
        return keys(kind)
    if kind.__module__ in DEFINITIONS:
        return []
    return explained(kind, public) + methods(kind, public)


def constructor(kind):
    """Shown only if it has a docstring, as most classes are made by the library."""
    for node in definition(kind).body:
        if isinstance(node, FUNCTIONS) and node.name == "__init__" and text(node):
            return [call(kind.__name__, node, home(kind)), text(node)]
    return []


def constant(name, thing):
    """The text under a constant or an alias, in the module that defines it."""
    for module in sorted(each for each in sys.modules if each.startswith("tiltyard.")):
        holder = sys.modules[module]
        if vars(holder).get(name) is thing and (said := texts_in(holder).get(name)):
            return said
    raise LookupError(f"{name} is public, and needs a text under it")


def package(module, public):
    """Its functions, then its classes that have members to explain, and then a list of the rest."""
    heading, about = f"## {module.__name__}", module.__doc__.strip()
    if module.__name__ == ASYNCIO:
        return [heading, about, f"It has {listed(module.__all__)}."]
    functions, classes, rest = [], [], []
    for name in sorted(module.__all__, key=lambda name: (not name.startswith("open_"), name)):
        thing = getattr(module, name)
        if isfunction(thing):
            functions += function(name, thing, public)
        elif ismodule(thing):
            rest.append(bullet(f"`{name}`", thing.__doc__.splitlines()[0]))
        elif not isclass(thing) or thing.__module__ == "builtins":
            rest.append(bullet(f"`{name}`", constant(name, thing)))
        elif found := members(thing, public):
            classes += [f"### {name}", *summary(thing, public), *constructor(thing)]
            classes.append("\n".join(found))
        else:
            said = summary(thing, public)
            between = "\n\n" if any("\n\n" in each for each in said) else "\n"
            rest.append(bullet(f"`{name}`", between.join(said)))
    others = ["### Other names", "\n".join(rest)] if rest else []
    return [heading, about.split("\n\n")[0], *functions, *classes, *others]


def python():
    modules = [import_module(f"tiltyard.{name}") for name in PACKAGES.split()]
    things = (getattr(module, name) for module in modules for name in module.__all__)
    public = set(filter(isclass, things))
    contents = (f"[`{m.__name__}`](#{m.__name__.replace('.', '')})" for m in modules)
    parts = ["## Packages", "\n".join(map(bullet, contents))]
    parts += (part for module in modules for part in package(module, public))
    return "\n\n".join(filter(None, parts)) + "\n"
