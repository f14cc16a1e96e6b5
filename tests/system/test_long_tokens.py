"""A token too long to be stored whole is matched whole all the same, in every plan."""

import random
import re

import pytest
from psycopg import errors

from tests.system.plans import PLANS, rows_in_every_plan, steered
from tests.system.test_hidden_rows import printed

BEGINNINGS = ["a" * 300, "a" * 238, "a" * 250, "é" * 150, "ab" * 10_000, "b" * 100, "a" * 237 + "é"]
ENDINGS = ["", "xyz", "x", "7f", "éxyz", "z" * 30]
TOKENS = [beginning + ending for beginning in BEGINNINGS for ending in ENDINGS]
PATTERNS = [
    *(".*xyz", "a*xyz", "a+", "(ab)*x", ".*éxyz", ".*exyz", "e+x", ".*[0-9].*", ".*#.*", "aaa.*"),
    *("[a-z]{255}.{45,}", "a{238}z+", "a{200}a{100}7f", ".*[^z]"),
]
PREFIXES = ["a" * 238, "a" * 236 + "é", "é" * 119, "e" * 150 + "x", "b" * 100 + "x"]
# What its analyzer does to a word, and the options that say so.
ANALYZERS = {
    "tokenizer=whitespace": str,
    "unaccent=true": lambda word: word.replace("é", "e"),
    "unaccent=true, dictionaries=simple": lambda word: word.replace("é", "e"),
}


def load(db, key="body", storage=""):
    """Most rows are in segments and some are pending. Some have dead versions."""
    rng = random.Random(14)
    rows = {n: rng.sample(TOKENS, n % 3) for n in range(120)}
    db.execute(f"CREATE TABLE t (id int, body text) {storage}")
    for part in (range(100), range(100, 120)):
        with db.cursor().copy("COPY t FROM STDIN") as copy:
            for n in part:
                copy.write_row((n, " ".join(["word", *rows[n]]).upper()))
        db.execute(f"CREATE INDEX IF NOT EXISTS i ON t USING winnow (id, {key})")
    db.execute("DELETE FROM t WHERE id < 10")
    db.execute("VACUUM t")
    db.execute("DELETE FROM t WHERE id < 20; UPDATE t SET id = id WHERE id % 7 = 0")
    return {n: tokens for n, tokens in rows.items() if n >= 20}


def ids(db, condition):
    return [n for (n,) in rows_in_every_plan(db, f"SELECT id FROM t WHERE {condition} ORDER BY 1")]


def matching(rows, pattern, fold=str):
    wanted = re.compile(pattern).fullmatch
    return [n for n, tokens in rows.items() if any(wanted(fold(t)) for t in ["word", *tokens])]


@pytest.mark.parametrize("options", ANALYZERS)
def test_patterns_and_prefixes_see_the_whole_token(db, options):
    fold = ANALYZERS[options]
    rows = load(db, f"body winnow.text_ops({options})")
    for pattern in PATTERNS:
        assert ids(db, f"body @@@ winnow.regex('{pattern}')") == matching(rows, pattern, fold)
    assert ids(db, f"body ||| '{'a' * 300}x'") == matching(rows, "a{300}x")
    for prefix in PREFIXES:
        expected = matching(rows, fold(prefix) + ".*", fold)
        assert ids(db, f"body @@@ winnow.prefix('{prefix}')") == expected


def test_a_fuzzy_word_sees_a_token_that_was_shortened_before_it_lost_its_accents(db):
    rows = load(db, "body winnow.text_ops(unaccent=true, dictionaries=simple)")
    assert ids(db, f"body @@@ winnow.fuzzy('{'e' * 150}xzy')") == matching(rows, "é{150}xyz") != []


@pytest.mark.parametrize(
    ("key", "storage"), [("body", ""), ("body", "USING winnow_columnar"), ("rtrim(body)", "")]
)
def test_negations_counts_facets_and_scores_agree_with_the_matches(db, key, storage):
    db.execute("LOAD 'pg_winnow'; SET winnow.pack_every_row = on")
    rows = load(db, key, storage)
    found = matching(rows, ".*xyz")
    search = f"{key} @@@ winnow.regex('.*xyz')"
    others = [n for n in rows if n not in found]
    assert ids(db, f"id > 0 AND NOT {search}") == others
    assert ids(db, f"{key} @@@ $$not(regex('.*xyz'))$$::winnow.query") == others
    assert rows_in_every_plan(db, f"SELECT count(*) FROM t WHERE {search}") == [(len(found),)]
    facet = f"SELECT id, count(*) FROM t WHERE {search} GROUP BY 1"
    assert sorted(rows_in_every_plan(db, facet)) == [(n, 1) for n in found]
    ranked = f"SELECT winnow.score(id), id FROM t WHERE {search} ORDER BY 1 DESC, 2 LIMIT 90"
    assert sorted(n for score, n in rows_in_every_plan(db, ranked) if score > 0) == found


