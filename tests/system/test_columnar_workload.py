"""Several connections change a columnar table and a heap twin alike, through crashes and on a
standby. Each transaction changes both, so every snapshot must see the same rows in them."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

SETTINGS = {
    "wal_consistency_checking": "heap2",
    "hot_standby_feedback": "on",
    "max_standby_streaming_delay": "200ms",
    "deadlock_timeout": "20ms",
    "autovacuum": "on",
    "autovacuum_naptime": "1s",
    "autovacuum_vacuum_insert_threshold": 100,
}
WRITERS = 3
KEYS = 1500  # each writer has its own, so that both tables see its changes in one order
DIFFERENCE = """
    SELECT count(*) FROM ((TABLE ours EXCEPT ALL TABLE twin) UNION ALL
                          (TABLE twin EXCEPT ALL TABLE ours)) AS d"""

SEARCH = "SELECT coalesce(sum(id), 0) FROM {} WHERE body ||| 'merged' AND n > 300"


def random_change(generator, writer):
    first = writer * KEYS + generator.randrange(KEYS)
    last = min(first + generator.choice([0, 5, 100, 900]), (writer + 1) * KEYS - 1)
    n = generator.randrange(1000)
    keys = f"id BETWEEN {first} AND {last}"
    insert = f"""
        INSERT INTO {{0}} SELECT i, {n}, repeat(md5((i + {n})::text), i % 7)
        FROM generate_series({first}, {last}) AS i"""
    return generator.choice(
        [
            insert + " WHERE NOT EXISTS (SELECT FROM {0} WHERE id = i)",
            f"DELETE FROM {{0}} WHERE {keys}; {insert}",
            insert + " ON CONFLICT (id) DO UPDATE SET n = {0}.n + 1",
            f"UPDATE {{0}} SET n = n + 1 WHERE {keys} AND id % 3 = 0",
            f"UPDATE {{0}} SET body = left(body, 20) || n WHERE {keys} AND id % 5 = 0",
            f"DELETE FROM {{0}} WHERE {keys} AND id % 4 > 0",
            f"SELECT FROM {{0}} WHERE {keys} FOR {generator.choice(['UPDATE', 'KEY SHARE'])}",
            f"""MERGE INTO {{0}} USING generate_series({first}, {last}) AS i ON id = i
                WHEN MATCHED AND n % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = n + 1
                WHEN NOT MATCHED THEN INSERT VALUES (i, {n}, 'merged ' || i)""",
        ]
    )


def write(session, generator, writer):
    level = generator.choice(["READ COMMITTED"] * 4 + ["REPEATABLE READ", "SERIALIZABLE"])
    session.execute(f"BEGIN ISOLATION LEVEL {level}")
    session.execute(f"SET LOCAL winnow.pack_every_row = {generator.random() < 0.3}")
    for _ in range(generator.randint(1, 3)):
        with session.transaction(force_rollback=generator.random() < 0.2):
            change = random_change(generator, writer)
            session.execute(change.format("ours") + ";" + change.format("twin"))
    ending = "ROLLBACK" if generator.random() < 0.1 else "COMMIT"
    if generator.random() < 0.2:
        session.execute(f"PREPARE TRANSACTION '{writer}'")
        ending += f" PREPARED '{writer}'"
    session.execute(ending)


def vacuum(session, generator):
    with suppress(psycopg.errors.QueryCanceled):
        session.execute(f"SET statement_timeout = {generator.choice([0, 0, 3, 10, 30])}")
        session.execute("VACUUM ours")
    time.sleep(0.02)


def compare(session, generator):
    session.execute(f"SET winnow.enable_pushdown = {generator.random() < 0.5}")
    with suppress(psycopg.errors.SerializationFailure):  # a standby's conflict with replay
        assert session.value(DIFFERENCE) == 0
        assert session.value(f"SELECT ({SEARCH.format('ours')}) = ({SEARCH.format('twin')})")


def repeat(cluster, stop, seed, step, *arguments):
    generator = random.Random(seed)
    while not stop.is_set():
        try:
            with cluster.connect() as session:
                while not stop.is_set():
                    step(session, generator, *arguments)
        except psycopg.OperationalError as error:
            # The server was killed, or a transaction lost a conflict with another or with replay.
            if error.sqlstate not in (None, "40001", "40P01", "57P01", "57P03"):
                raise
            time.sleep(0.01)


def check(cluster):
    with cluster.connect() as session:
        assert session.value(DIFFERENCE) == 0
        session.execute("SELECT winnow.verify('ours')")
        session.execute("SELECT winnow.verify('ours_body_n_idx')")
        session.execute("SET enable_seqscan = off")
        by_key = "SELECT * FROM {} ORDER BY id"
        assert session.rows(by_key.format("ours")) == session.rows(by_key.format("twin"))
        return session.value("SELECT max(packed_rows) FROM winnow.compression('ours')")


@pytest.mark.parametrize("wal_level", ["replica", "logical"])
def test_twins_stay_alike_through_kills_cancelled_vacuums_and_replay(make_cluster, wal_level):
    primary = make_cluster(SETTINGS | {"wal_level": wal_level})
    with primary.connect() as session:
        for table, method in (("ours", "winnow_columnar"), ("twin", "heap")):
            session.execute(
                f"CREATE TABLE {table} (id int PRIMARY KEY, n int, body text) USING {method}"
            )
        session.execute("ALTER TABLE ours REPLICA IDENTITY FULL")
        session.execute("CREATE INDEX ON ours USING winnow (body, n)")
    standby = make_cluster(primary=primary)

    packed = 0
    for turn in range(3):
        stop = threading.Event()
        clients = [(primary, write, writer) for writer in range(WRITERS)]
        clients += [(primary, vacuum), (primary, compare), (standby, compare)]
        with ThreadPoolExecutor(len(clients)) as pool:
            running = [
                pool.submit(repeat, server, stop, f"{turn} {i}", *work)
                for i, (server, *work) in enumerate(clients)
            ]
            time.sleep(2)
            primary.kill()
            stop.set()
            # Until then the standby keeps any lock that VACUUM held, and its client waits.
            primary.start()
            for client in running:
                client.result()
        with primary.connect() as session:
            for name in session.column("SELECT gid FROM pg_prepared_xacts"):
                session.execute(f"COMMIT PREPARED '{name}'")
        packed += check(primary)

    assert packed > 0
    standby.catch_up(primary)
    check(standby)
    standby.promote()
    with standby.connect() as session:
        session.execute("VACUUM ours")
    check(standby)
