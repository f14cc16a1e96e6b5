"""A condition on another table as a set of keys that filters inside the index."""

import psycopg
import pytest

from tests.system.search_table import plain_rows, search_nodes

BEST = "ORDER BY winnow.score(i.id) DESC, i.id LIMIT 10"
PARALLEL = {"parallel_setup_cost": 0, "parallel_tuple_cost": 0, "min_parallel_table_scan_size": 0}


@pytest.fixture(scope="module")
def db(module_db):
    """Every item has a stock row, which is one of 1,000 at its depot."""
    module_db.execute("""
        CREATE TABLE items AS
        SELECT id, repeat('lamp ', 1 + id % 7) || repeat('x ', id % 31) AS body,
               nullif(id, 12) * 100003::int8 AS sparse, md5(id::text)::uuid AS token,
               'item ' || nullif(id, 12) AS name
        FROM generate_series(1, 20000) id;
        CREATE INDEX ON items USING winnow (body, id, sparse, token, name winnow.keyword_ops);
        CREATE TABLE stock AS
        SELECT id::int8, sparse, token, name::varchar, id % 20 AS depot, id % 397 AS count
        FROM items;
        ALTER TABLE stock ADD PRIMARY KEY (id);
        CREATE TABLE depots AS
        SELECT id::int2, id % 10 AS region FROM generate_series(0, 19) id;
        ALTER TABLE depots ADD PRIMARY KEY (id);
        CREATE TABLE orders AS SELECT id, 'open' AS state FROM generate_series(2, 6000, 3) id;
        CREATE INDEX ON orders USING winnow (state winnow.keyword_ops, id);
        CREATE ROLE clerk;
        GRANT SELECT ON items, depots, orders TO clerk""")
    module_db.execute("VACUUM ANALYZE")
    yield module_db
    module_db.execute("DROP OWNED BY clerk; DROP ROLE clerk")


def scan_with_keys(db, query):
    """The scan that tests a key set, and the top of its subplan, if the rows are right."""
    with db.settings({"enable_nestloop": "off"}):
        expected = plain_rows(db, query)
    assert db.rows(query) == expected
    scans = [n for n in db.plan_nodes(query) if "= ANY (SubPlan" in n.get("Index Cond", "")]
    assert scans, db.plan(query)
    return scans[0], scans[0]["Plans"][0]


@pytest.mark.parametrize(
    "source",
    [
        "items i JOIN stock s USING (id) WHERE s.count = 5 AND",
        "items i, stock s, depots d WHERE (s.id, d.id, d.region) = (i.id, s.depot, 3)"
        " AND s.count < 9 AND",
        "items i JOIN stock s USING (id) WHERE s.count = 5 AND now() > '2000-01-01' AND",
        "items i WHERE now() > '2000-01-01'"
        " AND NOT EXISTS (SELECT FROM stock s WHERE s.id = i.id AND count <> 5) AND",
        "items i WHERE i.token IN (SELECT token FROM stock WHERE count = 5) AND",
        "items i WHERE EXISTS (SELECT FROM stock s WHERE s.name = i.name AND count = 5) AND",
        "items i WHERE NOT EXISTS (SELECT FROM stock s WHERE s.id = i.id AND count <> 5) AND",
        "items i LEFT JOIN stock s ON s.id = i.id AND count <> 5 WHERE s.id IS NULL AND",
        "items i WHERE i.sparse NOT IN (SELECT sparse FROM stock WHERE count NOT IN (5, 12)) AND",
        "items i WHERE (i.id < 3 OR EXISTS (SELECT FROM stock WHERE id = i.id AND count = 5)) AND",
    ],
)
def test_few_matches_are_fetched_for_a_narrow_condition_on_another_table(db, source):
    query = f"SELECT i.id FROM {source} body ||| 'lamp' {BEST}"
    with db.settings({"cpu_tuple_cost": 0.1}):
        scan, _ = scan_with_keys(db, query)
    assert scan["Heap Fetches"] < 1000


