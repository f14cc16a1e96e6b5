"""pg_winnow beside Lucene, query by query: a mean hides what happens on rare words."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from contrib.bench.corpus import Query
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import LUCENE, WINNOW, WORKLOADS
from contrib.bench.timing import Timings

_ANY, _FILTERED = "text ||| %s", "text ||| %s AND score > 10"
_PARTS = 4


@dataclass(frozen=True)
class _Contest:
    workload: str
    condition: str  # that its matches meet
    mean_goal: float
    p50_goal: float | None = None
    length: int | None = None

    @property
    def title(self) -> str:
        words = {None: "", 1: " of one word", 2: " of two words"}[self.length]
        return WORKLOADS[self.workload].title + words


_CONTESTS = (
    _Contest("top", _ANY, 2.5, 2),
    _Contest("top", _ANY, 1, 1, length=1),
    _Contest("top", _ANY, 1.5, 1.25, length=2),
    _Contest("facet", _ANY, 2, 1.25),
    _Contest("or_count", _ANY, 2, 2),
    _Contest("and_count", "text &&& %s", 2, 1.25),
    _Contest("phrase", "text ### %s", 2, 1.25),
    _Contest("newest", _ANY, 1, 1),
    _Contest("filtered_top", _FILTERED, 4),
    _Contest("filtered_count", _FILTERED, 4),
)


def _margins(ours: Timings, theirs: Timings) -> tuple[float, float]:
    """Of the means and of the medians. Queries of every length are weighted as real ones are."""
    if ours.lengths() == list(WORKLOADS["top"].lengths):
        means = theirs.weighted_mean() / ours.weighted_mean()
        return means, theirs.weighted_p50() / ours.weighted_p50()
    return theirs.mean() / ours.mean(), theirs.p50() / ours.p50()


def _quarters(run: Run, condition: str, queries: list[Query]) -> list[list[Query]]:
    count = f"SELECT count(*) FROM items WHERE {condition}"
    ordered = sorted(queries, key=lambda query: int(run.session.value(count, [query.words])))
    ends = [len(ordered) * part // _PARTS for part in range(_PARTS + 1)]
    return [ordered[first:end] for first, end in pairwise(ends)]


def rarity(run: Run, out: Section) -> None:
    """How many times faster than Lucene each workload is, and the share of its queries that are
    faster. Then the median µs of both, ours first, in each quarter of the queries by their number
    of matches."""
    if LUCENE not in run.options.peers:
        out.notes.append("It needs Lucene.")
        return
    rows: list[list[Cell]] = []
    for contest in _CONTESTS:
        ours, theirs = (run.timings(contest.workload, engine) for engine in (WINNOW, LUCENE))
        if contest.length:
            ours, theirs = ours.of_length(contest.length), theirs.of_length(contest.length)
        mean, p50 = _margins(ours, theirs)
        won = fmean(micros < theirs.micros[query] for query, micros in ours.micros.items())
        medians = [
            f"{ours.only(part).p50():,.0f} / {theirs.only(part).p50():,.0f}"
            for part in _quarters(run, contest.condition, list(ours.micros))
        ]
        rows.append([contest.title, mean, p50, f"{won:.0%}", *medians])
        out.goal(f"{contest.title}, mean: faster than Lucene", mean, "≥", contest.mean_goal)
        if contest.p50_goal:
            out.goal(f"{contest.title}, p50: faster than Lucene", p50, "≥", contest.p50_goal)
    out.table(["", "mean", "p50", "won", "rarest", "second", "third", "commonest"], rows)
