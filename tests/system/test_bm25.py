"""Matches and scores equal those of a model in Python that shares no code with the index."""

import random
import re

import pytest

from tests.system.oracle import prose
from tests.system.oracle.bm25 import Statistics, rounded_length
from tests.system.plans import rows_through

WORDS = prose.INVENTED[:400]
WEIGHTS = [1 / (rank + 1) for rank in range(len(WORDS))]


class Model(Statistics):
    def __init__(self, texts, k1=1.2, b=0.75):
        self.tokens = {row: text.split() for row, text in texts.items() if text}
        super().__init__(self.tokens.values(), k1, b)

    def words(self, words, needed=any):
        return {
            row: sum(self.score([w], tokens.count(w), len(tokens)) for w in words)
            for row, tokens in self.tokens.items()
            if needed(word in tokens for word in words)
        }

    def phrase(self, words):
        scores = {}
        for row, tokens in self.tokens.items():
            if tf := sum(tokens[i : i + len(words)] == words for i in range(len(tokens))):
                scores[row] = self.score(words, tf, len(tokens))
        return scores

    def rows_with(self, test):
        passing = set(filter(test, self.df))
        return {row for row, tokens in self.tokens.items() if not passing.isdisjoint(tokens)}


def edits(a, b):
    """Insertions, deletions, substitutions and swaps of neighbours."""
    d = {(i, j): i + j for i in range(len(a) + 1) for j in range(len(b) + 1)}
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            d[i, j] = min(
                d[i - 1, j] + 1, d[i, j - 1] + 1, d[i - 1, j - 1] + (a[i - 1] != b[j - 1])
            )
            if i > 1 and j > 1 and (a[i - 2], a[i - 1]) == (b[j - 1], b[j - 2]):
                d[i, j] = min(d[i, j], d[i - 2, j - 2] + 1)
    return d[len(a), len(b)]


def random_texts(rng, ids):
    lengths = (rng.choice([0, 2, 5, 8, 12, 40, 41, rng.randrange(300)]) for _ in ids)
    texts = (" ".join(rng.choices(WORDS, WEIGHTS, k=length)) for length in lengths)
    return {row: text or rng.choice([None, ""]) for row, text in zip(ids, texts, strict=True)}


def insert(db, texts):
    query = "INSERT INTO t SELECT * FROM unnest(%s::int[], %s::text[])"
    db.execute(query, [list(texts), list(texts.values())])


def load(db, rng, options="", partitioned=False):
    """Some rows are in built segments, and some were inserted since."""
    db.execute("SET winnow.background_merge = off")
    db.execute("CREATE TABLE t (id int, body text)" + " PARTITION BY RANGE (id)" * partitioned)
    for low, high in ((0, 40), (40, 700), (700, 9999)) if partitioned else ():
        db.execute(f"CREATE TABLE t{low} PARTITION OF t FOR VALUES FROM ({low}) TO ({high})")
    built, inserted = random_texts(rng, range(1200)), random_texts(rng, range(1200, 1500))
    insert(db, built)
    db.execute(f"CREATE INDEX t_body ON t USING winnow (body winnow.text_ops{options}, id)")
    insert(db, inserted)
    return built | inserted


def assert_scores(db, condition, expected):
    query = f"SELECT id, winnow.score(id) FROM t WHERE {condition}"
    for plan in ("sequential", "custom"):
        assert dict(rows_through(db, plan, query)) == pytest.approx(expected, rel=1e-5), query
    best = rows_through(db, "custom", f"{query} ORDER BY 2 DESC LIMIT 10")
    highest = sorted(expected.values(), reverse=True)[:10]
    assert [score for _, score in best] == pytest.approx(highest, rel=1e-5), query


def test_lengths_are_exact_up_to_40_and_then_round_down():
    assert [rounded_length(n) for n in (0, 23, 39, 40, 41, 42, 100)] == [0, 23, 39, 40, 40, 42, 96]


