"""A table's rows and indexes, and what follows from them: analyzers and word counts."""

from dataclasses import dataclass, field

from tests.system.oracle.bm25 import Statistics, rounded_length
from tests.system.oracle.model.analysis import Analyzer

COLUMNS = {
    "id": "int",
    "lang": "text",
    "tenant": "int",
    "votes": "int",
    "title": "varchar",
    "body": "text",
    "note": "text",  # never indexed
}
LANGUAGES = ("en", "de", "fr")


@dataclass(frozen=True)
class Index:
    name: str
    analyzers: dict  # by column
    partitions: frozenset
    only: str | None = None  # the `lang` that a partial index holds

    def holds(self, row):
        return row["partition"] in self.partitions and self.only in (None, row["lang"])


@dataclass(eq=False)
class Table:
    name: str
    virtual_columns: bool
    rows: list = field(default_factory=list)
    deleted: list = field(default_factory=list)  # those that no merge has dropped
    indexes: list = field(default_factory=list)  # the earliest first
    partitions: dict = field(default_factory=dict)  # by `lang` and the parity of `id`
    policy: object = None
    _statistics: dict = field(default_factory=dict)

    def indexes_on(self, partition, column):
        return [i for i in self.indexes if partition in i.partitions and column in i.analyzers]

    def analyzer(self, row, column):
        indexes = self.indexes_on(row["partition"], column)
        holding = [index for index in indexes if index.holds(row)]
        return (holding or indexes)[0].analyzers[column] if indexes else Analyzer()

    @property
    def has_several_analyzers(self):
        return any(index.only or len(self.partitions) > 1 for index in self.indexes) and (
            len({a for index in self.indexes for a in index.analyzers.values()}) > 1
        )

    def columns_agree(self):
        """Whether an expression of `title` and `body` has an analyzer, whatever the row."""
        return all(
            self.analyzer(row, "title") == self.analyzer(row, "body")
            for (lang, _), partition in self.partitions.items()
            for row in [{"lang": lang, "partition": partition}]
        )

    def counting_index(self, partition, column, analyzer):
        alike = [
            index
            for index in self.indexes_on(partition, column)
            if index.analyzers[column].tokenization == analyzer.tokenization
        ]
        return min(
            alike, key=lambda i: (i.analyzers[column] != analyzer, bool(i.only)), default=None
        )

    def statistics(self, column, analyzer, visible):
        """`visible` has the ids that a policy or a barrier shows, and is None without one."""
        key = (column, analyzer, visible)
        if key not in self._statistics:
            documents = [
                analyzer.tokens(row[column])
                for row in self.rows + self.deleted
                if (index := self.counting_index(row["partition"], column, analyzer))
                and index.holds(row)
                and (visible is None or row["id"] in visible)
            ]
            length = int if visible is None else rounded_length
            self._statistics[key] = Statistics(documents, analyzer.k1, analyzer.b, length)
        return self._statistics[key]

    def forget_statistics(self):
        self._statistics.clear()


@dataclass(frozen=True)
class Row:
    """A table's row, with what the views and subqueries that it came through add to it."""

    table: Table
    values: dict
    visible: frozenset | None = None
    searches: tuple = ()  # of the nearest of them that has some
    carried: float | None = None  # their column `s`
    awaits_search: bool = False  # `s` is a score whose own SELECT has no search

    def statistics(self, column, analyzer):
        """`k1` and `b` are those of the index that has the counts."""
        index = self.table.counting_index(self.values["partition"], column, analyzer)
        return self.table.statistics(column, index.analyzers[column], self.visible)
