"""The outermost SELECT: its joins, what it does with the scores, and whether an answer is right."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from tests.system.oracle import spellings
from tests.system.oracle.model import relations


@dataclass(frozen=True)
class Asks:
    """The table `asks`, whose rows are words to search for."""

    words: tuple

    def sql(self, definitions):
        return "asks"

    def rows(self, scope):
        return self.words


@dataclass(frozen=True)
class Join:
    kind: str
    relation: object
    alias: str
    on: object
    lateral: bool = False

    def sql(self, definitions):
        source = "LATERAL " * self.lateral + self.relation.sql(definitions)
        return f"\n{self.kind} {source} {self.alias} ON {self.on.sql()}"

    def extend(self, scopes):
        fixed = None if self.lateral else self.relation.rows({})
        for scope in scopes:
            rows = self.relation.rows(scope) if self.lateral else fixed
            pairs = [scope | {self.alias: row} for row in rows]
            joined = list(filter(self.on.value, pairs))
            yield from joined or [scope | {self.alias: None}] * (self.kind == "LEFT JOIN")


@dataclass(frozen=True)
class Query:
    """`scores` are pairs of an alias and whether to read its column `s`, and not to score it.

    `use` is what becomes of the first: it is `listed`, `ranked`, `grouped` or in a `window`.
    """

    relation: object
    alias: str
    joins: tuple
    where: object
    scores: tuple = ()
    use: str = "listed"
    floor: float | None = None
    limit: int | None = None
    snippet: bool = False
    spelling: int = 0  # of its scores and its snippet

    @property
    def sources(self):
        """By alias, without `asks`."""
        items = (self, *self.joins)
        return {item.alias: item.relation for item in items if item.alias != "q"}

    @property
    def aliases(self):
        return list(self.sources)

    @property
    def is_plain(self):
        """Tables, and views, subqueries and WITH queries of tables, with no LATERAL."""
        lateral = any(join.lateral for join in self.joins)
        return not lateral and all(source.depth <= 1 for source in self.sources.values())

    @property
    def scores_one_search_beside_another(self):
        stacked = (self.written(a) and source.has_search for a, source in self.sources.items())
        clauses = sum(bool(c.searches()) for c in (self.where, *(j.on for j in self.joins)))
        is_split = clauses > 1 and any(source.depth for source in self.sources.values())
        return bool(self.scores or self.snippet) and (any(stacked) or is_split)

    @property
    def is_planned_too_early(self):
        """Whether rows of several languages, or a carried score, are needed from a subquery that
        is planned before the search is bound: a materialized WITH, a barrier that is a union, or
        any if the search is for an array."""
        has_array = re.search(r"(ANY|ALL) \(ARRAY", self.sql(relations.Definitions()))
        sources = [source for source in self.sources.values() if source.depth]
        if any(getattr(s, "barrier", False) and s.carries and len(s.tables) > 1 for s in sources):
            return True
        return any(
            (source.carries or len(source.tables) > 1 or source.tables[0].has_several_analyzers)
            and (getattr(source, "materialization", "") == "MATERIALIZED" or has_array)
            for source in sources
        )

    def written(self, alias):
        conditions = (*(join.on for join in self.joins), self.where)
        return tuple(s for each in conditions for s in each.searches() if s.alias == alias)

    def sql(self, definitions):
        score, snippet = (s[self.spelling % len(s)] for s in (spellings.SCORES, spellings.SNIPPETS))
        scores = [f"{a}.s" if carried else score.format(f"{a}.id") for a, carried in self.scores]
        outputs = [*(f"{alias}.id" for alias in self.aliases), *scores]
        where, tail, key = self.where.sql(), "", f"{self.aliases[0]}.tenant"
        if self.snippet:
            outputs.append(snippet.format(f"{self.aliases[0]}.body"))
        if self.use == "grouped":
            outputs = [key, "count(*)", *(f"sum({score}::float8)" for score in scores)]
            tail = f" GROUP BY {key}"
            if self.floor is not None:
                tail += f" HAVING max({scores[0]}) > {self.floor}"
        elif self.floor is not None:
            where += f" AND {scores[0]} > {self.floor}"
        if self.use == "window":
            outputs.append(f"max({scores[0]}) OVER (PARTITION BY {key})")
        elif self.use == "ranked":
            nulls = " NULLS LAST" * bool(self.joins)
            tail = f" ORDER BY {scores[0]} DESC{nulls} LIMIT {self.limit}"
        source = f"{self.relation.sql(definitions)} {self.alias}"
        source += "".join(join.sql(definitions) for join in self.joins)
        select = f"SELECT {', '.join(outputs)}\nFROM {source}\nWHERE {where}{tail}"
        return relations.with_clause(definitions, select)

    def rows(self):
        """Before any LIMIT."""
        scopes = [{self.alias: row} for row in self.relation.rows({})]
        for join in self.joins:
            scopes = join.extend(scopes)
        groups = defaultdict(list)
        for scope in filter(self.where.value, scopes):
            scores = self._scores(scope)
            if self.use == "grouped" or self._passes(scores):
                groups[column(scope[self.aliases[0]], "tenant")].append((scope, scores))
        return [row for key, members in groups.items() for row in self._outputs(key, members)]

    def difference(self, expected, printed):
        """Describes how the rows that the server printed are wrong, if they are."""
        rows = [self._read(row) for row in printed]
        due = min(len(expected), self.limit or math.inf)
        unused = list(expected)
        for row in rows:
            twin = next((each for each in unused if all(map(close, row, each))), None)
            if twin is None:
                return f"{row} is wrong; like it are {[e for e in unused if e[0] == row[0]]}"
            unused.remove(twin)
        if len(rows) != due:
            return f"{len(rows)} rows, but should be {due}; missing are some of {unused[:5]}"
        if self.use == "ranked":
            at = len(self.aliases)
            best = sorted((row[at] for row in expected), key=lambda s: 1 if s is None else -s)
            if not all(map(close, (row[at] for row in rows), best)):
                return f"the best scores are {best[:due]}, but the rows are {rows}"
        return None

    def _scores(self, scope):
        return [
            (relations.carried_score if carried else relations.score)(
                scope[alias], self.written(alias), scope
            )
            for alias, carried in self.scores
        ]

    def _passes(self, scores):
        return self.floor is None or (scores[0] is not None and scores[0] > self.floor)

    def _outputs(self, key, members):
        by_score = zip(*(scores for _, scores in members), strict=True)
        known = [[score for score in each if score is not None] for each in by_score]
        best = [max(each, default=None) for each in known]
        if self.use == "grouped":
            sums = (sum(each) if each else None for each in known)
            return [(key, len(members), *sums)] * self._passes(best)
        return [
            (
                *(column(scope[alias], "id") for alias in self.aliases),
                *scores,
                *([self._marked(scope)] if self.snippet else []),
                *(best[:1] if self.use == "window" else []),
            )
            for scope, scores in members
        ]

    def _marked(self, scope):
        row = scope[self.aliases[0]]
        if column(row, "body") is None:
            return None
        searches = relations.searches_to_sum(row, self.written(self.aliases[0]))
        found = set().union(*(search.found_in("body", row, scope) for search in searches))
        return [word for word in row.values["body"].split() if word in found]

    def _read(self, printed):
        row = [value if value is None else value.decode() for value in printed]
        marked = []
        if self.snippet:
            text = row.pop()
            marked = [None if text is None else " ".join(re.findall(r"\[(.*?)]", text)).split()]
        return (*(value and float(value) for value in row), *marked)


def column(row, name):
    return row and row.values[name]


def close(found, expected):
    if isinstance(found, float) and expected is not None:
        return math.isclose(found, expected, rel_tol=2e-5)
    return found == expected
