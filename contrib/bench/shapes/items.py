"""Joins, groups, aggregates and boosts on the corpus, with three narrow tables beside it."""

from contrib.bench.shapes.shape import ENGLISH, Baseline, Schema, Shape, rewritten

_TABLES = """
CREATE TABLE projects (source text PRIMARY KEY, kind int NOT NULL);
INSERT INTO projects SELECT source, row_number() OVER (ORDER BY source) % 6 FROM items GROUP BY 1;
CREATE TABLE teams (by text PRIMARY KEY, team int NOT NULL);
INSERT INTO teams SELECT by, row_number() OVER (ORDER BY by) % 400 FROM items GROUP BY 1;
CREATE TABLE votes AS
SELECT id, CASE WHEN place < 800 THEN 1000 / (place + 1) ELSE 0 END AS votes
FROM items, draw(id, 'votes', 1000) AS place ORDER BY id;
ALTER TABLE votes ADD PRIMARY KEY (id);
CREATE INDEX ON votes (votes)"""

_INDEXES = f"""
CREATE INDEX ON items USING winnow
    (text {ENGLISH}, id, score, "time", source winnow.keyword_ops, by winnow.keyword_ops)"""

_MATCHES = "FROM items WHERE text ||| $1"
_JOINED = "FROM items JOIN projects p USING (source) WHERE text ||| $1"
_SCORE = "winnow.score(id) AS relevance"
_BEST = "ORDER BY relevance DESC LIMIT 10"
_PAGE = "ORDER BY relevance DESC, id DESC"

_TOP = Baseline("top-10", f"SELECT id, {_SCORE} {_MATCHES} {_BEST}")
_COUNT = Baseline("filtered count", f"SELECT count(*) {_MATCHES} AND score > 10")
_FACET = Baseline("facet", f"SELECT source, count(*) {_MATCHES} GROUP BY 1")
_POPULAR_KEYS = "SELECT id FROM votes WHERE votes >= 100"

_JOINS = (
    Shape("count over a join", f"SELECT count(*) {_JOINED} AND p.kind = 2", _COUNT),
    Shape(
        "count with IN",
        f"SELECT count(*) {_MATCHES} AND source IN (SELECT source FROM projects WHERE kind = 2)",
        _COUNT,
    ),
    Shape(
        "count with NOT EXISTS",
        f"""SELECT count(*) {_MATCHES}
            AND NOT EXISTS (SELECT FROM projects p WHERE p.source = items.source AND p.kind = 2)""",
        _COUNT,
    ),
    Shape("facet over a join", f"SELECT p.kind, count(*) {_JOINED} GROUP BY p.kind", _FACET, 2),
    Shape(
        "top-10 of one team",
        f"""SELECT id, {_SCORE} FROM items JOIN teams t USING (by)
            WHERE text ||| $1 AND t.team = 7 {_BEST}""",
        _TOP,
        4,
        tied_columns=1,
    ),
    Shape(
        "results page over a join",
        f"""SELECT id, {_SCORE}, count(*) OVER (), winnow.facet(p.kind, 5) OVER ()
            {_JOINED} {_BEST}""",
        Baseline(
            "one table",
            f"""SELECT id, {_SCORE}, count(*) OVER (), winnow.facet(source, 5) OVER ()
                {_MATCHES} {_BEST}""",
        ),
        2,
        tied_columns=1,
    ),
    Shape(
        "top-10 filtered by votes",
        f"""SELECT id, winnow.score(items.id) AS relevance FROM items JOIN votes v USING (id)
            WHERE text ||| $1 AND v.votes >= 100 {_BEST}""",
        _TOP,
        keys=_POPULAR_KEYS,
        tied_columns=1,
    ),
    Shape(
        "count filtered by votes",
        "SELECT count(*) FROM items JOIN votes v USING (id) WHERE text ||| $1 AND v.votes >= 100",
        _COUNT,
        keys=_POPULAR_KEYS,
    ),
    Shape(
        "count with a million keys",
        f"SELECT count(*) {_MATCHES} AND id IN (SELECT id FROM votes WHERE votes > 0)",
        _COUNT,
        keys="SELECT id FROM votes WHERE votes > 0",
    ),
)

