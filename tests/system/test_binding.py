"""A search means the same wherever it is written and however it is planned."""

import psycopg
import pytest

PLANS = [
    {},
    {"enable_seqscan": "off"},
    {"enable_seqscan": "off", "winnow.enable_pushdown": "off"},
    {"enable_indexscan": "off", "enable_bitmapscan": "off", "winnow.enable_pushdown": "off"},
]

# Only an English analyzer finds row 1 of these tables by "runs".
SCHEMA = """
CREATE TABLE items (id int, body text, label varchar(40), doc jsonb);
INSERT INTO items VALUES
  (1, 'running', 'running', '{"a": "running"}'), (2, 'walking', 'walking', '{"a": "walking"}'),
  (3, NULL, NULL, NULL);
CREATE INDEX ON items USING winnow (
  body winnow.text_ops(language=english), label winnow.text_ops(language=english),
  (doc->>'a') winnow.text_ops(language=english));
CREATE TABLE plain (id int, body text);
INSERT INTO plain VALUES (1, 'running'), (4, 'runs');
CREATE TABLE parted (id int, body text) PARTITION BY LIST (id);
CREATE TABLE part (body text, id int);
ALTER TABLE parted ATTACH PARTITION part DEFAULT;
CREATE INDEX ON parted USING winnow (body winnow.text_ops(language=english));
CREATE INDEX a_first ON part USING winnow (body);
INSERT INTO parted SELECT id, body FROM items;
CREATE FUNCTION same(text) RETURNS text IMMUTABLE RETURN $1;
CREATE FUNCTION items_from(first int DEFAULT 1) RETURNS SETOF items STABLE LANGUAGE sql
  AS 'SELECT * FROM items WHERE id >= first';
CREATE VIEW guarded WITH (security_barrier) AS SELECT id, body FROM items WHERE id > 0;
"""

# In each of these the planner simplifies the search with a root that is not the search's own.
MISLEADING_TESTS = [
    "id < 0 OR EXISTS (SELECT FROM plain WHERE (id > 0) = (i.body {}))",
    "EXISTS (SELECT FROM plain LIMIT coalesce(i.body {}, false)::int)",
    "(id > 0) IN (VALUES (i.body {}), (false))",
    "EXISTS (SELECT LIMIT coalesce(i.body {}, false)::int)",
    "(SELECT found FROM (SELECT * FROM unnest(ARRAY[i.body {}]) found) s)",
    "(SELECT found FROM plain p, LATERAL (SELECT * FROM unnest(ARRAY[i.body {}]) found) s LIMIT 1)",
    "(SELECT found FROM unnest(ARRAY[i.body {}]) found ORDER BY (i.body {}) = found LIMIT 1)",
]

