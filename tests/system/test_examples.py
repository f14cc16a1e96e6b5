"""The example applications give a sequential scan's answers from inside the index."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import psycopg
import pytest

from tests.system.examples import ROOT
from tests.system.plans import steered

EXAMPLES = ROOT / "contrib" / "examples"
# Enough for psycopg to prepare its statements, and to run them prepared.
BOXES = [
    "memory leak",
    '"slow query" -fix',
    "sock* OR crash",
    "'); DROP TABLE posts; --",
    "lock %s %(box)s $1 :box \\",
    "explian~",
    "leaking",
    "test",
]


@pytest.fixture(scope="module")
def posts(cluster, module_db):
    """The server logs the plan of each statement that later sessions run in this database."""
    database = module_db.info.dbname
    cluster.client(
        "psql", "-Xv", "ON_ERROR_STOP=1", "-f", EXAMPLES / "schema.sql", database=database
    )
    module_db.execute(f"ALTER DATABASE {database} SET session_preload_libraries = auto_explain")
    module_db.execute(f"ALTER DATABASE {database} SET auto_explain.log_min_duration = 0")
    return module_db


@pytest.fixture(scope="module")
def answers(posts):
    best = """SELECT id, winnow.snippet(body) FROM posts
              WHERE body @@@ %s AND project <> 'tools' ORDER BY winnow.score(id) DESC, id LIMIT 3"""
    counts = "SELECT project, count(*) FROM posts WHERE body @@@ %s AND votes > 9 GROUP BY 1"
    with steered(posts, "sequential"):
        found = [
            {
                "best": [{"id": n, "snippet": text} for n, text in posts.rows(best, [box])],
                "counts": dict(posts.rows(counts, [box])),
            }
            for box in BOXES
        ]
    assert [len(answer["best"]) for answer in found] == [3, 3, 3, 0, 0, 3, 3, 3]
    return found


@pytest.fixture(scope="module")
def pgbouncer(cluster, posts):
    """The directory of its socket. It hands successive transactions to two backends in turn."""
    directory = cluster.installation.make_directory()
    (directory / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={cluster.directory} port=5432 user=postgres\n"
        f"[pgbouncer]\nlisten_addr =\nlisten_port = 5432\nunix_socket_dir = {directory}\n"
        "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
    )
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "pgbouncer is not installed"
    with cluster.installation.spawn(program, "--quiet", directory / "pgbouncer.ini") as process:
        try:
            while not (directory / ".s.PGSQL.5432").exists():
                assert process.poll() is None
                time.sleep(0.02)
            address = url(posts, directory)
            with psycopg.connect(address) as one, psycopg.connect(address) as other:
                one.execute("SELECT 1"), other.execute("SELECT 1")
            yield directory
        finally:
            process.terminate()


@pytest.fixture(
    scope="module",
    params=["psycopg", "sqlalchemy", pytest.param("node", marks=pytest.mark.slow_client)],
)
def example(request, tmp_path_factory):
    if request.param != "node":
        return [sys.executable, EXAMPLES / f"with_{request.param}.py"]
    copy = tmp_path_factory.mktemp("node")
    shutil.copytree(EXAMPLES / "node-postgres", copy, dirs_exist_ok=True, symlinks=True)
    options = ("--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
    subprocess.run(["npm", "ci", *options], cwd=copy, check=True)
    return ["node", copy / "search.js"]


def url(db, socket_directory):
    return f"postgresql://postgres@/{db.info.dbname}?host={socket_directory}"


def check_example(cluster, example, answers, **variables):
    """Returns the backends that ran its searches."""
    offset = cluster.log_file.stat().st_size
    printed = subprocess.check_output([*example, *BOXES], env=os.environ | variables, text=True)
    assert list(map(json.loads, printed.splitlines())) == answers
    entries = re.findall(r"\[(\d+)\] LOG: .*plan:\n((?:\t.*\n)+)", cluster.log(offset))
    searches = [(backend, plan) for backend, plan in entries if "@@@" in plan]
    plans = [plan for _, plan in searches]
    for answer, best, counts in zip(answers, plans[::2], plans[1::2], strict=True):
        assert "posts_search" in best and "posts_search" in counts, best + counts
        if answer["best"]:  # for a row or none, a plain scan of the index may cost no more
            assert "Winnow Search" in best and "Scores: from the index" in best, best
            assert "Winnow Aggregate" in counts, counts
            assert not re.search("Filter:|Sort", best + counts), best + counts
    return {backend for backend, _ in searches}


@pytest.mark.parametrize("plans", ["auto", "force_generic_plan"])
def test_an_example_gets_the_fast_plans(cluster, posts, example, answers, plans):
    address, options = url(posts, cluster.directory), f"-c plan_cache_mode={plans}"
    check_example(cluster, example, answers, DATABASE_URL=address, PGOPTIONS=options)


def test_an_example_gets_them_through_pgbouncer(cluster, posts, example, answers, pgbouncer):
    variables = {"DATABASE_URL": url(posts, pgbouncer), "TRANSACTION_POOLING": "1"}
    assert len(check_example(cluster, example, answers, **variables)) == 2


def test_the_sqlalchemy_model_declares_the_same_index(cluster, posts, db):
    from contrib.examples.with_sqlalchemy import Base, create_engine

    engine = create_engine(url(db, cluster.directory))
    Base.metadata.create_all(engine)
    engine.dispose()
    definition = "SELECT pg_get_indexdef('posts_search'::regclass)"
    assert db.value(definition) == posts.value(definition)
