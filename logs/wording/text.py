"""Users' values as text that is safe to show."""

import orjson


def printable(text: str) -> str:
    """Users' text with whatever a terminal would act on spelt out, so that it stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def compact(value: object) -> str:
    """A field's value on one line: a text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value, default=dict).decode()
