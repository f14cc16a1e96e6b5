"""What someone finds while typing, in which order, and what a snippet marks of it."""

import os
import random
import re
import unicodedata

import pytest

from tests.system import typed_texts
from tests.system.plans import rows_in_every_plan, rows_through, steered

AS_YOU_TYPE = "winnow.match({}, require_all => true, typos => true, prefix => true)"
TYPED = {
    "prefix": "winnow.prefix({})",
    "match": AS_YOU_TYPE,
    "box": "winnow.parse({}, typos => true, prefix => true)",
}
LONG = " and then some more words that say nothing at all" * 30


def load(db, options, *bodies):
    db.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (id serial, body text)")
    db.execute("INSERT INTO t (body) SELECT unnest(%s::text[])", [list(bodies)])
    db.execute(f"CREATE INDEX ON t USING winnow (body winnow.text_ops{options and f'({options})'})")


def in_both_plans(db, select, parameters=None):
    rows = rows_through(db, "custom", select, parameters)
    assert rows == rows_through(db, "sequential", select, parameters)
    return rows


def found(db, query, words):
    select = f"SELECT id FROM t WHERE body @@@ {query.format('%s::text')}"
    return [row for (row,) in rows_in_every_plan(db, select, [words])]


def ranked(db, query, words, limit=10, column="body"):
    select = (
        f"SELECT id, winnow.score(id) FROM t WHERE {column} @@@ {query.format('%s::text')} "
        f"ORDER BY 2 DESC, id LIMIT {limit}"
    )
    return [row for row, _ in in_both_plans(db, select, [words])]


def dropouts(db, query):
    """The beginnings of the rows' texts, from their first letter on, that do not find them."""
    operators = r"""(^|[\s(,;])[-–−]|\m(OR|NOT)\M"""  # which mean something else in a box
    return db.column(
        f"""
        SELECT typed || '|' || substr(body, length + 1, 12)
        FROM t, generate_series(1, length(body)) length, left(body, length) typed
        WHERE typed COLLATE "und-x-icu" ~ '[[:alnum:]]' AND ({"parse" not in query} OR typed !~ %s)
          AND (body @@@ {query.format("typed")}) IS NOT TRUE
        """,
        [operators],
    )


@pytest.fixture(scope="module")
def texts():
    real = typed_texts.excerpts(int(os.environ.get("WINNOW_TYPED_EXCERPTS", "2")))
    return {language: own + real[language] for language, own in typed_texts.OWN.items()}


@pytest.mark.parametrize("language", typed_texts.OWN)
def test_a_row_never_drops_out_while_its_text_is_typed(module_db, texts, language):
    load(module_db, f"language={language}", *texts[language])
    assert {name: dropouts(module_db, TYPED[name]) for name in ("prefix", "box")} == {
        "prefix": [],
        "box": [],
    }


@pytest.mark.parametrize(
    ("options", "language"),
    [
        ("", "english"),
        ("language=english, tokenizer=code", "english"),
        ("language=english, tokenizer=whitespace", "english"),
        ("language=english, positions=false", "english"),
        ("tokenizer=ngram", "english"),
        ("language=french, unaccent=true", "french"),
        ("language=spanish, unaccent=true", "spanish"),
        ("language=turkish, unaccent=true", "turkish"),
    ],
)
def test_nor_does_it_under_other_options(module_db, texts, options, language):
    load(module_db, options, *texts[language])
    assert dropouts(module_db, AS_YOU_TYPE) == []


@pytest.mark.parametrize(
    ("dictionary", "text"),
    [
        ("synonym, SYNONYMS = synonym_sample", "Postgresql indices by gogle"),
        ("ispell, DictFile = ispell_sample, AffFile = ispell_sample", "unbookings footballklubber"),
        (
            "thesaurus, DictFile = thesaurus_sample, Dictionary = english_stem",
            "booking tickets now",
        ),
    ],
)
def test_nor_at_a_word_that_a_dictionary_replaces(db, dictionary, text):
    db.execute(f"CREATE TEXT SEARCH DICTIONARY d (TEMPLATE = {dictionary})")
    load(db, "language=english, dictionaries=d", text)
    assert [dropouts(db, query) for query in TYPED.values()] == [[], [], []]


