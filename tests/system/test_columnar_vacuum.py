"""VACUUM packs a columnar table's rows and deletes its empty groups, whatever interrupts it."""

import psycopg
import pytest

from tests.system.live_table import paused
from tests.system.twin_tables import ROWS, assert_same, both, make_twins, packing, toast_of

STEPS = [
    "sweep: groups listed",
    "group: entry written",
    "pack: group written",
    "pack: page replaced",
    "sweep: chunks removed",
]

DEAD = "SELECT pg_stat_get_dead_tuples(%s::regclass)"
USE_TRANSACTION_IDS = """DO $$ BEGIN FOR n IN 1..100000 LOOP
                           PERFORM pg_current_xact_id(); ROLLBACK;
                         END LOOP; END $$"""


def cancel(db, running):
    db.execute("SELECT pg_cancel_backend(pid) FROM pg_locks WHERE NOT granted")
    assert isinstance(running.exception(), psycopg.errors.QueryCanceled)


def assert_no_group_is_left_over(db):
    """Every group that has chunks or an entry has rows. The table has no dictionary."""
    stored = db.rows(f"""SELECT count(DISTINCT chunk_id::int8) FILTER (WHERE chunk_id > 2),
                                count(*) FILTER (WHERE chunk_id = 1) FROM {toast_of(db)}""")
    assert stored == [(packing(db)[2],) * 2]


def test_vacuum_packs_single_inserts_into_the_space_that_it_frees(db):
    make_twins(db, 0)
    for first in range(0, 3000, 300):
        loop = f"""DO $$ BEGIN FOR n IN {first}..{first + 299} LOOP
                     INSERT INTO T {ROWS.format("n", "n")}; COMMIT;
                   END LOOP; END $$"""
        both(db, loop)
        db.execute("VACUUM ours")
    assert packing(db)[0] > 2700
    assert_same(db)
    assert db.value("SELECT pg_table_size('ours') < 0.7 * pg_table_size('twin')")


def test_vacuum_repacks_sparse_groups_and_deletes_empty_ones(db):
    make_twins(db, 5000)
    both(db, "DELETE FROM T WHERE id % 10 > 0")
    db.execute("VACUUM ours")
    assert packing(db) == (500, 0, 1)
    assert_no_group_is_left_over(db)
    assert_same(db)
    db.execute("DELETE FROM ours")
    db.execute("VACUUM ours")
    assert db.value(f"SELECT pg_relation_size('{toast_of(db)}')") == 0


def test_survivors_are_repacked_although_their_indexes_are_not_vacuumed(db):
    """VACUUM skips the indexes of its own accord when few pages have dead rows."""
    make_twins(db, 5000)
    db.execute("CREATE INDEX ON ours (id)")
    both(db, "DELETE FROM T WHERE id % 10 > 0")
    db.execute("VACUUM (INDEX_CLEANUP off) ours")
    assert packing(db)[2] == 1
    assert_no_group_is_left_over(db)
    assert_same(db)


def test_vacuum_merges_small_groups_and_leaves_the_last_alone(db):
    make_twins(db, 0)
    with db.settings({"winnow.pack_every_row": "on"}):
        for first in range(0, 100, 5):
            both(db, "INSERT INTO T" + ROWS.format(first, first + 4))
    assert packing(db) == (100, 0, 20)
    listed = f"SELECT chunk_seq FROM {toast_of(db)} WHERE chunk_id = 1"
    db.execute("VACUUM ours")
    merged = db.value(listed)
    db.execute("VACUUM ours")
    assert db.value(listed) == merged
    assert_same(db)


def test_a_sweep_under_readers_leaves_rows_that_can_be_frozen(cluster, db):
    make_twins(db, 5000)
    toast = toast_of(db)
    db.execute(f"VACUUM FREEZE {toast}")
    both(db, "DELETE FROM T WHERE id < 3000")
    vacuum = "VACUUM (PROCESS_TOAST false) ours"
    with paused(cluster, db.info.dbname, "sweep: chunks removed", vacuum) as running:
        db.execute("SELECT pg_current_xact_id()")  # snapshots now start after VACUUM's id
        db.execute(f"SELECT count(*) FROM {toast}")
        assert_same(db)
        db.execute("SET lock_timeout = '5s'")
        db.execute(f"VACUUM FREEZE {toast}")  # neither waits for the other
    running.result()
    db.execute(f"VACUUM FREEZE {toast}")
    assert_no_group_is_left_over(db)
    assert_same(db)


@pytest.mark.parametrize("step", STEPS[:4])
def test_rows_may_change_and_arrive_while_they_are_packed(cluster, db, step):
    make_twins(db, 3000)
    both(db, "DELETE FROM T WHERE id > 500 AND id % 3 > 0")
    with paused(cluster, db.info.dbname, step, "VACUUM ours") as running:
        both(db, "UPDATE T SET tag = 'new' WHERE id % 4 = 0; DELETE FROM T WHERE id % 4 = 1")
        assert_same(db)  # prunes the pages, so that line pointers are used again
        both(db, "UPDATE T SET tag = 'newer' WHERE id % 8 = 0")
        both(db, "INSERT INTO T" + ROWS.format(4001, 4600))
    running.result()
    assert_same(db)
    db.execute("VACUUM ours")
    assert_same(db)
    assert_no_group_is_left_over(db)


