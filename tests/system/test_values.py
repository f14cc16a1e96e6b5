"""Every kind of scan filters, sorts and returns awkward values as a sequential scan does."""

import itertools
import os
import random

import psycopg
import pytest

from tests.system.edge_values import (
    COLUMNS,
    JSONB,
    KEYWORD,
    LONG,
    TAGS,
    VALUES,
    ZONES,
    create_edges,
    literal,
)
from tests.system.plans import PLANS, rows_through

# WINNOW_TEST_SCALE=50 tries fifty times as many conditions.
SCALE = int(os.environ.get("WINNOW_TEST_SCALE", "1"))

OPERATORS = ["<", "<=", "=", ">=", ">", "<>"]
INTEGER_OPERANDS = ["int2", "int4", "int8", "numeric", "float4", "float8"]
FLOAT_OPERANDS = ["float4", "float8"]
TIME_OPERANDS = ["date", "timestamp", "timestamptz"]
OPERAND_TYPES = {
    "i2": INTEGER_OPERANDS,
    "i4": INTEGER_OPERANDS,
    "i8": INTEGER_OPERANDS,
    "f4": FLOAT_OPERANDS,
    "f8": FLOAT_OPERANDS,
    "num": ["numeric", "int8"],
    "cost": ["numeric", "int4"],
    "flag": ["bool"],
    "day": TIME_OPERANDS,
    "wall": TIME_OPERANDS,
    "moment": TIME_OPERANDS,
    "token": ["uuid"],
    "feeling": ["mood"],
    "bytewise": ["text", "name"],
    "english": ["text"],
    "caseless": ["text"],
}

WORD_LISTS = ["{}", "{red}", "{red,fox}", "{dog,NULL}"]

SEQUENTIAL, PLAIN, BITMAP, CUSTOM = (
    PLANS[name] for name in ("sequential", "plain", "bitmap", "custom")
)


@pytest.fixture(scope="module")
def edges(module_db):
    create_edges(module_db)
    return module_db


def sample(items, count):
    items = list(items)
    return random.Random(len(items)).sample(items, min(count * SCALE, len(items)))


def matching_ids(db, condition):
    return db.value(f"SELECT array(SELECT id FROM edges WHERE {condition} ORDER BY id + 0)")


def check(db, conditions, *, wholly_pushed=True):
    assert conditions
    with db.settings(SEQUENTIAL):
        expected = {condition: matching_ids(db, condition) for condition in conditions}
    assert len({len(ids) for ids in expected.values()}) > 1

    for scan in (PLAIN, BITMAP, CUSTOM):
        with db.settings(scan):
            for condition, ids in expected.items():
                assert matching_ids(db, condition) == ids, (condition[:300], scan)

    with db.settings(CUSTOM):
        for condition, ids in expected.items():
            count = f"SELECT count(*) FROM edges WHERE {condition}"
            assert db.value(count) == len(ids), condition[:300]
            if wholly_pushed:
                scan = db.plan_nodes(f"SELECT id FROM edges WHERE {condition}", None, "COSTS OFF")
                assert scan[-1]["Node Type"] in ("Custom Scan", "Result"), condition[:300]
                assert "Filter" not in scan[-1], condition[:300]


def comparisons(column):
    return [
        f"{column} {operator} {literal(value, type_name)}"
        for type_name in OPERAND_TYPES[column]
        for value in VALUES[type_name]
        for operator in OPERATORS
    ]


def array_comparison(rng, column):
    type_name = rng.choice(OPERAND_TYPES[column])
    values = rng.choices([None, *VALUES[type_name]], k=rng.choice([0, 1, 2, 5]))
    array = f"ARRAY[{', '.join(literal(value, type_name) for value in values)}]::{type_name}[]"
    return f"{column} {rng.choice([*OPERATORS, '=', '<>'])} {rng.choice(['ANY', 'ALL'])} ({array})"


