"""winnow.text_ops searches the elements of an array, and the strings of a jsonb by their paths."""

import json

import psycopg
import pytest

from tests.system.plans import PLANS, rows_in_every_plan, rows_through, steered

ENGLISH = "winnow.text_ops(language='english')"
LONG_KEY = "k" * 300
LONG_WORD = "w" * 300
ROWS = [
    (["steel kettles", "red lid"], {"colour": "red", "dims": {"unit": "cm", "width": 20}}),
    (["red", None, "", "steel"], {"Colour": ["blue", "dark red"], "note": "steel kettles"}),
    ([["kettle", "steel"], ["a", "b"]], {"parts": [{"name": "red lid"}, {"name": "steel base"}]}),
    ([], {"dims.unit": "inches", "content-type": "the red", "two words": "x"}),
    (None, None),
    ([LONG_WORD + "end"], {LONG_KEY: {"in": LONG_WORD + "end"}, LONG_KEY + "s": {"in": "deep"}}),
    (["example.org:8080"], "red string"),
]


@pytest.fixture(scope="module", params=["built", "pending", "without positions"])
def things(request, module_db):
    db = module_db
    options = ENGLISH.replace(")", ", positions=false)") if "without" in request.param else ENGLISH
    db.execute("DROP TABLE IF EXISTS things")
    db.execute("CREATE TABLE things (id serial, tags text[], names varchar(400)[], specs jsonb)")
    keys = f"tags {options}, names {options}, specs {options}, tags, specs"
    db.execute(f"CREATE INDEX things_idx ON things USING winnow ({keys})")
    for tags, specs in ROWS:
        values = [tags, tags, None if specs is None else json.dumps(specs)]
        db.execute("INSERT INTO things VALUES (DEFAULT, %s, %s, %s)", values)
    if request.param != "pending":
        db.execute("REINDEX INDEX things_idx")
    db.execute("SELECT winnow.verify('things_idx')")
    return db


def found(db, condition):
    """Every plan must agree on the scores too."""
    query = f"SELECT id, winnow.score(id) FROM things WHERE {condition}"
    return sorted(row[0] for row in rows_in_every_plan(db, query))


@pytest.mark.parametrize("column", ["tags", "names"])
@pytest.mark.parametrize(
    ("search", "ids"),
    [
        ("||| 'kettle'", [1, 3]),
        ("&&& 'steel red'", [1, 2]),
        ("=== 'kettl'", [1, 3]),
        ("### 'steel kettle'", [1]),
        ("### 'kettle steel'", []),
        ("@@@ winnow.phrase('kettle red', 1000)", []),
        ("@@@ winnow.near('kettle steel', 1000)", [1]),
        ("@@@ winnow.like_text('a red lid')", [1, 2]),
        ("@@@ 'ste* -lid'", [2, 3]),
        ("@@@ '-steel'", [4, 6, 7]),
        ("@@@ 'example.org:80*'", [7]),
        ("@@@ winnow.regex('w+end')", [6]),
        ("&&& ANY (ARRAY['red lid', 'kettle b'])", [1, 3]),
    ],
)
def test_words_may_be_in_any_elements_and_a_phrase_in_one(things, column, search, ids):
    assert found(things, f"{column} {search}") == ids


