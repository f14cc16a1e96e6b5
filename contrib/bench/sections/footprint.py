"""What a query touches: heap pages, buffers and memory. These figures do not depend on load."""

import random
from collections.abc import Mapping
from typing import Any

from contrib.bench.corpus import Query
from contrib.bench.processes import memory_of
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import WINNOW, WORKLOADS, Statement
from contrib.bench.timing import Timer

_COUNT = WORKLOADS["or_count"].ours
_SERIAL = {"max_parallel_workers_per_gather": "0"}
_ALLOCATOR_SLACK = 512 << 10


def _plans(
    run: Run, statement: Statement, queries: list[Query], settings: Mapping[str, str]
) -> list[list[dict[str, Any]]]:
    with run.timer.prepared(statement, settings):
        run.session.execute(run.timer.execution(queries[0]))  # planning reads buffers too
        return [run.session.plan_nodes(run.timer.execution(query)) for query in queries]


def heap_fetches(run: Run, out: Section) -> None:
    """Rows that counts fetch from the vacuumed table, as EXPLAIN ANALYZE reports them."""
    run.build()
    fetches = {}
    for name in ("filtered_count", "or_count", "and_count"):
        workload = WORKLOADS[name]
        plans = _plans(run, workload.ours, run.queries(*workload.lengths), {})
        counters = [n["Heap Fetches"] for nodes in plans for n in nodes if "Heap Fetches" in n]
        if len(counters) < len(plans):
            raise RuntimeError(f"the plan does not report its heap fetches: {workload.ours.sql}")
        fetches[workload.title] = sum(counters)
    out.table(("all queries", "heap fetches"), fetches.items())
    out.goal("counts on a vacuumed table: heap fetches", sum(fetches.values()), "≤", 0, "")


def _peak_memory(run: Run, statement: Statement, query: Query) -> int:
    with run.cluster.connect() as session:
        timer = Timer(session, 0)
        with timer.prepared(statement, _SERIAL):
            session.execute(timer.execution(query))
        return memory_of(session.info.backend_pid, "VmPeak")


def query_memory(run: Run, out: Section) -> None:
    """How much higher a new backend's memory peaks for the commonest one-word query than for the
    rarest. The target is a bit a row, plus 512 kB for the allocator's granularity."""
    run.build()
    with run.timer.prepared(_COUNT):
        counts = {query: run.session.value(run.timer.execution(query)) for query in run.queries(1)}
    found = sorted((query for query in counts if counts[query]), key=counts.__getitem__)
    rare, common = found[0], found[-1]
    out.notes.append(f"They match {counts[common]:,} and {counts[rare]:,} rows.")
    extra = {}
    for name in ("top", "filtered_top", "newest", "filtered_count"):
        peaks = [_peak_memory(run, WORKLOADS[name].ours, query) for query in (rare, common)]
        extra[WORKLOADS[name].title] = (peaks[1] - peaks[0]) >> 10
    out.table(("query", "extra kB"), extra.items())
    allowed = (run.rows // 8 + _ALLOCATOR_SLACK) >> 10
    out.goal("memory that grows with the matches", max(extra.values()), "≤", allowed, " kB")


def dirty_count(run: Run, out: Section) -> None:
    """Buffers that one-word counts read on a copy of the corpus after scattered updates, against
    a bitmap scan of the same index that checks every match and reads each heap page once."""
    table = run.scratch_table(run.rows)
    ids = random.Random(0).sample(range(1, run.rows + 1), min(1000, run.rows // 10))
    out.notes.append(f"{len(ids):,} of {run.rows:,} rows were updated.")
    run.session.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
    run.session.execute(f"UPDATE {table} SET score = -1 WHERE id = ANY(%s)", [ids])
    queries = run.queries(1)
    run.timer.check(_COUNT.on(table), queries)
    visiting = Statement(WINNOW, f"SELECT count(id) FROM {table} WHERE text ||| $1")
    bitmap = dict.fromkeys(("winnow.enable_pushdown", "enable_seqscan", "enable_indexscan"), "off")

    def buffers(statement: Statement, settings: Mapping[str, str]) -> float:
        tops = [nodes[0] for nodes in _plans(run, statement, queries, settings)]
        return float(
            sum(n["Shared Hit Blocks"] + n["Shared Read Blocks"] for n in tops) / len(tops)
        )

    ours, every = buffers(_COUNT.on(table), {}), buffers(visiting, bitmap)
    rows: list[list[Cell]] = [["count", ours], ["checking every match", every]]
    out.table(("plan", "buffers, mean"), rows)
    out.goal("buffers of a count after scattered updates", 100 * ours / every, "≤", 5, "%")
