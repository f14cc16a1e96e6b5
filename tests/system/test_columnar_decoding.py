"""Logical decoding gets from a columnar table what it gets from a heap."""

import re
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from contrib.sandbox import Cluster
from tests.system.conftest import SETTINGS, check_log, fresh_database
from tests.system.twin_tables import COLUMNS, ROWS, assert_same, both, make_twins, packing

LOGICAL = {"wal_level": "logical", "wal_consistency_checking": "heap, heap2"}
LONG = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, {}) AS n)"
IDENTITIES = ["DEFAULT", "FULL", "USING INDEX T_key", "NOTHING"]
CHANGES = [
    "INSERT INTO T" + ROWS.format(2001, 2600),
    "DELETE FROM T WHERE id % 100 = 1",
    "UPDATE T SET tag = 'same key' WHERE id % 100 = 2",
    "UPDATE T SET id = -id WHERE id % 100 = 3",
    "UPDATE T SET key = md5(key::text)::uuid WHERE id % 100 = 4",
    f"UPDATE T SET id = -id, body = {LONG.format(300)} WHERE id = 505",
    "INSERT INTO T" + ROWS.format(990, 1010) + " ON CONFLICT (id) DO UPDATE SET id = T.id + 9000",
    """MERGE INTO T USING generate_series(700, 720) AS n ON id = n
       WHEN MATCHED AND flag THEN DELETE WHEN MATCHED THEN UPDATE SET id = n + 20000
       WHEN NOT MATCHED THEN INSERT (id, key) VALUES (n, md5('new' || n)::uuid)""",
    f"""INSERT INTO T (id, key, body, tag) SELECT i, md5(i::text)::uuid, long, long
        FROM generate_series(3001, 3300) AS i, LATERAL (SELECT CASE i WHEN 3290 THEN
        {LONG.format(500)} WHEN 3291 THEN {LONG.format(1500)} END AS long) AS l""",
    "DELETE FROM T WHERE id > 3280 AND id < 3295",
    f"BEGIN; INSERT INTO T {ROWS.format(4001, 4400)}; DELETE FROM T WHERE id = 4300;"
    f"SAVEPOINT s; INSERT INTO T {ROWS.format(5001, 5400)}; UPDATE T SET id = 0 WHERE id = 4301;"
    "ROLLBACK TO s; UPDATE T SET id = -1 WHERE id = 4301; COMMIT",
    "ALTER TABLE T ADD extra text DEFAULT 'old', DROP small; DELETE FROM T WHERE id = 606",
]


@pytest.fixture(scope="module")
def logical_cluster(installation):
    with Cluster(installation, SETTINGS | LOGICAL) as cluster:
        yield cluster
        check_log(cluster.log())


@pytest.fixture
def twins(logical_cluster):
    with fresh_database(logical_cluster) as db:
        make_keyed_twins(db)
        yield db
        db.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")


def make_keyed_twins(db):
    make_twins(db, 1000)
    both(db, "ALTER TABLE T ADD PRIMARY KEY (id), ALTER key SET NOT NULL")
    both(db, "CREATE UNIQUE INDEX T_key ON T (key)")


def start_decoding(db):
    db.execute("SELECT pg_create_logical_replication_slot('changes', 'test_decoding')")


def assert_same_changes(db):
    """In whatever order each table's plan met its rows."""
    lines = db.column("""SELECT data FROM pg_logical_slot_get_changes(
                           'changes', NULL, NULL, 'skip-empty-xacts', 'on')""")
    ours, twin = (
        sorted(
            line.replace(table, "T") for line in lines if line.startswith(f"table public.{table}")
        )
        for table in ("ours", "twin")
    )
    assert ours == twin
    return ours


def change_both(db):
    for change in CHANGES:
        both(db, change)
        yield change


@pytest.mark.parametrize("identity", IDENTITIES)
def test_a_plugin_with_no_publication_gets_what_a_heap_gives(twins, identity):
    both(twins, f"ALTER TABLE T REPLICA IDENTITY {identity}")
    start_decoding(twins)
    twins.execute("VACUUM FREEZE ours")
    assert packing(twins)[1] == 0
    for change in change_both(twins):
        assert assert_same_changes(twins), change
    assert packing(twins)[0] > 1400
    twins.execute("SET enable_seqscan = off")
    assert_same(twins, "SELECT t::text FROM T AS t WHERE id > -9999")
    twins.execute("SELECT winnow.verify('ours')")


