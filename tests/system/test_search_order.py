"""The search scan returns a plain plan's rows in its order, however many of them are read."""

import random

import pytest

from tests.system import search_table as st

SCORE = "winnow.score(id)"
CONDITIONS = [
    "body ||| 'ant'",
    "body ||| 'cat fox running'",
    "body &&& 'ant bee' AND votes > 10",
    "body ||| 'jay' OR title ||| 'bee cat'",
    "body ||| 'gnu' OR votes = 3",
    "body ### 'ant bee' AND NOT title ||| 'ant'",
    "ARRAY[title, body] @@@ 'dog -cat'",
    "body @@@ winnow.prefix('ru')",
    "body ||| 'absent'",
]
KEYS = [SCORE, SCORE, "votes", "rating", "at", "source", 'source COLLATE "C"', "mood", "price"]
EXPRESSIONS = [f"{SCORE} * ln(2 + votes)", f"{SCORE} + rating", f"{SCORE} * price", "votes / 4"]


@pytest.fixture(scope="module")
def db(module_db):
    """Segments and pending rows, some of them dead. No update is HOT, so ctid breaks ties."""
    st.create_types(module_db)
    module_db.execute("SET winnow.background_merge = off")
    module_db.execute(f"CREATE TABLE t {st.COLUMNS}")
    st.load(module_db, "t", range(9000), seed=1)
    module_db.execute(f"CREATE INDEX ON t USING winnow {st.INDEXED}")
    module_db.execute("DELETE FROM t WHERE outside = 1")
    st.load(module_db, "t", range(9000, 10000), seed=2)
    module_db.execute("VACUUM ANALYZE t")
    module_db.execute("UPDATE t SET votes = 31 WHERE id < 3000 AND outside = 2")
    module_db.execute("DELETE FROM t WHERE id > 9900 OR (id < 2000 AND outside < 30)")
    st.load(module_db, "t", range(10000, 10050), seed=3)
    return module_db


def assert_order(db, condition, order, limit=""):
    query = f"SELECT id, {SCORE} FROM t WHERE {condition} ORDER BY {order}"
    with db.settings({**st.SEARCH_PLAN, "enable_sort": "off"}):
        assert "Sort" not in db.plan(f"{query} {limit}"), query
        st.assert_same_as_plain(db, f"{query} {limit}", f"{query}, ctid {limit}")


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_keys_gives_the_plain_order(db, seed):
    rng = random.Random(seed)
    for _ in range(30):
        condition = rng.choice(CONDITIONS)
        keys = KEYS + EXPRESSIONS
        if rng.random() < 0.3:
            condition = f"({condition}) AND outside % {rng.choice([2, 50])} = 0"
            keys = KEYS
        order = ", ".join(
            f"{key} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}"
            for key in rng.sample(keys, rng.choice([1, 1, 2, 3]))
        )
        limit = rng.choice(["LIMIT 1", "LIMIT 10", "LIMIT 10 OFFSET 95", "LIMIT 2000", ""])
        with db.settings({"work_mem": rng.choice(["64kB", "4MB"])}):
            assert_order(db, condition, order, limit)


@pytest.mark.parametrize("algorithm", ["auto", "bmw", "maxscore", "exhaustive"])
def test_the_best_hits_do_not_depend_on_the_limit_or_the_algorithm(db, algorithm):
    with db.settings({"winnow.top_k_algorithm": algorithm}):
        for condition in CONDITIONS:
            query = f"SELECT id, {SCORE} FROM t WHERE {condition} ORDER BY 2 DESC"
            everything = st.plain_rows(db, f"{query}, ctid")
            for limit in (1, 10, 300):
                assert db.rows(f"{query} LIMIT {limit}") == everything[:limit], query


@pytest.mark.parametrize("order", [f"{SCORE} DESC", "votes DESC", "source"])
def test_paging_through_ties_neither_repeats_nor_skips(db, order):
    query = f"SELECT id FROM t WHERE body ||| 'fox' ORDER BY {order}"
    everything = st.plain_rows(db, f"{query}, ctid")
    with db.settings(st.SEARCH_PLAN):
        pages = [db.rows(f"{query} LIMIT 25 OFFSET {n}") for n in range(0, len(everything), 25)]
    assert len(pages) > 10
    assert [row for page in pages for row in page] == everything


