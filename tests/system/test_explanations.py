"""winnow.explain_score gives the parts of winnow.score, wherever that works."""

import math
import random
from contextlib import closing

import pytest
from psycopg import errors

from tests.system.oracle import conditions, prose, spellings
from tests.system.oracle.statement import quote, with_literals
from tests.system.plans import steered

SUM = "sum_of_parts(winnow.explain_score({}))"
READER = "pg_monitor"


@pytest.fixture(scope="module")
def db(module_db):
    rng = random.Random(17)
    texts = [" ".join(prose.words(rng, rng.randint(1, 60))) for _ in range(240)]
    module_db.execute(spellings.FUNCTIONS)
    module_db.execute(
        "CREATE TABLE t AS SELECT id::int, left(body, 30) AS title, body,"
        " string_to_array(body, 'ka') AS topics, jsonb_build_object('title', body) AS details"
        " FROM unnest(%s::text[]) WITH ORDINALITY AS u (body, id)",
        [texts[:120]],
    )
    module_db.execute(f"""
        CREATE INDEX ON t USING winnow (title, body winnow.text_ops(language=english, k1=2, b=0.5));
        CREATE INDEX ON t USING winnow (topics winnow.text_ops, details winnow.text_ops);
        CREATE TABLE notes (id int, body text);
        INSERT INTO notes VALUES (1, 'red fox'), (2, 'red red hen'), (3, 'fox'), (4, 'owl');
        CREATE INDEX ON notes USING winnow (body);
        CREATE TABLE asks AS SELECT 'red' AS words;
        CREATE VIEW asked AS SELECT id FROM notes, asks WHERE body ||| words;
        CREATE VIEW foxes AS SELECT id FROM notes WHERE body @@@ 'fo*';
        CREATE VIEW shown AS TABLE notes;
        CREATE VIEW shown_asks AS TABLE asks;
        GRANT SELECT ON asked, foxes, shown, shown_asks TO {READER}
    """)
    return module_db


def test_the_parts_add_up_to_the_score_and_each_follows_from_its_inputs(db):
    rng, kinds = random.Random(1), set()
    leaves = ("phrase('the memory', 9)", "near('leak memory')", "fuzzy('memry')", "regex('ka.*')")
    searches = [f"body @@@ winnow.{leaf}" for leaf in leaves]
    for search in searches + [with_literals(conditions.search(rng)) for _ in range(150)]:
        query = f"SELECT winnow.score(id) = {SUM.format('id')}, winnow.explain_score(id) FROM t"
        for is_equal, parts in db.rows(f"{query} WHERE {search} LIMIT 8"):
            assert is_equal, search
            kinds |= {part["kind"] for part in parts}
            for p in (part for part in parts if part["kind"] != "bonus"):
                penalty = p["k1"] * (1 - p["b"] + p["b"] * p["length"] / p["average_length"])
                score = p["bonus"] + p["weight"] * p["tf"] / (p["tf"] + penalty)
                assert math.isclose(p["score"], score, rel_tol=1e-5), search
                if "idf" in p:
                    weight = p["boost"] * p["idf"] * (p["k1"] + 1)
                    assert math.isclose(p["weight"], weight, rel_tol=1e-5), search
    assert kinds >= {"word", "phrase", "near", "prefix", "fuzzy", "regex"}


def test_a_part_names_its_column_and_words_and_gives_their_counts(db):
    query = """SELECT winnow.explain_score(id) FROM notes
               WHERE body @@@ 'red OR "red hen" OR (hen owl)' AND id = 2"""
    keys = ("kind", "column", "words", "tf", "df", "rows", "length", "average_length")
    assert [tuple(map(part.get, keys)) for part in db.value(query)] == [
        ("word", "body", "red", 2, 2, 4, 3, 1.75),
        ("phrase", "body", "red hen", 1, None, 4, 3, 1.75),
    ]


def test_only_the_rows_of_a_page_are_explained_and_the_index_still_ranks(db):
    query = """SELECT winnow.explain_score(id) FROM t WHERE body ||| 'memory'
               ORDER BY winnow.score(id) DESC LIMIT 3"""
    with steered(db, "custom"):
        scan = db.plan_nodes(query, options="ANALYZE")[-1]
    assert (scan["Scores"], scan["Actual Rows"]) == ("from the index", 3)