@pytest.mark.parametrize(
    ("box", "ids"),
    [
        ("red", [1, 2, 3, 4, 7]),
        ("colour OR 20 OR width:20", []),
        ("colour:red", [1, 2]),
        ("COLOUR:(blue dark) note:kettle", [2]),
        ('colour:"dark red"', [2]),
        ('colour:"blue dark"~1000', []),
        ('parts.name:"red li*"', [3]),
        ('"lid steel"~1000', []),
        ("red -colour:red", [3, 4, 7]),
        ("dims.unit:cm OR dims.unit:inch", [1, 4]),
        ("dims:(unit:cm)", [1]),
        ("dims:cm OR unit:cm OR name:lid", []),
        ("colour:r*", [1, 2]),
        ("colour:bleu~", [2]),
        ("note:r* OR note:rad~", []),
        ('content-type:"the red"', [4]),
        (f"{LONG_KEY}s.in:deep", [6]),
        (f"{LONG_KEY}.in:deep", []),
        ("field(word('x'), 'two words')", [4]),
        ("field(regex('.*e'), 'colour')", [2]),
        (f"field(regex('w+end'), '{LONG_KEY}.in')", [6]),
        (f"field(regex('w+ind'), '{LONG_KEY}.in')", []),
        ("field(near('red dark', distance => 1000), 'colour')", [2]),
        ("field(near('dark blue', distance => 1000), 'colour')", []),
        ("regex('.*colour.*')", []),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_name_picks_a_path_of_a_jsonb(things, box, ids):
    assert found(things, f"specs @@@ $${box}$$::winnow.query") == ids


def test_typed_words_are_completed_and_corrected_under_a_path(things):
    typed = "winnow.parse('note:stele note:kettle', typos => true, prefix => true)"
    assert found(things, f"specs @@@ {typed}") == [2]
    assert found(things, "specs @@@ winnow.parse('content-type:th', prefix => true)") == [4]


def test_the_default_classes_still_filter_beside_a_search(things):
    assert found(things, "tags ||| 'steel' AND tags @> '{red}' AND specs ? 'note'") == [2]
    query = "SELECT count(*), winnow.facet(tags, 1) FROM things WHERE specs @@@ 'colour:red'"
    assert rows_through(things, "custom", query) == rows_through(things, "sequential", query)


def test_a_null_value_gives_null(things):
    for column in ("tags", "specs"):
        query = f"SELECT id FROM things WHERE ({column} @@@ '-absent') IS NOT TRUE"
        assert rows_through(things, "custom", query) == [(5,)]
        assert rows_through(things, "sequential", query) == [(5,)]


def test_a_snippet_is_of_the_best_string(things):
    query = "SELECT winnow.snippet({0}), winnow.snippets({0}) FROM things WHERE {0} @@@ '{1}'"
    assert things.rows(query.format("names", "kettle red lid")) == [
        ("<b>red</b> <b>lid</b>", ["steel <b>kettles</b>", "<b>red</b> <b>lid</b>"])
    ]
    assert things.rows(query.format("specs", "parts.name:steel")) == [
        ("<b>steel</b> base", ["<b>steel</b> base"])
    ]
    unmatched = "SELECT winnow.snippet(tags, winnow.match('zz')) FROM things WHERE id IN (1, 4, 5)"
    assert things.column(unmatched + " ORDER BY id") == ["steel kettles", "", None]


def test_an_explanation_names_the_path(things):
    query = "specs, winnow.parse('dims.unit:cm')"
    parts, score = things.rows(
        f"SELECT winnow.explain_score({query}), winnow.score({query}) FROM things WHERE id = 1"
    )[0]
    assert [(part["words"], part["length"]) for part in parts] == [("dims.unit:cm", 2)]
    assert parts[0]["score"] == pytest.approx(score)


@pytest.mark.parametrize(
    ("column", "typed", "expected"),
    [
        ("tags", "stel ke", [("steel kettles", 2)]),
        ("specs", "ket", [("kettles", 1)]),
        ("specs", "colo", []),
    ],
)
def test_suggestions_come_from_the_strings(things, column, typed, expected):
    query = "SELECT * FROM winnow.suggest('things_idx', %s, %s)"
    assert things.rows(query, [column, typed]) == expected
    things.execute("BEGIN; ALTER TABLE things ENABLE ROW LEVEL SECURITY")
    things.execute("CREATE POLICY p ON things USING (id < 5); SET ROLE pg_read_all_data")
    try:
        assert things.rows(query, [column, typed]) == expected
    finally:
        things.execute("ROLLBACK")


@pytest.mark.parametrize("condition", ["names ||| $1", "specs @@@ ('note:' || $1)"])
@pytest.mark.parametrize("plan", PLANS)
def test_a_first_statement_and_a_generic_plan_have_the_analyzer(things, cluster, condition, plan):
    expected = [1, 3] if "names" in condition else [2]
    query = f"SELECT id FROM (TABLE things) t WHERE {condition} ORDER BY winnow.score(id) * 0, id"
    with cluster.connect(things.info.dbname) as fresh, fresh.settings(PLANS[plan]):
        fresh.execute(f"SET plan_cache_mode = force_generic_plan; PREPARE p (text) AS {query}")
        assert fresh.column("EXECUTE p ('kettles')") == expected


@pytest.fixture
def docs(db):
    db.execute(f"""
        CREATE TABLE docs (id int, title text, body text, tags text[], specs jsonb);
        CREATE INDEX docs_idx ON docs USING winnow
          (title {ENGLISH}, body {ENGLISH}, tags {ENGLISH}, specs {ENGLISH});
        INSERT INTO docs VALUES (1, 'leaks', 'memory', '{{leaks,memory}}', '["leaks", "memory"]'),
          (2, 'x', 'leaks memory', '{{"leaks memory"}}', '{{"a": "leaks memory"}}'),
          (3, 'y', 'z', '{{z}}', '"z"')""")
    return db


def test_strings_score_as_one_text_of_the_same_words(docs):
    docs.execute("UPDATE docs SET body = array_to_string(tags, ' ')")
    docs.execute("VACUUM FULL docs")
    scores = ", ".join(
        f"winnow.score({c}, winnow.match('leak z'))" for c in ("body", "tags", "specs")
    )
    assert all(
        body == tags == specs > 0 for body, tags, specs in docs.rows(f"SELECT {scores} FROM docs")
    )


def test_a_written_array_is_still_several_columns(docs):
    query = "SELECT id FROM docs WHERE ARRAY[title, body] @@@ 'title:leak'"
    docs.execute(f"CREATE INDEX ON docs USING winnow ((ARRAY[title, body]) {ENGLISH})")
    for plan in PLANS:
        with steered(docs, plan):
            assert docs.column(query) == [1]
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        docs.execute(query.replace("id", "winnow.snippet(ARRAY[title, body])", 1))


@pytest.mark.parametrize(
    "text",
    [
        "tags || title",
        "tags[1:2]",
        "jsonb_strip_nulls(specs)",
        "(specs #>> '{}')",
        "string_to_array(title || ' ' || body, ' ')",
    ],
)
def test_an_expression_has_the_analyzer_of_its_columns(docs, text):
    assert docs.column(f"SELECT id FROM docs WHERE {text} ||| 'leaking' ORDER BY 1") == [1, 2]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tags", "ARRAY[title, body]"),
        ("ARRAY[body]", "tags"),
        ("ARRAY[body]", "ARRAY[title, body]"),
    ],
)
def test_a_union_of_other_arrays_matches_but_is_not_scored(docs, first, second):
    both = f"SELECT id, {first} AS texts FROM docs UNION ALL SELECT id, {second} FROM docs"
    search = """winnow.analyzed('memory -"leak memory"', 'language=english')"""
    query = f"SELECT id FROM ({both}) u WHERE texts @@@ {search}"
    assert docs.column(query) == [1, 1]
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        docs.execute(query.replace("id", "winnow.score(id)", 1))


