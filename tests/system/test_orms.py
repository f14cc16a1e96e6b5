"""Pages written through Django's and SQLAlchemy's ORMs are right, and read few of the matches."""

from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from sqlalchemy import create_engine, event
from sqlalchemy.orm import Session

from tests.system.orms import with_django, with_sqlalchemy

pytestmark = pytest.mark.filterwarnings("error::sqlalchemy.exc.SAWarning")

ROWS, ROLE, BOX = 4000, "orm_user", "printer"
SEARCHED = ("tickets", "comments", "products", "chunks")

# Three texts in four match, with many different scores.
TEXTS = f"""
    CREATE TEMPORARY TABLE texts AS
    SELECT n, CASE n % 7 WHEN 0 THEN 'Printer ' ELSE 'Scanner ' END || n AS title,
           repeat('printers jam ', n % 4) || repeat('daily ', n % 23) AS body
    FROM generate_series(1, {ROWS}) n"""

# Every other page comes to few of its matches.
READ_EVERY_MATCH = {
    "django_products_cheapest_first": "any match may have the cheapest variant",
    "sqlalchemy_variants": "any match may have the cheapest variant",
    "sqlalchemy_products_boosted": "any match may have the brand with the highest boost",
}
# Every other page visits the table for few.
FETCH_EVERY_MATCH = {"django_products_cheapest_first": "its groups are whole rows"}


def pages(module):
    prefix = module.__name__.rpartition("_")[2]
    found = (name for name in vars(module) if name.startswith("page_"))
    return {name.replace("page", prefix, 1): getattr(module, name) for name in found}


PAGES = pages(with_django) | pages(with_sqlalchemy)


@contextmanager
def django_statements(cluster, database):
    def run(page):
        with CaptureQueriesContext(connection) as captured:
            list(page(BOX))
        return [query["sql"] for query in captured]

    connection.settings_dict |= {"HOST": str(cluster.directory), "NAME": database, "USER": ROLE}
    with closing(connection):
        yield run


@contextmanager
def sqlalchemy_statements(cluster, database):
    engine = create_engine(f"postgresql+psycopg2://{ROLE}@/{database}?host={cluster.directory}")
    sent = []
    event.listen(engine, "after_cursor_execute", lambda _, cursor, *__: sent.append(cursor.query))

    def run(page):
        sent.clear()
        with Session(engine) as session:
            list(page(session, BOX))
        return [statement.decode() for statement in sent]

    yield run
    engine.dispose()


@pytest.fixture(scope="module")
def database(module_db):
    module_db.execute(TEXTS)
    module_db.execute((Path(__file__).parent / "orms" / "schema.sql").read_text())
    module_db.execute(f"CREATE ROLE {ROLE} LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
    module_db.execute(f"ALTER ROLE {ROLE} SET app.organisation = 1")
    module_db.execute("VACUUM ANALYZE")
    yield module_db.info.dbname
    module_db.execute(f"DROP ROLE {ROLE}")


@pytest.fixture(scope="module")
def statements_of(cluster, database):
    """The searches that a page sends."""
    with (
        django_statements(cluster, database) as django,
        sqlalchemy_statements(cluster, database) as sqlalchemy,
    ):
        runners = {with_django.__name__: django, with_sqlalchemy.__name__: sqlalchemy}
        yield lambda page: [sql for sql in runners[page.__module__](page) if "@@@" in sql]


@pytest.fixture(scope="module")
def loaded(cluster, database):
    with closing(cluster.connect(database, ROLE)) as session:
        session.execute("SELECT winnow.tokenize('')")
        yield session


def rows_read(session, statement):
    """How many rows the scans of searched tables come to, and for how many they visit the table."""
    read = fetched = 0
    for node in session.plan_nodes(statement, options="ANALYZE, TIMING OFF"):
        if node.get("Relation Name") not in SEARCHED:
            continue
        rows = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
        if node.get("Custom Plan Provider") != "Winnow Aggregate":
            read += rows
            fetched += node.get("Heap Fetches", rows)
    return read, fetched


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_right_and_stays_inside_the_index(cluster, database, statements_of, loaded, name):
    statements = statements_of(PAGES[name])
    assert statements
    for statement in statements:
        with loaded.settings({"winnow.enable_pushdown": "off"}):
            expected = loaded.rows(statement)
        assert expected and expected != [(0,)], statement
        assert loaded.rows(statement) == expected, statement
        with closing(cluster.connect(database, ROLE)) as first:
            assert first.rows(statement) == expected, statement
        read, fetched = rows_read(loaded, statement)
        assert fetched < ROWS / 10 or name in FETCH_EVERY_MATCH, loaded.plan(statement)
        assert read < ROWS / 10 or name in READ_EVERY_MATCH, loaded.plan(statement)