def test_nor_while_a_korean_keyboard_composes_its_syllables(db):
    shown = {
        "스마트폰": "ㅅ 스 슴 스마 스맡 스마트 스마틒 스마트포 스마트폰",
        "삼성": "ㅅ 사 삼 삼ㅅ 삼서 삼성",
        "닭과": "ㄷ 다 달 닭 닭ㄱ 닭고 닭과",
        "달걀": "ㄷ 다 달 닭 달갸 달걀",
        "대한민국": "대 댛 대하 대한 대한ㅁ 대한미 대한민 대한민ㄱ 대한민구",
    }
    load(db, "language=korean", *shown)
    for row, (word, steps) in enumerate(shown.items(), 1):
        for step in steps.split():
            assert all(row in ranked(db, query, step) for query in TYPED.values()), step
            suggested = "SELECT suggestion FROM winnow.suggest('t_body_idx', 'body', %s)"
            assert word in db.column(suggested, [step]), step
    assert ranked(db, AS_YOU_TYPE, "닭") == [3, 4]
    assert [found(db, AS_YOU_TYPE, other) for other in ("스맢", "삼소", "ㅎㅎ")] == [[], [], []]


def test_the_index_finds_half_typed_words_as_the_row_does(db, texts):
    for language in ("arabic", "english", "french", "turkish", "none"):
        load(db, f"language={language}", *typed_texts.OWN[language])
        for row, text in enumerate(typed_texts.OWN[language], 1):
            for length in (1, 3, 6, 11, 16):
                assert row in ranked(db, AS_YOU_TYPE, text[:length]), text[:length]


def letters_of(word):
    return [each for each in word if unicodedata.category(each)[0] == "L"]


def misspelt_keys(word, letters, rng):
    """What shows from a typo on, once there are four letters."""
    at = rng.randrange(1, len(word))
    head, tail, letter = word[:at], word[at:], rng.choice(letters)
    swapped = tail[1:2] + tail[0] + tail[2:]
    typo = head + rng.choice([letter + tail[1:], letter + tail, tail[1:], swapped])
    keys = (typo[:length] for length in range(at + 1, len(typo) + 1))
    return [typed for typed in keys if len(letters_of(typed)) >= 4]


@pytest.mark.parametrize("language", sorted(typed_texts.OWN.keys() - {"none"}))
def test_nor_at_a_typo_in_the_unfinished_word(module_db, texts, language):
    words = sorted(
        word
        for word in set(re.split(r"[\s.,;:!?()]+", " ".join(texts[language])))
        if len(word) >= 4
        and all(unicodedata.category(each)[0] in "LM" for each in word)
        and len(unicodedata.normalize("NFKC", word.casefold())) == len(word)  # ß is two edits
    )
    rng, letters = random.Random(1), letters_of("".join(words).lower())
    keys = [(word, typed) for word in words[:60] for typed in misspelt_keys(word, letters, rng)]
    query = f"winnow.analyzed({AS_YOU_TYPE.format('typed')}, 'language={language}')"
    lost = module_db.rows(
        "SELECT * FROM unnest(%s::text[], %s::text[]) keys(word, typed) "
        f"WHERE (word @@@ {query}) IS NOT TRUE",
        [list(column) for column in zip(*keys, strict=True)],
    )
    assert keys and lost == []


@pytest.mark.parametrize(
    ("language", "word", "typo"),
    [
        ("english", "relative", "rlative"),
        ("english", "cutting", "cutitng"),
        ("english", "writing", "wniting"),
        ("english", "bytes", "btes"),
        ("english", "format", "fromat"),
        ("indonesian", "berdasarkan", "bedasarkan"),
        ("russian", "красивейшими", "красивейеими"),
        ("arabic", "المرضى", "ازمرضى"),
        ("french", "existence", "exstence"),
        ("portuguese", "consentimento", "consntimento"),
        ("dutch", "vereniging", "verneiging"),
        ("german", "Flughäfen", "Flghäfen"),
        ("hindi", "स्वीकृति", "स्वीकृपि"),
        ("hindi", "पॉलिटेक्निक", "पॉलटेक्निक"),
        ("arabic", "المكتبات", "المكقبات"),
    ],
)
def test_so_it_is_where_the_stemmer_rewrites_a_root_or_counts_its_vowels(
    module_db, language, word, typo
):
    load(module_db, f"language={language}", word)
    keys = [typo[:length] for length in range(4, len(typo) + 1)]
    assert [typed for typed in keys if not ranked(module_db, AS_YOU_TYPE, typed)] == []


