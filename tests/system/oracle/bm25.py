"""BM25 as the manual gives it, sharing no code with the index."""

import math
from collections import Counter
from statistics import fmean


def rounded_length(length):
    """Lucene's one-byte scale keeps four significant bits of what exceeds 24."""
    excess = max(length - 24, 0)
    dropped = max(excess.bit_length() - 4, 0)
    return length - excess + (excess >> dropped << dropped)


STOP = "^"  # begins the token of a stop word


def length_of(tokens):
    return sum(not token.startswith(STOP) for token in tokens)


class Statistics:
    """Of some documents, each a list of tokens. `length` is what the mean takes of each."""

    def __init__(self, documents, k1=1.2, b=0.75, length=int):
        lengths = list(filter(None, map(length_of, documents)))
        self.k1, self.b, self.count = k1, b, max(len(lengths), 1)
        self.average = fmean(list(map(length, lengths)) or [1])
        self.df = Counter(token for tokens in documents for token in set(tokens))

    def idf(self, token):
        return math.log(1 + (max(self.count - self.df[token], 0) + 0.5) / (self.df[token] + 0.5))

    def score(self, tokens, tf, length):
        """Of a word or a phrase that a document of this length has `tf` times."""
        relative_length = rounded_length(length) / self.average
        saturation = tf * (self.k1 + 1) / (tf + self.k1 * (1 - self.b + self.b * relative_length))
        return sum(map(self.idf, tokens)) * saturation
