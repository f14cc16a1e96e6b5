"""After VACUUM or winnow.merge, the worker cuts a file that is mostly free down to its contents."""

from contextlib import closing

import pytest

from tests.system import live_table as live

WORKER = """FROM pg_stat_activity
            WHERE backend_type = 'winnow merge worker' AND datname = current_database()"""
NO_WORKER = f"SELECT count(*) = 0 {WORKER}"
NEXT_XID = "SELECT txid_snapshot_xmax(txid_current_snapshot())"
SNUG = """SELECT pg_relation_size('docs_idx') <= 1.2 * sum(bytes) + 16 * 8192
          FROM winnow.segments('docs_idx')"""
SCAN = "DECLARE c CURSOR FOR SELECT id FROM docs WHERE body ||| 'all'"
KEPT = 300
REQUESTS = 32 + 466  # their place in the index's file
MERGE, SHRINK = 1, 2


def hollow_out(db):
    """Leaves a small segment and the pending list at the end of a file that is otherwise free."""
    with db.settings({"winnow.background_merge": "off"}):
        live.create(db, 12_000, "target_segment_count = 1")
        live.insert(db, 100_000, KEPT)
        db.execute("DELETE FROM docs WHERE id < 100000")
        db.execute("VACUUM (TRUNCATE false) docs")
    assert not db.value(SNUG)


def wait_until_snug(db):
    db.wait_until(SNUG, seconds=30)
    db.wait_until(NO_WORKER)


def requests(cluster, db):
    db.execute("CHECKPOINT")
    file = cluster.data / db.value("SELECT pg_relation_filepath('docs_idx')")
    return file.read_bytes()[REQUESTS] & (MERGE | SHRINK)


def hold_the_worker(db, point):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET winnow.pause_points = on")
    db.execute("SELECT pg_advisory_lock(hashtext(%s))", [point])
    db.execute("VACUUM (TRUNCATE false) docs")
    live.wait_until_paused(db)


@pytest.mark.parametrize("command", ["VACUUM docs", "SELECT winnow.merge('docs_idx')"])
def test_the_file_shrinks_and_grows_again(db, command):
    hollow_out(db)
    live.insert(db, 200_000, 5)
    live.check(db)
    db.execute(command)
    wait_until_snug(db)
    for rows in (1, live.ROWS_PER_SEAL):
        live.insert(db, 300_000 + rows, rows)
        live.check(db)


def test_a_merge_gives_its_room_back_where_there_is_no_standby(db):
    live.create(db, 30_000, "target_segment_count = 4")
    db.execute("ALTER INDEX docs_idx SET (target_segment_count = 2)")
    db.execute("SELECT winnow.merge('docs_idx')")
    wait_until_snug(db)


def test_a_temporary_index_shrinks_unless_it_is_being_read(db):
    live.create(db, 12_000, kind="TEMPORARY")
    live.insert(db, 100_000, 1)
    with db.transaction(), db.settings(live.INDEXED):
        db.execute(SCAN)
        db.execute("FETCH 1 FROM c")
        db.execute("SELECT winnow.merge('docs_idx')")
        assert len(db.rows("FETCH ALL FROM c")) == 12_000
    assert not db.value(SNUG)
    db.execute("DELETE FROM docs WHERE id > 300")
    db.execute("VACUUM docs")
    assert db.value(SNUG)
    live.insert(db, 200_000, live.ROWS_PER_SEAL)
    live.check(db)


def test_vacuum_truncate_off_keeps_the_file(cluster, db):
    hollow_out(db)
    db.execute("ALTER TABLE docs SET (vacuum_truncate = off)")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET winnow.pause_points = on")
    db.execute("SELECT pg_advisory_lock(hashtext('shrink: copy written'))")
    db.execute("VACUUM docs")
    assert requests(cluster, db) == 0
    assert db.value(NO_WORKER)


