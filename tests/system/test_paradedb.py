"""pg_winnow_paradedb runs ParadeDB's SQL as pg_winnow runs its own, or says that it cannot."""

import psycopg
import pytest
from psycopg import errors

from tests.system import search_table as st
from tests.system.plans import rows_in_every_plan, rows_through, steered

INDEXED = """(id, (body::pdb.unicode_words('stemmer=English', 'stopwords_language=english')),
    title, votes, rating, at, (source::pdb.literal), mood, price) WITH (key_field = 'id')"""
TOP = "SELECT id, {}.score(id) FROM {} WHERE body ||| {} AND votes > 10 ORDER BY 2 DESC, id LIMIT 9"


def create(db, rows):
    """The same rows under a paradedb index, in `theirs`, and under a winnow index, in `ours`."""
    st.create_types(db)
    db.execute("CREATE EXTENSION pg_winnow_paradedb; SET winnow.background_merge = off")
    for table, index in (("theirs", f"paradedb {INDEXED}"), ("ours", f"winnow {st.INDEXED}")):
        db.execute(f"CREATE TABLE {table} {st.COLUMNS}")
        st.load(db, table, range(rows), seed=1)
        db.execute(f"CREATE INDEX {table}_index ON {table} USING {index}")
        st.load(db, table, range(rows, rows + 100), seed=2)
        db.execute(f"VACUUM ANALYZE {table}")


@pytest.fixture(scope="module")
def db(module_db):
    create(module_db, 1500)
    return module_db


def test_an_index_and_a_query_run_unchanged_in_a_new_connection(make_db, cluster):
    db = make_db()
    db.execute("""
        CREATE EXTENSION pg_winnow_paradedb;
        CREATE TABLE hn_items AS
        SELECT n AS id, repeat('Database ', n % 4) || 'news' AS text, n % 40 AS score, now() AS time
        FROM generate_series(1, 3000) n;
        CREATE INDEX ON hn_items
        USING paradedb (((text)::pdb.unicode_words('pnorms=true')), score, "time")
        WITH (partition_by=ctid, target_segment_count=4)
    """)
    db.execute("VACUUM ANALYZE hn_items")
    query = """SELECT id, pdb.score(id) AS relevance FROM hn_items
        WHERE text ||| 'database' AND score > 10 ORDER BY relevance DESC LIMIT 10"""
    with cluster.connect(db.info.dbname) as fresh:
        (scan,) = st.search_nodes(fresh, query)
    assert (scan["Order By"], scan["Heap Fetches"]) == (["winnow.score DESC"], 10)
    assert "Filter" not in scan
    assert [row[0] for row in db.rows(query)] == [11, 15, 19, 23, 27, 31, 35, 39, 51, 55]
    assert db.value("SELECT count(*) FROM winnow.segments('hn_items_text_score_time_idx')") > 1


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("body ||| 'the runs of foxes' AND votes > 10", None),
        ("body &&& 'ant bee' AND title ||| 'cat'", None),
        ("body ### 'ant bee' AND source = 'beta' AND mood > 'sad'", None),
        ("body === 'run' AND price < 10 AND source IN ('alpha', 'Beta')", None),
        ("body @@@ pdb.regex('[cd].*') AND id @@@ pdb.all()", "body @@@ winnow.regex('[cd].*')"),
    ],
)
def test_rows_scores_and_snippets_are_those_of_a_winnow_index_in_every_plan(db, theirs, ours):
    query = "SELECT id, {0}.score(id), {0}.snippet(body, '[', ']', 12) FROM {1} WHERE {2}"
    expected = sorted(st.plain_rows(db, query.format("winnow", "ours", ours or theirs)), key=repr)
    assert expected
    assert rows_in_every_plan(db, query.format("pdb", "theirs", theirs)) == expected


