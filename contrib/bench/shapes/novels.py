"""Books, their chapters, and the chapters' paragraphs. A chapter also holds its whole text."""

import subprocess
from pathlib import Path

from contrib.bench.shapes.shape import ENGLISH, Baseline, Schema, Shape
from contrib.sandbox import Session


def copy_novels(session: Session, folder: Path) -> None:
    session.execute("""
        CREATE TABLE books (id int PRIMARY KEY, title text, author text, year int);
        CREATE TEMPORARY TABLE prose (id int, book_id int, chapter_id int, text text)""")
    with session.cursor().copy("COPY books FROM STDIN") as copy:
        copy.write((folder / "books.tsv").read_bytes())
    with session.cursor().copy("COPY prose FROM STDIN") as copy:
        copy.write(subprocess.check_output(["zstd", "-dcq", folder / "paragraphs.tsv.zst"]))


_TABLES = r"""
CREATE TABLE chapters (id int PRIMARY KEY, book_id int REFERENCES books, text text);
INSERT INTO chapters
SELECT chapter_id, book_id, string_agg(text, E'\n' ORDER BY id) FROM prose GROUP BY 1, 2 ORDER BY 1;
CREATE INDEX ON chapters (book_id);
CREATE TABLE paragraphs AS SELECT id, chapter_id, text FROM prose ORDER BY id;
ALTER TABLE paragraphs ADD PRIMARY KEY (id), ADD FOREIGN KEY (chapter_id) REFERENCES chapters;
CREATE INDEX ON paragraphs (chapter_id);
DROP TABLE prose"""

_INDEXES = f"""
CREATE INDEX ON chapters USING winnow (text {ENGLISH}, book_id);
CREATE INDEX ON paragraphs USING winnow (text {ENGLISH}, chapter_id)"""

# The first two long words in a row of a random paragraph, or the second of them.
_QUERIES = r"""
SELECT words, length
FROM (SELECT id, text, 1 + id % 2 AS length FROM paragraphs
      ORDER BY draw(id, 'query', 1000000), id LIMIT 1000) AS drawn,
    regexp_match(text, '\m([a-z]{5,}) ([a-z]{5,})\M') AS pair,
    array_to_string(pair[3 - length:], ' ') AS words
WHERE cardinality(winnow.tokenize(words, 'language=english')) = length
ORDER BY draw(id, 'query', 1000000), id LIMIT 200"""

_MATCHES = "FROM paragraphs p WHERE p.text ||| $1"
_JOINED = """FROM paragraphs p JOIN chapters c ON c.id = p.chapter_id
                 JOIN books b ON b.id = c.book_id WHERE p.text ||| $1"""
_CHAPTERS = "FROM chapters c WHERE c.text ||| $1"
_BEST = "ORDER BY relevance DESC LIMIT 10"

_TOP = Baseline("top-10", f"SELECT id, winnow.score(id) AS relevance {_MATCHES} {_BEST}")

_SHAPES = (
    Shape(
        "count over two joins",
        f"SELECT count(*) {_JOINED} AND b.year < 1880",
        Baseline("filtered count", f"SELECT count(*) {_MATCHES} AND chapter_id < 1600"),
        keys="SELECT c.id FROM chapters c JOIN books b ON b.id = book_id WHERE year < 1880",
    ),
    Shape(
        "facet over two joins",
        f"SELECT b.author, count(*) {_JOINED} GROUP BY b.author",
        Baseline("facet", f"SELECT chapter_id, count(*) {_MATCHES} GROUP BY 1"),
        2,
    ),
    Shape(
        "top-10 of one decade",
        f"""SELECT p.id, b.title, winnow.score(p.id) AS relevance
            {_JOINED} AND b.year BETWEEN 1860 AND 1869 {_BEST}""",
        _TOP,
        4,
        tied_columns=2,
    ),
    Shape(
        "best ten chapters by their paragraphs",
        f"SELECT chapter_id, max(winnow.score(id)) AS relevance {_MATCHES} GROUP BY 1 {_BEST}",
        _TOP,
        tied_columns=1,
    ),
    Shape(
        "best ten books by their paragraphs",
        f"SELECT b.title, max(winnow.score(p.id)) AS relevance {_JOINED} GROUP BY b.id {_BEST}",
        _TOP,
        tied_columns=1,
    ),
    Shape(
        "best ten books, with a chapter's snippet",
        f"""SELECT * FROM (
                SELECT DISTINCT ON (book_id) book_id, winnow.snippet(text),
                       winnow.score(id) AS relevance
                {_CHAPTERS} ORDER BY book_id, relevance DESC) AS best {_BEST}""",
        Baseline(
            "top-10 with snippets",
            f"SELECT id, winnow.snippet(text), winnow.score(id) AS relevance {_CHAPTERS} {_BEST}",
        ),
        tied_columns=2,
    ),
    Shape(
        "results page of chapters over a join",
        f"""SELECT c.id, b.title, winnow.score(c.id) AS relevance,
                   count(*) OVER (), winnow.facet(b.author, 5) OVER ()
            FROM chapters c JOIN books b ON b.id = c.book_id WHERE c.text ||| $1 {_BEST}""",
        Baseline(
            "one table",
            f"""SELECT id, winnow.score(id) AS relevance,
                       count(*) OVER (), winnow.facet(book_id, 5) OVER () {_CHAPTERS} {_BEST}""",
        ),
        2,
        tied_columns=2,
    ),
)

NOVELS = Schema("novels", _TABLES, _INDEXES, _SHAPES, _QUERIES)
