"""However a query is nested, a search keeps its analyzer, and a score or a snippet its search.

Random layers go around a relation, and around a reference that needs no binding. Every relation has
the columns id, s and txt. Some also run as a connection's first statement, which may be refused
but must not be answered differently. WINNOW_NESTING_CASES=5000 runs more, and
WINNOW_NESTING_SEED others.
"""

import itertools
import os
import random
from collections import Counter

import psycopg
import pytest

from tests.system.ranked_tables import NAMED, NO_SELF_JOIN_REMOVAL, RANKED, RANKED_BASES, create

CASES = int(os.environ.get("WINNOW_NESTING_CASES", "300"))
SEED = int(os.environ.get("WINNOW_NESTING_SEED", "0"))
FIRST_STATEMENTS = float(os.environ.get("WINNOW_NESTING_FIRST", "0.3"))

# A search, and the same with its analyzer named.
SEARCHES = [
    (shape.format(search), shape.format("@@@ " + NAMED))
    for shape in ("(x.txt {})::int::real", "(ARRAY[x.txt] {})::int::real")
    for search in ("||| 'runs'", "||| ANY ('{runs}')")
]
MARKS = "strpos(winnow.snippet(x.txt, {}), '<b>')::real"
SEARCHES.append((MARKS.format("winnow.match('runs')"), MARKS.format(NAMED)))

# A score for a query, with words from here or from a subquery, and the same looked up.
SCORES = [
    (f"coalesce({score}, 0)", "coalesce((SELECT s FROM scores WHERE body = x.txt), 0)")
    for score in (
        "winnow.score(x.txt, 'runs')",
        "winnow.score(ARRAY[x.txt], winnow.match((SELECT 'runs')))",
        "(SELECT winnow.score(x.txt, winnow.match(left(body, 4))) FROM other WHERE id = 2)",
    )
]

