"""An order by an expression of the score, or a test of it, skips rows and changes no answer."""

import random

import psycopg
import pytest

from tests.system import search_table as st
from tests.system.oracle import judge, rankings
from tests.system.oracle.statement import SCORE, Statement

ROWS = 20000
SCHEMA = f"""
CREATE TYPE mood AS ENUM ('sad', 'calm');
SELECT setseed(0.5);
CREATE TABLE items AS
SELECT n AS id,
       repeat('ant ', (random() ^ 3 * 6)::int) || repeat('bee ', (random() ^ 40 * 3)::int)
           || repeat('x ', (random() * 9)::int) AS body,
       nullif((1 / (random() + 0.001))::int - 1, 7) AS votes,
       ((random() * 11)::int - 3)::int2 AS small,
       n * 1000003::int8 + 2 ^ 53 * (n / 19000) AS big,
       nullif((random() * 40)::int, 3) / 4::real AS weight,
       CASE WHEN n % 9001 = 0 THEN 'NaN' ELSE random() * 10 - 5 END AS ratio,
       nullif(round((random() * 50)::numeric, n % 3), 5) AS price,
       CASE WHEN n % 13 > 0 THEN random() < 0.3 END AS flag,
       date '2021-01-01' + n / 25 AS day,
       timestamp '2021-01-01' + random() * interval '800 days' AS stamp,
       timestamptz '2021-01-01' + n * interval '1 hour' AS created,
       md5(n::text)::uuid AS token,
       (enum_range(NULL::mood))[n % 3] AS mood,
       (ARRAY['git', 'mail', 'wiki', 'apple', ''])[n % 6] AS source,
       (ARRAY['git', 'Git', 'mail'])[n % 4]::varchar AS label,
       n % 10 AS unindexed
FROM generate_series(1, {ROWS}) AS n;
ALTER TABLE items ALTER big TYPE int8, ALTER weight TYPE real, ADD PRIMARY KEY (id);
CREATE INDEX ON items USING winnow (body, id, votes, small, big, weight, ratio, price, flag, day,
    stamp, created, token, mood, source winnow.keyword_ops, label winnow.keyword_ops);
CREATE TABLE others AS SELECT n AS votes FROM generate_series(1, 500) AS n;
CREATE TABLE parted (LIKE items) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT * FROM items WHERE id <= 4000;
CREATE INDEX ON parted USING winnow (body, id, votes);
DELETE FROM items WHERE id % 50 = 0
"""
ANT = "t.body ||| 'ant'"


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute(SCHEMA)
    module_db.execute("ANALYZE")
    return module_db


def work(db, query):
    with db.settings(st.SEARCH_PLAN | {"enable_hashjoin": "off", "enable_mergejoin": "off"}):
        return st.search_nodes(db, query)


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_give_the_plain_rows_or_the_plain_error(db, seed):
    rng = random.Random(seed)
    errors = ordered = 0
    for _ in range(70):
        key = rankings.boost(rng, awkward=True)
        where = rng.choice(["t.body ||| 'bee'", "t.body &&& 'ant bee'", f"{ANT} AND t.small = 2"])
        order = (key + rankings.direction(rng),)
        statement = Statement(("t.id", key), where, order=order, limit=rng.choice([1, 10]))
        way = judge.random_way(rng, "custom", ["scalar"])
        try:
            reference = judge.reference_rows(db, statement)
        except judge.Refused:
            errors += 1
            assert judge.fault(db, statement, way, []).startswith("error 22"), statement.sql()
            continue
        assert not (found := judge.fault(db, statement, way, reference)), judge.report(
            db, statement, way, found
        )
        ordered += "Order By" in judge.plan_of(db, statement, way)
    assert errors > 1
    assert ordered > 40


@pytest.mark.parametrize(
    "key",
    [
        f"{SCORE} / (1 + extract(epoch FROM now() - t.created) / 31557600) ^ 40",
        f"{SCORE} * power(0.5, extract(epoch FROM {rankings.NOW} - t.created) / 86400 / 90)",
        f"{SCORE} * exp((t.created::date - date '2021-01-01') / 30.0)",
        f"{SCORE} + t.id / 1000.0",
        f"{SCORE}::numeric * CASE WHEN t.id > 19000 THEN 9 ELSE 1 END",
        f"{SCORE} * CASE WHEN t.id > 0 THEN ln(t.id) ^ 40 ELSE 0 END",
        f"{SCORE} * CASE WHEN t.source = 'absent' THEN 1e9 ELSE t.id ^ 8 END",
    ],
)
@pytest.mark.parametrize(
    "rest",
    [f"WHERE {ANT}", f"WHERE {ANT} AND unindexed > 0", f"JOIN others USING (votes) WHERE {ANT}"],
)
def test_a_boost_skips_the_zones_that_cannot_win(db, key, rest):
    query = f"SELECT t.id, {key} FROM items t {rest} ORDER BY 2 DESC, 1 LIMIT 5"
    (scan,) = work(db, query)
    assert "Order By" in scan
    assert scan["Blocks Skipped"] > scan["Blocks Decoded"]
    assert scan["Heap Fetches"] < 300


