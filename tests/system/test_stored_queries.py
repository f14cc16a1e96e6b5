"""What users' tables, views and dumps hold of queries and tokens keeps its meaning."""

import psycopg
import pytest

# Every part of the text form. A release may add to it, and must go on reading this.
EVERY_PART = (
    "analyzed(weights(boost(or(nothing(), and(everything(), not(word('it''s'))), "
    "match('a b', min_match => 2, require_all => true, typos => true, prefix => true), "
    "phrase('a b', slop => 1), prefix('a'), fuzzy('a', distance => 2), regex('a.'), "
    "field(token('a'), 'body')), 0.5), 3, 1), 'language=english')"
)
EVERY_OPTION = (
    'tokenizer=ngram,min_gram=2,max_gram=4,language=french,stopwords="a,b",'
    'dictionaries="simple",unaccent=true,positions=false,k1=0.9,b=0.4'
)
SOURCE = b"\x01\x01\x04body\x10language=english\x0dmatch('runs')"


@pytest.fixture(scope="module")
def db(module_db):
    for name in ("winnow.query", "winnow.bound_query"):
        module_db.execute(f"CREATE CAST ({name} AS bytea) WITHOUT FUNCTION")
        module_db.execute(f"CREATE CAST (bytea AS {name}) WITHOUT FUNCTION")
    return module_db


def test_a_query_is_stored_as_the_text_that_it_prints(db):
    query = "SELECT q::text, q::bytea FROM CAST(%s::text AS winnow.query) q"
    assert db.rows(query, [EVERY_PART]) == [(EVERY_PART, EVERY_PART.encode())]


def test_a_bound_query_and_its_options_read_back(db):
    text = f"match('a') using \"sub\"\"ject\" '', '{EVERY_OPTION}'"
    assert db.value("SELECT %s::text::winnow.bound_query::text", [text]) == text
    printed = db.value("SELECT winnow.analyzed('a', %s)::text", [EVERY_OPTION])
    assert printed == f"analyzed(word('a'), '{EVERY_OPTION}')"


def test_a_bound_query_from_other_code_is_analysed_again(db):
    text = "match('runs') using \"body\" 'language=english'"
    assert db.value("SELECT %s::text::winnow.bound_query::bytea", [text]).startswith(SOURCE)
    search = "SELECT %s::text OPERATOR(winnow.@@@) %s::bytea::winnow.bound_query"
    foreign = SOURCE + b"\x07a stamp" + b"bytes that mean nothing here"
    assert db.value(search, ["running", foreign])
    assert not db.value(search, ["walking", foreign])
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="another version"):
        db.execute(search, ["running", b"\x03" + foreign[1:]])


def test_a_long_token_is_stored_with_its_fnv_hash(db):
    word, fnv = "ab" * 200, 0xCBF29CE484222325
    for byte in word.encode():
        fnv = (fnv ^ byte) * 0x100000001B3 % 2**64
    stored = f"{word[:238]}#{f'{fnv:016x}'[::-1]}"
    assert db.value("SELECT winnow.tokenize(%s)", [word.upper()]) == [stored]
