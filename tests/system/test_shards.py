"""The shards of docs/scaling.md, on two servers, do the work and answer as one table does."""

import json
import random
import re
from contextlib import ExitStack

import pytest
from psycopg import errors

from contrib.sandbox import Cluster
from tests.system import search_table as st
from tests.system.conftest import SETTINGS, check_log
from tests.system.examples import FENCE, ROOT

ROWS = 6000
LOG_PLANS = {
    "session_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_analyze": "on",
    "auto_explain.log_timing": "off",
    "auto_explain.log_format": "json",
    "winnow.background_merge": "off",
}
LOGGED_PLAN = re.compile(r"plan:\n(\t\{.*?\n\t\})", re.DOTALL)


def manual(server):
    blocks = FENCE.findall((ROOT / "docs/scaling.md").read_text())
    return "".join(body for kind, body in blocks if kind == f"sql {server}")


@pytest.fixture(scope="module")
def shards(installation):
    with ExitStack() as stack:
        yield [stack.enter_context(Cluster(installation, SETTINGS | LOG_PLANS)) for _ in range(2)]


@pytest.fixture(scope="module")
def db(module_db, shards):
    """The coordinator, which also has all the rows in the table `whole`."""
    setup = manual("coordinator")
    for number, shard in enumerate(shards):
        shard.client("psql", "--set=ON_ERROR_STOP=1", stdin=manual("shard"))
        setup = setup.replace(f"shard{number}.example.org", str(shard.directory))
    module_db.execute(setup)

    rng = random.Random(0)
    weights = [1 / (rank + 1) for rank in range(len(st.WORDS))]
    bodies = [" ".join(rng.choices(st.WORDS, weights, k=rng.randint(0, 9))) for _ in range(ROWS)]
    module_db.execute(
        """CREATE TABLE whole AS
        SELECT id, nullif(body, '') AS body, id::int %% 40 AS votes,
          timestamptz '2020-01-01' + id * interval '1 hour' AS posted,
          nullif(id %% 5, 0)::text AS source
        FROM unnest(%s::text[]) WITH ORDINALITY AS u (body, id)""",
        [bodies],
    )
    module_db.execute("CREATE INDEX ON whole USING winnow (body winnow.text_ops(language=english))")
    module_db.execute("INSERT INTO items TABLE whole")
    for shard in shards:
        shard.client("psql", "--command=VACUUM ANALYZE items")
    yield module_db
    for shard in shards:
        check_log(shard.log())


def run_on_shards(db, shards, query):
    """The rows, and the scan that each shard ran for them, by its own log."""
    offsets = [shard.log_file.stat().st_size for shard in shards]
    rows = db.rows(query)
    scans = []
    for shard, offset in zip(shards, offsets, strict=True):
        (logged,) = LOGGED_PLAN.findall(shard.log(offset))
        scan = json.loads(logged)["Plan"]
        while "Plans" in scan:
            (scan,) = scan["Plans"]
        assert "Filter" not in scan
        scans.append(scan)
    return rows, scans


def remote_sql(db, query):
    nodes = db.plan_nodes(query, options="VERBOSE")
    foreign = [node for node in nodes if node["Node Type"] == "Foreign Scan"]
    assert all("Filter" not in node for node in foreign)
    return [node["Remote SQL"] for node in foreign]


