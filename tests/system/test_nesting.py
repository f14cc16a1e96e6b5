"""However a query is nested, a search keeps its analyzer, and a score or a snippet its search.

Random layers go around a relation, and around a reference that needs no binding. Every relation has
the columns id, s and txt. WINNOW_NESTING_CASES=5000 runs more, and WINNOW_NESTING_SEED others.
"""

import itertools
import os
import random
from collections import Counter
from contextlib import closing

import psycopg
import pytest

CASES = int(os.environ.get("WINNOW_NESTING_CASES", "300"))
SEED = int(os.environ.get("WINNOW_NESTING_SEED", "0"))

# "runs" finds rows 1, 2 and 4 of t and parted, and only row 2 with any other analyzer.
SCHEMA = """
CREATE TABLE t (id int PRIMARY KEY, body text);
INSERT INTO t VALUES
  (1, 'running'), (2, 'he runs, and runs far'), (3, 'walking'), (4, 'a long run'), (5, NULL);
CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
CREATE TABLE parted (id int, body text) PARTITION BY LIST (id);
CREATE TABLE part_a PARTITION OF parted FOR VALUES IN (1, 3);
CREATE TABLE part_b PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
CREATE INDEX ON parted USING winnow (body winnow.text_ops(language=english));
CREATE TABLE other (id int PRIMARY KEY, body text);
INSERT INTO other VALUES (1, 'far'), (2, 'runs far'), (3, 'far off'), (6, 'near');
CREATE INDEX ON other USING winnow (body winnow.text_ops(tokenizer=whitespace));
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM t WHERE id > 1;
CREATE TABLE scores AS SELECT body, winnow.score(body, 'runs') AS s FROM t;
CREATE TABLE sink AS SELECT id, 0::real AS s, '' AS txt FROM generate_series(1, 5) id;
ANALYZE
"""

RANKED = "SELECT id, winnow.score(id) AS s, winnow.snippet(body) AS txt FROM "
RANKED_BASES = [
    RANKED + "t WHERE body ||| 'runs'",
    RANKED + "t WHERE body ||| ANY ('{runs,walks}') OR id = 5",
    RANKED + "parted WHERE body ||| 'runs'",
    "SELECT id, winnow.score(body, 'runs') AS s,"
    " winnow.snippet(body, winnow.match('runs')) AS txt FROM t",
    RANKED + "t WHERE body ||| (SELECT 'runs')",
    RANKED
    + "t JOIN (VALUES (1, 'runs'), (2, 'far')) w (id, words) USING (id) WHERE body ||| words",
    "SELECT o.id, winnow.score(t.id) AS s, winnow.snippet(t.body) AS txt"
    " FROM other o LEFT JOIN t ON t.id = o.id AND t.body ||| 'runs'",
    "SELECT id, winnow.score(t.id) + winnow.score(o.id) AS s, winnow.snippet(o.body) AS txt"
    " FROM t JOIN other o USING (id) WHERE t.body ||| 'runs' OR o.body ||| 'far'",
    "SELECT id, coalesce(winnow.score(id), 9) AS s, coalesce(winnow.snippet(body), '') AS txt"
    " FROM t WHERE body ||| 'runs'",
    RANKED + "t WHERE body ||| 'runs' ORDER BY s DESC, id LIMIT 2",
    # The planner changes these conditions before it comes to most readers of the score.
    RANKED + "t WHERE (body ||| 'runs' AND id > 1) OR (body ||| 'runs' AND id < 2)",
    RANKED + "t WHERE body ||| 'runs' OR true",
    RANKED + "t WHERE body ||| (SELECT o.body FROM other o WHERE o.id = t.id) OR id = 4",
    RANKED + "t WHERE body ||| ANY (ARRAY(SELECT body FROM other)) OR body ||| 'long'",
    RANKED + "t WHERE body ||| ANY (ARRAY(SELECT body FROM other o WHERE o.id = t.id))",
    RANKED + "t JOIN (VALUES (1), (2)) v (id) USING (id) WHERE body ||| ANY ('{runs}')",
    *(
        f"SELECT t.id, winnow.score(t.id) AS s, winnow.snippet(t.body) AS txt FROM {tables}"
        for tables in (
            "t LEFT JOIN other o USING (id) WHERE t.body ||| o.body OR t.body ||| 'run'",
            "t FULL JOIN other o USING (id) WHERE t.body ||| o.body",
            "t FULL JOIN other o USING (id) WHERE t.body ||| coalesce(o.body, 'run')",
            "t LEFT JOIN other o ON o.id = t.id AND t.body ||| 'runs' WHERE o.id IS NULL",
            "t LEFT JOIN (SELECT 'runs' AS words) w ON t.id > 1 WHERE t.body ||| words OR id = 1",
        )
    ),
]

