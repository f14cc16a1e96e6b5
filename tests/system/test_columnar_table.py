"""A columnar table gives the answers that a heap with the same history gives."""

import random
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from tests.system.twin_tables import ROWS, assert_same, both, make_twins, packing, toast_of

COLUMNAR_SCAN = "Winnow Columnar"


@pytest.fixture
def twins(db):
    make_twins(db, 5000)
    yield db
    db.execute("SELECT winnow.verify('ours')")


def test_a_load_is_packed_and_reads_back(twins):
    assert packing(twins)[:2] == (5000 - 256, 256)
    assert COLUMNAR_SCAN in twins.plan("SELECT * FROM ours")
    assert len(assert_same(twins)) == 5000
    with twins.settings({"winnow.enable_pushdown": "off"}):
        assert_same(twins)


def test_zone_maps_skip_groups_but_no_matching_row(twins):
    both(twins, "UPDATE T SET big = 5, at = NULL WHERE id % 977 = 0")
    generator = random.Random(1)
    bounds = {
        "id": ["1", "257", "2304", "2305", "5000", "4352::int8", "NULL::int", "(SELECT 2305)"],
        "small": ["-300", "399", "100000", "0.5"],
        "big": ["5", "9223372036854775807", "-9223372036854775808"],
        "day": ["'2000-01-17'", "timestamptz '2000-01-17 12:00'", "'infinity'"],
        "at": ["to_timestamp(3001 * 600)", "date '1970-01-31'", "now()"],
        "flag": ["true", "false"],
    }
    for column, values in bounds.items():
        conditions = [f"{column} IS NULL", f"{column} IS NOT NULL"]
        for value in values:
            for operator in ("<", "<=", "=", ">=", ">", "<>"):
                sides = generator.sample([column, value], 2)
                conditions.append(f" {operator} ".join(sides))
        for condition in conditions:
            assert_same(twins, f"SELECT count(*), sum(id), min(tag) FROM T WHERE {condition}")

    scan = twins.plan_nodes("SELECT body FROM ours WHERE id BETWEEN 300 AND 310")[0]
    assert (scan["Groups Read"], scan["Groups Skipped"]) == (1, packing(twins)[2] - 1)
    assert scan["Columns Read"] == ["id", "body"]


