"""The aggregate scan against a plain plan."""

import os
import random

import psycopg
import pytest

QUERIES = int(os.environ.get("WINNOW_AGGREGATE_QUERIES", "60"))

PLAIN = {
    "winnow.enable_pushdown": "off",
    "enable_bitmapscan": "off",
    "enable_indexscan": "off",
    "enable_seqscan": "on",
    "max_parallel_workers_per_gather": 0,
}
# On tables this small a pass over the heap can be cheaper.
PUSHED = {"enable_seqscan": "off", "enable_bitmapscan": "off", "cpu_index_tuple_cost": 10}
PARALLEL = {"parallel_setup_cost": 0, "parallel_tuple_cost": 0, "min_parallel_table_scan_size": 0}

COLUMNS = """
    id int NOT NULL, body text, small int2, whole int4, big int8, single float4, double float8,
    price numeric(10, 2), loose numeric, flag bool, day date, moment timestamptz, local timestamp,
    word text COLLATE "C", name varchar(20) COLLATE "und-x-icu", mood mood, token uuid, tags text[],
    note text"""
INDEXED = """
    body, small, whole, big, single, double, price, loose, flag, day, moment, local,
    word winnow.keyword_ops, name winnow.keyword_ops, mood, token, tags winnow.keyword_ops"""

# Floats are multiples of 1/4, so that their sums do not depend on the order. Values that are equal
# but print differently are not mixed, since either may stand for their group.
ROWS = """
    SELECT i, maybe(pick('red', 'green', 'blue', 'rare' || i % 50) || ' ' || pick('fox', 'dog')),
           maybe(upto(7) - 3), maybe(upto(100000) - 500),
           maybe(pick(9223372036854775807 - upto(5), -9223372036854775807, upto(1000)::int8)),
           maybe(upto(40) / 4.0), maybe(pick('-0', upto(400)::float8 / 4 + 1, -2.5)),
           maybe(CASE WHEN i % 1999 = 0 THEN 'NaN' ELSE upto(30000) / 100.0 - 20 END),
           maybe(pick(1.500, 2, 1e20, -0.25)), maybe(random() < 0.9),
           maybe(date '2020-01-01' + upto(90)),
           maybe(CASE WHEN i % 701 = 0 THEN pick('infinity'::timestamptz, '-infinity')
                 WHEN i % 3 = 0 THEN '1999-10-31 02:00Z'::timestamptz + upto(7200) * interval '1 s'
                 ELSE '1999-09-01Z'::timestamptz + i * interval '47 min 1.5 s' END),
           maybe(timestamp '2024-01-01' + random() * interval '400 days'),
           maybe(pick('', 'a', 'B', 'w' || upto(3000))),
           maybe(pick('apple', 'Zoe', 'éclair', 'Bob')),
           maybe(pick('sad'::mood, 'calm', 'glad')), maybe(md5(upto(9)::text)::uuid),
           maybe((ARRAY[pick('x', 'y', NULL), pick('x', 't' || upto(200))])[:upto(3)]), 'n'
    FROM generate_series({first}, {last}) i"""