# A search, and the same with its analyzer named.
NAMED = "winnow.analyzed(winnow.match('runs'), 'language=english')"
SEARCHES = [
    (shape.format(search), shape.format("@@@ " + NAMED))
    for shape in ("(x.txt {})::int::real", "(ARRAY[x.txt] {})::int::real")
    for search in ("||| 'runs'", "||| ANY ('{runs}')")
]
MARKS = "strpos(winnow.snippet(x.txt, {}), '<b>')::real"
SEARCHES.append((MARKS.format("winnow.match('runs')"), MARKS.format(NAMED)))

# A score for a query, with words from here or from a subquery, and the same looked up.
SCORES = [
    (f"coalesce({score}, 0)", "coalesce((SELECT s FROM scores WHERE body = x.txt), 0)")
    for score in (
        "winnow.score(x.txt, 'runs')",
        "winnow.score(ARRAY[x.txt], winnow.match((SELECT 'runs')))",
        "(SELECT winnow.score(x.txt, winnow.match(left(body, 4))) FROM other WHERE id = 2)",
    )
]

# A layer reads the relation {r} as x. {s} is x.s, or in one layer a search in x.txt.
ALL = "SELECT x.id, {s} AS s, x.txt FROM "
BY_OTHER = "SELECT o.id, {s} AS s, x.txt FROM "
FROM_L = "SELECT l.id, l.s, l.txt FROM {r} x"
READER = "SELECT x.id, {s} AS s, x.txt"
LAYERS = [
    ALL + "{r} x",
    ALL + "{r} x OFFSET 0",
    ALL + "{r} x WHERE {s} > 0.6",
    ALL + "{r} x WHERE x.txt LIKE '%<b>%' OR {s} > 0.6",
    "SELECT x.id, coalesce({s}, 0) AS s, x.txt FROM {r} x",
    FROM_L + ", LATERAL (VALUES (x.id, {s}, x.txt)) l (id, s, txt)",
    FROM_L + ", LATERAL (VALUES (x.id, {s}, x.txt), (8, 0, x.txt)) l (id, s, txt)",
    FROM_L + ", LATERAL (WITH c AS MATERIALIZED (" + READER + ") TABLE c) l",
    "SELECT x.id, (SELECT v FROM unnest(ARRAY[{s}]) v) AS s, x.txt FROM {r} x",
    "SELECT x.id, (SELECT (SELECT {s}) FROM other WHERE id = x.id) AS s, x.txt FROM {r} x",
    "SELECT x.id, (SELECT max({s})) AS s, x.txt FROM {r} x GROUP BY x.id, x.txt",
    ALL + "{view} x",
    ALL + "{barrier} x",
    ALL + "{function} x",
    "WITH c AS NOT MATERIALIZED {r} " + ALL + "c x",
    "WITH c AS MATERIALIZED {r} " + ALL + "c x",
    ALL + "{r} x UNION ALL SELECT 7, 0::real, body FROM t WHERE id = 1",
    ALL + "(SELECT 7 AS id, 0::real AS s, body AS txt FROM t WHERE id = 1 UNION ALL {r}) x",
    ALL + "({r} UNION ALL {r}) x",
    ALL + "({r} UNION {r}) x",
    *(
        BY_OTHER + sides.replace("JOIN", kind + " JOIN") + " ON o.id = x.id" + condition
        for kind in ("INNER", "LEFT", "FULL")
        for sides in ("{r} x JOIN other o", "other o JOIN {r} x")
        for condition in ("", " AND {s} > 0.6 AND o.body ||| 'far'")
    ),
    *(
        ALL + "(SELECT * FROM {r} y OFFSET 0) x " + test
        for test in (
            "JOIN (TABLE other OFFSET 0) o ON o.id = ceil({s} * 2)::int",
            "WHERE (x.id, {s} > 0.6) IN (SELECT id, id > 1 FROM (TABLE other OFFSET 0) o)",
        )
    ),
    "SELECT o.id, 1::real AS s, o.body AS txt FROM (TABLE t OFFSET 0) o"
    " WHERE o.id IN (SELECT ceil({s} * 2)::int FROM (SELECT * FROM {r} y OFFSET 0) x)",
    "SELECT id, {s} AS s, x.txt FROM other FULL JOIN {r} x USING (id)",
    "SELECT x.id, {s} + y.s AS s, y.txt FROM {view} x LEFT JOIN {view} y ON y.id = x.id + 1",
    FROM_L + ", LATERAL (" + READER + ") l",
    FROM_L + ", LATERAL (" + READER + " OFFSET 0) l",
    FROM_L + ", LATERAL (" + READER + " UNION ALL " + READER + " FROM other WHERE id = x.id) l",
    FROM_L + " LEFT JOIN LATERAL (" + READER + " FROM other WHERE id = x.id) l ON true",
    FROM_L + " LEFT JOIN LATERAL (" + READER + " FROM other WHERE id = x.id LIMIT 1) l ON true",
    "SELECT x.id, l.s, x.txt FROM {r} x, unnest(ARRAY[{s}]) l (s)",
    "SELECT x.id, l.s, x.txt FROM {r} x, LATERAL (VALUES ({s}), (0)) l (s)",
    "SELECT l.* FROM other o, LATERAL (" + ALL + "{r} x WHERE x.id = o.id OFFSET 0) l",
    "SELECT x.id, (SELECT {s}) AS s, x.txt FROM {r} x",
    "SELECT x.id, (SELECT {s} + length(x.txt) FROM other WHERE id = x.id)::real AS s, x.txt"
    " FROM {r} x",
    "SELECT x.id, (SELECT v FROM (SELECT * FROM unnest(ARRAY[{s}]) v) y) AS s, x.txt FROM {r} x",
    "SELECT o.id, (SELECT max({s}) FROM {r} x WHERE x.id = o.id) AS s, o.body AS txt FROM t o",
    *(
        ALL + "{r} x WHERE " + guard + test
        for guard in ("", "x.id = 4 OR ")
        for test in (
            "ceil({s} * 2)::int IN (SELECT id FROM other)",
            "x.id IN (SELECT id FROM other WHERE {s} > 0.6)",
            "EXISTS (SELECT FROM other WHERE id = ceil({s} * 2)::int)",
            "NOT EXISTS (SELECT FROM other WHERE id = x.id AND {s} < 0.6)",
        )
    ),
    *(
        "SELECT o.id, 1::real AS s, o.body AS txt FROM t o WHERE " + test
        for test in (
            "o.id IN (SELECT x.id FROM {r} x WHERE {s} > 0.6)",
            "NOT EXISTS (SELECT FROM {r} x WHERE x.id = o.id AND {s} > 0.6)",
            "o.id = 5 OR EXISTS (SELECT FROM {r} x WHERE x.id = o.id AND {s} > 0.6)",
        )
    ),
    "SELECT min(x.id) AS id, max({s}) AS s, x.txt FROM {r} x GROUP BY x.txt",
    ALL + "{r} x GROUP BY x.id, x.s, x.txt HAVING {s} > 0.6",
    ALL + "{r} x GROUP BY x.id, ROLLUP (x.s, x.txt)",
    "SELECT DISTINCT x.id, {s} AS s, x.txt FROM {r} x",
    "SELECT x.id, max({s}) OVER (ORDER BY x.id) AS s, x.txt FROM {r} x",
    ALL + "{r} x ORDER BY 2 DESC NULLS LAST, 1, 3 LIMIT 3",
    "SELECT x.id, max((SELECT {s})) OVER (ORDER BY x.id) AS s, x.txt FROM {r} x",
    "SELECT min(x.id) AS id, max((SELECT {s})) AS s, x.txt FROM {r} x GROUP BY x.txt",
    "SELECT x.id, (SELECT {s}) AS s, x.txt FROM {r} x GROUP BY x.id, 2, x.txt",
    "SELECT o.id, 1::real AS s, o.body AS txt FROM t o"
    " WHERE o.id = (SELECT min(x.id) FROM {r} x WHERE (SELECT {s}) > 0.6)",
    "SELECT x.id, (SELECT max(id) FROM other WHERE id < {s} * 4)::real AS s, x.txt FROM {r} x",
    "SELECT x.id, l.s, x.txt FROM {r} x, LATERAL (WITH RECURSIVE c (n, s) AS"
    " (SELECT 1, {s} UNION ALL SELECT 2, c.s + {s} FROM c WHERE n = 1) TABLE c) l",
    ALL + "{r} x LEFT JOIN other o ON o.id = x.id AND {s} > 0.6",
    ALL + "{r} x JOIN parted p ON p.id = x.id",
    BY_OTHER + "other o LEFT JOIN {r} x ON o.id = x.id AND (SELECT {s}) > 0.6",
]

