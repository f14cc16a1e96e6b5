"""The index stays right through everything that PostgreSQL can do to a table."""

import threading

import psycopg
import pytest

from tests.system import live_table as live

ROWS = 1500


def churn(db, first=10_000):
    """Leaves a new segment, rows in the pending list, and dead rows."""
    live.insert(db, first, live.ROWS_PER_SEAL)
    db.execute("UPDATE docs SET body = words(id + 1), votes = votes + 1 WHERE id % 17 = 0")
    db.execute("DELETE FROM docs WHERE id % 13 = 0")


@pytest.mark.parametrize("kind", ["", "UNLOGGED", "TEMPORARY"])
def test_writes_vacuum_and_merge_keep_the_index_right(db, kind):
    db.execute("SET temp_buffers = 100")
    live.create(db, ROWS, "target_segment_count = 3", kind)
    churn(db)
    live.check(db)
    db.execute("VACUUM docs")
    churn(db, 20_000)
    live.check(db)
    db.execute("SELECT winnow.merge('docs_idx')")
    live.check(db)


def test_a_count_has_only_the_current_version_of_each_row(db):
    live.create(db, 300)
    for _ in range(3):
        db.execute("UPDATE docs SET votes = votes + 1")
    query = "SELECT count(*), count(*) FILTER (WHERE votes >= 3) FROM docs WHERE body ||| 'all'"
    with db.settings(live.INDEXED):
        assert db.rows(query) == [(300, 300)]


def test_reused_tids_do_not_inherit_the_words_of_deleted_rows(db):
    live.create(db, ROWS)
    live.insert(db, 5000, 50)
    db.execute("DELETE FROM docs")
    db.execute("VACUUM docs")
    assert live.segments(db) == []
    db.execute("INSERT INTO docs SELECT n, 'fresh' FROM generate_series(1, 5000) n")
    assert (live.count(db, "all"), live.count(db, "fresh")) == (0, 5000)


def test_other_sessions_follow_every_rewrite(db, connect):
    live.create(db, 400)
    db.execute("CREATE INDEX by_votes ON docs (votes)")
    other = connect()
    for number, statement in enumerate(
        [
            "VACUUM FULL docs",
            "CLUSTER docs USING by_votes",
            "REINDEX INDEX docs_idx",
            "REINDEX INDEX CONCURRENTLY docs_idx",
            "ALTER TABLE docs ALTER votes TYPE bigint USING 99 - votes",
            "ALTER TABLE docs ALTER body TYPE varchar",
            "ALTER TABLE docs SET UNLOGGED",
            "ALTER TABLE docs SET LOGGED",
            "TRUNCATE docs",
        ]
    ):
        db.execute(f"DELETE FROM docs WHERE id % 20 = {number}")
        live.count(other)
        db.execute(statement)
        live.insert(db, 1000 * (number + 1), 20)
        live.check(other)


def test_truncation_in_place_is_noticed(db):
    with db.transaction():
        live.create(db)
        file = db.value("SELECT pg_relation_filenode('docs_idx')")
        db.execute("INSERT INTO docs (body) VALUES ('old')")
        assert live.count(db, "old") == 1
        db.execute("TRUNCATE docs")
        assert db.value("SELECT pg_relation_filenode('docs_idx')") == file
        db.execute("INSERT INTO docs (body) VALUES ('new')")
        assert (live.count(db, "old"), live.count(db, "new")) == (0, 1)


def test_a_move_to_another_tablespace_can_be_rolled_back(db):
    live.create(db, 200)
    db.execute("SET allow_in_place_tablespaces = on")
    space = f"space_{db.info.dbname}"
    db.execute(f"CREATE TABLESPACE {space} LOCATION ''")
    with db.transaction(force_rollback=True):
        db.execute(f"ALTER INDEX docs_idx SET TABLESPACE {space}")
        db.execute("INSERT INTO docs (body) VALUES ('old')")
        assert live.count(db, "old") == 1
    db.execute("INSERT INTO docs (body) VALUES ('new')")
    assert (live.count(db, "old"), live.count(db, "new")) == (0, 1)
    db.execute(f"ALTER INDEX docs_idx SET TABLESPACE {space}")
    churn(db)
    live.check(db)
    db.execute("DROP TABLE docs")
    db.execute(f"DROP TABLESPACE {space}")


def test_rows_that_a_savepoint_undoes_are_not_found(db):
    live.create(db, 100)
    with db.transaction():
        live.insert(db, 1000, 10)
        with db.transaction(force_rollback=True):
            live.insert(db, 2000, live.ROWS_PER_SEAL)
            db.execute("SELECT winnow.merge('docs_idx')")
            assert live.count(db) == 110 + live.ROWS_PER_SEAL
        assert live.count(db) == 110
    db.execute("VACUUM docs")
    live.check(db)


@pytest.mark.parametrize(("end", "added"), [("COMMIT", live.ROWS_PER_SEAL), ("ROLLBACK", 0)])
def test_a_prepared_transaction_holds_up_no_maintenance(db, end, added):
    live.create(db, 100)
    db.execute(f"BEGIN; {live.insert_sql(1000, live.ROWS_PER_SEAL)}; PREPARE TRANSACTION 'rows'")
    db.execute("VACUUM docs")
    db.execute("SELECT winnow.merge('docs_idx')")
    assert live.count(db) == 100
    db.execute(f"{end} PREPARED 'rows'")
    assert live.count(db) == 100 + added
    live.check(db)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_concurrent_build_misses_no_write(db, connect, workers):
    live.create(db, 3000)
    db.execute("DROP INDEX docs_idx")
    db.execute(f"ALTER TABLE docs SET (parallel_workers = {workers})")
    db.execute("CREATE INDEX ON docs (id)")
    writer, done = connect(), threading.Event()

    def write():
        for step in range(10**6):
            live.insert(writer, 10_000 + 3 * step, 3)
            writer.execute(f"UPDATE docs SET body = words(id + 1) WHERE id = {step * 37 % 3000}")
            writer.execute(f"DELETE FROM docs WHERE id = {step * 41 % 3000}")
            if done.is_set():
                return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        live.index(db, "target_segment_count = 4", how="CONCURRENTLY")
    finally:
        done.set()
        thread.join()
    live.check(db)


def test_a_dump_keeps_the_options(cluster, db, make_db):
    db.execute("CREATE TABLE docs AS SELECT 'she runs' AS body, 1 AS votes")
    db.execute(
        "CREATE INDEX docs_idx ON docs USING winnow "
        "(body winnow.text_ops(language='english', positions=false), votes) "
        "WITH (partition_by = votes, target_segment_count = 7)"
    )
    copy = make_db()
    dump = cluster.client("pg_dump", database=db.info.dbname)
    cluster.client("psql", "-X", "-v", "ON_ERROR_STOP=1", database=copy.info.dbname, stdin=dump)
    definition = "SELECT pg_get_indexdef('docs_idx'::regclass)"
    assert copy.value(definition) == db.value(definition)
    assert "target_segment_count='7'" in copy.value(definition)
    assert live.count(copy, "running") == 1


def test_an_error_while_building_leaves_nothing_behind(db):
    live.create(db, 6000)
    db.execute("SET maintenance_work_mem = '1MB'")
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.execute("CREATE INDEX ON docs USING winnow (body, (1 / (id - 5990)))")
    assert db.value("SELECT count(*) FROM pg_ls_tmpdir()") == 0
    live.check(db)
