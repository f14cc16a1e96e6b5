"""winnow.suggest: completions and corrections, and nothing of hidden rows."""

import random
from collections import Counter
from contextlib import closing

import psycopg
import pytest

from tests.system.oracle import prose
from tests.system.test_typing import load

SHOP = [
    *["Wireless headphones"] * 5,
    *["wired headsets"] * 3,
    "wireless header",
    *["running shoes"] * 2,
    "she runs",
    "dying batteries",
    "Wi-Fi router",
]


def suggest(db, words, n=5, index="t_body_idx"):
    select = "SELECT suggestion, rows FROM winnow.suggest(%s, 'body', %s, %s)"
    return db.rows(select, [index, words, n])


@pytest.mark.parametrize("options", ["language=english", "language=english, positions=false"])
def test_it_completes_and_corrects_with_words_that_people_wrote(db, options):
    load(db, options, *SHOP)
    expected = {
        "hea": [("headphones", 5), ("headsets", 3), ("header", 1)],
        "wireless HEA": [("wireless headphones", 5), ("wireless header", 1)],
        "the wirelses hedph": [("the wireless headphones", 5)],
        "runni": [("running", 3)],
        "batterie": [("batteries", 1)],
        "baterries ": [("batteries", 1)],
        "dy": [("dying", 1)],
        "wif": [("wi-fi", 1)],
        "wi-fi r": [("wi-fi router", 1)],
        "sh": [("shoes", 2)],
        **{nothing: [] for nothing in ("", " ?", "zzzz", "zzzz hea", "hea ", "x" * 200)},
    }
    assert {words: suggest(db, words) for words in expected} == expected
    assert suggest(db, "hea", 1) == [("headphones", 5)]
    assert suggest(db, "hea", 0) == []


def test_a_stop_word_is_offered_where_nothing_else_completes_the_word(db):
    load(db, "language=english", "Gone with the Wind", "gone without a witness", "sleeves for sale")
    assert suggest(db, "gone wit") == [("gone witness", 1), ("gone without", 1)]
    assert suggest(db, "gone with th") == [("gone with the", 1)]
    assert suggest(db, "sleves for") == [("sleeves for", 1)]


def test_any_kind_of_space_ends_a_word(db):
    load(db, "", "head", "header")
    assert {tuple(suggest(db, "head" + space)) for space in " \t\u00a0\u3000"} == {(("head", 1),)}


def test_a_grant_on_the_column_will_do_under_a_policy(db):
    load(db, "", "header", "headache")
    db.execute("""
        CREATE ROLE column_reader;
        GRANT SELECT (body) ON t TO column_reader;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY first ON t USING (id = 1);
        SET ROLE column_reader
    """)
    assert suggest(db, "hea") == [("header", 1)]
    db.execute("RESET ROLE; DROP OWNED BY column_reader; DROP ROLE column_reader")


def test_a_word_that_exists_is_corrected_only_to_a_far_commoner_one(db):
    load(db, "", "recieve", *["receive"] * 17, *["date"] * 16, "data")
    assert suggest(db, "recieve") == [("receive", 17), ("recieve", 1)]
    assert suggest(db, "data") == [("data", 1)]


@pytest.mark.parametrize(
    ("options", "body", "typed", "suggestion"),
    [
        ("language=french, unaccent=true", "L'Éléphant", "elep", "éléphant"),
        ("language=french", "un homme", "l'hom", "l'homme"),
        ("language=german", "Die Häuser", "häu", "häuser"),
        ("language=turkish", "IŞIKLARI", "ışı", "ışıkları"),
        ("language=arabic", "المكتبات", "المك", "المكتبات"),
        ("", "ワイヤレス", "ワイヤレ", "ワイヤレス"),
        ("", "การศึกษา", "ศึก", "ศึกษา"),
    ],
)
def test_other_languages(module_db, options, body, typed, suggestion):
    load(module_db, options, body)
    assert suggest(module_db, typed) == [(suggestion, 1)]


