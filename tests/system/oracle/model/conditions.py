"""Conditions on the row of one alias, in SQL's three-valued logic, and the scores of searches.

A `scope` maps each alias to its Row, or to None where an outer join found none, and `q` to words.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tests.system.oracle.bm25 import length_of
from tests.system.oracle.model.analysis import Analyzer
from tests.system.oracle.statement import constant, quote


def any_of(values):
    values = list(values)
    return True if True in values else None if None in values else False


def negation(value):
    return None if value is None else not value


def all_of(values):
    return negation(any_of(map(negation, values)))


@dataclass(frozen=True)
class Text:
    """The left side of a search. `sql` has {0} for the alias."""

    sql: str
    columns: tuple
    is_array: bool = False
    null_as_empty: bool = False
    is_column: bool = True  # and so NULL where an outer join found no row

    def parts(self, row):
        """Each text with the column that gives it its analyzer, or None for NULL."""
        if row is None:
            return None if self.is_column or not (self.is_array or self.null_as_empty) else []
        texts = [row.values[column] for column in self.columns]
        if self.is_array:
            return list(zip(self.columns, texts, strict=True))
        if None in texts and not self.null_as_empty:
            return None
        return [(self.columns[0], " ".join(text or "" for text in texts))]


TITLE, BODY, NOTE = (Text(f"{{0}}.{name}", (name,)) for name in ("title", "body", "note"))
BOTH = Text("ARRAY[{0}.title, {0}.body]", ("title", "body"), is_array=True, is_column=False)
# Expressions, by the name that they have as a virtual column, or in a view.
DERIVED = {
    "filled": Text("coalesce({0}.body, '')", ("body",), null_as_empty=True, is_column=False),
    "whole": Text("({0}.title || ' ' || {0}.body)", ("title", "body"), is_column=False),
}
FROM_ANOTHER_TABLE = "q.words"


@dataclass(frozen=True)
class Search:
    alias: str
    text: Text
    operator: str
    words: tuple  # one, unless there is a quantifier
    quantifier: str = ""
    boost: int = 1
    analyzed: Analyzer | None = None

    def sql(self):
        right = ", ".join(w if w == FROM_ANOTHER_TABLE else constant(w, "text") for w in self.words)
        operator = self.operator
        if self.quantifier:
            right = f"{self.quantifier} (ARRAY[{right}])"
        elif self.boost != 1 or self.analyzed:
            right = f"winnow.match({right}, require_all => {operator != '|||'})"
            if self.boost != 1:
                right = f"winnow.boost({right}, {self.boost})"
            if self.analyzed:
                right = f"winnow.analyzed({right}, {quote(self.analyzed.options)})"
            operator = "@@@"
        return f"{self.text.sql.format(self.alias)} {operator} {right}"

    def searches(self, negated=False):
        return [] if negated or self.text == NOTE else [self]

    def value(self, scope):
        each = (self._hits(scope[self.alias], words) for words in self._words(scope))
        combine = all_of if self.quantifier == "ALL" else any_of
        return combine(None if hits is None else bool(hits) for hits in each)

    def score(self, row, scope):
        """Each element of an ANY or an ALL is a search of its own."""
        return self.boost * sum(
            row.statistics(column, analyzer).score(tokens, tf, length)
            for words in self._words(scope)
            for column, analyzer, tokens, tf, length in self._hits(row, words) or ()
        )

    def found_in(self, column, row, scope):
        """The column's words that a search for any word finds."""
        return {
            word
            for words in self._words(scope)
            for hit_column, analyzer, tokens, _, _ in self._hits(row, words) or ()
            for word in row.values[column].split()
            if hit_column == column and analyzer.tokens(word) == tokens
        }

    def analyzer(self, row, column):
        return self.analyzed or row.table.analyzer(row.values, column)

    def _words(self, scope):
        return [scope["q"] if words == FROM_ANOTHER_TABLE else words for words in self.words]

    def _hits(self, row, words):
        """What adds to the score: nothing unless the row matches, and None for NULL."""
        parts = self.text.parts(row)
        if parts is None or words is None:
            return None
        hits, needed, optional = [], [], []
        for term in [words] if self.operator == "###" else words.split():
            is_dropped, before = [], len(hits)
            for column, text in parts:
                analyzer = self.analyzer(row, column)
                is_dropped.append(self.operator != "###" and analyzer.drops(term, words))
                wanted = analyzer.folded(term) if self.operator == "===" else analyzer.tokens(term)
                tokens = analyzer.tokens(text)
                if wanted and not is_dropped[-1] and (tf := occurrences(wanted, tokens)):
                    hits.append((column, analyzer, wanted, tf, length_of(tokens)))
            if not all(is_dropped):
                (optional if any(is_dropped) else needed).append(len(hits) > before)
        return hits if self.operator == "|||" or all(needed or optional) else []


def occurrences(phrase, tokens):
    return sum(tokens[start : start + len(phrase)] == phrase for start in range(len(tokens)))


@dataclass(frozen=True)
class Filter:
    text: str
    value: Callable

    def sql(self):
        return self.text

    def searches(self, negated=False):
        return []


def column_filter(alias, column, sql, test):
    """`sql` has {} for the column."""

    def value(scope):
        return scope[alias] and test(scope[alias].values[column])

    return Filter(sql.format(f"{alias}.{column}"), value)


TRUE = Filter("true", lambda _: True)


@dataclass(frozen=True)
class Connective:
    template: str
    combine: Callable
    negates: bool = False
    hides: bool = False  # its searches are in a subquery

    def __call__(self, *operands):
        return Combination(self, operands)


AND = Connective("({} AND {})", lambda *values: all_of(values))
OR = Connective("({} OR {})", lambda *values: any_of(values))
NOT = Connective("(NOT {})", negation, negates=True)
IS_NOT_TRUE = Connective("(({}) IS NOT TRUE)", lambda a: a is not True, negates=True)
IS_TRUE = Connective("(({}) IS TRUE)", lambda a: a is True)
COALESCE = Connective("coalesce({}, false)", lambda a: a is True)
CASE = Connective("CASE WHEN {} THEN {} ELSE {} END", lambda a, b, c: b if a else c)
EXISTS = Connective("EXISTS (SELECT FROM asks WHERE {})", lambda a: a is True, hides=True)
SUBQUERY = Connective("(SELECT {})", lambda a: a, hides=True)


@dataclass(frozen=True)
class Combination:
    connective: Connective
    operands: tuple

    def sql(self):
        return self.connective.template.format(*(operand.sql() for operand in self.operands))

    def value(self, scope):
        return self.connective.combine(*(operand.value(scope) for operand in self.operands))

    def searches(self, negated=False):
        """Those that a score sums."""
        if self.connective.hides:
            return []
        negated ^= self.connective.negates
        return [search for operand in self.operands for search in operand.searches(negated)]
