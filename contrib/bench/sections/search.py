"""Building, ranking, filtering and counting on the corpus."""

from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import GIN, TEXTSEARCH, WINNOW, WORKLOADS
from contrib.bench.timing import Timings

FILTERED = ("filtered_count", "filtered_top", "newest")


def length_label(length: int) -> str:
    return "8+" if length == 8 else str(length)


def build(run: Run, out: Section) -> None:
    """One process builds each index. GIN's figures include its three B-trees, and leave out
    computing and storing the tsvector. pg_textsearch stores neither positions nor other columns."""
    builds = {engine: run.build(engine) for engine in (WINNOW, *run.options.peers)}
    out.table(
        ("engine", "seconds", "MB", "timed"),
        (
            (f"{engine} {b.version}", b.seconds, b.size / 1e6, "earlier" if b.kept else "this run")
            for engine, b in builds.items()
        ),
    )


def top(run: Run, out: Section) -> None:
    """The ten best rows that have any of the words, in µs."""
    sides = run.against("top", TEXTSEARCH) or [run.timings("top")]

    def figures(side: Timings) -> list[Cell]:
        return [side.p50(), side.p95(), side.mean_planning()]

    rows: list[list[Cell]] = []
    for length in sides[0].lengths():
        parts = [side.of_length(length) for side in sides]
        cells = [cell for part in parts for cell in figures(part)]
        rows.append([length_label(length), len(parts[0].micros), *cells])
    rows.append(["weighted", None, *(c for s in sides for c in (s.weighted_p50(), None, None))])
    engines = (WINNOW, TEXTSEARCH)[: len(sides)]
    columns = [name for engine in engines for name in (f"{engine} p50", "p95", "planning")]
    out.table(["terms", "queries", *columns], rows)
    speedup = sides[1].weighted_p50() / sides[0].weighted_p50() if len(sides) > 1 else None
    out.goal("top-10, weighted p50: faster than pg_textsearch", speedup, ">", 1)


def filters(run: Run, out: Section) -> None:
    """One- and two-word queries. The filter is `score > 10`."""
    speedups = run.compare(FILTERED, GIN)
    for name, speedup, target in zip(FILTERED, speedups, (10, 11.6, 21.7), strict=True):
        out.goal(f"{WORKLOADS[name].title}: faster than GIN plus B-trees", speedup, "≥", target)
    if TEXTSEARCH in run.options.peers:
        run.compare(["filtered_top"], TEXTSEARCH)


def counts(run: Run, out: Section) -> None:
    """The number of rows that have any, or all, of two or three words."""
    run.compare(("or_count", "and_count"), GIN)
