"""Counts, facets and results pages over a join are computed from groups of the searched table."""

from contextlib import contextmanager

import psycopg
import pytest

from tests.system.plans import PLANS

MATCH = "t.body ||| 'ant'"
JOINED = f"FROM items t JOIN projects p USING (source) WHERE {MATCH}"
TAGGED = "FROM items t JOIN taggings g ON g.item = t.id JOIN tags ON tags.id = g.tag"
PAGE = f"""SELECT t.id, p.name, count(*) OVER (), winnow.facet(p.kind, 2) OVER () {JOINED}
           ORDER BY winnow.score(t.id) DESC, t.id LIMIT 5"""


@pytest.fixture(scope="module")
def db(module_db):
    """No project has the source `stray`, whose rows have the values that make expressions fail."""
    module_db.execute("""
        SET max_parallel_workers_per_gather = 0;
        CREATE TABLE items (id int PRIMARY KEY, body text, source text, n int, size float8,
                            posted timestamp, labels text[], padding text DEFAULT repeat('.', 300));
        INSERT INTO items
        SELECT i, repeat('ant ', i % 4) || 'bee', nullif('s' || i % 23, 's5'), 1 + i % 7, i % 3,
               '2020-01-01'::timestamp + i * interval '1 hour', ARRAY['l' || i % 2, 'l' || i % 5]
        FROM generate_series(1, 12000) i;
        INSERT INTO items
        SELECT -i, 'ant', 'stray', 0, 1e308, '4714-12-01 BC' FROM generate_series(1, 2) i;
        CREATE INDEX ON items
            USING winnow (body, id, source winnow.keyword_ops, n, size, posted,
                          labels winnow.keyword_ops)
            WITH (target_segment_count = 1);
        CREATE TABLE projects (source text PRIMARY KEY, kind int, name text);
        INSERT INTO projects SELECT 's' || i, i % 3, 'name ' || i FROM generate_series(2, 30) i;
        CREATE TABLE tags (id int PRIMARY KEY, name text);
        INSERT INTO tags SELECT i, 'tag ' || i FROM generate_series(0, 9) i;
        CREATE TABLE taggings (item int, tag int);
        INSERT INTO taggings SELECT i * i % 5003, i % 11 FROM generate_series(1, 4000) i""")
    module_db.execute("VACUUM ANALYZE")
    return module_db


def plain_rows(db, query):
    with db.settings(PLANS["sequential"]):
        return sorted(db.rows(query), key=repr)


def scans(db, query, kind):
    nodes = db.plan_nodes(query)
    return [node for node in nodes if node.get("Custom Plan Provider") == f"Winnow {kind}"]


