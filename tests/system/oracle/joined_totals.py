"""Random counts, groups and results pages over joins.

`sites` has a row for some values of `source`, `owners` one for some of `small`, and `marks` any
number for an item. Each has NULLs, and rows that no item refers to.
"""

from dataclasses import replace

from tests.system.oracle import aggregate_forms, shapes
from tests.system.oracle.statement import SCORE, Statement, constant, render

TABLES = """
    CREATE TABLE sites (source text UNIQUE, kind int2, budget int8, rate float8, fee numeric,
                        name varchar, labels text[]);
    INSERT INTO sites
    SELECT source, nullif(n % 4, 3), nullif(n, 2) * 1e17, n / 4.0, nullif(n, 4) * 1.25,
           'site ' || n % 5, (ARRAY['a', 'b', 'a', NULL])[n % 5 :]
    FROM unnest(ARRAY['git', 'mail', NULL, 'Zebra', 'k7', '', 'none', 'wiki'])
         WITH ORDINALITY AS listed (source, n);
    CREATE TABLE owners (id int PRIMARY KEY, kind int, name text);
    INSERT INTO owners SELECT n, nullif(n % 3, 2), 'owner ' || n FROM generate_series(0, 11) n;
    CREATE TABLE marks (item int, owner int) PARTITION BY LIST ((owner % 2));
    CREATE TABLE marks_even PARTITION OF marks FOR VALUES IN (0);
    CREATE TABLE marks_rest PARTITION OF marks DEFAULT;
    INSERT INTO marks
    SELECT nullif(n * n % 701, 4), nullif(n % 13, 5) FROM generate_series(1, 600) n;
    CREATE INDEX ON marks (item);
    ANALYZE sites, owners, marks"""
POLICY = """
    ALTER TABLE sites ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON sites USING (kind IS DISTINCT FROM 2)"""

# By alias: keys, and numbers to add up.
KEYS = {
    "s": ("s.kind", "s.name", "s.source", "s.kind + t.small % 2"),
    "w": ("w.kind", "w.name"),
    "m": ("m.owner",),
    "o": ("o.n", "o.votes"),
}
NUMBERS = {
    "s": ("s.kind", "s.budget", "s.rate", "s.rate::float4", "s.fee", "s.fee * t.small"),
    "w": ("w.kind",),
    "m": ("m.owner",),
    "o": ("o.n", "o.n + t.small"),
}


def create_tables(table):
    table.execute(TABLES)
    if table.layout == "policy":
        table.execute(POLICY)


def draw_join(rng, table, scored):
    """The source, its condition, and the aliases that it has besides `t`."""
    where, source, aliases = shapes.where(rng, table, scored), "items t", []
    number = constant(rng.randrange(3), "int4")

    def join(alias, name, on):
        nonlocal source
        kind = rng.choice(["JOIN", "JOIN", "LEFT JOIN"])
        extra = rng.choice(["", "", f" AND {KEYS[alias][0]} <> {number}"])
        source += f" {kind} {name} {alias} ON {on}{extra}"
        aliases.append(alias)

    if not scored and rng.random() < 0.2:  # the search decides which rows an outer join finds
        source = f"sites s LEFT JOIN items t ON t.source = s.source AND ({render(where)})"
        after = rng.choice(["true", "true", f"t.small IS DISTINCT FROM {number}"])
        if rng.random() < 0.2:
            found = f"(SELECT * FROM items t WHERE {render(where)})"
            source = f"sites s FULL JOIN {found} t ON t.source = s.source"
            return source, after, ["s"]
        return source, rng.choice([after, f"s.kind <> {number}"]), ["s"]

    for step in rng.sample(range(6), rng.choice([1, 1, 1, 2, 2, 3])):
        if step == 0:
            join("s", "sites", "s.source = t.source")
            if rng.random() < 0.4 and "w" not in aliases:
                join("w", "owners", "w.id = s.kind")
        elif step == 1:
            join("o", "others", rng.choice(["o.votes = t.votes", "o.votes > t.small"]))
        elif step == 2:
            join("m", "marks", "m.item = t.id")
            if rng.random() < 0.7 and "w" not in aliases:
                join("w", "owners", "w.id = m.owner")
        elif step == 3 and "w" not in aliases:
            join("w", "owners", "w.id = t.small")
        else:
            tested = rng.choice(
                [
                    f"sites x WHERE x.source = t.source AND x.kind <> {number}",
                    f"marks x WHERE x.item = t.id AND x.owner > {number}",
                    "others x WHERE x.votes = t.small AND x.n <> t.votes",
                    "marks x JOIN owners y ON y.id = x.owner WHERE x.item = t.id AND y.kind = 1",
                ]
            )
            listed = f"t.source IN (SELECT source FROM sites WHERE kind <> {number})"
            exists = f"EXISTS (SELECT FROM {tested})"
            where = ("AND", where, rng.choice([exists, exists, f"NOT {exists}", listed]))
    if aliases and rng.random() < 0.3:
        key = KEYS[rng.choice(aliases)][0]
        tests = [f"{key} = {number}", f"{key} IS NULL", f"({key} = {number} OR t.flag)"]
        where = ("AND", where, rng.choice(tests))
    return source, where, aliases


