"""ALTER EXTENSION UPDATE leads from each released version to what a new installation has."""

import re
from collections import Counter

import psycopg
import pytest

from tests.system.examples import blocks_of
from tests.system.index_options import (
    DOCUMENTS,
    ENGLISH,
    SYNONYMS,
    definition,
    definitions,
    finds_synonym,
    stems,
)
from tools.fixture import FOLDER, Fixture, stored_fixtures

BARE = "TEMPLATE template0"
SCRIPTS = [
    pytest.param(fixture.version, extension, id=f"{extension}-{fixture.version}")
    for fixture in map(Fixture, stored_fixtures())
    for extension in fixture.install_scripts()
]


@pytest.fixture
def add_script(installation):
    """Puts a script beside the installed ones."""
    added = []

    def add(name, text):
        added.append(installation.sharedir / "extension" / f"{name}.sql")
        with added[-1].open("x") as file:
            file.write(text)
        added[-1].chmod(0o644)

    yield add
    for path in added:
        path.unlink()


@pytest.fixture
def objects_after(cluster, make_db):
    """Runs SQL in a database without the extension, and returns the definition of every object.

    For pg_upgrade's sake, pg_dump can list an extension's members one by one.
    """

    def run(statements):
        db = make_db(BARE)
        db.execute("DROP EXTENSION pg_winnow")
        db.execute(statements)
        dump = cluster.client("pg_dump", "--binary-upgrade", "-s", database=db.info.dbname)
        accidents = r"^(.*binary_upgrade_.*|\\(un)?restrict .*)\n"  # OIDs, versions, a random key
        return Counter(re.sub(accidents, "", dump, flags=re.MULTILINE).split("\n--\n-- Name: "))

    return run


@pytest.mark.parametrize(("version", "extension"), SCRIPTS)
def test_an_updated_extension_equals_a_new_one(add_script, objects_after, version, extension):
    """A failure on the current version means that its SQL changed: see docs/releasing.md."""
    names = list(dict.fromkeys(["pg_winnow", extension]))
    for name in names:
        add_script(f"{name}--stored", Fixture(FOLDER / f"{version}.tar.xz").install_scripts()[name])
        add_script(f"{name}--stored--{version}", "")

    def each(statement):
        return "".join(f"{statement.format(name)};" for name in names)

    update = each("CREATE EXTENSION {} VERSION stored") + each("ALTER EXTENSION {} UPDATE")
    assert objects_after(update) == objects_after(each("CREATE EXTENSION {}"))


def test_the_manuals_upgrade_script_works_and_half_of_it_is_caught(
    installation, db, add_script, objects_after
):
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'pg_winnow'")
    current = (installation.sharedir / "extension" / f"pg_winnow--{version}.sql").read_text()
    (script,) = [body for kind, body in blocks_of("docs/releasing.md") if kind == "sql upgrade"]
    add_script("pg_winnow--next", current + script)
    add_script(f"pg_winnow--{version}--next", script)
    add_script(f"pg_winnow--{version}--careless", script.partition("COMMENT ON")[0])

    new = objects_after("CREATE EXTENSION pg_winnow VERSION next")
    update = "CREATE EXTENSION pg_winnow; ALTER EXTENSION pg_winnow UPDATE TO "
    assert objects_after(update + "next") == new
    assert objects_after(update + "careless") != new


def test_an_update_adopts_the_indexes_of_the_first_release(make_db, add_script, restore):
    add_script("pg_winnow--stored", Fixture(FOLDER / "0.1.0.tar.xz").install_scripts()["pg_winnow"])
    add_script("pg_winnow--stored--0.1.0", "")
    db = make_db()
    db.execute(f"""
        DROP EXTENSION pg_winnow;
        CREATE EXTENSION pg_winnow VERSION stored;
        {SYNONYMS} {DOCUMENTS}
        CREATE TABLE t AS SELECT 1 AS id, 1 AS n, 'batteries' AS title, 'batteries' AS body;
        CREATE INDEX y ON t USING winnow (title, body, n) WITH (partition_by = n);
        CREATE INDEX x ON t USING winnow (title {ENGLISH}, body {ENGLISH});
        -- The catalogs as that release left them.
        UPDATE pg_class SET reloptions = reloptions[:1] WHERE relname = 'y';
        UPDATE pg_class SET reloptions = NULL WHERE relname = 'x';
        UPDATE pg_attribute SET attoptions = '{{dictionaries=names}}'
          WHERE attrelid = 'i'::regclass;
        DELETE FROM pg_depend WHERE objid = 'i'::regclass AND refclassid = 'pg_ts_dict'::regclass
    """)
    db.execute("REINDEX INDEX CONCURRENTLY y")
    db.execute("ALTER TABLE t ALTER body TYPE varchar")
    assert "precedence" not in "".join(definitions(db))
    assert finds_synonym(db) and stems(db)
    db.execute("""
        ALTER TABLE t RENAME n TO number;
        ALTER INDEX x SET (partition_by = nothing);
        ALTER EXTENSION pg_winnow UPDATE;
        ALTER INDEX y RENAME TO a;
        ALTER SCHEMA app RENAME TO s;
        CREATE TEXT SEARCH DICTIONARY names (TEMPLATE = simple)
    """)
    assert "partition_by=number" in definition(db, "a")
    for session in (db, restore(db)):
        assert finds_synonym(session) and stems(session)


def test_an_update_warns_of_results_that_the_old_analyzer_stored(db, add_script):
    add_script("pg_winnow--stored", Fixture(FOLDER / "0.1.0.tar.xz").install_scripts()["pg_winnow"])
    add_script("pg_winnow--stored--0.1.0", "")
    search = "body @@@ winnow.analyzed('wifi', '')"
    db.execute(f"""
        DROP EXTENSION pg_winnow;
        CREATE EXTENSION pg_winnow VERSION stored;
        CREATE TABLE t (body text, found bool GENERATED ALWAYS AS ({search}) STORED);
        CREATE INDEX partial ON t (body) WHERE {search};
        CREATE INDEX whole ON t USING winnow (body)
    """)
    warnings = []
    db.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    db.execute("ALTER EXTENSION pg_winnow UPDATE")
    assert sorted(warning.partition(" has ")[0] for warning in warnings) == [
        "default value for column found of table public.t",
        "index public.partial",
    ]


def test_text_ops_takes_arrays_and_jsonb_in_the_session_that_updates_it(db, add_script):
    add_script("pg_winnow--stored", Fixture(FOLDER / "0.1.0.tar.xz").install_scripts()["pg_winnow"])
    add_script("pg_winnow--stored--0.1.0", "")
    db.execute(f"""
        DROP EXTENSION pg_winnow;
        CREATE EXTENSION pg_winnow VERSION stored;
        CREATE TABLE t AS SELECT 1 AS n, 'leaks' AS body, '{{"a": "leaks"}}'::jsonb AS specs;
        CREATE INDEX old ON t USING winnow (body {ENGLISH})
    """)
    before = definition(db, "old")
    db.execute("ALTER EXTENSION pg_winnow UPDATE")
    db.execute(f"CREATE INDEX ON t USING winnow (specs {ENGLISH})")
    assert definition(db, "old") == before
    assert db.column("SELECT n FROM t WHERE body ||| 'leak' AND specs @@@ 'a:leak'") == [1]
    with pytest.raises(psycopg.errors.DatatypeMismatch):
        db.execute("CREATE INDEX ON t USING winnow (n winnow.text_ops)")