# These go around all the layers, and give the words of w to the relation inside.
LENT = "SELECT w.id, x.s, x.txt FROM "
SOMETIMES = "sink k LEFT JOIN other w USING (id)"
LENDERS = [
    LENT + "other w, LATERAL {r} x",
    LENT + "other w LEFT JOIN LATERAL {r} x ON true",
    LENT + "other w LEFT JOIN LATERAL {r} x ON x.s > 0.6",
    LENT + SOMETIMES + " LEFT JOIN LATERAL {r} x ON true",
    LENT + SOMETIMES + ", LATERAL {r} x",
    LENT + "sink k LEFT JOIN (other w LEFT JOIN LATERAL {r} x ON true) ON w.id = k.id",
    "SELECT w.id, (SELECT max(x.s) FROM {r} x) FROM other w",
    "SELECT w.id FROM other w WHERE w.id IN (SELECT x.id FROM {r} x WHERE x.s > 0.6)",
    "SELECT w.id FROM other w WHERE NOT EXISTS (SELECT FROM {r} x WHERE x.s > 1.2)",
]
BORROWERS = [
    RANKED + "t WHERE body ||| w.body",
    RANKED + "t WHERE body ||| w.body AND winnow.score(id) > 0.5",
    RANKED + "parted WHERE body ||| w.body OR body ||| 'long'",
]

