"""Rows, scores and snippets are those that a model in Python derives from the manual's rules.

WINNOW_MODEL_SCHEMAS=200 makes a long run, and WINNOW_MODEL_SEED another one. A failure names a
psql script that rebuilds the schema and runs the shortest of the statements that went wrong.
"""

import os
from statistics import mean

import psycopg
import pytest

from tests.system.oracle import judge
from tests.system.oracle.model import conditions, relations
from tests.system.oracle.model.analysis import Analyzer
from tests.system.oracle.model.tables import Table
from tests.system.oracle.model.trial import ROLE, Trial
from tests.system.oracle.statement import with_literals

FIRST_SEED = int(os.environ.get("WINNOW_MODEL_SEED", 0))
SCHEMAS = int(os.environ.get("WINNOW_MODEL_SCHEMAS", 9))
AGES, STATEMENTS = 2, 30


@pytest.fixture(scope="module", autouse=True)
def reader(cluster):
    with cluster.connect() as admin:
        admin.execute(f"CREATE ROLE {ROLE} IN ROLE pg_read_all_data")
    yield
    with cluster.connect() as admin:
        admin.execute(f"DROP ROLE {ROLE}")


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SCHEMAS))
def test_every_statement_means_what_the_manual_says(cluster, db, tmp_path, seed):
    trial = Trial(seed, cluster, db)
    for _ in range(AGES):
        trial.schema.age()
        if faults := sorted(trial.faults(STATEMENTS), key=len):
            script = tmp_path / "reproduce.sql"
            script.write_text("\n".join([*trial.schema.history, faults[0], ""]))
            (tmp_path / "all.sql").write_text("\n\n".join(faults))
            others = f"all.sql beside it has all {len(faults)} statements."
            pytest.fail(f"{faults[0]}\nTo reproduce: psql -f {script}\n{others}", pytrace=False)
    assert mean(trial.had_rows) > 1 / 2


def latest_index(table, row, column):
    indexes = table.indexes_on(row["partition"], column)
    return indexes[-1].analyzers[column] if indexes else Analyzer()


def default_for_expressions(search, row, column):
    bare = search.text.is_array or search.text.sql.endswith(column)
    return search.analyzed or (row.table.analyzer(row.values, column) if bare else Analyzer())


def even_negated(combination, negated=False):
    operands = () if combination.connective.hides else combination.operands
    return [search for operand in operands for search in operand.searches()]


def even_in_subqueries(combination, negated=False):
    negated ^= combination.connective.negates
    return [search for operand in combination.operands for search in operand.searches(negated)]


WRONG_RULES = {
    "the latest index names the analyzer": (Table, "analyzer", latest_index),
    "an expression has the default one": (conditions.Search, "analyzer", default_for_expressions),
    "negated searches count": (conditions.Combination, "searches", even_negated),
    "those in subqueries count": (conditions.Combination, "searches", even_in_subqueries),
    "a view's searches add up": (relations, "searches_to_sum", lambda row, own: own + row.searches),
    "hidden rows count": (relations, "shown", lambda rows: rows),
}


def disagrees(query, rows, monkeypatch, rule):
    with monkeypatch.context() as patch:
        patch.setattr(*WRONG_RULES[rule])
        try:
            return query.difference(query.rows(), rows) is not None
        except AttributeError:  # by this rule, no index has counted the words
            return False


def test_a_model_with_a_wrong_rule_rejects_answers_that_the_right_one_accepts(
    cluster, db, monkeypatch
):
    trial = Trial(0, cluster, db)
    trial.schema.age()
    unnoticed = set(WRONG_RULES)
    with trial.connect() as session:
        for _ in range(1000):
            with trial.statement() as (query, sql, _):
                if not query.is_plain or query.joins:
                    continue
                try:
                    rows = judge.run(session, with_literals(sql))
                except psycopg.NotSupportedError:
                    continue
            if query.difference(query.rows(), rows) is None:
                unnoticed -= {r for r in unnoticed if disagrees(query, rows, monkeypatch, r)}
            if not unnoticed:
                break
    assert not unnoticed