def test_the_scan_restarts_runs_backward_and_in_parallel(twins):
    inner = "SELECT sum(big::numeric) FROM T WHERE id > n AND id < n + 9"
    assert_same(twins, f"SELECT n, ({inner}) FROM generate_series(0, 5000, 450) AS n")
    with twins.transaction():
        twins.execute("DECLARE c SCROLL CURSOR FOR SELECT id FROM ours WHERE id >= 2000")
        forward = twins.column("FETCH ALL FROM c")
        assert twins.column("FETCH BACKWARD ALL FROM c") == forward[::-1]
        assert twins.column("FETCH 1 FROM c") == [2000]
        both(twins, "DELETE FROM T WHERE id = 1")
        twins.execute("UPDATE ours SET tag = 'here' WHERE CURRENT OF c")
        twins.execute("UPDATE twin SET tag = 'here' WHERE id = 2000")
    free = ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size")
    query = "SELECT tag, count(*), max(body) FROM T WHERE id > 2500 GROUP BY tag"
    with twins.settings(dict.fromkeys(free, 0)), twins.transaction():
        both(twins, "INSERT INTO T" + ROWS.format(5001, 5400))  # its group is still open
        assert f"Parallel Custom Scan ({COLUMNAR_SCAN})" in twins.plan(
            query.replace("T W", "ours W")
        )
        assert_same(twins, query)
        assert twins.value("SELECT count(body) FROM ours TABLESAMPLE BERNOULLI (100)") == 5399
        assert twins.value("SELECT count(body) FROM ours TABLESAMPLE BERNOULLI (0)") == 0
        assert "Sample Scan" in twins.plan("SELECT max(body) FROM ours TABLESAMPLE BERNOULLI (99)")


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("how", ["", "CONCURRENTLY"])
def test_every_kind_of_index_finds_packed_rows(twins, how, workers):
    messages = []
    twins.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    twins.execute(f"ALTER TABLE ours SET (parallel_workers = {workers})")
    twins.execute("SET client_min_messages = debug1; SET maintenance_work_mem = '256MB'")
    both(twins, "UPDATE T SET tag = 'moved' WHERE id % 100 = 0")
    for index in ("(id)", "USING gin (doc)", "USING brin (day)", "(lower(body)) WHERE flag"):
        both(twins, f"CREATE INDEX {how} ON T {index}")
    both(twins, f"CREATE INDEX {how} T_words ON T USING winnow (body, small)")
    both(twins, "UPDATE T SET id = -id, body = 'word7 new' WHERE id % 90 = 0")
    both(twins, "UPDATE T SET amount = 0 WHERE id % 91 = 0")
    twins.execute("SET enable_seqscan = off")
    for condition in (
        "id < 300",
        """doc @> '{"n": 3}'""",
        "day = '2000-03-01'",
        "lower(body) > 'word8' AND flag",
        "body ||| 'word7' AND small > 0",
    ):
        assert assert_same(twins, f"SELECT t::text FROM T AS t WHERE {condition}")
    assert_same(twins, "SELECT id, key FROM T WHERE body ||| 'word7' ORDER BY small, id LIMIT 9")
    twins.execute("SELECT winnow.verify('ours_words')")
    asked = [text for text in messages if 'on table "ours" with request for 2 parallel' in text]
    assert bool(asked) == bool(workers)


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE T ADD extra text DEFAULT 'old', ADD more int, DROP tag",
        "ALTER TABLE T ALTER small TYPE text",
        "ALTER TABLE T SET UNLOGGED",
        "DELETE FROM T WHERE id % 3 = 0; CREATE INDEX T_key ON T (key); CLUSTER T USING T_key",
        """MERGE INTO T AS t USING generate_series(4000, 6000) AS n ON id = n
           WHEN MATCHED AND flag THEN DELETE WHEN MATCHED THEN UPDATE SET body = t.tag
           WHEN NOT MATCHED THEN INSERT (id, body) VALUES (n, repeat('x', n))""",
        """INSERT INTO T (id, body) SELECT n, (SELECT string_agg(md5(i::text), '')
           FROM generate_series(1, n) AS i) FROM generate_series(1990, 2100, 10) AS n""",
        "TRUNCATE T; INSERT INTO T" + ROWS.format(1, 400),
    ],
)
def test_commands_meet_an_open_group(twins, statement):
    with twins.transaction():
        both(twins, "INSERT INTO T" + ROWS.format(7001, 7400))
        both(twins, statement)
        assert_same(twins)
    for vacuum in ("VACUUM ANALYZE T", "VACUUM FULL T"):
        both(twins, vacuum)
        assert_same(twins)


def test_savepoints_and_prepared_transactions_keep_their_own_rows(twins):
    twins.execute("BEGIN")
    both(twins, "INSERT INTO T" + ROWS.format(6001, 6400))
    for first, ending in ((7001, "ROLLBACK TO s"), (8001, "RELEASE s")):
        twins.execute("SAVEPOINT s")
        both(twins, "INSERT INTO T" + ROWS.format(first, first + 399))
        both(twins, f"UPDATE T SET tag = '{first}' WHERE id > 6300")
        twins.execute(ending)
    both(twins, "INSERT INTO T" + ROWS.format(9001, 9400))
    twins.execute("PREPARE TRANSACTION 'columnar'")
    twins.execute("COMMIT PREPARED 'columnar'")
    assert len(assert_same(twins)) == 6200


def test_a_rewrite_keeps_deleted_rows_deleted(twins, connect):
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    both(twins, "DELETE FROM T WHERE id % 2 = 0; UPDATE T SET tag = 'new' WHERE id % 5 = 0")
    twins.execute("VACUUM FULL ours")
    assert len(assert_same(twins)) == 2500
    assert len(assert_same(old)) == 5000