def test_the_tables_option_overrides_the_setting(cluster, db):
    if db.value("SELECT current_setting('vacuum_truncate', true)") is None:
        pytest.skip("the setting is new in PostgreSQL 18")
    hollow_out(db)
    db.execute("SET vacuum_truncate = off")
    db.execute("ALTER TABLE docs SET (fillfactor = 90)")
    db.execute("VACUUM docs")
    assert (requests(cluster, db), db.value(SNUG)) == (0, False)
    db.execute("ALTER TABLE docs SET (vacuum_truncate = on)")
    db.execute("VACUUM docs")
    wait_until_snug(db)


def test_turning_vacuum_truncate_off_stops_a_cut_that_is_under_way(cluster, db):
    hollow_out(db)
    hold_the_worker(db, "shrink: copy written")
    db.execute("ALTER TABLE docs SET (vacuum_truncate = off)")
    db.execute("SELECT pg_advisory_unlock_all()")
    db.wait_until(NO_WORKER)
    assert (requests(cluster, db), db.value(SNUG)) == (0, False)


def test_a_merge_runs_between_two_moves(db):
    hollow_out(db)
    hold_the_worker(db, "shrink: copy written")
    with db.settings({"winnow.background_merge": "off"}):
        live.insert(db, 200_000, 20 * live.ROWS_PER_SEAL)
    piled_up = len(live.segments(db))
    # The worker gets the lock that it is waiting for, and stops at its next move.
    db.execute(
        "SELECT pg_advisory_unlock_all(), pg_advisory_lock(hashtext('shrink: copy written'))"
    )
    db.wait_until("SELECT count(*) < %s FROM winnow.segments('docs_idx')", [piled_up], seconds=30)
    db.execute("SELECT pg_advisory_unlock_all()")
    db.wait_until(NO_WORKER)
    live.check(db)


def test_a_long_move_merges_the_segments_that_are_sealed_before_and_during_it(db):
    live.create(db, 32_000, "target_segment_count = 8")
    db.execute("DELETE FROM docs WHERE ctid < %s::tid", [f"({live.segments(db)[-1][2]},0)"])
    hold_the_worker(db, "leaks: searching")
    db.execute("SET winnow.background_merge = off")
    before = [docs for docs, *_ in live.segments(db)]
    live.seal_times(db, 32)
    live.go_on(db, "leaks: searching", "shrink: room reserved")
    live.seal_times(db, 20, first=200_000)
    live.go_on(db, "shrink: room reserved", "shrink: copy written")
    assert [docs for docs, *_ in live.segments(db)] == [*before, 32, 20]
    db.execute("SELECT pg_advisory_unlock_all()")
    db.wait_until(NO_WORKER)
    live.check(db)


def test_the_next_worker_takes_over_from_one_that_left(cluster, db):
    hollow_out(db)
    hold_the_worker(db, "shrink: copy written")
    db.execute(f"SELECT pg_terminate_backend(pid, 30000) {WORKER}")
    db.execute("SELECT pg_advisory_unlock_all()")
    assert requests(cluster, db) == SHRINK
    live.create(db, name="other")
    for n in range(12):  # until it needs a merge
        live.insert(db, n * live.ROWS_PER_SEAL, live.ROWS_PER_SEAL, "other")
    wait_until_snug(db)
    assert requests(cluster, db) == 0
    live.check(db)


def test_the_cut_does_not_wait_for_a_synchronous_standby(make_cluster):
    primary = make_cluster()
    with primary.connect() as db:
        db.execute("SET synchronous_commit = local; SET lock_timeout = '20s'")
        primary.configure({"synchronous_standby_names": "nobody", "synchronous_commit": "on"})
        db.wait_until("SELECT current_setting('synchronous_standby_names') = 'nobody'")
        hollow_out(db)
        db.execute("VACUUM (TRUNCATE false) docs")
        wait_until_snug(db)
        live.check(db)