SHAPES = {
    "search": (
        "SELECT id FROM {} WHERE body &&& $1 AND votes > 30 AND source = '2'",
        ["votes > 30", "source = '2'"],
        "Winnow Search",
    ),
    "builders": (
        """SELECT id, winnow.snippets(body) FROM {} WHERE body @@@ winnow.all_of(
          winnow.like_text($1), winnow.any_of(winnow.near($1), $1::text, 'jay'),
          winnow.none_of('cat')) ORDER BY posted DESC LIMIT 10""",
        ["all_of("],
        "Winnow Search",
    ),
    "newest": (
        "SELECT id, winnow.snippet(body) FROM {} WHERE body ||| $1 ORDER BY posted DESC LIMIT 10",
        ["ORDER BY posted DESC"],
        "Winnow Search",
    ),
    "count": (
        "SELECT count(*) FROM {} WHERE body @@@ winnow.prefix($1) AND votes > 10",
        ["SELECT count(*) FROM", "votes > 10"],
        "Winnow Aggregate",
    ),
    "facet": (
        """SELECT source, count(*), max(posted), count(*) FILTER (WHERE votes < 9) + 1 FROM {}
        WHERE body @@@ $1 GROUP BY source HAVING sum(votes) > 100 ORDER BY 1""",
        ["SELECT source, count(*), max(posted)", "GROUP BY"],
        "Winnow Aggregate",
    ),
}


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_shards_search_filter_count_and_sort_in_their_indexes(db, shards, shape, mode):
    query, sent, provider = SHAPES[shape]
    db.execute(f"DEALLOCATE ALL; PREPARE search AS {query.format('items')}")
    with db.settings({"plan_cache_mode": mode}):
        statements = remote_sql(db, "EXECUTE search('runs ants')")
        rows, scans = run_on_shards(db, shards, "EXECUTE search('runs ants')")
    for part in ("body OPERATOR(winnow.@@@)", *sent):
        assert [part in statement for statement in statements] == [True, True], statements
    assert [scan.get("Custom Plan Provider") for scan in scans] == [provider] * 2
    assert all(scan["Actual Rows"] <= 100 for scan in scans)

    expected = st.plain_rows(db, query.format("whole").replace("$1", "'runs ants'"))
    assert expected
    assert rows == expected if "ORDER BY" in query else sorted(rows) == sorted(expected)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), min(votes), sum(votes) FROM {} WHERE body ||| 'absent'",
        "SELECT count(*) FROM {} WHERE body ||| 'ant' AND id = 7",
        "SELECT count(*) FROM {} WHERE body ||| 'ant' AND now() < '2000-01-01'",
        "SELECT count(*) FROM {} WHERE body ||| 'ant' AND random() < 2",
        "SELECT count(*), avg(votes), sum(id) FROM {} WHERE body ||| 'ant'",
        "SELECT count(DISTINCT votes) FROM {} WHERE body ||| 'ant'",
        "SELECT winnow.facet(source, 3), count(*) FROM {} WHERE body ||| 'ant'",
        "SELECT source FROM {} WHERE body ||| ANY ('{{fox, jay}}') GROUP BY 1 ORDER BY 1",
        "SELECT votes / 10, 'a', count(*) FROM {} WHERE body ||| 'ant' GROUP BY 1, 2 ORDER BY 1",
        "SELECT source, count(*) FROM {} WHERE body ||| 'ant' GROUP BY ROLLUP (1) ORDER BY 1, 2",
        "SELECT source, GROUPING(source), count(*) FROM {} WHERE body ||| 'ant'"
        " GROUP BY 1 ORDER BY 1",
        "SELECT (SELECT count(*) FROM {} WHERE body ||| w) FROM unnest('{{ant, fox}}'::text[]) w",
        "SELECT id, count(*) OVER () FROM {} WHERE body ||| 'ant' ORDER BY posted LIMIT 3",
        "SELECT id FROM {} WHERE body ||| 'ant' ORDER BY votes, id LIMIT 5 OFFSET 700",
    ],
)
@pytest.mark.parametrize("partitionwise", ["on", "off"])
def test_whatever_is_sent_the_answer_is_that_of_one_table(db, query, partitionwise):
    with db.settings({"enable_partitionwise_aggregate": partitionwise}):
        assert db.rows(query.format("items")) == st.plain_rows(db, query.format("whole"))


def test_a_local_partition_is_counted_with_the_foreign_ones(db):
    query = "SELECT count(*) FROM {} WHERE body ||| 'runs'"
    with db.transaction(force_rollback=True):
        db.execute("""
            ALTER TABLE items DETACH PARTITION items_1;
            CREATE TABLE near PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 1);
            INSERT INTO near TABLE items_1
        """)
        assert db.rows(query.format("items")) == db.rows(query.format("whole"))


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
def test_the_best_rows_are_the_best_of_each_shards_top_k(db, shards, mode):
    query = """SELECT id, relevance FROM ranked WHERE body ||| {} AND votes > 10
        ORDER BY relevance DESC, posted LIMIT 10"""
    db.execute(f"DEALLOCATE ALL; PREPARE best AS {query.format('$1')}")
    with db.settings({"plan_cache_mode": mode}):
        rows, scans = run_on_shards(db, shards, "EXECUTE best('runs foxes')")
    for scan in scans:
        assert scan["Order By"] == ["winnow.score DESC", "posted"]
        assert (scan["Scores"], scan["Actual Rows"]) == ("from the index", 100)

    best = []
    for shard in shards:
        with shard.connect() as session:
            best += st.plain_rows(session, query.format("'runs foxes'"))
    assert rows == sorted(best, key=lambda row: (-row[1], row[0]))[:10]
    alone = dict(db.rows("SELECT id, winnow.score(id) FROM whole WHERE body ||| 'runs foxes'"))
    assert dict(rows) == pytest.approx({number: alone[number] for number, _ in rows}, rel=0.1)


def test_a_score_on_the_coordinator_says_where_it_belongs(db):
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="in a view on each server"):
        db.execute("SELECT winnow.score(id) FROM items WHERE body ||| 'ant'")


def test_a_shard_follows_the_coordinators_analyzer(db):
    count = "SELECT count(*) FROM items WHERE body ||| $1"
    with (
        db.transaction(force_rollback=True),
        db.settings({"plan_cache_mode": "force_generic_plan"}),
    ):
        db.execute(f"DROP INDEX items_body_idx; PREPARE unstemmed AS {count}")
        expected = db.value("SELECT count(*) FROM whole WHERE body ~ 'runs'")
        assert db.value("EXECUTE unstemmed('runs')") == expected


def test_computed_words_are_sent_from_a_subquery(db):
    db.execute("PREPARE lowered AS SELECT id FROM items WHERE body ||| (SELECT lower($1))")
    with db.settings({"plan_cache_mode": "force_generic_plan"}):
        assert all("@@@" in statement for statement in remote_sql(db, "EXECUTE lowered('Fox')"))