# The value of a scalar subquery has the default analyzer, so no search goes above these.
OPAQUE_LAYERS = [
    "SELECT x.id, {s} AS s, (SELECT x.txt) AS txt FROM {r} x",
    "SELECT o.id, 1::real AS s, (SELECT x.txt FROM {r} x WHERE x.id = o.id AND {s} > 0.6"
    " ORDER BY 1 LIMIT 1) AS txt FROM other o",
]

PLANS = [
    "SET enable_seqscan = on",
    "SET enable_seqscan = off",
    "SET winnow.enable_pushdown = off",
    "SET geqo_threshold = 2; SET geqo_effort = 1",
    "SET enable_partitionwise_join = on; SET enable_partitionwise_aggregate = on",
]

# With it, PostgreSQL 18.6 crashes on a LATERAL UNION ALL above a self-join, even of plain tables.
NO_SELF_JOIN_REMOVAL = (
    "SELECT set_config(name, 'off', false) FROM pg_settings"
    " WHERE name = 'enable_self_join_elimination'"
)

numbers = itertools.count()


@pytest.fixture(scope="module")
def tables(module_db):
    module_db.execute(SCHEMA)
    module_db.execute(NO_SELF_JOIN_REMOVAL)
    for number, base in enumerate(RANKED_BASES):
        module_db.execute(f"CREATE TABLE ranked_{number} AS {base}")
    return module_db


