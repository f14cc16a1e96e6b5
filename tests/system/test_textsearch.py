"""pg_winnow_textsearch runs pg_textsearch's SQL through our scans, or says that it cannot."""

import math

import psycopg
import pytest
from psycopg import errors

from tests.system import search_table as st
from tests.system.plans import rows_in_every_plan, steered

ENGLISH = "winnow.analyzed(winnow.match('{}'), 'language=english')"


def create(db, rows):
    db.execute(f"CREATE TABLE docs {st.COLUMNS}")
    st.load(db, "docs", range(rows), seed=1)
    db.execute("CREATE INDEX english ON docs USING bm25 (body) WITH (text_config = 'english')")
    db.execute("VACUUM ANALYZE docs")


def install(db):
    st.create_types(db)
    db.execute("CREATE EXTENSION pg_winnow_textsearch")
    return db


@pytest.fixture(scope="module")
def db(module_db):
    create(install(module_db), 1500)
    module_db.execute("""
        CREATE INDEX plain ON docs USING bm25 (body) WITH (text_config = 'pg_catalog.simple');
        CREATE INDEX tuned ON docs USING bm25 (body) WITH (text_config = english, k1 = 2, b = 0)
    """)
    return module_db


def ranking(db, words, condition="true"):
    """What pg_winnow's own SQL gives, with the sign turned."""
    query = ENGLISH.format(words)
    return st.plain_rows(
        db,
        f"SELECT id, -winnow.score(body, {query})::float8 FROM docs"
        f" WHERE body @@@ {query} AND {condition} ORDER BY 2, 1",
    )


@pytest.mark.parametrize(
    "operand",
    [
        "'the runs ibis'",
        "to_bm25query('the runs ibis')",
        "to_bm25query('the runs ibis', 'english')",
        "to_bm25query(index_name => 'public.english', input_text => 'the runs ibis')",
        "'english:the runs ibis'::bm25query",
        "(SELECT 'the runs ibis')",
    ],
)
def test_an_order_by_distance_returns_the_matches_best_first_in_every_plan(db, operand):
    query = f"SELECT id, body <@> {operand} FROM docs WHERE votes > 3 ORDER BY 2, 1"
    expected = ranking(db, "the runs ibis", "votes > 3")
    assert 10 < len(expected) < 300
    assert rows_in_every_plan(db, query) == expected


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
@pytest.mark.parametrize(
    ("kind", "operand"),
    [
        ("text", "$1"),
        ("text", "to_bm25query($1)"),
        ("text", "to_bm25query($1, 'english')"),
        ("bm25query", "$1"),
    ],
)
def test_the_index_finds_the_best_ten_for_a_parameter(db, mode, kind, operand):
    db.execute("DEALLOCATE ALL")
    db.execute(
        f"PREPARE top({kind}) AS SELECT id, body <@> {operand} FROM docs ORDER BY 2 LIMIT 10"
    )
    with db.settings(st.SEARCH_PLAN | {"plan_cache_mode": mode}):
        (scan,) = st.search_nodes(db, "EXECUTE top('ant cat')")
        assert (scan["Order By"], scan["Scores"]) == (["winnow.score DESC"], "from the index")
        assert scan["Heap Fetches"] == 10
        assert db.rows("EXECUTE top('ant cat')") == ranking(db, "ant cat")[:10]
        for nothing in ("'absent'", "'the'", "''", "NULL"):
            assert db.rows(f"EXECUTE top({nothing})") == []


def test_elsewhere_a_row_without_a_match_is_at_zero_and_a_null_is_null(db):
    matches = dict(ranking(db, "fox"))
    rows = db.rows("SELECT id, body, body <@> 'fox' FROM docs ORDER BY 3 DESC")
    assert len(rows) == 1500
    for number, body, distance in rows:
        assert repr(distance) == repr(None if body is None else matches.get(number, 0.0))
    assert db.value("SELECT count(*) FROM docs WHERE body <@> 'fox' < 0") == len(matches)


def test_an_order_by_distance_adds_nothing_to_a_score_wherever_that_is_selected(db):
    rows = "FROM docs WHERE body ||| 'ant'"
    alone = dict(db.rows(f"SELECT id, winnow.score(id) {rows} AND body <@> 'fox' < 0"))
    assert alone
    ordered = db.rows(
        f"SELECT id, winnow.score(id), body <@> 'fox', winnow.score(id) {rows} ORDER BY 3"
    )
    assert {row[0]: (row[1], row[3]) for row in ordered} == {n: (s, s) for n, s in alone.items()}