@pytest.mark.parametrize(
    ("options", "k1", "b", "partitioned"),
    [("", 1.2, 0.75, False), ("(k1=0.5, b=1)", 0.5, 1, False), ("(k1=3, b=0)", 3, 0, True)],
)
def test_words_score_as_bm25_over_the_whole_table(db, options, k1, b, partitioned):
    rng = random.Random(options)
    model = Model(load(db, rng, options, partitioned), k1, b)
    for length in (1, 1, 2, 3, 5, 9):
        words = rng.choices(WORDS, WEIGHTS, k=length)  # a word drawn twice counts twice
        assert_scores(db, f"body ||| '{' '.join(words)}'", model.words(words))
        assert_scores(db, f"body &&& '{' '.join(words[:3])}'", model.words(words[:3], all))


def test_a_score_sums_the_searches_that_match_and_no_filter(db):
    model = Model(load(db, random.Random(1)))
    a, b, c = WORDS[3], WORDS[10], WORDS[40]
    both, third = model.words([a, b], all), model.words([c])
    summed = {row: both.get(row, 0) + third.get(row, 0) for row in {*both, *third, *range(20)}}
    assert_scores(db, f"body &&& '{a} {b}' OR body === '{c}' OR id < 20", summed)
    tripled = {row: 3 * score for row, score in third.items() if row not in both}
    boost = f"winnow.boost(winnow.match('{c}'), 3)"
    assert_scores(db, f"body @@@ {boost} AND NOT body &&& '{a} {b}'", tripled)


def test_deleted_rows_count_until_a_merge_drops_them(db):
    texts = load(db, random.Random(2))
    kept = {row: text for row, text in texts.items() if row % 3}
    words = [WORDS[2], WORDS[30]]
    condition = f"body ||| '{' '.join(words)}'"
    db.execute("DELETE FROM t WHERE id % 3 = 0")
    before = {row: score for row, score in Model(texts).words(words).items() if row in kept}
    assert_scores(db, condition, before)
    db.execute("VACUUM t")
    db.execute("SELECT winnow.merge('t_body')")
    assert_scores(db, condition, Model(kept).words(words))


@pytest.mark.parametrize("options", ["", "(positions=false)"])
def test_a_phrase_scores_by_how_often_it_occurs(db, options):
    model = Model(load(db, random.Random(3), options))
    for ranks in ((0, 1), (1, 0), (0, 0), (2, 0, 1), (0, 1, 0), (25, 3)):
        words = [WORDS[rank] for rank in ranks]
        assert_scores(db, f"body ### '{' '.join(words)}'", model.phrase(words))


def test_lengths_leave_out_stop_words_and_overlaps_through_seals_and_merges(db):
    rng = random.Random(5)
    texts = load(db, rng, "(stopwords='the')")
    written = {}
    for row in range(2000, 2400):
        words = rng.choices(WORDS, WEIGHTS, k=rng.choice([2, 6, 90]))
        texts[row] = " ".join(words)
        written[row] = "the " + "".join(w + rng.choice(["-", "_", " ", " the "]) for w in words)
    insert(db, written)
    words = [WORDS[0], WORDS[30]]
    assert_scores(db, f"body ||| 'the {' '.join(words)}'", Model(texts).words(words))
    db.execute("DELETE FROM t WHERE id % 3 = 0")
    db.execute("VACUUM t")
    db.execute("SELECT winnow.merge('t_body')")
    kept = {row: text for row, text in texts.items() if row % 3}
    assert_scores(db, f"body ||| '{' '.join(words)}'", Model(kept).words(words))


def test_expansions_match_exactly_the_words_that_they_describe(db):
    rng = random.Random(4)
    model = Model(load(db, rng))
    for word in rng.sample(WORDS, 6):
        start, typo, pattern = word[:3], prose.misspelt(rng, word), f"{word[:2]}.*[aio]"
        for query, test in {
            f"winnow.prefix('{start}')": lambda w, start=start: w.startswith(start),
            f"winnow.fuzzy('{typo}', 1)": lambda w, typo=typo: edits(w, typo) <= 1,
            f"winnow.fuzzy('{typo}', 2)": lambda w, typo=typo: edits(w, typo) <= 2,
            f"winnow.regex('{pattern}')": re.compile(pattern).fullmatch,
        }.items():
            found = rows_through(db, "custom", f"SELECT id FROM t WHERE body @@@ {query}")
            assert {row for (row,) in found} == model.rows_with(test), query
