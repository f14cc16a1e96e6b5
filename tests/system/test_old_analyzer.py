"""An index of 0.1.0 keeps that version's analyzer, in every plan, until it is rebuilt."""

import pytest

from tests.system.plans import rows_in_every_plan, steered
from tools.fixture import FOLDER, Fixture

TEXTS = ["Wi-Fi is not working", "snake_case is working", "信用卡", "What's CO₂"]
# What each finds before and after.
BOXES = {
    "wifi": ([], [1]),
    "snake": ([], [2]),
    "snake_case": ([2], [2]),
    '"not working"': ([1, 2], [1]),
    "信用": ([], [3]),
    "not": ([], [1]),
    "co2": ([], [4]),
}
SEARCH = "SELECT -id FROM {} WHERE body @@@ {} AND id < 0 ORDER BY 1"
NAMED = "winnow.analyzed(winnow.parse(%s), 'language=english')"


@pytest.fixture
def old(make_cluster):
    cluster = make_cluster()
    Fixture(FOLDER / "0.1.0.tar.xz").load(cluster)
    with cluster.connect() as db:
        db.execute("DELETE FROM items WHERE id > 20")
        add_texts(db, "items", 0)
        db.warnings = []
        db.add_notice_handler(lambda notice: db.warnings.append(notice.message_primary))
        yield db


def add_texts(db, table, offset):
    rows = "SELECT -n - %s, body FROM unnest(%s::text[]) WITH ORDINALITY AS t (body, n)"
    db.execute(f"INSERT INTO {table} (id, body) {rows}", [offset, TEXTS])


def answers(db, table="items", query="%s::text"):
    search = SEARCH.format(table, query)
    return {box: [row for (row,) in rows_in_every_plan(db, search, [box])] for box in BOXES}


BEFORE = {box: before for box, (before, _) in BOXES.items()}
AFTER = {box: after for box, (_, after) in BOXES.items()}


@pytest.mark.parametrize("how", ["", "CONCURRENTLY"])
def test_it_gives_its_own_answers_until_it_is_rebuilt(old, how):
    old.execute("PREPARE search (text) AS " + SEARCH.format("items", "$1"))
    old.execute("SET plan_cache_mode = force_generic_plan")
    assert old.column("EXECUTE search ('wifi')") == []
    assert answers(old) == answers(old, query=NAMED) == BEFORE
    with steered(old, "custom"):
        ranked = f"SELECT winnow.score(id) FROM items WHERE body @@@ {NAMED % repr('working')}"
        assert "Winnow" in old.plan(ranked) and len(old.column(ranked)) == 2
    old.execute("SELECT winnow.merge('items_idx'); SELECT winnow.verify('items_idx')")
    assert answers(old) == BEFORE

    old.execute(f"REINDEX INDEX {how} items_idx")
    assert old.column("EXECUTE search ('wifi')") == [1]
    assert answers(old) == answers(old, query=NAMED) == AFTER
    assert old.warnings == []


def test_a_query_that_was_bound_for_another_version_misses_no_row(old):
    search = "SELECT -id FROM items WHERE body OPERATOR(winnow.@@@) %s::text::winnow.bound_query"
    old.execute("SET enable_seqscan = off")
    assert old.column(search, ["word('wifi') using 'language=english'"]) == [1]
    old.execute("REINDEX INDEX items_idx")
    assert old.column(search, ["word('snake_case') using 'language=english,version=1'"]) == [2]


def test_a_later_index_or_partition_changes_nothing_for_its_rows(old):
    english = "USING winnow (body winnow.text_ops(language=english))"
    old.execute(f"CREATE INDEX earlier_name ON items {english}")
    assert answers(old) == BEFORE
    old.execute(
        f"""
        DROP INDEX earlier_name;
        CREATE TABLE whole (LIKE items) PARTITION BY RANGE (id);
        ALTER TABLE whole ATTACH PARTITION items FOR VALUES FROM (-9) TO (MAXVALUE);
        CREATE TABLE fresh PARTITION OF whole DEFAULT;
        CREATE INDEX ON fresh {english};
        """
    )
    add_texts(old, "whole", 10)
    mixed = {box: before + [10 + row for row in after] for box, (before, after) in BOXES.items()}
    assert answers(old, "whole") == answers(old, "whole", NAMED) == mixed
    ranked = "SELECT id, winnow.score(id) FROM whole WHERE body ||| 'working' ORDER BY 2 DESC, 1"
    assert len(rows_in_every_plan(old, ranked)) == 4
