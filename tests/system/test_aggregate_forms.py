"""DISTINCT, percentiles, CASE, unnest and subqueries in an aggregate scan. The oracle has more."""

import psycopg
import pytest

from tests.system.plans import PLANS, steered
from tests.system.test_aggregates import PARALLEL, PUSHED, check, scan_of

M = "body ||| 'red'"


@pytest.fixture(scope="module")
def loaded(module_db):
    """`items` has several segments, and a deleted row whose `n` is 0."""
    db = module_db
    db.execute("""
        SET winnow.background_merge = off;
        CREATE TABLE items (id int PRIMARY KEY, body text, n int, price numeric, author text,
                            tags text[], note text);
        CREATE INDEX ON items USING winnow (body, n, price, author winnow.keyword_ops, tags)""")
    for first in (1, 5001):
        db.execute(f"""
            INSERT INTO items
            SELECT i, CASE WHEN i % 3 > 0 THEN 'red' END, nullif(i % 11, 0), round(i % 5, i % 3),
                   'author ' || i % 4001,
                   CASE WHEN i % 400 = 1 THEN '{{a,NULL,a,b,NULL,a}}'
                        ELSE (ARRAY['a', 't' || i % 7, NULL])[:i % 4] END
            FROM generate_series({first}, {first} + 4999) i""")
        db.execute("VACUUM (ANALYZE, INDEX_CLEANUP ON) items")
    db.execute("INSERT INTO items VALUES (0, 'red', 0); DELETE FROM items WHERE id = 0")
    return db


@pytest.mark.parametrize("work_mem", ["64kB", "4MB"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(DISTINCT author), count(DISTINCT price), count(DISTINCT id) FROM {}",
        "SELECT n, count(DISTINCT author), sum(DISTINCT n), count(*) FROM {} GROUP BY ROLLUP (n)",
        "SELECT array_agg(DISTINCT n), md5(string_agg(DISTINCT author, ',')) FROM {}",
        "SELECT count(DISTINCT (n % 2 || repeat(' ', n))::bpchar), json_agg(DISTINCT n) FROM {}",
        "SELECT n, percentile_cont(n / 10.0) WITHIN GROUP (ORDER BY price) FROM {} GROUP BY n",
        "SELECT percentile_disc(ARRAY[1, 0, 0.5]) WITHIN GROUP (ORDER BY author DESC), "
        "percentile_cont('{{}}'::float8[]) WITHIN GROUP (ORDER BY n), "
        "mode() WITHIN GROUP (ORDER BY author) FROM {}",
        "SELECT count(DISTINCT n), array_agg(DISTINCT n), mode() WITHIN GROUP (ORDER BY n) "
        "FROM {} AND n > 99",
        "SELECT sum(CASE WHEN n > 5 THEN 1 ELSE 0 END), avg((n > 5)::int), "
        "sum(CASE WHEN n > 99 THEN 1 / (n - n) WHEN n > 5 THEN price END) FROM {}",
        "SELECT sum(CASE WHEN n > 99 THEN 1 END), count(CASE WHEN n > 99 THEN 1 END) FROM {}",
        "SELECT count(*), sum(100 / n) FROM {} AND 100 / n > 20",
        "SELECT unnest(tags), count(*), sum(n), count(DISTINCT author) FROM {} GROUP BY 1",
        "SELECT upper(unnest(tags)), n, count(*) FROM {} GROUP BY CUBE (1, 2)",
        "SELECT tag, count(tag) FROM (SELECT unnest(tags) AS tag FROM {}) s WHERE tag <> 'b' "
        "GROUP BY 1",
        "SELECT count(*) FROM (SELECT *, winnow.score(id) AS s FROM {} ORDER BY s DESC) page",
        "SELECT count(*) FROM (SELECT DISTINCT id, note FROM {} ORDER BY note OFFSET 0) page",
        "SELECT (SELECT count(*) FROM (SELECT * FROM (SELECT * FROM {} ORDER BY n) a) b)",
    ],
)
def test_each_form_is_answered_by_the_index(loaded, query, work_mem):
    query = query.format(f"items WHERE {M}")
    assert "Winnow Aggregate" in check(loaded, query, {"work_mem": work_mem})


def test_workers_and_rescans_give_the_same_distinct_values(loaded):
    query = f"SELECT n, count(DISTINCT author) FROM items WHERE {M} GROUP BY n"
    costs = {"cpu_operator_cost": 1, "cpu_tuple_cost": 0, "cpu_index_tuple_cost": 1e4}
    assert "Parallel Custom Scan (Winnow Aggregate)" in check(loaded, query, PARALLEL | costs)
    inner = f"""SELECT n, percentile_disc(f) WITHIN GROUP (ORDER BY author) FROM items
                WHERE {M} AND n % k = 0 GROUP BY n HAVING count(DISTINCT price) > k LIMIT 9"""
    outer = "(VALUES (0.1::float8, 2), (NULL, 3), (1, 9), (0.7, 4)) v(f, k)"
    query = f"SELECT * FROM {outer}, LATERAL ({inner}) l OFFSET 0"
    assert "Winnow Finish" in check(loaded, query, {"work_mem": "64kB"})


