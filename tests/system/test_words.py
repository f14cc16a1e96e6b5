"""People find what they type: joined words, look-alikes, stop words and scripts without spaces."""

import pytest

from tests.system.plans import rows_in_every_plan
from tests.system.test_analysis import load, tokens

ENGLISH = "language=english"
PLAIN = "language=none"


def check(db, options, texts, expected):
    """`expected` has, for each box or other search, the texts that it finds, numbered from 1."""
    load(db, options, *texts)
    found = {}
    for search in expected:
        operator, words = search if isinstance(search, tuple) else ("@@@", search)
        query = f"SELECT id FROM t WHERE body {operator} %s::text ORDER BY id"
        found[search] = [row for (row,) in rows_in_every_plan(db, query, [words])]
    assert found == expected


def snippet(db, box):
    marked = "SELECT winnow.snippet(body, '[', ']') FROM t WHERE body @@@ %s::text ORDER BY id"
    return db.column(marked, [box])[0]


@pytest.mark.parametrize("options", [PLAIN, ENGLISH, "positions=false"])
def test_joined_words_are_found_whole_and_by_their_parts(db, options):
    texts = [
        *("new Wi-Fi router", "new wifi router", "wi fi", "Wi-Fi-enabled", "XY-77/B, 64GB"),
        *("max_open_files", "db1.example.org", "C++17", "C#", "C", "7,11,13 of 1,000 or 2.5"),
        *("ann.lee@mail.net", "10.0.3.7", "call 555-0199", "the U.S.A."),
    ]
    expected = {
        "wifi": [1, 2, 4],
        "Wi-Fi": [1, 2, 3, 4],
        "fi": [1, 3, 4],
        ("&&&", "wi-fi"): [1, 2, 3, 4],
        '"new wifi router"': [1, 2],
        '"new Wi-Fi router"': [1, 2],
        '"new wi fi router"': [1],
        '"wi router"': [],
        '"new fi"': [],
        '"new router"~1': [2],
        "router -wifi": [],
        "xy77": [5],
        "XY77B": [5],
        "64 GB": [5],
        "64gb": [5],
        "open": [6],
        "open_files": [6],
        "files_open": [],
        ("|||", "open_door"): [],
        ("===", "db1.example.org"): [7],
        "example.org": [7],
        "db.example.org": [],
        "C++": [8],
        "c#": [9],
        "C": [8, 9, 10],
        "11": [11],
        "1000": [11],
        "5": [],
        "25": [],
        "lee": [12],
        "10.0": [13],
        "10.0.3": [13],
        "5550199": [14],
        "usa": [15],
        "max_op*": [6],
        "wi-f*": [1, 2, 3, 4],
    }
    check(db, options, texts, expected)
    assert snippet(db, '"wifi router"') == "new [Wi-Fi] [router]"
    assert snippet(db, "open") == "max_[open]_files"
    assert snippet(db, "c++") == "[C++]17"


def test_a_compound_that_is_written_as_one_weighs_as_all_its_parts(db):
    load(db, ENGLISH, "rainforest x y", "rain forest x", "rain", "forest", "other")
    best = "SELECT id FROM t WHERE body ||| 'rain-forest' ORDER BY winnow.score(id) DESC LIMIT 2"
    assert db.column(best) == [1, 2]


def test_code_is_found_in_any_case(db):
    texts = ["we use TypeScript here", "we use typescript here", "type_script", "parseHTTPHeader"]
    expected = {"typescript": [1, 2, 3], "TypeScript": [1, 2, 3], '"use typescript here"': [1, 2]}
    check(db, "tokenizer=code", texts, expected | {"script": [1, 3], "http_header": [4]})


def test_a_joined_word_ranks_as_it_is_written_and_is_as_long_as_its_parts(db):
    load(db, ENGLISH, "read page now", "read_page now", "the read128 page of it", *["read"] * 5)
    scores = "SELECT winnow.score(id) FROM t WHERE body @@@ %s::text AND id < 4 ORDER BY id"
    apart, joined = db.column(scores, ["read_page"])
    assert joined > apart
    assert len(set(db.column(scores, ["page"]))) == 1
    check(db, ENGLISH, ["s3", "S-3", "s 3", "v1.2"], {"s3": [1, 2], "3": [1, 2, 3], "1.2": [4]})


