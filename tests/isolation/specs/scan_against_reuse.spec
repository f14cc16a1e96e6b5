# A scan goes on reading the segments that it started with, however often they are merged away.

setup
{
  CREATE TABLE docs (id int, body text) WITH (autovacuum_enabled = off);
  INSERT INTO docs SELECT n, 'word ' || md5(n::text) FROM generate_series(1, 6000) n;
  CREATE INDEX docs_idx ON docs USING winnow (body) WITH (target_segment_count = 3);
  ALTER INDEX docs_idx SET (target_segment_count = 1);
  CREATE FUNCTION drain(c refcursor) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE id int; ids int[];
    BEGIN
      LOOP FETCH c INTO id; EXIT WHEN NOT FOUND; ids := ids || id; END LOOP;
      RETURN (SELECT count(DISTINCT n) || ' of ' || count(*) FROM unnest(ids) n);
    END $$;
}
teardown { DROP TABLE docs; DROP FUNCTION drain; }

session reader
setup { BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; }
step plain { SET LOCAL winnow.enable_pushdown = off; }
step open { DECLARE c CURSOR FOR SELECT id FROM docs WHERE body ||| 'word'; MOVE 1 IN c; }
step own_merge { SELECT winnow.merge('docs_idx'); }
step drain { SELECT drain('c'); }
teardown { COMMIT; }

session writer
step merge { INSERT INTO docs VALUES (0, 'other'); SELECT winnow.merge('docs_idx'); }

permutation open merge merge merge drain
permutation plain open merge merge merge drain
permutation plain open own_merge merge merge drain
