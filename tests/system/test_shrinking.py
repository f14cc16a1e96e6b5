"""After VACUUM or winnow.merge, the worker cuts a file that is mostly free down to its contents."""

from contextlib import closing

import pytest

from tests.system import live_table as live

NO_WORKER = """SELECT count(*) = 0 FROM pg_stat_activity
               WHERE backend_type = 'winnow merge worker' AND datname = current_database()"""
SNUG = """SELECT pg_relation_size('docs_idx') <= 1.2 * sum(bytes) + 16 * 8192
          FROM winnow.segments('docs_idx')"""
SCAN = "DECLARE c CURSOR FOR SELECT id FROM docs WHERE body ||| 'all'"
KEPT = 300
REQUESTS = 32 + 466  # their place in the index's file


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


def test_vacuum_truncate_off_keeps_the_file(cluster, db):
    hollow_out(db)
    db.execute("ALTER TABLE docs SET (vacuum_truncate = off)")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET winnow.pause_points = on")
    db.execute("SELECT pg_advisory_lock(hashtext('worker: merging'))")
    db.execute("VACUUM docs")
    db.execute("CHECKPOINT")
    file = cluster.data / db.value("SELECT pg_relation_filepath('docs_idx')")
    assert file.read_bytes()[REQUESTS] == 0
    assert db.value(NO_WORKER)


def test_the_file_is_cut_only_once_its_readers_have_left_and_none_waits_meanwhile(db, connect):
    hollow_out(db)
    reader = connect()
    with reader.transaction(), reader.settings(live.INDEXED):
        reader.execute(SCAN)
        found = reader.column("FETCH 1 FROM c")
        segment, size = db.value("SELECT id FROM winnow.segments('docs_idx')"), live.size(db)
        db.execute("VACUUM (TRUNCATE false) docs")
        db.wait_until("SELECT id <> %s FROM winnow.segments('docs_idx')", [segment])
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