@pytest.mark.parametrize("options", [PLAIN, "tokenizer=whitespace", "language=french"])
def test_look_alikes_give_the_same_tokens(db, options):
    alike = [
        [f"a{space}10{space}km" for space in " \u00a0\u2009\u202f\u200b\u3000"],
        [f"l{mark}eau o{mark}clock" for mark in "'`\u00b4\u02bc\u2018\u2019\u2032\uff07"],
        [f"x{dash}ray" for dash in "-\u2010\u2011\u2013\u2212"],
        ["H2O m3", "H₂O m³", "Ｈ２Ｏ m٣"],
        ["izmir isparta", "İzmir ISPARTA", "i\u0307zmir \u0131sparta"],
        ["οδός", "ΟΔΟΣ"],
        ["cœur Œuvre", "coeur OEUVRE"],
        ["ёж замок", "еж за\u0301мок"],
        ["ştiinţă", "știință"],
        ["أحمد مدرسة على", "احمد مدرسه علي", "أَحْمـــد مدرسة علی"],
        ["ज़रूर हँसी", "जरूर हंसी"],
        ['צה"ל', "צה״ל"][: 1 if "whitespace" in options else 2],
    ]
    for spellings in alike:
        assert len({tuple(tokens(db, each, options)) for each in spellings}) == 1, spellings


def test_signs_units_versions_and_half_spaces_are_found_as_they_are_typed(db):
    texts = ["C♯", "84㎡ 5㎏", "½ cup", "v1.2.3", "python3.11.2", "کتاب\u200cها", "क्\u200cष"]
    expected = {"C#": [1], "84m2": [2], "5 kg": [2], "1/2 cup": [3], "v1.2": [4], "1.2": [4]}
    expected |= {"v1.3": [], "python3.11": [5], "3.11": [5], "کتاب": [6], "کتابها": [6]}
    check(db, PLAIN, texts, expected | {'"کتاب ها"': [6], "क्ष": [7], "ष": []})


def test_a_capital_i_among_turkish_words_may_be_foreign(db):
    texts = ["Intel", "Irak", "kır", "KIŞ"]
    expected = {"intel": [1], "INTEL": [1], "ırak": [2], "int*": [1], "kir": [], "kiş": []}
    check(db, "language=turkish", texts, expected)


def test_a_short_word_keeps_more_than_its_first_letter(db):
    assert tokens(db, "şimdi", "language=turkish") == ["şim"]
    assert tokens(db, "माना मानता", "language=hindi") == ["मान", "मान"]


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("russian", "в каком сколько которых"),
        ("hindi", "जिन्हें इतनी वाली"),
        ("turkish", "tarafından"),
    ],
)
def test_pronouns_and_postpositions_are_stop_words_in_every_case(module_db, language, words):
    assert tokens(module_db, words, f"language={language}") == []


def test_a_pattern_may_have_any_variant_of_a_letter(db):
    assert db.value("SELECT 'ёлка οδός' @@@ winnow.regex('Ёл[а-яё]+')")
    assert db.value("SELECT 'ёлка οδός' @@@ winnow.regex('οδό.')")
    assert db.value("SELECT 'cœur' @@@ winnow.regex('cœ?ur')")


def test_unaccent_neither_breaks_stemming_nor_makes_stop_words(db):
    texts = ["la canción", "canciones", "cancion", "té negro", "te quiero", "más negro"]
    expected = {"canción": [1, 2, 3], "canciones": [1, 2, 3], "cancion": [1, 2, 3], "té": [4]}
    expected |= {'"te negro"': [4], "mas negro": [4, 6], '"mas negro"': [6]}
    check(db, "language=spanish, unaccent=true", texts, expected)


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("english", "What's Ann's? We'll see, I'd've said; don’t", "ann see said"),
        ("italian", "quest'anno nessun'altra sant'Anna dell'arte", "anno altra anna arte"),
        ("french", "lorsqu'Anne presqu'île", "anne île"),
        ("turkish", "Ankara'nın 1990'da", "ankara 1990"),
        ("arabic", "والكتاب في للمدرسة", "كتاب مدرسة"),
        ("hindi", "हिन्दी में बिल्कुल", "हिंदी बिलकुल"),
        ("russian", "книги containers", "книга container"),
    ],
)
def test_what_is_attached_to_a_word_is_taken_off(db, language, text, words):
    assert tokens(db, text, f"language={language}") == tokens(db, words, f"language={language}")


