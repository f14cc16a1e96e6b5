"""The manual's rules for which analyzer a search uses.

Each statement is run in every kind of plan, and as a connection's first.
"""

import psycopg
import pytest

from tests.system.mail_tables import ENGLISH, GERMAN, LANGUAGES, SCHEMA
from tests.system.plans import PLANS


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute(SCHEMA)
    return module_db


@pytest.mark.parametrize("table", LANGUAGES)
@pytest.mark.parametrize(
    "source",
    [
        "{}",
        "(SELECT id, body FROM {}) x",
        "(SELECT id, body FROM {} ORDER BY lang LIMIT 9) x",
        "words w RIGHT JOIN (SELECT id, body FROM {}) x USING (id)",
        "(WITH c AS MATERIALIZED (SELECT id, body FROM {}) TABLE c) x",
        "(WITH c AS (SELECT id, body FROM {}) SELECT c.* FROM c JOIN c d USING (id)) x",
    ],
)
def test_each_row_is_searched_in_its_own_language(ask, table, source):
    for search in ("body ||| 'run Haus'", "ARRAY[body] @@@ 'body:run OR body:Haus'"):
        assert ask(f"SELECT id FROM {source.format(table)} WHERE {search}") == [(1,), (2,)]


@pytest.mark.parametrize("table", LANGUAGES)
def test_each_language_is_scored_and_marked_as_its_own_table_would_be(ask, table):
    query = "SELECT id, winnow.score(id), winnow.snippet(body) FROM {} WHERE body ||| 'run Haus'"
    expected = ask(query.format("parted_en")) + ask(query.format("parted_de"))
    assert ask(query.format(table)) == expected
    assert [marked for *_, marked in expected] == ["<b>running</b>", "<b>Häuser</b>"]


@pytest.mark.parametrize(
    ("source", "scans"),
    [("partial WHERE lang = 'de' AND", 1), ("parted WHERE", 2), ("united WHERE", 2)],
)
def test_the_index_of_each_language_answers_and_scores(db, source, scans):
    for plan, sign in (("custom", "Scores: from the index"), ("bitmap", "Bitmap Index Scan")):
        with db.settings(PLANS[plan]):
            explained = db.plan(f"SELECT winnow.score(id) FROM {source} body ||| 'run Haus'")
        assert explained.count(sign) == scans, explained
        assert "Filter" not in explained


def test_a_prepared_search_follows_a_partitions_new_index(make_db):
    db = make_db()
    db.execute("""
        CREATE TABLE t (id int, body text) PARTITION BY LIST (id);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (1, 'running');
        PREPARE p AS SELECT id FROM t WHERE body ||| 'runs'""")
    assert db.column("EXECUTE p") == []
    db.execute(f"CREATE INDEX ON t1 USING winnow (body {ENGLISH})")
    assert db.column("EXECUTE p") == [1]


def test_a_later_partial_index_changes_no_row(make_db):
    db = make_db()
    db.execute(f"""
        CREATE TABLE t AS SELECT 1 AS id, 'running' AS body;
        CREATE INDEX z ON t USING winnow (body {ENGLISH});
        CREATE INDEX a ON t USING winnow (body) WHERE id = 1""")
    assert db.column("SELECT id FROM t WHERE id = 1 AND body ||| 'runs'") == [1]


@pytest.mark.parametrize(
    ("text", "exotic"),
    [
        ("coalesce(body, '')", False),
        ("subject || ' ' || body", False),
        ("concat_ws(' ', id, note, lower(body))", False),
        ("left(body, length(code) + 20)", False),
        ("CASE WHEN code ||| 'x' THEN body END", False),
        ("CASE WHEN id > 1 THEN subject ELSE body END", False),
        ("CASE WHEN false THEN body WHEN id = 1 THEN 'leaks' END", True),
        ("(SELECT body FROM mail WHERE id = m.id)", False),
        ("(SELECT string_agg(body, ' ') FROM mail WHERE id = m.id)", False),
        ("(SELECT part FROM regexp_split_to_table(body, ',') part LIMIT 1)", True),
    ],
)
def test_an_expression_takes_the_analyzer_of_its_columns(ask, text, exotic):
    assert ask(f"SELECT id FROM mail m WHERE {text} @@@ 'leaking'", exotic) == [(1,)]