def nest(db, query, layers, values):
    """The statements that were run to make views and functions, and then the query."""
    script = []
    for layer, value in zip(layers, values, strict=True):
        name = f"layer_{next(numbers)}"
        definitions = {
            "{view}": f"CREATE VIEW {name} AS {query}",
            "{barrier}": f"CREATE VIEW {name} WITH (security_barrier) AS {query}",
            "{function}": f"CREATE FUNCTION {name}() RETURNS TABLE (id int, s real, txt text)"
            f" STABLE LANGUAGE sql AS $${query}$$",
        }
        for statement in (definitions[key] for key in definitions if key in layer):
            db.execute(statement)
            script.append(statement)
        query = layer.format(r=f"({query})", s=value, view=name, barrier=name, function=f"{name}()")
    return [*script, query]


def ranked_case(rng, depth):
    number = rng.randrange(len(RANKED_BASES))
    values = ["x.s"] * depth
    return (RANKED_BASES[number], values), (f"TABLE ranked_{number}", values)


def borrowing_case(rng, depth):
    base, values = rng.choice(BORROWERS), ["x.s"] * depth
    return (base, values), (base + " OFFSET 0", values)


def in_one_layer(rng, depth, table, pairs):
    base = f"SELECT id, 1::real AS s, body AS txt FROM {table}"
    place = rng.randrange(depth)
    return [
        (base, [value if level == place else "x.s" for level in range(depth)])
        for value in rng.choice(pairs)
    ]


def searched_case(rng, depth):
    return in_one_layer(rng, depth, rng.choice(["t", "parted"]), SEARCHES)


def scored_case(rng, depth):
    return in_one_layer(rng, depth, "t", SCORES)


def assert_same_rows(db, query, base):
    assert Counter(db.rows(query.format(RANKED_BASES[base]))) == Counter(
        db.rows(query.format(f"TABLE ranked_{base}"))
    )


def test_a_snippet_that_is_read_both_below_and_above_an_outer_join_is_marked(tables):
    below = "SELECT * FROM ({}) x WHERE txt LIKE '%<b>%'"
    assert_same_rows(tables, f"SELECT txt FROM other LEFT JOIN ({below}) x USING (id)", 0)


def test_a_lateral_union_reads_a_score_under_a_reduced_join(tables):
    reader = "SELECT x.id, l.s FROM ({}) x, LATERAL (SELECT x.s UNION ALL SELECT x.s FROM other) l"
    full = f"SELECT o.id, s FROM ({reader}) x FULL JOIN other o ON o.id = x.id"
    assert_same_rows(tables, f"SELECT s FROM other LEFT JOIN ({full}) x USING (id)", 0)


def test_a_lateral_union_reads_a_score_whose_words_are_of_another_table(tables):
    union = "SELECT x.s UNION ALL SELECT -x.s FROM other WHERE id < 3"
    assert_same_rows(tables, f"SELECT l.* FROM ({{}}) x, LATERAL ({union}) l", 5)