# A layer reads the relation {r} as x. {s} is x.s, or in one layer a search in x.txt.
ALL = "SELECT x.id, {s} AS s, x.txt FROM "
BY_OTHER = "SELECT o.id, {s} AS s, x.txt FROM "
FROM_L = "SELECT l.id, l.s, l.txt FROM {r} x"
READER = "SELECT x.id, {s} AS s, x.txt"
LAYERS = [
    ALL + "{r} x",
    ALL + "{r} x OFFSET 0",
    ALL + "{r} x WHERE {s} > 0.6",
    ALL + "{r} x WHERE x.txt LIKE '%<b>%' OR {s} > 0.6",
    "SELECT x.id, coalesce({s}, 0) AS s, x.txt FROM {r} x",
    FROM_L + ", LATERAL (VALUES (x.id, {s}, x.txt)) l (id, s, txt)",
    FROM_L + ", LATERAL (VALUES (x.id, {s}, x.txt), (8, 0, x.txt)) l (id, s, txt)",
    FROM_L + ", LATERAL (WITH c AS MATERIALIZED (" + READER + ") TABLE c) l",
    "SELECT x.id, (SELECT v FROM unnest(ARRAY[{s}]) v) AS s, x.txt FROM {r} x",
    "SELECT x.id, (SELECT (SELECT {s}) FROM other WHERE id = x.id) AS s, x.txt FROM {r} x",
    "SELECT x.id, (SELECT max({s})) AS s, x.txt FROM {r} x GROUP BY x.id, x.txt",
    ALL + "{view} x",
    ALL + "{barrier} x",
    ALL + "{function} x",
    "WITH c AS NOT MATERIALIZED {r} " + ALL + "c x",
    "WITH c AS MATERIALIZED {r} " + ALL + "c x",
    ALL + "{r} x UNION ALL SELECT 7, 0::real, body FROM t WHERE id = 1",
    ALL + "(SELECT 7 AS id, 0::real AS s, body AS txt FROM t WHERE id = 1 UNION ALL {r}) x",
    ALL + "({r} UNION ALL {r}) x",
    ALL + "({r} UNION {r}) x",
    *(
        BY_OTHER + sides.replace("JOIN", kind + " JOIN") + " ON o.id = x.id" + condition
        for kind in ("INNER", "LEFT", "FULL")
        for sides in ("{r} x JOIN other o", "other o JOIN {r} x")
        for condition in ("", " AND {s} > 0.6 AND o.body ||| 'far'")
    ),
    *(
        ALL + "(SELECT * FROM {r} y OFFSET 0) x " + test
        for test in (
            "JOIN (TABLE other OFFSET 0) o ON o.id = ceil({s} * 2)::int",
            "WHERE (x.id, {s} > 0.6) IN (SELECT id, id > 1 FROM (TABLE other OFFSET 0) o)",
        )
    ),
    "SELECT o.id, 1::real AS s, o.body AS txt FROM (TABLE t OFFSET 0) o"
    " WHERE o.id IN (SELECT ceil({s} * 2)::int FROM (SELECT * FROM {r} y OFFSET 0) x)",
    "SELECT id, {s} AS s, x.txt FROM other FULL JOIN {r} x USING (id)",
    "SELECT x.id, {s} + y.s AS s, y.txt FROM {view} x LEFT JOIN {view} y ON y.id = x.id + 1",
    FROM_L + ", LATERAL (" + READER + ") l",
    FROM_L + ", LATERAL (" + READER + " OFFSET 0) l",
    FROM_L + ", LATERAL (" + READER + " UNION ALL " + READER + " FROM other WHERE id = x.id) l",
    FROM_L + " LEFT JOIN LATERAL (" + READER + " FROM other WHERE id = x.id) l ON true",
    FROM_L + " LEFT JOIN LATERAL (" + READER + " FROM other WHERE id = x.id LIMIT 1) l ON true",
    "SELECT x.id, l.s, x.txt FROM {r} x, unnest(ARRAY[{s}]) l (s)",
    "SELECT x.id, l.s, x.txt FROM {r} x, LATERAL (VALUES ({s}), (0)) l (s)",
    "SELECT l.* FROM other o, LATERAL (" + ALL + "{r} x WHERE x.id = o.id OFFSET 0) l",
    "SELECT x.id, (SELECT {s}) AS s, x.txt FROM {r} x",
    "SELECT x.id, (SELECT {s} + length(x.txt) FROM other WHERE id = x.id)::real AS s, x.txt"
    " FROM {r} x",
    "SELECT x.id, (SELECT v FROM (SELECT * FROM unnest(ARRAY[{s}]) v) y) AS s, x.txt FROM {r} x",
    "SELECT o.id, (SELECT max({s}) FROM {r} x WHERE x.id = o.id) AS s, o.body AS txt FROM t o",
    *(
        ALL + "{r} x WHERE " + guard + test
        for guard in ("", "x.id = 4 OR ")
        for test in (
            "ceil({s} * 2)::int IN (SELECT id FROM other)",
            "x.id IN (SELECT id FROM other WHERE {s} > 0.6)",
            "EXISTS (SELECT FROM other WHERE id = ceil({s} * 2)::int)",
            "NOT EXISTS (SELECT FROM other WHERE id = x.id AND {s} < 0.6)",
        )
    ),
    *(
        "SELECT o.id, 1::real AS s, o.body AS txt FROM t o WHERE " + test
        for test in (
            "o.id IN (SELECT x.id FROM {r} x WHERE {s} > 0.6)",
            "NOT EXISTS (SELECT FROM {r} x WHERE x.id = o.id AND {s} > 0.6)",
            "o.id = 5 OR EXISTS (SELECT FROM {r} x WHERE x.id = o.id AND {s} > 0.6)",
        )
    ),
    "SELECT min(x.id) AS id, max({s}) AS s, x.txt FROM {r} x GROUP BY x.txt",
    ALL + "{r} x GROUP BY x.id, x.s, x.txt HAVING {s} > 0.6",
    ALL + "{r} x GROUP BY x.id, ROLLUP (x.s, x.txt)",
    "SELECT DISTINCT x.id, {s} AS s, x.txt FROM {r} x",
    "SELECT x.id, max({s}) OVER (ORDER BY x.id) AS s, x.txt FROM {r} x",
    ALL + "{r} x ORDER BY 2 DESC NULLS LAST, 1, 3 LIMIT 3",
    "SELECT x.id, max((SELECT {s})) OVER (ORDER BY x.id) AS s, x.txt FROM {r} x",
    "SELECT min(x.id) AS id, max((SELECT {s})) AS s, x.txt FROM {r} x GROUP BY x.txt",
    "SELECT x.id, (SELECT {s}) AS s, x.txt FROM {r} x GROUP BY x.id, 2, x.txt",
    "SELECT o.id, 1::real AS s, o.body AS txt FROM t o"
    " WHERE o.id = (SELECT min(x.id) FROM {r} x WHERE (SELECT {s}) > 0.6)",
    "SELECT x.id, (SELECT max(id) FROM other WHERE id < {s} * 4)::real AS s, x.txt FROM {r} x",
    "SELECT x.id, l.s, x.txt FROM {r} x, LATERAL (WITH RECURSIVE c (n, s) AS"
    " (SELECT 1, {s} UNION ALL SELECT 2, c.s + {s} FROM c WHERE n = 1) TABLE c) l",
    ALL + "{r} x LEFT JOIN other o ON o.id = x.id AND {s} > 0.6",
    ALL + "{r} x JOIN parted p ON p.id = x.id",
    BY_OTHER + "other o LEFT JOIN {r} x ON o.id = x.id AND (SELECT {s}) > 0.6",
]

