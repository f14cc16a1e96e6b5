"""The table access method winnow_columnar, against a heap with the same rows."""

import random
import statistics
import time

from contrib.bench.corpus import COLUMNS, copy_corpus
from contrib.bench.processes import memory_of
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import INDEX_COLUMNS, WORKLOADS
from contrib.bench.timing import WrongAnswer, shared

_TABLES = {"scratch.heap": "heap", "scratch.packed": "winnow_columnar"}
_MONTH = """"time" >= '2019-03-01' AND "time" < '2019-04-01'"""
_SERIAL = {"max_parallel_workers_per_gather": "0"}
_VACUUMS = 10

# Each call has keys of its own, so that the backend's cache of groups does not flatter it.
_TIME_FETCHES = """
CREATE FUNCTION scratch.fetch_{name}(keys bigint[]) RETURNS float8 LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  started timestamptz := clock_timestamp();
  fetched record;
BEGIN
  FOR fetched IN SELECT * FROM scratch.{name} WHERE id = ANY(keys) LOOP END LOOP;
  RETURN extract(epoch FROM clock_timestamp() - started) * 1e6;
END $$"""


def _size(run: Run, table: str) -> int:
    return int(run.session.value("SELECT pg_table_size(%s)", [table]))


def _load(run: Run, table: str, rows: int) -> tuple[float, int]:
    """Seconds, and the kB that the backend's memory grew by at its peak."""
    run.session.execute(f"DROP TABLE IF EXISTS {table}")
    run.session.execute(f"CREATE TABLE scratch.items ({COLUMNS}) USING {_TABLES[table]}")
    with run.cluster.connect() as session:
        session.execute("SET search_path = scratch; TABLE items")
        before, started = memory_of(session.info.backend_pid, "VmPeak"), time.monotonic()
        copy_corpus(session, run.options.data, rows)
        seconds = time.monotonic() - started
        grown = memory_of(session.info.backend_pid, "VmPeak") - before
    run.session.execute(f"ALTER TABLE scratch.items RENAME TO {table.split('.')[1]}")
    return seconds, grown >> 10


def _scan_millis(run: Run, query: str) -> list[float]:
    times, answers = [], []
    with run.session.settings(_SERIAL):
        for table in _TABLES:
            answers.append(run.session.value(query.format(table)))
            explain = f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {query.format(table)}"
            times.append(min(run.session.value(explain)[0]["Execution Time"] for _ in range(3)))
    if answers[0] != answers[1]:
        raise WrongAnswer(f"{query} gives {answers}")
    return times


def _fetch_millis(run: Run) -> list[float]:
    times = []
    for table in _TABLES:
        name, generator = table.split(".")[1], random.Random(0)
        run.session.execute(_TIME_FETCHES.format(name=name))
        keys = [generator.sample(range(1, run.rows + 1), 10) for _ in range(600)]
        micros = [run.session.value(f"SELECT scratch.fetch_{name}(%s)", [ten]) for ten in keys]
        times.append(statistics.median(micros[300:]) / 1000)
    return times


def _search_millis(run: Run, name: str) -> list[float]:
    workload = WORKLOADS[name]
    queries = run.queries(*workload.lengths)
    sides = [run.time(workload.ours.on(table), queries) for table in _TABLES]
    return [side.mean() / 1000 for side in shared(*sides)]


def columnar(run: Run, out: Section) -> None:
    """The corpus in a columnar table and in a heap, loaded by COPY and vacuumed. Scans are serial,
    and the best of three."""
    _, smaller_load = _load(run, "scratch.packed", run.rows // 4)
    loads = [_load(run, table, run.rows) for table in _TABLES]
    figures = {
        "COPY, s": [seconds for seconds, _ in loads],
        "size, MB": [_size(run, table) / 1e6 for table in _TABLES],
    }
    for table in _TABLES:
        run.session.execute(f"CREATE UNIQUE INDEX ON {table} (id)")
        run.session.execute(f"VACUUM (FREEZE, ANALYZE) {table}")
    figures |= {
        "sum(score), ms": _scan_millis(run, "SELECT sum(score) FROM {}"),
        "one month, ms": _scan_millis(run, "SELECT sum(score) FROM {} WHERE " + _MONTH),
        "text scan, ms": _scan_millis(run, "SELECT count(*) FROM {} WHERE text LIKE '%zebra%'"),
        "ten rows by key, ms": _fetch_millis(run),
    }
    for table in _TABLES:
        run.session.execute(f"CREATE INDEX ON {table} USING winnow ({INDEX_COLUMNS})")
    figures["filtered count, ms"] = _search_millis(run, "filtered_count")
    figures["top-10, ms"] = _search_millis(run, "top")

    rows: list[list[Cell]] = [[name, *pair] for name, pair in figures.items()]
    out.table(("", "heap", "columnar"), rows)
    ratio = {name.split(",")[0]: ours / heap for name, (heap, ours) in figures.items()}
    out.goal("size after COPY, of a heap's", 100 * ratio["size"], "≤", 50, "%")
    out.goal("sum(score), faster than a heap", 1 / ratio["sum(score)"], "≥", 1.5)
    out.goal("sum(score) of one month, faster than a heap", 1 / ratio["one month"], "≥", 10)
    out.goal("ten whole rows by key", figures["ten rows by key, ms"][1], "≤", 1, " ms")
    limits = {"ten rows by key": 8, "filtered count": 1.1, "top-10": 1.5, "COPY": 5, "text scan": 4}
    for name, limit in limits.items():
        out.goal(f"{name}, time against a heap's", ratio[name], "≤", limit)
    growth = (loads[1][1] - smaller_load) / 1024
    out.notes.append(f"The loading backend grew by {loads[1][1]:,} kB.")
    out.goal("memory of a load, beyond that of a quarter of it", growth, "≤", 16, " MB")


def paced_inserts(run: Run, out: Section) -> None:
    """The size of a columnar table that is given one row a transaction, against a heap's. A VACUUM
    after each tenth of the rows stands for autovacuum."""
    step = run.write_rows // _VACUUMS
    for table, method in _TABLES.items():
        run.session.execute(
            f"CREATE TABLE {table} ({COLUMNS}) USING {method} WITH (autovacuum_enabled = off)"
        )
    shares, rows = [], []
    for turn in range(_VACUUMS):
        run.session.execute(f"""
            DO $$ DECLARE item items; BEGIN
              FOR item IN SELECT * FROM items WHERE id > {turn * step} AND id <= {(turn + 1) * step}
              LOOP
                SET LOCAL synchronous_commit = off;
                INSERT INTO scratch.heap VALUES (item.*);
                INSERT INTO scratch.packed VALUES (item.*);
                COMMIT;
              END LOOP;
            END $$""")
        run.session.execute(f"VACUUM {', '.join(_TABLES)}")
        heap, ours = (_size(run, table) for table in _TABLES)
        shares.append(100 * ours / heap)
        rows.append([turn + 1, heap / 1e6, ours / 1e6, shares[-1]])
    out.table(("after VACUUM", "heap, MB", "columnar, MB", "%"), rows)
    out.notes.append(f"The peak was {max(shares):.0f}% of the heap's size at the time.")
    out.goal("size after paced inserts, of a heap's", shares[-1], "≤", 70, "%")