def test_the_method_changes_both_ways_also_without_a_toast_relation(db):
    db.execute("CREATE TABLE t AS SELECT i, i::int8 * 3 AS j FROM generate_series(1, 3000) AS i")
    before = db.rows("TABLE t ORDER BY 1")
    db.execute("ALTER TABLE t SET ACCESS METHOD winnow_columnar")
    assert packing(db, "t")[0] == 3000 - 256
    assert db.rows("TABLE t ORDER BY 1") == before
    db.execute("ALTER TABLE t SET ACCESS METHOD heap")
    assert db.rows("TABLE t ORDER BY 1") == before


def test_a_dump_restores_a_packed_table(twins, cluster, make_db):
    copy = make_db()
    dump = cluster.client("pg_dump", "--table=ours", database=twins.info.dbname)
    cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", database=copy.info.dbname, stdin=dump)
    assert packing(copy)[0] == 5000 - 256
    assert copy.rows("TABLE ours ORDER BY id") == twins.rows("TABLE twin ORDER BY id")


def test_an_update_locks_the_key_only_if_it_changes(twins, connect):
    twins.execute("ALTER TABLE ours ADD PRIMARY KEY (id)")
    twins.execute("CREATE TABLE child (parent int REFERENCES ours)")
    other = connect()
    other.execute("BEGIN; INSERT INTO child VALUES (1000), (1001)")
    twins.execute("SET lock_timeout = '50ms'")
    twins.execute("UPDATE ours SET tag = 'free' WHERE id = 1000")
    with pytest.raises(psycopg.errors.LockNotAvailable):
        twins.execute("UPDATE ours SET id = 0 WHERE id = 1001")
    other.execute("COMMIT")
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        twins.execute("UPDATE ours SET id = 0 WHERE id = 1001")
    twins.execute("UPDATE ours SET id = 0 WHERE id = 9")  # after the error, keys are known again
    twins.execute("SET enable_seqscan = off")
    assert twins.column("SELECT small FROM ours WHERE id = 0") == [9 - 300]


@pytest.mark.parametrize(("ending", "rows"), [("COMMIT", 0), ("ROLLBACK", 1)])
def test_on_conflict_waits_for_a_row_whose_group_is_open(twins, connect, ending, rows):
    twins.execute("ALTER TABLE ours ADD PRIMARY KEY (id)")
    other = connect()
    twins.execute("BEGIN; INSERT INTO ours" + ROWS.format(6001, 6400))
    other.pgconn.send_query(b"INSERT INTO ours (id) VALUES (6399) ON CONFLICT DO NOTHING")
    twins.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
    twins.execute(ending)
    assert other.pgconn.get_result().command_tuples == rows
    assert twins.value("SELECT count(*) FROM ours WHERE id + 0 = 6399") == 1


@pytest.mark.parametrize("on_conflict", ["", "ON CONFLICT DO NOTHING"])
def test_loads_that_race_insert_each_key_once(db, connect, on_conflict):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, body text) USING winnow_columnar")

    def load(session):
        inserted = 0
        for first in range(0, 6000, 600):
            rows = f"SELECT i, md5(i::text) FROM generate_series({first}, {first + 599}) AS i"
            with suppress(psycopg.errors.UniqueViolation):
                inserted += session.execute(f"INSERT INTO t {rows} {on_conflict}").rowcount
            session.execute("VACUUM (SKIP_LOCKED) t")
        return inserted

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(load, [connect() for _ in range(3)])) == 6000
    assert db.column("SELECT id FROM t WHERE body = md5(id::text) ORDER BY id + 0") == [
        *range(6000)
    ]


