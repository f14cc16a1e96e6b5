"""The numbers in docs/limits.md are the code's: each is accepted, and one more is refused."""

import re

import psycopg
import pytest

from tests.system.examples import ROOT

ROWS = re.findall(
    r"^\| (.+) \| (?:\d to )?([\d,]+) \| (\d\w{4})\b",
    (ROOT / "docs/limits.md").read_text(),
    re.MULTILINE,
)
AS_LETTERS = str.maketrans("0123456789", "abcdefghij")


def words(count):
    return " ".join(f"w{n}".translate(AS_LETTERS) for n in range(count))


def search(query):
    return f"SELECT 'text'::text @@@ {query}"


def options(text):
    return f"SELECT winnow.tokenize('text', '{text}')"


def index(definition):
    return f"CREATE TEMP TABLE t (body text, n int); CREATE INDEX ON t USING winnow {definition}"


def pattern(parts):
    """A choice of two sequences, one empty, and each repetition is one more than its count."""
    repetitions, dots = divmod(parts - 3, 200)
    return f"winnow.regex('|{'.{199}' * repetitions}{'.' * dots}')"


# A statement of each size, by the row's first cell.
STATEMENTS = {
    "bytes in a query": lambda n: f"SELECT winnow.match(repeat(' ', {n})) IS NULL",
    "words in a phrase": lambda n: search(f"winnow.phrase('{words(n)}')"),
    "nested parentheses, in a search box or a pattern": lambda n: search(f"'{'(' * n}a'::text"),
    "nested parts of a `winnow.query`": lambda n: search(
        f"$${'not(' * n}word('a'){')' * n}$$::winnow.query"
    ),
    "columns in `ARRAY[...]`": lambda n: f"SELECT ARRAY[{', '.join(['user::text'] * n)}] ||| 'a'",
    "a slop or a distance, in an array or a `jsonb`": lambda n: (
        f"SELECT '[]'::jsonb @@@ winnow.phrase('a b', {n})"
    ),
    "strings in an array or a `jsonb` with `text_ops`": lambda n: (
        f"CREATE TEMP TABLE t AS SELECT array_fill('?'::text, '{{{n}}}') AS tags;"
        "CREATE INDEX ON t USING winnow (tags winnow.text_ops)"
    ),
    "bytes in a pattern": lambda n: search(f"winnow.regex(repeat('|', {n}))"),
    "bytes in a prefix or a fuzzy word": lambda n: search(f"winnow.prefix(repeat('a', {n}))"),
    "a count in a pattern's `{m,n}`": lambda n: search(f"winnow.regex('a{{0,{n}}}')"),
    "parts of a pattern, with its repetitions written out": lambda n: search(pattern(n)),
    "edits of a fuzzy word": lambda n: search(f"winnow.fuzzy('a', {n})"),
    "one boost or weight": lambda n: search(f"winnow.boost('a', {n})"),
    "`min_gram`, `max_gram`": lambda n: options(f"tokenizer=ngram, max_gram={n}"),
    "`k1`": lambda n: options(f"k1={n}"),
    "`b`": lambda n: options(f"b={n}"),
    "bytes in an analyzer's options, stop words included": lambda n: options(" " * n),
    "`target_segment_count`": lambda n: index(f"(body) WITH (target_segment_count = {n})"),
    "columns and expressions in an index": lambda n: index(f"({', '.join(['n'] * n)})"),
}
TOO_COSTLY_OR_INEXACT = {
    "bytes in a snippet",
    "the product of a word's boosts and weights",
}


def test_each_row_with_a_number_and_an_error_is_accounted_for():
    assert {what for what, _, _ in ROWS} == STATEMENTS.keys() | TOO_COSTLY_OR_INEXACT


@pytest.mark.parametrize(("what", "limit", "sqlstate"), [r for r in ROWS if r[0] in STATEMENTS])
def test_a_limit_is_reached_but_not_passed(module_db, what, limit, sqlstate):
    size = int(limit.replace(",", ""))
    with module_db.transaction(force_rollback=True):
        module_db.execute(STATEMENTS[what](size))
    with pytest.raises(psycopg.Error) as error:
        module_db.execute(STATEMENTS[what](size + 1))
    assert error.value.sqlstate == sqlstate
