"""The manual's rules for which searches a score sums.

Each statement is run in every kind of plan, and as a connection's first.
"""

import psycopg
import pytest

from tests.system.mail_tables import SCHEMA


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute(SCHEMA)
    return module_db


def scores(ask, *searches, where="body IS NOT NULL"):
    """By id, from winnow.score(column, query), which refers to no search."""
    total = " + ".join(f"winnow.score({column}, '{words}')" for column, words in searches)
    return [(id, pytest.approx(s)) for id, s in ask(f"SELECT id, {total} FROM mail WHERE {where}")]


SCORED = "SELECT id, winnow.score(id) AS s FROM"
RED = "body ||| 'red'"


@pytest.mark.parametrize(
    "barrier", ["", "ORDER BY id", "OFFSET 0", "LIMIT 9", "UNION ALL SELECT 0, '', 0 WHERE false"]
)
def test_a_search_around_a_select_that_has_its_own_adds_nothing(ask, barrier):
    inner = f"SELECT id, body, winnow.score(id) AS s FROM mail WHERE body ||| 'red' {barrier}"
    found = ask(f"SELECT id, s FROM ({inner}) x WHERE body ||| 'fox'", exotic=not barrier)
    assert found == scores(ask, ("body", "red"), where="id = 3")


def test_a_views_search_adds_nothing_to_a_select_that_has_its_own(ask):
    found = ask(f"{SCORED} red WHERE body ||| 'fox'", exotic=True)
    assert found == scores(ask, ("body", "fox"), where="id = 3")


@pytest.mark.parametrize(
    "query",
    [
        f"{SCORED} red",
        f"{SCORED} (TABLE red OFFSET 0) x",
        f"{SCORED} (SELECT id + 0 AS k FROM words) w JOIN mail ON id = k AND {RED}",
        f"WITH c AS (TABLE ranked) SELECT id, s FROM (TABLE c) x WHERE {RED}",
        f"WITH c AS (TABLE ranked), d AS (SELECT * FROM c WHERE {RED}) SELECT id, s FROM d",
        f"WITH c AS (SELECT * FROM mail WHERE {RED}) {SCORED} c WHERE id IN (SELECT id FROM c)",
        "SELECT k, winnow.score(k) FROM (SELECT id k, body b FROM mail) x WHERE b ||| 'red'",
        f"{SCORED} mail, LATERAL (SELECT WHERE subject ||| 'fox owl') x WHERE {RED}",
        "SELECT id, s FROM (SELECT *, winnow.score(id) s FROM mail WHERE id = 2"
        f" UNION ALL SELECT *, winnow.score(id) FROM mail WHERE id > 2) x WHERE {RED}",
        f"{SCORED} (TABLE mail LIMIT 9) x WHERE {RED}",
        f"WITH c AS MATERIALIZED (TABLE mail) {SCORED} c WHERE {RED}",
        f"SELECT id, s FROM ranked WHERE {RED}",
        f"SELECT id, s FROM (TABLE ranked OFFSET 0) x WHERE {RED}",
        f"SELECT id, s FROM ranked WHERE {RED} AND s > 0",
        f"WITH c AS (SELECT *, winnow.score(id) s FROM mail) SELECT id, s FROM c WHERE {RED}",
        f"{SCORED} mail WHERE {RED} AND NOT subject ||| 'elk'",
        f"{SCORED} mail WHERE body ||| ALL ('{{red}}')",
        f"{SCORED} mail WHERE {RED} AND (inlined(body) OR id > 0)",
        f"{SCORED} mail WHERE coalesce(body, '') ||| 'red'",
        f"{SCORED} mail m WHERE {RED} AND EXISTS (SELECT FROM words WHERE m.body ||| word)",
        f"SELECT id, s FROM ({SCORED} mail WHERE true OR {RED}) x WHERE s > 0",
        f"SELECT id, max(s) FROM ({SCORED} mail WHERE true OR {RED}) x"
        " GROUP BY 1 HAVING max(s) > 0",
    ],
)
def test_these_all_score_one_search(ask, query):
    assert ask(query) == scores(ask, ("body", "red"), where="id IN (2, 3)")


def test_a_functions_search_counts_where_there_is_no_other(ask):
    expected = ask(f"{SCORED} mail WHERE body ||| 'leaking fox'")
    assert ask(f"{SCORED} mail WHERE inlined(body)") == expected != []


def test_a_search_anywhere_in_a_condition_counts(ask):
    condition = "body ||| 'red' AND CASE WHEN subject ||| 'fox' THEN true ELSE id > 0 END"
    expected = scores(ask, ("body", "red"), ("subject", "fox"), where="id IN (2, 3)")
    assert ask(f"{SCORED} mail WHERE {condition}") == expected


