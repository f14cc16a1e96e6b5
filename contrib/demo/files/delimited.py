"""Reads CSV and TSV as spreadsheets save them, finding the delimiter and the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from contrib.demo.files.text_file import MOST_CHARACTERS, FileError, Record, TextFile, excerpt

_SAMPLE_LINES = 200
_DELIMITERS = ",\t;|"
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/TZ+ -]*")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)

Row = tuple[int, list[str]]


def _filled(cells: list[str]) -> list[int]:
    return [i for i, cell in enumerate(cells) if cell.strip()]


class DelimitedReader:
    def __init__(
        self, file: TextFile, delimiter: str | None, header: int | None, quotes: bool
    ) -> None:
        """`header` is the number of its line, or 0 if there is none, or None to look for it."""
        csv.field_size_limit(MOST_CHARACTERS)
        self._file, self._quotes = file, quotes
        self.notes: list[str] = []
        lines = list(islice(file.lines(), (header or 0) + _SAMPLE_LINES))
        if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])):  # a hint for Excel
            delimiter, lines[0] = delimiter or declared[1], ""
            self._skipped = 1
        else:
            self._skipped = 0
        self.delimiter = delimiter or self._find_delimiter(lines)
        sample = self._sample(lines, self.delimiter)
        if not sample:
            raise FileError("the file is empty.")
        if header == 0:
            self.names = [""] * max(len(cells) for _, cells in sample)
            self._header, first = 0, lines[sample[0][0] - 1]
        else:
            self._header, self.names = self._find_header(sample, header)
            self._skipped, first = self._header - 1, lines[self._header - 1]
        self._spaced = first.count(self.delimiter) == first.count(f"{self.delimiter} ") > 0

    def records(self) -> Iterator[Record]:
        width, warned = len(self.names), False
        line, cells = 0, [""]
        for line, cells in self._rows():
            if len(cells) > width and _filled(cells[width:]):
                raise FileError(
                    f"line {line} has {len(cells)} fields, but the table has {width}. A value with "
                    f"{self.delimiter!r} in it needs quotes. See also --delimiter and --header."
                )
            if len(cells) < width and not warned:
                warned = True
                self.notes.append(
                    f"Line {line} has only {len(cells)} of the {width} fields. "
                    "In rows like it, the rest are NULL."
                )
            yield line, [cell or None for cell in cells[:width]]
        if any(_TOTAL.fullmatch(cell.strip()) for cell in cells):
            self.notes.append(f"Line {line} looks like totals. It is loaded as one more row.")

    def _split(self, lines: Iterable[str], delimiter: str, **options: Any) -> Iterator[Row]:
        """The rows that are not blank, each with the number of its first line."""
        quoting = csv.QUOTE_MINIMAL if self._quotes else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, **options)
        line = 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise FileError(
                f"line {line} has a quoted value that is not closed properly, or has over "
                f"{MOST_CHARACTERS:,} characters ({error}). If quotes are plain text in this file, "
                "use --no-quotes."
            ) from None

    def _rows(self) -> Iterator[Row]:
        lines = ("" if i < self._skipped else line for i, line in enumerate(self._file.lines()))
        rows = self._split(lines, self.delimiter, strict=True, skipinitialspace=self._spaced)
        return (row for row in rows if row[0] > self._header)

    def _sample(self, lines: list[str], delimiter: str) -> list[Row]:
        return list(self._split(lines, delimiter, skipinitialspace=True))

    def _find_delimiter(self, lines: list[str]) -> str:
        """The one that splits the most rows alike. The file's name settles a tie."""
        usual = "\t" if self._file.path.suffix.lower() in (".tsv", ".tab") else ","

        def merit(delimiter: str) -> tuple[int, bool, int]:
            widths = Counter(len(cells) for _, cells in self._sample(lines, delimiter))
            rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
            return rows if width > 1 else 0, delimiter == usual, width

        return max(_DELIMITERS, key=merit)

    def _find_header(self, sample: list[Row], named: int | None) -> Row:
        """Titles and export details above it fill at most half of a row, and not its end."""
        if named is not None:
            if named not in dict(sample):
                raise FileError(f"no row starts on line {named}, which --header names.")
            return named, dict(sample)[named]
        widest = max((_filled(cells) for _, cells in sample), key=len)
        line, names = next(
            (line, cells)
            for line, cells in sample
            if 2 * len(_filled(cells)) > len(widest) or _filled(cells)[-1] >= widest[-1]
        )
        for name in names:
            if _NUMBER_OR_DATE.fullmatch(name.strip()):
                raise FileError(
                    f"line {line} has {excerpt(name)} where a column's name should be. Give the "
                    f"header's line, as in --header {line}, or --header 0 if there is none."
                )
        if line != sample[0][0]:
            title = excerpt(" ".join(sample[0][1]).strip())
            self.notes.append(
                f"Line {line} is taken as the header, and what is above it is skipped: {title}. "
                "--header names another line."
            )
        return line, names
