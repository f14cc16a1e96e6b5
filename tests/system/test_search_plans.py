"""The search scan and winnow.score inside joins, subqueries, prepared statements and writes."""

import re

import psycopg
import pytest

from tests.system import search_table as st


@pytest.fixture(scope="module")
def db(module_db):
    st.create_types(module_db)
    module_db.execute("SET winnow.background_merge = off")
    module_db.execute(f"CREATE TABLE t {st.COLUMNS}")
    st.load(module_db, "t", range(3000), seed=1)
    module_db.execute(f"CREATE INDEX t_winnow ON t USING winnow {st.INDEXED}")
    module_db.execute("""
        CREATE TABLE q (n int, words text);
        INSERT INTO q VALUES (1, 'jay'), (2, 'running hen'), (3, NULL), (4, 'absent'), (5, 'jay');
        CREATE TABLE u AS SELECT id, id % 7 AS kind FROM t WHERE id % 20 = 0;
        ALTER TABLE u ADD PRIMARY KEY (id);
        CREATE VIEW foxes AS SELECT id, votes, winnow.score(id) AS s FROM t WHERE body ||| 'fox';
        CREATE FUNCTION finds(text, text) RETURNS bool LANGUAGE sql STABLE AS 'SELECT $1 ||| $2'
    """)
    module_db.execute("VACUUM ANALYZE")
    return module_db