@pytest.mark.parametrize("view", ["ranked", "(TABLE ranked OFFSET 0)"])
@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_a_views_score_takes_words_from_a_joined_table(ask, view, join):
    on = f"FROM words w {join} {{}} r ON r.id = w.id AND r.body ||| w.word"
    expected = ask(f"SELECT w.id, winnow.score(r.id) {on.format('mail')}")
    assert ask(f"SELECT w.id, s {on.format(view)}", exotic=True) == expected
    assert [s is None for _, s in expected] == [False, False, True][: len(expected)]


@pytest.mark.parametrize(
    ("where", "count"),
    [("true", 4), ("subject || ' ' || body ||| 'red'", 2), ("body ||| ('red ' || random())", 2)],
)
def test_a_score_that_is_not_read_need_not_be_possible(ask, where, count):
    assert len(ask(f"SELECT id FROM ranked WHERE {where}")) == count


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s FROM ranked",
        f"{SCORED} (SELECT DISTINCT id, subject FROM red) x WHERE NOT subject ||| 'elk'",
        "SELECT s FROM ranked WHERE subject || body ||| 'red'",
        f"{SCORED} mail WHERE subject || body ||| 'red'",
        f"{SCORED} (SELECT DISTINCT id, body FROM united) x"
        " WHERE body @@@ winnow.analyzed('a', '')",
    ],
)
def test_what_cannot_be_scored_is_an_error(db, query):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        db.execute(query)


def test_a_view_that_gains_a_column_keeps_its_privileges_and_its_row_type(make_db):
    db = make_db()
    db.execute(f"{SCHEMA}; CREATE TABLE sink AS SELECT 1 AS id, 0::real AS s")
    update = "UPDATE sink SET s = winnow.score(u.id) FROM united u WHERE u.id = sink.id"
    assert db.value(f"{update} AND body ||| 'run' RETURNING s") > 0
    db.execute("SET ROLE pg_monitor")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="united"):
        db.execute(f"{SCORED} united WHERE body ||| 'run'")


def test_a_search_of_a_subquery_that_the_planner_makes_an_array_adds_nothing(ask):
    query = f"{SCORED} mail WHERE subject ||| ANY (VALUES ('fox'), ('owl')) AND {RED}"
    assert ask(query, exotic=True) == scores(ask, ("body", "red"), where="id IN (2, 3)")


HIT = "subject ||| 'fox owl'"
FLAGGED = f"SELECT id, body, {HIT} AS hit FROM mail"


@pytest.mark.parametrize(
    "query",
    [
        f"{SCORED} ({FLAGGED}) x WHERE hit",
        f"{SCORED} ({FLAGGED} OFFSET 0) x WHERE hit",
        f"{SCORED} (SELECT * FROM ({FLAGGED} ORDER BY subject) y OFFSET 0) x WHERE hit",
        f"{SCORED} (SELECT id, body, NOT {HIT} AS miss FROM mail LIMIT 9) x WHERE NOT miss",
        f"{SCORED} (SELECT *, CASE WHEN {HIT} THEN 1 END AS n FROM mail) x WHERE n = 1",
        f"{SCORED} (SELECT *, CASE WHEN {HIT} THEN 1 END AS n FROM mail LIMIT 9) x WHERE n = 1",
        f"WITH c AS ({FLAGGED}) {SCORED} c WHERE hit",
        f"WITH c AS MATERIALIZED (TABLE flagged) {SCORED} c WHERE hit",
        f"{SCORED} flagged WHERE hit",
        f"{SCORED} (VALUES (true)) v (hit) JOIN flagged USING (hit) WHERE true",
        f"{SCORED} mail, LATERAL (SELECT {HIT} AS hit) x WHERE hit",
        f"{SCORED} mail, LATERAL (SELECT {HIT} AS hit OFFSET 0) x WHERE hit",
        f"{SCORED} mail, LATERAL (VALUES ({HIT})) x (hit) WHERE hit",
        f"{SCORED} mail LEFT JOIN LATERAL (SELECT {HIT} AS hit) x ON true WHERE hit",
    ],
)
def test_a_column_in_a_condition_stands_for_its_search(ask, query):
    expected = scores(ask, ("body", "red"), ("subject", "fox OR owl"), where="id IN (2, 3)")
    assert ask(f"{query} AND {RED}", exotic="MATERIALIZED" in query or "USING" in query) == expected


