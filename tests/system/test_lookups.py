"""Whatever plan an estimate leads to, rows are matched and scored by the index."""

import pytest

from tests.system import search_table as st

SCORE = "winnow.score(c.id)"
COLUMNS = "(id int PRIMARY KEY, ticket int, day int, tags text[], seen int, body text)"
SCHEMA = f"""
CREATE TABLE tickets AS SELECT n AS id, 'Open' AS status FROM generate_series(1, 1000) AS n;
CREATE TABLE queries (n, words) AS VALUES (1, 'ant'), (2, 'bee cat'), (3, NULL), (4, 'absent');
CREATE TABLE plain {COLUMNS} WITH (fillfactor = 70);
CREATE TABLE packed {COLUMNS} USING winnow_columnar;
CREATE TABLE parted {COLUMNS} PARTITION BY RANGE (id);
CREATE TABLE part_0 PARTITION OF parted FOR VALUES FROM (0) TO (2000);
CREATE TABLE part_empty PARTITION OF parted FOR VALUES FROM (-9) TO (0);
CREATE TABLE part_1 PARTITION OF parted DEFAULT"""
FILL = """
INSERT INTO {0}
SELECT n, n * 7 % 1000, n / 20, ARRAY['t' || n % 300], 0,
       repeat('ant ', n % 4) || repeat('bee ', (n % 11 = 0)::int) || repeat('x ', n % 17)
FROM generate_series(1, 6000) AS n;
CREATE INDEX ON {0} (ticket); CREATE INDEX ON {0} (day); CREATE INDEX ON {0} USING gin (tags);
CREATE INDEX ON {0} USING winnow (body);
UPDATE {0} SET seen = 1 WHERE id % 9 = 0;
UPDATE {0} SET body = 'ant ant cat' WHERE id % 97 = 0;
DELETE FROM {0} WHERE id % 31 = 0"""
TABLES = ["plain", "parted", "packed"]
ANT = "c.body ||| 'ant'"


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute(f"SET winnow.background_merge = off; {SCHEMA}")
    for table in TABLES:
        module_db.execute(FILL.format(table))
    module_db.execute("ANALYZE")
    module_db.execute("SET track_functions = 'all'")
    return module_db


def analysed_rows(db, query):
    """Checks the answer, and counts the calls of the functions that match or score a row."""
    calls = """SELECT coalesce(sum(calls), 0) FROM pg_stat_xact_user_functions
               WHERE funcname = 'bm25' OR funcid IN (SELECT oprcode FROM pg_operator)"""
    with db.transaction(force_rollback=True):
        expected = st.plain_rows(db, query)
    with db.transaction(force_rollback=True):
        before = db.value(calls)
        assert sorted(db.rows(query), key=repr) == sorted(expected, key=repr)
        return db.value(calls) - before


def looks_rows_up(db, query):
    return any("Plans" in scan for scan in st.search_nodes(db, query, "VERBOSE"))


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "rest",
    [
        f"WHERE {ANT} AND ticket = 7",
        f"WHERE {ANT} AND day BETWEEN (SELECT 0) AND (SELECT 999) ORDER BY 2 DESC, 1 LIMIT 9",
        f"WHERE {ANT} AND (ticket = 7 OR day = 3) AND seen = 0",
        f"WHERE {ANT} AND tags && '{{t5}}'",
        f"JOIN tickets t ON t.id = ticket WHERE {ANT} AND lower(status) = 'open'",
    ],
)
def test_the_rows_of_another_index_are_looked_up(db, table, rest):
    query = f"SELECT c.id, {SCORE} FROM {table} c {rest}"
    with db.settings({"enable_hashjoin": "off", "enable_mergejoin": "off"}):
        assert table == "packed" or looks_rows_up(db, query), db.plan(query)
        assert analysed_rows(db, query) == 0


def test_the_count_of_analysed_rows_can_tell(db):
    with db.settings({"winnow.enable_pushdown": "off"}):
        assert analysed_rows(db, f"SELECT {SCORE} FROM plain c WHERE {ANT} AND ticket = 7") > 6


def test_a_search_without_a_score_is_looked_up_too_unless_it_tests_one_row(db):
    assert analysed_rows(db, f"SELECT id FROM plain c WHERE {ANT} AND ticket = 7") == 0
    assert analysed_rows(db, f"SELECT id FROM plain c WHERE {ANT} AND id = 7") == 1


