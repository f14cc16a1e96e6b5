"""Small tables, and queries that score them. The rows of RANKED_BASES[n] are kept in ranked_n."""

# "runs" finds rows 1, 2 and 4 of t and parted, and only row 2 with any other analyzer.
SCHEMA = """
CREATE TABLE t (id int PRIMARY KEY, body text);
INSERT INTO t VALUES
  (1, 'running'), (2, 'he runs, and runs far'), (3, 'walking'), (4, 'a long run'), (5, NULL);
CREATE INDEX ON t USING winnow (body winnow.text_ops(language=english));
CREATE TABLE parted (id int, body text) PARTITION BY LIST (id);
CREATE TABLE part_a PARTITION OF parted FOR VALUES IN (1, 3);
CREATE TABLE part_b PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
CREATE INDEX ON parted USING winnow (body winnow.text_ops(language=english));
CREATE TABLE other (id int PRIMARY KEY, body text);
INSERT INTO other VALUES (1, 'far'), (2, 'runs far'), (3, 'far off'), (6, 'near');
CREATE INDEX ON other USING winnow (body winnow.text_ops(tokenizer=whitespace));
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM t WHERE id > 1;
CREATE TABLE scores AS SELECT body, winnow.score(body, 'runs') AS s FROM t;
CREATE TABLE sink AS SELECT id, 0::real AS s, '' AS txt FROM generate_series(1, 5) id;
ANALYZE
"""

RANKED = "SELECT id, winnow.score(id) AS s, winnow.snippet(body) AS txt FROM "
RANKED_BASES = [
    RANKED + "t WHERE body ||| 'runs'",
    RANKED + "t WHERE body ||| ANY ('{runs,walks}') OR id = 5",
    RANKED + "parted WHERE body ||| 'runs'",
    "SELECT id, winnow.score(body, 'runs') AS s,"
    " winnow.snippet(body, winnow.match('runs')) AS txt FROM t",
    RANKED + "t WHERE body ||| (SELECT 'runs')",
    RANKED
    + "t JOIN (VALUES (1, 'runs'), (2, 'far')) w (id, words) USING (id) WHERE body ||| words",
    "SELECT o.id, winnow.score(t.id) AS s, winnow.snippet(t.body) AS txt"
    " FROM other o LEFT JOIN t ON t.id = o.id AND t.body ||| 'runs'",
    "SELECT id, winnow.score(t.id) + winnow.score(o.id) AS s, winnow.snippet(o.body) AS txt"
    " FROM t JOIN other o USING (id) WHERE t.body ||| 'runs' OR o.body ||| 'far'",
    "SELECT id, coalesce(winnow.score(id), 9) AS s, coalesce(winnow.snippet(body), '') AS txt"
    " FROM t WHERE body ||| 'runs'",
    RANKED + "t WHERE body ||| 'runs' ORDER BY s DESC, id LIMIT 2",
    # The planner changes these conditions before it comes to most readers of the score.
    RANKED + "t WHERE (body ||| 'runs' AND id > 1) OR (body ||| 'runs' AND id < 2)",
    RANKED + "t WHERE body ||| 'runs' OR true",
    RANKED + "t WHERE body ||| (SELECT o.body FROM other o WHERE o.id = t.id) OR id = 4",
    RANKED + "t WHERE body ||| ANY (ARRAY(SELECT body FROM other)) OR body ||| 'long'",
    RANKED + "t WHERE body ||| ANY (ARRAY(SELECT body FROM other o WHERE o.id = t.id))",
    RANKED + "t JOIN (VALUES (1), (2)) v (id) USING (id) WHERE body ||| ANY ('{runs}')",
    *(
        f"SELECT t.id, winnow.score(t.id) AS s, winnow.snippet(t.body) AS txt FROM {tables}"
        for tables in (
            "t LEFT JOIN other o USING (id) WHERE t.body ||| o.body OR t.body ||| 'run'",
            "t FULL JOIN other o USING (id) WHERE t.body ||| o.body",
            "t FULL JOIN other o USING (id) WHERE t.body ||| coalesce(o.body, 'run')",
            "t LEFT JOIN other o ON o.id = t.id AND t.body ||| 'runs' WHERE o.id IS NULL",
            "t LEFT JOIN (SELECT 'runs' AS words) w ON t.id > 1 WHERE t.body ||| words OR id = 1",
        )
    ),
]

NAMED = "winnow.analyzed(winnow.match('runs'), 'language=english')"

# With it, PostgreSQL 18.6 crashes on a LATERAL UNION ALL above a self-join, even of plain tables.
NO_SELF_JOIN_REMOVAL = (
    "SELECT set_config(name, 'off', false) FROM pg_settings"
    " WHERE name = 'enable_self_join_elimination'"
)


def create(db):
    db.execute(SCHEMA)
    db.execute(NO_SELF_JOIN_REMOVAL)
    for number, base in enumerate(RANKED_BASES):
        db.execute(f"CREATE TABLE ranked_{number} AS {base}")
    return db