def assert_from_the_index(db, query):
    assert {scan["Heap Fetches"] for scan in scans(db, query, "Aggregate")} == {0}, db.plan(query)
    assert sorted(db.rows(query), key=repr) == plain_rows(db, query)


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT count(*) {JOINED} AND p.kind = 2",
        f"SELECT count(t.id) FROM items t, projects p WHERE p.source = t.source AND {MATCH}",
        f"SELECT count(*) FROM (SELECT t.*, p.name {JOINED}) AS anon_1",
        f"SELECT count(*) FROM items t WHERE {MATCH} AND source IN (SELECT source FROM projects)",
        f"""SELECT count(*) FROM items t
            WHERE {MATCH} AND NOT EXISTS (SELECT FROM projects p WHERE p.source = t.source)""",
        f"SELECT p.kind, count(*), avg(t.n), sum(p.kind * t.n) {JOINED} GROUP BY 1",
        f"SELECT p.name, count(*) {JOINED} GROUP BY p.source",
        f"SELECT p.kind, t.n, count(*) {JOINED} GROUP BY CUBE (1, 2)",
        f"SELECT p.kind, count(*) {JOINED} AND p.kind > 9 GROUP BY ROLLUP (1)",
        f"SELECT DISTINCT p.kind {JOINED}",
        f"SELECT tags.name, count(*) {TAGGED} WHERE {MATCH} GROUP BY 1",
        f"""SELECT p.name, count(*), count(t.id), sum(t.n) FILTER (WHERE t.n > 9)
            FROM projects p LEFT JOIN items t ON t.source = p.source AND {MATCH} GROUP BY 1""",
        f"""SELECT count(*) FROM projects p
            WHERE p.source IN (SELECT source FROM items t WHERE t.body ||| 'bee' AND {MATCH})""",
        f"SELECT winnow.facet(t.labels, 3), winnow.facet(p.kind, 3), count(*) {JOINED}",
        f"SELECT count(DISTINCT p.kind), mode() WITHIN GROUP (ORDER BY t.n) {JOINED}",
        f"SELECT p.kind, sum(CASE WHEN t.n > 3 THEN 1 ELSE 0 END) {JOINED} GROUP BY 1",
        f"SELECT tags.name, count(DISTINCT t.id) {TAGGED} WHERE {MATCH} GROUP BY 1",
        f"SELECT p.name, percentile_disc(p.kind / 2.0) WITHIN GROUP (ORDER BY n) {JOINED} "
        "GROUP BY p.source",
        PAGE,
        PAGE.replace("facet(p.kind", "facet(t.labels"),
        PAGE.replace("count(*)", "winnow.facet(t.labels, 3)").replace("JOIN", "LEFT JOIN"),
    ],
)
def test_no_match_is_fetched_to_count_it(db, query):
    assert_from_the_index(db, query)


def test_a_join_on_each_match_takes_its_rows_from_the_index(db):
    query = f"SELECT winnow.facet(tags.name, 3), winnow.facet(t.source, 3) {TAGGED} WHERE {MATCH}"
    (scan,) = scans(db, query, "Aggregate") + scans(db, query, "Search")
    assert scan["Heap Fetches"] <= 32
    assert db.rows(query) == plain_rows(db, query)


@pytest.mark.parametrize(
    "outputs",
    ["100 / t.n, count(*)", "1, sum(t.size)", "1, winnow.facet(100 / t.n, 3)"]
    + ["1, count(*) FILTER (WHERE 100 / t.n > 20)", "1, count(100 / t.n)"]
    + ["1, sum(CASE WHEN t.id < 9 THEN 100 / t.n END)", "date_trunc('year', t.posted), count(*)"],
)
def test_a_row_that_the_join_drops_raises_no_error(db, outputs):
    with pytest.raises(psycopg.DataError):
        db.rows(f"SELECT {outputs} FROM items t WHERE {MATCH} GROUP BY 1")
    assert_from_the_index(db, f"SELECT {outputs} {JOINED} GROUP BY p.kind, 1")


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        (f"SELECT count(*) FROM items t WHERE {MATCH} AND id IN (SELECT item FROM taggings)", 1),
        (
            f"""SELECT p.kind, count(*) {JOINED} AND t.id IN (SELECT item FROM taggings)
             GROUP BY 1""",
            2,
        ),
        (f"SELECT count(DISTINCT t.id) {TAGGED} WHERE {MATCH} AND tags.name > 'tag 3'", 1),
        (f"SELECT count(*) FROM (SELECT DISTINCT t.* {TAGGED} WHERE {MATCH}) subquery", 1),
        (PAGE.replace("facet(p.kind", "facet(t.n").replace("JOIN", "LEFT JOIN"), 1),
    ],
)
def test_a_join_that_only_filters_needs_no_groups(db, query, tables):
    assert_from_the_index(db, query)
    assert len(scans(db, query, "Weights")) == tables - 1
    assert scans(db, query, "Aggregate")[0]["Actual Rows"] < 30


def test_a_join_that_drops_most_rows_keeps_them_from_being_grouped(db):
    query = f"""SELECT tags.name, count(*) {TAGGED} WHERE {MATCH} AND tags.id = 3 AND g.item < 300
                GROUP BY 1"""
    assert_from_the_index(db, query)
    assert scans(db, query, "Aggregate")[0]["Actual Rows"] < 30


