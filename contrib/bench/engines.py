"""Gives each engine a table of its own, and builds its indexes or finds the kept ones."""

import time
from dataclasses import dataclass
from pathlib import Path

from contrib.bench.corpus import COLUMNS, copy_corpus
from contrib.bench.lucene import Lucene
from contrib.bench.statements import GIN, INDEX_COLUMNS, TEXTSEARCH, WINNOW
from contrib.sandbox import Session

TABLES = {WINNOW: "items", GIN: "items_gin", TEXTSEARCH: "items_bm25"}

_INDEXES = {
    WINNOW: {"items_winnow": f"USING winnow ({INDEX_COLUMNS})"},
    GIN: {
        "items_gin_tsv": "USING gin (tsv)",
        "items_gin_score": "(score)",
        "items_gin_time": '("time" DESC NULLS LAST)',
        "items_gin_source": "(source)",
    },
    TEXTSEARCH: {"items_bm25_text": "USING bm25 (text) WITH (text_config = 'english')"},
}


@dataclass(frozen=True)
class Build:
    seconds: float
    size: int
    version: str
    kept: bool = False  # measured by an earlier run


def seconds_to(session: Session, *statements: str) -> float:
    started = time.monotonic()
    for statement in statements:
        session.execute(statement)
    return time.monotonic() - started


def size_of(session: Session, relation: str) -> int:
    return int(session.value("SELECT pg_table_size(%s)", [relation]))


def load_corpus(session: Session, data: Path, rows: int | None) -> None:
    """Also starts pg_winnow afresh: the install script or the format may have changed."""
    session.execute("""
        DROP SCHEMA IF EXISTS scratch CASCADE;
        DROP EXTENSION pg_winnow CASCADE;
        CREATE EXTENSION pg_winnow;
        CREATE EXTENSION IF NOT EXISTS pg_prewarm;
        CREATE TABLE IF NOT EXISTS loaded (row_limit bigint);
        CREATE TABLE IF NOT EXISTS builds
            (engine text PRIMARY KEY, seconds float8, size bigint, version text)""")
    if limits := session.column("SELECT row_limit FROM loaded"):
        if limits != [rows]:
            advice = f"with --rows {limits[0]}" if limits[0] else "without --rows"
            raise SystemExit(f"The kept cluster was loaded {advice}. Keep this run elsewhere.")
        return
    print("Loading the corpus", flush=True)
    with session.transaction():
        session.execute(f"CREATE TABLE items ({COLUMNS})")
        copy_corpus(session, data, rows)
        session.execute("ALTER TABLE items ADD PRIMARY KEY (id)")
        session.execute("INSERT INTO loaded VALUES (%s)", [rows])
    session.execute("VACUUM (FREEZE, ANALYZE) items")


def _copy_table(session: Session, engine: str) -> None:
    table = TABLES[engine]
    if session.value("SELECT to_regclass(%s)", [table]):
        return
    with session.transaction():
        session.execute(f"CREATE TABLE {table} (LIKE items INCLUDING INDEXES)")
        if engine == GIN:
            session.execute("""
                ALTER TABLE items_gin
                    ADD tsv tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED,
                    ALTER tsv SET STATISTICS 1000""")
        else:
            session.execute("CREATE EXTENSION IF NOT EXISTS pg_textsearch")
        session.execute(f"INSERT INTO {table} SELECT * FROM items ORDER BY id")
    session.execute(f"VACUUM (FREEZE, ANALYZE) {table}")


def build_indexes(session: Session, engine: str) -> Build:
    _copy_table(session, engine)
    table, indexes = TABLES[engine], _INDEXES[engine]
    session.execute(f"DROP INDEX IF EXISTS {', '.join(indexes)}")
    session.execute("SELECT pg_prewarm(%s)", [table])
    statements = (f"CREATE INDEX {name} ON {table} {rest}" for name, rest in indexes.items())
    # GIN builds faster with the default memory than with more.
    with session.settings({"maintenance_work_mem": "64MB"} if engine == GIN else {}):
        seconds = seconds_to(session, *statements)
    size = sum(size_of(session, index) for index in indexes)
    if engine == TEXTSEARCH:
        session.execute("SELECT bm25_force_merge('items_bm25_text')")
        size = min(size, size_of(session, "items_bm25_text"))  # a merge may leave free pages
    version = session.column("SELECT extversion FROM pg_extension WHERE extname = %s", [engine])
    return Build(seconds, size, "".join(version))


def build_baseline(session: Session, engine: str, lucene: Lucene | None, again: bool) -> Build:
    if again:
        session.execute("DELETE FROM builds WHERE engine = %s", [engine])
    for row in session.rows(
        "SELECT seconds, size, version FROM builds WHERE engine = %s", [engine]
    ):
        return Build(row[0], row[1], row[2], kept=True)
    print(f"Building {engine}", flush=True)
    build = Build(*lucene.build(session)) if lucene else build_indexes(session, engine)
    values = [engine, build.seconds, build.size, build.version]
    session.execute("INSERT INTO builds VALUES (%s, %s, %s, %s)", values)
    return build


def warm(session: Session, table: str) -> None:
    """Reads a table, its TOAST and its indexes into shared buffers."""
    session.execute(
        """SELECT pg_prewarm(oid) FROM (
               SELECT oid FROM pg_class WHERE oid = %(table)s::regclass
               UNION SELECT reltoastrelid FROM pg_class WHERE oid = %(table)s::regclass
               UNION SELECT indexrelid FROM pg_index WHERE indrelid = %(table)s::regclass) AS parts
           WHERE oid <> 0""",
        {"table": table},
    )
