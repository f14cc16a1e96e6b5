"""The sections of the benchmark, in the order in which they run."""

from collections.abc import Callable

from contrib.bench.report import Section
from contrib.bench.run import Run
from contrib.bench.sections import footprint, language, live, loading, pages, peers, search
from contrib.bench.sections.columnar import columnar, paced_inserts
from contrib.bench.sections.relevance import relevance

Measure = Callable[[Run, Section], None]

# Sections that write come last: they push the corpus out of shared buffers.
_GROUPS: dict[str, tuple[Measure, ...]] = {
    "core": (
        *(search.build, search.top, search.filters, search.counts, relevance),
        *(footprint.heap_fetches, footprint.query_memory),
    ),
    "language": (language.phrases, language.expansions, language.snippets),
    "peers": (peers.versus_textsearch, peers.versus_lucene, peers.versus_gin, peers.versus_builds),
    "pages": (pages.facets, pages.page, pages.tenants, pages.partitions, pages.monthly),
    "writes": (
        *(loading.parallel_build, loading.copy, loading.inserts, loading.crowd),
        *(footprint.dirty_count, live.steady_writes, live.churn, live.held_snapshot),
    ),
    "tables": (columnar, paced_inserts),
}


def _name(measure: Measure) -> str:
    return measure.__name__.replace("_", "-")


SECTIONS = {_name(measure): measure for group in _GROUPS.values() for measure in group}
GROUPS = {name: [_name(measure) for measure in group] for name, group in _GROUPS.items()}
