"""A server that is killed at any moment recovers a right index, and so does its standby."""

import random
import threading
import time
from contextlib import closing

import psycopg

from tests.system import live_table as live

# The standby compares each page that it replays with the primary's, and stops if they differ.
CHECKED = {"wal_consistency_checking": "all", "shared_buffers": "2MB", "wal_keep_size": "1GB"}

MERGE = ["SELECT winnow.merge('docs_idx')"]
VACUUM = ["VACUUM docs"]
INSERT = [live.insert_sql(900_000, live.ROWS_PER_SEAL)]
STEPS = [
    ("seal: rows read", INSERT),
    ("seal: segment written", INSERT),
    ("publish: list written", INSERT),
    ("publish: done", INSERT),
    ("merge: inputs open", MERGE),
    ("merge: output written", MERGE),
    ("publish: list written", MERGE),
    ("publish: done", MERGE),
    ("reuse: unlisted", MERGE),
    ("vacuum: list read", VACUUM),
    ("vacuum: deletions written", VACUUM),
    ("publish: list written", VACUUM),
    ("publish: done", VACUUM),
]


def kill_at(cluster, point, statements):
    with live.paused(cluster, "postgres", point, *statements) as future:
        cluster.kill()
    assert isinstance(future.exception(), psycopg.OperationalError)
    cluster.start()


def check_standby(standby, primary):
    standby.catch_up(primary)
    with standby.connect() as replica, primary.connect() as db:
        live.check(replica)
        assert live.count(replica) == live.count(db)


def test_a_kill_at_each_step_of_seal_merge_and_vacuum_loses_nothing(make_cluster):
    primary = make_cluster(CHECKED | {"winnow.background_merge": "off"})
    with primary.connect() as db:
        live.create(db, 400, "target_segment_count = 2")
    standby = make_cluster(primary=primary)
    for number, (point, statements) in enumerate(STEPS):
        with primary.connect() as db:
            live.insert(db, 1000 * (number + 1), 20)
            db.execute(f"DELETE FROM docs WHERE id % 50 = {number}")
            if point.startswith("publish") and statements != INSERT:
                # With nothing to seal, the first list to be published is the merge's or VACUUM's.
                db.execute("SELECT winnow.merge('docs_idx')")
                db.execute(f"ALTER INDEX docs_idx SET (target_segment_count = {3 + number % 2})")
            rows = db.value("SELECT count(*) FROM docs")
        kill_at(primary, point, statements)
        with primary.connect() as db:
            assert live.count(db) == rows, point
            live.check(db)
            db.execute("VACUUM docs")
            live.insert(db, 1000 * (number + 1) + 500, 20)
            db.execute("SELECT winnow.verify('docs_idx')")
        check_standby(standby, primary)


def test_a_kill_in_a_nested_merge_loses_nothing_here_or_on_a_standby(make_cluster):
    primary = make_cluster({"wal_consistency_checking": "generic"})
    standby = make_cluster(primary=primary)
    with closing(primary.connect()) as db, closing(primary.connect()) as gate:
        live.make_a_long_job(db)
        live.seal_times(db, 1)
        gate.execute("SELECT pg_advisory_lock(hashtext('merge: inputs open'))")
        with live.paused(primary, "postgres", "publish: done", *MERGE) as future:
            live.seal_times(db, 20)
            gate.execute("SELECT pg_advisory_unlock_all()")
            live.wait_until_paused(db)
            primary.kill()
        assert isinstance(future.exception(), psycopg.OperationalError)
    primary.start()
    with primary.connect() as db:
        assert [docs for docs, *_ in live.segments(db)] == [34000, 1, 20]
        db.execute("VACUUM docs")
        live.check(db)
    check_standby(standby, primary)


def test_pages_that_a_crash_leaks_are_used_again(make_cluster):
    cluster = make_cluster()
    with cluster.connect() as db:
        live.create(db, 3000)
        live.insert(db, 10_000, 1)
    sizes = []
    for _ in range(3):
        kill_at(cluster, "merge: output written", MERGE)
        with cluster.connect() as db:
            sizes.append(live.size(db))
    assert sizes[-1] <= sizes[0] + 2 * 8192


class Load:
    """Writers, readers and maintenance at once, until the server goes away."""

    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.acknowledged = []
        self.failures = []
        jobs = [self.write, self.write, self.change, self.maintain, self.read]
        self.threads = [
            threading.Thread(target=self.repeat, args=(job, seed * 10 + number))
            for number, job in enumerate(jobs)
        ]
        for thread in self.threads:
            thread.start()

    def repeat(self, job, seed):
        generator = random.Random(seed)
        try:
            with closing(self.cluster.connect()) as db:
                for step in range(10**6):
                    job(db, generator, seed * 10**7 + step * 100)
        except (psycopg.Error, AssertionError) as error:
            if not isinstance(error, psycopg.OperationalError) or error.sqlstate:
                self.failures.append(error)

    def write(self, db, generator, first):
        rows = generator.choice([1, 5, 80])
        live.insert(db, first, rows)
        self.acknowledged += range(first, first + rows)

    def change(self, db, generator, first):
        db.execute(f"UPDATE docs SET votes = votes + 1 WHERE id % 97 = {generator.randrange(97)}")
        with db.transaction(force_rollback=True):
            live.insert(db, first, 30)

    def maintain(self, db, generator, _):
        db.execute(generator.choice(VACUUM * 3 + MERGE + ["CHECKPOINT"]))

    def read(self, db, *_):
        with db.transaction():
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            assert live.count(db) == db.value("SELECT count(id) FROM docs")


def test_random_kills_under_load_lose_no_acknowledged_row(make_cluster):
    primary = make_cluster(CHECKED)
    with primary.connect() as db:
        live.create(db, 500, "target_segment_count = 2")
    standby = make_cluster(primary=primary)
    acknowledged = []
    for seed in range(1, 5):
        load = Load(primary, seed)
        goal, deadline = random.Random(seed).randrange(1000, 3000), time.monotonic() + 60
        while len(load.acknowledged) < goal and not load.failures and time.monotonic() < deadline:
            time.sleep(0.01)
        primary.kill()
        for thread in load.threads:
            thread.join()
        assert load.failures == []
        acknowledged += load.acknowledged
        primary.start()
        with primary.connect() as db, db.settings(live.INDEXED):
            assert set(acknowledged) <= set(db.column("SELECT id FROM docs WHERE body ||| 'all'"))
            db.execute("SELECT winnow.verify('docs_idx')")
    check_standby(standby, primary)


def test_an_index_built_without_wal_and_an_unlogged_one_survive_a_kill(make_cluster):
    cluster = make_cluster({"wal_level": "minimal", "max_wal_senders": 0, "wal_skip_threshold": 0})
    with cluster.connect() as db:
        with db.transaction():
            live.create(db, 1000)
            db.execute("DROP INDEX docs_idx; ALTER TABLE docs SET (parallel_workers = 1)")
            live.index(db)
            live.insert(db, 2000, live.ROWS_PER_SEAL)
        live.insert(db, 5000, 10)
        live.create(db, 100, kind="UNLOGGED", name="scratch")
        live.insert(db, 6000, 1)
    cluster.kill()
    cluster.start()
    with cluster.connect() as db:
        assert (live.count(db), live.count(db, name="scratch")) == (1011 + live.ROWS_PER_SEAL, 0)
        live.insert(db, 1, 100, "scratch")
        live.check(db)
        live.check(db, "scratch")