def test_an_array_may_come_through_a_view(ask):
    query = "SELECT id, winnow.score(id) FROM {} @@@ 'subject:pipe OR foxes'"
    expected = ask(query.format("mail WHERE ARRAY[subject, body]"))
    assert ask(query.format("both_texts WHERE texts")) == expected
    assert len(expected) == 3


def test_a_virtual_column_takes_the_analyzer_of_its_columns(make_db):
    db = make_db()
    if db.info.server_version < 180000:
        pytest.skip("no virtual columns")
    db.execute(f"""
        CREATE TABLE t (a text, b text, v text GENERATED ALWAYS AS (a || ' ' || b) VIRTUAL,
                        w text GENERATED ALWAYS AS (upper(a)) VIRTUAL);
        INSERT INTO t VALUES ('dogs', 'running');
        CREATE INDEX ON t USING winnow ((a || ' ' || b) {ENGLISH}, a {ENGLISH})""")
    for source in ("t", "(TABLE t LIMIT 9) x"):
        for search in ("v ||| 'run'", "w ||| 'dog'"):
            assert db.value(f"SELECT winnow.score(a) FROM {source} WHERE {search}") > 0


@pytest.mark.parametrize(
    "query",
    [
        "SELECT body || code ||| 'leaking' FROM mail",
        "SELECT m::text ||| 'leaking' FROM mail m",
        "SELECT called(body) FROM mail",
        "SELECT procedural(body) FROM mail",
        "SELECT named(body, 'leaking') FROM mail",
        "SELECT body ||| 'leaking' FROM opaque()",
        "SELECT body_of(1) ||| 'leaking'",
        "SELECT body ||| 'run' FROM (SELECT DISTINCT body FROM parted) x",
        "SELECT string_agg(body, ' ') ||| 'run' FROM partial",
    ],
)
def test_an_analyzer_that_cannot_be_told_is_an_error(cluster, db, query):
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            with pytest.raises(psycopg.errors.IndeterminateDatatype) as raised:
                fresh.execute(query)
            assert "winnow.analyzed" in raised.value.diag.message_hint


def test_a_function_may_name_the_analyzer_of_its_argument(ask):
    query = "winnow.analyzed('leaking', 'language=english')"
    assert ask(f"SELECT id FROM mail WHERE named(body, {query})") == [(1,)]


def test_a_clients_parameter_is_searched_as_a_literal_is(cluster, db):
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            assert fresh.rows("SELECT %s ||| 'FOX', %s ||| 'run'", ["fox", "runs"]) == [
                (True, False)
            ]


def test_a_column_that_the_planner_folds_away_still_gives_its_analyzer(ask):
    query = "SELECT id FROM (SELECT *, 'runs' AS o FROM mail) x WHERE coalesce(o, body) ||| 'run'"
    assert len(ask(query, exotic=True)) == 4


@pytest.mark.parametrize("table", LANGUAGES[:2])
def test_an_array_of_words_is_searched_in_each_language(ask, table):
    assert ask(f"SELECT id FROM {table} WHERE body ||| ANY ('{{run, Haus}}')") == [(1,), (2,)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT to_json(x)::text FROM (SELECT * FROM parted) x WHERE {}",
        "SELECT to_json(united)::text, pg_typeof(united)::text FROM united WHERE {}",
        "SELECT w.id, u::text FROM words w LEFT JOIN united u ON u.id = w.id AND {}",
        "SELECT u::text, count(*) FROM united u WHERE {} GROUP BY u",
        "WITH c AS (TABLE parted) SELECT (SELECT max(d::text) FROM c d) FROM c WHERE {}",
    ],
)
def test_a_whole_row_shows_no_column_that_binding_adds(ask, query):
    expected = ask(query.format("(lang, body) IN (('en', 'running'), ('de', 'Häuser'))"))
    assert ask(query.format("body ||| 'run Haus'"), exotic=True) == expected