@pytest.mark.parametrize("empty", ["'{}'::text[]", "ARRAY[]::text[]", "NULL::text[]"])
def test_an_empty_literal_is_an_array_and_no_list_of_columns(docs, empty):
    assert not docs.value(f"SELECT winnow.snippet({empty}, winnow.match('leak'))")
    both = f"SELECT 0 AS id, {empty} AS tags UNION ALL SELECT id, tags FROM docs"
    query = "SELECT id FROM {} WHERE tags ||| 'leaking' ORDER BY id"
    assert docs.column(query.format(f"({both}) u")) == docs.column(query.format("docs")) != []


def test_a_named_analyzer_searches_any_number_of_elements_in_a_constraint(db):
    search = "winnow.analyzed(winnow.parse('{}'), 'language=english')"
    db.execute(f"""CREATE TABLE t (tags text[] CHECK (tags @@@ {search.format("leaks")}),
                                   specs jsonb CHECK (specs @@@ {search.format("a:leaks")}))""")
    db.execute("""INSERT INTO t VALUES (array_fill('leak'::text, '{99}'), '{"a": "leak"}')""")
    with pytest.raises(psycopg.errors.CheckViolation):
        db.execute("""UPDATE t SET specs = '{"b": "leak"}'""")


def test_a_bound_query_prints_its_shape_and_reads_back(docs):
    bound = "field(word('leaks'), 'a') using jsonb 'language=english'"
    assert docs.value("SELECT %s::winnow.bound_query::text", [bound]) == bound
    query = "SELECT count(*) FROM docs WHERE {} OPERATOR(winnow.@@@) $${}$$::winnow.bound_query"
    assert rows_in_every_plan(docs, query.format("specs", bound)) == [(1,)]
    for column in ("body", "tags", "specs", "ARRAY[title, body]"):
        for shape in ("", "array", "jsonb"):
            mixed = query.format(column, f"word('leaks') using {shape} 'language=english'")
            with steered(docs, "sequential"):
                expected = docs.value(mixed)
            for plan in PLANS:
                with steered(docs, plan):
                    assert docs.value(mixed) == expected > 0
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        docs.execute("SELECT $$word('a') using jsonb '', ''$$::winnow.bound_query")


def test_the_limits_on_slop_and_strings(docs):
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="1000"):
        docs.execute("SELECT FROM docs WHERE tags @@@ winnow.phrase('leak memory', 1001)")
    many = "array_fill('b'::text, '{499998}') || ARRAY['near end', 'last']"
    docs.execute(f"INSERT INTO docs (id, tags) VALUES (4, {many}); SELECT winnow.merge('docs_idx')")
    query = """SELECT id FROM docs WHERE tags @@@ '"near end" -"end last"~1000'"""
    assert rows_through(docs, "custom", query) == [(4,)]
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        docs.execute(f"INSERT INTO docs (specs) VALUES (to_jsonb({many} || ARRAY['more']))")


