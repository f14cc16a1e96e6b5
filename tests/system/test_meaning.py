"""The manual's rules for which analyzer a search uses, and which searches a score sums.

Each statement is run in every kind of plan, and as a connection's first.
"""

import psycopg
import pytest

from tests.system.plans import PLANS

ENGLISH, GERMAN = (f"winnow.text_ops(language={name})" for name in ("english", "german"))
ROWS = "(1, 'en', 'running'), (2, 'de', 'Häuser'), (3, 'en', 'Häuser'), (4, 'de', 'running')"
SCHEMA = f"""
CREATE TABLE partial (id int, lang text, body text);
INSERT INTO partial VALUES {ROWS};
CREATE INDEX partial_de ON partial USING winnow (body {GERMAN}) WHERE lang = 'de';
CREATE INDEX partial_en ON partial USING winnow (body {ENGLISH}) WHERE lang = 'en';
CREATE TABLE parted (id int, lang text, body text) PARTITION BY LIST (lang);
CREATE TABLE parted_de PARTITION OF parted FOR VALUES IN ('de');
CREATE TABLE parted_en (body text, id int, lang text);
ALTER TABLE parted ATTACH PARTITION parted_en FOR VALUES IN ('en');
INSERT INTO parted VALUES {ROWS};
CREATE INDEX ON parted_de USING winnow (body {GERMAN});
CREATE INDEX ON parted_en USING winnow (body {ENGLISH});
CREATE VIEW united AS
SELECT id, lang, body FROM parted_de UNION ALL SELECT id, lang, body FROM parted_en;

CREATE TABLE mail (id int, subject text, body text, code text, note text);
INSERT INTO mail VALUES (1, 'pipes', 'it leaks', 'x', 'x'), (2, 'red fox', 'red hen', 'x', 'x'),
  (3, 'owl', 'red owl fox', 'x', 'x'), (4, 'elk', NULL, 'x', 'x');
CREATE INDEX ON mail USING winnow (subject {ENGLISH}, body {ENGLISH}, code);
CREATE TABLE words AS SELECT * FROM (VALUES (2, 'red'), (3, 'fox'), (9, 'elk')) v (id, word);
CREATE VIEW ranked AS SELECT *, winnow.score(id) AS s FROM mail;
CREATE VIEW red AS SELECT * FROM mail WHERE body ||| 'red';
CREATE VIEW flagged AS SELECT *, subject ||| 'fox owl' AS hit FROM mail;
CREATE TABLE asked AS SELECT 'run Haus' AS w;
CREATE VIEW both_texts AS SELECT id, ARRAY[subject, body] AS texts FROM mail;
CREATE FUNCTION inlined(text) RETURNS bool STABLE RETURN $1 ||| 'leaking fox';
CREATE FUNCTION called(text) RETURNS bool STABLE SET jit = off RETURN $1 ||| 'leaking';
CREATE FUNCTION procedural(t text) RETURNS bool STABLE LANGUAGE plpgsql
  AS 'BEGIN RETURN t ||| ''leaking''; END';
CREATE FUNCTION named(t text, q winnow.query) RETURNS bool STABLE LANGUAGE plpgsql
  AS 'BEGIN RETURN t @@@ q; END';
CREATE FUNCTION opaque() RETURNS SETOF mail LANGUAGE sql AS 'TABLE mail';
CREATE FUNCTION body_of(int) RETURNS text STABLE RETURN (SELECT body FROM mail WHERE id = $1);
ANALYZE
"""
LANGUAGES = ["partial", "parted", "united"]


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute(SCHEMA)
    return module_db


@pytest.fixture
def ask(cluster, db):
    """The rows of a statement, which only an exotic one may be refused as a connection's first."""

    def run(query, exotic=False):
        rows = sorted(db.rows(query), key=repr)
        for plan in PLANS.values():
            with db.settings(plan):
                assert sorted(db.rows(query), key=repr) == rows, plan
        with cluster.connect(db.info.dbname) as fresh:
            try:
                assert sorted(fresh.rows(query), key=repr) == rows
            except psycopg.Error as error:
                if not exotic or " again" not in str(error):
                    raise
        return rows

    return run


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


