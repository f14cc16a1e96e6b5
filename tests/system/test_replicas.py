"""Standbys and logical subscribers answer as their primary does."""

import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.system import live_table as live
from tests.system import search_table as st
from tests.system.plans import rows_through

ROWS = 12_000  # enough that a scan has not read every page when it returns its first row
SCAN = "DECLARE c CURSOR FOR SELECT id FROM docs WHERE body ||| 'all'"
PLAIN_INDEX_SCAN = live.INDEXED | {"winnow.enable_pushdown": "off", "enable_bitmapscan": "off"}
OWNER = 24  # its place in a page
PUBLISHED_XID = 72  # its place in the index's file


@pytest.fixture
def primary(make_cluster):
    primary = make_cluster({"winnow.background_merge": "off", "wal_level": "logical"})
    with primary.connect() as db:
        live.create(db, ROWS, "target_segment_count = 3")
    return primary


def rewrite_twice(db):
    """The second merge would write where the segments lay before the first."""
    for target in (2, 1):
        live.insert(db, 100_000 + target, 1)
        db.execute(f"ALTER INDEX docs_idx SET (target_segment_count = {target})")
        db.execute("SELECT winnow.merge('docs_idx')")


def test_a_standby_never_reads_reused_pages_and_works_after_promotion(primary, make_cluster):
    standby = make_cluster(primary=primary)
    with primary.connect() as db, standby.connect() as replica:
        with replica.settings(PLAIN_INDEX_SCAN):
            assert scan_across_reuse(primary, db, standby, replica) == list(range(1, ROWS + 1))
        assert live.count(replica) == ROWS + 2

        with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
            replica.execute("SELECT winnow.merge('docs_idx')")
        db.execute("DELETE FROM docs WHERE id > 500")
        db.execute("VACUUM docs")
        live.insert(db, 200_000, 10)
        standby.catch_up(primary)
        live.check(replica)
        standby.promote()
        live.insert(replica, 300_000, live.ROWS_PER_SEAL)
        replica.execute("SELECT winnow.merge('docs_idx')")
        assert live.count(replica) == 510 + live.ROWS_PER_SEAL
        live.check(replica)


def test_a_standby_ranks_sorts_and_counts_with_the_scans_of_its_primary(make_cluster):
    primary = make_cluster({"winnow.background_merge": "off"})
    standby = make_cluster(primary=primary)
    with primary.connect() as db, standby.connect() as replica:
        st.create_types(db)
        db.execute(f"CREATE TABLE t {st.COLUMNS}")
        st.load(db, "t", range(2000), seed=1)
        db.execute(f"CREATE INDEX ON t USING winnow {st.INDEXED}")
        db.execute("VACUUM ANALYZE t")
        st.load(db, "t", range(2000, 2100), seed=2)
        db.execute("DELETE FROM t WHERE id % 300 = 0")
        standby.catch_up(primary)
        found = "FROM t WHERE body ||| 'runs cat' AND votes > 5"
        for query in (
            f"SELECT id, winnow.score(id), winnow.snippet(body) {found} ORDER BY 2 DESC, 1 LIMIT 9",
            f"SELECT id {found} ORDER BY at DESC NULLS LAST, id LIMIT 9",
            f"SELECT count(*) {found}",
            f"SELECT source, count(*) {found} GROUP BY 1 ORDER BY 1",
        ):
            assert rows_through(replica, "custom", query) == st.plain_rows(db, query)


def scan_across_reuse(primary, db, standby, replica):
    with replica.transaction():
        replica.execute(SCAN)
        found = replica.column("FETCH 1 FROM c")
        rewrite_twice(db)
        standby.catch_up(primary)
        return found + replica.column("FETCH ALL FROM c")


@pytest.mark.parametrize("slot", ["", "standby"])
def test_feedback_keeps_the_pages_that_a_standby_needs(primary, make_cluster, slot):
    with primary.connect() as db:
        db.execute("SELECT pg_create_physical_replication_slot('standby')")
        standby = make_cluster({"hot_standby_feedback": "on", "primary_slot_name": slot}, primary)
        db.wait_until(
            "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE backend_xmin IS NOT NULL) "
            "OR EXISTS (SELECT FROM pg_replication_slots WHERE xmin IS NOT NULL)"
        )
        with standby.connect() as replica, replica.settings(PLAIN_INDEX_SCAN):
            replica.execute("SET temp_file_limit = 0")  # a retry would copy segments
            found = scan_across_reuse(primary, db, standby, replica)
        assert sorted(found) == list(range(1, ROWS + 1))


