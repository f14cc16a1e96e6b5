"""A statement's searches share one budget, and only the queries' own size can be refused."""

import random
import re
from contextlib import closing
from pathlib import Path

import pytest
from psycopg import errors

from tests.system.plans import PLANS

RANDOM = random.Random(14)
MOST_MEGABYTES = 100


def word(letters="abcdefgh"):
    return "".join(RANDOM.choices(letters, k=RANDOM.randint(2, 7)))


@pytest.fixture(scope="module")
def loaded(module_db):
    module_db.execute("CREATE TABLE t (id int, n int, body text, grams text)")
    with module_db.cursor().copy("COPY t FROM STDIN") as copy:
        for n in range(10_000):
            body = " ".join(word() for _ in range(30))
            copy.write_row((n, n * 7919 % 10007, body, body[:60]))
    module_db.execute("""
        CREATE INDEX ON t USING winnow (body, grams winnow.text_ops(tokenizer=ngram), id, n)
        WITH (target_segment_count = 2)""")
    module_db.execute("VACUUM ANALYZE t")
    return module_db


@pytest.fixture
def db(cluster, loaded):
    """A new backend, whose peak memory no earlier statement has raised."""
    with closing(cluster.connect(loaded.info.dbname)) as session:
        session.execute("SELECT count(*) FROM t WHERE body ||| 'a'")
        session.execute("SET max_parallel_workers_per_gather = 0")
        yield session


def peak_megabytes(db):
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    peak, shared = (
        int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmHWM", "RssShmem")
    )
    return (peak - shared) / 1024


def box(column, parts, separator=" "):
    return f"{column} @@@ '{separator.join(parts)}'::text"


PAIRS = [f"({RANDOM.choice('abcdefgh')}* {RANDOM.choice('abcdefgh')}*)" for _ in range(500)]
LARGE = {
    "one prefix again and again": box("body", ["a*"] * 1000),
    "pairs of prefixes": box("body", PAIRS, " OR "),
    "fuzzy words": box("body", [f"{word()[:3]}~4" for _ in range(25)], " OR "),
    "grams": f"grams ||| '{' '.join(word().ljust(3, 'a') for _ in range(18_000))}'",
    "phrases of grams": box("grams", [word().ljust(3, "a") for _ in range(10_000)], " OR "),
    "many searches": " AND ".join(f"body @@@ '{pair} OR a* OR b*'::text" for pair in PAIRS[:60]),
    "names of no column": box("body", ["x:(" * 90, *(word() for _ in range(30_000))]),
}
SHAPES = [
    "SELECT id, winnow.score(id) FROM t WHERE {} ORDER BY 2 DESC, id LIMIT 5",
    "SELECT id, winnow.score(id), winnow.snippet(body) FROM t WHERE {} ORDER BY n LIMIT 5",
    "SELECT count(*), winnow.facet(n, 2) FROM t WHERE {}",
]


@pytest.mark.parametrize("name", LARGE)
def test_a_large_search_takes_bounded_memory_and_answers_as_the_rows_do(db, name):
    before = peak_megabytes(db)
    for shape in SHAPES:
        statement = shape.format(f"{LARGE[name]} AND id < 30")
        if "grams" in name:
            statement = statement.replace("snippet(body)", "snippet(grams)")
        with db.settings(PLANS["custom"]):
            found = db.rows(statement)
        with db.settings(PLANS["sequential"]):
            assert db.rows(statement) == found
    assert peak_megabytes(db) - before < MOST_MEGABYTES


REFUSED = {
    "fuzzy words": box("body", [f"{word()[:3]}~4" for _ in range(512)]),
    "an array": "body @@@ ANY (array_fill(repeat('a ', 20000), ARRAY[500]))",
    "an array of conditions": "body ||| ALL (array_fill(repeat('a ', 20000), ARRAY[500]))",
    "a printed query": "body @@@ ('or(' || repeat('word(''a''),', 900000))::winnow.query",
    "columns": f"ARRAY[{', '.join(['body'] * 32)}] ||| repeat('a ', 60000)",
    "many searches": " OR ".join(f"body ||| repeat('w{n} ', 30000)" for n in range(20)),
}


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("name", REFUSED)
def test_queries_past_the_budget_are_refused_and_give_their_memory_back(db, name, plan):
    before = peak_megabytes(db)
    with db.settings(PLANS[plan]), pytest.raises(errors.ProgramLimitExceeded, match="40 MB"):
        db.execute(f"SELECT count(*) FROM t WHERE {REFUSED[name]}")
    assert peak_megabytes(db) - before < MOST_MEGABYTES
    assert db.value("SELECT 'a' ||| repeat('a ', 65536)")


