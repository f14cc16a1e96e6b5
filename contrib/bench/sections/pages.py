"""Facets, results pages, tenant policies and partitioned tables."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from contrib.bench.report import Section
from contrib.bench.run import TIMING_HEADER, Run, timing_row
from contrib.bench.statements import (
    GIN,
    INDEX_COLUMNS,
    PAGE_FACETS,
    PAGE_WINDOWS,
    WORKLOADS,
    aggregate,
    ranked,
)
from contrib.bench.timing import Timings, shared

_TOP = WORKLOADS["top"].ours


def facets(run: Run, out: Section) -> None:
    """Matches of one- and two-word queries, counted by source and by month."""
    names = ("facet", "histogram")
    for name, speedup in zip(names, run.compare(names, GIN), strict=True):
        out.goal(f"{WORKLOADS[name].title}: faster than GIN plus the heap", speedup, "≥", 20)


def page(run: Run, out: Section) -> None:
    """Top-10, the total, and facets of source, score and year, for one- and two-word queries.
    GIN's statement reads the heap once for all five."""
    run.build()
    totals = aggregate(f"count(*) OVER (), {PAGE_WINDOWS}", "text ||| $1", "LIMIT 1")
    run.timer.check(totals, run.queries(1, 2))
    (speedup,) = run.compare(["page"], GIN)
    parts = {"top-10": _TOP, "total": WORKLOADS["or_count"].ours}
    for facet in PAGE_FACETS:
        parts[f"facet of {facet}"] = aggregate(f"winnow.facet({facet}, 5)", "text ||| $1")
    timings = (run.time(statement, run.queries(1, 2)) for statement in parts.values())
    together, *apart = shared(run.timings("page"), *timings)
    out.table(TIMING_HEADER, map(timing_row, parts, apart))
    gain = sum(part.mean() for part in apart) / together.mean()
    out.goal("results page: faster than its five queries apart", gain, ">", 1)
    out.goal("results page: faster than GIN plus the heap", speedup, "≥", 20)


def parallel_groups(run: Run, out: Section) -> None:
    """Each source's count, mean score and first and last time: over the corpus's rows that lack a
    word, and over eight copies of those three columns. The planner chooses for itself whether to
    use the worker."""
    run.build()
    run.session.execute("""
        CREATE TABLE scratch.copies WITH (autovacuum_enabled = off) AS
        SELECT source, score, "time" FROM generate_series(1, 8), items;
        CREATE INDEX ON scratch.copies USING winnow (source winnow.keyword_ops, score, "time")""")
    run.session.execute("VACUUM ANALYZE scratch.copies")
    columns = 'source, count(*), avg(score), min("time"), max("time")'
    statements = {
        "the corpus": aggregate(columns, "NOT text ||| $1", "GROUP BY 1"),
        "eight copies": aggregate(columns, "source <> $1", "GROUP BY 1").on("scratch.copies"),
    }
    rows = []
    for name, statement in statements.items():
        limits = ({"max_parallel_workers_per_gather": workers} for workers in ("0", "1"))
        serial, parallel = shared(
            *(run.time(replace(statement, settings=limit), run.queries(1)[:3]) for limit in limits)
        )
        rows += [timing_row(f"{name}, serial", serial), timing_row(f"{name}, a worker", parallel)]
        gain = serial.mean() / parallel.mean()
        out.goal(f"grouping {name} with a worker: faster than serial", gain, ">", 1)
    out.table(TIMING_HEADER, rows)


def _weighted_table(out: Section, labels: Sequence[str], sides: Sequence[Timings]) -> list[float]:
    means = [side.weighted_mean() for side in sides]
    rows = [[*timing_row(*row[:2]), row[2]] for row in zip(labels, sides, means, strict=True)]
    out.table([*TIMING_HEADER, "weighted mean"], rows)
    return means


