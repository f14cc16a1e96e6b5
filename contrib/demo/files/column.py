"""Watches every value of a column, to find the narrowest type that holds them all."""

import re
import unicodedata
from dataclasses import dataclass

from contrib.demo.files.json_lines import String
from contrib.demo.files.readings import TEXT, Reading
from contrib.demo.files.text_file import excerpt

_MOST_CATEGORIES = 1000
_LONGEST_LABEL = 40
_PATIENCE = 20  # misfits, after which a reading that mostly fails is no longer tried
_FIGURE = re.compile(r"\W{0,2}\d[\W\dT]* ?\w{0,3}")
_DAY_NUMBER = re.compile(r"[34]\d{4}([.,]\d+)?")  # how a spreadsheet stores 1982 to 2036
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")


@dataclass
class _Trial:
    """How one reading has fared. One that has failed goes on, to explain a near miss."""

    reading: Reading
    fits: int = 0
    misfits: int = 0
    first_misfit: tuple[int, str] | None = None


def _place(line: int, value: str) -> str:
    return f"line {line} has {excerpt(value)}"


class Column:
    def __init__(self, readings: list[Reading]) -> None:
        self.name = ""
        self.filled = 0
        self.characters = 0
        self._phrases = 0
        self._day_numbers = True
        self._distinct: set[str] = set()  # of the short values, until there are too many
        self._labels = 0  # the values that are short
        self._first = (0, "")
        self._trials = [_Trial(reading) for reading in readings]
        self._disputes: dict[str, str] = {}  # for a type, where its two readings first differed

    def observe(self, line: int, value: str) -> None:
        if not self.filled:
            self._first = line, value
        self.filled += 1
        self.characters += len(value)
        if " " in value.strip() or _UNSPACED_SCRIPT.match(value):
            self._phrases += not _FIGURE.fullmatch(value)
        self._day_numbers = self._day_numbers and bool(_DAY_NUMBER.fullmatch(value))
        if len(value) <= 2 * _LONGEST_LABEL:
            self._labels += 1
            if len(self._distinct) <= _MOST_CATEGORIES:
                self._distinct.add(value)
        results: dict[str, object] = {}
        for trial in self._trials:
            kind, result = trial.reading.type, trial.reading.read(value)
            if result is None:
                self._record_misfit(trial, line, value)
                continue
            trial.fits += 1
            if results.setdefault(kind, result) != result:
                self._disputes.setdefault(kind, _place(line, value))

    def reading(self) -> Reading:
        fitting = self._fitting()
        return fitting[0] if fitting and not self._is_ambiguous() else TEXT

    @property
    def type(self) -> str:
        return self.reading().type

    def is_category(self) -> bool:
        """Whether a few short values repeat, so that it makes a good facet."""
        most = {"text": _MOST_CATEGORIES, "bigint": 12, "boolean": 2}.get(self.type, 0)
        repeats = 0 < len(self._distinct) <= min(most, self.filled // 2)
        short = self._labels == self.filled and self.characters <= _LONGEST_LABEL * self.filled
        return repeats and short

    def is_prose(self) -> bool:
        return self.type == "text" and 4 * self._phrases > self.filled and not self.is_category()

    def note(self) -> str | None:
        """What the user may not expect, and how to change it."""
        if self._is_ambiguous():
            one, other = self._fitting()[:2]
            return (
                f"stays text: {self._disputes[one.type]}, which can be read in two ways. "
                f"Choose with {one.option} or {other.option}."
            )
        if self.type == "text":
            return self._near_miss() or self._lookalikes()
        if self._day_numbers:
            return (
                f"is read as numbers: {_place(*self._first)}. If these are a spreadsheet's dates, "
                "format its cells as dates and save it again."
            )
        if self.reading().option in ("--decimal comma", "--dates mdy"):
            return f"is read as with {self.reading().option}."
        return None

    def _record_misfit(self, trial: _Trial, line: int, value: str) -> None:
        trial.misfits += 1
        trial.first_misfit = trial.first_misfit or (line, value)
        if trial.misfits > trial.fits + _PATIENCE:
            self._trials = [other for other in self._trials if other is not trial]

    def _fitting(self) -> list[Reading]:
        return [trial.reading for trial in self._trials if trial.fits and not trial.misfits]

    def _is_ambiguous(self) -> bool:
        types = [reading.type for reading in self._fitting()]
        return len(types) > 1 and types[0] == types[1] and types[0] in self._disputes

    def _near_miss(self) -> str | None:
        best = max(self._trials, key=lambda trial: trial.fits, default=None)
        if best and best.first_misfit and best.fits >= best.misfits:
            (line, value), why = (
                best.first_misfit,
                f"which {best.reading.type} cannot hold as written.",
            )
        elif _FIGURE.fullmatch(self._first[1]) and not self.is_prose():
            (line, value), why = self._first, "which no other type holds as written."
        else:
            return None
        if not re.search("[1-9]", value):
            why += " If that marks a missing value, name it with --null."
        elif isinstance(value, String) and re.fullmatch(r"-?\d+(\.\d+)?", value):
            why = "which is a string in the JSON."
        return f"stays text: {_place(line, value)}, {why}"

    def _lookalikes(self) -> str | None:
        seen: dict[str, str] = {}
        for value in sorted(self._distinct) if self.is_category() else ():
            twin = seen.setdefault(
                unicodedata.normalize("NFKC", value).casefold().strip(" ."), value
            )
            if twin != value:
                return f"has both {twin!a} and {value!a}, which are kept and counted apart."
        return None
