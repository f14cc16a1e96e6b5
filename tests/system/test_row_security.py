"""Row-level security keeps the index's plans, and no hidden row shows in any of them."""

import pytest

from tests.system.test_values import BITMAP, CUSTOM, PLAIN, SEQUENTIAL

POLICIES = {
    "keyword": "tenant = current_setting('app.tenant')",
    "role": "owner = current_user",
    "array": "current_setting('app.tenant') = ANY (readers)",
    "subquery": "tenant IN (SELECT t FROM (VALUES ('t0'), (current_setting('app.tenant'))) v(t))",
    "search": "body @@@ winnow.analyzed(winnow.match('public'), '')",
    "unindexed": "extra % 3 = 0",
}

CONDITIONS = [
    "body ||| 'report'",
    "body ||| 'report' AND level > 'low'",
    "body ||| 'report' AND readers && '{t1,t2}'",
    "body ||| 'report' AND amount BETWEEN 10.5 AND 60",
    "body ||| 'secret' OR amount < 20",
    "NOT body ||| 'public'",
]
LOSSY = """body ||| 'report' AND doc @> '[{"a": 1, "b": 1}]'"""


@pytest.fixture(scope="module")
def notes(module_db):
    module_db.execute("""
        CREATE ROLE note_reader;
        CREATE TYPE level AS ENUM ('low', 'middle', 'high');
        CREATE TABLE notes AS
        SELECT n AS id, n AS extra, 't' || n % 4 AS tenant,
               CASE n % 5 WHEN 0 THEN 'note_reader' ELSE 'other' END AS owner,
               ARRAY['t' || n % 3, 't' || n % 7] AS readers,
               (enum_range(NULL::level))[1 + n % 3] AS level, (n % 200) / 2.0 AS amount,
               jsonb_build_array(jsonb_build_object('a', 1, 'b', n % 7), '{"b": 1}'::jsonb) AS doc,
               (ARRAY['public report', 'secret report', 'public memo'])[1 + n / 7 % 3] AS body
        FROM generate_series(1, 2000) n;
        CREATE INDEX ON notes USING winnow (body, tenant winnow.keyword_ops,
            owner winnow.keyword_ops, readers, level, amount, doc);
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY readable ON notes USING (false);
        GRANT SELECT ON notes TO note_reader;
        CREATE FUNCTION spy(id int) RETURNS bool COST 0.0001 LANGUAGE plpgsql
            AS 'BEGIN RAISE NOTICE ''%'', id; RETURN true; END';
        SET app.tenant = 't1'""")
    module_db.execute("VACUUM ANALYZE notes")
    yield module_db
    module_db.execute("DROP OWNED BY note_reader; DROP ROLE note_reader")


@pytest.fixture(params=POLICIES)
def policy(request, notes):
    notes.execute(f"ALTER POLICY readable ON notes USING ({POLICIES[request.param]})")
    return POLICIES[request.param]


def answers(db, condition):
    return [
        db.rows(f"SELECT id FROM notes WHERE {condition} ORDER BY amount DESC, id LIMIT 20"),
        db.rows(f"SELECT count(*) FROM notes WHERE {condition}"),
        db.rows(f"SELECT tenant, count(*) FROM notes WHERE {condition} GROUP BY 1 ORDER BY 1"),
        db.rows(f"SELECT winnow.facet(readers, 9) FROM notes WHERE {condition}"),
        db.rows(f"SELECT count(*) OVER () FROM notes WHERE {condition} LIMIT 1"),
    ]


def test_a_hidden_row_is_in_no_result_count_or_facet(notes, policy):
    for condition in [*CONDITIONS, LOSSY]:
        with notes.settings(SEQUENTIAL):
            expected = answers(notes, f"({policy}) AND ({condition})".replace(
                "current_user", "'note_reader'"
            ))  # fmt: skip
        for scan in (PLAIN, BITMAP, CUSTOM):
            with notes.settings(scan | {"role": "note_reader"}):
                assert answers(notes, condition) == expected, (condition, scan)


def test_a_leaky_function_sees_no_hidden_row(notes, policy):
    seen = []

    def record(notice):
        seen.append(int(notice.message_primary))

    notes.add_notice_handler(record)
    with notes.settings(CUSTOM | {"role": "note_reader"}):
        shown = notes.column("SELECT id FROM notes WHERE body ||| 'report' AND spy(id)")
    notes.remove_notice_handler(record)
    assert shown
    assert sorted(seen) == sorted(shown), policy


@pytest.mark.parametrize("name", ["keyword", "role", "array", "subquery"])
def test_operators_that_are_not_leakproof_are_still_pushed_down(notes, name):
    notes.execute(f"ALTER POLICY readable ON notes USING ({POLICIES[name]})")
    with notes.settings({"role": "note_reader"}):
        for condition in CONDITIONS[:4]:
            count = notes.plan(f"SELECT count(*) FROM notes WHERE {condition}")
            assert "Winnow Aggregate" in count
            top = f"SELECT id FROM notes WHERE {condition} ORDER BY winnow.score(id) DESC LIMIT 5"
            _, counts, scan, *_ = notes.plan_nodes(top)
            assert counts["Custom Plan Provider"] == "Winnow Row Set"
            assert scan["Custom Plan Provider"] == "Winnow Search"
            assert "Filter" not in scan


def test_a_recheck_that_could_leak_runs_after_the_policy(notes):
    notes.execute(f"ALTER POLICY readable ON notes USING ({POLICIES['unindexed']})")
    with notes.settings(CUSTOM | {"role": "note_reader"}):
        scan = notes.plan_nodes(f"SELECT id FROM notes WHERE {LOSSY}")[-1]
    assert scan["Node Type"] == "Custom Scan"
    assert scan["Filter"].index("extra") < scan["Filter"].index("doc")