# These go around all the layers, and give the words of w to the relation inside.
LENT = "SELECT w.id, x.s, x.txt FROM "
SOMETIMES = "sink k LEFT JOIN other w USING (id)"
LENDERS = [
    LENT + "other w, LATERAL {r} x",
    LENT + "other w LEFT JOIN LATERAL {r} x ON true",
    LENT + "other w LEFT JOIN LATERAL {r} x ON x.s > 0.6",
    LENT + SOMETIMES + " LEFT JOIN LATERAL {r} x ON true",
    LENT + SOMETIMES + ", LATERAL {r} x",
    LENT + "sink k LEFT JOIN (other w LEFT JOIN LATERAL {r} x ON true) ON w.id = k.id",
    "SELECT w.id, (SELECT max(x.s) FROM {r} x) FROM other w",
    "SELECT w.id FROM other w WHERE w.id IN (SELECT x.id FROM {r} x WHERE x.s > 0.6)",
    "SELECT w.id FROM other w WHERE NOT EXISTS (SELECT FROM {r} x WHERE x.s > 1.2)",
]
BORROWERS = [
    RANKED + "t WHERE body ||| w.body",
    RANKED + "t WHERE body ||| w.body AND winnow.score(id) > 0.5",
    RANKED + "parted WHERE body ||| w.body OR body ||| 'long'",
]

# A search follows a text out of a scalar subquery, but a score does not.
SCALAR_LAYERS = [
    "SELECT x.id, {s} AS s, (SELECT x.txt) AS txt FROM {r} x",
    "SELECT o.id, 1::real AS s, (SELECT x.txt FROM {r} x WHERE x.id = o.id AND {s} > 0.6"
    " ORDER BY 1 LIMIT 1) AS txt FROM other o",
]

PLANS = [
    "SET enable_seqscan = on",
    "SET enable_seqscan = off",
    "SET winnow.enable_pushdown = off",
    "SET geqo_threshold = 2; SET geqo_effort = 1",
    "SET enable_partitionwise_join = on; SET enable_partitionwise_aggregate = on",
]

numbers = itertools.count()


@pytest.fixture(scope="module")
def tables(module_db):
    return create(module_db)


def nest(db, query, layers, values):
    """The statements that were run to make views and functions, and then the query."""
    script = []
    for layer, value in zip(layers, values, strict=True):
        name = f"layer_{next(numbers)}"
        definitions = {
            "{view}": f"CREATE VIEW {name} AS {query}",
            "{barrier}": f"CREATE VIEW {name} WITH (security_barrier) AS {query}",
            "{function}": f"CREATE FUNCTION {name}() RETURNS TABLE (id int, s real, txt text)"
            f" STABLE LANGUAGE sql AS $${query}$$",
        }
        for statement in (definitions[key] for key in definitions if key in layer):
            db.execute(statement)
            script.append(statement)
        query = layer.format(r=f"({query})", s=value, view=name, barrier=name, function=f"{name}()")
    return [*script, query]


def ranked_case(rng, depth):
    number = rng.randrange(len(RANKED_BASES))
    values = ["x.s"] * depth
    return (RANKED_BASES[number], values), (f"TABLE ranked_{number}", values)


def borrowing_case(rng, depth):
    base, values = rng.choice(BORROWERS), ["x.s"] * depth
    return (base, values), (base + " OFFSET 0", values)


def in_one_layer(rng, depth, table, pairs):
    base = f"SELECT id, 1::real AS s, body AS txt FROM {table}"
    place = rng.randrange(depth)
    return [
        (base, [value if level == place else "x.s" for level in range(depth)])
        for value in rng.choice(pairs)
    ]


def searched_case(rng, depth):
    return in_one_layer(rng, depth, rng.choice(["t", "parted"]), SEARCHES)


def scored_case(rng, depth):
    return in_one_layer(rng, depth, "t", SCORES)


def fault(db, query, expected):
    try:
        found = Counter(db.rows(query))
    except psycopg.Error as error:
        return f"raises {error}"
    return (
        None if found == expected else f"has {list(found - expected)}, not {list(expected - found)}"
    )


def is_about_a_first_statement(error):
    return "Run the statement again" in error or "if it is run again" in error


