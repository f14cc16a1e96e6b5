"""The ways to read a value as something other than text.

Each gives what COPY should be sent, or None if its type would not hold the value as it is written.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial

from contrib.demo.files.json_lines import Nested, Number, String


@dataclass(frozen=True, eq=False)
class Reading:
    type: str
    read: Callable[[str], object]
    option: str = ""  # what chooses it, if it has a rival of the same type


_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_NOT_FINITE = {"NaN", "nan", "Infinity", "-Infinity", "Inf", "-Inf", "inf", "-inf"}
_CODE = re.compile(r"-?[0-9]+[eE][0-9]+")  # 12E3 is more often a part's number than 12,000
_FIXED_SPACES = "\u00a0\u202f"

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, None)}
_TIME = (
    r"(?:[T ](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,6})0*)?)?"
    r"(?: ?(?P<half>[AP]M))?(?: ?(?P<zone>Z|UTC|[-+](?:0\d|1[0-5])(?::?[0-5]\d)?))?)?"
)
_MOMENTS = [
    re.compile(day + _TIME, re.ASCII | re.IGNORECASE)
    for day in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?P<either_order>[-/])(?P<month>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<day>\d\d?)[- ](?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9}) (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]


def _unquoted(value: str) -> str:
    return "" if isinstance(value, String) else value.strip()


def _boolean(value: str) -> str | None:
    return word if (word := _unquoted(value).lower()) in ("true", "false") else None


def _bigint(value: str) -> str | None:
    text = _unquoted(value)
    return text if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63 else None


def _numeric(decimal: str, thousands: str, needs_decimal: bool) -> Callable[[str], str | None]:
    """A leading zero or plus sign marks a code or a telephone number, and does not fit."""
    whole = rf"0|[1-9]\d{{0,999}}|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}}){{1,9}}"
    number = re.compile(
        rf"[-−]?(?:{whole})(?:[{decimal}]\d{{1,1000}})?(?:[eE][-+]?\d{{1,3}})?", re.A
    )
    plain = str.maketrans(f"{decimal}−", ".-", thousands)

    def read(value: str) -> str | None:
        text = _unquoted(value)
        if needs_decimal and thousands[0] in text and decimal not in text:
            return None
        if number.fullmatch(text) and (isinstance(value, Number) or not _CODE.fullmatch(text)):
            return text.translate(plain)
        return text if text in _NOT_FINITE else None

    return read


@lru_cache(maxsize=2)  # each of the three types asks about the same value
def _parse_moment(text: str, month_first: bool) -> tuple[str, str] | None:
    """The narrowest type that holds it, and its ISO form."""
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _MOMENTS)), None)
    if found is None:
        return None
    parts = found.groupdict("")
    day, month = parts["day"], parts["month"]
    if month_first and "either_order" in parts:
        day, month = month, day
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
    try:
        date = int(parts["year"]), _MONTHS.get(month.lower()) or int(month), int(day)
        moment = datetime(*date, hour, minute, second, int(parts["fraction"].ljust(6, "0")))
    except ValueError:
        return None
    kind = "timestamptz" if parts["zone"] else "timestamp" if parts["hour"] else "date"
    return kind, f"{moment} {parts['zone']}"


def _moment(wanted: str, month_first: bool, value: str) -> str | None:
    kind, iso = _parse_moment(value.strip(), month_first) or ("", "")
    return iso if kind == wanted or (kind, wanted) == ("date", "timestamp") else None


def _strings(value: str) -> list[str] | None:
    if not isinstance(value, Nested) or not value.startswith(('["', "[]")):
        return None
    items = json.loads(value, parse_int=len)  # a number's value does not matter, and may be huge
    return items if all(isinstance(item, str) for item in items) else None


def _json(value: str) -> str | None:
    return str(value) if isinstance(value, Nested) else None


TEXT = Reading("text", str)


def readings(decimal: str | None, dates: str | None, semicolons: bool) -> list[Reading]:
    """The narrowest first. `decimal` and `dates` each rule out one of two rivals.

    1.234 is taken at face value, except among semicolons, which go with a decimal comma.
    """
    found = [Reading("boolean", _boolean), Reading("bigint", _bigint)]
    for name, mark, thousands in (("point", ".", ","), ("comma", ",", ".")):
        if decimal in (None, name):
            unlikely = name == "comma" and not (semicolons or decimal)
            read = _numeric(mark, thousands + _FIXED_SPACES, needs_decimal=unlikely)
            found.append(Reading("numeric", read, f"--decimal {name}"))
    for kind in ("date", "timestamp", "timestamptz"):
        for order in [dates] if dates else ["dmy", "mdy"]:
            found.append(Reading(kind, partial(_moment, kind, order == "mdy"), f"--dates {order}"))
    return [*found, Reading("text[]", _strings), Reading("jsonb", _json)]