def test_a_row_is_matched_however_many_strings_it_has(db):
    """The operator is leakproof, so an error would tell of a hidden row."""
    db.execute("""
        CREATE TABLE t AS SELECT 'first one'::text || array_fill('b'::text, '{530000}')
                                   || 'last word'::text AS tags;
        ALTER TABLE t ADD specs jsonb; UPDATE t SET specs = jsonb_build_object('k', tags)
    """)
    query = """SELECT tags @@@ '"first one" "last word" -"b last"~1000', tags @@@ 'last -fir*',
                      specs @@@ '(k:first OR none) k:wor*' FROM t"""
    assert db.rows(query) == [(True, False, True)]
    union = "(SELECT ARRAY['a'] UNION ALL SELECT tags FROM t) u (texts)"
    query = f"SELECT texts @@@ winnow.analyzed('first last', '') FROM {union}"
    assert db.column(query) == [False, True]


@pytest.mark.parametrize("column", ["tags", "specs"])
def test_match_positions_takes_only_a_text(docs, column):
    with pytest.raises(psycopg.errors.UndefinedFunction, match="match_positions"):
        docs.execute(f"SELECT winnow.match_positions({column}) FROM docs WHERE {column} ||| 'a'")


@pytest.mark.parametrize("sql_type", ["int[]", "json", "char(3)"])
@pytest.mark.parametrize("partitioning", ["", "PARTITION BY LIST (id)"])
def test_text_ops_refuses_other_types(db, sql_type, partitioning):
    db.execute(f"CREATE TABLE t (id int, value {sql_type}) {partitioning}")
    with pytest.raises(psycopg.errors.DatatypeMismatch):
        db.execute("CREATE INDEX ON t USING winnow (value winnow.text_ops)")


def test_each_partition_and_shard_searches_with_its_own_analyzer(db):
    db.execute(f"""
        CREATE TABLE t (id int, tags varchar[], specs jsonb) PARTITION BY LIST (id);
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
        CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
        CREATE INDEX ON t1 USING winnow (tags {ENGLISH}, specs {ENGLISH});
        CREATE INDEX ON t2 USING winnow (tags winnow.text_ops, specs winnow.text_ops);
        INSERT INTO t SELECT n, '{{x,leaks}}', '{{"a": "leaks"}}' FROM generate_series(1, 2) n;
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER own FOREIGN DATA WRAPPER postgres_fdw
          OPTIONS (host '{db.info.host}', port '{db.info.port}', dbname '{db.info.dbname}',
                   extensions 'pg_winnow');
        CREATE USER MAPPING FOR CURRENT_USER SERVER own OPTIONS (user '{db.info.user}');
        CREATE TABLE shards (LIKE t);
        CREATE INDEX ON shards USING winnow (tags {ENGLISH}, specs {ENGLISH});
        CREATE FOREIGN TABLE shard () INHERITS (shards) SERVER own OPTIONS (table_name 't1')""")
    for condition in ("tags ||| 'leaking'", "specs @@@ 'a:leaking'"):
        query = f"SELECT id, winnow.score(id) > 0 FROM t WHERE {condition}"
        assert rows_in_every_plan(db, query) == [(1, True)]
        query = f"SELECT id FROM shards WHERE {condition}"
        assert db.column(query) == [1]
        assert "bound_query" in db.plan_nodes(query, options="VERBOSE")[-1]["Remote SQL"]


def test_a_score_counts_only_the_strings_of_visible_rows(docs):
    query = "SELECT winnow.score(id) FROM {} WHERE specs @@@ 'a:leak' AND tags ||| 'memory'"
    docs.execute("""
        CREATE VIEW shown WITH (security_barrier) AS SELECT * FROM docs WHERE id < 4;
        GRANT SELECT ON shown TO PUBLIC""")
    expected = docs.column(query.format("docs"))
    docs.execute("INSERT INTO docs SELECT 4, title, body, tags, specs FROM docs")
    docs.execute("SET ROLE pg_monitor")
    assert docs.column(query.format("shown")) == expected != []


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_keys_and_strings_are_read_in_the_servers_encoding(make_db, encoding):
    db = make_db(f"TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
    db.execute("""
        CREATE TABLE t AS SELECT '{"Größe": ["groß", "Forêt"]}'::jsonb AS specs;
        CREATE INDEX ON t USING winnow (specs winnow.text_ops)""")
    query = "SELECT winnow.snippet(specs) FROM t WHERE specs @@@ 'größe:FORÊT'"
    assert rows_in_every_plan(db, query) == [("<b>Forêt</b>",)]