def test_a_generic_plan_ranks_in_the_index(db):
    db.execute(f"PREPARE top AS {TOP.format('pdb', 'theirs', '$1')}")
    with db.settings(st.SEARCH_PLAN | {"plan_cache_mode": "force_generic_plan"}):
        (scan,) = st.search_nodes(db, "EXECUTE top('runs')")
        assert "$1" in scan["Index Cond"]
        assert scan["Order By"] == ["winnow.score DESC", "id"]
        for words in ("'runs'", "'fox gnu'"):
            expected = st.plain_rows(db, TOP.format("winnow", "ours", words))
            assert db.rows(f"EXECUTE top({words})") == expected


def test_a_literal_is_grouped_and_sorted_in_the_index(db):
    facet = "SELECT source, count(*) FROM {} WHERE body ||| 'ant' GROUP BY 1 ORDER BY 1"
    with steered(db, "custom"):
        assert "Winnow Aggregate" in db.plan(facet.format("theirs"))
        found = db.rows(facet.format("theirs"))
    assert found == st.plain_rows(db, facet.format("ours"))
    st.assert_same_as_plain(db, "SELECT id FROM theirs ORDER BY source, id LIMIT 20")


def test_snippet_takes_its_arguments_by_name(db):
    snippets = db.column(
        "SELECT DISTINCT pdb.snippet(body, start_tag => '<i>', end_tag => '</i>',"
        " max_num_chars => 3) FROM theirs WHERE body ||| 'fox'"
    )
    assert snippets == ["<i>fox</i>"]


@pytest.mark.parametrize(
    ("tokenizer", "tokens"),
    [
        ("unicode_words", "the cafés runningfast"),
        ("icu('ascii_folding=true')", "the cafes runningfast"),
        ("simple('stopwords_language=English')", "cafés runningfast"),
        ("whitespace('lowercase=true')", "the cafés, runningfast"),
        ("source_code('stemmer=english')", "the café run runningfast fast"),
        (
            "source_code('stemmer=english', 'stopwords_language=english')",
            "café run runningfast fast",
        ),
        ("ngram(10, 11)", "the cafés, runningfas runningfast unningfast"),
    ],
)
def test_a_cast_shows_the_tokens_that_its_index_stores(db, tokenizer, tokens):
    with db.transaction(force_rollback=True):
        db.execute("CREATE TABLE one AS SELECT varchar 'The Cafés, runningFast' AS words")
        db.execute(f"CREATE INDEX ON one USING paradedb ((words::pdb.{tokenizer}))")
        shown = db.value(f"SELECT words::pdb.{tokenizer}::text[] FROM one")
        assert sorted(shown) == sorted(tokens.split())
        for token in shown:
            assert rows_through(db, "plain", "SELECT 1 FROM one WHERE words === %s", [token])


def test_the_operator_classes_are_valid_and_the_index_is_sound(db):
    classes = "pg_opclass WHERE opcnamespace = 'pdb'::regnamespace"
    assert db.value(f"SELECT bool_and(amvalidate(oid)) FROM {classes}")
    db.execute("SELECT winnow.verify('theirs_index')")


def test_dump_and_restore_keep_tokenizers_and_views(make_db, cluster):
    source, copy = make_db(), make_db()
    create(source, 200)
    source.execute(f"""
        CREATE VIEW top AS {TOP.format("pdb", "theirs", "'runs'")};
        CREATE VIEW every AS SELECT id FROM theirs WHERE id @@@ pdb.all();
        CREATE INDEX ON ours USING paradedb ((outside::text::pdb.ngram(1, 2, 'ascii_folding=true')))
    """)
    dump = cluster.client("pg_dump", database=source.info.dbname)
    cluster.client("psql", "--set=ON_ERROR_STOP=1", database=copy.info.dbname, stdin=dump)
    definitions = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1"
    assert copy.rows(definitions) == source.rows(definitions)
    assert rows_in_every_plan(copy, "SELECT * FROM top ORDER BY id") == source.rows(
        "SELECT * FROM top ORDER BY id"
    )
    assert copy.value("SELECT count(*) FROM every") == 300