SHAPES = [
    "SELECT id FROM items WHERE body {}",
    "SELECT id FROM items WHERE label {}",
    "SELECT id FROM items WHERE doc->>'a' {}",
    'SELECT id FROM items WHERE body COLLATE "C" {}',
    "SELECT id FROM items WHERE ARRAY[label, body] {}",
    "SELECT id FROM items WHERE ARRAY[label] {}",
    "SELECT id FROM items WHERE NOT NOT (id < 0 OR body {})",
    "SELECT id FROM items WHERE (body {}) IS TRUE",
    "SELECT id FROM parted WHERE body {}",
    "SELECT id FROM guarded WHERE body {}",
    "SELECT id FROM (SELECT id, body AS b FROM items LIMIT 9) s WHERE b {}",
    "SELECT id FROM (SELECT id, same(body) AS b FROM items LIMIT 9) s WHERE b {}",
    "SELECT id FROM items_from() WHERE body {}",
    "SELECT id FROM (SELECT * FROM items_from() LIMIT 9) s WHERE body {}",
    "SELECT id FROM (SELECT id, doc FROM items OFFSET 0) s WHERE doc->>'a' {}",
    "SELECT id FROM (SELECT id, body {} AS found FROM items OFFSET 0) s WHERE found",
    "WITH c AS MATERIALIZED (SELECT * FROM items) SELECT id FROM c WHERE body {}",
    "WITH c AS (UPDATE items SET id = id RETURNING body, id) SELECT id FROM c WHERE body {}",
    "WITH RECURSIVE c AS (SELECT id, body FROM items UNION SELECT * FROM c WHERE body {})"
    " SELECT id FROM c WHERE body {}",
    "SELECT id FROM (SELECT id, body FROM items UNION SELECT * FROM parted) s WHERE body {}",
    "SELECT id FROM (SELECT id, body FROM items UNION ALL SELECT * FROM plain WHERE id = 1) s"
    " WHERE body {}",
    "SELECT id FROM (SELECT id, b FROM items, LATERAL (VALUES (body)) v (b) OFFSET 0) s WHERE b {}",
    "SELECT DISTINCT id FROM items, LATERAL (VALUES (body), (label)) v (b) WHERE b {}",
    "SELECT id FROM items JOIN parted USING (id, body) WHERE body {}",
    "SELECT id FROM items FULL JOIN parted USING (id, body) WHERE body {}",
    "WITH RECURSIVE c AS (SELECT id, body FROM items UNION SELECT id, coalesce(c.body, p.body)"
    " FROM c JOIN parted p USING (id)) SELECT id FROM c WHERE body {}",
    "SELECT p.id FROM plain p LEFT JOIN (SELECT id, doc->>'a' AS a FROM items) s USING (id)"
    " WHERE coalesce(a {}, false)",
    "SELECT i.id FROM plain p LEFT JOIN items i ON i.body {} WHERE p.id = 4",
    "SELECT min(id) FROM items GROUP BY ROLLUP (body) HAVING body {}",
    "SELECT id FROM items i WHERE (SELECT i.body {} FROM plain LIMIT 1)",
    "SELECT id FROM items i WHERE (SELECT i.body {})",
    "SELECT id FROM items i, LATERAL (SELECT i.body {} AS found OFFSET 0) s WHERE found",
    "SELECT id FROM plain p WHERE id < 0 OR EXISTS (SELECT FROM items WHERE id = p.id AND body {})",
    "SELECT id FROM items i WHERE id < 0"
    " OR EXISTS (SELECT FROM plain WHERE id = i.id AND i.body {})",
    "SELECT id FROM (SELECT id, EXISTS (SELECT FROM plain WHERE (id > 0) = (i.body {})) AS found"
    " FROM items i UNION ALL SELECT 0, false) s WHERE found",
    "SELECT l.id FROM plain p LEFT JOIN (SELECT i.id, EXISTS (SELECT FROM plain"
    " WHERE (id > 0) = (i.body {}) AND id > 0) AS found FROM items i) s ON true,"
    " LATERAL (SELECT s.id, s.found OFFSET 0) l WHERE l.found AND p.id = 1",
    *(
        f"SELECT id FROM {items} i WHERE {test}"
        for items in ("items", "(TABLE items OFFSET 0)")
        for test in MISLEADING_TESTS
    ),
]


@pytest.fixture(scope="module")
def tables(module_db):
    module_db.execute(SCHEMA)
    return module_db


def in_every_plan(db, query, parameters=None):
    answers = []
    for plan in PLANS:
        with db.settings(plan):
            answers.append(sorted(db.column(query, parameters)))
    assert all(answer == answers[0] for answer in answers), (query, answers)
    return answers[0]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_column_keeps_its_analyzer_through_any_query(tables, shape):
    for search in ("||| 'runs'", "&&& (SELECT 'runs')", "@@@ ANY (ARRAY['runs', 'x'])"):
        assert in_every_plan(tables, shape.replace("{}", search)) == [1]


