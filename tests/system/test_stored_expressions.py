"""name:word in a constraint, an index or a generated column is never mistaken for a word."""

import pytest
from psycopg import errors

TABLE = "CREATE TABLE t (subject varchar, body varchar, tags text[]);"
ROW = "INSERT INTO t VALUES ('leak', 'pipe', '{subject:leak}');"
USES = [
    "ALTER TABLE t ADD CHECK ({})",
    "CREATE INDEX ON t (body) WHERE {}",
    "ALTER TABLE t ADD hit bool GENERATED ALWAYS AS ({}) STORED",
]


def search(left, box):
    return f"{left} @@@ winnow.analyzed('{box}', '')"


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("left", ["ARRAY[subject, body]::text[]", "ARRAY['x', subject::text]"])
def test_the_name_of_a_column_is_refused(db, connect, use, left):
    db.execute(TABLE + ROW)
    condition = search(left, "x OR (y OR subject:leak) -x")
    assert db.execute(f"SELECT {condition} FROM t").fetchone() == (True,)
    for session in (db, connect()):
        with pytest.raises(errors.IndeterminateDatatype, match="that column by itself"):
            session.execute(use.format(condition))


@pytest.mark.parametrize(
    "condition",
    [
        search("ARRAY[subject::text, body]", "leak pipe"),
        "NOT " + search("ARRAY[subject::text, body]", '"subject:leak"'),
        search("ARRAY['subject:leak', 'x']", "subject:leak"),
        search("ARRAY[lower(subject) || ':pipe']", "leak:pipe"),
        "NOT " + search("subject", "subject:leak"),
    ],
)
def test_what_can_name_no_column_is_answered_as_in_a_query(db, condition):
    db.execute(TABLE + ROW + ";".join(use.format(condition) for use in USES))
    assert db.execute(f"SELECT hit, {condition} FROM t").fetchone() == (True, True)


def test_a_name_is_a_word_in_an_array_column(db):
    db.execute(TABLE + USES[0].format(search("tags", "subject:leak")) + ";" + ROW)
    with pytest.raises(errors.CheckViolation):
        db.execute("UPDATE t SET tags = '{leak}'")
