"""Indexes that refer to dictionaries and to each other, and how to tell that those still hold."""

from concurrent.futures import ThreadPoolExecutor

from tests.system.test_binding import in_every_plan

ENGLISH = "winnow.text_ops(language=english)"
NAMES = "(body winnow.text_ops(dictionaries=names))"
SYNONYMS = """
    CREATE SCHEMA app;
    CREATE SCHEMA other;
    CREATE TEXT SEARCH DICTIONARY app.names (TEMPLATE = synonym, SYNONYMS = synonym_sample);
"""
DOCUMENTS = f"""
    CREATE TABLE d (id int, body text);
    CREATE INDEX i ON d USING winnow {NAMES};
    INSERT INTO d VALUES (1, 'postgres');
"""
RIVALS = f"""
    CREATE TABLE t (id int, title text, body text);
    INSERT INTO t VALUES (1, 'batteries', 'batteries');
    CREATE INDEX z ON t USING winnow (title {ENGLISH});
    CREATE INDEX m ON t USING winnow (title, body {ENGLISH});
    CREATE INDEX a ON t USING winnow (body);
"""


def finds_synonym(db, table="d"):
    return in_every_plan(db, f"SELECT id FROM {table} WHERE body ||| 'postgresql'") == [1]


def stems(db, table="t", columns=("title", "body")):
    search = "SELECT id FROM {} WHERE {} ||| 'battery'"
    return all(in_every_plan(db, search.format(table, column)) == [1] for column in columns)


def definition(db, index):
    return db.value("SELECT pg_get_indexdef(%s::regclass)", [index])


def definitions(db):
    return db.column("SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1")


def run_while_open(db, connect, first, second):
    """Starts `second` while the transaction of `first` is open, which it must wait for."""
    other = connect()
    with ThreadPoolExecutor() as pool:
        with db.transaction():
            db.execute(first)
            done = pool.submit(other.execute, second)
            connect().wait_until("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        done.result()
