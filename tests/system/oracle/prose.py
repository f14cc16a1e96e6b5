"""Random text with a skewed vocabulary: a few words in most rows, and most words in a few."""

import itertools

SYLLABLES = ["ka", "ro", "mi", "tu", "len", "sa", "bo", "ne", "vi", "dor", "pa", "shi", "ul"]
INVENTED = [
    "".join(parts) for length in (2, 3) for parts in itertools.product(SYLLABLES, repeat=length)
]
# Stop words, words that share a stem, and words that analysis changes or splits.
REAL = [
    *("the", "memory", "of", "leak", "running", "and", "runs", "Leaks", "database", "run"),
    *("café", "cafe\u0301", "cafe", "Straße", "don't", "C++", "a@b.org", "snake_case"),
    *("camelCase", "3.14", "東京都", "ＦＵＬＬ", "бег", "well-known"),
]
# Too long to be stored whole, so only their rows have the endings.
LONG = [first * 130 + last for first in SYLLABLES[:3] for last in SYLLABLES]
VOCABULARY = [
    word for pair in itertools.zip_longest(INVENTED, REAL) for word in pair if word is not None
]
CUMULATIVE_WEIGHTS = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(VOCABULARY))))


def words(rng, count):
    return rng.choices(VOCABULARY, cum_weights=CUMULATIVE_WEIGHTS, k=count)


def document(rng, row, usual_length):
    """Rows near each other share a topic word, so that some postings come in runs."""
    kind = rng.random()
    if kind < 0.06:
        return rng.choice([None, None, "", "the of", "?!", "memory leak"])
    chosen = words(rng, rng.randint(1, 2 * usual_length) * (20 if kind > 0.995 else 1))
    if kind < 0.4:
        chosen.append(VOCABULARY[50 + row // 700 % 20])
    elif kind < 0.45:
        chosen += chosen[-1:] * rng.choice([1, 2, 5, 30])
    elif kind < 0.48:
        chosen += rng.choices(LONG, k=2)
    return " ".join(chosen)


def query_word(rng):
    """As likely to be among the 10 most frequent words as among the next 100, or the rest."""
    if rng.random() < 0.02:
        return "absent"
    return VOCABULARY[int(len(VOCABULARY) ** rng.random() ** 1.3) - 1]


def misspelt(rng, word):
    at = rng.randrange(len(word))
    head, tail = word[:at], word[at:]
    edits = [tail[1:], "e" + tail, "a" + tail[1:], tail[1:2] + tail[:1] + tail[2:], tail]
    return head + rng.choice(edits)
