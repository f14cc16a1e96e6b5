"""An index keeps its text search dictionaries through DDL, and notices when one changes."""

import itertools

import pytest
from psycopg import errors

from tests.system.index_options import (
    DOCUMENTS,
    NAMES,
    RIVALS,
    SYNONYMS,
    definition,
    definitions,
    finds_synonym,
    run_while_open,
    stems,
)
from tests.system.test_binding import in_every_plan
from tests.system.test_stored_formats import upgrade

INDEXED = {"enable_seqscan": "off"}
file_numbers = itertools.count()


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