FOX = "body ||| 'fox'"
QUERIES = {
    "join that removes rows": f"SELECT id, winnow.score(t.id) FROM t JOIN u USING (id) WHERE {FOX} "
    "ORDER BY 2 DESC, id LIMIT 5",
    "IN": f"SELECT id, winnow.score(id) FROM t WHERE {FOX} AND id IN (SELECT id FROM u) ORDER BY 1",
    "lateral top-k": "SELECT n, h.* FROM q, LATERAL (SELECT id, winnow.score(id) FROM t "
    "WHERE body ||| q.words ORDER BY 2 DESC, id LIMIT q.n) h ORDER BY 1, 2",
    "words in a join condition": "SELECT n, id, winnow.score(id) FROM q JOIN t ON body ||| words "
    "ORDER BY 1, 2",
    "words in an outer join": "SELECT n, id, winnow.score(id) FROM q LEFT JOIN t ON body ||| words "
    "ORDER BY 1, 2",
    "score in a join condition": "SELECT n, id FROM q LEFT JOIN t ON body ||| words "
    "AND winnow.score(id) > 4 ORDER BY 1, 2",
    "nullable side": "SELECT u.id, winnow.score(t.id) FROM u LEFT JOIN t ON t.id = u.id "
    f"AND {FOX} ORDER BY 1",
    "subquery on the nullable side": "SELECT id, s FROM u LEFT JOIN foxes USING (id) ORDER BY 1",
    "words from a nullable table": "SELECT t.id, n, winnow.score(t.id) FROM u JOIN t USING (id) "
    "LEFT JOIN q ON body ||| words WHERE votes > 9 ORDER BY 1, 2",
    "full join": "SELECT id, winnow.score(t.votes) FROM u FULL JOIN t USING (id) "
    f"WHERE {FOX} OR kind = 1 ORDER BY 1",
    "two outer joins": "SELECT n, u.id, winnow.score(t.id) FROM q LEFT JOIN (u LEFT JOIN t "
    "ON t.id = u.id AND body ||| 'cat') ON kind = n AND winnow.score(t.id) > 1 ORDER BY 1, 2",
    "lateral expression": "SELECT id, s FROM t, LATERAL (SELECT winnow.score(t.id) + 1 AS s) x, "
    f"LATERAL generate_series(1, winnow.score(t.id)::int / 3) WHERE {FOX} ORDER BY 1",
    "grouping sets": f"SELECT winnow.score(id), votes / 10, count(*) FROM t WHERE {FOX} "
    "GROUP BY ROLLUP (1, 2) ORDER BY 1, 2, 3",
    "DISTINCT ON": "SELECT DISTINCT ON (votes) votes, winnow.score(id) FROM t "
    f"WHERE {FOX} ORDER BY votes, 2 DESC LIMIT 8",
    "self join": "SELECT a.id, winnow.score(a.id), winnow.score(b.id) FROM t a JOIN t b USING (id) "
    "WHERE a.body ||| 'fox' AND b.body ||| 'cat' ORDER BY 1",
    "view": "SELECT * FROM foxes WHERE votes > 3 ORDER BY s DESC, id LIMIT 7",
    "CTE": "WITH f AS MATERIALIZED (SELECT * FROM foxes) SELECT * FROM f ORDER BY id",
    "UNION": "SELECT id, s FROM foxes UNION ALL SELECT id, winnow.score(id) FROM t "
    "WHERE title ||| 'dog' ORDER BY 2 DESC, 1 LIMIT 9",
    "words from a subquery": "SELECT id, winnow.score(id) FROM t "
    "WHERE body ||| (SELECT words FROM q WHERE n = 2) ORDER BY 2 DESC, id LIMIT 5",
    "correlated subquery": "SELECT n, (SELECT max(winnow.score(id)) FROM t WHERE body ||| words) "
    "FROM q ORDER BY 1",
    "hashed EXISTS": "SELECT id FROM t WHERE body ||| 'cat' AND (outside = 0 OR EXISTS ("
    "SELECT FROM t i WHERE i.body ||| 'jay' AND winnow.score(i.id) > 4 AND i.outside = t.outside"
    ")) ORDER BY 1",
    "EXISTS": "SELECT id FROM u WHERE EXISTS (SELECT FROM t WHERE t.id = u.id AND body ||| 'cat' "
    "AND winnow.score(t.id) > 1) ORDER BY 1",
    "aggregate": f"SELECT votes, max(winnow.score(id)) FROM t WHERE {FOX} GROUP BY 1 "
    "HAVING min(winnow.score(id)) > 1 ORDER BY 1",
    "score groups": f"SELECT winnow.score(id), count(*) FROM t WHERE {FOX} GROUP BY 1 ORDER BY 1",
    "grouped by column": f"SELECT id, winnow.score(id) FROM t WHERE {FOX} GROUP BY id ORDER BY 1",
    "window": "SELECT id, rank() OVER (ORDER BY winnow.score(id) DESC) FROM t "
    f"WHERE {FOX} ORDER BY 2, 1 LIMIT 30",
    "score in WHERE": f"SELECT id FROM t WHERE {FOX} AND winnow.score(id) > 3 ORDER BY 1",
    "ANY": "SELECT id, winnow.score(id) FROM t WHERE body &&& ANY ('{jay, fox cat}') ORDER BY 1",
    "inlined function": "SELECT id, winnow.score(id) FROM t WHERE finds(body, 'runs') ORDER BY 1",
    "two scores": "SELECT id, winnow.score(id), winnow.score(title, winnow.match('bee')) FROM t "
    f"WHERE {FOX} ORDER BY 3 DESC, 2 DESC, 1 LIMIT 20",
    "no search": "SELECT id, winnow.score(body, winnow.match('jay')) FROM t ORDER BY 2 DESC, 1 "
    "LIMIT 200",
    "words from the row": "SELECT id, winnow.score(id) FROM t WHERE body ||| title AND votes = 3 "
    "ORDER BY 1",
    "system columns": f"SELECT ctid, tableoid, xmin, t::text FROM t WHERE {FOX} ORDER BY at, id",
    "no column": f"SELECT 1 FROM t WHERE {FOX}",
}


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_gives_what_a_plain_plan_gives(db, name):
    st.assert_same_as_plain(db, QUERIES[name])
    assert db.rows(QUERIES[name]) == st.plain_rows(db, QUERIES[name]) != []


def test_both_forms_of_score_agree_and_other_conditions_add_nothing(db):
    explicit = "winnow.score(body, winnow.match('fox'))"
    for other in [
        "outside < 50",
        "NOT (body ||| 'cat' AND title ||| 'ant')",
        "source ||| 'beta'",
        "EXISTS (SELECT FROM q WHERE t.body ||| q.words)",
    ]:
        query = f"SELECT winnow.score(id) = {explicit} FROM t WHERE {FOX} AND {other}"
        assert set(db.column(query)) == {True}, query


