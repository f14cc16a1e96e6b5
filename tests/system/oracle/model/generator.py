"""Draws statements to which the manual gives one answer."""

import itertools
from dataclasses import replace

from tests.system.oracle.model import conditions as c
from tests.system.oracle.model.analysis import CONTENT_WORDS, WORDS, random_analyzer
from tests.system.oracle.model.queries import Join, Query
from tests.system.oracle.model.relations import Definitions, Scan, Select, UnionAll, View, WithQuery
from tests.system.oracle.model.tables import LANGUAGES
from tests.system.oracle.statement import constant


class Generator:
    """Draws one statement, which asks for `rows`, `scores` or `snippets`."""

    def __init__(self, rng, schema):
        self.rng, self.schema = rng, schema
        (self.purpose,) = rng.choices(["rows", "scores", "snippets"], [3, 6, 1])
        self.numbers = itertools.count()

    def query(self):
        shapes = [self._single, self._joined, self._words_from_a_table, self._lateral]
        (shape,) = self.rng.choices(shapes, [6, 2, 1, 1])
        return self._with_outputs(shape())

    def _chance(self, probability):
        return self.rng.random() < probability

    def _single(self):
        searching = self._chance(0.8)
        relation = self._relation(searched_outside=searching)
        return Query(relation, "a", (), self._where(relation, "a", searching))

    def _joined(self):
        left = self._relation(searched_outside=True)
        twice = self._chance(0.25) and not left.carries and not isinstance(left, Select | UnionAll)
        right = left if twice else self._relation(searched_outside=True)
        same_votes = c.Filter(
            "a.votes = b.votes", lambda s: s["a"].values["votes"] == s["b"].values["votes"]
        )
        on, where = same_votes, c.TRUE
        for relation, alias in ((left, "a"), (right, "b")):
            if self._chance(0.5):
                on = c.AND(on, self._where(relation, alias, True))
            else:
                where = self.rng.choice([c.AND, c.OR])(self._where(relation, alias, True), where)
        return Query(left, "a", (Join(self._join_kind(), right, "b", on),), where)

    def _words_from_a_table(self):
        relation = self._relation(may_carry=False)
        search = self._search_for_asked_words("a")
        where = self._where(relation, "a", self._chance(0.3))
        if self._chance(0.5):
            join = Join(self._join_kind(), relation, "a", search)
            return Query(self.schema.asks, "q", (join,), where)
        return Query(
            relation, "a", (Join(self._join_kind(), self.schema.asks, "q", search),), where
        )

    def _lateral(self):
        source = self._relation(may_carry=False)
        search = self._search_for_asked_words("l")
        where = c.AND(search, self._where(source, "l", self._chance(0.3)))
        select = Select(source, "l", where, self.purpose == "scores", *self._fence())
        join = Join(self._join_kind(), select, "a", c.TRUE, lateral=True)
        where = self._where(select, "a", self.purpose == "snippets" or self._chance(0.3))
        return Query(self.schema.asks, "q", (join,), where)

    def _join_kind(self):
        return self.rng.choice(["JOIN", "LEFT JOIN"])

    def _with_outputs(self, query):
        rng = self.rng
        lateral = any(join.lateral for join in query.joins)
        scores = []
        for alias, relation in query.sources.items():
            scorable = bool(query.written(alias)) or (relation.searched and not lateral)
            scores += [(alias, False)] * scorable + [(alias, True)] * relation.carries
        if self.purpose == "snippets":
            return replace(query, snippet=(query.aliases[0], False) in scores)
        if self.purpose == "rows" or not scores:
            return replace(query, use=rng.choice(["listed", "listed", "grouped"]))
        use = rng.choice(["listed", "listed", "ranked", "ranked", "grouped", "window"])
        return replace(
            query,
            scores=tuple(rng.sample(scores, rng.randint(1, len(scores)))),
            use=use,
            floor=rng.uniform(0.3, 3) if self._chance(0.2) else None,
            limit=rng.choice([1, 3, 10]) if use == "ranked" else None,
        )

    def _relation(self, searched_outside=False, may_carry=True):
        carries = may_carry and self.purpose == "scores" and self._chance(0.35)
        depth = self.rng.choice([0, 0, 1, 1, 1, 2, 2, 3])
        return self._nested(self.schema.tables, max(depth, carries), carries, searched_outside)

    def _nested(self, tables, depth, carries, searched_outside):
        rng = self.rng
        if depth == 0:
            return Scan(rng.choice(tables))
        if len(tables) > 1 and self._chance(0.25):
            branches = (self._select([t], depth, carries, searched_outside) for t in tables)
            query = UnionAll(tuple(branches))
        else:
            query = self._select(tables, depth, carries, searched_outside)
        name = f"r{next(self.numbers)}"
        materialization = rng.choice(["", "MATERIALIZED", "NOT MATERIALIZED"])
        # A barrier's rows cannot be listed if a WITH computes its score whether it is read or not.
        query.sql(inside := Definitions())
        barrier = self._chance(0.35) and not (query.carries and inside.with_queries)
        view = View(name, query, barrier=barrier, invoker=self._chance(0.6))
        return rng.choice([query, WithQuery(name, query, materialization), view, view])

    def _select(self, tables, depth, carries, searched_outside):
        scores = carries and (depth == 1 or self._chance(0.5))
        searching = self._chance(0.4)
        source = self._nested(
            tables, depth - 1, carries and not scores, searched_outside or searching
        )
        searching |= scores and not (searched_outside or source.searched)
        alias = f"t{next(self.numbers)}"
        return Select(source, alias, self._where(source, alias, searching), scores, *self._fence())

    def _fence(self):
        return self.rng.choice([(None, "")] * 4 + [(None, " OFFSET 0"), (25, "")])

    def _where(self, relation, alias, searching):
        """With `searching` it has a search that a score sums, and otherwise none."""
        if not searching:
            return self.rng.choice([c.TRUE, self._filter(alias)])
        while True:
            condition = self._condition(relation, alias, self.rng.choice([0, 0, 1, 1, 2]))
            if condition.searches():
                return condition

    def _condition(self, relation, alias, depth):
        rng = self.rng
        if depth == 0:
            return self._search(relation, alias) if self._chance(0.75) else self._filter(alias)
        a, b = (self._condition(relation, alias, rng.randrange(depth)) for _ in range(2))
        words = rng.choice([None, self._words(WORDS)])
        is_absent = c.Filter(f"{constant(words, 'text')} IS NULL", lambda _: words is None)
        return rng.choice(
            [
                *[c.OR(a, b)] * 4,
                *[c.AND(a, b)] * 2,
                rng.choice([c.AND, c.OR])(a, rng.choice([c.NOT, c.NOT, c.IS_NOT_TRUE])(b)),
                c.NOT(c.AND(c.NOT(a), b)),
                rng.choice([c.AND, c.OR])(a, rng.choice([c.EXISTS, c.SUBQUERY])(b)),
                rng.choice([c.IS_TRUE, c.COALESCE])(a),
                c.CASE(self._filter(alias), a, b),
                c.CASE(a, c.TRUE, self._filter(alias)),
                c.OR(is_absent, c.Search(alias, c.BODY, "|||", (words,))),
                c.OR(a, c.AND(is_absent, b)),
            ]
        )

    def _filter(self, alias):
        n, lang = self.rng.randrange(3), self.rng.choice(LANGUAGES)
        column, sql, test = self.rng.choice(
            [
                ("votes", f"{{}} > {constant(n * 2, 'int4')}", lambda votes: votes > n * 2),
                ("tenant", f"{{}} <= {constant(n, 'int4')}", lambda tenant: tenant <= n),
                ("id", f"{{}} % 4 <> {n}", lambda number: number % 4 != n),
                ("lang", f"{{}} = {constant(lang, 'text')}", lambda each: each == lang),
            ]
        )
        return c.column_filter(alias, column, sql, test)

    def _words(self, vocabulary):
        return " ".join(self.rng.choices(vocabulary, k=self.rng.choice([1, 2, 2, 3])))

    def _text(self, relation):
        texts = [c.BODY, c.BODY, c.BODY, c.BODY, c.TITLE, c.BOTH]
        if self.purpose == "snippets":
            return self.rng.choice(texts)
        names = ["filled"]
        if self.purpose == "rows" and all(table.columns_agree() for table in relation.tables):
            names += ["whole", "whole"]
        for name in names:
            texts.append(c.DERIVED[name])
            if relation.has_derived:
                texts.append(replace(c.DERIVED[name], sql=f"{{0}}.{name}", is_column=True))
        return c.NOTE if self._chance(0.05) else self.rng.choice(texts)

    def _search(self, relation, alias):
        rng, text = self.rng, self._text(relation)
        operators = ["|||"] * 5 + ["==="] + ["&&&", "@@@", "###"] * (self.purpose != "snippets")
        operator = rng.choice(operators)
        search = c.Search(alias, text, operator, (self._words_for(operator, text),))
        kind = rng.random()
        if kind < 0.12:
            words = (*search.words, rng.choice([None, *[self._words_for(operator, text)] * 5]))
            quantifier = "ANY" if self.purpose == "snippets" else rng.choice(["ANY", "ANY", "ALL"])
            return search if text.is_array else replace(search, words=words, quantifier=quantifier)
        if kind < 0.3 and operator in ("|||", "&&&"):
            named = self._named_analyzer(relation, text) if self._chance(0.6) else None
            return replace(search, boost=rng.choice([1, 3]), analyzed=named)
        return search

    def _words_for(self, operator, text):
        rng = self.rng
        if operator == "===":
            return rng.choice(WORDS)
        if operator == "###":
            first, last = rng.choices(CONTENT_WORDS, k=2)
            return rng.choice([first, f"{first} {last}", f"{first} the {last}"])
        if operator == "|||":
            return self._words(WORDS)
        return " ".join(rng.sample(CONTENT_WORDS if text.is_array else WORDS, rng.choice([1, 2])))

    def _named_analyzer(self, relation, text):
        """A score needs an index that has counted the words in the same way."""
        analyzer = random_analyzer(self.rng)
        counted = all(
            table.counting_index(partition, column, analyzer)
            for table in relation.tables
            for partition in table.partitions.values()
            for column in text.columns
        )
        return analyzer if counted or (self.purpose != "scores" and text != c.NOTE) else None

    def _search_for_asked_words(self, alias):
        text = self.rng.choice([c.BODY, c.BODY, c.TITLE, c.BOTH])
        every_word = self.purpose != "snippets" and not text.is_array and self._chance(0.3)
        operator = self.rng.choice(["&&&", "@@@"]) if every_word else "|||"
        return c.Search(alias, text, operator, (c.FROM_ANOTHER_TABLE,))