@pytest.mark.parametrize(
    ("column", "constraint"),
    [
        ("int4range(i, i + 1)", "gist (key WITH &&)"),
        ("circle(point(3 * i, 0), 1)", "gist (key WITH &&) DEFERRABLE"),
        ("'key ' || i", "winnow (key winnow.keyword_ops WITH =)"),
        ("('key ' || i)::varchar(9)", "winnow (key winnow.keyword_ops WITH =)"),
        (
            "('key ' || i)::information_schema.character_data",
            "winnow (key winnow.keyword_ops WITH =)",
        ),
        ("ARRAY['key ' || i]", "winnow (key winnow.keyword_ops WITH &&)"),
    ],
)
def test_an_exclusion_constraint_reports_a_packed_row(db, connect, column, constraint):
    rows = f"SELECT {column} AS key, md5(i::text) FROM generate_series({{}}, {{}}) AS i"
    db.execute(f"CREATE TABLE t USING winnow_columnar AS {rows.format(1, 600)}")
    db.execute(f"ALTER TABLE t ADD EXCLUDE USING {constraint}")
    for session in (db, connect()):
        with pytest.raises(psycopg.errors.ExclusionViolation, match=r"existing key \(key\).*500"):
            session.execute(f"INSERT INTO t {rows.format(500, 500)}")
    db.execute(f"INSERT INTO t {rows.format(601, 601)}")
    assert db.value("SELECT count(*) FROM t AS a JOIN t AS b ON a.key::text = b.key::text") == 601


def test_an_index_that_is_built_concurrently_gets_the_rows_of_an_open_load(twins, connect):
    loader, builder = connect(), connect()
    for turn, index in enumerate(
        ["(id)", "USING gin (list)", "USING brin (id)", "USING winnow (id)"]
    ):
        first = 6000 + 1000 * turn
        loader.execute("BEGIN; INSERT INTO ours" + ROWS.format(first, first + 299))
        builder.pgconn.send_query(f"CREATE INDEX CONCURRENTLY built ON ours {index}".encode())
        twins.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
        twins.execute("INSERT INTO ours" + ROWS.format(first + 300, first + 599))
        loader.execute("COMMIT")
        assert builder.pgconn.get_result().command_status == b"CREATE INDEX"
        assert builder.pgconn.get_result() is None
        keys = f"id >= {first}"
        if "gin" in index:
            keys = f"list && ARRAY(SELECT generate_series({first}, {first + 999}))"
        with twins.settings({"enable_seqscan": "off"}):
            assert "built" in twins.plan(f"SELECT count(body) FROM ours WHERE {keys}")
            assert twins.value(f"SELECT count(body) FROM ours WHERE {keys}") == 600
        twins.execute("DROP INDEX built")


def test_reindex_concurrently_waits_for_open_groups_and_no_new_one_starts(twins, connect):
    loader, reindexer = connect(), connect()
    loader.execute("BEGIN")
    both(loader, "INSERT INTO T" + ROWS.format(6001, 6400))
    reindexer.pgconn.send_query(f"REINDEX TABLE CONCURRENTLY {toast_of(twins)}".encode())
    twins.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
    both(twins, "INSERT INTO T" + ROWS.format(7001, 7400))
    loader.execute("COMMIT")
    assert reindexer.pgconn.get_result().command_status == b"REINDEX"
    assert packing(twins)[0] == (5000 - 256) + (400 - 256)
    assert_same(twins)


def test_a_large_column_gets_a_dictionary_that_truncate_takes_away(db):
    dictionary = "SELECT dictionary_bytes FROM winnow.compression('t') WHERE column_name = 'body'"
    rows = "SELECT i, repeat(md5((i % 999)::text), 20) || i FROM generate_series(1, {}) AS i"
    with db.transaction():  # here TRUNCATE keeps the files
        db.execute("CREATE TABLE t (id int, body text) USING winnow_columnar")
        for count, has_one in ((7000, True), (1000, False)):
            db.execute("TRUNCATE t; INSERT INTO t " + rows.format(count))
            db.execute("ANALYZE t")
            assert (db.value(dictionary) > 0) == has_one
            assert db.rows("TABLE t ORDER BY 1") == db.rows(rows.format(count))