def test_a_packed_load_keeps_its_order_and_its_size(twins):
    twins.execute("CREATE TABLE audit (id int)")
    twins.execute("""CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS
                     'BEGIN INSERT INTO audit VALUES (new.id); RETURN new; END'""")
    twins.execute("CREATE TRIGGER a BEFORE INSERT ON ours FOR EACH ROW EXECUTE FUNCTION audit()")
    start_decoding(twins)
    with twins.cursor().copy("COPY ours (id, key) FROM STDIN") as copy:
        for n in range(2000, 8000):
            copy.write_row([n, f"{n:032}"])
    lines = twins.column("SELECT data FROM pg_logical_slot_get_changes('changes', NULL, NULL)")
    rows = re.findall(r"table public.(\w+): INSERT: id\[integer\]:(\d+)", "\n".join(lines))
    assert rows == [(table, str(n)) for n in range(2000, 8000) for table in ("audit", "ours")]
    assert packing(twins)[1] == 2 * 256
    used = twins.value("SELECT count(DISTINCT (ctid::text::point)[0]) FROM ours")
    assert twins.value("SELECT pg_relation_size('ours') / 8192") < 2 * used


def test_a_table_that_plugins_read_as_a_catalog_is_decoded_too(twins):
    both(twins, "ALTER TABLE T SET (user_catalog_table = on)")
    start_decoding(twins)
    changes = "UPDATE T SET id = -id WHERE id IN (500, 2300); DELETE FROM T WHERE id IN (501, 2301)"
    both(twins, f"INSERT INTO T {ROWS.format(2001, 2400)}; {changes}")
    assert len(assert_same_changes(twins)) == 404


def test_rows_move_between_partitions(twins):
    for table, method in (("ours", "winnow_columnar"), ("twin", "heap")):
        twins.execute(f"""
            CREATE TABLE {table}_all ({COLUMNS}, PRIMARY KEY (id)) PARTITION BY RANGE (id);
            CREATE TABLE {table}_1 PARTITION OF {table}_all FOR VALUES FROM (0) TO (1000)
              USING {method};
            CREATE TABLE {table}_2 PARTITION OF {table}_all DEFAULT USING {method}""")
    start_decoding(twins)
    both(twins, "INSERT INTO T_all SELECT * FROM twin; UPDATE T_all SET id = -id WHERE id > 300")
    assert len(assert_same_changes(twins)) == 1000 + 2 * 699 + 1
    assert packing(twins, "ours_2")[0] == 699 + 1 - 256


@pytest.mark.parametrize(
    ("first", "second", "waits"),
    [
        ("SELECT FROM T WHERE id = 500 FOR KEY SHARE", "UPDATE T SET tag = 'b'", False),
        ("SELECT FROM T WHERE id = 500 FOR KEY SHARE", "UPDATE T SET id = 0", True),
        ("SELECT FROM T WHERE id = 500 FOR SHARE", "DELETE FROM T", True),
        ("UPDATE T SET tag = 'a' WHERE id = 500", "SELECT FROM T {} FOR KEY SHARE", False),
        ("UPDATE T SET tag = 'a' WHERE id = 500", "UPDATE T SET tag = tag || 'b'", True),
        ("UPDATE T SET id = 0 WHERE id = 500", "SELECT FROM T {} FOR KEY SHARE", True),
        ("DELETE FROM T WHERE id = 500", "UPDATE T SET tag = 'b'", True),
        (
            "SELECT FROM T WHERE id = 500 FOR SHARE; SAVEPOINT s; DELETE FROM T WHERE id = 500;"
            "ROLLBACK TO s",
            "UPDATE T SET tag = 'b'",
            True,
        ),
        (
            "SELECT FROM T WHERE id = 500 FOR NO KEY UPDATE; SAVEPOINT s;"
            "DELETE FROM T WHERE id = 500; ROLLBACK TO s; UPDATE T SET tag = 'a' WHERE id = 500",
            "SELECT FROM T {} FOR KEY SHARE",
            False,
        ),
    ],
)
def test_a_change_that_logs_its_old_row_locks_as_a_heaps_does(
    logical_cluster, twins, first, second, waits
):
    both(twins, "ALTER TABLE T REPLICA IDENTITY FULL")
    second = (second if "{}" in second else second + " {}").format("WHERE id = 500")
    start_decoding(twins)
    with logical_cluster.connect(twins.info.dbname) as other, ThreadPoolExecutor(1) as pool:
        for table in ("ours", "twin"):
            twins.execute("BEGIN;" + re.sub(r"\bT\b", table, first))
            running = pool.submit(other.execute, re.sub(r"\bT\b", table, second))
            if waits:
                twins.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
            else:
                assert running.result(60).rowcount == 1
            twins.execute("COMMIT")
            running.result()
    assert_same(twins)
    assert assert_same_changes(twins)