CONDITIONS = [
    "body ||| 'red'",
    "body &&& 'green fox'",
    "body ||| 'rare7 rare8'",
    "body ||| 'absent'",
    "whole > 50000",
    "small IN (-1, 2)",
    "NOT flag",
    "price BETWEEN 0 AND 10",
    "word = 'a'",
    "moment >= '2000-01-01'",
    "mood IS NULL",
    "tags @> '{x}'",
]
SCALARS = "small whole big single double price loose flag day moment local word name mood token"
EXPRESSIONS = [
    "date_trunc('month', moment)",
    "date_trunc('day', moment)",
    "date_trunc('hour', moment)",
    "date_trunc('day', moment, 'America/St_Johns')",
    "date_trunc('day', moment, 'EST')",
    "date_trunc('week', local)",
    "date_trunc('month', day)",
    "date_trunc('day', moment AT TIME ZONE 'America/Goose_Bay')",
    "extract(dow FROM moment)",
    "extract(hour FROM moment AT TIME ZONE 'America/Goose_Bay')",
    "date_part('week', local)",
    "moment::date",
    "extract(year FROM moment)",
    "date_part('year', local) - 2000",
    "extract(month FROM moment)",
    "to_char(date_trunc('quarter', local), 'YYYY')",
    "date_bin('5 days', local, '2001-01-01')",
    "width_bucket(whole, 0, 90000, 9)",
    "width_bucket(double, 50, 0, 4)",
    "width_bucket(loose, 0, 3, 3)",
    "width_bucket(big, ARRAY[0, 10, 500])",
    "small % 2",
    "loose::text",
    "floor(double)",
    "coalesce(lower(name), 'none')",
]
KEYS = SCALARS.split() + EXPRESSIONS
NUMBERS = ["small", "whole", "big", "single", "double", "price", "loose"]
ORDERED = [*NUMBERS, "day", "moment", "local", "word", "name", "mood"]


def insert(db, table, first, last):
    rows = ROWS.replace("{first}", str(first)).replace("{last}", str(last))
    db.execute(f"INSERT INTO {table} {rows}")


@pytest.fixture(scope="module")
def loaded(module_db):
    """`clean` is vacuumed. `dirty` has several segments, pending rows and dead ones."""
    db = module_db
    db.execute(f"""
        SELECT setseed(0.5);
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
        CREATE FUNCTION upto(n int) RETURNS int RETURN floor(random() * n);
        CREATE FUNCTION maybe(anyelement) RETURNS anyelement LANGUAGE sql
            AS 'SELECT CASE WHEN random() < 0.9 THEN $1 END';
        CREATE FUNCTION pick(VARIADIC anycompatiblearray) RETURNS anycompatible LANGUAGE plpgsql
            AS 'BEGIN RETURN $1[1 + upto(cardinality($1))]; END';
        CREATE TABLE clean ({COLUMNS});
        CREATE TABLE dirty ({COLUMNS});
        CREATE TABLE parted ({COLUMNS}) PARTITION BY RANGE (id);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (1000);
        CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (1000) TO (99999)
            PARTITION BY HASH (id);
        CREATE TABLE parted_2a PARTITION OF parted_2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE parted_2b (dropped int, LIKE parted);
        ALTER TABLE parted_2b DROP dropped;
        ALTER TABLE parted_2 ATTACH PARTITION parted_2b FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        SET winnow.background_merge = off""")
    insert(db, "clean", 1, 9000)
    db.execute(f"""
        INSERT INTO dirty SELECT * FROM clean WHERE id <= 5000;
        INSERT INTO parted SELECT * FROM clean WHERE id <= 3000;
        CREATE INDEX ON clean USING winnow ({INDEXED}) WITH (target_segment_count = 1);
        CREATE INDEX ON dirty USING winnow ({INDEXED});
        CREATE INDEX ON parted USING winnow ({INDEXED});
        DELETE FROM dirty WHERE id % 7 = 0;
        INSERT INTO dirty SELECT * FROM clean WHERE id > 8000""")
    db.execute("VACUUM ANALYZE")
    db.execute("""
        DELETE FROM dirty WHERE id % 97 = 0;
        UPDATE dirty SET whole = whole + 1, word = 'moved' WHERE id % 89 = 0;
        UPDATE dirty SET note = 'hot' WHERE id % 83 = 0;
        UPDATE parted SET small = 9 WHERE id % 101 = 0""")
    return db


def condition(rng):
    first, second = rng.sample(CONDITIONS, 2)
    return rng.choice([first, first, f"{first} AND {second}", f"({first} OR NOT ({second}))"])


