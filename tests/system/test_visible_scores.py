"""Where rows are hidden, a score is that of a table which has only the others."""

import random

import psycopg
import pytest

from tests.system.plans import PLANS

LAYOUTS = {
    "heap": "CREATE TABLE docs {columns} WITH (fillfactor = 50)",
    "columnar": "CREATE TABLE docs {columns} USING winnow_columnar",
    "partitioned": """
        CREATE TABLE docs {columns} PARTITION BY HASH (id);
        CREATE TABLE docs_0 PARTITION OF docs FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE docs_1 PARTITION OF docs FOR VALUES WITH (MODULUS 2, REMAINDER 1)""",
}
COLUMNS = "(id int, tenant int, team int, body text, stamp int)"
POLICY = """
    ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON docs USING ({});
    CREATE VIEW mine WITH (security_invoker) AS TABLE docs;
    GRANT ALL ON docs TO pg_monitor"""
BARRIER = "CREATE VIEW mine WITH (security_barrier) AS SELECT docs.* FROM docs {}"
GUARDS = {
    "indexed policy": POLICY.format("tenant = current_setting('app.tenant')::int"),
    "policy on a list": POLICY.format("tenant IN (SELECT team FROM members)"),
    "policy outside the index": POLICY.format("team = 1"),
    "policy in a second index": POLICY.format("team = 1")
    + "; CREATE INDEX ON docs USING winnow (team)",
    "barrier": BARRIER.format("WHERE tenant = 1"),
    "barrier with a join": BARRIER.format("JOIN members USING (team)"),
    "barrier with a union": BARRIER.format(
        "WHERE tenant = 1 AND id < 900 UNION ALL SELECT * FROM docs WHERE tenant = 1 AND id >= 900"
    ),
}
STATEMENTS = [
    "SELECT id, winnow.score(id) FROM {} WHERE body ||| 'w1 w7 w30' ORDER BY 2 DESC, 1 LIMIT 10",
    "SELECT id, winnow.score(id) FROM {} WHERE body @@@ 'w2*' ORDER BY 2 DESC, 1 LIMIT 10",
    "SELECT id, winnow.score(id) FROM {} WHERE body @@@ '\"w0 w1\" OR w39~' ORDER BY 1",
    "SELECT id, winnow.score(body, 'w3') FROM {} WHERE id < 50 ORDER BY 1",
    "SELECT id, w, winnow.score(id) FROM {} JOIN unnest('{{w4, w5}}'::text[]) w ON body ||| w"
    " WHERE id < 50 ORDER BY 1, 2",
    "SELECT id, winnow.score(id) FROM {} WHERE coalesce(body, '') ||| 'w3' AND id < 50 ORDER BY 1",
    "SELECT w, x.* FROM unnest(ARRAY['w4', 'w5']) w, LATERAL"
    " (SELECT id, winnow.score(id) FROM {} WHERE body ||| w ORDER BY 2 DESC, 1 LIMIT 3) x",
]


def load(db, layout, guard):
    """Other tenants use other words, in longer texts. Some rows have moved, and some are dead."""
    rng = random.Random(1)
    db.execute(LAYOUTS[layout].format(columns=COLUMNS))
    with db.cursor().copy("COPY docs FROM STDIN") as copy:
        for id in range(6000):
            tenant = id % 3
            words = (int(40 * rng.random() ** (3 if tenant == 1 else 0.5)) for _ in range(40))
            text = " ".join(f"w{word}" for word in list(words)[: rng.randrange(9 + tenant**4)])
            copy.write_row((id, tenant, tenant, text, 0))
    db.execute(f"""
        CREATE INDEX ON docs USING winnow (body, tenant);
        CREATE TABLE members AS SELECT 1 AS team;
        {GUARDS[guard]};
        UPDATE docs SET stamp = 1 WHERE id % 7 = 0;
        UPDATE docs SET tenant = 2, team = 2 WHERE id % 11 = 0;
        DELETE FROM docs WHERE id % 13 = 0;
        CREATE TABLE alone AS SELECT * FROM docs WHERE tenant = 1;
        CREATE INDEX ON alone USING winnow (body);
        GRANT SELECT ON mine, members, alone TO pg_monitor;
        ANALYZE""")


AS_TENANT = "SET app.tenant = 1; SET ROLE pg_monitor"


@pytest.mark.parametrize(
    ("layout", "guard"),
    [
        *(("heap", guard) for guard in GUARDS),
        *(
            (layout, guard)
            for layout in ("columnar", "partitioned")
            for guard in list(GUARDS)[:5:2]
        ),
    ],
)
def test_scores_are_those_of_the_visible_rows_alone(db, connect, layout, guard):
    load(db, layout, guard)
    db.execute(AS_TENANT)
    for statement in STATEMENTS:
        expected = db.rows(statement.format("alone"))
        assert any(row[-1] > 0 for row in expected)
        for plan in ("custom", "bitmap"):
            with db.settings(PLANS[plan]):
                assert db.rows(statement.format("mine")) == expected, (plan, statement)
        first = connect()
        first.execute(AS_TENANT)
        assert first.rows(statement.format("mine")) == expected, statement


@pytest.mark.parametrize("layout", ["heap", "partitioned"])
@pytest.mark.parametrize("guard", ["indexed policy", "policy on a list", "barrier"])
def test_conditions_that_the_index_answers_read_no_row_for_the_counts(db, layout, guard):
    load(db, layout, guard)
    db.execute(AS_TENANT)
    plan = db.plan(STATEMENTS[0].format("mine"))
    assert "Winnow Row Set" in plan
    assert "Scores: from the index" in plan


