"""Queries of queries, words in any order, and more like this."""

import itertools
import math
import random

import pytest
from psycopg import errors

from tests.system.oracle import bm25, conditions, prose
from tests.system.oracle.statement import with_literals
from tests.system.plans import rows_in_every_plan, steered
from tests.system.test_analysis import load

ENGLISH = "language=english"


def found(db, query, parameters=None):
    rows = rows_in_every_plan(
        db, f"SELECT id FROM t WHERE body @@@ {query} ORDER BY id", parameters
    )
    return [row for (row,) in rows]


def test_queries_of_queries_mean_and_score_what_and_or_and_not_do(db):
    rng = random.Random(3)
    load(db, ENGLISH, *(prose.document(rng, row, 12) for row in range(60)))
    ranked = "SELECT id, winnow.score(id) FROM t WHERE {} ORDER BY id"
    had_rows = 0
    for _ in range(80):
        a, b, c = (
            with_literals(rng.choice([conditions.text(word), conditions.built_query(rng, (2,))]))
            for word in (rng.choice(["the", "?", "-run", *prose.words(rng, 9)]) for _ in range(3))
        )
        if "NULL" in a + b + c:
            continue
        x, y, z = (f"body @@@ {part}" for part in (a, b, c))
        forms = {
            f"any_of({a}, {b}, {c})": f"{x} OR {y} OR {z}",
            f"all_of({a}, {b})": f"{x} AND {y}",
            f"all_of({a}, winnow.none_of({b}, {c}))": f"{x} AND NOT ({y} OR {z})",
            f"none_of({a}, {b})": f"NOT ({x} OR {y})",
        }
        for built, written in forms.items():
            rows = dict(db.rows(ranked.format(f"body @@@ winnow.{built}")))
            expected = dict(db.rows(ranked.format(written)))
            assert list(rows) == list(expected), built
            had_rows += bool(rows)
            if not any(typed in built for typed in ("prefix", "fuzzy", "typos", "parse", "*", "~")):
                assert rows == pytest.approx(expected), built
    assert had_rows > 100


@pytest.mark.parametrize(
    ("call", "printed"),
    [
        ("all_of('a b', '-c')", "all_of(and(word('a'), word('b')), not(word('c')))"),
        ("any_of('or(a')", "any_of(and(word('or'), word('a')))"),
        ("any_of('a', winnow.near('b c'))", "any_of(word('a'), near('b c'))"),
        ("none_of('a'::varchar, winnow.like_text('b'))", "none_of(word('a'), like_text('b'))"),
        ("any_of('a'::text, 'b', winnow.prefix('c'))", "any_of(word('a'), word('b'), prefix('c'))"),
        ("all_of(NULL, 'a')", "all_of(word('a'))"),
        ("all_of(VARIADIC ARRAY[winnow.near('a', 0), NULL])", "all_of(near('a', distance => 0))"),
        ("all_of(NULL, NULL)", None),
        ("none_of(VARIADIC NULL::text[])", None),
        ("all_of(VARIADIC '{}'::text[])", "everything()"),
        ("any_of(VARIADIC '{}'::text[])", "nothing()"),
        ("none_of(VARIADIC '{}'::winnow.query[])", "everything()"),
    ],
)
def test_parts_are_strings_or_queries_and_nulls_are_left_out(module_db, call, printed):
    assert module_db.value(f"SELECT winnow.{call}::text") == printed
    assert module_db.value("SELECT %s::winnow.query::text", [printed]) == printed


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("all_of('a', 1)", errors.DatatypeMismatch),
        ("all_of(ARRAY['a'])", errors.DatatypeMismatch),
        ("all_of(VARIADIC ARRAY[1])", errors.DatatypeMismatch),
        ("all_of(winnow.analyzed('a', ''))", errors.InvalidParameterValue),
        ("any_of(VARIADIC array_fill('a'::text, '{200000}'))", errors.ProgramLimitExceeded),
        ("near('a b', -1)", errors.InvalidParameterValue),
        ("near(repeat('a ', 1025))", errors.ProgramLimitExceeded),
        ("near(repeat('wi-fi ', 40))", errors.ProgramLimitExceeded),
    ],
)
def test_what_is_no_query_or_too_large_is_refused(module_db, call, error):
    with pytest.raises(error):
        module_db.execute(f"SELECT 'a' @@@ winnow.{call}")


