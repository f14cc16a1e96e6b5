"""Random aggregates that are not a plain function of a column, and the forms that ORMs count in."""

from dataclasses import replace

from tests.system.oracle import conditions
from tests.system.oracle.columns import SCALARS
from tests.system.oracle.statement import SCORE, Statement, constant, either, render

FIELDS = tuple(f"t.{column.name}" for column in SCALARS)
# Of two equal values of these, either may be shown.
AMBIGUOUS = ("t.ratio", "t.price")
PLAIN_FIELDS = tuple(field for field in FIELDS if field not in AMBIGUOUS)
EXPRESSIONS = ("t.created::date", "lower(t.source)", "t.votes % 7", "t.mood::text", "t.token::text")
NUMBERS = (
    "1",
    "0",
    "NULL::int",
    "-3",
    "t.votes",
    "t.small",
    "t.big",
    "t.weight",
    "t.price",
    "2.50",
)
KEYS = ("t.source", "t.mood", "t.flag", "t.small", "t.label", "date_trunc('month', t.created)")


def value_test(rng):
    """A condition on one field that no filter answers. The last fails if it is reordered."""
    return rng.choice(
        [
            f"t.votes % {constant(rng.randint(2, 5), 'int4')} = 1",
            f"lower(t.source) = {constant(rng.choice(['git', 'zebra', None]), 'text')}",
            f"t.label ILIKE {constant(rng.choice(['%i%', 'g_t', 'k1%']), 'text')}",
            f"extract(dow FROM t.created) {rng.choice(['=', '<', '<>'])} 3",
            "to_char(date_trunc('month', t.created), 'MM') IN ('01', '03')",
            "coalesce(t.token::text, '0') < '8'",
            "(t.small <> 0 AND t.small < 9 AND 10 / t.small > 2)",
        ]
    )


def condition(rng, table):
    return value_test(rng) if rng.random() < 0.2 else render(conditions.tree(rng, table, 1))


def choice(rng, table, results):
    arms = "".join(
        f" WHEN {condition(rng, table)} THEN {rng.choice(results)}"
        for _ in range(rng.randint(1, 3))
    )
    if rng.random() < 0.15:
        arms = f" t.mood WHEN 'sad' THEN {rng.choice(results)} WHEN 'wild' THEN {results[0]}"
    return f"CASE{arms} {rng.choice(['ELSE ' + results[0], 'ELSE ' + results[-1]])} END"


def conditional_call(rng, table):
    numbers = ["1", *rng.sample(NUMBERS, 2)]
    function = rng.choice(["sum", "sum", "count", "avg", "min", "max"])
    if "t.weight" in numbers:  # a sum of large floats depends on their order
        numbers = ["1", "t.weight", "NULL::int"]
    return rng.choice(
        [
            *[f"{function}({choice(rng, table, numbers)})"] * 3,
            f"{function}(coalesce({choice(rng, table, ['1', 'NULL::int'])}, 5) * 2)",
            f"{function}(({condition(rng, table)})::int)",
            f"count(nullif({condition(rng, table)}, false))",
            f"{rng.choice(['bool_or', 'bool_and'])}({condition(rng, table)})",
            f"{function}({rng.choice(['t.votes * 2', 'length(t.source)', 't.weight * 2', '7'])})",
            f"{rng.choice(['min', 'max', 'count'])}({rng.choice(EXPRESSIONS)})",
        ]
    )


