"""Random pages that need the totals or best rows of only their own groups, or late columns."""

from dataclasses import replace

from tests.system.oracle import conditions, groups, joined_totals, shapes
from tests.system.oracle.statement import SCORE, Statement, render


def create_tables(table):
    table.execute("""
        CREATE TABLE notes AS
        SELECT nullif(n / 3, 4) AS item, nullif(n % 13, 5) AS owner FROM generate_series(1, 9000) n
        WHERE n / 3 % 4 > 0;
        CREATE INDEX ON notes (item);
        ANALYZE notes""")


def matches(rng, table):
    """Mostly a search alone, which the index answers whole."""
    if table.layout != "partial" and rng.random() < 0.7:
        return conditions.search(rng)
    return render(shapes.where(rng, table))


def first_few(rng, statement):
    return replace(groups.first_rows(rng, statement), limit=rng.choice([1, 3, 10, 10, 40]))


def page_with_totals_joined(rng, table):
    inner = rng.choice(
        [
            "SELECT item, count(*) AS n FROM notes GROUP BY item",
            "SELECT item, sum(owner) AS n FROM notes WHERE owner > 2 GROUP BY 1 HAVING item > 9",
            "SELECT item, count(*) AS n FROM notes GROUP BY owner % 2, item",
            "SELECT DISTINCT ON (item) item, owner AS n FROM notes ORDER BY item, owner DESC",
            "SELECT item, max(owner) AS n FROM notes GROUP BY item ORDER BY item LIMIT 50",
        ]
    )
    on = rng.choice(["m.item = t.id", "t.id = m.item", "m.item = t.id AND n > 1", "item = t.small"])
    before = rng.choice(["items t"] * 4 + ["owners w LEFT JOIN items t ON t.small = w.id"])
    source = f"{before} {rng.choice(['JOIN', 'LEFT JOIN', 'LEFT JOIN'])} ({inner}) m ON {on}"
    order = (f"{SCORE} DESC", *rng.sample(["t.id", "n"], rng.randrange(2)))
    return first_few(rng, Statement(("t.id", SCORE, "n"), matches(rng, table), source, order=order))


def page_of_groups_with_totals(rng, table):
    source, key = rng.choice(
        [
            *[("items t", each) for each in ("t.small", "t.source", "t.votes", "t.small, t.mood")],
            ("items t JOIN owners w ON w.id = t.small", "w.id"),
            ("items t LEFT JOIN owners w ON w.id = t.votes", "w.id"),
            ("items t JOIN marks m ON m.item = t.id", "t.id"),
        ]
    )
    best = f"max({SCORE})"
    calls = ["count(*)", "count(DISTINCT t.source)", "sum(t.small) + 1", f"min({SCORE})"]
    outputs = (*key.split(", "), best, *rng.sample(calls, rng.choice([1, 1, 2])))
    grouping = f" GROUP BY {key}" + rng.choice([*[""] * 6, " HAVING count(*) > 1"])
    statement = Statement(outputs, matches(rng, table), source, grouping, (f"{best} DESC",))
    return replace(first_few(rng, statement), limit=rng.choice([1, 2, 3]))


def page_by_best_child(rng, table):
    where = matches(rng, table)
    key = rng.choice(["t.small", "t.votes"])
    children = f"FROM items t WHERE {where} AND {key} = w.id"
    best = rng.choice(
        [
            f"(SELECT {SCORE} AS s {children} ORDER BY s DESC LIMIT 1)",
            f"(SELECT {SCORE} {children} ORDER BY t.created, t.id LIMIT 1)",
            f"(SELECT max({SCORE}) {children})",
        ]
    )
    others = rng.choice([*[where] * 5, matches(rng, table)])
    test = rng.choice(
        [
            f"w.id IN (SELECT {key} FROM items t WHERE {others})",
            f"EXISTS (SELECT FROM items t WHERE w.id = {key} AND {others})",
            f"{best} IS NOT NULL",
        ]
    )
    test = ("AND", test, rng.choice(["true", "true", "w.kind = 1", f"{best} < 2"]))
    order = (best + rng.choice(groups.DESCENDING), *["w.id"] * rng.randrange(2))
    return first_few(rng, Statement(("w.id", "w.name", best), test, "owners w", order=order))


def page_of_picked_rows(rng, table):
    where, key = matches(rng, table), groups.keys(rng)[0]
    picked = (
        f"SELECT DISTINCT ON ({key}) t.id FROM items t WHERE {where} "
        f"ORDER BY {key}, {SCORE} DESC, t.id"
    )
    test = ("AND", rng.choice([*[where] * 5, matches(rng, table)]), f"t.id IN ({picked})")
    order = (f"{SCORE} DESC", *["t.id"] * rng.randrange(2))
    return first_few(rng, Statement(("t.id", "t.title", SCORE), test, order=order))


def page_ordered_by_another_table(rng, table):
    source, where, aliases = joined_totals.draw_join(rng, table, True)
    if not aliases or rng.random() < 0.7:
        kind = rng.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN"])
        source, aliases = f"items t {kind} owners w ON w.id = t.small", ["w"]
        where = matches(rng, table)
    number = joined_totals.NUMBERS[rng.choice(aliases)][0]
    first = rng.choice([f"{SCORE} * coalesce({number}, 3) DESC", number])
    late = ["t.title", "t.unindexed", "winnow.snippet(t.body)", "length(t.body) + t.small"]
    outputs = (*rng.sample(late, 2), *rng.sample([*shapes.FIELDS, SCORE, number], 2))
    order = (first, *[shapes.sort_key(rng)] * rng.randrange(2))
    return first_few(rng, Statement(outputs, where, source, order=order))


SHAPES = {
    page_with_totals_joined: (1, "Cond: (item = t"),
    page_of_groups_with_totals: (1, "(Winnow Groups)"),
    page_by_best_child: (1, "Of Each"),
    page_of_picked_rows: (1, "(Winnow Groups)"),
    page_ordered_by_another_table: (1, "(Winnow Fetch)"),
}
