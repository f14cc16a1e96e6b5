"""The settings that steer a search into each kind of plan, and the sign of it in EXPLAIN."""

from contextlib import contextmanager


def off(*names):
    return dict.fromkeys(names, "off")


PUSHDOWN, SEQUENTIAL, BITMAP = "winnow.enable_pushdown", "enable_seqscan", "enable_bitmapscan"
PLAIN = ("enable_indexscan", "enable_indexonlyscan")
PLANS = {
    "sequential": off(PUSHDOWN, BITMAP, *PLAIN) | {"max_parallel_workers_per_gather": 0},
    "custom": off(SEQUENTIAL, BITMAP, *PLAIN),
    "plain": off(PUSHDOWN, SEQUENTIAL, BITMAP),
    "bitmap": off(PUSHDOWN, SEQUENTIAL, *PLAIN),
}
SIGNS = {
    "sequential": ("Seq Scan",),
    "custom": ("Custom Scan (Winnow",),
    "plain": ("Index Scan using", "Index Only Scan using"),
    "bitmap": ("Bitmap Index Scan",),
}


@contextmanager
def steered(db, plan):
    db.execute("LOAD 'pg_winnow'")
    with db.settings(PLANS[plan]):
        yield


def rows_through(db, plan, query, parameters=None):
    """Fails unless that kind of plan is the one that runs."""
    with steered(db, plan):
        explained = db.plan(query, parameters)
        assert any(sign in explained for sign in SIGNS[plan]), explained
        return db.rows(query, parameters)


def rows_in_every_plan(db, query, parameters=None):
    """The rows of a query that has one right order, or none that matters."""
    arranged = list if "ORDER BY" in query else lambda rows: sorted(rows, key=repr)
    found = {plan: arranged(rows_through(db, plan, query, parameters)) for plan in PLANS}
    for plan, rows in found.items():
        assert rows == found["sequential"], plan
    return found["sequential"]
