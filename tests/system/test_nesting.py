"""However a query is nested, a search keeps its analyzer, and a score or a snippet its search.

Random layers go around a relation, and around a reference that needs no binding. Every relation has
the columns id, s and txt. WINNOW_NESTING_CASES=5000 runs more, and WINNOW_NESTING_SEED others.
"""

import itertools
import os
import random
from collections import Counter

import psycopg
import pytest

CASES = int(os.environ.get("WINNOW_NESTING_CASES", "300"))
SEED = int(os.environ.get("WINNOW_NESTING_SEED", "0"))

# "runs" finds rows 1, 2 and 4 of t and parted, and only row 2 with any other analyzer.
SCHEMA = """
CREATE TABLE t (id int PRIMARY KEY, body text);
INSERT INTO t VALUES
  (1, 'running'), (2, 'he runs, and runs far'), (3, 'walking'), (4, 'a long run'), (5, NULL);
CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
CREATE TABLE parted (id int, body text) PARTITION BY LIST (id);
CREATE TABLE part_a PARTITION OF parted FOR VALUES IN (1, 3);
CREATE TABLE part_b PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
CREATE INDEX ON parted USING winnow (body winnow.text_ops(language=english));
CREATE TABLE other (id int PRIMARY KEY, body text);
INSERT INTO other VALUES (1, 'far'), (2, 'runs far'), (3, 'far off'), (6, 'near');
CREATE INDEX ON other USING winnow (body winnow.text_ops(tokenizer=whitespace));
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM t WHERE id > 1;
CREATE TABLE scores AS SELECT body, winnow.score(body, 'runs') AS s FROM t;
ANALYZE
"""

RANKED = "SELECT id, winnow.score(id) AS s, winnow.snippet(body) AS txt FROM "
RANKED_BASES = [
    RANKED + "t WHERE body ||| 'runs'",
    RANKED + "t WHERE body ||| ANY ('{runs,walks}') OR id = 5",
    RANKED + "parted WHERE body ||| 'runs'",
    "SELECT id, winnow.score(body, 'runs') AS s,"
    " winnow.snippet(body, winnow.match('runs')) AS txt FROM t",
    RANKED + "t WHERE body ||| (SELECT 'runs')",
    RANKED
    + "t JOIN (VALUES (1, 'runs'), (2, 'far')) w (id, words) USING (id) WHERE body ||| words",
    "SELECT o.id, winnow.score(t.id) AS s, winnow.snippet(t.body) AS txt"
    " FROM other o LEFT JOIN t ON t.id = o.id AND t.body ||| 'runs'",
    "SELECT id, winnow.score(t.id) + winnow.score(o.id) AS s, winnow.snippet(o.body) AS txt"
    " FROM t JOIN other o USING (id) WHERE t.body ||| 'runs' OR o.body ||| 'far'",
    "SELECT id, coalesce(winnow.score(id), 9) AS s, coalesce(winnow.snippet(body), '') AS txt"
    " FROM t WHERE body ||| 'runs'",
    RANKED + "t WHERE body ||| 'runs' ORDER BY s DESC, id LIMIT 2",
    # The planner changes these conditions before it comes to most readers of the score.
    RANKED + "t WHERE (body ||| 'runs' AND id > 1) OR (body ||| 'runs' AND id < 2)",
    RANKED + "t WHERE body ||| 'runs' OR true",
    RANKED + "t WHERE body ||| (SELECT o.body FROM other o WHERE o.id = t.id) OR id = 4",
    RANKED + "t WHERE body ||| ANY (ARRAY(SELECT body FROM other)) OR body ||| 'long'",
    *(
        f"SELECT t.id, winnow.score(t.id) AS s, winnow.snippet(t.body) AS txt FROM {tables}"
        for tables in (
            "t LEFT JOIN other o USING (id) WHERE t.body ||| o.body OR t.body ||| 'run'",
            "t FULL JOIN other o USING (id) WHERE t.body ||| o.body",
            "t FULL JOIN other o USING (id) WHERE t.body ||| coalesce(o.body, 'run')",
            "t LEFT JOIN other o ON o.id = t.id AND t.body ||| 'runs' WHERE o.id IS NULL",
            "t LEFT JOIN (SELECT 'runs' AS words) w ON t.id > 1 WHERE t.body ||| words OR id = 1",
        )
    ),
]

# A search, and the same with its analyzer named.
NAMED = "winnow.analyzed(winnow.match('runs'), 'language=english')"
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
]

# The value of a scalar subquery has the default analyzer, so no search goes above these.
OPAQUE_LAYERS = [
    "SELECT x.id, {s} AS s, (SELECT x.txt) AS txt FROM {r} x",
    "SELECT o.id, 1::real AS s, (SELECT x.txt FROM {r} x WHERE x.id = o.id AND {s} > 0.6"
    " ORDER BY 1 LIMIT 1) AS txt FROM other o",
]

PLANS = ["SET enable_seqscan = on", "SET enable_seqscan = off", "SET winnow.enable_pushdown = off"]

# With it, PostgreSQL 18.6 crashes on a LATERAL UNION ALL above a self-join, even of plain tables.
NO_SELF_JOIN_REMOVAL = (
    "SELECT set_config(name, 'off', false) FROM pg_settings"
    " WHERE name = 'enable_self_join_elimination'"
)

numbers = itertools.count()


@pytest.fixture(scope="module")
def tables(module_db):
    module_db.execute(SCHEMA)
    module_db.execute(NO_SELF_JOIN_REMOVAL)
    for number, base in enumerate(RANKED_BASES):
        module_db.execute(f"CREATE TABLE ranked_{number} AS {base}")
    return module_db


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


