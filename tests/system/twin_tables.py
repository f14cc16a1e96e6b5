"""A columnar table `ours` and a heap `twin`. In a statement, T stands for each in turn."""

import re

COLUMNS = """id int, small int2, big int8, real float8, flag bool, day date, at timestamptz,
             tag text, body text, amount numeric, key uuid, list int[], doc jsonb"""
ROWS = """
    SELECT i, nullif(i % 700 - 300, 7), CASE i % 501 WHEN 0 THEN 9223372036854775807
           WHEN 1 THEN -9223372036854775808 ELSE i * 1000 END, i / 7.0, nullif(i % 3, 2) = 0,
           date '1999-06-01' + i / 10, CASE WHEN i > 3000 THEN to_timestamp(i * 600) END,
           (ARRAY['red', '', NULL, 'grün'])[i % 4 + 1],
           'word' || i % 50 || ' ' || repeat(md5(i::text), i % 9), i * 1.25, md5(i::text)::uuid,
           ARRAY[i, NULL], jsonb_build_object('n', i % 20)
    FROM generate_series({}, {}) AS i"""


def both(db, statement):
    for table in ("ours", "twin"):
        db.execute(re.sub(r"\bT(?=\b|_)", table, statement))


def assert_same(db, query="SELECT t::text FROM T AS t"):
    ours, twin = (sorted(db.rows(re.sub(r"\bT\b", t, query)), key=repr) for t in ("ours", "twin"))
    assert ours == twin, query
    return ours


def packing(db, table="ours"):
    """Packed rows, plain rows and groups."""
    query = "SELECT packed_rows, plain_rows, groups FROM winnow.compression(%s) LIMIT 1"
    return db.rows(query, [table])[0]


def toast_of(db):
    return db.value("SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = 'ours'")


def make_twins(db, rows):
    db.execute(f"CREATE TABLE ours ({COLUMNS}) USING winnow_columnar")
    db.execute(f"CREATE TABLE twin ({COLUMNS})")
    both(db, "INSERT INTO T" + ROWS.format(1, rows))
