"""`column IN (subquery)` as a condition that the index answers."""

import pytest

from tests.system.search_table import SEARCH_PLAN, plain_rows

# On tables this small a pass over the heap can be cheaper.
PUSHED = SEARCH_PLAN | {"cpu_index_tuple_cost": 10}


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute("""
        CREATE TABLE plain AS
        SELECT id, nullif(id % 8 - 3, 4)::int2 AS small, nullif(id * 37 % 1000 - 5, 9) AS whole
        FROM generate_series(1, 3000) id;
        CREATE TABLE parted (LIKE plain) PARTITION BY RANGE (id);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (1000);
        CREATE TABLE parted_2 PARTITION OF parted DEFAULT;
        INSERT INTO parted SELECT * FROM plain;
        CREATE INDEX ON plain USING winnow (small, whole);
        CREATE INDEX ON parted USING winnow (small, whole)""")
    module_db.execute("VACUUM ANALYZE")
    return module_db


def assert_listed_in_the_index(db, query):
    with db.settings(PUSHED):
        assert "small = ANY" in db.plan(query)
        assert db.rows(query) == plain_rows(db, query)


@pytest.mark.parametrize("table", ["plain", "parted"])
def test_a_listing_subquery_is_run_again_when_its_parameters_change(db, table):
    listed = "small IN (SELECT v FROM generate_series(n - 1, n) v)"
    # In the second, PostgreSQL's own test of the same subquery follows the index's.
    for condition in (listed, f"{listed} AND id % 2 = 0"):
        for output in ("count(*)", "sum(id)"):
            inner = f"SELECT {output} FROM {table} WHERE whole < 0 OR {condition}"
            assert_listed_in_the_index(db, f"SELECT n, ({inner}) FROM generate_series(0, 3) n")


def test_a_listing_subquery_without_parameters_runs_once(db):
    inner = "SELECT count(*) FROM plain WHERE whole < n OR small IN (SELECT generate_series(1, 2))"
    query = f"SELECT n, ({inner}) FROM generate_series(0, 3) n"
    assert_listed_in_the_index(db, query)
    with db.settings(PUSHED):
        (listing,) = (n for n in db.plan_nodes(query) if n["Node Type"] == "ProjectSet")
    assert listing["Actual Loops"] == 1