def test_many_searches_do_not_each_keep_a_long_text(db):
    text = "SELECT string_agg('w' || n, ' ') AS body FROM generate_series(1, 30000) n"
    searches = " OR ".join(f"body ||| 'x{n}'" for n in range(100))
    before = peak_megabytes(db)
    assert db.value(f"SELECT {searches} FROM ({text}) t") is False
    assert peak_megabytes(db) - before < 30


def test_work_mem_raises_the_budget(db):
    with db.settings({"work_mem": "64MB"}):
        assert db.value("SELECT 'a' ||| repeat('a ', 100000)")


def test_a_prefix_is_ranked_however_many_tokens_it_matches(db):
    with db.transaction(force_rollback=True), db.settings(PLANS["custom"]):
        db.execute("""
            CREATE TABLE many AS
            SELECT 1 AS id, string_agg('w' || n, ' ') AS body FROM generate_series(0, 500000) n;
            CREATE INDEX ON many USING winnow (body)""")
        ranked = "SELECT id FROM many WHERE body @@@ 'w*' ORDER BY winnow.score(id) DESC LIMIT 1"
        assert db.value(ranked) == 1


@pytest.mark.parametrize("plan", PLANS)
def test_a_large_search_can_be_cancelled(db, plan):
    patterns = ", ".join(f"regex(''(.*){{200}}{n}'')" for n in range(1000))
    search = f"body @@@ 'or({patterns})'::winnow.query"
    with db.settings(PLANS[plan] | {"statement_timeout": 500}), pytest.raises(errors.QueryCanceled):
        db.execute(SHAPES[0].format(search))


LATERAL = {
    "ranked": "SELECT winnow.score(id) FROM t WHERE body ||| words ORDER BY 1 DESC LIMIT 3",
    "counted": "SELECT count(*) FROM t WHERE body ||| words",
    "scored": "SELECT max(winnow.score(id)) FROM t WHERE body ||| words",
    "highlighted": "SELECT winnow.snippet(body) FROM t WHERE body ||| words LIMIT 1",
    "page": "SELECT count(*) OVER () + winnow.score(id) FROM t WHERE body ||| words"
    " ORDER BY winnow.score(id) DESC LIMIT 3",
}


@pytest.mark.parametrize("plan", ["custom", "bitmap"])
@pytest.mark.parametrize("name", LATERAL)
def test_memory_does_not_grow_with_the_outer_rows_of_a_lateral_search(db, name, plan):
    rare = db.value("SELECT w FROM t, string_to_table(body, ' ') w WHERE length(w) = 7 LIMIT 1")
    words = f"'{rare} ' || replace('a# b# c# d# e# f# g# h#', '#', i::text)"
    peaks = []
    with db.settings(PLANS[plan] | {"work_mem": "256MB", "enable_memoize": "off"}):
        for rows in (5000, 15_000):
            outer = f"SELECT {words} AS words FROM generate_series(1, {rows}) i OFFSET 0"
            inner = LATERAL[name]
            assert db.value(f"SELECT count(v) FROM ({outer}) q, LATERAL ({inner}) s(v)") >= rows
            peaks.append(peak_megabytes(db))
    assert peaks[1] - peaks[0] < 3


@pytest.mark.parametrize("plan", ["custom", "bitmap"])
def test_a_score_stays_the_same_however_many_words_come_between(cluster, db, plan):
    db.execute("""DROP TABLE IF EXISTS changing;
                  CREATE TABLE changing AS SELECT 1 AS id, 'early late' AS body
                  UNION ALL SELECT 0, 'other' FROM generate_series(1, 100);
                  CREATE INDEX changing_index ON changing USING winnow (body)""")
    many = "(SELECT string_agg((i * 100000 + n)::text, ' ') FROM generate_series(1, 30000) n)"
    words = f"CASE WHEN i = 0 THEN 'early' WHEN i % 5 = 4 THEN 'late' ELSE 'early ' || {many} END"
    with (
        db.settings(PLANS[plan]),
        db.transaction(),
        closing(cluster.connect(db.info.dbname)) as other,
    ):
        db.execute(f"""
            DECLARE scores CURSOR FOR
            SELECT score FROM (SELECT {words} AS words FROM generate_series(0, 9) i OFFSET 0) q,
            LATERAL (SELECT winnow.score(id) FROM changing WHERE body ||| words LIMIT 1) s""")
        first = db.column("FETCH 5 FROM scores")
        other.execute("INSERT INTO changing SELECT 2, 'early late' FROM generate_series(1, 50)")
        other.execute("SELECT winnow.merge('changing_index')")
        assert db.column("FETCH 5 FROM scores") == first
