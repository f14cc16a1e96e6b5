"""Indexes the table `items`, and shows searches of it with their rows, times and plans."""

import textwrap
import time

from contrib.bench.statements import INDEX_COLUMNS
from contrib.sandbox import Cluster, Session

SEARCHES = {
    "Filter and rank": """
        SELECT id, winnow.score(id), left(text, 64) AS text FROM items
        WHERE text ||| 'memory leak' AND score > 10 ORDER BY 2 DESC LIMIT 10""",
    "Newest first": """
        SELECT id, "time", left(text, 50) AS text FROM items
        WHERE text ||| 'memory leak' ORDER BY "time" DESC NULLS LAST LIMIT 10""",
    "Count": """
        SELECT count(*) FROM items WHERE text ||| 'memory leak' AND score > 10""",
}
_RUNS = 5


def _milliseconds(session: Session, statement: str) -> float:
    started = time.perf_counter()
    session.execute(statement)
    return 1000 * (time.perf_counter() - started)


def _announce(title: str, statement: str) -> None:
    print(f"\n-- {title}\n{textwrap.dedent(statement).strip()};", flush=True)


def index_items(session: Session) -> None:
    session.execute("ALTER TABLE items ADD PRIMARY KEY (id)")
    session.execute("VACUUM ANALYZE items")
    rows = session.value("SELECT count(*) FROM items")
    statement = f"CREATE INDEX ON items\nUSING winnow ({INDEX_COLUMNS})"
    _announce(f"Index {rows:,} rows", statement)
    seconds = _milliseconds(session, statement) / 1000
    size = session.value("""
        SELECT pg_size_pretty(pg_relation_size(indexrelid)) FROM pg_index
        WHERE indrelid = 'items'::regclass AND NOT indisprimary""")
    print(f"Time: {seconds:.1f} s. Size: {size}.")


def show_searches(cluster: Cluster, session: Session) -> None:
    for title, statement in SEARCHES.items():
        _announce(title, statement)
        print(cluster.client("psql", "-X", "-c", statement).rstrip())
        best = min(_milliseconds(session, statement) for _ in range(_RUNS))
        print(f"Time: {best:.2f} ms, with planning and the round trip (best of {_RUNS})\n")
        plan = session.plan(statement, options="ANALYZE, BUFFERS OFF, COSTS OFF, TIMING OFF")
        print(textwrap.indent(plan, "    "))