def test_a_vacuum_may_be_cancelled_or_killed_at_every_step(make_cluster):
    primary = make_cluster({"wal_consistency_checking": "heap, heap2"})
    with primary.connect() as db:
        make_twins(db, 0)
    standby = make_cluster(primary=primary)

    for turn, step in enumerate(STEPS * 2):
        with primary.connect() as db:
            both(db, "INSERT INTO T" + ROWS.format(turn * 1000, turn * 1000 + 699))
            both(db, f"DELETE FROM T WHERE id % 10 > 2 OR id < {turn * 1000 - 1000}")
            with paused(primary, "postgres", step, "VACUUM ours") as running:
                if turn < len(STEPS):
                    cancel(db, running)
                else:
                    primary.kill()
                assert isinstance(running.exception(), psycopg.OperationalError)
        if turn >= len(STEPS):
            primary.start()
        with primary.connect() as db:
            assert_same(db)
            db.execute("VACUUM ours")
            assert packing(db)[1] < 64
        standby.catch_up(primary)
        for server in (primary, standby):
            with server.connect() as db:
                assert_same(db)
                assert_no_group_is_left_over(db)


def test_a_cancelled_sweep_leaves_dead_rows_for_autovacuum_to_see(cluster, db):
    make_twins(db, 3000)
    db.execute("DELETE FROM ours; SELECT pg_stat_force_next_flush()")
    with paused(cluster, db.info.dbname, "sweep: chunks removed", "VACUUM ours") as running:
        cancel(db, running)
    db.wait_until(DEAD + " = 3000 - 256", ["ours"])
    db.wait_until(DEAD + " > 10", [toast_of(db)])
    db.execute("VACUUM ours")
    db.execute("SELECT pg_stat_force_next_flush()")
    assert db.value(DEAD, ["ours"]) == 0


def test_a_sweep_clears_a_standbys_visibility_map_when_the_primarys_is_clear(make_cluster):
    primary = make_cluster()
    with primary.connect() as db:
        db.execute("CREATE EXTENSION pg_visibility")
        make_twins(db, 3000)
        toast = toast_of(db)
        db.execute(f"VACUUM FREEZE {toast}")
        path = db.value("SELECT pg_relation_filepath(%s)", [toast])
    standby = make_cluster(primary=primary)
    primary.stop()
    (primary.data / f"{path}_vm").unlink()  # as if its bits were cleared, and the record lost
    primary.start()
    with primary.connect() as db:
        db.execute("DELETE FROM ours")
        db.execute("VACUUM (PROCESS_TOAST false) ours")
        db.execute("SELECT pg_switch_wal()")
    standby.catch_up(primary)
    with standby.connect() as db:
        bits = f"SELECT all_visible FROM pg_visibility('{toast}') WHERE NOT pd_all_visible"
        assert set(db.column(bits)) == {False}


def test_autovacuum_makes_up_for_rows_that_were_left_plain(make_cluster):
    cluster = make_cluster({"autovacuum_naptime": "1s"})
    with cluster.connect() as db:
        db.execute("""CREATE TABLE ours (id int UNIQUE, body text) USING winnow_columnar WITH (
                        autovacuum_vacuum_insert_threshold = 0,
                        autovacuum_vacuum_insert_scale_factor = 0);
                      INSERT INTO ours SELECT i, md5(i::text) FROM generate_series(1, 3000) AS i
                      ON CONFLICT DO NOTHING""")
        with paused(cluster, "postgres", "sweep: groups listed", "VACUUM ours") as running:
            cancel(db, running)
        db.execute("INSERT INTO ours VALUES (0, md5('0'))")
        db.execute("SELECT pg_stat_force_next_flush()")
        assert packing(db)[0] == 0
        cluster.configure({"autovacuum": "on"})
        db.wait_until("SELECT max(packed_rows) > 2800 FROM winnow.compression('ours')")


@pytest.mark.parametrize("kept", ["false", "id % 10 = 0"])
@pytest.mark.parametrize("mishap", ["cancel", "crash"])
def test_autovacuum_finishes_what_a_vacuum_left_although_analyze_ran(make_cluster, mishap, kept):
    cluster = make_cluster({"autovacuum_naptime": "1s"})
    with cluster.connect() as db:
        make_twins(db, 5000)
        both(db, f"DELETE FROM T WHERE NOT {kept}")
        with paused(cluster, "postgres", "sweep: groups listed", "VACUUM ours") as running:
            if mishap == "cancel":
                cancel(db, running)
            else:
                cluster.kill()
    if mishap == "crash":
        cluster.start()
    with cluster.connect() as db:
        db.execute("ANALYZE ours")
        db.execute("SELECT pg_stat_force_next_flush()")
        assert db.value(DEAD, ["ours"]) >= 4500
        cluster.configure({"autovacuum": "on"})
        db.wait_until(f"SELECT count(*) <= 1 FROM {toast_of(db)} WHERE chunk_id = 1")
        db.wait_until(DEAD + " = 0", ["ours"])
        db.execute("ANALYZE ours")
        db.execute("SELECT pg_stat_force_next_flush()")
        assert db.value(DEAD, ["ours"]) == 0
        assert_no_group_is_left_over(db)
        assert_same(db)


