"""Every plan returns the rows, order and scores of a sequential scan, whatever was written before.

WINNOW_ORACLE_QUERIES=100000 makes a long run, WINNOW_ORACLE_SEED another one, and
WINNOW_ORACLE_SHAPE=ranked one of a single shape. A failure names a psql script that rebuilds the
table and runs the statement, cut down to what still fails.
"""

import os
import random
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from statistics import mean

import psycopg
import pytest
from psycopg.pq import TransactionStatus

from tests.system.oracle import (
    groups,
    joined_totals,
    judge,
    key_sets,
    page_totals,
    pages,
    row_groups,
    shapes,
)
from tests.system.oracle.statement import Statement
from tests.system.oracle.table import INDEX_NAME, Table

shapes.SHAPES |= groups.SHAPES | pages.SHAPES

# Layout, rows and statements. The large tables have many blocks, windows and bitmap terms.
SLICE = [
    ("heap", 30, 120),
    ("heap", 400, 300),
    ("heap", 2500, 240),
    ("partial", 1000, 180),
    ("partitioned", 1200, 180),
    ("policy", 800, 180),
    ("columnar", 1500, 120),
    ("heap", 24000, 180),
]
SLICE_SIZE = sum(statements for _, _, statements in SLICE)
FIRST_SEED = int(os.environ.get("WINNOW_ORACLE_SEED", 0))
ONLY_SHAPE = os.environ.get("WINNOW_ORACLE_SHAPE")
SLICES = -(-int(os.environ.get("WINNOW_ORACLE_QUERIES", SLICE_SIZE)) // SLICE_SIZE)
SLICES_PER_SEED = min(SLICES, 3)  # building the tables takes a quarter of a slice's time
REPEATS = -(-SLICES // SLICES_PER_SEED)
ROUNDS = 6
COUNT_THROUGH_THE_INDEX = """
    BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off;
    SET LOCAL enable_bitmapscan = off; SELECT count(*) FROM items WHERE votes > 0; COMMIT"""
PLANS_SAMPLED = 24
ON_NEW_CONNECTIONS = 0.15
TIME_ZONES = ("UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe")


def instruction_sets(db):
    """Those that this processor has."""
    db.execute("LOAD 'pg_winnow'")
    usable = []
    for name in db.value("SELECT enumvals FROM pg_settings WHERE name = 'winnow.simd'"):
        try:
            with db.settings({"winnow.simd": name}):
                usable.append(name)
        except (psycopg.DataError, psycopg.NotSupportedError):
            continue
    assert "scalar" in usable
    return usable


class Trial:
    def __init__(self, rng, table, script, connect):
        self.rng, self.table, self.script, self.connect = rng, table, script, connect
        self.instruction_sets = instruction_sets(table.db)
        self.samples = defaultdict(list)
        self.refusals = []

    def ask(self, session, statements, shape=ONLY_SHAPE):
        """Checks statements through a custom scan, and each in one other way."""
        self.execute(f"SET timezone = '{self.rng.choice(TIME_ZONES)}'", session)
        if self.table.layout == "policy":
            self.execute("SET ROLE tenant", session)
        for _ in range(statements):
            self.ask_one(session, shape)
        self.execute("RESET ROLE", session)

    def ask_one(self, session, name):
        whole_rows = self.table.layout == "columnar" and self.rng.random() < 0.25
        shape, sign = shapes.draw(self.rng, name or ("whole_rows" if whole_rows else None))
        custom = judge.random_way(self.rng, "custom", self.instruction_sets)
        if sign in (*joined_totals.SIGNS, key_sets.SIGN):
            custom = joined_totals.steered(custom)
        elif shape in pages.SHAPES:  # which need the other tables' B-trees
            custom = judge.random_way(self.rng, "cheapest", self.instruction_sets)
        for _ in range(3):  # many statements cannot be pushed down, and those prove less
            statement = shape(self.rng, self.table)
            if (
                statement.locking
                and session.value("SHOW transaction_isolation") != "read committed"
            ):
                statement = replace(statement, locking="")  # the row may have a newer version
            if pushed := sign in judge.plan_of(session, statement, custom):
                break
        try:
            reference = judge.reference_rows(session, statement)
        except judge.Refused as refusal:
            self.refusals.append(str(refusal))
            return
        self.samples["has rows"].append(bool(reference) and reference[0][0] != b"0")
        self.samples[sign].append(pushed)
        self.check(session, statement, custom, reference)

        plan = self.rng.choice(["plain", "bitmap", "cheapest"])
        other = judge.random_way(self.rng, plan, self.instruction_sets)
        self.check(session, statement, other, reference)
        if plan != "cheapest" and len(self.samples[plan]) < PLANS_SAMPLED:
            self.samples[plan].append(INDEX_NAME in judge.plan_of(session, statement, other))

        idle = session.info.transaction_status == TransactionStatus.IDLE  # so others see the same
        if idle and self.rng.random() < ON_NEW_CONNECTIONS:
            way = self.rng.choice([custom, other])
            rare = shape in (shapes.subquery_searches, shapes.rankings.ranked_by_joined_words)
            rare |= shape in page_totals.SHAPES
            self.check_as_first(session, statement, way, reference, rare)

    def check_as_first(self, session, statement, way, reference, may_be_refused):
        """On a new connection, which has not loaded the library and has nothing in its caches."""
        setup = "".join(
            f"SET {name} = '{session.value(f'SHOW {name}')}';\n"
            for name in ("timezone", "winnow.background_merge", "role")
        )
        with closing(self.connect()) as fresh:
            fresh.execute(setup)
            found = judge.fault(fresh, statement, way, reference)
            if may_be_refused and judge.asks_to_run_again(found):
                found = judge.fault(fresh, statement, way, reference)
        if found:
            self.fail(f"\\connect\n{setup}BEGIN;\n{way.script(statement.sql())};\n/* {found} */")

    def execute(self, sql, session):
        self.table.execute(sql, None if session is self.table.db else session)

    def check(self, session, statement, way, reference):
        if found := judge.fault(session, statement, way, reference):
            self.fail(judge.report(session, statement, way, found))

    def fail(self, report):
        self.script.write_text("\n".join([*self.table.history, report, ""]))
        pytest.fail(f"{report}\nTo reproduce: psql -f {self.script}", pytrace=False)

    def assert_that_it_proved_something(self, statements):
        assert len(self.refusals) <= statements // 20, "\n".join(self.refusals)
        plans = () if ONLY_SHAPE else (shapes.SEARCH, shapes.AGGREGATE, "plain", "bitmap")
        for kind in ("has rows", *plans):
            assert mean(self.samples[kind]) > 1 / 3, kind


@pytest.fixture(scope="module")
def tenant(cluster):
    with cluster.connect() as admin:
        admin.execute("CREATE ROLE tenant IN ROLE pg_read_all_data, pg_write_all_data")
        yield
        admin.execute("DROP ROLE tenant")


@pytest.mark.parametrize(("layout", "rows", "statements"), SLICE)
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + REPEATS))
def test_every_plan_agrees_with_a_sequential_scan(
    tenant, db, connect, tmp_path, seed, layout, rows, statements
):
    statements *= SLICES_PER_SEED
    rng = random.Random(f"{seed} {layout} {rows}")
    table = Table(rng, db, rows, layout)
    joined_totals.create_tables(table)
    key_sets.create_tables(table)
    pages.create_tables(table)
    trial = Trial(rng, table, tmp_path / "reproduce.sql", connect)
    other = connect()
    other.execute("SET winnow.background_merge = off")

    trial.ask(db, statements // ROUNDS)
    scenes = ["quiet", "vacuumed", "old snapshot", "own writes", "writes of another"]
    for scene in rng.sample(scenes, ROUNDS - 1):
        if scene == "old snapshot":
            table.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", other)
            old_snapshot = other.value("SELECT pg_export_snapshot()")
        elif scene == "writes of another":
            table.execute("BEGIN", other)
            table.insert(50, other)
        alone = scene not in ("old snapshot", "writes of another")
        for _ in range(rng.randint(3, 8)):
            rng.choice([table.write] * 3 + [table.write_and_roll_back])()
            if rng.random() < 0.3:
                table.maintain(alone)
        if scene == "vacuumed":
            table.execute("VACUUM (INDEX_CLEANUP ON) items")
        elif scene == "own writes":
            table.execute("BEGIN")
            table.write()
            table.write()

        if scene == "old snapshot":
            # What the session learns about the rows now must not show under the old snapshot.
            table.execute(COUNT_THROUGH_THE_INDEX)
            table.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            table.execute(f"SET TRANSACTION SNAPSHOT '{old_snapshot}'")

        trial.ask(db, statements // ROUNDS)

        if scene in ("own writes", "old snapshot"):
            table.execute(rng.choice(["COMMIT", "ROLLBACK"]))
        if not alone:
            table.execute(rng.choice(["COMMIT", "ROLLBACK"]), other)

    table.verify()
    trial.assert_that_it_proved_something(statements)


def test_totals_over_joins_agree_and_often_come_from_the_index(tenant, db, connect, tmp_path):
    rng = random.Random(FIRST_SEED)
    table = Table(rng, db, 2000, "heap")
    joined_totals.create_tables(table)
    trial = Trial(rng, table, tmp_path / "reproduce.sql", connect)
    trial.ask(db, 150, "joined_")
    for sign in joined_totals.SIGNS:
        assert mean(trial.samples[sign]) > 1 / 5, sign


@pytest.mark.parametrize("layout", ["heap", "partitioned", "policy"])
def test_a_group_for_each_item_agrees_and_often_stops_early(tenant, db, connect, tmp_path, layout):
    rng = random.Random(FIRST_SEED)
    table = Table(rng, db, 500, layout)
    joined_totals.create_tables(table)
    trial = Trial(rng, table, tmp_path / "reproduce.sql", connect)
    trial.ask(db, 40 * SLICES_PER_SEED, "item_")
    for sign in row_groups.SIGNS:
        assert mean(trial.samples[sign]) > 1 / 4, sign


@pytest.mark.parametrize("layout", ["partitioned", "policy"])
def test_the_total_of_a_page_agrees_and_is_often_counted_in_the_index(
    tenant, db, connect, tmp_path, layout
):
    rng = random.Random(FIRST_SEED)
    table = Table(rng, db, 300, layout)
    joined_totals.create_tables(table)
    trial = Trial(rng, table, tmp_path / "reproduce.sql", connect)
    trial.ask(db, 45 * SLICES_PER_SEED, "total_of_")
    assert mean(trial.samples[joined_totals.TOTAL]) > 1 / 4


@pytest.mark.parametrize("layout", ["partitioned", "policy"])
def test_filters_on_other_tables_agree_and_often_become_key_sets(
    tenant, db, connect, tmp_path, layout
):
    rng = random.Random(FIRST_SEED)
    table = Table(rng, db, 2000, layout)
    key_sets.create_tables(table)
    trial = Trial(rng, table, tmp_path / "reproduce.sql", connect)
    trial.ask(db, 60, "keys_")
    assert mean(trial.samples[key_sets.SIGN]) > 1 / 2


@pytest.mark.parametrize(
    ("ids", "right"),
    [("abc", True), ("acd", True), ("adb", True), ("bac", False), ("abb", False), ("ab", False)],
)
def test_the_judge_allows_any_order_of_ties_and_nothing_else(ids, right):
    statement = Statement(("id",), "true", order=("rank",), limit=3)
    reference = [("a", 1), ("b", 2), ("c", 2), ("d", 2)]
    assert (judge.difference(statement, reference, [(id,) for id in ids]) is None) == right


def test_pages_agree_and_often_read_only_their_own_groups(tenant, db, connect, tmp_path):
    rng = random.Random(FIRST_SEED)
    table = Table(rng, db, 2000, "heap")
    joined_totals.create_tables(table)
    pages.create_tables(table)
    table.execute("UPDATE items SET unindexed = 1 WHERE id % 7 = 0")
    table.execute("VACUUM ANALYZE items")
    trial = Trial(rng, table, tmp_path / "reproduce.sql", connect)
    for shape, (_, sign) in pages.SHAPES.items():
        trial.samples.clear()
        trial.ask(db, 12, shape.__name__)
        assert mean(trial.samples[sign]) > 1 / 4, shape.__name__
