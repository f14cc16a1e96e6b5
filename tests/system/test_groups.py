"""The best rows of each group, late outputs, and parents with their children."""

import os
import random
from collections import defaultdict
from contextlib import suppress
from statistics import mean

import psycopg
import pytest

from tests.system.oracle import groups, judge
from tests.system.oracle.table import Table
from tests.system.plans import steered

SEED = int(os.environ.get("WINNOW_ORACLE_SEED", 0))
STATEMENTS = int(os.environ.get("WINNOW_ORACLE_QUERIES", 60))


@pytest.mark.parametrize(("layout", "rows"), [("heap", 900), ("partitioned", 400), ("policy", 400)])
def test_the_fast_plans_are_taken_and_agree_with_a_sequential_scan(db, layout, rows):
    rng = random.Random(f"{SEED} {layout}")
    table = Table(rng, db, rows, layout)
    for _ in range(4):
        table.write()
    table.write_and_roll_back()
    db.execute("LOAD 'pg_winnow'")
    db.execute("SET ROLE pg_read_all_data")
    taken = defaultdict(list)
    for shape in list(groups.SHAPES) * (STATEMENTS // len(groups.SHAPES)):
        way = judge.random_way(rng, rng.choice(["custom", "cheapest"]), ["scalar"])
        for _ in range(4):
            statement = shape(rng, table)
            if is_fast := groups.SHAPES[shape][1] in judge.plan_of(db, statement, way):
                break
        with suppress(judge.Refused):
            if found := judge.fault(db, statement, way, judge.reference_rows(db, statement)):
                pytest.fail(judge.report(db, statement, way, found), pytrace=False)
            taken[shape].append(is_fast)
    for shape in groups.SHAPES:
        assert mean(taken[shape]) > 1 / 4, shape.__name__


CHUNKS = """
    CREATE TABLE chunks (id int PRIMARY KEY, doc int, kind text, page int, body text);
    INSERT INTO chunks
    SELECT n, n % 4000, 'k' || n % 5, n % 7, repeat('leak ', 1 + n % 11) || repeat('word ', n % 37)
    FROM generate_series(1, 9000) n;
    CREATE INDEX ON chunks USING winnow (body, doc, kind winnow.keyword_ops, id);
    CREATE TABLE docs AS SELECT n AS id, 'word' || n % 400 AS title FROM generate_series(0, 4100) n;
    ALTER TABLE docs ADD PRIMARY KEY (id);
    CREATE INDEX ON docs USING winnow (title);
    CREATE FUNCTION costly(text) RETURNS int LANGUAGE plpgsql STABLE
        AS 'BEGIN RAISE NOTICE ''called''; RETURN length($1); END';
    LOAD 'pg_winnow'"""
MATCHES = "FROM chunks WHERE body ||| 'leak'"
BEST_FIRST = "winnow.score(id) DESC, id"
SCORED = "id, winnow.score(id) AS s"


@pytest.fixture
def chunks(db):
    db.execute(CHUNKS)
    db.execute("VACUUM ANALYZE")
    return db


def assert_agrees(db, query, sign):
    assert sign in db.plan(query)
    with steered(db, "sequential"):
        expected = db.rows(query)
    assert db.rows(query) == expected != []


def places(key, columns=SCORED):
    window = f"OVER (PARTITION BY {key} ORDER BY winnow.score(id) DESC"
    calls = f"row_number() {window}, id) AS r"
    return f"(SELECT {columns}, {calls} {MATCHES}) b"


def test_few_rows_are_fetched_and_outputs_are_computed_only_for_those_returned(chunks):
    calls = []
    chunks.add_notice_handler(calls.append)
    outputs = f"{SCORED}, costly(body)"
    for source in (
        f"(SELECT DISTINCT ON (doc) {outputs} {MATCHES} ORDER BY doc, {BEST_FIRST}) b",
        f"(SELECT DISTINCT ON (page) {outputs} {MATCHES} ORDER BY page, {BEST_FIRST}) b",
        f"{places('doc', outputs)} WHERE r <= 2",
        f"(SELECT {outputs} {MATCHES} UNION ALL SELECT {outputs} {MATCHES} AND doc > 9) b",
        f"(SELECT {outputs} {MATCHES} UNION ALL SELECT 0::int8, 0::float8, 0) b",
    ):
        calls.clear()
        nodes = chunks.plan_nodes(f"SELECT * FROM {source} ORDER BY s DESC, id LIMIT 5")
        assert len(calls) <= 6, source
        assert sum(node.get("Heap Fetches", 0) for node in nodes) < 50, source

    calls.clear()
    nodes = chunks.plan_nodes(f"SELECT * FROM {places('kind', outputs)} WHERE r <= 3")
    assert len(calls) == 15
    assert nodes[-1]["Heap Fetches"] < 50


def test_more_groups_than_work_mem_holds(chunks):
    chunks.execute("SET work_mem = '64kB'; SET enable_sort = off")
    ranks = "OVER (PARTITION BY doc ORDER BY winnow.score(id) DESC)"
    for source in (
        f"(SELECT DISTINCT ON (doc) {SCORED} {MATCHES} ORDER BY doc, {BEST_FIRST}) b",
        f"{places('doc')} WHERE r <= 2",
        f"(SELECT {SCORED}, rank() {ranks}, dense_rank() {ranks} {MATCHES}) b",
    ):
        query = f"SELECT * FROM {source} ORDER BY s DESC, id LIMIT 9000"
        assert_agrees(chunks, query, "Winnow Groups")


def test_groups_start_afresh_for_each_outer_row(chunks):
    best = """SELECT page, max(winnow.score(id)) AS s FROM chunks WHERE body ||| w
               GROUP BY page ORDER BY s DESC, page LIMIT 3"""
    words = "(VALUES ('leak'), ('none'), ('word'), ('leak')) v(w)"
    assert_agrees(chunks, f"SELECT * FROM {words}, LATERAL ({best}) b", "Winnow Groups")


@pytest.mark.parametrize(("factor", "streams"), [("coalesce(page, 1)", True), ("page", False)])
def test_groups_whose_best_is_null_come_first(chunks, factor, streams):
    chunks.execute("UPDATE chunks SET page = NULL WHERE doc = 7")
    chunks.execute("CREATE INDEX ON chunks USING winnow (body, page)")
    query = f"""SELECT doc, max(winnow.score(id) * ln(2 + {factor})) {MATCHES}
                GROUP BY doc ORDER BY 2 DESC, doc LIMIT 3"""
    assert_agrees(chunks, query, "Winnow Groups" if streams else "Sort")


def test_a_scrolling_cursor_reads_groups_backwards(chunks):
    query = f"SELECT * FROM {places('doc')} WHERE r = 1 ORDER BY s DESC, id LIMIT 9"
    with chunks.transaction():
        chunks.execute(f"DECLARE c SCROLL CURSOR FOR {query}")
        assert chunks.rows("FETCH ALL c") == chunks.rows("FETCH BACKWARD ALL c")[::-1] != []


def test_the_first_statement_of_a_connection_finds_groups_quickly(chunks, connect):
    query = f"SELECT * FROM {places('doc')} WHERE r = 1 ORDER BY s DESC LIMIT 9"
    assert "Winnow Groups" in connect().plan(query)


FAMILY = """
    SELECT d.id, winnow.score(d.id), max(winnow.score(c.id)) FROM docs d
    LEFT JOIN chunks c ON c.doc = d.id WHERE (d.title ||| 'word5' OR c.body ||| 'none') {}
    GROUP BY d.id ORDER BY d.id"""


def test_a_parent_with_no_children_has_no_best_score_and_one_with_no_hits_has_0(chunks):
    assert_agrees(chunks, FAMILY.format(""), "d_hits")
    assert {row[2] for row in chunks.rows(FAMILY.format(""))} == {0, None}


def test_a_parent_that_is_too_good_is_not_let_in_by_its_child(chunks):
    query = FAMILY.format("AND winnow.score(d.id) < 1").replace("'none'", "'leak' AND c.id < 9")
    assert_agrees(chunks, query, "d_hits")


def test_a_child_without_a_parent_raises_no_error(chunks):
    chunks.execute("INSERT INTO chunks VALUES (0, NULL, 'orphan', -1, 'none')")
    fails = "9 / (c.page + 1) > 0"
    assert_agrees(chunks, FAMILY.format(f"AND coalesce({fails}, true)"), "d_hits")
    assert_agrees(chunks, FAMILY.format("").replace("'none'", f"'none' AND {fails}"), "docs")
    assert_agrees(chunks, FAMILY.format("").replace("'none'", "'none' AND c.kind ~ 'k'"), "d_hits")


def test_parents_that_the_join_takes_for_equal_keep_their_own_scores(db):
    db.execute("""
        CREATE TABLE posts (code varchar PRIMARY KEY, body text);
        INSERT INTO posts
        SELECT n / 2 || repeat(' ', n % 2), 'w' || n % 40 FROM generate_series(1, 600) n;
        CREATE TABLE replies AS SELECT code::char(5), body FROM posts;
        CREATE INDEX ON posts USING winnow (body);
        CREATE INDEX ON replies USING winnow (body);
        ANALYZE""")
    query = """SELECT p.code, winnow.score(p.code)
               FROM posts p LEFT JOIN replies r ON r.code = p.code
               WHERE p.body ||| 'w4' OR r.body ||| 'w9' ORDER BY 1"""
    assert_agrees(db, query, "posts")


def test_a_branch_that_is_cast_may_name_a_collation(chunks):
    branches = f'SELECT kind::varchar {MATCHES} UNION ALL SELECT title COLLATE "C" FROM docs'
    assert_agrees(chunks, f"{branches} ORDER BY 1 DESC LIMIT 3", "Limit")


def test_the_children_of_a_few_parents_are_tested_in_place(chunks):
    chunks.execute("CREATE INDEX ON chunks (doc); ANALYZE chunks")
    query = FAMILY.format("AND d.id BETWEEN 4 AND 5").replace("none", "leak")
    assert "d_hits" not in chunks.plan(query)


def test_a_child_that_is_no_longer_joined_still_needs_its_privilege(chunks):
    chunks.execute("GRANT SELECT ON docs TO PUBLIC; SET ROLE pg_monitor")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        chunks.rows(FAMILY.format(""))


def test_a_family_with_a_key_of_two_columns_is_searched_for_each_outer_row(db):
    db.execute("""
        CREATE TABLE posts (site varchar COLLATE "C", id int8, body text, PRIMARY KEY (site, id));
        CREATE TABLE replies (site varchar COLLATE "C", post int, body text);
        INSERT INTO posts SELECT 's' || n % 3, n / 3, 'w' || n % 40 FROM generate_series(1, 600) n;
        INSERT INTO replies
        SELECT 's' || nullif(n % 4, 3), n % 150, 'w' || n % 37 FROM generate_series(1, 900) n;
        CREATE INDEX ON posts USING winnow (body);
        CREATE INDEX ON replies USING winnow (body);
        CREATE INDEX ON replies (post);
        ANALYZE""")
    family = """FROM posts p LEFT JOIN replies r ON r.post = p.id AND p.site = r.site
                    AND r.post NOT IN (TABLE closed)
                WHERE p.body ||| w OR r.body ||| w"""
    for inner in (
        f"SELECT p.id, max(winnow.score(r.post)) {family} GROUP BY p.site, p.id",
        f"SELECT r.post, winnow.score(p.id) {family}",
    ):
        query = f"""WITH closed AS MATERIALIZED (VALUES (3), (5))
                    SELECT * FROM (VALUES ('w1'), ('w2 w3')) v(w), LATERAL ({inner}) b
                    ORDER BY 1, 2, 3"""
        assert_agrees(db, query, "p_hits")


def test_ties_are_kept_beside_an_output_that_is_computed_last(chunks):
    db = chunks
    query = """SELECT winnow.snippet(body), page, row_number() OVER (PARTITION BY doc ORDER BY
                      winnow.score(id) DESC, id), winnow.score(id) AS s
               FROM chunks WHERE body ||| 'leak' ORDER BY s DESC FETCH FIRST 3 ROWS WITH TIES"""
    with steered(db, "sequential"):
        expected = sorted(db.rows(query))
    assert sorted(db.rows(query)) == expected


def test_a_generic_plan_skips_the_other_rows_of_a_group_though_it_needs_no_table(chunks):
    chunks.execute("""
        INSERT INTO chunks SELECT n, 1, 'k' || n % 50 FROM generate_series(9001, 60000) n;
        SET plan_cache_mode = force_generic_plan;
        PREPARE best(text) AS SELECT * FROM (
            SELECT id, row_number() OVER (PARTITION BY kind ORDER BY winnow.score(id) DESC) AS r
            FROM chunks WHERE body ||| $1 OR body ||| 'leak') b WHERE r <= 3""")
    chunks.execute("VACUUM ANALYZE")
    assert "Best Of Each: kind" in chunks.plan("EXECUTE best('word')")


BEST_GROUPS = "GROUP BY doc ORDER BY max(winnow.score(c.id)) DESC, doc LIMIT 3"


def test_a_group_is_counted_in_the_sample_that_it_was_found_in(chunks):
    query = f"""SELECT doc, count(*) FROM chunks c JOIN docs d TABLESAMPLE BERNOULLI (50)
                ON d.id = doc WHERE body ||| 'leak' {BEST_GROUPS}"""
    with steered(chunks, "custom"):
        assert chunks.plan(query).count("Sample Scan") == 1


def test_a_group_is_counted_in_all_the_rows_of_a_recursive_query(chunks):
    query = f"""
        WITH RECURSIVE r(page, n) AS (
            SELECT generate_series(0, 6), 0::bigint UNION ALL
            (SELECT doc, count(*) FROM chunks c JOIN (SELECT page FROM r WHERE n = 0) p USING (page)
             WHERE body ||| 'leak' {BEST_GROUPS}))
        SELECT * FROM r"""
    with steered(chunks, "sequential"):
        expected = chunks.rows(query)
    assert chunks.rows(query) == expected


def test_privileges_are_checked_on_the_columns_that_exists_names(chunks):
    children = f"{MATCHES} AND doc = d.id"
    query = f"""SELECT id FROM docs d WHERE EXISTS (SELECT * {children})
                ORDER BY (SELECT max(winnow.score(id)) {children}) DESC, id LIMIT 3"""
    assert "Winnow Groups" in chunks.plan(query)
    with chunks.transaction(force_rollback=True):
        chunks.execute("""GRANT SELECT (id, doc, body) ON chunks TO pg_monitor;
                          GRANT SELECT ON docs TO pg_monitor; SET LOCAL ROLE pg_monitor""")
        assert len(chunks.rows(query.replace("*", "1"))) == 3
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            chunks.rows(query)


def test_picked_rows_do_not_lend_a_score_for_other_words(chunks):
    """Each search reads the first column of the first table, two levels up."""
    picked = f"""SELECT DISTINCT ON (doc) id FROM chunks WHERE body ||| b.words
                 ORDER BY doc, {BEST_FIRST}"""
    query = f"""
        SELECT x.* FROM unnest('{{word}}'::text[]) a(words), LATERAL (
            SELECT page.* FROM unnest('{{leak}}'::text[]) b(words), LATERAL (
                SELECT {SCORED} FROM chunks WHERE body ||| a.words AND id IN ({picked})
                ORDER BY s DESC, id LIMIT 3) page) x"""
    with steered(chunks, "sequential"):
        expected = chunks.rows(query)
    assert chunks.rows(query) == expected