@pytest.mark.parametrize(
    ("statement", "state", "named"),
    [
        ("CREATE INDEX ON theirs USING paradedb ((body::pdb.jieba))", "0A000", "pdb.jieba"),
        ("CREATE INDEX ON theirs USING paradedb (id) WITH (text_fields='{}')", "0A000", "text_f"),
        ("CREATE INDEX ON theirs USING paradedb (id) WITH (partition_by=no)", "22023", '"no"'),
        ("SELECT 'a'::pdb.simple('lowercase=false')", "0A000", "lowercase=false"),
        ("SELECT 'a'::pdb.simple('alias=other')", "0A000", "alias=other"),
        ("SELECT 'a'::pdb.simple('stemmer=polish')", "0A000", "stemmer=polish"),
        ("SELECT 'a'::pdb.simple('stopwords_language=tamil')", "0A000", "tamil"),
        ("SELECT 'a'::pdb.simple('')", "0A000", "option"),
        ("SELECT 'a'::pdb.ngram(3)", "22023", "max_gram"),
        ("SELECT 'a'::pdb.ngram(3, 99)", "22023", "max_gram"),
        ("SELECT 'a'::pdb.lindera(chinese)", "0A000", "cast"),
        ("SELECT id FROM theirs WHERE body ||| 'ant'::pdb.fuzzy(1)", "0A000", "winnow.fuzzy"),
        ("SELECT id FROM theirs WHERE body ||| 'ant'::pdb.whitespace", "42883", "pdb.whitespace"),
        ("SELECT id FROM theirs WHERE id @@@ 'body:ant'", "0A000", "query strings"),
        ("SELECT count(*) FROM theirs WHERE source === 'Beta'", "0A000", "pdb.literal"),
        ("SELECT id FROM theirs WHERE NOT source === ANY ('{Beta}')", "0A000", "pdb.literal"),
        ("SELECT count(*) FILTER (WHERE source === 'Beta') FROM theirs", "0A000", "pdb.literal"),
        ("SELECT format_type('pdb.simple'::regtype, 255)", "22023", "modifier"),
        ("SELECT pdb.agg('{}') FROM theirs", "42883", "pdb.agg"),
        ("SELECT pdb.score(id) FROM theirs", "0A000", "searches"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(db, statement, state, named):
    with pytest.raises(psycopg.Error, match=named) as error:
        db.execute(statement)
    assert error.value.sqlstate == state


def test_a_search_of_a_literal_is_refused_in_a_partition_with_other_column_numbers(db):
    with db.transaction(force_rollback=True):
        db.execute("""
            CREATE TABLE parted (body text, kind text) PARTITION BY LIST (kind);
            CREATE TABLE part (kind text, body text);
            ALTER TABLE parted ATTACH PARTITION part DEFAULT;
            CREATE INDEX ON parted USING paradedb (body, (kind::pdb.literal));
            INSERT INTO parted VALUES ('a b', 'a b')
        """)
        assert db.value("SELECT body === 'a' FROM parted")
        with pytest.raises(errors.FeatureNotSupported, match=r"pdb\.literal"):
            db.execute("SELECT kind === 'a' FROM parted")


def test_the_extension_goes_only_with_its_indexes(db):
    with pytest.raises(errors.DependentObjectsStillExist):
        db.execute("DROP EXTENSION pg_winnow_paradedb")
    with db.transaction(force_rollback=True):
        db.execute("DROP EXTENSION pg_winnow_paradedb CASCADE")
        assert rows_in_every_plan(db, "SELECT id FROM ours WHERE body ||| 'ibis'")


def test_a_null_query_on_the_key_matches_no_row(db):
    count = "SELECT count(*) FROM theirs WHERE"
    assert db.value(f"{count} id @@@ NULL") == 0
    assert db.value(f"{count} NOT id @@@ NULL") == 0
    assert db.value(f"{count} nullif(id, 1) @@@ pdb.all()") == db.value(f"{count} true")
    with db.settings({"plan_cache_mode": "force_generic_plan"}):
        db.execute(f"PREPARE by_key AS {count} id @@@ $1")
        assert db.value("EXECUTE by_key(NULL)") == 0
        assert db.value("EXECUTE by_key(pdb.all())") == db.value(f"{count} true")
