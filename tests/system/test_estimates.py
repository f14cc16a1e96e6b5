"""Row estimates come from the index where PostgreSQL has none, and lead to the right plan."""

import pytest

ROWS = 20000


@pytest.fixture(scope="module")
def shop(module_db):
    """`analysed` has statistics, but for its indexed expression. The others never had any."""
    module_db.execute(f"""
        CREATE TABLE fresh AS
        SELECT i AS id, 'common word' || i % 500 || ' sku' || i AS body,
               CASE WHEN i % 4 > 0 THEN i % 1000 END AS price, i % 100 = 0 AS sale,
               CASE WHEN i % 1000 = 0 THEN 'rare' ELSE 'usual' END AS brand,
               ARRAY['all', 't' || i % 5000] AS tags,
               jsonb_build_object('n', i, 'kind', CASE WHEN i % 200 = 7 THEN 'odd' END) AS specs
        FROM generate_series(1, {ROWS}) i;
        CREATE TABLE analysed AS TABLE fresh;
        ANALYZE analysed;
        CREATE TABLE parted (LIKE fresh) PARTITION BY HASH (id);
        CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO parted TABLE fresh""")
    for table in ("fresh", "analysed", "parted"):
        module_db.execute(f"""
            ALTER TABLE {table} ADD PRIMARY KEY (id);
            CREATE INDEX ON {table} USING winnow (
                body, id, price, sale, brand winnow.keyword_ops, tags, specs,
                (specs ->> 'kind') winnow.keyword_ops)""")
    module_db.execute("VACUUM")
    return module_db


def top_node(db, query):
    return db.plan_nodes(query, options="COSTS")[0]


def scan_of(db, query):
    """The index that the plan reads, or else the kind of its scan."""
    node = db.plan_nodes(query, options="COSTS")[-1]
    return node.get("Index") or node.get("Index Name") or node["Node Type"]


@pytest.mark.parametrize(
    ("table", "condition"),
    [
        ("fresh", "price < 20"),
        ("fresh", "price BETWEEN 100 AND 900"),
        ("fresh", "price IS NULL"),
        ("fresh", "sale"),
        ("fresh", "brand = 'usual'"),
        ("fresh", "brand = 'rare' OR price > 990"),
        ("fresh", "body ||| 'common' AND brand <> 'usual'"),
        ("parted", "brand = 'usual'"),
        ("analysed", "tags @> '{t7}'"),
        ("analysed", """specs @> '{"kind": "odd"}'"""),
        ("analysed", "specs ->> 'kind' IS NULL"),
    ],
)
def test_an_estimate_is_within_a_factor_of_two(shop, table, condition):
    rows = shop.value(f"SELECT count(*) FROM {table} WHERE {condition}")
    assert rows / 2 <= top_node(shop, f"SELECT * FROM {table} WHERE {condition}")["Plan Rows"]
    assert top_node(shop, f"SELECT * FROM {table} WHERE {condition}")["Plan Rows"] <= rows * 2


def test_a_join_sees_the_corrected_estimate_of_a_partitioned_table(shop):
    query = "SELECT * FROM parted, generate_series(1, 2) WHERE brand = 'usual'"
    assert top_node(shop, query)["Plan Rows"] > ROWS


@pytest.mark.parametrize("table", ["fresh", "analysed"])
@pytest.mark.parametrize(
    ("rest", "scan"),
    [
        ("id = 5", "pkey"),
        ("id = 5 AND body ||| 'common' AND tags @> '{all}'", "pkey"),
        ("id IN (5, 6) AND brand = 'usual'", "pkey"),
        ("body ||| 'common' ORDER BY id LIMIT 3", "idx"),
        ("body ||| 'sku77' ORDER BY id LIMIT 3", "idx"),
        ("body ||| 'sku77' AND id > 5", "idx"),
        ("price < 3", "idx"),
        ("brand = 'rare'", "idx"),
        ("tags @> '{t7}' ORDER BY id LIMIT 3", "idx"),
        ("""specs @> '{"n": 77}' ORDER BY id LIMIT 3""", "idx"),
        ("brand = 'usual'", "Seq Scan"),
        ("tags @> '{all}'", "Seq Scan"),
    ],
)
def test_the_planner_picks_the_scan_that_wins(shop, table, rest, scan):
    assert scan_of(shop, f"SELECT * FROM {table} WHERE {rest}").endswith(scan)


