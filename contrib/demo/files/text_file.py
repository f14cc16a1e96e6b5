"""A file as numbered lines of text, and what the readers of each format have in common."""

import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

MOST_CHARACTERS = 64_000_000  # in a line, and in a value
MOST_COLUMNS = 1600  # PostgreSQL's limit

_NOT_TEXT = {
    b"PK\3\4": "a workbook or a zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it",
    b"PAR1": "a Parquet file. Export it as CSV",
}

Record = tuple[int, Sequence[str | None]]  # its first line, and its values; NULLs may be left off


class FileError(Exception):
    """Says what is wrong with the file, where, and what to do about it."""


class Reader(Protocol):
    names: list[str]  # complete once all the records have been read
    notes: list[str]  # what the user should know about how the file was read

    def records(self) -> Iterator[Record]: ...


def excerpt(value: str) -> str:
    """Short, and with no character that a terminal would act on."""
    return repr(value if len(value) <= 40 else value[:40] + "...")


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        if path.exists() and not path.is_file():
            raise FileError("this is not a regular file, and it has to be read twice.")
        with path.open("rb") as file:
            start = file.read(4)
        for signature, kind in _NOT_TEXT.items():
            if start.startswith(signature):
                raise FileError(f"this is {kind}.")
        self.path, self.size = path, path.stat().st_size
        self.encoding = encoding or json.detect_encoding(start)  # UTF-8, or UTF-16 or -32 by BOM
        self.position = 0  # how many bytes `lines` has taken

    def lines(self) -> Iterator[str]:
        """With their line ends, which may be of any kind."""
        number = 0
        with self.path.open("rb") as raw, io.TextIOWrapper(raw, self.encoding, newline="") as text:
            try:
                while line := text.readline(MOST_CHARACTERS + 1):
                    number += 1
                    if len(line) > MOST_CHARACTERS:
                        raise FileError(f"line {number} has over {MOST_CHARACTERS:,} characters.")
                    if "\0" in line:
                        raise FileError(f"line {number} has a NUL, which PostgreSQL cannot store.")
                    self.position = raw.tell()
                    yield line.removeprefix("\ufeff") if number == 1 else line
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):  # it is decoded ahead, a block at a time
                    number += error.object.count(b"\n", 0, error.start)
                raise FileError(
                    f"line {number + 1} is not {self.encoding}. Name the file's encoding, as in "
                    "--encoding cp1252 for Excel's plain CSV in western languages."
                ) from None
