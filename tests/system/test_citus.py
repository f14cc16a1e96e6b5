"""What the planner does for Citus, with stand-ins for the names that it knows Citus by."""

import pytest
from psycopg import errors

from tests.system import search_table as st
from tests.system.c_library import c_library
from tests.system.plans import steered

STAND_INS = """
    SET allow_system_table_mods = on;
    CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass);
    CREATE UNIQUE INDEX pg_dist_partition_logical_relid_index ON pg_dist_partition (logicalrelid);
    CREATE TABLE pg_catalog.pg_dist_shard (logicalrelid regclass, shardid bigint);
"""
RELAYS = ["read_intermediate_result", "read_intermediate_results", "citus_extradata_container"]
RELAY = "CREATE FUNCTION pg_catalog.{}(text) RETURNS SETOF record LANGUAGE sql AS 'SELECT $1'"
ENGLISH = "(body winnow.text_ops(language=english))"
BOUND = "$$match('ant') using ''$$::winnow.bound_query"


@pytest.fixture(scope="module")
def db(module_db):
    """`shell` is the coordinator's empty table, and `shard` has its rows."""
    st.create_types(module_db)
    module_db.execute(STAND_INS)
    for name in RELAYS:
        module_db.execute(RELAY.format(name))
    for table in ("shell", "shard"):
        module_db.execute(f"CREATE TABLE {table} {st.COLUMNS}")
        module_db.execute(f"CREATE INDEX ON {table} USING winnow {st.INDEXED}")
    st.load(module_db, "shard", range(600), seed=1)
    module_db.execute("INSERT INTO pg_dist_partition VALUES ('shell')")
    module_db.execute("VACUUM ANALYZE shard")
    return module_db


def simplified(db, score, condition):
    """The score and the condition as the planner leaves them, which is what Citus sends."""
    with steered(db, "sequential"):
        query = f"SELECT {score} FROM shell WHERE {condition}"
        (scan,) = db.plan_nodes(query, options="VERBOSE")
    sent = (scan["Output"][0], scan.get("Filter", "true"))
    return [text.replace("shell.", "").replace(" @@@ ", " OPERATOR(winnow.@@@) ") for text in sent]


@pytest.mark.parametrize(
    ("score", "condition"),
    [
        ("winnow.score(id)", "body ||| 'the running foxes' AND votes > 10"),
        ("winnow.score(id)", "body ||| ANY ('{runs, jay}') OR title &&& 'cat'"),
        ("winnow.score(id)", "ARRAY[title, body] @@@ winnow.weights('runs', ARRAY[3, 1])"),
        ("winnow.score(id)", "body ||| 'runs' OR 1 = 1"),
        ("winnow.score(id)", "body ||| 'runs' AND votes > 30 OR body ||| 'runs' AND votes < 5"),
        ("winnow.score(body, winnow.match('runs'))", "body ||| 'ant'"),
    ],
)
def test_a_shard_scores_the_simplified_query_as_it_would_the_written_one(db, score, condition):
    top = "SELECT id, {} FROM shard WHERE {} ORDER BY 2 DESC, id LIMIT 10"
    expected = st.plain_rows(db, top.format(score, condition))
    assert expected[0][1] > 0

    sent = top.format(*simplified(db, score, condition))
    assert "winnow.bound_score(" in sent
    assert st.plain_rows(db, sent) == expected
    with steered(db, "custom"):
        assert db.rows(sent) == expected
        assert [scan["Scores"] for scan in st.search_nodes(db, sent)] == ["from the index"]


def test_a_shard_explains_the_simplified_query_as_it_would_the_written_one(db):
    written = ("winnow.explain_score(id)", "body ||| 'the running foxes' OR title ||| 'cat'")
    sent = simplified(db, *written)
    assert "winnow.bound_explanation(" in sent[0]
    query = "SELECT {} FROM shard WHERE {} ORDER BY id"
    assert db.column(query.format(*sent)) == db.column(query.format(*written)) != []


def test_a_bound_score_takes_a_value_that_is_stored_as_text(db):
    total = f"SELECT sum(winnow.bound_score({{}}, {BOUND})) FROM shard"
    assert db.value(total.format("title::varchar")) == db.value(total.format("title")) > 0


def test_a_bound_score_for_a_null_is_zero(db):
    score = "winnow.bound_score(body, NULL::winnow.bound_query)"
    assert db.column(f"SELECT DISTINCT {score} FROM shard") == [0]


