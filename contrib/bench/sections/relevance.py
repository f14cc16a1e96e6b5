"""The quality of the ranking, on collections whose results people have judged."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import GIN, TEXT_COLUMN, TEXTSEARCH, WINNOW
from contrib.sandbox import Session

_FILES = {
    "docs": "id integer, title text, body text",
    "queries": "id integer, words text",
    "qrels": "query integer, doc integer, grade integer",
}
_ANY_WORD = "replace(plainto_tsquery('english', %(words)s)::text, ' & ', ' | ')::tsquery"

# For each engine, its index and what follows FROM in its search.
_ENGINES = {
    WINNOW: (f"winnow ({TEXT_COLUMN})", "WHERE text ||| %(words)s ORDER BY winnow.score(id) DESC"),
    TEXTSEARCH: (
        "bm25 (text) WITH (text_config = 'english')",
        "ORDER BY text <@> to_bm25query(%(words)s, 'scratch.judged')",
    ),
    GIN: ("gin (tsv)", f"WHERE tsv @@ {_ANY_WORD} ORDER BY ts_rank(tsv, {_ANY_WORD}) DESC, id"),
}


def ndcg_at_10(ranking: Sequence[int], grades: Mapping[int, int]) -> float:
    def gain(found: Iterable[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(found))

    ideal = gain(sorted(grades.values(), reverse=True)[:10])
    return gain(grades.get(doc, 0) for doc in ranking[:10]) / ideal if ideal else 0


def _load(session: Session, folder: Path) -> None:
    for name, columns in _FILES.items():
        session.execute(f"DROP TABLE IF EXISTS scratch.{name}")
        session.execute(f"CREATE TABLE scratch.{name} ({columns})")
        with session.cursor().copy(f"COPY scratch.{name} FROM STDIN") as copy:
            copy.write((folder / f"{name}.tsv").read_bytes())
    session.execute("""
        DROP TABLE IF EXISTS scratch.texts;
        CREATE TABLE scratch.texts AS SELECT id, text, to_tsvector('english', text) AS tsv
        FROM scratch.docs, concat_ws(' ', title, body) AS text ORDER BY id""")


def _mean_ndcg(session: Session, engine: str) -> float:
    index, search = _ENGINES[engine]
    grades: dict[int, dict[int, int]] = defaultdict(dict)
    for query, doc, grade in session.rows("TABLE scratch.qrels"):
        grades[query][doc] = grade
    with session.transaction(force_rollback=True):
        if engine == TEXTSEARCH:
            session.execute("CREATE EXTENSION IF NOT EXISTS pg_textsearch")
        session.execute(f"CREATE INDEX judged ON scratch.texts USING {index}")
        session.execute("SET LOCAL enable_seqscan = off")
        best = f"SELECT id FROM scratch.texts {search} LIMIT 10"
        return fmean(
            ndcg_at_10(session.column(best, {"words": words}), grades[query])
            for query, words in session.rows("TABLE scratch.queries")
        )


def relevance(run: Run, out: Section) -> None:
    """nDCG@10 over title and text, with the grade as the gain. GIN ranks by `ts_rank`.
    Level means within 1%."""
    engines = [engine for engine in _ENGINES if engine in (WINNOW, *run.options.peers)]
    rows: list[list[Cell]] = []
    for docs in sorted(run.options.data.glob("relevance/*/docs.tsv")):
        name = docs.parent.name
        _load(run.session, docs.parent)
        ndcg = {engine: _mean_ndcg(run.session, engine) for engine in engines}
        rows.append([name, *ndcg.values()])
        share = 100 * ndcg[WINNOW] / ndcg[TEXTSEARCH] if ndcg.get(TEXTSEARCH) else None
        out.goal(f"nDCG@10 on {name}: of pg_textsearch's", share, "≥", 99, "%")
    out.table(["collection", *engines], rows)
    if not rows:
        out.notes.append("The data folder has no judged collection.")
