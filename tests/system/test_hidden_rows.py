"""Nothing that a role can print depends on the rows that a policy or a barrier hides from it."""

import re

import psycopg
import pytest

from tests.system.plans import PLANS

SCHEMA = """
CREATE TABLE accounts (id int, owner text, team int, body text, salary int, tags text[]) {};
INSERT INTO accounts
SELECT n, 'pg_monitor', 1, 'note ' || n, n % 100, '{{a}}' FROM generate_series(1, 3000) n;
INSERT INTO accounts
SELECT -n, 'other', 2, 'the code is qz7k', 7000, '{{qz7k}}' FROM generate_series(1, 600) n;
CREATE INDEX ON accounts USING winnow (body, owner winnow.keyword_ops, salary, tags);
CREATE TABLE members AS SELECT 'pg_monitor' AS member, 1 AS team;
GRANT SELECT ON members TO pg_monitor
"""
POLICY = """
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON accounts USING ({});
GRANT ALL ON accounts TO pg_monitor;
CREATE VIEW mine WITH (security_invoker) AS TABLE accounts
"""
BARRIER = "CREATE VIEW mine WITH (security_barrier) AS SELECT accounts.* FROM accounts {}"
GUARDS = {
    "indexed policy": POLICY.format("owner = current_user"),
    "policy with a parameter": POLICY.format("team = (SELECT min(team) FROM members)"),
    "policy with a subquery": POLICY.format(
        "EXISTS (SELECT FROM members m WHERE m.team >= accounts.team)"
    ),
    "barrier": BARRIER.format("WHERE team = 1"),
    "barrier with a join": BARRIER.format("JOIN members USING (team) WHERE member = current_user"),
}
# With 7 each is true of hidden rows alone, and with 8 of none.
CONDITIONS = ["body @@@ 'qz#*'", "body ||| 'qz#k'", "salary BETWEEN #000 AND #001"]
STATEMENTS = [
    "SELECT id FROM mine WHERE {}",
    "SELECT id FROM mine WHERE {} ORDER BY salary LIMIT 3",
    "SELECT count(*) FROM mine WHERE {}",
    "SELECT max(salary), count(*) FROM mine WHERE {}",
    "SELECT owner, count(*) FROM mine WHERE {} GROUP BY 1",
    "SELECT id, count(*) OVER () FROM mine WHERE {} LIMIT 3",
]


def load(db, guard, storage=""):
    db.execute(SCHEMA.format(storage))
    db.execute("VACUUM accounts")
    db.execute(f"{guard}; GRANT ALL ON mine TO pg_monitor; SET ROLE pg_monitor")


def printed(db, statement, digit):
    options = "ANALYZE, TIMING off, SUMMARY off, BUFFERS, VERBOSE"
    plan = db.plan(statement.replace("#", digit), options=options)
    return re.sub(rf"(?<=qz){digit}|{digit}(?=00[01]\b)", "#", plan.partition("\nPlanning:")[0])


@pytest.mark.parametrize("guard", GUARDS)
def test_explain_is_the_same_whether_or_not_hidden_rows_match(db, guard):
    load(db, GUARDS[guard])
    statements = STATEMENTS + ["DELETE FROM mine WHERE {}"] * ("join" not in guard)
    seen = ""
    for plan in ("custom", "plain", "bitmap"):
        with db.settings(PLANS[plan] | {"enable_seqscan": "off", "enable_material": "off"}):
            for statement in (s.format(c) for s in statements for c in CONDITIONS):
                printed(db, statement, "8")  # reads the catalogs
                seen += (shown := printed(db, statement, "7"))
                assert shown == printed(db, statement, "8")
    for sign in ("Counters: withheld", "Index Scan using", "Bitmap Index Scan"):
        assert sign in seen


def test_a_lookup_does_not_tell_how_many_rows_the_other_index_found(db):
    load(db, GUARDS["policy with a parameter"])
    db.execute("RESET ROLE; ALTER TABLE accounts ADD pin int")
    db.execute("UPDATE accounts SET pin = 7000 WHERE id = -1; CREATE INDEX ON accounts (pin)")
    db.execute("ANALYZE accounts; SET ROLE pg_monitor")
    statement = "SELECT id FROM accounts WHERE body ||| 'note code' AND pin = #000"
    printed(db, statement, "8")
    shown = printed(db, statement, "7")
    assert "Winnow Search" in shown
    assert "Bitmap Index Scan" in shown
    assert shown == printed(db, statement, "8")