@pytest.mark.parametrize(
    "arguments",
    [
        "a.body",
        "a.body, 'ant'",
        f"a.votes, {BOUND}",
        f"a.body, {BOUND}, a.title",
        f"a.body, {BOUND}, b.body, {BOUND}",
        "VARIADIC ARRAY[a.body, a.title]",
    ],
)
def test_a_bound_score_of_anything_but_one_tables_searches_is_refused(db, arguments):
    with pytest.raises(errors.InvalidParameterValue, match="pairs"):
        db.execute(f"SELECT winnow.bound_score({arguments}) FROM shard a, shard b")


@pytest.mark.parametrize("relay", RELAYS)
def test_a_search_in_gathered_rows_has_to_name_its_analyzer(db, relay):
    rows = f"(SELECT body FROM {relay}('running') AS r (body text)) AS gathered"
    for value in (
        "body ||| 'runs'",
        "body ||| ANY ('{runs}')",
        "winnow.snippet(body, 'runs'::winnow.query)",
    ):
        with pytest.raises(errors.IndeterminateDatatype, match="Citus"):
            db.execute(f"SELECT {value} FROM {rows}")
    assert db.value(f"SELECT body @@@ winnow.analyzed('runs', 'language=english') FROM {rows}")


@pytest.mark.parametrize(("number", "is_shard"), [(102008, True), (2024, False)])
def test_a_shards_number_does_not_change_which_index_comes_first(db, number, is_shard):
    db.execute(f"""
        INSERT INTO pg_dist_shard VALUES ('shell', 102008);
        CREATE TABLE two_{number} AS SELECT 'running' AS body;
        CREATE INDEX idx_{number} ON two_{number} USING winnow {ENGLISH};
        CREATE INDEX idx1_{number} ON two_{number} USING winnow (body);
        UPDATE pg_class SET reloptions = NULL WHERE relname LIKE 'idx%{number}' -- as in 0.1.0
    """)
    assert db.value(f"SELECT body ||| 'runs' FROM two_{number}") == is_shard


@pytest.mark.parametrize(
    "call",
    [
        "segments('packed_shell_search')",
        "merge('packed_shell_search')",
        "verify('packed_shell_search')",
        "verify('packed_shell')",
        "compression('packed_shell')",
    ],
)
def test_a_function_of_a_tables_storage_does_not_answer_for_the_empty_shell(db, call):
    with db.transaction(force_rollback=True):
        db.execute("""
            CREATE TABLE packed_shell (body text) USING winnow_columnar;
            CREATE INDEX packed_shell_search ON packed_shell USING winnow (body);
            INSERT INTO pg_dist_partition VALUES ('packed_shell')
        """)
        with pytest.raises(errors.FeatureNotSupported, match="run_command_on_shards"):
            db.execute(f"SELECT winnow.{call}")


# Citus's planner hook leaves a list of integers where only a VALUES has its rows.
NUMBERING = """
#include "postgres.h"
#include "fmgr.h"
#include "optimizer/planner.h"
PG_MODULE_MAGIC;

static planner_hook_type next;

static void number_tables(Query *query) {
  ListCell *cell;
  foreach (cell, query->rtable) {
    RangeTblEntry *entry = lfirst(cell);
    if (entry->rtekind == RTE_RELATION) entry->values_lists = list_make2_int(7, 1);
    if (entry->rtekind == RTE_SUBQUERY) number_tables(entry->subquery);
  }
}

static PlannedStmt *plan(Query *query, const char *text, int options, ParamListInfo values) {
  number_tables(query);
  return (next ? next : standard_planner)(query, text, options, values);
}

void _PG_init(void) {
  next = planner_hook;
  planner_hook = plan;
}
"""


def test_the_numbers_that_citus_keeps_in_a_tables_entry_are_left_alone(db, cluster, installation):
    ranked = "SELECT id, winnow.score(id) FROM {} WHERE body ||| 'runs' ORDER BY 2 DESC, 1 LIMIT 5"
    with c_library(installation, "numbering", NUMBERING) as numbering:
        for rows in ("shard", "(TABLE shard) AS s"):
            expected = db.rows(ranked.format(rows))
            for loads in (f"LOAD '{numbering}'", f"LOAD 'pg_winnow'; LOAD '{numbering}'"):
                with cluster.connect(db.info.dbname) as session:
                    session.execute(loads)
                    assert session.rows(ranked.format(rows)) == expected != []