def test_distinct_rows_count_the_nulls_of_an_outer_join(db):
    rows = f"projects p LEFT JOIN items t ON t.source = p.source AND {MATCH}"
    query = f"SELECT count(*) FROM (SELECT DISTINCT t.* FROM {rows}) subquery"
    assert db.value(query) == db.value(f"SELECT count(*) {JOINED}") + 1


def test_a_condition_after_an_outer_join_sees_each_row(db):
    items = f"(SELECT *, 1 AS found FROM items t WHERE {MATCH}) t USING (source)"
    for join in ("LEFT", "FULL"):
        rows = f"FROM projects p {join} JOIN {items}"
        assert_from_the_index(db, f"SELECT count(*) {rows} WHERE n IS DISTINCT FROM 3")
        assert_from_the_index(
            db,
            f"""SELECT date_trunc('month', posted)::text, count(*) {rows}
                WHERE (extract(hour FROM posted) > 3) IS NOT FALSE GROUP BY 1""",
        )
        assert db.value(f"SELECT count(*) {rows} WHERE found IS NULL") == 9


@pytest.mark.parametrize(
    "outputs", ["date_trunc('age', t.posted), count(*)", "1, winnow.facet(t.n, NULL)"]
)
def test_a_bad_argument_is_an_error_only_if_a_row_is_joined(db, outputs):
    query = f"SELECT {outputs} {JOINED} GROUP BY p.kind, 1"
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        db.rows(query)
    assert_from_the_index(db, query.replace("USING (source)", "ON p.name = t.source"))


def test_a_facet_of_many_values_is_not_carried_through_the_join(db):
    query = f"SELECT winnow.facet(t.id, 3), winnow.facet(p.kind, 3) {JOINED}"
    assert_from_the_index(db, query)
    assert len(scans(db, query, "Aggregate")) == 2


def test_a_generic_plan_joins_as_for_common_words(db):
    with db.settings({"plan_cache_mode": "force_generic_plan"}), db.transaction(None, True):
        db.execute("""
            CREATE TABLE votes AS SELECT i AS id, i % 9 AS votes FROM generate_series(1, 12000) i;
            ALTER TABLE votes ADD PRIMARY KEY (id); ANALYZE votes;
            PREPARE voted (text) AS
            SELECT count(*) FROM items JOIN votes USING (id) WHERE body ||| $1 AND votes > 6""")
        assert "Nested Loop" not in db.plan("EXECUTE voted ('ant')")


def test_a_histogram_joins_one_row_for_each_bucket(db):
    query = f"SELECT date_trunc('month', t.posted), p.kind, count(*) {JOINED} GROUP BY 1, 2"
    assert_from_the_index(db, query)
    (scan,) = scans(db, query, "Aggregate")
    assert scan["Actual Rows"] <= 17 * 23 + 1


def test_a_page_is_chosen_among_the_matches_that_were_counted(db):
    (scan,) = scans(db, PAGE, "Search")
    assert scan["Segments Already Matched"] == 1
    assert scan["Actual Rows"] < 20


def test_a_generic_plan_stays_in_the_index_on_a_new_connection(db, connect):
    fresh = connect()
    fresh.execute("SET plan_cache_mode = force_generic_plan")
    fresh.execute(f"PREPARE page (text) AS {PAGE.replace(MATCH, 't.body ||| $1')}")
    assert "Winnow Weights" in fresh.plan("EXECUTE page ('ant')")
    assert fresh.rows("EXECUTE page ('ant')") == db.rows(PAGE)


@pytest.mark.parametrize("test", ["p.kind = k", "t.n > k", "p.kind = k AND t.n > k"])
def test_each_rescan_has_its_own_parameters(db, test):
    for inner in (f"SELECT p.kind, count(*) {JOINED} GROUP BY ROLLUP (1)", PAGE):
        inner = inner.replace(MATCH, f"{MATCH} AND {test}")
        query = f"SELECT * FROM unnest('{{1,8,2,2,0}}'::int[]) k, LATERAL ({inner}) found"
        assert_from_the_index(db, query)


