"""Getting rows into an index: parallel builds, COPY, single inserts and crowds of writers."""

import re
from concurrent.futures import ThreadPoolExecutor

from contrib.bench.engines import seconds_to, size_of
from contrib.bench.processes import MERGE_WORKERS, meanwhile, memory_of, wait_for_merges
from contrib.bench.report import Section
from contrib.bench.run import Run
from contrib.bench.statements import GIN, INDEX_COLUMNS, TEXT_COLUMN, WINNOW
from contrib.sandbox import Session

_BUILD_MEMORY_MB = 256


def _watched_build(run: Run, workers: int) -> tuple[int, float, float]:
    """The processes seen, the seconds taken, and the peak of their private memory in MB."""
    processes, peak = 1, 0
    with run.cluster.connect() as session, session.transaction(force_rollback=True):
        session.execute(f"SET maintenance_work_mem = '{_BUILD_MEMORY_MB}MB'")
        session.execute(f"SET max_parallel_maintenance_workers = {workers}")
        leader = session.info.backend_pid

        def watch(watcher: Session) -> float:
            nonlocal processes, peak
            team = "SELECT pid FROM pg_stat_activity WHERE %s IN (pid, leader_pid)"
            pids = watcher.column(team, [leader])
            processes = max(processes, len(pids))
            peak = max(peak, sum(memory_of(pid, "RssAnon") for pid in pids))
            return 0.05

        with meanwhile(run.cluster, watch):
            seconds = seconds_to(session, f"CREATE INDEX ON items USING winnow ({INDEX_COLUMNS})")
    return processes, seconds, peak / 2**20


def parallel_build(run: Run, out: Section) -> None:
    """The corpus, with and without a worker. Private memory is sampled every 50 ms."""
    out.notes.append(f"`maintenance_work_mem` is {_BUILD_MEMORY_MB} MB.")
    run.session.execute("SELECT pg_prewarm('items')")
    serial, parallel = _watched_build(run, 0), _watched_build(run, 1)
    out.table(("processes", "seconds", "peak MB"), (serial, parallel))
    out.goal("build with one worker: faster than serial", serial[1] / parallel[1], "≥", 1.7)
    out.goal("build: peak memory", max(serial[2], parallel[2]), "≤", _BUILD_MEMORY_MB, " MB")


def copy(run: Run, out: Section) -> None:
    """The whole corpus, from a file on the server. Merges that COPY leaves running are timed."""
    session, file = run.session, run.cluster.directory / "items.tsv"
    session.execute(f"COPY items TO '{file}'")
    load = f"COPY scratch.items FROM '{file}'"
    index = f"CREATE INDEX items_winnow ON scratch.items USING winnow ({INDEX_COLUMNS})"
    rows = []
    for title, steps in (("COPY, then CREATE INDEX", (load, index)), ("indexed", (index, load))):
        session.execute("CREATE TABLE scratch.items (LIKE items) WITH (autovacuum_enabled = off)")
        seconds = seconds_to(session, *steps) + wait_for_merges(session)
        rows.append((title, seconds, size_of(session, "scratch.items_winnow") / 1e6))
        session.execute("DROP TABLE scratch.items")
    file.unlink()
    out.table(("load", "seconds", "index MB"), rows)
    out.goal("COPY into an index: time of COPY, then build", rows[1][1] / rows[0][1], "≤", 3)
    out.goal("COPY into an index: size of a fresh build", rows[1][2] / rows[0][2], "≤", 2)


def _insert_singly(table: str, condition: str = "true") -> str:
    return f"""
        DO $$ DECLARE item scratch.items; BEGIN
            FOR item IN SELECT * FROM scratch.items WHERE {condition} LOOP
                INSERT INTO {table} VALUES (item.*);
                COMMIT;
            END LOOP;
        END $$"""