def aggregate(rng, has_keys):
    call = rng.choice(
        [
            "count(*)",
            f"count({rng.choice([*SCALARS.split(), 'id', 'tags', '1'])})",
            f"{rng.choice(['sum', 'avg'])}({rng.choice(NUMBERS)})",
            f"{rng.choice(['min', 'max'])}({rng.choice(ORDERED)})",
            f"winnow.facet({rng.choice(KEYS)}, {rng.randint(0, 6)})",
            rng.choice(["bool_and(flag)", "bool_or(flag)"]),
            "count(*)" if has_keys else "winnow.facet(tags, 4)",
        ]
    )
    return f"{call} FILTER (WHERE {condition(rng)})" if rng.random() < 0.3 else call


def grouped_query(rng, source):
    keys = rng.sample(KEYS, rng.choice([0, 0, 1, 1, 1, 2, 3]))
    outputs = keys + [aggregate(rng, bool(keys)) for _ in range(rng.randint(0 if keys else 1, 4))]
    listed = ", ".join(keys)
    group_by = f"GROUP BY {listed}" if keys else ""
    if keys and rng.random() < 0.3:
        sets = [f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS ({listed})"]
        group_by = f"GROUP BY {rng.choice(sets)}"
        outputs += [f"GROUPING({rng.choice(keys)})"] * rng.randint(0, 1)
    having = "HAVING count(small) > 2" if rng.random() < 0.2 else ""
    return f"SELECT {', '.join(outputs)} FROM {source} {group_by} {having}"


def page_query(rng, source):
    totals = ", ".join(f"{aggregate(rng, False)} OVER ()" for _ in range(rng.randint(1, 3)))
    return f"SELECT id, {totals} FROM {source} ORDER BY moment DESC, id LIMIT 5 OFFSET 2"


def as_text(query):
    """Text shows a wrong scale or sign, and OFFSET keeps the query's own plan."""
    return f"SELECT q::text FROM ({query} {'' if 'OFFSET' in query else 'OFFSET 0'}) q"


def check(db, query, settings=None, parameters=None):
    """Returns the pushed plan."""
    with db.settings(PUSHED | (settings or {})):
        plan = db.plan(as_text(query), parameters)
        rows = db.column(as_text(query), parameters)
        with db.settings(PLAIN):
            expected = db.column(as_text(query), parameters)
    assert sorted(rows) == sorted(expected), f"{query}\n{settings}\n{plan}"
    return plan


@pytest.mark.parametrize("table", ["clean", "dirty", "parted"])
def test_random_aggregates_equal_a_plain_plan(loaded, table):
    rng = random.Random(table)
    pushed = 0
    for _ in range(QUERIES):
        source = f"{table} WHERE {condition(rng)}" if rng.random() < 0.8 else table
        query = (page_query if rng.random() < 0.2 else grouped_query)(rng, source)
        settings = {
            "timezone": rng.choice(["UTC", "America/St_Johns", "Australia/Lord_Howe"]),
            "work_mem": rng.choice(["64kB", "4MB"]),
        } | (PARALLEL if rng.random() < 0.1 else {})
        pushed += "Winnow Aggregate" in check(loaded, query, settings)
    assert pushed > 0.75 * QUERIES  # with nearly a group a row, another plan can be cheaper


@pytest.mark.parametrize("zone", ["America/St_Johns", "Australia/Lord_Howe"])
def test_buckets_hold_where_a_clock_goes_back_into_the_day_before(loaded, zone):
    for key in EXPRESSIONS[:12]:
        query = f"SELECT {key}, count(*) FROM clean GROUP BY 1"
        assert "Winnow Aggregate" in check(loaded, query, {"timezone": zone})


def test_a_year_begins_in_its_time_zone(db):
    db.execute("""
        CREATE TABLE eve AS SELECT '1999-12-31Z'::timestamptz + i * interval '1 min' AS moment
        FROM generate_series(1, 3000) i
        UNION ALL VALUES ('-infinity'::timestamptz), ('4714-11-25 BC'), ('infinity'), (NULL);
        CREATE INDEX ON eve USING winnow (moment)""")
    db.execute("VACUUM ANALYZE eve")
    for time in ("moment", "moment AT TIME ZONE 'Asia/Kathmandu'"):
        query = f"SELECT extract(year FROM {time}), extract(month FROM {time}), count(*) FROM eve"
        query += " GROUP BY 1, 2"
        assert "Winnow Aggregate" in check(db, query, {"timezone": "America/St_Johns"})


@pytest.mark.parametrize("table", ["dirty", "parted"])
def test_distinct_values_come_from_the_index(loaded, table):
    for keys in (
        "name",
        "mood, mood, flag",
        "unnest(tags)",
        "date_trunc('month', moment), small + 1",
    ):
        query = f"SELECT DISTINCT {keys} FROM {table} WHERE body ||| 'red'"
        assert "Winnow Aggregate" in check(loaded, query)
    for keys in (
        "unnest(tags), unnest(tags[:1])",
        "generate_series(1, small)",
        "ON (flag) flag, flag IS NULL",
    ):
        assert "Winnow Aggregate" not in check(loaded, f"SELECT DISTINCT {keys} FROM {table}")


def test_a_page_of_distinct_rows_stops_early_unless_they_have_few_values(loaded):
    page = "SELECT DISTINCT {0} FROM clean WHERE body ||| (SELECT 'red') ORDER BY {0} LIMIT 5"
    assert "Winnow Aggregate" in check(loaded, page.format("mood"))
    assert "Order By: whole" in check(loaded, page.format("whole"))


def test_a_cursor_over_a_count_stands_on_no_row(loaded):
    with loaded.settings(PUSHED), loaded.transaction(force_rollback=True):
        declare = "DECLARE c CURSOR FOR SELECT count(*) FROM clean WHERE body ||| 'red'"
        assert "Winnow Aggregate" in loaded.plan(declare)
        loaded.execute(f"{declare}; FETCH c")
        with pytest.raises(psycopg.errors.InvalidCursorState), loaded.transaction():
            loaded.execute("DELETE FROM clean WHERE CURRENT OF c")


def test_zones_in_time_order_are_counted_by_their_bounds(db):
    db.execute("""
        CREATE TABLE log AS
        SELECT i % 97 AS n, CASE WHEN i < 30000 OR i % 50 > 0 THEN moment END AS moment,
               moment AT TIME ZONE 'UTC' AS local
        FROM generate_series(1, 40000) i,
             LATERAL (SELECT '1998-06-01Z'::timestamptz + i * interval '19 min 1 s') t(moment);
        CREATE INDEX ON log USING winnow (n, moment, local)""")
    db.execute("VACUUM ANALYZE log")
    for zone in ("UTC", "America/St_Johns"):
        for key in ("'year', moment", "'month', moment", "'week', moment", "'quarter', local"):
            for where in ("n > 3", "n = 5"):
                query = f"SELECT date_trunc({key}), count(*) FROM log WHERE {where} GROUP BY 1"
                assert "Winnow Aggregate" in check(db, query, {"timezone": zone})


def test_a_facet_finds_a_value_that_leads_in_no_segment(db):
    """Each batch has its own frequent values, and 0 is second to those in all of them."""
    db.execute("""
        SET winnow.background_merge = off;
        CREATE TABLE votes (number int, word text);
        CREATE INDEX by_vote ON votes USING winnow (number, word winnow.keyword_ops)""")
    for batch in (1, 2, 3):
        db.execute(f"""
            INSERT INTO votes SELECT n, 'w' || n FROM generate_series(1, 3000) i,
            LATERAL (SELECT CASE WHEN i <= 600 THEN -{batch} * 10 - i % 3 WHEN i <= 750 THEN 0
                                 WHEN i > 760 THEN (i * {batch}) % 1500 + 1 END) v(n)""")
        db.execute("VACUUM (ANALYZE, INDEX_CLEANUP ON) votes")
    assert db.value("SELECT count(*) FROM winnow.segments('by_vote')") > 1
    with db.settings(PUSHED):
        assert db.value("SELECT winnow.facet(word, 1) FROM votes") == [
            {"value": "w0", "count": 450}
        ]
    for limit in (0, 1, 3, 10, 11, 12, 40, 5000):
        for work_mem in ("64kB", "4MB"):
            calls = (
                f"winnow.facet(number, {limit}), winnow.facet(word, {limit}), winnow.facet(word, 2)"
            )
            query = f"SELECT {calls} FROM votes"
            assert "Winnow Aggregate" in check(db, query, {"work_mem": work_mem})


def test_an_indexed_expression_keeps_its_scale_and_the_sign_of_its_zero(db):
    size, depth = "(specs ->> 'size')::numeric", "(specs ->> 'depth')::float8"
    db.execute(f"""
        CREATE TABLE parts AS
        SELECT jsonb_build_object('size', i % 7 * 1.50, 'depth', '-' || i % 3) AS specs
        FROM generate_series(1, 2000) i;
        CREATE INDEX ON parts USING winnow (({depth}), specs, ({size}))""")
    db.execute("VACUUM ANALYZE parts")
    for query in (
        f"SELECT winnow.facet({size}, 3), min({size}), max({depth}) FROM parts",
        f"SELECT {size}, {depth}, count(*) FROM parts GROUP BY 1, 2",
    ):
        assert "Winnow Aggregate" in check(db, query)


def test_a_sum_has_the_scale_the_infinities_and_the_sign_of_its_values(db):
    db.execute("""
        CREATE TABLE sums AS
        SELECT part::int, v::numeric AS exact, v::float8 AS wide, v::float4 AS narrow
        FROM unnest(ARRAY['1 1.0 1.00 2', '1.5 -1.500', '0.000 7', '-0 -0', '-0 0', '1e-20 -1e20',
                          'inf 1.0', '-inf 1', 'inf -inf', 'NaN inf'])
             WITH ORDINALITY p(list, part), string_to_table(list, ' ') v, generate_series(1, 50);
        CREATE INDEX ON sums USING winnow (part, exact, wide, narrow)""")
    db.execute("VACUUM ANALYZE sums")
    for query in (
        "SELECT part, sum(exact), avg(exact) FROM sums GROUP BY 1",
        "SELECT part, sum(wide), avg(wide), sum(narrow) FROM sums WHERE part <> 6 GROUP BY 1",
        "SELECT exact::text, wide::text, narrow::text, count(*) FROM sums GROUP BY 1, 2, 3",
        "SELECT exact = 1, count(*) FROM sums GROUP BY exact",
        "SELECT winnow.facet(exact, 2) @? '$[0].count ? (@ == 250)' FROM sums",
        "SELECT winnow.facet(wide, 1) -> 0 -> 'count' FROM sums WHERE part IN (2, 3, 4, 5)",
    ):
        assert "Winnow Aggregate" in check(db, query)
        assert scan_of(db, query)["Heap Fetches"] == 0


def test_a_cast_that_keeps_the_bytes_does_not_keep_the_order(loaded):
    check(loaded, "SELECT min(whole::oid), max(whole::oid) FROM clean")
    check(loaded, "SELECT width_bucket(whole::oid, '{9, 999999}'), count(*) FROM clean GROUP BY 1")


def scan_of(db, query, settings=None):
    with db.settings(PUSHED | (settings or {})):
        nodes = db.plan_nodes(query)
    return next(node for node in nodes if node.get("Custom Plan Provider") == "Winnow Aggregate")


def test_only_doubtful_matches_are_fetched(loaded):
    query = "SELECT count(*) FROM {} WHERE body ||| 'red' AND whole > 10"
    assert scan_of(loaded, query.format("clean"))["Heap Fetches"] == 0
    fetches = scan_of(loaded, query.format("parted"))["Heap Fetches"]
    assert 0 < fetches < loaded.value(query.format("parted_1"))


@pytest.mark.parametrize("table", ["dirty", "parted"])
def test_workers_share_the_rows_without_loss_or_overlap(loaded, table):
    query = f"SELECT mood, count(*), winnow.facet(small, 3) FROM {table} GROUP BY ROLLUP (mood)"
    settings = PARALLEL | {"cpu_operator_cost": 1, "cpu_tuple_cost": 0, "cpu_index_tuple_cost": 1e4}
    for leader in ("on", "off"):
        plan = check(loaded, query, settings | {"parallel_leader_participation": leader})
        assert "Parallel Custom Scan (Winnow Aggregate)" in plan


def test_a_histogram_by_a_second_key_does_not_expect_a_group_a_row(loaded):
    query = "SELECT flag, date_trunc('month', local), count(*) FROM clean GROUP BY 1, 2"
    assert scan_of(loaded, query)["Plan Rows"] < 3000


def test_groups_that_outgrow_work_mem_are_handed_on_early(loaded):
    query = "SELECT word, small, count(*), min(whole) FROM clean GROUP BY 1, 2"
    roomy = scan_of(loaded, query)["Actual Rows"]
    assert scan_of(loaded, query, {"work_mem": "64kB"})["Actual Rows"] > roomy


def test_the_matches_that_a_facet_of_an_array_holds_count_toward_work_mem(db):
    db.execute("""
        CREATE TABLE posts AS SELECT i % 4 AS n, ARRAY['t' || i % 3] AS tags
        FROM generate_series(1, 75000) i;
        CREATE INDEX ON posts USING winnow (n, tags winnow.keyword_ops)
            WITH (target_segment_count = 1)""")
    db.execute("VACUUM ANALYZE posts")
    facets = ", ".join(f"winnow.facet(tags, 2) FILTER (WHERE n = {n})" for n in range(4))
    query = f"SELECT {facets} FROM posts"
    tight = {"work_mem": "64kB"}
    assert scan_of(db, query, tight)["Actual Rows"] > scan_of(db, query)["Actual Rows"]
    check(db, query, tight)


def test_a_rescan_sees_new_parameters(loaded):
    for inner in (
        "SELECT count(*) FROM dirty WHERE body ||| w AND small > n",
        "SELECT small + n, winnow.facet(name, n) FROM parted WHERE body ||| w GROUP BY 1",
        "SELECT id, count(*) FILTER (WHERE small = n) OVER () FROM clean WHERE body ||| w "
        "ORDER BY moment, id LIMIT 2",
    ):
        outer = "(VALUES ('red', 1), ('absent', 2), (NULL, 0), ('dog', 2)) v(w, n)"
        assert "Winnow Aggregate" in check(loaded, f"SELECT * FROM {outer}, LATERAL ({inner}) l")


def test_a_generic_plan_is_pushed_down(loaded):
    query = """SELECT date_trunc($1, moment, $2), count(*), winnow.facet(word, $3) FROM parted
               WHERE body ||| $4 AND small = ANY ($5) GROUP BY 1 ORDER BY 1"""
    loaded.execute(f"PREPARE histogram (text, text, int, text, int2[]) AS {as_text(query)}")
    for arguments in ("'day', 'Asia/Kolkata', 1, 'red', '{1,2}'", "'year', NULL, 2, 'fox', '{0}'"):
        with loaded.settings(PUSHED | {"plan_cache_mode": "force_generic_plan"}):
            assert "Winnow Aggregate" in loaded.plan(f"EXECUTE histogram ({arguments})")
            rows = loaded.rows(f"EXECUTE histogram ({arguments})")
            with loaded.settings(PLAIN):
                assert rows == loaded.rows(f"EXECUTE histogram ({arguments})")


def test_a_false_gating_condition_leaves_the_empty_group(loaded):
    for table in ("clean", "parted"):
        for group_by in ("", "GROUP BY ROLLUP (mood)", "GROUP BY mood"):
            query = f"SELECT count(*) FROM {table} WHERE now() < '2000-01-01' {group_by}"
            assert "Winnow Aggregate" in check(loaded, query)


def test_an_outer_filter_on_a_window_total_still_applies(loaded):
    for limit in (10, 100000):
        inner = "SELECT id, count(*) OVER () AS total FROM clean WHERE body ||| 'rare7'"
        check(loaded, f"SELECT * FROM ({inner}) page WHERE total < {limit}")


def test_a_results_page_fetches_only_its_rows(loaded):
    with loaded.settings(PUSHED):
        nodes = loaded.plan_nodes(
            """SELECT id, count(*) OVER (), winnow.facet(name, 3) OVER () FROM clean
               WHERE body ||| 'red fox' ORDER BY winnow.score(id) DESC LIMIT 10""",
            options="ANALYZE, VERBOSE",
        )
    fetches = {
        node["Custom Plan Provider"]: node.get("Heap Fetches")
        for node in nodes[1:]
        if "Custom Plan Provider" in node
    }
    assert fetches == {"Winnow Window": None, "Winnow Search": 10, "Winnow Aggregate": 0}


@pytest.mark.parametrize("call", ["sum(single)", "sum(double)", "avg(double)"])
def test_float_overflow_is_an_error(db, call):
    db.execute("""
        CREATE TABLE huge AS SELECT 3e38::float4 AS single, 1e308::float8 AS double
        FROM generate_series(1, 3);
        CREATE INDEX ON huge USING winnow (single, double)""")
    with db.settings(PUSHED):
        assert "Winnow Aggregate" in db.plan(f"SELECT {call} FROM huge")
        with pytest.raises(psycopg.errors.NumericValueOutOfRange):
            db.execute(f"SELECT {call} FROM huge")


def test_a_hidden_row_adds_to_no_count_or_facet(db):
    db.execute("""
        CREATE TABLE notes AS SELECT i % 3 AS tenant, 'w' || i % 5 AS word, 'note' AS body
        FROM generate_series(1, 300) i;
        CREATE INDEX ON notes USING winnow (body, tenant, word winnow.keyword_ops);
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant')::int)""")
    db.execute("VACUUM ANALYZE notes")
    db.execute("SET app.tenant = 1; SET ROLE pg_read_all_data")
    query = "SELECT count(*), max(tenant), winnow.facet(word, 1) FROM notes WHERE body ||| 'note'"
    assert "Winnow Aggregate" in check(db, query)
    with db.settings(PUSHED):
        assert db.rows(query) == [(100, 1, [{"value": "w0", "count": 20}])]


@pytest.mark.parametrize(
    "write", ["DELETE FROM duty WHERE id = {}", "INSERT INTO duty VALUES (9{}, 'on')"]
)
def test_serializable_counts_prevent_write_skew(db, connect, write):
    db.execute("""
        CREATE TABLE duty (id int PRIMARY KEY, state text);
        INSERT INTO duty SELECT i, 'on' FROM generate_series(1, 2) i;
        CREATE INDEX ON duty USING winnow (state)""")
    db.execute("VACUUM duty")
    count = "SELECT count(*) FROM duty WHERE state ||| 'on'"
    sessions = [connect(), connect()]
    for session in sessions:
        session.execute("SET enable_seqscan = off; BEGIN ISOLATION LEVEL SERIALIZABLE")
        assert "Winnow Aggregate" in session.plan(count)
        assert session.value(count) == 2
    with pytest.raises(psycopg.errors.SerializationFailure):
        for number, session in enumerate(sessions, start=1):
            session.execute(write.format(number))
        for session in sessions:
            session.execute("COMMIT")