def test_a_page_can_join_the_rows_of_a_with_query(db):
    step = f"""SELECT t.source, depth + 1, count(*) OVER () FROM items t JOIN walk USING (source)
               WHERE {MATCH} AND depth < 2 ORDER BY t.id LIMIT 3"""
    recursive = f"""WITH RECURSIVE walk (source, depth, total) AS (
                        SELECT 's3', 0, 0::int8 UNION ALL ({step})) TABLE walk"""
    assert sorted(db.rows(recursive), key=repr) == plain_rows(db, recursive)
    assert_from_the_index(db, f"WITH projects AS MATERIALIZED (TABLE projects) {PAGE}")


def test_workers_can_group_the_table(db):
    query = f"SELECT p.kind, count(*) {JOINED} GROUP BY 1"
    free = ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size")
    with db.settings(dict.fromkeys(free, 0) | {"max_parallel_workers_per_gather": 2}):
        assert "Parallel Custom Scan (Winnow Aggregate)" in db.plan(query)
        assert sorted(db.rows(query), key=repr) == plain_rows(db, query)


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT count(*) {JOINED} AND t.n + p.kind > random() * 9",
        f"SELECT count(*) {JOINED} GROUP BY p.kind > random() * 3",
        f"SELECT sum(p.kind * random()) {JOINED}",
        PAGE.replace(MATCH, f"{MATCH} AND p.kind > (SELECT random() * 3 WHERE p.kind > 0)"),
        PAGE.replace("projects p", "projects p TABLESAMPLE BERNOULLI (50)"),
    ],
)
def test_what_is_random_is_drawn_for_each_row_and_only_once(db, query):
    assert "Winnow Aggregate" not in db.plan(query)


@contextmanager
def generic_plan(db, outputs):
    """Yields a call in which $1 is 0 and $2 is no unit."""
    with db.settings({"plan_cache_mode": "force_generic_plan"}):
        db.execute(f"""DEALLOCATE ALL; PREPARE q(int, text) AS
                       SELECT p.kind, {outputs} FROM items t JOIN projects p USING (source)
                       WHERE {MATCH} GROUP BY 1""")
        yield "EXECUTE q(0, 'eon')"


@pytest.mark.parametrize(
    "outputs",
    [
        "count(*) FILTER (WHERE t.n = {} AND t.size > 10 / $1)",
        "count(*) FILTER (WHERE t.n <> {} OR t.size > (SELECT 10 / $1))",
        "count(*) FILTER (WHERE t.n = {} AND date_trunc($2, t.posted) > '2020-1-1')",
        "count(*) FILTER (WHERE t.n = {} AND date_trunc('eon', t.posted) > '2020-1-1')",
        "count(*) FILTER (WHERE t.n = {} AND t.posted > now() - interval '9999 years')",
        "sum(CASE WHEN t.n <> {} THEN 1 WHEN t.size > 10 / $1 THEN 2 END)",
        "winnow.facet(t.size, 10 / $1) FILTER (WHERE t.n = {})",
        "winnow.facet(t.size, $1 - 1) FILTER (WHERE t.n = {})",
    ],
)
def test_a_value_fails_only_for_a_row_that_is_joined(db, outputs):
    with generic_plan(db, outputs.format(0)) as call:
        rows = sorted(db.rows(call), key=repr)
    with generic_plan(db, outputs.format(0)) as call:
        assert rows == plain_rows(db, call)
    with generic_plan(db, outputs.format(1)) as call, pytest.raises(psycopg.DataError):
        db.rows(call)


@pytest.mark.parametrize(
    "condition",
    [
        "$2 IS NULL OR t.id IN ($1, 7) OR t.id > $1::bigint",
        "date_trunc('day', t.posted) > current_date - 30",
        "t.posted < now() - interval '1 day'",
    ],
)
def test_a_filter_that_cannot_fail_stays_below_the_join(db, condition):
    with generic_plan(db, f"count(*) FILTER (WHERE {condition})") as call:
        assert_from_the_index(db, call)
        (scan,) = scans(db, call, "Aggregate")
        assert scan["Actual Rows"] < 100