def tenants(run: Run, out: Section) -> None:
    """Top-10 as a role whose policy shows it only the largest source. The plain query is timed both
    with that condition written out and without it."""
    plain = run.timings("top")
    tenant = run.session.value("SELECT mode() WITHIN GROUP (ORDER BY source) FROM items")
    condition = "source = current_setting('bench.tenant')"
    if not run.session.value("SELECT to_regrole('tenant')"):
        # GRANT changes pg_class with no lock on the table. Locking later can deadlock autovacuum.
        run.session.execute(f"""
            CREATE ROLE tenant;
            CREATE POLICY own_rows ON items USING ({condition});
            GRANT SELECT ON items TO tenant""")
    run.session.execute("ALTER TABLE items ENABLE ROW LEVEL SECURITY")  # superusers are exempt
    written = replace(ranked(f"text ||| $1 AND {condition}"), settings={"bench.tenant": tenant})
    policed = replace(_TOP, settings={"bench.tenant": tenant, "role": "tenant"})
    sides = shared(plain, run.time(written, run.queries()), run.time(policed, run.queries()))
    means = _weighted_table(out, ("no condition", "condition in WHERE", "policy"), sides)
    out.goal("top-10 under a policy: time with it in WHERE", means[2] / means[1], "≤", 1.5)
    out.goal("top-10 under a policy: time with no condition", means[2] / means[0], "≤", 2.5)


def _partition(run: Run, column: str, bounds: Sequence[object]) -> str:
    """Copies the rows between the first bound and the last into a table partitioned at each."""
    session = run.session
    session.execute(f'CREATE TABLE scratch.items (LIKE items) PARTITION BY RANGE ("{column}")')
    for number, (low, high) in enumerate(itertools.pairwise(bounds)):
        session.execute(f"""
            CREATE TABLE scratch.part_{number} PARTITION OF scratch.items
            FOR VALUES FROM ('{low}') TO ('{high}') WITH (autovacuum_enabled = off)""")
    session.execute(f"""
        INSERT INTO scratch.items SELECT * FROM items
        WHERE "{column}" >= '{bounds[0]}' AND "{column}" < '{bounds[-1]}' ORDER BY id""")
    with session.settings({"default_statistics_target": 10}):
        session.execute("VACUUM (FREEZE, ANALYZE) scratch.items")
    session.execute(f"CREATE INDEX ON scratch.items USING winnow ({INDEX_COLUMNS})")
    return "scratch.items"


def partitions(run: Run, out: Section) -> None:
    """Top-10 over a copy of the corpus in 12 equal ranges of ids."""
    plain = run.timings("top")
    low, high = run.session.rows("SELECT min(id), max(id) + 1 FROM items")[0]
    table = _partition(run, "id", [low + (high - low) * i // 12 for i in range(13)])
    sides = shared(plain, run.time(_TOP.on(table), run.queries()))
    means = _weighted_table(out, ("one table", "12 partitions"), sides)
    out.goal("top-10 over 12 partitions: time of the plain query", means[1] / means[0], "≤", 3)


def monthly(run: Run, out: Section) -> None:
    """Newest-10 over the corpus's last 120 months, a partition each. A query needs the months back
    to its tenth row, or all of them if it has fewer."""
    months = run.session.column("""
        SELECT date_trunc('month', (SELECT max("time") FROM items)) + make_interval(months => n)
        FROM generate_series(-119, 1) AS n""")
    statement = WORKLOADS["newest"].ours.on(_partition(run, "time", months))
    queries = run.queries(1, 2)
    out.table(TIMING_HEADER, [timing_row("120 partitions", run.time(statement, queries))])
    read = needed = 0
    with run.timer.prepared(statement, text=statement.checked_sql):
        for query in queries:
            times = run.session.column(run.timer.execution(query))
            needed += sum(end > times[-1] for end in months[1:]) if len(times) == 10 else 120
            nodes = run.session.plan_nodes(run.timer.execution(query))
            read += len({n["Relation Name"] for n in nodes if _scanned(n)})
    out.notes.append(f"The {len(queries)} queries need {needed:,} partitions, and read {read:,}.")
    out.goal("newest-10 over 120 partitions: needless ones read", read - needed, "≤", 0, "")


def _scanned(node: dict[str, object]) -> bool:
    return "Relation Name" in node and node["Actual Loops"] != 0
