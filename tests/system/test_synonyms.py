"""winnow.parse with a table of synonyms."""

import psycopg
import pytest

from tests.system.plans import rows_in_every_plan
from tests.system.test_typing import dropouts, load

PARSE = "winnow.parse({}, synonyms => 'synonyms')"
ALL_THREE = "winnow.parse({}, synonyms => 'synonyms', typos => true, prefix => true)"


@pytest.fixture
def shop(db):
    db.execute("""
        CREATE TABLE synonyms (words text[]);
        INSERT INTO synonyms VALUES ('{tv,television,"flat screen"}'), ('{NYC,"New York"}'),
          ('{cat,feline}'), ('{Wi-Fi,wlan}'), ('{电视,電視機}'), ('{alone}'),
          ('{NULL,""}'), (NULL), ('{}')
    """)
    load(
        db,
        "language=english",
        *("cheap tv", "cheap televisions", "cheap flat screen", "screen for a flat"),
        *("nyc pizza", "New York pizza", "york has a new pizza", "category of cats"),
        *("wlan router", "便宜的電視機", "feline"),
    )
    return db


def found(db, box, query=PARSE):
    select = f"SELECT id, winnow.score(id) FROM t WHERE body @@@ {query.format('%s')}"
    return sorted(row for row, _ in rows_in_every_plan(db, select, [box]))


def test_a_word_or_a_phrase_finds_its_equals(shop):
    boxes = {
        "Televisions": [1, 2, 3],
        "cheap television": [1, 2, 3],
        "flat screens": [1, 2, 3, 4],
        '"cheap tv"': [1, 2, 3],
        "nyc": [5, 6],
        "new york pizza": [5, 6, 7],
        '"new york"': [5, 6],
        "pizza -nyc": [7],
        "tv OR feline": [1, 2, 3, 8, 11],
        "wifi": [9],
        "便宜的电视": [10],
        "screen": [3, 4],
        "alone": [],
    }
    assert {box: found(shop, box) for box in boxes} == boxes


def test_all_three_options_work_together(shop):
    boxes = {"chaep tv": [1, 2, 3], "nyc piz": [5, 6], "cat": [8, 11], "televis": [2], "": []}
    assert {box: found(shop, box, ALL_THREE) for box in boxes} == boxes
    assert dropouts(shop, ALL_THREE) == []


@pytest.mark.parametrize(
    ("options", "listed", "typed"),
    [
        ("language=english", "usefulness", "useful"),
        ("language=english", "dying", "die"),
        ("language=english", "Ann's", "ann"),
        ("language=french", "l'arbre", "arbres"),
        ("language=turkish", "evlerimizden", "ev"),
        ("language=arabic", "الكتاب", "كتاب"),
        ("language=arabic", "بالكتاب", "للكتاب"),
        ("language=indonesian", "membaca", "dibaca"),
        ("language=hindi", "हिन्दी", "हिंदी"),
        ("", "٢٠٢٤", "2024"),
        ("", "کیف", "كيف"),
        ("tokenizer=whitespace", "☺", "☺"),
    ],
)
def test_any_form_of_a_word_has_its_synonyms(module_db, options, listed, typed):
    load(module_db, options, "equal")
    module_db.execute("DROP TABLE IF EXISTS synonyms; CREATE TABLE synonyms (words text[])")
    module_db.execute("INSERT INTO synonyms VALUES (ARRAY['equal', %s])", [listed])
    assert found(module_db, typed) == [1]


def test_a_stop_word_with_synonyms_is_still_not_required(db):
    db.execute("""CREATE TABLE synonyms AS SELECT '{IT,"data processing"}'::text[] AS words""")
    load(db, "language=english", "fix now", "fix data processing", "data processing")
    for query in (PARSE, ALL_THREE):
        assert [found(db, box, query) for box in ("fix it", "it fix", "it")] == [
            [1, 2],
            [1, 2],
            [2, 3],
        ]


def test_many_words_with_many_synonyms_are_refused(db):
    db.execute(
        "CREATE TABLE synonyms AS SELECT array_agg('w' || n) words FROM generate_series(1, 20000) n"
    )
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        db.execute(f"SELECT 'w1' @@@ {PARSE.format('%s')}", ["w1 " * 20000])


def test_the_rarest_synonym_does_not_win(db):
    db.execute("""CREATE TABLE synonyms AS SELECT '{sofa,couch,"love seat"}'::text[] AS words""")
    load(db, "", "couch x", "love seat", *["sofa x"] * 20, "sofa sofa", *["other x"] * 20)
    scores = f"SELECT winnow.score(id) FROM t WHERE body @@@ {PARSE.format('%s')} ORDER BY id"
    plain = db.column("SELECT winnow.score(id) FROM t WHERE body ||| 'sofa' ORDER BY id")
    for box in ("sofa", "couch"):
        assert db.column(scores, [box]) == plain[:1] * 2 + plain


