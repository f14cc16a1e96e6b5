"""Languages, dictionaries, encodings, limits and drift, as a server has them."""

import psycopg
import pytest

from tests.system.test_binding import in_every_plan


def tokens(db, text, options):
    return db.value("SELECT winnow.tokenize(%s, %s)", [text, options])


def load(db, options, *bodies):
    db.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (id serial, body text)")
    db.execute("INSERT INTO t (body) SELECT unnest(%s::text[])", [list(bodies)])
    db.execute(f"CREATE INDEX i ON t USING winnow (body winnow.text_ops({options}))")


def found(db, box):
    return in_every_plan(db, "SELECT id FROM t WHERE body @@@ %s::text", [box])


def test_every_snowball_language_stems_as_postgresql_does(db):
    words = "häuser généralement ağaçlar книгами habláis भारत مكتبات ανθρωποι kylässä"
    dictionaries = db.column("SELECT dictname FROM pg_ts_dict WHERE dictname LIKE '%\\_stem'")
    assert len(dictionaries) >= 28
    for dictionary in dictionaries:
        expected = db.column(
            "SELECT unnest(ts_lexize(%s::regdictionary, word)) FROM unnest(%s::text[]) word",
            [dictionary, words.split()],
        )
        assert tokens(db, words, f"language={dictionary.removesuffix('_stem')}") == expected
    assert tokens(db, "the running", "language=english") == ["run"]


def test_english_words_that_skip_the_stemmer_are_those_that_it_leaves_alone(db):
    differences = db.column(
        """
        WITH letters AS (SELECT regexp_split_to_table('abcdefghijklmnopqrstuvwxyz''1', '') AS l)
        SELECT word FROM letters a, letters b, letters c,
          unnest(ARRAY['', 'y', 'biolog', 'generali', 'communicat']) root,
          concat(root, a.l, b.l, c.l) word
        WHERE winnow.tokenize(word, 'tokenizer=whitespace,language=english,stopwords=none')
          <> nullif(nullif(ts_lexize('english_stem', word), '{}'), '{""}')
        """
    )
    assert differences == []


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("english", "running happiness memories optimization nationalities dying generously"),
        ("french", "continuellement chevaux nationalité finissaient"),
        ("german", "häuser möglichkeiten straßen freundlichen"),
        ("spanish", "información rápidamente hablaban"),
        ("russian", "книгами работает возможность"),
    ],
)
def test_every_prefix_of_a_word_finds_it(db, language, words):
    load(db, f"language={language}", *words.split())
    for number, word in enumerate(words.split(), 1):
        for length in range(2, len(word) + 1):
            query = "SELECT id FROM t WHERE body @@@ winnow.prefix(%s)"
            assert number in db.column(query, [word[:length]]), word[:length]


def test_a_prefix_does_not_find_shorter_words(db):
    load(db, "language=english", "data", "database", "car", "critical")
    assert found(db, "datab* OR carpe* OR cry*") == [2]


def test_a_typo_in_the_ending_of_a_stemmed_word_is_forgiven(db):
    load(db, "language=english", "memory", "running", "optimization")
    typos = {"memroy~": 1, "runnimg~": 2, "runnng~": 2, "optimizaton~": 3, "optmization~": 3}
    assert {box: found(db, box) for box in typos} == {box: [row] for box, row in typos.items()}


def test_an_exact_match_outranks_a_rarer_fuzzy_one(db):
    load(db, "language=english", "colour", "memory", *["color memroy"] * 50)
    for word, last in (("color", 1), ("memroy", 2)):
        ranked = "SELECT id FROM t WHERE body @@@ winnow.fuzzy(%s) ORDER BY winnow.score(id) DESC"
        assert db.column(ranked, [word])[-1] == last


def test_snippets_mark_every_kind_of_match_and_only_in_the_rows_returned(db):
    load(db, "language=english", *["Memory <leaks> in the state of the art, a state runner"] * 50)
    with db.transaction():
        db.execute("SET LOCAL track_functions = 'all'")
        snippets = db.column(
            "SELECT winnow.snippet(body) FROM t WHERE body @@@ %s::text ORDER BY id / 7 LIMIT 2",
            ['memroy~ leaking "state of the art" runn*'],
        )
        calls = db.value(
            "SELECT sum(calls) FROM pg_stat_xact_user_functions WHERE funcname = 'highlight'"
        )
    assert calls == 2
    assert snippets[0] == (
        "<b>Memory</b> &lt;<b>leaks</b>&gt; in the <b>state</b> <b>of</b> <b>the</b> <b>art</b>, "
        "a state <b>runner</b>"
    )


def test_scripts_without_spaces_are_searched_by_word(db):
    load(
        db,
        "unaccent=false",
        "我们在北京大学学习",
        "東京の天気は晴れです",
        "ภาษาไทยง่ายมาก",
        "한국어 검색",
    )
    boxes = ["学习北京", "天気 東京", "ภาษา", "검색"]
    assert [found(db, box) for box in boxes] == [[1], [2], [3], [4]]