def test_the_parts_of_a_hundred_searches_add_up_too(db):
    searches = " OR ".join(f"body ||| {quote(word)}" for word in prose.VOCABULARY[:100])
    query = f"SELECT bool_and(winnow.score(id) = {SUM.format('id')}) FROM t WHERE {searches}"
    assert db.value(query)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT {id} FROM notes WHERE body ||| 'red' OR id = 4",
        "SELECT {id} FROM notes WHERE NOT body ||| 'red'",
        "SELECT {id} FROM notes WHERE body ||| NULL OR id < 3",
        "SELECT {id} FROM generate_series(1, 4) n LEFT JOIN notes ON id = n AND body ||| 'red'",
        "SELECT {id} FROM (TABLE notes UNION ALL SELECT id, body FROM t) u WHERE body ||| 'red'",
        "SELECT {id} FROM (TABLE notes UNION ALL SELECT 9, 'red') u WHERE body ||| 'red'",
        "SELECT {id} FROM (TABLE notes UNION ALL SELECT id, body FROM t) u, asks"
        " WHERE body ||| words",
        "SELECT {id} FROM asked",
        "SELECT {query} FROM notes",
        "UPDATE notes SET id = id WHERE body ||| 'red' RETURNING {id}",
    ],
)
def test_it_works_wherever_a_score_does_also_as_a_first_statement(cluster, db, query):
    def outcome(call):
        sql = query.format(id=call.format("id"), query=call.format("ARRAY[body], 'fox'"))
        with closing(cluster.connect(db.info.dbname)) as session:
            results = []
            for _ in range(2):
                try:
                    with session.transaction(force_rollback=True):
                        results.append(sorted(session.column(sql), key=repr))
                except errors.FeatureNotSupported:
                    results.append(None)
            return results

    expected = outcome("winnow.score({})")
    assert expected[1]
    assert outcome(SUM) == expected


@pytest.mark.parametrize(
    "query",
    [
        "SELECT winnow.explain_score(id) FROM notes",
        "SELECT winnow.explain_score(NULL::real)",
        "SELECT winnow.explain_score(id) FROM t WHERE title || body ||| 'a' OR id = 1",
        "SELECT winnow.explain_score(id) FROM notes WHERE body ||| random()::text",
    ],
)
def test_what_cannot_be_scored_cannot_be_explained(db, query):
    with pytest.raises((errors.FeatureNotSupported, errors.IndeterminateDatatype)):
        db.execute(query)


@pytest.mark.parametrize(
    "guard",
    [
        "ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON notes USING (id < 3);"
        f"GRANT SELECT ON notes TO {READER};"
        "CREATE VIEW mine WITH (security_invoker) AS TABLE notes",
        "CREATE VIEW mine WITH (security_barrier) AS SELECT * FROM notes WHERE id < 3",
    ],
    ids=["policy", "barrier"],
)
def test_only_the_visible_rows_are_counted(db, guard):
    with db.transaction(force_rollback=True):
        db.execute(f"{guard}; GRANT SELECT ON mine TO {READER}; SET LOCAL ROLE {READER}")
        for box in ("fox", "fo*", "fax~"):
            query = f"SELECT winnow.explain_score(id) FROM mine WHERE body @@@ '{box}'"
            (part,) = db.value(query)
            assert (part["df"], part["rows"], part["average_length"]) == (1, 2, 2.5)


def test_no_text_is_shown_that_a_view_keeps_back(cluster, db):
    with closing(cluster.connect(db.info.dbname)) as session:
        session.execute(f"SET ROLE {READER}")
        for _ in range(2):
            with pytest.raises(errors.FeatureNotSupported):
                session.execute("SELECT winnow.explain_score(id) FROM asked")
        assert session.value("SELECT max(winnow.score(id)) FROM asked") > 0
        first = "SELECT winnow.explain_score(id) -> 0 ->> 'words' FROM"
        assert session.column(f"{first} foxes") == ["fo", "fo"]
        assert session.column(f"{first} shown, shown_asks WHERE body ||| words") == ["red", "red"]
