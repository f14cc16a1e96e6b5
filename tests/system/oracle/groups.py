"""Random statements that want the best rows of each group, or the first rows of a subquery."""

from dataclasses import replace

from tests.system.oracle import conditions
from tests.system.oracle.shapes import BOOSTS, FIELDS, group_key, sort_key, where
from tests.system.oracle.statement import SCORE, Statement, constant, render

DESCENDING = (" DESC", " DESC", " DESC", " DESC NULLS LAST")
SOURCES = (
    *["items t"] * 8,
    "items_view t",
    "items t JOIN others o ON o.votes = t.votes",
    "items t LEFT JOIN others o ON o.votes = t.votes",
    "others o LEFT JOIN items t ON o.votes = t.votes",
)


def matches(rng, table):
    """A FROM and a WHERE."""
    source, condition = rng.choice(SOURCES), render(where(rng, table))
    if table.layout != "partial" and rng.random() < 0.4:
        condition = conditions.search(rng)
    if table.last_id > 5000:
        condition = f"{condition} AND t.small = {rng.randint(1, 8)}"
    if source.startswith("others"):
        return f"{source} AND {condition}", "true"
    return source, condition


def keys(rng):
    usual = ["t.source", "t.small", "t.unindexed", "t.id / 7", group_key(rng), rng.choice(FIELDS)]
    return list(dict.fromkeys(rng.sample(usual, rng.choice([1, 1, 1, 2]))))


def ranking(rng):
    boosts = (rng.choice(BOOSTS), "* ln(2 + abs(coalesce(t.weight, 0))) + t.id % 3")
    return rng.choice([*[SCORE] * 6, f"{SCORE}::float8", *(f"{SCORE} {each}" for each in boosts)])


def first_rows(rng, statement):
    limit, offset = rng.choice([1, 3, 10, 10, 10, 40, 900]), rng.choice([0, 0, 0, 2, 30])
    return replace(statement, limit=limit, offset=offset, with_ties=rng.random() < 0.1)


def best_groups(rng, table):
    source, condition = matches(rng, table)
    by = keys(rng)
    function, direction = rng.choice([*(("max", each) for each in DESCENDING), ("min", "")])
    best = f"{function}({ranking(rng)})"
    grouping = f" GROUP BY {', '.join(by)}" + rng.choice(["", "", "", f" HAVING {best} < 3"])
    outputs = (*by, best, *["count(*)"] * (rng.random() < 0.05))
    statement = Statement(outputs, condition, source, grouping, picks_among_equals=True)
    if rng.random() < 0.25:
        inner = f"SELECT {by[0]} AS k, {best} AS s FROM {source} WHERE {condition}{grouping}"
        statement = replace(statement, outputs=("k", "s"), where="true", source=f"({inner}) b")
        statement, best, by = replace(statement, grouping=""), "s", ["k"]
    order = (best + direction, *[sort_key(rng, by[0])] * rng.randrange(2))
    return first_rows(rng, replace(statement, order=order))


def picked_rows(rng, table, kind):
    """A subquery `b` with a score `s`, its other columns, and the direction of the score."""
    source, condition = matches(rng, table)
    by, direction = ", ".join(keys(rng)), rng.choice([*DESCENDING, ""])
    value = rng.choice([*[ranking(rng)] * 8, "t.created", "t.source"])
    order, columns = [value + direction], {"s": value}
    breaks_ties = rng.random() < 0.6
    if breaks_ties:
        order += [*[sort_key(rng)] * (rng.random() < 0.3), "t.id"]
    if breaks_ties or kind in ("rank", "dense_rank"):
        columns |= {"id": "t.id", "votes": "t.votes"}
        columns |= {"shown": "winnow.snippet(t.body)"} if rng.random() < 0.3 else {}
    opening, tail = "", rng.choice(["", "", "", f" ORDER BY {order[0]}"])
    if kind == "distinct":
        opening, tail = f"DISTINCT ON ({by}) ", f" ORDER BY {by}, {', '.join(order)}"
    else:
        partition = f"PARTITION BY {by} " if rng.random() < 0.7 else ""
        window = f"() OVER ({partition}ORDER BY {', '.join(order)})"
        columns["r"] = kind + window
        columns |= {"d": f"dense_rank{window}"} if rng.random() < 0.2 else {}
    listed = ", ".join(f"{each} AS {name}" for name, each in columns.items())
    inner = f"SELECT {opening}{listed} FROM {source} WHERE {condition}{tail}"
    return inner, tuple(columns), direction


def reading(rng, inner, columns, test="true"):
    statement = Statement(columns, test, f"({inner}) b", picks_among_equals=True)
    if "votes" in columns and rng.random() < 0.25:
        if rng.random() < 0.5:
            return replace(statement, where=("AND", test, "b.id % 3 = 0"))
        source = f"{statement.source} JOIN (SELECT votes AS v FROM others) j ON v = votes"
        return replace(statement, source=source)
    if rng.random() < 0.15:
        return replace(statement, opening=f"WITH b AS ({inner}) ", source="b")
    return statement


