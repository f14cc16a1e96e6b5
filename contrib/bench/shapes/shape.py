"""A statement as an application writes it, and what its time is held against. $1 is the words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from contrib.bench.statements import WINNOW, Statement

ENGLISH = "winnow.text_ops(language='english')"


@dataclass(frozen=True)
class Baseline:
    title: str
    sql: str
    same_answer: bool = False
    settings: Mapping[str, str] = field(default_factory=dict)  # where they are not the shape's


def rewritten(sql: str) -> Baseline:
    return Baseline("rewritten", sql, same_answer=True)


@dataclass(frozen=True)
class Shape:
    title: str
    sql: str
    baseline: Baseline
    factor: float = 3  # the goal is so many times the baseline
    keys: str = ""  # plus the time to read these, the other table's keys
    tied_columns: int = 0
    parameters: str = ""  # gives $2 and the rest as a text[], for the words in %s
    settings: Mapping[str, str] = field(default_factory=dict)

    def statement(self, sql: str = "") -> Statement:
        """The shape's own, or another that runs as the same role."""
        return Statement(
            WINNOW, sql or self.sql, settings=self.settings, tied_columns=self.tied_columns
        )

    def keys_statement(self) -> Statement:
        """An array, because an index could give their count without reading them."""
        return self.statement(f"SELECT cardinality(ARRAY({self.keys}))")

    def baseline_statement(self) -> Statement:
        settings = {**self.settings, **self.baseline.settings}
        return replace(self.statement(self.baseline.sql), settings=settings)


@dataclass(frozen=True)
class Schema:
    name: str
    tables: str
    indexes: str
    shapes: tuple[Shape, ...]
    queries: str = ""  # gives words and their number, where the corpus's queries do not suit