def test_an_updated_row_keeps_its_lockers_and_its_conflicts(logical_cluster, twins):
    twins.execute("ALTER TABLE ours REPLICA IDENTITY FULL; SET lock_timeout = '50ms'")
    with logical_cluster.connect(twins.info.dbname) as other:
        other.execute("BEGIN; SELECT FROM ours WHERE id = 500 FOR KEY SHARE")
        twins.execute("UPDATE ours SET tag = 'free' WHERE id = 500")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            twins.execute("DELETE FROM ours WHERE id = 500")
        other.execute("COMMIT")

        for session in (twins, other):
            session.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(tag) FROM ours")
        twins.execute("UPDATE ours SET tag = NULL WHERE id = 600")
        other.execute("DELETE FROM ours WHERE id = 900")
        twins.execute("COMMIT")
        with pytest.raises(psycopg.errors.SerializationFailure):
            other.execute("COMMIT")
    upsert = "INSERT INTO T" + ROWS.format(1000, 1001) + " ON CONFLICT (id) DO UPDATE SET tag = ''"
    assert_same(twins, upsert + " RETURNING id, xmax = 0")
    assert_same(twins, "UPDATE T SET id = 0 WHERE id = 700 RETURNING xmax, cmin")


def test_an_update_that_logs_its_old_row_is_hot_unless_an_indexed_column_changes(twins):
    both(twins, "ALTER TABLE T REPLICA IDENTITY FULL; CREATE INDEX ON T (small)")
    twins.execute("VACUUM ours")  # packs the first rows, which leaves room on their pages
    twins.execute("SET enable_seqscan = off; BEGIN")
    both(twins, "UPDATE T SET tag = 'hot' WHERE id = 10; UPDATE T SET small = 999 WHERE id = 11")
    assert twins.value("SELECT pg_stat_get_xact_tuples_hot_updated('ours'::regclass)") == 1
    twins.execute("COMMIT")
    twins.execute("VACUUM ours")
    assert len(assert_same(twins, "SELECT tag FROM T WHERE id = 10 OR small = 999")) == 2


def test_a_table_that_was_packed_before_it_was_published_reaches_every_replica(make_cluster):
    primary = make_cluster({"full_page_writes": "off"})
    with primary.connect() as db:
        make_keyed_twins(db)
        db.execute("VACUUM FREEZE ours")
    primary.configure(LOGICAL)
    primary.restart()
    standby = make_cluster(primary=primary)
    with primary.connect() as db, standby.connect() as replica, make_cluster().connect() as copy:
        db.execute("CREATE PUBLICATION p FOR TABLE ours; CREATE EXTENSION pg_visibility")
        copy.execute(f"CREATE TABLE ours ({COLUMNS}, PRIMARY KEY (id)) USING winnow_columnar")
        copy.execute("ALTER TABLE ours ADD extra text DEFAULT 'old'")
        copy.execute(f"CREATE SUBSCRIPTION s CONNECTION '{primary.conninfo()}' PUBLICATION p")
        copy.wait_until("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel")
        decodes = replica.info.server_version >= 160000
        if decodes:
            with ThreadPoolExecutor(1) as pool:
                starting = pool.submit(start_decoding, replica)
                while not starting.done():
                    db.execute("SELECT pg_log_standby_snapshot(), pg_sleep(0.05)")
                starting.result()

        assert list(change_both(db))
        standby.catch_up(primary)
        assert_same(replica)
        assert replica.rows("SELECT pg_check_visible('ours')") == []
        assert not decodes or assert_same_changes(replica)
        copy.wait_until("SELECT count(*) = 0 FROM ours WHERE id = 606")
        rows = "SELECT id, key, tag, body, doc, extra FROM {} ORDER BY id"
        assert copy.rows(rows.format("ours")) == db.rows(rows.format("twin"))
        copy.execute("DROP SUBSCRIPTION s")
    primary.restart("immediate")
    with primary.connect() as db:
        assert_same(db)
