"""Reading a designer's file, within limits on its size and its nesting."""

import io
import re
from pathlib import Path
from typing import Any

import tomli

from tiltyard.messages import BadInput, Problem
from tiltyard.messages.codec.reading import too_deep

MAX_FILE_BYTES = 4 * 2**20
MAX_DEPTH = 32
TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"

# tomli takes quadratic time over the parts of a dotted key, so a long one must not reach it.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_DEPTH}}}", re.MULTILINE)
# And it takes over a hundred bytes of memory for each digit of a number.
_MOST_WORD = 100_000
_LONG_WORD = re.compile(rf"(?<!\w)\w{{{_MOST_WORD + 1}}}")


def bad_file(file: Path | str, cause: str) -> BadInput:
    return BadInput([Problem((), cause, str(file))])


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise bad_file(path, f"cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise bad_file(path, f"cannot be read: {error}") from None
    if len(content) > MAX_FILE_BYTES:
        raise bad_file(path, f"is larger than {MAX_FILE_BYTES // 2**20} MiB")
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise bad_file(path, f"line {line} is not UTF-8; save the file as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if _DEEP_KEY.search(text):
        raise bad_file(path, TOO_DEEP)
    if word := _LONG_WORD.search(text):
        line = text.count("\n", 0, word.start()) + 1
        raise bad_file(path, f"line {line} has a number or word of over {_MOST_WORD:,} characters")
    try:
        data = tomli.loads(text)
    except ValueError as error:
        raise bad_file(path, f"is not valid TOML: {error}") from None
    except RecursionError:
        raise bad_file(path, TOO_DEEP) from None
    if too_deep(data, MAX_DEPTH):
        raise bad_file(path, TOO_DEEP)
    return data
