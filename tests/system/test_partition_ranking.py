"""Partitions share their word counts, and each has its own index's k1 and b."""

import random

import pytest
from psycopg import errors

from tests.system.plans import rows_in_every_plan

PARAMETERS = ["k1=1.2", "k1=3, b=0.25", "k1=0.3, b=1"]
SEARCH = "body ||| 'w1 w2 w7'"


@pytest.fixture
def expected(db):
    """Each row's score in a plain table of all the rows, with its partition's parameters."""
    rng = random.Random(1)
    texts = [
        " ".join(f"w{rng.randrange(20)}" for _ in range(rng.randrange(30))) for _ in range(900)
    ]
    db.execute("CREATE TABLE t (id int, part int, body text) PARTITION BY LIST (part)")
    for part in range(3):
        db.execute(f"CREATE TABLE t{part} PARTITION OF t FOR VALUES IN ({part})")
    db.execute(
        "INSERT INTO t SELECT n, n %% 3, b FROM unnest(%s::text[]) WITH ORDINALITY u (b, n)",
        [texts],
    )
    scores = {}
    for part, options in enumerate(PARAMETERS):
        db.execute(f"CREATE TABLE all{part} AS TABLE t")
        for table in (f"t{part}", f"all{part}"):
            db.execute(
                f"CREATE INDEX ON {table} USING winnow (body winnow.text_ops({options}), id)"
            )
        query = f"SELECT id, winnow.score(id) FROM all{part} WHERE {SEARCH} AND part = {part}"
        scores |= dict(db.rows(query))
    return scores


def test_a_row_is_ranked_by_its_own_partition_in_every_plan(db, expected):
    query = f"SELECT id, winnow.score(id) FROM t WHERE {SEARCH}"
    assert dict(rows_in_every_plan(db, query)) == expected
    best = sorted(expected.items(), key=lambda row: (-row[1], row[0]))
    assert rows_in_every_plan(db, f"{query} ORDER BY 2 DESC, 1 LIMIT 20") == best[:20]
    pruned = rows_in_every_plan(db, f"{query} AND part = 2 ORDER BY 2 DESC, 1 LIMIT 5")
    assert pruned == [row for row in best if row[0] % 3 == 2][:5]


def test_a_row_is_ranked_by_its_own_partition_wherever_it_is_scored(db, connect, expected):
    db.execute("CREATE VIEW guarded WITH (security_barrier) AS TABLE t")
    for query in (
        f"SELECT id, winnow.score(id) FROM t WHERE {SEARCH}",
        f"SELECT id, winnow.score(id) FROM (TABLE t ORDER BY id OFFSET 0) s WHERE {SEARCH}",
        f"SELECT id, winnow.score(id) FROM guarded WHERE {SEARCH}",
        f"SELECT id, winnow.score(body, winnow.match('w1 w2 w7')) FROM t WHERE {SEARCH}",
        f"DELETE FROM t WHERE {SEARCH} RETURNING id, winnow.score(id)",
    ):
        for session in (db, connect()):
            with session.transaction(force_rollback=True):
                assert dict(session.rows(query)) == expected, query


def test_a_text_that_stands_for_rows_of_several_partitions_is_refused(db, expected):
    score = "SELECT winnow.score(body, winnow.match('w1'))"
    for rest in ("FROM (SELECT DISTINCT body FROM t) s", "FROM t GROUP BY ROLLUP (body)"):
        with pytest.raises(errors.FeatureNotSupported):
            db.execute(f"{score} {rest}")
