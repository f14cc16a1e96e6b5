"""Reads JSON Lines: an object on each line, whose keys are the columns.

Every value stays the text that the file has, so no number passes through a float.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from contrib.demo.files.text_file import MOST_COLUMNS, FileError, Record, TextFile, excerpt

MOST_LEVELS = 100
_UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")
_TOO_DEEP = f"is nested more than {MOST_LEVELS} levels deep."
_ONE_A_LINE = (
    "JSON Lines has a whole object on each line, as `jq -c .` writes, or `jq -c '.[]'` of an array."
)


class Number(str):
    """Written without quotes."""


class String(str):
    """Written in quotes, so it is not a number even if it looks like one."""


class Nested(str):
    """An array or an object."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise FileError(f"has the key {excerpt(key)} twice in one object.")
    return found


_decode = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object
).decode


def _encode(value: Any, level: int = 1) -> str:
    if level > MOST_LEVELS:
        raise FileError(_TOO_DEEP)
    if isinstance(value, dict):
        members = (f"{_encode(key)}: {_encode(item, level + 1)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_encode(item, level + 1) for item in value) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def _value(value: Any) -> str | None:
    if value is None or isinstance(value, Number):
        return value
    if isinstance(value, str):
        return String(value)
    return _encode(value) if isinstance(value, bool) else Nested(_encode(value))


def _parse(line: str) -> dict[str, str | None]:
    try:
        found = _decode(line)
    except json.JSONDecodeError as error:
        problem = f"is not JSON at character {error.pos + 1} ({error.msg})."
        raise FileError(f"{problem} {_ONE_A_LINE}") from None
    except RecursionError:
        raise FileError(_TOO_DEEP) from None
    if not isinstance(found, dict):
        raise FileError(f"is not an object. {_ONE_A_LINE}")
    if "\\u" in line and _UNSTORABLE.search(_encode(found, 0).replace("\\\\", "")):
        raise FileError(r"has \u0000 or half of a surrogate pair, which PostgreSQL cannot store.")
    return {key: _value(value) for key, value in found.items()}


class JsonLinesReader:
    def __init__(self, file: TextFile) -> None:
        self._file = file
        self.names: list[str] = []
        self.notes: list[str] = []

    def records(self) -> Iterator[Record]:
        known = set(self.names)
        for number, line in enumerate(self._file.lines(), start=1):
            if not line.strip():
                continue
            try:
                values = _parse(line)
            except FileError as error:
                raise FileError(f"line {number} {error}") from None
            if not known.issuperset(values):
                self.names += [key for key in values if key not in known]
                known.update(values)
            if len(known) > MOST_COLUMNS:
                raise FileError(f"by line {number} there are over {MOST_COLUMNS:,} different keys.")
            yield number, [values.get(name) for name in self.names]