def draw_call(rng, table, aliases):
    if not aliases or rng.random() < 0.4:
        return shapes.aggregate_call(rng, table)
    alias = rng.choice(aliases)
    key, number = rng.choice(KEYS[alias]), rng.choice(NUMBERS[alias])
    calls = [
        "count(*)",
        "count(t.id)",
        "sum(t.votes)",
        shapes.facet(rng),
        f"count({key})",
        f"{rng.choice(['min', 'max'])}({key})",
        f"{rng.choice(['sum', 'avg'])}({number})",
        f"{rng.choice(['sum', 'avg'])}({number})",
        f"winnow.facet({'s.labels' if alias == 's' and rng.random() < 0.4 else key}, 3)",
    ]
    filters = ["", "", f" FILTER (WHERE {KEYS[alias][0]} > 0)", " FILTER (WHERE t.flag)"]
    return rng.choice(calls) + rng.choice(filters)


def joined_totals(rng, table):
    source, where, aliases = draw_join(rng, table, False)
    calls = [draw_call(rng, table, aliases) for _ in range(rng.choice([0, 0, 1, 2, 3]))]
    outputs = ("count(*)", *calls) if not calls or rng.random() < 0.7 else tuple(calls)
    return Statement(outputs, where, source, picks_among_equals=True)


def joined_forms(rng, table):
    """DISTINCT and CASE inside aggregates, and the ways to count each item once."""
    source, where, aliases = draw_join(rng, table, False)
    if rng.random() < 0.2:
        columns = rng.choice(["t.id", "t.id, t.title, t.body", "t.small", "t.id, t.small + 1"])
        if aliases and rng.random() < 0.2:
            columns += f", {KEYS[aliases[0]][0]}"
        rows = f"(SELECT DISTINCT {columns} FROM {source} WHERE {render(where)}) subquery"
        return Statement(("count(*)",), "true", rows)
    theirs = [rng.choice(KEYS[alias]) for alias in aliases]
    calls = ["count(DISTINCT t.id)", "count(DISTINCT t.id)", "max(t.votes)"]
    calls += aggregate_forms.calls(
        rng, table, [aggregate_forms.conditional_call, aggregate_forms.distinct_call]
    )
    for key in theirs:
        calls += [f"array_agg(DISTINCT {key})", f"mode() WITHIN GROUP (ORDER BY {key})"]
    keys = rng.sample(["t.mood", *theirs], rng.randrange(2))
    grouping = "".join(f" GROUP BY {key}" for key in keys)
    outputs = (*keys, *rng.sample(calls, rng.randint(1, 2)))
    return Statement(outputs, where, source, grouping, picks_among_equals=True)


def joined_groups(rng, table):
    source, where, aliases = draw_join(rng, table, False)
    theirs = [key for alias in aliases for key in KEYS[alias]]
    drawn = (
        rng.choice(theirs) if theirs and rng.random() < 0.6 else shapes.group_key(rng)
        for _ in range(rng.choice([1, 1, 2]))
    )
    keys = tuple(dict.fromkeys(drawn))
    listed = ", ".join(keys)
    if rng.random() < 0.1:
        return Statement((f"DISTINCT {listed}",), where, source, picks_among_equals=True)
    grouping = rng.choice([*[listed] * 4, f"GROUPING SETS ({listed}, ())", f"ROLLUP ({listed})"])
    if "w" in aliases and rng.random() < 0.3:  # its other columns depend on its primary key
        keys, grouping = ("w.id", "w.name", "w.kind"), rng.choice(["w.id", "w.id, w.name"])
    if rng.random() < 0.15:
        grouping += f" HAVING count(*) > {rng.randint(1, 5)}"
    calls = ("count(*)", *(draw_call(rng, table, aliases) for _ in range(rng.choice([0, 1, 2]))))
    grouping = f" GROUP BY {grouping}"
    return Statement((*keys, *calls), where, source, grouping, picks_among_equals=True)


def joined_page(rng, table):
    source, where, aliases = draw_join(rng, table, True)
    calls = ("count(*)", *(draw_call(rng, table, aliases) for _ in range(rng.randint(0, 2))))
    theirs = (KEYS[alias][0] for alias in aliases)
    outputs = ("t.id", SCORE, *theirs, *(f"{call} OVER ()" for call in calls))
    order = rng.choice([(f"{SCORE} DESC",), (f"{SCORE} DESC",), (shapes.sort_key(rng),), ()])
    statement = Statement(outputs, where, source, order=order, picks_among_equals=True)
    return replace(shapes.paged(rng, table, statement), limit=rng.choice([1, 10, 10, 150]))


def joined_to_matches(rng, table):
    """The searched table is the inner side of a semi or an anti join."""
    matches = f"FROM items t WHERE ({render(shapes.where(rng, table, False))})"
    tests = [f"EXISTS (SELECT {matches} AND t.small = w.id)", f"w.id IN (SELECT t.votes {matches})"]
    test = rng.choice([*tests, f"NOT {tests[0]}"])
    return Statement(("w.kind", "count(*)", "avg(w.id)"), test, "owners w", " GROUP BY w.kind")


def steered(way):
    """The other tables must be scanned somehow, so this makes each row dear instead."""
    dear_rows = {"enable_seqscan": "on", "cpu_tuple_cost": 10}
    return replace(way, settings=tuple((dict(way.settings) | dear_rows).items()))


SIGNS = TOTAL, WEIGHTS, WINDOW = "Winnow Aggregate", "Winnow Weights", "Winnow Window"
shapes.SHAPES |= {
    joined_totals: (2, TOTAL),
    joined_forms: (2, TOTAL),
    joined_groups: (2, TOTAL),
    joined_page: (2, WINDOW),
    joined_to_matches: (0.5, WEIGHTS),
}
