"""Words on which analyzers disagree, and the tokens that each makes of them."""

from dataclasses import dataclass
from typing import ClassVar

from tests.system.oracle.bm25 import STOP

CONTENT_WORDS = [
    *("leak", "leaks", "Leaking", "run", "running", "Haus", "Häuser", "memory", "memories"),
    *("Kinder", "Kind", "cheval", "chevaux", "café", "cafe", "fox", "owls"),
]
WORDS = [*CONTENT_WORDS, "the", "und", "les"]
TOKENIZATIONS = (
    *("language=english", "language=german", "language=french"),
    *("language=none", "unaccent=true", "language=english, stopwords=none"),
)


@dataclass(frozen=True)
class Analyzer:
    tokenization: str = "language=none"
    k1: float = 1.2
    b: float = 0.75
    known: ClassVar[dict] = {}

    @classmethod
    def learn(cls, db):
        """Each word is one token, which `tokenize` does not show for a stop word."""
        query = "SELECT w, (winnow.tokenize(w, %s))[1] FROM unnest(%s::text[]) w"
        for options in TOKENIZATIONS:
            cls.known[options] = {w: t or STOP + w for w, t in db.rows(query, [options, WORDS])}

    @property
    def options(self):
        return f"{self.tokenization}, k1={self.k1}, b={self.b}"

    def tokens(self, text):
        return [self.known[self.tokenization][word] for word in (text or "").split()]

    def folded(self, word):
        stemless = self if "unaccent" in self.tokenization else Analyzer()
        return self.tokens(word) if self.is_stop(word) else stemless.tokens(word)

    def is_stop(self, word):
        return self.tokens(word)[0].startswith(STOP)

    def drops(self, word, words):
        """Stop words count where they are all there is."""
        return self.is_stop(word) and not all(map(self.is_stop, words.split()))


def random_analyzer(rng):
    return Analyzer(rng.choice(TOKENIZATIONS), *rng.choice([(), (), (), (2, 0.25)]))


def random_text(rng):
    if rng.random() < 0.08:
        return rng.choice([None, None, "", "the"])
    return " ".join(rng.choices(WORDS, k=rng.randint(1, 7) if rng.random() < 0.97 else 55))
