"""Random searches that are filtered by other tables' keys.

`links` has values of most of the columns of `items`, with NULLs and duplicates, and more than the
least `work_mem` holds. `stock` has a row for some items, and `depots` one for each stock row.
"""

from dataclasses import replace

from tests.system.oracle import shapes
from tests.system.oracle.statement import Statement, constant, render
from tests.system.oracle.table import PARTIAL

TABLES = """
    CREATE TABLE links AS
    SELECT id % 7 AS kind, id::int8 AS item, votes::int2 AS votes, small::int8 AS small, big, price,
           ratio, day, created, token, mood, source::varchar, label::text, flag
    FROM items WHERE id % 3 = 0 AND id % 40 < 30 AND id < 3000;
    INSERT INTO links (kind, big, token, source)
    SELECT 7, n * 1000003::int8 * (1 + n % 2 * 999) + 1, md5(n::text)::uuid, 'k' || n * 2
    FROM generate_series(1, 9000) n;
    CREATE INDEX ON links USING winnow (kind, item, small, big, token, source winnow.keyword_ops);
    DELETE FROM links WHERE item % 11 = 0;
    CREATE TABLE depots (id int PRIMARY KEY, region int);
    INSERT INTO depots SELECT n, nullif(n % 4, 3) FROM generate_series(0, 20) n;
    CREATE TABLE stock (item int8 PRIMARY KEY, depot int, count int) PARTITION BY HASH (item);
    CREATE TABLE stock_0 PARTITION OF stock FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE stock_1 PARTITION OF stock FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO stock
    SELECT n, nullif(n % 23, 5), n * n % 11 FROM generate_series(1, 2500) n WHERE n % 5 > 0;
    DELETE FROM stock WHERE item % 9 = 0;
    ANALYZE links, depots, stock"""
POLICY = """
    ALTER TABLE stock ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON stock
    USING (count = 1 OR EXISTS (SELECT FROM depots d WHERE d.id = depot AND region < 2))"""
SET_KEYS = ("votes", "small", "big", "day", "created", "token", "mood", "source", "flag")
COLUMNS = (*SET_KEYS, "big", "token", "source", "price", "ratio")


def create_tables(table):
    table.execute(TABLES)
    if table.layout == "policy":
        table.execute(POLICY)


def number(rng, below):
    return rng.choice([constant(rng.randrange(below), "int4")] * 4 + [f"(SELECT {below // 2})"])


def link_test(rng, correlated=""):
    column = rng.choice(COLUMNS)
    ours, theirs = rng.choice(
        [
            *[(f"t.{column}", f"l.{column}")] * 5,
            ("t.id", "l.item"),
            ("t.label", "l.label"),
            ("t.small", "l.kind - 1"),
            ("t.created::date", "l.day"),
        ]
    )
    kinds = rng.choice([f"l.kind = {number(rng, 9)}", f"l.kind > {number(rng, 7)}"]) + correlated
    if rng.random() < 0.6:
        kinds += f" AND {theirs} IS NOT NULL"
    listed = f"SELECT {rng.choice(['', '', 'DISTINCT'])} {theirs} FROM links l WHERE {kinds}"
    exists = f"EXISTS (SELECT FROM links l WHERE {theirs} = {ours} AND {kinds})"
    return rng.choice(
        [f"{ours} IN ({listed})", f"{ours} NOT IN ({listed})", exists, f"NOT {exists}"]
    )


def stock_test(rng):
    tables = rng.choice(["stock x", "stock x JOIN depots y ON y.id = x.depot AND y.region = 1"])
    exists = f"EXISTS (SELECT FROM {tables} WHERE x.item = t.id AND x.count > {number(rng, 10)})"
    return rng.choice([exists, exists, f"NOT {exists}"])


def key_test(rng):
    test = link_test(rng) if rng.random() < 0.7 else stock_test(rng)
    other = f"t.small = {rng.randrange(8)}"
    return rng.choice(
        [*[test] * 5, ("OR", test, other), ("NOT", ("OR", test, other)), f"({test}) IS NOT TRUE"]
    )


def widened(rng, table, condition):
    """Few rows would pass both a random search and the tests of keys."""
    if rng.random() < 0.4:
        return condition
    wider = ("OR", condition, "t.small > 0")
    return ("AND", wider, f"t.{PARTIAL}") if table.layout == "partial" else wider


def keys_in_subqueries(rng, table):
    statement = rng.choice(
        [shapes.ranked, shapes.ranked, shapes.sorted_by_fields, shapes.count, shapes.grouped]
    )(rng, table)
    tests = [key_test(rng) for _ in range(rng.choice([1, 1, 2]))]
    if rng.random() < 0.1:
        tests.append(constant(rng.random() < 0.7, "bool"))
    return replace(statement, where=("AND", widened(rng, table, statement.where), *tests))


def keys_in_joins(rng, table):
    statement = rng.choice([shapes.ranked, shapes.sorted_by_fields, shapes.unordered])(rng, table)
    source = f"items t {rng.choice(['JOIN'] * 5 + ['LEFT JOIN'])} stock s ON s.item = t.id"
    tests, outputs = [f"s.count {rng.choice(['=', '<', '>', '<>'])} {number(rng, 10)}"], ["s.count"]
    if rng.random() < 0.5:
        source += f" {rng.choice(['JOIN', 'JOIN', 'LEFT JOIN'])} depots d ON d.id = s.depot"
        tests.append(rng.choice([f"d.region = {number(rng, 3)}", "d.region IS NULL"]))
        outputs.append("d.region")
    if rng.random() < 0.2:  # this one repeats rows
        source += f" JOIN links k ON k.token = t.token AND k.kind = {number(rng, 7)}"
    if rng.random() < 0.3:
        tests.append(key_test(rng))
    if rng.random() < 0.15:
        flag = constant(rng.random() < 0.7, "bool")
        tests.append(rng.choice([flag, "s.count <> t.small", "s.depot = t.votes"]))
    return replace(
        statement,
        source=source,
        locking=statement.locking and " FOR SHARE OF t",
        where=("AND", widened(rng, table, statement.where), *tests),
        outputs=(*statement.outputs, *rng.sample(outputs, rng.choice([0, 0, 1]))),
    )


def keys_for_each_row(rng, table):
    """The keys, or only the search, change with each rescan."""
    test = link_test(rng, rng.choice(["", " AND l.kind <> o.n", " AND l.kind % 3 = o.votes"]))
    condition = render(("AND", shapes.where(rng, table, False), "t.small <> o.n", test))
    first = f"SELECT t.id FROM items t WHERE {condition} ORDER BY t.created, t.id LIMIT 5"
    counted = f"(SELECT count(*) FROM items t WHERE {condition})"
    return Statement(("o.n", rng.choice([f"ARRAY({first})", counted])), "true", "others o")


SIGN = "= ANY (SubPlan"
shapes.SHAPES |= {
    keys_in_subqueries: (2, SIGN),
    keys_in_joins: (2, SIGN),
    keys_for_each_row: (0.5, SIGN),
}
