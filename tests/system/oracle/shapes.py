"""Random statements, one function for each shape that applications write."""

from dataclasses import replace

from tests.system.oracle import aggregate_forms, conditions, rankings, subqueries
from tests.system.oracle.columns import SCALARS, moment
from tests.system.oracle.statement import SCORE, Statement, constant, either, render
from tests.system.oracle.table import COLOUR, PARTIAL

FIELDS = tuple(f"t.{column.name}" for column in SCALARS)
FACETS = ("t.source", "t.label", "t.mood", "t.flag", "t.small", "t.day", "t.tags", "t.token")
FACETS += ("t.readers",)
BOOSTS = ("* ln(2 + t.votes)", "+ t.weight", "* t.weight", "- t.votes / 100.0", "* t.small")


def where(rng, table, scored=True):
    searches = scored or rng.random() < 0.7
    condition = conditions.searching(rng, table) if searches else conditions.tree(rng, table, 3)
    if table.layout == "partial" and rng.random() < 0.9:
        return ("AND", condition, rng.choice([f"t.{PARTIAL}", f"t.{PARTIAL}", "t.votes > 2"]))
    return condition


def sort_key(rng, expression=None):
    direction = rng.choice(["", " DESC", " DESC NULLS LAST", " NULLS FIRST"])
    return (expression or rng.choice([*FIELDS, "t.created", "t.id", COLOUR])) + direction


def some_fields(rng):
    return tuple(rng.sample([*FIELDS, "t.body", "t.tags"], rng.choice([0, 0, 1, 2])))


def paged(rng, table, statement):
    limits = [1, 3, 10, 10, 10, 10, 25, 150] + [None] * (table.last_id < 5000 or rng.random() < 0.1)
    offset = rng.choice([0, 0, 0, 0, 2, 10, 130])
    return replace(statement, limit=rng.choice(limits), offset=offset, with_ties=rng.random() < 0.1)


def ranked(rng, table):
    outputs = ("t.id", *[SCORE] * (rng.random() < 0.9), *some_fields(rng))
    if rng.random() < 0.05:
        calls = ("snippet", "snippet", "snippets", "match_positions")
        outputs += (f"winnow.{calls[len(outputs) - 1]}(t.body)",)
    elif len(outputs) == 1:
        outputs += ("winnow.explain_score(t.id)",)
    order = (f"{SCORE} DESC", *(sort_key(rng) for _ in range(rng.choice([0, 0, 0, 1, 2]))))
    return paged(rng, table, Statement(outputs, where(rng, table), order=order))


def boosted(rng, table):
    other_query = f"winnow.score(t.title, {conditions.built_query(rng)})"
    key = rng.choice([*(f"{SCORE} {boost}" for boost in BOOSTS), f"{SCORE} + {other_query}"])
    order = (key + rng.choice([" DESC", " DESC NULLS LAST"]),)
    return paged(rng, table, Statement(("t.id", key), where(rng, table), order=order))


