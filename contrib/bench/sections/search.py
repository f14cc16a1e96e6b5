"""Building, ranking, filtering and counting on the corpus, beside every peer."""

from contrib.bench.engines import size_of
from contrib.bench.report import Cell, Comparison, Section
from contrib.bench.run import Run
from contrib.bench.statements import GIN, LUCENE, TEXTSEARCH, WINNOW, WORKLOADS
from contrib.bench.timing import Timings


def build(run: Run, out: Section) -> None:
    """One process builds each index. GIN's figures include its three B-trees, and leave out
    computing and storing the tsvector. pg_textsearch stores neither positions nor other columns.
    Lucene's index keeps stop words here, as ours does."""
    builds = {
        engine: run.build_lucene_with_stop_words() if engine == LUCENE else run.build(engine)
        for engine in (WINNOW, *run.options.peers)
    }
    seconds = Comparison("build", "s", {engine: b.seconds for engine, b in builds.items()})
    size = Comparison("size", "MB", {engine: b.size / 1e6 for engine, b in builds.items()})
    out.comparisons += [seconds, size]
    versions = (f"{engine} {b.version}" for engine, b in builds.items() if b.version)
    out.notes.append(f"The versions are {', '.join(versions)}.")
    if kept := [engine for engine, b in builds.items() if b.kept]:
        out.notes.append(f"Timed in an earlier run: {', '.join(kept)}.")
    for peer, target in ((TEXTSEARCH, 5), (LUCENE, 3)):
        out.goal(f"build: faster than {peer}", seconds.margin(peer), "≥", target)
    margin = size.margin(LUCENE)
    out.goal("size: of Lucene's", margin and 1 / margin, "≤", 1)


def bare_index(run: Run, out: Section) -> None:
    """An index of the text alone, without positions, holds what pg_textsearch's does."""
    with run.session.transaction(force_rollback=True):
        run.session.execute("""
            CREATE INDEX items_bare ON items
            USING winnow (text winnow.text_ops(language='english', positions=false))""")
        size = size_of(run.session, "items_bare")
    out.notes.append(f"It takes {size / 1e6:.1f} MB.")
    share = size / run.build(TEXTSEARCH).size if TEXTSEARCH in run.options.peers else None
    out.goal("size without positions: of pg_textsearch's", share, "<", 1)


def _by_length(sides: dict[str, Timings], out: Section) -> None:
    rows: list[list[Cell]] = []
    for length in sides[WINNOW].lengths():
        words = {1: "1 word", 8: "8+ words"}.get(length, f"{length} words")
        parts = {engine: side.of_length(length) for engine, side in sides.items()}
        means = {engine: part.mean() for engine, part in parts.items()}
        queries = len(parts[WINNOW].micros)
        out.comparisons.append(Comparison(f"top-10, {words}", "µs", means, queries, False))
        cells = [cell for part in parts.values() for cell in (part.mean(), part.p50(), part.p95())]
        rows.append([words, parts[WINNOW].mean_planning(), *cells])
    columns = [name for engine in sides for name in (f"{engine} mean", "p50", "p95")]
    out.table(["µs", "our planning", *columns], rows)


def top(run: Run, out: Section) -> None:
    """The ten best rows that have any of the words."""
    sides = run.sides("top")
    ours = sides[WINNOW]
    means = {engine: side.weighted_mean() for engine, side in sides.items()}
    weighted = Comparison("top-10, weighted", "µs", means, len(ours.micros))
    out.comparisons.append(weighted)
    _by_length(sides, out)
    median = least = None
    if theirs := sides.get(TEXTSEARCH):
        median = theirs.weighted_p50() / ours.weighted_p50()
        least = min(
            figure(theirs.of_length(length)) / figure(ours.of_length(length))
            for length in ours.lengths()
            for figure in (Timings.p50, Timings.p95)
        )
    out.goal("top-10, weighted p50: faster than pg_textsearch", median, "≥", 5)
    out.goal("top-10, worst p50 or p95 of any length: faster than pg_textsearch", least, "≥", 3)


def filters(run: Run, out: Section) -> None:
    """One- and two-word queries. The filter is `score > 10`."""
    names = ("filtered_top", "filtered_count", "newest")
    for name, margin in zip(names, run.compare(names, GIN), strict=True):
        out.goal(f"{WORKLOADS[name].title}: faster than GIN plus B-trees", margin, "≥", 50)


def counts(run: Run, out: Section) -> None:
    """The number of rows that have any, or all, of two or three words."""
    run.compare(("or_count", "and_count"), GIN)
    if LUCENE in run.options.peers:
        workload = WORKLOADS["or_count"]
        with run.timer.prepared(workload.ours):
            executions = map(run.timer.execution, run.queries(*workload.lengths))
            ours = sum(map(run.session.value, executions))
        theirs = run.lucene_results[1]["or_count"]
        out.notes.append(f"The OR counts add up to {ours:,} here and {theirs:,} in Lucene.")
