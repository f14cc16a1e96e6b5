"""A page's rows are chosen among the matches that its totals have found."""

import pytest

from tests.system.plans import PLANS

TOTALS = "count(*) OVER (), winnow.facet(kind, 2) OVER ()"
WHERE = "body ||| 'ant bee' AND NOT body ||| 'cat' AND n > 100"
ORDERS = [
    "winnow.score(id) DESC",
    "n DESC",
    "kind, n",
    "winnow.score(id) * ln(2 + n) DESC",
]
SERIAL = PLANS["custom"] | {"max_parallel_workers_per_gather": 0, "enable_sort": "off"}


@pytest.fixture(scope="module")
def db(module_db):
    """Both tables have several segments, pending rows, and dead rows on most pages."""
    columns = "id int, body text, n int, kind text"
    module_db.execute(f"""
        SET winnow.background_merge = off;
        CREATE TABLE whole ({columns}) WITH (autovacuum_enabled = off);
        CREATE TABLE parted ({columns}) PARTITION BY HASH (id);
        INSERT INTO whole
        SELECT i, repeat('ant ', i % 4) || repeat('bee ', i % 7 / 5) || repeat('cat ', i % 11 / 10)
                  || repeat('dog ', i % 5), i * 7919 % 10007, 'k' || i % 3
        FROM generate_series(1, 14000) i""")
    for part in range(40):
        module_db.execute(f"""
            CREATE TABLE parted_{part} PARTITION OF parted
            FOR VALUES WITH (MODULUS 40, REMAINDER {part}) WITH (autovacuum_enabled = off)""")
    module_db.execute("INSERT INTO parted SELECT * FROM whole WHERE id <= 4000")
    for table in ("whole", "parted"):
        module_db.execute(f"""
            CREATE INDEX ON {table} USING winnow (body, n, id, kind winnow.keyword_ops)
                WITH (target_segment_count = 1);
            DELETE FROM {table} WHERE id % 13 = 0;
            UPDATE {table} SET n = n + 1 WHERE id % 101 = 0;
            ANALYZE {table}""")
    return module_db


def page(table, order, rest="LIMIT 10"):
    return (
        f"SELECT id, winnow.score(id), {TOTALS} FROM {table} WHERE {WHERE} ORDER BY {order} {rest}"
    )


def scans(db, query, kind, settings=None):
    with db.settings(SERIAL | (settings or {})):
        nodes = db.plan_nodes(query)
    return [node for node in nodes if node.get("Custom Plan Provider") == f"Winnow {kind}"]


def plain_rows(db, query):
    with db.settings(PLANS["sequential"]):
        return db.rows(query)


@pytest.mark.parametrize("order", ORDERS)
def test_only_the_rows_of_the_page_are_looked_up_again(db, order):
    (alone,) = scans(db, page("whole", order).replace(TOTALS, "n"), "Search")
    (search,) = scans(db, page("whole", order), "Search")
    assert search["Heap Fetches"] == 10 < alone["Heap Fetches"]
    assert search["Segments Already Matched"] > 1
    assert alone["Segments Already Matched"] == 0