def test_a_snippet_marks_the_token(db):
    snippet = "SELECT winnow.snippet(%s, winnow.regex('.*xyz'), max_chars => 1000)"
    long = "a" * 300
    assert db.value(snippet, [f"{long} {long}xyz"]) == f"{long} <b>{long}xyz</b>"


def test_an_old_snapshot_finds_a_token_that_only_it_sees(db, connect):
    found = matching(load(db), ".*xyz")
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().execute("UPDATE t SET body = 'gone'")
    assert ids(db, "body @@@ winnow.regex('.*xyz')") == found


def test_a_row_of_many_long_tokens_is_read_once(db):
    db.execute("""
        CREATE FUNCTION counted(body text) RETURNS text IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN RETURN body; END';
        CREATE TABLE t AS SELECT 1 AS id, string_agg(repeat('a', 300) || n, ' ') AS body
        FROM generate_series(1, 50) n;
        CREATE INDEX ON t USING winnow (counted(body)); SET track_functions = pl; BEGIN""")
    with steered(db, "custom"):
        assert db.value("SELECT count(*) FROM t WHERE counted(body) @@@ winnow.regex('.*7')") == 1
    assert db.value("SELECT pg_stat_get_xact_function_calls('counted'::regproc)") == 1


HIDDEN = """
CREATE FUNCTION tidy(body text) RETURNS text IMMUTABLE LANGUAGE plpgsql
AS $$BEGIN RAISE DEBUG '%', body; RETURN rtrim(body); END$$;
CREATE TABLE t AS SELECT id, repeat('a', 300) || 'qz' || id AS body FROM generate_series(6, 7) id;
CREATE INDEX ON t USING winnow (body, tidy(body), id);
ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (id = 6);
GRANT SELECT ON t TO pg_monitor; CREATE SCHEMA mine AUTHORIZATION pg_monitor; SET ROLE pg_monitor
"""


def test_a_hidden_token_shows_neither_in_a_plan_nor_to_a_function_of_the_role(db):
    db.execute(HIDDEN)
    for plan in PLANS:
        with db.settings(PLANS[plan]):
            count = "SELECT count(*) FROM t WHERE body @@@ winnow.regex('.*qz#')"
            db.execute(count)
            assert printed(db, count, "7") == printed(db, count, "8")
    db.execute("""CREATE FUNCTION mine.rtrim(body text) RETURNS text LANGUAGE plpgsql
                  AS $$BEGIN ASSERT body NOT LIKE '%7'; RETURN body; END$$;
                  SET search_path = mine, pg_catalog, public""")
    search = "SELECT id FROM t WHERE tidy(body) @@@ winnow.regex('.*qz.')"
    messages = []
    db.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    with db.settings(PLANS["custom"] | {"client_min_messages": "debug1"}):
        assert re.search("Index Cond: .*tidy", db.plan(search))
        assert db.rows(search) == [(6,)]
    assert not any("qz7" in message for message in messages)
    assert db.value("SELECT current_user") == "pg_monitor"


def test_a_function_that_needs_the_search_path_fails_whatever_hidden_rows_hold(db):
    db.execute(HIDDEN)
    db.execute("""RESET ROLE; CREATE FUNCTION trimmed(text) RETURNS text RETURN rtrim($1);
                  CREATE OR REPLACE FUNCTION tidy(body text) RETURNS text IMMUTABLE
                  LANGUAGE plpgsql AS $$BEGIN RETURN trimmed(body); END$$; SET ROLE pg_monitor""")
    search = "SELECT id FROM t WHERE tidy(body) @@@ winnow.regex('{}.*qz.')"
    with db.settings(PLANS["custom"]):
        for beginning in ("a", "b"):
            with pytest.raises(errors.UndefinedFunction):
                db.execute(search.format(beginning))
        db.execute("RESET ROLE; ALTER FUNCTION tidy SET search_path = public; SET ROLE pg_monitor")
        assert db.rows(search.format("a")) == [(6,)]


@pytest.mark.parametrize("query", ["prefix('{}')", "fuzzy('{}')", "match('{}', typos => true)"])
def test_a_longer_prefix_or_fuzzy_word_is_refused(db, query):
    for length in (239, 300):
        with pytest.raises(errors.ProgramLimitExceeded, match="238 bytes"):
            db.execute(f"SELECT 'a' @@@ winnow.{query.format('a' * length)}")