def test_a_named_index_brings_its_configuration_and_its_parameters(db):
    query = "SELECT id, body, body <@> to_bm25query('runs', {}) FROM docs ORDER BY 3, 1"
    plain = rows_in_every_plan(db, query.format("'plain'"))
    assert len(plain) == db.value("SELECT count(*) FROM docs WHERE body ~ 'runs'")
    assert db.rows(query.format("(SELECT 'plain')")) == plain

    tuned = rows_in_every_plan(db, query.format("'tuned'"))
    texts = db.value("SELECT count(*) FROM docs WHERE body <> ''")
    idf = math.log(1 + (texts - len(tuned) + 0.5) / (len(tuned) + 0.5))
    assert len(tuned) > len(plain)
    for _, body, distance in tuned:
        frequency = body.count("run")
        assert -distance == pytest.approx(idf * frequency * 3 / (frequency + 2), rel=1e-5)


def test_joins_and_subqueries_keep_the_rows_that_they_must(db):
    best = [row[0] for row in ranking(db, "jay")]
    others = "(VALUES (-1), (%s)) AS other (id)"
    inner = f"SELECT id FROM {others} JOIN docs USING (id) ORDER BY body <@> 'jay'"
    assert db.column(inner, [best[0]]) == [best[0]]
    assert db.column(inner.replace("JOIN", "LEFT JOIN"), [best[0]]) == [best[0], -1]

    lateral = """SELECT d.id FROM (VALUES ('jay'), ('absent')) AS q (words),
        LATERAL (SELECT id FROM docs ORDER BY body <@> q.words LIMIT 3) AS d"""
    with steered(db, "custom"):
        assert st.search_nodes(db, lateral)
    assert db.column(lateral) == best[:3]

    hashed = """SELECT n FROM numbers WHERE n < 0
        OR EXISTS (SELECT FROM docs WHERE docs.id = n AND body <@> 'jay' < 0) ORDER BY 1"""
    db.execute("CREATE TEMP TABLE numbers AS SELECT 'x' AS a, generate_series(0, 1500) AS n")
    assert db.column(hashed) == sorted(best)

    grouped = "SELECT body FROM docs GROUP BY body ORDER BY min(body <@> 'jay')"
    assert len(db.rows(grouped)) == db.value("SELECT count(DISTINCT body) + 1 FROM docs")


def test_partitions_and_expressions_rank_in_their_indexes(db):
    db.execute("""
        CREATE TABLE parted (id int, data jsonb) PARTITION BY HASH (id);
        CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        CREATE INDEX parts ON parted USING bm25 ((data ->> 'body')) WITH (text_config = 'english');
        INSERT INTO parted SELECT id, to_jsonb(docs) FROM docs;
        ANALYZE parted
    """)
    query = """SELECT id, (data ->> 'body') <@> to_bm25query('running', 'parts') FROM parted
        ORDER BY 2, 1 LIMIT 15"""
    with steered(db, "custom"):
        assert [scan["Scores"] for scan in st.search_nodes(db, query)] == ["from the index"] * 2
    assert rows_in_every_plan(db, query) == ranking(db, "running")[:15]
    db.execute("SELECT bm25_force_merge('parts')")


def test_a_query_reads_back_from_its_text(db):
    for query in ("'a b'", "'a:b'", "''", "'a:b', 'english'", """'x', '"a:b"'"""):
        printed = db.value(f"SELECT to_bm25query({query})::text")
        assert db.value("SELECT %s::text::bm25query::text", [printed]) == printed
    colon = "SELECT id FROM docs ORDER BY body <@> to_bm25query('fox:jay')::text::bm25query"
    assert len(db.rows(colon)) == len(ranking(db, "fox jay"))


def test_dump_and_restore_keep_indexes_and_views(make_db, cluster):
    source, copy = install(make_db()), make_db()
    create(source, 200)
    source.execute("""CREATE VIEW top AS
        SELECT id, body <@> to_bm25query('runs', 'english') AS d FROM docs ORDER BY 2, 1 LIMIT 5""")
    dump = cluster.client("pg_dump", database=source.info.dbname)
    cluster.client("psql", "--set=ON_ERROR_STOP=1", database=copy.info.dbname, stdin=dump)
    assert rows_in_every_plan(copy, "TABLE top ORDER BY d, id") == ranking(source, "runs")[:5]
    with pytest.raises(errors.FeatureNotSupported):
        copy.execute("ALTER INDEX english SET (text_config = 'simple')")