@pytest.mark.parametrize("positions", ["true", "false"])
def test_a_phrase_keeps_order_gaps_and_repeats(db, positions):
    bodies = ["state of the art", "state art", "art of the state", "state x y z art", "go go stop"]
    load(db, f"language=english, positions={positions}", *bodies)
    assert found(db, '"state of the art"') == [1]
    assert found(db, '"state art"~2') == [1, 2]
    assert found(db, '"state art"~9') == [1, 2, 4]
    assert found(db, '"go go"') == [5]
    assert found(db, '"go go go"~5') == []
    assert found(db, 'state -"state art"') == [1, 3, 4]


def test_dictionaries_replace_words_before_stemming(db):
    db.execute(
        """
        CREATE SCHEMA s;
        CREATE TEXT SEARCH DICTIONARY s.syn (TEMPLATE = synonym, SYNONYMS = synonym_sample);
        CREATE TEXT SEARCH DICTIONARY spell (
          TEMPLATE = ispell, DictFile = ispell_sample, AffFile = ispell_sample);
        CREATE TEXT SEARCH DICTIONARY ths (
          TEMPLATE = thesaurus, DictFile = thesaurus_sample, Dictionary = english_stem);
        """
    )
    assert tokens(db, "Postgres skies", "dictionaries=s.syn,spell") == ["pgsql", "sky"]
    assert tokens(db, "one two three one two x one", "dictionaries=ths") == ["123", "12", "x", "1"]
    across_batches = tokens(db, "x " + "one two three " * 200, "dictionaries=ths")
    assert across_batches == ["x"] + ["123"] * 200

    bodies = ["postgres runs", "bright supernovae stars explode", "booking office", "book office"]
    load(db, "dictionaries='ths, syn, spell', language=english", *bodies)
    assert found(db, '"postgresql running"') == [1]
    assert found(db, '"bright supernovae explode"') == [2]
    assert found(db, '"booking office"') == [3, 4]
    with db.settings({"winnow.enable_pushdown": "off"}):
        assert "@@~" in db.plan("SELECT id FROM t WHERE body ||| 'x'")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="dictionaries"):
        db.execute("SELECT 'a' OPERATOR(winnow.@@@) $$word('a') using 'dictionaries=syn'$$")


@pytest.mark.parametrize(
    ("encoding", "language", "body", "words", "snippet"),
    [
        ("LATIN1", "french", "FORÊTS à 5 µm", "forêt µm", "<b>FORÊTS</b> à 5 <b>µm</b>"),
        ("WIN1251", "russian", "с Книгами", "книга", "с <b>Книгами</b>"),
        ("EUC_JP", "english", "東京の天気", "天気", "東京の<b>天気</b>"),
        ("SQL_ASCII", "german", "das CAFÉ", "café", "das <b>CAFÉ</b>"),
    ],
)
def test_other_server_encodings_work(make_db, encoding, language, body, words, snippet):
    db = make_db(f"TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
    db.execute("SET client_encoding = UTF8")
    load(db, f"language={language}", body, "other")
    assert found(db, words) == [1]
    assert db.value("SELECT winnow.snippet(body) FROM t WHERE body &&& %s", [words]) == snippet
    assert db.value("SELECT winnow.match(%s)::text", [words]) == f"match('{words}')"


def test_a_byte_that_unicode_lacks_only_separates_words(make_db):
    db = make_db("TEMPLATE template0 ENCODING WIN1252 LOCALE 'C'")
    assert db.value("SELECT winnow.tokenize('a' || chr(129) || 'b')") == ["a", "b"]
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="lacks letters"):
        tokens(db, "ad", "language=turkish")


SUFFIXES = ["", "a~", "o~es", "qu", "azione", "ização", "és", "ül", "ść", "ый", "ος", "ing"]