def test_the_newest_rows_are_found_without_reading_postings_again(db):
    db.execute("""
        CREATE TABLE log AS SELECT i, 'w' || i % 100 AS body FROM generate_series(1, 30000) i;
        CREATE INDEX ON log USING winnow (body, i);
        ANALYZE log""")
    query = "SELECT i{} FROM log WHERE body ||| 'w1 w2' ORDER BY i DESC LIMIT 10"
    (alone,) = scans(db, query.format(""), "Search")
    (search,) = scans(db, query.format(", count(*) OVER ()"), "Search")
    assert search["Blocks Decoded"] == 0 < alone["Blocks Decoded"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("table", ["whole", "parted"])
def test_a_cursor_reads_on_past_the_first_batch(db, table, order):
    query = page(table, f"{order}, id", "")
    with db.settings(SERIAL), db.transaction():
        assert "Winnow Window" in db.plan(f"DECLARE pages CURSOR FOR {query}")
        db.execute(f"DECLARE pages CURSOR FOR {query}")
        rows = db.rows("FETCH 10 pages") + db.rows("FETCH ALL pages")
    assert len(rows) > 1000
    assert rows == plain_rows(db, query)


def test_matches_that_outgrow_work_mem_are_found_again(db):
    """Each partition's share of 64 kB holds three windows, and this one needs more."""
    db.execute(
        "CREATE TABLE family (LIKE whole INCLUDING INDEXES); ALTER TABLE whole INHERIT family"
    )
    for child in range(38):
        db.execute(f"CREATE TABLE child_{child} (LIKE whole INCLUDING INDEXES) INHERITS (family)")
    query = page("family", "n DESC, id")

    def matched(work_mem):
        searches = scans(db, query, "Search", {"work_mem": work_mem})
        return sum(search["Segments Already Matched"] for search in searches)

    assert 0 < matched("64kB") < matched("4MB")
    with db.settings(SERIAL | {"work_mem": "64kB"}):
        assert db.rows(query) == plain_rows(db, query)


def test_every_partition_hands_on_its_matches(db):
    searches = scans(db, page("parted", "winnow.score(id) DESC"), "Search")
    assert len(searches) == 40
    assert all(search["Segments Already Matched"] > 0 for search in searches)


def test_waiting_partitions_keep_few_pages_pinned(db):
    db.execute("CREATE EXTENSION pg_buffercache")
    pinned = """SELECT count(*) FROM pg_buffercache JOIN pg_class USING (relfilenode)
                WHERE pinning_backends > 0 AND relname LIKE 'parted%idx'"""
    with db.settings(SERIAL), db.transaction():
        db.execute(f"DECLARE pages CURSOR FOR {page('parted', 'winnow.score(id) DESC', '')}")
        db.execute("FETCH 1 pages")
        assert db.value(pinned) < 10


@pytest.mark.parametrize("table", ["whole", "parted"])
def test_each_rescan_has_its_own_matches(db, table):
    query = f"""
        SELECT * FROM (VALUES ('ant', 1), ('cat', 99), (NULL, 3), ('bee', 4), ('bee', 4)) v(w, k),
        LATERAL (SELECT id, {TOTALS} FROM {table}
                 WHERE body ||| 'dog' AND NOT body ||| w AND n > k * 1000
                 ORDER BY winnow.score(id) DESC, id LIMIT 3) l"""
    assert scans(db, query, "Search")[0]["Segments Already Matched"] > 0
    with db.settings(SERIAL):
        assert db.rows(query) == plain_rows(db, query)


def test_a_rare_word_with_many_matches_loses_none(db):
    """Its matches come in several lists, and a window of docs must not be split between two."""
    db.execute("""
        CREATE TABLE long AS
        SELECT n, CASE WHEN has THEN 'ant' END AS body,
               CASE WHEN has THEN ARRAY['a', 'a'] END AS tags
        FROM generate_series(1, 75000) n, LATERAL (SELECT n % 17 = 0 OR n < 100) v (has);
        CREATE INDEX ON long USING winnow (body, n, tags) WITH (target_segment_count = 1)""")
    db.execute("VACUUM ANALYZE long")
    rows = "SELECT n, sum(n) OVER () FROM long WHERE body ||| 'ant' ORDER BY n DESC LIMIT 500"
    tags = """SELECT tag, count(*), count(*) FILTER (WHERE n > 100)
              FROM long, unnest(tags) tag WHERE body ||| 'ant' GROUP BY tag"""
    (search,) = scans(db, rows, "Search")
    assert search["Segments Already Matched"] == 1
    assert scans(db, tags, "Aggregate")
    with db.settings(SERIAL):
        found = db.rows(tags), db.rows(rows)
    assert found == (plain_rows(db, tags), plain_rows(db, rows))