@pytest.mark.parametrize(
    ("listed", "count"), [("count = 12", 0), ("count = 5", 19948), ("count < 0", 20000)]
)
def test_not_in_follows_the_rules_for_null(db, listed, count):
    query = f"SELECT count(*) FROM items WHERE name NOT IN (SELECT name FROM stock WHERE {listed})"
    scan_with_keys(db, query)
    assert db.value(query) == count


def test_the_genetic_search_for_a_join_order_leaves_no_stale_key_set(db):
    query = f"""SELECT i.id, d.region FROM items i JOIN stock s USING (id)
                JOIN depots d ON d.id = s.depot JOIN orders o ON o.id = i.id
                WHERE body ||| 'lamp' AND s.count < 9 AND d.region < 5 {BEST}"""
    with db.settings({"enable_nestloop": "off"}):
        expected = plain_rows(db, query)
    for seed in range(5):
        with db.settings({"geqo_threshold": 2, "geqo_seed": seed / 5}):
            assert db.rows(query) == expected


def test_a_join_that_only_filters_is_dropped_along_its_chain(db):
    query = """SELECT i.body FROM items i JOIN stock s USING (id) JOIN depots d ON d.id = s.depot
               WHERE body ||| 'lamp' AND d.region = 3 AND s.count = 3 ORDER BY length(i.body), 1"""
    with db.settings({"enable_indexscan": "off", "enable_bitmapscan": "off"}):
        scan, _ = scan_with_keys(db, query)
        assert "OPTIONAL" not in scan["Index Cond"]
        assert db.plan(query).count(" on stock") == 1


def test_the_keys_are_not_read_if_probing_soon_finds_enough_rows(db):
    # The planner expects 0.5% of the stock to pass.
    query = f"""SELECT i.id, s.count FROM items i JOIN stock s USING (id)
                WHERE body ||| 'lamp' AND sign(s.count) = 1 {BEST}"""
    with db.settings({"cpu_tuple_cost": 0.1}):
        _, keys = scan_with_keys(db, query)
    assert keys["Actual Loops"] == 0


def test_the_keys_are_read_once_probing_has_cost_as_much(db):
    # The planner expects nearly all of the stock to pass.
    query = f"""SELECT i.id, s.count FROM items i JOIN stock s USING (id)
                WHERE body ||| 'lamp' AND (s.id % 5000 = 0)::int <> 0 {BEST}"""
    scan, keys = scan_with_keys(db, query)
    assert keys["Actual Rows"] == 4
    assert scan["Heap Fetches"] < 1000


def test_a_subplan_with_far_more_rows_than_expected_is_not_read_to_its_end(db):
    query = f"""SELECT i.id, s.count FROM items i JOIN stock s USING (id)
                WHERE body ||| 'lamp' AND sign(s.count) = 1 {BEST} OFFSET 40"""
    with db.settings({"cpu_operator_cost": 1e-4, "cpu_tuple_cost": 1e-3, "seq_page_cost": 0.1}):
        _, keys = scan_with_keys(db, query)
    assert 0 < keys["Actual Rows"] < 10000


def test_a_table_without_an_index_is_not_scanned_for_each_of_many_rows(db):
    query = f"""SELECT i.id, s.count FROM items i JOIN stock s USING (token)
                WHERE body ||| 'lamp' AND (s.id % 5000 = 0)::int <> 0 {BEST}"""
    with db.settings({"enable_hashjoin": "off", "enable_mergejoin": "off", "enable_sort": "off"}):
        scan, _ = scan_with_keys(db, query)
    assert scan["Heap Fetches"] < 20


def test_a_ranked_join_starts_from_the_best_rows_though_one_row_is_expected(db):
    query = f"""SELECT i.id, s.count FROM items i JOIN stock s USING (id)
                WHERE body ||| 'lamp' AND s.id < 3000 AND sign(s.count) = 1 AND sign(s.depot) = 1
                {BEST}"""
    scan, _ = scan_with_keys(db, query)
    assert "Order By" in scan
    assert scan["Heap Fetches"] < 200


