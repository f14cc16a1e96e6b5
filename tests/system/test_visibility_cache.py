"""What a backend remembers of the table saves it visits, and never changes an answer."""

import random

import pytest

from tests.system import live_table as live

COUNT = "SELECT count(*) FROM docs WHERE body ||| 't1' AND votes > 30"
TOTAL = "SELECT count(*) FROM docs WHERE body ||| 'all'"
BEST = "SELECT id FROM docs WHERE body ||| 'm1' ORDER BY winnow.score(id) DESC LIMIT 5"


def counter(db, query, name="Heap Fetches"):
    with db.settings(live.INDEXED):
        (value,) = [node[name] for node in db.plan_nodes(query) if name in node]
    return value


def test_a_repeated_count_reads_only_the_pages_that_have_changed(db):
    live.create(db, 3000, "target_segment_count = 1")
    with db.settings(live.PLAIN):
        matches = db.value(COUNT)
    assert [counter(db, COUNT) for _ in range(2)] == [matches, 0]
    on_page = db.value("SELECT count(*) FROM docs WHERE ctid < '(1,0)'")
    db.execute("DELETE FROM docs WHERE id = 7")
    assert [counter(db, COUNT) for _ in range(2)] == [on_page, 0]
    with db.settings({"default_transaction_isolation": "serializable"}):
        assert counter(db, COUNT) == matches


def test_counts_follow_pages_that_become_all_visible_and_cease_to_be(db):
    live.create(db, 6000, "target_segment_count = 1")
    rng = random.Random(2)
    for _ in range(40):
        with db.settings(live.PLAIN):
            expected = db.value(COUNT), db.value(TOTAL)
        with db.settings(live.INDEXED):
            assert (db.value(COUNT), db.value(TOTAL)) == expected
        if rng.random() < 0.25:
            db.execute("VACUUM (INDEX_CLEANUP on) docs")
        else:
            doomed = rng.sample(range(1, 6001), rng.choice([1, 3, 60]))
            db.execute("DELETE FROM docs WHERE id = ANY(%s)", [doomed])


def test_a_full_memory_takes_no_more_until_it_is_freed_or_has_long_been_of_no_use(db):
    for name in ("docs", "other"):
        live.create(db, 1000, "target_segment_count = 1", name=name)
    db.execute("SET winnow.visibility_cache_size = '2kB'")  # which one segment fills
    other = TOTAL.replace("docs", "other")
    assert [counter(db, TOTAL) for _ in range(2)] == [1000, 0]
    assert [counter(db, other) for _ in range(2)] == [1000, 1000]
    assert counter(db, TOTAL) == 0

    for _ in range(30):
        assert live.count(db, name="other") == 1000
    assert [counter(db, query) for query in (other, TOTAL, TOTAL)] == [0, 1000, 1000]

    db.execute("REINDEX INDEX other_idx")
    db.execute("SELECT winnow.verify('other_idx')")  # drops the old segment, and caches nothing
    assert [counter(db, TOTAL) for _ in range(2)] == [1000, 0]


@pytest.mark.parametrize("kind", ["", "UNLOGGED"])
def test_a_search_learns_to_skip_a_segment_of_dead_rows(db, connect, kind):
    db.execute("SET winnow.background_merge = off")
    live.create(db, 1000, "target_segment_count = 1", kind)
    with db.settings(live.INDEXED), db.transaction():
        db.execute(f"DECLARE c CURSOR FOR {BEST}")
        before = db.rows(BEST)
        writer = connect()
        writer.execute("DELETE FROM docs WHERE id < 1000")
        assert [counter(db, BEST, "Segments Skipped") for _ in range(2)] == [0, 0]
        writer.execute("DELETE FROM docs")
        assert [counter(db, BEST, "Segments Skipped") for _ in range(2)] == [0, 1]
        assert db.rows("FETCH ALL FROM c") == before != []


def test_counts_from_snapshots_of_every_age_agree_with_a_sequential_scan(make_cluster):
    """On a standby too, and with so few buffers that pages keep moving between them."""
    primary = make_cluster({"shared_buffers": "512kB", "winnow.background_merge": "off"})
    rng = random.Random(1)
    with primary.connect() as db, primary.connect() as writer, primary.connect() as reader:
        live.create(db, 800, "target_segment_count = 2")
        db.execute("ALTER TABLE docs ADD note int")
        standby = make_cluster({"max_standby_streaming_delay": -1}, primary)
        with standby.connect() as replica:
            standby.catch_up(primary)
            for session in (reader, replica):
                session.execute("SET enable_seqscan = off")
            for _ in range(8):
                check_round(rng, db, writer, [reader, replica])


def check_round(rng, db, writer, readers):
    """The last of the readers is on the standby."""

    def change(session, parity):
        verb = rng.choice(
            ["DELETE FROM docs", "UPDATE docs SET note = 1", "UPDATE docs SET votes = 50"]
        )
        session.execute(f"{verb} WHERE id % 2 = {parity} AND id % 37 = {rng.randrange(37)}")

    def counts():
        # catch_up() would commit a transaction, and so tell the snapshots apart by their xmax.
        flushed = db.value("SELECT pg_current_wal_flush_lsn()")
        readers[-1].wait_until("SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn", [flushed])
        expected = db.value("SELECT count(id) FROM docs")
        assert [reader.value(TOTAL) for reader in readers] == [expected] * 2
        return expected

    writer.execute("BEGIN")
    change(writer, 0)
    change(db, 1)
    earlier = counts()
    for reader in readers:
        reader.execute(f"BEGIN; DECLARE c CURSOR FOR {TOTAL}")
    writer.execute(rng.choice(["COMMIT", "COMMIT", "ROLLBACK"]))
    counts()
    for reader in readers:
        assert reader.value("FETCH c") == earlier
        reader.execute("COMMIT")
    counts()