def test_the_cut_waits_for_a_snapshot_that_a_standby_has_reported(make_cluster):
    primary = make_cluster()
    with primary.connect() as db:
        hollow_out(db)
        feedback = {"hot_standby_feedback": "on", "wal_receiver_status_interval": 1}
        standby = make_cluster(feedback | {"max_standby_streaming_delay": 0}, primary)
        with standby.connect() as replica, replica.transaction():
            replica.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            assert replica.value("SELECT count(*) FROM docs") == KEPT
            db.wait_until("SELECT count(backend_xmin) = 1 FROM pg_stat_replication")
            size, xid = live.size(db), db.value(NEXT_XID)
            db.execute("VACUUM (TRUNCATE false) docs")
            db.wait_until(f"SELECT ({NEXT_XID}) > %s", [xid])  # the worker's, to wait or to cut
            db.execute("SELECT pg_sleep(0.5)")
            standby.catch_up(primary)
            assert (live.count(replica), live.size(db)) == (KEPT, size)
        wait_until_snug(db)


def test_the_file_is_cut_only_once_its_readers_have_left_and_none_waits_meanwhile(db, connect):
    hollow_out(db)
    reader = connect()
    with reader.transaction(), reader.settings(live.INDEXED):
        reader.execute(SCAN)
        found = reader.column("FETCH 1 FROM c")
        segment, size = db.value("SELECT id FROM winnow.segments('docs_idx')"), live.size(db)
        db.execute("VACUUM (TRUNCATE false) docs")
        db.wait_until("SELECT id <> %s FROM winnow.segments('docs_idx')", [segment])
        db.wait_until(f"SELECT (state, query) = ('idle', 'waiting to shrink docs_idx') {WORKER}")
        db.wait_until(
            "SELECT count(*) = 0 FROM pg_locks WHERE relation = 'docs_idx'::regclass "
            "AND mode = 'ShareUpdateExclusiveLock'"
        )
        assert (live.count(db), live.size(db)) == (KEPT, size)
        live.insert(db, 200_000, 1)
        assert len(found + reader.column("FETCH ALL FROM c")) == KEPT
    wait_until_snug(db)
    live.check(db)


@pytest.mark.parametrize("point", ["copy written", "end free", "truncated"])
def test_a_kill_while_shrinking_loses_nothing_here_or_on_a_standby(make_cluster, point):
    primary = make_cluster({"wal_consistency_checking": "generic"})
    standby = make_cluster(primary=primary)
    with closing(primary.connect()) as db:
        hollow_out(db)
        hold_the_worker(db, f"shrink: {point}")
        primary.kill()
    primary.start()
    with primary.connect() as db:
        live.check(db)
        db.execute("VACUUM docs")
        wait_until_snug(db)
        live.insert(db, 200_000, 10)
        standby.catch_up(primary)
        with standby.connect() as replica:
            assert (live.count(replica), live.size(replica)) == (KEPT + 10, live.size(db))
            live.check(replica)


def test_a_temporary_index_is_not_cut_under_a_cursor_that_reads_its_word_counts(db):
    """After so many words the counts come from fixed segments, of an index that is not open."""
    live.create(db, 24_000, "target_segment_count = 1", kind="TEMPORARY")
    with db.settings({"winnow.background_merge": "off"}):  # which leaves room at the file's start
        db.execute("ALTER INDEX docs_idx SET (target_segment_count = 2)")
        db.execute("SELECT winnow.merge('docs_idx')")
    many = "(SELECT string_agg((100000 * (i + 1) + n)::text, ' ') FROM generate_series(1, 20000) n)"
    words = f"'all ' || CASE WHEN i = 0 THEN {many} ELSE 'h' || i END"
    with db.settings(live.PLAIN), db.transaction():
        db.execute(f"""
            DECLARE scores CURSOR FOR
            SELECT score FROM (SELECT {words} AS words FROM generate_series(0, 3) i OFFSET 0) q,
            LATERAL (SELECT winnow.score(id) FROM docs WHERE body ||| words LIMIT 1) s""")
        db.execute("FETCH 2 FROM scores")
        db.execute("ALTER INDEX docs_idx SET (target_segment_count = 1)")
        db.execute("SELECT winnow.merge('docs_idx')")
        assert len(db.rows("FETCH ALL FROM scores")) == 2
