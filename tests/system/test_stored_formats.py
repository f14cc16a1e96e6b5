"""This version reads what each released one wrote, also after pg_upgrade, and nothing newer."""

import struct

import psycopg
import pytest

from contrib.meson_info import version_of
from contrib.sandbox import Cluster, Installation
from tests.system.conftest import SETTINGS
from tests.system.live_table import INDEXED, PLAIN
from tests.system.test_aggregates import check
from tools.fixture import Fixture, answer, relation_files, stop_without_checksums, stored_fixtures

ENGLISH = "winnow.text_ops(language='english')"
GROUP_DIRECTORY = 1
TOAST = "relations/archive.toast"
VERIFY = "SELECT winnow.verify(r) FROM unnest('{items_idx, archive, archive_idx}'::regclass[]) AS r"


@pytest.fixture(params=stored_fixtures(), ids=lambda path: path.name)
def stored(request):
    return Fixture(request.param)


@pytest.fixture
def current(pytestconfig):
    version = version_of(pytestconfig.getoption("build"))
    paths = [path for path in stored_fixtures() if path.name == f"{version}.tar.xz"]
    assert paths, f"version {version} has no fixture: run ./dev fixture"
    return Fixture(paths[0])


def chunks_of(db, value):
    toast = db.value("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'archive'")
    query = f"SELECT chunk_data FROM {toast} WHERE chunk_id = %s ORDER BY chunk_seq"
    return db.column(query, [value])


def check_answers(db, fixture):
    db.execute("ANALYZE")
    for query, expected in fixture.answers.items():
        with db.settings(INDEXED):
            assert "Winnow" in db.plan(query), query
            assert answer(db, query) == expected, query
        with db.settings(PLAIN):
            assert answer(db, query) == expected, query
    db.execute(VERIFY)


def check_writes(db, fixture):
    """The old structures are sealed, merged and repacked with new ones, and at last swept."""
    db.execute("INSERT INTO items SELECT * FROM sample(10001, 10100)")
    db.execute("INSERT INTO archive SELECT s.*, body FROM sample(10001, 10400) AS s")
    db.execute("UPDATE archive SET id = id WHERE id BETWEEN 500 AND 1500")
    db.execute("DELETE FROM items WHERE id > 10000; DELETE FROM archive WHERE id > 10000")
    db.execute("VACUUM")
    db.execute("SELECT winnow.merge('items_idx')")
    db.execute(VERIFY)
    with db.settings(INDEXED):
        for query, expected in fixture.answers.items():
            if "winnow.score" not in query:  # a merge changes the statistics
                assert answer(db, query) == expected, query

    db.execute("DELETE FROM archive")
    for _ in range(2):  # a group's entry may outlast its chunks by one
        db.execute("VACUUM archive")
    assert chunks_of(db, GROUP_DIRECTORY) == []


def check_elements(db):
    """A segment of 0.1.0 does not say which rows repeat an element."""
    query = "SELECT unnest(tags), count(*) FROM items GROUP BY 1"
    assert "Winnow Aggregate" in check(db, query, {"enable_indexscan": "off"})


def test_what_each_version_wrote_gives_its_answers_and_takes_writes(make_cluster, stored):
    cluster = make_cluster()
    stored.load(cluster)
    with cluster.connect() as db:
        segments = db.rows("SELECT docs, deleted FROM winnow.segments('items_idx')")
        assert len(segments) > 1 and max(segments)[0] > 4096 and max(segments)[1] > 0
        has_pending_rows = "SELECT count(*) > %s FROM items"
        assert db.value(has_pending_rows, [sum(docs - deleted for docs, deleted in segments)])
        assert db.value(
            "SELECT bool_or(dictionary_bytes > 0 AND plain_rows > 0 AND groups > 2) "
            "FROM winnow.compression('archive')"
        )
        check_answers(db, stored)
        check_elements(db)
        check_writes(db, stored)
        check_elements(db)


