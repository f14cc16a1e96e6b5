"""Makes a table of a file in two passes: one to learn its columns, and one to copy its rows."""

import argparse
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, zip_longest

import psycopg
from psycopg.sql import SQL, Identifier
from tqdm import tqdm

from contrib.demo.files.column import Column
from contrib.demo.files.delimited import DelimitedReader
from contrib.demo.files.json_lines import JsonLinesReader
from contrib.demo.files.readings import readings
from contrib.demo.files.text_file import MOST_COLUMNS, FileError, Reader, Record, TextFile, excerpt
from contrib.sandbox import Session

_NAME_BYTES = 63
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


def _delimiter(word: str) -> str:
    character = "\t" if word in ("tab", r"\t") else word
    if len(character) != 1 or character in '"\r\n':
        raise argparse.ArgumentTypeError("give one character, other than a quote, or 'tab'")
    return character


def _encoding(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None


def _line_number(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", word):
        raise argparse.ArgumentTypeError("give a line's number, or 0")
    return int(word)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading FILE").add_argument
    add("--encoding", type=_encoding, help="if it is not UTF-8 or UTF-16: cp1252, for example")
    add("--delimiter", type=_delimiter, help="a character, or 'tab'")
    add("--header", type=_line_number, metavar="LINE", help="where the names are; 0 if nowhere")
    add("--no-quotes", action="store_true", help="quotes are plain text")
    add("--null", action="append", default=[], metavar="TEXT", help="marks a missing value")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--dates", choices=("dmy", "mdy"), help="how to read 01/02/2024")


def _open_reader(file: TextFile, options: argparse.Namespace) -> Reader:
    start = next((line.lstrip() for line in file.lines() if line.strip()), "")
    is_json = file.path.suffix.lower() in (".jsonl", ".ndjson", ".json") or start.startswith('{"')
    if is_json and not options.delimiter:
        return JsonLinesReader(file)
    return DelimitedReader(file, options.delimiter, options.header, not options.no_quotes)


def _legal_name(written: str, taken: set[str]) -> str:
    """One that PostgreSQL takes whole, that no other column has, and that is safe to print."""
    wanted = " ".join("".join(c if c.isprintable() else " " for c in written).split())
    name, copies = "", 0
    while not name or name in taken:
        copies += 1
        suffix = f"_{copies}" if copies > 1 else ""
        name = (wanted or "column").encode()[: _NAME_BYTES - len(suffix)].decode(errors="ignore")
        name += suffix
    return name


class FileTable:
    """Constructing it is the first pass, which needs no server."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._file = TextFile(options.file, options.encoding)
        self._reader = _open_reader(self._file, options)
        self._nulls = set(options.null)
        self._all_columns: list[Column] = []
        self.rows = 0
        if len(self._reader.names) > MOST_COLUMNS:
            raise FileError(f"there are over {MOST_COLUMNS:,} columns.")
        self._survey(options)
        self.notes = list(self._reader.notes)
        self._name_columns()
        self.columns = [column for column in self._all_columns if column.name]
        self.notes += [f"{c.name!r} {note}" for c in self.columns if (note := c.note())]

    def copy_to(self, session: Session, table: str) -> None:
        definitions = (SQL("{} {}").format(Identifier(c.name), SQL(c.type)) for c in self.columns)
        create = SQL("CREATE TABLE {} ({})").format(Identifier(table), SQL(", ").join(definitions))
        session.execute(create)
        readers = [(i, c.reading().read) for i, c in enumerate(self._all_columns) if c.name]
        statement = SQL("COPY {} FROM STDIN").format(Identifier(table))
        try:
            with session.cursor().copy(statement) as copy, self._pass("Loading") as records:
                # A log may have grown since the first pass.
                for _, values in islice(records, self.rows):
                    texts = ((read, values[i] if i < len(values) else None) for i, read in readers)
                    copy.write_row([text if text is None else read(text) for read, text in texts])
        except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded) as error:
            row = re.search(r"COPY .*?, line (\d+)", error.diag.context or "")
            raise FileError(
                f"PostgreSQL refused {f'row {row[1]}' if row else 'a row'} of the data: "
                f"{error.diag.message_primary}. {error.diag.message_detail or ''}"
            ) from None

    @contextmanager
    def _pass(self, title: str) -> Iterator[Iterator[Record]]:
        """The records, with a progress bar if there is a terminal to show it."""

        def records() -> Iterator[Record]:
            for line, values in self._reader.records():
                if self._file.position != bar.n:
                    bar.update(self._file.position - bar.n)
                yield line, [None if value in self._nulls else value for value in values]

        hidden = not sys.stderr.isatty()
        bar = tqdm(desc=title, total=self._file.size, unit="B", unit_scale=True, disable=hidden)
        with bar:
            yield records()

    def _survey(self, options: argparse.Namespace) -> None:
        semicolons = isinstance(self._reader, DelimitedReader) and self._reader.delimiter == ";"
        candidates = readings(options.decimal, options.dates, semicolons)
        with self._pass("Reading") as records:
            for line, values in records:
                self.rows += 1
                while len(self._all_columns) < len(self._reader.names):
                    self._all_columns.append(Column(candidates))
                for column, value in zip_longest(self._all_columns, values):
                    if value is not None:
                        column.observe(line, value)
        if not self.rows:
            raise FileError("there are no rows.")

    def _name_columns(self) -> None:
        """A column with neither a name nor a value, as a trailing delimiter makes, gets none."""
        taken = set(_SYSTEM_COLUMNS)
        for number, written in enumerate(self._reader.names, start=1):
            column, written = self._all_columns[number - 1], written.strip()
            if written or column.filled:
                column.name = _legal_name(written or f"column_{number}", taken)
                taken.add(column.name)
            if written and column.name != written:
                self.notes.append(f"Column {number}, {excerpt(written)}, is named {column.name!r}.")