def scores(ask, *searches, where="body IS NOT NULL"):
    """By id, from winnow.score(column, query), which refers to no search."""
    total = " + ".join(f"winnow.score({column}, '{words}')" for column, words in searches)
    return [(id, pytest.approx(s)) for id, s in ask(f"SELECT id, {total} FROM mail WHERE {where}")]


SCORED = "SELECT id, winnow.score(id) AS s FROM"
RED = "body ||| 'red'"


@pytest.mark.parametrize(
    "barrier", ["", "ORDER BY id", "OFFSET 0", "LIMIT 9", "UNION ALL SELECT 0, '', 0 WHERE false"]
)
def test_a_search_around_a_select_that_has_its_own_adds_nothing(ask, barrier):
    inner = f"SELECT id, body, winnow.score(id) AS s FROM mail WHERE body ||| 'red' {barrier}"
    found = ask(f"SELECT id, s FROM ({inner}) x WHERE body ||| 'fox'", exotic=not barrier)
    assert found == scores(ask, ("body", "red"), where="id = 3")


def test_a_views_search_adds_nothing_to_a_select_that_has_its_own(ask):
    found = ask(f"{SCORED} red WHERE body ||| 'fox'", exotic=True)
    assert found == scores(ask, ("body", "fox"), where="id = 3")


@pytest.mark.parametrize(
    "query",
    [
        f"{SCORED} red",
        f"{SCORED} (TABLE red OFFSET 0) x",
        f"{SCORED} (SELECT id + 0 AS k FROM words) w JOIN mail ON id = k AND {RED}",
        f"WITH c AS (TABLE ranked) SELECT id, s FROM (TABLE c) x WHERE {RED}",
        f"WITH c AS (TABLE ranked), d AS (SELECT * FROM c WHERE {RED}) SELECT id, s FROM d",
        f"WITH c AS (SELECT * FROM mail WHERE {RED}) {SCORED} c WHERE id IN (SELECT id FROM c)",
        "SELECT k, winnow.score(k) FROM (SELECT id k, body b FROM mail) x WHERE b ||| 'red'",
        f"{SCORED} mail, LATERAL (SELECT WHERE subject ||| 'fox owl') x WHERE {RED}",
        "SELECT id, s FROM (SELECT *, winnow.score(id) s FROM mail WHERE id = 2"
        f" UNION ALL SELECT *, winnow.score(id) FROM mail WHERE id > 2) x WHERE {RED}",
        f"{SCORED} (TABLE mail LIMIT 9) x WHERE {RED}",
        f"WITH c AS MATERIALIZED (TABLE mail) {SCORED} c WHERE {RED}",
        f"SELECT id, s FROM ranked WHERE {RED}",
        f"SELECT id, s FROM (TABLE ranked OFFSET 0) x WHERE {RED}",
        f"SELECT id, s FROM ranked WHERE {RED} AND s > 0",
        f"WITH c AS (SELECT *, winnow.score(id) s FROM mail) SELECT id, s FROM c WHERE {RED}",
        f"{SCORED} mail WHERE {RED} AND NOT subject ||| 'elk'",
        f"{SCORED} mail WHERE body ||| ALL ('{{red}}')",
        f"{SCORED} mail WHERE {RED} AND (inlined(body) OR id > 0)",
        f"{SCORED} mail WHERE coalesce(body, '') ||| 'red'",
        f"{SCORED} mail m WHERE {RED} AND EXISTS (SELECT FROM words WHERE m.body ||| word)",
        f"SELECT id, s FROM ({SCORED} mail WHERE true OR {RED}) x WHERE s > 0",
        f"SELECT id, max(s) FROM ({SCORED} mail WHERE true OR {RED}) x"
        " GROUP BY 1 HAVING max(s) > 0",
    ],
)
def test_these_all_score_one_search(ask, query):
    assert ask(query) == scores(ask, ("body", "red"), where="id IN (2, 3)")


def test_a_functions_search_counts_where_there_is_no_other(ask):
    expected = ask(f"{SCORED} mail WHERE body ||| 'leaking fox'")
    assert ask(f"{SCORED} mail WHERE inlined(body)") == expected != []


def test_a_search_anywhere_in_a_condition_counts(ask):
    condition = "body ||| 'red' AND CASE WHEN subject ||| 'fox' THEN true ELSE id > 0 END"
    expected = scores(ask, ("body", "red"), ("subject", "fox"), where="id IN (2, 3)")
    assert ask(f"{SCORED} mail WHERE {condition}") == expected


