"""Reads the data folder that WINNOW_DATA names: the corpus and its queries."""

import itertools
import os
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from contrib.sandbox import Session

COLUMNS = """id bigint, source text, by text, score integer, "time" timestamptz, title text,
             text text"""

# The percentage of real queries that have each number of terms. The last is eight or more.
LENGTH_SHARES = {1: 3.5, 2: 16.3, 3: 30.2, 4: 26.1, 5: 14.2, 6: 5.9, 7: 2.2, 8: 1.5}

LAYOUT = """\
  corpus/items-*.tsv.zst   id, source, by, score, time, title, text
  queries/corpus.tsv       id, words, number of terms (1 to 7, or 8+)
  relevance/NAME/          optional: docs.tsv, queries.tsv and qrels.tsv
  novels/                  optional: books.tsv and paragraphs.tsv.zst
All are in the text format of COPY. See docs/benchmarks.md."""


@dataclass(frozen=True)
class Query:
    words: str
    length: int
    parameters: tuple[str, ...] = field(default=(), compare=False)  # $2 and the rest


def data_folder() -> Path | None:
    """The folder, if one is named. Naming one without a corpus ends the program."""
    if not (named := os.environ.get("WINNOW_DATA")):
        return None
    if not _parts(Path(named)):
        raise SystemExit(f"WINNOW_DATA={named} has no corpus. It should hold:\n{LAYOUT}")
    return Path(named)


def _parts(data: Path) -> list[Path]:
    return sorted(data.glob("corpus/items-*.tsv.zst"))


def _lines(data: Path) -> Iterator[bytes]:
    for part in _parts(data):
        with subprocess.Popen(["zstd", "-dcq", part], stdout=subprocess.PIPE) as zstd:
            assert zstd.stdout is not None
            yield from zstd.stdout
        if zstd.returncode != 0:
            raise SystemExit(f"{part} could not be decompressed.")


def read_lines(data: Path, rows: int | None) -> Iterator[bytes]:
    """The first `rows` rows, or all."""
    return itertools.islice(_lines(data), rows)


def copy_corpus(session: Session, data: Path, rows: int | None) -> None:
    """Fills the table `items` with the first `rows` rows, or with all."""
    lines = read_lines(data, rows)
    with session.cursor().copy("COPY items FROM STDIN") as copy:
        while batch := b"".join(itertools.islice(lines, 1000)):
            copy.write(batch)


def read_queries(data: Path) -> list[Query]:
    """Shuffled, with the lengths taking turns, so that any prefix is a fair sample."""
    file = data / "queries" / "corpus.tsv"
    if not file.exists():
        raise SystemExit(f"{file} is missing. WINNOW_DATA should hold:\n{LAYOUT}")
    fields = [line.split("\t") for line in file.read_text().splitlines()]
    queries = [Query(words, int(length.rstrip("+"))) for _, words, length in fields]
    random.Random(0).shuffle(queries)
    by_length = ([query for query in queries if query.length == n] for n in LENGTH_SHARES)
    return [query for turn in itertools.zip_longest(*by_length) for query in turn if query]