def test_a_prepared_score_follows_the_role_and_its_settings(db):
    load(db, "heap", "indexed policy")
    db.execute(f"PREPARE p AS {STATEMENTS[0].format('docs')}")
    everyones = db.rows("EXECUTE p")
    db.execute(f"{AS_TENANT}; SET app.tenant = 2")
    others = db.rows("EXECUTE p")
    db.execute(AS_TENANT)
    assert everyones != others != db.rows("EXECUTE p") == db.rows(STATEMENTS[0].format("alone"))


def test_an_inserted_row_is_scored_by_the_visible_rows(db):
    load(db, "heap", "indexed policy")
    db.execute(AS_TENANT)
    body, expected = db.rows("SELECT body, winnow.score(body, 'w1') FROM alone ORDER BY 2 DESC")[0]
    insert = "INSERT INTO docs VALUES (-1, 1, 1, %s) RETURNING winnow.score(body, 'w1')"
    assert db.value(insert, [body]) == expected


def test_a_barrier_that_carries_a_score_counts_its_own_rows(db):
    load(db, "heap", "barrier")
    db.execute("""
        CREATE VIEW ranked WITH (security_barrier) AS
        SELECT body, winnow.score(id) AS s FROM docs WHERE tenant = 1""")
    query = "SELECT {} WHERE body ||| 'w1 w30' ORDER BY 1"
    assert db.rows(query.format("s FROM ranked")) == db.rows(
        query.format("winnow.score(id) FROM alone")
    )


@pytest.mark.parametrize("score", ["winnow.score(id)", "wrapped(id)"])
def test_a_column_that_is_pushed_into_a_barrier_brings_out_no_counts(db, connect, score):
    db.execute(f"""
        CREATE TABLE docs AS SELECT id, 'secret' AS body FROM generate_series(1, 3) id;
        CREATE INDEX ON docs USING winnow (body);
        CREATE FUNCTION wrapped(int) RETURNS real STABLE RETURN winnow.score($1);
        CREATE VIEW mine WITH (security_barrier) AS
        SELECT {score} AS s, body ||| 'secret' AS hit FROM docs WHERE id = 1""")
    fresh = connect()
    for _ in range(2):
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            fresh.execute("SELECT s FROM mine WHERE hit")


def test_a_change_through_a_barrier_cannot_be_scored(db):
    load(db, "heap", "barrier")
    for statement in ("INSERT INTO mine VALUES (-1, 1, 1, 'w1')", "UPDATE mine SET stamp = 2"):
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            db.execute(f"{statement} RETURNING winnow.score(body, 'w1')")


def test_a_barrier_shows_a_scores_arguments_no_hidden_row(db):
    load(db, "heap", "barrier with a join")
    db.execute(AS_TENANT)
    fails_if_hidden = "CASE WHEN tenant = 1 THEN '1' ELSE body END::int"
    query = "SELECT id, winnow.score(body, {}) FROM {} ORDER BY 1"
    for words in (
        f"winnow.match('w' || {fails_if_hidden})",
        f"winnow.match('w' || (SELECT {fails_if_hidden}))",
    ):
        assert db.rows(query.format(words, "mine")) == db.rows(query.format(words, "alone"))
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="an index has"):
        db.execute(f"SELECT winnow.score(body || {fails_if_hidden}, 'w1') FROM mine")


@pytest.mark.parametrize(
    "view",
    [
        "SELECT id, CASE WHEN tenant = 1 THEN body END AS body FROM docs",
        "SELECT id, left(body, 2) AS body FROM docs",
        "SELECT id, body FROM docs WHERE tenant = 1"
        " UNION ALL SELECT id, NULL FROM docs WHERE tenant <> 1",
        "SELECT id, body FROM docs WHERE tenant = 1 UNION ALL SELECT id, title FROM docs",
    ],
)
def test_a_barrier_that_masks_the_text_gives_no_counts_of_it(db, view):
    load(db, "heap", "barrier")
    db.execute(f"""
        ALTER TABLE docs ADD title text;
        CREATE INDEX ON docs USING winnow (title);
        CREATE VIEW masked WITH (security_barrier) AS {view}""")
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        db.execute("SELECT winnow.score(id) FROM masked WHERE body ||| 'w1'")


def test_a_barrier_may_be_scored_where_rows_are_locked_or_changed(db):
    load(db, "heap", "barrier")
    query = "SELECT id, winnow.score(id) FROM {} WHERE body ||| 'w9' ORDER BY 1"
    expected = db.rows(query.format("alone"))
    assert db.rows(query.format("mine") + " FOR UPDATE") == expected
    assert db.column("""
        UPDATE alone a SET stamp = 2 FROM mine m
        WHERE m.id = a.id AND m.body ||| 'w9' AND a.body ||| 'w9'
        RETURNING winnow.score(m.id) > 0 AND winnow.score(a.id) > 0""") == [True] * len(expected)


def test_each_branch_of_a_barrier_may_carry_a_score(db):
    load(db, "heap", "barrier")
    branch = "SELECT body, winnow.score(id) AS s FROM docs WHERE tenant = 1 AND id % 30 = {}"
    branches = " UNION ALL ".join(map(branch.format, range(30)))
    db.execute(f"CREATE VIEW ranked WITH (security_barrier) AS {branches}")
    query = "SELECT {} WHERE body ||| 'w30' ORDER BY 1"
    assert db.rows(query.format("s FROM ranked")) == db.rows(
        query.format("winnow.score(id) FROM alone")
    )
