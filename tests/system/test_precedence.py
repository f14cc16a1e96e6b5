"""The index that names a column's analyzer, on a table or a partition, stays so through DDL."""

import itertools
import re

import pytest
from psycopg import errors

from tests.system.index_options import (
    ENGLISH,
    RIVALS,
    definition,
    definitions,
    run_while_open,
    stems,
)
from tests.system.test_binding import in_every_plan


@pytest.mark.parametrize(
    "command",
    [
        "ALTER INDEX a RENAME TO b; ALTER INDEX z RENAME TO y",
        "REINDEX INDEX CONCURRENTLY z",
        "REINDEX TABLE CONCURRENTLY t",
        "ALTER TABLE t ALTER title TYPE varchar",
        "ALTER TABLE t ALTER body TYPE text USING body || ''",
        "CREATE INDEX CONCURRENTLY _ ON t USING winnow (body, title)",
        "CREATE TABLE e (LIKE t INCLUDING ALL); INSERT INTO e TABLE t; DROP TABLE t;"
        " ALTER TABLE e RENAME TO t",
    ],
)
def test_the_earlier_index_names_the_analyzer(db, restore, command):
    db.execute(RIVALS)
    db.execute(command)
    assert stems(db) and stems(restore(db))


def test_indexes_keep_their_order_in_whatever_order_they_are_restored(db):
    db.execute(RIVALS)
    made = definitions(db)
    for order in itertools.permutations(made):
        db.execute("DROP INDEX a, m, z;" + ";".join(order))
        assert definitions(db) == made and stems(db)


def test_the_next_index_takes_over_from_one_that_is_dropped(db):
    db.execute(f"{RIVALS} DROP INDEX z; CREATE INDEX b ON t USING winnow (title {ENGLISH})")
    assert not stems(db, columns=["title"])
    db.execute("ALTER INDEX b SET (precedence = 2)")  # which m has
    db.execute("ALTER INDEX b RENAME TO x")
    assert stems(db)
    db.execute("ALTER INDEX x RESET (precedence); ALTER INDEX x RENAME TO b")
    assert not stems(db, columns=["title"])


def test_only_indexes_that_disagree_are_numbered(db):
    db.execute("""
        CREATE EXTENSION pg_winnow_textsearch;
        CREATE EXTENSION pg_winnow_paradedb;
        CREATE TABLE t (id int, title text, body varchar);
        CREATE INDEX z ON t USING bm25 (body) WITH (text_config = english);
        CREATE INDEX y ON t USING winnow (title, body winnow.text_ops(language=english));
        CREATE INDEX x ON t USING winnow (title winnow.text_ops(positions=false), id);
        INSERT INTO t VALUES (1, '', 'batteries')
    """)
    assert "precedence" not in "".join(definitions(db))
    db.execute("CREATE INDEX a ON t USING paradedb (id, (body::pdb.simple))")
    assert ["precedence" in definition(db, index) for index in "axyz"] == [True, False, True, True]
    assert stems(db, columns=["body"])
    db.execute("CREATE INDEX b ON t USING winnow (title winnow.text_ops(k1=2))")
    assert "precedence" in definition(db, "x")
    with pytest.raises(errors.InvalidParameterValue):
        db.execute("ALTER INDEX z SET (precedence = soon)")


def test_two_indexes_that_are_made_at_once_see_each_other(db, connect):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 'batteries' AS title")
    first = f"CREATE INDEX z ON t USING winnow (title {ENGLISH})"
    run_while_open(db, connect, first, "CREATE INDEX a ON t USING winnow (title)")
    assert stems(db, columns=["title"])


def test_a_partition_keeps_the_order_in_which_it_got_its_indexes(db, restore):
    db.execute(f"""
        CREATE TABLE t (id int, title text, body text) PARTITION BY LIST (id);
        CREATE INDEX second ON t USING winnow (body) WITH (precedence = 2);
        CREATE INDEX third ON t USING winnow (title);
        CREATE INDEX first ON t USING winnow (body {ENGLISH}, id) WITH (precedence = 1);
        CREATE TABLE p (LIKE t);
        CREATE INDEX z ON p USING winnow (title {ENGLISH}, id);
        ALTER TABLE t ATTACH PARTITION p DEFAULT;
        CREATE INDEX a ON p USING winnow (body, title);
        INSERT INTO t VALUES (1, 'batteries', 'batteries')
    """)
    assert stems(db, "p") and stems(restore(db), "p")
    db.execute("ALTER TABLE t ALTER body TYPE varchar, ALTER title TYPE varchar")
    assert stems(db, "p") and stems(restore(db), "p")


LANGUAGES = f"""
    CREATE TABLE t (id int, title text, body text) PARTITION BY LIST (id);
    CREATE TABLE p PARTITION OF t FOR VALUES IN (1, 3) PARTITION BY LIST (id);
    CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
    CREATE TABLE p2 PARTITION OF t FOR VALUES IN (2);
    CREATE INDEX ON p1 USING winnow (title, body {ENGLISH}) WITH (target_segment_count = 3);
    CREATE INDEX ON p USING winnow (title, body winnow.text_ops(language=french));
    CREATE INDEX ON p2 USING winnow (title {ENGLISH}, body);
    CREATE INDEX i ON t USING winnow (title, body winnow.text_ops(tokenizer=whitespace));
    INSERT INTO t VALUES (1, 'batteries', 'batteries'), (2, 'batteries', 'batteries');
"""


@pytest.mark.parametrize("change", ["body TYPE varchar(99)", "title TYPE text USING title || ''"])
def test_a_partition_keeps_its_own_options_when_a_column_changes_type(db, connect, change):
    db.execute(LANGUAGES)

    def options():  # it gets its parent's name for the operator class
        return sorted(re.sub(r" winnow\.\w*text_ops", "", each) for each in definitions(db))

    before = options()
    connect().execute(f"ALTER TABLE t ALTER {change}")
    assert options() == before
    assert in_every_plan(db, "SELECT id FROM t WHERE body ||| 'battery'") == [1]
    assert in_every_plan(db, "SELECT id FROM t WHERE title ||| 'battery'") == [2]


def test_a_partition_loses_its_text_options_with_the_text(db):
    db.execute(LANGUAGES + "ALTER TABLE t ALTER title TYPE int USING 7")
    assert in_every_plan(db, "SELECT id FROM t WHERE body ||| 'battery' AND title = 7") == [1]


@pytest.mark.parametrize("new_type", ["varchar", "point USING NULL"], ids=["done", "failed"])
def test_a_partition_gets_no_options_from_an_earlier_change_of_type(db, new_type):
    db.execute(f"""{LANGUAGES}
        DO $$BEGIN
          ALTER TABLE t ALTER title TYPE {new_type};
        EXCEPTION WHEN undefined_object THEN END$$;
        DROP INDEX i;
        ALTER TABLE t DETACH PARTITION p2;
        CREATE INDEX i ON t USING winnow (title, body {ENGLISH});
        ALTER TABLE t ATTACH PARTITION p2 FOR VALUES IN (2)
    """)
    assert in_every_plan(db, "SELECT id FROM p2 WHERE body ||| 'battery'") == [2]