@pytest.mark.parametrize("view", ["ranked", "(TABLE ranked OFFSET 0)"])
@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_a_views_score_takes_words_from_a_joined_table(ask, view, join):
    on = f"FROM words w {join} {{}} r ON r.id = w.id AND r.body ||| w.word"
    expected = ask(f"SELECT w.id, winnow.score(r.id) {on.format('mail')}")
    assert ask(f"SELECT w.id, s {on.format(view)}", exotic=True) == expected
    assert [s is None for _, s in expected] == [False, False, True][: len(expected)]


@pytest.mark.parametrize(
    ("where", "count"),
    [("true", 4), ("subject || ' ' || body ||| 'red'", 2), ("body ||| ('red ' || random())", 2)],
)
def test_a_score_that_is_not_read_need_not_be_possible(ask, where, count):
    assert len(ask(f"SELECT id FROM ranked WHERE {where}")) == count


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s FROM ranked",
        f"{SCORED} (SELECT DISTINCT id, subject FROM red) x WHERE NOT subject ||| 'elk'",
        "SELECT s FROM ranked WHERE subject || body ||| 'red'",
        f"{SCORED} mail WHERE subject || body ||| 'red'",
        f"{SCORED} (SELECT DISTINCT id, body FROM united) x"
        " WHERE body @@@ winnow.analyzed('a', '')",
    ],
)
def test_what_cannot_be_scored_is_an_error(db, query):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        db.execute(query)


def test_a_view_that_gains_a_column_keeps_its_privileges_and_its_row_type(make_db):
    db = make_db()
    db.execute(f"{SCHEMA}; CREATE TABLE sink AS SELECT 1 AS id, 0::real AS s")
    update = "UPDATE sink SET s = winnow.score(u.id) FROM united u WHERE u.id = sink.id"
    assert db.value(f"{update} AND body ||| 'run' RETURNING s") > 0
    db.execute("SET ROLE pg_monitor")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="united"):
        db.execute(f"{SCORED} united WHERE body ||| 'run'")


def test_a_search_of_a_subquery_that_the_planner_makes_an_array_adds_nothing(ask):
    query = f"{SCORED} mail WHERE subject ||| ANY (VALUES ('fox'), ('owl')) AND {RED}"
    assert ask(query, exotic=True) == scores(ask, ("body", "red"), where="id IN (2, 3)")


HIT = "subject ||| 'fox owl'"
FLAGGED = f"SELECT id, body, {HIT} AS hit FROM mail"


@pytest.mark.parametrize(
    "query",
    [
        f"{SCORED} ({FLAGGED}) x WHERE hit",
        f"{SCORED} ({FLAGGED} OFFSET 0) x WHERE hit",
        f"{SCORED} (SELECT * FROM ({FLAGGED} ORDER BY subject) y OFFSET 0) x WHERE hit",
        f"{SCORED} (SELECT id, body, NOT {HIT} AS miss FROM mail LIMIT 9) x WHERE NOT miss",
        f"{SCORED} (SELECT *, CASE WHEN {HIT} THEN 1 END AS n FROM mail) x WHERE n = 1",
        f"{SCORED} (SELECT *, CASE WHEN {HIT} THEN 1 END AS n FROM mail LIMIT 9) x WHERE n = 1",
        f"WITH c AS ({FLAGGED}) {SCORED} c WHERE hit",
        f"WITH c AS MATERIALIZED (TABLE flagged) {SCORED} c WHERE hit",
        f"{SCORED} flagged WHERE hit",
        f"{SCORED} (VALUES (true)) v (hit) JOIN flagged USING (hit) WHERE true",
        f"{SCORED} mail, LATERAL (SELECT {HIT} AS hit) x WHERE hit",
        f"{SCORED} mail, LATERAL (SELECT {HIT} AS hit OFFSET 0) x WHERE hit",
        f"{SCORED} mail, LATERAL (VALUES ({HIT})) x (hit) WHERE hit",
        f"{SCORED} mail LEFT JOIN LATERAL (SELECT {HIT} AS hit) x ON true WHERE hit",
    ],
)
def test_a_column_in_a_condition_stands_for_its_search(ask, query):
    expected = scores(ask, ("body", "red"), ("subject", "fox OR owl"), where="id IN (2, 3)")
    assert ask(f"{query} AND {RED}", exotic="MATERIALIZED" in query or "USING" in query) == expected