def match_minor_versions(old, new):
    """PostgreSQL 15.20 gives every table's columns an option that 18.6 does not know.

    For a new server that far behind, the tables become as an earlier 15 would have made them.
    """
    with new.connect() as db:
        if db.value("SELECT to_regproc('binary_upgrade_set_next_attribute_versions')"):
            return
    with old.connect() as db:
        db.execute("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions[1] ^@ 'pg_attver='")


def upgrade(old, new):
    match_minor_versions(old, new)
    for cluster in (old, new):  # they must agree on checksums
        stop_without_checksums(cluster)
    try:
        new.installation.run(
            new.installation.bindir / "pg_upgrade",
            *("--old-bindir", old.installation.bindir, "--old-datadir", old.data),
            *("--new-bindir", new.installation.bindir, "--new-datadir", new.data),
            *("--username=postgres", "--no-sync", "--socketdir", new.directory),
            cwd=new.directory,
        )
    except RuntimeError as error:
        logs = new.data.glob("pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log")
        pytest.fail("\n".join([str(error), *(log.read_text()[-3000:] for log in logs)]))
    new.start()


def test_pg_upgrade_keeps_indexes_and_columnar_tables(make_cluster, current, pytestconfig):
    """From the PostgreSQL of --upgrade-from, or else from the same one."""
    old_build = pytestconfig.getoption("upgrade_from") or pytestconfig.getoption("build")
    new = make_cluster()
    with Installation(old_build) as older, Cluster(older, SETTINGS) as old:
        current.load(old)
        with old.connect() as db:
            db.execute("CREATE TABLE notes AS SELECT 'running late' AS note")
            db.execute(f"CREATE INDEX ON notes USING winnow (note {ENGLISH})")
        upgrade(old, new)

    def search():
        warnings = []
        with new.connect() as db, db.settings(INDEXED):
            db.add_notice_handler(lambda notice: warnings.append(notice.message_hint))
            assert db.value("SELECT count(*) FROM notes WHERE note ||| 'runs'") == 1
        return warnings

    drifted = older.major != new.installation.major
    assert search() == ["Rebuild it with REINDEX INDEX public.notes_note_idx."] * drifted
    with new.connect() as db:
        check_answers(db, current)
        check_writes(db, current)
        db.execute("REINDEX INDEX notes_note_idx")
    assert search() == []


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def with_groups_of_version(db, toast, version):
    """The TOAST file with each group's first chunk rewritten, checksum and all."""
    for entry in chunks_of(db, GROUP_DIRECTORY):
        group, salt = struct.unpack_from("<II", entry, 4)
        chunk = chunks_of(db, group)[0]
        payload = struct.pack("<H", version) + chunk[6:]
        checksum = crc32c(struct.pack("<III", group, salt, 0) + payload)
        toast = toast.replace(chunk, struct.pack("<I", checksum) + payload)
    return toast


def test_a_newer_format_is_refused_by_name(make_cluster, current):
    cluster = make_cluster()
    current.load(cluster)
    with cluster.connect() as db:
        newer_groups = with_groups_of_version(db, current.members[TOAST], 99)
    files = relation_files(cluster)
    cluster.stop()
    files[TOAST].write_bytes(newer_groups)
    with files["relations/items_idx"].open("r+b") as file:
        file.seek(36)  # the metapage's version
        file.write(struct.pack("<I", 99))
    cluster.start()

    refusals = {
        'index "items_idx" has format version 99, but this pg_winnow reads': [
            "SELECT count(*) FROM items WHERE body ||| 'common'",
            "INSERT INTO items SELECT * FROM sample(1, 1)",
            "SELECT winnow.verify('items_idx')",
        ],
        'table "archive": a column group has format version 99, but this pg_winnow reads': [
            "SELECT sum(id) FROM archive",
            "UPDATE archive SET id = 0 WHERE id = 2000",
            "SELECT winnow.verify('archive')",
            "VACUUM FULL archive",
        ],
    }
    with cluster.connect() as db:
        db.execute("SET enable_seqscan = off")
        for message, statements in refusals.items():
            for statement in statements:
                with pytest.raises(psycopg.errors.FeatureNotSupported, match=message):
                    db.execute(statement)
        db.execute("REINDEX INDEX items_idx")
        db.execute("SELECT winnow.verify('items_idx')")
