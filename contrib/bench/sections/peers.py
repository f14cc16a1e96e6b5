"""The margins sought over pg_textsearch, Lucene and GIN."""

from contrib.bench import lucene
from contrib.bench.engines import size_of
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.sections.search import FILTERED, length_label
from contrib.bench.statements import GIN, LUCENE, TEXTSEARCH, WINNOW, WORKLOADS
from contrib.bench.timing import Timings


def versus_textsearch(run: Run, out: Section) -> None:
    """How many times faster than pg_textsearch top-10 is, for each length of query."""
    least = weighted = None
    if sides := run.against("top", TEXTSEARCH):
        ratios = {}
        for length in sides[0].lengths():
            ours, theirs = (side.of_length(length) for side in sides)
            ratios[length_label(length)] = (theirs.p50() / ours.p50(), theirs.p95() / ours.p95())
        out.table(("terms", "p50", "p95"), ((label, *pair) for label, pair in ratios.items()))
        least = min(ratio for pair in ratios.values() for ratio in pair)
        weighted = sides[1].weighted_p50() / sides[0].weighted_p50()
    out.goal("top-10, worst p50 or p95 of any length: faster than pg_textsearch", least, "≥", 3)
    out.goal("top-10, weighted p50: faster than pg_textsearch", weighted, "≥", 5)


def _total(run: Run, name: str) -> int:
    with run.timer.prepared(WORKLOADS[name].ours):
        queries = run.queries(*WORKLOADS[name].lengths)
        return sum(run.session.value(run.timer.execution(query)) for query in queries)


def versus_lucene(run: Run, out: Section) -> None:
    """Mean µs of our whole SQL statement and of Lucene's search call. Top-10 is weighted by
    length."""
    rows: list[list[Cell]] = []
    for name in lucene.WORKLOADS:
        title = WORKLOADS[name].title
        speedup = None
        if LUCENE in run.options.peers and (sides := run.against(name, LUCENE)):
            ours, theirs = map(Timings.weighted_mean if name == "top" else Timings.mean, sides)
            speedup = theirs / ours
            rows.append([title, ours, theirs, speedup])
            for length in sides[0].lengths() if name == "top" else ():
                ours, theirs = (side.of_length(length).mean() for side in sides)
                rows.append(
                    [f"{title} of length {length_label(length)}", ours, theirs, theirs / ours]
                )
        out.goal(f"{title}: faster than Lucene", speedup, "≥", 1)
    if rows:
        out.table(("µs", WINNOW, LUCENE, "times faster"), rows)
        matches = (_total(run, "or_count"), run.lucene_results[1]["or_count"])
        out.notes.append("The OR counts add up to {:,} here and {:,} in Lucene.".format(*matches))


def versus_gin(run: Run, out: Section) -> None:
    """The timings of `filters`, against a higher target."""
    for name, speedup in zip(FILTERED, run.compare(FILTERED, GIN), strict=True):
        out.goal(f"{WORKLOADS[name].title}: faster than GIN plus B-trees", speedup, "≥", 50)


def versus_builds(run: Run, out: Section) -> None:
    """The figures of `build` as ratios, and an index of the text alone without positions."""
    ours = run.build()
    builds = {peer: run.build(peer) for peer in (TEXTSEARCH, LUCENE) if peer in run.options.peers}
    for peer, target in ((TEXTSEARCH, 5), (LUCENE, 3)):
        speedup = builds[peer].seconds / ours.seconds if peer in builds else None
        out.goal(f"build: faster than {peer}", speedup, "≥", target)
    size = ours.size / builds[LUCENE].size if LUCENE in builds else None
    out.goal("size: of Lucene's", size, "≤", 1.15)
    with run.session.transaction(force_rollback=True):
        run.session.execute("""
            CREATE INDEX items_bare ON items
            USING winnow (text winnow.text_ops(language='english', positions=false))""")
        bare = size_of(run.session, "items_bare")
    out.notes.append(f"That one takes {bare / 1e6:.1f} MB.")
    size = bare / builds[TEXTSEARCH].size if TEXTSEARCH in builds else None
    out.goal("size without positions: of pg_textsearch's", size, "<", 1)