def test_an_autovacuum_that_prevents_wraparound_frees_groups(make_cluster):
    cluster = make_cluster({"autovacuum_naptime": "1s", "autovacuum_freeze_max_age": 100_000})
    with cluster.connect() as db:
        make_twins(db, 5000)
        both(db, "DELETE FROM T WHERE id % 10 > 0")
        db.execute("ALTER TABLE ours SET (autovacuum_enabled = off)")
        cluster.configure({"autovacuum": "on"})
        db.execute(USE_TRANSACTION_IDS)
        db.wait_until(f"SELECT count(*) = 1 FROM {toast_of(db)} WHERE chunk_id = 1")
        assert_same(db)


def test_the_index_that_a_failed_reindex_left_does_not_stop_packing(db, connect):
    make_twins(db, 1000)
    toast, blocker = toast_of(db), connect()
    blocker.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    with db.settings({"lock_timeout": "50ms"}), pytest.raises(psycopg.errors.LockNotAvailable):
        db.execute(f"REINDEX TABLE CONCURRENTLY {toast}")
    blocker.execute("COMMIT")
    assert db.value(f"SELECT count(*) FROM pg_index WHERE indrelid = '{toast}'::regclass") == 2
    both(db, "INSERT INTO T" + ROWS.format(1001, 2000))
    assert packing(db) == (2000 - 512, 512, 2)
    both(db, "DELETE FROM T WHERE id % 10 > 0")
    db.execute("VACUUM ours")
    assert packing(db) == (200, 0, 1)
    assert_same(db)


def test_survivors_are_repacked_although_they_have_become_narrow(db):
    db.execute("""CREATE TABLE ours USING winnow_columnar AS
                  SELECT i, md5(i::text) AS dropped FROM generate_series(1, 5000) AS i;
                  ALTER TABLE ours DROP dropped; DELETE FROM ours WHERE i % 10 > 0""")
    db.execute("VACUUM ours")
    assert packing(db)[2] == 1
    assert db.value("SELECT sum(i) FROM ours") == sum(range(10, 5001, 10))


def test_a_dictionary_is_deleted_once_its_writer_has_abandoned_it(cluster, db):
    db.execute("CREATE TABLE ours (body text) USING winnow_columnar")
    load = """INSERT INTO ours
              SELECT repeat(md5((i % 999)::text), 20) || i FROM generate_series(1, 6000) AS i"""
    values = f"SELECT count(DISTINCT chunk_id::int8) FROM {toast_of(db)} WHERE chunk_id > 3"
    with paused(cluster, db.info.dbname, "dictionary: chunks written", load) as running:
        written = db.value(values)
        db.execute("VACUUM ours")
        assert db.value(values) == written
        cancel(db, running)
    db.execute("VACUUM ours")
    assert db.value(f"SELECT count(*) FROM {toast_of(db)}") == 0
    db.execute(load)
    db.execute("VACUUM ours")
    assert db.value(values) == packing(db)[2] + 1
    with cluster.connect(db.info.dbname) as cold:
        cold.execute("SELECT winnow.verify('ours')")


def test_packing_and_sweeping_stop_only_when_transaction_ids_run_out(make_cluster):
    ages = dict.fromkeys(("autovacuum_freeze_max_age", "vacuum_failsafe_age"), 100_000)
    with make_cluster(ages).connect() as db:
        make_twins(db, 200)
        db.execute("CREATE TABLE emptied (LIKE ours) USING winnow_columnar")
        db.execute("INSERT INTO emptied" + ROWS.format(1, 1000) + "; DELETE FROM emptied")
        db.execute("CREATE DATABASE half_dropped")
        db.execute("BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'keeps it old'")
        db.execute(USE_TRANSACTION_IDS)
        notices = {}
        db.add_notice_handler(lambda n: notices.update({n.message_primary: n.message_detail}))
        db.execute("VACUUM VERBOSE ours, emptied")
        detail = notices['table "emptied": packed 0 rows, deleted 0 column groups']
        assert detail == "A database is older than vacuum_failsafe_age."
        assert packing(db)[0] == 0
        db.execute("ANALYZE emptied")
        db.wait_until(DEAD + " >= 1000 - 256", ["emptied"])

        oldest = db.value("SELECT max(age(datfrozenxid)) FROM pg_database")
        db.execute("""UPDATE pg_database SET datconnlimit = -2, datfrozenxid = '3'
                      WHERE datname = 'half_dropped'""")
        with db.settings({"vacuum_failsafe_age": oldest + 100}):
            db.execute("VACUUM VERBOSE ours, emptied")
        assert 'table "emptied": packed 0 rows, deleted 1 column groups' in notices
        assert packing(db)[0] == 200
