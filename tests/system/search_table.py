"""A small table with every kind of sort key, and a search scan compared with a plain plan."""

import random
from datetime import UTC, datetime, timedelta
from typing import Any

from contrib.sandbox import Session

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "ibis", "jay", "running", "runs"]
SOURCES = ["alpha", "Beta", "beta", "Gamma", "delta", "", "éclair", "Zulu", None]
MOODS = ["sad", "calm", "glad", None]

COLUMNS = """(id int NOT NULL, body text, title text, votes int, rating float8, at timestamptz,
    source text COLLATE "en-x-icu", mood mood, price numeric, outside int)"""
INDEXED = """(body winnow.text_ops(language='english'), title, votes, rating, at,
    source winnow.keyword_ops, mood, price)"""

PLAIN_PLAN = {
    "winnow.enable_pushdown": "off",
    "enable_indexscan": "off",
    "enable_bitmapscan": "off",
    "enable_seqscan": "on",
}
# On tables this small the planner is often right to prefer its own scans.
SEARCH_PLAN = {"enable_indexscan": "off", "enable_bitmapscan": "off", "enable_seqscan": "off"}

START = datetime(2020, 1, 1, tzinfo=UTC)


def create_types(db: Session) -> None:
    # The labels' OIDs are out of order.
    db.execute("CREATE TYPE mood AS ENUM ('sad', 'glad')")
    db.execute("ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'")


def load(db: Session, table: str, ids: range, seed: int) -> None:
    """Adds rows whose times are about an hour apart, and nearly in order."""
    rng = random.Random(seed)

    def or_null(value: object) -> object:
        return None if rng.random() < 0.05 else value

    def words(most: int) -> object:
        weights = [1 / (rank + 1) ** 1.5 for rank in range(len(WORDS))]
        return or_null(" ".join(rng.choices(WORDS, weights, k=rng.randint(0, most))))

    with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for number in ids:
            copy.write_row(
                (
                    number,
                    words(6),
                    words(2),
                    or_null(rng.randint(-1, 30)),
                    or_null(rng.choice([rng.uniform(-5, 5), 0.0, 1.5, float("nan")])),
                    or_null(START + timedelta(hours=number + rng.randint(0, 20))),
                    rng.choice(SOURCES),
                    rng.choice(MOODS),
                    or_null(f"{rng.uniform(-50, 50):.{rng.randint(0, 2)}f}"),
                    rng.randrange(100),
                )
            )


def search_nodes(db: Session, query: str, options: str = "ANALYZE") -> list[dict[str, Any]]:
    nodes = db.plan_nodes(query, options=options)
    return [node for node in nodes if node.get("Custom Plan Provider") == "Winnow Search"]


def plain_rows(db: Session, query: str) -> list[Any]:
    with db.settings(PLAIN_PLAN):
        return db.rows(query)


def assert_same_as_plain(db: Session, query: str, reference: str | None = None) -> None:
    """The query runs a search scan, and gives what `reference`, or itself, gives without one."""
    with db.settings(SEARCH_PLAN):
        assert search_nodes(db, query, "VERBOSE"), db.plan(query)
        found = db.rows(query)
    # Compared as text, in which NaN equals NaN.
    assert list(map(repr, found)) == list(map(repr, plain_rows(db, reference or query))), query
