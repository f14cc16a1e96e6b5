"""The option partition_by follows its column through DDL."""

import pytest

from tests.system.index_options import definitions


@pytest.mark.parametrize(
    ("tables", "rename"),
    [
        ("CREATE TABLE d (a int, b int, c text)", "TABLE d RENAME"),
        ("CREATE MATERIALIZED VIEW d AS SELECT 1 a, 2 b, '' c", "MATERIALIZED VIEW d RENAME"),
        ("CREATE TABLE p (a int, b int, c text); CREATE TABLE d () INHERITS (p)", "TABLE p RENAME"),
        (
            "CREATE TABLE d (a int, b int, c text) PARTITION BY LIST (c);"
            " CREATE TABLE d1 PARTITION OF d DEFAULT",
            "TABLE d RENAME",
        ),
        (
            "CREATE TYPE r AS (a int, b int, c text); CREATE TABLE d OF r",
            "TYPE r RENAME ATTRIBUTE",
        ),
    ],
)
def test_partition_by_follows_its_column(db, connect, restore, tables, rename):
    db.execute(f"""
        CREATE EXTENSION pg_winnow_paradedb;
        {tables};
        CREATE INDEX ON d USING winnow (c, b, a) WITH (partition_by = a);
        CREATE INDEX ON d USING winnow (c, (a::int8)) WITH (partition_by = a);
        CREATE INDEX ON d USING paradedb (a, b) WITH (key_field = b, partition_by = a)
    """)
    for old, new in ("ax", "ba", "xb"):
        connect().execute(f"ALTER {rename} {old} TO {new} {'CASCADE' * rename.startswith('TYPE')}")
    assert all("partition_by=b" in each for each in definitions(restore(db)))
    db.execute("REINDEX TABLE d")
