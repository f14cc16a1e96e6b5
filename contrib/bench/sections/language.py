"""Phrases, prefixes, typos and snippets."""

import random
import string
from dataclasses import replace

from contrib.bench.corpus import Query
from contrib.bench.report import Section
from contrib.bench.run import TIMING_HEADER, Run, timing_row
from contrib.bench.statements import ANY_TSQUERY, GIN, ranked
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
