"""Odd and huge input either works or is refused with an error that says what to do."""

import pytest
from psycopg import errors

from tests.system.plans import rows_in_every_plan, rows_through

ENGLISH = "CREATE INDEX i ON t USING winnow (body winnow.text_ops(language='english'))"


def advice(error):
    diagnosis = error.value.diag
    return f"{diagnosis.message_detail or ''} {diagnosis.message_hint or ''}"


def matches(db, condition, parameters=None):
    query = f"SELECT id FROM t WHERE {condition} ORDER BY id"
    return [row for (row,) in rows_in_every_plan(db, query, parameters)]


@pytest.fixture(params=["built", "inserted"])
def load(request, db):
    """Makes an indexed table whose row n holds the nth SQL expression."""

    def run(*texts):
        rows = ", ".join(f"({n}, {text})" for n, text in enumerate(texts))
        steps = [ENGLISH, f"INSERT INTO t VALUES {rows}"]
        db.execute("CREATE TABLE t (id int, body text)")
        for step in reversed(steps) if request.param == "built" else steps:
            db.execute(step)

    return run


@pytest.mark.parametrize("sql_type", ["point", "bytea", "interval", "json", "date[]", "tsvector"])
def test_an_unsupported_type_is_refused_with_a_hint(db, sql_type):
    db.execute(f"CREATE TABLE t (body text, v {sql_type})")
    with pytest.raises((errors.UndefinedObject, errors.FeatureNotSupported)) as error:
        db.execute("CREATE INDEX ON t USING winnow (body, v)")
    assert error.value.diag.message_hint


@pytest.mark.parametrize(
    ("definition", "valid"),
    [
        ("(body winnow.text_ops(langauge='english'))", "language"),
        ("(body winnow.text_ops(language='klingon'))", "english"),
        ("(body winnow.text_ops(tokenizer='words'))", "whitespace"),
        ("(body winnow.text_ops(b=2))", "1"),
        ("(body winnow.text_ops(k1=-1))", "0"),
        ("(body) WITH (target_segment_count=-1)", "1"),
        ("(body) WITH (fillfactor=50)", "target_segment_count"),
        ("(body, id) WITH (partition_by=absent)", "ctid"),
        ("(body, id) WITH (partition_by=body)", "ctid"),
    ],
)
def test_a_bad_option_is_refused_with_the_valid_ones(db, definition, valid):
    db.execute("CREATE TABLE t (id int, body text)")
    with pytest.raises(errors.InvalidParameterValue) as error:
        db.execute(f"CREATE INDEX ON t USING winnow {definition}")
    assert valid in advice(error)


def test_an_encoding_that_cannot_become_unicode_is_refused_with_a_hint(cluster):
    with cluster.connect() as admin:
        admin.execute("CREATE DATABASE mule TEMPLATE template0 ENCODING MULE_INTERNAL LOCALE 'C'")
        with cluster.connect("mule", client_encoding="LATIN1") as db:
            db.execute("CREATE EXTENSION pg_winnow; CREATE TABLE t (body text)")
            with pytest.raises(errors.FeatureNotSupported) as error:
                db.execute("CREATE INDEX ON t USING winnow (body)")
        admin.execute("DROP DATABASE mule WITH (FORCE)")
    assert "UTF8" in advice(error)


def test_text_without_words_is_indexed_and_matches_nothing(db, load):
    load("NULL", "''", "'the of and'", "' ?! '", "'word'")
    assert matches(db, "body ||| 'the word'") == [4]
    for operator in ("|||", "&&&", "###", "@@@"):
        for nothing in ("", "?!"):
            assert matches(db, f"body {operator} %s::text", [nothing]) == []
        assert matches(db, f"body {operator} 'the of'") == [2]  # a text of length 0
        assert db.rows(f"SELECT id FROM t WHERE body {operator} NULL::text") == []
    assert db.column("SELECT id FROM t WHERE NOT body ||| 'word' ORDER BY id") == [1, 2, 3]


def test_an_index_with_no_word_at_all_can_be_ranked(db, load):
    load("NULL", "'the'")
    ranked = "SELECT winnow.score(id) FROM t WHERE body ||| 'word' ORDER BY 1 DESC LIMIT 10"
    assert rows_in_every_plan(db, ranked) == []
    assert db.column("SELECT winnow.score(body, winnow.match('word')) FROM t WHERE id = 1") == [0]


def test_a_value_of_100_megabytes_is_searched_to_its_end(db, load):
    load("repeat('pneumonoultramicroscopic ', 4000000) || 'last words'", "'last'")
    for condition, expected in (
        ("body ||| 'last'", [(0,), (1,)]),
        ("body ### 'last words'", [(0,)]),
    ):
        query = f"SELECT id FROM t WHERE {condition} ORDER BY id"
        assert rows_through(db, "custom", query) == expected


@pytest.mark.parametrize("letter", ["x", "é", "ж"])
def test_a_token_of_a_megabyte_leaves_its_neighbours_searchable(db, load, letter):
    token = letter * (2**20 // len(letter.encode()))
    load(f"'first {token} last'", "'other'")
    assert matches(db, "body &&& 'first last'") == [0]
    assert matches(db, "body ||| %s::text", [token]) == [0]


MANY_WORDS = " ".join(f"w{n}" for n in range(10_000))


@pytest.mark.parametrize(("operator", "expected"), [("|||", [0, 1]), ("&&&", [0]), ("@@@", [0])])
def test_a_query_of_ten_thousand_words_works(db, load, operator, expected):
    load(f"'{MANY_WORDS}'", "'w9999'", "'other'")
    query = f"SELECT id FROM t WHERE body {operator} %s::text ORDER BY winnow.score(id) DESC"
    assert [row for (row,) in rows_in_every_plan(db, query, [MANY_WORDS])] == expected


def test_a_phrase_of_ten_thousand_words_is_refused_by_naming_the_limit(db):
    with pytest.raises(errors.ProgramLimitExceeded, match=r"limit is \d+ words"):
        db.execute("SELECT 'text' ### %s::text", [MANY_WORDS])


def test_deeply_nested_conditions_work(db, load):
    load("'word'", "'word'")
    condition = "body ||| 'word' AND (body IS NULL OR (" * 150 + "id = 0" + "))" * 150
    assert rows_through(db, "custom", f"SELECT id FROM t WHERE {condition}") == [(0,)]