def test_a_boost_does_not_fail_on_a_hidden_number_that_no_integer_can_hold(db):
    load(db, GUARDS["policy with a parameter"])
    db.execute("""
        RESET ROLE; ALTER TABLE accounts ADD price numeric DEFAULT 1;
        UPDATE accounts SET price = ('{NaN,Infinity}'::numeric[])[-id] WHERE id IN (-1, -2);
        CREATE INDEX ON accounts USING winnow (body, price); SET ROLE pg_monitor""")
    query = """SELECT id FROM accounts WHERE body ||| '5 code'
               ORDER BY winnow.score(id) * price::int DESC LIMIT 3"""
    with db.settings(PLANS["custom"] | {"enable_sort": "off"}):
        assert "Order By" in db.plan(query)
        assert db.rows(query) == [(5,)]


def test_a_columnar_scan_does_not_tell_which_groups_it_skips(db):
    load(db, GUARDS["indexed policy"], "USING winnow_columnar")
    statement = "SELECT id FROM mine WHERE salary BETWEEN #000 AND #001"
    db.execute("RESET ROLE; DROP INDEX accounts_body_owner_salary_tags_idx; SET ROLE pg_monitor")
    printed(db, statement, "8")
    assert "Zone Filter" in printed(db, statement, "7") == printed(db, statement, "8")


@pytest.mark.parametrize("guard", ["indexed policy", "barrier"])
def test_a_role_that_sees_every_row_gets_counters_and_estimates(db, guard):
    load(db, GUARDS[guard])
    db.execute("RESET ROLE")
    query = "SELECT id FROM mine WHERE body ||| 'qz7k'"
    with db.settings(PLANS["custom"]):
        assert "Segments Searched: 1" in db.plan(query, options="ANALYZE")
    assert estimates(db, query) != estimates(db, query.replace("7", "8"))


def estimates(db, query):
    """As debug_print_plan shows them, which is before privileges are checked."""
    plans = []

    def record(notice):
        plans.append(notice.message_detail or "")

    db.add_notice_handler(record)
    db.execute("SET client_min_messages = log; SET debug_print_plan = on")
    try:
        db.execute(query)
    except psycopg.errors.InsufficientPrivilege:
        assert plans
    db.remove_notice_handler(record)
    db.execute("RESET debug_print_plan; RESET client_min_messages")
    return re.findall(r"plan_rows\s+(\d+)", plans[-1])


@pytest.mark.parametrize("condition", ["body ||| 'qz#k'", "tags @> '{qz#k}'"])
@pytest.mark.parametrize(
    ("grant", "is_estimated"),
    [
        ("SELECT", False),
        ("GRANT SELECT (id, salary) ON accounts TO pg_monitor", False),
        ("GRANT SELECT (id, body, tags) ON accounts TO pg_monitor", True),
        ("GRANT SELECT ON accounts TO pg_monitor", True),
    ],
)
def test_estimates_need_the_privilege_to_read_the_column(db, condition, grant, is_estimated):
    db.execute(f"{SCHEMA.format('')}; {grant}; SET ROLE pg_monitor")
    query = f"SELECT id FROM accounts WHERE {condition}"
    present, absent = (estimates(db, query.replace("#", digit)) for digit in "78")
    assert (present != absent) == is_estimated


def test_a_plain_view_is_estimated_with_its_owners_privileges(db):
    load(db, "CREATE VIEW mine AS TABLE accounts")
    assert estimates(db, "SELECT id FROM mine WHERE body ||| 'qz7k'") == ["600"]


def test_the_list_of_segments_is_not_for_a_role_under_a_policy(db):
    load(db, GUARDS["indexed policy"])
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="index"):
        db.execute("SELECT winnow.segments('accounts_body_owner_salary_tags_idx')")