@pytest.mark.parametrize(
    "encoding",
    [
        "LATIN2",
        "LATIN5",
        "KOI8R",
        "ISO_8859_7",
        "WIN1255",
        "WIN1256",
        "WIN874",
        "EUC_JP",
        "SQL_ASCII",
    ],
)
def test_no_text_makes_a_search_or_an_insert_fail(make_db, encoding):
    db = make_db(f"TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
    codec = {"LATIN5": "iso8859_9", "KOI8R": "koi8_r", "SQL_ASCII": "utf8"}.get(encoding, encoding)
    suffixes = [suffix.encode(codec.replace("WIN", "cp"), "ignore") for suffix in SUFFIXES]
    letters = [bytes([byte]) for byte in range(33, 256)]  # with some that Unicode lacks
    if encoding == "EUC_JP":
        letters = [bytes([0x8F, row, 0xA1 + n]) for row in (0xAB, 0xFE) for n in range(94)]
    words = [
        word
        for letter in letters
        for suffix in suffixes
        for word in (b"cant" + letter + suffix, letter * 4 + suffix)
    ]
    db.execute("CREATE TABLE words (body text)")
    db.execute(
        "INSERT INTO words VALUES (convert_from(%s, %s))", [b" ".join([*words, b"zzz"]), encoding]
    )
    stemmers = db.column("SELECT dictname FROM pg_ts_dict WHERE dictname LIKE '%\\_stem'")
    for language in [stemmer.removesuffix("_stem") for stemmer in stemmers]:
        options = f"tokenizer=whitespace, language={language}"
        try:
            tokens(db, "", options)
        except psycopg.errors.FeatureNotSupported:
            continue  # whatever the rows
        search = f"SELECT count(*) FROM {{}} WHERE body @@@ winnow.analyzed('zzz', '{options}')"
        assert db.value(search.format("words")) == 1
        with db.transaction(force_rollback=True):
            db.execute("CREATE TABLE t (body text)")
            db.execute(f"CREATE INDEX ON t USING winnow (body winnow.text_ops({options}))")
            db.execute("INSERT INTO t TABLE words")
            assert db.value(search.format("t")) == 1


def test_a_word_whose_stem_the_encoding_lacks_is_kept_whole(make_db):
    db = make_db("TEMPLATE template0 ENCODING LATIN2 LOCALE 'C'")
    options = "tokenizer=whitespace, language=portuguese"
    assert tokens(db, "irma~ cantar", options) == ["irma~", "cant"]
    assert tokens(db, "caffé parlare", "language=italian")[1] == "parl"


def test_many_analyzers_in_one_statement_are_each_made_once(db):
    """Making one for a language reads its file of stop words."""
    reads = r"SELECT substring(pg_read_file('/proc/self/io', 0, 999) FROM 'syscr: (\d+)')::int"
    rounds = """
        SELECT count(winnow.tokenize('running', 'language=english, k1=' || n %% 200))
        FROM generate_series(1, %s) n
    """
    db.execute(rounds, [200])
    before = db.value(reads)
    assert db.value(rounds, [2000]) == 2000
    assert db.value(reads) - before < 100


def test_huge_values_and_queries_work(db):
    db.execute(
        """
        CREATE TABLE t AS
        SELECT 1 AS id,
          repeat('lorem ipsum ', 200000) || repeat('x', 1 << 20) AS body;
        CREATE INDEX ON t USING winnow (body);
        """
    )
    search = "SELECT id FROM t WHERE body {}"
    assert in_every_plan(db, search.format("=== repeat('x', 1 << 20)")) == [1]
    assert in_every_plan(db, search.format("||| repeat('x', 1 << 19)")) == []
    many = " ".join(f"w{number}" for number in range(10000)) + " ipsum"
    assert in_every_plan(db, search.format("||| %s"), [many]) == [1]


@pytest.mark.parametrize(
    "search",
    [
        "||| repeat('a', 5000000)",
        "||| repeat('a ', 90000)",
        "### repeat('a ', 1025)",
        "@@@ repeat('(', 101)",
        "@@@ repeat('a* ', 1300)",
        "@@@ winnow.fuzzy(repeat('word ', 1300))",
        "@@@ winnow.regex(repeat('a', 5000))",
        "@@@ winnow.regex('((a{200}){200}){200}')",
        "@@@ repeat('not(', 1000)::winnow.query",
        "@@@ winnow.boost(winnow.boost('a', 1e9), 1e9)",
    ],
)
def test_a_query_past_a_limit_is_refused_by_name(module_db, search):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="limit"):
        module_db.execute(f"SELECT 'a' {search}")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT body ### (repeat('a ', 1000) || 'b') FROM"
        " (SELECT repeat('a ', 3000000) || 'c b' AS body OFFSET 0) s",
        "SELECT string_agg(i || repeat('a', 200), ' ') @@@ winnow.regex('((.?){250}){15}z')"
        " FROM generate_series(1, 10000) i",
        "SELECT repeat('東京大学', 8000000) ||| 'x'",
    ],
)
def test_a_slow_search_can_be_cancelled(db, query):
    db.execute("SET statement_timeout = 300")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute(query)
    assert db.value("SELECT '東京大学' ||| '東京'")


# Offsets in the index's file.
METAPAGE = 32
ICU_VERSION = METAPAGE + 20
CHECKSUM = METAPAGE + 468


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def test_an_index_from_another_icu_warns_until_it_is_rebuilt(make_cluster):
    cluster = make_cluster({"ignore_checksum_failure": "on"})
    with cluster.connect() as db:
        load(db, "language=english", "running")
        path = cluster.data / db.value("SELECT pg_relation_filepath('i')")
    cluster.stop()
    pages = bytearray(path.read_bytes())
    pages[ICU_VERSION] = 1
    pages[CHECKSUM : CHECKSUM + 4] = crc32c(pages[METAPAGE:CHECKSUM]).to_bytes(4, "little")
    path.write_bytes(pages)
    cluster.start()

    def drift_hints():
        with cluster.connect() as db:
            hints = []
            db.add_notice_handler(lambda notice: hints.append(notice.message_hint))
            assert found(db, "runs") == [1]
            db.execute("REINDEX INDEX i")
            return [hint for hint in hints if hint]

    assert drift_hints() == ["Rebuild it with REINDEX INDEX public.i."]
    assert drift_hints() == []