def test_a_views_score_counts_the_column_that_its_reader_tests(ask):
    view = f"SELECT id, {HIT} AS hit, winnow.score(id) s FROM mail ORDER BY winnow.score(id) + 1"
    expected = ask(f"{SCORED} mail WHERE {HIT}")
    assert ask(f"SELECT id, s FROM ({view}) x WHERE hit", exotic=True) == expected


@pytest.mark.parametrize("use", ["AND winnow.score(m.id) > 0.3", "GROUP BY 1, winnow.score(m.id)"])
def test_a_first_statement_may_score_after_a_join_is_simplified(ask, use):
    query = f"SELECT m.id FROM mail m JOIN words w ON w.id = m.id {{}} WHERE {RED} {use}"
    assert ask(query.format("")) == [(2,), (3,)]
    folded = query.format(f"AND (true OR {HIT})").replace("0.3", "1")
    assert ask(folded, exotic=True) == [(2,), (3,)]


def test_a_column_that_the_planner_folds_away_still_gives_its_analyzer(ask):
    query = "SELECT id FROM (SELECT *, 'runs' AS o FROM mail) x WHERE coalesce(o, body) ||| 'run'"
    assert len(ask(query, exotic=True)) == 4


@pytest.mark.parametrize("table", LANGUAGES[:2])
def test_an_array_of_words_is_searched_in_each_language(ask, table):
    assert ask(f"SELECT id FROM {table} WHERE body ||| ANY ('{{run, Haus}}')") == [(1,), (2,)]


def test_each_branch_of_a_view_scores_the_search_of_its_reader(ask):
    search = "WHERE body ||| 'run Haus'"
    branches = " UNION ALL ".join(
        f"SELECT id, body, winnow.score(id) s FROM parted_{name}" for name in ("de", "en")
    )
    assert ask(f"SELECT id, s FROM ({branches}) x {search}") == ask(f"{SCORED} united {search}")


@pytest.mark.parametrize(
    "source",
    [
        "united u JOIN (VALUES ('run Haus')) v (w) ON body ||| w",
        "united u JOIN asked ON body ||| w",
        "united u LEFT JOIN asked ON body ||| w WHERE id < 3",
    ],
)
def test_a_union_is_scored_by_the_words_of_a_joined_table(ask, source):
    assert ask(f"{SCORED} {source}") == ask(f"{SCORED} united WHERE body ||| 'run Haus'")


@pytest.mark.parametrize(
    ("source", "score"), [("united", "winnow.score({}.id)"), ("(TABLE ranked OFFSET 0)", "{}.s")]
)
def test_two_items_may_not_come_to_read_each_other(db, source, score):
    query = f"""SELECT {score.format("a")} = {score.format("b")} FROM {source} a, {source} b
                WHERE a.body ||| b.body AND b.body ||| a.body AND a.id = b.id"""
    if source == "united":
        assert db.column(query) == [True] * 4
    else:
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            db.execute(query)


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


@pytest.mark.parametrize(
    ("statement", "version"),
    [
        ("UPDATE red SET note = note WHERE body ||| 'fox' RETURNING id, winnow.score(id)", 15),
        (
            "MERGE INTO mail USING asked ON body ||| 'fox' WHEN MATCHED THEN UPDATE SET id = id"
            " WHEN NOT MATCHED BY SOURCE THEN DO NOTHING RETURNING id, winnow.score(id)",
            17,
        ),
    ],
)
def test_a_change_scores_its_own_search_once(make_db, cluster, statement, version):
    db = make_db()
    if db.info.server_version < version * 10000:
        pytest.skip("no such statement")
    db.execute(SCHEMA)
    expected = db.rows(f"{SCORED} mail WHERE body ||| 'fox'")
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            with fresh.transaction(force_rollback=True):
                assert fresh.rows(statement) == expected


def test_a_later_index_of_the_same_rows_leaves_an_expression_its_analyzer(make_db):
    db = make_db()
    db.execute(f"""
        CREATE TABLE t AS SELECT 'en' AS lang, 'runs' AS a, 'x' AS b;
        CREATE INDEX ON t USING winnow (a {ENGLISH}, b {ENGLISH}) WHERE lang = 'en';
        CREATE INDEX ON t USING winnow (a, b) WHERE lang = 'de';
        CREATE INDEX ON t USING winnow (b {GERMAN}) WHERE lang = 'en'""")
    assert db.value("SELECT a || ' ' || b ||| 'running' FROM t")