def sorted_by_fields(rng, table):
    scored = rng.random() < 0.3
    order = [sort_key(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
    if scored and rng.random() < 0.5:
        order.insert(rng.randint(0, len(order)), sort_key(rng, SCORE))
    outputs = ("t.id", *[SCORE] * scored, *some_fields(rng))
    return paged(rng, table, Statement(outputs, where(rng, table, scored), order=tuple(order)))


def keyset_page(rng, table):
    row = rng.randint(0, table.last_id)
    after = f"({constant(moment(rng, row), 'timestamptz')}, {constant(row, 'int4')})"
    operator, direction = rng.choice([("<", " DESC"), ("<=", " DESC"), (">", ""), (">=", "")])
    condition = ("AND", where(rng, table, False), f"(t.created, t.id) {operator} {after}")
    order = (f"t.created{direction}", f"t.id{direction}")
    return Statement(("t.id", "t.created"), condition, order=order, limit=10)


def unordered(rng, table):
    scored = rng.random() < 0.4
    condition = where(rng, table, scored)
    if table.last_id > 5000:  # or most of the time would go into reading the rows
        condition = ("AND", condition, f"t.small = {rng.randint(1, 8)}")
    locking = " FOR SHARE" if rng.random() < 0.05 and table.last_id < 5000 else ""
    outputs = ("t.id", *[SCORE] * scored, *some_fields(rng))
    return Statement(outputs, condition, limit=rng.choice([None, None, None, 7]), locking=locking)


def count(rng, table):
    return Statement(("count(*)",), where(rng, table, False))


def aggregate_filter(rng, table, chance):
    if rng.random() >= chance:
        return ""
    return f" FILTER (WHERE {render(conditions.tree(rng, table, 1))})"


def facet(rng):
    return f"winnow.facet({rng.choice(FACETS)}, {rng.choice([1, 3, 5, 1000])})"


def aggregate_call(rng, table):
    ordered = [field for field in FIELDS if field not in ("t.flag", "t.token")]
    summed = ["t.votes", "t.small", "t.big", "t.weight", "t.price"]
    call = rng.choice(
        [
            "count(*)",
            f"count({rng.choice(FIELDS)})",
            f"count(CASE WHEN {conditions.scalar_filter(rng, table)} THEN 1 END)",
            f"{rng.choice(['min', 'max'])}({rng.choice(ordered)})",
            f"{rng.choice(['sum', 'avg'])}({rng.choice(summed)})",
            facet(rng),
        ]
    )
    return call + aggregate_filter(rng, table, 0.25)


def aggregates(rng, table):
    calls = tuple(aggregate_call(rng, table) for _ in range(rng.randint(1, 4)))
    return Statement(calls, where(rng, table, False), picks_among_equals=True)


def group_key(rng):
    unit = rng.choice(["year", "quarter", "month", "month", "week", "day", "hour"])
    time = rng.choice(["t.created", "t.created", "t.stamp", "t.day"])
    stride = rng.choice(["7 days", "36 hours", "90 minutes"])
    return rng.choice(
        [
            *rng.sample(FIELDS, 3),
            "t.source",
            f"date_trunc({constant(unit, 'text')}, {time})",
            f"extract(year FROM {time})",
            f"date_bin({constant(stride, 'interval')}, {time}, '2021-01-01')",
            f"width_bucket({rng.choice(['t.votes', 't.weight'])}, 0, 10, {rng.choice([1, 4, 7])})",
        ]
    )


def grouped(rng, table):
    keys = tuple(dict.fromkeys(group_key(rng) for _ in range(rng.choice([1, 1, 1, 2]))))
    listed = ", ".join(keys)
    grouping = rng.choice([*[listed] * 4, f"GROUPING SETS ({listed}, ())", f"ROLLUP ({listed})"])
    if rng.random() < 0.15:
        grouping += f" HAVING count(*) > {rng.randint(1, 5)}"
    calls = ("count(*)", *(aggregate_call(rng, table) for _ in range(rng.choice([0, 0, 1, 2]))))
    statement = Statement(
        (*keys, *calls),
        where(rng, table, False),
        grouping=f" GROUP BY {grouping}",
        picks_among_equals=True,
    )
    if table.last_id > 5000 or rng.random() < 0.3:
        order = rng.choice([(sort_key(rng, keys[0]),), ("count(*) DESC", keys[0])])
        return replace(statement, order=order, limit=rng.choice([5, 50]))
    return statement


def distinct_values(rng, table):
    keys = ", ".join(dict.fromkeys(group_key(rng) for _ in range(rng.choice([1, 1, 2]))))
    condition = where(rng, table, False)
    if table.last_id > 5000:
        condition = ("AND", condition, f"t.small = {rng.randint(1, 8)}")
    return Statement((f"DISTINCT {keys}",), condition, picks_among_equals=True)


def other_aggregates(rng, table):
    kind = rng.random()
    if kind < 0.15:
        scored = rng.random() < 0.5
        return aggregate_forms.counted_subquery(rng, where(rng, table, scored), scored)
    form = aggregate_forms.unnested if kind < 0.35 else aggregate_forms.aggregate_forms
    return form(rng, table, where(rng, table, False))


def results_page(rng, table):
    facets = (facet(rng) + aggregate_filter(rng, table, 0.2) for _ in range(rng.randint(0, 3)))
    outputs = ("t.id", SCORE, *(f"{call} OVER ()" for call in ("count(*)", *facets)))
    first = rng.choice([*[f"{SCORE} DESC"] * 3, f"{SCORE} {rng.choice(BOOSTS)} DESC"])
    order = rng.choice([(first,), (first,), (sort_key(rng),), (first, sort_key(rng)), ()])
    return paged(rng, table, Statement(outputs, where(rng, table), order=order))


def joined(rng, table):
    statement = rng.choice([ranked, sorted_by_fields])(rng, table)
    subquery = f"SELECT FROM others o WHERE o.votes = t.small AND o.n <> {rng.randrange(5)}"
    match rng.randrange(5):
        case 0:
            test = rng.choice([f"EXISTS ({subquery})", f"NOT EXISTS ({subquery})"])
        case 1:
            test = "t.votes IN (SELECT votes FROM others)"
        case _:
            join = rng.choice(["JOIN", "JOIN", "LEFT JOIN"])
            source = f"items t {join} others o ON o.votes = t.votes"
            return replace(statement, source=source, outputs=(*statement.outputs, "o.n"))
    return replace(statement, where=("AND", statement.where, test))


def correlated(rng, table):
    """The words, and a filter's value, come from another table's rows."""
    matches = f"t.body {rng.choice(['|||', '&&&', '@@@'])} o.words AND t.votes > o.votes"
    matches += f" AND ({render(conditions.tree(rng, table, 1))})"
    order = rng.choice([f"{SCORE} DESC", sort_key(rng)])
    best = f"SELECT t.id, {SCORE} AS s FROM items t WHERE {matches} ORDER BY {order}, t.id LIMIT 4"
    match rng.randrange(4):
        case 0:
            counted = f"(SELECT count(*) FROM items t WHERE {matches})"
            return Statement(("o.n", counted), "true", "others o")
        case 1:
            source = f"others o JOIN items t ON {matches}"
            return Statement(("o.n", "count(*)", f"max({SCORE})"), "true", source, " GROUP BY o.n")
        case _:
            source = f"others o LEFT JOIN LATERAL ({best}) b ON true"
            return Statement(("o.n", "b.id", "b.s"), "true", source)


def nested(rng, table):
    statement = rng.choice([ranked, sorted_by_fields, count, grouped])(rng, table)
    if rng.random() < 0.3:
        return replace(statement, opening="WITH w AS (SELECT * FROM items) ", source="w t")
    source = rng.choice(["items_view t", "(SELECT * FROM items WHERE small <> 2) t"])
    return replace(statement, source=source)


def subquery_searches(rng, table):
    test = subqueries.condition(rng, table, [("t", "items")], rng.choice([1, 2, 2, 2, 3]))
    first = rng.randint(0, max(table.last_id - 30, 0))
    rows = f"t.id BETWEEN {first} AND {first + 30}"
    if rng.random() < 0.3:
        return Statement(("t.id", test), rows)
    return Statement(("t.id",), ("AND", rows, test))


def whole_rows(rng, table):
    """Nodes that copy, hash or compare all of a row. The reference does without them."""
    first = rng.randint(0, max(table.last_id - 200, 0))
    rows = f"items t WHERE t.id BETWEEN {first} AND {first + 200}"
    a, b = (render(rng.choice([where(rng, table, False), "true"])) for _ in range(2))
    left, right = (f"SELECT * FROM {rows} AND ({each})" for each in (a, b))
    method = rng.choice(["SYSTEM", "BERNOULLI"])
    sample = left.replace("items t", f"items t TABLESAMPLE {method} (50) REPEATABLE ({first})", 1)
    tested, reference = rng.choice(
        [
            (f"{left} ORDER BY {sort_key(rng)} OFFSET 0", left),
            (f"SELECT (t).* FROM (SELECT t FROM {rows} AND ({a}) ORDER BY t OFFSET 0) s", left),
            (left.replace("*", "DISTINCT *", 1), left),
            (f"{left} UNION {right}", f"SELECT * FROM {rows} AND (({a}) OR ({b}))"),
            (f"{left} INTERSECT {right}", f"{left} AND ({b})"),
            (f"{left} EXCEPT {right}", f"{left} AND ({b}) IS NOT TRUE"),
            (f"{sample} UNION ALL ({left} EXCEPT {sample})", left),
        ]
    )
    order = rng.choice([(), (sort_key(rng),)])
    return Statement(("t.*",), "true", f"({either(tested, reference)}) t", order=order)


# How often each shape is drawn, and what its plan must often show when custom scans are preferred.
SEARCH, AGGREGATE = "(Winnow Search)", "(Winnow Aggregate)"
SHAPES = {
    ranked: (10, SEARCH),
    boosted: (2, SEARCH),
    sorted_by_fields: (6, SEARCH),
    keyset_page: (1, SEARCH),
    unordered: (3, SEARCH),
    count: (6, AGGREGATE),
    aggregates: (3, AGGREGATE),
    grouped: (4, AGGREGATE),
    distinct_values: (1, AGGREGATE),
    other_aggregates: (4, AGGREGATE),
    results_page: (2, SEARCH),
    joined: (2, SEARCH),
    correlated: (1, SEARCH),
    nested: (2, "(Winnow "),
    subquery_searches: (2, "SubPlan"),
    whole_rows: (1, "Scan"),
    **{shape: (weight, SEARCH) for shape, weight in rankings.SHAPES.items()},
}


def draw(rng, name=None):
    drawn = [shape for shape in SHAPES if shape.__name__.startswith(name or "")]
    (shape,) = rng.choices(drawn, [SHAPES[shape][0] for shape in drawn])
    return shape, SHAPES[shape][1]
