"""How time and memory grow from the corpus to a table of ten times its rows."""

from dataclasses import replace

from contrib.bench import enlargement
from contrib.bench.corpus import read_lines
from contrib.bench.engines import seconds_to, size_of
from contrib.bench.processes import meanwhile, memory_of
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import INDEX_COLUMNS, WORKLOADS
from contrib.bench.timing import Timer, Timings, shared
from contrib.sandbox import Session

_TABLE, _INDEX = "items_tenfold", "items_tenfold_winnow"
_LIMITS = {"top": 4, "filtered_count": 11, "or_count": 11, "and_count": 11}
_SERIAL = {"max_parallel_workers_per_gather": "0"}  # or only the larger table would get workers
_SAMPLE = 40


def _load(run: Run) -> None:
    """A kept cluster keeps the table."""
    session = run.session
    if not session.value("SELECT to_regclass(%s)", [_TABLE]):
        print("Enlarging the corpus", flush=True)
        with session.transaction():
            options = "autovacuum_enabled = off"
            session.execute(f"CREATE TABLE {_TABLE} ({enlargement.COLUMNS}) WITH ({options})")
            with session.cursor().copy(f"COPY {_TABLE} FROM STDIN (FREEZE)") as stream:
                for copy in range(10):
                    lines = read_lines(run.options.data, run.options.rows)
                    for batch in enlargement.copy_of(lines, copy, copy * run.rows + 1):
                        stream.write(batch)
    session.execute(f"VACUUM (ANALYZE) {_TABLE}")


def _build(run: Run) -> tuple[float, float]:
    """The seconds taken, and the peak of private memory in MB."""
    run.session.execute(f"DROP INDEX IF EXISTS {_INDEX}; SELECT pg_prewarm('{_TABLE}', 'read')")
    sizes = []
    with run.cluster.connect() as session:
        pid = session.info.backend_pid

        def watch(_: Session) -> float:
            sizes.append(memory_of(pid, "RssAnon"))
            return 0.05

        with meanwhile(run.cluster, watch):
            create = f"CREATE INDEX {_INDEX} ON {_TABLE} USING winnow ({INDEX_COLUMNS})"
            seconds = seconds_to(session, create)
    return seconds, max(sizes) / 2**20


def _backend_megabytes(run: Run, table: str) -> float:
    """The most private memory that a new backend holds while it runs a sample of each workload."""
    with run.cluster.connect() as session:
        session.execute("LOAD 'pg_winnow'")
        timer, pid = Timer(session, 0), session.info.backend_pid
        not_private = memory_of(pid, "VmSize") - memory_of(pid, "RssAnon")
        for workload in map(WORKLOADS.__getitem__, _LIMITS):
            with timer.prepared(workload.ours.on(table), _SERIAL):
                for query in run.queries(*workload.lengths)[:_SAMPLE]:
                    session.execute(timer.execution(query))
        return (memory_of(pid, "VmPeak") - not_private) / 2**20


def _mean_micros(run: Run, name: str) -> list[float]:
    """Both tables are timed now, so that the machine is in the same state for both."""
    queries = run.queries(*WORKLOADS[name].lengths)
    small = replace(WORKLOADS[name].ours, settings=_SERIAL)
    large = small.on(_TABLE)
    if plan := run.timer.slow_plan(large, queries[0]):
        run.section.slow_plans.append(plan)
    run.timer.check(large, queries[:_SAMPLE])
    sides = shared(*(run.timer.time(statement, queries) for statement in (small, large)))
    return list(map(Timings.weighted_mean if name == "top" else Timings.mean, sides))


def tenfold(run: Run, out: Section) -> None:
    """The corpus, and a table of ten times its rows that is [made from it](#the-larger-table).
    Times are means, weighted for top-10, with no parallel query."""
    _load(run)
    small = run.build()
    seconds, peak = _build(run)
    run.session.execute(f"SELECT pg_prewarm('{_INDEX}'), pg_prewarm('items_winnow')")
    size = size_of(run.session, _INDEX) / 1e6
    out.notes.append(
        f"Its {10 * run.rows:,} rows take {seconds:.1f} s and {size:,.0f} MB to index."
    )
    rows: list[list[Cell]] = []
    for name, limit in _LIMITS.items():
        title, (before, after) = WORKLOADS[name].title, _mean_micros(run, name)
        rows.append([f"{title}, µs", before, after])
        out.goal(f"tenfold {title}: time on the corpus", after / before, "≤", limit)
    before, after = (_backend_megabytes(run, table) for table in ("items", _TABLE))
    rows.append(["a searching backend's memory, MB", before, after])
    out.table(("", "corpus", "tenfold"), rows)
    out.goal("tenfold build: time on the corpus", seconds / small.seconds, "≤", 11)
    out.goal("tenfold search: memory of that on the corpus", after / before, "≤", 1.25)
    allowed = run.session.value("SELECT pg_size_bytes(current_setting('maintenance_work_mem'))")
    out.goal("tenfold build: peak memory", peak, "≤", allowed >> 20, " MB")
    run.session.execute(f"DROP INDEX {_INDEX}")
