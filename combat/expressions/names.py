"""The names that an expression may use, and what was meant by one that it may not."""

from collections.abc import Collection, Mapping
from unicodedata import normalize

from attrs import field, frozen

from tiltyard.messages.problems import nearest, quote, unknown


@frozen(kw_only=True)
class AllowedNames:
    """What one key of the rules may use. A name is bare, or dotted as in "caster.power"."""

    numbers: Collection[str] = ()
    # Each name whose value is a text, with the values that it can have, or None for any.
    texts: Mapping[str, Collection[str] | None] = field(factory=dict)
    # Each query, with the arguments that it knows, or None for any well-formed tag.
    queries: Mapping[str, Collection[str] | None] = field(factory=dict)
    # Each table, with its keys or with how many indices it takes. None for one of any shape.
    tables: Mapping[str, Collection[str] | int | None] = field(factory=dict)
    dice: bool = True
    empty: Collection[str] = ()  # roots that may be read, though they have no names yet
    # By root, what to say of a name under it that is like no known one.
    advice: Mapping[str, str] = field(factory=dict)


def unknown_name(kind: str, name: str, known: Collection[str], names: AllowedNames) -> str:
    """Why `name`, which is not among `known`, cannot be used, and what to write instead."""
    cause = f"unknown {kind} {quote(name)}"
    plain = normalize("NFKC", name)
    if plain.lower() in ("true", "false", "and", "or", "not", "if", "else"):
        word = plain.title() if plain.lower() in ("true", "false") else plain.lower()
        return f"{cause}; write {quote(word)}"
    if plain in known or plain.isdecimal():
        return f"{cause}; write the plain {quote(plain)}"

    root, _, member = name.rpartition(".")
    every = (*names.numbers, *names.texts, *names.queries)
    roots = sorted({each.rpartition(".")[0] for each in every} - {""})
    if root and root not in (*roots, *names.empty) and not nearest(root, roots, cutoff=0.75):
        if member in known:
            return f"{quote(root)} cannot be read here; did you mean {quote(member)}?"
        others = f", only {' and '.join(map(quote, roots))}" if roots else ""
        return f"{quote(root)} cannot be read here{others}"

    # Only the last parts are compared, or a shared "caster." would make any two names alike.
    owners: dict[str, list[str]] = {}
    for each in sorted(known):
        owners.setdefault(each.rpartition(".")[2], []).append(each)
    if close := (member if member in owners else nearest(member, owners)):
        meant = nearest(name, owners[close]) if root else None
        return f"{cause}; did you mean {quote(meant or owners[close][0])}?"
    if name in roots:
        return f"{quote(name)} is not a value; write a dot and a name after it"
    if root in names.advice:
        return f"{cause}; {names.advice[root]}"
    return cause if root else unknown(kind, name, sorted(known))