def row_comparison(rng):
    columns = rng.sample(["i2", "f4", "flag", "feeling", "english", "moment", "cost"], k=3)
    types = [COLUMNS[column][0] for column in columns]
    values = [literal(rng.choice([None, *VALUES[type_name]]), type_name) for type_name in types]
    sides = [f"({', '.join(columns)})", f"({', '.join(values)})"]
    rng.shuffle(sides)
    return f" {rng.choice(OPERATORS)} ".join(sides)


def array_conditions():
    for column in ("tags", "labels"):
        for tags, operator in itertools.product(TAGS, ["@>", "&&"]):
            yield f"{column} {operator} '{tags}'"
        for element in (None, "", "a", "A", "z", LONG):
            yield f"{literal(element, 'text')} = ANY ({column})"
            yield f"{literal(element, 'text')} <> ALL ({column})"
        yield f"'{{a,b}}' <@ {column}"


def jsonb_conditions():
    yield from (f"doc @> {literal(document, 'jsonb')}" for document in JSONB)
    yield from (f"doc ? '{key}'" for key in ("", "a", "b", "1", LONG))
    for keys, operator in itertools.product(TAGS, ["?|", "?&"]):
        yield f"doc {operator} '{keys}'"


def random_leaf(rng):
    column = rng.choice(list(OPERAND_TYPES))
    type_name = rng.choice(OPERAND_TYPES[column])
    value = literal(rng.choice([None, *VALUES[type_name]]), type_name)
    return rng.choice(
        [
            f"{column} {rng.choice(OPERATORS)} {value}",
            f"{value} {rng.choice(OPERATORS)} {column}",
            f"{column} {rng.choice(OPERATORS)} (SELECT {value})",
            f"{column} IS DISTINCT FROM (SELECT {value})",
            f"{rng.choice([*COLUMNS, 'body'])} IS NULL",
            f"(SELECT {literal(rng.choice([None, 'true', 'false']), 'bool')})",
            f"body {rng.choice(['|||', '&&&', '###', '@@@'])} 'red fox'",
            "body @@@ '-dog'",
            f"body &&& {rng.choice(['ANY', 'ALL'])} ('{rng.choice(WORD_LISTS)}'::text[])",
            rng.choice(["flag", "flag IS UNKNOWN", "unindexed = 0"]),
            array_comparison(rng, column),
            row_comparison(rng),
            rng.choice(list(array_conditions())),
            rng.choice(list(jsonb_conditions())),
        ]
    )