def test_a_generic_plan_keeps_the_search_scan_and_types_its_parameters(db):
    load(db, ENGLISH, "red foxes", "red hens", "owls")
    db.execute("SET plan_cache_mode = force_generic_plan")
    db.execute("""
        PREPARE q AS SELECT id FROM t
        WHERE body @@@ winnow.all_of(
          winnow.any_of($1, $2), winnow.none_of(winnow.near($3), $4::text))
        ORDER BY winnow.score(id) DESC LIMIT 5
    """)
    with steered(db, "custom"):
        assert "Winnow" in db.plan("EXECUTE q('red', 'owl', 'hen red', NULL)")
        assert db.column("EXECUTE q('red', 'owl', 'hen red', NULL)") == [3, 1]
        assert db.column("EXECUTE q('red', NULL, NULL, NULL)") == [1, 2]


def starts_near(tokens, words, distance):
    places = ([at for at, token in enumerate(tokens) if token == word] for word in words)
    return {
        min(chosen)
        for chosen in itertools.product(*places)
        if len(set(chosen)) == len(words) and max(chosen) - min(chosen) < len(words) + distance
    }


def test_near_finds_and_scores_what_a_search_of_every_placing_does(db):
    rng = random.Random(4)
    documents = [rng.choices("abcde", k=rng.randint(1, 14)) for _ in range(80)]
    load(db, "language=none", *map(" ".join, documents))
    statistics = bm25.Statistics(documents)
    for _ in range(25):
        words, distance = rng.choices("abcd", k=rng.randint(2, 4)), rng.choice([0, 1, 3])
        expected = {}
        for row, tokens in enumerate(documents, 1):
            if starts := starts_near(tokens, words, distance):
                frequency = min(len(starts), *map(tokens.count, words))
                expected[row] = statistics.score(words, frequency, len(tokens))
        near = f"winnow.near('{' '.join(words)}', {distance})"
        query = f"SELECT id, winnow.score(id) FROM t WHERE body @@@ {near} ORDER BY 2 DESC, id"
        rows = rows_in_every_plan(db, query)
        assert dict(rows) == pytest.approx(expected, rel=1e-5), near
        assert rows_in_every_plan(db, f"{query} LIMIT 3") == rows[:3]


@pytest.mark.parametrize("options", [ENGLISH, f"{ENGLISH}, positions=false"])
def test_near_takes_a_joined_word_as_one_and_leaves_room_for_stop_words(db, options):
    texts = ["router Wi-Fi", "wifi old router", "fi router wi", "wifi and fi", "wi-fi, wifi"]
    texts += [
        "state of the art",
        "art, state",
        "to be or not",
        "卡 信用",
        "用信 卡",
        "사람은 권리를",
    ]
    load(db, options, *texts)
    expected = {
        ("wi-fi routers", 0): [1],
        ("wifi routers", 0): [1],
        ("wi-fi routers", 1): [1, 2],
        ("fi wifi", 1): [4, 5],
        ("wi-fi wi-fi", 9): [5],
        ("art of the state", 0): [6, 7],
        ("art state", 1): [7],
        ("not to", 2): [8],
        ("not to", 1): [],
        ("信用 卡", 0): [9],
        ("권리가 사람이", 2): [11],
        ("router", 0): [1, 2, 3],
        ("?", 0): [],
    }
    assert {near: found(db, "winnow.near(%s, %s)", near) for near in expected} == expected


def test_near_passes_over_any_number_of_overlapping_occurrences(db):
    words = f"b{'a' * 200} c{'a' * 200} aaa"
    load(db, "tokenizer=ngram", words, words.removesuffix("aaa"))
    assert found(db, "winnow.near(%s, 0)", [words]) == [1]


def test_near_takes_a_later_occurrence_that_leaves_fewer_other_words(db):
    load(db, ENGLISH, "red wifi Wi-Fi box", "red wifi old wifi box")
    assert found(db, "winnow.near('red wifi box', 1)") == [1]


def test_near_remembers_which_orders_of_overlapping_words_lead_nowhere(db):
    """Twelve words of 102 letters in all have 479 million orders."""
    load(db, "tokenizer=ngram", "a" * 101, "a" * 102)
    words = " ".join("a" * length for length in range(3, 15))
    assert found(db, "winnow.near(%s, 0)", [words]) == [2]


def test_near_counts_the_characters_between_substrings(db):
    load(db, "tokenizer=ngram", "leak memory", "leaking memory", "memoryleak", "leak mem ory")
    assert found(db, "winnow.near('memory leak', 0)") == [1, 3]
    assert found(db, "winnow.near('memory leak', 3)") == [1, 2, 3]


