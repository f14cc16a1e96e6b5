"""The sections of the benchmark, in the order in which they run."""

from collections.abc import Callable

from contrib.bench.report import Section
from contrib.bench.run import Run
from contrib.bench.sections import footprint, language, live, loading, pages, search, serving
from contrib.bench.sections.columnar import columnar, paced_inserts
from contrib.bench.sections.rarity import rarity
from contrib.bench.sections.relevance import relevance
from contrib.bench.sections.shapes import shapes
from contrib.bench.sections.tenfold import tenfold

Measure = Callable[[Run, Section], None]

_GROUPS: dict[str, tuple[Measure, ...]] = {
    "core": (
        *(search.build, search.bare_index, search.top, search.filters, search.counts, relevance),
        *(rarity, footprint.heap_fetches, footprint.query_memory),
    ),
    "language": (language.phrases, language.expansions, language.typing, language.snippets),
    "pages": (
        *(pages.facets, pages.page, pages.parallel_groups),
        *(pages.tenants, pages.partitions, pages.monthly, shapes),
    ),
    "writes": (
        *(loading.parallel_build, loading.copy, loading.inserts, loading.crowd),
        *(footprint.dirty_count, live.steady_writes, live.churn, live.held_snapshot),
    ),
    "tables": (columnar, paced_inserts),
    "scale": (serving.throughput, serving.first_query, serving.small_buffers, tenfold),
}


def _name(measure: Measure) -> str:
    return measure.__name__.replace("_", "-")


SECTIONS = {_name(measure): measure for group in _GROUPS.values() for measure in group}
GROUPS = {name: [_name(measure) for measure in group] for name, group in _GROUPS.items()}
