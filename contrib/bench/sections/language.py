"""Phrases, prefixes, typos and snippets."""

import random
import string
from dataclasses import replace

from contrib.bench.corpus import Query
from contrib.bench.report import Section
from contrib.bench.run import TIMING_HEADER, Run, timing_row
from contrib.bench.statements import ANY_TSQUERY, GIN, WINNOW, Statement, ranked
from contrib.bench.timing import shared


def phrases(run: Run, out: Section) -> None:
    """The ten best rows that have two or three words as a phrase."""
    (speedup,) = run.compare(["phrase"], GIN)
    out.goal("phrase top-10: faster than GIN", speedup, "≥", 10)


def _mistyped(word: str, chance: random.Random) -> str:
    at = chance.randrange(1, len(word))
    return word[:at] + chance.choice(string.ascii_lowercase.replace(word[at], "")) + word[at + 1 :]


def expansions(run: Run, out: Section) -> None:
    """The first three letters of each one-word query, and each of five letters or more with one
    letter replaced."""
    three_words = run.timings("top").of_length(3)
    words = [query.words for query in run.queries(1)]
    chance = random.Random(0)
    kinds = {
        "a three-letter prefix": ("prefix", [word[:3] for word in words if len(word) >= 3]),
        "one typo": ("fuzzy", [_mistyped(word, chance) for word in words if len(word) >= 5]),
    }
    rows = []
    for title, (builder, typed) in kinds.items():
        queries = [Query(word, 1) for word in dict.fromkeys(typed)]
        timings = run.time(ranked(f"text @@@ winnow.{builder}($1)"), queries)
        rows.append(timing_row(title, timings))
        ratio = timings.mean() / three_words.mean()
        out.goal(f"top-10 for {title}: time of a three-word top-10", ratio, "≤", 5)
    out.table(TIMING_HEADER, rows)


def _only_completions(run: Run) -> dict[str, str]:
    """For the one-word queries that have one, the shortest prefix that finds just the same rows."""
    found = {}
    count = "SELECT count(*) FROM items WHERE text @@@ winnow.{}(%s)".format
    for word in (query.words for query in run.queries(1)):
        rows = run.session.value(count("match"), [word])
        prefixes = (word[:length] for length in range(3, len(word)))
        if prefix := next(
            (p for p in prefixes if run.session.value(count("prefix"), [p]) == rows), None
        ):
            found[prefix] = word
    return found


def typing(run: Run, out: Section) -> None:
    """The queries of one to three words, whole and cut at a random key, against a plain top-10 for
    their whole words."""
    run.build()
    chance = random.Random(0)
    whole = run.queries(1, 2, 3)
    cut = [
        replace(q, words=q.words[: chance.randint(2, len(q.words))]) for q in whole if q.words[1:]
    ]
    mistyped = [replace(q, words=_mistyped(q.words, chance)) for q in whole if len(q.words) >= 5]
    two_letters = [Query(start, 1) for start in dict.fromkeys(q.words[:2] for q in run.queries(1))]
    completions = _only_completions(run)

    plain = ranked("text ||| $1")
    prefix = ranked("text @@@ winnow.prefix($1)")
    typed = ranked("text @@@ winnow.match($1, require_all => true, typos => true, prefix => true)")
    suggest = Statement(WINNOW, "SELECT * FROM winnow.suggest('items_winnow', 'text', $1, 5)")
    top = run.time(plain, whole).mean()
    own_words = [Query(word, 1) for word in completions.values()]
    kinds = [
        ("as you type, whole words", typed, whole, top, 8),
        ("as you type, at any key", typed, cut, top, 8),
        ("as you type, with a typo", typed, mistyped, top, 8),
        ("a prefix of two letters", prefix, two_letters, top, 10),
        ("a suggestion", suggest, cut, top, 5),
    ]
    if completions:
        title = "a prefix with one completion, against that word"
        word = run.time(plain, own_words).mean()
        kinds.append((title, prefix, [Query(start, 1) for start in completions], word, 2))
    rows = []
    for title, statement, queries, baseline, goal in kinds:
        timings = run.time(statement, list(dict.fromkeys(queries)))
        rows.append(timing_row(title, timings))
        out.goal(f"{title}: time of a plain top-10", timings.mean() / baseline, "≤", goal)
    out.table(TIMING_HEADER, rows)


def snippets(run: Run, out: Section) -> None:
    """The same top-10 for one- and two-word queries returns the text, its snippet or its headline.
    The goal compares what each of the last two adds to the first."""
    run.build()
    columns = {
        "text": "text",
        "winnow.snippet": "winnow.snippet(text)",
        "ts_headline": f"ts_headline('english', text, (SELECT {ANY_TSQUERY}))",
    }
    checked = ranked("text ||| $1").sql
    statements = [replace(ranked("text ||| $1", c), checked_sql=checked) for c in columns.values()]
    sides = shared(*(run.time(statement, run.queries(1, 2)) for statement in statements))
    out.table(TIMING_HEADER, map(timing_row, columns, sides))
    plain, ours, theirs = (side.mean() for side in sides)
    speedup = (theirs - plain) / (ours - plain) if ours > plain else None
    out.goal("snippets for ten rows: faster than ts_headline", speedup, "≥", 5)
