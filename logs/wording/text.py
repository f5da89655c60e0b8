"""Users' values as text that is safe to show."""

import re
from unicodedata import category

import orjson

# Joiners shape emoji and Persian words, and tags spell a flag such as Scotland's. Anywhere else
# they would only hide something.
_SHAPING = re.compile(
    "(?<=[^\x00-\x7f])[\N{ZWJ}\N{ZWNJ}](?=[^\x00-\x7f])"
    "|(?<=\N{WAVING BLACK FLAG})[\U000e0030-\U000e007a]{3,6}\N{CANCEL TAG}"
    "|(?P<other>[^ -~])"
)


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on or hide.

    Spaces of any width are kept, and so are joined emoji.
    """
    return text if text.isprintable() else _SHAPING.sub(_shown, text)


def _shown(match: re.Match[str]) -> str:
    found = match[0]
    if not match["other"] or found.isprintable() or category(found) == "Zs":
        return found
    return found.encode("unicode_escape").decode()


def compact(value: object) -> str:
    """A field's value on one line: a text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value, default=dict).decode()


def counted(number: int, things: str) -> str:
    """Such as `1 log` or `2 logs`. `things` must be a plural that ends in s."""
    return f"{number} {things[:-1] if number == 1 else things}"
