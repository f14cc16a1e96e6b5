"""The dictionaries, columns and other indexes that an index refers to stay right through DDL."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

from tests.system.test_binding import in_every_plan
from tests.system.test_extension_upgrade import add_script  # noqa: F401
from tests.system.test_stored_formats import upgrade
from tools.fixture import FOLDER, Fixture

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
INDEXED = {"enable_seqscan": "off"}
file_numbers = itertools.count()


def finds_synonym(db, table="d"):
    return in_every_plan(db, f"SELECT id FROM {table} WHERE body ||| 'postgresql'") == [1]


def stems(db, table="t", columns=("title", "body")):
    search = "SELECT id FROM {} WHERE {} ||| 'battery'"
    return all(in_every_plan(db, search.format(table, column)) == [1] for column in columns)


def definition(db, index):
    return db.value("SELECT pg_get_indexdef(%s::regclass)", [index])


def definitions(db):
    return db.column("SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1")


@pytest.fixture
def restore(cluster, make_db):
    """restore(db) is a session in a database that was made from its dump."""

    def run(db):
        copy = make_db()
        dump = cluster.client("pg_dump", database=db.info.dbname)
        cluster.client("psql", "-Xq", "-vON_ERROR_STOP=1", database=copy.info.dbname, stdin=dump)
        assert definitions(copy) == definitions(db)
        return copy

    return run


@pytest.fixture
def dictionary_file(installation):
    """dictionary_file("syn", text) writes a file for dictionaries, and returns its base name."""
    folder = installation.sharedir / "tsearch_data"
    if folder.is_symlink():  # to the system's, which must stay as it is
        original = folder.resolve()
        folder.unlink()
        folder.mkdir(0o755)
        for entry in original.iterdir():
            (folder / entry.name).symlink_to(entry)
    name = f"changing_{next(file_numbers)}"

    def write(extension, text):
        (folder / f"{name}.{extension}").write_text(text)
        (folder / f"{name}.{extension}").chmod(0o644)
        return name

    return write


@pytest.fixture
def role(db):
    db.execute("CREATE ROLE plain; GRANT CREATE ON SCHEMA public TO plain")
    yield "plain"
    db.execute("RESET ROLE; DROP OWNED BY plain CASCADE; DROP ROLE plain")


def assert_refused(db, words="postgresql"):
    search = f"SELECT id FROM d WHERE body ||| '{words}'"
    for query, settings in (
        (search, INDEXED),
        (search, INDEXED | {"winnow.enable_pushdown": "off"}),
        (search.replace("id", "count(*)"), INDEXED),
        (search.replace("id", "winnow.score(id)"), INDEXED),
        ("SELECT winnow.verify('i')", {}),
    ):
        with db.settings(settings), pytest.raises(errors.ObjectNotInPrerequisiteState) as raised:
            db.execute(query)
        assert raised.value.diag.message_hint == "Rebuild it with REINDEX INDEX public.i."


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("CREATE TEXT SEARCH DICTIONARY other.names (TEMPLATE = simple)", "app.names"),
        ("CREATE TEXT SEARCH DICTIONARY public.names (TEMPLATE = simple)", "app.names"),
        ('ALTER TEXT SEARCH DICTIONARY app.names RENAME TO "A, b.c"', 'app."A, b.c"'),
        ("ALTER TEXT SEARCH DICTIONARY app.names SET SCHEMA other", "other.names"),
        ("ALTER SCHEMA app RENAME TO moved; ALTER SCHEMA other RENAME TO app", "moved.names"),
    ],
)
def test_an_index_keeps_its_dictionary(db, connect, restore, command, name):
    db.execute(SYNONYMS + DOCUMENTS)
    db.execute("PREPARE p AS SELECT id FROM d WHERE body ||| 'postgresql'; EXECUTE p")
    connect().execute(command)
    assert f"dictionaries='{name}'" in definition(db, "i")
    assert db.column("EXECUTE p") == [1]
    for session in (db, connect(), restore(db)):
        session.execute("DELETE FROM d; INSERT INTO d VALUES (1, 'postgres')")
        assert finds_synonym(session)
        with pytest.raises(errors.DependentObjectsStillExist):
            session.execute(f"DROP TEXT SEARCH DICTIONARY {name}")
    db.execute(f"DROP TEXT SEARCH DICTIONARY {name} CASCADE")
    assert definitions(db) == []


def test_each_of_several_dictionaries_is_followed(db):
    db.execute(f"""{SYNONYMS}
        CREATE TEXT SEARCH DICTIONARY app.stem (TEMPLATE = snowball, LANGUAGE = english);
        CREATE TEXT SEARCH DICTIONARY other.names (TEMPLATE = simple);
        CREATE TEXT SEARCH DICTIONARY app.ths (
          TEMPLATE = thesaurus, DictFile = thesaurus_sample, Dictionary = 'other.names');
        CREATE TABLE d (body text);
        CREATE INDEX i ON d USING winnow (
          body winnow.text_ops(dictionaries='ths, app.names, stem, simple'));
        ALTER TEXT SEARCH DICTIONARY app.ths RENAME TO phrases;
        ALTER SCHEMA app RENAME TO s
    """)
    assert "'s.phrases, s.names, s.stem, simple'" in definition(db, "i")
    with pytest.raises(errors.DependentObjectsStillExist):
        db.execute("DROP TEXT SEARCH DICTIONARY other.names")
    db.execute("ALTER TEXT SEARCH DICTIONARY s.phrases (Dictionary = english_stem)")
    db.execute("DROP TEXT SEARCH DICTIONARY other.names")


def test_a_thesaurus_is_followed_by_a_session_with_another_search_path(db, connect):
    db.execute("""
        CREATE TEXT SEARCH DICTIONARY sub (TEMPLATE = simple);
        CREATE TEXT SEARCH DICTIONARY names (
          TEMPLATE = thesaurus, DictFile = thesaurus_sample, Dictionary = sub);
        CREATE TABLE d (body text) PARTITION BY LIST (body);
        CREATE SCHEMA unrelated
    """)
    db.execute(f"CREATE INDEX i ON d USING winnow {NAMES}")
    other = connect(options="-c search_path= -c lock_timeout=10s")
    with db.transaction():
        db.execute("TABLE d")
        other.execute("ALTER SCHEMA unrelated RENAME TO s")
    other.execute("ALTER TEXT SEARCH DICTIONARY public.names RENAME TO phrases")
    assert "public.phrases" in definition(db, "i")


def test_an_index_follows_the_dictionary_of_an_extension_that_moves(db):
    db.execute("""
        CREATE EXTENSION unaccent;
        CREATE SCHEMA s;
        CREATE TABLE d AS SELECT 1 AS id, 'hôtel' AS body;
        CREATE INDEX ON d USING winnow (body winnow.text_ops(dictionaries=unaccent));
        ALTER EXTENSION unaccent SET SCHEMA s
    """)
    assert in_every_plan(db, "SELECT id FROM d WHERE body ||| 'hotel'") == [1]


@pytest.mark.parametrize(
    "command",
    [
        "REINDEX INDEX i",
        "REINDEX INDEX CONCURRENTLY i",
        "ALTER TABLE d ALTER body TYPE varchar",
        "ALTER TABLE d ALTER body TYPE text USING body || ''",
        f"DROP INDEX i // CREATE INDEX CONCURRENTLY i ON d USING winnow {NAMES}",
        "CREATE TABLE e (LIKE d INCLUDING ALL); INSERT INTO e TABLE d; DROP TABLE d;"
        " ALTER TABLE e RENAME TO d",
    ],
)
def test_an_index_that_is_made_again_keeps_its_dictionary(db, command):
    db.execute(SYNONYMS + DOCUMENTS)
    for statement in command.split("//"):
        db.execute(statement)
    db.execute("ALTER TEXT SEARCH DICTIONARY app.names RENAME TO words")
    assert finds_synonym(db)
    db.execute("DROP SCHEMA app CASCADE")
    assert definitions(db) == []


def test_later_partitions_get_the_dictionary_of_a_partitioned_index(db, restore):
    db.execute(f"""{SYNONYMS}
        CREATE TABLE d (id int, body text) PARTITION BY LIST (id);
        CREATE INDEX i ON d USING winnow {NAMES};
        CREATE TEXT SEARCH DICTIONARY names (TEMPLATE = simple);
        ALTER TEXT SEARCH DICTIONARY app.names SET SCHEMA other;
        CREATE TABLE d1 PARTITION OF d FOR VALUES IN (1);
        CREATE TABLE d2 (LIKE d);
        ALTER TABLE d ATTACH PARTITION d2 DEFAULT;
        INSERT INTO d VALUES (1, 'postgres');
        ALTER SCHEMA other RENAME TO s
    """)
    assert ["'s.names'" in each for each in definitions(db)] == [True] * 3
    assert finds_synonym(db) and finds_synonym(restore(db), "d1")


def test_naming_a_dictionary_needs_usage_and_using_its_index_does_not(db, role, restore):
    db.execute(f"{SYNONYMS} {DOCUMENTS} ALTER TABLE d OWNER TO {role}")
    restore(db).execute(f"DROP OWNED BY {role}")
    db.execute(f"SET ROLE {role}; CREATE TABLE mine (body text)")
    naming = [
        f"CREATE INDEX ON mine USING winnow {NAMES}",
        "SELECT winnow.tokenize('a', 'dictionaries=app.names')",
        "SELECT winnow.analyzed('a', 'dictionaries=names')",
    ]
    db.execute("REINDEX INDEX CONCURRENTLY i")
    db.execute("UPDATE d SET body = 'pgsql'")
    assert finds_synonym(db)
    for statement in naming:
        with pytest.raises(errors.InsufficientPrivilege, match="schema app"):
            db.execute(statement)
    db.execute(f"RESET ROLE; GRANT USAGE ON SCHEMA app TO {role}; SET ROLE {role}")
    db.execute(";".join(naming))
    named = "SELECT id FROM d WHERE body @@@ winnow.analyzed('postgres', 'dictionaries=names')"
    with db.settings(INDEXED):
        assert "Seq Scan" not in db.plan(named)


def test_a_temporary_dictionary_serves_only_temporary_tables(db):
    db.execute("""
        CREATE TEXT SEARCH DICTIONARY pg_temp.names (TEMPLATE = synonym, SYNONYMS = synonym_sample);
        CREATE TABLE lasting (body text);
        CREATE TEMP TABLE d AS SELECT 1 AS id, 'postgres' AS body
    """)
    index = "CREATE INDEX ON {} USING winnow (body winnow.text_ops(dictionaries='pg_temp.names'))"
    with pytest.raises(errors.FeatureNotSupported, match="temporary"):
        db.execute(index.format("lasting"))
    db.execute(index.format("d"))
    assert finds_synonym(db)


def run_while_open(db, connect, first, second):
    """Starts `second` while the transaction of `first` is open, which it must wait for."""
    other = connect()
    with ThreadPoolExecutor() as pool:
        with db.transaction():
            db.execute(first)
            done = pool.submit(other.execute, second)
            connect().wait_until("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        done.result()


@pytest.mark.parametrize(
    "rename", ["SCHEMA app RENAME TO s", "TEXT SEARCH DICTIONARY app.names RENAME TO n"]
)
def test_a_rename_waits_for_an_index_that_is_being_made(db, connect, rename):
    db.execute(SYNONYMS)
    run_while_open(db, connect, DOCUMENTS, f"ALTER {rename}")
    assert finds_synonym(db)


def test_searches_are_refused_while_a_dictionarys_options_differ(db, connect):
    db.execute(f"""{SYNONYMS}
        CREATE TABLE d AS SELECT 1 AS id, 'postgres' AS body, 'plain' AS title;
        CREATE INDEX i ON d USING winnow (body winnow.text_ops(dictionaries=names), title, id)
    """)
    change = "ALTER TEXT SEARCH DICTIONARY app.names (CaseSensitive = true)"
    undo = "ALTER TEXT SEARCH DICTIONARY app.names (CaseSensitive)"
    connect().execute(change)
    assert_refused(db)
    db.execute(undo)
    assert finds_synonym(db)

    db.execute(change)
    with db.settings(INDEXED):
        db.execute("UPDATE d SET body = 'pgsql' WHERE id = 1 AND title ||| 'plain'")
    db.execute("VACUUM d")
    db.execute(undo)
    assert_refused(connect())  # a row was indexed meanwhile
    db.execute("REINDEX INDEX CONCURRENTLY i")
    assert finds_synonym(db)


@pytest.mark.parametrize(
    ("options", "extension", "before", "after"),
    [
        ("TEMPLATE = synonym, SYNONYMS = {}", "syn", "cats dog\n", "cats cat\n"),
        ("TEMPLATE = simple, STOPWORDS = {}", "stop", "cats\n", "dogs\n"),
        ("TEMPLATE = ispell, DictFile = {}, AffFile = ispell_sample", "dict", "cat/S\n", "dog\n"),
        (
            "TEMPLATE = thesaurus, DictFile = {}, Dictionary = simple",
            "ths",
            "cats : a\n",
            "a : b\n",
        ),
        ("TEMPLATE = thesaurus, DictFile = {}, Dictionary = 'public.sub'", "stop", "x\n", "y\n"),
    ],
)
def test_a_changed_file_is_noticed_by_old_and_new_sessions(
    db, connect, dictionary_file, options, extension, before, after
):
    dictionary_file("stop", "x\n")
    dictionary_file("ths", "cats : dog\n")
    file = dictionary_file(extension, before)
    db.execute(f"""
        CREATE TEXT SEARCH DICTIONARY sub (TEMPLATE = simple, STOPWORDS = {file});
        CREATE TEXT SEARCH DICTIONARY names ({options.format(file)});
        {DOCUMENTS.replace("postgres", "cats")}
    """)
    dictionary_file(extension, before)
    db.execute("SELECT winnow.verify('i')")
    dictionary_file(extension, after)
    assert_refused(connect(), "cats")
    connect().execute("REINDEX INDEX i")
    db.execute("INSERT INTO d VALUES (2, 'cats')")
    for session in (db, connect()):
        assert in_every_plan(session, "SELECT id FROM d WHERE body ||| 'cats'") == [1, 2]


def test_a_plan_does_not_keep_the_words_of_a_dictionary_that_has_changed(db, dictionary_file):
    file = dictionary_file("syn", "postgresql postgres\n")
    db.execute(f"CREATE TEXT SEARCH DICTIONARY names (TEMPLATE = synonym, SYNONYMS = {file})")
    db.execute(DOCUMENTS)
    dictionary_file("syn", "postgresql other\n")
    db.execute("PREPARE p AS SELECT id FROM d WHERE body ||| 'postgresql'; EXPLAIN EXECUTE p")
    dictionary_file("syn", "postgresql postgres\n")
    assert db.column("EXECUTE p") == [1]


def test_a_standby_and_an_upgraded_server_keep_it_all(make_cluster):
    primary = make_cluster()
    with primary.connect() as db:
        db.execute(SYNONYMS + DOCUMENTS + RIVALS)
        standby = make_cluster(primary=primary)
        with standby.connect() as replica:
            assert finds_synonym(replica)
            db.execute("ALTER SCHEMA app RENAME TO s")
            standby.catch_up(primary)
            assert finds_synonym(replica) and stems(replica)
            db.execute("ALTER TEXT SEARCH DICTIONARY s.names (CaseSensitive = true)")
            standby.catch_up(primary)
            assert_refused(replica)
    standby.stop()
    new = make_cluster()
    upgrade(primary, new)
    with new.connect() as db:
        assert_refused(db)
        db.execute(
            "ALTER TEXT SEARCH DICTIONARY s.names (CaseSensitive); ALTER SCHEMA s RENAME TO u"
        )
        assert finds_synonym(db) and stems(db)


@pytest.mark.parametrize(
    ("tables", "rename"),
    [
        ("CREATE TABLE d (a int, b int, c text)", "TABLE d RENAME"),
        ("CREATE MATERIALIZED VIEW d AS SELECT 1 a, 2 b, '' c", "MATERIALIZED VIEW d RENAME"),
        ("CREATE TABLE p (a int, b int, c text); CREATE TABLE d () INHERITS (p)", "TABLE p RENAME"),
        (
            "CREATE TABLE d (a int, b int, c text) PARTITION BY LIST (c);"
            " CREATE TABLE d1 PARTITION OF d DEFAULT",
            "TABLE d RENAME",
        ),
        (
            "CREATE TYPE r AS (a int, b int, c text); CREATE TABLE d OF r",
            "TYPE r RENAME ATTRIBUTE",
        ),
    ],
)
def test_partition_by_follows_its_column(db, connect, restore, tables, rename):
    db.execute(f"""
        CREATE EXTENSION pg_winnow_paradedb;
        {tables};
        CREATE INDEX ON d USING winnow (c, b, a) WITH (partition_by = a);
        CREATE INDEX ON d USING winnow (c, (a::int8)) WITH (partition_by = a);
        CREATE INDEX ON d USING paradedb (a, b) WITH (key_field = b, partition_by = a)
    """)
    for old, new in ("ax", "ba", "xb"):
        connect().execute(f"ALTER {rename} {old} TO {new} {'CASCADE' * rename.startswith('TYPE')}")
    assert all("partition_by=b" in each for each in definitions(restore(db)))
    db.execute("REINDEX TABLE d")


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
    before = sorted(definitions(db))
    connect().execute(f"ALTER TABLE t ALTER {change}")
    assert sorted(definitions(db)) == before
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


def test_an_update_adopts_the_indexes_of_the_first_release(make_db, add_script, restore):  # noqa: F811
    add_script("pg_winnow--stored", Fixture(FOLDER / "0.1.0.tar.xz").install_scripts()["pg_winnow"])
    add_script("pg_winnow--stored--0.1.0", "")
    db = make_db()
    db.execute(f"""
        DROP EXTENSION pg_winnow;
        CREATE EXTENSION pg_winnow VERSION stored;
        {SYNONYMS} {DOCUMENTS}
        CREATE TABLE t AS SELECT 1 AS id, 1 AS n, 'batteries' AS title, 'batteries' AS body;
        CREATE INDEX y ON t USING winnow (title, body, n) WITH (partition_by = n);
        CREATE INDEX x ON t USING winnow (title {ENGLISH}, body {ENGLISH});
        -- The catalogs as that release left them.
        UPDATE pg_class SET reloptions = reloptions[:1] WHERE relname = 'y';
        UPDATE pg_class SET reloptions = NULL WHERE relname = 'x';
        UPDATE pg_attribute SET attoptions = '{{dictionaries=names}}'
          WHERE attrelid = 'i'::regclass;
        DELETE FROM pg_depend WHERE objid = 'i'::regclass AND refclassid = 'pg_ts_dict'::regclass
    """)
    db.execute("REINDEX INDEX CONCURRENTLY y")
    db.execute("ALTER TABLE t ALTER body TYPE varchar")
    assert "precedence" not in "".join(definitions(db))
    assert finds_synonym(db) and stems(db)
    db.execute("""
        ALTER TABLE t RENAME n TO number;
        ALTER INDEX x SET (partition_by = nothing);
        ALTER EXTENSION pg_winnow UPDATE;
        ALTER INDEX y RENAME TO a;
        ALTER SCHEMA app RENAME TO s;
        CREATE TEXT SEARCH DICTIONARY names (TEMPLATE = simple)
    """)
    assert "partition_by=number" in definition(db, "a")
    for session in (db, restore(db)):
        assert finds_synonym(session) and stems(session)