def test_a_fraction_out_of_range_is_an_error(loaded):
    for fraction in ("1.5", "'NaN'::float8", "ARRAY[0.5, -1]"):
        query = f"SELECT percentile_cont({fraction}) WITHIN GROUP (ORDER BY n) FROM items"
        with loaded.settings(PUSHED):
            assert "Winnow Finish" in loaded.plan(query)
            with pytest.raises(psycopg.errors.NumericValueOutOfRange, match="between 0 and 1"):
                loaded.execute(query)


def test_only_rows_that_repeat_an_element_are_fetched_also_after_a_merge(db):
    db.execute("""
        SET winnow.background_merge = off;
        CREATE TABLE posts (tags text[]);
        CREATE INDEX by_tag ON posts USING winnow (tags) WITH (target_segment_count = 1)""")
    for _ in range(2):
        db.execute("""INSERT INTO posts SELECT ARRAY['t' || i % 300, 't1']
                      FROM generate_series(1, 900) i UNION ALL VALUES ('{NULL,NULL}'::text[])""")
        db.execute("VACUUM (ANALYZE, INDEX_CLEANUP ON) posts")
    query = "SELECT unnest(tags), count(*) FROM posts GROUP BY 1"
    for _ in range(2):
        check(db, query)
        assert scan_of(db, query)["Heap Fetches"] == 8
        db.execute("SELECT winnow.merge('by_tag')")


def test_a_subquery_keeps_what_its_reader_can_observe(loaded):
    page = f"SELECT id, n, note FROM items WHERE {M} AND id < 50 ORDER BY n, id DESC"
    for query in (
        f"SELECT array_agg(id), count(*) FROM ({page}) s",
        f"SELECT (SELECT array_agg(s.id)) FROM ({page}) s",
        f"SELECT count(*), sum(n) FROM ({page} LIMIT 7) s",
        f"SELECT count(*), sum(n) FROM ({page} OFFSET 7) s",
        f"SELECT sum(id * r) FROM (SELECT id, row_number() OVER () AS r FROM ({page}) s) numbered",
        "SELECT sum(id) FROM (SELECT DISTINCT ON (n) id FROM items ORDER BY n, id DESC) s",
        f"SELECT count(*) FROM (SELECT DISTINCT note FROM items WHERE {M}) s",
        "SELECT count(*) FROM (SELECT id FROM items WHERE n + id + id > 6 OFFSET 0) s "
        "WHERE 9 / (id - 1) > 0",
    ):
        with loaded.settings(PLANS["sequential"]):
            expected = loaded.rows(query)
        with steered(loaded, "custom"):
            assert loaded.rows(query) == expected, query


def test_a_count_keeps_what_decides_the_number_of_rows(loaded):
    few = f"FROM items WHERE {M} AND id < 50"
    first = f"SELECT count(*) FROM items i LEFT JOIN LATERAL ({{}}) f ON true WHERE {M} AND id < 9"
    for query in (
        "SELECT max(length(price::text)) FROM "
        f"(SELECT DISTINCT ON (price) price {few} ORDER BY price, scale(price), id) s",
        f"SELECT count(*) FROM (SELECT DISTINCT ON (n) unnest(tags) {few} ORDER BY n, id) s",
        f"SELECT count(*) FROM (SELECT DISTINCT ON (n) n, id {few} ORDER BY n, id) s WHERE id > 9",
        f"SELECT count(*) FROM (SELECT unnest(tags) {few} UNION ALL SELECT max(note) {few}) s",
        f"SELECT count(*) FROM (SELECT unnest(tags) FROM (SELECT tags {few} UNION ALL "
        "SELECT NULL) u) s",
        f"SELECT count(*) FROM (SELECT {few} AND false UNION ALL SELECT WHERE false) s",
        f"SELECT (SELECT count(*) FROM (WITH w AS (SELECT id {few} AND n > g) "
        f"TABLE w UNION ALL TABLE w UNION ALL SELECT id {few} AND n = g) s (a)) "
        "FROM generate_series(1, 4) g",
        "WITH u AS (SELECT note FROM (SELECT note FROM items WHERE id < 5 FOR SHARE) locked "
        f"UNION ALL SELECT note {few}) SELECT count(*) FROM u",
        first.format("SELECT FROM items WHERE id > i.id ORDER BY id / 4 FETCH FIRST ROW WITH TIES"),
        first.format("SELECT note FROM items WHERE id = i.n LIMIT 1") + " AND f IS NULL",
    ):
        with loaded.settings(PLANS["sequential"]):
            expected = loaded.rows(query)
        with steered(loaded, "custom"):
            assert loaded.plan(query, options="VERBOSE")
            assert loaded.rows(query) == expected, query