@pytest.mark.parametrize(
    ("make_case", "choices", "outermost"),
    [
        (ranked_case, LAYERS + SCALAR_LAYERS, None),
        (searched_case, LAYERS + SCALAR_LAYERS, None),
        (scored_case, [layer for layer in LAYERS if "{barrier}" not in layer], None),
        (borrowing_case, [layer for layer in LAYERS if "{r}" in layer], LENDERS),
    ],
    ids=["ranked", "searched", "scored", "borrowing"],
)
def test_layers_around_a_search_change_nothing(cluster, tables, make_case, choices, outermost):
    wrong, was_refused = [], []
    for seed in range(SEED, SEED + CASES):
        rng = random.Random(seed)
        layers = rng.choices(choices, k=rng.randint(1, 3))
        if outermost:
            layers[-1] = rng.choice(outermost)
        script, reference = (
            nest(tables, base, layers, values) for base, values in make_case(rng, len(layers))
        )
        plan = rng.choice(PLANS)
        tables.execute(f"RESET ALL; {NO_SELF_JOIN_REMOVAL}; {plan}")
        expected = Counter(tables.rows(reference[-1]))
        sql = "; ".join([plan, *script])
        faults = [fault(tables, script[-1], expected)]
        if rng.random() < FIRST_STATEMENTS:
            with cluster.connect(tables.info.dbname) as fresh:
                fresh.execute(f"{NO_SELF_JOIN_REMOVAL}; {plan}")
                first = fault(fresh, script[-1], expected)
            was_refused.append(first is not None and is_about_a_first_statement(first))
            if first is not None and not was_refused[-1]:
                faults.append(f"as a first statement, {first}")
        wrong += [f"{sql}\n  {each}" for each in faults if each is not None]
    assert not wrong, "\n".join([f"{len(wrong)} differ, such as", *sorted(wrong, key=len)[:5]])
    # Enough must be answered to compare. Those that borrow words from another table are all rare.
    assert sum(was_refused) < len(was_refused) * (0.6 if outermost else 0.5)


# These search and score from outside the layers, which not all layers allow.
UNSEARCHED = [
    "SELECT id, 1::real AS s, body AS txt FROM t",
    "SELECT id, winnow.score(id) AS s, body AS txt FROM t",
    "SELECT id, 1::real AS s, body AS txt FROM t WHERE body ||| 'far walks'",
]
RESULTS = [
    "x.s",
    "x.s",
    "winnow.score(x.id)",
    "winnow.score(x.*)",
    "relevance(x.id)",
    "winnow.score(x.txt, 'runs')",
    "winnow.snippet(x.txt)",
]
WORDS = [
    "JOIN other o ON o.id = 2 WHERE x.txt ||| 'runs'",
    "JOIN other w ON x.txt ||| w.body",
    "JOIN (VALUES ('runs')) w (body) ON x.txt ||| w.body",
    "LEFT JOIN (SELECT 'runs' AS body) w ON x.id < 3 WHERE x.txt ||| w.body OR x.id = 4",
    "LEFT JOIN (SELECT body FROM other) w ON x.txt ||| w.body",
    ", unnest(ARRAY[x.txt, 'far']) w WHERE x.txt ||| w",
    "JOIN (SELECT (SELECT 'runs') AS body) w ON x.txt ||| w.body",
    ", LATERAL (SELECT left(x.txt, 4) AS body) w WHERE x.txt ||| w.body",
    ", LATERAL (VALUES (x.txt)) w (body) WHERE x.txt ||| 'long' OR w.body ||| 'runs'",
    "LEFT JOIN LATERAL (SELECT x.txt) w ON x.id < 3 WHERE x.txt ||| 'long' OR w.txt ||| 'runs'",
]
SCORERS = [
    "SELECT x.id, {result} FROM {{r}} x {words}",
    "SELECT x.id, {result} FROM {{view}} x {words}",
    "SELECT x.id, {result} FROM {{barrier}} x {words}",
    "SELECT count(*) FROM {{r}} x {words} GROUP BY {result}",
    "SELECT x.id FROM {{r}} x {words} GROUP BY x.id HAVING max({result}::text) > '0.6'",
]


def test_what_is_answered_as_a_first_statement_is_answered_alike_afterwards(cluster, tables):
    tables.execute("CREATE FUNCTION relevance(int) RETURNS real STABLE RETURN winnow.score($1)")
    wrong, answered = [], 0
    for seed in range(SEED, SEED + CASES // 2):
        rng = random.Random(seed)
        scorer = rng.choice(SCORERS).format(result=rng.choice(RESULTS), words=rng.choice(WORDS))
        layers = [*rng.choices(LAYERS, k=rng.randint(0, 1)), scorer]
        script = nest(tables, rng.choice(UNSEARCHED), layers, ["x.s"] * len(layers))
        with cluster.connect(tables.info.dbname) as fresh:
            fresh.execute(NO_SELF_JOIN_REMOVAL)
            try:
                first = Counter(fresh.rows(script[-1]))
            except psycopg.Error as error:
                assert error.sqlstate in ("0A000", "42P18"), script
                continue
            answered += 1
            if second := fault(fresh, script[-1], first):
                wrong.append(f"{'; '.join(script)}\n  {second}")
    assert not wrong, "\n".join([f"{len(wrong)} differ, such as", *sorted(wrong, key=len)[:5]])
    assert answered > CASES // 8