def test_a_join_stops_the_scan_early(db):
    query = "SELECT t.id FROM t JOIN u ON u.id = t.outside / 20 * 20 WHERE body ||| 'ant' "
    (node,) = st.search_nodes(db, query + "ORDER BY winnow.score(t.id) DESC LIMIT 5")
    assert node["Actual Rows"] == 5


@pytest.mark.parametrize("mode", ["force_generic_plan", "force_custom_plan"])
def test_a_prepared_statement_takes_its_words_and_limit_from_parameters(db, mode):
    text = (
        "SELECT id, winnow.score(id) FROM t WHERE ({0} IS NULL OR body ||| {0}) "
        "AND votes = ANY({1}) ORDER BY 2 DESC{4} LIMIT {2} OFFSET {3}"
    )
    with db.settings({**st.SEARCH_PLAN, "plan_cache_mode": mode}):
        db.execute("PREPARE p(text, int[], int, int) AS " + text.format("$1", "$2", "$3", "$4", ""))
        for words in ["'fox'", "'runs cat'", "''", "NULL::text"]:
            for limit, offset in [("3", "0"), ("20", "5"), ("NULL", "NULL"), ("0", "1")]:
                values = (words, "'{1,2,3,4}'", limit, offset)
                expected = st.plain_rows(db, text.format(*values, ", ctid"))
                assert db.rows(f"EXECUTE p({', '.join(values)})") == expected, values
        (node,) = st.search_nodes(db, "EXECUTE p('ant', '{1,2,3}', 7, 2)")
        assert (node["Batches"], node["Heap Fetches"]) == (1, 9)
        db.execute("DEALLOCATE p")


def test_what_the_index_cannot_score_is_scored_from_the_rows(db):
    db.execute("CREATE TABLE bare AS TABLE t")
    db.execute("CREATE INDEX ON bare USING winnow (body winnow.text_ops(positions=false), votes)")
    for order in ["2 DESC", "votes, 2", "winnow.score(id) * votes", "id"]:
        query = f"SELECT id, winnow.score(id) FROM bare WHERE body ### 'ant bee' ORDER BY {order}"
        st.assert_same_as_plain(db, f"{query}, id LIMIT 30")
    with db.settings(st.SEARCH_PLAN):
        assert st.search_nodes(db, query)[0]["Scores"] == "from the rows"


def test_a_query_parameter_may_name_the_analyzer_of_another_column(db):
    db.execute("CREATE TABLE twice AS TABLE t")
    db.execute("CREATE INDEX ON twice USING winnow (body, body winnow.text_ops(language=english))")
    text = "SELECT id, winnow.score(id) FROM twice WHERE body @@@ {} ORDER BY 2 DESC, id LIMIT 99"
    with db.settings({**st.SEARCH_PLAN, "plan_cache_mode": "force_generic_plan"}):
        db.execute("PREPARE named(winnow.query) AS " + text.format("$1"))
        for query in [
            "winnow.match('runs')",
            "winnow.analyzed(winnow.match('runs'), 'language=english')",
        ]:
            assert db.rows(f"EXECUTE named({query})") == st.plain_rows(db, text.format(query)) != []


def test_an_expression_and_a_partial_index_supply_scores(db):
    db.execute("CREATE TABLE joined AS TABLE t")
    db.execute("CREATE INDEX ON joined USING winnow ((title || ' ' || body)) WHERE outside < 50")
    query = (
        "SELECT id, winnow.score(id) FROM u RIGHT JOIN joined USING (id) "
        "WHERE (title || ' ' || body) ||| 'fox' AND outside < 20 ORDER BY 2 DESC, id LIMIT 20"
    )
    st.assert_same_as_plain(db, query)


def test_rows_that_are_locked_or_changed_have_the_plain_scores(db):
    expected = st.plain_rows(db, f"SELECT id, winnow.score(id) FROM t WHERE {FOX} ORDER BY 1")
    for query in [
        f"SELECT id, winnow.score(id) FROM t WHERE {FOX} FOR UPDATE",
        f"DELETE FROM t WHERE {FOX} RETURNING id, winnow.score(id)",
        f"UPDATE t SET rating = winnow.score(id) WHERE {FOX} RETURNING id, rating::real",
    ]:
        with db.settings(st.SEARCH_PLAN), db.transaction(force_rollback=True):
            assert st.search_nodes(db, query, "VERBOSE")
            assert sorted(db.rows(query)) == expected, query