def distinct_call(rng, table):
    value = rng.choice([*PLAIN_FIELDS, *EXPRESSIONS])
    fraction = constant(rng.choice([0, 1, 0.5, 0.5, 0.99, round(rng.random(), 3), None]), "float8")
    fractions = rng.choice([fraction, fraction, "'{{0.9,NULL},{0.25,0.251}}'::float8[]"])
    direction = rng.choice(["", "", " DESC"])
    number = rng.choice(["t.votes", "t.weight", "t.big", "t.small * interval '1 day'"])
    return rng.choice(
        [
            *[f"count(DISTINCT {rng.choice([value, value, *AMBIGUOUS])})"] * 4,
            "count(DISTINCT t.id)",
            f"count(DISTINCT {choice(rng, table, ['t.source', 't.source', 'NULL::text'])})",
            f"{rng.choice(['sum', 'avg', 'max'])}(DISTINCT {rng.choice(['t.votes', 't.big'])})",
            f"{rng.choice(['array', 'jsonb'])}_agg(DISTINCT {value} ORDER BY {value}{direction})",
            "string_agg(DISTINCT t.label, ', ')",
            f"percentile_cont({fractions}) WITHIN GROUP (ORDER BY {number}{direction})",
            f"percentile_disc({fractions}) WITHIN GROUP (ORDER BY {value}{direction})",
            f"mode() WITHIN GROUP (ORDER BY {value}{direction})",
        ]
    )


def calls(rng, table, kinds):
    def call():
        text = rng.choice(kinds)(rng, table)
        return text + (f" FILTER (WHERE {condition(rng, table)})" if rng.random() < 0.15 else "")

    return (*(call() for _ in range(rng.choice([1, 1, 2, 3]))), *["count(*)"] * rng.randint(0, 1))


def aggregate_forms(rng, table, where):
    outputs = calls(rng, table, [conditional_call, distinct_call])
    if rng.random() < 0.25:
        where = ("AND", where, value_test(rng))
    keys = rng.sample(KEYS, rng.choice([0, 0, 1, 1, 2]))
    grouping = ""
    if keys:
        listed = ", ".join(keys)
        grouping = f" GROUP BY {rng.choice([listed, listed, f'ROLLUP ({listed})'])}"
    if rng.random() < 0.15:
        grouping += " HAVING count(DISTINCT t.small) > 1"
    return Statement((*keys, *outputs), where, grouping=grouping, picks_among_equals=True)


def unnested(rng, table, where):
    others = rng.sample(KEYS, rng.choice([0, 0, 1]))
    plain = ["count(*)", "sum(t.votes)", "count(DISTINCT t.source)", "min(t.label)"]
    outputs = [*rng.sample(plain, 2), f"count(*) FILTER (WHERE {condition(rng, table)})"]
    element, source = rng.choice(
        [
            ("unnest(t.tags)", "items t"),
            ("unnest(t.readers)", "items t"),
            ("tag", "items t, unnest(t.tags) tag"),
            ("tag", "(SELECT *, unnest(tags) AS tag FROM items) t"),
        ]
    )
    if element == "tag":
        outputs += rng.sample(["count(tag)", "max(upper(tag))", "count(DISTINCT tag)"], 1)
        if rng.random() < 0.3:
            where = ("AND", where, rng.choice(["tag <> 'a'", "tag LIKE 't%'", "tag IS NULL"]))
    keys = (rng.choice([element, element, f"left({element}::text, 1)"]), *others)
    grouping = f" GROUP BY {', '.join(keys)}"
    return Statement((*keys, *rng.sample(outputs, rng.randint(0, 2))), where, source, grouping)


def counted_subquery(rng, where, is_scored):
    columns = rng.choice(["t.*", "t.id, t.title, t.mood, t.votes", "t.mood, t.votes"])
    distinct = "DISTINCT " if columns != "t.*" and rng.random() < 0.4 else ""
    order = f"{SCORE} DESC" if is_scored and not distinct else "t.votes DESC"
    tail = rng.choice([f" ORDER BY {order}"] * 3 + [" OFFSET 0", f" ORDER BY {order} LIMIT ALL"])
    inner = f"SELECT {distinct}{columns} FROM items t WHERE {render(where)}{either(tail, '')}"
    statement = Statement(("count(*)",), "true", f"({inner}) t")
    if rng.random() < 0.2:
        statement = replace(statement, opening=f"WITH w AS ({inner}) ", source="w t")
    if rng.random() < 0.3:
        return replace(statement, outputs=("t.mood", "max(t.votes)"), grouping=" GROUP BY t.mood")
    return statement