def in_a_query_of(table, query):
    """The query's rows, found in a subquery that has the table one level up."""
    return f"SELECT unnest(ARRAY({query})) FROM {table} decoy WHERE decoy.id = 1"


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if "UPDATE" not in shape])
def test_a_column_does_not_take_the_analyzer_of_an_outer_table(tables, shape):
    for search in ("||| 'runs'", "&&& (SELECT 'runs')", "@@@ ANY (ARRAY['runs', 'x'])"):
        query = in_a_query_of("plain", shape.replace("{}", search))
        assert tables.column(query) == tables.column(in_a_query_of("plain", query)) == [1]


@pytest.mark.parametrize("test", MISLEADING_TESTS)
@pytest.mark.parametrize(
    "search",
    [
        "winnow.has_any(i.body, 'runs')",
        "winnow.snippet(i.body, winnow.match('runs')) ~ '<b>'",
        "ARRAY[i.label, i.body] @@@ winnow.analyzed('body:runs', 'language=english')",
    ],
)
def test_other_calls_do_not_believe_a_wrong_root(tables, test, search):
    query = f"SELECT id FROM items i WHERE {test.replace('i.body {}', search)}"
    assert tables.column(query) == tables.column(in_a_query_of("plain", query)) == [1]


def test_the_outer_side_of_a_hashed_exists_keeps_its_analyzer(db):
    db.execute("""
        CREATE TABLE o AS SELECT id, 'running' AS body FROM generate_series(1, 1000) id;
        CREATE TABLE m AS SELECT 1 AS id, 'x' AS body;
        CREATE TABLE t AS SELECT 1 AS id;
        CREATE INDEX ON o USING winnow (body winnow.text_ops(language=english));
        CREATE INDEX ON m USING winnow (body);
        ANALYZE
    """)
    count = """SELECT count(*) FROM o WHERE o.id < {} - 5
        OR EXISTS (SELECT FROM t WHERE (t.id > 0) = (o.body ||| 'runs'))"""
    for query in (count.format(1), f"SELECT ({count.format('x.id')}) FROM m x WHERE x.id = 1"):
        assert "hashed" in db.plan(query)
        assert db.value(query) == 1000


@pytest.mark.parametrize(
    "condition",
    [
        "winnow.snippet(i.body, winnow.match('runs')) ~ '<b>'",
        "i.body ||| 'runs walks' AND winnow.snippet(col => i.body) ~ '<b>run'",
        "i.body ||| 'runs' AND winnow.score(i.id) > 0",
        "i.body ||| 'runs' AND relevance(i.id) > 0",
        "winnow.score(i.body, winnow.match('runs')) > 0",
    ],
)
def test_scores_and_snippets_in_a_hashed_exists_are_of_its_own_table(tables, condition):
    tables.execute(
        "CREATE OR REPLACE FUNCTION relevance(int) RETURNS real STABLE RETURN winnow.score($1)"
    )
    test = f"(id < 0 OR EXISTS (SELECT FROM items i WHERE i.id = o.id AND {condition}))"
    assert "hashed SubPlan" in tables.plan(f"SELECT id FROM plain o WHERE {test}")
    assert tables.column(f"SELECT id FROM plain o WHERE {test}") == [1]
    scored = (
        f"SELECT id FROM items o WHERE body ||| 'runs walks' AND winnow.score(id) > 0 AND {test}"
    )
    tables.execute(f"CREATE OR REPLACE VIEW scored AS {scored}")
    assert tables.column(scored) == tables.column("TABLE scored") == [1]


def test_a_score_that_follows_a_hashed_exists_is_the_outer_querys(tables):
    query = """SELECT EXISTS (SELECT FROM plain WHERE id = i.id) FROM items i
        WHERE body ||| 'runs walks' AND winnow.score(id) > 0"""
    assert in_every_plan(tables, query) == [False, True]


def test_a_lateral_subquery_reads_a_score_from_under_an_outer_join(tables):
    scores = "SELECT coalesce(winnow.score(id), 0) AS score FROM items WHERE body ||| 'runs'"
    query = f"""SELECT l.score FROM plain p LEFT JOIN ({scores}) s ON true,
        LATERAL (SELECT s.score OFFSET 0) l WHERE p.id = 1"""
    assert in_every_plan(tables, query) == tables.column(scores) != [0]


