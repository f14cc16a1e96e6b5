"""An exclusion constraint on a columnar table has the outcomes that it has on a heap."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.system.twin_tables import assert_same, both, packing

COLUMNS = "(id int, span int4range, disc circle, body text)"
ROWS = """SELECT i, int4range(i, i + 1), circle(point(3 * i, 0), 1), md5(i::text)
          FROM generate_series({}, {}) AS i"""
CONSTRAINTS = [
    "EXCLUDE USING btree (id WITH =)",
    "EXCLUDE USING btree (upper(body) WITH =) WHERE (id > 0)",
    "EXCLUDE USING hash (body WITH =)",
    "EXCLUDE USING gist (span WITH &&)",
    "EXCLUDE USING gist (disc WITH &&) DEFERRABLE",
    "EXCLUDE USING spgist (span WITH &&) DEFERRABLE INITIALLY DEFERRED",
]


def insert(first, last):
    return "INSERT INTO T " + ROWS.format(first, last)


def make_twins(db, constraint):
    db.execute(f"CREATE TABLE ours {COLUMNS} USING winnow_columnar; CREATE TABLE twin {COLUMNS}")
    both(db, insert(1, 400))
    both(db, f"ALTER TABLE T ADD CONSTRAINT T_apart {constraint}")


def outcome(db, table, statement):
    """The SQLSTATE that ends a transaction."""
    try:
        db.execute(statement.replace("T_apart", f"{table}_apart").replace(" T ", f" {table} "))
    except psycopg.Error as error:
        return error.sqlstate
    return None


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_a_conflict_with_a_packed_row_is_a_violation(db, connect, constraint):
    make_twins(db, constraint)
    assert packing(db)[0] > 0
    for statement in [
        insert(350, 350),
        f"UPDATE T SET (id, span, disc, body) = ({ROWS.format(350, 350)}) WHERE id = 360",
        f"LOCK T ; {insert(401, 800)} UNION ALL {ROWS.format(790, 790)}",
        f"ALTER TABLE T DROP CONSTRAINT T_apart; {insert(390, 700)};ALTER TABLE T ADD {constraint}",
        "ALTER TABLE T ALTER id TYPE int USING 1, ALTER body TYPE text USING '',"
        "ALTER span TYPE int4range USING '[1,2)', ALTER disc TYPE circle USING '0,0,1'",
    ]:
        session = connect()
        assert [outcome(session, table, statement) for table in ("ours", "twin")] == ["23P01"] * 2
    both(db, "VACUUM FULL T")
    both(db, "REINDEX TABLE T")
    if "DEFERRABLE" not in constraint:
        both(db, insert(300, 450) + " ON CONFLICT DO NOTHING")
    assert_same(db)


@pytest.mark.parametrize("table", ["ours", "twin"])
@pytest.mark.parametrize(
    ("is_unique", "ending", "expected"),
    [(False, "COMMIT", "23P01"), (False, "ROLLBACK", None), (True, "ROLLBACK", None)],
)
def test_a_conflict_with_an_open_load_waits_for_its_end(
    db, connect, table, is_unique, ending, expected
):
    key = "int4range(id, id + 1, CASE WHEN id > 0 THEN '[)' END)"  # raises an error for NULL
    statement = insert(790, 790)
    if is_unique:
        make_twins(db, "UNIQUE (body)")
        both(db, f"CREATE UNIQUE INDEX ON T ({key})")
        statement += f" ON CONFLICT ({key}) DO NOTHING"
    else:
        make_twins(db, f"EXCLUDE USING gist ({key} WITH &&)")
    loader = connect()
    assert outcome(loader, table, "BEGIN;" + insert(401, 800)) is None
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(outcome, connect(), table, statement)
        db.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
        loader.execute(ending)
        assert waiting.result() == expected


@pytest.mark.parametrize(
    ("constraint", "disc"),
    [
        ("EXCLUDE USING gist (disc WITH &&)", "2371.5, 1.9, 1"),  # only the bounding boxes overlap
        ("EXCLUDE USING gist (disc WITH &&) INITIALLY DEFERRED", "2370, 0, 1"),
    ],
)
def test_a_check_that_need_not_wait_for_an_open_load_does_not(db, connect, constraint, disc):
    make_twins(db, constraint)
    both(connect(), "BEGIN;" + insert(401, 800))
    db.execute("BEGIN; SET LOCAL lock_timeout = '1s'")
    both(db, f"INSERT INTO T (disc) VALUES ('{disc}')")
    db.execute("ROLLBACK")


def test_rows_are_packed_by_a_load_that_is_the_only_writer_or_else_by_vacuum(db):
    make_twins(db, CONSTRAINTS[3])
    both(db, "LOCK T IN SHARE MODE;" + insert(401, 800))
    assert packing(db)[0] == 2 * (400 - 256)
    both(db, insert(801, 1200))
    db.execute("VACUUM ours")
    assert packing(db)[:2] == (1200, 0)
    assert_same(db)