@pytest.mark.parametrize("base", range(len(RANKED_BASES)))
@pytest.mark.parametrize(
    "reader",
    [
        "SELECT s, txt FROM ({}) x WHERE s > 0.6",
        "SELECT s, txt FROM ({}) x GROUP BY s, txt",
        "SELECT l.s FROM ({}) x LEFT JOIN LATERAL (SELECT x.s FROM other WHERE id = x.id) l ON true"
        " WHERE l.s > 0.1",
        "SELECT x.s, l.* FROM ({}) x, LATERAL (SELECT x.s, x.txt FROM other LIMIT 1) l",
        "SELECT l.* FROM (SELECT (SELECT v FROM unnest(ARRAY[s]) v) AS s, txt FROM ({}) x) x,"
        " LATERAL (SELECT x.s, x.txt UNION ALL SELECT x.s, x.txt FROM other) l",
    ],
    ids=["filter", "groups", "merged", "lateral", "union"],
)
def test_a_score_is_the_same_wherever_it_is_read(tables, reader, base):
    assert_same_rows(tables, reader, base)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE sink SET s = (SELECT x.s) FROM ({}) x WHERE x.id = sink.id RETURNING sink.s",
        "UPDATE sink SET s = 0 FROM ({}) x WHERE x.id = sink.id RETURNING x.s, x.txt",
        "DELETE FROM sink USING ({}) x WHERE x.id = sink.id RETURNING (SELECT x.s), (SELECT x.txt)",
        "DELETE FROM sink USING other o LEFT JOIN (SELECT id, coalesce(s, 0) AS s FROM ({}) x) x"
        " USING (id) WHERE o.id = sink.id RETURNING (SELECT x.s)",
        "MERGE INTO sink USING ({}) x ON x.id = sink.id"
        " WHEN MATCHED AND (SELECT x.s) > 0.5 THEN UPDATE SET s = x.s, txt = (SELECT x.txt)"
        " WHEN NOT MATCHED THEN INSERT VALUES (x.id, (SELECT x.s), x.txt)",
    ],
    ids=["set", "returning", "subquery", "placeholder", "merge"],
)
def test_a_statement_that_changes_rows_reads_the_same_scores(tables, statement):
    def outcome(source):
        with tables.transaction(force_rollback=True):
            cursor = tables.execute(statement.format(source))
            return Counter(cursor if cursor.description else tables.rows("TABLE sink"))

    for number, base in enumerate(RANKED_BASES):
        assert outcome(base) == outcome(f"TABLE ranked_{number}"), base


@pytest.fixture
def changing(db):
    """Tables of a test's own, since a change that is rolled back still alters the word counts."""
    db.execute(SCHEMA)
    return db


@pytest.mark.parametrize("joined", ["WHERE", "FROM sink WHERE sink.id = t.id AND"])
def test_returning_scores_the_row_that_it_returns(changing, joined):
    scores = "winnow.score(t.id), (SELECT winnow.score(t.id)), winnow.score(t.body, 'runs')"
    rows = changing.rows(
        f"UPDATE t SET body = CASE t.id WHEN 1 THEN 'walks' ELSE body END {joined} body ||| 'runs'"
        f" RETURNING t.id, {scores}"
    )
    assert {(row[0], score > 0) for row in rows for score in row[1:]} == {
        (1, False),
        (2, True),
        (4, True),
    }


@pytest.mark.parametrize("joined", ["WHERE", "FROM sink WHERE sink.id = t.id AND"])
def test_returning_old_scores_and_marks_the_old_row(changing, joined):
    if changing.info.server_version < 180000:
        pytest.skip("RETURNING has no old row")
    calls = "winnow.score({0}.id) > 0, winnow.score({0}.body, 'runs') > 0, winnow.snippet({0}.body)"
    assert changing.rows(
        f"UPDATE t SET body = 'walks' {joined} body ||| 'runs' AND t.id = 1"
        f" RETURNING {calls.format('old')}, {calls.format('new')}"
    ) == [(True, True, "<b>running</b>", False, False, "walks")]


