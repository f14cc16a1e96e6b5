"""The SQL that each engine runs for each kind of search. $1 is the words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

WINNOW, GIN, TEXTSEARCH, LUCENE = "pg_winnow", "GIN", "pg_textsearch", "Lucene"
SEARCH_SCAN, AGGREGATE_SCAN = "Winnow Search", "Winnow Aggregate"

TEXT_COLUMN = "text winnow.text_ops(language='english')"
INDEX_COLUMNS = f'{TEXT_COLUMN}, score, "time", source winnow.keyword_ops'


@dataclass(frozen=True)
class Statement:
    engine: str
    sql: str
    plan: str = ""  # what EXPLAIN shows when the statement is on its fast path
    checked_sql: str = ""  # checked instead of `sql`, where ties leave that one's rows open
    settings: Mapping[str, str] = field(default_factory=dict, hash=False)
    tied_columns: int = 0  # so many leading columns are not checked, because ties leave them open

    def is_ordered(self) -> bool:
        """Whether it has an ORDER BY outside all parentheses."""
        _, found, rest = self.sql.rpartition("ORDER BY")
        return bool(found) and rest.count("(") == rest.count(")")

    def on(self, table: str) -> "Statement":
        """The same statement, of another table than `items`."""
        sql, checked = (s.replace(" items ", f" {table} ") for s in (self.sql, self.checked_sql))
        return replace(self, sql=sql, checked_sql=checked)


@dataclass(frozen=True)
class Workload:
    title: str
    lengths: tuple[int, ...]
    statements: tuple[Statement, ...]  # ours first; of a peer's several, the fastest counts

    @property
    def ours(self) -> Statement:
        return self.statements[0]


def ranked(condition: str, columns: str = "id") -> Statement:
    return Statement(
        WINNOW,
        f"SELECT {columns}, winnow.score(id) AS relevance FROM items WHERE {condition} "
        "ORDER BY relevance DESC LIMIT 10",
        SEARCH_SCAN,
    )


def aggregate(columns: str, condition: str, rest: str = "") -> Statement:
    sql = f"SELECT {columns} FROM items WHERE {condition} {rest}"
    return Statement(WINNOW, sql, AGGREGATE_SCAN)


ANY_TSQUERY = "to_tsquery('english', replace($1, ' ', ' | '))"
_ANY = "text ||| $1"
_GIN_ANY = f"FROM items_gin WHERE tsv @@ {ANY_TSQUERY}"
# The planner tends to intersect GIN with the B-tree on score, which can be slower than without.
_GIN_FILTERS = ("score > 10", "score + 0 > 10")
_NEWEST = 'ORDER BY "time" DESC NULLS LAST LIMIT 10'
_MONTH = """date_trunc('month', "time")"""
PAGE_FACETS = ("source", "score", """date_trunc('year', "time")""")


def _gin_ranked(tsquery: str, rest: str = "") -> Statement:
    return Statement(
        GIN,
        f"SELECT id, ts_rank(tsv, {tsquery}) FROM items_gin WHERE tsv @@ {tsquery} {rest} "
        "ORDER BY 2 DESC LIMIT 10",
    )


def _textsearch_ranked(rest: str = "") -> Statement:
    return Statement(
        TEXTSEARCH,
        f"SELECT id FROM items_bm25 {rest} "
        "ORDER BY text <@> to_bm25query($1, 'items_bm25_text') LIMIT 10",
        "Index Scan using items_bm25_text",
    )


def _gin_page() -> Statement:
    """Reads the heap once, for all five parts."""
    columns = ", ".join(f"{facet} AS facet{i}" for i, facet in enumerate(PAGE_FACETS))
    facets = ", ".join(
        f"(SELECT jsonb_agg(f) FROM (SELECT facet{i} AS value, count(*) FROM matches "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5) AS f)"
        for i in range(len(PAGE_FACETS))
    )
    return Statement(
        GIN,
        f"WITH matches AS (SELECT id, ts_rank(tsv, {ANY_TSQUERY}) AS rank, {columns} {_GIN_ANY}) "
        f"SELECT id, (SELECT count(*) FROM matches), {facets} "
        "FROM (SELECT id FROM matches ORDER BY rank DESC LIMIT 10) AS best",
    )


def _workload(title: str, lengths: tuple[int, ...], *statements: Statement) -> Workload:
    return Workload(title, lengths, statements)


PAGE_WINDOWS = ", ".join(f"winnow.facet({facet}, 5) OVER ()" for facet in PAGE_FACETS)

# LucenePeer.java knows its workloads by these names.
WORKLOADS = {
    "top": _workload("top-10", (1, 2, 3, 4, 5, 6, 7, 8), ranked(_ANY), _textsearch_ranked()),
    "filtered_top": _workload(
        "filtered top-10",
        (1, 2),
        ranked(f"{_ANY} AND score > 10"),
        *(_gin_ranked(ANY_TSQUERY, f"AND {condition}") for condition in _GIN_FILTERS),
        _textsearch_ranked("WHERE score > 10"),
    ),
    "filtered_count": _workload(
        "filtered count",
        (1, 2),
        aggregate("count(*)", f"{_ANY} AND score > 10"),
        *(Statement(GIN, f"SELECT count(*) {_GIN_ANY} AND {c}") for c in _GIN_FILTERS),
    ),
    "newest": _workload(
        "newest-10",
        (1, 2),
        Statement(
            WINNOW,
            f"SELECT id FROM items WHERE {_ANY} {_NEWEST}",
            SEARCH_SCAN,
            f'SELECT "time" FROM items WHERE {_ANY} {_NEWEST}',
        ),
        Statement(GIN, f"SELECT id {_GIN_ANY} {_NEWEST}"),
    ),
    "or_count": _workload(
        "OR count",
        (2, 3),
        aggregate("count(*)", _ANY),
        Statement(GIN, f"SELECT count(*) {_GIN_ANY}"),
    ),
    "and_count": _workload(
        "AND count",
        (2, 3),
        aggregate("count(*)", "text &&& $1"),
        Statement(
            GIN, "SELECT count(*) FROM items_gin WHERE tsv @@ plainto_tsquery('english', $1)"
        ),
    ),
    "facet": _workload(
        "keyword facet",
        (1, 2),
        aggregate("source, count(*)", _ANY, "GROUP BY 1"),
        Statement(GIN, f"SELECT source, count(*) {_GIN_ANY} GROUP BY 1"),
    ),
    "histogram": _workload(
        "monthly histogram",
        (1, 2),
        aggregate(f"{_MONTH}, count(*)", _ANY, "GROUP BY 1"),
        Statement(GIN, f"SELECT {_MONTH}, count(*) {_GIN_ANY} GROUP BY 1"),
    ),
    "page": _workload(
        "results page",
        (1, 2),
        ranked(_ANY, f"id, count(*) OVER (), {PAGE_WINDOWS}"),
        _gin_page(),
    ),
    "phrase": _workload(
        "phrase top-10",
        (2, 3),
        ranked("text ### $1"),
        _gin_ranked("phraseto_tsquery('english', $1)"),
    ),
}
