"""A score, a snippet or a search means the same in each place of a statement."""

from collections import Counter
from contextlib import closing

import psycopg
import pytest

from tests.system.ranked_tables import NAMED, RANKED, RANKED_BASES, SCHEMA, create


@pytest.fixture(scope="module")
def tables(module_db):
    return create(module_db)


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
        " WHERE x.s > 0.3 AND (SELECT x.s) > 0.3"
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
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="first use"):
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
        "SELECT FROM t JOIN sink ON winnow.score(t.id) > 0, other o WHERE t.body ||| o.body",
        "SELECT winnow.score(body, 'runs') FROM (TABLE t UNION TABLE parted) x",
        "SELECT winnow.score(body, 'runs') FROM (SELECT DISTINCT body FROM guarded) x",
        "WITH RECURSIVE c AS (SELECT body FROM t UNION SELECT left(body, 4) || ' far' FROM c)"
        " SELECT winnow.score(body, 'far') FROM c",
        "SELECT s FROM other o RIGHT JOIN (SELECT *, winnow.score(id) AS s FROM t) x"
        " ON x.body ||| o.body",
        "INSERT INTO t VALUES (9, NULL) RETURNING (SELECT winnow.score(t.id))",
        "SELECT winnow.score(id) FROM t WHERE body ||| (SELECT body FROM other ORDER BY random())",
    ],
    ids=["early-join", "two-tables", "barrier", "recursion", "words-outside", "insert", "volatile"],
)
def test_a_score_that_has_no_meaning_is_refused(tables, query):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        tables.rows(query)
