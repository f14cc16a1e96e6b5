"""A ranking is the same whatever the LIMIT, the page, the other filters and the plan."""

import random

import pytest

from tests.system.oracle import prose
from tests.system.plans import rows_in_every_plan, rows_through, steered

RANKED = "SELECT id, winnow.score(id) FROM t WHERE body ||| '{}' {} ORDER BY 2 DESC"


@pytest.fixture(scope="module")
def db(module_db):
    rng = random.Random(0)
    texts = [prose.document(rng, row, 6) if row % 5 else "twin" for row in range(6000)]
    module_db.execute("SET winnow.background_merge = off")
    module_db.execute("CREATE TABLE t (id int, body text, outside int)")
    insert = (
        "INSERT INTO t SELECT n + %s, body, n %% 59"
        " FROM unnest(%s::text[]) WITH ORDINALITY AS u(body, n)"
    )
    module_db.execute(insert, [0, texts[:5500]])
    module_db.execute(
        "CREATE INDEX ON t USING winnow (body winnow.text_ops(language='english'), id)"
        " WITH (target_segment_count = 3)"
    )
    module_db.execute(insert, [5500, texts[5500:]])
    module_db.execute("DELETE FROM t WHERE id % 11 = 0")
    module_db.execute("ANALYZE t")
    return module_db


def expected_ranking(db, words, keep=lambda _: True):
    """Ties follow the table's order."""
    query = f"SELECT id, winnow.score(id) FROM t WHERE body ||| '{words}' ORDER BY 2 DESC, ctid"
    return [row for row in rows_through(db, "sequential", query) if keep(row[0])]


@pytest.mark.parametrize("words", ["memory", "memory leak", "karo run database café tuul absent"])
@pytest.mark.parametrize("algorithm", ["auto", "bmw", "maxscore", "exhaustive"])
def test_the_best_hits_and_their_scores_do_not_depend_on_the_limit(db, words, algorithm):
    expected = expected_ranking(db, words)
    with db.settings({"winnow.top_k_algorithm": algorithm}):
        for limit in (1, 10, 200, None):
            query = f"{RANKED.format(words, '')} LIMIT {limit or 'ALL'}"
            assert rows_through(db, "custom", query) == expected[:limit]


@pytest.mark.parametrize(
    ("key", "order"),
    [("-winnow.score(id)", "DESC"), ("-winnow.score(id)::float8 DESC", "ASC")],
)
def test_a_negated_score_is_ranked_as_the_score_is(db, key, order):
    query = "SELECT id FROM t WHERE body ||| 'memory leak' ORDER BY {}, id LIMIT 30"
    with steered(db, "custom"):
        assert "Order By: winnow.score" in db.plan(query.format(key))
    expected = rows_through(db, "sequential", query.format(f"winnow.score(id) {order}"))
    assert rows_in_every_plan(db, query.format(key)) == expected


def test_pages_of_equal_scores_neither_repeat_nor_skip_a_row(db):
    expected = expected_ranking(db, "twin")
    assert len({score for _, score in expected}) == 1
    paged = []
    for offset in range(0, len(expected) + 25, 25):
        paged += rows_through(db, "custom", f"{RANKED.format('twin', '')} LIMIT 25 OFFSET {offset}")
    assert paged == expected


@pytest.mark.parametrize(
    "condition",
    [
        "outside = 5",
        "outside IN (SELECT generate_series(5, 5))",
        "EXISTS (SELECT FROM generate_series(5, 5) n WHERE n = outside)",
        "id IN (SELECT id FROM t other WHERE outside = 5)",
    ],
)
def test_a_filter_outside_the_index_leaves_k_rows_with_their_scores(db, condition):
    passing = set(db.column("SELECT id FROM t WHERE outside = 5"))
    expected = expected_ranking(db, "memory leak", passing.__contains__)[:10]
    query = f"{RANKED.format('memory leak', f'AND {condition}')}, ctid LIMIT 10"
    assert len(expected) == 10
    assert rows_in_every_plan(db, query) == expected
    found = rows_through(db, "custom", query.replace(", ctid", ""))
    assert [score for _, score in found] == [score for _, score in expected]


@pytest.mark.parametrize("operator", ["|||", "&&&", "###", "@@@"])
def test_every_plan_analyses_words_as_the_index_does(db, operator):
    expected = db.rows(r"SELECT id FROM t WHERE body ~ '\m(run|runs|running)\M' ORDER BY id")
    query = f"SELECT id FROM t WHERE body {operator} 'RUNNING' ORDER BY id"
    assert expected
    assert rows_in_every_plan(db, query) == expected


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, winnow.score(id) FROM t WHERE body ||| $1 AND id > $2 ORDER BY 2 DESC LIMIT 10",
        "SELECT id FROM t WHERE body ||| $1 AND id > $2 ORDER BY id DESC LIMIT 10",
        "SELECT count(*) FROM t WHERE body ||| $1 AND id > $2",
    ],
)
def test_a_generic_plan_keeps_the_fast_scan_and_its_answers(db, query):
    db.execute(f"DEALLOCATE ALL; PREPARE q (text, int) AS {query}")
    for mode in ("auto", "force_generic_plan"):
        with db.settings({"plan_cache_mode": mode}):
            for run, words in enumerate(["runs", "memory leak", "twin", "karo"] * 2):
                literal = query.replace("$1", f"'{words}'").replace("$2", str(run))
                assert db.rows(f"EXECUTE q('{words}', {run})") == db.rows(literal)
                assert "Custom Scan (Winnow" in db.plan(f"EXECUTE q('{words}', {run})")
    assert db.value("SELECT generic_plans FROM pg_prepared_statements") >= 8