def test_a_views_score_counts_the_column_that_its_reader_tests(ask):
    view = f"SELECT id, {HIT} AS hit, winnow.score(id) s FROM mail ORDER BY winnow.score(id) + 1"
    expected = ask(f"{SCORED} mail WHERE {HIT}")
    assert ask(f"SELECT id, s FROM ({view}) x WHERE hit", exotic=True) == expected


@pytest.mark.parametrize("use", ["AND winnow.score(m.id) > 0.3", "GROUP BY 1, winnow.score(m.id)"])
def test_a_first_statement_may_score_after_a_join_is_simplified(ask, use):
    query = f"SELECT m.id FROM mail m JOIN words w ON w.id = m.id {{}} WHERE {RED} {use}"
    assert ask(query.format("")) == [(2,), (3,)]
    folded = query.format(f"AND (true OR {HIT})").replace("0.3", "1")
    assert ask(folded, exotic=True) == [(2,), (3,)]


def test_each_branch_of_a_view_scores_the_search_of_its_reader(ask):
    search = "WHERE body ||| 'run Haus'"
    branches = " UNION ALL ".join(
        f"SELECT id, body, winnow.score(id) s FROM parted_{name}" for name in ("de", "en")
    )
    assert ask(f"SELECT id, s FROM ({branches}) x {search}") == ask(f"{SCORED} united {search}")


@pytest.mark.parametrize(
    "source",
    [
        "united u JOIN (VALUES ('run Haus')) v (w) ON body ||| w",
        "united u JOIN asked ON body ||| w",
        "united u LEFT JOIN asked ON body ||| w WHERE id < 3",
    ],
)
def test_a_union_is_scored_by_the_words_of_a_joined_table(ask, source):
    assert ask(f"{SCORED} {source}") == ask(f"{SCORED} united WHERE body ||| 'run Haus'")


@pytest.mark.parametrize(
    ("source", "score"), [("united", "winnow.score({}.id)"), ("(TABLE ranked OFFSET 0)", "{}.s")]
)
def test_two_items_may_not_come_to_read_each_other(db, source, score):
    query = f"""SELECT {score.format("a")} = {score.format("b")} FROM {source} a, {source} b
                WHERE a.body ||| b.body AND b.body ||| a.body AND a.id = b.id"""
    if source == "united":
        assert db.column(query) == [True] * 4
    else:
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            db.execute(query)


@pytest.mark.parametrize(
    ("statement", "version"),
    [
        ("UPDATE red SET note = note WHERE body ||| 'fox' RETURNING id, winnow.score(id)", 15),
        (
            "MERGE INTO mail USING asked ON body ||| 'fox' WHEN MATCHED THEN UPDATE SET id = id"
            " WHEN NOT MATCHED BY SOURCE THEN DO NOTHING RETURNING id, winnow.score(id)",
            17,
        ),
    ],
)
def test_a_change_scores_its_own_search_once(make_db, cluster, statement, version):
    db = make_db()
    if db.info.server_version < version * 10000:
        pytest.skip("no such statement")
    db.execute(SCHEMA)
    expected = db.rows(f"{SCORED} mail WHERE body ||| 'fox'")
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            with fresh.transaction(force_rollback=True):
                assert fresh.rows(statement) == expected


@pytest.mark.parametrize(
    "source",
    [
        "red",
        "mail WHERE id = 3 AND NOT body ||| 'hen'",
        "red JOIN words USING (id) WHERE word ||| 'fox'",
    ],
)
@pytest.mark.parametrize(
    "reader",
    [
        "WITH c AS MATERIALIZED ({}) SELECT id, s FROM c WHERE body ||| 'fox'",
        "WITH c AS MATERIALIZED (SELECT * FROM ({} LIMIT 9) x) SELECT id, s FROM c"
        " WHERE body ||| 'fox'",
        "SELECT id, s FROM ({} LIMIT 9) x WHERE id = 3 AND (true OR body ||| 'fox')",
    ],
)
def test_a_subquery_that_has_no_search_of_its_own_takes_its_readers(ask, source, reader):
    query = reader.format(f"SELECT id, body, winnow.score(id) AS s FROM {source}")
    assert ask(query, exotic=True) == scores(ask, ("body", "fox"), where="id = 3")


def test_a_with_query_that_scores_its_own_search_of_a_view_may_come_first(ask):
    scored = f"{SCORED} flagged JOIN words ON word <> '' AND {RED}".replace("id", "flagged.id")
    found = ask(f"WITH c AS MATERIALIZED ({scored}) SELECT DISTINCT * FROM c")
    assert found == scores(ask, ("body", "red"), where=RED)