@pytest.mark.parametrize("options", [ENGLISH, "unaccent=true, language=french", "tokenizer=code"])
def test_near_finds_any_words_as_they_were_written_and_backwards(db, options):
    rng = random.Random(6)
    texts = [rng.choices(prose.REAL, k=rng.randint(2, 5)) for _ in range(150)]
    query = """SELECT words FROM unnest(%s::text[], %s::text[]) u (body, words)
               WHERE NOT body @@@ winnow.analyzed(winnow.near(words, 0), %s)"""
    for step in (1, -1):
        bodies, words = ([" ".join(text[::each]) for text in texts] for each in (1, step))
        assert db.column(query, [bodies, words, options]) == []


def test_near_leaves_room_for_the_stop_words_that_the_first_analyzer_does_not_store(db):
    query = "SELECT 'art of the state' @@@ winnow.analyzed(winnow.near(%s, 0), %s)"
    assert db.value(query, ["state of the art", f"{ENGLISH}, version=1"])
    assert not db.value(query, ["state art", f"{ENGLISH}, version=1"])


def test_a_snippet_marks_only_the_words_that_are_near(db):
    load(db, ENGLISH, "leak far far away from a memory that leaks, far far from memory")
    query = (
        "SELECT winnow.snippet(body, '[', ']') FROM t WHERE body @@@ winnow.near('leak memory', 1)"
    )
    assert db.value(query) == "leak far far away from a [memory] that [leaks], far far from memory"


@pytest.mark.parametrize("options", [ENGLISH, "language=none"])
def test_like_text_ranks_by_the_words_that_a_text_repeats_and_others_lack(db, options):
    rng = random.Random(8)
    topics = [prose.VOCABULARY[start : start + 15] for start in range(1000, 1150, 15)]

    def text(topic, length):
        return " ".join(prose.words(rng, length) + rng.choices(topics[topic], k=length // 10))

    load(db, options, *(text(row % 10, 80) for row in range(1, 101)))
    query = """SELECT id %% 10, winnow.score(id), jsonb_array_length(winnow.explain_score(id))
               FROM t WHERE body @@@ winnow.like_text(%s) ORDER BY 2 DESC, id LIMIT 8"""
    rows = rows_in_every_plan(db, query, [text(7, 5000)])
    assert {topic for topic, _, _ in rows} == {7}
    assert all(parts <= 30 for _, _, parts in rows)


def test_like_text_weighs_a_word_by_the_root_of_its_frequency(db):
    load(db, ENGLISH, "foxes", "hens", "the", "信用卡")
    query = "SELECT winnow.score(id) FROM t WHERE body @@@ winnow.like_text(%s) ORDER BY id"
    fox, hen = db.column(query, ["the fox, the hen, the fox"])
    assert fox / hen == pytest.approx(math.sqrt(2))
    expected = {"The": [3], "?": [], "我的信用": [4]}
    assert {text: found(db, "winnow.like_text(%s)", [text]) for text in expected} == expected


def test_like_text_takes_more_words_than_a_match_has_memory_for(db):
    load(db, ENGLISH, "rarity", "other")
    text = "(SELECT string_agg('w' || n, ' ') || ' rarity rarity' FROM generate_series(1, 50000) n)"
    assert db.column(f"SELECT id FROM t WHERE body @@@ winnow.like_text({text})") == [1]
    with pytest.raises(errors.ProgramLimitExceeded):
        db.execute(f"SELECT id FROM t WHERE body @@@ winnow.match({text})")


def test_hidden_rows_change_neither_the_words_nor_the_scores_of_like_text(db):
    rng = random.Random(9)
    load(db, ENGLISH, *(" ".join(prose.words(rng, 60)) for _ in range(40)))
    db.execute("""
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id <= 40);
        GRANT SELECT ON t TO pg_monitor
    """)
    words = prose.words(rng, 400)
    query = """SELECT id, winnow.explain_score(id) FROM t WHERE body @@@ winnow.like_text(%s)
               ORDER BY winnow.score(id) DESC, id LIMIT 10"""
    db.execute("SET ROLE pg_monitor")
    expected = db.rows(query, [" ".join(words)])
    db.execute("RESET ROLE")
    db.execute("INSERT INTO t SELECT n, %s FROM generate_series(41, 99) n", [" ".join(words[:99])])
    db.execute("SET ROLE pg_monitor")
    assert db.rows(query, [" ".join(words)]) == expected
