"""A table with a winnow index, ways to write to it, and the check that the index is right."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

# About 200 bytes of common and rare words, the same for the same number.
WORDS = """
CREATE OR REPLACE FUNCTION words(n bigint) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 'all m' || n % 2 || ' t' || n % 3 || ' h' || n % 101 || ' ' ||
       regexp_replace(translate(md5(n::text) || md5(n || 'a') || md5(n || 'b'),
                                '0123456789', 'ghijklmnop'), '(...)', 'w\\1 ', 'g')
"""
COLUMNS = "(body, votes, tag winnow.keyword_ops)"
ROWS_PER_SEAL = 1200  # more than the pending list takes

QUERIES = [
    "SELECT count(*) FROM {} WHERE body ||| 'all'",
    "SELECT count(*) FROM {} WHERE body ||| 't1' AND votes > 30",
    "SELECT count(*), sum(id) FROM {} WHERE body &&& 'm1 t2' AND tag = 'tag3'",
    "SELECT id FROM {} WHERE body ||| 'h7 wabc' ORDER BY id",
    "SELECT votes FROM {} WHERE body ||| 'h8' ORDER BY votes DESC LIMIT 10",
]
PLAIN = {"winnow.enable_pushdown": "off", "enable_indexscan": "off", "enable_bitmapscan": "off"}
INDEXED = {"enable_seqscan": "off"}


def create(db, rows=0, options="", kind="", name="docs"):
    db.execute(WORDS)
    db.execute(f"CREATE {kind} TABLE {name} (id bigint, body text, votes int, tag text)")
    insert(db, 1, rows, name)
    index(db, options, name)


def index(db, options="", name="docs", how=""):
    options = f"WITH ({options})" if options else ""
    db.execute(f"CREATE INDEX {how} {name}_idx ON {name} USING winnow {COLUMNS} {options}")


def insert_sql(first, count, name="docs"):
    return (
        f"INSERT INTO {name} SELECT n, words(n), n * 7 % 100, nullif('tag' || n % 5, 'tag0') "
        f"FROM generate_series({first}::bigint, {first + count - 1}) n"
    )


def insert(db, first, count, name="docs"):
    db.execute(insert_sql(first, count, name))


def seal_times(db, times, first=100_000):
    """Each statement makes one segment, so that none counts as a bulk load."""
    for step in range(times):
        db.execute(
            "INSERT INTO docs (id, body) "
            f"SELECT {first + step}, 'all ' || repeat('filler{step} ', 20000)"
        )


def make_a_long_job(db):
    """Merging this index, or looking through it for dead rows, takes many steps."""
    db.execute("SET winnow.background_merge = off")
    db.execute("CREATE TABLE docs (id bigint, body text, votes int, tag text)")
    db.execute("INSERT INTO docs SELECT n, 'all ' || md5(n::text) FROM generate_series(1, 34000) n")
    index(db, "target_segment_count = 1")
    db.execute("DELETE FROM docs WHERE id <= 100")


def check(db, name="docs"):
    """Every query gives through the index what it gives without, and winnow.verify agrees."""
    outermost = db.info.transaction_status.name == "IDLE"
    with db.transaction():
        if outermost:
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        queries = [query.format(name) for query in QUERIES]
        with db.settings(PLAIN):
            expected = [db.rows(query) for query in queries]
        with db.settings(INDEXED):
            assert f"{name}_idx" in db.plan(queries[0])
            assert [db.rows(query) for query in queries] == expected
        db.execute(f"SELECT winnow.verify('{name}_idx')")


def count(db, words="all", name="docs"):
    with db.settings(INDEXED):
        return db.value(f"SELECT count(*) FROM {name} WHERE body ||| '{words}'")


def segments(db, name="docs"):
    """(docs, deleted, first_page, last_page) of each."""
    return db.rows(
        f"SELECT docs, deleted, first_page, last_page FROM winnow.segments('{name}_idx')"
    )


def size(db, name="docs"):
    return db.value(f"SELECT pg_relation_size('{name}_idx')")


def wait_until_paused(db, waiters=1):
    db.wait_until(
        "SELECT count(*) >= %s FROM pg_locks WHERE locktype = 'advisory' AND NOT granted", [waiters]
    )


def go_on(db, point, next_point):
    """Lets whoever `db` holds at one pause point run to another."""
    db.execute("SELECT pg_advisory_lock(hashtext(%s))", [next_point])
    db.execute("SELECT pg_advisory_unlock(hashtext(%s))", [point])
    wait_until_paused(db)


@contextmanager
def paused(cluster, database, point, *statements):
    """Runs statements in another session up to a pause point, and yields their future."""
    with (
        closing(cluster.connect(database)) as session,
        ThreadPoolExecutor(1) as pool,
        closing(cluster.connect(database)) as gate,
    ):
        gate.execute("SELECT pg_advisory_lock(hashtext(%s))", [point])
        session.execute("SET winnow.pause_points = on")
        future = pool.submit(lambda: [session.execute(statement) for statement in statements])
        wait_until_paused(gate)
        yield future