@pytest.mark.parametrize(
    "source",
    [
        "red",
        "mail WHERE id = 3 AND NOT body ||| 'hen'",
        "red JOIN words USING (id) WHERE word ||| 'fox'",
    ],
)
@pytest.mark.parametrize(
    "reader",
    [
        "WITH c AS MATERIALIZED ({}) SELECT id, s FROM c WHERE body ||| 'fox'",
        "WITH c AS MATERIALIZED (SELECT * FROM ({} LIMIT 9) x) SELECT id, s FROM c"
        " WHERE body ||| 'fox'",
        "SELECT id, s FROM ({} LIMIT 9) x WHERE id = 3 AND (true OR body ||| 'fox')",
    ],
)
def test_a_subquery_that_has_no_search_of_its_own_takes_its_readers(ask, source, reader):
    query = reader.format(f"SELECT id, body, winnow.score(id) AS s FROM {source}")
    assert ask(query, exotic=True) == scores(ask, ("body", "fox"), where="id = 3")


def test_a_with_query_that_scores_its_own_search_of_a_view_may_come_first(ask):
    scored = f"{SCORED} flagged JOIN words ON word <> '' AND {RED}".replace("id", "flagged.id")
    found = ask(f"WITH c AS MATERIALIZED ({scored}) SELECT DISTINCT * FROM c")
    assert found == scores(ask, ("body", "red"), where=RED)


@pytest.mark.parametrize("test", ["hit", "subject ||| ANY (ARRAY['fox', 'owl'])"])
@pytest.mark.parametrize("shape", ["{0} ORDER BY id", "{0} UNION {0}"])
def test_a_search_that_the_planner_pushes_down_adds_nothing(ask, shape, test):
    inner = f"SELECT *, winnow.score(id) AS s, subject ||| 'fox owl' AS hit FROM mail WHERE {RED}"
    found = ask(f"SELECT id, s FROM ({shape.format(inner)}) x WHERE {test}", exotic=True)
    assert found == scores(ask, ("body", "red"), where=RED)


def test_a_negated_search_leaves_a_score_the_searches_of_its_subquery(ask):
    source = f"words FULL JOIN (SELECT id, subject FROM mail WHERE {RED} OFFSET 0) x USING (id)"
    query = f"SELECT x.id, winnow.score(x.id), x FROM {source} WHERE NOT subject ||| 'elk'"
    found = [row[:2] for row in ask(query, exotic=True)]
    assert found == scores(ask, ("body", "red"), where=RED)


def test_a_first_statement_may_score_a_union_in_the_select_list_of_a_join(ask):
    best = "(SELECT max(winnow.score(id)) FROM united WHERE body ||| 'run')"
    query = f"SELECT subject ||| 'fox', {best} FROM mail JOIN words USING (id) WHERE id = 2"
    assert ask(query) == [(True, *ask(f"SELECT {best}")[0])]


def test_a_first_statement_does_not_score_by_another_selects_function(cluster, db):
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            with pytest.raises(psycopg.errors.FeatureNotSupported):
                fresh.execute("SELECT s FROM ranked WHERE inlined(body)")


def test_a_later_partial_index_changes_no_score(make_db):
    db = make_db()
    db.execute("""
        CREATE TABLE t AS SELECT id, repeat('a ', id) || 'b' AS body FROM generate_series(1, 9) id;
        CREATE INDEX z ON t USING winnow (body) WHERE id < 4""")
    query = "SELECT winnow.score(id) FROM t WHERE body ||| 'b' AND id = 1"
    before = db.value(query)
    db.execute("CREATE INDEX a ON t USING winnow (body) WHERE id >= 4")
    assert db.value(query) == before


@pytest.mark.parametrize("table", LANGUAGES)
def test_a_text_that_stands_for_an_outer_joins_null_is_searched(ask, table):
    query = f"SELECT w.id FROM words w LEFT JOIN (TABLE {table} OFFSET 0) x USING (id)"
    assert ask(f"{query} WHERE coalesce(body, 'none') ||| 'none'") == [(9,)]