@pytest.mark.parametrize(
    ("statement", "state", "named"),
    [
        ("CREATE INDEX ON docs USING bm25 (title)", "22023", "text_config"),
        ("CREATE INDEX ON docs USING bm25 (title) WITH (text_config = no)", "42704", '"no"'),
        ("CREATE INDEX ON docs USING bm25 (title) WITH (text_config = own)", "0A000", "built-in"),
        ("CREATE INDEX ON docs USING bm25 (title) WITH (text_config=simple, b=2)", "22023", '"b"'),
        ("CREATE INDEX ON docs USING bm25 (title) WITH (key_field = id)", "0A000", "key_field"),
        ("CREATE INDEX ON docs USING bm25 (title, body)", "0A000", "multicolumn"),
        ("CREATE INDEX ON docs USING bm25 ((ARRAY[title]))", "42704", r"text\[\]"),
        ("ALTER INDEX english SET (text_config = 'simple')", "0A000", "text_config"),
        ("ALTER TABLE english RESET (text_config)", "0A000", "text_config"),
        ("SELECT id FROM docs ORDER BY title <@> 'absent'", "55000", "title"),
        ("SELECT body <@> to_bm25query('ant', 'no') FROM docs", "42704", '"no"'),
        ("SELECT body <@> to_bm25query('ant', 'docs') FROM docs", "42704", '"docs"'),
        ("SELECT text 'ant' <@> to_bm25query('ant', 'english')", "0A000", "left side"),
        ("SELECT body <@> 'ant' FROM (SELECT max(body) body FROM docs) AS d", "0A000", "left side"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(db, statement, state, named):
    with pytest.raises(psycopg.Error, match=named) as error, db.transaction():
        db.execute(f"CREATE TEXT SEARCH CONFIGURATION own (COPY = english); {statement}")
    assert error.value.sqlstate == state


def test_another_access_method_named_bm25_is_a_clear_error(make_db):
    db = make_db()
    db.execute("CREATE ACCESS METHOD bm25 TYPE INDEX HANDLER bthandler")
    with pytest.raises(errors.DuplicateObject, match="Drop that extension"):
        db.execute("CREATE EXTENSION pg_winnow_textsearch")


def test_it_agrees_with_pg_textsearch_and_refuses_to_run_beside_it(db, make_cluster):
    if not db.rows("SELECT FROM pg_available_extensions WHERE name = 'pg_textsearch'"):
        pytest.skip("pg_textsearch is not installed")
    server = make_cluster()
    with server.connect() as ours:
        create(install(ours), 10)
        ours.execute("CREATE DATABASE theirs")
    server.configure({"shared_preload_libraries": "pg_textsearch"})
    server.restart()

    with server.connect() as ours, pytest.raises(errors.ObjectNotInPrerequisiteState):
        ours.execute("SELECT body <@> 'ant' FROM docs")
    with server.connect("theirs") as theirs:
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="shared_preload_libraries"):
            theirs.execute("CREATE EXTENSION pg_winnow_textsearch")
        theirs.execute("CREATE EXTENSION pg_textsearch; SET enable_seqscan = off")
        with pytest.raises(errors.DuplicateObject):
            theirs.execute("CREATE EXTENSION pg_winnow_textsearch")
        st.create_types(theirs)
        create(theirs, 1500)
        for order in ("2 LIMIT 1000", "id"):
            query = f"""SELECT id, body <@> to_bm25query('the runs fox fox', 'english')
                FROM docs ORDER BY {order}"""
            assert dict(db.rows(query)) == pytest.approx(dict(theirs.rows(query)), rel=1e-5)


@pytest.mark.parametrize(
    ("words", "grouping"),
    [
        ("first_value(left(body, 0) || 'ant') OVER (PARTITION BY id)", ""),
        ("unnest(ARRAY['ant'])", ""),
        ("max(left(body, 0) || 'ant')", "GROUP BY id, body"),
    ],
)
def test_words_may_come_from_a_window_a_set_or_an_aggregate(db, words, grouping):
    rows = "FROM docs WHERE id < 100 AND body IS NOT NULL"
    for value in ("body <@> {}", "winnow.score(body, winnow.match({}))"):
        expected = dict(db.rows(f"SELECT id, {value} {rows}".format("'ant'")))
        assert any(expected.values())
        query = f"SELECT id, {value.format(words)} {rows} {grouping} ORDER BY 2"
        assert dict(db.rows(query)) == expected


def test_a_plan_follows_the_index_that_it_names(db):
    query = "SELECT sum(body <@> to_bm25query('runs', 'elsewhere')) FROM docs"
    index = "CREATE INDEX elsewhere ON other USING bm25 (body) WITH (text_config = {})"
    with db.transaction(force_rollback=True):
        db.execute(f"CREATE TABLE other (body text); {index.format('english')}")
        db.execute(f"PREPARE named AS {query}")
        stemmed = db.value("EXECUTE named")
        db.execute(f"DROP INDEX elsewhere; {index.format('simple')}")
        assert db.value("EXECUTE named") == db.value(query) != stemmed


@pytest.mark.parametrize("name", ["a:b", '"a:b"', 'a"b'])
def test_a_query_keeps_an_odd_index_name_in_its_text_form(db, name):
    quoted = '"' + name.strip('"').replace('"', '""') + '"'
    query = f"to_bm25query('ant', '{name}')::text::bm25query"
    with db.transaction(force_rollback=True):
        db.execute(f"ALTER INDEX english RENAME TO {quoted}")
        assert db.value(f"SELECT bm25query_to_winnow({query})::text") == db.value(
            f"SELECT {ENGLISH.format('ant')}::text"
        )