@pytest.mark.parametrize("table", ["items", "parted"])
@pytest.mark.parametrize("order", ["DESC", "DESC NULLS LAST", "ASC"])
def test_an_expression_fails_only_on_a_row_that_the_query_keeps(db, table, order):
    def query(rest):
        key = f"{SCORE} * ln(t.votes)"
        return f"""SELECT t.id, {key} FROM {table} t {rest} AND t.body ||| 'bee'
                   AND t.votes IS NOT NULL ORDER BY 2 {order}, 1 LIMIT 5"""

    for rest in (
        "WHERE t.votes + t.unindexed > t.unindexed",
        "JOIN others USING (votes) WHERE true",
    ):
        assert all("Order By" in scan for scan in work(db, query(rest)))
        with db.settings({"enable_hashjoin": "off", "enable_mergejoin": "off"}):
            st.assert_same_as_plain(db, query(rest))
    for rest in ("WHERE t.unindexed = 3", "LEFT JOIN others USING (votes) WHERE true"):
        with pytest.raises(psycopg.errors.InvalidArgumentForLogarithm):
            work(db, query(rest))


def test_a_rescan_bounds_by_the_new_values(db):
    st.assert_same_as_plain(
        db,
        f"""SELECT w, best.* FROM (VALUES (1), (-1), (0), (NULL)) AS v (w), LATERAL (
                SELECT id FROM items t WHERE t.body ||| 'bee' AND ({SCORE} < 5 + w OR w IS NULL)
                ORDER BY {SCORE} + w * t.id DESC, id LIMIT 3) AS best""",
    )


@pytest.mark.parametrize("table", ["items", "parted"])
@pytest.mark.parametrize(
    ("key", "after"),
    [
        (SCORE, "({key}, t.id) < ({score}::real, {id})"),
        (SCORE, "({key} < {score}::real OR ({key} = {score}::real AND t.id < {id}))"),
        (SCORE, "{key} <= {score}::real AND NOT ({key} = {score}::real AND t.id >= {id})"),
        (f"{SCORE} * ln(2 + t.id)", "({key}, t.id) < ({score}::float8, {id})"),
    ],
)
def test_a_later_page_reads_no_row_of_the_earlier_ones(db, table, key, after):
    select = f"SELECT t.id, {key} FROM {table} t WHERE {ANT}"
    order = "ORDER BY 2 DESC, 1 DESC"
    (last, score), *page = db.rows(f"{select} {order} OFFSET 999 LIMIT 11")
    query = (
        f"{select} AND {after.format(key=key, score=repr(str(score)), id=last)} {order} LIMIT 10"
    )
    assert db.rows(query) == page
    for scan in work(db, query):
        assert scan["Batches"] == 1
        assert scan["Rows Removed by Filter"] <= 1


@pytest.mark.parametrize(
    "test", ["($1 = '' OR {} < $1::real)", "NOT (t.id > 0 AND $1 <> '' AND {} >= $1::real)"]
)
def test_a_first_page_does_not_evaluate_the_bound_that_it_lacks(db, test):
    query = f"SELECT id FROM items t WHERE {ANT} AND {{}} ORDER BY {SCORE} DESC, id LIMIT 5"
    with db.settings({"plan_cache_mode": "force_generic_plan"}):
        db.execute(f"PREPARE page (text) AS {query.format(test.format(SCORE))}")
        try:
            assert db.rows("EXECUTE page ('')") == db.rows(query.format("true"))
        finally:
            db.execute("DEALLOCATE page")


def test_a_least_score_prunes(db):
    query = f"SELECT id FROM items t WHERE {ANT} AND {SCORE} > 50 ORDER BY {SCORE} DESC LIMIT 10"
    (scan,) = work(db, query)
    assert scan["Blocks Decoded"] == scan["Heap Fetches"] == 0