def test_a_standby_that_has_left_holds_no_pages_back(primary, make_cluster):
    standby = make_cluster({"hot_standby_feedback": "on"}, primary)
    with primary.connect() as db:
        db.wait_until("SELECT count(backend_xmin) = 1 FROM pg_stat_replication")
        standby.stop()
        db.wait_until("SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'walsender'")
        fresh = live.size(db)
        rewrite_twice(db)
        assert live.size(db) < 2.2 * fresh
        db.execute("SET winnow.background_merge = on")
        db.execute("DELETE FROM docs WHERE id > 500")
        db.execute("VACUUM docs")
        db.wait_until("SELECT pg_relation_size('docs_idx') < %s", [fresh / 2], seconds=30)


def test_pages_that_pass_to_an_older_file_are_not_taken_for_damage(make_cluster):
    """A long merge's output is older than the segments that its nested merges free."""
    primary = make_cluster()
    standby = make_cluster(primary=primary)
    with ThreadPoolExecutor(1) as pool, primary.connect() as db, standby.connect() as replica:
        live.make_a_long_job(db)
        live.seal_times(db, 1)
        db.execute("SELECT pg_advisory_lock(hashtext('merge: inputs open'))")
        merger = primary.connect()
        merger.execute("SET winnow.pause_points = on")
        merge = pool.submit(merger.execute, "SELECT winnow.merge('docs_idx')")
        with closing(merger), replica.settings(PLAIN_INDEX_SCAN):
            live.wait_until_paused(db)
            live.go_on(db, "merge: inputs open", "file: blocks taken")
            live.seal_times(db, 20, first=200_000)
            standby.catch_up(primary)
            with replica.transaction(force_rollback=True):
                rows = replica.value("SELECT count(id) FROM docs")
                replica.execute(SCAN)
                replica.execute("FETCH 1 FROM c")
                live.go_on(db, "file: blocks taken", "reuse: unlisted")
                live.go_on(db, "reuse: unlisted", "merge: output written")
                standby.catch_up(primary)
                assert len(replica.rows("FETCH ALL FROM c")) == rows - 1
            db.execute("SELECT pg_advisory_unlock_all()")
            merge.result()


def test_a_standby_does_not_take_damage_for_a_conflict(primary, make_cluster):
    standby = make_cluster({"ignore_checksum_failure": "on"}, primary)
    with standby.connect() as replica:
        path = standby.data / replica.value("SELECT pg_relation_filepath('docs_idx')")
    standby.stop()
    with path.open("r+b") as file:
        file.seek(10 * 8192 + OWNER)
        file.write(struct.pack("<Q", 1000))
    standby.start()
    with standby.connect() as replica, pytest.raises(psycopg.errors.IndexCorrupted):
        replica.execute("SELECT winnow.verify('docs_idx')")


def test_a_publication_is_dated_after_every_commit_that_is_replayed_before_it(cluster, db):
    live.create(db)
    seal = "INSERT INTO docs (body) VALUES (repeat('filler ', 25000))"
    with live.paused(cluster, db.info.dbname, "publish: id read", seal) as future:
        committed = db.value("SELECT txid_current()")
    future.result()
    db.execute("CHECKPOINT")
    file = cluster.data / db.value("SELECT pg_relation_filepath('docs_idx')")
    (published,) = struct.unpack_from("<Q", file.read_bytes(), PUBLISHED_XID)
    assert committed < published <= db.value("SELECT txid_current()")


def test_a_logical_subscriber_keeps_its_index_current(make_cluster):
    publisher = make_cluster({"wal_level": "logical"})
    with publisher.connect() as source, make_cluster().connect() as copy:
        for db in (source, copy):
            live.create(db)
            db.execute("ALTER TABLE docs ADD PRIMARY KEY (id)")
        live.insert(source, 1, 500)
        source.execute("CREATE PUBLICATION docs FOR TABLE docs")
        copy.execute(
            f"CREATE SUBSCRIPTION docs CONNECTION '{publisher.conninfo()}' PUBLICATION docs"
        )
        copy.wait_until("SELECT count(*) = 500 FROM docs")
        live.insert(source, 1001, 2 * live.ROWS_PER_SEAL)
        source.execute("DELETE FROM docs WHERE id % 7 = 0")
        source.execute("UPDATE docs SET body = 'changed' WHERE id % 10 = 0")
        copy.wait_until("SELECT count(*) > 0 FROM docs WHERE body = 'changed'")
        for words in ("all", "changed", "t1"):
            assert live.count(copy, words) == live.count(source, words) > 0
        live.check(copy)
