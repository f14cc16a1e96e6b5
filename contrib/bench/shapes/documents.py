"""A document store: each document is ten chunks from one source."""

from contrib.bench.shapes.shape import ENGLISH, Schema, Shape, rewritten

_TABLES = """
CREATE TABLE chunks AS
SELECT id::int, id::int / 10 AS doc_id, text AS body
FROM (SELECT row_number() OVER (ORDER BY source, n) AS id, text FROM sample(100000)) AS numbered
ORDER BY id;
ALTER TABLE chunks ADD PRIMARY KEY (id);
CREATE INDEX ON chunks (doc_id)"""

_INDEXES = f"CREATE INDEX ON chunks USING winnow (body {ENGLISH}, doc_id)"

_MATCHES = "FROM chunks WHERE body ||| $1"
_SCORE = "winnow.score(id) AS relevance"

_SHAPES = (
    Shape(
        "best ten documents, with snippets",
        f"""SELECT * FROM (SELECT DISTINCT ON (doc_id) doc_id, winnow.snippet(body), {_SCORE}
                           {_MATCHES} ORDER BY doc_id, relevance DESC) AS best
            ORDER BY relevance DESC LIMIT 10""",
        # The best hundred chunks are of ten documents at least.
        rewritten(f"""
            SELECT doc_id, winnow.snippet(body, winnow.match($1)), relevance FROM (
                SELECT * FROM (
                    SELECT DISTINCT ON (doc_id) * FROM (
                        SELECT doc_id, body, {_SCORE} {_MATCHES} ORDER BY relevance DESC LIMIT 100
                    ) AS hits ORDER BY doc_id, relevance DESC
                ) AS best ORDER BY relevance DESC LIMIT 10
            ) AS page ORDER BY relevance DESC"""),
        tied_columns=2,
    ),
    Shape(
        "first 50 by row_number",
        f"""SELECT id, {_SCORE}, row_number() OVER (ORDER BY winnow.score(id) DESC) AS r
            {_MATCHES} ORDER BY r LIMIT 50""",
        rewritten(f"""
            SELECT *, row_number() OVER (ORDER BY relevance DESC) AS r
            FROM (SELECT id, {_SCORE} {_MATCHES} ORDER BY relevance DESC LIMIT 50) AS best
            ORDER BY r"""),
        tied_columns=1,
    ),
)

DOCUMENTS = Schema("documents", _TABLES, _INDEXES, _SHAPES)