def test_a_ranked_search_that_expects_one_row_keeps_the_search_scan(shop):
    for more in ("brand = ANY ('{rare,usual}')", "(price > 5 OR sale OR brand = 'rare')"):
        query = f"SELECT id FROM analysed WHERE body &&& 'sku7 word7' AND {more}"
        assert "Winnow Search" in shop.plan(f"{query} ORDER BY winnow.score(id) DESC LIMIT 3")


def test_a_policy_hides_the_frequencies_of_values(shop):
    with shop.transaction(force_rollback=True):
        shop.execute("""
            ALTER TABLE fresh ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON fresh USING (price < 500);
            SET LOCAL ROLE pg_read_all_data""")
        query = "SELECT * FROM fresh WHERE tags @> '{{{}}}'"
        rare, usual = (top_node(shop, query.format(tag))["Plan Rows"] for tag in ("t7", "all"))
    assert rare == usual


def test_a_cursor_still_finds_its_row_under_a_corrected_condition(shop):
    with shop.transaction(force_rollback=True):
        shop.execute("DECLARE c CURSOR FOR SELECT FROM fresh WHERE brand = 'usual' FOR UPDATE")
        shop.execute("FETCH c")
        assert shop.execute("DELETE FROM fresh WHERE CURRENT OF c").rowcount == 1


@pytest.mark.parametrize("totals", ["", ", count(*) OVER ()"])
def test_a_prepared_search_for_very_rare_words_reaches_its_generic_plan(shop, totals):
    shop.execute(f"""
        DEALLOCATE ALL;
        PREPARE page (text) AS SELECT id, body {totals} FROM analysed WHERE body ||| $1
        ORDER BY winnow.score(id) DESC LIMIT 10""")
    for number in range(1, 9):
        assert shop.column(f"EXECUTE page ('sku{number}')") == [number]
    assert shop.value("SELECT generic_plans FROM pg_prepared_statements") == 3


@pytest.mark.parametrize("table", ["analysed", "parted"])
@pytest.mark.parametrize(
    ("condition", "arguments"),
    [
        ("price BETWEEN $2 AND $3", "0, 999"),
        ("($2::int IS NULL OR price = $2) AND ($3::int IS NULL OR id = $3)", "NULL, NULL"),
        ("specs @> $2 AND brand = $3", "'{}', 'usual'"),  # only a custom plan can push it down
    ],
)
def test_a_prepared_count_keeps_the_aggregate_scan_after_five_runs(
    shop, table, condition, arguments
):
    for outputs in ("count(*), winnow.facet(sale, 1)", "id, count(*) OVER ()"):
        shop.execute(f"""
            DEALLOCATE ALL;
            PREPARE page AS SELECT {outputs} FROM {table} WHERE body ||| $1 AND {condition} LIMIT 3
            """)
        for _ in range(7):
            assert "Winnow Aggregate" in shop.plan(f"EXECUTE page ('common', {arguments})")


def test_a_generic_count_of_one_key_keeps_its_b_tree(shop):
    shop.execute("""
        DEALLOCATE ALL;
        PREPARE one AS SELECT count(*) FROM analysed WHERE body ||| $1 AND id = $2""")
    with shop.settings({"plan_cache_mode": "force_generic_plan"}):
        assert scan_of(shop, "EXECUTE one ('common', 5)") == "analysed_pkey"


def test_no_estimate_evaluates_what_a_case_guards(shop):
    setting = "current_setting('application_name')"
    guarded = f"CASE WHEN {setting} ~ '^[0-9]+$' THEN price = {setting}::int ELSE sale END"
    with shop.settings({"application_name": "no number"}):
        assert "Winnow Aggregate" in shop.plan(f"SELECT count(*) FROM fresh WHERE {guarded}")
        assert shop.value(f"SELECT count(*) FROM fresh WHERE {guarded}") == ROWS // 100