def test_a_rescan_takes_new_words_and_new_rows(db):
    for words in ("q.words", "(SELECT q.words)"):
        query = f"""SELECT q.n, t.id, c.* FROM queries q, tickets t, LATERAL (
                        SELECT id, {SCORE} FROM plain c WHERE ticket = t.id AND body ||| {words}
                        ORDER BY 2 DESC, 1 LIMIT 2) c WHERE t.id < 40"""
        with db.settings({"enable_material": "off"}):
            assert analysed_rows(db, query) == 0


def test_a_lossy_bitmap_is_rechecked(db):
    with db.transaction(force_rollback=True):
        db.execute("""
            CREATE TABLE wide WITH (fillfactor = 10) AS
            SELECT n AS id, n % 3 AS kind, 'ant ' || repeat('x ', 100 + n % 7) AS body
            FROM generate_series(1, 6000) AS n;
            CREATE INDEX ON wide (kind); CREATE INDEX ON wide USING winnow (body);
            ANALYZE wide; SET LOCAL work_mem = '64kB'""")
        for order in ("", "ORDER BY 2 DESC, 1 DESC LIMIT 20"):
            query = f"""SELECT id, {SCORE} FROM wide c
                        WHERE {ANT} AND kind BETWEEN (SELECT 1) AND (SELECT 1) {order}"""
            assert looks_rows_up(db, query)
            assert analysed_rows(db, query) == 0


def test_a_table_that_was_never_analysed_is_scored_by_the_index(db):
    with db.transaction(force_rollback=True):
        db.execute(f"CREATE TABLE fresh {COLUMNS}; {FILL.format('fresh')}")
        query = f"SELECT id, {SCORE} FROM fresh c WHERE {ANT} AND day > 1 AND day < 999"
        assert analysed_rows(db, query) == 0


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "statement",
    [
        "SELECT n, id, {score} FROM queries JOIN {table} c ON body ||| words",
        "SELECT n, id, {score} FROM queries LEFT JOIN {table} c ON body ||| words",
        "SELECT n, max({score}) FROM queries, {table} c WHERE body ||| words GROUP BY n",
        "SELECT n, id FROM queries JOIN {table} c ON body ||| words AND {score} > 1",
        """SELECT n, id, {score} FROM queries, string_to_table(words, ' ') AS word
           JOIN {table} c ON body ||| word""",
        """SELECT n, id, {score}, l.* FROM queries JOIN {table} c ON body ||| words,
           LATERAL (SELECT c.id + n OFFSET 0) l""",
        """UPDATE tickets t SET id = t.id FROM queries JOIN {table} c ON body ||| words
           WHERE t.id = c.id AND n = 1 AND {score} > 0 RETURNING t.id, {score}""",
        "UPDATE {table} c SET seen = {score} WHERE body ||| 'bee' RETURNING id, seen > 0",
        "DELETE FROM {table} c WHERE body ||| 'bee' AND {score} > 2 RETURNING id",
        """UPDATE {table} SET seen = 2 WHERE id IN (SELECT id FROM {table} c WHERE body ||| 'bee'
           ORDER BY {score} DESC, id LIMIT 3 FOR UPDATE SKIP LOCKED) RETURNING id""",
    ],
)
def test_joins_on_the_words_and_changes_take_scores_from_the_index(db, table, statement):
    assert analysed_rows(db, statement.format(score=SCORE, table=table)) == 0


def test_a_merge_takes_the_scores_of_its_source_from_the_index(db):
    found = f"SELECT n, id, {SCORE} AS s FROM queries JOIN plain c ON body ||| words"
    merge = f"""MERGE INTO kept USING ({found}) found ON (kept.n, kept.id) = (found.n, found.id)
                WHEN NOT MATCHED THEN INSERT VALUES (found.n, found.id, found.s)"""
    with db.transaction(force_rollback=True):
        db.execute(f"CREATE TABLE kept AS {found} WITH NO DATA")
        assert "Scores: from the index" in db.plan(merge)
        db.execute(merge)
        assert sorted(db.rows("TABLE kept")) == sorted(st.plain_rows(db, found))


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("order", ["3 DESC, 2, 1", "1 DESC, 3 DESC, 2"])
def test_each_search_of_a_ranked_join_stops_at_the_limit(db, table, order):
    query = f"""SELECT n, id, {SCORE} FROM queries JOIN {table} c ON body ||| words AND seen < n
                ORDER BY {order} LIMIT 5 OFFSET 2"""
    assert analysed_rows(db, query) == 0
    assert sum(s["Actual Rows"] * s["Actual Loops"] for s in st.search_nodes(db, query)) < 500