@pytest.mark.parametrize("storage", ["heap", "winnow_columnar"])
def test_it_counts_as_a_model_does_over_partitions_segments_and_hidden_rows(db, storage):
    rng = random.Random(1)
    db.execute(f"""
        CREATE TABLE t (id int, body text) PARTITION BY HASH (id);
        CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0) USING {storage};
        CREATE TABLE t1 (body text, id int) USING {storage};
        ALTER TABLE t ATTACH PARTITION t1 FOR VALUES WITH (MODULUS 2, REMAINDER 1)
    """)
    vocabulary = prose.INVENTED[:600]
    for batch in range(3):
        bodies = [" ".join(rng.choices(vocabulary[: 200 * batch + 200], k=6)) for _ in range(700)]
        db.execute(
            "INSERT INTO t SELECT n + %s, b FROM unnest(%s::text[]) WITH ORDINALITY u(b, n)",
            [batch * 700, bodies],
        )
        db.execute("CREATE INDEX IF NOT EXISTS t_body_idx ON t USING winnow (body)")
        db.execute(f"DELETE FROM t WHERE id % 11 = {batch}")
        if batch == 1:
            db.execute("VACUUM t")
    db.execute("""
        UPDATE t SET id = id WHERE id % 5 = 0;
        CREATE ROLE suggested_to;
        GRANT SELECT ON t TO suggested_to;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY some_rows ON t USING (id % 7 < 2)
    """)
    for role in ("NONE", "suggested_to"):
        db.execute(f"SET ROLE {role}")
        rows = [set(body.split()) for body in db.column("SELECT body FROM t")]
        for before, start in [("", "k"), ("", "ro"), ("", "kam"), ("mi ", "k"), ("kami ", "r")]:
            having = [row for row in rows if row >= set(before.split())]
            counts = Counter(word for row in having for word in row if word.startswith(start))
            best = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:7]
            assert suggest(db, before + start, 7) == [(before + word, n) for word, n in best]
    db.execute("RESET ROLE; DROP OWNED BY suggested_to; DROP ROLE suggested_to")


def test_it_reveals_nothing_of_deleted_uncommitted_or_forbidden_rows(cluster, db):
    load(db, "language=english", "secure connection", "secret connecting", "secant connected")
    db.execute("""
        DELETE FROM t WHERE id = 3;
        CREATE ROLE outsider;
        CREATE INDEX partial ON t USING winnow (body winnow.text_ops(language=english))
          WHERE id > 1;
        SET ROLE outsider
    """)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        suggest(db, "sec")
    db.execute("RESET ROLE; GRANT SELECT (body) ON t TO outsider; SET ROLE outsider")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        suggest(db, "sec", index="partial")
    with closing(cluster.connect(db.info.dbname)) as writer, writer.transaction():
        writer.execute("INSERT INTO t VALUES (4, 'second')")
        assert suggest(db, "sec") == [("secret", 1), ("secure", 1)]
    db.execute("""
        RESET ROLE;
        GRANT SELECT ON t TO outsider;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY first ON t USING (id = 1);
        SET ROLE outsider
    """)
    assert suggest(db, "sec") == [("secure", 1)]
    assert suggest(db, "connecti") == [("connection", 1)]
    assert suggest(db, "secrte") == suggest(db, "sec", index="partial") == []
    db.execute("RESET ROLE; DROP OWNED BY outsider; DROP ROLE outsider")


def test_it_takes_an_indexed_expression_by_its_name_in_the_index(db):
    load(db, "", "apple")
    db.execute("CREATE INDEX reversed ON t USING winnow (id, reverse(body))")
    assert db.rows("SELECT * FROM winnow.suggest('reversed', 'reverse', 'el')") == [("elppa", 1)]


def test_bad_arguments_are_refused(db):
    load(db, "", "apple")
    db.execute("""
        CREATE INDEX tree ON t (body);
        CREATE INDEX grams ON t USING winnow (id, body winnow.text_ops(tokenizer=ngram))
    """)
    errors = {
        "'t', 'body', 'a'": "42809",
        "'tree', 'body', 'a'": "42809",
        "0, 'body', 'a'": "42P01",
        "'grams', 'body', 'a'": "42703",
        "'grams', 'id', 'a'": "42703",
        "'t_body_idx', 'body', 'a', -1": "22023",
    }
    for arguments, code in errors.items():
        with pytest.raises(psycopg.Error) as error:
            db.execute(f"SELECT winnow.suggest({arguments})")
        assert error.value.sqlstate == code, arguments
