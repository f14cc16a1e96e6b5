"""Random totals of pages with DISTINCT ON, UNION ALL or a LATERAL join, as an ORM wraps them."""

from tests.system.oracle import conditions, groups, joined_totals, shapes
from tests.system.oracle.statement import SCORE, Statement, render


def total(rng, rows):
    """`rows` has the columns `k` and `s`. Mostly neither is read."""
    for _ in range(rng.choice([0, 1, 1, 2])):
        opening = rng.choice([*[""] * 9, "DISTINCT "])
        tail = rng.choice([*["", " ORDER BY s DESC"] * 4, " OFFSET 0", " WHERE s > 1"])
        rows = f"SELECT {opening}k, s FROM ({rows}) b{tail}"
    output = rng.choice([*["count(*)"] * 9, "count(k)", "max(s)", "count(page)"])
    if rng.random() < 0.2:
        return Statement((output,), "true", "page", opening=f"WITH page AS ({rows}) ")
    return Statement((output,), "true", f"({rows}) page")


def matches(rng, table, joins=""):
    plain = table.layout != "partial" and rng.random() < 0.7
    where = conditions.search(rng) if plain else render(shapes.where(rng, table))
    return f"FROM items t{joins} WHERE {where}"


def total_of_best_rows(rng, table):
    by = rng.choice([["t.small"], ["t.votes", "t.source"], groups.keys(rng)])
    listed, shown = ", ".join(by), rng.choice([by[0], by[0], by[0], "t.title"])
    rows = f"SELECT DISTINCT ON ({listed}) {shown} AS k, {SCORE} AS s {matches(rng, table)}"
    rows += f" ORDER BY {listed}, s DESC, t.id"
    if shown in ("t.small", "t.votes") and rng.random() < 0.6:
        join = rng.choice(["JOIN", "LEFT JOIN", "FULL JOIN"])
        on = rng.choice(["ON b.k = w.k", "ON b.k = w.k", "USING (k)"])
        rows = f"SELECT b.k, s FROM (SELECT id AS k FROM owners) w {join} ({rows}) b {on}"
    return total(rng, rows)


def total_of_branches(rng, table):
    def branch():
        key = rng.choice(["t.id", "t.small", "t.votes"])
        rows = f"{key} AS k, {SCORE} AS s {matches(rng, table)}"
        odd = [f"DISTINCT {rows}", f"{rows} ORDER BY s, k LIMIT 5", "n AS k, 0.5 AS s FROM others"]
        return f"(SELECT {rng.choice([*[rows] * 7, *odd])})"

    rows = branch()
    for _ in range(rng.choice([1, 1, 2])):
        rows += f" {rng.choice([*['UNION ALL'] * 9, 'UNION', 'EXCEPT ALL'])} {branch()}"
    return total(rng, rows + rng.choice([*[""] * 6, " ORDER BY s", " ORDER BY s, k LIMIT 9"]))


def total_of_lateral(rng, table):
    joins, key = "", "t.id"
    for alias in ("a", "b")[: rng.choice([1, 1, 2])]:
        source = rng.choice(["marks m", "marks m", "marks m JOIN sites x ON x.kind = m.owner"])
        limit = rng.choice([*["LIMIT 1"] * 8, "LIMIT 2", "FETCH FIRST ROW WITH TIES"])
        first = f"SELECT m.owner FROM {source} WHERE m.item = {key} ORDER BY 1 {limit}"
        on = rng.choice([*["true"] * 6, "t.flag", f"{alias}.owner > 3"])
        joins += f" {rng.choice([*['LEFT'] * 7, 'INNER'])} JOIN LATERAL ({first}) {alias} ON {on}"
        key = f"{alias}.owner"
    return total(rng, f"SELECT {key} AS k, {SCORE} AS s {matches(rng, table, joins)}")


SHAPES = total_of_best_rows, total_of_branches, total_of_lateral
shapes.SHAPES |= dict.fromkeys(SHAPES, (1, joined_totals.TOTAL))