_GROUPS = (
    Shape(
        "best ten authors by max",
        f"SELECT by, max(winnow.score(id)) AS relevance {_MATCHES} GROUP BY by {_BEST}",
        _TOP,
        tied_columns=1,
    ),
    Shape(
        "best ten authors by DISTINCT ON",
        f"""SELECT * FROM (SELECT DISTINCT ON (by) id, by, {_SCORE} {_MATCHES}
                           ORDER BY by, relevance DESC) AS best {_BEST}""",
        _TOP,
        tied_columns=2,
    ),
    Shape(
        "best three of each source",
        f"""SELECT * FROM (
                SELECT id, source, {_SCORE},
                       row_number() OVER (PARTITION BY source ORDER BY winnow.score(id) DESC) AS r
                {_MATCHES}) AS ranked
            WHERE r <= 3""",
        _FACET,
        10,
        tied_columns=1,
    ),
)

_AGGREGATES = (
    Shape(
        "count(DISTINCT)",
        f"SELECT count(DISTINCT by) {_MATCHES}",
        Baseline("ten commonest", f"SELECT winnow.facet(by, 10) {_MATCHES}"),
        1.5,
    ),
    Shape("sum(CASE)", f"SELECT sum(CASE WHEN score > 10 THEN 1 ELSE 0 END) {_MATCHES}", _COUNT),
    Shape(
        "count with a cast to date",
        f'SELECT count(*) {_MATCHES} AND "time"::date >= $2',
        _COUNT,
        parameters="SELECT ARRAY['2018-01-01'] WHERE %s <> ''",
    ),
    Shape(
        "count of an ordered subquery",
        f"""SELECT count(*) FROM (SELECT id, title {_MATCHES} AND score > 10
                                  ORDER BY winnow.score(id) DESC) AS results""",
        _COUNT,
        2,
    ),
    Shape(
        "percentiles",
        f"SELECT percentile_cont(ARRAY[0.5, 0.9, 0.99]) WITHIN GROUP (ORDER BY score) {_MATCHES}",
        Baseline("facet of score", f"SELECT winnow.facet(score, 10) {_MATCHES}"),
    ),
)

_RANKINGS = (
    Shape(
        "boost by popularity",
        f"SELECT id, winnow.score(id) * ln(2 + coalesce(score, 0)) AS relevance {_MATCHES} {_BEST}",
        _TOP,
        5,
        tied_columns=1,
    ),
    Shape(
        "boost by age",
        f"""SELECT id,
                winnow.score(id) / (1 + extract(epoch FROM now() - "time") / 31557600) AS relevance
            {_MATCHES} {_BEST}""",
        _TOP,
        5,
        tied_columns=1,
    ),
    Shape(
        "sixth page by keyset",
        f"SELECT id, {_SCORE} {_MATCHES} AND (winnow.score(id), id) < ($2, $3) {_PAGE} LIMIT 10",
        Baseline("first page", f"SELECT id, {_SCORE} {_MATCHES} {_PAGE} LIMIT 10"),
        1.5,
        parameters=f"""
            SELECT coalesce(min(ARRAY[relevance::float8, id]), '{{0, 0}}')::text[]
            FROM (SELECT id, {_SCORE} FROM items WHERE text ||| %s {_PAGE} LIMIT 50) AS seen""",
    ),
    Shape(
        "top-10 FOR UPDATE SKIP LOCKED",
        f"SELECT * FROM ({_TOP.sql} FOR UPDATE SKIP LOCKED) AS claimed",
        _TOP,
        tied_columns=1,
    ),
    Shape(
        "top-10 of a join on the words",
        f"""SELECT id, q.words, {_SCORE}
            FROM string_to_table($1, ' ') AS q(words) JOIN items ON text ||| q.words {_BEST}""",
        rewritten(f"""
            SELECT id, q.words, relevance FROM string_to_table($1, ' ') AS q(words),
                LATERAL (SELECT id, {_SCORE} FROM items WHERE text ||| q.words {_BEST}) AS best
            {_BEST}"""),
        tied_columns=2,
    ),
)

ITEMS = Schema("corpus", _TABLES, _INDEXES, (*_JOINS, *_GROUPS, *_AGGREGATES, *_RANKINGS))