def test_a_merge_scores_its_target_for_the_words_of_its_source(changing):
    on = "ON o.id = t.id AND t.body ||| o.body"
    expected = changing.rows(f"SELECT t.id, winnow.score(t.id)::text FROM t JOIN other o {on}")
    unmatched = "WHEN NOT MATCHED BY SOURCE THEN DELETE"
    changing.execute(
        f"MERGE INTO t USING other o {on} WHEN MATCHED THEN UPDATE SET body = winnow.score(t.id)"
        " WHEN NOT MATCHED AND o.id = 6 THEN INSERT VALUES (6, NULL) "
        + (unmatched if changing.info.server_version >= 170000 else "")
    )
    assert changing.rows("SELECT * FROM t WHERE id = 2") == expected


@pytest.mark.parametrize("below", ["x.s", "(SELECT x.s)"])
def test_a_score_in_an_early_join_takes_no_search_from_the_others(tables, below):
    query = (
        "SELECT x.s, (SELECT x.s), l.s FROM (SELECT *, winnow.score(id) AS s FROM t"
        " WHERE body ||| 'runs') x JOIN sink ON sink.id = x.id AND {} > 0"
        " JOIN other o ON x.body ||| o.body, LATERAL (SELECT x.s OFFSET 0) l"
        " WHERE x.s > 1 AND (SELECT x.s) > 1"
    )
    assert Counter(tables.rows(query.format(below))) == Counter(tables.rows(query.format(1))) != {}


def test_a_first_statement_that_reads_a_score_after_its_words_are_planned_is_refused(
    tables, cluster
):
    query = (
        "SELECT id FROM t WHERE body ||| ANY (ARRAY(SELECT body))"
        " GROUP BY id HAVING winnow.score(id) > 0 ORDER BY id"
    )
    with closing(cluster.connect(tables.info.dbname)) as session:
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="come from a subquery"):
            session.rows(query)
        assert session.column(query) == [1, 2, 3, 4]


def test_a_min_from_an_index_is_filtered_by_the_same_score(tables):
    query = "SELECT min(id) FROM ({}) x WHERE (SELECT s) > 0.6"
    with tables.settings({"enable_seqscan": "off", "enable_bitmapscan": "off"}):
        for base in range(len(RANKED_BASES)):
            assert_same_rows(tables, query, base)


def test_a_subquery_marks_a_column_of_a_grouping_set(tables):
    query = "SELECT {} FROM t WHERE body ||| 'runs' GROUP BY ROLLUP (body)"
    assert Counter(tables.column(query.format("(SELECT winnow.snippet(t.body))"))) == Counter(
        [*tables.column("SELECT txt FROM ranked_0"), None]
    )


def test_a_score_sums_more_searches_than_a_function_has_arguments(tables):
    searches = " OR ".join(["body ||| 'runs'", "body ||| 'nothing'"] * 64)
    found = tables.column(f"SELECT winnow.score(id) FROM t WHERE {searches} ORDER BY 1 LIMIT 9")
    assert found == pytest.approx(tables.column("SELECT 64 * s FROM ranked_0 ORDER BY 1"), rel=1e-4)


def test_a_search_that_the_genetic_optimizer_comes_to_first_stays_bound(tables):
    query = (
        "SELECT a.id, b.id, c.id FROM (TABLE t OFFSET 0) a, (TABLE t OFFSET 0) b,"
        " (TABLE t OFFSET 0) c WHERE (a.body {0} OR b.id = 1) AND (b.body {0} OR c.id = 1)"
    )
    with tables.settings({"geqo_threshold": 2}):
        assert Counter(tables.rows(query.format("||| ANY ('{runs}')"))) == Counter(
            tables.rows(query.format("@@@ " + NAMED))
        )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT x.id FROM (TABLE t OFFSET 0) x JOIN (TABLE other OFFSET 0) o"
        " ON (x.body {}) = ((SELECT o.id) = 2)",
        "SELECT l.* FROM other FULL JOIN (SELECT x.id, (x.body {}) AND y.id IS NULL AS s"
        " FROM parted x LEFT JOIN parted y ON y.id = x.id + 1) x USING (id),"
        " LATERAL (SELECT x.s LIMIT 1) l",
        "SELECT x.s FROM other FULL JOIN (SELECT id, (SELECT s) AS s FROM"
        " (SELECT id, body {} AS s FROM parted UNION ALL SELECT 7, false FROM t) x) x USING (id)",
    ],
    ids=["derived-clause", "lateral-placeholder", "union-branch"],
)
def test_the_planners_copies_of_a_search_of_an_array_are_bound(tables, query):
    assert Counter(tables.rows(query.format("||| ANY ('{runs}')"))) == Counter(
        tables.rows(query.format("@@@ " + NAMED))
    )