def test_a_snippet_marks_the_synonym(shop):
    select = f"SELECT winnow.snippet(body, '[', ']') FROM t WHERE body @@@ {PARSE.format('%s')}"
    assert sorted(shop.column(select, ["nyc"])) == ["[New] [York] pizza", "[nyc] pizza"]


def test_the_query_reads_back_without_its_table(shop):
    printed = shop.value(f"SELECT {ALL_THREE.format('%s')}::text", ["cheap tv"])
    shop.execute("DROP TABLE synonyms")
    assert found(shop, printed, "{}::winnow.query") == [1, 2, 3]


@pytest.mark.parametrize("mode", ["force_generic_plan", "force_custom_plan"])
def test_a_change_counts_at_once(shop, mode):
    count = f"SELECT count(*) FROM t WHERE body @@@ {PARSE}"
    shop.execute(f"""
        SET plan_cache_mode = {mode};
        SET enable_seqscan = off;
        PREPARE given(text) AS {count.format("$1")};
        PREPARE fixed AS {count.format("'pie'")};
        CREATE FUNCTION parsed() RETURNS winnow.query LANGUAGE plpgsql
          AS $$ BEGIN RETURN {PARSE.format("'pie'")}; END $$
    """)
    through_function = "SELECT count(*) FROM t WHERE body @@@ (SELECT parsed())"

    def counts():
        return [shop.value(s) for s in ("EXECUTE given('pie')", "EXECUTE fixed", through_function)]

    assert "Winnow Aggregate" in shop.plan("EXECUTE given('pie')")
    with shop.transaction():
        assert counts() == [0] * 3
        with shop.transaction(force_rollback=True):
            shop.execute("INSERT INTO synonyms VALUES ('{pie,pizza}')")
            assert counts() == [3] * 3
        assert counts() == [0] * 3


def test_it_is_read_once_however_many_rows_are_tested(shop):
    with shop.transaction():
        scans = "SELECT pg_stat_get_xact_numscans('synonyms'::regclass)"
        before = shop.value(scans)
        shop.execute(f"SELECT body @@@ {PARSE.format('body')} FROM t")
        assert shop.value(scans) == before + 1


def test_it_is_read_with_the_callers_privileges_and_policies(shop):
    shop.execute(f"""
        CREATE ROLE shopper;
        GRANT SELECT ON t TO shopper;
        CREATE FUNCTION parsed() RETURNS text LANGUAGE plpgsql
          AS $$ BEGIN RETURN {PARSE.format("'tv nyc'")}; END $$;
        SET ROLE shopper
    """)
    search = f"SELECT id FROM t WHERE body @@@ {PARSE.format(repr('tv'))} ORDER BY id"
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="synonyms"):
        shop.execute(search)
    shop.execute("""
        RESET ROLE;
        GRANT SELECT (words) ON synonyms TO shopper;
        ALTER TABLE synonyms ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON synonyms USING (words[1] = current_setting('app.first'));
        SET ROLE shopper
    """)
    with shop.transaction():
        for first, rows, hidden in [("tv", [1, 2, 3], "York"), ("NYC", [1], "television")]:
            shop.execute(f"SET app.first = '{first}'")
            assert shop.column(search) == rows
            assert hidden not in shop.value("SELECT parsed()")
    shop.execute("RESET ROLE; DROP OWNED BY shopper; DROP ROLE shopper")


def test_a_wrong_table_or_box_is_refused(shop):
    errors = {
        "winnow.parse('a', synonyms => 't')": "42703",
        "winnow.parse('a', synonyms => 0)": "42P01",
        "winnow.parse(1, typos => true)": "42804",
        "'synonyms(word(''a''), word(''b''))'::winnow.query": "22023",
    }
    for call, code in errors.items():
        with pytest.raises(psycopg.Error) as error:
            shop.execute(f"SELECT {call}")
        assert error.value.sqlstate == code, call
    assert shop.value("SELECT winnow.parse('a', synonyms => NULL)::text") == "word('a')"
    assert shop.value("SELECT winnow.parse(NULL, typos => true)") is None


def test_calls_without_the_new_options_stay_immutable(db):
    db.execute("""
        PREPARE untyped AS SELECT winnow.parse($1, $2);
        CREATE TABLE boxes (a text, b varchar(9),
          from_text winnow.query GENERATED ALWAYS AS (winnow.parse(a)) STORED,
          from_varchar winnow.query GENERATED ALWAYS AS (winnow.parse(b, true)) STORED,
          from_literal winnow.query
            GENERATED ALWAYS AS (winnow.parse('', empty_matches_all => true)) STORED)
    """)
    assert db.value("EXECUTE untyped('', 't')") == "everything()"