def test_a_count_still_calls_volatile_functions(loaded):
    rows = f"SELECT nextval('calls') FROM items WHERE {M} AND id < 4"
    with loaded.transaction(force_rollback=True):
        loaded.execute("CREATE SEQUENCE calls")
        for page, calls in (
            (f"{rows} UNION ALL {rows}", 4),
            (rows.replace("SELECT", "SELECT DISTINCT ON (n)"), 2),
            (f"SELECT FROM items LEFT JOIN ({rows} LIMIT 1) f ON true WHERE id = 1", 1),
        ):
            before = loaded.value("SELECT nextval('calls')")
            loaded.execute(f"SELECT count(*) FROM ({page}) s")
            assert loaded.value("SELECT currval('calls')") == before + calls, page


def test_an_argument_is_not_evaluated_for_rows_that_a_join_drops(loaded):
    with loaded.transaction(force_rollback=True):
        loaded.execute("CREATE TABLE kept AS SELECT 2 + i % 5 AS n, i FROM generate_series(1, 9) i")
        loaded.execute("ANALYZE kept")
        for call in ("count(9 / (n - 1))", "count(*) FILTER (WHERE 9 / (n - 1) > 2)"):
            query = f"SELECT i, {call} FROM items JOIN kept USING (n) WHERE {M} GROUP BY i"
            assert "Winnow Aggregate" in check(loaded, query, {"enable_seqscan": "on"})


def test_a_key_that_may_repeat_is_not_taken_for_unique(db):
    db.execute("""
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE child () INHERITS (parent);
        CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED);
        CREATE TABLE unattached (id int NOT NULL) PARTITION BY LIST (id);
        CREATE TABLE part PARTITION OF unattached DEFAULT;
        ALTER TABLE ONLY unattached ADD PRIMARY KEY (id)""")
    with db.transaction(force_rollback=True):
        for table in ("parent", "child", "deferred", "part"):
            db.execute(f"CREATE INDEX ON {table} USING winnow (id)")
        for table in ("parent", "child", "deferred", "deferred", "part", "part"):
            db.execute(f"INSERT INTO {table} VALUES (1)")
        with steered(db, "custom"):
            for table in ("parent", "deferred", "unattached"):
                assert db.value(f"SELECT count(DISTINCT id) FROM {table}") == 1
                assert db.value(f"SELECT count(*) FROM (SELECT DISTINCT id FROM {table}) s") == 1


def test_distinct_values_need_no_privilege_on_the_functions_of_the_extension(loaded):
    with loaded.transaction(force_rollback=True), loaded.settings(PUSHED):
        loaded.execute("""
            REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA winnow FROM PUBLIC;
            PREPARE counted AS SELECT count(DISTINCT n) FROM items""")
        assert "Winnow Finish" in loaded.plan("EXECUTE counted")
        loaded.execute("SET LOCAL ROLE pg_read_all_data")
        assert loaded.value("EXECUTE counted") == 10


@pytest.mark.parametrize(
    "joined",
    [
        "secret",
        "(SELECT * FROM secret)",
        "(TABLE secret LIMIT 1)",
        "(SELECT FROM (TABLE secret) v LIMIT 1)",
    ],
)
def test_a_join_that_a_count_can_do_without_still_needs_its_privilege(loaded, joined):
    rows = f"SELECT DISTINCT id FROM items LEFT JOIN {joined} s ON id > 0 WHERE {M}"
    with loaded.transaction(force_rollback=True):
        loaded.execute("""
            CREATE TABLE secret (item int);
            GRANT SELECT ON items TO PUBLIC;
            SET LOCAL ROLE pg_monitor""")
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="secret"):
            loaded.execute(f"SELECT count(*) FROM ({rows}) page")


def test_a_condition_is_not_tried_on_the_values_of_hidden_rows(db):
    db.execute("""
        CREATE TABLE notes AS SELECT i % 3 AS tenant, 'of ' || i % 3 AS word
        FROM generate_series(1, 300) i;
        CREATE INDEX ON notes USING winnow (tenant, word winnow.keyword_ops);
        CREATE FUNCTION tell(word text) RETURNS bool LANGUAGE plpgsql STABLE COST 0.001
            AS $$ BEGIN RAISE NOTICE '%', word; RETURN true; END $$;
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (tenant * 2 = 2)""")
    db.execute("VACUUM ANALYZE notes")
    db.execute("LOAD 'pg_winnow'; SET ROLE pg_read_all_data")
    told = []
    db.add_notice_handler(lambda notice: told.append(notice.message_primary))
    query = "SELECT count(*), sum(tell(word)::int) FROM notes WHERE tell(word)"
    with db.settings(PUSHED):
        assert "Value Filter: (((tenant * 2) = 2) AND tell(word))" in db.plan(query)
        assert db.rows(query) == [(100, 100)]
    assert set(told) == {"of 1"}
