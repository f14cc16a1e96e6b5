"""Arrays of integers and uuids filter and facet inside the index, as arrays of text do."""

import random

import pytest

from tests.system.plans import PLANS, rows_in_every_plan, rows_through, steered

UUIDS = [f"{first:02x}{last:030x}" for first in (0, 255) for last in (0, 1)]
VALUES = {
    "int2": [0, 1, -1, 256, -(2**15), 2**15 - 1],
    "int4": [0, 1, -1, 2**16, -(2**31), 2**31 - 1],
    "int8": [0, 1, -1, 2**32, -(2**63), 2**63 - 1],
    "uuid": UUIDS,
    "user_id": [1, 2, 3],
}


def some_array(rng, type_name):
    members = rng.choices([*VALUES[type_name], "NULL"], k=rng.randrange(5))
    shape = "{{%s},{%s}}" if len(members) == 2 else "{" + ",".join(["%s"] * len(members)) + "}"
    return f"'{shape % tuple(members)}'::{type_name}[]" if rng.random() < 0.95 else "NULL"


@pytest.fixture(scope="module")
def lists(module_db):
    """A merged segment, and pending rows."""
    rng = random.Random(1)
    columns = ", ".join(f"of_{name} {name}[]" for name in VALUES)
    module_db.execute("CREATE DOMAIN user_id AS int CHECK (VALUE > 0)")
    module_db.execute(f"CREATE TABLE lists (id serial, body text DEFAULT 'word', {columns})")
    names = ", ".join(f"of_{name}" for name in VALUES)
    module_db.execute(f"CREATE INDEX lists_idx ON lists USING winnow (body, {names})")
    for count in (100, 100, 30):
        module_db.execute("SELECT winnow.merge('lists_idx')")
        rows = (", ".join(some_array(rng, name) for name in VALUES) for _ in range(count))
        module_db.execute(f"INSERT INTO lists ({names}) VALUES ({'), ('.join(rows)})")
    module_db.execute("SELECT winnow.verify('lists_idx')")
    return module_db


@pytest.mark.parametrize("type_name", VALUES)
def test_overlap_and_containment_agree_in_every_plan(lists, type_name):
    rng = random.Random(2)
    sizes = set()
    for operator in ("&&", "@>") * 4:
        array = some_array(rng, type_name)
        if array != "NULL":
            query = f"SELECT id FROM lists WHERE of_{type_name} {operator} {array}"
            sizes.add(len(rows_in_every_plan(lists, query)))
    assert len(sizes) > 2


@pytest.mark.parametrize("type_name", VALUES)
def test_the_index_finds_an_element_by_a_value_of_any_width(lists, type_name):
    others = ["uuid"] if type_name == "uuid" else ["int2", "int4", "int8"]
    for value in (f"'{each}'::{other}" for other in others for each in VALUES[other][1::2]):
        for test in (f"{value} = ANY (of_{type_name})", f"{value} <> ALL (of_{type_name})"):
            query = f"SELECT id FROM lists WHERE body ||| 'word' AND {test} ORDER BY id"
            assert rows_through(lists, "custom", query) == rows_through(lists, "sequential", query)
            with steered(lists, "custom"):
                assert "Filter" not in lists.plan_nodes(query, None, "COSTS OFF")[-1]


@pytest.mark.parametrize("type_name", VALUES)
@pytest.mark.parametrize(
    "form",
    [
        "SELECT winnow.facet({}, 4) FROM lists WHERE body ||| 'word'",
        "SELECT unnest({}), count(*) FROM lists WHERE body ||| 'word' GROUP BY 1 ORDER BY 1",
        "SELECT e, count(e) FROM lists, unnest({}) e WHERE body ||| 'word' GROUP BY 1 ORDER BY 1",
    ],
)
def test_the_index_counts_the_elements(lists, type_name, form):
    query = form.format(f"of_{type_name}")
    with steered(lists, "custom"):
        assert "Winnow Aggregate" in lists.plan(query)
    assert rows_through(lists, "custom", query) == rows_through(lists, "sequential", query)


def test_a_cast_of_the_elements_is_counted_as_its_own_type(lists):
    query = "SELECT winnow.facet(of_int4::oid[], 9) FROM lists WHERE body ||| 'word'"
    assert rows_through(lists, "custom", query) == rows_through(lists, "sequential", query)


@pytest.mark.parametrize(
    "policy",
    [
        "readers && current_setting('app.groups')::bigint[]",
        "(current_setting('app.groups')::int[])[1] = ANY (readers)",
    ],
)
def test_a_policy_on_an_array_runs_inside_the_index(db, policy):
    db.execute(f"""
        CREATE TABLE files AS SELECT n AS id, 'plan' AS body, ARRAY[n % 3, 9]::bigint[] AS readers
          FROM generate_series(1, 3000) n;
        CREATE INDEX ON files USING winnow (body, readers);
        ALTER TABLE files ENABLE ROW LEVEL SECURITY;
        CREATE POLICY p ON files USING ({policy});
        SET app.groups = '{{1,7}}'""")
    db.execute("VACUUM ANALYZE files")
    db.execute("SET ROLE pg_read_all_data")
    ranked = "SELECT id FROM files WHERE body ||| 'plan' ORDER BY winnow.score(id) DESC, id LIMIT 3"
    facet = "SELECT winnow.facet(readers, 5) FROM files WHERE body ||| 'plan'"
    with db.settings(PLANS["custom"]):
        assert db.rows(ranked) == [(1,), (4,), (7,)]
        assert db.value(facet) == [{"value": 1, "count": 1000}, {"value": 9, "count": 1000}]
        assert "Winnow Row Set" in db.plan(ranked)
        assert "Winnow Aggregate" in db.plan(facet)
        assert not any("Filter" in node for node in db.plan_nodes(ranked, None, "COSTS OFF"))


@pytest.mark.parametrize("operator", ["&&", "@>"])
def test_beside_intarray_the_built_in_operator_stays_in_the_index(db, operator):
    db.execute("""
        CREATE EXTENSION intarray;
        CREATE TABLE t (id, body, readers) AS
          SELECT n, 'word', ARRAY[n % 3, n % 5] FROM generate_series(1, 30) n;
        CREATE INDEX ON t USING winnow (body, readers)
    """)
    query = "SELECT id FROM t WHERE body ||| 'word' AND readers {} '{{1, 2}}'"
    built_in = query.format(f"OPERATOR(pg_catalog.{operator})")
    assert rows_in_every_plan(db, query.format(operator)) == rows_in_every_plan(db, built_in) != []
    with steered(db, "custom"):
        assert "Filter" not in db.plan(built_in)