@pytest.mark.parametrize("order", [f"{SCORE} DESC", "at DESC NULLS LAST", "mood, source DESC"])
def test_a_cursor_reads_past_its_batches_and_ignores_later_writes(db, order):
    query = f"SELECT id, {SCORE} FROM t WHERE body ||| 'ant bee' ORDER BY {order}"
    everything = st.plain_rows(db, f"{query}, ctid")
    with db.settings(st.SEARCH_PLAN), db.transaction(force_rollback=True):
        db.execute(f"DECLARE hits NO SCROLL CURSOR FOR {query}")
        rows = db.rows("FETCH 3 FROM hits")
        db.execute("INSERT INTO t (id, body, at) VALUES (-1, 'ant bee', '2020-06-01')")
        rows += db.rows("FETCH ALL FROM hits")
    assert rows == everything


def test_a_stream_that_is_drained_spills_to_disk(db):
    query = f"SELECT id FROM t WHERE body ||| 'ant' ORDER BY {SCORE} DESC"
    with db.settings({**st.SEARCH_PLAN, "work_mem": "64kB", "enable_sort": "off"}):
        (node,) = st.search_nodes(db, query, "ANALYZE, BUFFERS")
    assert node["Full Sorts"] == 1
    assert node["Temp Written Blocks"] > 0


def test_with_ties_and_keys_outside_the_index_read_as_far_as_they_must(db):
    hits = f"SELECT id, {SCORE} FROM t WHERE body ||| 'cat' ORDER BY 2 DESC"
    st.assert_same_as_plain(
        db, f"SELECT * FROM ({hits} FETCH FIRST 30 ROWS WITH TIES) s ORDER BY 1"
    )
    st.assert_same_as_plain(db, f"{hits}, outside, id DESC LIMIT 40")


def test_keyset_paging_by_time_and_id(db):
    st.assert_same_as_plain(
        db,
        "SELECT id FROM t WHERE body ||| 'bee' AND (at, id) < ('2020-06-01', 3650) "
        "ORDER BY at DESC, id DESC LIMIT 20",
    )


def test_a_sort_expression_is_not_computed_for_rows_that_the_query_does_not_see(db):
    order = f"{SCORE} / (votes - 1000) DESC"
    with db.transaction(force_rollback=True):
        db.execute("INSERT INTO t (id, body, votes, outside) VALUES (-1, 'ant', 1000, -1)")
        query = (
            f"SELECT id FROM t WHERE body ||| 'ant' AND outside >= 0 ORDER BY {order}, id LIMIT 5"
        )
        st.assert_same_as_plain(db, query)
    assert_order(db, "body ||| 'ant'", order, "LIMIT 5")


def test_long_keywords_shrink_a_batch_but_lose_no_row(make_db):
    db = make_db("")
    db.execute(
        "CREATE TABLE t AS SELECT id, repeat(md5(id::text), 200) AS key, 'ant' AS body "
        "FROM generate_series(1, 200) id"
    )
    db.execute("CREATE INDEX ON t USING winnow (body, key winnow.keyword_ops)")
    db.execute("SET work_mem = '64kB'")
    assert_order(db, "body ||| 'ant'", "key DESC", "LIMIT 50")


def test_only_the_winners_are_fetched_from_a_vacuumed_table(make_db):
    db = make_db("")
    st.create_types(db)
    db.execute(f"CREATE TABLE t {st.COLUMNS}")
    st.load(db, "t", range(10000), seed=4)
    db.execute(f"CREATE INDEX ON t USING winnow {st.INDEXED}")
    db.execute("VACUUM ANALYZE t")
    for order in (f"{SCORE} DESC", "at DESC NULLS LAST", "source", f"{SCORE} * ln(2 + votes) DESC"):
        query = f"SELECT id FROM t WHERE body ||| 'ant bee' ORDER BY {order} LIMIT 10"
        (node,) = st.search_nodes(db, query)
        assert (node["Heap Fetches"], node["Batches"]) == (10, 1), query


@pytest.fixture(scope="module")
def many_zones(db):
    """Three groups of zones in one segment, with the extremes and the NULLs in odd places."""
    db.execute("""
        CREATE TABLE wide AS
        SELECT id, CASE WHEN id / 9000 <> 8 AND id <> 140000 THEN id / 5000 * 11 % 29 * 9000
                        + id % 7919 END AS rank
        FROM generate_series(1, 150000) AS id;
        CREATE INDEX ON wide USING winnow (rank) WITH (target_segment_count = 1);
        ANALYZE wide
    """)


@pytest.mark.usefixtures("many_zones")
@pytest.mark.parametrize("order", ["ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST"])
def test_the_best_values_are_found_in_any_group_of_zones(db, order):
    for limit in ("LIMIT 5", "OFFSET 8995 LIMIT 20"):
        query = f"SELECT id FROM wide ORDER BY rank {order}"
        with db.settings({**st.SEARCH_PLAN, "enable_sort": "off"}):
            st.assert_same_as_plain(db, f"{query} {limit}", f"{query}, ctid {limit}")