def assert_same_rows(db, query, base):
    assert Counter(db.rows(query.format(RANKED_BASES[base]))) == Counter(
        db.rows(query.format(f"TABLE ranked_{base}"))
    )


def test_a_snippet_that_is_read_both_below_and_above_an_outer_join_is_marked(tables):
    below = "SELECT * FROM ({}) x WHERE txt LIKE '%<b>%'"
    assert_same_rows(tables, f"SELECT txt FROM other LEFT JOIN ({below}) x USING (id)", 0)


def test_a_lateral_union_reads_a_score_under_a_reduced_join(tables):
    reader = "SELECT x.id, l.s FROM ({}) x, LATERAL (SELECT x.s UNION ALL SELECT x.s FROM other) l"
    full = f"SELECT o.id, s FROM ({reader}) x FULL JOIN other o ON o.id = x.id"
    assert_same_rows(tables, f"SELECT s FROM other LEFT JOIN ({full}) x USING (id)", 0)


def test_a_lateral_union_reads_a_score_whose_words_are_of_another_table(tables):
    union = "SELECT x.s UNION ALL SELECT -x.s FROM other WHERE id < 3"
    assert_same_rows(tables, f"SELECT l.* FROM ({{}}) x, LATERAL ({union}) l", 5)


@pytest.mark.parametrize("base", range(len(RANKED_BASES)))
@pytest.mark.parametrize(
    "reader",
    [
        "SELECT s, txt FROM ({}) x WHERE s > 0.6",
        "SELECT s, txt FROM ({}) x GROUP BY s, txt",
        "SELECT l.s FROM ({}) x LEFT JOIN LATERAL (SELECT x.s FROM other WHERE id = x.id) l ON true"
        " WHERE l.s > 0.1",
        "SELECT x.s, l.* FROM ({}) x, LATERAL (SELECT x.s, x.txt FROM other LIMIT 1) l",
        "SELECT l.* FROM (SELECT (SELECT v FROM unnest(ARRAY[s]) v) AS s, txt FROM ({}) x) x,"
        " LATERAL (SELECT x.s, x.txt UNION ALL SELECT x.s, x.txt FROM other) l",
    ],
    ids=["filter", "groups", "merged", "lateral", "union"],
)
def test_a_score_is_the_same_wherever_it_is_read(tables, reader, base):
    assert_same_rows(tables, reader, base)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT x.id FROM (TABLE t OFFSET 0) x JOIN (TABLE other OFFSET 0) o"
        " ON (x.body {}) = ((SELECT o.id) = 2)",
        "SELECT l.* FROM other FULL JOIN (SELECT x.id, (x.body {}) AND y.id IS NULL AS s"
        " FROM parted x LEFT JOIN parted y ON y.id = x.id + 1) x USING (id),"
        " LATERAL (SELECT x.s LIMIT 1) l",
        "SELECT x.s FROM other FULL JOIN (SELECT id, (SELECT s) AS s FROM"
        " (SELECT id, body {} AS s FROM parted UNION ALL SELECT 7, false FROM t) x) x USING (id)",
    ],
    ids=["derived-clause", "lateral-placeholder", "union-branch"],
)
def test_the_planners_copies_of_a_search_of_an_array_are_bound(tables, query):
    assert Counter(tables.rows(query.format("||| ANY ('{runs}')"))) == Counter(
        tables.rows(query.format("@@@ " + NAMED))
    )


@pytest.mark.parametrize("plan", ["force_custom_plan", "force_generic_plan"])
def test_a_search_that_is_compared_with_a_parameter_counts(tables, plan):
    with tables.transaction():
        tables.execute(f"SET LOCAL plan_cache_mode = {plan}")
        tables.execute(f"PREPARE {plan} (bool) AS {RANKED} t WHERE (body ||| 'runs') = $1")
        assert Counter(tables.rows(f"EXECUTE {plan} (true)")) == Counter(
            tables.rows("TABLE ranked_0")
        )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT l.* FROM t, LATERAL (SELECT winnow.score(t.id) OFFSET 0) l, other o"
        " WHERE t.body ||| o.body",
        "SELECT winnow.score(body, 'runs') FROM (TABLE t UNION ALL TABLE parted OFFSET 0) x",
        "SELECT winnow.score(body, 'runs') FROM guarded",
    ],
    ids=["words-after-lateral", "two-tables", "barrier"],
)
def test_a_score_that_has_no_meaning_is_refused(tables, query):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        tables.rows(query)


@pytest.mark.parametrize(
    ("make_case", "choices"),
    [
        (ranked_case, LAYERS + OPAQUE_LAYERS),
        (searched_case, LAYERS),
        (scored_case, [layer for layer in LAYERS if "{barrier}" not in layer]),
    ],
    ids=["ranked", "searched", "scored"],
)
def test_layers_around_a_search_change_nothing(tables, make_case, choices):
    wrong = []
    for seed in range(SEED, SEED + CASES):
        rng = random.Random(seed)
        layers = rng.choices(choices, k=rng.randint(1, 3))
        script, reference = (
            nest(tables, base, layers, values) for base, values in make_case(rng, len(layers))
        )
        plan = rng.choice(PLANS)
        tables.execute(f"RESET enable_seqscan; RESET winnow.enable_pushdown; {plan}")
        expected = Counter(tables.rows(reference[-1]))
        sql = "; ".join([plan, *script])
        try:
            if (found := Counter(tables.rows(script[-1]))) != expected:
                wrong.append(f"{sql}\n  has {list(found - expected)}, not {list(expected - found)}")
        except psycopg.Error as error:
            wrong.append(f"{sql}\n  raises {error.diag.message_primary}")
    assert not wrong, "\n".join([f"{len(wrong)} differ, such as", *sorted(wrong, key=len)[:5]])