# Each reads s.v only inside a subquery. s.e is a correlated EXISTS that cannot be hashed.
READERS = [
    "SELECT l.v FROM {}, LATERAL (SELECT s.v OFFSET 0) l",
    "SELECT l.v FROM {}, LATERAL (SELECT s.e, s.v OFFSET 0) l WHERE l.e",
    "SELECT l.v FROM {}, LATERAL (SELECT s.e OFFSET 0) k, LATERAL (SELECT s.v OFFSET 0) l"
    " WHERE k.e",
    "SELECT l.v FROM {}, LATERAL (SELECT s.v UNION ALL SELECT s.v WHERE false) l",
    "SELECT l.v FROM {}, LATERAL (SELECT s.v UNION SELECT s.v) l",
    "SELECT l.v FROM {}, LATERAL (SELECT v FROM known WHERE v = s.v) l",
    "SELECT l.v FROM {} LEFT JOIN LATERAL (SELECT s.v FROM known) l ON true",
    "SELECT x.v FROM {}, known x WHERE x.v IN (SELECT v FROM known WHERE v = s.v)",
    "SELECT (SELECT s.v) FROM {}",
    "SELECT (SELECT max(s.v)) FROM {}",
    "SELECT (SELECT (SELECT s.v FROM plain LIMIT 1) FROM parted LIMIT 1) FROM {}",
    "SELECT CASE WHEN s.e THEN (SELECT s.v) END FROM {}",
    "SELECT x.v FROM {}, known x WHERE s.id < 0 OR EXISTS (SELECT FROM known WHERE v = s.v)",
]


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
@pytest.mark.parametrize(
    "value",
    [
        "winnow.score(id)",
        "coalesce(winnow.score(body, 'runs'), 0)",
        "coalesce(winnow.snippet(body), '')",
    ],
)
def test_a_subquery_reads_what_a_merged_view_computes(tables, join, value):
    view = f"""SELECT id, EXISTS (SELECT FROM plain x WHERE x.id > i.id) AS e, {value} AS v
        FROM items i WHERE body ||| 'runs'"""
    source = f"(SELECT FROM plain WHERE id = 1) p {join} ({view}) s ON true"
    with tables.transaction(force_rollback=True):
        tables.execute(f"CREATE TABLE known AS SELECT v FROM ({view}) s")
        (expected,) = tables.column("TABLE known")
        assert expected not in (0, "running")
        for reader in READERS:
            query = reader.format(source)
            assert in_every_plan(tables, query) == [expected], query
            assert tables.column(in_a_query_of("plain", query)) == [expected], query


def test_a_full_join_with_a_column_that_has_no_index_gets_the_others_analyzer(tables):
    query = "SELECT id FROM items FULL JOIN plain USING (id, body) WHERE body ||| 'runs'"
    assert in_every_plan(tables, query) == [1, 4]