@pytest.mark.parametrize("damage", ["renumber", "overwrite"])
def test_a_damaged_group_is_reported(make_cluster, damage):
    cluster = make_cluster()
    with cluster.connect() as db:
        make_twins(db, 1000)
        toast = toast_of(db)
        chunk = db.value(f"SELECT chunk_data FROM {toast} WHERE chunk_id > 2 AND chunk_seq = 3")
        path = cluster.data / db.value("SELECT pg_relation_filepath(%s)", [toast])
    cluster.stop()
    contents = bytearray(path.read_bytes())
    start = contents.index(chunk)
    if damage == "overwrite":
        contents[start + 100] ^= 1
    else:
        contents[start - 8] = 99  # the chunk's number
    path.write_bytes(contents)
    cluster.configure({"ignore_checksum_failure": "on"})
    cluster.start()
    with cluster.connect() as db:
        for query in ("TABLE ours", "SELECT winnow.verify('ours')"):
            with pytest.raises(psycopg.errors.DataCorrupted, match=r'group \d+ of table "ours"'):
                db.execute(query)


def test_a_stub_that_a_later_version_has_made_longer_keeps_its_values_and_its_group(make_cluster):
    cluster = make_cluster({"winnow.pack_every_row": "on", "ignore_checksum_failure": "on"})
    with cluster.connect() as db:
        make_twins(db, 1)
        path = cluster.data / db.value("SELECT pg_relation_filepath('ours')")
    cluster.stop()
    page = bytearray(path.read_bytes())
    start, length = 8192 - 40, 40
    page[start:] = page[-32:] + b"and more"
    struct.pack_into("<H", page, 14, start)  # pd_upper
    struct.pack_into("<I", page, 24, start | 1 << 15 | length << 17)  # the line pointer
    path.write_bytes(page)
    cluster.start()
    with cluster.connect() as db:
        db.execute("VACUUM ours")
        assert packing(db) == (1, 0, 1)
        assert_same(db)