def random_condition(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return random_leaf(rng)
    left, right = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    test = rng.choice(["IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"])
    return rng.choice([f"({left}) AND ({right})", f"({left}) OR ({right})"] * 2 + [
        f"NOT ({left})",
        f"({left}) {test}",
    ])  # fmt: skip


def with_negations(conditions):
    forms = ["{}", "NOT ({})", "({}) IS NOT TRUE", "({}) IS NOT FALSE"]
    return [form.format(condition) for condition in conditions for form in forms]


@pytest.mark.parametrize("column", OPERAND_TYPES)
def test_comparisons_with_every_operand_type_are_exact(edges, column):
    check(edges, sample(comparisons(column), 50))


@pytest.mark.parametrize("zone", ZONES)
def test_dates_and_times_compare_in_the_session_time_zone(edges, zone):
    crossing = [
        condition
        for column in ("day", "wall", "moment")
        for condition in comparisons(column)
        if condition.endswith("timestamptz") != (column == "moment")
    ]
    with edges.settings({"TimeZone": zone}):
        check(edges, sample(crossing, 40))


def test_a_skipped_local_time_is_later_than_the_hour_that_follows_it(edges):
    conditions = [f"wall {op} '2024-03-10 07:15 UTC'::timestamptz" for op in OPERATORS]
    with edges.settings({"TimeZone": "America/New_York"}):
        check(edges, conditions)


def test_any_and_all_keep_their_rules_for_null_and_empty_arrays(edges):
    rng = random.Random(1)
    conditions = [array_comparison(rng, rng.choice(list(OPERAND_TYPES))) for _ in range(40 * SCALE)]
    check(edges, with_negations(conditions))


def test_a_null_boolean_is_neither_true_nor_false(edges):
    tests = ["", "= false", "IS UNKNOWN", "IS NOT UNKNOWN", "IS FALSE", "<> (SELECT true)"]
    check(edges, with_negations(f"flag {test}" for test in tests))


def test_keyword_arrays_match_with_null_elements_and_in_their_collation(edges):
    check(edges, sample(with_negations(array_conditions()), 120))


def test_jsonb_containment_and_keys_are_exact_or_rechecked(edges):
    check(edges, [*jsonb_conditions(), *sample(with_negations(jsonb_conditions()), 60)])


def test_searches_for_any_or_all_of_an_array_keep_the_same_rules(edges):
    pairs = itertools.product(["ANY", "ALL"], WORD_LISTS)
    check(edges, with_negations(f"body ||| {how} ('{words}'::text[])" for how, words in pairs))


@pytest.mark.parametrize("scan", [PLAIN, BITMAP, CUSTOM], ids=["plain", "bitmap", "custom"])
def test_a_search_that_the_index_cannot_decide_is_rechecked(db, scan):
    db.execute("""
        CREATE TABLE t (id serial, body text);
        INSERT INTO t (body) VALUES ('red foxes'), ('foxes red'), ('red fox'), (NULL);
        CREATE INDEX ON t USING winnow (body winnow.text_ops(positions = false));
        PREPARE has (winnow.query) AS SELECT id FROM t WHERE body @@@ $1 ORDER BY id;
        PREPARE lacks (winnow.query) AS SELECT id FROM t WHERE NOT body @@@ $1 ORDER BY id;
        PREPARE total (text) AS SELECT count(*) FROM t WHERE body ||| $1""")
    phrase = "winnow.phrase('red foxes')"
    stemmed = "winnow.analyzed(winnow.phrase('red fox'), 'language=english')"
    with db.settings(scan | {"plan_cache_mode": "force_generic_plan"}):
        assert "t_body_idx" in db.plan(f"EXECUTE has ({phrase})")
        assert db.column(f"EXECUTE has ({phrase})") == [1]
        assert db.column(f"EXECUTE lacks ({phrase})") == [2, 3]
        assert db.column(f"EXECUTE has ({stemmed})") == [1, 3]
        assert db.column(f"EXECUTE lacks ({stemmed})") == [2]
        assert ("Winnow Aggregate" in db.plan("EXECUTE total ('red')")) == (scan is CUSTOM)
        assert db.value("EXECUTE total ('red')") == 3
        assert db.value("EXECUTE total ('red_foxes')") == 1, "a phrase of the word's parts"


def test_an_aggregate_scan_reads_the_rows_where_a_phrase_lacks_positions(db):
    db.execute("""
        CREATE TABLE t AS SELECT n AS id, n % 3 AS kind, (ARRAY['red fox', NULL, 'x'])[n % 3 + 1] a,
          (ARRAY['red fox', 'fox red', 'blue', NULL, 'red fox blue'])[n % 5 + 1] b
        FROM generate_series(1, 300) n;
        CREATE INDEX ON t USING winnow
          (kind, a winnow.text_ops(positions = false), b winnow.text_ops(positions = false));
        UPDATE t SET b = 'fox red' WHERE id % 7 = 0;
        DELETE FROM t WHERE id % 11 = 0
    """)
    for select in [
        "count(*) FROM t WHERE b @@@ $1",
        "count(*) FROM t WHERE NOT b @@@ $1",
        "kind, count(*) FROM t WHERE ARRAY[a, b] @@@ $1 GROUP BY 1 ORDER BY 1",
        "count(*) FILTER (WHERE b @@@ $1), count(*) FROM t WHERE kind > 0",
        "id, count(*) OVER () FROM t WHERE b @@@ $1 ORDER BY winnow.score(id) DESC, id LIMIT 3",
    ]:
        db.execute(f"DEALLOCATE ALL; PREPARE counted (text) AS SELECT {select}")
        for box in ("red-fox", "blue OR red-fox", "red -red-fox", "-fox-red"):
            expected = rows_through(db, "sequential", f"SELECT {select}".replace("$1", f"'{box}'"))
            with db.settings(CUSTOM | {"plan_cache_mode": "force_generic_plan"}):
                assert "Winnow Aggregate" in db.plan(f"EXECUTE counted ('{box}')"), select
                assert db.rows(f"EXECUTE counted ('{box}')") == expected, (select, box)


def test_a_clause_may_name_another_collation(edges):
    check(
        edges,
        [
            f"{column} {operator} 'aB' COLLATE {collation}"
            for column, collation in [("bytewise", "caseless"), ("caseless", '"C"')]
            for operator in OPERATORS
        ],
    )


def test_prefixes_of_keywords_are_ranges(edges):
    prefixes = [keyword for keyword in KEYWORD if "%" not in keyword and len(keyword) < 1000]
    check(edges, [f"bytewise ^@ '{prefix}'" for prefix in prefixes])
    check(edges, [f"english LIKE '{prefix}%'" for prefix in prefixes])
    patterns = ["a_", "a\\%", "%b", "a%b%", "_%"]
    check(edges, [f"bytewise LIKE '{pattern}'" for pattern in patterns], wholly_pushed=False)


def test_row_comparisons_stop_at_the_first_difference_or_null(edges):
    rng = random.Random(2)
    check(edges, with_negations(row_comparison(rng) for _ in range(25 * SCALE)))


def test_any_nesting_of_conditions_keeps_three_valued_logic(edges):
    rng = random.Random(3)
    check(edges, [random_condition(rng, 3) for _ in range(200 * SCALE)], wholly_pushed=False)


@pytest.mark.parametrize("scan", [PLAIN, BITMAP, CUSTOM], ids=["plain", "bitmap", "custom"])
def test_parameters_and_outer_rows_give_new_filters(edges, scan):
    lateral = """
        SELECT o.id, (SELECT array_agg(id ORDER BY id) FROM edges e
                      WHERE e.i8 > o.i2 AND e.wall <= o.moment AND e.doc @> o.doc)
        FROM edges o WHERE o.id + 0 < 60 ORDER BY 1"""
    optional = "SELECT id FROM edges WHERE ($1 IS NULL OR i4 > $1) AND bytewise = ANY ($2)"
    arguments = ["NULL, '{a,b}'", "10, '{a,NULL}'", "0, NULL", "-1, '{}'", "-1, '{Z,\"\"}'"]

    def answers():
        edges.execute(f"PREPARE optional (int, text[]) AS {optional} ORDER BY id + 0")
        prepared = [edges.column(f"EXECUTE optional ({each})") for each in arguments]
        edges.execute("DEALLOCATE optional")
        return edges.rows(lateral), prepared

    with edges.settings(SEQUENTIAL):
        expected = answers()
    with edges.settings(scan | {"plan_cache_mode": "force_generic_plan"}):
        assert "edges_" in edges.plan(lateral)
        assert answers() == expected


@pytest.mark.parametrize("column", OPERAND_TYPES)
def test_values_sort_group_and_print_as_in_the_table(edges, column):
    source = "FROM edges WHERE body ||| 'red dog'"
    queries = [
        f"SELECT id, {column}::text {source} ORDER BY edges.{column} {direction}, id LIMIT 200"
        for direction in ("ASC", "DESC NULLS LAST")
    ]
    # Which of several equal values stands for a group is not defined.
    shown = "" if column in ("f4", "f8", "num", "caseless") else f", {column}::text"
    queries.append(f"SELECT count(*) {shown} {source} GROUP BY {column} ORDER BY edges.{column}")
    with edges.settings(SEQUENTIAL):
        expected = [edges.rows(query) for query in queries]
    with edges.settings(CUSTOM):
        assert [edges.rows(query) for query in queries] == expected


def test_an_enum_label_added_during_a_transaction_is_in_range(db, connect):
    db.execute("""
        CREATE TYPE size AS ENUM ('s', 'l');
        CREATE TABLE shirts AS SELECT 'l'::size AS size;
        CREATE INDEX ON shirts USING winnow (size)""")
    other = connect()
    with db.settings(BITMAP), db.transaction():
        assert db.value("SELECT count(*) FROM shirts WHERE size > 's'") == 1
        other.execute("ALTER TYPE size ADD VALUE 'm' BEFORE 'l'")
        other.execute("INSERT INTO shirts VALUES ('m')")
        assert db.value("SELECT count(*) FROM shirts WHERE size > 's'") == 2


def test_an_index_only_count_leaves_out_rows_vacuumed_while_it_runs(db, connect):
    db.execute("CREATE TABLE t AS SELECT n FROM generate_series(1, 10000) n")
    db.execute("CREATE INDEX ON t USING winnow (n)")
    db.execute("VACUUM t")  # a scan would not notice a visibility map made after it began
    db.execute("DELETE FROM t WHERE n > 5000 AND n % 2 = 0")
    with db.settings(PLAIN), db.transaction():
        assert "Index Only Scan" in db.plan("SELECT FROM t")
        db.execute("DECLARE c CURSOR FOR SELECT FROM t")
        db.execute("MOVE 1 FROM c")
        other = connect()
        other.execute("VACUUM t")
        assert other.value("SELECT relallvisible FROM pg_class WHERE relname = 't'") > 40
        assert db.execute("MOVE ALL FROM c").statusmessage == "MOVE 7499"


@pytest.mark.parametrize(
    ("column_type", "value", "operator"),
    [
        ("text", "repeat('k', 2000000) || n", "="),
        ("numeric", "(repeat('9', 131000) || n || '.' || repeat('1', 16000))::numeric", "="),
        ("text[]", "array(SELECT n || '.' || g FROM generate_series(1, 10000) g)", "@>"),
        ("jsonb", "(repeat('[', 2000) || n || repeat(']', 2000))::jsonb", "@>"),
        ("jsonb", "jsonb_build_object(repeat('k', 1000000), array_fill(n, '{5000}'))", "@>"),
    ],
    ids=["keyword", "numeric", "array", "deep jsonb", "wide jsonb"],
)
def test_huge_values_are_told_apart(db, column_type, value, operator):
    operator_class = "winnow.keyword_ops" if column_type == "text" else ""
    db.execute(f"""
        CREATE TABLE t (id int, v {column_type});
        INSERT INTO t SELECT n, {value} FROM generate_series(1, 2) n;
        CREATE INDEX ON t USING winnow (v {operator_class});
        INSERT INTO t SELECT n, {value} FROM generate_series(3, 3) n""")
    query = f"SELECT id FROM t WHERE v {operator} (SELECT {value} FROM (SELECT %s::int) s (n))"
    with db.settings(CUSTOM):
        assert "Winnow Search" in db.plan(query, [1])
        assert [db.column(query, [n]) for n in (1, 2, 3, 4)] == [[1], [2], [3], []]


def test_an_exclusion_constraint_finds_its_conflicts(db):
    db.execute("CREATE TABLE rooms (tags text[], EXCLUDE USING winnow (tags WITH &&))")
    db.execute("INSERT INTO rooms VALUES ('{a,b}'), ('{c}')")
    with pytest.raises(psycopg.errors.ExclusionViolation):
        db.execute("INSERT INTO rooms VALUES ('{d,b}')")