def test_any_is_bound_in_all_parts_of_an_insert(db):
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, body text);
        CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY p ON t USING (true) WITH CHECK (body ||| ANY ('{runs}'));
        GRANT ALL ON t TO pg_monitor
    """)
    insert = "INSERT INTO t VALUES (1, 'running')"
    assert db.value(f"{insert} RETURNING body ||| ANY ('{{runs}}')")
    assert db.column(
        f"{insert} ON CONFLICT (id) DO UPDATE SET id = 2"
        " WHERE excluded.body ||| ANY ('{runs}') RETURNING id"
    ) == [2]
    db.execute(f"SET ROLE pg_monitor; {insert}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.execute("INSERT INTO t VALUES (3, 'walking')")


def test_a_constraint_is_not_read_with_the_columns_of_another_table(db):
    db.execute("""
        CREATE TABLE first AS SELECT 'x' AS subject, 'y' AS body;
        CREATE TABLE t (subject text, body text,
          CHECK (NOT ARRAY[subject, body] @@@ winnow.analyzed('subject:word', '')));
        SET constraint_exclusion = on
    """)
    search = "ARRAY[t.subject, t.body] @@@ winnow.analyzed('subject:word', '')"
    assert "Seq Scan on t" in "".join(db.column(f"EXPLAIN SELECT FROM first, t WHERE {search}"))
    with pytest.raises(psycopg.errors.IndeterminateDatatype, match="which column"):
        db.execute("INSERT INTO t VALUES ('word', 'other')")


def test_without_an_index_the_default_analyzer_applies(tables):
    assert in_every_plan(tables, "SELECT id FROM plain WHERE body ||| 'RUNS'") == [4]
    assert tables.rows("SELECT 'running' ||| 'runs', 'A b' ### ANY ('{a b}')") == [(False, True)]
    hashed = "SELECT id FROM items i WHERE id < 0 OR EXISTS (SELECT FROM plain WHERE {})"
    assert in_every_plan(tables, hashed.format("id = i.id AND body ||| 'runs'")) == []


def test_an_empty_array_is_searched_as_an_empty_text(tables):
    assert tables.rows("SELECT '{}'::text[] ||| 'a', '{}'::text[] @@@ '-a'") == [(False, True)]


def test_a_score_takes_its_words_from_an_inner_query(tables):
    inner = "(SELECT winnow.score(i.body, winnow.match(w)) FROM unnest('{runs}'::text[]) w)"
    expected = tables.rows("SELECT winnow.score(body, 'runs') FROM items ORDER BY id")
    assert tables.rows(f"SELECT {inner} FROM items i ORDER BY id") == expected
    assert any(score > 0 for (score,) in expected)


def test_any_and_all_keep_three_valued_logic(tables):
    assert tables.rows(
        "SELECT body ||| ANY ('{runs,NULL}'), body ||| ANY ('{}'), body ||| ALL ('{runs,run}'),"
        " body ||| ANY (NULL::text[]), body ||| NULL FROM items ORDER BY id"
    ) == [(True, False, True, None, None), (None, False, False, None, None)] + [
        (None, False, None, None, None)
    ]
    assert in_every_plan(tables, "SELECT id FROM items WHERE NOT body ||| ANY ('{runs}')") == [2]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("SELECT id FROM plain WHERE body ||| ANY ('{runs}')", [4]),
        ("SELECT body ||| ANY ('{runs}') FROM plain ORDER BY id", [False, True]),
        ("SELECT id FROM items WHERE body ||| ANY ('{runs}')", [1]),
    ],
)
def test_any_works_in_the_query_that_loads_the_library(cluster, tables, query, answer):
    with cluster.connect(tables.info.dbname) as fresh:
        assert fresh.column(query) == answer


@pytest.mark.parametrize(
    ("kind", "condition", "argument", "answer"),
    [
        ("text", "body ||| $1", "'runs'", [1]),
        ("text", "body @@@ winnow.boost(winnow.prefix($1), 2)", "'runni'", [1]),
        ("text[]", "body ### ANY ($1)", "'{runs,NULL,walks}'", [1, 2]),
        ("winnow.query", "body @@@ $1", "winnow.match('runs')", [1]),
        ("winnow.query", "body @@@ $1", "winnow.analyzed('runs', '')", []),
        ("text", "body @@@ winnow.analyzed('unni', $1)", "'tokenizer=ngram'", [1]),
        ("winnow.query[]", "body @@@ ANY ($1)", "ARRAY[winnow.analyzed('runs', ''), 'walks']", [2]),
    ],
)
def test_a_generic_plan_answers_as_a_custom_plan(tables, kind, condition, argument, answer):
    for mode in ("force_custom_plan", "force_generic_plan"):
        for plan in PLANS:
            with tables.settings(plan | {"plan_cache_mode": mode}):
                tables.execute(f"PREPARE p({kind}) AS SELECT id FROM items WHERE {condition}")
                found = tables.column(f"EXECUTE p({argument})")
                tables.execute("DEALLOCATE p")
                assert sorted(found) == answer


def test_the_words_may_come_from_another_table(tables):
    query = "SELECT p.id * 10 + i.id FROM plain p JOIN items i ON i.body ||| p.body"
    assert in_every_plan(tables, query) == [11, 41]


def test_the_first_index_decides_and_a_query_may_name_another(db):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 'running' AS body")
    search = "SELECT id FROM t WHERE body ||| 'runs'"
    assert db.column(search) == []
    db.execute("CREATE INDEX m ON t USING winnow (body winnow.text_ops(language=english), body)")
    assert in_every_plan(db, search) == [1]
    db.execute("CREATE INDEX z ON t USING winnow (body)")
    assert in_every_plan(db, search) == [1]
    db.execute(f"PREPARE p AS {search}")
    assert db.column("EXECUTE p") == [1]
    db.execute("ALTER INDEX z RENAME TO a")
    assert db.column("EXECUTE p") == [1]
    db.execute("ALTER INDEX a SET (precedence = 0)")
    assert db.column("EXECUTE p") == []
    assert in_every_plan(db, search) == []
    named = "SELECT id FROM t WHERE body @@@ winnow.analyzed('runs', 'language=english')"
    assert in_every_plan(db, named) == [1]


def test_a_search_that_cannot_be_bound_says_to_name_the_analyzer(db):
    db.execute(
        """
        CREATE TABLE checked (body text CHECK (body ||| 'runs'));
        CREATE TABLE named (body text CHECK (body @@@ winnow.analyzed('runs', 'language=english')));
        CREATE INDEX ON named USING winnow (body winnow.text_ops(language=english));
        INSERT INTO named VALUES ('running');
        """
    )
    with pytest.raises(psycopg.errors.IndeterminateDatatype, match="winnow.analyzed"):
        db.execute("INSERT INTO checked VALUES ('runs')")
    with pytest.raises(psycopg.errors.CheckViolation):
        db.execute("INSERT INTO named VALUES ('walking')")


def test_a_foreign_table_is_searched_with_a_named_analyzer(db):
    db.execute(
        """
        CREATE EXTENSION file_fdw;
        CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
        CREATE FOREIGN TABLE f (subject text, body text) SERVER files
          OPTIONS (program 'echo running,walking; echo walking,running', format 'csv');
        """
    )
    named = "winnow.analyzed('{}', 'language=english')".format
    assert db.column(f"SELECT subject FROM f WHERE body @@@ {named('runs')}") == ["walking"]
    assert db.column(
        f"SELECT winnow.snippet(body) FROM f WHERE ARRAY[subject, body] @@@ {named('body:runs')}"
    ) == ["<b>running</b>"]
    for statement in (
        "SELECT FROM f WHERE body ||| 'runs'",
        "SELECT FROM f WHERE body ||| ANY(ARRAY['runs'])",
        "SELECT winnow.snippet(body, winnow.match('runs')) FROM f",
        "SELECT FROM f, LATERAL (SELECT FROM f g WHERE f.body ||| ANY (ARRAY[g.body, 'runs'])"
        " AND g.subject > '' OFFSET 0) s",
    ):
        with pytest.raises(psycopg.errors.IndeterminateDatatype, match="winnow.analyzed"):
            db.execute(statement)
    for score in ("body", "body, winnow.match('runs')", f"body, {named('runs')}"):
        with pytest.raises(
            psycopg.errors.ObjectNotInPrerequisiteState, match="view on that server"
        ):
            db.execute(f"SELECT winnow.score({score}) FROM f WHERE body ||| 'runs'")


def test_a_policy_may_search_and_leaves_the_index_usable(db):
    db.execute(
        """
        CREATE TABLE t (id int, body text);
        INSERT INTO t VALUES (1, 'running dogs'), (2, 'walking dogs');
        CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY p ON t USING (body ||| ANY ('{runs}')) WITH CHECK (body ||| 'runs');
        GRANT ALL ON t TO pg_monitor;
        SET ROLE pg_monitor;
        SET enable_seqscan = off;
        """
    )
    query = "SELECT id FROM t WHERE body ||| 'dog'"
    assert "Seq Scan" not in db.plan(query)
    assert in_every_plan(db, query) == [1]
    db.execute("INSERT INTO t VALUES (3, 'runs')")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.execute("INSERT INTO t VALUES (4, 'walks')")


def test_the_extension_works_in_another_schema_and_after_being_recreated(db):
    assert db.value("SELECT 'a' ||| 'a'")
    db.execute(
        """
        DROP EXTENSION pg_winnow;
        CREATE SCHEMA other;
        CREATE EXTENSION pg_winnow SCHEMA other;
        CREATE TABLE t AS SELECT 1 AS id, 'running' AS body;
        CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
        """
    )
    assert in_every_plan(db, "SELECT id FROM t WHERE body OPERATOR(other.|||) 'runs'") == [1]


@pytest.mark.parametrize(
    "search", ["||| w", "@@@ winnow.match(w)", "||| lower(w)", "||| ANY (ARRAY[w])"]
)
def test_words_that_become_constant_in_a_hashed_exists_get_their_columns_analyzer(make_db, search):
    db = make_db()
    db.execute("""
        CREATE TABLE o AS SELECT id, 'x' AS body FROM generate_series(1, 1000) id;
        CREATE TABLE t (id int, body text);
        INSERT INTO t VALUES (1, 'runs'), (2, 'running'), (3, 'walks');
        CREATE INDEX ON o USING winnow (body);
        CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
        ANALYZE o
    """)
    query = f"""SELECT id FROM o WHERE id < 0 OR EXISTS (
        SELECT FROM t, (VALUES ('running')) v (w) WHERE t.id = o.id AND t.body {search})"""
    assert "hashed" in str(db.rows(f"EXPLAIN {query}"))
    assert sorted(db.rows(query)) == [(1,), (2,)]


@pytest.mark.parametrize("words", ["'running'::text", "(SELECT 'running')"])
def test_a_search_that_is_bound_by_hand_keeps_its_analyzer(make_db, words):
    db = make_db()
    db.execute("""
        CREATE TABLE t AS SELECT unnest('{runs, running}'::text[]) AS body;
        CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english))
    """)
    search = f"body OPERATOR(winnow.@@@) winnow.bind({words}, '|||', $$''$$)"
    assert db.rows(f"SELECT body FROM t WHERE {search}") == [("running",)]


@pytest.mark.parametrize(("words", "matches"), [("'runs'", 0), ("'running'", 1), ("w", 1)])
def test_a_value_that_becomes_constant_in_a_hashed_exists_gets_the_default(make_db, words, matches):
    db = make_db()
    db.execute("""
        CREATE TABLE o AS SELECT 'x' AS body, id FROM generate_series(1, 1000) id;
        CREATE TABLE t AS SELECT 1 AS id;
        CREATE INDEX ON o USING winnow (body winnow.text_ops(language=english));
        ANALYZE o, t
    """)
    query = f"""SELECT count(*) FROM o WHERE id < 0 OR EXISTS (
        SELECT FROM (VALUES ('running')) v (w), t WHERE t.id = o.id AND w ||| {words})"""
    assert db.value(query) == matches


def test_a_function_that_is_folded_into_a_search_may_rank_for_itself(tables):
    tables.execute("""
        CREATE FUNCTION best_word() RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
          RETURN (SELECT body FROM items WHERE body ||| 'runs' ORDER BY winnow.score(id) LIMIT 1);
        END $$
    """)
    query = "SELECT winnow.score(id) FROM items WHERE body ||| {}"
    assert tables.value(query.format("best_word()")) == tables.value(query.format("'runs'")) > 0
