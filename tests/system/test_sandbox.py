"""The throw-away servers do what the crash and replica tests rely on."""

import pytest


def test_a_killed_server_recovers_what_was_committed(make_cluster):
    server = make_cluster()
    server.connect().execute("CREATE TABLE t AS SELECT 42 AS n")
    server.kill()
    server.start()
    assert server.connect().value("SELECT n FROM t") == 42
    assert "automatic recovery in progress" in server.log()


def test_a_standby_follows_its_primary_until_it_is_promoted(make_cluster):
    primary = make_cluster()
    standby = make_cluster(primary=primary)
    primary.connect().execute("CREATE TABLE t AS SELECT 42 AS n")
    standby.catch_up(primary)
    session = standby.connect()
    assert session.rows("SELECT n, pg_is_in_recovery() FROM t") == [(42, True)]
    standby.promote()
    assert session.value("INSERT INTO t VALUES (1) RETURNING n") == 1


def test_a_page_fails_when_its_sql_fails_or_prints_something_else(run_page, tmp_path):
    page = tmp_path / "page.md"
    example = "```sql\nSELECT {} AS n\n```\n```output\n n\n---\n 1\n(1 row)\n```\n"
    page.write_text(example.format("1"))
    assert len(run_page(page)) == 1
    page.write_text(example.format("2"))
    with pytest.raises(AssertionError):
        run_page(page)
    page.write_text(example.format("1 / 0"))
    with pytest.raises(RuntimeError, match="division by zero"):
        run_page(page)