def best_of_each(rng, table, are_all_read=False):
    kind = rng.choice(["distinct"] * 4 + ["row_number"] * 3 + ["rank", "rank", "dense_rank"])
    inner, columns, direction = picked_rows(rng, table, kind)
    n = constant(rng.choice([1, 1, 2, 3, 3, 20, 0, None]), rng.choice(["int4", "int8"]))
    tests = [f"r <= {n}", f"r <= {n}", f"r < {n}", f"r = {n}", f"{n} >= r", f"r BETWEEN 2 AND {n}"]
    test = "true" if kind == "distinct" or rng.random() < 0.1 else rng.choice(tests)
    statement = reading(rng, inner, columns, test)
    if are_all_read:
        return statement
    first = rng.choice([*[f"s{direction}"] * 5, sort_key(rng, "s"), *["r", "r"] * ("r" in columns)])
    order = (first, *[sort_key(rng, rng.choice(columns))] * rng.randrange(2))
    return first_rows(rng, replace(statement, order=order))


def best_of_all_groups(rng, table):
    return best_of_each(rng, table, are_all_read=True)


def numbered(rng, table):
    source, condition = matches(rng, table)
    function = rng.choice(["row_number", "rank", "dense_rank"])
    order = f"{SCORE} DESC" + ", t.id" * (function == "row_number")
    place = f"{function}() OVER (ORDER BY {order})"
    named = Statement(("t.id", SCORE, f"{place} AS r"), condition, source, order=("r",))
    reference = Statement(("*",), "true", f"({replace(named, order=()).sql()}) b", order=("r",))
    return first_rows(rng, reference)


def united(rng, table):
    def branch():
        source, condition = matches(rng, table)
        id = rng.choice(["t.id", "t.id", "t.id::int8", "t.small"])
        outputs = f"{id}, t.created, t.votes, {ranking(rng)}, winnow.snippet(t.body)"
        tail = rng.choice([*[""] * 6, " ORDER BY 4 DESC", " ORDER BY 1, 4", " OFFSET 0"])
        return f"(SELECT {outputs} FROM {source} WHERE {condition}{tail})"

    branches = [branch() for _ in range(rng.choice([1, 2, 2, 2, 3]))]
    if rng.random() < 0.2:
        branches.append("SELECT n, NULL, votes, 1.5::real, words FROM others")
    columns = ("id", "created", "votes", "s", "shown")
    inner = f"SELECT * FROM ({' UNION ALL '.join(branches)}) u({', '.join(columns)})"
    first = rng.choice([*(f"s{each}" for each in DESCENDING), sort_key(rng, "created")])
    order = (first, *[sort_key(rng, rng.choice(columns))] * rng.randrange(2))
    return first_rows(rng, replace(reading(rng, inner, columns), order=order))


def with_children(rng, table):
    """Rows of `items` that match, or whose children in the same table do."""

    def of(alias, sql):
        return sql.replace("t.", f"{alias}.")

    def arm(alias):
        search = conditions.search(rng)
        narrowed = ("AND", search, conditions.scalar_filter(rng, table))
        return of(alias, render(rng.choice([*[search] * 5, narrowed])))

    is_large = table.last_id > 600  # for a plan that tries every pair of rows
    children = ["c", "d"] if rng.random() < 0.1 and table.last_id < 1000 else ["c"]
    source, arms = "items t", [arm("t") for _ in range(rng.choice([1, 1, 2]))]
    for alias in children:
        on = f"{alias}.{rng.choice(['votes', 'small', 'big', 'id / 3'])} = t.id"
        on += f" AND {alias}.id < 300" * is_large
        if rng.random() < 0.3:
            on += f" AND {of(alias, conditions.scalar_filter(rng, table))}"
        if rng.random() < 0.15:
            on += f" AND {arm(alias)}"
            arms.append(f"{alias}.id IS NOT NULL")
        else:
            arms.append(arm(alias))
        source += f" {rng.choice(['LEFT JOIN'] * 3 + ['JOIN'])} items {alias} ON {on}"
    condition = ("OR", *rng.sample(arms, len(arms)))
    if is_large:
        condition = ("AND", condition, "t.id < 100")
    if rng.random() < 0.3:
        other = of(rng.choice("tttc"), conditions.scalar_filter(rng, table))
        condition = ("AND", condition, other)
    child = "winnow.score(c.id)"
    match rng.randrange(7):
        case 0:
            return Statement(("t.id", "c.id", SCORE, child), condition, source)
        case 1:
            outputs = rng.choice([("DISTINCT t.id", "t.votes", SCORE), ("count(DISTINCT t.id)",)])
            return Statement(outputs, condition, source)
        case 2:
            rows = Statement(("t.id", "t.votes", SCORE), condition, source, distinct=True)
            count = Statement(("count(*)",), "true", f"({rows.sql()}) b")
            return rng.choice([count, first_rows(rng, replace(rows, order=(f"{SCORE} DESC",)))])
    best = rng.choice([f"max({child})", f"coalesce(max({child}), 0)"])
    total = f"{rng.choice([SCORE, f'max({SCORE})'])} + {best}"
    more = rng.choice([(), (), (), ("count(*)",), (f"min({child})",), ("max(c.votes)",)])
    grouped = Statement(("t.id", total, *more), condition, source, " GROUP BY t.id")
    return first_rows(rng, replace(grouped, order=(total + rng.choice(DESCENDING),)))


# As in `shapes`.
SHAPES = {
    best_groups: (1, "(Winnow Groups)"),
    best_of_each: (2, "(Winnow Groups)"),
    best_of_all_groups: (1, "Best Of Each"),
    numbered: (0.5, "(Winnow Groups)"),
    united: (1, "Merge Append"),
    with_children: (1, "t_hits"),
}
