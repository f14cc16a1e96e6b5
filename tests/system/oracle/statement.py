"""A SELECT kept in parts, so that it can be run in several ways and cut down when it fails."""

import re
from dataclasses import dataclass, replace

CONSTANT = re.compile("\x01(.*?)\x02(.*?)\x03", re.DOTALL)
EITHER = re.compile("\x04(.*?)\x05(.*?)\x06", re.DOTALL)
SCORE = "winnow.score(t.id)"


def quote(text):
    return "NULL" if text is None else "'" + str(text).replace("'", "''") + "'"


def constant(value, sql_type):
    """Marks a value that becomes a literal or a parameter, as the statement is run."""
    return f"\x01{quote(value)}\x02{sql_type}\x03"


def either(tested, reference):
    """Marks SQL that the reference writes in another way with the same meaning."""
    return f"\x04{tested}\x05{reference}\x06"


def with_literals(sql):
    return CONSTANT.sub(r"\1::\2", sql)


def with_parameters(sql):
    """Returns the SQL with $1, $2 and so on, and their values."""
    values = []

    def number(match):
        value = f"{match[1]}::{match[2]}"
        if value not in values:  # equal expressions must stay equal, for GROUP BY
            values.append(value)
        return f"${values.index(value) + 1}::{match[2]}"

    return CONSTANT.sub(number, sql), values


def render(condition):
    """A condition is SQL, or a tuple of AND, OR or NOT and its operands."""
    if isinstance(condition, str):
        return condition
    operator, *operands = condition
    if operator == "NOT":
        return f"NOT ({render(operands[0])})"
    return "(" + f" {operator} ".join(map(render, operands)) + ")"


def without_one(items):
    return [items[:i] + items[i + 1 :] for i in range(len(items))]


def simpler_conditions(condition):
    if isinstance(condition, str):
        return
    yield from condition[1:]
    for i in range(1, len(condition)):
        if len(condition) > 3:
            yield condition[:i] + condition[i + 1 :]
        for simpler in simpler_conditions(condition[i]):
            yield (*condition[:i], simpler, *condition[i + 1 :])


@dataclass(frozen=True)
class Statement:
    outputs: tuple
    where: object
    source: str = "items t"
    grouping: str = ""
    order: tuple = ()
    limit: int | None = None
    offset: int = 0
    with_ties: bool = False
    opening: str = ""
    locking: str = ""
    distinct: bool = False
    # An aggregate may show any one of several equal values: 0 or -0, 1.0 or 1.00.
    picks_among_equals: bool = False

    def sql(self):
        tail = f" OFFSET {constant(self.offset, 'int8')}" if self.offset else ""
        if self.limit is not None:
            limit = constant(self.limit, "int8")
            ties = self.with_ties and self.order
            tail += f" FETCH FIRST ({limit}) ROWS WITH TIES" if ties else f" LIMIT {limit}"
        return EITHER.sub(r"\1", self._select(self.outputs)) + tail + self.locking

    def reference_sql(self):
        """Every row that a right answer could have, with a last column that tied rows share."""
        rank = f"dense_rank() OVER (ORDER BY {', '.join(self.order)})" if self.order else "1"
        sql = EITHER.sub(r"\2", self._select((*self.outputs, rank)))
        if self.order and self.limit is not None:
            sql += f" FETCH FIRST {self.offset + self.limit} ROWS WITH TIES"
        return sql

    def simpler(self):
        yield from (replace(self, where=where) for where in simpler_conditions(self.where))
        yield from (replace(self, outputs=rest) for rest in without_one(self.outputs) if rest)
        yield from (replace(self, order=rest) for rest in without_one(self.order))
        for name, nothing in (("offset", 0), ("with_ties", False), ("limit", None)):
            if getattr(self, name) != nothing:
                yield replace(self, **{name: nothing})

    def _select(self, outputs):
        sql = "SELECT DISTINCT" if self.distinct else "SELECT"
        sql += f" {', '.join(outputs)} FROM {self.source} WHERE {render(self.where)}"
        order = f" ORDER BY {', '.join(self.order)}" if self.order else ""
        return self.opening + sql + self.grouping + order