def test_where_current_of_finds_the_cursors_row(db):
    with db.settings(st.SEARCH_PLAN), db.transaction(force_rollback=True):
        db.execute(f"DECLARE c CURSOR FOR SELECT id FROM t WHERE {FOX} ORDER BY at")
        second = db.rows("FETCH 2 FROM c")[1]
        assert db.rows("DELETE FROM t WHERE CURRENT OF c RETURNING id") == [second]


def test_parallel_workers_miss_no_row_and_leave_scoring_to_the_leader(db):
    parallel = {
        "parallel_setup_cost": 0,
        "parallel_tuple_cost": 0,
        "min_parallel_table_scan_size": 0,
    }
    joined = f"SELECT a.id FROM t a JOIN t b USING (id) WHERE b.{FOX} ORDER BY 1"
    scored = f"SELECT id, winnow.score(id) FROM t WHERE {FOX} ORDER BY 1"
    expected = [st.plain_rows(db, query) for query in (joined, scored)]
    with db.settings({**parallel, "enable_parallel_hash": "off", "enable_bitmapscan": "off"}):
        assert "Gather" in db.plan(joined)
        assert st.search_nodes(db, joined)
        assert [db.rows(joined), db.rows(scored)] == expected


def test_a_parallel_worker_evaluates_no_limit_that_only_the_leader_can(make_db):
    db = make_db("")
    db.execute("""
        CREATE TABLE docs AS SELECT at, 'ant' AS body FROM generate_series(0, 2999) AS at;
        CREATE INDEX ON docs USING winnow (body, at);
        CREATE TABLE visits AS SELECT n % 3000 AS at FROM generate_series(1, 30000) AS n;
        CREATE TEMPORARY TABLE page AS SELECT 2 AS size;
        CREATE FUNCTION page_size() RETURNS int LANGUAGE plpgsql STABLE PARALLEL RESTRICTED
        AS 'BEGIN RETURN (TABLE page); END';
        ANALYZE docs, visits;
        SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
        SET parallel_leader_participation = off;
        SET enable_nestloop = off; SET enable_hashjoin = off
    """)
    first = """SELECT at FROM docs JOIN visits USING (at)
               WHERE body ||| 'ant' AND at < 50 ORDER BY at LIMIT """
    assert re.search("Gather Merge.*Order By: at", db.plan(first + "2"), re.DOTALL)
    assert db.column(first + "page_size()") == [0, 0]
    # The longer comes first: on a rescan, PostgreSQL's workers keep the bound of their first run.
    each = f"SELECT at FROM (VALUES ('ab'), ('c')) AS v (word), LATERAL ({first} length(word)) AS l"
    assert db.column(each) == [0, 0, 0]


def test_a_scan_counts_in_the_index_statistics(db):
    counts = (
        "SELECT pg_stat_get_xact_numscans(i), pg_stat_get_xact_tuples_fetched(i) "
        "FROM CAST('t_winnow' AS regclass) i"
    )
    with db.settings(st.SEARCH_PLAN), db.transaction():
        ((scans, rows),) = db.rows(counts)
        db.execute(f"SELECT id FROM t WHERE {FOX} ORDER BY at LIMIT 4")
        assert db.rows(counts) == [(scans + 1, rows + 4)]


def test_serializable_transactions_cannot_both_add_what_the_other_searched_for(make_db):
    first = make_db("")
    first.execute("CREATE TABLE s (body text); CREATE INDEX ON s USING winnow (body)")
    query = "SELECT body FROM s WHERE body ||| 'ant' ORDER BY winnow.score(body) DESC LIMIT 1"
    with psycopg.connect(first.info.dsn, autocommit=True) as second:
        for session in (first, second):
            session.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off")
            assert session.execute(query).fetchall() == []
        assert st.search_nodes(first, query, "VERBOSE")
        first.execute("INSERT INTO s VALUES ('ant')")
        with pytest.raises(psycopg.errors.SerializationFailure):
            second.execute("INSERT INTO s VALUES ('ant')")
            first.execute("COMMIT")
            second.execute("COMMIT")
