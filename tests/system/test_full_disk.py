"""DELETE and VACUUM need no disk space on account of an index, or of a columnar table."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.system import live_table as live
from tests.system.twin_tables import assert_same, both, make_twins, packing, toast_of
from tools.fixture import Fixture, answer, stored_fixtures

VERSION = 36  # its place in the index's file
VACUUM = "VACUUM (INDEX_CLEANUP on) docs"


@pytest.fixture(scope="module")
def shim(installation):
    library = installation.make_directory() / "full_disk.so"
    source = Path(__file__).with_name("full_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


@pytest.fixture
def server(make_cluster, shim, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(shim))
    return make_cluster({"wal_consistency_checking": "generic", "winnow.background_merge": "off"})


@contextmanager
def full_disk(server, db):
    db.execute("VACUUM (INDEX_CLEANUP off)")  # a table's maps take room, whatever its indexes
    db.execute("CREATE TABLE IF NOT EXISTS probe (n int)")
    (server.data / "disk_full").touch()
    with pytest.raises(psycopg.errors.DiskFull):
        db.execute("INSERT INTO probe VALUES (1)")
    yield
    (server.data / "disk_full").unlink()


def table_size(db, name="docs"):
    return db.value("SELECT pg_relation_size(%s)", [name])


def format_version(server, db, index="docs_idx"):
    db.execute("CHECKPOINT")
    return (server.data / db.value("SELECT pg_relation_filepath(%s)", [index])).read_bytes()[
        VERSION
    ]


def test_vacuum_frees_the_table_and_the_rows_stay_deleted(server, make_cluster):
    standby = make_cluster(primary=server)
    with closing(server.connect()) as db, server.connect() as reader, standby.connect() as replica:
        live.create(db, 4000, "target_segment_count = 3")
        live.insert(db, 5000, 600)
        assert format_version(server, db) == 1
        with full_disk(server, db):
            for doomed in ("id % 7 = 0", "id % 11 = 0", "id > 5300"):
                standby.catch_up(server)
                for session in (reader, replica):  # which also fills their caches
                    live.check(session)
                size = table_size(db)
                db.execute(f"DELETE FROM docs WHERE {doomed}")
                db.execute(VACUUM)
            assert table_size(db) < size
            assert format_version(server, db) == 2
        live.insert(db, 10_000, 300)  # into the places of deleted rows
        standby.catch_up(server)
        for session in (reader, replica):
            live.check(session)
    server.restart("immediate")
    with server.connect() as db:
        for statement in (
            "DELETE FROM docs WHERE id % 97 = 0",
            VACUUM,
            "SELECT winnow.merge('docs_idx')",
        ):
            db.execute(statement)
            live.check(db)


@pytest.mark.parametrize("rows", [0, 3000])
def test_vacuum_empties_a_table(server, rows):
    with server.connect() as db:
        live.create(db, rows, "target_segment_count = 2")
        live.insert(db, 5000, 300)
        with full_disk(server, db):
            db.execute("DELETE FROM docs")
            db.execute(VACUUM)
            assert (table_size(db), live.count(db)) == (0, 0)
        db.execute(VACUUM)
        live.insert(db, 1, live.ROWS_PER_SEAL)
        live.check(db)


def make_narrow_table(db, rows):
    """Its index has very few pages. `lot` is scattered evenly over 0 to 15."""
    db.execute(f"""CREATE TABLE docs AS SELECT hashint4(id) & 15 AS lot, 1 AS n
                   FROM generate_series(1, {rows}) id""")
    db.execute("CREATE INDEX docs_idx ON docs USING winnow (n) WITH (target_segment_count = 1)")


def test_a_segment_of_very_few_pages_has_room_for_any_number_of_scattered_deletes(server):
    with server.connect() as db:
        make_narrow_table(db, 200_000)
        with full_disk(server, db):
            for lots in (2, 7, 8, 9, 12, 15, 16):
                db.execute(f"DELETE FROM docs WHERE lot < {lots}")
                db.execute(VACUUM)
                left = db.value("SELECT count(lot) FROM docs")
                assert sum(docs - deleted for docs, deleted, *_ in live.segments(db)) == left
                db.execute("SELECT winnow.verify('docs_idx')")
            assert table_size(db) == 0


def test_a_list_of_segments_that_is_too_long_for_the_metapage_needs_no_room(server, make_cluster):
    standby = make_cluster(primary=server)
    count = "SELECT count(*) FROM docs WHERE n = 1"
    with closing(server.connect()) as db, standby.connect() as replica:
        db.execute("""CREATE TABLE docs WITH (fillfactor = 10) AS
                      SELECT id % 8 AS lot, 1 AS n FROM generate_series(1, 11000) id""")
        db.execute(
            "CREATE INDEX docs_idx ON docs USING winnow (n) WITH (target_segment_count = 500)"
        )
        assert len(live.segments(db)) > 450
        with full_disk(server, db):
            for lot in range(4):
                db.execute(f"DELETE FROM docs WHERE lot = {lot}")
                db.execute(VACUUM)
                standby.catch_up(server)
                for session in (db, replica):
                    with session.settings(live.INDEXED):
                        assert session.value(count) == 11000 // 8 * (7 - lot)
    server.restart("immediate")
    with server.connect() as db:
        for statement in ("SELECT", "DELETE FROM docs WHERE lot = 4", VACUUM):
            db.execute(statement)
            db.execute("SELECT winnow.verify('docs_idx')")


def test_a_reader_goes_on_when_the_deleted_docs_of_its_list_are_overwritten(server):
    count = "SELECT count(*) FROM docs WHERE n = 1"
    with ThreadPoolExecutor(1) as pool, server.connect() as reader, server.connect() as db:
        make_narrow_table(db, 20_000)
        with full_disk(server, db):
            db.execute("DELETE FROM docs WHERE lot = 0")
            db.execute(VACUUM)
            db.execute("DELETE FROM docs WHERE lot = 1")
            with closing(server.connect()) as older:  # which leaves lot 2 to a second VACUUM
                older.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
                db.execute("DELETE FROM docs WHERE lot = 2")
                db.execute("SELECT pg_advisory_lock(hashtext('contents: list read'))")
                reader.execute("SET winnow.pause_points = on; SET enable_seqscan = off")
                found = pool.submit(reader.value, count)
                db.wait_until("SELECT 'advisory' IN (SELECT wait_event FROM pg_stat_activity)")
                db.execute(VACUUM)
                older.execute("COMMIT")
            db.execute(VACUUM)
            db.execute("SELECT pg_advisory_unlock_all()")
            assert found.result() == db.value("SELECT count(lot) FROM docs")


def test_a_segment_that_is_moved_keeps_the_docs_that_were_deleted_in_place(server):
    with server.connect() as db:
        live.create(db, 24_000, "target_segment_count = 8")
        with full_disk(server, db):
            db.execute("DELETE FROM docs WHERE id % 20 = 0")
            db.execute(VACUUM)
        size = live.size(db)
        db.execute("SET winnow.background_merge = on")
        db.execute("DELETE FROM docs WHERE ctid < %s::tid", [f"({live.segments(db)[-1][2]},0)"])
        db.execute(VACUUM)
        db.wait_until("SELECT pg_relation_size('docs_idx') < %s", [size / 2], seconds=30)
        live.check(db)


@pytest.mark.parametrize("path", stored_fixtures(), ids=lambda path: path.name)
def test_an_index_of_each_release_is_vacuumed(server, path):
    fixture = Fixture(path)
    fixture.load(server)
    with server.connect() as db:
        size = table_size(db, "items")
        with full_disk(server, db):
            for doomed in ("id % 9 = 0 OR id > 3000", "id % 2 = 0", "id % 5 > 1"):
                db.execute(f"DELETE FROM items WHERE {doomed}")
                db.execute("VACUUM items")
            assert table_size(db, "items") < size
            db.execute("SELECT winnow.verify('items_idx')")
        db.execute("INSERT INTO items SELECT * FROM sample(10001, 10500)")
        for query in fixture.answers:
            with db.settings(live.PLAIN):
                expected = answer(db, query)
            with db.settings(live.INDEXED):
                assert answer(db, query) == expected, query


def test_vacuum_frees_column_groups_although_it_cannot_pack(server):
    with server.connect() as db:
        make_twins(db, 10_000)
        toast = toast_of(db)
        size = table_size(db, toast)
        with full_disk(server, db):
            both(db, "DELETE FROM T WHERE id NOT BETWEEN 301 AND 4350 OR id % 3 > 0")
            db.execute("VACUUM ours")
            assert table_size(db, toast) < size * 0.7
            assert db.value(f"SELECT count(*) FROM {toast} WHERE chunk_id = 1") == packing(db)[2]
            db.wait_until("SELECT pg_stat_get_dead_tuples('ours'::regclass) > 2000")
            assert_same(db)
        db.execute("VACUUM ours")
        assert packing(db) == (1350, 0, 1)
        assert_same(db)


def test_packing_leaves_no_chunk_behind_when_the_toast_index_cannot_grow(server):
    rows = "INSERT INTO ours SELECT i, md5(i::text) FROM generate_series(1, 900) AS i"
    with server.connect() as db:
        db.execute("""CREATE TABLE ours (id int UNIQUE, body text) USING winnow_columnar
                      WITH (vacuum_truncate = off, toast.vacuum_truncate = off)""")
        toast = toast_of(db)
        for statement in (rows, "DELETE FROM ours", "VACUUM ours", f"REINDEX TABLE {toast}"):
            db.execute(statement)
        with full_disk(server, db):
            (server.data / "disk_full").unlink()
            db.execute(rows + " ON CONFLICT DO NOTHING")  # which packs nothing
            db.execute("ALTER TABLE ours DROP CONSTRAINT ours_id_key")
            (server.data / "disk_full").touch()
            db.execute("VACUUM ours")
        assert packing(db)[0] == db.value(f"SELECT count(*) FROM {toast}") == 0
