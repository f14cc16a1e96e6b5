"""A backend indexes pending rows once, however many indexes its statements read."""

from tests.system import live_table as live

PARTITIONS = 250  # with more pending rows than the cache's 32 MB
SEARCH = "SELECT k FROM {} WHERE body ||| 'all' ORDER BY winnow.score(k) DESC LIMIT 10"


def pages_read(db, query, index):
    fetched = f"SELECT pg_stat_get_xact_blocks_fetched('{index}'::regclass)"
    with db.transaction():
        before = db.value(fetched)
        db.rows(query)
        return db.value(fetched) - before


def test_a_search_of_many_partitions_reads_no_more_of_each_than_one_of_few(db):
    db.execute(f"""
        SET enable_seqscan = off; SET max_parallel_workers_per_gather = 0;
        CREATE TABLE docs (k int, body text) PARTITION BY LIST (k);
        CREATE INDEX ON docs USING winnow (body);
        DO $$ BEGIN FOR k IN 1..{PARTITIONS} LOOP
          EXECUTE format('CREATE TABLE part%s PARTITION OF docs FOR VALUES IN (%1$s)', k);
        END LOOP; END $$;
        INSERT INTO docs SELECT k, body FROM generate_series(1, {PARTITIONS}) k, (
          SELECT 'all ' || string_agg(sha512(n::text::bytea)::text, ' ') AS body
          FROM generate_series(1, 1300) n GROUP BY n % 2) bodies
    """)
    search, index = SEARCH.format("docs"), "part7_body_idx"
    cold = pages_read(db, search, index)
    warm = pages_read(db, search, index)
    assert warm <= 6 and cold > warm + 20

    for _ in range(100):
        db.rows(SEARCH.format("part1"))
    assert pages_read(db, search, index) > warm + 20, "what is no longer used is let go"


def test_autovacuum_seals_the_rows_of_a_table_that_it_only_analyzes(make_cluster):
    with make_cluster({"autovacuum": "on", "autovacuum_naptime": 1}).connect() as db:
        live.create(db)
        live.insert(db, 1, 200)
        db.execute("SELECT pg_stat_force_next_flush()")
        db.wait_until("SELECT sum(docs) = 200 FROM winnow.segments('docs_idx')")
        assert db.value("SELECT pg_stat_get_autovacuum_count('docs'::regclass)") == 0
