"""Builds, seals and merges leave segments and the file in the shape that the manual promises."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.system import live_table as live

WORKERS = """SELECT count(*) FROM pg_stat_activity
             WHERE backend_type = 'winnow merge worker' AND datname = current_database()"""
WHILE_CHECKING = ("worker: merging", "merge: inputs open")
WHILE_WRITING = ("merge: inputs open", "merge: output written")


def disjoint(segments):
    return all(a[3] < b[2] for a, b in itertools.pairwise(segments))


def heap_fetches(db, query):
    with db.settings(live.INDEXED):
        (scan,) = [node for node in db.plan_nodes(query) if "Heap Fetches" in node]
    return scan["Heap Fetches"]


def test_a_build_in_little_memory_spills_and_still_meets_its_target(cluster, db):
    live.create(db, 20_000)
    db.execute("DROP INDEX docs_idx")
    db.execute("SET maintenance_work_mem = '1MB'; SET log_temp_files = 0")
    offset = cluster.log_file.stat().st_size
    live.index(db, "target_segment_count = 2")
    assert cluster.log(offset).count("temporary file") >= 4
    segments = live.segments(db)
    assert len(segments) == 2
    assert disjoint(segments)
    assert live.size(db) <= db.value(
        "SELECT sum(bytes) + 5 * 8192 FROM winnow.segments('docs_idx')"
    )
    db.execute("SELECT winnow.verify('docs_idx')")


def test_a_build_keeps_to_maintenance_work_mem(db, connect):
    db.execute(live.WORDS)
    db.execute("CREATE TABLE docs (id bigint, body text, votes int, tag text)")
    db.execute(
        "INSERT INTO docs SELECT n, (SELECT string_agg(md5(n || ' ' || k), ' ') "
        "FROM generate_series(1, 30) k) FROM generate_series(1, 12000) n"
    )

    def peak_private_kilobytes(memory):
        session = connect()
        session.execute(f"SET maintenance_work_mem = '{memory}'")
        session.execute("SET max_parallel_maintenance_workers = 0")
        session.execute("DROP INDEX IF EXISTS docs_idx")
        live.index(session)
        status = session.value("SELECT pg_read_file('/proc/self/status')")
        fields = dict(line.split()[:2] for line in status.splitlines() if line.endswith("kB"))
        return int(fields["VmPeak:"]) - start

    status = connect().value("SELECT pg_read_file('/proc/self/status') FROM winnow.tokenize('a')")
    start = int(status.split("VmPeak:")[1].split()[0])
    assert peak_private_kilobytes("4MB") < 12 * 1024 < peak_private_kilobytes("256MB")


def test_a_parallel_build_reports_progress_and_needs_no_final_merge(cluster, db):
    live.create(db, 4000)
    db.execute("DROP INDEX docs_idx; ALTER TABLE docs SET (parallel_workers = 1)")
    build = f"CREATE INDEX docs_idx ON docs USING winnow {live.COLUMNS}"
    with live.paused(cluster, db.info.dbname, "build: range scanned", build) as future:
        live.wait_until_paused(db, 2)
        ((phase, done, total),) = db.rows(
            "SELECT phase, blocks_done, blocks_total FROM pg_stat_progress_create_index"
        )
        assert phase == "building index: indexing rows"
        assert total // 2 <= done <= total == db.value("SELECT pg_relation_size('docs') / 8192")
    future.result()
    assert len(live.segments(db)) == 2
    assert disjoint(live.segments(db))
    live.check(db)


@pytest.mark.parametrize(("column", "condition"), [("votes", "< 20"), ("tag", "= 'tag4'")])
def test_partitioning_by_a_field_lets_a_filter_skip_segments(db, column, condition):
    def check_skipping():
        assert len(live.segments(db)) == 4
        with db.settings(live.INDEXED):
            query = f"SELECT count(*) FROM docs WHERE body ||| 'all' AND {column} {condition}"
            assert [n.get("Segments Skipped") for n in db.plan_nodes(query)].count(3) == 1
        live.check(db)

    live.create(db, 2000, f"partition_by = {column}, target_segment_count = 4")
    check_skipping()
    live.insert(db, 10_000, 1500)
    db.execute("SELECT winnow.merge('docs_idx')")
    check_skipping()


def test_merge_leaves_the_target_count_in_tid_order_without_deleted_docs(db):
    live.create(db, 3000, "target_segment_count = 3")
    db.execute("DELETE FROM docs WHERE id % 10 = 0")
    db.execute("VACUUM docs")
    assert sum(deleted for _, deleted, _, _ in live.segments(db)) == 300
    live.insert(db, 10_000, 600)
    db.execute("SELECT winnow.merge('docs_idx')")
    segments = live.segments(db)
    assert [deleted for _, deleted, _, _ in segments] == [0, 0, 0]
    assert sum(docs for docs, _, _, _ in segments) == 3300
    assert disjoint(segments)


def test_a_huge_row_goes_straight_into_a_segment(db):
    live.create(db)
    db.execute("INSERT INTO docs (body) VALUES (repeat('all of it ', 300000))")
    assert [docs for docs, _, _, _ in live.segments(db)] == [1]
    assert live.count(db) == 1


def test_rows_of_every_size_survive_the_pending_list(db):
    live.create(db)
    for words in [0, 1, 1000, 1354, 1355, 2700, 9000, 15_000, 17_000, 3, 15_000, 15_000, 2]:
        db.execute("INSERT INTO docs (body) VALUES ('all ' || repeat('word ', %s))", [words])
        assert live.count(db) == db.value("SELECT count(*) FROM docs")
    live.check(db)


def test_a_count_fetches_only_matches_on_changed_pages(db):
    live.create(db, 6000)
    db.execute("VACUUM docs")
    query = "SELECT count(*) FROM docs WHERE body ||| 't1'"
    assert heap_fetches(db, query) == 0
    pages = db.column("DELETE FROM docs WHERE id % 700 = 0 RETURNING (ctid::text::point)[0]")
    on_those_pages = db.value(
        "SELECT count(*) FROM docs WHERE id %% 3 = 1 AND (ctid::text::point)[0] = ANY(%s)", [pages]
    )
    deleted_matches = len([n for n in range(700, 6001, 700) if n % 3 == 1])
    assert heap_fetches(db, query) == on_those_pages + deleted_matches
    live.check(db)


def test_repeated_updates_do_not_grow_the_index(db):
    live.create(db, 2000)
    sizes = []
    for step in range(16):
        db.execute(f"UPDATE docs SET votes = votes + 1 WHERE id % 4 = {step % 4}")
        db.execute("VACUUM docs")
        sizes.append(live.size(db))
    assert sizes[-1] <= 1.1 * sizes[5]
    live.check(db)


def test_a_bulk_load_reuses_the_pages_that_it_retires(db):
    live.create(db)
    live.insert(db, 1, 25_000)
    assert len(live.segments(db)) <= 20
    assert live.size(db) <= db.value("SELECT 2.2 * sum(bytes) FROM winnow.segments('docs_idx')")


def test_pages_under_an_open_scan_are_reused_only_after_it_ends(db, connect):
    def growth():
        before = live.size(db)
        for step in range(3):
            live.insert(db, 10_000 + step, 1)
            db.execute("SELECT winnow.merge('docs_idx')")
        return live.size(db) - before

    live.create(db, 2000)
    reader = connect()
    with reader.transaction(), reader.settings(live.INDEXED):
        reader.execute("DECLARE c CURSOR FOR SELECT id FROM docs WHERE body ||| 'm1'")
        found = reader.column("FETCH 1 FROM c")
        held = growth()
        assert sorted(found + reader.column("FETCH ALL FROM c")) == list(range(1, 2001, 2))
    assert growth() < held / 10


def test_a_worker_merges_for_writers_and_then_leaves(db):
    live.create(db, 200, "target_segment_count = 1")
    with db.settings({"winnow.background_merge": "off"}):
        live.seal_times(db, 8)
    assert len(live.segments(db)) == 9
    live.seal_times(db, 1)
    db.wait_until("SELECT count(*) = 2 FROM winnow.segments('docs_idx')")
    db.wait_until(f"SELECT ({WORKERS}) = 0")
    live.check(db)


def pause_the_worker(db, point, next_point):
    """Holds a worker at `point`. Let go, it would stop again at `next_point`."""
    live.create(db, 200, "target_segment_count = 1")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET winnow.pause_points = on")
    for name in (point, next_point):
        db.execute("SELECT pg_advisory_lock(hashtext(%s))", [name])
    live.seal_times(db, 3)
    live.wait_until_paused(db)


@pytest.mark.parametrize(
    ("statement", "points"),
    [
        ("DROP TABLE docs", WHILE_WRITING),
        ("DROP INDEX docs_idx", WHILE_WRITING),
        ("TRUNCATE docs", WHILE_WRITING),
        ("DROP INDEX docs_idx", WHILE_CHECKING),
    ],
)
def test_the_worker_gives_way_to_ddl(db, connect, statement, points):
    pause_the_worker(db, *points)
    with ThreadPoolExecutor(1) as pool:
        ddl = pool.submit(connect().execute, statement)
        db.wait_until(
            "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'relation' AND NOT granted"
        )
        db.execute("SELECT pg_advisory_unlock(hashtext(%s))", [points[0]])
        try:
            ddl.result(30)
        finally:
            db.execute("SELECT pg_advisory_unlock_all()")


def test_the_worker_gives_way_to_drop_database(cluster):
    with cluster.connect() as admin, ThreadPoolExecutor(1) as pool:
        admin.execute("CREATE DATABASE doomed")
        with cluster.connect("doomed") as db:
            pause_the_worker(db, *WHILE_WRITING)
            drop = pool.submit(admin.execute, "DROP DATABASE doomed")
            db.wait_until(
                "SELECT count(*) > 0 FROM pg_locks "
                "WHERE classid = 'pg_database'::regclass AND mode = 'AccessExclusiveLock'"
            )
            db.execute("SELECT pg_advisory_unlock(hashtext(%s))", [WHILE_WRITING[0]])
            db.wait_until(f"SELECT ({WORKERS}) = 0")
        drop.result()


def test_readers_and_writers_do_not_wait_for_a_merge(cluster, db):
    live.create(db, 500)
    live.insert(db, 1000, 10)
    merge = "SELECT winnow.merge('docs_idx')"
    with live.paused(cluster, db.info.dbname, "merge: output written", merge) as future:
        live.insert(db, 2000, live.ROWS_PER_SEAL)
        assert live.count(db) == 510 + live.ROWS_PER_SEAL
    future.result()
    live.check(db)


def test_writers_merge_when_no_worker_can_start(make_cluster):
    with make_cluster({"max_worker_processes": 0}).connect() as db:
        live.create(db, 200, "target_segment_count = 1")
        live.seal_times(db, 9)
        assert len(live.segments(db)) <= 3


def test_writers_wait_only_when_merges_have_fallen_far_behind(cluster, db, connect):
    live.create(db, 2000, "target_segment_count = 1")
    live.insert(db, 5000, 1)
    writer = connect()
    writer.execute("SET statement_timeout = '60s'")
    merge = "SELECT winnow.merge('docs_idx')"
    with ThreadPoolExecutor(1) as pool:
        with live.paused(cluster, db.info.dbname, "merge: output written", merge):
            writes = pool.submit(live.seal_times, writer, 70)
            db.wait_until(
                "SELECT wait_event = 'Extension' FROM pg_stat_activity WHERE pid = %s",
                [writer.info.backend_pid],
            )
            assert len(live.segments(db)) == 1 + 64
        writes.result()
    assert len(live.segments(db)) < 20
    assert live.count(db) == 2071


def test_a_long_merge_also_merges_the_segments_that_are_sealed_meanwhile(cluster, db):
    live.make_a_long_job(db)
    live.seal_times(db, 1)
    merge = "SELECT winnow.merge('docs_idx')"
    with live.paused(cluster, db.info.dbname, "merge: inputs open", merge) as future:
        live.seal_times(db, 20)
    future.result()
    assert [docs for docs, *_ in live.segments(db)] == [34001, 20]
    live.check(db)


def test_vacuum_merges_the_segments_that_are_sealed_while_it_looks_for_dead_rows(db, connect):
    live.make_a_long_job(db)
    vacuum = connect()
    vacuum.execute("SET winnow.pause_points = on")
    for point in ("list read", "deletions written"):
        db.execute("SELECT pg_advisory_lock(hashtext(%s))", [f"vacuum: {point}"])
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(vacuum.execute, "VACUUM (INDEX_CLEANUP on) docs")
        try:
            live.wait_until_paused(db)
            live.seal_times(db, 20)
            db.execute("SELECT pg_advisory_unlock(hashtext('vacuum: list read'))")
            live.wait_until_paused(db)
            assert [docs for docs, *_ in live.segments(db)] == [34000, 20]
        finally:
            db.execute("SELECT pg_advisory_unlock_all()")
        future.result()
    assert live.segments(db)[0][:2] == (34000, 100)
    live.check(db)


@pytest.mark.parametrize(
    ("command", "point"),
    [
        ("VACUUM (INDEX_CLEANUP on) docs", "vacuum: list read"),
        ("SELECT winnow.merge('docs_idx')", "merge: planning"),
    ],
)
def test_a_long_job_leaves_writers_room_for_a_nested_merge(cluster, db, command, point):
    live.make_a_long_job(db)
    live.seal_times(db, 50)
    db.execute("DELETE FROM docs WHERE id = 100000")
    with (
        live.paused(cluster, db.info.dbname, point, command) as future,
        db.settings({"winnow.background_merge": "on", "statement_timeout": "10s"}),
    ):
        live.seal_times(db, 16, first=200_000)
    future.result()
    assert live.count(db) == 33_900 + 49 + 16
    live.check(db)


def test_a_cancelled_merge_changes_nothing_and_its_pages_are_used_again(cluster, db):
    live.create(db, 2000)
    live.insert(db, 5000, 1)
    sizes = []
    for _ in range(3):
        merge = "SELECT winnow.merge('docs_idx')"
        with live.paused(cluster, db.info.dbname, "merge: output written", merge) as future:
            db.execute("SELECT pg_cancel_backend(pid) FROM pg_locks WHERE NOT granted")
            assert isinstance(future.exception(), psycopg.errors.QueryCanceled)
        sizes.append(live.size(db))
    assert sizes[0] == sizes[-1]
    live.check(db)


def test_a_long_transaction_does_not_keep_an_idle_index_from_reusing_pages(db, connect):
    live.create(db, 1000)
    holder = connect()
    holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert live.count(holder) == 1000
    sizes = []
    for step in range(6):
        live.insert(db, 5000 + step, 1)
        db.execute("SELECT winnow.merge('docs_idx')")
        sizes.append(live.size(db))
    assert sizes[-1] <= 1.2 * sizes[1]
    assert live.count(holder) == 1000


def test_a_count_that_vacuum_keeps_overtaking_checks_every_match(cluster, db, connect):
    live.create(db, 900, "target_segment_count = 1")
    counter = connect()
    counter.execute("SET winnow.pause_points = on; SET enable_seqscan = off")
    # Each group dies as soon as the transaction that wrote it is rolled back.
    writers = [connect() for _ in range(3)]
    for number, writer in enumerate(writers):
        writer.execute("BEGIN")
        live.insert(writer, 1000 * (number + 1), 100)
    hold = "SELECT pg_advisory_lock(hashtext('count: docs fixed'))"
    gate, next_gate = connect(), connect()
    gate.execute(hold)
    with ThreadPoolExecutor(2) as pool:
        plan = pool.submit(counter.plan_nodes, "SELECT count(*) FROM docs WHERE body ||| 'all'")
        for writer in writers:
            live.wait_until_paused(db)
            queued = pool.submit(next_gate.execute, hold)
            live.wait_until_paused(db, 2)
            writer.execute("ROLLBACK")
            db.execute("VACUUM (TRUNCATE false) docs")
            gate.execute("SELECT pg_advisory_unlock_all()")
            queued.result()
            gate, next_gate = next_gate, gate
        assert [node.get("Heap Fetches") for node in plan.result()] == [1000]


def test_a_parallel_vacuum_deletes_from_every_index(db):
    live.create(db, 1000)
    db.execute("CREATE INDEX ON docs USING winnow (body); CREATE INDEX ON docs USING winnow (id)")
    live.insert(db, 2000, 50)
    db.execute("DELETE FROM docs WHERE id % 10 = 0; SET min_parallel_index_scan_size = 0")
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute("VACUUM (PARALLEL 2, VERBOSE) docs")
    assert any("parallel vacuum worker" in notice for notice in notices)
    db.execute("SELECT winnow.verify(indexrelid) FROM pg_index WHERE indrelid = 'docs'::regclass")


def test_a_query_may_hold_more_pages_than_there_are_buffers(db):
    db.execute("SET temp_buffers = 100")
    db.execute(
        "CREATE TEMPORARY TABLE docs AS "
        "SELECT n AS id, string_agg('w' || (n * 7 + k * k) % 900, ' ') AS body "
        "FROM generate_series(1, 3000) n, generate_series(1, 200) k GROUP BY n"
    )
    db.execute("CREATE INDEX docs_idx ON docs USING winnow (body)")
    assert live.size(db) > 100 * 8192
    words = " ".join(f"w{n}" for n in range(900))
    query = (
        f"SELECT id FROM docs WHERE body ||| '{words}' ORDER BY winnow.score(id) DESC, id LIMIT 5"
    )
    with db.settings(live.PLAIN):
        expected = db.rows(query)
    with db.settings(live.INDEXED):
        assert db.rows(query) == expected


def test_old_snapshot_threshold_keeps_the_index_out_of_use(db, make_cluster):
    if db.value("SELECT current_setting('old_snapshot_threshold', true)") is None:
        pytest.skip("PostgreSQL 17 removed the setting")
    server = make_cluster()
    queries = [query.format("docs") for query in live.QUERIES]
    queries += ["SELECT count(*) FROM docs", "SELECT count(*) FROM docs WHERE votes = 7"]
    with server.connect() as session:
        live.create(session, 2000)
        session.execute("VACUUM ANALYZE docs")
        expected = [session.rows(query) for query in queries]
    server.configure({"old_snapshot_threshold": 0})
    server.restart()
    with server.connect() as session:
        assert [session.rows(query) for query in queries] == expected
        assert not any("docs_idx" in session.plan(query) for query in queries)
        for statement in (
            "SELECT winnow.score(id) FROM docs WHERE body ||| 'h7'",
            "CREATE INDEX ON docs USING winnow (body)",
        ):
            with pytest.raises(psycopg.errors.FeatureNotSupported, match="old_snapshot_threshold"):
                session.execute(statement)
        live.insert(session, 5000, live.ROWS_PER_SEAL)
        session.execute("VACUUM docs")
    server.configure({"old_snapshot_threshold": -1})
    server.restart()
    with server.connect() as session:
        live.check(session)


def test_merges_split_by_page_again_after_writes_all_over_the_table(db):
    db.execute("CREATE TABLE docs (id bigint, body text, votes int, tag text)")
    db.execute("INSERT INTO docs SELECT n, 'all old' FROM generate_series(1, 20000) n")
    live.index(db, "target_segment_count = 2")
    db.execute("SET winnow.background_merge = off")
    db.execute("DELETE FROM docs WHERE id % 2 = 0")
    db.execute("VACUUM docs")
    db.execute("INSERT INTO docs SELECT -n, 'all new' FROM generate_series(1, 9000) n")
    db.execute("VACUUM docs")
    segments = live.segments(db)
    assert len(segments) == 2
    assert disjoint(segments)
    db.execute("SELECT winnow.verify('docs_idx')")
