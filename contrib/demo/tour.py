"""Indexes the table `items`, and shows searches of it with their rows, times and plans."""

import re
import textwrap
import time
from collections import Counter

from psycopg.sql import Literal

from contrib.demo.web.search import Layout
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


def _common_word(session: Session, text: str) -> str:
    """A word of the first rows that the index knows, so not a stop word."""
    sample = session.column(f"SELECT left({text}, 1000) FROM items WHERE {text} <> '' LIMIT 200")
    counts = Counter(re.findall(r"\w{1,30}", " ".join(sample).lower()))
    for word in sorted(counts, key=lambda word: (len(word) < 4, -counts[word])):
        literal = Literal(word).as_string(session)
        if session.value(f"SELECT EXISTS (SELECT FROM items WHERE {text} ||| {literal})"):
            return literal
    return "'word'"


def searches_of(session: Session, layout: Layout) -> dict[str, str]:
    """Like SEARCHES, for a table that has other columns."""

    def quoted(name: str) -> str:
        return str(session.value("SELECT quote_ident(%s)", [name]))

    text = quoted(layout.texts[0])
    shown = f"winnow.snippet({text}, '[', ']', 60, escape_html => false)"
    matches = f"FROM items\nWHERE {text} ||| {_common_word(session, text)}"
    searches = {"Rank": f"SELECT winnow.score({text}), {shown} {matches} ORDER BY 1 DESC LIMIT 10"}
    if layout.time:
        order = "ORDER BY 1 DESC NULLS LAST LIMIT 10"
        searches["Newest first"] = f"SELECT {quoted(layout.time)}, {shown} {matches} {order}"
    facets = "".join(f", winnow.facet({quoted(name)}, 3)" for name in layout.facets[:1])
    return searches | {"Count": f"SELECT count(*){facets} {matches}"}


def index_items(session: Session, columns: str) -> None:
    session.execute("VACUUM ANALYZE items")
    rows = session.value("SELECT count(*) FROM items")
    statement = f"CREATE INDEX ON items\nUSING winnow ({columns})"
    _announce(f"Index {rows:,} rows", statement)
    seconds = _milliseconds(session, statement) / 1000
    size = session.value("""
        SELECT pg_size_pretty(pg_relation_size(indexrelid)) FROM pg_index
        WHERE indrelid = 'items'::regclass AND NOT indisprimary""")
    print(f"Time: {seconds:.1f} s. Size: {size}.")


def show_searches(cluster: Cluster, session: Session, searches: dict[str, str]) -> None:
    for title, statement in searches.items():
        _announce(title, statement)
        print(cluster.client("psql", "-X", "-c", statement).rstrip())
        best = min(_milliseconds(session, statement) for _ in range(_RUNS))
        print(f"Time: {best:.2f} ms, with planning and the round trip (best of {_RUNS})\n")
        plan = session.plan(statement, options="ANALYZE, BUFFERS OFF, COSTS OFF, TIMING OFF")
        print(textwrap.indent(plan, "    "))