@pytest.mark.parametrize("plan", ["force_custom_plan", "force_generic_plan"])
def test_a_search_that_is_compared_with_a_parameter_counts(tables, plan):
    with tables.transaction():
        tables.execute(f"SET LOCAL plan_cache_mode = {plan}")
        tables.execute(f"PREPARE {plan} (bool) AS {RANKED} t WHERE (body ||| 'runs') = $1")
        assert Counter(tables.rows(f"EXECUTE {plan} (true)")) == Counter(
            tables.rows("TABLE ranked_0")
        )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT l.* FROM t, LATERAL (SELECT winnow.score(t.id) OFFSET 0) l, other o"
        " WHERE t.body ||| o.body",
        "SELECT winnow.score(body, 'runs') FROM (TABLE t UNION ALL TABLE parted OFFSET 0) x",
        "SELECT winnow.score(body, 'runs') FROM guarded",
        "WITH RECURSIVE c AS (SELECT body FROM t UNION SELECT left(body, 4) || ' far' FROM c)"
        " SELECT winnow.score(body, 'far') FROM c",
        "SELECT s FROM other o LEFT JOIN (SELECT *, winnow.score(id) AS s FROM t) x"
        " ON x.body ||| o.body",
        "INSERT INTO t VALUES (9, NULL) RETURNING (SELECT winnow.score(t.id))",
    ],
    ids=["words-after-lateral", "two-tables", "barrier", "recursion", "words-outside", "insert"],
)
def test_a_score_that_has_no_meaning_is_refused(tables, query):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        tables.rows(query)


@pytest.mark.parametrize(
    ("make_case", "choices", "outermost"),
    [
        (ranked_case, LAYERS + OPAQUE_LAYERS, None),
        (searched_case, LAYERS, None),
        (scored_case, [layer for layer in LAYERS if "{barrier}" not in layer], None),
        (borrowing_case, [layer for layer in LAYERS if "{r}" in layer], LENDERS),
    ],
    ids=["ranked", "searched", "scored", "borrowing"],
)
def test_layers_around_a_search_change_nothing(tables, make_case, choices, outermost):
    wrong = []
    for seed in range(SEED, SEED + CASES):
        rng = random.Random(seed)
        layers = rng.choices(choices, k=rng.randint(1, 3))
        if outermost:
            layers[-1] = rng.choice(outermost)
        script, reference = (
            nest(tables, base, layers, values) for base, values in make_case(rng, len(layers))
        )
        plan = rng.choice(PLANS)
        tables.execute(f"RESET ALL; {NO_SELF_JOIN_REMOVAL}; {plan}")
        expected = Counter(tables.rows(reference[-1]))
        sql = "; ".join([plan, *script])
        try:
            if (found := Counter(tables.rows(script[-1]))) != expected:
                wrong.append(f"{sql}\n  has {list(found - expected)}, not {list(expected - found)}")
        except psycopg.Error as error:
            wrong.append(f"{sql}\n  raises {error.diag.message_primary}")
    assert not wrong, "\n".join([f"{len(wrong)} differ, such as", *sorted(wrong, key=len)[:5]])
