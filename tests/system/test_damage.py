"""Damaged pages give index_corrupted with a hint, and never a crash or an endless loop."""

import random
import struct

import psycopg
import pytest

from tests.system import live_table as live
from tests.system.test_stored_formats import crc32c

PAGE = 8192
OWNER = 24  # where a page's own bytes start, after PostgreSQL's header
PAYLOAD = 32
SPACE_MAP = 1
VERIFY = "SELECT winnow.verify('docs_idx')"


class Victim:
    """An index whose file a test can replace.

    Moving an index to another tablespace writes a new file past shared buffers, so no cache has it.
    """

    def __init__(self, cluster, db):
        self.cluster, self.db = cluster, db
        self.places = ["pg_default", f"space_{db.info.dbname}"]
        db.execute("SET allow_in_place_tablespaces = on; SET ignore_checksum_failure = on")
        db.execute(f"CREATE TABLESPACE {self.places[1]} LOCATION ''")
        self.intact = self.move().read_bytes()
        self.blocks = range(len(self.intact) // PAGE)

    def move(self):
        self.places.reverse()
        self.db.execute(f"ALTER INDEX docs_idx SET TABLESPACE {self.places[0]}")
        return self.cluster.data / self.db.value("SELECT pg_relation_filepath('docs_idx')")

    def overwrite(self, at, replacement):
        contents = bytearray(self.intact)
        contents[at : at + len(replacement)] = replacement
        self.move().write_bytes(contents)

    def used_bytes(self, block):
        return struct.unpack_from("<H", self.intact, block * PAGE + 12)[0]  # pd_lower


@pytest.fixture
def victim(cluster, db):
    """Every block of it is in use."""
    live.create(db, 600, "target_segment_count = 2")
    live.insert(db, 1000, 90)
    db.execute("SET enable_seqscan = off; SET statement_timeout = '30s'")
    return Victim(cluster, db)


def reports_corruption(db, query):
    hint = None
    try:
        db.execute(query)
    except psycopg.errors.IndexCorrupted as error:
        hint = error.diag.message_hint
    assert hint in (None, "Please REINDEX it.")
    return hint is not None


def exercise(db):
    """Each of these works, perhaps wrongly, or reports the damage."""
    ranked = "SELECT id FROM {} WHERE body ||| 't1 h5' ORDER BY winnow.score(id) DESC LIMIT 5"
    for query in [*live.QUERIES, ranked, "SELECT count(*) FROM {} WHERE body ### 'all m1'"]:
        reports_corruption(db, query.format("docs"))


def test_a_page_of_zeros_is_reported(db, victim):
    for block in victim.blocks:
        victim.overwrite(block * PAGE, bytes(PAGE))
        exercise(db)
        assert reports_corruption(db, VERIFY), block
    db.execute("REINDEX INDEX docs_idx")
    live.check(db)


def test_changed_bytes_are_reported_and_never_merged(db, victim):
    generator = random.Random(3)
    for block in [block for block in victim.blocks if block != SPACE_MAP] * 4:
        at = block * PAGE + generator.randrange(OWNER if block else 40, victim.used_bytes(block))
        length = min(generator.choice([1, 8, 200]), (block + 1) * PAGE - at)
        noise = bytes(old ^ generator.randrange(1, 256) for old in victim.intact[at : at + length])
        victim.overwrite(at, noise)
        exercise(db)
        assert reports_corruption(db, VERIFY), at
        assert reports_corruption(db, "SELECT winnow.merge('docs_idx')"), at


def test_a_space_map_that_offers_used_blocks_is_reported(db, victim):
    victim.overwrite(SPACE_MAP * PAGE + PAYLOAD, b"\x03")
    assert reports_corruption(db, VERIFY)


def test_the_worker_goes_on_past_a_damaged_index(cluster, db, victim):
    victim.overwrite(0, bytes(PAGE))
    offset = cluster.log_file.stat().st_size
    live.create(db, 200, "target_segment_count = 1", name="later")
    for _ in range(3):
        db.execute("INSERT INTO later (body) VALUES (repeat('filler ', 25000))")
    db.wait_until("SELECT count(*) < 4 FROM winnow.segments('later_idx')")
    db.wait_until(
        "SELECT count(*) = 0 FROM pg_stat_activity "
        "WHERE backend_type = 'winnow merge worker' AND datname = current_database()"
    )
    damaged = db.value("SELECT 'docs_idx'::regclass::oid")
    assert f"background merge of the index with OID {damaged}" in cluster.log(offset)
    live.check(db, "later")


def test_a_newer_format_is_refused_by_name(db, victim):
    victim.overwrite(PAYLOAD + 4, struct.pack("<I", 99))
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="has format version 99"):
        live.count(db)


def add_sections_to_the_list(victim, of_each_entry, of_the_list):
    """As a later version might. The new list is put in the metapage, where it needs no block."""
    page = bytearray(victim.intact[:PAGE])
    start = struct.unpack_from("<I", page, PAYLOAD + 64)[0] * PAGE + PAYLOAD
    size = victim.intact[start]
    assert size < 128, "a varint of one byte"
    segments = victim.intact[start + 1 : start + 1 + size]
    segments += (bytes([len(of_each_entry)]) + of_each_entry) * segments[0] + of_the_list

    struct.pack_into("<I", page, PAYLOAD + 4, 2)
    struct.pack_into("<II", page, PAYLOAD + 56, crc32c(segments), 0)
    struct.pack_into("<I", page, PAYLOAD + 468, crc32c(page[PAYLOAD : PAYLOAD + 468]))
    page[PAYLOAD + 472 : PAYLOAD + 472 + len(segments)] = segments
    struct.pack_into("<H", page, 12, PAYLOAD + 472 + len(segments))
    victim.overwrite(0, page)


def test_optional_sections_of_the_segment_list_are_skipped(db, victim):
    add_sections_to_the_list(victim, b"\x10\x03abc\x12\x00", b"\x10\x01a")
    live.check(db)
    db.execute("DELETE FROM docs WHERE id % 7 = 0")
    for statement in ("VACUUM docs", "SELECT winnow.merge('docs_idx')"):
        db.execute(statement)
        live.check(db)


@pytest.mark.parametrize("sections", [(b"\x10\x00\x13\x01a", b""), (b"", b"\x13\x01a")])
def test_a_required_section_of_the_segment_list_is_refused_by_number(db, victim, sections):
    add_sections_to_the_list(victim, *sections)
    for statement in (live.QUERIES[0].format("docs"), "VACUUM docs", VERIFY):
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="list requires section 9,"):
            db.execute(statement)
    db.execute("REINDEX INDEX docs_idx")
    live.check(db)