def test_only_owners_and_monitors_inspect_a_table(twins):
    with pytest.raises(psycopg.errors.WrongObjectType):
        packing(twins, "twin")
    with twins.settings({"role": "pg_read_all_data"}):
        for function in ("compression", "verify"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                twins.execute(f"SELECT winnow.{function}('ours')")
    with twins.settings({"role": "pg_stat_scan_tables"}):
        assert packing(twins)[1] == 256


def test_a_search_decodes_only_the_columns_that_it_returns(db, connect):
    db.execute("CREATE TABLE t (body text, id int) USING winnow_columnar")
    db.execute("""INSERT INTO t SELECT 'word' || i % 50 || ' ' || md5(i::text) || md5(i || 'x'), i
                  FROM generate_series(1, 4000) AS i""")
    db.execute("CREATE INDEX ON t USING winnow (body)")

    def group_pages_read(columns):
        session = connect()  # has no group in its cache
        query = f"SELECT {columns} FROM t WHERE body ||| 'word7' ORDER BY winnow.score(id) DESC"
        session.execute("BEGIN; SET LOCAL enable_sort = off")
        assert "Winnow Search" in session.plan(query)
        assert len(session.rows(query)) == 80
        return session.value("""SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid)
                                FROM pg_class WHERE relname = 't'""")

    assert group_pages_read("id") < group_pages_read("id, body") / 5


def test_a_condition_on_another_table_is_no_zone_filter(twins):
    twins.execute("CREATE TABLE a AS VALUES (5), (NULL)")
    union = "a, LATERAL (SELECT column1 AS v FROM T UNION ALL SELECT id FROM T) AS s"
    for condition in ("v IS NULL", "v = 5", "5 < v"):
        assert_same(twins, f"SELECT count(*) FROM {union} WHERE {condition}")


def test_the_scan_keeps_its_tableoid_when_its_rows_are_inserted_elsewhere(twins):
    rows = "SELECT * FROM ours WHERE tableoid = 'ours'::regclass"
    assert twins.execute(f"CREATE TABLE copied AS {rows}").rowcount == 5000
    assert twins.execute(f"INSERT INTO copied {rows}").rowcount == 5000


@pytest.mark.parametrize("rows", [100, 900])
def test_a_nearest_neighbour_scan_returns_system_columns(db, rows):
    db.execute(f"""CREATE TABLE t USING winnow_columnar AS
                   SELECT i, circle(point(i % 40, i / 40), 1 + i % 3) AS c
                   FROM generate_series(1, {rows}) AS i;
                   CREATE INDEX ON t USING gist (c)""")
    nearest = "SELECT c <-> point(-30, -30), {} FROM t {} ORDER BY 1 LIMIT 30"
    queries = [("0", ""), ("xmin, cmax", ""), ("0", "WHERE age(xmin) >= 0")]
    with db.settings({"enable_indexscan": "off"}):
        expected = [db.rows(nearest.format(*query)) for query in queries]
    db.execute("SET enable_sort = off")
    assert "Order By" in db.plan(nearest.format("0", ""))
    assert [db.rows(nearest.format(*query)) for query in queries] == expected


@pytest.mark.parametrize(("between", "plain"), [("NOTIFY c", 256), ("ANALYZE twin", 599)])
def test_commands_between_inserts_do_not_cut_a_load_into_small_groups(db, between, plain):
    make_twins(db, 0)
    db.execute(f"""DO $$ BEGIN FOR n IN 1..600 LOOP
                     INSERT INTO ours {ROWS.format("n", "n")}; {between};
                   END LOOP; END $$""")
    assert packing(db) == (600 - plain, plain, 1)


def test_analyze_holds_no_long_values_and_still_reads_them(db, connect):
    db.execute("""CREATE TABLE ours USING winnow_columnar AS
                  SELECT i, repeat('abcdefgh', 7000) || i % 7 AS body,
                         ARRAY(SELECT generate_series(i % 3, 400))::int[] AS list
                  FROM generate_series(1, 1200) AS i;
                  CREATE TABLE twin AS SELECT i, right(body, 1) AS body, list FROM ours""")
    both(db, "CREATE INDEX T_end ON T (right(body, 1))")
    db = connect()  # has used little memory
    peak = r"SELECT substring(pg_read_file('/proc/self/status'), 'VmPeak:\s*(\d+)')::int >> 10"
    with db.settings({"default_statistics_target": 10}):
        before = db.value(peak)
        db.execute("ANALYZE ours")
        assert db.value(peak) - before < 30  # the packed values take 53 MB
        db.execute("ANALYZE twin")
    statistics = """SELECT n_distinct, most_common_vals::text, most_common_elem_freqs
                    FROM pg_stats WHERE tablename IN ('T', 'T_end') AND attname <> 'body'"""
    ours, twin = (db.rows(statistics.replace("'T", f"'{t}")) for t in ("ours", "twin"))
    assert len(ours) == 3
    assert sorted(ours, key=repr) == sorted(twin, key=repr)


def test_the_planner_knows_the_width_of_long_values(db):
    def estimate(column):
        plan = db.value(f"EXPLAIN (FORMAT JSON) SELECT {column} FROM ours")[0]["Plan"]
        return plan["Plan Rows"], plan["Plan Width"]

    load = """INSERT INTO ours
              SELECT 'tag', CASE WHEN i % 2 = 0 THEN repeat('abcdefgh', {}) || i END
              FROM generate_series(1, 1000) AS i"""
    db.execute("CREATE TABLE ours (tag text, body text) USING winnow_columnar")
    for repeats in (7000, 1000):
        db.execute("TRUNCATE ours")
        db.execute(load.format(repeats))
        assert estimate("body")[0] > 100  # a guess from the count of pages
        db.execute("BEGIN;" + load.format(1) + "; ROLLBACK")  # stubs that have no group
        db.execute("ANALYZE ours")
        assert estimate("body") == (1000, pytest.approx(8 * repeats, rel=0.01))
        assert estimate("tag") == (1000, 4)