def test_a_stop_word_may_be_misspelt_beside_other_words_or_while_it_is_typed(db):
    load(db, "language=english", "Gone with the Wind", "gone fishing", "this was")
    for query in (TYPED["match"], TYPED["box"]):
        assert found(db, query, "gone wiht the wind") == [1]
        assert found(db, query, "gone wit") == [1]
        assert found(db, query, "wiht") == [1]
    assert found(db, "winnow.match({}, typos => true)", "wiht") == []
    assert found(db, "winnow.match({}, typos => true, prefix => true)", "fishing wiht") == [2]


@pytest.mark.parametrize("options", ["", "language=english"])
def test_exact_ranks_above_completion_above_typo_whatever_the_length(db, options):
    bodies = ["cartoons" + LONG, "cart" + LONG, "card card card", "cartoons cartoons"]
    load(db, options, *bodies, *["card"] * 30, *["other"] * 30)
    for query in (TYPED["match"], TYPED["box"], "winnow.match({}, typos => true, prefix => true)"):
        assert ranked(db, query, "cart", 4) == [2, 4, 1, 3]
    assert ranked(db, "{}", "cart*") == [2, 4, 1]
    assert ranked(db, "{}", "cart~", 2) == [2, 3]


def test_one_edit_ranks_above_two_and_a_common_correction_above_a_rare_one(db):
    load(db, "", "databose", *["database and more"] * 3, *["detabese"] * 9)
    assert ranked(db, "winnow.match({}, typos => true)", "databaxe", 4) == [2, 3, 4, 1]
    assert ranked(db, "winnow.match({}, typos => true)", "databise", 5) == [2, 3, 4, 1, 5]


def test_no_frequency_of_one_word_makes_up_for_a_typo_in_another(db):
    load(db, "", "rare comon rare rare rare", "rare common" + LONG, *["common"] * 50)
    assert ranked(db, AS_YOU_TYPE, "rare common") == [2, 1]
    assert ranked(db, AS_YOU_TYPE, "common rare") == [2, 1]


def test_a_common_completion_ranks_above_a_rare_one(db):
    load(db, "language=english", "big header", *["big headphones" + LONG] * 4, "big headache")
    for query, words in [("{}", "head*"), (AS_YOU_TYPE, "big hea"), ("{}", '"big hea*"')]:
        assert ranked(db, query, words) == [2, 3, 4, 5, 1, 6]


def test_a_typo_in_a_heavy_column_ranks_below_the_word_in_a_light_one(db):
    db.execute("""
        CREATE TABLE t (id, title, body) AS VALUES
          (1, 'aspirn', 'pills'), (2, 'pills', 'aspirin'),
          (3, 'aspirin', 'aspirin'), (4, 'x', 'aspirn');
        CREATE INDEX ON t USING winnow (title, body)
    """)
    query = f"winnow.weights({AS_YOU_TYPE}, ARRAY[9, 1])"
    assert ranked(db, query, "aspirin", column="ARRAY[title, body]") == [3, 2, 1, 4]


def test_numbers_get_no_typos_unless_they_are_asked_for(db):
    load(db, "", "Report 2001", "Report 2000", "part AB1234", "part AB1235", "20015", "٢٠٠١ 3.141")
    typos = "winnow.match({}, typos => true, require_all => true)"
    assert [found(db, typos, words) for words in ("2000", "ab1234", "3.142")] == [[2], [3], []]
    assert found(db, AS_YOU_TYPE, "repotr 2000") == [2]
    assert found(db, "{}", "report 2000~") == [1, 2]


def test_the_box_takes_not(db):
    load(db, "language=english", "apple pie", "apple juice", "pear juice", "not here")
    boxes = {
        "apple NOT juice": [1],
        "apple AND NOT (juice OR cake)": [1],
        'juice NOT "pear juice"': [2],
        "pie OR NOT apple": [1, 3, 4],
        "apple NOT": [1, 2],
        "apple not juice": [2],
    }
    assert {box: found(db, "{}", box) for box in boxes} == boxes


