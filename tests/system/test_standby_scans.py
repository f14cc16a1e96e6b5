"""No scan on a standby is cancelled, or gives other rows, because the primary reuses its pages."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.system import live_table as live
from tests.system.plans import PLANS, SIGNS

ROWS = 9000
FOUND = "FROM docs WHERE body ||| 'all t1 h7'"
PREFIX = "FROM docs WHERE body @@@ 'wa* OR h7'"
SCORE = "winnow.score(id)"
CURSORS = [
    ("plain", f"SELECT id {FOUND}"),
    ("plain", "SELECT 1 FROM docs"),
    ("plain", f"SELECT id, {SCORE} {FOUND}"),
    ("bitmap", f"SELECT id {FOUND}"),
    ("custom", f"SELECT id, {SCORE} {FOUND}"),
    ("custom", f"SELECT id, {SCORE} {PREFIX}"),
    ("custom", f"SELECT id, {SCORE} {FOUND} ORDER BY 2 DESC"),
    ("custom", f"SELECT id, {SCORE} {FOUND} AND id % 40 = 0 ORDER BY 2 DESC LIMIT 200"),
    ("custom", f"SELECT id, {SCORE} {PREFIX} ORDER BY 2 DESC"),
    ("custom", f"SELECT id, {SCORE} {PREFIX} ORDER BY votes LIMIT 3000"),
    ("custom", f"SELECT id, {SCORE} {FOUND} ORDER BY tag, votes + 1"),
    ("custom", f"SELECT id, {SCORE}, count(*) OVER () {FOUND} ORDER BY votes LIMIT 5000"),
    ("custom", f"SELECT tag, votes, count(*) {FOUND} GROUP BY 1, 2 ORDER BY 1, 2"),
    (
        "custom",
        "SELECT n, id FROM generate_series(1, 40) n, LATERAL (SELECT id FROM docs"
        " WHERE body ||| ('h' || n) ORDER BY votes LIMIT 3) hits",
    ),
]
PARALLEL = {
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "min_parallel_index_scan_size": 0,
}


@pytest.fixture
def servers(make_cluster):
    """Any conflict would cancel at once. The segments overlap, so they are not in TID order."""
    primary = make_cluster({"winnow.background_merge": "off"})
    with primary.connect() as db:
        live.create(db, ROWS, "target_segment_count = 3, partition_by = votes")
        db.execute("ALTER INDEX docs_idx RESET (partition_by)")
        db.execute("VACUUM ANALYZE docs")
        live.insert(db, 20_000, 30)
    return primary, make_cluster({"max_standby_streaming_delay": 0}, primary)


def reuse_every_page(primary, standby, first=100_000):
    """The second merge writes where the segments lay before the first."""
    with primary.connect() as db:
        for target in (2, 1):
            live.insert(db, first + 1000 * target, 300)
            db.execute(f"ALTER INDEX docs_idx SET (target_segment_count = {target})")
            db.execute("SELECT winnow.merge('docs_idx')")
    standby.catch_up(primary)


def session_for(standby, plan, query, settings=None):
    session = standby.connect()
    session.execute("LOAD 'pg_winnow'")
    for name, value in (PLANS[plan] | (settings or {})).items():
        session.execute(f"SET {name} = {value}")
    explained = session.plan(query)
    assert any(sign in explained for sign in SIGNS[plan]), explained
    return closing(session)


def test_cursors_give_the_same_rows_order_and_scores(servers):
    primary, standby = servers
    with ExitStack() as stack:
        cursors = []
        for plan, query in CURSORS:
            declare = f"DECLARE c NO SCROLL CURSOR FOR {query}"
            session = stack.enter_context(session_for(standby, plan, declare))
            session.execute(f"BEGIN; {declare}")
            expected = session.rows("FETCH ALL FROM c")
            session.execute(f"CLOSE c; {declare}")
            cursors.append((session, query, expected, session.rows("FETCH 2 FROM c")))
        with primary.connect() as db:
            for _, query, expected, _ in cursors:
                if "LIMIT" not in query:
                    assert sorted(db.rows(query), key=repr) == sorted(expected, key=repr), query
        for first, count in ((100_000, None), (200_000, "ALL")):
            reuse_every_page(primary, standby, first)
            for session, _, expected, found in cursors:
                found += session.rows(f"FETCH {count or len(expected) // 2} FROM c")
        for session, query, expected, found in cursors:
            assert found == expected, query
            session.execute("COMMIT")


def read_while_pages_are_reused(servers, query, insert):
    """What a cursor gives if it is left alone, and what it gives after `insert` and merges."""
    primary, standby = servers
    declare = f"DECLARE c NO SCROLL CURSOR FOR {query}"
    with session_for(standby, "custom", declare) as session:
        session.execute(f"BEGIN; {declare}")
        expected = session.rows("FETCH ALL FROM c")
        session.execute(f"CLOSE c; {declare}")
        found = session.rows("FETCH 2 FROM c")
        with primary.connect() as db:
            db.execute(insert)
        reuse_every_page(primary, standby)
        return expected, found + session.rows("FETCH ALL FROM c")


def test_a_ranked_prefix_search_keeps_its_scores_beyond_its_first_batch(servers):
    primary, standby = servers
    words = """INSERT INTO docs (id, body) SELECT 30000 + n, 'x' || n
               FROM generate_series(1, 128) n, generate_series(1, n)"""
    with primary.connect() as db:
        db.execute(words)
        db.execute("""INSERT INTO docs (id, body) SELECT 40000, string_agg('x' || md5(n::text), ' ')
                      FROM generate_series(1, 12000) n GROUP BY n / 200""")  # for many pages
        db.execute("ALTER INDEX docs_idx SET (target_segment_count = 1)")
        db.execute("SELECT winnow.merge('docs_idx')")
    standby.catch_up(primary)
    query = f"""SELECT id, {SCORE} FROM docs WHERE body @@@ 'x*'
                AND abs((id - 30002) * (id - 30127)) < 1 ORDER BY 2 DESC LIMIT 5"""
    expected, found = read_while_pages_are_reused(servers, query, words)
    assert found == expected


@pytest.mark.parametrize("order", ["", "ORDER BY 2 DESC"])
def test_scores_stay_the_same_however_many_words_a_prefix_has(servers, order):
    primary, standby = servers
    many = """INSERT INTO docs (id, body) SELECT 30000 + n / 100, string_agg('x' || n, ' ')
              FROM generate_series(0, 39999) n GROUP BY 1"""
    with primary.connect() as db:
        db.execute(many)
        db.execute("SELECT winnow.merge('docs_idx')")
    standby.catch_up(primary)
    query = f"SELECT id, {SCORE} FROM docs WHERE body @@@ 'x*' {order}"
    expected, found = read_while_pages_are_reused(servers, query, many + " HAVING min(n) % 300 = 0")
    assert found == expected


@pytest.mark.parametrize("point", ["count: docs fixed", "aggregate: segment done"])
def test_statements_that_are_overtaken_give_the_same_answers(servers, point):
    primary, standby = servers
    grouped = f"SELECT tag, count(*), sum(votes), avg(votes) {FOUND} GROUP BY 1 ORDER BY 1"
    page = f"SELECT id, winnow.facet(tag, 3) OVER () {FOUND} ORDER BY votes LIMIT 9"
    statements = [
        ("custom", f"SELECT count(*) {FOUND} AND votes > 3", {}),
        ("custom", f"SELECT winnow.facet(tag, 3) {FOUND}", {}),
        ("custom", grouped, {}),
        ("custom", grouped, PARALLEL),
        ("custom", page, {}),
    ]
    if point == "count: docs fixed":
        statements += [
            ("plain", "SELECT count(*) FROM docs", {}),
            ("plain", "SELECT winnow.verify('docs_idx') FROM docs WHERE votes = 3 LIMIT 1", {}),
        ]
    with ExitStack() as stack, ThreadPoolExecutor(len(statements)) as pool:
        sessions = [stack.enter_context(session_for(standby, *each)) for each in statements]
        queries = [query for _, query, _ in statements]
        assert "Parallel Custom Scan" in sessions[3].plan(grouped)
        expected = [session.rows(query) for session, query in zip(sessions, queries, strict=True)]
        with standby.connect() as gate:
            gate.execute("SELECT pg_advisory_lock(hashtext(%s))", [point])
            futures = []
            for session, query in zip(sessions, queries, strict=True):
                session.execute("SET winnow.pause_points = on")
                futures.append(pool.submit(session.rows, query))
            gate.wait_until(
                "SELECT count(*) = %s FROM pg_stat_activity"
                " WHERE wait_event = 'advisory' AND backend_type = 'client backend'",
                [len(statements)],
                seconds=20,
            )
            reuse_every_page(primary, standby)
        assert [future.result() for future in futures] == expected


def test_a_primary_that_only_inserts_never_cuts_the_file(servers):
    primary, standby = servers
    query = f"SELECT id {FOUND}"
    with primary.connect() as db, session_for(standby, "plain", query) as replica:
        db.execute("SET winnow.background_merge = on")
        db.execute("ALTER INDEX docs_idx SET (target_segment_count = 1)")
        with db.transaction(force_rollback=True):
            live.insert(db, 30_000, 1)
        standby.catch_up(primary)
        expected = replica.rows(query)
        replica.execute(f"BEGIN; DECLARE c CURSOR FOR {query}")
        found = replica.rows("FETCH 1 FROM c")
        db.execute("SELECT winnow.merge('docs_idx')")
        db.execute("VACUUM (INDEX_CLEANUP on) docs")
        db.wait_until(
            "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'winnow merge worker'"
        )
        assert live.size(db) > db.value("SELECT 1.9 * sum(bytes) FROM winnow.segments('docs_idx')")
        standby.catch_up(primary)
        assert found + replica.rows("FETCH ALL FROM c") == expected
