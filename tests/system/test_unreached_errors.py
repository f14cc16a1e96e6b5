"""A value that fails is an error only if some row needs it, as in a sequential scan."""

import psycopg
import pytest

from tests.system.plans import steered

RED, NONE = "FROM items WHERE body ||| 'red'", "FROM items WHERE body ||| 'absent'"
BEST = "ORDER BY winnow.score(id) DESC, id LIMIT 3"

# In each, $1 is 0 and $2 is no unit. `{}` is a number of votes that no visible match has, or that
# some have.
GUARDED = [
    f"SELECT sum(CASE WHEN votes = {{}} THEN (id > 10 / $1)::int END) {RED}",
    f"SELECT sum(CASE WHEN votes <> {{}} THEN 1 WHEN id > 10 / $1 THEN 2 END) {RED}",
    f"SELECT sum(CASE WHEN votes <> {{}} THEN 1 WHEN votes > tenth($1) THEN 2 END) {RED}",
    f"SELECT max(CASE WHEN votes <> {{}} THEN 1 WHEN votes > (SELECT 10 / $1) THEN 2 END) {RED}",
    f"SELECT sum(CASE WHEN votes = {{}} THEN 10 / $1 ELSE id END) {RED}",
    f"SELECT sum(CASE WHEN votes <> {{}} THEN 1 WHEN 10 / $1 > 0 THEN id END) {RED}",
    f"SELECT count(*) FILTER (WHERE votes = {{}} AND date_trunc($2, posted) > '2020-1-1') {RED}",
    f"SELECT count(*) FILTER (WHERE votes <> {{}} OR id > 10 / $1) {RED} GROUP BY votes % 1",
    f"SELECT count(*) FILTER (WHERE id > tenth($1)) {RED} AND votes = {{}}",
    f"SELECT count(*) FILTER (WHERE id > 10 / $1) {RED} AND votes + 0 = {{}}",
    f"SELECT min(date_trunc($2, posted)) FILTER (WHERE votes = {{}}) {RED}",
    f"SELECT max(date(timezone((10 / $1)::text, posted))) FILTER (WHERE votes = {{}}) {RED}",
    f"SELECT date_trunc($2, posted), count(*) {RED} AND votes = {{}} GROUP BY 1",
    f"SELECT count(*) {RED} AND votes = {{}} AND date_trunc($2, posted) > '2020-1-1'",
    f"SELECT count(*) {RED} AND (votes <> {{}} OR id > 10 / $1)",
    f"SELECT id {RED} AND (votes <> {{}} OR id > 10 / $1) ORDER BY id",
    f"SELECT id {RED} AND note = {{}} AND id > 10 / $1 {BEST}",
    f"SELECT id {RED} AND votes = {{}} AND winnow.score(id) < 10 / $1 {BEST}",
    f"SELECT id {RED} AND votes = {{}} ORDER BY winnow.score(id) * (10 / $1) DESC LIMIT 3",
    f"SELECT count(*) {RED} AND id IN (SELECT id {RED} AND votes = {{}} AND id > 10 / $1)",
]


@pytest.fixture(scope="module")
def loaded(module_db):
    module_db.execute("""
        CREATE TABLE items (id int, body text, votes int, posted timestamp, note int);
        INSERT INTO items
        SELECT n, CASE WHEN n % 3 > 0 THEN 'red' END, n % 10, '2020-01-01'::date + n, n % 10
        FROM generate_series(1, 3000) n;
        CREATE TABLE packed USING winnow_columnar AS SELECT id, note, body FROM items;
        INSERT INTO items VALUES (0, 'red', 99, '2020-01-01', 99), (-1, 'blue', 99, NULL, 98);
        CREATE INDEX ON items USING winnow (body, id, votes, posted);
        DELETE FROM items WHERE id = 0;
        ANALYZE items;
        CREATE FUNCTION tenth(n int) RETURNS int STABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN 10 / n; END';
        SET plan_cache_mode = force_generic_plan""")
    return module_db


def outcome(db, plan, query):
    with steered(db, plan):
        db.execute(f"DEALLOCATE ALL; PREPARE q(int, text) AS {query}")
        assert ("Custom Scan (Winnow" in db.plan("EXECUTE q(0, 'eon')")) or plan == "sequential"
        try:
            return db.rows("EXECUTE q(0, 'eon')")
        except psycopg.DataError as error:
            return error.diag.message_primary


@pytest.mark.parametrize("query", GUARDED)
def test_a_value_fails_only_for_a_row_that_reaches_it(loaded, query):
    reached = query.format(5)
    error = outcome(loaded, "sequential", reached)
    assert isinstance(error, str)
    assert outcome(loaded, "custom", reached) == error

    # A sequential scan may test the conditions in another order, so it gets values that are right.
    unreached = query.format(99)
    mended = unreached.replace("$1", "1").replace("$2", "'day'")
    assert outcome(loaded, "custom", unreached) == outcome(loaded, "sequential", mended)


def test_a_columnar_scan_leaves_a_value_that_fails_to_its_filter(loaded):
    loaded.execute("DEALLOCATE ALL")
    loaded.execute("PREPARE p AS SELECT id FROM packed WHERE note = $1 AND id > 10 / $2::int")
    assert "Winnow Columnar" in loaded.plan("EXECUTE p(99, 0)")
    assert loaded.rows("EXECUTE p(99, 0)") == []
    with pytest.raises(psycopg.errors.DivisionByZero):
        loaded.execute("EXECUTE p(5, 0)")


def test_a_bad_unit_is_no_error_to_the_planner(loaded):
    with steered(loaded, "custom"):
        assert loaded.rows(f"SELECT id {NONE} AND date_trunc('eon', posted) > '2020-1-1'") == []


def test_a_policy_that_fails_tells_nothing_of_its_rows(db):
    db.execute("""
        CREATE TABLE secrets (body text, tenant int);
        INSERT INTO secrets VALUES ('red', 1);
        CREATE INDEX ON secrets USING winnow (body, tenant);
        ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON secrets USING (tenant = current_setting('app.tenant')::int);
        SET app.tenant = 2; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
        SET ROLE pg_read_all_data;
        PREPARE q(text) AS SELECT FROM secrets WHERE body ||| $1; EXECUTE q('red');
        SET app.tenant = 'none'""")
    for word in ("red", "absent"):
        with pytest.raises(psycopg.errors.InvalidTextRepresentation):
            db.execute(f"EXECUTE q('{word}')")
