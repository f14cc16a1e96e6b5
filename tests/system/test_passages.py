"""winnow.snippets and winnow.match_positions show what winnow.snippet marks."""

import random
import re
from contextlib import closing

import pytest
from psycopg import errors

from tests.system.oracle import spellings

WORDS = ["fox", "owl", "Wi-Fi", "café", "信用卡", "😀", "<&>", "the", "long" * 9, "hen", "a", "b"]
QUERIES = ["fox", "fox OR owl OR wifi", '"the fox" OR caf*', "信用", "long*", "absent"]


def test_passages_lie_apart_and_in_order_and_offsets_give_the_same_marks(db):
    rng = random.Random(5)
    db.execute(spellings.FUNCTIONS)
    query = """
        SELECT winnow.snippet(t, q, '[', ']', 9999, false),
          bracketed(t, winnow.match_positions(t, q)),
          winnow.snippet(t, q, '[', ']', size, false),
          winnow.snippets(t, q, '[', ']', size, false, n)
        FROM (SELECT %s::text, winnow.parse(%s), %s::int, %s::int) v (t, q, size, n)
    """.replace("(t, q", "(t, winnow.analyzed(q, '')", 4)
    for _ in range(300):
        text = rng.choice([" ", " ", ", "]).join(rng.choices(WORDS, k=rng.randrange(40)))
        size, count = rng.choice([1, 8, 20, 50]), rng.choice([1, 2, 3, 100])
        ((whole, rebuilt, best, passages),) = db.rows(
            query, [text, rng.choice(QUERIES), size, count]
        )
        assert rebuilt == whole
        assert best in passages
        assert len(passages) <= count
        plain = [re.sub(r"[\[\]]", "", passage) for passage in passages]
        assert max(map(len, plain)) <= size
        assert re.search(".*?".join(map(re.escape, plain)), text)
        assert all("[" in passage for passage in passages) or "[" not in whole
        if len(passages) < count:
            assert "".join(passages).count("[") >= whole.count("[")


def test_a_word_that_is_not_shown_yet_comes_before_more_of_another(db):
    text = " and so on, and so forth: ".join(["fox fox fox", "fox fox", "owl"])
    query = "SELECT winnow.snippets(%s, winnow.match('fox owl'), '[', ']', 11, max_passages => 2)"
    assert db.value(query, [text]) == ["[fox] [fox] [fox]", "forth: [owl]"]


@pytest.mark.parametrize(
    ("encoding", "text", "offsets"),
    [
        ("UTF8", "é😀 fox", [3, 6]),
        ("LATIN1", "éé fox", [3, 6]),
        ("EUC_JP", "日本 fox", [3, 6]),
        ("EUC_JIS_2004", "か゚ fox", [2, 5]),  # one character, of two code points
        ("SQL_ASCII", "éé fox", [5, 8]),
    ],
)
def test_offsets_count_the_servers_characters(make_db, encoding, text, offsets):
    db = make_db(f"TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
    db.execute("SET client_encoding = 'UTF8'")
    db.execute("CREATE TABLE t AS SELECT %s::text AS body", [text])
    query = """SELECT p, substr(body, p[1][1] + 1, p[1][2] - p[1][1])
               FROM (SELECT body, winnow.match_positions(body) p FROM t WHERE body ||| 'fox') x"""
    assert db.rows(query) == [([offsets], "fox")]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("snippets(body, max_chars => 5)", [["<b>Foxes</b>", "<b>fox</b>"], ["none"], None]),
        ("match_positions(body)", [[[0, 5], [12, 15]], [], None]),
        ("match_positions(body, 'chasing')", [[[6, 11]], [], None]),
    ],
)
def test_they_work_as_a_first_statement(cluster, db, call, expected):
    db.execute("""
        CREATE TABLE t (id int, body text);
        INSERT INTO t VALUES (1, 'Foxes chase fox'), (2, 'none'), (3, NULL);
        CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english))
    """)
    with closing(cluster.connect(db.info.dbname)) as session:
        query = f"SELECT winnow.{call} FROM t WHERE body ||| 'fox' OR id > 1 ORDER BY id"
        assert session.column(query) == expected


@pytest.mark.parametrize("argument", ["max_passages => 0", "max_passages => 101", "max_chars => 0"])
def test_a_size_out_of_range_is_refused(db, argument):
    with pytest.raises(errors.InvalidParameterValue):
        db.execute(f"SELECT winnow.snippets('a', winnow.match('a'), {argument})")


@pytest.mark.parametrize("function", ["snippets", "match_positions"])
def test_without_a_search_the_error_names_the_function(db, function):
    with pytest.raises(errors.FeatureNotSupported, match=f"winnow.{function} needs"):
        db.execute(f"SELECT winnow.{function}(relname::text) FROM pg_class")
