"""Makes a larger table from the corpus, without the favours of plain copies.

In plain copies every best row would have its twins, which lets top-k prune early, and the
dictionary would not grow. So in each copy after the first:

- a row takes the words that start with half of the alphabet from another row of about its length.
  Each word keeps its share of the rows and its repeats within one, and lengths keep their spread;
- digits are renumbered and underscores gain a digit, so hashes, versions and identifiers, which
  are most of a real vocabulary's growth, become new terms. No query has any.
"""

import itertools
import random
import re
import string
from collections.abc import Iterable, Iterator, Sequence

COLUMNS = 'id bigint, source text, score integer, "time" timestamptz, text text'

_BATCH_ROWS = 2000
_ESCAPE = re.compile(rb"\\.")  # in COPY's format: white space, a backslash, or NULL


def recombine(texts: Sequence[bytes], copy: int) -> list[bytes]:
    """Takes texts in the format of COPY, and a number from 1 to 9."""
    letters = "".join(random.Random(copy).sample(string.ascii_lowercase, 13))
    moving = frozenset((letters + letters.upper()).encode())
    digits = string.digits.encode()
    renamed = (
        _ESCAPE.sub(b" ", b"\n".join(texts))
        .translate(bytes.maketrans(digits, digits[copy:] + digits[:copy]))
        .replace(b"_", b"_%d" % copy)
    )
    rows = [text.split() for text in renamed.split(b"\n")]
    by_length = sorted(range(len(rows)), key=lambda row: len(rows[row]))
    made = [b""] * len(rows)
    for place, row in enumerate(by_length):
        donor = by_length[(place + copy) % len(rows)]
        kept = [word for word in rows[row] if word[0] not in moving]
        made[row] = b" ".join(kept + [word for word in rows[donor] if word[0] in moving])
    return made


def copy_of(lines: Iterable[bytes], copy: int, first_id: int) -> Iterator[bytes]:
    """Turns lines of the corpus into batches of lines with COLUMNS. Copy 0 keeps its texts."""
    remaining, ids = iter(lines), itertools.count(first_id)
    while batch := [line.split(b"\t") for line in itertools.islice(remaining, _BATCH_ROWS)]:
        texts = [fields[6].rstrip(b"\n") for fields in batch]
        yield b"".join(
            b"%d\t%b\t%b\t%b\t%b\n" % (next(ids), fields[1], fields[3], fields[4], text)
            for fields, text in zip(batch, recombine(texts, copy) if copy else texts, strict=True)
        )
