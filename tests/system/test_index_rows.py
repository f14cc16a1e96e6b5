"""Rows made of fast fields alone, and columns that are fetched only for a page's rows."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.system.plans import steered

RED = "body ||| 'red'"
FIELDS = f"SELECT id, price, kind, token, weight, winnow.score(id) FROM items WHERE {RED}"
BOOSTED = f"""
    SELECT i.*, winnow.snippet(body), s.boost FROM items i JOIN shops s ON s.id = i.id % 7
    WHERE {RED} ORDER BY winnow.score(i.id) * s.boost DESC, i.id LIMIT 20 OFFSET 3"""


@pytest.fixture(params=["heap", "winnow_columnar"])
def items(db, request):
    """Some rows have moved within their pages, so that their TIDs are not the index's."""
    db.execute(f"""
        CREATE TABLE items (id int, body text, price numeric, kind varchar(9), token uuid,
                            weight float4, note text) USING {request.param} WITH (fillfactor = 70);
        INSERT INTO items
        SELECT n, repeat('red ', n % 5), round(nullif(n % 9, 0), n % 3), nullif('k' || n % 4, 'k0'),
               md5(n::text)::uuid, (ARRAY['-0', 'NaN', '1.5'])[n % 4]::float4
        FROM generate_series(1, 2000) n;
        CREATE INDEX ON items USING winnow
            (body, id, price, kind winnow.keyword_ops, token, weight);
        UPDATE items SET note = 'moved' WHERE id % 10 = 4;
        CREATE TABLE shops AS SELECT n AS id, n + 1 AS boost FROM generate_series(0, 6) n;
        LOAD 'pg_winnow'""")
    db.execute("VACUUM (ANALYZE, INDEX_CLEANUP ON) items, shops")
    return db


def heap_fetches(db, query):
    return sum(node.get("Heap Fetches", 0) for node in db.plan_nodes(query, options="ANALYZE"))


def assert_right(db, query):
    with steered(db, "sequential"):
        expected = db.rows(query)
    assert repr(db.rows(query)) == repr(expected)


@pytest.mark.parametrize("query", [f"{FIELDS} ORDER BY id + 0, id::text", BOOSTED])
def test_only_pages_that_were_written_to_are_visited(items, query):
    items.execute("SET enable_seqscan = off")
    assert_right(items, query)
    assert heap_fetches(items, query) < 100
    items.execute("DELETE FROM items WHERE id IN (1994, 1996)")
    items.execute("UPDATE items SET body = 'red red red red red' WHERE id = 1000")
    assert_right(items, query)
    assert heap_fetches(items, query) < 500


def test_a_cursor_changes_the_row_that_it_is_on(items):
    items.execute("SET enable_seqscan = off")
    with items.transaction():
        items.execute(f"DECLARE c CURSOR FOR SELECT id FROM items WHERE {RED} AND id % 10 = 4")
        items.execute("MOVE 100 IN c")
        current = items.value("FETCH c")
        assert items.value("DELETE FROM items WHERE CURRENT OF c RETURNING id") == current


def test_a_serializable_reader_conflicts_with_a_delete(items, connect):
    other = connect()
    items.execute("SET enable_seqscan = off")
    for session in (items, other):
        session.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
    items.execute(FIELDS)
    other.execute("SELECT FROM shops; DELETE FROM items WHERE id = 1501")
    items.execute("DELETE FROM shops")
    other.execute("COMMIT")
    with pytest.raises(psycopg.errors.SerializationFailure):
        items.execute("COMMIT")


def test_a_window_that_is_never_computed_may_name_a_late_column(items):
    ranked = BOOSTED.replace("s.boost FROM", "rank() OVER (ORDER BY note) FROM")
    assert_right(items, f"SELECT id, note FROM ({ranked}) page")
    assert_right(items, BOOSTED.replace("ORDER BY", "WINDOW w AS (ORDER BY note) ORDER BY"))


@pytest.mark.parametrize("paused_at", [6, 301])
def test_rows_that_are_vacuumed_away_during_a_scan_stay_away(items, connect, paused_at):
    """The scan copies the visibility map between those two rows."""
    other = connect()
    items.execute("DELETE FROM items WHERE id > 1000 AND id % 2 = 0; SET enable_seqscan = off")
    expected = items.column(f"SELECT id, note FROM items WHERE {RED} ORDER BY id")
    query = f"""SELECT id, CASE WHEN id = {paused_at} THEN pg_advisory_xact_lock(1) END
                FROM items WHERE {RED}"""
    assert "Winnow Search" in items.plan(query)
    other.execute("SELECT pg_advisory_lock(1)")
    with ThreadPoolExecutor() as pool:
        found = pool.submit(items.column, query)
        other.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
        other.execute("VACUUM (INDEX_CLEANUP ON) items")
        other.execute("SELECT pg_advisory_unlock(1)")
        assert sorted(found.result()) == expected
