"""Chooses what to search, facet and sort by, from what the first pass saw of the columns."""

from dataclasses import dataclass

from psycopg.sql import Literal

from contrib.demo.files.column import Column
from contrib.demo.files.text_file import FileError
from contrib.demo.web.search import Layout
from contrib.sandbox import Session

_MOST_INDEXED = 32  # PostgreSQL's limit
_MOST_TEXTS = 8
_MOST_FACETS = 4
_MOST_DETAILS = 6
_LONGEST_HEADING = 100


@dataclass(frozen=True)
class IndexChoice:
    texts: list[Column]
    fields: list[Column]
    left_out: list[Column]
    layout: Layout

    def definition(self, session: Session, language: str) -> str:
        """The column list of CREATE INDEX."""
        text_ops = f"winnow.text_ops(language={Literal(language).as_string(session)})"
        entries = []
        for column in self.texts + self.fields:
            name = session.value("SELECT quote_ident(%s)", [column.name])
            if column in self.texts:
                entries.append(f"{name} {text_ops}")
            else:
                entries.append(f"{name} winnow.keyword_ops" if column.type == "text" else name)
        return "\n  " + ",\n  ".join(entries)


def _texts(columns: list[Column], named: list[str]) -> list[Column]:
    """The one with the most text comes first."""
    eligible = {c.name: c for c in columns if c.type == "text" and c.filled}
    if not eligible:
        raise FileError("no column has text to search.")
    for name in named:
        if name not in eligible:
            raise FileError(f"--search names {name!r}, but the text columns are {list(eligible)}.")
    if len(set(named)) > _MOST_TEXTS:
        raise FileError(f"--search names more than {_MOST_TEXTS} columns.")
    ranked = sorted(eligible.values(), key=lambda column: -column.characters)
    chosen = [c for c in ranked if (c.name in named if named else c.is_prose())]
    return chosen[:_MOST_TEXTS] or ranked[:1]


def _heading(texts: list[Column]) -> Column | None:
    """Beside the main text, one that is called a title, or else the next longest that is short."""
    short = [c for c in texts[1:] if c.characters <= _LONGEST_HEADING * c.filled]
    titles = [c for c in texts if c.name.lower() in ("title", "subject", "headline", "name")]
    return (titles or short)[0] if len(texts) > 1 and (titles or short) else None


def choose_index(table: str, columns: list[Column], named: list[str]) -> IndexChoice:
    texts = _texts(columns, named)
    others = [column for column in columns if column.filled and column not in texts]
    times = [c for c in others if c.type in ("date", "timestamp", "timestamptz")]
    time = sorted(times, key=lambda column: -column.filled)[:1]
    categories = [c for c in others if c.is_category() or c.type == "text[]"]
    facets = sorted(categories, key=lambda c: not c.type.startswith("text"))[:_MOST_FACETS]
    fields = time + facets + [c for c in others if c not in time + facets and not c.is_prose()]
    fields = fields[: _MOST_INDEXED - len(texts)]
    heading = _heading(texts)
    layout = Layout(
        table,
        texts=[column.name for column in texts],
        heading=heading.name if heading else None,
        details=[column.name for column in fields[:_MOST_DETAILS]],
        facets=[column.name for column in facets],
        arrays=[column.name for column in facets if column.type == "text[]"],
        time=time[0].name if time else None,
    )
    return IndexChoice(texts, fields, [c for c in others if c not in fields], layout)