def test_a_key_set_does_not_displace_a_lookup_through_another_index(db):
    query = """SELECT winnow.score(i.id), s.count FROM items i JOIN stock s USING (id)
               WHERE body ||| 'lamp' AND i.id + 1 = 8 AND s.count > 0"""
    with db.transaction(force_rollback=True):
        db.execute("CREATE UNIQUE INDEX ON items ((id + 1))")
        (scan,) = search_nodes(db, query)
    assert scan["Heap Fetches"] == 1


@pytest.mark.parametrize("key", ["sparse", "token", "name"])
@pytest.mark.parametrize("test", ["IN", "NOT IN"])
def test_keys_past_work_mem_go_to_a_file(db, key, test):
    # PostgreSQL hashes a subquery whose rows it expects to be few.
    listed = f"SELECT {key} FROM stock WHERE sign(count % 12) = 1"
    query = f"SELECT count(*), sum(id) FROM items WHERE id < 3 OR {key} {test} ({listed})"
    with db.settings({"work_mem": "64kB"}):
        scan, _ = scan_with_keys(db, query)
    assert scan["Temp Written Blocks"] > 0


@pytest.mark.parametrize("ending", ["CLOSE c; COMMIT", "COMMIT", "ROLLBACK"])
def test_a_cursor_moves_either_way_and_leaves_no_file_behind(db, ending):
    query = """SELECT id FROM items WHERE body ||| 'lamp'
               AND token NOT IN (SELECT token FROM stock WHERE sign(count % 12) = 1) ORDER BY id"""
    expected = plain_rows(db, query)
    db.execute(f"BEGIN; SET LOCAL work_mem = '64kB'; DECLARE c SCROLL CURSOR FOR {query}")
    assert db.rows("FETCH 5 FROM c") == expected[:5]
    assert db.rows("FETCH BACKWARD 2 FROM c") == [expected[3], expected[2]]
    assert db.value("SELECT count(*) FROM pg_ls_tmpdir()") == 1
    db.execute(ending)
    assert db.value("SELECT count(*) FROM pg_ls_tmpdir()") == 0


def test_keys_come_from_the_index_of_their_table_without_its_rows(db):
    query = """SELECT count(*) FROM items
               WHERE id < 2 OR id IN (SELECT id FROM orders WHERE state = 'open')"""
    with db.settings({"enable_seqscan": "off", "enable_bitmapscan": "off", "enable_indexscan": 0}):
        _, keys = scan_with_keys(db, query)
        assert (keys["Actual Rows"], keys["Heap Fetches"]) == (2000, 0)
        with db.transaction(force_rollback=True):
            db.execute(
                "DELETE FROM orders WHERE id < 100; INSERT INTO orders VALUES (9000, 'open')"
            )
            assert db.value(query) == 1969


@pytest.mark.parametrize(
    "policy",
    ["id IN (SELECT id FROM orders)", "EXISTS (SELECT FROM orders o WHERE o.id = items.id)"],
)
def test_a_policy_on_another_tables_keys_is_tested_in_the_index(db, policy):
    with db.transaction(force_rollback=True):
        db.execute(f"""
            ALTER TABLE items ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON items USING ({policy});
            ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON orders USING (id > 3000);
            SET LOCAL ROLE clerk""")
        count = "SELECT count(*) FROM items WHERE body ||| 'lamp'"
        scan, keys = scan_with_keys(db, count)
        assert db.value(count) == 1000
        assert (scan["Custom Plan Provider"], keys["Actual Loops"]) == ("Winnow Aggregate", 0)
        scan_with_keys(db, f"SELECT id, winnow.score(id) FROM items i WHERE body ||| 'lamp' {BEST}")