def inserts(run: Run, out: Section) -> None:
    """One row a transaction, from a loop in the server, into an empty table with only the text
    indexed. GIN indexes an expression, so it logs no stored tsvector. Merges count."""
    session, rows = run.session, max(1, run.write_rows // 4)
    run.scratch_table(rows, indexed=False)
    out.notes.append(f"{rows:,} rows.")
    indexes = {"no index": "", WINNOW: f"winnow ({TEXT_COLUMN})"}
    if GIN in run.options.peers:
        indexes[GIN] = "gin (to_tsvector('english', text))"
    rate, wal = {}, {}
    for engine, index in indexes.items():
        session.execute("CREATE TABLE scratch.target (LIKE items) WITH (autovacuum_enabled = off)")
        if index:
            session.execute(f"CREATE INDEX ON scratch.target USING {index}")
        start = session.value("SELECT pg_current_wal_insert_lsn()")
        seconds = seconds_to(session, _insert_singly("scratch.target")) + wait_for_merges(session)
        logged = session.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [start])
        rate[engine], wal[engine] = rows / seconds, float(logged) / rows
        session.execute("DROP TABLE scratch.target")
    out.table(("index", "rows a second", "WAL bytes a row"), ((e, rate[e], wal[e]) for e in rate))
    faster, leaner = (
        (rate[WINNOW] / rate[GIN], wal[WINNOW] / wal[GIN]) if GIN in rate else (None,) * 2
    )
    out.goal("single-row inserts: faster than GIN", faster, ">", 1)
    out.goal("WAL a row: of GIN's", leaner, "<", 1)


def _indexed_table(session: Session, name: str) -> str:
    session.execute(f"""
        CREATE TABLE scratch.{name} (LIKE items);
        CREATE INDEX ON scratch.{name} USING winnow ({INDEX_COLUMNS})""")
    return f"scratch.{name}"


def _many_writers(run: Run, writers: int, rows: int) -> float:
    table = _indexed_table(run.session, "busy")
    sessions = [run.cluster.connect() for _ in range(writers)]

    def write(number: int) -> float:
        with sessions[number] as session:
            return seconds_to(session, _insert_singly(table, f"id % {writers} = {number}"))

    with ThreadPoolExecutor(writers) as pool:
        seconds = max(pool.map(write, range(writers)))
    if (stored := run.session.value(f"SELECT count(*) FROM {table}")) != rows:
        raise RuntimeError(f"{writers} writers stored {stored} rows of {rows}")
    run.session.execute(
        "SELECT winnow.verify(indexrelid) FROM pg_index WHERE indrelid = %s::regclass", [table]
    )
    return seconds


def _many_indexes(run: Run, indexes: int, each: int) -> float:
    tables = [_indexed_table(run.session, f"small_{number}") for number in range(indexes)]
    fill = "INSERT INTO {} SELECT * FROM scratch.items WHERE id <= {}"
    return seconds_to(run.session, *(fill.format(table, each) for table in tables))


def crowd(run: Run, out: Section) -> None:
    """Many connections insert single rows into one index; then many small indexes are filled.
    Merge workers are counted every 20 ms, and errors are read from the server's log."""
    rows = max(1, run.write_rows // 4)
    writers, indexes = (max(2, min(most, run.write_rows // 200)) for most in (200, 1000))
    each = min(200, rows)
    run.scratch_table(rows, indexed=False)
    offset = run.cluster.log_file.stat().st_size
    workers = [0]

    def watch(session: Session) -> float:
        workers.append(session.value(MERGE_WORKERS))
        return 0.02

    with meanwhile(run.cluster, watch):
        results = (
            (f"{writers} writers", rows, _many_writers(run, writers, rows)),
            (f"{indexes:,} indexes", indexes * each, _many_indexes(run, indexes, each)),
        )
        wait_for_merges(run.session)
    out.table(("crowd", "rows", "seconds"), results)
    errors = re.findall(
        r"(?:ERROR|FATAL|PANIC): +(?!canceling autovacuum)", run.cluster.log(offset)
    )
    out.goal(f"{writers} writers, {indexes:,} indexes: errors", len(errors), "≤", 0, "")
    slots = int(run.session.value("SHOW max_worker_processes")) - 1  # the replication launcher's
    out.notes.append(f"At most {max(workers)} of {slots} worker slots were taken.")
    out.goal("worker slots that merges left free", slots - max(workers), "≥", 1, "")
