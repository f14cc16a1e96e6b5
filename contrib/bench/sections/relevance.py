"""The quality of the ranking, on collections whose results people have judged."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import GIN, LUCENE, TEXT_COLUMN, TEXTSEARCH, WINNOW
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

# For each language of XQuAD, our option and Lucene's analyzer.
_LANGUAGES = {
    "ar": ("arabic", "ar.ArabicAnalyzer"),
    "de": ("german", "de.GermanAnalyzer"),
    "el": ("greek", "el.GreekAnalyzer"),
    "en": ("english", "en.EnglishAnalyzer"),
    "es": ("spanish", "es.SpanishAnalyzer"),
    "hi": ("hindi", "hi.HindiAnalyzer"),
    "ro": ("romanian", "ro.RomanianAnalyzer"),
    "ru": ("russian", "ru.RussianAnalyzer"),
    "th": ("thai", "th.ThaiAnalyzer"),
    "tr": ("turkish", "tr.TurkishAnalyzer"),
    "vi": ("vietnamese", "standard.StandardAnalyzer"),
    "zh": ("chinese", "cjk.CJKAnalyzer"),
}
_XQUAD_FILES = {
    "paragraphs": "language text, id integer, article text, text text",
    "questions": "language text, paragraph integer, words text",
}


def ndcg_at_10(ranking: Sequence[int], grades: Mapping[int, int]) -> float:
    def gain(found: Iterable[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(found))

    ideal = gain(sorted(grades.values(), reverse=True)[:10])
    return gain(grades.get(doc, 0) for doc in ranking[:10]) / ideal if ideal else 0


def mean_reciprocal_rank(rankings: Sequence[Sequence[int]], answers: Sequence[int]) -> float:
    return fmean(
        1 / (ranking.index(answer) + 1) if answer in ranking else 0
        for ranking, answer in zip(rankings, answers, strict=True)
    )


def _copy(session: Session, folder: Path, files: Mapping[str, str]) -> None:
    for name, columns in files.items():
        session.execute(f"DROP TABLE IF EXISTS scratch.{name}")
        session.execute(f"CREATE TABLE scratch.{name} ({columns})")
        with session.cursor().copy(f"COPY scratch.{name} FROM STDIN") as copy:
            copy.write((folder / f"{name}.tsv").read_bytes())


def _load(session: Session, folder: Path) -> None:
    _copy(session, folder, _FILES)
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


def _rank(session: Session, code: str, questions: Sequence[str]) -> list[list[int]]:
    with session.transaction(force_rollback=True):
        session.execute(f"""
            CREATE TABLE scratch.passages AS
            SELECT id, text FROM scratch.paragraphs WHERE language = '{code}' ORDER BY id;
            CREATE INDEX ON scratch.passages
            USING winnow (text winnow.text_ops(language = '{_LANGUAGES[code][0]}'));
            SET LOCAL enable_seqscan = off""")
        best = f"SELECT id FROM scratch.passages {_ENGINES[WINNOW][1]} LIMIT 10"
        return [session.column(best, {"words": words}) for words in questions]


def _questions_in_many_languages(run: Run, out: Section) -> None:
    session = run.session
    _copy(session, run.options.data / "xquad", _XQUAD_FILES)
    engines = [engine for engine in (WINNOW, LUCENE) if engine in (WINNOW, *run.options.peers)]
    results: dict[str, list[float]] = {}
    for code, (language, analyzer) in _LANGUAGES.items():
        asked = "SELECT words, paragraph FROM scratch.questions WHERE language = %s"
        questions, answers = zip(*session.rows(asked, [code]), strict=True)
        rankings = [_rank(session, code, questions)]
        if LUCENE in engines:
            stored = "SELECT id, text FROM scratch.paragraphs WHERE language = %s ORDER BY id"
            texts = {row[0]: row[1] for row in session.rows(stored, [code])}
            rankings.append(run.lucene_peer.rank(analyzer, texts, questions))
        results[language] = [mean_reciprocal_rank(each, answers) for each in rankings]
    behind = None
    if LUCENE in engines:
        behind = sum(round(ours, 3) < round(theirs, 3) for ours, theirs in results.values())
    results["mean"] = [fmean(column) for column in zip(*results.values(), strict=True)]
    out.table(["XQuAD", *engines], [[name, *figures] for name, figures in results.items()])
    out.goal("MRR@10 on XQuAD: languages behind Lucene", behind, "≤", 0, "")


def relevance(run: Run, out: Section) -> None:
    """nDCG@10 over title and text, with the grade as the gain. GIN ranks by `ts_rank`.
    Level means within 1%. For XQuAD, the mean reciprocal rank of the paragraph that answers a
    question, among the first ten, beside Lucene's analyzer for each language."""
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
    if (run.options.data / "xquad").exists():
        _questions_in_many_languages(run, out)