def test_stop_words_count_in_quotes_and_alone(db):
    texts = ["it is not ready", "it is ready", "The Who", "who won the cans", "can do", "R&D to-do"]
    expected = {
        '"not ready"': [1],
        '"is ready"': [2],
        "not ready": [1, 2],
        "the ready": [1, 2],
        "the who": [3, 4],
        '"the who"': [3],
        ("|||", "not can"): [1, 5],
        ("===", "who"): [3, 4],
        ("&&&", "it is not"): [1],
        "the -won": [3],
        "ready -not": [1, 2],
        "cans": [4],
        "the who OR ready": [1, 2, 3, 4],
        "r&d": [6],
        "to-do": [6],
        "tha~": [],
        "won wh*": [4],
    }
    check(db, ENGLISH, texts, expected)
    assert snippet(db, "is ready") == "it is not [ready]"
    assert db.column("SELECT id FROM t WHERE body @@@ winnow.regex('.*(he|ot)')") == []
    scores = "SELECT winnow.score(id) FROM t WHERE body ||| %s ORDER BY id"
    assert db.column(scores, ["it is not ready"]) == db.column(scores, ["ready"])


@pytest.mark.parametrize("options", [PLAIN, "language=japanese", "positions=false"])
def test_scripts_without_spaces_are_found_by_any_part(db, options):
    texts = [
        *("中华人民共和国", "华丽的人和民", "数据库很大", "仓库的数据", "コンピューターを買う"),
        *("コンピュータ", "학교에서 공부", "학교", "ไปโรงเรียน", "iPhone手机", "ﾃﾞｰﾀ"),
    ]
    expected = {
        "共和": [1],
        "人民": [1],
        ("|||", "人民"): [1],
        "华": [1, 2],
        ("&&&", "数据库"): [3],
        "数据库": [3],
        "仓库数据": [4],
        '"库的数"': [4],
        "コンピュータ": [5, 6],
        "データ": [11],
        "コンピューター": [5, 6],
        "학교": [7, 8],
        "학교를": [7, 8],
        '"학교에서 공부"': [7],
        "เรียน": [9],
        "โรงเรี*": [9],
        "โรงเร*": [9],
        "手机iphone": [10],
        "人民 -共和": [],
    }
    check(db, options, texts, expected)
    assert snippet(db, "人民共和") == "中华[人民共和]国"


def test_a_word_that_is_shorter_than_a_gram_is_found_anywhere(db):
    texts = ["abcd", "xab", "b", "a.b", "zzz"]
    expected = {"ab": [1, 2], "b": [1, 2, 3, 4], "cd": [1], ".": [4], ("&&&", "bcd a"): [1]}
    check(db, "tokenizer=ngram", texts, expected | {("###", "bc"): [1], "ab -x": [1]})


def test_dictionaries_get_words_and_phrases_as_they_list_them(db, installation):
    synonyms = installation.sharedir / "tsearch_data" / "words_test.syn"
    synonyms.write_text("maß unit\ne-mail post\nwifi wlan\nc++ cpp\n电脑 计算机\n")
    synonyms.chmod(0o644)
    db.execute(
        """
        CREATE TEXT SEARCH DICTIONARY syn (TEMPLATE = synonym, SYNONYMS = words_test);
        CREATE TEXT SEARCH DICTIONARY spell (
          TEMPLATE = ispell, DictFile = ispell_sample, AffFile = ispell_sample);
        CREATE TEXT SEARCH DICTIONARY ths (
          TEMPLATE = thesaurus, DictFile = thesaurus_sample, Dictionary = english_stem);
        """
    )
    texts = [
        *("Maß", "E-Mail", "Wi-Fi", "C++", "我的电脑", "计算机", "booking tickets now"),
        *("tickets for booking", "footballklubber", "foot", "the klubber of football"),
    ]
    expected = {"unit": [1], "post": [2], "wlan": [3], "wifi": [3], "cpp": [4], "电脑": [5, 6]}
    expected |= {"booking tickets": [7, 8], "booking the tickets -for": [7, 8], "foot": [9, 10, 11]}
    expected |= {"footballklubber": [9, 11], "foot -footballklubber": [10]}
    check(db, "language=english, dictionaries='ths, syn, spell'", texts, expected)
    check(db, "tokenizer=ngram, dictionaries=syn", ["a" * 400 + "xyz"], {"axy": [1]})
