"""What a FROM clause names: a table, a subquery, a view, a WITH query or a UNION ALL."""

from dataclasses import dataclass, field, replace

from tests.system.oracle.model.conditions import DERIVED
from tests.system.oracle.model.tables import COLUMNS, Row, Table
from tests.system.oracle.statement import with_literals


def searches_to_sum(row, written):
    """`written` are those on its alias in the score's own SELECT."""
    return written or row.searches


def score(row, written, scope):
    return row and sum(search.score(row, scope) for search in searches_to_sum(row, written))


def carried_score(row, written, scope):
    return row and (score(row, written, scope) if row.awaits_search and written else row.carried)


def shown(rows):
    """Tells each row that the others are all that may count in its score."""
    visible = frozenset(row.values["id"] for row in rows)
    return [replace(row, visible=visible) for row in rows]


@dataclass
class Definitions:
    """What a statement needs before it, by name."""

    views: dict = field(default_factory=dict)
    with_queries: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Scan:
    table: Table
    carries = searched = has_search = False
    depth = 0

    @property
    def tables(self):
        return [self.table]

    @property
    def has_derived(self):
        return self.table.virtual_columns

    def sql(self, definitions):
        return self.table.name

    def rows(self, scope, as_owner=False):
        rows = [Row(self.table, values) for values in self.table.rows]
        if as_owner or self.table.policy is None:
            return rows
        return shown([row for row in rows if self.table.policy.value({self.table.name: row})])


@dataclass(frozen=True)
class Select:
    """All columns of `source`, and with `scores` its score as `s`."""

    source: object
    alias: str
    where: object
    scores: bool = False
    limit: int | None = None
    fence: str = ""
    has_derived = True

    @property
    def tables(self):
        return self.source.tables

    @property
    def carries(self):
        return self.scores or self.source.carries

    @property
    def searched(self):
        """Whether each of its rows brings a search for a score outside."""
        return bool(self.where.searches()) or self.source.searched

    @property
    def has_search(self):
        return bool(self.where.searches()) or self.source.has_search

    @property
    def depth(self):
        return self.source.depth + 1

    def sql(self, definitions):
        a = self.alias
        outputs = [f"{a}.{column}" for column in COLUMNS]
        for name, text in DERIVED.items():
            computed = f"{text.sql.format(a)} AS {name}"
            outputs.append(f"{a}.{name}" if self.source.has_derived else computed)
        if self.carries:
            outputs.append(f"winnow.score({a}.id) AS s" if self.scores else f"{a}.s")
        tail = self.fence if self.limit is None else f" ORDER BY {a}.id LIMIT {self.limit}"
        source = self.source.sql(definitions)
        return f"(SELECT {', '.join(outputs)} FROM {source} {a} WHERE {self.where.sql()}{tail})"

    def rows(self, scope, as_owner=False):
        written, rows = tuple(self.where.searches()), []
        for row in self.source.rows(scope, as_owner):
            if self.where.value(scope | {self.alias: row}):
                carried = (score if self.scores else carried_score)(row, written, scope)
                awaits = (self.scores or row.awaits_search) and not written
                searches = searches_to_sum(row, written)
                rows.append(replace(row, searches=searches, carried=carried, awaits_search=awaits))
        return sorted(rows, key=lambda row: row.values["id"])[: self.limit]


@dataclass(frozen=True)
class UnionAll:
    branches: tuple
    has_derived = True

    @property
    def tables(self):
        return [table for branch in self.branches for table in branch.tables]

    @property
    def carries(self):
        return self.branches[0].carries

    @property
    def searched(self):
        return all(branch.searched for branch in self.branches)

    @property
    def has_search(self):
        return any(branch.has_search for branch in self.branches)

    @property
    def depth(self):
        return max(branch.depth for branch in self.branches)

    def sql(self, definitions):
        return f"({' UNION ALL '.join(branch.sql(definitions) for branch in self.branches)})"

    def rows(self, scope, as_owner=False):
        return [row for branch in self.branches for row in branch.rows(scope, as_owner)]


@dataclass(frozen=True)
class Named:
    name: str
    query: Select | UnionAll

    def __getattr__(self, name):
        return getattr(self.query, name)


@dataclass(frozen=True)
class WithQuery(Named):
    materialization: str

    def sql(self, definitions):
        query = self.query.sql(definitions)
        definitions.with_queries[self.name] = f"{self.name} AS {self.materialization} {query}"
        return self.name


@dataclass(frozen=True)
class View(Named):
    barrier: bool
    invoker: bool

    @property
    def searched(self):
        return self.query.searched and not self.barrier

    def sql(self, definitions):
        inner = Definitions(definitions.views)
        query = with_literals(with_clause(inner, self.query.sql(inner)))
        options = f"security_barrier = {self.barrier}, security_invoker = {self.invoker}"
        definitions.views[self.name] = f"CREATE VIEW {self.name} WITH ({options}) AS {query}"
        return self.name

    def rows(self, scope, as_owner=False):
        rows = self.query.rows(scope, as_owner=not self.invoker)
        return shown([replace(row, searches=()) for row in rows]) if self.barrier else rows


def with_clause(definitions, query):
    queries = ",\n".join(definitions.with_queries.values())
    return f"WITH {queries}\n{query}" if queries else query