@pytest.mark.parametrize("test", ["hit", "subject ||| ANY (ARRAY['fox', 'owl'])"])
@pytest.mark.parametrize("shape", ["{0} ORDER BY id", "{0} UNION {0}"])
def test_a_search_that_the_planner_pushes_down_adds_nothing(ask, shape, test):
    inner = f"SELECT *, winnow.score(id) AS s, subject ||| 'fox owl' AS hit FROM mail WHERE {RED}"
    found = ask(f"SELECT id, s FROM ({shape.format(inner)}) x WHERE {test}", exotic=True)
    assert found == scores(ask, ("body", "red"), where=RED)


def test_a_negated_search_leaves_a_score_the_searches_of_its_subquery(ask):
    source = f"words FULL JOIN (SELECT id, subject FROM mail WHERE {RED} OFFSET 0) x USING (id)"
    query = f"SELECT x.id, winnow.score(x.id), x FROM {source} WHERE NOT subject ||| 'elk'"
    found = [row[:2] for row in ask(query, exotic=True)]
    assert found == scores(ask, ("body", "red"), where=RED)


def test_a_first_statement_may_score_a_union_in_the_select_list_of_a_join(ask):
    best = "(SELECT max(winnow.score(id)) FROM united WHERE body ||| 'run')"
    query = f"SELECT subject ||| 'fox', {best} FROM mail JOIN words USING (id) WHERE id = 2"
    assert ask(query) == [(True, *ask(f"SELECT {best}")[0])]


def test_a_first_statement_does_not_score_by_another_selects_function(cluster, db):
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            with pytest.raises(psycopg.errors.FeatureNotSupported):
                fresh.execute("SELECT s FROM ranked WHERE inlined(body)")


def test_a_later_partial_index_changes_no_score(make_db):
    db = make_db()
    db.execute("""
        CREATE TABLE t AS SELECT id, repeat('a ', id) || 'b' AS body FROM generate_series(1, 9) id;
        CREATE INDEX z ON t USING winnow (body) WHERE id < 4""")
    query = "SELECT winnow.score(id) FROM t WHERE body ||| 'b' AND id = 1"
    before = db.value(query)
    db.execute("CREATE INDEX a ON t USING winnow (body) WHERE id >= 4")
    assert db.value(query) == before


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT id, winnow.score(k) FROM mail, LATERAL (VALUES (id)) v (k) WHERE {RED}",
        f"{SCORED} mail, LATERAL (SELECT body AS b) x WHERE b ||| 'red'",
        f"SELECT id, winnow.score(f) FROM (SELECT id, body FROM mail) f WHERE {RED}",
        "SELECT id, s FROM ranked, LATERAL (SELECT left(body, 3) AS w) x"
        " WHERE body ||| w AND id IN (2, 3)",
        "SELECT id, s FROM guarded JOIN (VALUES ('red')) v (w) ON body ||| w",
        f"SELECT id, relevance(id) FROM mail WHERE {RED} GROUP BY 1, 2",
        f"SELECT id, max(winnow.score(id)) FROM mail WHERE {RED} GROUP BY 1"
        " HAVING max(relevance(id)) > 0",
    ],
)
def test_what_the_planner_would_merge_or_inline_is_scored_without_it(ask, query):
    assert ask(query) == scores(ask, ("body", "red"), where=RED)


def test_a_search_of_a_column_that_a_lateral_subquery_passes_through_counts(ask):
    query = f"{SCORED} mail, LATERAL (SELECT subject AS t) x WHERE t ||| 'fox owl' AND {RED}"
    assert ask(query) == scores(ask, ("body", "red"), ("subject", "fox OR owl"), where=RED)


def test_looking_into_a_function_evaluates_none_of_its_arguments(db):
    query = f"SELECT CASE WHEN false THEN plus(id, 1 / 0) END FROM mail WHERE {RED}"
    assert db.column(query) == [None, None]


@pytest.mark.parametrize(
    "source",
    [
        "ranked r LEFT JOIN words w ON r.body ||| w.word",
        "ranked r, string_to_table(subject, ' ') w WHERE body ||| w",
        "ranked r, (SELECT body, winnow.score(id) t FROM mail) o"
        " WHERE r.body ||| o.body AND o.body ||| r.body AND t > 0",
    ],
)
def test_a_score_that_cannot_read_its_words_is_refused_the_first_time_too(cluster, db, source):
    with cluster.connect(db.info.dbname) as fresh:
        for _ in range(2):
            with pytest.raises(psycopg.errors.FeatureNotSupported):
                fresh.execute(f"SELECT s FROM {source}")