@pytest.mark.parametrize(
    ("step", "where", "count"),
    [
        ("a, b, c, n + 1 FROM t WHERE n < 1 AND a ||| 'leaking'", "n = 1", 1),
        ("'x', a, b, n + 1 FROM t WHERE n < 2", "c ||| 'leaking'", 1),
        ("a || ' x', b, c, n + 1 FROM t WHERE n < 2", "a ||| 'leaking'", 3),
    ],
)
def test_a_recursion_keeps_the_analyzer_of_its_text(ask, step, where, count):
    start = "SELECT body, 'x', 'x', 0 FROM mail"
    query = f"WITH RECURSIVE t (a, b, c, n) AS ({start} UNION ALL SELECT {step}) SELECT FROM t"
    assert len(ask(f"{query} WHERE {where}", exotic=True)) == count


def test_a_with_query_that_is_read_twice_is_traced_once(ask):
    steps = (f"c{n + 1} AS (TABLE c{n} UNION TABLE c{n})" for n in range(40))
    query = f"WITH c0 AS (TABLE mail), {', '.join(steps)} SELECT id FROM c40"
    assert ask(f"{query} WHERE body ||| 'leaking'") == [(1,)]


def test_a_function_that_the_planner_would_not_come_to_is_left_alone(make_db):
    db = make_db()
    db.execute("""
        LOAD 'pg_winnow';
        CREATE FUNCTION fact(n int) RETURNS SETOF int STABLE LANGUAGE sql AS
          'SELECT CASE WHEN n <= 0 THEN 1 ELSE n * (SELECT x FROM fact(n - 1) x) END';
        PREPARE p (int) AS SELECT CASE WHEN $1 <> 0 THEN (SELECT * FROM fact(3 / $1)) END""")
    assert [db.value(f"EXECUTE p ({n})") for n in (0, 1)] == [None, 6]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 1 WHERE t.body ||| 'run'",
        "MERGE INTO t USING (SELECT 1) s ON id = 1 WHEN MATCHED AND body ||| 'run' THEN DELETE",
        "SET ROLE pg_monitor; SELECT FROM t",
    ],
)
def test_a_first_statement_may_search_in_any_clause(make_db, cluster, statement):
    db = make_db()
    db.execute(f"""
        CREATE TABLE t (id int PRIMARY KEY, body text);
        INSERT INTO t VALUES (1, 'running'), (2, 'walking');
        CREATE INDEX ON t USING winnow (body {ENGLISH});
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY runs ON t USING (body ||| 'run');
        GRANT SELECT ON t TO pg_monitor""")
    with cluster.connect(db.info.dbname) as fresh:
        assert [fresh.execute(part).rowcount for part in statement.split(";")][-1] == 1


def test_a_later_index_of_the_same_rows_leaves_an_expression_its_analyzer(make_db):
    db = make_db()
    db.execute(f"""
        CREATE TABLE t AS SELECT 'en' AS lang, 'runs' AS a, 'x' AS b;
        CREATE INDEX ON t USING winnow (a {ENGLISH}, b {ENGLISH}) WHERE lang = 'en';
        CREATE INDEX ON t USING winnow (a, b) WHERE lang = 'de';
        CREATE INDEX ON t USING winnow (b {GERMAN}) WHERE lang = 'en'""")
    assert db.value("SELECT a || ' ' || b ||| 'running' FROM t")


@pytest.mark.parametrize("table", LANGUAGES)
def test_a_text_that_stands_for_an_outer_joins_null_is_searched(ask, table):
    query = f"SELECT w.id FROM words w LEFT JOIN (TABLE {table} OFFSET 0) x USING (id)"
    assert ask(f"{query} WHERE coalesce(body, 'none') ||| 'none'") == [(9,)]
