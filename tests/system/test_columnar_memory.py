"""A columnar table is read in whatever memory context its caller has, and leaks nothing there."""

import pytest

from tests.system.twin_tables import ROWS, assert_same, both, make_twins

# Each hands whole rows, straight from a scan, to a node that copies them in a context of its own.
COPYING_QUERIES = [
    "SELECT * FROM T WHERE id IN (3, 2900) ORDER BY big",
    "SELECT * FROM T WHERE id > 2000 ORDER BY key LIMIT 5",
    "SELECT DISTINCT * FROM T WHERE id > 2000",
    "SELECT * FROM T WHERE id > 2900 UNION SELECT * FROM T WHERE id < 400",
    "SELECT * FROM T WHERE id > 2000 EXCEPT SELECT * FROM T WHERE id > 2100",
    "SELECT * FROM T WHERE id > 2000 INTERSECT ALL SELECT * FROM T WHERE id < 2400",
    "SELECT * FROM T TABLESAMPLE BERNOULLI (100) ORDER BY key",
    "SELECT * FROM T WHERE ctid > '(0,0)' ORDER BY key",
    "SELECT * FROM T WHERE id > 2000 ORDER BY id, key FOR SHARE",
    "SELECT *, rank() OVER (ORDER BY key) FROM T WHERE id > 2000",
    "SELECT * FROM T AS a JOIN T AS b USING (key) WHERE a.id > 2000 AND b.id > 2200",
    "WITH w AS MATERIALIZED (SELECT * FROM T WHERE id > 2000) SELECT * FROM w",
]


@pytest.mark.parametrize("hashing", ["on", "off"])
def test_a_plain_roles_first_statement_copies_rows_that_are_not_cached(db, connect, hashing):
    make_twins(db, 3000)
    both(db, "CREATE INDEX ON T (id); GRANT ALL ON T TO PUBLIC; ANALYZE T")
    for query in COPYING_QUERIES:
        with connect() as cold:
            cold.execute(f"""SET ROLE pg_signal_backend; SET winnow.enable_pushdown = off;
                             SET enable_hashagg = {hashing}; SET enable_hashjoin = {hashing}""")
            assert assert_same(cold, query)


def test_a_temporary_tables_rows_are_sorted_before_they_are_cached(db):
    db.execute("SET ROLE pg_signal_backend; SET search_path = pg_temp")
    db.execute("SET winnow.enable_pushdown = off")
    make_twins(db, 0)
    for query in COPYING_QUERIES:
        both(db, "TRUNCATE T; INSERT INTO T" + ROWS.format(1, 3000))
        assert assert_same(db, query)


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT {} FROM ours WHERE id > 0",
        "SELECT {} FROM ours TABLESAMPLE BERNOULLI (100)",
        "UPDATE ours SET id = -id RETURNING {}",
        "DELETE FROM ours RETURNING {}",
        "INSERT INTO ours SELECT * FROM ours RETURNING {}",
    ],
)
def test_a_statements_memory_does_not_grow_with_its_rows(db, connect, statement):
    make_twins(db, 20000)
    db.execute("CREATE INDEX ON ours (id)")
    db.execute("""CREATE FUNCTION used(doc jsonb) RETURNS int8 LANGUAGE sql AS $$
                    SELECT sum(used_bytes) FROM pg_backend_memory_contexts
                    WHERE name ~ '^(ExecutorState|winnow|.*TransactionContext)' $$""")
    probe = "CASE WHEN id % 2000 = 0 THEN used(doc) END, length(body)"
    used = [bytes for bytes, _ in connect().rows(statement.format(probe)) if bytes]
    assert len(used) == 10
    assert max(used[2:]) - used[1] < 16000  # a byte a row
