"""Fixtures that give a test a database in a shared server, or servers of its own."""

import itertools
import os
import re
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from contrib.sandbox import Cluster, Installation, unwind_on_signals
from tests.system import examples
from tests.system.plans import PLANS

SETTINGS = {
    "fsync": "off",
    "jit": "off",
    "autovacuum": "off",
    "max_prepared_transactions": 10,
    "wal_retrieve_retry_interval": "50ms",
    "wal_keep_size": "256MB",
}

# What the server logs after a crash, or when a statement kept a pin, a lock, a file or a snapshot.
TROUBLE = re.compile(
    r"terminated by signal (?!9|3)|TRAP:|PANIC:"
    r"|WARNING: .*(leak|was not closed|still active|don't own a lock)"
)

database_numbers = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, help="the meson build directory to test")
    parser.addoption("--upgrade-from", type=Path, help="a build for pg_upgrade's old server")
    parser.addoption("--accept", action="store_true", help="rewrite the expected/*.out files")


def pytest_configure():
    unwind_on_signals()
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]


def check_log(log):
    if TROUBLE.search(log):
        pytest.fail(f"the server's log shows a crash or a leak:\n{log[-6000:]}", pytrace=False)


def stand_in_for_icu(cluster):
    """For a server built without ICU, as conda-forge's 16 is: collations that are not C."""
    if "--without-icu" not in cluster.installation.pg_config("configure"):
        return
    for database, name in itertools.product(("template1", "postgres"), ("en-x-icu", "und-x-icu")):
        with cluster.connect(database) as db:
            db.execute(f"""CREATE COLLATION pg_catalog."{name}" (locale = 'C.UTF-8')""")


@pytest.fixture(scope="session")
def installation(pytestconfig):
    build = pytestconfig.getoption("build")
    if build is None:
        pytest.exit("name a build with --build=DIRECTORY, or use ./dev check", returncode=4)
    with Installation(build) as staged:
        yield staged


@pytest.fixture(scope="session")
def cluster(installation):
    """The shared server. A test that stops or reconfigures one uses make_cluster instead."""
    with Cluster(installation, SETTINGS) as shared:
        stand_in_for_icu(shared)
        yield shared


@pytest.fixture(autouse=True)
def clean_log(request):
    """Fails a test during which the shared server crashed or reported a leak."""
    if "cluster" not in request.fixturenames:
        yield
        return
    cluster = request.getfixturevalue("cluster")
    offset = cluster.log_file.stat().st_size
    yield
    log = cluster.log(offset)
    if "terminated by signal" in log:
        cluster.restart("immediate")  # waits for recovery, so that the next test can run
    check_log(log)


@contextmanager
def fresh_database(cluster, options=""):
    name = f"test_{next(database_numbers)}"
    with cluster.connect() as admin:
        admin.execute(f"CREATE DATABASE {name} {options}")
    with closing(cluster.connect(name)) as session:
        session.execute("CREATE EXTENSION IF NOT EXISTS pg_winnow")
        yield session
    with suppress(psycopg.OperationalError), cluster.connect() as admin:  # it may have crashed
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def db(cluster):
    """A session in a new database that has the extension."""
    with fresh_database(cluster) as session:
        yield session


@pytest.fixture(scope="module")
def module_db(cluster):
    """Like db, but shared by a file's tests, for tables that are slow to load."""
    with fresh_database(cluster) as session:
        yield session


@pytest.fixture
def make_db(cluster):
    """make_db("TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'") is a session in such a database."""
    with ExitStack() as stack:
        yield lambda options="": stack.enter_context(fresh_database(cluster, options))


@pytest.fixture
def connect(cluster, db):
    """connect() is another session in the database of db."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            closing(cluster.connect(db.info.dbname, **options))
        )


@pytest.fixture
def ask(db, connect):
    """A statement's rows, which are the same in every plan and as a connection's first statement.

    Only an exotic one may be refused as that.
    """

    def run(query, exotic=False):
        rows = sorted(db.rows(query), key=repr)
        for plan in PLANS.values():
            with db.settings(plan):
                assert sorted(db.rows(query), key=repr) == rows, plan
        try:
            assert sorted(connect().rows(query), key=repr) == rows
        except psycopg.Error as error:
            if not exotic or " again" not in str(error):
                raise
        return rows

    return run


@pytest.fixture
def restore(cluster, make_db):
    """restore(db) is a session in a database that was made from its dump."""
    indexes = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1"

    def run(db):
        copy = make_db()
        dump = cluster.client("pg_dump", database=db.info.dbname)
        cluster.client("psql", "-Xq", "-vON_ERROR_STOP=1", database=copy.info.dbname, stdin=dump)
        assert copy.column(indexes) == db.column(indexes)
        return copy

    return run


@pytest.fixture
def make_cluster(installation):
    """make_cluster(settings) is a server of the test's own; with primary=, a standby of it."""
    clusters = []

    def make(settings=None, primary=None):
        defaults = {} if primary else SETTINGS
        clusters.append(Cluster(installation, defaults | (settings or {}), primary))
        if primary is None:
            stand_in_for_icu(clusters[-1])
        return clusters[-1]

    yield make
    logs = [made.log() for made in clusters]
    for made in reversed(clusters):
        made.close()
    for log in logs:
        check_log(log)


@pytest.fixture
def run_page(cluster, db):
    """run_page("docs/sql.md") runs the page's SQL in the database of db."""
    return lambda page: examples.run(cluster, db.info.dbname, page)