@pytest.mark.parametrize(
    "listed",
    [
        "MATERIALIZED (SELECT id FROM stock WHERE count = 5)",
        "(SELECT 1 UNION ALL SELECT id + 7 FROM listed WHERE id < 900)",
    ],
)
@pytest.mark.parametrize("test", ["EXISTS", "NOT EXISTS"])
def test_keys_come_from_a_common_table_expression(db, listed, test):
    query = f"""WITH RECURSIVE listed (id) AS {listed}
                SELECT i.id, (SELECT max(id) FROM listed) FROM items i
                WHERE body ||| 'lamp' AND {test} (SELECT FROM listed l WHERE l.id = i.id) {BEST}"""
    scan_with_keys(db, query)


def test_a_join_sees_the_new_rows_of_a_hashed_subquery_that_is_run_again(db):
    # The first probes find no row to test, so a key set would be the first to use the subquery.
    query = """SELECT n, page.* FROM generate_series(0, 2) n, LATERAL (
                   SELECT id, late.depot FROM items JOIN late USING (id)
                   WHERE body ||| 'lamp'
                     AND depot NOT IN (SELECT d FROM generate_series(0, 19) d WHERE d % 3 <> n)
                   ORDER BY id LIMIT 3) AS page"""
    with db.transaction(force_rollback=True):
        db.execute("""CREATE TABLE late AS SELECT id::int, depot FROM stock WHERE id > 5000;
                      ALTER TABLE late ADD PRIMARY KEY (id); ANALYZE late""")
        with db.settings({"enable_hashjoin": "off", "enable_mergejoin": "off", "enable_sort": 0}):
            rows = db.rows(query)
        assert [(n, depot % 3) for n, _, depot in rows] == [(n // 3, n // 3) for n in range(9)]
        assert rows == plain_rows(db, query)


def test_a_dropped_join_still_needs_the_privilege_to_read_its_table(db):
    query = "SELECT body FROM items WHERE body ||| 'lamp' AND token IN (SELECT token FROM stock"
    query += " WHERE count = 5)"
    assert db.plan(query).count(" on stock") == 1
    assert "= ANY (SubPlan" in db.plan(query)
    with pytest.raises(psycopg.errors.InsufficientPrivilege), db.transaction():
        db.execute("SET LOCAL ROLE clerk")
        db.execute(query)


@pytest.mark.parametrize(
    "stock", ["stock WHERE random() < 0.01", "stock TABLESAMPLE BERNOULLI (1)"]
)
def test_rows_that_may_differ_each_time_make_no_key_set(db, stock):
    for test in ("", "id = 1 OR"):
        condition = f"body ||| 'lamp' AND ({test} id IN (SELECT id FROM {stock}))"
        (scan,) = search_nodes(db, f"SELECT id FROM items i WHERE {condition} {BEST}") or [{}]
        assert "SubPlan" not in scan.get("Index Cond", "")


def test_workers_read_the_keys_and_may_read_the_other_table_for_them(db):
    tests = [
        "token IN (SELECT token FROM stock WHERE count = (SELECT 5))",
        "(id = 1 OR token IN (SELECT token FROM stock WHERE count < 50))",
    ]
    forced = "force_parallel_mode" if db.info.server_version < 160000 else "debug_parallel_query"
    for test in tests:
        for output in ("count(*)", "max(body || id)"):
            with db.settings(PARALLEL | {forced: "on"}):
                query = f"SELECT {output} FROM items WHERE body ||| 'lamp' AND {test}"
                assert db.rows(query) == plain_rows(db, query)
                assert "Gather" in db.plan(query)


def test_a_serializable_reader_of_keys_conflicts_with_their_deletion(db, connect):
    query = """SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
               SET LOCAL enable_indexscan = off; SELECT count(*) FROM items
               WHERE id < 0 OR id IN (SELECT id FROM orders WHERE state = 'open')"""
    db.execute("VACUUM orders")
    sessions = [connect(), connect()]
    for session in sessions:
        session.execute(f"BEGIN ISOLATION LEVEL SERIALIZABLE; {query}")
    sessions[0].execute("UPDATE orders SET id = id WHERE ctid = '(0,1)'; COMMIT")
    with pytest.raises(psycopg.errors.SerializationFailure):
        sessions[1].execute("DELETE FROM orders WHERE ctid = '(1,1)'; COMMIT")
