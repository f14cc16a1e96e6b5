"""The columns of the random table: their types, and values that are usual or awkward."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from tests.system.oracle import prose

FIRST_MOMENT = datetime(2021, 1, 1)
DRAWS = 1500
MANY_VALUED = ("votes", "big", "ratio", "day", "stamp", "created")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    usual: Callable  # of a random generator and the row's id
    awkward: tuple = ()
    comparable: tuple = ()  # other types that its operators accept
    collation: str = ""
    operator_class: str = ""

    def value(self, rng, row):
        kind = rng.random()
        if kind < 0.08:
            return None
        if kind < 0.12 and self.awkward:
            return rng.choice(self.awkward)
        return self.usual(rng, row)

    def values(self, rng, rows):
        """Drawing is slow, so many rows share the draws of a column that has few values anyway."""
        if len(rows) <= DRAWS or self.name in MANY_VALUED:
            return [self.value(rng, row) for row in rows]
        return rng.choices(self.values(rng, rows[:DRAWS]), k=len(rows))


def moment(rng, row):
    """Nearly sorted, as the times of a table that grows are."""
    minutes = row * 47 + (0, 0, 47, -300, int(rng.random() * 5000))[int(rng.random() * 5)]
    return FIRST_MOMENT + timedelta(0, minutes * 60, rng.random() < 0.25)


def keyword(rng, _):
    return rng.choice(["git", "Git", "mail", "wiki", "Zebra", "apple", f"k{rng.randrange(300)}"])


def tags(rng, _):
    members = ["a", "a", "b", "c", '""', "NULL", "é", f"t{rng.randrange(40)}"]
    return "{" + ",".join(rng.choices(members, k=rng.randrange(4))) + "}"


def readers(rng, _):
    members = [1, 1, 2, -1, 0, "NULL", 2**40, rng.randrange(40)]
    return "{" + ",".join(map(str, rng.choices(members, k=rng.randrange(4)))) + "}"


def json_value(rng, depth=0):
    kind = rng.random() + depth * 0.3
    if kind < 0.75:
        keys = rng.sample(["colour", "size", "a", ""], rng.randrange(3))
        return {key: json_value(rng, depth + 2) for key in keys}
    if kind < 0.9:
        return [json_value(rng, depth + 2) for _ in range(rng.randrange(3))]
    return rng.choice(["red", "red", "a", "1", 1, 1.0, 2, True, None])


def topics(rng, row):
    texts = (prose.document(rng, row, 1) for _ in range(rng.randrange(4)))
    return "{" + ",".join("NULL" if text is None else f'"{text}"' for text in texts) + "}"


def details(rng, row):
    first, second, third = (prose.document(rng, row, 1) for _ in range(3))
    value = {"title": first, "parts": [{"name": second, "n": 1}, {"Name": [third]}]}
    return json.dumps(rng.choice([value, value, value, [first, second], third]), ensure_ascii=False)


MOODS = ("sad", "calm", "glad", "wild")
LIMITS = ("infinity", "-infinity")
NUMBERS = ("int2", "int4", "int8", "float4", "float8", "numeric")
TIMES = ("date", "timestamp", "timestamptz")
ODD_TIMES = (
    *LIMITS,
    *("0001-01-01 00:00", "9999-12-31 23:59:59.999999", "0044-03-15 12:00 BC", "2000-01-01 00:00"),
    *("1999-12-31 23:59:59.999999", "2021-03-14 02:30", "2021-11-07 01:30", "2021-11-07 05:30"),
)
ODD_KEYWORDS = ("", " ", "éclair", "Éclair", "_x", "git ", "x" * 300 + "a", "x" * 300 + "B")
KEYWORDS = {"operator_class": "winnow.keyword_ops"}

SCALARS = (
    Column("votes", "int4", lambda r, _: int(r.paretovariate(0.8)) % 9999 - 1, (), NUMBERS),
    Column("small", "int2", lambda r, _: r.randint(-3, 8), (-(2**15), 2**15 - 1), NUMBERS),
    Column(
        "big",
        "int8",
        lambda r, row: row * 1000003 + r.randrange(3),
        (-(2**63), 2**63 - 1, 2**53, 2**53 + 1, 0, -1),
        NUMBERS,
    ),
    # Its sums are exact, so they do not depend on the order of the rows.
    Column("weight", "float4", lambda r, _: r.randint(0, 40) / 4, (), NUMBERS),
    Column(
        "ratio",
        "float8",
        lambda r, _: round(r.gauss(0, 5), r.choice([0, 1, 15])),
        (*LIMITS, "NaN", "-0", "0", "5e-324", "1.7e308", "0.1", 2**53),
        NUMBERS,
    ),
    Column(
        "price",
        "numeric",
        lambda r, _: f"{r.randint(-20, 200) / 4:.2f}",
        (*LIMITS, "NaN", "1", "1.0", "1.000", "0", "1e-30", "-1e40", 2**53, 2**53 + 1),
        ("int4", "int8"),
    ),
    Column("flag", "bool", lambda r, _: r.random() < 0.3),
    Column("day", "date", lambda r, row: moment(r, row).date(), ODD_TIMES, TIMES),
    Column("stamp", "timestamp", lambda r, _: moment(r, r.randrange(20000)), ODD_TIMES, TIMES),
    Column("created", "timestamptz", moment, ODD_TIMES, TIMES),
    Column("token", "uuid", lambda r, _: f"{r.randrange(256):02x}{r.randrange(2):030x}"),
    Column("mood", "mood", lambda r, _: r.choice(MOODS)),
    Column("source", "text", keyword, ODD_KEYWORDS, **KEYWORDS),
    Column("label", "varchar", keyword, ODD_KEYWORDS, ("text",), '"en-x-icu"', **KEYWORDS),
    Column("unindexed", "int4", lambda r, _: r.randrange(10)),
)
TAGS = Column("tags", "text[]", tags, ("{{a,b},{c,a}}",), **KEYWORDS)
ATTRIBUTES = Column("attributes", "jsonb", lambda r, _: json.dumps(json_value(r)))
READERS = Column("readers", "int8[]", readers, ("{{1,2},{3,1}}", f"{{{-(2**63)}}}"))
TOPICS = Column("topics", "varchar[]", topics, operator_class="winnow.text_ops(language='english')")
DETAILS = Column("details", "jsonb", details, operator_class="winnow.text_ops(stopwords='the,of')")
COLUMNS = (*SCALARS, TAGS, READERS, ATTRIBUTES, TOPICS, DETAILS)

# Values at the edges of each type, for comparisons with a column of another.
EDGES = {
    "int2": (0, 1, 5, -(2**15), 2**15 - 1),
    "int4": (0, 2, 10, 2**15, -(2**31), 2**31 - 1, 2**24 + 1),
    "int8": (3, 2**31, -(2**31) - 1, 2**53 + 1, 2**63 - 1, -(2**63)),
    "float4": (*LIMITS, "NaN", "0.1", "-0", "2.5", "3"),
    "float8": (*LIMITS, "NaN", "0.1", "-0", "2.5", "3", "1e300", "2.5000000001", 2**53, 2**63),
    "numeric": (*LIMITS, "NaN", "0.1", "10.5", "-0.5", "3.000", 2**53 + 1, 2**63, "1e30"),
}