@pytest.mark.parametrize("options", ["language=english", "language=english, positions=false"])
def test_a_phrase_may_end_in_a_prefix(db, options):
    load(db, options, "memory leakage", "leakage of memory", "memory is running out", "memory leak")
    boxes = {
        '"memory leaka*"': [1],
        '"memory lea"*': [1, 4],
        '"memory leak*"': [1, 4],
        '"memory is runni*"': [3],
        '"memory runni*"~1': [3],
        '"leakage o*"': [2],
        '"leak*"': [1, 2, 4],
        'memory -"memory l*"': [2, 3],
    }
    assert {box: sorted(ranked(db, "{}", box)) for box in boxes} == boxes
    assert ranked(db, "{}", '"memory leak*"') == [4, 1]


def blocks_for_ten_rows(db, words, first):
    select = (
        f"SELECT id FROM t WHERE body @@@ {AS_YOU_TYPE.format('%s')} "
        "ORDER BY winnow.score(id) DESC LIMIT 10"
    )
    assert rows_through(db, "custom", select, [words]) == [(n,) for n in range(first, first + 10)]
    with steered(db, "custom"):
        plan = db.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {select}", [words])
    return plan[0]["Plan"]["Plans"][0]["Blocks Decoded"]


def test_typos_are_not_looked_for_once_better_rows_fill_the_page(db):
    """By the postings that are decoded."""
    db.execute("""
        CREATE TABLE t AS SELECT n AS id, CASE WHEN n > 19900 THEN 'alpha betamax' ELSE
          'alph' || chr(98 + n % 20) || ' bet' || chr(98 + n % 23) || chr(97 + n % 7) END AS body
        FROM generate_series(1, 20000) n;
        CREATE INDEX ON t USING winnow (body);
        ANALYZE t
    """)
    for words in ("alpha betamax", "alpha betam"):
        assert blocks_for_ten_rows(db, words, first=19901) <= 8


def test_nor_are_rare_corrections_or_those_of_a_word_that_is_spelt_right(db):
    db.execute("""
        CREATE TABLE t AS SELECT n AS id, CASE WHEN n > 19000 THEN 'alpha gamma' ELSE
          'alpha' || chr(97 + n % 26) || chr(97 + n % 23) || ' gamm' || chr(98 + n % 20) END AS body
        FROM generate_series(1, 20000) n;
        CREATE INDEX ON t USING winnow (body);
        ANALYZE t
    """)
    assert blocks_for_ten_rows(db, "gamma alpxa", first=19001) <= 40


def marked(db, condition, shown="body"):
    select = f"SELECT winnow.snippet({shown}, '[', ']') FROM t WHERE {condition}"
    return in_both_plans(db, select)[0][0]


def test_a_snippet_marks_only_what_made_the_row_match(db):
    db.execute("""
        CREATE TABLE t (id, title, body) AS VALUES (1, 'kiwi', 'apple and cherry from a form');
        CREATE INDEX ON t USING winnow (title, body)
    """)
    conditions = {
        "body @@@ '(apple banana) OR cherry'": "apple and [cherry] from a form",
        "body @@@ '(apple -form) OR cherry'": "apple and [cherry] from a form",
        "body @@@ '-(-apple)'": "[apple] and cherry from a form",
        "body &&& 'apple banana' OR body ||| 'cherry'": "apple and [cherry] from a form",
        "body @@@ 'form~'": "apple and cherry from a [form]",
        """body @@@ '"and ch*"'""": "apple [and] [cherry] from a form",
        "ARRAY[title, body] @@@ '(apple kiwi) OR form'": "[apple] and cherry from a [form]",
        "ARRAY[title, body] @@@ '(apple lime) OR form'": "apple and cherry from a [form]",
        "ARRAY[title, body] @@@ '(apple -kiwi) OR form'": "apple and cherry from a [form]",
    }
    assert {condition: marked(db, condition) for condition in conditions} == conditions
    joined = (
        "SELECT winnow.snippet(body, '[', ']', 9) FROM t WHERE title || ' ' || body @@@ %s::text"
    )
    assert db.value(joined, ["apple kiwi"]) == "[apple] and"
    assert db.value(joined, ["(apple lime) OR kiwi"]) == "apple and"


def test_a_snippet_of_a_query_that_the_text_alone_does_not_match_marks_all_its_words(db):
    select = "SELECT winnow.snippet('apple and cherry', winnow.parse(%s), '[', ']')"
    assert db.value(select, ["apple kiwi -cherry"]) == "[apple] and cherry"
    assert db.value(select, ["(apple kiwi) OR cherry"]) == "apple and [cherry]"
