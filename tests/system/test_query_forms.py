"""Where each row has its own analyzer, a query is prepared once for each analyzer."""

import pytest
from psycopg import errors

LANGUAGES = ["english", "german", "french", "dutch", "danish", "finnish"]
LANGUAGES += ["italian", "spanish", "swedish", "russian", "turkish", "hungarian"]


def load(db, languages, rows):
    db.execute(
        "CREATE TABLE t AS SELECT i AS id, (%s::text[])[1 + i %% %s] AS lang, 'red parcels' AS body"
        " FROM generate_series(1, %s) i",
        [languages, len(languages), rows],
    )
    for language in languages:
        db.execute(f"""
            CREATE INDEX ON t USING winnow (body winnow.text_ops(language={language}))
              WHERE lang = '{language}'
        """)


@pytest.mark.parametrize("count", [3, 12])
def test_a_large_box_finds_scores_and_marks_what_a_small_one_does(db, count):
    load(db, LANGUAGES[:count], 600)
    query = "SELECT id, winnow.score(id), winnow.snippet(body) FROM t WHERE body @@@ %s ORDER BY id"
    expected = db.execute(query, ["parcel"]).fetchall()
    assert len(expected) >= 200
    assert db.execute(query, ["parcel OR " + "a" * 100_000]).fetchall() == expected


def test_forms_that_do_not_fit_are_refused_and_not_prepared_for_each_row(db):
    load(db, LANGUAGES, 24)
    query = "SELECT count(*) FROM t WHERE body @@@ ('red OR ' || repeat('a', 1000000))"
    with pytest.raises(errors.ProgramLimitExceeded):
        db.execute(query)
    db.execute("SET work_mem = '256MB'")
    assert db.execute(query).fetchone() == (24,)
