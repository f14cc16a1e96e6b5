"""The install scripts use nothing from the target schema, where other users may create objects."""

import pytest

# Each fits a call in a script better than pg_catalog's does, and fails if it is chosen.
NAMESAKES = """
CREATE FUNCTION {0}.format(text, name) RETURNS text RETURN (1 / 0)::text;
CREATE FUNCTION {0}.format(text, text) RETURNS text RETURN (1 / 0)::text;
CREATE FUNCTION {0}.format(text, text, text, text) RETURNS text RETURN (1 / 0)::text;
CREATE FUNCTION {0}.same(oid, regnamespace) RETURNS boolean RETURN 1 / 0 = 1;
CREATE OPERATOR {0}.= (LEFTARG = oid, RIGHTARG = regnamespace, FUNCTION = {0}.same)
"""


@pytest.mark.parametrize("schema", ["public", '"100% Mine"'])
def test_namesakes_in_the_target_schema_are_not_called(db, schema):
    db.execute(f"DROP EXTENSION pg_winnow; CREATE SCHEMA IF NOT EXISTS {schema}")
    db.execute(NAMESAKES.format(schema))
    db.execute(f"SET search_path = {schema}")
    with db.transaction():
        for extension in ("pg_winnow", "pg_winnow_paradedb", "pg_winnow_textsearch"):
            db.execute(f"CREATE EXTENSION {extension} SCHEMA {schema}")
            assert db.value("SHOW search_path") == schema
    assert db.value("SELECT 'a b' ||| 'b' AND 1 @@@ pdb.all() AND to_bm25query('a') IS NOT NULL")
    misplaced = db.rows("""
        SELECT o.identity FROM pg_depend d
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname ^@ 'pg_winnow',
        pg_identify_object(classid, objid, 0) o WHERE deptype = 'e' AND o.schema = 'pg_catalog'
    """)
    assert misplaced == []
